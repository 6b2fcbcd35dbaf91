"""Laying templates over a probe: first whole, as the search found them, and then part by part."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, isqrt

import numpy as np

from corrface.correlation.smoothing import blur, resize_down, resizer
from corrface.mccf.cells import no_products, plus_products, products_of
from corrface.mccf.describe import ORIENTATIONS, PART, Grid, energies, window
from corrface.mccf.warp import Matches, as_read, cell_points, make_room, read_map, warp
from corrface.simd.jit import inlined_kernel, kernel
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
    weights = window(grid, _WINDOW) * (part_trust(heights) if weigh_parts else 1)
    weights /= weights.max()
    aligned = warp(maps, matches, _bent_points(grid, shifts), weights, spare=1)
    aligned[-1] = as_read(probe * weights[..., None])
    return aligned


def _bent_points(grid: Grid, shifts: Array, margin: int = 0) -> Array:
    points = on_cells(shifts, margin)
    points += cell_points(grid, margin)
    return points


def part_planes(probe: Array, maps: Array, matches: Matches, reach: int, moved: Array | None = None) -> Array:
    """Each part's correlation plane with each template: (part rows, part columns, shifts, n).

    A part may move `reach` cells each way, from where `part_peaks` has `moved` it. Equal parts peak at 1.
    """
    height, width, _ = probe.shape
    parts = height // PART, width // PART
    points = cell_points((height, width), reach) if moved is None else _bent_points((height, width), moved, reach)
    points = points.reshape(-1, 2, (height + 2 * reach) * (width + 2 * reach))
    products = _part_products(as_read(probe), maps, matches, points, 2 * reach + 1)
    energy = energies(probe).reshape(parts[0], PART, parts[1], PART).sum(axis=(1, 3))
    pooled = resize_down(products.reshape(parts[0], -1), parts[0], _NEIGHBOURS_SIGMA).reshape(*parts, -1)
    across = resizer(parts[1], parts[1], _NEIGHBOURS_SIGMA) / (blur(energy, _NEIGHBOURS_SIGMA)[..., None] + 1e-6)
    return (across @ pooled).reshape(*parts, *products.shape[1:])


def part_peaks(planes: Array) -> tuple[Array, Array]:
    """Where each part's plane peaks, as (n, 2, part rows, part columns), and how high, as (part rows, columns, n)."""
    *parts, shifts, count = planes.shape
    steps = cell_points((1, 1), isqrt(shifts) // 2).reshape(2, -1)
    places, heights = _soft_peaks(planes.reshape(-1, shifts, count), steps)
    return places.T.reshape(count, 2, *parts).copy(), heights.reshape(*parts, count)


def part_trust(heights: Array) -> Array:
    """A weight for each cell, low where no template matches: a shadow's edge, glare, something in the way."""
    best = np.sort(heights)[..., -_WITNESSES:]
    return on_cells(np.maximum(best.sum(axis=-1) / best.shape[-1], _LEAST_MATCH) ** _TRUST)


def on_cells(values: Array, margin: int = 0) -> Array:
    """Spread values of shape (..., part rows, part columns) smoothly over the parts' cells, and `margin` beyond."""
    down, across = (_spreading(length, margin) for length in values.shape[-2:])
    return down @ (values.reshape(-1, values.shape[-1]) @ across.T).reshape(*values.shape[:-1], -1)


@lru_cache(maxsize=32)
def _spreading(parts: int, margin: int) -> Array:
    return np.pad(resizer(parts, parts * PART, _SPREAD_SIGMA), [(margin, margin), (0, 0)], "edge")


@kernel
def _part_products(probe: Array, maps: Array, matches: Matches, points: Array, side: int) -> Array:
    """Each part times each template at each shift: (parts, shifts, n). The shifts are too few to be worth an FFT."""
    height, width, _ = probe.shape
    pitch, columns, count, cells = width + side - 1, width // PART, len(matches.chosen), points.shape[2]
    products = np.empty((height // PART * columns, side * side, 4 * ceil(count / 4)), np.float32)
    # Four templates share each load of the probe. They have spare cells, or they would compete for the cache's sets.
    templates = np.zeros((4, cells + 2, ORIENTATIONS), np.int16)
    room, gains = make_room(cells), np.ones(cells, np.float32)
    for first in range(0, count, 4):
        for k in range(first, min(first + 4, count)):
            read_map(maps, matches, k, points[k % len(points)], gains, room, templates[k - first])
        for part in range(len(products)):
            top, left = part // columns * PART, part % columns * PART
            for down in range(side):
                for across in range(side):
                    own, other = top * width + left, (top + down) * pitch + left + across
                    found = _four_products(probe, own, width, templates, other, pitch)
                    for each in range(4):
                        products[part, np.uintp(down * side + across), np.uintp(first + each)] = found[each]
    return products[..., :count]


@inlined_kernel
def _four_products(probe: Array, own: int, width: int, templates: Array, other: int, pitch: int) -> tuple[float, ...]:
    """Of the probe's part that starts at the cell `own` with each template's that starts at `other`."""
    totals, apart = no_products(), templates.shape[1]
    offsets = 0, apart, 2 * apart, 3 * apart
    for y in range(PART):
        for x in range(PART):
            totals = plus_products(totals, probe, own + y * width + x, templates, other + y * pitch + x, offsets)
    return products_of(totals)


@kernel
def _soft_peaks(planes: Array, steps: Array) -> tuple[Array, Array]:
    """The mean of the shifts, each weighed by about ``exp((value - peak) / softness)``, and the peaks."""
    parts, shifts, count = planes.shape
    places, peaks = np.zeros((parts, 2, count), np.float32), np.empty((parts, count), np.float32)
    totals = np.empty(count, np.float32)
    for part in range(parts):
        peak, down, across = peaks[part], places[part, 0], places[part, 1]
        peak[:], totals[:] = -np.inf, 0
        for shift in range(shifts):
            for k in range(count):
                peak[k] = max(peak[k], planes[part, shift, k])
        for shift in range(shifts):
            step_down, step_across = steps[0, shift], steps[1, shift]
            for k in range(count):
                # (1 + x / 32) ** 32 vectorises, and exp does not. The floor keeps off slow, denormal numbers.
                weight = np.float32(1) + (planes[part, shift, k] - peak[k]) * np.float32(1 / (32 * _SOFTNESS))
                weight = max(weight, np.float32(0.4))
                for _ in range(5):
                    weight *= weight
                totals[k] += weight
                down[k] += weight * step_down
                across[k] += weight * step_across
        for k in range(count):
            down[k] /= totals[k]
            across[k] /= totals[k]
    return places, peaks
