"""The fast transform, for filters whose planes are real."""

import threading
from typing import NamedTuple

import numpy as np

from corrface.correlation.lane_channels import fill_summed_planes, fill_summed_summaries
from corrface.correlation.lane_planes import STRIP, fill_planes, make_workbench, pack_images, unpack_spectra
from corrface.correlation.lane_summaries import WORTH_BOUNDING, fill_summaries, make_ceilings
from corrface.correlation.peaks import Summary
from corrface.correlation.planes import ratio, zero_padded
from corrface.simd.lanes import LANES, zero_lanes
from corrface.stacks import Array, as_float, read_only
from corrface.threads import slices

_PACKED_AT_ONCE = 2**15  # frequencies: what stays in cache


class Spectra(NamedTuple):
    """Spectra as the kernels take them: each is `constant` at zero frequency, and `scale * packed` elsewhere."""

    packed: Array
    constants: Array
    scales: Array

    def take(self, part: slice) -> Spectra:
        return Spectra(*(field[part] for field in self))


def pack_filters(filters: Array) -> Spectra:
    """From filters as `design_filter` gives them, of shape (n, height // 2 + 1, width), or with channels."""
    if filters.ndim == 4:
        return _joined(pack_filters(filters.reshape(-1, *filters.shape[2:])), filters.shape[1])
    count, rows, width = filters.shape
    packed, scales = zero_lanes(count, -(-rows // LANES), width), np.empty(count)
    for part in slices(count, _PACKED_AT_ONCE // (rows * width)):
        rest = np.zeros((part.stop - part.start, packed.shape[1] * LANES, width), np.complex64)
        rest[:, :rows], rest[:, 0, 0] = filters[part], 0
        parts = rest.view(np.float32)
        scales[part] = largest = abs(parts).max(axis=(1, 2))
        parts = ratio(parts, largest[:, None, None])
        packed[part] = parts.reshape(len(rest), -1, LANES, width, 2).transpose(0, 1, 3, 4, 2)
    return Spectra(packed, filters[:, 0, 0].real.astype(np.float64), scales)


def whole_spectra(images: Array) -> Array:
    """``fft2`` of float32 images."""
    height, width = images.shape[-2:]
    flat, bench = read_only(images.reshape(-1, height, width)), make_workbench(height, width)
    packed = zero_lanes(min(max(_PACKED_AT_ONCE // (height * width), 1), len(flat)), len(bench.work), width)
    spectra, constants = np.empty(flat.shape, np.complex64), np.empty(len(flat))
    means, ones = flat.mean(axis=(1, 2)), np.ones(len(flat))
    for part in slices(len(flat), len(packed)):
        pack_images(flat[part], means[part], ones[part], bench, packed, constants[part])
        unpack_spectra(packed, spectra[part])
    spectra[:, 0, 0] = constants + means.astype(np.float64) * height * width
    return spectra.reshape(images.shape)


class CompiledTransform(threading.local):
    """A `Transform` for one channel. Each thread keeps its own memory.

    Getting it for every batch would cost a third of the time.
    """

    def __init__(self, filters: Spectra, shape: tuple[int, ...], batch: int) -> None:
        self.filters, self.shape, self.pixels = filters, shape, shape[0] * shape[1]
        self.bench, self.ceilings = make_workbench(*shape), make_ceilings(shape[1])
        self.packed = zero_lanes(batch, len(self.bench.work), shape[1])

    def spectra(self, images: Array) -> Spectra:
        images = read_only(zero_padded(as_float(images), self.shape))
        high, low = images.max(axis=(1, 2)) / 2, images.min(axis=(1, 2)) / 2
        # A constant image then comes out as exactly zero, with no rounding noise for a measure to amplify.
        middles, scales = high + low, np.where(high - low > 1e-37, high - low, 0).astype(np.float64)
        packed, constants = self.packed[: len(images)], np.empty(len(images))
        pack_images(images, middles, ratio(np.ones(1), scales), self.bench, packed, constants)
        return Spectra(packed, constants * scales + middles.astype(np.float64) * self.pixels, scales)

    def _scales_and_means(self, probes: Spectra, filters: Spectra) -> tuple[Array, Array]:
        scales, means = np.outer(probes.scales, filters.scales), np.outer(probes.constants, filters.constants)
        return scales / self.pixels, means / self.pixels

    def summaries(self, probes: Spectra, with_fall: bool) -> Summary:
        scales, means = self._scales_and_means(probes, self.filters)
        found = np.zeros((*scales.shape, 3))
        self._fill_summaries(probes, not with_fall and self.shape[1] >= WORTH_BOUNDING, found)
        return Summary(
            found[..., 0] * scales, -found[..., 1] * scales, means, np.sqrt(found[..., 2]) * scales, self.pixels
        )

    def planes(self, probes: Spectra, part: slice) -> Array:
        filters = self.filters.take(part)
        scales, means = self._scales_and_means(probes, filters)
        planes = np.empty((*scales.shape, self.shape[0], -(-self.shape[1] // STRIP) * STRIP), np.float32)
        self._fill_planes(probes, filters, scales, means, planes)
        return planes[..., : self.shape[1]]

    def _fill_summaries(self, probes: Spectra, bounded: bool, found: Array) -> None:
        fill_summaries(probes.packed, self.filters.packed, bounded, self.bench, self.ceilings, found)

    def _fill_planes(self, probes: Spectra, filters: Spectra, scales: Array, means: Array, planes: Array) -> None:
        fill_planes(probes.packed, filters.packed, scales, means, self.bench, planes)


class ChannelsTransform(CompiledTransform):
    """The same for several channels, whose products are added before the one inverse transform.

    `packed` and `constants` have an axis for the channels, which share one scale.
    """

    def __init__(self, filters: Spectra, shape: tuple[int, ...], batch: int) -> None:
        super().__init__(filters, shape, batch * filters.packed.shape[1])
        self.total, self.ones = zero_lanes(1, *self.packed.shape[1:3]), zero_lanes(1, *self.packed.shape[1:3])
        self.ones[..., 0, :] = 1

    def spectra(self, images: Array) -> Spectra:
        return _joined(super().spectra(images.reshape(-1, *images.shape[2:])), images.shape[1])

    def _scales_and_means(self, probes: Spectra, filters: Spectra) -> tuple[Array, Array]:
        means = np.vecdot(probes.constants[:, None], filters.constants)
        return np.outer(probes.scales, filters.scales) / self.pixels, means / self.pixels

    def _fill_summaries(self, probes: Spectra, bounded: bool, found: Array) -> None:
        fill_summed_summaries(
            probes.packed, self.filters.packed, self.total, self.ones, bounded, self.bench, self.ceilings, found
        )

    def _fill_planes(self, probes: Spectra, filters: Spectra, scales: Array, means: Array, planes: Array) -> None:
        fill_summed_planes(probes.packed, filters.packed, self.total, self.ones, scales, means, self.bench, planes)


def _joined(spectra: Spectra, channels: int) -> Spectra:
    """Each run of `channels` spectra as one. It rescales `packed` in place."""
    packed, constants, scales = (field.reshape(-1, channels, *field.shape[1:]) for field in spectra)
    largest = scales.max(axis=1)
    packed *= ratio(scales, largest[:, None]).astype(np.float32)[..., None, None, None, None]
    return Spectra(packed, constants, largest)
