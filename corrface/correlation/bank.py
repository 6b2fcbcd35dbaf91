"""Peak measures of every probe against every filter, streamed."""

import threading
from collections.abc import Callable

import numpy as np

from corrface.correlation.lane_fft import make_spaces, normalise, plan_transform, plane_extremes
from corrface.correlation.lanes import LANES, zero_lanes
from corrface.correlation.peaks import Summary, SummaryMeasure
from corrface.correlation.planes import correlate, half_spectra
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
    batch = min(64, max(4, 2 * planes_at_once))
    if isinstance(measure, SummaryMeasure):
        summariser = _Summariser(filters, shape, min(batch, len(images)))

        def measured(rows: slice) -> Array:
            return measure.of_summary(summariser.summarise(images[rows]))

    else:

        def measured(rows: slice) -> Array:
            parts, spectra = slices(len(filters), planes_at_once), half_spectra(images[rows])
            return np.array(
                [np.hstack([measure(correlate(one, filters[part], shape)) for part in parts]) for one in spectra]
            )

    values = thread_map(measured, slices(len(images), batch), "peak measures")
    return np.concatenate([np.empty((0, len(filters))), *values])


class _Spectra:
    """Half spectra without their constant terms, and scaled so that float32 can neither cancel nor overflow."""

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        height, columns = shape[0], shape[1] // 2 + 1
        self.values = zero_lanes(count, -(-columns // LANES), height)
        self.power = np.empty((count, height, columns), np.float32)
        self.constants, self.scales = np.empty(count), np.empty(count)

    def put(self, place: slice, spectra: Array) -> None:
        normalise(spectra, self.values[place], self.power[place], self.constants[place], self.scales[place])


class _Scratch(threading.local):
    """Each thread's own memory. Getting it afresh for every batch would cost a third of the time."""

    def __init__(self, batch: int, shape: tuple[int, ...]) -> None:
        self.probes, self.spaces = _Spectra(batch, shape), make_spaces(*shape)


class _Summariser:
    """Summaries of planes from their spectra. Only the extremes need a transform; Parseval gives the rest."""

    def __init__(self, filters: Array, shape: tuple[int, ...], batch: int) -> None:
        self.pixels, self.plans = shape[0] * shape[1], tuple(plan_transform(side) for side in shape)
        self.scratch, self.filters = _Scratch(batch, shape), _Spectra(len(filters), shape)
        for part in slices(len(filters), 1 + 2**16 // self.pixels):
            self.filters.put(part, np.array(filters[part], np.complex64, order="C"))
        # Every column but the first, and the last of an even width, also stands for its mirror image.
        self.filters.power[:, :, 1 : (shape[1] + 1) // 2] *= 2

    def summarise(self, images: Array) -> Summary:
        probes, filters, count = self.scratch.probes, self.filters, len(images)
        for part in slices(count, 2**16 // self.pixels):  # few enough to stay in cache
            probes.put(part, half_spectra(images[part]))
        energy = probes.power[:count].reshape(count, -1) @ filters.power.reshape(len(filters.power), -1).T
        extremes = np.zeros((*energy.shape, 2))
        plane_extremes(probes.values[:count], filters.values, self.plans, self.scratch.spaces, extremes)
        scale = np.outer(probes.scales[:count], filters.scales) / self.pixels
        mean = np.outer(probes.constants[:count], filters.constants) / self.pixels
        return Summary(extremes[..., 0] * scale, -extremes[..., 1] * scale, mean, np.sqrt(energy) * scale, self.pixels)
