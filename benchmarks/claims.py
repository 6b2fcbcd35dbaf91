"""How many claims of strangers a verification threshold lets through, beside the rate that it was set for."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, label, load
from corrface import GalleryVerifier, make_method

METHODS = ["otsdf", "ot-svm", "cfa", "mmcf", "hog-svm"]
ENROLLED, GALLERIES, FAR = (3, 8, 20), 5, 0.01


def one_gallery(method: str, images: np.ndarray, subjects: np.ndarray, count: int, seed: int) -> tuple[float, float]:
    """The shares of strangers' claims that are accepted, and of genuine ones that are missed."""
    enrolled = np.isin(subjects, np.random.default_rng(seed).permutation(np.unique(subjects))[:count])
    train = enrolled & (np.arange(len(images)) % 2 == 0)
    verifier = GalleryVerifier(make_method(method), "far", FAR).fit(images[train], subjects[train])
    accepted, genuine = verifier.predict(images[~train]), np.equal.outer(subjects[~train], verifier.classes_)
    return accepted[~enrolled[~train]].mean(), 1 - accepted[genuine].mean()


def strangers() -> Iterator[Row]:
    sets = {
        "orl": load("orl", size=(56, 46)),
        "ncku": load("ncku", "subject <= '30' and not mirrored", size=(48, 48)),
    }
    for method in METHODS:
        row = {"Method": f"`{method}`"}
        for name, faces in sets.items():
            for count in ENROLLED:
                accepted, missed = np.mean([one_gallery(method, *faces, count, k) for k in range(GALLERIES)], axis=0)
                row[f"{label(name)}, {count}"] = f"{100 * accepted:.1f}, {100 * missed:.0f}"
        yield row
