"""What a design minimises, frequency by frequency: ``sum(H^+ cost H)``.

Spectra have shape (n, height, width), or (n, channels, height, width). With one channel a cost is a real array of
shape (height, width). With several it is a `CrossSpectra`, which has the same arithmetic, so one equation serves both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from corrface.stacks import Array
from corrface.threads import slices

_IN_CACHE = 2**16  # complex numbers

Cost = Any  # an Array or a CrossSpectra
Linear = Callable[[Array], Array]

# Power below this share of the mean is the rounding noise of a float32 transform.
EMPTY = 1e-13
_EMPTY_MEAN = 1e-10  # likewise for an image's squared mean beside its variance, once the mean has been taken off
_ROUNDINGS = 1000  # added to a matrix's diagonal, which is singular with fewer images than channels


@dataclass(frozen=True, eq=False)
class CrossSpectra:
    """A Hermitian matrix at each frequency. A number or an array stands for that multiple of the identity."""

    values: Array  # (channels, channels, height, width)

    __array_ufunc__ = None  # so that an array on the left leaves the arithmetic to this class

    def __add__(self, other: Any) -> CrossSpectra:
        if isinstance(other, CrossSpectra):
            return CrossSpectra(self.values + other.values)
        values, channels = self.values.copy(), np.arange(len(self.values))
        values[channels, channels] += other
        return CrossSpectra(values)

    def __mul__(self, factor: Any) -> CrossSpectra:
        return CrossSpectra(self.values * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, divisor: Any) -> CrossSpectra:
        return self * (1 / divisor)

    def __rtruediv__(self, spectra: Array) -> Array:
        return self.unwhitened(self.whitened(spectra))

    def __getitem__(self, frequencies: Any) -> CrossSpectra:
        return CrossSpectra(self.values[frequencies])

    def power(self) -> Array:
        """The mean of the diagonal, at each frequency."""
        return self.values.trace().real / len(self.values)

    def mean(self) -> Any:
        return self.power().mean()

    @cached_property
    def _factor(self) -> tuple[Array, Array]:
        """Cholesky's ``L``, and the reciprocals of its diagonal. LAPACK would take a call a frequency."""
        lower, scales = np.zeros_like(self.values), np.empty_like(self.values[0].real)
        for j in range(len(lower)):
            column = self.values[j:, j] - (lower[j:, :j] * lower[j, :j].conj()).sum(axis=1)
            scales[j] = 1 / np.sqrt(column[0].real)
            lower[j:, j] = column * scales[j]
        return lower, scales

    def whitened(self, spectra: Array) -> Array:
        """``L^-1 spectra``."""
        (lower, scales), solved = self._factor, spectra.copy()
        for j in range(len(lower)):
            solved[..., j, :, :] *= scales[j]
            solved[..., j + 1 :, :, :] -= lower[j + 1 :, j] * solved[..., j : j + 1, :, :]
        return solved

    def unwhitened(self, spectra: Array) -> Array:
        """``L^-+ spectra``."""
        (lower, scales), solved = self._factor, spectra.copy()
        for j in reversed(range(len(lower))):
            solved[..., j, :, :] *= scales[j]
            solved[..., :j, :, :] -= lower[j, :j].conj() * solved[..., j : j + 1, :, :]
        return solved


def as_pairs(spectra: Array) -> Array:
    """Each spectrum as one real vector, real and imaginary parts in turn."""
    return np.ascontiguousarray(spectra).reshape(len(spectra), -1).view(spectra.real.dtype)


def pixels_in(spectra: Array) -> int:
    return int(spectra.shape[-2] * spectra.shape[-1])


def squared(spectra: Array) -> Array:
    return spectra.real**2 + spectra.imag**2


def over_channels(values: Array) -> Array:
    """The sum over the channels of a stack, if it has any, in a shape that broadcasts against it."""
    return values.sum(axis=1, keepdims=True) if values.ndim == 4 else values


def own_power(spectra: Array) -> Array:
    """``mean(|X|^2)`` over the images, each channel alone."""
    pairs = as_pairs(spectra)
    squares = np.einsum("ij,ij->j", pairs, pairs)
    return (squares[::2] + squares[1::2]).reshape(spectra.shape[1:]) / len(spectra)


def mean_power(spectra: Array) -> Cost:
    """``D = mean(X X^+)``: the cost that is the energy of the training planes."""
    if spectra.ndim == 3:
        return own_power(spectra)
    channels = spectra.shape[1]
    values = np.empty((channels, *spectra.shape[1:]), spectra.dtype)
    for j in range(channels):
        values[j:, j] = (spectra[:, j:] * (spectra[:, j : j + 1].conj() * (1 / len(spectra)))).sum(axis=0)
        values[j, j + 1 :] = values[j + 1 :, j].conj()
    return CrossSpectra(values)


def similarity(spectra: Array, mean: Array) -> Cost:
    """``S``: the cost that is the spread of the training planes about their mean."""
    if spectra.ndim == 4:
        return mean_power(spectra - mean) / pixels_in(mean)
    bands = slices(len(mean), _IN_CACHE // spectra[:, 0].size)
    return np.concatenate([own_power(spectra[:, rows] - mean[rows]) for rows in bands]) / pixels_in(mean)


def with_noise(power: Cost, noise: float) -> Cost:
    """A power plus white noise of `noise` times its mean, fit to divide by."""
    return floored(power + noise * power.mean(), power)


def floored(divisor: Cost, scale: Cost) -> Cost:
    """`divisor`, raised so that dividing by it stays finite, and magnifies no rounding where `scale` is empty."""
    usual = float(scale.mean()) or 1.0
    own = scale.power() if isinstance(scale, CrossSpectra) else scale
    is_empty = own < EMPTY * usual
    is_empty[..., 0, 0] = own[..., 0, 0] < _EMPTY_MEAN * pixels_in(own) * usual
    floor = np.where(is_empty, own.dtype.type(usual), own.dtype.type(EMPTY * usual))
    if isinstance(divisor, CrossSpectra):
        power = divisor.power()
        return divisor + np.maximum(floor - power, _ROUNDINGS * np.finfo(power.dtype).eps * power)
    return np.maximum(divisor, floor)


def times(cost: Cost, spectra: Array) -> Array:
    if isinstance(cost, CrossSpectra):
        return (cost.values * spectra[..., None, :, :, :]).sum(axis=-3)
    return cost * spectra


def whitening(cost: Cost) -> tuple[Linear, Linear]:
    """What takes spectra to the space where the cost is a plain sum of squares, and what brings a filter back."""
    if isinstance(cost, CrossSpectra):
        return cost.whitened, cost.unwhitened
    scaled = partial(np.multiply, 1 / np.sqrt(cost))
    return scaled, scaled
