"""Designs that see every subject, and so make all their filters at once.

Each takes a `Gallery`. ``T = D + noise * mean(D)`` is the cost of `otsdf`, here over the images of all subjects.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from corrface.correlation.costs import (
    Cost,
    as_pairs,
    floored,
    mean_power,
    over_channels,
    own_power,
    pixels_in,
    times,
    whitening,
    with_noise,
)
from corrface.correlation.kernel_bank import KernelBank, gaussian_kernel
from corrface.correlation.planes import ratio, spectra_of
from corrface.correlation.solvers import TemplateCost, linear_shape
from corrface.parameters import Flag, NonNegative, Positive
from corrface.stacks import Array, Stack, as_float
from corrface.threads import slices, thread_count, thread_map

_TRANSFORMS_AT_ONCE = 16  # few enough to stay in the cache
_PRODUCTS_AT_ONCE = 256  # enough for a matrix product to reach its speed
_MARGIN_TOLERANCE = 1e-4
_LEAST_VARIANCE = 1e-6  # of the energy; any less is rounding


@dataclass(frozen=True)
class Gallery:
    """The training images, not yet loaded, and each one's subject as a number from 0."""

    images: Stack
    labels: Array

    @property
    def is_own(self) -> Array:
        """Of shape (n_images, n_subjects)."""
        return np.equal.outer(self.labels, np.arange(self.labels.max() + 1))

    def each(self, work: Callable[[Array], Any], parts: list[Any]) -> Iterator[Any]:
        """`work` on some of the images at a time, in order, with only a result a thread in memory."""
        for some in slices(len(parts), thread_count()):
            yield from thread_map(lambda rows: work(as_float(self.images[rows])), parts[some])

    def each_subject(self, work: Callable[[Array], Any]) -> Iterator[Any]:
        return self.each(work, [np.flatnonzero(own) for own in self.is_own.T])


class Filters(NamedTuple):
    """Whole spectra, one a subject, with what is added to each one's planes."""

    spectra: Array
    biases: Array | None = None
    penalty: Array | None = None  # a filter: the energy of a probe's plane under it is taken off all its planes


def dccf(gallery: Gallery, noise: NonNegative = 1e-3) -> Filters:
    """Distance classifier correlation filter (Mahalanobis, Kumar and Sims 1996).

    One filter ``h`` best parts the subjects' means: the leading eigenvector of ``S^-1 M``, with ``M`` their scatter.
    Subject k's plane is minus the squared distance between the shifted probe and ``m_k``, both filtered by ``h``.
    """

    def moments(images: Array) -> tuple[Array, Cost]:
        spectra = spectra_of(images)
        mean = spectra.mean(axis=0)
        return mean, mean_power(spectra - mean)

    each_mean = []
    spread: Cost = 0
    for mean, own_spread in gallery.each_subject(moments):
        each_mean.append(mean)
        spread = spread + own_spread
    means = np.array(each_mean)
    whitened, unwhitened = whitening(floored(spread + noise * spread.mean(), own_power(means)))
    apart = as_pairs(whitened(means - means.mean(axis=0)))
    apart = ratio(apart, abs(apart).max())
    leading = np.linalg.eigh(apart @ apart.T)[1][:, -1] @ apart
    h = unwhitened(leading.view(means.dtype).reshape(means.shape[1:]))
    h = ratio(h, abs(h).max())
    filtered = over_channels(means * h.conj())
    energies = _energies(filtered)
    # The unit of distance is free. The filtered images' variance is the one that changes least from fold to fold.
    within = (h.conj() * times(spread, h)).real.sum(dtype=np.float64) / len(means) / pixels_in(means)
    variance = within + _energies(filtered - filtered.mean(axis=0)).mean()
    scale = float(ratio(np.ones(()), max(variance, _LEAST_VARIANCE * energies.mean())))
    return Filters(2 * scale * h * filtered, -scale * energies, scale**0.5 * h)


def _energies(spectra: Array) -> Array:
    return np.square(abs(spectra), dtype=np.float64).reshape(len(spectra), -1).sum(axis=1) / pixels_in(spectra)


def mmcf(gallery: Gallery, noise: NonNegative = 0.1, C: Positive = 10.0, zero_aliasing: Flag = False) -> Filters:
    """Maximum margin correlation filter (Rodriguez et al. 2013).

    It minimises ``h' T h / 2 + C sum(slack)``, with ``x' h + b`` at least ``1 - slack`` for the subject's images and
    at most ``slack - 1`` for the others. ``T`` is scaled so that the mean of ``x' T^-1 x`` is 1.
    """
    from sklearn.svm import SVC

    _, duals, gram = _dual_problem(gallery, noise, zero_aliasing)

    def widest_margin(is_own: Array) -> tuple[Array, float]:
        machine, weights = SVC(C=C, kernel="precomputed", tol=_MARGIN_TOLERANCE).fit(gram, is_own), np.zeros(len(gram))
        weights[machine.support_] = machine.dual_coef_[0]
        return weights, machine.intercept_[0]

    weights, biases = zip(*thread_map(widest_margin, gallery.is_own.T, "filters"), strict=True)
    return Filters(_combined(np.array(weights), duals), np.array(biases))


def cfa(gallery: Gallery, noise: NonNegative = 0.1, ridge: Positive = 1e-4, zero_aliasing: Flag = False) -> Filters:
    """Class-dependence feature analysis (Xie, Savvides and Kumar 2005).

    ``T^-1 X (X^+ T^-1 X + ridge)^-1 u``: the OTSDF that gives 1 for the subject's images, and 0 for all the others.
    """
    _, duals, gram = _dual_problem(gallery, noise, zero_aliasing)
    return Filters(_combined(_interpolating(gram, ridge, gallery.is_own), duals))


def kcfa(gallery: Gallery, noise: NonNegative = 0.1, ridge: Positive = 1e-4, sigma: Positive = 1.0) -> KernelBank:
    """Kernel CFA (Xie, Savvides and Kumar 2005), with a Gaussian kernel on whitened images of length 1."""
    cost, duals, gram = _dual_problem(gallery, noise, zero_aliasing=False)
    shrinks = ratio(np.ones(1), np.sqrt(np.maximum(gram.diagonal(), 0)))
    gram *= shrinks
    gram *= shrinks[:, None]
    np.multiply(duals.T, shrinks.astype(np.float32), out=duals.T)
    return KernelBank(duals, _interpolating(gaussian_kernel(gram, sigma), ridge, gallery.is_own), cost, sigma)


def _dual_problem(gallery: Gallery, noise: float, zero_aliasing: bool) -> tuple[TemplateCost, Array, Array]:
    """``T``, the templates ``T^-1 x`` and the Gram matrix ``x' T^-1 x``, scaled to a mean diagonal of 1."""
    shape, parts = gallery.images.shape, slices(len(gallery.images), _TRANSFORMS_AT_ONCE)
    plane = linear_shape(shape) if zero_aliasing else shape[-2:]
    power: Cost = sum(gallery.each(lambda images: mean_power(fft.fft2(images, plane)) * len(images), parts))
    cost = TemplateCost(with_noise(power / shape[0], noise), shape, zero_aliasing)

    duals, gram = np.empty(shape, np.float32), np.empty((shape[0], shape[0]))
    for rows, solved in zip(parts, gallery.each(cost.solve, parts), strict=True):
        duals[rows] = solved

    def fill(rows: slice) -> None:
        images = as_float(gallery.images[rows]).reshape(rows.stop - rows.start, -1)
        products = images @ duals[: rows.stop].reshape(rows.stop, -1).T
        gram[rows, : rows.stop], gram[: rows.start, rows] = products, products[:, : rows.start].T
        gram[rows, rows] = (products[:, rows] + products[:, rows].T) / 2

    thread_map(fill, slices(shape[0], _PRODUCTS_AT_ONCE), "products of images")
    scale = float(gram.diagonal().mean()) or 1.0
    duals /= scale
    gram /= scale
    cost.cost = cost.cost * scale
    return cost, duals, gram


def _interpolating(gram: Array, ridge: float, is_own: Array) -> Array:
    """The images' weights in each subject's filter, of shape (n_subjects, n_images). It overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += ridge
    return np.linalg.solve(gram, is_own.astype(np.float64)).T


def _combined(weights: Array, duals: Array) -> Array:
    return fft.fft2(np.tensordot(weights.astype(np.float32), duals, 1))
