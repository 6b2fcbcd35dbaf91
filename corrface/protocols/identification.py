"""Closed-set identification: which of the enrolled subjects is it?"""

from typing import TYPE_CHECKING, Any

import numpy as np

import corrface
from corrface.errors import InputError, listing
from corrface.evaluation.curves import ranks
from corrface.evaluation.metrics import Metrics, accuracy_metrics, curve_metrics, rate
from corrface.evaluation.trials import NOBODY, Trials, names_of, places_in
from corrface.protocols.base import Protocol
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.models.decider import Decider
    from corrface.protocols.splitting.splitter import Split


class Identification(Protocol):
    """A trial is a probe. Its decision is the place of the subject with the highest score."""

    task = "identification"
    has_threshold = False
    refusal = NOBODY
    takes_strangers = False
    main_metrics = ["accuracy", "rank5", "auc", "eer", "tar_at_far", "no_neighbour"]
    default_figures = [
        "bars",
        "breakdown",
        "cmc",
        "roc",
        "det",
        "histogram",
        "confusion",
        "planes",
        "errors",
    ]
    columns = ["rank"]

    def check(self, split: Split, subjects: Array) -> None:
        trained = np.unique(subjects[split.train])
        if len(trained) < 2:
            raise InputError(f"identification needs two or more subjects, but training has only {trained[0]}")
        if len(strangers := np.setdiff1d(subjects[split.test], trained)):
            raise InputError(
                f"these subjects are only among the probes: {listing(strangers)}. Training has "
                f"{listing(trained)}. Leave them out with dataset.where, or use task: open_set or verification"
            )

    def decider(self, method: Any, threshold: float | str | None) -> Decider:
        return corrface.Identifier(method)

    def decide(self, scores: Array, thresholds: Any, truth: Array) -> Array:
        return scores.argmax(axis=1)

    def measure(self, trials: Trials) -> Metrics:
        places = ranks(trials.scores, trials.truth)
        return accuracy_metrics(places == 1) | {"rank5": rate(places <= 5)} | curve_metrics(trials, self.far)

    def cells(self, trials: Trials) -> list[Array]:
        return [
            names_of(trials.classes, trials.decisions),
            trials.scores.max(axis=1),
            ranks(trials.scores, trials.truth),
        ]

    def decisions_in(self, cells: Array, classes: Array) -> Array:
        return places_in(classes, cells)

    def confusion(self, trials: Trials) -> tuple[Array, Array]:
        return trials.subjects, names_of(trials.classes, trials.decisions, "(no face)")
