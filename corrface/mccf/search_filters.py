"""The search's filters, stored so that a probe meets many at once."""

from dataclasses import dataclass

import numpy as np

from corrface.simd.jit import inlined_kernel, kernel
from corrface.simd.lanes import LANES, as_floats, larger, load, plus, plus_pair_products, store, zero, zero_lanes
from corrface.stacks import Array

_LEVELS = 2**15 - 1  # to 1, which no number of a spectrum of unit energy passes
_GROUP = 32  # filters side by side: a whole number of lane values on any processor, so that a model file can move
_WIDTH = 2 * LANES


@dataclass(frozen=True)
class Filters:
    """Spectra of unit energy. Each number is a real and an imaginary part, in 16 bits each."""

    pairs: Array  # (groups, x frequencies, y frequencies, channels, _GROUP)
    count: int

    @classmethod
    def of(cls, spectra: Array) -> Filters:
        """From shape (x frequencies, y frequencies, channels, n)."""
        pairs = np.pad(_as_pairs(spectra), [(0, 0)] * 3 + [(0, -spectra.shape[3] % _GROUP)])
        return cls(np.moveaxis(pairs.reshape(*pairs.shape[:3], -1, _GROUP), 3, 0).copy(), spectra.shape[3])

    def peaks(self, probe: Array, chosen: Array | None, down: Array, across: Array) -> Array:
        """The highest correlation of each view of the probe with each chosen filter, or all: (views, n or more).

        Only shifts within reach are wanted, so the inverse transform is the two small real matrices.
        """
        pairs = self.pairs if chosen is None else _regrouped(self.pairs.reshape(len(self.pairs), -1, _GROUP), chosen)
        views = np.stack([_as_pairs(probe), _as_pairs(-1j * probe)], axis=-1)
        peaks = np.empty((probe.shape[3], len(pairs) * _GROUP), np.float32)
        room = zero_lanes(3, down.shape[1] + len(down) * across.shape[1] + len(across))
        _fill_peaks(pairs.reshape(len(pairs), -1), np.moveaxis(views, 3, 0).copy(), down, across, room, peaks)
        return peaks / _LEVELS**2

    def products(self, probe: Array, views: Array, chosen: Array) -> Array:
        """The spectrum of the plane of view `views[k]` with filter `chosen[k]`: (k, y, x frequencies)."""
        pairs = np.ascontiguousarray(self.pairs[chosen // _GROUP, ..., chosen % _GROUP])
        filters = pairs.view(np.int16).astype(np.float32).view(np.complex64)
        return np.einsum("kxyc,kxyc->kyx", np.moveaxis(probe, 3, 0).copy()[views], filters.conj()) / _LEVELS


def _as_pairs(spectra: Array) -> Array:
    parts = np.ascontiguousarray(spectra, np.complex64).view(np.float32)
    return np.rint(parts * _LEVELS).astype(np.int16).view(np.int32)


@kernel
def _regrouped(pairs: Array, chosen: Array) -> Array:
    groups = np.zeros((-(-len(chosen) // _GROUP), pairs.shape[1], _GROUP), np.int32)
    for place in range(len(chosen)):
        source, target = pairs[chosen[place] // _GROUP], groups[place // _GROUP]
        for number in range(len(source)):
            target[number, np.uintp(place % _GROUP)] = source[number, np.uintp(chosen[place] % _GROUP)]
    return groups


@kernel
def _fill_peaks(pairs: Array, views: Array, down: Array, across: Array, room: Array, peaks: Array) -> None:
    _, width, height, channels, _ = views.shape
    column, halfway, row, shifts, pitch = room[0], room[1], room[2], len(down) // 2, _GROUP // _WIDTH
    for value in range(len(pairs) * pitch):
        filters = pairs[value // pitch]
        for view in range(len(views)):
            for x in range(width):
                for y in range(height):
                    real = imaginary = zero()
                    for channel in range(channels):
                        each = load(filters, ((x * height + y) * channels + channel) * pitch + value % pitch)
                        real = plus_pair_products(real, each, views[view, x, y, channel, 0])
                        imaginary = plus_pair_products(imaginary, each, views[view, x, y, channel, 1])
                    store(column, 2 * y, as_floats(real))
                    store(column, 2 * y + 1, as_floats(imaginary))
                _multiply(down, column, 0, 1, halfway, 2 * shifts * x)
            highest = plus(zero(), -np.inf)
            for shift in range(shifts):
                _multiply(across, halfway, shift, shifts, row, 0)
                for place in range(len(across)):
                    highest = larger(highest, load(row, place))
            store(peaks[view], value, highest)


@inlined_kernel
def _multiply(matrix: Array, source: Array, start: int, step: int, target: Array, at: int) -> None:
    """A matrix times the values of `source` from `start` on, `step` apart. Five rows share each load."""
    last = len(matrix) - 1
    for first in range(0, len(matrix), 5):
        rows = first, min(first + 1, last), min(first + 2, last), min(first + 3, last), min(first + 4, last)
        a, b, c, d, e = matrix[rows[0]], matrix[rows[1]], matrix[rows[2]], matrix[rows[3]], matrix[rows[4]]
        p = q = r = s = t = zero()
        for k in range(matrix.shape[1]):
            value = load(source, start + k * step)
            p, q, r, s, t = p + value * a[k], q + value * b[k], r + value * c[k], s + value * d[k], t + value * e[k]
        for place, total in ((rows[0], p), (rows[1], q), (rows[2], r), (rows[3], s), (rows[4], t)):
            store(target, at + place, total)
