"""How alike a template and a probe are, on a scale that holds in any set of faces.

All faces share the broad layout of a map, and in some sets the hair and the background too. Only the same face makes a
sharp peak in the correlation of their fine detail.
"""

import numpy as np

from corrface.mccf.cells import LEVELS, no_products, plus_products, products_of
from corrface.mccf.describe import ORIENTATIONS, energies, even_out
from corrface.mccf.warp import as_read
from corrface.simd.jit import kernel, lean_kernel
from corrface.stacks import Array

_SIDELOBES = 1.5  # times their mean is taken off the peak; more would cost blurred faces their own peak
_DETAIL_FLOOR = 0.3  # times the mean cell's energy, so that plain regions stay weaker than features
_EMPTY = 1e-8  # added to a squared length, so that an empty map is like nothing


def likenesses(maps: Array) -> Array:
    """Each template's peak less its sidelobes, for the maps that `align` gives.

    Detail is each cell less the mean of its four neighbours. The peak is the cosine of the template's detail with the
    probe's, and the sidelobes are the same one cell away. Both come from one product, with a sharpened probe.
    """
    count, height, width, depth = maps.shape
    lines = maps.reshape(count, height, width * depth)
    pair = np.empty((2, height - 2, (width - 2) * depth), np.int16)  # the probe's filter, and one template's detail
    _fill_detail(lines[-1], pair[0])
    detail = pair[0].reshape(height - 2, width - 2, depth).astype(np.float32) / LEVELS
    # Every cell counts about alike, so that one strong edge, such as a shadow's, does not decide.
    even_out(detail, energies(detail), _DETAIL_FLOOR, _EMPTY)
    around = np.zeros((height, width, depth), np.float32)
    around[1:-1, 1:-1] = detail
    neighbours = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
    pair[0] = as_read(detail - _SIDELOBES / 4 * neighbours).reshape(height - 2, -1)
    return _answers(lines[:-1], pair) / np.sqrt(np.vdot(detail, detail) + _EMPTY)


@kernel
def _answers(lines: Array, pair: Array) -> Array:
    """The product of the filter `pair[0]` with each map's detail, at unit length."""
    _, rows, length = pair.shape
    cells, answers = length // ORIENTATIONS, np.empty(len(lines), np.float32)
    second = rows * cells
    for k in range(len(lines)):
        _fill_detail(lines[k], pair[1])
        product, squares = 0.0, 0.0
        for y in range(rows):  # a row at a time, so that no total overflows
            totals = no_products()
            for cell in range(y * cells, (y + 1) * cells):
                totals = plus_products(totals, pair, second + cell, pair, cell, (0, second, 0, 0))
            found = products_of(totals)
            product, squares = product + found[0], squares + found[1]
        answers[k] = product / np.sqrt(squares + _EMPTY)
    return answers


@lean_kernel
def _fill_detail(lines: Array, details: Array) -> None:
    for y in range(len(details)):
        above, own, below = lines[y, ORIENTATIONS:], lines[y + 1, ORIENTATIONS:], lines[y + 2, ORIENTATIONS:]
        left, right, detail = lines[y + 1], lines[y + 1, 2 * ORIENTATIONS :], details[y]
        for at in range(len(detail)):
            detail[at] = 4 * own[at] - above[at] - below[at] - left[at] - right[at]
