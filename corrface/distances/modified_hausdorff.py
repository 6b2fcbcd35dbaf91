"""The modified Hausdorff distance (Dubuisson and Jain 1994): the larger mean nearest-neighbour distance.

Every row's neighbour counts here, so no row can be skipped. But the sketches bound every pair of rows from below,
and only the few pairs that could be a row's nearest are measured in full.
"""

from typing import NamedTuple

import numpy as np

from corrface.distances.nearest_rows import lower_bounds, row_distance
from corrface.distances.sketches import BLOCK, Side, Sketched, Tolerance, farthest_distance, highest_bound, pair_of
from corrface.simd.jit import inlined_kernel, inner_kernel, lean_kernel
from corrface.simd.lanes import (
    CACHE_LINE,
    at_most,
    larger,
    least_of,
    load,
    lowest_bit,
    plus,
    plus_pair_products,
    prefetch,
    smaller,
    store,
    zero,
    zero_lanes,
)
from corrface.stacks import Array

_PENDING = 4096  # pairs of rows that are listed before they are measured


class Scratch(NamedTuple):
    """The last three have a line for each of the two planes."""

    bounds: Array  # (rows, other rows): lower bounds; NaN once measured
    pending: Array  # (2, many): pairs of rows that are yet to be measured
    least: Array  # each row's least lower bound
    limits: Array  # the highest bound that is still worth measuring
    nearest: Array  # a distance that the row's nearest neighbour is within


def make_scratch(a: Sketched, b: Sketched) -> Scratch:
    rows, columns = a.lengths.shape[1], b.lengths.shape[1]
    longer = max(rows, columns)
    least, limits = zero_lanes(2, 2, longer // BLOCK).reshape(2, 2, longer)
    bounds = zero_lanes(rows, columns // BLOCK).reshape(rows, columns)
    return Scratch(bounds, np.empty((2, _PENDING + columns), np.uintp), least, limits, np.empty((2, longer)))


@inlined_kernel
def _bound_four_rows(a: Side, top: int, b: Side, bounds: Array) -> None:
    """Four, since they can share each load. Meanwhile memory is idle, so it fetches `b`'s plane for later."""
    lines = b.plane.nbytes // (CACHE_LINE * len(b.pairs) * (len(a.lengths) // 4)) + 1
    (blocks, depth, _), own, lane = b.pairs.shape, a.pairs[top // BLOCK], np.uintp(top % BLOCK)
    for block in range(blocks):
        for line in range(lines):
            prefetch(b.plane, (top // 4 * blocks + block) * lines + line)
        p = q = r = s = zero()
        for k in range(depth):
            pairs = load(b.pairs, block * depth + k)
            p = plus_pair_products(p, pairs, own[k, lane])
            q = plus_pair_products(q, pairs, own[k, lane + np.uintp(1)])
            r = plus_pair_products(r, pairs, own[k, lane + np.uintp(2)])
            s = plus_pair_products(s, pairs, own[k, lane + np.uintp(3)])
        p, q = lower_bounds(p, a, top, b, block), lower_bounds(q, a, top + 1, b, block)
        r, s = lower_bounds(r, a, top + 2, b, block), lower_bounds(s, a, top + 3, b, block)
        for row, lower in ((top, p), (top + 1, q), (top + 2, r), (top + 3, s)):
            store(bounds, row * blocks + block, lower)


@inlined_kernel
def _bound_all(a: Side, b: Side, scratch: Scratch) -> None:
    """Set the bounds and their least, and each limit to the least upper bound in its row or column."""
    bounds, _, least, limits, _ = scratch
    least[1], limits[1], blocks = np.inf, np.inf, len(b.pairs)
    for row in range(len(a.plane)):
        if row % 4 == 0:
            _bound_four_rows(a, row, b, bounds)
        reach = 4 * a.remainders[row] * a.unit * b.unit
        lowest = lowest_upper = plus(zero(), np.inf)
        for block in range(blocks):
            lower = load(bounds, row * blocks + block)
            upper = lower + load(b.remainders, block) * reach
            lowest, lowest_upper = smaller(lowest, lower), smaller(lowest_upper, upper)
            store(least[1], block, smaller(load(least[1], block), lower))
            store(limits[1], block, smaller(load(limits[1], block), upper))
        least[0, row], limits[0, row] = least_of(lowest), least_of(lowest_upper)
        bounds[row, len(b.plane) :] = np.nan


@inner_kernel
def _measure_within_limits(a: Array, b: Array, scratch: Scratch) -> None:
    """Measure each pair whose bound is within the limit of either row, unless that has been done.

    They are listed first, so that the processor can work on several distances at once.
    """
    bounds, pending, _, limits, nearest = scratch
    rows, others, blocks, count = pending[0], pending[1], bounds.shape[1] // BLOCK, 0
    for row in range(len(a)):
        own_limit = plus(zero(), limits[0, row])
        for first in range(0, blocks, 64 // BLOCK):
            bits = 0
            for block in range(first, min(first + 64 // BLOCK, blocks)):
                limit = larger(own_limit, load(limits[1], block))
                bits |= at_most(load(bounds, row * blocks + block), limit) << (block - first) * BLOCK
            while bits:
                rows[np.uintp(count)], others[np.uintp(count)] = row, first * BLOCK + lowest_bit(bits)
                count, bits = count + 1, bits & (bits - 1)
        if count >= _PENDING or row == len(a) - 1:
            for k in range(count):
                distance, bounds[rows[k], others[k]] = row_distance(a, np.intp(rows[k]), b, np.intp(others[k])), np.nan
                nearest[0, rows[k]] = min(nearest[0, rows[k]], distance)
                nearest[1, others[k]] = min(nearest[1, others[k]], distance)
            count = 0


@inlined_kernel
def _mean(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@inlined_kernel
def _modified(a: Array, b: Array, scratch: Scratch, tolerance: Tolerance) -> float:
    """The upper bounds say which mean is likely to be the higher, and that is made exact.

    Mostly it stays above the other's bound, and the other need not be.
    """
    _, _, least, limits, nearest = scratch
    rows, largest = (len(a), len(b)), 0.0
    for side in range(2):
        for row in range(rows[side]):
            nearest[side, row] = farthest_distance(limits[side, row], tolerance)
    higher = int(_mean(nearest[1, : len(b)]) > _mean(nearest[0, : len(a)]))
    for side in (higher, 1 - higher):
        own = nearest[side, : rows[side]]
        limits[1 - side] = -np.inf
        for is_exact in (False, True):  # the likeliest neighbours first, which lower the limits for the rest
            if _mean(own) <= largest:
                break
            for row in range(len(own)):
                limits[side, row] = highest_bound(own[row], tolerance) if is_exact else least[side, row]
            _measure_within_limits(a, b, scratch)
        largest = max(largest, _mean(own))
    return largest


@lean_kernel
def fill_tile(a: Sketched, b: Sketched, tile: Array, symmetric: bool, scratch: Scratch, out: Array) -> None:
    """As `nearest_rows.fill_tile`."""
    for i in range(tile[0], tile[1]):
        for j in range(max(tile[2], i + 1) if symmetric else tile[2], tile[3]):
            left, right, tolerance = pair_of(a, i, b, j)
            _bound_all(left, right, scratch)
            out[i, j] = _modified(left.plane, right.plane, scratch, tolerance)
