"""How well mccf recognises, with its defaults: the tables of docs/mccf.md. Sets that are absent are left out."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Row, dataset, is_real, load
from corrface import InputError, MultiChannelCorrelationFilter, prepare_images
from corrface.data.faces import DETECTED_SIZE
from corrface.storage.workspace import find_workspace
from corrface.threads import thread_map


class Faces(NamedTuple):
    images: np.ndarray  # blank where no face was found
    subjects: np.ndarray
    trains: np.ndarray
    developed_on: int  # so many people, in the set's own order

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(self.subjects))

    @property
    def has_face(self) -> np.ndarray:
        return self.images.any(axis=(1, 2))

    @property
    def was_developed_on(self) -> np.ndarray:
        return np.isin(self.subjects, self.people[: self.developed_on])

    def fitted_to(self, people: list[str], far: float | None) -> MultiChannelCorrelationFilter:
        rows = self.trains & self.has_face & np.isin(self.subjects, people)
        return MultiChannelCorrelationFilter(far=far).fit(self.images[rows], self.subjects[rows])


def named_set(
    name: str, trains: str, developed_on: int, query: str = "subject != ''", **images: object
) -> Faces | None:
    if not is_real(name):
        return None
    return Faces(*load(name, query, **images), dataset(name).table.query(query).eval(trains).to_numpy(), developed_on)


def photographs(name: str, training_images: int, developed_on: int) -> Faces | None:
    """From a folder a person, whose first files train."""

    def face(file: object) -> np.ndarray:
        try:
            return prepare_images([file], crop="detect", size=DETECTED_SIZE)[0]
        except InputError:
            return np.zeros(DETECTED_SIZE, np.float32)

    files = [sorted(person.glob("*.jpg")) for person in sorted((find_workspace().data_dir / name).glob("*/"))]
    every = [file for own in files for file in own]
    if not every:
        return None
    trains = np.concatenate([np.arange(len(own)) < training_images for own in files])
    return Faces(
        np.array(thread_map(face, every)), np.array([file.parent.name for file in every]), trains, developed_on
    )


def ncku() -> Faces | None:
    if (faces := named_set("ncku", "subject != ''", 45, "not mirrored", size=(96, 96))) is None:
        return None
    random = np.random.default_rng(0)
    places = [random.permutation(np.sum(faces.subjects == person)) for person in faces.people]
    return faces._replace(trains=np.concatenate(places) < 25)


SETS: dict[str, Callable[[], Faces | None]] = {
    "Yale B, subset 1 trains": lambda: named_set("yale_b", "subset == 1", 10),
    "Georgia Tech, detected, the first 5": lambda: photographs("georgia_tech", 5, 13),
    "LFW, detected, the first 10 of 20": lambda: photographs("lfw_20", 10, 16),
    "Pointing'04, whole frames, series 1": lambda: named_set("pointing04", "series == 1", 7, size=(72, 96)),
    "Pointing'04, face boxes, series 1": lambda: named_set("pointing04", "series == 1", 7, crop="face", size=(96, 96)),
    "ORL, the first image": lambda: named_set("orl", "image == 1", 20),
    "ORL, the first 5": lambda: named_set("orl", "image <= 5", 20),
    "NCKU's crops, a random 25 of 37": ncku,
}
# For each number of people enrolled, the number of random galleries.
GALLERIES = {1: 25, 3: 16, 10: 6, 15: 6}


@cache
def present_sets() -> dict[str, Faces]:
    return {name: faces for name, read in SETS.items() if (faces := read()) is not None}


def percent(hits: object) -> str:
    return f"{100 * np.mean(hits):.1f}"


def rank_1() -> Iterator[Row]:
    for name, faces in present_sets().items():
        probes = ~faces.trains
        answers = faces.fitted_to(faces.people, None).predict(faces.images[probes])
        right = (answers == faces.subjects[probes]) & faces.has_face[probes]
        seen = faces.was_developed_on[probes]
        yield {
            "Set, and its training images": name,
            "People": str(len(faces.people)),
            "Errors": f"{np.sum(~right)} of {len(right)}",
            "Development": percent(right[seen]),
            "Held out": percent(right[~seen]),
            "All": percent(right),
        }


def one_gallery(faces: Faces, count: int, random: np.random.Generator) -> tuple[float, float]:
    """The shares of strangers' photographs that are named, and of the enrolled people's that are found."""
    people = random.permutation(faces.people).tolist()
    model = faces.fitted_to(people[:count], 0.01)

    def names_of_some(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = random.permutation(np.flatnonzero(rows))[:200]
        scores = model.subject_scores(faces.images[rows])
        is_named = scores.max(axis=1) >= model.open_set_threshold_
        return np.where(is_named, model.classes_[scores.argmax(axis=1)], ""), faces.subjects[rows]

    given, _ = names_of_some(np.isin(faces.subjects, people[count:]))
    found, truth = names_of_some(np.isin(faces.subjects, people[:count]) & ~faces.trains)
    return np.mean(given != ""), np.mean(found == truth)


def strangers() -> Iterator[Row]:
    for name, faces in present_sets().items():
        row = {"Set": name}
        for count, galleries in GALLERIES.items():
            row[f"{count} enrolled"] = ""
            if count < len(faces.people):
                named, found = np.transpose(
                    [one_gallery(faces, count, np.random.default_rng(k)) for k in range(galleries)]
                )
                row[f"{count} enrolled"] = f"{percent(named)} ({percent(named.max())}), {100 * found.mean():.0f}"
        yield row
