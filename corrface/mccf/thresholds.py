"""Thresholds for a false accept rate, from the training images alone.

A training image that is scored without its subject's templates is a stranger. Such scores are too few to show a rate
of 1%, so their highest quarter is fitted by an exponential tail, which is heavier than the true one. A small gallery
has too few even for that, and leans on the tail that strangers have in most sets of faces.
"""

from typing import NamedTuple

import numpy as np

from corrface.mccf.scorer import Scorer
from corrface.stacks import Array, Rows, Stack

_STRANGERS = 96  # training images that are scored; most need the second look, so they are most of a fit's time
_TAIL = 0.25  # scores in the tail, for each photograph of a stranger

_LEAST_RATE = 1e-9  # so that a rate of zero has a finite threshold
_LEAST_THRESHOLD = 0.1  # a blank image scores 0, and should not pass at any rate


class Tail(NamedTuple):
    """Above `start`, high scores become e times as rare with each `scale`."""

    start: float
    scale: float

    def level(self, rate: float) -> float:
        """The level that `rate` scores of a stranger's photograph pass, on average."""
        return self.start + self.scale * float(np.log(_TAIL / max(rate, _LEAST_RATE)))


# The usual tail, as measured on several sets of real faces.
_USUAL = Tail(0.62, 0.063)
_USUAL_ALONE = Tail(0.555, 0.045)  # a lone subject's score is its likeness only, with no lead over rivals
_USUAL_IMAGES = 5  # Those hold for up to so many images. More images or subjects offer a stranger more to resemble,
_START_PER_DOUBLING = 0.02  # and raise the tail by this,
_MOST_DOUBLINGS = 5  # until they fill the shortlist
_USUAL_WEIGHT = 6  # it counts as much as this many enrolled people


def thresholds(images: Stack, labels: Array, scorer: Scorer, far: float) -> tuple[float, float]:
    """The scores that `far` of strangers' claims pass, and that `far` of strangers' best scores pass."""
    n_subjects = scorer.gallery.n_subjects
    doublings = min(float(np.log2(max(len(labels) / _USUAL_IMAGES, n_subjects))), _MOST_DOUBLINGS)
    start, scale = _USUAL_ALONE if n_subjects == 1 else _USUAL
    usual = Tail(start + _START_PER_DOUBLING * doublings, scale)
    claim, best = usual.level(far * n_subjects), usual.level(far)
    # With one of two subjects left out, the other has no rival, and scores as a lone one does.
    if n_subjects > 2:
        scores = _strangers_scores(images, labels, scorer)
        evidence = min(n_subjects - 2, _TAIL * len(scores))
        trust = evidence / (evidence + _USUAL_WEIGHT)
        claim += trust * (measured_level(scores, far * scores.shape[1]) - claim)
        # People who happen to be unlike each other are no proof that nobody resembles them, so this one only rises.
        best += trust * max(measured_level(scores.max(axis=1, keepdims=True), far) - best, 0)
    return max(min(claim, best), _LEAST_THRESHOLD), max(best, _LEAST_THRESHOLD)


def measured_level(scores: Array, rate: float) -> float:
    """The level that `rate` scores in a row pass, on average. Each row is a photograph of a stranger."""
    start = float(np.quantile(scores, 1 - max(rate, _TAIL) / scores.shape[1]))
    if rate >= _TAIL:
        return start
    return Tail(start, float(np.maximum(scores - start, 0).sum()) / (_TAIL * len(scores))).level(rate)


def _strangers_scores(images: Stack, labels: Array, scorer: Scorer) -> Array:
    """Shape (photographs, n_subjects - 1), for photographs that are spread evenly over the subjects."""
    count = min(_STRANGERS, len(labels))
    rows = np.argsort(labels, kind="stable")[np.arange(count) * len(labels) // count]
    scores = scorer.as_strangers(Rows(images, rows), labels[rows])
    return np.array([np.delete(claims, own) for claims, own in zip(scores, labels[rows], strict=True)])
