"""The search: a probe's coarse map, in several views, correlated with one whitened filter a template.

Spectra have shape (x frequencies, y frequencies, channels, n).
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from corrface.mccf.cells import LEVELS
from corrface.mccf.describe import Grid, pool, sine_window
from corrface.mccf.search_filters import Filters
from corrface.mccf.warp import Matches, cell_points, pack, warp
from corrface.stacks import Array

COARSE = 3.2  # cells to the side of a coarse cell
_REACH = 0.25  # the largest shift sought, as a share of the frame
_SMOOTHING = 0.4  # the blur before a map is read on coarse cells, in coarse cells
_WINDOW = 0.5  # the power of the window that keeps a circular correlation from wrapping round
_LAG_SIGMA = 3  # in coarse cells: edges further apart than this are taken to be unrelated
_NOISE = 0.15  # of the mean variance, added so that whitening does not raise empty frequencies
_PEAK_STEP = 0.25  # how finely a peak is placed, in coarse cells


def coarse_spectra(cells: Array, views: Array) -> Array:
    """The spectrum of one map in each view, on coarse cells and with half the orientations."""
    grid = cells.shape[0], cells.shape[1]
    coarse = 2 * round(grid[0] / COARSE / 2), 2 * round(grid[1] / COARSE / 2)
    smooth = pack(pool(cells, _SMOOTHING * COARSE))[None]
    maps = warp(smooth, Matches(np.zeros(len(views), np.intp), views, 0 * views), COARSE * cell_points(coarse))
    maps = (maps[..., ::2] + maps[..., 1::2]).transpose(2, 1, 3, 0).astype(np.complex64, order="C")
    down, across = _forward(coarse)
    rows = (across @ maps.reshape(coarse[1], -1)).reshape(len(across), coarse[0], -1)
    return (down @ rows).reshape(len(across), len(down), -1, len(views))


@lru_cache(maxsize=16)
def _forward(coarse: Grid) -> tuple[Array, Array]:
    """The window and the Fourier transform, as one matrix an axis. So few cells are not worth an FFT."""
    rows, columns = (np.diag(sine_window(length, _WINDOW)) for length in coarse)
    # The sides are even. One more cell makes them odd, which leaves no Nyquist frequency.
    down, across = fft.fft(rows, coarse[0] + 1, axis=0), fft.rfft(columns / LEVELS, coarse[1] + 1, axis=0)
    return down.astype(np.complex64), across.astype(np.complex64)


def whitener(spectra: Array, power: float) -> Array:
    """For each frequency, the channels' covariance to the power `-power / 2`: MACE's `1 / D`, for many."""
    covariance = spectra @ spectra.conj().swapaxes(2, 3)
    # Dropping long lags smooths the estimate over frequencies, so that a few images are enough.
    shape = (spectra.shape[1], 2 * spectra.shape[0] - 1)
    rows, columns = (np.exp(-0.5 * (fft.fftfreq(length, 1 / length) / _LAG_SIGMA) ** 2) for length in shape)
    lags = fft.irfft2(covariance, shape, axes=(1, 0)) * np.outer(columns, rows)[..., None, None]
    variances, axes = np.linalg.eigh(fft.rfft2(lags, axes=(1, 0)))
    variances = np.maximum(variances, 0)  # the smoothing can overshoot beside a strong frequency
    gains = (variances / (variances.mean() or 1) + _NOISE) ** (-power / 2)
    return ((axes * gains[..., None, :]) @ axes.conj().swapaxes(2, 3)).astype(np.complex64)


def whiten(spectra: Array, whitening: Array) -> Array:
    """Whitened spectra of unit energy, so that a perfect match peaks at 1."""
    spectra = whitening @ spectra
    powers = (spectra.real**2 + spectra.imag**2).reshape(-1, spectra.shape[3])
    energy = _multiplicity(len(spectra)).repeat(len(powers) // len(spectra)) @ powers
    return spectra * (energy + 1e-12) ** -0.5


def peaks(probe: Array, filters: Filters, chosen: Array | None = None) -> Array:
    """The highest correlation of each view of the probe with each chosen filter: (views, n)."""
    found = filters.peaks(probe, chosen, *_waves(probe.shape[1], probe.shape[0]))
    return found[:, : filters.count if chosen is None else len(chosen)]


def peak_shifts(products: Array) -> Array:
    """Where each plane peaks, as a point in cells, to a quarter of a coarse cell."""
    points, down, across = _fine_inverses(_plane_shape(products))
    return points[_invert(products, down, across).reshape(len(products), -1).argmax(axis=1)]


def whole_planes(products: Array, grid: Grid) -> Array:
    """Planes of twice the grid's size, two samples to a cell, with zero shift at index `grid`."""
    rows, columns = (np.arange(-length, length) / (2 * COARSE) for length in grid)
    return _invert(products, *_inverses(rows, columns, _plane_shape(products)))


def _invert(products: Array, down: Array, across: Array) -> Array:
    halfway = (down @ products).view(np.float32)
    return (halfway.reshape(-1, len(across)) @ across).reshape(len(products), len(down), -1)


def _plane_shape(products: Array) -> Grid:
    return products.shape[1], 2 * products.shape[2] - 1


def _reach(length: int) -> int:
    return round(_REACH * (length - 1))


def _shifts(length: int, step: float) -> Array:
    return np.arange(-_reach(length), _reach(length) + step / 2, step)


@lru_cache(maxsize=16)
def _multiplicity(frequencies: int) -> Array:
    """A real map's spectrum leaves out the twin of each x frequency but zero."""
    return np.where(np.arange(frequencies) == 0, 1, 2).astype(np.float32)


def _inverses(rows: Array, columns: Array, shape: Grid) -> tuple[Array, Array]:
    """The inverse Fourier transform at the given shifts, as one matrix an axis.

    The second takes real and imaginary parts in turn, and gives real parts alone.
    """
    down = np.exp(2j * np.pi * np.outer(rows, fft.fftfreq(shape[0])))
    across = np.exp(-2j * np.pi * np.outer(columns, fft.rfftfreq(shape[1]))) * _multiplicity(shape[1] // 2 + 1)
    return down.astype(np.complex64), across.astype(np.complex64).view(np.float32).T.copy()


@lru_cache(maxsize=16)
def _fine_inverses(shape: Grid) -> tuple[Array, Array, Array]:
    """The points, in cells, where a peak may be placed, and `_inverses` at them."""
    rows, columns = (_shifts(length, _PEAK_STEP) for length in shape)
    points = COARSE * (rows[:, None] + 1j * columns).ravel()
    return points.astype(np.complex64), *_inverses(rows, columns, shape)


@lru_cache(maxsize=16)
def _waves(height: int, width: int) -> tuple[Array, Array]:
    """For each axis, the cosine and sine at each shift and frequency from zero up: (shifts, frequencies, 2)."""
    down, across = (
        np.exp(2j * np.pi * np.outer(np.arange(_reach(length) + 1), fft.rfftfreq(length))).astype(np.complex64)
        for length in (height, 2 * width - 1)
    )
    across *= _multiplicity(width)
    return np.dstack([down.real, down.imag]), np.dstack([across.real, across.imag])
