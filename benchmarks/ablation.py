"""What each part of mccf buys: the development people's errors, with so few training images that there are many."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from benchmarks.recognition import Faces, present_sets
from corrface import MultiChannelCorrelationFilter

# For the sets of `recognition`, the column's name and how many of each person's training images are kept.
HARDER = {
    "Yale B, subset 1 trains": ("Yale B", 1),
    "Georgia Tech, detected, the first 5": ("Georgia Tech", 1),
    "LFW, detected, the first 10 of 20": ("LFW", 5),
    "Pointing'04, whole frames, series 1": ("Frames", 20),
    "Pointing'04, face boxes, series 1": ("Face boxes", 15),
    "ORL, the first 5": ("ORL", 1),
}
CHANGES: dict[str, dict[str, object]] = {
    "none": {},
    "`shading: 0`": {"shading": 0},
    "`zooms: [1]`": {"zooms": [1]},
    "`tilt: 0, wide_tilt: 0`": {"tilt": 0, "wide_tilt": 0},
    "`whitening: 0`": {"whitening": 0},
    "`mirror_below: 0`": {"mirror_below": 0},
    "`part_shift: 0`": {"part_shift": 0},
    "`weigh_parts: false`": {"weigh_parts": False},
    "`regions: 1`": {"regions": 1},
    "`look_again_below: 0`": {"look_again_below": 0},
}
DRAWS = 3


def probes_of(faces: Faces) -> np.ndarray:
    return ~faces.trains & faces.has_face & faces.was_developed_on


def errors(faces: Faces, kept: int, change: dict[str, object], draw: int) -> int:
    random, usable, probes = np.random.default_rng(draw), faces.trains & faces.has_face, probes_of(faces)
    each = [random.permutation(np.flatnonzero(usable & (faces.subjects == person)))[:kept] for person in faces.people]
    rows = np.concatenate(each)
    model = MultiChannelCorrelationFilter(far=None, **change).fit(faces.images[rows], faces.subjects[rows])
    return int(np.sum(model.predict(faces.images[probes]) != faces.subjects[probes]))


def count_errors() -> Iterator[Row]:
    sets = [(*HARDER[name], faces) for name, faces in present_sets().items() if name in HARDER]
    for name, change in CHANGES.items():
        row = {"Change": name}
        for column, kept, faces in sets:
            count = sum(errors(faces, kept, change, draw) for draw in range(DRAWS))
            row[f"{column}, {kept} a person, {DRAWS * probes_of(faces).sum()} probes"] = str(count)
        yield row
