"""A plane's extremes and energy, without the plane.

After the first pass, each column is a sum of waves, and no value in it exceeds the sum of their amplitudes. Where a
plane has a clear peak, that rules out most columns, and their second pass is skipped. The peak is still exact.
"""

from typing import NamedTuple

import numpy as np

from corrface.correlation.lane_planes import IN_ORDER, STRIP, Workbench, block_count, pass_across, pass_down
from corrface.simd.jit import inlined_kernel, inner_kernel, lean_kernel
from corrface.simd.lanes import (
    LANES,
    greatest_of,
    larger,
    least_of,
    load,
    moduli_from_above,
    smaller,
    store,
    transpose,
    zero,
    zero_lanes,
)
from corrface.stacks import Array

WORTH_BOUNDING = 5 * STRIP  # columns: in a narrower plane the bounds cost more than they save
_SAFETY = 1.001  # more than rounding can add to a value, or take from its bound


class Ceilings(NamedTuple):
    """One thread's scratch memory for the bounds."""

    amplitudes: Array  # (strips x LANES, 2, LANES): each column's, summed over the blocks and halved
    bounds: Array  # on each column's highest value
    chosen: Array  # the columns of the next strip


def make_ceilings(width: int) -> Ceilings:
    strips = -(-width // STRIP)
    return Ceilings(zero_lanes(strips * LANES), zero_lanes(strips).ravel()[:width], np.zeros(STRIP, np.intp))


@inlined_kernel
def _add_amplitudes(block: Array, is_first: bool, amplitudes: Array) -> None:
    """A frequency and its opposite make a wave whose amplitude is twice their modulus."""
    for first in range(0, len(amplitudes), LANES):
        for at in range(first, first + LANES):
            moduli = moduli_from_above(load(block, first + at), load(block, first + at + LANES))
            store(amplitudes, at, moduli if is_first else moduli + load(amplitudes, at))
        # The first lane of all holds the column's mean, which has a sign, and any folded frequency. Both count once.
        for half in range(2 if is_first else 0):
            for lane in range(LANES):
                column = np.uintp(2 * first + half * LANES + lane)
                mean, folded = block[column, 0, 0], block[column, 1, 0]
                amplitudes[np.uintp(first + lane), half, 0] = (mean + abs(folded)) * np.float32(0.5)


@inlined_kernel
def _set_bounds(ceilings: Ceilings, tile: Array) -> None:
    for strip in range(len(ceilings.amplitudes) // LANES):
        transpose(ceilings.amplitudes, strip * LANES, IN_ORDER, tile, 0)
        total = load(tile, 0)
        for lane in range(1, LANES):
            total = total + load(tile, lane)
        store(ceilings.bounds, strip, total * (2 * _SAFETY))


@inlined_kernel
def _choose_likeliest(bounds: Array, chosen: Array) -> None:
    """Each place of the strip takes the highest bound among a run of columns. A peak's own lie far apart here."""
    for place in range(STRIP):
        best, highest = 0, np.float32(-1)
        for column in range(place * len(bounds) // STRIP, (place + 1) * len(bounds) // STRIP):
            bound = bounds[np.uintp(column)]
            best, highest = column if bound > highest else best, max(bound, highest)
        chosen[place] = best


@inlined_kernel
def _choose_above(level: float, start: int, bounds: Array, chosen: Array) -> tuple[int, int]:
    """Fill a strip with the next columns that may pass a level. Returns how many there are, and where to go on."""
    count, column = 0, start
    while count < STRIP and column < len(bounds):
        chosen[np.uintp(count)] = column
        count, column = count + (bounds[np.uintp(column)] > level), column + 1
    return count, column


@inner_kernel
def _extremes_of(columns: Array, bench: Workbench) -> tuple[float, float]:
    pass_down(columns, bench)
    highest = lowest = zero()
    for y in range(len(bench.down.places)):
        highest, lowest = larger(highest, load(bench.line, y)), smaller(lowest, load(bench.line, y))
    return greatest_of(highest), least_of(lowest)


@inlined_kernel
def _highest(ceilings: Ceilings, bench: Workbench) -> np.float32:
    _set_bounds(ceilings, bench.tile)
    _, bounds, chosen = ceilings
    _choose_likeliest(bounds, chosen)
    highest, count, column = np.float32(0), STRIP, 0
    while count:
        highest = max(highest, _extremes_of(chosen, bench)[0])
        for done in chosen:
            bounds[np.uintp(done)] = 0
        count, column = _choose_above(highest, column, bounds, chosen)
    return highest


@lean_kernel
def fill_summaries(
    probes: Array, filters: Array, bounded: bool, bench: Workbench, ceilings: Ceilings, out: Array
) -> None:
    """Set the zeros `out[i, j]` to the maximum, minimum and mean square of probe i's plane under filter j.

    The planes have mean zero. If the search is `bounded`, the minimum is not found, and is NaN.
    """
    for j in range(len(filters)):
        for i in range(len(probes)):
            found = out[i, j]
            for block in range(block_count(bench)):
                found[2] += pass_across(probes[i], filters[j], block, bench)
                if bounded:
                    _add_amplitudes(bench.work[block], block == 0, ceilings.amplitudes)
            if bounded:
                found[0], found[1] = _highest(ceilings, bench), np.nan
                continue
            for left in range(0, len(bench.centred), STRIP):
                highest, lowest = _extremes_of(bench.centred[left:], bench)
                found[0], found[1] = max(found[0], highest), min(found[1], lowest)
