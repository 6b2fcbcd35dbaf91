"""Compiled correlation: an image's spectrum, and from it planes.

A library FFT writes each stage to memory. Here the first pass runs across, a block of rows at a time, and the second
down, a strip of columns at a time, each while it is in cache.

A *packed* spectrum is the half with the row frequencies 0 to height // 2, of shape (blocks, width, 2, LANES):
LANES row frequencies side by side. It has no constant term, and is scaled so that float32 cannot overflow.
"""

from typing import NamedTuple

import numpy as np

from corrface.simd.jit import inlined_kernel, inner_kernel, lean_kernel
from corrface.simd.lane_fft import Plan, inverse_shuffled, plan_transform
from corrface.simd.lanes import (
    LANES,
    conjugate,
    load,
    load_floats,
    plus,
    squared,
    store,
    times_conjugate,
    times_i,
    transpose,
    zero,
    zero_lanes,
)
from corrface.stacks import Array

STRIP = 2 * LANES  # two sets of real columns make one complex transform, as its real and imaginary parts
IN_ORDER = np.arange(LANES)


class Workbench(NamedTuple):
    """The plans and scratch memory of one thread, for one size of image."""

    down: Plan
    across: Plan
    work: Array  # between the two passes: (blocks, columns), as a packed spectrum is
    line: Array
    tile: Array
    spare: Array
    centred: Array  # where the first pass leaves each column of a centred plane, in whole strips


def make_workbench(height: int, width: int) -> Workbench:
    down, across, columns = plan_transform(height), plan_transform(width), -(-width // STRIP) * STRIP
    return Workbench(
        down,
        across,
        # An odd pitch keeps the blocks from competing for the same cache sets.
        work=zero_lanes(height // 2 // LANES + 1, columns + 1),
        line=zero_lanes(height + 1),
        tile=zero_lanes(STRIP),
        spare=zero_lanes(3, max(height, width) + 1),
        centred=across.places[(np.arange(columns) - width // 2) % width],
    )


@inner_kernel
def _forward(image: Array, middle: float, shrink: float, bench: Workbench, packed: Array) -> float:
    """Pack the spectrum of ``(image - middle) * shrink``, and return its constant term.

    For a real image the spectrum is the conjugate of the inverse transform.
    """
    (height, width), (down, across, work, line, tile, spare, _) = image.shape, bench
    for left in range(0, width, STRIP):
        tile[0] = middle
        middles = load_floats(tile, 0, width - left)
        for y in range(height):
            store(line, y, (load_floats(image, y * width + left, width - left) - middles) * (shrink / 2))
        inverse_shuffled(line, down, spare)
        for block in range(len(work)):
            for lane in range(LANES):
                k = min(block * LANES + lane, height // 2)
                z, mirrored = load(line, down.places[k]), conjugate(load(line, down.places[-k]))
                store(tile, lane, z + mirrored)
                store(tile, LANES + lane, times_i(mirrored - z))
            transpose(tile, 0, IN_ORDER, work, block * work.shape[1] + left)
            transpose(tile, LANES, IN_ORDER, work, block * work.shape[1] + left + LANES)
    for block in range(len(work)):
        inverse_shuffled(work[block], across, spare)
        for x in range(width):
            store(packed, block * width + x, conjugate(load(work, block * work.shape[1] + across.places[x])))
    constant, packed[0, 0, :, 0] = packed[0, 0, 0, 0], 0
    return constant


@lean_kernel
def pack_images(
    images: Array, middles: Array, shrinks: Array, bench: Workbench, packed: Array, constants: Array
) -> None:
    for k in range(len(images)):
        constants[k] = _forward(images[k], middles[k], shrinks[k], bench, packed[k])


@lean_kernel
def unpack_spectra(packed: Array, out: Array) -> None:
    """Into whole, complex spectra of shape (n, height, width)."""
    _, height, width = out.shape
    for k in range(len(out)):
        for y in range(height // 2 + 1):
            values, row, opposite = packed[k, y // LANES, :, :, y % LANES], out[k, y], out[k, -y]
            for x in range(width):
                value = complex(values[x, 0], values[x, 1])
                row[x], opposite[np.uintp(width - x if x else 0)] = value, value.conjugate()


@inner_kernel
def _is_folded(bench: Workbench) -> bool:
    """Whether the last row frequency would have a block to itself, and so rides with the first row instead.

    Both of those rows transform to real values, so one can be the other's imaginary part.
    """
    return len(bench.down.places) % (2 * LANES) == 0


@inner_kernel
def block_count(bench: Workbench) -> int:
    return len(bench.work) - _is_folded(bench)


@inlined_kernel
def pass_across(probe: Array, filter_: Array, block: int, bench: Workbench) -> float:
    """The first pass of ``ifft2(probe * conj(filter))``, into a block of `work`. Returns that block's energy."""
    target, tile, width = bench.work[block], bench.tile, probe.shape[1]
    squares, last = zero(), (len(bench.work) - 1) * width
    for x in range(width):
        product = times_conjugate(load(probe, block * width + x), load(filter_, block * width + x))
        store(target, x, product)
        squares = squares + squared(product)
    for x in range(width if block == 0 and _is_folded(bench) else 0):
        product = times_conjugate(load(probe, last + x), load(filter_, last + x))
        store(target, x, load(target, x) + times_i(product))
        squares = squares + squared(product)
    inverse_shuffled(target, bench.across, bench.spare)
    store(tile, 0, squares)
    energy = 0.0
    for lane in range(LANES):
        # Every row frequency but zero, and the last of an even height, also stands for its opposite.
        copies = 2 if 0 < 2 * (block * LANES + lane) < len(bench.down.places) else 1
        energy += copies * (tile[0, 0, lane] + tile[0, 1, lane])
    return energy


@inlined_kernel
def pass_down(columns: Array, bench: Workbench) -> None:
    """The second pass, for a strip of any columns of `work`, into `line`."""
    down, _, work, line, tile, spare, _ = bench
    height = len(down.places)
    for block in range(block_count(bench)):
        transpose(work, block * work.shape[1], columns, tile, 0)
        transpose(work, block * work.shape[1], columns[LANES:], tile, LANES)
        for lane in range(min(LANES, height // 2 + 1 - block * LANES)):
            a, b, k = load(tile, lane), load(tile, LANES + lane), block * LANES + lane
            store(line, height - k, conjugate(a) + times_i(conjugate(b)))
            store(line, k, a + times_i(b))
    if _is_folded(bench):
        both, mirrored = load(line, 0), load(line, height)
        store(line, 0, (both + mirrored) * 0.5)
        store(line, height // 2, times_i(mirrored - both) * 0.5)
    inverse_shuffled(line, down, spare)


@lean_kernel
def fill_planes(probes: Array, filters: Array, scales: Array, means: Array, bench: Workbench, out: Array) -> None:
    """Set `out[i, j]`, of whole strips, to the centred plane times `scales[i, j]` plus `means[i, j]`."""
    height, strips = out.shape[2], out.shape[3] // STRIP
    for j in range(len(filters)):
        for i in range(len(probes)):
            for block in range(block_count(bench)):
                pass_across(probes[i], filters[j], block, bench)
            for strip in range(strips):
                pass_down(bench.centred[strip * STRIP :], bench)
                for y in range(height):
                    values = load(bench.line, bench.down.places[y - height // 2])
                    store(out[i, j], y * strips + strip, plus(values * scales[i, j], means[i, j]))
