"""Filters that tell aligned templates apart, one set for each region of the probe."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from corrface.mccf.cells import no_products, plus_products, products_of
from corrface.simd.jit import inlined_kernel, kernel
from corrface.stacks import Array

_WHOLE_SHARE = 0.1  # of the mean region's products, added to each region's: it steadies those with little in them
_LEAST_SINGLE_RIDGE = 0.01  # under it, only doubles keep the matrix positive
_EMPTY = 1e-8  # added to a squared length, so that an empty map's cosines are zero


@kernel
def region_grams(aligned: Array, regions: int) -> Array:
    """For each of `regions` x `regions`, the Gram matrix of the maps that `align` gives."""
    count, height, width, depth = aligned.shape
    grams, most_cells = np.empty((regions**2, count, count), np.float32), -(-height // regions) * -(-width // regions)
    # Copied side by side, and a cell apart, since whole maps lie at distances that compete for the cache's sets.
    room, lines = np.empty((count, (most_cells + 1) * depth), np.int16), aligned.reshape(count, height, width * depth)
    for region in range(len(grams)):
        band, strip = divmod(region, regions)
        top, bottom = height * band // regions, height * (band + 1) // regions
        left, right = width * strip // regions, width * (strip + 1) // regions
        _copy_region(lines, top, bottom, left * depth, (right - left) * depth, room)
        _gram(room, most_cells + 1, (bottom - top) * (right - left), grams[region])
    return grams


def probe_cosines(gram: Array) -> Array:
    """Of each template with the probe."""
    squares = gram.diagonal() + _EMPTY
    return gram[-1, :-1] / np.sqrt(squares[:-1] * squares[-1])


def filter_answers(grams: Array, ridge: float) -> Array:
    """For each template, the probe's correlation with the filter that answers 1 to it and 0 to the rest.

    With a region's templates as the unit columns of X, the filters are `X (X'X + ridge I)^-1`. Their answers need
    only the Gram matrix, so they are never formed. Regions count by the probe's strength in them.
    """
    matrices = np.empty(grams[:, :-1, :-1].shape, np.float32 if ridge >= _LEAST_SINGLE_RIDGE else float)
    products, gains = _fill_systems(grams, ridge, matrices)
    solve, strengths = get_lapack_funcs("posv", [matrices]), np.sqrt(grams[:, -1, -1])
    weights = [
        solve(matrix.T, each, lower=True, overwrite_a=True)[1] for matrix, each in zip(matrices, products, strict=True)
    ]
    return strengths @ (weights * gains) / (strengths.sum() or 1)


@kernel
def _fill_systems(grams: Array, ridge: float, matrices: Array) -> tuple[Array, Array]:
    """Each region's equations. It returns their right sides, and the gains that make their solutions of unit maps."""
    regions, count, _ = matrices.shape
    shared, share = np.zeros_like(grams[0]), np.float32(_WHOLE_SHARE / regions)
    for gram in grams:
        for row in range(count + 1):
            for column in range(count + 1):
                shared[row, column] += share * gram[row, column]
    products, gains = np.empty((regions, count), matrices.dtype), np.empty((regions, count), matrices.dtype)
    for region, gram in enumerate(grams):
        for row in range(count):
            for column in range(count):
                matrices[region, row, column] = gram[row, column] + shared[row, column]
            square = gram[row, row] + shared[row, row] + _EMPTY
            matrices[region, row, row] = square * (1 + ridge)  # which spares scaling the whole matrix
            products[region, row] = gram[count, row] + shared[count, row]
            gains[region, row] = np.sqrt(square / (gram[count, count] + shared[count, count] + _EMPTY))
    return products, gains


@inlined_kernel
def _copy_region(lines: Array, top: int, bottom: int, start: int, length: int, room: Array) -> None:
    for k in range(len(lines)):
        for y in range(top, bottom):
            source, target = lines[k, y, start:], room[k, (y - top) * length :]
            for at in range(length):
                target[at] = source[at]


@inlined_kernel
def _gram(maps: Array, pitch: int, cells: int, gram: Array) -> None:
    """Two maps against four at a time, so that each load serves several products."""
    last = len(gram) - 1
    for first in range(0, len(gram), 4):
        others = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        offsets = others[0] * pitch, others[1] * pitch, others[2] * pitch, others[3] * pitch
        for row in range(first, len(gram), 2):
            twin = min(row + 1, last)
            totals = twin_totals = no_products()
            for cell in range(cells):
                totals = plus_products(totals, maps, row * pitch + cell, maps, cell, offsets)
                twin_totals = plus_products(twin_totals, maps, twin * pitch + cell, maps, cell, offsets)
            for own, found in ((np.uintp(row), products_of(totals)), (np.uintp(twin), products_of(twin_totals))):
                for each in range(4):
                    gram[own, np.uintp(others[each])] = gram[np.uintp(others[each]), own] = found[each]
