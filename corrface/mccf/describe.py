"""Maps of gradient orientation.

A map has shape (rows, columns, ORIENTATIONS): for each cell of a grid over the image, how much edge points
each way. It is centred, so zero means "nothing known", which is what lies outside the frame.
"""

from functools import lru_cache

import numpy as np

from corrface.correlation.channels import logarithm, orientations, unit_range, without_shading
from corrface.correlation.smoothing import blur, resize_across, resize_down, resizer
from corrface.simd.jit import kernel
from corrface.stacks import Array

Grid = tuple[int, int]

ORIENTATIONS = 16  # 8 lose faces in unusual poses
PART = 4  # the side of a part, in cells; a grid holds whole parts
_CELL = 4  # the side of a cell, in resampled pixels
_MAX_ASPECT = 4  # a longer image is squeezed, or its grid would be too thin to hold parts

_BLACK_LEVEL = 0.01  # lower than a single channel's, since pooling averages the noise of black away
_SHADING_SIGMA = 2.5  # in resampled pixels: eyes, lips and creases are finer than this, and shading is broader
_POOLING_SIGMA = 0.45  # in cells; more blurs away the detail that survives a shadow
_ENERGY_SIGMA = 0.7  # in cells: each cell is scaled by its neighbours' energy too
_ENERGY_FLOOR = 0.15  # times the mean energy, so that plain regions stay weaker than features


def grid_for(shape: tuple[int, ...], cells: int) -> Grid:
    """A grid of about `cells` squared cells, with about the proportions of the image."""
    stretch = float(np.sqrt(np.clip(shape[0] / shape[1], 1 / _MAX_ASPECT, _MAX_ASPECT)))
    return PART * max(round(cells * stretch / PART), 2), PART * max(round(cells / stretch / PART), 2)


def pool(cells: Array, sigma: float) -> Array:
    """Blur a map by `sigma` cells."""
    height, width, _ = cells.shape
    return resizer(width, width, sigma) @ resize_down(cells.reshape(height, -1), height, sigma).reshape(cells.shape)


def sine_window(length: int, power: float) -> Array:
    """The lower its power, the flatter it is."""
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** power


@lru_cache(maxsize=64)
def window(grid: Grid, power: float) -> Array:
    """`sine_window` both ways."""
    return np.outer(sine_window(grid[0], power), sine_window(grid[1], power)).astype(np.float32)


def orientation_map(image: Array, grid: Grid, shading: float) -> Array:
    """The map of one image, unchanged by its brightness and contrast. It keeps the share `shading` of its shading."""
    resampled = _resample(unit_range(image), grid[0] * _CELL, grid[1] * _CELL)
    detail = without_shading(logarithm(resampled, _BLACK_LEVEL), _SHADING_SIGMA, 1 - shading)
    cells = _centred_roots(orientations(detail, ORIENTATIONS, grid, _POOLING_SIGMA * _CELL))
    even_out(cells, blur(energies(cells), _ENERGY_SIGMA), _ENERGY_FLOOR, 1e-9)
    return cells


def mirror(cells: Array) -> Array:
    """The map of the image's mirror image."""
    return cells[:, ::-1].take(ORIENTATIONS // 2 - np.arange(ORIENTATIONS), axis=2)


@kernel
def energies(cells: Array) -> Array:
    """The sum of each cell's squares."""
    found = np.zeros(cells.shape[:2], np.float32)
    for y, x in np.ndindex(found.shape):
        total = np.float32(0)
        for k in range(ORIENTATIONS):
            total += cells[y, x, k] ** 2
        found[y, x] = total
    return found


@kernel
def even_out(cells: Array, energy: Array, floor: float, least: float) -> None:
    """Divide each cell, in place, by the root of its `energy` plus `floor` times the mean energy, plus `least`."""
    added = np.float32(floor * energy.mean() + least)
    for y, x in np.ndindex(energy.shape):
        gain = np.float32(1) / np.sqrt(energy[y, x] + added)
        for k in range(ORIENTATIONS):
            cells[y, x, k] *= gain


def _resample(image: Array, height: int, width: int) -> Array:
    rows = resize_down(image, height, max(image.shape[0] / height, 1) / 2)
    return resize_across(rows, width, max(image.shape[1] / width, 1) / 2)


@kernel
def _centred_roots(votes: Array) -> Array:
    """A map of what `orientations` gives. The root keeps one hard edge, as a shadow's, from outweighing faint ones."""
    height, _, width = votes.shape
    cells = np.empty((height, width, ORIENTATIONS), np.float32)
    for y, x in np.ndindex(height, width):
        for k in range(ORIENTATIONS):
            cells[y, x, k] = votes[y, k, x]
    values, total = cells.ravel(), 0.0
    for at in range(len(values)):
        values[at] = np.sqrt(values[at])
        total += values[at]
    for at in range(len(values)):
        values[at] -= np.float32(total / len(values))
    return cells
