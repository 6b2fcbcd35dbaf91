"""What the estimators share."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from corrface.errors import InputError
from corrface.parameters import check_arguments
from corrface.stacks import Array


class Workload(NamedTuple):
    """The size of a job, in images."""

    known: int
    probes: int
    pixels: int  # of each
    subjects: int


class Estimator(BaseEstimator):
    """An estimator whose parameters are declared by the annotations of its `__init__`."""

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        return super()._get_param_names()  # scikit-learn reads the signature again for every clone

    def check_parameters(self) -> None:
        """Raise `InputError` if a parameter breaks its declaration."""
        check_arguments(type(self), self.get_params(deep=False))

    def warm_up(self) -> None:
        """Load or compile the kernels now, so that this is no part of a measured time."""

    def chosen(self) -> dict[str, float]:
        """The values that `fit` chose on the training data, for the results."""
        return {}

    def cache_bytes(self, workload: Workload) -> dict[str, int]:
        """About how much each stage of the cache would keep for this estimator, for --dry-run."""
        return {}


class ScoringClassifier(ClassifierMixin, Estimator):
    """A classifier that gives every subject a score, and decides for the highest."""

    classes_: Array

    def subject_scores(self, X: Any) -> Array:
        """Scores of shape (n, n_subjects), in the order of `classes_`. Higher means more alike."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Array:
        """`subject_scores`, or with two subjects their difference, as scikit-learn expects."""
        scores = self.subject_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self.subject_scores(X).argmax(axis=1)
        return self.classes_[best]


def encode_subjects(subjects: Any, n_images: int) -> tuple[Array, Array]:
    """The distinct subjects, sorted, and each image's index among them."""
    subjects = np.asarray(subjects)
    if subjects.shape != (n_images,) or n_images == 0:
        raise InputError(f"expected one subject for each of {n_images} images, got shape {subjects.shape}")
    if subjects.dtype.kind == "f":
        check_classification_targets(subjects)
    classes, labels = np.unique(subjects, return_inverse=True)
    return classes, labels


def column_a_subject(decisions: Array) -> Array:
    """scikit-learn gives one number for two classes; this gives each class its own."""
    return np.column_stack([-decisions, decisions]) if decisions.ndim == 1 else decisions


class TakesImages:
    """Tells scikit-learn that the input has shape (n, height, width), and a run that it need not be loaded."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def tiny_training_set() -> tuple[Array, Array]:
    """Images and subjects that are just enough to run every kernel once."""
    return np.random.default_rng(0).random((4, 32, 32), np.float32), np.array([0, 0, 1, 1])
