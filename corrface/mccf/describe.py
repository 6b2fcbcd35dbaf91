"""Maps of gradient orientation.

A map has shape (rows, columns, ORIENTATIONS): for each cell of a grid over the image, how much edge points
each way. It is centred, so zero means "nothing known", which is what lies outside the frame.
"""

from functools import lru_cache

import numpy as np

from corrface.correlation.channels import blur, logarithm, orientations, resizer, unit_range, without_shading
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


def pool(maps: Array, grid: Grid, sigma: float) -> Array:
    """Blur one map, or a stack of them, by `sigma` of its own cells, and read it on another grid."""
    *stack, height, width, depth = maps.shape
    rows = resizer(height, grid[0], sigma) @ maps.reshape(*stack, height, -1)
    return resizer(width, grid[1], sigma) @ rows.reshape(*stack, grid[0], width, depth)


@lru_cache(maxsize=64)
def window(grid: Grid, power: float) -> Array:
    """A sine window of shape (rows, columns, 1). The lower its power, the flatter it is."""
    rows, columns = (np.sin(np.pi * (np.arange(length) + 0.5) / length) ** power for length in grid)
    return np.outer(rows, columns)[..., None].astype(np.float32)


def orientation_map(image: Array, grid: Grid, shading: float) -> Array:
    """The map of one image, unchanged by its brightness and contrast. It keeps the share `shading` of its shading."""
    down, across = (_resampler(length, cells * _CELL) for length, cells in zip(image.shape, grid, strict=True))
    detail = without_shading(logarithm(down @ unit_range(image) @ across.T, _BLACK_LEVEL), _SHADING_SIGMA, 1 - shading)
    # The root keeps one hard edge, such as a shadow's, from outweighing many faint ones.
    cells = np.sqrt(orientations(detail, ORIENTATIONS, grid, _POOLING_SIGMA * _CELL).swapaxes(1, 2), order="C")
    cells -= cells.mean()
    energy = blur(np.einsum("yxc,yxc->yx", cells, cells), _ENERGY_SIGMA)
    return cells / np.sqrt(energy + _ENERGY_FLOOR * energy.mean() + 1e-9)[..., None]


def mirror(cells: Array) -> Array:
    """The map of the image's mirror image."""
    return cells[:, ::-1].take(ORIENTATIONS // 2 - np.arange(ORIENTATIONS), axis=2)


def _resampler(length: int, pixels: int) -> Array:
    return resizer(length, pixels, max(length / pixels, 1) / 2)
