"""What the estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from corrface.correlation.stacks import Array
from corrface.errors import InputError


class ScoringClassifier(ClassifierMixin, BaseEstimator):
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
    classes, labels = np.unique(subjects, return_inverse=True)
    return classes, labels
