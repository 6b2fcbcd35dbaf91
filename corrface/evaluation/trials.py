"""One method's answers on some probes, beside the truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrface.stacks import Array

NOBODY = -1


@dataclass(frozen=True)
class Trials:
    """Each score is one *claim*: that a probe shows one of `classes`."""

    scores: Array  # (n, len(classes))
    classes: Array  # the enrolled subjects, or the reference person alone
    paths: Array
    subjects: Array
    decisions: Array  # whole numbers, which the protocol interprets
    threshold: float = np.nan

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def truth(self) -> Array:
        return places_in(self.classes, self.subjects)

    @cached_property
    def genuine(self) -> Array:
        return self.truth[:, None] == np.arange(len(self.classes))

    def take(self, rows: Array) -> Trials:
        each = {name: getattr(self, name)[rows] for name in ("scores", "paths", "subjects", "decisions")}
        return replace(self, **each)


def places_in(classes: Array, subjects: Array) -> Array:
    """Each subject's place among the sorted `classes`, or `NOBODY`."""
    places = np.minimum(np.searchsorted(classes, subjects), len(classes) - 1)
    return np.where(classes[places] == subjects, places, NOBODY)


def names_of(classes: Array, places: Array, nobody: str = "") -> Array:
    return np.where(places == NOBODY, nobody, classes[places])
