"""Compiled correlation of several channels: their summed product goes through the kernels for one.

`total` is scratch memory for one packed spectrum, and `ones` is the packed filter that changes nothing.
"""

from corrface.correlation.lane_planes import Workbench, fill_planes
from corrface.correlation.lane_summaries import Ceilings, fill_summaries
from corrface.simd.jit import inner_kernel, lean_kernel
from corrface.simd.lanes import load, store, times_conjugate
from corrface.stacks import Array


@inner_kernel
def _sum_products(probe: Array, filter_: Array, total: Array) -> None:
    places = probe.shape[1] * probe.shape[2]
    for place in range(places):
        product = times_conjugate(load(probe, place), load(filter_, place))
        for channel in range(1, len(probe)):
            at = channel * places + place
            product = product + times_conjugate(load(probe, at), load(filter_, at))
        store(total, place, product)


@lean_kernel
def fill_summed_summaries(
    probes: Array,
    filters: Array,
    total: Array,
    ones: Array,
    bounded: bool,
    bench: Workbench,
    ceilings: Ceilings,
    out: Array,
) -> None:
    for j in range(len(filters)):
        for i in range(len(probes)):
            _sum_products(probes[i], filters[j], total)
            fill_summaries(total, ones, bounded, bench, ceilings, out[i : i + 1, j : j + 1])


@lean_kernel
def fill_summed_planes(
    probes: Array, filters: Array, total: Array, ones: Array, scales: Array, means: Array, bench: Workbench, out: Array
) -> None:
    for j in range(len(filters)):
        for i in range(len(probes)):
            _sum_products(probes[i], filters[j], total)
            fill_planes(total, ones, scales[i:, j:], means[i:, j:], bench, out[i, j][None, None])
