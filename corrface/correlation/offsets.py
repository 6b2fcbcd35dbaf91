"""Planes with a constant added: MMCF's bias, and the terms that make DCCF's plane a distance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrface.correlation.bank import Bank
from corrface.correlation.costs import over_channels, pixels_in, squared
from corrface.correlation.peaks import Summary
from corrface.correlation.planes import spectra_of
from corrface.correlation.streaming import PlaneSource, Transform
from corrface.stacks import Array


class OffsetBank(PlaneSource):
    """`biases` and `penalty` are as in `joint.Filters`."""

    def __init__(self, bank: Bank, biases: Array, penalty: Array | None) -> None:
        self.bank, self.biases, self.penalty = bank, biases, penalty
        self.shape, self.count = bank.shape, bank.count

    def offsets(self, images: Array) -> Array:
        """Of shape (n_images, n_filters)."""
        energies = np.zeros(len(images))
        if self.penalty is not None:
            power = squared(over_channels(spectra_of(images) * self.penalty.conj()))
            energies = power.reshape(len(images), -1).sum(axis=1, dtype=np.float64) / pixels_in(images)
        return self.biases - energies[:, None]

    def transform(self, batch: int) -> Transform:
        return _OffsetTransform(self, self.bank.transform(batch))


@dataclass
class _OffsetTransform:
    bank: OffsetBank
    inner: Any

    def spectra(self, images: Array) -> Any:
        return self.inner.spectra(images), self.bank.offsets(images)

    def planes(self, probes: Any, part: slice) -> Array:
        return self.inner.planes(probes[0], part) + probes[1][:, part, None, None].astype(np.float32)

    def summaries(self, probes: Any, with_fall: bool) -> Summary:
        summary = self.inner.summaries(probes[0], with_fall)
        return summary._replace(mean=summary.mean + probes[1])
