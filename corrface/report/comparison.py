"""Testing methods against one that the user names, within a run or between runs on the same probes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrface.errors import InputError, listing, unknown
from corrface.evaluation.metrics import Rate
from corrface.evaluation.significance import contributions, holm, independent_sets, paired_p_value
from corrface.evaluation.trials import Trials
from corrface.protocols.base import Protocol
from corrface.report.metric_names import format_value, is_error, metric_title
from corrface.report.results import TESTED_ON, Results
from corrface.report.table_files import Table

_ALL = "(all)"  # no breakdown is likely to have this name
Point = tuple[str, ...]


class Unit(NamedTuple):
    trials: Trials
    parts: dict[str, np.ndarray]  # masks of the probes


@dataclass
class Entries:
    """For each point of the sweep, each method's units by their repeat."""

    protocol: Protocol
    swept: list[str]
    points: dict[Point, dict[str, dict[int, Unit]]]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for methods in self.points.values() for label in methods))

    def finished(self) -> Entries:
        """Without the methods that failed in some repeats."""
        points = {}
        for point, methods in self.points.items():
            repeats = set().union(*methods.values())
            points[point] = {label: units for label, units in methods.items() if units.keys() == repeats}
        return Entries(self.protocol, self.swept, points)


def entries_of(runs: list[Results]) -> Entries:
    """A method is named by its run too if several runs have it, and by any swept value that the others lack."""
    for run in runs:
        if type(run.protocol) is not type(runs[0].protocol):
            raise InputError(f"{runs[0].path} and {run.path} are of different tasks, and cannot be compared")
    shared = [name for name in runs[0].swept if all(name in run.swept for run in runs)]
    shared = [name for name in shared if any(name in run.varied for run in runs)]
    runs_with = Counter(method for run in runs for method in run.summary["method"].unique())
    names_differ = len({run.path.resolve().name for run in runs}) == len(runs)
    points: dict[Point, dict[str, dict[int, Unit]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        parts = [name for name in run.record["breakdown"] if all(name in other.record["breakdown"] for other in runs)]
        for rows, trials in run.units(run.scores):
            first, order = rows.iloc[0], np.argsort(trials.paths, kind="stable")
            label = ", ".join(
                [first["method"], *(f"{name}={first[name]}" for name in run.varied if name not in shared)]
            )
            if runs_with[first["method"]] > 1:
                label = f"{run.path.resolve().name if names_differ else run.path}: {label}"
            masks = {name: rows[f"in:{name}"].to_numpy()[order] == 1 for name in parts}
            points[(*first[shared], first["tested_on"])][label][first["repeat"]] = Unit(trials.take(order), masks)
    points = _on_common_probes(points)
    if all(point[-1] == "unseen" for point in points):
        return Entries(runs[0].protocol, shared, {point[:-1]: methods for point, methods in points.items()})
    return Entries(runs[0].protocol, [*shared, "tested_on"], points)


def _on_common_probes(points: dict[Point, dict[str, dict[int, Unit]]]) -> dict[Point, dict[str, dict[int, Unit]]]:
    """Of points that end in their `tested_on`, keep at each the soundest kind that every method has."""
    kept = {}
    for start in dict.fromkeys(point[:-1] for point in points):
        kinds = {kind: points[*start, kind] for kind in TESTED_ON if (*start, kind) in points}
        everyone = set().union(*kinds.values())
        if not (common := [kind for kind, methods in kinds.items() if methods.keys() == everyone]):
            raise InputError(f"{listing(sorted(everyone))} were not all tested on the same kind of probes")
        kept[*start, common[0]] = kinds[common[0]]
    return kept


def compare(entries: Entries, against: str | None) -> tuple[Table, pd.DataFrame]:
    """The table for readers, and its numbers with a row for each test. By default the first method is the baseline."""
    labels = entries.labels
    baseline = labels[0] if against is None else against
    if baseline not in labels:
        raise InputError(f"--against: {unknown('method', baseline, labels)}")
    rows = []
    for point, methods in entries.points.items():
        if baseline not in methods:
            continue
        for label, units in methods.items():
            _require_same_probes(label, units, baseline, methods[baseline])
        for part in [None, *next(iter(methods[baseline].values())).parts]:
            measured = {label: _measure(entries.protocol, units, part) for label, units in methods.items()}
            for label, metrics in measured.items():
                for metric, (parts, owners) in metrics.items():
                    gains = parts - measured[baseline][metric][0]
                    p_value = np.nan if label == baseline else paired_p_value(gains, owners)
                    rows.append([*point, part or _ALL, label, metric, parts.sum(), gains.sum(), p_value])
    numbers = pd.DataFrame(
        rows, columns=[*entries.swept, "_part", "method", "metric", "value", "difference", "p_value"]
    )
    tested = numbers["p_value"].notna()
    numbers["p_corrected"] = pd.Series(holm(numbers["p_value"][tested].to_numpy()), numbers.index[tested], dtype=float)
    return _table(numbers, entries.swept, baseline), numbers.rename(columns={"_part": "probes"})


def _require_same_probes(label: str, units: dict[int, Unit], baseline: str, others: dict[int, Unit]) -> None:
    if units.keys() != others.keys():
        raise InputError(
            f"{label} has {len(units)} repeats and {baseline} has {len(others)}; they need the same probes"
        )
    for repeat, unit in units.items():
        ours, theirs = (
            Counter(zip(each.paths, each.subjects, strict=True)) for each in (unit.trials, others[repeat].trials)
        )
        if ours != theirs:
            example = listing((path for path, _ in (ours - theirs) + (theirs - ours)), 3)
            raise InputError(
                f"{label} and {baseline} were not tested on the same probes: in repeat {repeat} only one has "
                f"{example}. Give both the same dataset, split and seed"
            )
        if not np.array_equal(unit.trials.classes, others[repeat].trials.classes):
            raise InputError(f"{label} and {baseline} do not have the same enrolled subjects")
        for name, mask in unit.parts.items():
            if not np.array_equal(mask, others[repeat].parts[name]):
                raise InputError(f"the breakdown {name} selects other probes for {label} than for {baseline}")


def _measure(protocol: Protocol, units: dict[int, Unit], part: str | None) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each metric, what each probe of each repeat adds to the mean over the repeats, and whose it is."""
    found = defaultdict(list)
    for _, unit in sorted(units.items()):
        if len(trials := unit.trials if part is None else unit.trials.take(unit.parts[part])):
            metrics = protocol.measure(trials)
            for name in dict.fromkeys([protocol.headline, "accuracy", "eer", "auc"]):
                if isinstance(rate := metrics.get(name), Rate):
                    found[name].append((contributions(name, rate, trials), independent_sets(trials)))
    return {
        name: (np.concatenate([parts for parts, _ in each]) / len(each), np.concatenate([owners for _, owners in each]))
        for name, each in found.items()
    }


def _table(numbers: pd.DataFrame, swept: list[str], baseline: str) -> Table:
    keys = [*swept, "_part", "method"]
    cells, best = numbers[keys].drop_duplicates().reset_index(drop=True), set()
    for metric, rows in numbers.groupby("metric", sort=False):
        rows, title = cells[keys].merge(rows, how="left"), metric_title(str(metric))
        cells[title] = [format_value(value, str(metric)) for value in rows["value"]]
        cells[f"p, {title.removesuffix(' (%)')}"] = ["" if np.isnan(p) else f"{p:.2g}" for p in rows["p_corrected"]]
        merit = -rows["value"] if is_error(str(metric)) else rows["value"]
        is_best = merit >= merit.groupby([rows[name] for name in keys[:-1]]).transform("max") - 1e-9
        best |= {(int(place), title) for place in np.flatnonzero(is_best)}
    cells = cells.drop(columns="_part") if cells["_part"].nunique() < 2 else cells.rename(columns={"_part": "probes"})
    caption = (
        f"Each method against {baseline} on the same probes, by a sign-flip test over subjects. The p-values have "
        f"Holm's correction for all {numbers['p_value'].count()} tests in this table."
    )
    return Table("comparisons", caption, cells, best=best)
