"""Open-set identification: who is it, or is it nobody whom we know?"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from corrface.evaluation.strangers import level_passed_by
from corrface.models.chosen_measure import sure_by_measure
from corrface.models.decider import Decider
from corrface.models.examples import Examples
from corrface.models.turns import MOST_TURNS, turns_of
from corrface.parameters import Share
from corrface.sharing import take
from corrface.stacks import Array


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
        estimator = sure_by_measure(estimator)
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
        if (turns := min(MOST_TURNS, len(self.classes_))) < 2:
            return np.inf  # nothing shows how others would score
        best, subjects = [], []
        for turn in turns_of(examples, self.classes_):
            enrolled = turn.examples.enrol(estimator, examples.train)
            best.append(enrolled.answer(take(examples.images, turn.rows)).scores.max(axis=1))
            subjects.append(examples.subjects[turn.rows])
        # Those strangers met fewer real faces than others will, and so had fewer chances to match.
        far = self.far * (turns - 1) / turns
        return level_passed_by(np.concatenate(best), np.concatenate(subjects), far)

    def predict(self, X: Any) -> Array:
        """Each probe's subject, or None."""
        scores = self.decision_function(X)
        names = self.classes_[scores.argmax(axis=1)].astype(object)
        names[scores.max(axis=1) < self.threshold_] = None
        return names
