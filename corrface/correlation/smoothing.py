"""Gaussian blurring and resizing of float32 images.

Each axis is a product with a matrix of weights. Most of its weights are zero, and the kernel skips those.
"""

from functools import lru_cache

import numpy as np

from corrface.simd.jit import kernel
from corrface.simd.lanes import LANES, load_floats, store_floats, zero
from corrface.stacks import Array

_GAUSSIAN_REACH = 5  # in sigmas; beyond it the weights would be denormal numbers, which are slow
_WIDTH = 2 * LANES


@lru_cache(maxsize=64)
def resizer(length: int, new_length: int, sigma: float) -> Array:
    """The matrix that blurs a line of `length` samples and reads it at `new_length` even steps."""
    positions = (np.arange(new_length) + 0.5) * length / new_length - 0.5
    distances = (np.clip(positions, 0, length - 1)[:, None] - np.arange(length)) / sigma
    weights = np.exp(-0.5 * distances**2) * (np.abs(distances) < _GAUSSIAN_REACH)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def blur(image: Array, sigma: float) -> Array:
    height, width = image.shape
    return resize_across(resize_down(image, height, sigma), width, sigma)


def resize_down(image: Array, height: int, sigma: float) -> Array:
    """Blur each column by `sigma` pixels, and read it at `height` even steps."""
    weights, _, bands = _banded(image.shape[0], height, sigma)
    return _product(weights, np.ascontiguousarray(image, np.float32), bands, True)


def resize_across(image: Array, width: int, sigma: float) -> Array:
    """`resize_down` for rows."""
    _, transposed, bands = _banded(image.shape[1], width, sigma)
    return _product(np.ascontiguousarray(image, np.float32), transposed, bands, False)


def bands_of(weights: Array) -> Array:
    """For each row, where its weights that are not zero start and stop."""
    used = weights != 0
    return np.column_stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)])


@lru_cache(maxsize=64)
def _banded(length: int, new_length: int, sigma: float) -> tuple[Array, Array, Array]:
    weights = resizer(length, new_length, sigma)
    return weights, weights.T.copy(), bands_of(weights)


@kernel
def _product(left: Array, right: Array, bands: Array, are_lefts: bool) -> Array:
    """``left @ right``, given the bands of the left's rows or of the right's columns. Four rows share each load."""
    height, width = len(left), right.shape[1]
    product = np.empty((height, width), np.float32)
    for top in range(0, height, 4):
        rows = top, min(top + 1, height - 1), min(top + 2, height - 1), min(top + 3, height - 1)
        a, b, c, d = left[rows[0]], left[rows[1]], left[rows[2]], left[rows[3]]
        for column in range(0, width, _WIDTH):
            count = min(_WIDTH, width - column)
            first, last = (top, rows[3]) if are_lefts else (column, column + count - 1)
            p = q = r = s = zero()
            for k in range(np.uintp(bands[first, 0]), np.uintp(bands[last, 1])):
                value = load_floats(right, np.intp(k) * width + column, count)
                p, q, r, s = p + value * a[k], q + value * b[k], r + value * c[k], s + value * d[k]
            for row, total in ((rows[0], p), (rows[1], q), (rows[2], r), (rows[3], s)):
                store_floats(product, row * width + column, count, total)
    return product
