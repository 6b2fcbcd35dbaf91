"""Which templates go on from the search to be aligned."""

import numpy as np

from corrface.simd.jit import kernel
from corrface.stacks import Array

_TIE_STEP = 1e-15  # off each later height: it settles ties as a stable sort would, which is slower


def shortlist(heights: Array, labels: Array, size: int, per_subject: int) -> Array:
    """The `size` highest templates, best first. A subject gets more than its share only if room is left."""
    order = np.argsort(_TIE_STEP * np.arange(len(heights)) - heights)
    return _fairly(order, labels, min(size, len(order)), per_subject)


@kernel
def _fairly(order: Array, labels: Array, size: int, share: int) -> Array:
    """Take templates in order, up to `share` a subject. While room is left, go through again for one more each."""
    listed, taken = np.empty(size, np.intp), 0
    is_listed, counts = np.zeros(len(order), np.bool_), np.zeros(labels.max() + 1, np.intp)
    while taken < size:
        for template in order:
            if taken < size and not is_listed[template] and counts[labels[template]] < share:
                listed[taken], is_listed[template] = template, True
                counts[labels[template]] += 1
                taken += 1
        share += 1
    return listed
