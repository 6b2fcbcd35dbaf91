"""Distances between whole rows, summed from their differences, so that they do not cancel however close those are."""

from typing import Any

import numpy as np

from corrface.distances.sketches import BLOCK
from corrface.simd.jit import inlined_kernel, inner_kernel
from corrface.simd.lanes import load_floats, squared, sum_of, zero
from corrface.stacks import Array


@inlined_kernel
def _quick_width(a: Array) -> int:
    """How much of a row is summed in float32. Of float64 none is, and `_checked` then replaces the zero."""
    return a.shape[1] if a.itemsize == 4 else 0


@inlined_kernel
def _squares(a: Array, row: int, b: Array, other: int, start: int, count: int) -> Array:
    """Of up to `BLOCK` differences."""
    width = a.shape[1]
    return squared(load_floats(a, row * width + start, count) - load_floats(b, other * width + start, count))


@inner_kernel
def _precise_sum(a: Array, row: int, b: Array, other: int) -> float:
    total = 0.0
    for x in range(a.shape[1]):
        total += (np.float64(a[row, x]) - np.float64(b[other, x])) ** 2
    return total


@inlined_kernel
def _checked(quick_sum: float, a: Array, row: int, b: Array, other: int) -> float:
    """A sum that was made in float32, or the same in float64 if a square may have left float32's range."""
    return np.float64(quick_sum) if 1e-25 < quick_sum < 1e37 else _precise_sum(a, row, b, other)


@inlined_kernel
def row_distance(a: Array, row: int, b: Array, other: int) -> float:
    width = _quick_width(a)
    whole = width - width % (2 * BLOCK)
    total = twin = zero()  # two sums, so that neither waits for its own last step
    for x in range(0, whole, 2 * BLOCK):
        total, twin = total + _squares(a, row, b, other, x, BLOCK), twin + _squares(a, row, b, other, x + BLOCK, BLOCK)
    for x in range(whole, width, BLOCK):
        twin = twin + _squares(a, row, b, other, x, width - x)
    return np.sqrt(_checked(sum_of(total + twin), a, row, b, other))


@inlined_kernel
def _plus_squares(sums: Any, a: Array, rows: Any, b: Array, others: Array, start: int, count: int) -> Any:
    return (
        sums[0] + _squares(a, rows[0], b, others[0], start, count),
        sums[1] + _squares(a, rows[1], b, others[1], start, count),
        sums[2] + _squares(a, rows[2], b, others[2], start, count),
        sums[3] + _squares(a, rows[3], b, others[3], start, count),
    )


@inlined_kernel
def four_squared_distances(a: Array, rows: Array, b: Array, others: Array) -> tuple[float, ...]:
    """Of the first four pairs. Side by side they take less time than in turn."""
    if rows[0] == rows[1] == rows[2] == rows[3]:  # told so, the compiler loads that row only once
        return _four_sums(a, (rows[0], rows[0], rows[0], rows[0]), b, others)
    return _four_sums(a, rows, b, others)


@inlined_kernel
def _four_sums(a: Array, rows: Any, b: Array, others: Array) -> tuple[float, ...]:
    width = _quick_width(a)
    whole = width - width % BLOCK
    sums = zero(), zero(), zero(), zero()
    for x in range(0, whole, BLOCK):
        sums = _plus_squares(sums, a, rows, b, others, x, BLOCK)
    sums = _plus_squares(sums, a, rows, b, others, whole, width - whole)
    return (
        _checked(sum_of(sums[0]), a, rows[0], b, others[0]),
        _checked(sum_of(sums[1]), a, rows[1], b, others[1]),
        _checked(sum_of(sums[2]), a, rows[2], b, others[2]),
        _checked(sum_of(sums[3]), a, rows[3], b, others[3]),
    )
