"""The search's filters, stored so that a probe meets many at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrface.mccf.describe import ORIENTATIONS
from corrface.simd.jit import inlined_kernel, kernel
from corrface.simd.lanes import LANES, as_floats, larger, load, plus, plus_pair_products, store, zero, zero_lanes
from corrface.stacks import Array

_LEVELS = 2**15 - 1  # to 1, which no number of a spectrum of unit energy passes
_GROUP = 32  # filters side by side: a whole number of lane values on any processor, so that a model file can move
_PITCH = _GROUP // (2 * LANES)  # lane values to a group
_CHANNELS = ORIENTATIONS // 2
_TURNS = np.array([1, -1j], np.complex64)  # of a probe, for the real and the imaginary part of its products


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

        Only shifts within reach are wanted, so the inverse transform is a few sums of the waves `down` and `across`.
        """
        pairs = self.pairs if chosen is None else _regrouped(self.pairs.reshape(len(self.pairs), -1, _GROUP), chosen)
        by_view = probe.transpose(3, 0, 1, 2)[..., None]
        peaks = np.empty((len(by_view), len(pairs) * _GROUP), np.float32)
        room = zero_lanes(1 + len(by_view), 4 * max(down.shape[1], len(down) * across.shape[1]))
        _fill_peaks(pairs.reshape(len(pairs), -1), _as_pairs(by_view * _TURNS), down, across, room, peaks)
        return peaks / _LEVELS**2

    def products(self, probe: Array, views: Array, chosen: Array) -> Array:
        """The spectrum of the plane of view `views[k]` with filter `chosen[k]`: (k, y, x frequencies)."""
        return _products(probe.transpose(3, 0, 1, 2).copy(), views, self.pairs.view(np.int16), chosen)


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
def _products(probe: Array, views: Array, parts: Array, chosen: Array) -> Array:
    _, width, height, _ = probe.shape
    products = np.empty((len(chosen), height, width), np.complex64)
    for k in range(len(chosen)):
        view, group, place = probe[views[k]], parts[chosen[k] // _GROUP], np.uintp(chosen[k] % _GROUP * 2)
        for x, y in np.ndindex(width, height):
            real = imaginary = np.float32(0)
            for channel in range(_CHANNELS):
                z = view[x, y, channel]
                a, b = np.float32(group[x, y, channel, place]), np.float32(group[x, y, channel, place + np.uintp(1)])
                real, imaginary = real + z.real * a + z.imag * b, imaginary + z.imag * a - z.real * b
            products[k, y, x] = complex(real, imaginary) * (1 / _LEVELS)
    return products


@kernel
def _fill_peaks(pairs: Array, views: Array, down: Array, across: Array, room: Array, peaks: Array) -> None:
    """A shift and its opposite have the same cosines and opposite sines, so four shifts share each four sums."""
    folded, halfway, width = room[0], room[1:], views.shape[1]
    for value in range(len(pairs) * _PITCH):
        filters = pairs[value // _PITCH]
        for x in range(width):  # outside the views, so that all of them find these filters in the nearest cache
            for view in range(len(views)):
                _fold(filters, x * views.shape[2] * _CHANNELS * _PITCH + value % _PITCH, views[view, x], folded)
                for shift in range(len(down)):
                    a, b, c, d = _four_sums(folded, 0, down[shift])
                    # `a` and `d` make the real part at this shift and its opposite, and so meet the cosines across.
                    _store_four(halfway[view], shift * width + x, (a, d, b, c))
        for view in range(len(views)):
            highest = plus(zero(), -np.inf)
            for shift in range(len(down)):
                for sideways in range(len(across)):
                    # With p and q the signs of the two shifts, the plane is a - p b - q (c + p d).
                    a, b, c, d = _four_sums(halfway[view], shift * width, across[sideways])
                    highest = larger(highest, larger(a + b + _size(c - d), a - b + _size(c + d)))
            store(peaks[view], value, highest)


@inlined_kernel
def _fold(filters: Array, first: int, probe: Array, folded: Array) -> None:
    """For each y frequency, the complex sum of its product and its opposite's, and then their complex difference."""
    real, imaginary = _product(filters, first, probe[0])
    _store_four(folded, 0, (real, imaginary, zero(), zero()))
    for y in range(1, len(probe) // 2 + 1):
        opposite = len(probe) - y
        a, b = _product(filters, first + y * _CHANNELS * _PITCH, probe[np.uintp(y)])
        c, d = _product(filters, first + opposite * _CHANNELS * _PITCH, probe[np.uintp(opposite)])
        _store_four(folded, y, (a + c, b + d, a - c, b - d))


@inlined_kernel
def _product(filters: Array, first: int, probe: Array) -> tuple[Any, Any]:
    """At one frequency, and summed over the channels: the real parts and the imaginary ones."""
    real = imaginary = zero()
    for channel in range(_CHANNELS):
        each = load(filters, first + channel * _PITCH)
        real = plus_pair_products(real, each, probe[channel, 0])
        imaginary = plus_pair_products(imaginary, each, probe[channel, 1])
    return as_floats(real), as_floats(imaginary)


@inlined_kernel
def _store_four(target: Array, at: int, values: tuple[Any, ...]) -> None:
    for place, value in enumerate(values):
        store(target, 4 * at + place, value)


@inlined_kernel
def _four_sums(source: Array, start: int, waves: Array) -> tuple[Any, Any, Any, Any]:
    """Over the frequencies, which have four values each: the first two times the cosines, and the rest the sines."""
    a = b = c = d = zero()
    for k in range(len(waves)):
        at, cosine, sine = 4 * (start + k), waves[k, 0], waves[k, 1]
        a, b = a + load(source, at) * cosine, b + load(source, at + 1) * cosine
        c, d = c + load(source, at + 2) * sine, d + load(source, at + 3) * sine
    return a, b, c, d


@inlined_kernel
def _size(value: Any) -> Any:
    return larger(value, zero() - value)
