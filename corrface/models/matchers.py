"""The three ways in which a method scores the claim to be one person. `Verifier` adds the threshold."""

from typing import Any

import numpy as np
from sklearn.base import clone

from corrface.distances.smoothing import without_self
from corrface.errors import InputError
from corrface.models.composite import Answer, fit_with_groups
from corrface.models.examples import Examples
from corrface.sharing import pooled, take
from corrface.stacks import Array, as_stack


class Matcher:
    """Fitted when it is made. `reference` marks the person's training images that a single filter is made from."""

    default_threshold: float | str = "eer"
    own_threshold: float | None = None  # one that the classifier has set for a false accept rate
    bandwidth_curve: Array | None = None

    def __init__(self, examples: Examples, reference: Array) -> None:
        self.examples, self.reference = examples, reference
        self.subject = examples.subjects[reference][0]
        self.genuine = examples.subjects == self.subject

    def answer(self, X: Any) -> Answer:
        """Scores of shape (n, 1)."""
        raise NotImplementedError

    def held_out(self) -> tuple[Array, Array]:
        """Scores of calibration images as if they were probes, and their rows: see `Examples.held_out_scores`."""
        raise NotImplementedError

    def stranger_scores(self, X: Any, subjects: Array) -> Array | None:
        """As `Enrolled.stranger_scores`, of shape (n, 1)."""
        return None

    def leave_one_out(self, rows: Array, twins: Array) -> Answer | None:
        """The answer for some of the examples, each with its twins left out of training. None if too costly."""
        return None

    def planes(self, X: Any, subject: Any) -> Array | None:
        raise NotImplementedError

    def filter_of(self, subject: Any) -> Array | None:
        raise NotImplementedError

    @property
    def chosen(self) -> dict[str, float]:
        return {}


class ColumnMatcher(Matcher):
    """Any classifier learns every subject, and its score for the reference person counts."""

    def __init__(self, estimator: Any, examples: Examples, reference: Array) -> None:
        super().__init__(examples, reference)
        self.enrolled = examples.enrol(estimator)
        self.column = np.searchsorted(self.enrolled.classes, self.subject)
        self.own_threshold = self.enrolled.thresholds.get("threshold_")

    def answer(self, X: Any) -> Answer:
        return Answer(self.enrolled.answer(X).scores[:, [self.column]])

    def held_out(self) -> tuple[Array, Array]:
        scores, rows = self.examples.held_out_scores(self.enrolled.estimator, self.enrolled)
        if self.genuine[rows].all() or not self.genuine[rows].any():
            raise InputError(
                "choosing a threshold needs two training photographs of the reference person and of an impostor; "
                "give the method a number as its threshold"
            )
        return scores[:, self.column], rows

    def stranger_scores(self, X: Any, subjects: Array) -> Array | None:
        scores = self.enrolled.stranger_scores(X, subjects)
        return None if scores is None else scores[:, [self.column]]

    def planes(self, X: Any, subject: Any) -> Array | None:
        return self.enrolled.planes(X, subject)

    def filter_of(self, subject: Any) -> Array | None:
        return self.enrolled.filter_of(subject)

    @property
    def chosen(self) -> dict[str, float]:
        return self.enrolled.chosen


class PeakMatcher(Matcher):
    """The peak measure under one filter. A design that sees other subjects gets their training images too."""

    def __init__(self, bank: Any, examples: Examples, reference: Array) -> None:
        super().__init__(examples, reference)
        self.learnt = reference | (examples.train & ~self.genuine & bank.traits.sees_others)
        self.bank = clone(bank).fit(take(examples.images, self.learnt), examples.subjects[self.learnt])
        self.column = np.searchsorted(self.bank.classes_, self.subject)

    def answer(self, X: Any) -> Answer:
        recipe = clone(self.bank), self.bank.recipe_
        return Answer(pooled("features", recipe, as_stack(X), self.bank.transform)[:, [self.column]])

    def _cross_fitted(self, rows: Array) -> Array:
        """A filter answers its own images too well, so theirs come from filters that were made without them."""
        examples, own = self.examples, np.flatnonzero(self.learnt)
        scores = self.answer(take(examples.images, rows)).scores[:, 0]
        of_own = self.bank.training_features(take(examples.images, own), examples.subjects[own], examples.groups[own])
        scores[self.learnt[rows]] = of_own[np.searchsorted(own, rows[self.learnt[rows]]), self.column]
        return scores

    def held_out(self) -> tuple[Array, Array]:
        # One photograph cannot be held out, and its autocorrelation says nothing of probes.
        is_one_photograph = len(np.unique(self.examples.groups[self.reference])) == 1
        rows = np.flatnonzero(self.examples.calibrate & ~(self.reference & is_one_photograph))
        return self._cross_fitted(rows), rows

    def leave_one_out(self, rows: Array, twins: Array) -> Answer:
        # A twin of an image that the filter learnt is in it as much as that image is.
        of_twin = {twins[row]: row for row in np.flatnonzero(self.learnt)[::-1]}
        scored = np.array([of_twin.get(twins[row], row) for row in rows])
        return Answer(self._cross_fitted(scored)[:, None])

    def planes(self, X: Any, subject: Any) -> Array:
        return self.bank.planes(X, subject)

    def filter_of(self, subject: Any) -> Array:
        return self.bank.filter_of(subject)


class SmoothingMatcher(Matcher):
    """The share of the reference person among the training planes near a probe's plane."""

    default_threshold = 0.5

    def __init__(
        self, correlator: Any, smoother: Any, examples: Examples, reference: Array, undecimated: bool = False
    ) -> None:
        """With `undecimated`, the bandwidth is chosen on planes of the full size."""
        super().__init__(examples, reference)
        self.correlator, self.known_planes = self._correlate(correlator)
        calibration_planes = self.known_planes
        if undecimated and correlator.keep:
            _, calibration_planes = self._correlate(clone(correlator).set_params(keep=None))
        self.smoother = self._fit(smoother, calibration_planes, examples.calibrate)
        self.bandwidth_curve = self.smoother.bandwidth_curve_
        if examples.calibrates_apart or calibration_planes is not self.known_planes:
            fixed = clone(smoother).set_params(bandwidth=self.smoother.bandwidth_)
            self.smoother = self._fit(fixed, self.known_planes, examples.train)

    def _correlate(self, correlator: Any) -> tuple[Any, Any]:
        fitted = clone(correlator).fit(self.examples.images, self.reference)
        return fitted, fitted.training_planes(self.examples.images, self.reference, self.examples.groups)

    def _fit(self, smoother: Any, planes: Any, rows: Array) -> Any:
        if self.genuine[rows].all() or not self.genuine[rows].any():
            raise InputError(f"kernel smoothing needs images of {self.subject} and of others, not of one class")
        return fit_with_groups(smoother, take(planes, rows), self.genuine[rows], self.examples.groups[rows])

    def answer(self, X: Any) -> Answer:
        return self._answer(self.smoother.subject_scores(self.correlator.lazy_planes(X)))

    @staticmethod
    def _answer(shares: Array) -> Answer:
        return Answer(shares[:, 1:], alone=np.count_nonzero(shares, axis=1) == 0)

    def _without(self, rows: Array, groups: Array) -> Answer:
        distances = self.smoother.distances(take(self.known_planes, rows))
        return self._answer(self.smoother.shares(without_self(distances, groups[rows], groups[self.examples.train])))

    def held_out(self) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.examples.calibrate)
        return self._without(rows, self.examples.groups).scores[:, 0], rows

    def leave_one_out(self, rows: Array, twins: Array) -> Answer:
        return self._without(rows, twins)

    def planes(self, X: Any, subject: Any) -> Array:
        return self.correlator.transform(X)

    def filter_of(self, subject: Any) -> Array:
        return self.correlator.filter_of()

    @property
    def chosen(self) -> dict[str, float]:
        return self.smoother.chosen()
