"""Verification of everybody: each probe claims to be each enrolled subject, under one threshold."""

from typing import TYPE_CHECKING, Any

import numpy as np

import corrface
from corrface.errors import InputError, listing
from corrface.evaluation.metrics import Metrics, claim_metrics, curve_metrics, half_total_error
from corrface.evaluation.trials import NOBODY, Trials
from corrface.protocols.base import Protocol, threshold_cells
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.models.decider import Decider
    from corrface.protocols.splitting.splitter import Split


class AllClaims(Protocol):
    """A trial is a claim. A probe's decision is 1 if its claim to be its own subject is accepted."""

    task = "verification"
    headline = "hter"
    main_metrics = ["hter", "frr", "far_asked", "far", "auc", "eer", "tar_at_far"]
    default_figures = ["bars", "breakdown", "roc", "det", "histogram", "confusion", "planes", "errors"]
    columns = ["threshold"]

    def check(self, split: Split, subjects: Array) -> None:
        trained = np.unique(subjects[split.train])
        if len(trained) < 2:
            raise InputError(f"verifying every claim needs two or more subjects, but training has only {trained[0]}")
        if not np.isin(subjects[split.test], trained).any():
            raise InputError(f"no probe shows an enrolled subject; training has {listing(trained)}")

    def decider(self, method: Any, threshold: float | str | None) -> Decider:
        return corrface.GalleryVerifier(method, threshold, self.far)

    def decide(self, scores: Array, thresholds: Any, truth: Array) -> Array:
        return (_own_scores(scores, truth) >= thresholds).astype(int)

    def measure(self, trials: Trials) -> Metrics:
        at_threshold = claim_metrics(trials.scores >= trials.threshold, trials.genuine)
        return at_threshold | half_total_error(at_threshold) | curve_metrics(trials, self.far)

    def cells(self, trials: Trials) -> list[Array]:
        return [trials.decisions, _own_scores(trials.scores, trials.truth), threshold_cells(trials)]

    def confusion(self, trials: Trials) -> tuple[Array, Array]:
        masks = trials.genuine, trials.scores >= trials.threshold
        truth, decided = (np.where(each.ravel(), "genuine", "impostor") for each in masks)
        return truth, decided


def _own_scores(scores: Array, truth: Array) -> Array:
    """NaN for a stranger."""
    return np.where(truth == NOBODY, np.nan, scores[np.arange(len(scores)), truth])
