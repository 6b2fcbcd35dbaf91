"""Enrolment: from training images to templates and the search's filters."""

from dataclasses import dataclass

import numpy as np

from corrface.mccf.describe import ORIENTATIONS, Grid, mirror, orientation_map
from corrface.mccf.pieces import in_pieces
from corrface.mccf.search import coarse_spectra, whiten, whitener
from corrface.mccf.search_filters import Filters
from corrface.mccf.warp import pack
from corrface.sharing import kept
from corrface.stacks import Array, Stack, as_float
from corrface.threads import limit_threads

_UPRIGHT = np.ones(1, np.complex64)
_WHITENING_SAMPLE = 2000  # templates; more do not change the covariance


@dataclass(frozen=True)
class Gallery:
    """The templates: training images, and the mirror images of some."""

    maps: Array  # packed, (n, rows, columns, ORIENTATIONS)
    labels: Array
    shading: float
    whitening: Array
    filters: Filters

    @property
    def grid(self) -> Grid:
        return self.maps.shape[1], self.maps.shape[2]

    @property
    def n_subjects(self) -> int:
        return int(self.labels.max()) + 1


def enrol(images: Stack, labels: Array, mirrored: Array, grid: Grid, shading: float, whitening: float) -> Gallery:
    """One template for each image, and a second for each where `mirrored` is true."""
    # Variants that differ only in how they match share the templates.
    templates = kept("templates", (mirrored, grid, shading), images, lambda each: _read(each, mirrored, grid, shading))
    spectra = np.ascontiguousarray(np.moveaxis(templates["spectrum"], 0, -1))
    with limit_threads(1):  # a change in the last digit could change a shortlist
        weights = whitener(spectra[..., :: 1 + len(templates) // _WHITENING_SAMPLE], whitening)
        filters = Filters.of(whiten(spectra, weights))
    return Gallery(np.ascontiguousarray(templates["map"]), np.repeat(labels, 1 + mirrored), shading, weights, filters)


def _read(images: Stack, mirrored: Array, grid: Grid, shading: float) -> Array:
    """A record for each template, with its packed `map` and its coarse `spectrum`."""
    copies, blank = 1 + mirrored, np.zeros((*grid, ORIENTATIONS))
    starts = np.cumsum(copies) - copies
    fields = [("map", np.int8, blank.shape), ("spectrum", np.complex64, coarse_spectra(blank, _UPRIGHT).shape[:3])]
    templates = np.empty(copies.sum(), fields)

    def read(rows: slice) -> None:
        for image, start, count in zip(as_float(images[rows]), starts[rows], copies[rows], strict=True):
            cells = orientation_map(image, grid, shading)
            for at, side in enumerate([cells, mirror(cells)] if count == 2 else [cells], start):
                templates["map"][at] = pack(side)
                templates["spectrum"][at] = coarse_spectra(side, _UPRIGHT)[..., 0]

    in_pieces(read, len(copies))
    return templates
