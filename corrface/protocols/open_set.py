"""Open-set identification: who is it, or is it a stranger?"""

from typing import TYPE_CHECKING, Any

import numpy as np

import corrface
from corrface.errors import InputError, listing
from corrface.evaluation.curves import detection_curve
from corrface.evaluation.metrics import Metrics, accuracy_metrics, curve_metrics, rate
from corrface.evaluation.trials import NOBODY, Trials, names_of, places_in
from corrface.protocols.base import Protocol, threshold_cells
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.models.decider import Decider
    from corrface.protocols.splitting.splitter import Split


class OpenSet(Protocol):
    """A trial is a probe. Its decision is the place of the best subject, or `NOBODY` under the threshold."""

    task = "open_set"
    refusal = NOBODY
    headline = "dir"
    main_metrics = ["dir", "far_asked", "fpir", "dir_at_far", "accuracy", "auc", "eer"]
    default_figures = ["bars", "breakdown", "dir", "histogram", "confusion", "planes", "errors"]
    columns = ["threshold"]

    def check(self, split: Split, subjects: Array) -> None:
        enrolled = np.isin(subjects[split.test], subjects[split.train])
        if enrolled.all():
            raise InputError("no probe shows a stranger. Give split.strangers: a count, or a selection of subjects")
        if not enrolled.any():
            raise InputError(
                f"no probe shows an enrolled subject; training has {listing(np.unique(subjects[split.train]))}"
            )

    def decider(self, method: Any, threshold: float | str | None) -> Decider:
        return corrface.OpenSetIdentifier(method, threshold, self.far)

    def decide(self, scores: Array, thresholds: Any, truth: Array) -> Array:
        return np.where(scores.max(axis=1) >= thresholds, scores.argmax(axis=1), NOBODY)

    def measure(self, trials: Trials) -> Metrics:
        right, enrolled = trials.decisions == trials.truth, trials.truth != NOBODY
        metrics = accuracy_metrics(right)
        if enrolled.any():
            metrics["dir"] = rate(right, enrolled)
        if not enrolled.all():
            metrics["fpir"] = rate(~right, ~enrolled)
        if enrolled.any() and not enrolled.all():
            curve = detection_curve(trials.scores, trials.truth)
            passes = trials.scores.max(axis=1) >= curve.thresholds[curve.far <= self.far].min()
            metrics["dir_at_far"] = rate(passes & (trials.scores.argmax(axis=1) == trials.truth), enrolled)
        return metrics | curve_metrics(trials, self.far)

    def cells(self, trials: Trials) -> list[Array]:
        return [
            names_of(trials.classes, trials.decisions),
            trials.scores.max(axis=1),
            threshold_cells(trials),
        ]

    def decisions_in(self, cells: Array, classes: Array) -> Array:
        return places_in(classes, cells)

    def confusion(self, trials: Trials) -> tuple[Array, Array]:
        truth, decided = (names_of(trials.classes, each, "(unknown)") for each in (trials.truth, trials.decisions))
        return truth, decided
