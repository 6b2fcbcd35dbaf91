"""Verification: is this who they claim to be?"""

from typing import Any, Self

import numpy as np

from corrface.errors import InputError
from corrface.evaluation.curves import area, choose_threshold, roc
from corrface.models.chosen_measure import sure_by_measure
from corrface.models.composite import Answer
from corrface.models.decider import Decider, Threshold
from corrface.models.examples import Examples, as_mask
from corrface.models.matchers import ColumnMatcher, Matcher
from corrface.models.peak_recognizer import PeakRecognizer
from corrface.models.turns import turns_of
from corrface.parameters import Share
from corrface.sharing import take
from corrface.stacks import Array

_ROUNDING = 1e-5  # of a score, which is summed in float32


class GalleryVerifier(Decider):
    """Accept or reject the claim to be each enrolled subject, under one threshold.

    After a filter bank, an SVM says who, and that subject's score is its peak measure. The others' are negative.

    Parameters
    ----------
    estimator : classifier of images
        Such as one from `make_method`.
    threshold : float, "eer", "errors" or "far", optional
        A number, or a rule to apply to held-out scores: equal error rates, fewest wrong decisions, or at most
        `far` false accepts, of strangers too. By default a classifier with a `threshold_` has that, and the rest
        use "eer".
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
        self.method_ = sure_by_measure(estimator)
        super()._learn(self.method_, examples)
        self._set_threshold("eer", self.scorer_.thresholds.get("threshold_"), examples)

    def _scorer(self, estimator: Any, examples: Examples) -> Any:
        return examples.enrol(estimator)

    def _held_out(self, examples: Examples) -> tuple[Array, Array]:
        scores, rows = examples.held_out_scores(self.method_, self.scorer_)
        in_folds = examples.train[rows]
        if not _learns_from_impostors(self.method_) and in_folds.any() and len(self.classes_) > 1:
            final = self.scorer_.answer(take(examples.images, rows[in_folds])).scores
            scores[in_folds] = _as_under_final_filters(scores[in_folds], final, examples.is_genuine(rows[in_folds]))
        return scores, rows

    def _set_threshold(self, usual: float | str, own: float | None, examples: Examples) -> None:
        """`own` is a threshold that the classifier has set for `far`. Calibration images take its place."""
        self.rule_: float | str = usual if self.threshold is None else self.threshold
        is_own = self.threshold is None and own is not None
        if is_own:
            self.rule_ = "far" if examples.calibrates_apart or own is None else own
        if isinstance(self.rule_, str):
            self.calibration_ = self._calibration(examples)
            scores, genuine, _ = self.calibration_
            self.threshold_ = choose_threshold(scores.ravel(), genuine.ravel(), self.rule_, self.far)
        else:
            self.threshold_ = float(self.rule_)
        self.far_asked_ = self.far if is_own or self.rule_ == "far" else None

    def _calibration(self, examples: Examples) -> tuple[Array, Array, Array]:
        """The scores that a rule is applied to, which of them are genuine, and the rows that they are of.

        A method that has learnt an impostor rejects them far more easily than a stranger. A rate has to hold for both.
        """
        scores, rows = self._held_out(examples)
        genuine = np.equal.outer(examples.subjects[rows], self.classes_)
        if self.rule_ == "far" and _learns_from_impostors(self.method_):
            scores = np.where(genuine, scores, np.maximum(scores, self._as_strangers(examples, rows)))
        return scores, genuine, rows

    def _as_strangers(self, examples: Examples, rows: Array) -> Array:
        """The scores of some rows if their own subjects were not enrolled. Minus infinity where none can be had."""
        if (own := self.scorer_.stranger_scores(take(examples.images, rows), examples.subjects[rows])) is not None:
            return own
        scores = np.full((len(examples.subjects), len(self.classes_)), -np.inf)
        enrolled = np.unique(examples.subjects[examples.train])
        impostors = np.setdiff1d(enrolled, self.classes_) if len(self.classes_) == 1 else enrolled
        # With two, no real face would be left to tell the other from. They may also be just "yes" and "no".
        for turn in turns_of(examples, impostors) if len(enrolled) > 2 else []:
            found = self._scorer(self.method_, turn.examples).answer(take(examples.images, turn.rows))
            scores[turn.rows] = np.where(np.isin(self.classes_, turn.strangers), -np.inf, found.scores)
        return scores[rows]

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

    def _scorer(self, estimator: Any, examples: Examples) -> Matcher:
        if hasattr(estimator, "matcher"):
            return estimator.matcher(examples, self.reference_)
        return ColumnMatcher(estimator, examples, self.reference_)

    def _judge(self, estimator: Any, examples: Examples) -> tuple[float, ...]:
        matcher = self._scorer(estimator, examples)
        scores, rows = matcher.held_out()
        if not (genuine := matcher.genuine[rows]).any():
            raise InputError("tuning needs two training photographs of the reference person")
        return (area(roc(scores, genuine)),)

    def _learn(self, estimator: Any, examples: Examples) -> None:
        self.method_ = sure_by_measure(estimator)
        self.scorer_ = matcher = self._scorer(self.method_, examples)
        self._set_threshold(matcher.default_threshold, matcher.own_threshold, examples)

    def _held_out(self, examples: Examples) -> tuple[Array, Array]:
        scores, rows = self.scorer_.held_out()
        return scores[:, None], rows

    def decision_function(self, X: Any) -> Array:
        """Scores of shape (n,), to compare with `threshold_`."""
        return self.answer(X).scores[:, 0]

    def leave_one_out(self, rows: Array, twins: Array) -> Answer | None:
        if (found := self.scorer_.leave_one_out(rows, twins)) is None:
            return None
        if not isinstance(self.rule_, str):
            return found._replace(thresholds=self.threshold_)
        scores, genuine, calibrated = (each.ravel() for each in self.calibration_)
        thresholds = []
        for row in rows:
            rest = twins[calibrated] != twins[row]
            rest |= genuine[rest].all()  # the only impostor has to stay
            thresholds.append(choose_threshold(scores[rest], genuine[rest], self.rule_, self.far))
        return found._replace(thresholds=np.array(thresholds))


def _as_under_final_filters(in_folds: Array, final: Array, genuine: Array) -> Array:
    """A fold's filters have fewer images, and so score on another scale, MACE's above all.

    No impostor is in a final filter, so those scores stand. The genuine ones are shifted and stretched as they were.
    """
    before, after = in_folds[~genuine], final[~genuine]
    stretch = after.std() / before.std() if before.std() > _ROUNDING * abs(before).max() and after.std() else 1
    return np.where(genuine, after.mean() + stretch * (in_folds - before.mean()), final)


def _learns_from_impostors(estimator: Any) -> bool:
    """Any method may, except filters that are each made from their own subject alone."""
    return not isinstance(estimator, PeakRecognizer) or estimator.filterbank.traits.sees_others
