"""The extremes of 16 correlation planes at a time, by an inverse FFT that never assembles a plane.

A library FFT must put its output in order and write it to memory. A maximum needs neither: the transforms
here run in place and leave their output shuffled, and each pair of rows is reduced while it is in cache.
"""

from functools import cache

import numpy as np

from corrface.correlation.jit import lean_kernel
from corrface.correlation.lanes import LANES, conjugate, larger, load, smaller, store, times_i
from corrface.correlation.stacks import Array

Plan = tuple[Array, Array]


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
def _radix_2(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b = load(data, at), load(data, at + step)
    store(data, at, a + b)
    store(data, at + step, _times(a - b, roots[turn]))


@lean_kernel
def _radix_3(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b, c = load(data, at), load(data, at + step), load(data, at + 2 * step)
    even, odd = a - (b + c) * 0.5, times_i(b - c) * 0.75**0.5
    store(data, at, a + (b + c))
    store(data, at + step, _times(even + odd, roots[turn]))
    store(data, at + 2 * step, _times(even - odd, roots[2 * turn]))


@lean_kernel
def _radix_4(data: Array, at: int, step: int, roots: Array, turn: int) -> None:
    a, b = load(data, at), load(data, at + step)
    c, d = load(data, at + 2 * step), load(data, at + 3 * step)
    store(data, at, (a + c) + (b + d))
    store(data, at + step, _times((a - c) + times_i(b - d), roots[turn]))
    store(data, at + 2 * step, _times((a + c) - (b + d), roots[2 * turn]))
    store(data, at + 3 * step, _times((a - c) - times_i(b - d), roots[3 * turn]))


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
    for k in range(1, radix // 2 + 1):
        even, odd, angle = first, first * 0.0, 0
        for j in range(1, radix // 2 + 1):
            angle += k * unit
            angle -= len(roots) * (angle >= len(roots))
            even = even + load(spare, 2 * j - 1) * roots[angle].real
            odd = odd + load(spare, 2 * j) * roots[angle].imag
        store(data, at + k * step, _times(even + odd, roots[k * turn]))
        store(data, at + (radix - k) * step, _times(even - odd, roots[(radix - k) * turn]))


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
            else:
                for at in places:
                    _radix_odd(data, at, step, roots, turn, radix, spare)
        span = step


@lean_kernel
def pack(spectra: Array, packed: Array) -> None:
    """Lay up to 16 half spectra side by side, column after column, without their mean."""
    count, height, columns = spectra.shape
    if count < LANES:
        packed[:] = 0
    for row in range(height):
        for column in range(columns):
            for lane in range(count):
                packed[column, row, 0, lane] = spectra[lane, row, column].real
                packed[column, row, 1, lane] = spectra[lane, row, column].imag
    packed[0, 0] = 0


@lean_kernel
def plane_extremes(
    packed: Array, other: Array, down: Plan, across: Plan, work: Array, row: Array, spare: Array, out: Array
) -> None:
    """The largest and smallest values of the unscaled ``irfft2(packed * conj(other))``, for each lane.

    `other` is one half spectrum of shape (columns, height). `out[0]` receives the maxima and `out[1]` the
    minima, each as two halves that the caller combines. `work`, `row` and `spare` are scratch space.
    """
    columns, height = other.shape
    width, pitch = len(across[1]), work.shape[1]
    for column in range(columns):
        for y in range(height):
            product = _times(load(packed, column * height + y), other[column, y].conjugate())
            store(work, column * pitch + y, product)
        _inverse_shuffled(work, column * pitch, down, spare)

    highest = lowest = load(work, 0) * 0.0  # the mean is zero, so zero lies between the extremes
    for y in range(0, height, 2):
        # Two real rows make one complex transform, as its real and imaginary parts.
        partner = min(y + 1, height - 1)
        for column in range(columns):
            a, b = load(work, column * pitch + y), load(work, column * pitch + partner)
            store(row, width - column, conjugate(a) + times_i(conjugate(b)))
            store(row, column, a + times_i(b))
        _inverse_shuffled(row, 0, across, spare)
        for x in range(width):
            highest, lowest = larger(highest, load(row, x)), smaller(lowest, load(row, x))
    store(out, 0, highest)
    store(out, 1, lowest)
