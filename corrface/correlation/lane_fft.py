"""The extremes of correlation planes, by an inverse FFT that never assembles a plane.

A library FFT must put its output in order and write it to memory. A maximum needs neither: the transforms
here run in place and leave their output shuffled, 16 columns or 32 rows at a time, and rows are reduced
while they are in cache.
"""

from functools import cache

import numpy as np

from corrface.correlation.jit import lean_kernel
from corrface.correlation.lanes import (
    LANES,
    conjugate,
    larger,
    load,
    load_complex,
    smaller,
    store,
    times_conjugate,
    times_i,
    transpose,
    zero_lanes,
)
from corrface.correlation.stacks import Array

Plan = tuple[Array, Array]
Spaces = tuple[Array, Array, Array, Array]
_FIFTHS = tuple(np.exp(2j * np.pi * np.arange(5) / 5).tolist())


@cache
def plan_transform(length: int) -> Plan:
    """The radices of a transform, and the roots of unity ``exp(2 pi i k / length)``."""
    radices, rest = [], length
    for radix in (4, *range(2, length + 1)):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    roots = np.exp(2j * np.pi * np.arange(length) / length)
    return np.array(radices, np.intp), roots.astype(np.complex64)


@lean_kernel
def _times(values: Array, factor: complex) -> Array:
    return values * factor.real + times_i(values) * factor.imag


@lean_kernel
def _twiddled(values: Array, roots: Array, turn: int) -> Array:
    return _times(values, roots[np.uintp(turn)]) if turn else values


@lean_kernel
def _radix_2(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b = load(data, at), load(data, at + step)
    store(data, at, a + b)
    store(data, at + step, _twiddled(a - b, roots, turn))


@lean_kernel
def _radix_3(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b, c = load(data, at), load(data, at + step), load(data, at + 2 * step)
    even, odd = a - (b + c) * 0.5, times_i(b - c) * 0.75**0.5
    store(data, at, a + (b + c))
    store(data, at + step, _twiddled(even + odd, roots, turn))
    store(data, at + 2 * step, _twiddled(even - odd, roots, 2 * turn))


@lean_kernel
def _radix_4(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b = load(data, at), load(data, at + step)
    c, d = load(data, at + 2 * step), load(data, at + 3 * step)
    store(data, at, (a + c) + (b + d))
    store(data, at + step, _twiddled((a - c) + times_i(b - d), roots, turn))
    store(data, at + 2 * step, _twiddled((a + c) - (b + d), roots, 2 * turn))
    store(data, at + 3 * step, _twiddled((a - c) - times_i(b - d), roots, 3 * turn))


@lean_kernel
def _radix_5(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b, c = load(data, at), load(data, at + step), load(data, at + 2 * step)
    d, e = load(data, at + 3 * step), load(data, at + 4 * step)
    store(data, at, a + (b + e) + (c + d))
    for k, near, far in ((1, _FIFTHS[1], _FIFTHS[2]), (2, _FIFTHS[2], _FIFTHS[4])):
        even, odd = a + (b + e) * near.real + (c + d) * far.real, times_i((b - e) * near.imag + (c - d) * far.imag)
        store(data, at + k * step, _twiddled(even + odd, roots, k * turn))
        store(data, at + (5 - k) * step, _twiddled(even - odd, roots, (5 - k) * turn))


@lean_kernel
def _radix_odd(data: Array, at: int, step: int, roots: Array, turn: int, radix: int, spare: Array) -> None:
    """A direct transform of prime length. Opposite inputs share a cosine and a sine, as do outputs."""
    first = total = load(data, at)
    for j in range(1, radix // 2 + 1):
        a, b = load(data, at + j * step), load(data, at + (radix - j) * step)
        store(spare, 2 * j - 1, a + b)
        store(spare, 2 * j, times_i(a - b))
        total = total + (a + b)
    store(data, at, total)
    unit = len(roots) // radix
    for k in range(1, radix // 2 + 1, 2):
        twin = min(k + 1, radix // 2)  # two outputs at a time share their loads
        even = twin_even = first
        odd = twin_odd = first * 0.0
        angle = twin_angle = 0
        for j in range(1, radix // 2 + 1):
            angle, twin_angle = _wrapped(angle + k * unit, len(roots)), _wrapped(twin_angle + twin * unit, len(roots))
            sums, differences = load(spare, 2 * j - 1), load(spare, 2 * j)
            root, twin_root = roots[np.uintp(angle)], roots[np.uintp(twin_angle)]
            even, odd = even + sums * root.real, odd + differences * root.imag
            twin_even, twin_odd = twin_even + sums * twin_root.real, twin_odd + differences * twin_root.imag
        for place, cosines, sines in ((k, even, odd), (twin, twin_even, twin_odd)):
            store(data, at + place * step, _twiddled(cosines + sines, roots, place * turn))
            store(data, at + (radix - place) * step, _twiddled(cosines - sines, roots, (radix - place) * turn))


@lean_kernel
def _wrapped(angle: int, full_turn: int) -> int:
    return angle - full_turn if angle >= full_turn else angle


@lean_kernel
def _inverse_shuffled(data: Array, start: int, plan: Plan, spare: Array) -> None:
    """The unscaled inverse FFT of the values from `start` on, by decimation in frequency."""
    radices, roots = plan
    span = len(roots)
    for radix in radices:
        step, blocks = span // radix, len(roots) // span
        for offset in range(step):
            turn, places = offset * blocks, range(start + offset, start + len(roots), span)
            if radix == 4:
                for at in places:
                    _radix_4(data, at, step, roots, turn)
            elif radix == 2:
                for at in places:
                    _radix_2(data, at, step, roots, turn)
            elif radix == 3:
                for at in places:
                    _radix_3(data, at, step, roots, turn)
            elif radix == 5:
                for at in places:
                    _radix_5(data, at, step, roots, turn)
            else:
                for at in places:
                    _radix_odd(data, at, step, roots, turn, radix, spare)
        span = step


@lean_kernel
def normalise(spectra: Array, values: Array, power: Array, constants: Array, scales: Array) -> None:
    """Split half spectra (n, height, columns) into constant terms, scales, and the rest with its power.

    `values` has shape (n, columns / 16, height, 2, 16).
    """
    count, height, columns = spectra.shape
    for k in range(count):
        constants[k], spectra[k, 0, 0] = spectra[k, 0, 0].real, 0
        bits, largest = spectra[k].view(np.int32), np.int32(0)
        for y in range(height):
            for x in range(2 * columns):  # magnitudes sort as their bits do, and that vectorises
                largest = max(largest, np.int32(bits[y, x] & 0x7FFFFFFF))
        scales[k] = np.int32(largest).view(np.float32)
        if scales[k] < max(1e-6 * abs(constants[k]), 1e-37):  # a constant image, but for the transform's rounding
            scales[k] = 0
        shrink = np.float32(1 / scales[k] if scales[k] else 0)
        for y in range(height):
            for block in range(values.shape[1]):
                first = (k * height + y) * columns + block * LANES
                value = load_complex(spectra, first, columns - block * LANES) * shrink
                store(values, (k * values.shape[1] + block) * height + y, value)
            for x in range(columns):
                power[k, y, x] = (spectra[k, y, x].real * shrink) ** 2 + (spectra[k, y, x].imag * shrink) ** 2


@lean_kernel
def _extremes(probe: Array, filter_: Array, plans: tuple[Plan, Plan], spaces: Spaces, out: Array) -> None:
    (down, across), (work, tile, row, spare) = plans, spaces
    blocks, height, width, pitch = len(probe), len(down[1]), len(across[1]), work.shape[1]
    for block in range(blocks):
        for y in range(height):
            at = block * height + y
            store(work, block * pitch + y, times_conjugate(load(probe, at), load(filter_, at)))
        _inverse_shuffled(work, block * pitch, down, spare)

    # The mean is zero, so zero lies between the extremes, and the empty rows past the last do no harm.
    highest = lowest = load(work, 0) * 0.0
    for top in range(0, height, 2 * LANES):
        # Two real rows make one complex transform, as its real and imaginary parts.
        for block in range(blocks):
            transpose(work, block * pitch + top, tile, 0)
            transpose(work, block * pitch + top + LANES, tile, LANES)
            for lane in range(min(LANES, width // 2 + 1 - block * LANES)):
                a, b, column = load(tile, lane), load(tile, LANES + lane), block * LANES + lane
                store(row, width - column, conjugate(a) + times_i(conjugate(b)))
                store(row, column, a + times_i(b))
        _inverse_shuffled(row, 0, across, spare)
        for x in range(width):
            highest, lowest = larger(highest, load(row, x)), smaller(lowest, load(row, x))
    store(tile, 0, highest)
    store(tile, 1, lowest)
    for part in range(2):
        for lane in range(LANES):
            out[0], out[1] = max(out[0], tile[0, part, lane]), min(out[1], tile[1, part, lane])


@lean_kernel
def plane_extremes(probes: Array, filters: Array, plans: tuple[Plan, Plan], spaces: Spaces, out: Array) -> None:
    """Set the zeros `out[i, j]` to the maximum and minimum of the unscaled ``irfft2(probes[i] * conj(filters[j]))``.

    The spectra are as `normalise` leaves them.
    """
    for j in range(len(filters)):
        for i in range(len(probes)):
            _extremes(probes[i], filters[j], plans, spaces, out[i, j])


def make_spaces(height: int, width: int) -> Spaces:
    """Scratch memory for `plane_extremes`."""
    # An odd pitch keeps the blocks of columns from competing for the same cache sets.
    work = zero_lanes(width // 2 // LANES + 1, -(-height // (2 * LANES)) * 2 * LANES + 1)
    return work, zero_lanes(2 * LANES), zero_lanes(width + 1), zero_lanes(max(height, width))
