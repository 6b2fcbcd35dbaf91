"""One look at every image, before any long work: can it be read, how large is it, and what does it show?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corrface.data.dataset import Dataset
from corrface.data.levels import shared_whites, to_unit_range, white_of
from corrface.errors import InputError
from corrface.keeper import Recent
from corrface.stacks import Array
from corrface.threads import thread_map


@dataclass(frozen=True)
class Inspection:
    sizes: Array  # (n, 2): height and width, zero where unreadable
    whites: Array  # (n,): the stored value that is read as white
    summaries: tuple[Any, ...]  # None where unreadable
    problems: list[str]

    def require_readable(self) -> None:
        if self.problems:
            count = f"{len(self.problems)} images" if len(self.problems) > 1 else "1 image"
            raise InputError("\n  ".join([f"{count} cannot be read:", *self.problems]))


class _Look(NamedTuple):
    size: tuple[int, ...] = (0, 0)
    white: int = 0
    number_type: str = ""
    summary: Any = None
    problem: str = ""


def inspect_images(
    dataset: Dataset, summarise: Callable[[Array], Any] | None = None, seen: Recent | None = None
) -> Inspection:
    """`summarise` is shown each image, so that nothing else needs to decode it again.

    `seen` remembers images from one call to the next with the same `summarise`. Each counts as one of its budget.
    """
    seen, digests = seen or Recent(0), dataset.own_digests
    looks = [seen.get(digest) for digest in digests]

    def look(row: int) -> None:
        try:
            pixels = dataset.pixels(row)
            white = white_of(pixels)
        except InputError as error:
            looks[row] = _Look(problem=f"{dataset.root / dataset.paths[row]}: {error}")
        else:
            summary = summarise(to_unit_range(pixels, white)) if summarise else None
            looks[row] = _Look(pixels.shape, white, pixels.dtype.name, summary)

    thread_map(look, [row for row, found in enumerate(looks) if found is None], "checking images")
    for digest, found in zip(digests, looks, strict=True):
        if not found.problem:
            seen.put(digest, found, 1)
    sizes, whites, types, summaries, problems = zip(*looks, strict=True)
    shared = shared_whites(np.array(whites), np.array(types))
    return Inspection(np.array(sizes), shared, summaries, [problem for problem in problems if problem])
