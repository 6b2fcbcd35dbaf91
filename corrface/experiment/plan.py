"""From a config to its units of work. Everything that can be wrong with the input is found here."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrface.correlation.stacks import Array
from corrface.data.catalog import open_dataset
from corrface.data.dataset import Dataset
from corrface.data.images import check_framing
from corrface.data.inspection import Inspection, inspect_images
from corrface.data.selection import select
from corrface.data.splits import Split, Splitter, linked
from corrface.errors import InputError, listing
from corrface.evaluation.leakage import seen_probes, twin_groups
from corrface.experiment.cache import Cache, Entry, Job
from corrface.experiment.config import LoadedConfig
from corrface.experiment.plugins import Plugin
from corrface.experiment.provenance import code_digest, digest
from corrface.experiment.schema import Experiment, Figure
from corrface.experiment.sweep import Point
from corrface.experiment.workspace import Workspace
from corrface.progress import progress

ARTIFACT_KINDS = ("planes", "examples", "bandwidth")  # figures that need more than scores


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
        return digest(self.dataset.digests, columns)


@dataclass
class Pool:
    """The images of all the units that share a reference. Their planes and distances are computed once."""

    known: Array
    probes: Array


@dataclass
class Unit:
    """One repeat at one point of the sweep, for every method."""

    number: int
    point: Point
    repeat: int
    experiment: Experiment
    source: Source
    split: Split
    group: int = 0  # units of one group share their costly stages
    pool: Pool | None = None
    artifacts: dict[int, Figure] = field(default_factory=dict)  # by the figure's place in the config

    def __str__(self) -> str:
        return describe_unit(self.number, self.point, self.repeat)


@dataclass
class Plan:
    config: LoadedConfig
    units: list[Unit]
    sources: list[Source]
    plugins: dict[Plugin, str]  # with their digests
    code: str

    @cached_property
    def identity(self) -> str:
        """Changes with anything that could change a result file."""
        points = [
            (point, experiment.model_dump_json(exclude={"dataset": {"folder", "manifest"}}))
            for point, experiment in self.config.points
        ]
        artifacts = [
            (unit.number, place, figure.kind, figure.methods)
            for unit in self.units
            for place, figure in unit.artifacts.items()
        ]
        return digest(
            points, artifacts, [source.digest for source in self.sources], list(self.plugins.values()), self.code
        )


def describe_unit(number: int, point: Point, repeat: int) -> str:
    return f"unit {number} ({', '.join([*(f'{name}={value}' for name, value in point.items()), f'repeat {repeat}'])})"


def make_plan(config: LoadedConfig, workspace: Workspace) -> Plan:
    plugins = {plugin: plugin.digest() for plugin in _plugins_of(config)}
    sources: dict[str, Source] = {}
    splits: dict[tuple[Any, ...], Split] = {}
    framings: set[tuple[Any, ...]] = set()
    units: list[Unit] = []
    for point, experiment in progress(config.points, "planning"):
        try:
            if (data := experiment.dataset.model_dump_json()) not in sources:
                sources[data] = open_source(
                    open_dataset(experiment.dataset, workspace.data_dir), Cache(workspace.cache_dir)
                )
            source = sources[data]
            for images in map(experiment.images_of, experiment.methods):
                if (data, images) not in framings:
                    check_framing(source.dataset, source.sizes, images)
                    framings.add((data, images))
            for name, selection in experiment.breakdown.items():
                source.splitter.select(selection, f"breakdown.{name}")
            splitting = (data, experiment.split.model_dump_json(), repr(experiment.reference), experiment.seed)
            for repeat in range(experiment.draws):
                if (splitting, repeat) not in splits:
                    split = source.splitter.draw(experiment.split, experiment.reference, experiment.seed, repeat)
                    splits[splitting, repeat] = _checked(split, experiment, source)
                units.append(Unit(len(units) + 1, point, repeat, experiment, source, splits[splitting, repeat]))
        except InputError as error:
            at = f" (at {listing(f'{name}={value}' for name, value in point.items())})" if sources and point else ""
            raise type(error)(f"{config.file.path}{at}: {error}") from None
    _group(units)
    _assign_artifacts(config, units)
    return Plan(config, units, list(sources.values()), plugins, code_digest())


def open_source(dataset: Dataset, cache: Cache) -> Source:
    """Refuse unreadable images, all in one message, and find the twins."""

    def look(_: Cache) -> Entry:
        inspection = inspect_images(dataset)
        inspection.require_readable()
        return Entry(np.column_stack([inspection.sizes, find_twins(dataset, inspection)]))

    key = digest(dataset.digests, list(dataset.table.get("_photo", [])), code_digest())
    found = cache.get(Job("inspection", key, 24 * len(dataset.table), look, lambda: dataset.paths)).array
    return Source(dataset, found[:, :2], found[:, 2])


def find_twins(dataset: Dataset, inspection: Inspection) -> Array:
    """Images that look the same, and those that the reader knows to be."""
    return linked(twin_groups(inspection.thumbnails), pd.factorize(dataset.table.get("_photo", dataset.table.index))[0])


def _plugins_of(config: LoadedConfig) -> list[Plugin]:
    def named(value: Any) -> list[str]:
        if isinstance(value, dict):
            keys = ("name", "filter", "measure", "classifier", "distance", "kernel")
            return [name for key in keys for name in named(value.get(key))]
        return [value] if isinstance(value, str) and ":" in value else []

    methods = (method for _, experiment in config.points for method in experiment.methods)
    names = {name for method in methods for name in named({"name": method.name, **(method.model_extra or {})})}
    return [Plugin(name, config.folder) for name in sorted(names)]


def _checked(split: Split, experiment: Experiment, source: Source) -> Split:
    labels, names, paths = source.splitter.labels, source.splitter.names, source.dataset.paths
    for side, rows in (("training", split.train), ("test", split.test), ("calibration", split.calibrate)):
        if not len(rows):
            raise InputError(
                f"the split leaves no {side} image among {len(labels)}. A random split needs subjects with "
                "at least two photographs, or two groups"
            )
    trained = np.unique(labels[split.train])
    if experiment.task == "identification":
        if len(trained) < 2:
            raise InputError(f"identification needs two or more subjects, but training has only {names[trained[0]]}")
        if len(strangers := np.setdiff1d(labels[split.test], trained)):
            raise InputError(
                f"these subjects are only among the probes: {listing(names[strangers])}. Training has "
                f"{listing(names[trained])}. Leave them out with dataset.where, or use task: verification"
            )
    else:
        if not len(split.reference):
            raise InputError(
                f"reference selects no training image; training has the subjects {listing(names[trained])}"
            )
        person = labels[split.reference[0]]
        for side, rows in (("training", split.train), ("calibration", split.calibrate), ("test", split.test)):
            if (labels[rows] == person).all():
                raise InputError(
                    f"the {side} set has no impostors, only {names[person]}; the dataset has {listing(names)}"
                )
            if (labels[rows] != person).all():
                raise InputError(
                    f"the {side} set has no image of {names[person]}, only of {listing(names[np.unique(labels[rows])])}"
                )
    if not experiment.split.allow_overlap and (seen := seen_probes(source.twins, split.known, split.test)).any():
        probe = split.test[seen.argmax()]
        twin = (
            probe if probe in split.known else split.known[(source.twins[split.known] == source.twins[probe]).argmax()]
        )
        example = "is on both sides" if twin == probe else f"shows the same photograph as {paths[twin]}"
        raise InputError(
            f"{seen.sum()} of the {len(seen)} probes are training images, or copies or mirrors of them: {paths[probe]} "
            f"{example}. Remove them, or set split.allow_overlap: true to report the figures with and without them"
        )
    return split


def _group(units: list[Unit]) -> None:
    groups: dict[tuple[Any, ...], list[Unit]] = defaultdict(list)
    for unit in units:
        experiment, split = unit.experiment, unit.split
        shared = (split.reference.tobytes(), experiment.perturb) if len(split.reference) else split.train.tobytes()
        groups[id(unit.source), experiment.images, shared].append(unit)
    for number, members in enumerate(groups.values()):
        pool = None
        if len(members[0].split.reference):
            splits = {id(unit.split): unit.split for unit in members}.values()
            pool = Pool(
                *(np.unique(np.concatenate([getattr(split, side) for split in splits])) for side in ("known", "test"))
            )
        for unit in members:
            unit.group, unit.pool = number, pool


def _assign_artifacts(config: LoadedConfig, units: list[Unit]) -> None:
    """The first unit that a figure's `at` selects keeps what that figure shows."""
    table = pd.DataFrame([unit.point | {"repeat": unit.repeat} for unit in units])
    for place, figure in enumerate(config.presentation.figures or []):
        if figure.kind in ARTIFACT_KINDS:
            try:
                chosen = select(table, {name: value for name, value in figure.at.items() if name != "tested_on"}, "at")
            except InputError:
                continue  # --set narrowed the sweep; the report leaves the figure out
            units[chosen.argmax()].artifacts[place] = figure
