"""Verification against one person, as in Saumard et al.: is it the reference person?"""

from typing import TYPE_CHECKING, Any

import numpy as np

import corrface
from corrface.errors import InputError, listing
from corrface.evaluation.metrics import Metrics, claim_metrics, curve_metrics
from corrface.evaluation.trials import Trials
from corrface.protocols.base import Protocol
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.models.decider import Decider
    from corrface.protocols.splitting.splitter import Split


class Verification(Protocol):
    """A trial is a probe's claim to be the reference person. Its decision is 1 to accept and 0 to reject."""

    task = "verification"
    has_reference = True
    main_metrics = ["mse", "fn", "fp", "far_asked", "far", "auc", "eer", "tar_at_far", "no_neighbour"]
    default_figures = [
        "bars",
        "breakdown",
        "bandwidth",
        "roc",
        "det",
        "histogram",
        "confusion",
        "planes",
        "errors",
    ]
    columns = ["genuine"]
    scores_every_subject = False

    def check(self, split: Split, subjects: Array) -> None:
        if not len(split.reference):
            trained = np.unique(subjects[split.train])
            raise InputError(f"reference selects no training image; training has the subjects {listing(trained)}")
        person = subjects[split.reference[0]]
        for side, rows in (("training", split.train), ("calibration", split.calibrate), ("test", split.test)):
            if (subjects[rows] == person).all():
                everyone = listing(np.unique(subjects))
                raise InputError(f"the {side} set has no impostors, only {person}; the dataset has {everyone}")
            if (subjects[rows] != person).all():
                raise InputError(
                    f"the {side} set has no image of {person}, only of {listing(np.unique(subjects[rows]))}"
                )

    def decider(self, method: Any, threshold: float | str | None) -> Decider:
        return corrface.Verifier(method, threshold, self.far)

    def masks(self, split: Split) -> dict[str, Array]:
        return super().masks(split) | {"reference": np.isin(split.known, split.reference)}

    def enrolled(self, split: Split) -> Array:
        return split.reference

    def decide(self, scores: Array, thresholds: Any, truth: Array) -> Array:
        return (scores[:, 0] >= thresholds).astype(int)

    def measure(self, trials: Trials) -> Metrics:
        return claim_metrics(trials.decisions == 1, trials.genuine[:, 0]) | curve_metrics(trials, self.far)

    def cells(self, trials: Trials) -> list[Array]:
        return [trials.decisions, trials.scores[:, 0], trials.genuine[:, 0].astype(int)]

    def scores_in(self, rows: Any) -> tuple[Array, Array]:
        return rows[["score"]].to_numpy(float), np.array([*rows["subject"][rows["genuine"] == 1], ""][:1])

    def confusion(self, trials: Trials) -> tuple[Array, Array]:
        truth, decided = (np.where(each, "reference", "other") for each in (trials.genuine[:, 0], trials.decisions))
        return truth, decided
