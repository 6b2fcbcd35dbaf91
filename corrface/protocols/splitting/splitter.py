"""Which rows train, calibrate and test."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrface.data.dataset import Dataset
from corrface.data.grouping import linked
from corrface.data.selection import column_named, select
from corrface.data.settings import Selection
from corrface.errors import InputError, listing
from corrface.protocols.splitting.settings import SplitSettings
from corrface.stacks import Array


@dataclass(frozen=True)
class Split:
    """Sorted row numbers. Thresholds are set on `calibrate`, which is `train` unless the config names it."""

    train: Array
    calibrate: Array
    test: Array
    reference: Array  # in verification, the training images that the filter is made from

    @cached_property
    def known(self) -> Array:
        """Every row that a method may learn from."""
        return np.union1d(self.train, self.calibrate)


@dataclass(frozen=True)
class _Group:
    """Rows that stay on one side, and how many of them each subject has."""

    rows: list[int]
    counts: list[tuple[int, int]]


class Splitter:
    """Draws the splits of one dataset.

    Parameters
    ----------
    twins : ndarray of shape (n,)
        Equal for images that show the same photograph. Random splits keep those together.
    """

    def __init__(self, dataset: Dataset, twins: Array) -> None:
        self.table, self.twins = dataset.table, twins
        self.subjects, self.paths = dataset.subjects, np.array(dataset.paths)
        self.names, self.labels = np.unique(dataset.subjects, return_inverse=True)
        self._selections: dict[str, Array] = {}
        self._groupings: dict[tuple[str | None, bool], Array] = {}
        self._group_lists: dict[tuple[str | None, bool], list[_Group]] = {}

    @classmethod
    def of_arrays(cls, subjects: Any, groups: Any = None) -> Splitter:
        """For images that are not a dataset. Selections can name `subject`, `group` and `row`."""
        rows = np.arange(len(subjects))
        groups = rows if groups is None else np.asarray(groups)
        table = pd.DataFrame({"path": rows.astype(str), "subject": np.asarray(subjects).astype(str)})
        return cls(Dataset("arrays", table.assign(group=groups, row=rows)), np.unique(groups, return_inverse=True)[1])

    def select(self, selection: Selection, where: str) -> Array:
        if (key := repr(selection)) not in self._selections:
            self._selections[key] = select(self.table, selection, where)
        return self._selections[key]

    def draw(self, settings: SplitSettings, reference: Selection | None, seed: int, repeat: int) -> Split:
        """One repeat's split. With k folds, k consecutive repeats are the folds of one shuffle."""
        shuffle, fold = divmod(repeat, settings.folds or 1)
        random = np.random.default_rng([seed, shuffle])
        is_reference = np.zeros(len(self.labels), bool) if reference is None else self.select(reference, "reference")
        people = np.unique(self.labels[is_reference])
        if len(people) > 1:
            raise InputError(f"reference must select one subject, not {listing(self.names[people])}")

        included = np.isin(self.labels, self._some_subjects(settings.subjects, people, random))
        named = None if settings.calibrate is None else self.select(settings.calibrate, "split.calibrate")
        # Calibration images are no probes, unless the config says so.
        reserved = np.zeros(len(self.labels), bool) if named is None or settings.allow_overlap else named
        if settings.by_columns:
            train, test = self._by_columns(settings, reserved)
        else:
            groups = [group for group in self._groups(settings) if included[group.rows[0]]]
            groups = [group for group in groups if not reserved[group.rows].any()] if reserved.any() else groups
            groups = [groups[index] for index in random.permutation(len(groups))]
            train, test = self._at_random(settings, groups, fold, random)
            if len(people) and not (train & is_reference).any():
                enrolled = next((group.rows for group in groups if is_reference[group.rows].any()), None)
                if enrolled is None:
                    raise InputError("split.calibrate takes every reference image, so none is left to train on")
                train[enrolled], test[enrolled] = True, False
        calibrate = train if named is None else named
        known = included & ~np.isin(self.labels, self._strangers(settings, self.labels[included], people, random))
        train = train & known
        return Split(*map(np.flatnonzero, (train, calibrate & known, test & included, train & is_reference)))

    def _some_subjects(self, count: int | None, kept: Array, random: np.random.Generator) -> Array:
        everyone = np.arange(len(self.names))
        if count is None:
            return everyone
        if count > len(everyone):
            raise InputError(f"split.subjects is {count}, but the dataset has {len(everyone)} subjects")
        return np.append(kept, random.choice(np.setdiff1d(everyone, kept), count - len(kept), replace=False))

    def _strangers(self, settings: SplitSettings, labels: Array, kept: Array, random: np.random.Generator) -> Array:
        """The subjects who are left out of training."""
        if isinstance(settings.strangers, dict) and settings.strangers:
            return np.unique(self.labels[self.select(settings.strangers, "split.strangers")])
        if not settings.random_strangers:
            return kept[:0]
        others = np.setdiff1d(labels, kept)
        if settings.random_strangers >= len(others):
            key = "split.strangers" if settings.strangers else "split.unknown_impostors"
            raise InputError(f"{key} must leave one of the {len(others)} subjects to train on")
        return random.choice(others, settings.random_strangers, replace=False)

    def _by_columns(self, settings: SplitSettings, reserved: Array) -> tuple[Array, Array]:
        if settings.train is None:
            test = self.select(settings.test or {}, "split.test")
            return ~test, test
        train = self.select(settings.train, "split.train")
        return train, ~train & ~reserved if settings.test is None else self.select(settings.test, "split.test")

    def inner_groups(self, column: str | None, split: Split) -> Array:
        """For the rows `split.known`: what a method must hold out together when it cross-validates.

        That is a group of the column. A subject who has only one such group is held out by photograph.
        """
        twins, groups, labels = self.grouping(None), self.grouping(column), self.labels
        pairs = np.unique(labels[split.train] * len(labels) + groups[split.train])
        has_several = np.bincount(pairs // len(labels), minlength=len(self.names))[labels] > 1
        return np.where(has_several, groups, twins + len(labels) if column else twins)[split.known]

    def grouping(self, column: str | None, twins: bool = True) -> Array:
        """A number for each row, equal for those with the same value in a column, and for twins."""
        if (column, twins) not in self._groupings:
            ids = self.twins if twins else np.arange(len(self.twins))
            if column:
                ids = linked(ids, column_named(self.table, column, "split.group").factorize()[0])
            self._groupings[column, twins] = ids
        return self._groupings[column, twins]

    def _groups(self, settings: SplitSettings) -> list[_Group]:
        key = (settings.group, settings.allow_overlap)
        if key not in self._group_lists:
            ids = self.grouping(settings.group, twins=not settings.allow_overlap)
            members: dict[int, list[int]] = {}
            for row, group in enumerate(ids.tolist()):
                members.setdefault(group, []).append(row)
            self._group_lists[key] = [
                _Group(rows, list(Counter(self.labels[rows].tolist()).items())) for rows in members.values()
            ]
        return self._group_lists[key]

    def _at_random(
        self, settings: SplitSettings, groups: list[_Group], fold: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        sizes = np.bincount(self.labels[self._mask(groups)], minlength=len(self.names))
        wanted_train, wanted_test = settings.train_per_subject, settings.test_per_subject
        needed = (wanted_train or 1) + (wanted_test or 1)
        if (wanted_train or wanted_test) and (short := (sizes > 0) & (sizes < needed)).any():
            counts = (f"{name} ({size})" for name, size in zip(self.names[short], sizes[short], strict=True))
            raise InputError(f"the split needs {needed} images a subject; these have fewer: {listing(counts)}")

        if settings.folds and settings.folds > len(groups):
            what = f"groups of {settings.group}" if settings.group else "distinct photographs"
            raise InputError(f"split.folds is {settings.folds}, but there are only {len(groups)} {what}")
        if settings.folds:
            test, train = _fold(groups, settings.folds, fold, sizes)
        elif settings.test_fraction:
            test, train = _take(groups, _shares(sizes, settings.test_fraction, random), sizes - 1)
        elif wanted_test:
            test, train = _take(groups, np.full(len(sizes), wanted_test), sizes - 1)
            if wanted_train:
                train, _ = _take(train, np.full(len(sizes), wanted_train), sizes)
        else:
            train, test = _take(groups, np.full(len(sizes), wanted_train), sizes)
        trains, tests = self._mask(train), self._mask(test)
        for wanted, side in ((wanted_train, trains), (wanted_test, tests)) if settings.group else ():
            found = np.bincount(self.labels[side], minlength=len(sizes))
            if wanted and (wrong := (sizes > 0) & (found != wanted)).any():
                raise InputError(
                    f"whole groups of {settings.group} cannot make {wanted} images a subject: "
                    f"{self.names[wrong][0]} would get {found[wrong][0]}. Use folds, or leave out split.group"
                )
        # Someone who is in one group only can be neither trained nor tested while that group is the fold.
        return trains, tests & np.isin(self.labels, self.labels[trains])

    def _mask(self, groups: list[_Group]) -> Array:
        mask = np.zeros(len(self.labels), bool)
        mask[[row for group in groups for row in group.rows]] = True
        return mask


def _shares(sizes: Array, fraction: float, random: np.random.Generator) -> Array:
    """Each subject's number of probes, rounded so that they add up to the fraction of the whole."""
    shares, remainders = np.divmod(sizes * fraction + 1e-9, 1)
    extra = round(sizes.sum() * fraction - shares.sum())
    shares[np.lexsort((random.random(len(sizes)), -remainders.round(6)))[:extra]] += 1
    return shares.astype(int)


def _take(groups: list[_Group], wanted: Array, most: Array) -> tuple[list[_Group], list[_Group]]:
    """Take each group that brings its subjects nearer to their wanted counts. Returns those, and the rest."""
    missing, room, untouched = wanted.tolist(), most.tolist(), (wanted > 0).tolist()
    taken: list[_Group] = []
    rest: list[_Group] = []
    for group in groups:
        gain, fits, first = 0, True, True
        for subject, count in group.counts:
            gain += abs(missing[subject]) - abs(missing[subject] - count)
            fits &= count <= room[subject]
            first &= untouched[subject]
        if fits and (gain > 0 or first):
            taken.append(group)
            for subject, count in group.counts:
                missing[subject] -= count
                room[subject] -= count
                untouched[subject] = False
        else:
            rest.append(group)
    return taken, rest


def _fold(groups: list[_Group], count: int, fold: int, sizes: Array) -> tuple[list[_Group], list[_Group]]:
    """Deal each group to the fold that has least of its subjects. Returns one fold, and the rest."""
    held, totals = [[0] * len(sizes) for _ in range(count)], [0] * count
    taken: list[_Group] = []
    rest: list[_Group] = []
    for group in groups:
        best = min(range(count), key=lambda k: (sum(held[k][subject] for subject, _ in group.counts), totals[k]))
        for subject, number in group.counts:
            held[best][subject] += number
        totals[best] += len(group.rows)
        leaves_some = any(number < sizes[subject] for subject, number in group.counts)
        (taken if best == fold and leaves_some else rest).append(group)
    return taken, rest
