"""The datasets that have a name, and the one way to open any dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corrface.data.dataset import Dataset
from corrface.data.fetch import fetch_pointing04
from corrface.data.folders import read_folder
from corrface.data.manifest import read_manifest
from corrface.data.ncku import read_ncku
from corrface.data.pointing04 import read_pointing04
from corrface.data.selection import select
from corrface.data.settings import DatasetSettings
from corrface.data.synthetic import make_synthetic
from corrface.errors import InputError, choose, unknown


class MissingDataError(InputError):
    """A named dataset is not in the data folder, and corrface cannot download it."""


@dataclass(frozen=True)
class Source:
    credit: str
    read: Callable[[Path], Dataset]
    how_to_get: str
    fetch: Callable[[Path, str | None], Path] | None = None


SOURCES = {
    "pointing04": Source(
        "Pointing'04: Gourier, Hall and Crowley (2004), INRIA Rhône-Alpes",
        read_pointing04,
        "run `corrface data fetch pointing04`",
        fetch_pointing04,
    ),
    "ncku": Source(
        "NCKU: Robotics Lab, National Cheng Kung University",
        read_ncku,
        "get it from http://robotics.csie.ncku.edu.tw/Databases/FaceDetect_PoseEstimate.htm "
        "and unpack it as ncku/Subject01/A_01_0.Jpg and so on in the data folder",
    ),
    "orl": Source(
        "ORL: AT&T Laboratories Cambridge",
        read_folder,
        "get The Database of Faces of AT&T Laboratories Cambridge "
        "and unpack it as orl/s1/1.pgm and so on in the data folder",
    ),
}


def is_present(name: str, data_dir: Path) -> bool:
    return (data_dir / name).is_dir() and any((data_dir / name).iterdir())


def ensure_present(name: str, data_dir: Path, origin: str | None = None) -> Path:
    """The dataset's folder, fetched first if it is absent."""
    source = choose(SOURCES, name, "dataset")
    if is_present(name, data_dir):
        return data_dir / name
    if source.fetch is None:
        raise MissingDataError(f"{name} is not in {data_dir} and has no direct download: {source.how_to_get}")
    return source.fetch(data_dir, origin)


def open_dataset(settings: DatasetSettings, data_dir: Path) -> Dataset:
    """Read the table and keep the rows that `where` selects."""
    if settings.manifest:
        dataset = read_manifest(settings.manifest)
    elif settings.folder:
        dataset = read_folder(settings.folder, settings.pattern)
    elif settings.name == "synthetic":
        dataset = make_synthetic(settings)
    elif settings.name in SOURCES:
        dataset = SOURCES[settings.name].read(ensure_present(settings.name, data_dir))
        dataset.notes.append(f"Images of {SOURCES[settings.name].credit}.")
    else:
        raise InputError(f"dataset.name: {unknown('dataset', settings.name, [*SOURCES, 'synthetic'])}")
    table = dataset.table[select(dataset.table, settings.where, "dataset.where")].reset_index(drop=True)
    if settings.shuffle_labels:
        table["subject"] = np.random.default_rng(settings.seed).permutation(table["subject"])
        dataset.caveat = "The labels were shuffled, so every method should score at chance on unseen probes."
    return replace(dataset, table=table)
