"""Verification: is this who they claim to be?"""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from corrface.errors import InputError
from corrface.evaluation.curves import area, choose_threshold, roc
from corrface.models.composite import Answer
from corrface.models.decider import Decider, Threshold
from corrface.models.examples import Examples, as_mask
from corrface.models.matchers import ColumnMatcher, Matcher
from corrface.parameters import Share
from corrface.stacks import Array


class GalleryVerifier(Decider):
    """Accept or reject the claim to be each enrolled subject, under one threshold.

    Parameters
    ----------
    estimator : classifier of images
        Such as one from `make_method`.
    threshold : float, "eer", "errors" or "far", optional
        A number, or a rule to apply to held-out scores: equal error rates, fewest wrong decisions, or at most
        `far` false accepts. By default a classifier with a `threshold_` has that, and the rest use "eer".
    far : float

    Attributes
    ----------
    threshold_ : float
        A claim is accepted when its score is at least this.

    Examples
    --------
    >>> accepted = GalleryVerifier(make_method("ot"), "far").fit(images, subjects).predict(probes)
    """

    def __init__(self, estimator: Any, threshold: Threshold = None, far: Share = 0.01) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.far = far

    def _judge(self, estimator: Any, examples: Examples) -> tuple[float, ...]:
        scores, rows = examples.held_out_scores(estimator)
        return (area(roc(scores, examples.is_genuine(rows))),)

    def _learn(self, estimator: Any, examples: Examples) -> None:
        super()._learn(estimator, examples)

        def held_out(for_a_rate: bool) -> tuple[Array, Array]:
            scores, rows = examples.held_out_scores(estimator, self.scorer_, for_a_rate)
            return scores.ravel(), examples.is_genuine(rows).ravel()

        self._set_threshold("eer", self.scorer_.thresholds.get("threshold_"), examples, held_out)

    def _set_threshold(
        self, usual: float | str, own: float | None, examples: Examples, held_out: Callable[[bool], tuple[Array, Array]]
    ) -> None:
        """`own` is a threshold that the classifier has set for `far`. Calibration images take its place."""
        self.rule_: float | str = usual if self.threshold is None else self.threshold
        is_own = self.threshold is None and own is not None
        if is_own:
            self.rule_ = "far" if examples.calibrates_apart or own is None else own
        self.threshold_ = (
            self._by_rule(*held_out(self.rule_ == "far")) if isinstance(self.rule_, str) else float(self.rule_)
        )
        self.far_asked_ = self.far if is_own or self.rule_ == "far" else None

    def _by_rule(self, scores: Array, genuine: Array) -> float:
        return choose_threshold(scores, genuine, self.rule_, self.far) if isinstance(self.rule_, str) else self.rule_

    def predict(self, X: Any) -> Array:
        """Which claims are accepted, in the shape of `decision_function`."""
        return self.decision_function(X) >= self.threshold_


class Verifier(GalleryVerifier):
    """Accept or reject the claim to be one person.

    A peak measure and kernel smoothing make one filter, from the reference images. Any other classifier learns
    every subject, and its score for that person counts.

    Parameters
    ----------
    estimator, threshold, far
        As in `GalleryVerifier`. Kernel smoothing's threshold is 0.5 by default.
    subject : optional
        Who is claimed. It may be left out if `fit` gets `reference`, or if `y` is true for that person.

    Examples
    --------
    >>> Verifier(make_method("ksr"), subject="anna").fit(images, subjects).predict(probes)
    """

    def __init__(self, estimator: Any, threshold: Threshold = None, far: Share = 0.01, subject: Any = None) -> None:
        super().__init__(estimator, threshold, far)
        self.subject = subject

    def fit(
        self, X: Any, y: Any, groups: Any = None, train: Any = None, calibrate: Any = None, reference: Any = None
    ) -> Self:
        """As `Decider.fit`. The mask `reference` picks the images that a single filter is made from.

        By default they are all the person's enrolled ones.
        """
        examples = Examples.of(X, y, groups, train, calibrate)
        claimed = examples.train & (examples.subjects == (True if self.subject is None else self.subject))
        if reference is None and not claimed.any():
            raise InputError(f"subject must be one of the training subjects, not {self.subject!r}")
        self.reference_ = as_mask(reference, claimed, "reference")
        self.classes_ = np.unique(examples.subjects[self.reference_])
        if len(self.classes_) > 1:
            raise InputError("reference must be true for the images of one subject only")
        return self._fit(examples)

    def _matcher(self, estimator: Any, examples: Examples) -> Matcher:
        if hasattr(estimator, "matcher"):
            return estimator.matcher(examples, self.reference_)
        return ColumnMatcher(estimator, examples, self.reference_)

    def _judge(self, estimator: Any, examples: Examples) -> tuple[float, ...]:
        scores, genuine = _held_out(self._matcher(estimator, examples))
        if not genuine.any():
            raise InputError("tuning needs two training photographs of the reference person")
        return (area(roc(scores, genuine)),)

    def _learn(self, estimator: Any, examples: Examples) -> None:
        self.scorer_ = matcher = self._matcher(estimator, examples)
        self._set_threshold(matcher.default_threshold, matcher.own_threshold, examples, partial(_held_out, matcher))

    def decision_function(self, X: Any) -> Array:
        """Scores of shape (n,), to compare with `threshold_`."""
        return self.answer(X).scores[:, 0]

    def leave_one_out(self, rows: Array, twins: Array) -> Answer | None:
        found = self.scorer_.leave_one_out(rows, twins, self._by_rule)
        return found._replace(thresholds=self.threshold_) if found and found.thresholds is None else found


def _held_out(matcher: Matcher, for_a_rate: bool = False) -> tuple[Array, Array]:
    scores, rows = matcher.held_out(for_a_rate)
    return scores, matcher.genuine[rows]
