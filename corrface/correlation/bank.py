"""Peak measures of every probe against every filter, streamed."""

from collections.abc import Callable

import numpy as np

from corrface.correlation.lane_fft import pack, plan_transform, plane_extremes
from corrface.correlation.lanes import LANES, empty_lanes
from corrface.correlation.peaks import Summary, SummaryMeasure
from corrface.correlation.planes import correlate, half_spectra, ratio
from corrface.correlation.stacks import Array, Stack
from corrface.threads import slices, thread_map

_PIXELS_AT_ONCE = 2**19


def peak_measures(images: Stack, filters: Array, measure: Callable[[Array], Array]) -> Array:
    """`measure` of the plane of each image under each filter.

    Parameters
    ----------
    images : stack of shape (n, height, width)
    filters : ndarray of shape (n_filters, height, width // 2 + 1)

    Returns
    -------
    values : ndarray of shape (n, n_filters)
    """
    shape = images.shape[1:]
    planes_at_once = max(1, _PIXELS_AT_ONCE // (shape[0] * shape[1]))
    if isinstance(measure, SummaryMeasure):
        summarise = _Summariser(filters, shape)

        def measured(rows: slice) -> Array:
            return measure.of_summary(summarise(half_spectra(images[rows])))

    else:

        def measured(rows: slice) -> Array:
            parts = slices(len(filters), planes_at_once)
            spectra = half_spectra(images[rows])
            return np.array(
                [np.hstack([measure(correlate(one, filters[part], shape)) for part in parts]) for one in spectra]
            )

    batch = LANES * min(4, max(1, planes_at_once // LANES))
    values = thread_map(measured, slices(len(images), batch), "peak measures")
    return np.concatenate([np.empty((0, len(filters))), *values])


class _Summariser:
    """Summaries of planes from their spectra. Only the extremes need a transform; Parseval gives the rest."""

    def __init__(self, filters: Array, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.filters = filters.copy()
        self.filter_means, self.filter_scales, self.filter_power = _normalise(self.filters)
        # Every column but the first, and the last of an even width, also stands for its mirror image.
        self.filter_power[:, :, 1 : (shape[1] + 1) // 2] *= 2
        self.by_column = _by_column(self.filters)

    def __call__(self, spectra: Array) -> Summary:
        pixels = self.shape[0] * self.shape[1]
        means, scales, power = _normalise(spectra)
        scale = np.outer(scales, self.filter_scales) / pixels
        energy = power.reshape(len(power), -1) @ self.filter_power.reshape(len(self.filters), -1).T
        # Swapping probe and filter only turns the plane over, so the side that fills the lanes takes them.
        if -(-len(spectra) // LANES) * len(self.filters) <= 2 * -(-len(self.filters) // LANES) * len(spectra):
            highest, lowest = _extremes(spectra, self.by_column, self.shape)
        else:
            highest, lowest = _extremes(self.filters, _by_column(spectra), self.shape).swapaxes(1, 2)
        mean = np.outer(means, self.filter_means) / pixels
        return Summary(highest * scale, -lowest * scale, mean, np.sqrt(energy) * scale, pixels)


def _normalise(spectra: Array) -> tuple[Array, Array, Array]:
    """Take out each spectrum's constant term and scale, in place, so that float32 cannot cancel or overflow.

    Returns the constant terms, the scales and the power of what is left.
    """
    constants = spectra[:, 0, 0].real.astype(np.float64)
    spectra[:, 0, 0] = 0
    magnitudes = np.abs(spectra)
    scales = magnitudes.max(axis=(1, 2))
    scales[scales < 1e-6 * abs(constants)] = 0  # a constant image, but for the transform's rounding
    shrink = ratio(np.ones_like(scales), scales)[:, None, None]
    spectra.view(np.float32)[...] *= shrink
    magnitudes *= shrink
    return constants, scales.astype(np.float64), np.square(magnitudes, out=magnitudes)


def _by_column(spectra: Array) -> Array:
    return np.ascontiguousarray(spectra.swapaxes(1, 2))


def _extremes(spectra: Array, others: Array, shape: tuple[int, ...]) -> Array:
    """Maxima and minima of the unscaled planes, of shape (2, len(spectra), len(others))."""
    height, width = shape
    columns = spectra.shape[2]
    plans = plan_transform(height), plan_transform(width)
    packed = empty_lanes(columns, height)
    # An odd pitch keeps the columns of `work` from competing for the same cache sets.
    scratch = empty_lanes(columns, height | 1), empty_lanes(width + 1), empty_lanes(max(shape))
    groups = slices(len(spectra), LANES)
    found = empty_lanes(len(groups), len(others), 2)
    for group, results in zip(groups, found, strict=True):
        pack(spectra[group], packed)
        for other, out in zip(others, results, strict=True):
            plane_extremes(packed, other, *plans, *scratch, out)
    extremes = np.stack([found[:, :, 0].max(axis=2), found[:, :, 1].min(axis=2)])
    return extremes.swapaxes(2, 3).reshape(2, -1, len(others))[:, : len(spectra)]
