"""What goes into a correlation plane, and what may be done to one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import fft

from corrface.correlation.filters import Design
from corrface.errors import InputError
from corrface.stacks import Array, as_float

_PLANE = (-2, -1)
_WORTH_COMPILING = 80 * 80  # pixels: with fewer, setting up takes longer than SciPy does
_ROUNDING = 1e-2  # more than float32 can leave between two values that are equal on paper


def design_filter(design: Design, images: Array, **parameters: object) -> Array:
    """One filter from images of shape (n, height, width), or (n, channels, height, width).

    A filter whose planes are real is given as its first height // 2 + 1 rows, since the rest mirror them.
    Any other filter is given whole.
    """
    return halved(design_from_spectra(design, spectra_of(images), parameters))


def spectra_of(images: Array) -> Array:
    images = as_float(images)
    if images.shape[-2] * images.shape[-1] < _WORTH_COMPILING:
        return fft.fft2(images)
    from corrface.correlation.compiled import whole_spectra  # which loads Numba

    return whole_spectra(images)


def design_from_spectra(design: Design, spectra: Array, parameters: dict[str, Any]) -> Array:
    """The whole filter, checked."""
    full = np.asarray(design(spectra, **parameters))
    if full.shape != spectra.shape[1:] or not np.isfinite(full).all():
        raise InputError(
            f"a filter design must give finite values of shape {spectra.shape[1:]}; "
            f"{getattr(design, '__name__', design)} gave shape {full.shape}, or NaN or infinity"
        )
    return full


def halved(full: Array) -> Array:
    """A whole filter as `design_filter` gives it."""
    return each_halved(full[None])[0]


def each_halved(filters: Array) -> list[Array]:
    """`halved` of each filter of a stack."""
    filters = filters.astype(np.result_type(filters, np.complex64), copy=False)
    half, opposite = _halves(filters)
    means = ((half + opposite) * 0.5).astype(np.complex64, copy=False)
    are_real = _agree(half, opposite)
    return [means[k] if are_real[k] else filters[k].astype(np.complex64) for k in range(len(filters))]


def has_real_planes(filters: Array, height: int) -> bool:
    """Whether a stack of filters as `design_filter` gives them makes real planes."""
    return filters.shape[-2] < height or all(_agree(*_halves(each[None]))[0] for each in filters)


def whole_filter(filter_: Array, height: int) -> Array:
    """All the rows of a filter from `design_filter`."""
    return np.concatenate([filter_, _opposites(filter_, height - np.arange(filter_.shape[-2], height))], axis=-2)


def _halves(full: Array) -> tuple[Array, Array]:
    """The first rows, and the conjugates of their opposite frequencies. For real planes the two are equal."""
    rows = np.arange(full.shape[-2] // 2 + 1)
    return full[..., : len(rows), :], _opposites(full, -rows)


def _opposites(filter_: Array, rows: Array) -> Array:
    return np.roll(filter_[..., rows, ::-1], 1, axis=-1).conj()


def _agree(half: Array, opposite: Array) -> Array:
    """For each filter of a stack. Frequency by frequency, since a few strong ones would otherwise hide all the rest."""
    size, difference = (abs(each).reshape(len(half), -1) for each in (half, half - opposite))
    return (difference <= _ROUNDING * (size + size.mean(axis=1, keepdims=True))).all(axis=1)


def as_seen(planes: Array) -> Array:
    """Real planes as they are, and the modulus of complex ones, which is what a camera sees."""
    return abs(planes) if np.iscomplexobj(planes) else planes


def zero_padded(images: Array, shape: tuple[int, ...]) -> Array:
    """The images with zeros below and to the right, up to a plane's shape."""
    if images.shape[-2:] == shape:
        return images
    padded = np.zeros((*images.shape[:-2], *shape), images.dtype)
    padded[..., : images.shape[-2], : images.shape[-1]] = images
    return padded


def peak_offset(plane: Array) -> tuple[int, int]:
    """How far down and right of the centre the plane's highest point lies: the probe's shift."""
    row, column = np.unravel_index(plane.argmax(), plane.shape)
    return int(row) - plane.shape[0] // 2, int(column) - plane.shape[1] // 2


def decimate(arrays: Array, keep: int | None) -> Array:
    """Keep `keep` of every `keep` + 1 rows and columns (Saumard et al. 2019, section 6.4), or all."""
    if keep is None:
        return arrays
    rows, columns = (np.flatnonzero(np.arange(side) % (keep + 1) < keep) for side in arrays.shape[-2:])
    return arrays.take(rows, axis=-2).take(columns, axis=-1, mode="clip")  # which spares checking each index


def ratio(numerator: Array, denominator: Array | np.floating) -> Array:
    """The quotient, and zero where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def _per_plane(statistic: Callable[..., Array], planes: Array) -> Array:
    return statistic(planes, axis=_PLANE, keepdims=True)


PLANE_FORMS: dict[str, Callable[[Array], Array]] = {
    "modulus": np.abs,
    "intensity": lambda planes: np.square(as_seen(planes)),
    "real": np.real,
}

PLANE_SCALINGS: dict[str, Callable[[Array], Array]] = {
    "none": lambda planes: planes,
    "max": lambda planes: ratio(planes, _per_plane(np.max, np.abs(planes))),
    "sum": lambda planes: ratio(planes, _per_plane(np.sum, np.abs(planes))),
    "energy": lambda planes: ratio(planes, _per_plane(np.linalg.norm, planes)),
    "standard": lambda planes: ratio(planes - _per_plane(np.mean, planes), _per_plane(np.std, planes)),
}
