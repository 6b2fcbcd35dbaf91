"""Laying templates over a probe: first whole, as the search found them, and then part by part."""

from collections.abc import Sequence
from functools import lru_cache
from math import isqrt

import numpy as np

from corrface.correlation.channels import blur, resizer
from corrface.mccf.cells import no_products, plus_products, products_of
from corrface.mccf.describe import ORIENTATIONS, PART, Grid, window
from corrface.mccf.warp import Matches, as_read, cell_points, make_room, read_map, warp
from corrface.simd.jit import kernel
from corrface.stacks import Array

_NEIGHBOURS_SIGMA = 0.7  # in parts: one alone is ambiguous along an edge, so its neighbours have a say
_SOFTNESS = 0.04  # shifts that match within about this of the best are averaged, which finds peaks between cells
_SPREAD_SIGMA = 0.5  # in parts: the least blur that leaves no seams between them
_WITNESSES = 4  # the best templates of a part that say how far it is trusted; one alone may match by chance
_LEAST_MATCH = 0.02  # so that a probe that nothing matches still has weights
_TRUST = 0.75  # the power of a part's match that is its weight; without it, hard shadows decide
_WINDOW = 0.3  # the rim of a frame is more background than face


def align(probe: Array, maps: Array, matches: Matches, reaches: Sequence[int], weigh_parts: bool) -> Array:
    """Move each part of each template to its own correlation peak, in steps of at most `reaches` cells.

    A later step sees the templates already bent, so it finds what a rigid part could not, such as a turned eye.
    The result has the templates as they lie over the probe, and last the probe: (n + 1, rows, columns, ORIENTATIONS),
    as `warp` gives them. Each cell is scaled by how much it counts.
    """
    grid = probe.shape[0], probe.shape[1]
    shifts, heights = part_peaks(part_planes(probe, maps, matches, reaches[0]))
    for reach in reaches[1:]:
        shifts += part_peaks(part_planes(probe, maps, matches, reach, shifts))[0]
    weights = window(grid, _WINDOW)[..., 0] * (part_trust(heights) if weigh_parts else 1)
    weights /= weights.max()
    aligned = warp(maps, matches, _bent_points(grid, shifts), weights, spare=1)
    aligned[-1] = as_read(probe * weights[..., None])
    return aligned


def _bent_points(grid: Grid, shifts: Array, margin: int = 0) -> Array:
    points = on_cells(shifts, margin)
    points += cell_points(grid, margin)
    return points


def part_planes(probe: Array, maps: Array, matches: Matches, reach: int, moved: Array | None = None) -> Array:
    """Each part's correlation plane with each template: (n, shifts, part rows, part columns).

    A part may move `reach` cells each way, from where `part_peaks` has `moved` it. Equal parts peak at 1.
    """
    height, width, _ = probe.shape
    parts = height // PART, width // PART
    points = cell_points((height, width), reach) if moved is None else _bent_points((height, width), moved, reach)
    points = points.reshape(-1, 2, (height + 2 * reach) * (width + 2 * reach))
    products = _part_products(as_read(probe), maps, matches, points, 2 * reach + 1)
    energy = np.einsum("yxc,yxc->yx", probe, probe).reshape(parts[0], PART, parts[1], PART).sum(axis=(1, 3))
    pooling = _pooling(parts) / (blur(energy, _NEIGHBOURS_SIGMA).ravel() + 1e-6)
    return (products.reshape(-1, len(pooling)) @ pooling).reshape(*products.shape[:2], *parts)


@lru_cache(maxsize=8)
def _pooling(parts: Grid) -> Array:
    """The matrix that blurs a row of all the parts' values."""
    return np.kron(*(resizer(length, length, _NEIGHBOURS_SIGMA).T for length in parts))


def part_peaks(planes: Array) -> tuple[Array, Array]:
    """Where each part's plane peaks, as (n, 2, part rows, part columns), and how high, as (n, rows, columns)."""
    count, shifts, *parts = planes.shape
    steps = cell_points((1, 1), isqrt(shifts) // 2).reshape(2, -1)
    places, heights = _soft_peaks(planes.reshape(count, shifts, -1), steps)
    return places.reshape(count, 2, *parts), heights.reshape(count, *parts)


def part_trust(heights: Array) -> Array:
    """A weight for each cell, low where no template matches: a shadow's edge, glare, something in the way."""
    best = np.sort(heights, axis=0)[-_WITNESSES:].mean(axis=0)
    return on_cells(np.maximum(best, _LEAST_MATCH) ** _TRUST)


def on_cells(values: Array, margin: int = 0) -> Array:
    """Spread values of shape (..., part rows, part columns) smoothly over the parts' cells, and `margin` beyond."""
    down, across = (_spreading(length, margin) for length in values.shape[-2:])
    return down @ (values.reshape(-1, values.shape[-1]) @ across.T).reshape(*values.shape[:-1], -1)


@lru_cache(maxsize=32)
def _spreading(parts: int, margin: int) -> Array:
    return np.pad(resizer(parts, parts * PART, _SPREAD_SIGMA), [(margin, margin), (0, 0)], "edge")


@kernel
def _part_products(probe: Array, maps: Array, matches: Matches, points: Array, side: int) -> Array:
    """Each part times each template at each shift: (n, shifts, parts). The shifts are too few to be worth an FFT."""
    height, width, _ = probe.shape
    pitch, columns, last = width + side - 1, width // PART, side * side - 1
    products = np.empty((len(matches.chosen), side * side, height // PART * columns), np.float32)
    template = np.empty((points.shape[2], ORIENTATIONS), np.int16)  # one at a time, so that it stays in the cache
    room, gains = make_room(len(template)), np.ones(len(template), np.float32)
    moves = np.array([shift // side * pitch + shift % side for shift in range(side * side)])
    for k in range(len(products)):
        read_map(maps, matches, k, points[k % len(points)], gains, room, template)
        for top in range(0, height, PART):
            for first in range(0, side * side, 4):  # four shifts share each load of the probe
                shifts = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
                offsets = moves[shifts[0]], moves[shifts[1]], moves[shifts[2]], moves[shifts[3]]
                for column in range(columns):
                    totals = no_products()
                    for y in range(PART):
                        for x in range(PART):
                            row, at = top + y, column * PART + x
                            totals = plus_products(totals, probe, row * width + at, template, row * pitch + at, offsets)
                    found, part = products_of(totals), np.uintp(top // PART * columns + column)
                    for each in range(4):
                        products[k, np.uintp(shifts[each]), part] = found[each]
    return products


@kernel
def _soft_peaks(planes: Array, steps: Array) -> tuple[Array, Array]:
    """The mean of the shifts, each weighed by about ``exp((value - peak) / softness)``, and the peaks."""
    count, shifts, parts = planes.shape
    places, peaks = np.zeros((count, 2, parts), np.float32), np.empty((count, parts), np.float32)
    totals = np.empty(parts, np.float32)
    for k in range(count):
        peak, down, across = peaks[k], places[k, 0], places[k, 1]
        peak[:], totals[:] = -np.inf, 0
        for shift in range(shifts):
            for part in range(parts):
                peak[part] = max(peak[part], planes[k, shift, part])
        for shift in range(shifts):
            step_down, step_across = steps[0, shift], steps[1, shift]
            for part in range(parts):
                # (1 + x / 32) ** 32 vectorises, and exp does not. The floor keeps off slow, denormal numbers.
                weight = np.float32(1) + (planes[k, shift, part] - peak[part]) * np.float32(1 / (32 * _SOFTNESS))
                weight = max(weight, np.float32(0.4))
                for _ in range(5):
                    weight *= weight
                totals[part] += weight
                down[part] += weight * step_down
                across[part] += weight * step_across
        for part in range(parts):
            down[part] /= totals[part]
            across[part] /= totals[part]
    return places, peaks
