"""Reading orientation maps at other places: zoomed, tilted, shifted or bent.

A point is the complex number `y + ix`, in cells from the middle of the grid. So a zoom with a tilt is one
complex factor, here called a view.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from corrface.mccf.cells import LEVELS, STORED_LEVELS, WEIGHT_LEVELS, blend
from corrface.mccf.describe import ORIENTATIONS, Grid
from corrface.simd.jit import inlined_kernel, kernel
from corrface.stacks import Array

_STEP = 360 / ORIENTATIONS  # degrees between orientations
MAX_TILT = 2 * _STEP  # up to here, a tilt only mixes an orientation with two neighbours on each side


def probe_views(zooms: Sequence[float], tilts: Sequence[float]) -> Array:
    """Each zoom upright, and then every second one at each tilt both ways: tilting them all gained nothing."""
    upright = np.array(zooms, np.complex64)
    turns = np.exp(1j * np.radians([sign * tilt for tilt in tilts if tilt for sign in (-1, 1)]))
    return np.concatenate([upright, np.outer(turns, upright[::2]).ravel()], dtype=np.complex64)


def pack(maps: Array) -> Array:
    """Maps in one byte a value, as `warp` takes them."""
    return np.rint(maps * STORED_LEVELS).clip(-127, 127).astype(np.int8)


def as_read(maps: Array) -> Array:
    """Maps in the integers that `warp` gives."""
    return np.rint(maps * LEVELS).astype(np.int16)


@lru_cache(maxsize=64)
def cell_points(grid: Grid, margin: int = 0) -> Array:
    """The y and the x of every cell of a grid, and of `margin` more cells on each side: (2, rows, columns)."""
    rows, columns = (np.arange(-margin, length + margin) - (length - 1) / 2 for length in grid)
    return np.array(np.meshgrid(rows, columns, indexing="ij"), np.float32)


class Matches(NamedTuple):
    """Templates and where they lie: the probe's point `p` is the point `views[k] * p + shifts[k]` of `chosen[k]`."""

    chosen: Array
    views: Array
    shifts: Array


def warp(packed: Array, matches: Matches, points: Array, weights: Array | None = None, spare: int = 0) -> Array:
    """Read each matched map at the probe's `points`, turning its orientations as its view does.

    `points` has shape (2, rows, columns), or one such for each match, and `weights`, up to 1, scale the cells. The
    result has shape (n + spare, rows, columns, ORIENTATIONS), in `LEVELS`. Beyond its grid a map fades to zero.
    """
    grid, count = points.shape[-2:], len(matches.chosen)
    values = np.empty((count + spare, *grid, ORIENTATIONS), np.int16)
    gains = np.ones(grid, np.float32) if weights is None else weights.astype(np.float32, copy=False)
    _read_each(packed, matches, points.reshape(-1, 2, gains.size), gains.ravel(), values)
    return values


@kernel
def _read_each(packed: Array, matches: Matches, points: Array, gains: Array, values: Array) -> None:
    room = make_room(len(gains))
    for k in range(len(matches.chosen)):
        read_map(packed, matches, k, points[k % len(points)], gains, room, values[k])


@kernel
def make_room(cells: int) -> tuple[Array, Array]:
    """Scratch memory for `read_map`."""
    return np.empty(cells, np.int32), np.empty((4, cells), np.int16)


@inlined_kernel
def read_map(
    packed: Array, matches: Matches, k: int, points: Array, gains: Array, room: tuple[Array, Array], values: Array
) -> None:
    """`warp` of match `k`, at points of shape (2, n)."""
    stored, view, width = packed[matches.chosen[k]], matches.views[k], packed.shape[2]
    firsts, weights = room
    _locate(points, view, matches.shifts[k], gains, packed.shape[1], width, firsts, weights)
    turn = np.degrees(np.arctan2(view.imag, view.real)) / _STEP
    mix = _share(turn + 2), _share(turn + 1), _share(turn), _share(turn - 1), _share(turn - 2)
    for i in range(len(firsts)):
        corners = firsts[i] + 0, firsts[i] + 1, firsts[i] + width, firsts[i] + width + 1
        shares = weights[0, i], weights[1, i], weights[2, i], weights[3, i]
        if turn == 0:  # most views are upright, and mixing orientations is the slow half of the work
            blend(values, i, stored, corners, shares, ())
        else:
            blend(values, i, stored, corners, shares, mix)


@inlined_kernel
def _share(distance: float) -> np.int16:
    return np.int16(max(1 - abs(distance), 0) * WEIGHT_LEVELS)


@inlined_kernel
def _locate(
    points: Array, view: complex, shift: complex, gains: Array, height: int, width: int, firsts: Array, weights: Array
) -> None:
    """For each point, the first of the four cells around it, and their weights."""
    real, imaginary = np.float32(view.real), np.float32(view.imag)
    down, across = np.float32(shift.real + (height - 1) / 2), np.float32(shift.imag + (width - 1) / 2)
    for i in range(len(firsts)):
        top, upper, lower = _neighbours(real * points[0, i] - imaginary * points[1, i] + down, height)
        left, before, after = _neighbours(imaginary * points[0, i] + real * points[1, i] + across, width)
        firsts[i] = np.int32(top * np.float32(width) + left)
        gain = gains[i] * np.float32(WEIGHT_LEVELS)
        weights[0, i], weights[1, i] = np.int16(gain * upper * before), np.int16(gain * upper * after)
        weights[2, i], weights[3, i] = np.int16(gain * lower * before), np.int16(gain * lower * after)


@inlined_kernel
def _neighbours(place: np.float32, length: int) -> tuple[np.float32, np.float32, np.float32]:
    """The first of the two cells inside a line that are nearest to a place, and the weights of both."""
    zero, one = np.float32(0), np.float32(1)
    low = min(max(np.floor(place), zero), np.float32(length - 2))
    return low, max(one - abs(place - low), zero), max(one - abs(place - low - one), zero)
