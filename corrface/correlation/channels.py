"""Channels of a grey float32 image that change little with the light on it."""

from functools import lru_cache

import numpy as np

from corrface.correlation.gradients import polar_gradient
from corrface.correlation.smoothing import bands_of, blur, resize_down, resizer
from corrface.errors import InputError
from corrface.simd.jit import kernel
from corrface.simd.lanes import LANES, load, store, zero_lanes
from corrface.stacks import Array

BLACK_LEVEL = 0.02  # of the image's range, added before the logarithm so that the noise of black makes no edges

# The band-pass channel is Tan and Triggs's (2010), with a local contrast. Lengths are in pixels.
_BAND = (0.5, 1.0)  # finer than the edge of a shadow
_CONTRAST_REACH = 4.0
_CONTRAST_FLOOR = 0.1  # of the mean contrast, so that the noise of a plain wall is not raised to a face's level

_DIRECTIONS = 8
_SHADING_SIGMA = 2.5  # eyes, lips and creases are finer than this, and shading is broader
_POOLING_SIGMA = 1.0  # so that an edge which has moved by a pixel still matches


def unit_range(image: Array) -> Array:
    """The image from 0 to 1, whatever its brightness and contrast. A constant image is 0."""
    image = image - image.min()
    return image / (image.max() or 1)


def logarithm(image: Array, black_level: float = BLACK_LEVEL) -> Array:
    """Of an image from 0 to 1. Light multiplies a face, so here it only adds to it. Black stays 0."""
    return np.log(1 + image / np.float32(black_level))


def without_shading(log_image: Array, sigma: float, share: float = 1) -> Array:
    """Less `share` of whatever is broader than about `sigma` pixels."""
    return log_image - share * blur(log_image, sigma)


def bandpass(image: Array) -> Array:
    """The image's fine detail over its local contrast, from -1 to 1, in the image's shape."""
    log_image = logarithm(unit_range(image))
    detail = blur(log_image, _BAND[0]) - blur(log_image, _BAND[1])
    contrast = blur(np.abs(detail), _CONTRAST_REACH)
    return np.tanh(detail / (contrast + _CONTRAST_FLOOR * contrast.mean() + 1e-6))


def orientations(image: Array, count: int, size: tuple[int, ...], sigma: float) -> Array:
    """How much edge points each way, blurred by `sigma` pixels and read at `size`: of shape (rows, count, columns).

    Each pixel's gradient is shared by the two directions next to its own. Direction k is k / count of a turn from
    the x axis towards the y axis. The image needs two pixels a side.
    """
    height, width = image.shape
    spreads, reach = _spreads(width, size[1], sigma)
    votes = zero_lanes(height, count, spreads.shape[1])
    _vote(*polar_gradient(image), spreads, reach, votes)
    return resize_down(votes.reshape(height, -1), size[0], sigma).reshape(size[0], count, -1)[..., : size[1]]


@lru_cache(maxsize=16)
def _spreads(width: int, columns: int, sigma: float) -> tuple[Array, Array]:
    """Each pixel's weights for the columns, as lane values, and for each of those the range of pixels that it hears."""
    spreads = zero_lanes(width, -(-columns // (2 * LANES)))
    spreads.reshape(width, -1)[:, :columns] = resizer(width, columns, sigma).T
    return spreads, bands_of(spreads.sum(axis=(2, 3)).T).astype(np.uintp)


def orientation_channels(image: Array) -> Array:
    """Shape (8, height, width): the strength of the edges in each direction, about its mean."""
    if min(image.shape) < 2:
        raise InputError(f"orientations need two pixels a side; the image has {image.shape[0]}x{image.shape[1]}")
    detail = without_shading(logarithm(unit_range(image)), _SHADING_SIGMA)
    # The root keeps one hard edge, such as a shadow's, from outweighing many faint ones.
    strengths = np.sqrt(orientations(detail, _DIRECTIONS, image.shape, _POOLING_SIGMA).swapaxes(0, 1), order="C")
    return strengths - strengths.mean(axis=(1, 2), keepdims=True)


@kernel
def _vote(strengths: Array, turns: Array, spreads: Array, reach: Array, votes: Array) -> None:
    """A pixel's two votes are blurred along its row at once, which spares blurring all its empty directions."""
    height, count, values = votes.shape[:3]
    starts = np.arange(2 * count + 1) % count * values  # of each direction's votes, through two whole turns
    for y in range(height):
        for at in range(values):
            for x in range(reach[at, 0], reach[at, 1]):
                position = turns[y, x] * np.float32(count)
                below = np.floor(position)
                share = strengths[y, x] * (position - below)
                direction, spread = int(below) + count, load(spreads, np.intp(x) * values + at)
                for side, vote in ((0, strengths[y, x] - share), (1, share)):
                    place = y * count * values + starts[np.uintp(direction + side)] + at
                    store(votes, place, load(votes, place) + spread * vote)


FROM_GREY = {"bandpass": bandpass, "orientations": orientation_channels}
