"""Whether one image is a copy of another, judged from a small sketch of each.

Two frames of a person who sits still can be closer than a photograph and its own copy, so no single tolerance
parts them. A pair is allowed only the error of the changes that it shows signs of: another size, another tone
curve, another grain. Two frames from one camera show none of them.

The constants were set on copies of six public face sets, against the closest distinct photographs of those sets.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from corrface.stacks import Array

SIDE = 32  # of a thumbnail
_BLANK = 1e-6  # more than resizing rounds a flat image by


class Sketches(NamedTuple):
    """What the audit knows of each image."""

    thumbnails: Array  # (n, SIDE, SIDE), from 0 to 1
    sizes: Array  # (n, 2): height and width
    grains: Array  # (n,): see `grain`

    @property
    def blank(self) -> Array:
        """Which images show nothing at all."""
        return np.ptp(self.thumbnails, axis=(1, 2)) < _BLANK

    def of(self, rows: Array) -> Sketches:
        return Sketches(self.thumbnails[rows], self.sizes[rows], self.grains[rows])


@dataclass(frozen=True)
class _Allowance:
    """The error that each change may bring, in an image of the thumbnail's size. Larger ones average it away."""

    rounding: float  # in grey values: JPEG at quality 50 rounds by this much, however dark the image is
    compression: float  # this and the next two are shares of the image's detail
    resampling: float
    tone: float  # the same at any size: a curve acts on each colour, and not on their grey


_TYPICAL = _Allowance(rounding=1.7 / 255, compression=0.1, resampling=0.6, tone=0.095)  # the root mean square
_WORST = _Allowance(rounding=2.3 / 255, compression=0.18, resampling=6.0, tone=0.78)  # at any one place
_AVERAGING = 0.3  # errors fall with this power of the image's side, as measured
# In a near-black frame, rounding would excuse anything. So the error is also held to a share of the detail.
_SHARE_IF_UNCHANGED, _SHARE_IF_CHANGED = 0.018, 0.24
_SHARE_IF_SMALL = 0.2  # more at the thumbnail's size, where few pixels average out
_CLEAR_TONE_CHANGE = 0.35  # of the contrast
_CLEAR_GRAIN_CHANGE = 0.5  # of the coarser grain
_KNOTS = (0, 0.05, 0.15, 0.35, 0.6, 0.8, 0.9)  # of the tone curve: gamma bends shadows, clipping lights
_SMALLEST = 2  # in a tiny image the allowances would let anything pass
_GRAIN_ROWS = 32  # enough to measure it to a few percent
_HOPELESS = 4  # a mismatch that trying the other way round does not mend
_TINY = 1e-7


def grain(image: Array) -> float:
    """The strength of the finest pattern, which is mostly the sensor's noise. Compression wipes it out."""
    step = max(1, len(image) // _GRAIN_ROWS)
    checks = np.diff(image[1::step] - image[:-1:step], axis=1)
    return float(abs(checks).mean()) if checks.size else 0.0


def are_copies(first: Sketches, second: Sketches) -> Array:
    """For each pair, whether either could have been made from the other. Clipping can be followed one way only."""
    forwards = mismatch(first, second)
    copies = forwards <= 1
    if (undecided := ~copies & (forwards < _HOPELESS)).any():
        copies[undecided] = mismatch(second.of(undecided), first.of(undecided)) <= 1
    return copies


def mismatch(original: Sketches, copy: Sketches) -> Array:
    """For each pair, the error that is left when `copy` is predicted from `original`, over the error allowed."""
    resized = (original.sizes != copy.sizes).any(axis=1)
    predicted = _predict(original.thumbnails, copy.thumbnails, resized)
    error = copy.thumbnails - predicted
    detail, typical = _strength(_detail(copy.thumbnails)), _strength(_detail(error))
    worst = abs(_blur(error, 1)).max(axis=(1, 2))

    contrast = copy.thumbnails.std(axis=(1, 2)) + _TINY
    toned = np.minimum(_strength(_blur(predicted - original.thumbnails, 2)) / contrast / _CLEAR_TONE_CHANGE, 1)
    grain_change = abs(original.grains - copy.grains) / (np.maximum(original.grains, copy.grains) + _TINY)
    changed = np.maximum.reduce([resized, toned, np.minimum(grain_change / _CLEAR_GRAIN_CHANGE, 1)])
    smallness = SIDE / np.sqrt(np.minimum(original.sizes.prod(axis=1), copy.sizes.prod(axis=1)))
    smallness = np.minimum(smallness, _SMALLEST)

    def allowed(by: _Allowance) -> Array:
        saving = np.hypot(by.rounding, by.compression * detail) * smallness**_AVERAGING
        return np.linalg.norm([saving, by.resampling * detail * resized * smallness, by.tone * detail * toned], axis=0)

    share = _SHARE_IF_UNCHANGED + _SHARE_IF_CHANGED * changed + _SHARE_IF_SMALL * smallness**2
    ratios = [typical / allowed(_TYPICAL), worst / allowed(_WORST), (typical + _TINY) / (share * (detail + _TINY))]
    return np.maximum.reduce(ratios)


def _predict(originals: Array, copies: Array, resized: Array) -> Array:
    """The best fit of a tone curve and, where the size changed, of the slight shift and blur that filters bring."""
    levels = originals - originals.min(axis=(1, 2), keepdims=True)
    levels /= levels.max(axis=(1, 2), keepdims=True) + _TINY
    ramps = [np.maximum(levels - knot, 0) for knot in _KNOTS]
    slopes = np.gradient(levels, axis=(1, 2))
    edges = np.sqrt(slopes[0] ** 2 + slopes[1] ** 2)  # there a curve of the mean is not the mean of the curve
    moves = [part * resized[:, None, None] for part in (*slopes, levels - _blur(levels, 1))]
    parts = [np.ones_like(levels), *ramps, edges, edges * levels, *moves]
    terms = np.stack(parts, axis=1, dtype=float).reshape(len(levels), len(parts), -1)
    products = terms @ terms.mT + _TINY * np.eye(len(parts))
    weights = np.linalg.solve(products, terms @ copies.reshape(len(copies), -1, 1))
    return (weights.mT @ terms).reshape(copies.shape).astype(np.float32)


@cache
def _blurring(deviation: float) -> Array:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(np.eye(SIDE, dtype=np.float32), deviation, axis=0)


def _blur(images: Array, deviation: float) -> Array:
    return _blurring(deviation) @ images @ _blurring(deviation).T


def _detail(images: Array) -> Array:
    """Features of the size of an eye: coarser than noise, and finer than shading."""
    return _blur(images, 0.6) - _blur(images, 2)


def _strength(images: Array) -> Array:
    return np.sqrt(np.square(images).mean(axis=(1, 2)))
