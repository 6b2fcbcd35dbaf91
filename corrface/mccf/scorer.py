"""A fitted model's scores and planes for stacks of probes. It needs no scikit-learn, so `identify` starts quickly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corrface.mccf.gallery import Gallery
from corrface.mccf.matching import Matching, best_plane, score_probe
from corrface.mccf.pieces import in_pieces
from corrface.stacks import Array, as_float, as_grey_stack
from corrface.threads import thread_map


@dataclass(frozen=True)
class Scorer:
    gallery: Gallery
    matching: Matching
    image_shape: tuple[int, ...]

    def __call__(self, X: Any) -> Array:
        """Scores of shape (n, n_subjects)."""
        return self._each(X, lambda image: score_probe(image, self.gallery, self.matching), (self.gallery.n_subjects,))

    def as_strangers(self, X: Any, labels: Array) -> Array:
        """The scores that each image would get if its subject, number `labels[k]` or -1, were not enrolled."""
        images = as_grey_stack(X, self.image_shape)

        def scores(row: int) -> Array:
            return score_probe(as_float(images[row : row + 1])[0], self.gallery, self.matching, absent=labels[row])

        return np.array(thread_map(scores, range(len(images))))

    def planes(self, X: Any, label: int) -> Array:
        rows, columns = self.gallery.grid
        views = self.matching.views
        return self._each(X, lambda image: best_plane(image, self.gallery, views, label), (2 * rows, 2 * columns))

    def _each(self, X: Any, function: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
        """`function` of each image alone, so that neither its batch nor the threads can change a result."""
        images = as_grey_stack(X, self.image_shape)
        results = np.empty((len(images), *shape), np.float32)

        def work(rows: slice) -> None:
            results[rows] = [function(image) for image in as_float(images[rows])]

        in_pieces(work, len(images))
        return results
