"""From a config to its units of work. Faults in the data and the splits are found here."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrface.config.loading import LoadedConfig
from corrface.config.plugins import Plugin, plugins_of
from corrface.config.schema import Experiment, Figure
from corrface.config.sweep import Point
from corrface.data.catalog import open_dataset
from corrface.data.images import check_framing
from corrface.data.selection import select
from corrface.errors import InputError, listing
from corrface.execution.artifacts import ARTIFACTS
from corrface.execution.source import Source, detect, open_source
from corrface.progress import progress
from corrface.protocols.splitting.checks import check_split
from corrface.protocols.splitting.splitter import Split
from corrface.stacks import Array
from corrface.storage.cache import Cache
from corrface.storage.provenance import code_digest, digest
from corrface.storage.workspace import Workspace


class SharedRows(NamedTuple):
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
    pool: SharedRows | None = None
    artifacts: dict[int, Figure] = field(default_factory=dict)  # by the figure's place in the config
    timed: set[str] = field(default_factory=set)  # the methods whose times are plotted or judged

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
            (point, experiment.model_dump_json(exclude={"dataset": {"folder", "manifest", "arrays"}}))
            for point, experiment in self.config.points
        ]
        artifacts = [
            (unit.number, place, figure.kind, figure.methods)
            for unit in self.units
            for place, figure in unit.artifacts.items()
        ]
        timed = [(unit.number, sorted(unit.timed)) for unit in self.units if unit.timed]
        sources = [source.digest for source in self.sources]
        return digest(points, artifacts, timed, sources, list(self.plugins.values()), self.code)


def describe_unit(number: int, point: Point, repeat: int) -> str:
    return f"unit {number} ({', '.join([*(f'{name}={value}' for name, value in point.items()), f'repeat {repeat}'])})"


def plugins_in(config: LoadedConfig) -> list[Plugin]:
    methods = {repr(method): method for _, experiment in config.points for method in experiment.methods}.values()
    return list(dict.fromkeys(plugin for method in methods for plugin in plugins_of(method, config.folder)))


def make_plan(config: LoadedConfig, workspace: Workspace, opened: dict[str, Source] | None = None) -> Plan:
    """Plans that are given the same `opened` read each dataset once, and share its notes."""
    opened = {} if opened is None else opened
    plugins = {plugin: plugin.digest() for plugin in plugins_in(config)}
    sources: dict[str, Source] = {}
    splits: dict[tuple[Any, ...], Split] = {}
    framings: set[tuple[Any, ...]] = set()
    units: list[Unit] = []
    for point, experiment in progress(config.points, "planning"):
        try:
            if (data := experiment.dataset.model_dump_json()) not in opened:
                opened[data] = open_source(
                    open_dataset(experiment.dataset, workspace.data_dir), Cache(workspace.cache_dir)
                )
            source = sources[data] = opened[data]
            for images in (each for method in experiment.methods for each in experiment.images_of(method)):
                if (data, images) not in framings:
                    check_framing(source.dataset, source.sizes, images)
                    if images.crop == "detect":
                        detector = Plugin(str(images.detector), config.folder) if images.detector else None
                        detect(source, detector, Cache(workspace.cache_dir))
                    framings.add((data, images))
            for name, selection in experiment.breakdown.items():
                source.splitter.select(selection, f"breakdown.{name}")
            splitting = (data, experiment.split.model_dump_json(), repr(experiment.reference), experiment.seed)
            for repeat in range(experiment.draws):
                if (splitting, repeat) not in splits:
                    split = experiment.protocol.draw(source.splitter, repeat)
                    check_split(split, experiment.protocol, source.splitter)
                    splits[splitting, repeat] = split
                units.append(Unit(len(units) + 1, point, repeat, experiment, source, splits[splitting, repeat]))
        except InputError as error:
            at = f" (at {listing(f'{name}={value}' for name, value in point.items())})" if sources and point else ""
            raise type(error)(f"{config.file.path}{at}: {error}") from None
    _group(units)
    _serve_the_report(config, units)
    return Plan(config, units, list(sources.values()), plugins, code_digest())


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
            pool = SharedRows(
                *(np.unique(np.concatenate([getattr(split, side) for split in splits])) for side in ("known", "test"))
            )
        for unit in members:
            unit.group, unit.pool = number, pool


def _serve_the_report(config: LoadedConfig, units: list[Unit]) -> None:
    """Have units keep what the figures show, and measure with care the times that are plotted or judged."""
    table = pd.DataFrame([unit.point | {"repeat": unit.repeat} for unit in units])

    def selected(query: dict[str, Any]) -> list[Unit]:
        try:
            chosen = select(table, {name: value for name, value in query.items() if name in table}, "", lenient=True)
        except InputError:
            return []  # --set narrowed the sweep; the report leaves it out
        return [units[place] for place in np.flatnonzero(chosen)]

    def time(query: dict[str, Any]) -> None:
        first_repeats = {tuple(unit.point.values()): unit for unit in reversed(selected(query))}
        for unit in first_repeats.values():
            titles = [method.title for method in unit.experiment.methods]
            named = query.get("method")
            unit.timed.update(title for title in titles if not named or not isinstance(named, list) or title in named)

    shown = config.presentation
    for place, figure in enumerate(shown.figures or []):
        if figure.kind in ARTIFACTS and (chosen := selected(figure.at)):
            chosen[0].artifacts[place] = figure
        if figure.kind == "timing" or figure.metric.endswith("_seconds"):
            time(figure.at | {"method": figure.methods})
    for claim in (*shown.claims, *shown.goals):
        for query in filter(None, (claim.measured, claim.minus)):
            if query["metric"][0].endswith("_seconds"):
                time(query)
