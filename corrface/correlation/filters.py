"""Filter designs that see one subject.

A design takes the spectra ``fft2(images)`` of one subject, of shape (n, height, width), and gives one
filter of shape (height, width). A probe's plane is then ``ifft2(fft2(probe) * conj(filter))``. With
channels, both have an axis for them before the height, and the plane is the sum of the channels' planes.

With ``X`` the spectra, the equations use their mean ``m``, their mean power ``D = mean(|X|^2)`` and their
similarity measure ``S = mean(|X - m|^2) / pixels``.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import fft

from corrface.correlation.costs import (
    EMPTY,
    Cost,
    as_pairs,
    floored,
    mean_power,
    over_channels,
    own_power,
    pixels_in,
    similarity,
    squared,
    with_noise,
)
from corrface.correlation.solvers import TemplateCost, padded_spectra, peaking_at_one
from corrface.parameters import Flag, NonNegative, requires
from corrface.stacks import Array

Design = Callable[..., Array]

_some_weight = requires(lambda weights: any(weights.values()), "alpha, beta and gamma must not all be zero")


def matched(spectra: Array) -> Array:
    """The mean image itself, ``m`` (VanderLugt 1964)."""
    return as_pairs(spectra).mean(axis=0).view(spectra.dtype).reshape(spectra.shape[1:])  # no complex division


def phase_only(spectra: Array) -> Array:
    """POF, ``m / |m|`` (Horner and Gianino 1984). Zero at an empty frequency."""
    mean = matched(spectra)
    power = own_power(mean[None])
    return mean / np.sqrt(floored(power, power)) * (power > EMPTY * power.mean())


def binary_phase_only(spectra: Array) -> Array:
    """Binary POF, the sign of the real part of ``m``."""
    return np.sign(phase_only(spectra).real).astype(spectra.dtype)


def composite_phase_only(spectra: Array) -> Array:
    """The phase of the sum of the images' own POFs (Alfalou and Brosseau 2010), so that each has an equal say."""
    return phase_only(_phases(spectra))


def segmented_phase_only(spectra: Array) -> Array:
    """At each frequency, the phase of the image with the largest share of its energy there (Alfalou et al. 1999)."""
    power = over_channels(squared(spectra))
    energies = power.sum(axis=(-2, -1), keepdims=True)
    winners = (power / np.where(energies > 0, energies, 1)).argmax(axis=0)
    # Rounding must not settle a tie one way at a frequency, and the other way at its opposite.
    winners = np.minimum(winners, np.roll(winners[..., ::-1, ::-1], 1, axis=(-2, -1)))
    return phase_only(np.take_along_axis(spectra, winners[None], axis=0))


def ecp_sdf(spectra: Array, zero_aliasing: Flag = False) -> Array:
    """Equal correlation peak SDF, ``X (X^+ X)^-1 u`` with u = 1 (Hester and Casasent 1980).

    It is a sum of the images, so it is its own zero-aliasing form.
    """
    return mvsdf(spectra, rho=0)


def mvsdf(spectra: Array, rho: Annotated[float, Field(ge=0, lt=1)] = 0.9, zero_aliasing: Flag = False) -> Array:
    """Minimum variance SDF, ``C^-1 X (X^+ C^-1 X)^-1 u`` (Kumar 1986).

    ``C`` is the power of noise in which neighbouring pixels have the correlation `rho`.
    """
    return peaking_at_one(spectra, lambda each: _markov_noise(each, rho), zero_aliasing)


def mace(spectra: Array, zero_aliasing: Flag = False) -> Array:
    """Minimum average correlation energy, ``D^-1 X (X^+ D^-1 X)^-1 u`` with u = 1 (Long et al., eq. 3)."""
    return otsdf(spectra, 0, zero_aliasing)


def otsdf(spectra: Array, noise: NonNegative = 1e-3, zero_aliasing: Flag = False) -> Array:
    """Optimal trade-off SDF: MACE with ``D + noise * mean(D)``, which tolerates white noise."""
    return peaking_at_one(spectra, lambda each: with_noise(mean_power(each), noise), zero_aliasing)


def minace(spectra: Array, noise: NonNegative = 1e-3, zero_aliasing: Flag = False) -> Array:
    """MACE with ``max(|X_1|^2, ..., |X_n|^2, noise * mean(D))`` for ``D`` (Ravichandran and Casasent 1992)."""
    return peaking_at_one(spectra, lambda each: _envelope(each, noise), zero_aliasing)


def mach(spectra: Array) -> Array:
    """Maximum average correlation height, ``m / S`` (Long et al., eq. 4). Matched, for one image."""
    mean = matched(spectra)
    return mean / floored(similarity(spectra, mean), own_power(mean[None]) / pixels_in(mean))


def umace(spectra: Array) -> Array:
    """Unconstrained MACE, ``m / D`` (Long et al., eq. 6)."""
    power = mean_power(spectra)
    return matched(spectra) / floored(power, power)


@_some_weight
def optimal_tradeoff(
    spectra: Array, alpha: NonNegative = 0.5, beta: NonNegative = 0.5, gamma: NonNegative = 1.0
) -> Array:
    """OT as printed, ``m / (alpha + beta D + gamma S)`` (Long et al., eq. 8).

    The balance of its terms depends on the intensity scale and the image size, and ``S`` is at most
    ``D / pixels``, so gamma does next to nothing.
    """
    mean, power = matched(spectra), mean_power(spectra)
    return mean / floored(alpha + beta * power + gamma * similarity(spectra, mean), power)


@_some_weight
def scaled_tradeoff(
    spectra: Array, alpha: NonNegative = 0.5, beta: NonNegative = 0.5, gamma: NonNegative = 1.0
) -> Array:
    """OT with ``D`` and ``S`` each scaled to mean 1, so that the three weights are comparable."""
    mean, power = matched(spectra), mean_power(spectra)
    spread = floored(similarity(spectra, mean), power / pixels_in(mean))
    power = floored(power, power)
    return mean / (alpha + beta * power / power.mean() + gamma * spread / spread.mean())


def mosse(spectra: Array, sigma: NonNegative = 2.0, noise: NonNegative = 1e-5, zero_aliasing: Flag = False) -> Array:
    """The least-squares filter whose planes are a Gaussian ``G``: ``G m / D`` (Bolme et al. 2010)."""
    seen = padded_spectra(spectra) if zero_aliasing else spectra
    wanted, cost = _gaussian(seen, sigma) * matched(seen), with_noise(mean_power(seen), noise)
    if not zero_aliasing:
        return wanted / cost
    pull = fft.ifft2(wanted).real[None, ..., : spectra.shape[-2], : spectra.shape[-1]]
    return fft.fft2(TemplateCost(cost, spectra.shape).solve(pull)[0]).astype(spectra.dtype)


def asef(spectra: Array, sigma: NonNegative = 2.0, noise: NonNegative = 1e-5) -> Array:
    """The mean of the exact filters ``G X / |X|^2`` of the single images (Bolme et al. 2009)."""
    power = over_channels(squared(spectra))
    floors = max(noise, EMPTY) * power.mean(axis=(-2, -1), keepdims=True)
    power += np.where(floors > 0, floors, 1)
    return _gaussian(spectra, sigma) * matched(spectra * np.reciprocal(power, out=power))


FILTERS: dict[str, Design] = {
    "matched": matched,
    "pof": phase_only,
    "bpof": binary_phase_only,
    "mace": mace,
    "otsdf": otsdf,
    "mach": mach,
    "umace": umace,
    "ot": optimal_tradeoff,
    "ot_scaled": scaled_tradeoff,
    "mosse": mosse,
    "asef": asef,
    "ecp_sdf": ecp_sdf,
    "mvsdf": mvsdf,
    "minace": minace,
    "composite_pof": composite_phase_only,
    "segmented_pof": segmented_phase_only,
}


def _phases(spectra: Array) -> Array:
    """Each spectrum of a stack over its own modulus, and zero at an empty frequency."""
    power = squared(spectra)
    is_full = power > EMPTY * power.mean(axis=(-2, -1), keepdims=True)
    return spectra * (is_full / np.sqrt(np.where(is_full, power, 1)))


def _markov_noise(spectra: Array, rho: float) -> Array:
    """The power spectrum of noise whose pixels are correlated by `rho` to the power of their distance on each axis."""
    down, across = (1 + rho**2 - 2 * rho * np.cos(2 * np.pi * np.fft.fftfreq(side)) for side in spectra.shape[-2:])
    return ((1 - rho**2) ** 2 / np.outer(down, across)).astype(spectra.real.dtype)


def _envelope(spectra: Array, noise: float) -> Cost:
    """MINACE's cost. Matrices have no maximum, so with channels it is ``D`` raised to the strongest image's power."""
    power, each = mean_power(spectra), squared(spectra)
    each = each.mean(axis=1) if each.ndim == 4 else each
    highest, mean = each.max(axis=0), each.mean(axis=0)
    shortfall = np.maximum(noise * mean.mean() - highest, 0)
    return floored(power * (highest / np.where(mean > 0, mean, 1)) + shortfall, power)


def _gaussian(spectra: Array, sigma: float) -> Array:
    """The spectrum of a Gaussian of `sigma` pixels at the origin."""
    down, across = (np.exp(-2 * (np.pi * sigma * np.fft.fftfreq(side)) ** 2) for side in spectra.shape[-2:])
    return np.outer(down, across).astype(spectra.real.dtype)
