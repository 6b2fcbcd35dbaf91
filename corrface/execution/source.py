"""A dataset whose images have all been read once, measured and matched with their twins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from corrface.config.plugins import Plugin
from corrface.data.dataset import Dataset
from corrface.data.faces import find_faces
from corrface.data.grouping import linked
from corrface.data.inspection import Inspection, inspect_images
from corrface.data.preprocessing import resize
from corrface.data.remarks import remarks_on
from corrface.errors import InputError, listing
from corrface.evaluation.leakage import twin_groups
from corrface.evaluation.likeness import SIDE, Sketches, grain
from corrface.keeper import Recent
from corrface.protocols.splitting.splitter import Splitter
from corrface.reads import watching
from corrface.stacks import Array
from corrface.storage.cache import Cache, Entry, Job
from corrface.storage.provenance import code_digest, digest

_sketched = Recent(10_000)  # images: experiments and sweeps often select from the same ones


@dataclass
class Source:
    """A dataset whose images have all been looked at."""

    dataset: Dataset
    sizes: Array
    twins: Array

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.dataset, self.twins)

    @cached_property
    def digest(self) -> str:
        columns = self.dataset.table.astype(str).to_dict("list")
        return digest(self.dataset.digests, columns, [faces.tobytes() for faces in self.dataset.faces.values()])

    def without_a_face(self) -> list[str]:
        missing = {row for faces in self.dataset.faces.values() for row in np.flatnonzero(np.isnan(faces[:, 0]))}
        return [self.dataset.paths[row] for row in sorted(missing)]


def open_source(dataset: Dataset, cache: Cache) -> Source:
    """Refuse unreadable images, all in one message, find the twins, and add to the dataset's notes."""

    def look(_: Cache) -> Entry:
        inspection, sketches = _sketch(dataset)
        inspection.require_readable()
        return Entry(_findings(dataset, inspection, sketches))

    key = digest(dataset.own_digests, list(dataset.table.get("_photo", [])), code_digest())
    job = Job("inspection", key, look, lambda: dataset.paths)
    return _source_from(dataset, cache.get(job).array)


def detect(source: Source, detector: Plugin | None, cache: Cache) -> None:
    """Find every image's face, for `images.crop: detect`, and say where there is none."""
    dataset, name = source.dataset, detector and detector.reference
    if name in dataset.faces:
        return

    def look(_: Cache) -> Entry:
        function, reads = (detector.load(), [detector.reads]) if detector else (None, [])
        try:
            with watching(reads):
                faces = find_faces(dataset, range(len(dataset.table)), function)
        except Exception as error:
            if detector is None or isinstance(error, InputError):
                raise
            raise InputError(f"the detector {name} failed: {type(error).__name__}: {error}") from error
        return Entry(faces, reads=dict(reads[0].files) if reads else {})

    key = digest("faces", dataset.digests, name, detector and detector.digest(), code_digest())
    dataset.faces[name] = cache.get(Job("inspection", key, look, lambda: dataset.paths)).array
    if missing := source.without_a_face():
        dataset.notes.append(
            f"No face was found in {len(missing)} of the images: {listing(missing, 10)}. "
            "As probes they count as failures, and they are not trained on."
        )


def examine(dataset: Dataset) -> tuple[Source, Inspection]:
    """The same without a cache, and as far as the images can be read. The inspection lists those that cannot."""
    inspection, sketches = _sketch(dataset)
    return _source_from(dataset, _findings(dataset, inspection, sketches)), inspection


def _sketch(dataset: Dataset) -> tuple[Inspection, Sketches]:
    inspection = inspect_images(dataset, lambda image: (resize(image, (SIDE, SIDE)), grain(image)), _sketched)
    unreadable = np.zeros((SIDE, SIDE), np.float32), 0.0
    thumbnails, grains = zip(*(summary or unreadable for summary in inspection.summaries), strict=True)
    return inspection, Sketches(np.array(thumbnails), inspection.sizes, np.array(grains))


def _findings(dataset: Dataset, inspection: Inspection, sketches: Sketches) -> Array:
    """For each image: its height, width, white, group of twins and whether it is blank."""
    twins = pd.factorize(dataset.table.get("_photo", dataset.table.index))[0]
    if not dataset.synthetic:  # whose table says all there is to find
        twins = linked(twin_groups(sketches), twins)
    blank = sketches.blank & inspection.sizes.all(axis=1)
    return np.column_stack([inspection.sizes, inspection.whites, linked(twins), blank])


def _source_from(dataset: Dataset, findings: Array) -> Source:
    sizes, (whites, twins, blank) = findings[:, :2], findings[:, 2:].T
    dataset.settle(sizes, whites)
    dataset.notes += [remark for remark in remarks_on(dataset, sizes, twins, blank) if remark not in dataset.notes]
    return Source(dataset, sizes, twins)
