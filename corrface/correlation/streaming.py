"""Planes and peak measures of many images, a few at a time. Zero shift lies at ``(height // 2, width // 2)``."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from corrface.correlation.peaks import SummaryMeasure
from corrface.correlation.planes import as_seen
from corrface.errors import InputError
from corrface.stacks import Array, Stack
from corrface.threads import slices, thread_map

_PIXELS_AT_ONCE = 2**18  # what a core's cache holds
_PLANES_WORTH_SHARING = 1000


class Transform(Protocol):
    """Correlation of a few images at a time with a bank's filters."""

    def spectra(self, images: Array) -> Any:
        """Images of shape (n, height, width), or with channels, in whatever form the other methods want."""

    def planes(self, probes: Any, part: slice) -> Array:
        """Their planes under some of the filters, of shape (n, n_filters, height, width)."""


class PlaneSource:
    """Anything that gives an image `count` planes of one `shape`. A subclass supplies the transform."""

    shape: tuple[int, ...]
    count: int

    def transform(self, batch: int) -> Transform:
        """For at most `batch` images at a time. If it also has `summaries`, those are used where they suffice."""
        raise NotImplementedError

    @property
    def _at_once(self) -> int:
        return max(1, _PIXELS_AT_ONCE // (self.shape[0] * self.shape[1]))

    def planes(self, images: Stack, index: int = 0, then: Callable[[Array], Array] = as_seen) -> Array:
        """The float32 plane of each image under one filter. `then` is applied to a few at a time."""
        transform = self.transform(min(self._at_once, len(images)))
        planes = np.empty((len(images), *then(np.zeros((1, *self.shape), np.float32)).shape[1:]), np.float32)

        def fill(rows: slice) -> None:
            planes[rows] = then(transform.planes(transform.spectra(images[rows]), slice(index, index + 1))[:, 0])

        thread_map(fill, slices(len(images), self._at_once), "planes")
        return planes

    def measures(self, images: Stack, measure: Callable[[Array], Array]) -> Array:
        """`measure` of the plane of each image under each filter, of shape (n_images, n_filters)."""
        count = self.count
        batch = min(64, max(4, self._at_once))  # at least a few, so that each read of a filter serves several
        if len(images) * count > _PLANES_WORTH_SHARING:
            batch = min(batch, max(4, len(images) // 8))  # enough pieces to keep a few threads equally busy
        transform = self.transform(min(batch, len(images)))

        def measured(rows: slice) -> Array:
            probes = transform.spectra(images[rows])
            if isinstance(measure, SummaryMeasure) and hasattr(transform, "summaries"):
                return measure.of_summary(transform.summaries(probes, measure.needs_fall))
            parts = slices(count, 2 * self._at_once // batch)
            return np.hstack([_measure_each(as_seen(transform.planes(probes, part)), measure) for part in parts])

        return np.concatenate(
            [np.empty((0, count)), *thread_map(measured, slices(len(images), batch), "peak measures")]
        )


def _measure_each(planes: Array, measure: Callable[[Array], Array]) -> Array:
    values = np.asarray(measure(planes.reshape(-1, *planes.shape[2:])))
    if values.size != planes.shape[0] * planes.shape[1] or np.iscomplexobj(values):
        raise InputError(f"a measure must give one real number a plane; it gave {values.dtype} of shape {values.shape}")
    return values.reshape(planes.shape[:2])
