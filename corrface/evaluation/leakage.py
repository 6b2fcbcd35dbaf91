"""Finding twins: images that show the same photograph."""

import numpy as np

from corrface.evaluation.likeness import SIDE, Sketches, are_copies
from corrface.stacks import Array
from corrface.threads import slices, thread_map

LOOKED_FOR = (
    "copies and mirror images, also if resized down to half, made brighter or darker, changed in gamma "
    "or saved again as JPEG"
)

_CELLS = 8  # along each side of a layout
_NEIGHBOURS = 3  # to compare with each image; in a still sitting a copy is not always the nearest
_LEAST_SIMILARITY = 0.9  # of the layouts of two copies
_BATCH = 64  # of images or pairs: small enough for the processor's cache


def twin_groups(sketches: Sketches) -> Array:
    """A number for each image, equal for twins and for chains of twins. A blank image has no twin."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(sketches.thumbnails)
    layouts = _layouts(sketches.thumbnails)
    # Equal for an image and its mirror, so that one search finds both.
    left, right = np.split(layouts, 2, axis=2)
    signatures = np.hstack([left + right[:, :, ::-1], abs(left - right[:, :, ::-1])]).reshape(count, -1) * 0.5**0.5
    groups = np.arange(count)
    searching = np.flatnonzero(~sketches.blank)
    # Many copies of one photograph crowd each other's neighbours, so a group that has grown looks again.
    while len(searching) and len(pairs := _candidates(signatures, searching, groups)):
        batches = [pairs[part] for part in slices(len(pairs), _BATCH)]
        found = np.concatenate(thread_map(lambda some: _are_twins(sketches, *some.T), batches))
        first, second = groups[pairs[found]].T
        links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
        merged = connected_components(links, directed=False)[1]
        groups = merged[groups]
        searching = np.flatnonzero(np.isin(groups, merged[first]))
    return groups


def _layouts(thumbnails: Array) -> Array:
    """Where each image is light and dark, as unit vectors of ranks, which no tone curve changes."""
    from scipy.stats import rankdata

    count, cell = len(thumbnails), SIDE // _CELLS
    means = thumbnails.reshape(count, _CELLS, cell, _CELLS, cell).mean(axis=(2, 4))
    ranks = rankdata(means.reshape(count, -1), axis=1).astype(np.float32)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1)
    return ranks.reshape(means.shape)


def _candidates(signatures: Array, searching: Array, groups: Array) -> Array:
    """Pairs of rows: each one that is searching, with the most similar ones outside its group."""
    pairs = []
    for part in slices(len(searching), _BATCH):
        rows = searching[part]
        similarity = signatures[rows] @ signatures.T
        similarity[groups[rows, None] == groups] = 0
        for _ in range(_NEIGHBOURS):
            nearest = np.arange(len(rows)), similarity.argmax(axis=1)
            pairs.append(np.column_stack([rows, nearest[1]])[similarity[nearest] >= _LEAST_SIMILARITY])
            similarity[nearest] = 0
    return np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)


def _are_twins(sketches: Sketches, first: Array, second: Array) -> Array:
    ones, others = sketches.of(first), sketches.of(second)
    views = (others.thumbnails, others.thumbnails[:, :, ::-1])
    straight, mirrored = (np.einsum("nij,nij->n", ones.thumbnails, view) for view in views)
    facing = np.where((mirrored > straight)[:, None, None], views[1], views[0])
    return are_copies(ones, others._replace(thumbnails=facing))


def seen_probes(twins: Array, known: Array, probes: Array) -> Array:
    """Which of the rows `probes` are among the rows `known`, or twins of one."""
    is_known = np.zeros(len(twins), bool)
    is_known[twins[known]] = True
    return is_known[twins[probes]]
