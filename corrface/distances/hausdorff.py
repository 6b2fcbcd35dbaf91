"""Exact Hausdorff distances between planes that are read as sets of points."""

from typing import Any

import numpy as np

from corrface.errors import InputError, choose
from corrface.stacks import Array, as_stack, read_only
from corrface.threads import slices, thread_map

POINT_SETS = {"rows": (0, 1, 2), "columns": (0, 2, 1)}
_DIRECTIONS, _MODIFIED_DIRECTIONS = 31, 55  # a sketch also holds the remainder's length
_WORTH_DIRECTIONS = 150  # distances: fewer take less time unaided than finding the directions does
_TILE = 32  # planes a side: their sketches stay in cache
_MODIFIED_TILE = 12  # there the planes themselves have to


def hausdorff_matrix(a: Any, b: Any = None, *, points: str = "rows", modified: bool = False) -> Array:
    """The Hausdorff distance between each plane of `a` and each of `b`.

    Each row of a plane is a point. The distance of two planes is the farthest that any point of either lies
    from its nearest point in the other, so it is blind to the order of the rows.

    Parameters
    ----------
    a : ndarray of shape (n, height, width)
    b : ndarray of shape (m, height, width), default `a`
        Its planes may have another number of points.
    points : "rows" or "columns"
    modified : bool
        Take the mean over a plane's points in place of the farthest (Dubuisson and Jain 1994).

    Returns
    -------
    distances : ndarray of shape (n, m), float64
        Exact to the rounding of one sum of squares, and zero for equal planes.

    References
    ----------
    Saumard et al. (2019), section 5.
    """
    from corrface.distances import modified_hausdorff, nearest_rows
    from corrface.distances.sketches import find_basis, sketch

    axes = choose(POINT_SETS, points, "point set")
    stacks = [np.asarray(as_stack(planes)).transpose(axes) for planes in ([a] if b is None else [a, b])]
    if stacks[0].shape[2] != stacks[-1].shape[2]:
        raise InputError(f"the planes' {points} differ in length: {stacks[0].shape[2]} and {stacks[-1].shape[2]}")
    distances = np.zeros((len(stacks[0]), len(stacks[-1])))
    if distances.size == 0:
        return distances
    dtype = np.result_type(np.float32, *stacks)
    stacks = [read_only(stack, dtype) for stack in stacks]

    # A sketch costs about as much as a few unaided pairs.
    if modified:
        directions = _MODIFIED_DIRECTIONS if distances.size > 8 else 0
    else:
        directions = _DIRECTIONS if min(distances.shape) > 4 and distances.size > _WORTH_DIRECTIONS else 0
    basis = find_basis(stacks[-1], directions)
    sketched = [sketch(stack, basis) for stack in stacks]
    left, right, kernels = sketched[0], sketched[-1], modified_hausdorff if modified else nearest_rows

    def fill(tile: Array) -> None:
        kernels.fill_tile(left, right, tile, b is None, kernels.make_scratch(left, right), distances)

    side = min(_MODIFIED_TILE if modified else _TILE, max(2, max(distances.shape) // 4))
    tiles = [
        np.array([rows.start, rows.stop, columns.start, columns.stop])
        for rows in slices(distances.shape[0], side)
        for columns in slices(distances.shape[1], side)
        if b is not None or columns.start >= rows.start
    ]
    thread_map(fill, tiles, "Hausdorff distances")
    return distances + distances.T if b is None else distances
