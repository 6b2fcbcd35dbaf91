"""Compiled search for each row's nearest row in another plane: the heart of the Hausdorff distance.

Bounds from `sketches` only decide which distances can be skipped. Every result is a distance between two full rows.
"""

from typing import NamedTuple

import numpy as np

from corrface.distances.row_distances import row_distance
from corrface.distances.sketches import BLOCK, Side, Sketched, Tolerance, highest_bound, lowest_bound, pair_of
from corrface.simd.jit import inlined_kernel, lean_kernel
from corrface.simd.lanes import (
    as_floats,
    at_most,
    equal,
    greatest_of,
    larger,
    least_of,
    load,
    lowest_bit,
    plus,
    plus_pair_products,
    smaller,
    squared,
    store,
    zero,
    zero_lanes,
)
from corrface.stacks import Array


class Search(NamedTuple):
    """One plane of a pair, with what is known of its rows' distances to the other."""

    side: Side
    upper: Array  # bounds; minus infinity for a row that is done


@inlined_kernel
def lower_bounds(products: Array, a: Side, row: int, b: Side, block: int) -> Array:
    """Between a row and a block of the other plane's, from the products of their sketches."""
    squares = squared(load(b.lengths, block) * b.unit) + as_floats(products) * (-2 * a.unit * b.unit)
    return plus(squares, (a.lengths[np.uintp(row)] * a.unit) ** 2)


@inlined_kernel
def _bound_by_row(a: Side, row: int, other: Search, lower: Array) -> float:
    """Bound one row against all of the other plane: set `lower`, and tighten its `upper`. Returns the least."""
    (b, upper), (blocks, depth, _) = other, other.side.pairs.shape
    own, lane = a.pairs[row // BLOCK], np.uintp(row % BLOCK)
    reach, least = 4 * a.remainders[row] * a.unit * b.unit, plus(zero(), np.inf)
    for block in range(0, blocks, 3):  # three blocks share each of the row's numbers
        second, third = min(block + 1, blocks - 1), min(block + 2, blocks - 1)
        p = q = r = zero()
        for k in range(depth):
            p = plus_pair_products(p, load(b.pairs, block * depth + k), own[k, lane])
            q = plus_pair_products(q, load(b.pairs, second * depth + k), own[k, lane])
            r = plus_pair_products(r, load(b.pairs, third * depth + k), own[k, lane])
        for at, products in ((block, p), (second, q), (third, r)):
            bounds = lower_bounds(products, a, row, b, at)
            store(lower, at, bounds)
            store(upper, at, smaller(load(upper, at), bounds + load(b.remainders, at) * reach))
            least = smaller(least, bounds)
    return least_of(least)


@inlined_kernel
def _highest_of(values: Array) -> float:
    highest = load(values, 0)
    for block in range(1, len(values) // BLOCK):
        highest = larger(highest, load(values, block))
    return greatest_of(highest)


@inlined_kernel
def _place_of(value: float, values: Array) -> int:
    """The first place that has it."""
    place, wanted = 0, plus(zero(), value)
    for block in range(len(values) // BLOCK - 1, -1, -1):
        bits = equal(load(values, block), wanted)
        place = block * BLOCK + lowest_bit(bits) if bits else place
    return place


@inlined_kernel
def _nearest(own: Search, row: int, other: Search, scratch: Array, enough: float, tolerance: Tolerance) -> float:
    """The distance from a row to its nearest in the other plane, or any value up to `enough` if it is within that."""
    a, b, lower = own.side, other.side, scratch[: len(other.upper)]
    remainder = a.remainders[row] * a.unit
    if 0 < enough * tolerance.per_unit < 2 * remainder:
        # The sketch misses too much of this row to settle it, as in noise. Central rows are near to most.
        for candidate in b.central:
            if row_distance(a.plane, row, b.plane, candidate) <= enough:
                return enough
    least = _bound_by_row(a, row, other, lower)
    first = _place_of(least, lower)
    if least + 4 * remainder * b.remainders[first] * b.unit <= lowest_bound(enough, tolerance):
        _bound_by_row(b, first, own, scratch)  # rows like this one are probably near it too
        return enough
    best = row_distance(a.plane, row, b.plane, first)
    lower[first], lower[len(b.plane) :] = np.inf, np.inf
    for start in range(0, len(lower), 64):
        bits, limits = 0, plus(zero(), highest_bound(best, tolerance))
        for block in range(min(64, len(lower) - start) // BLOCK):
            bits |= at_most(load(lower, start // BLOCK + block), limits) << block * BLOCK
        while bits and best > enough:
            candidate, bits = start + lowest_bit(bits), bits & (bits - 1)
            if lower[candidate] <= highest_bound(best, tolerance):
                best = min(best, row_distance(a.plane, row, b.plane, candidate))
    return best


@inlined_kernel
def _start_search(a: Side, b: Side, scratch: Array) -> Search:
    """No row is farther from the other plane than by way of the centre."""
    upper = scratch[: len(a.lengths)]
    for block in range(len(a.pairs)):
        store(upper, block, squared(plus(load(a.lengths, block) * a.unit, b.lengths[b.central[0]] * b.unit)))
    upper[len(a.plane) :] = -np.inf
    return Search(a, upper)


@inlined_kernel
def _hausdorff(a: Side, b: Side, tolerance: Tolerance, scratch: Array) -> float:
    """The largest nearest-neighbour distance. The row with the highest upper bound goes next, as it may hold it.

    A row with any neighbour within the running maximum cannot raise it, so it is skipped.
    """
    left, right, largest = _start_search(a, b, scratch[0]), _start_search(b, a, scratch[1]), 0.0
    while True:
        highest_left, highest_right = _highest_of(left.upper), _highest_of(right.upper)
        highest = max(highest_left, highest_right)
        if highest <= lowest_bound(largest, tolerance):
            return largest
        own, other = (left, right) if highest_left >= highest_right else (right, left)
        row = _place_of(highest, own.upper)
        largest = max(largest, _nearest(own, row, other, scratch[2], largest, tolerance))
        own.upper[row] = -np.inf


@lean_kernel
def fill_tile(a: Sketched, b: Sketched, tile: Array, symmetric: bool, scratch: Array, out: Array) -> None:
    """Distances for `tile` = (first row, end row, first column, end column) of the matrix `out`.

    If it is `symmetric`, only those above the diagonal.
    """
    for i in range(tile[0], tile[1]):
        for j in range(max(tile[2], i + 1) if symmetric else tile[2], tile[3]):
            left, right, tolerance = pair_of(a, i, b, j)
            out[i, j] = _hausdorff(left, right, tolerance, scratch)


def make_scratch(a: Sketched, b: Sketched) -> Array:
    return zero_lanes(3, max(a.pairs.shape[1], b.pairs.shape[1])).reshape(3, -1)
