"""Open-set identification: who is it, or is it nobody whom we know?"""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.pipeline import Pipeline, make_pipeline

from corrface.evaluation.strangers import level_passed_by
from corrface.models.base import ScoringClassifier
from corrface.models.classifiers import PlainSVC, TunedSVC
from corrface.models.composite import fit_with_groups
from corrface.models.decider import Decider
from corrface.models.examples import Examples
from corrface.models.filter_bank import FilterBank
from corrface.parameters import Share
from corrface.sharing import mapped_rows, take
from corrface.stacks import Array

_FOLDS = 5  # of subjects


class ChosenMeasure(ScoringClassifier):
    """A classifier of one measure a subject says who, and that subject's measure says how surely.

    An SVM's votes cannot: somebody wins them all, for a stranger too.
    """

    __metadata_request__fit = {"groups": True}

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.classifier_ = fit_with_groups(self.classifier, X, y, groups)
        self.classes_ = self.classifier_.classes_
        return self

    def subject_scores(self, X: Any) -> Array:
        """The chosen subject's is its measure. The others lie below it, by the votes that they lack."""
        votes = self.classifier_.subject_scores(X)
        measure = np.take_along_axis(np.asarray(X), votes.argmax(axis=1, keepdims=True), axis=1)
        return measure + (votes - votes.max(axis=1, keepdims=True))

    def chosen(self) -> dict[str, float]:
        return self.classifier_.chosen()


def _sure_by_measure(estimator: Any) -> Any:
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    if len(steps) == 2 and isinstance(steps[0], FilterBank) and isinstance(steps[1], TunedSVC | PlainSVC):
        return make_pipeline(steps[0], ChosenMeasure(steps[1]))
    return estimator


class OpenSetIdentifier(Decider):
    """Name the best subject if its score reaches a threshold that lets about `far` of strangers through.

    The threshold comes from calibration images of people who are not enrolled, if there are some, or else from a
    classifier's own `open_set_threshold_`. Otherwise the enrolled subjects take turns as strangers. Their places
    are then taken by their own images upside down, so that the classifier keeps its size and its scores their scale.

    After a filter bank, an SVM says who, and the score is that subject's peak measure.

    Parameters
    ----------
    estimator : classifier of images
        Such as one from `make_method`.
    threshold : float, optional
        By default it is set for `far`.
    far : float
        The share of strangers' images that may be given any name.

    Attributes
    ----------
    threshold_ : float

    Examples
    --------
    >>> OpenSetIdentifier(make_method("ot")).fit(images, subjects).predict(probes)  # None for a stranger
    """

    def __init__(
        self, estimator: Any, threshold: Annotated[float | Literal["far"] | None, Field()] = None, far: Share = 0.01
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.far = far

    def _learn(self, estimator: Any, examples: Examples) -> None:
        estimator = _sure_by_measure(estimator)
        super()._learn(estimator, examples)
        if self.threshold is not None and self.threshold != "far":
            self.threshold_ = float(self.threshold)
            return
        self.far_asked_, own = self.far, self.scorer_.thresholds.get("open_set_threshold_")
        if (strangers := examples.calibrate & ~np.isin(examples.subjects, self.classes_)).any():
            best = self.scorer_.answer(take(examples.images, strangers)).scores.max(axis=1)
            self.threshold_ = level_passed_by(best, examples.subjects[strangers], self.far)
        elif own is not None and not examples.calibrates_apart:
            self.threshold_ = own
        else:
            self.threshold_ = self._by_turns(estimator, examples)

    def _by_turns(self, estimator: Any, examples: Examples) -> float:
        count = len(self.classes_)
        if count < 2:
            return np.inf  # nothing shows how others would score
        turns, best, subjects = min(_FOLDS, count), [], []
        for turn in range(turns):
            is_away = np.arange(count) % turns == turn
            away = np.isin(examples.subjects, self.classes_[is_away])
            if (rows := away & examples.calibrate).any():
                decoys = replace(examples, images=mapped_rows(examples.images, away, _upside_down))
                scores = decoys.enrol(estimator, examples.train).answer(take(examples.images, rows)).scores
                best.append(scores.max(axis=1))
                subjects.append(examples.subjects[rows])
        # Those strangers met fewer real faces than others will, and so had fewer chances to match.
        far = self.far * (turns - 1) / turns
        return level_passed_by(np.concatenate(best), np.concatenate(subjects), far)

    def predict(self, X: Any) -> Array:
        """Each probe's subject, or None."""
        scores = self.decision_function(X)
        names = self.classes_[scores.argmax(axis=1)].astype(object)
        names[scores.max(axis=1) < self.threshold_] = None
        return names


def _upside_down(images: Any) -> Array:
    return np.ascontiguousarray(images[:][:, ::-1])
