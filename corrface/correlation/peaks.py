"""Peak measures: one number that says how much a plane looks like a match."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corrface.correlation.planes import ratio
from corrface.stacks import Array


class Summary(NamedTuple):
    """What most measures need of a plane. It can be had faster than the plane itself."""

    rise: Array  # the highest point, above the mean
    fall: Array  # the lowest point, below the mean; it may be NaN for a measure that does not need it
    mean: Array
    deviation: Array
    pixels: int


def summarise(planes: Array) -> Summary:
    """The summary of planes of shape (..., height, width)."""
    flat = planes.reshape(*planes.shape[:-2], -1).astype(np.float64)
    mean = flat.mean(axis=-1)
    return Summary(flat.max(axis=-1) - mean, mean - flat.min(axis=-1), mean, flat.std(axis=-1), flat.shape[-1])


@dataclass(frozen=True)
class SummaryMeasure:
    """A measure that needs only the summary. Like any measure, it can be called on planes."""

    of_summary: Callable[[Summary], Array]
    needs_fall: bool = False

    def __call__(self, planes: Array) -> Array:
        return self.of_summary(summarise(planes))


def peak_to_sidelobe(plane: Summary) -> Array:
    """PSR: the peak's height above the whole plane's mean, in standard deviations (Long et al., eq. 9).

    Zero for a constant plane.
    """
    return ratio(plane.rise, plane.deviation)


def peak_to_correlation_energy(plane: Summary) -> Array:
    """PCE: the largest modulus squared, over the plane's sum of squares."""
    peak = np.maximum(plane.mean + plane.rise, plane.fall - plane.mean)
    return ratio(peak**2, plane.pixels * (plane.mean**2 + plane.deviation**2))


def peak_height(plane: Summary) -> Array:
    """The plane's highest value."""
    return plane.mean + plane.rise


def at_origin(planes: Array) -> Array:
    """The value at zero shift, which is what a constrained design sets. It needs faces that are aligned."""
    return planes[..., planes.shape[-2] // 2, planes.shape[-1] // 2].astype(np.float64)


def windowed_peak_to_sidelobe(planes: Array, window: int = 20, mask: int = 5) -> Array:
    """PSR against the sidelobes near the peak only (Savvides et al. 2002).

    Parameters
    ----------
    planes : ndarray of shape (..., height, width)
    window, mask : int
        The sidelobes are the `window` x `window` square about the peak, less its central `mask` x `mask`.
        The square wraps around the edges, as the correlation does, and shrinks to fit a small plane.

    Returns
    -------
    psr : ndarray of shape (...,)
    """
    height, width = planes.shape[-2:]
    flat = planes.reshape(-1, height * width)
    rows, columns = np.divmod(flat.argmax(axis=1)[:, None], width)
    down, across = np.meshgrid(*(np.arange(min(window, n)) - min(window, n) // 2 for n in (height, width)))
    outside = np.maximum(abs(down), abs(across)) > mask // 2
    if not outside.any():
        raise ValueError(f"planes of {height}x{width} have no sidelobes outside a {mask}x{mask} mask")
    places = (rows + down[outside]) % height * width + (columns + across[outside]) % width
    sidelobes = np.take_along_axis(flat, places, axis=1).astype(np.float64)
    psr = ratio(flat.max(axis=1) - sidelobes.mean(axis=1), sidelobes.std(axis=1))
    return psr.reshape(planes.shape[:-2])


MEASURES: dict[str, Callable[[Array], Array]] = {
    "psr": SummaryMeasure(peak_to_sidelobe),
    "psr_window": windowed_peak_to_sidelobe,
    "pce": SummaryMeasure(peak_to_correlation_energy, needs_fall=True),
    "peak": SummaryMeasure(peak_height),
    "origin": at_origin,
}
