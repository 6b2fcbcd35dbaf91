"""Short stand-ins for the rows of planes, which bound the distances between rows from both sides.

A row, less a common centre, is split into its coordinates ``p`` in a few principal directions and a
remainder of length ``r``. The remainders are orthogonal to those directions, so for any two rows

    |p - p'|^2 + (r - r')^2  <=  distance^2  <=  |p - p'|^2 + (r + r')^2.

That holds for any centre and any orthonormal directions: a poor choice costs time, never exactness.

A sketch is ``(p, r)`` in 16-bit integers, with a unit for each plane. Their products are exact, and twice as many
fit in an instruction. What rounding can do to a bound is allowed for: see `highest_bound`.
"""

from typing import NamedTuple

import numpy as np

from corrface.errors import InputError
from corrface.simd.jit import inlined_kernel, lean_kernel
from corrface.simd.lanes import LANES, zero_lanes
from corrface.stacks import Array
from corrface.threads import limit_threads, slices, thread_map

BLOCK = 2 * LANES  # rows whose bounds are computed together
_SAMPLE_ROWS, _ROWS_FOR_A_CENTRE = 1024, 24
_PIXELS_AT_ONCE, _ROWS_AT_ONCE = 2**19, 256
_CENTRAL_ROWS = 12
_LONGEST = 32000  # a plane's longest sketch, in its units: the numbers then fit 16 bits, and their products 32
_SMALLEST_UNIT = 1e-150  # its square is still a float64
_FLOAT_ROUNDING = 1.5e-6 * _LONGEST**2  # for each plane: more than float32 can move a bound


class Sketched(NamedTuple):
    """Planes with their sketches, each in its own unit.

    The last block is filled up with copies of the last row, which change no bound.
    """

    planes: Array  # (n, rows, width)
    pairs: Array  # (n, blocks, depth / 2, BLOCK): two of a row's integers in each number
    lengths: Array  # (n, blocks x BLOCK): of each sketch
    remainders: Array  # (n, blocks x BLOCK)
    central: Array  # (n, a few): the rows nearest to the centre, nearest first
    units: Array  # (n,)
    slack: Array  # (n,): more than rounding to integers has moved a sketch


class Side(NamedTuple):
    """One plane of a pair."""

    plane: Array
    pairs: Array
    lengths: Array
    remainders: Array
    central: Array
    unit: np.float32  # in the pair's


class Tolerance(NamedTuple):
    """How a pair's bounds, which are on squared distances in the larger of its units, relate to its distances."""

    per_unit: float
    slack: float  # on a distance
    rounding: float  # on its square


@inlined_kernel
def _side(stack: Sketched, index: int, per_unit: float) -> Side:
    planes, pairs, lengths, remainders, central, units, _ = stack
    unit = np.float32(units[index] * per_unit)
    return Side(planes[index], pairs[index], lengths[index], remainders[index], central[index], unit)


@inlined_kernel
def pair_of(a: Sketched, i: int, b: Sketched, j: int) -> tuple[Side, Side, Tolerance]:
    per_unit = 1 / max(a.units[i], b.units[j])
    left, right = _side(a, i, per_unit), _side(b, j, per_unit)
    slack = a.slack[i] * left.unit + b.slack[j] * right.unit
    return left, right, Tolerance(per_unit, slack, _FLOAT_ROUNDING * (left.unit**2 + right.unit**2))


@inlined_kernel
def highest_bound(distance: float, tolerance: Tolerance) -> float:
    """No two rows that are nearer than `distance` have a lower bound above this."""
    return (distance * tolerance.per_unit + tolerance.slack) ** 2 + tolerance.rounding if distance else -np.inf


@inlined_kernel
def lowest_bound(distance: float, tolerance: Tolerance) -> float:
    """No two rows that are farther than `distance` have an upper bound at or below this."""
    return max(distance * tolerance.per_unit - tolerance.slack, 0) ** 2 - tolerance.rounding


@inlined_kernel
def farthest_distance(upper_bound: float, tolerance: Tolerance) -> float:
    """Two rows with this upper bound are nearer than this."""
    return (np.sqrt(upper_bound + tolerance.rounding) + tolerance.slack) / tolerance.per_unit


class Basis(NamedTuple):
    centre: Array  # (width,)
    directions: Array  # (width, k), orthonormal


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise InputError("the planes hold NaN or infinity")
    return values


def find_basis(planes: Array, directions: int) -> Basis:
    """Principal directions of a sample of the rows, by subspace iteration."""
    rows = planes.reshape(-1, planes.shape[2])
    if not directions:
        sample = _finite(rows[:: max(len(rows) // _ROWS_FOR_A_CENTRE, 1)])
        return Basis(sample.mean(axis=0, dtype=np.float64), np.empty((rows.shape[1], 0)))
    random = np.random.default_rng(0)
    sample = _finite(rows[random.integers(len(rows), size=_SAMPLE_ROWS)])
    centre = sample.mean(axis=0, dtype=np.float64)
    # In place, since fresh memory costs as much as the products. The directions need not be the best.
    scale = max(sample.max(), -sample.min()) or 1
    sample /= scale
    sample -= (centre / scale).astype(sample.dtype)
    sample = sample.astype(np.float32, copy=False)
    found = random.standard_normal((len(centre), min(directions, len(centre))))
    with limit_threads(1):  # BLAS's threads would spin on afterwards, and take cores from ours
        for _ in range(3):
            found = np.linalg.qr((sample.T @ (sample @ found.astype(np.float32))).astype(np.float64))[0]
    return Basis(centre, found)


@lean_kernel
def _centre_rows(rows: Array, centre: Array, centred: Array, squares: Array) -> None:
    for row in range(len(rows)):
        total = 0.0
        for x in range(len(centre)):
            centred[row, x] = difference = rows[row, x] - centre[x]
            total += difference * difference
        squares[row] = total


def _project(planes: Array, basis: Basis) -> tuple[Array, Array]:
    """Each row's coordinates, and its squared distance from the centre."""
    rows, count = planes.reshape(-1, planes.shape[2]), basis.directions.shape[1]
    coordinates, squares = np.empty((len(rows), count)), np.empty(len(rows))
    centred = np.empty((min(_ROWS_AT_ONCE, len(rows)), rows.shape[1]))
    for part in slices(len(rows), len(centred)):
        _centre_rows(rows[part], basis.centre, centred, squares[part])
        np.matmul(centred[: part.stop - part.start], basis.directions, out=coordinates[part])
    return coordinates.reshape(*planes.shape[:2], count), _finite(squares).reshape(planes.shape[:2])


@lean_kernel
def _round_rows(coordinates: Array, squares: Array, whole: Array, found: Sketched) -> None:
    """Fill in `found`, given its units. `whole` is its `pairs` as 16-bit integers, with an axis for the two."""
    planes, height, count = coordinates.shape
    for plane in range(planes):
        per_unit, worst = 1 / found.units[plane], 0.0
        for place in range(found.lengths.shape[1]):
            row, own = min(place, height - 1), whole[plane, place // BLOCK, :, place % BLOCK]
            left, length, error, rounded = squares[plane, row] * per_unit**2, 0.0, 0.0, 0.0
            for k in range(count + 1):
                exact = coordinates[plane, row, k] * per_unit if k < count else np.sqrt(max(left, 0))
                own[np.uintp(k // 2), np.uintp(k % 2)] = rounded = np.rint(exact)
                left, length, error = left - exact**2, length + rounded**2, error + (rounded - exact) ** 2
            found.lengths[plane, place], found.remainders[plane, place] = np.sqrt(length), rounded
            worst = max(worst, error)
        found.slack[plane] = np.sqrt(worst) + 0.1  # a tenth for the remainder's own rounding


def sketch(planes: Array, basis: Basis) -> Sketched:
    count, height, width = planes.shape
    blocks, depth = -(-height // BLOCK), basis.directions.shape[1] // 2 + 1
    pairs = zero_lanes(count, blocks, depth).view(np.int32).reshape(count, blocks, depth, BLOCK)
    whole = pairs.view(np.int16).reshape(*pairs.shape, 2)
    lengths, remainders = zero_lanes(2, count, blocks).reshape(2, count, -1)
    central = np.empty((count, min(_CENTRAL_ROWS, height)), np.intp)
    found = Sketched(planes, pairs, lengths, remainders, central, np.empty(count), np.empty(count))

    def fill(part: slice) -> None:
        coordinates, squares = _project(planes[part], basis)
        found.units[part] = np.maximum(np.sqrt(squares.max(axis=1)) / _LONGEST, _SMALLEST_UNIT)
        central[part] = squares.argsort(axis=1)[:, :_CENTRAL_ROWS]
        _round_rows(coordinates, squares, whole[part], Sketched(*(field[part] for field in found)))

    thread_map(fill, slices(count, _PIXELS_AT_ONCE // (height * width)))
    return found
