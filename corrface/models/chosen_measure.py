"""Scores that a threshold can be set on, for an SVM after a filter bank."""

from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from corrface.models.base import ScoringClassifier
from corrface.models.classifiers import PlainSVC, TunedSVC
from corrface.models.composite import fit_with_groups
from corrface.models.filter_bank import FilterBank
from corrface.stacks import Array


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
        """The chosen subject's is its measure. The others lie below that and below zero, by the votes they lack."""
        votes = self.classifier_.subject_scores(X)
        chosen = votes.argmax(axis=1, keepdims=True)
        measure = np.take_along_axis(np.asarray(X), chosen, axis=1)
        scores = np.minimum(measure, 0) + votes - len(self.classes_)
        np.put_along_axis(scores, chosen, measure, axis=1)
        return scores

    def chosen(self) -> dict[str, float]:
        return self.classifier_.chosen()


def sure_by_measure(estimator: Any) -> Any:
    """A filter bank and an SVM as `ChosenMeasure`, and any other method as it is."""
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    if len(steps) == 2 and isinstance(steps[0], FilterBank) and isinstance(steps[1], TunedSVC | PlainSVC):
        return make_pipeline(steps[0], ChosenMeasure(steps[1]))
    return estimator
