"""The images that an estimator may learn from, with the part that each plays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from corrface.errors import InputError
from corrface.models.base import encode_subjects
from corrface.models.enrolled import Enrolled
from corrface.models.folds import group_numbers, held_out_folds
from corrface.sharing import take
from corrface.stacks import Array, Stack, as_stack

_FOLDS = 3


@dataclass(frozen=True)
class Examples:
    """`train` and `calibrate` are masks: the images to enrol, and those to set thresholds and bandwidths on."""

    images: Stack
    subjects: Array
    groups: Array
    train: Array
    calibrate: Array

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any = None, train: Any = None, calibrate: Any = None) -> Examples:
        images = as_stack(X)
        classes, labels = encode_subjects(y, len(images))
        train = as_mask(train, np.ones(len(images), bool), "train")
        calibrate = as_mask(calibrate, train, "calibrate")
        return cls(images, classes[labels], group_numbers(groups, len(images)), train, calibrate)

    @property
    def calibrates_apart(self) -> bool:
        return not np.array_equal(self.train, self.calibrate)

    def enrol(self, estimator: Any, rows: Array | None = None) -> Enrolled:
        """A classifier on some rows: by default the training ones."""
        if rows is None and has_fit_parameter(estimator, "calibrate"):  # it has its own use for those images
            return Enrolled(
                estimator, self.images, self.subjects, self.groups, train=self.train, calibrate=self.calibrate
            )
        rows = self.train if rows is None else rows
        return Enrolled(estimator, take(self.images, rows), self.subjects[rows], self.groups[rows])

    def held_out_scores(self, estimator: Any, enrolled: Enrolled | None = None) -> tuple[Array, Array]:
        """The calibration images' scores, each from a model that has not seen it, and the rows that they are of."""
        trained, scores, scored = np.flatnonzero(self.train), [], []

        def score(model: Enrolled, rows: Array) -> None:
            scores.append(model.answer(take(self.images, rows)).scores)
            scored.append(rows)

        if len(apart := np.flatnonzero(self.calibrate & ~self.train)):
            score(enrolled or self.enrol(estimator), apart)
        for fold in held_out_folds(self.subjects[trained], _FOLDS, self.groups[trained]):
            if len(rows := trained[fold & self.calibrate[trained]]):
                score(self.enrol(estimator, trained[~fold]), rows)
        if not scores:
            raise InputError(
                "no image can be held out, since every subject has one training photograph. Tuning needs two; "
                "for a threshold, give split.calibrate, or a number"
            )
        return np.concatenate(scores), np.concatenate(scored)

    def is_genuine(self, rows: Array) -> Array:
        """Which of these images' scores are for their own subject, of shape (n, n_subjects)."""
        return np.equal.outer(self.subjects[rows], np.unique(self.subjects[self.train]))


def as_mask(given: Any, default: Array, name: str) -> Array:
    mask = default if given is None else np.asarray(given)
    if mask.shape != default.shape or mask.dtype != bool or not mask.any():
        raise InputError(f"{name} must be true or false for each of the {len(default)} images, and true for some")
    return mask
