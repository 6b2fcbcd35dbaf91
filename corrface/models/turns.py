"""Enrolled subjects who take turns as strangers, for a threshold that has to hold for people who are not enrolled.

A classifier's scores depend on how many subjects it has. So those who play strangers are not left out of training.
Their images are enrolled upside down, which makes subjects whom nobody resembles.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from corrface.models.examples import Examples
from corrface.sharing import mapped_rows
from corrface.stacks import Array

MOST_TURNS = 5


class Turn(NamedTuple):
    strangers: Array  # the subjects who play them
    rows: Array  # their calibration images, in the examples as they were
    examples: Examples  # to learn from, with all their images upside down


def turns_of(examples: Examples, subjects: Array) -> Iterator[Turn]:
    """Each of `subjects` is a stranger in one turn. A turn with no calibration image is left out."""
    count = min(MOST_TURNS, len(subjects))
    for turn in range(count):
        strangers = subjects[turn::count]
        away = np.isin(examples.subjects, strangers)
        if len(rows := np.flatnonzero(away & examples.calibrate)):
            yield Turn(strangers, rows, replace(examples, images=mapped_rows(examples.images, away, _upside_down)))


def _upside_down(images: Any) -> Array:
    return np.ascontiguousarray(images[:][..., ::-1, :])
