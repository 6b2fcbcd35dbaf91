"""The modified Hausdorff distance (Dubuisson and Jain 1994): the larger mean nearest-neighbour distance.

Every row's neighbour counts here, so no row can be skipped. But the sketches bound every pair of rows from below,
and only the few pairs that could be a row's nearest are measured in full.
"""

from typing import NamedTuple

import numpy as np

from corrface.distances.nearest_rows import lower_bounds
from corrface.distances.row_distances import four_squared_distances
from corrface.distances.sketches import BLOCK, Side, Sketched, Tolerance, farthest_distance, highest_bound, pair_of
from corrface.simd.jit import inlined_kernel, inner_kernel, lean_kernel
from corrface.simd.lanes import (
    at_most,
    larger,
    least_of,
    load,
    lowest_bit,
    plus,
    plus_pair_products,
    smaller,
    store,
    tagged,
    zero,
    zero_lanes,
)
from corrface.stacks import Array

_PENDING = 4096  # pairs of rows that are listed before they are measured


class Scratch(NamedTuple):
    """From `pending` on, each has a line for each of the two planes."""

    bounds: Array  # (rows, other rows): lower bounds; NaN once measured
    tag_bits: int  # the low bits of an upper bound that say which pair of rows it is of: see `tagged`
    running: Array  # (4, 2, LANES): the least upper bounds so far of four rows
    pending: Array  # pairs of rows that are yet to be measured
    least: Array  # each row's least upper bound, tagged
    limits: Array  # the highest lower bound that is still worth measuring
    nearest: Array  # a squared distance that the row's nearest neighbour is within


def make_scratch(a: Sketched, b: Sketched) -> Scratch:
    rows, columns = a.lengths.shape[1], b.lengths.shape[1]
    longer = max(rows, columns)
    least, limits = zero_lanes(2, 2, longer // BLOCK).reshape(2, 2, longer)
    bounds = zero_lanes(rows, columns // BLOCK).reshape(rows, columns)
    tag_bits, pending = 2 ** (longer - 1).bit_length() - 1, np.empty((2, _PENDING + longer + 4), np.intp)
    return Scratch(bounds, tag_bits, zero_lanes(4), pending, least, limits, np.empty((2, longer)))


@inlined_kernel
def _bound_four_rows(a: Side, top: int, b: Side, scratch: Scratch) -> None:
    """Set their lower bounds, and lower the least upper bounds. Four, since they can share each load."""
    bounds, tag_bits, running, _, least, _, _ = scratch
    (blocks, depth, _), own, lane = b.pairs.shape, a.pairs[top // BLOCK], np.uintp(top % BLOCK)
    running[:] = np.inf
    for block in range(blocks):
        p = q = r = s = zero()
        for k in range(depth):
            pairs = load(b.pairs, block * depth + k)
            p = plus_pair_products(p, pairs, own[k, lane])
            q = plus_pair_products(q, pairs, own[k, lane + np.uintp(1)])
            r = plus_pair_products(r, pairs, own[k, lane + np.uintp(2)])
            s = plus_pair_products(s, pairs, own[k, lane + np.uintp(3)])
        p, q = lower_bounds(p, a, top, b, block), lower_bounds(q, a, top + 1, b, block)
        r, s = lower_bounds(r, a, top + 2, b, block), lower_bounds(s, a, top + 3, b, block)
        lowest, reach = load(least[1], block), load(b.remainders, block) * (4 * a.unit * b.unit)
        for k, lower in ((0, p), (1, q), (2, r), (3, s)):
            store(bounds, (top + k) * blocks + block, lower)
            upper = tagged(lower + reach * a.remainders[np.uintp(top + k)], tag_bits, block * BLOCK, top + k)
            store(running, k, smaller(load(running, k), upper))
            lowest = smaller(lowest, upper)
        store(least[1], block, lowest)
    for k in range(4):
        least[0, top + k] = least_of(load(running, k))
        bounds[top + k, len(b.plane) :] = np.nan


@inner_kernel
def _measure_pending(a: Array, b: Array, scratch: Scratch, count: int) -> None:
    pending, nearest = scratch.pending, scratch.nearest
    pending[:, count : count + 3] = 0  # any pair can fill up the last four
    for first in range(0, count, 4):
        rows, others = pending[0][np.uintp(first) :], pending[1][np.uintp(first) :]
        squares = four_squared_distances(a, rows, b, others)
        for k in range(4):
            row, other = np.uintp(rows[k]), np.uintp(others[k])
            scratch.bounds[row, other] = np.nan
            nearest[0, row], nearest[1, other] = min(nearest[0, row], squares[k]), min(nearest[1, other], squares[k])


@inlined_kernel
def _measure_likeliest(a: Array, b: Array, side: int, scratch: Scratch) -> None:
    """Measure each row of one plane against the row that gave it its least upper bound."""
    own, other = (len(b), len(a)) if side else (len(a), len(b))
    for row in range(own):
        partner = np.float32(scratch.least[side, row]).view(np.int32) & scratch.tag_bits ^ row
        scratch.pending[side, row], scratch.pending[1 - side, row] = row, min(partner, other - 1)
    _measure_pending(a, b, scratch, own)


@inlined_kernel
def _measure_within_limits(a: Array, b: Array, scratch: Scratch) -> None:
    """Measure each pair whose bound is within the limit of either row, unless that has been done."""
    bounds, limits = scratch.bounds, scratch.limits
    rows, others, blocks, count = scratch.pending[0], scratch.pending[1], bounds.shape[1] // BLOCK, 0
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
            _measure_pending(a, b, scratch, count)
            count = 0


@inner_kernel
def _mean_root(squares: Array) -> float:
    total = 0.0
    for k in range(len(squares)):
        total += np.sqrt(squares[k])
    return total / len(squares)


@inlined_kernel
def _bound_all(a: Side, b: Side, scratch: Scratch, tolerance: Tolerance) -> None:
    """Set the lower bounds, and `nearest` from the upper ones."""
    scratch.least[1] = np.inf
    for top in range(0, len(a.plane), 4):
        _bound_four_rows(a, top, b, scratch)
    tag_error = scratch.tag_bits * 2.0**-23  # relative: a float32 has 23 bits after its first
    for side in range(2):
        for row in range(len(b.plane if side else a.plane)):
            upper = scratch.least[side, row]
            scratch.nearest[side, row] = farthest_distance(upper + abs(upper) * tag_error, tolerance) ** 2


@inlined_kernel
def _modified(a: Array, b: Array, scratch: Scratch, tolerance: Tolerance) -> float:
    """The upper bounds say which mean is likely to be the higher, and that is made exact.

    Mostly it stays above the other's bound, and the other need not be.
    """
    nearest, largest = (scratch.nearest[0][: len(a)], scratch.nearest[1][: len(b)]), 0.0
    higher = int(_mean_root(nearest[1]) > _mean_root(nearest[0]))
    for side in (higher, 1 - higher):
        own = nearest[side]
        if _mean_root(own) <= largest:
            break
        _measure_likeliest(a, b, side, scratch)
        if _mean_root(own) <= largest:
            break
        scratch.limits[1 - side] = -np.inf
        for row in range(len(own)):
            scratch.limits[side, row] = highest_bound(np.sqrt(own[row]), tolerance)
        _measure_within_limits(a, b, scratch)
        largest = max(largest, _mean_root(own))
    return largest


@lean_kernel
def fill_tile(a: Sketched, b: Sketched, tile: Array, symmetric: bool, scratch: Scratch, out: Array) -> None:
    """As `nearest_rows.fill_tile`."""
    for i in range(tile[0], tile[1]):
        for j in range(max(tile[2], i + 1) if symmetric else tile[2], tile[3]):
            left, right, tolerance = pair_of(a, i, b, j)
            _bound_all(left, right, scratch, tolerance)
            out[i, j] = _modified(left.plane, right.plane, scratch, tolerance)
