"""The few planes and images that figures show, kept so that a report needs no data."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from corrface.evaluation.trials import NOBODY, Trials
from corrface.sharing import take
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.execution.trial import Outcome, Trial

Tried = dict[str, tuple["Trial", "Outcome"]]  # by the method's label
Artifact = dict[str, Array]
_EXAMPLES = 4
_FILTERS = 4


def _trials(trial: Trial, outcome: Outcome) -> Trials:
    splitter, rows, answer = trial.unit.source.splitter, trial.split.test, outcome.answer
    classes, subjects = outcome.decider.classes_, splitter.subjects[rows]
    decisions = trial.decide(answer, classes)
    threshold = np.nan if answer.thresholds is None else answer.thresholds
    return Trials(answer.scores, classes, splitter.paths[rows], subjects, decisions, threshold)


def _pictures(images: Array) -> Array:
    """Images of several channels are shown by their mean."""
    return images.mean(axis=1) if images.ndim == 4 else images


def _wrong(trial: Trial, trials: Trials) -> Array:
    accuracy = trial.unit.experiment.protocol.measure(trials)["accuracy"]
    return accuracy.hits < accuracy.tries  # type: ignore[union-attr]


def match_and_no_match(tried: Tried) -> Artifact | None:
    """The first method's planes under one filter: for its subject's best probe, and for the median other."""
    for label, (trial, outcome) in tried.items():
        trials = _trials(trial, outcome)
        column = trials.truth[trials.truth != NOBODY][0]
        order = np.argsort(trials.scores[:, column], kind="stable")
        order = order[~np.isin(trial.split.test[order], trial.split.reference)]
        own, others = order[trials.truth[order] == column], order[trials.truth[order] != column]
        if len(own) and len(others):
            shown, subject = np.array([own[-1], others[len(others) // 2]]), trials.classes[column]
            if (planes := outcome.decider.planes(take(trial.probes, shown), subject)) is not None:
                return {"planes": planes, "method": np.array(label), "filter": subject, "paths": trials.paths[shown]}
    return None


def disagreements(tried: Tried) -> Artifact | None:
    """Probes that the first method gets right and the second wrong: enrolled subjects', if there are enough."""
    if len(tried) < 2:
        return None
    (trial, first), (_, second) = list(tried.values())[:2]
    trials = _trials(trial, first)
    genuine, wrong = trials.truth != NOBODY, [_wrong(trial, _trials(trial, each)) for each in (first, second)]
    found = np.flatnonzero(~wrong[0] & wrong[1])
    preferred = found[genuine[found]] if genuine[found].sum() >= _EXAMPLES else found
    places = preferred[np.linspace(0, len(preferred) - 1, min(_EXAMPLES, len(preferred))).astype(int)]
    artifact = {"methods": np.array(list(tried)[:2]), "counts": np.array([len(found), np.sum(wrong[0] & ~wrong[1])])}
    if not len(places):
        return artifact
    filters = trials.classes[np.maximum(trials.truth[places], 0)]
    planes = [first.decider.planes(take(trial.probes, [at]), each) for at, each in zip(places, filters, strict=True)]
    if planes[0] is None:
        return None
    shown = {"images": _pictures(trial.probes[places]), "planes": np.concatenate(planes)}
    return artifact | shown | {"paths": trials.paths[places], "genuine": genuine[places]}


def worst_errors(tried: Tried) -> Artifact | None:
    """The first method's most confident mistakes, each with the true and the chosen subject."""
    for label, (trial, outcome) in tried.items():
        trials = _trials(trial, outcome)
        if not len(wrong := np.flatnonzero(_wrong(trial, trials) & ~trial.has_no_face[trial.split.test])):
            continue
        others = np.where(trials.genuine, -np.inf, trials.scores)
        rival = np.where(np.isfinite(others.max(axis=1)), others.argmax(axis=1), NOBODY)
        # With a threshold, that is the bar which a rival must stay under and the true subject must reach.
        own = np.where(trials.genuine, trials.scores, 0).sum(axis=1)
        bar = np.where(trials.truth == NOBODY, trials.threshold, own)
        excess = np.fmax(others.max(axis=1), np.where(trials.truth == NOBODY, np.nan, trials.threshold)) - bar
        worst = wrong[np.argsort(-excess[wrong], kind="stable")[:_EXAMPLES]]
        artifact = {
            "method": np.array(label),
            "counts": np.array([_wrong(trial, trials).sum(), len(trials)]),
            "paths": trials.paths[worst],
        }
        artifact |= {
            "images": _pictures(trial.probes[worst]),
            "subjects": trials.subjects[worst],
            "threshold": np.array(trials.threshold),
        }
        for side, columns in (("true", trials.truth), ("rival", rival)):
            for row, place in enumerate(worst):
                if columns[place] != NOBODY:
                    described = _claim(trial, outcome, place, trials.classes[columns[place]])
                    described["score"] = trials.scores[place, columns[place]]
                    artifact |= {f"{side}_{row}_{name}": value for name, value in described.items()}
        return artifact
    return None


def _claim(trial: Trial, outcome: Outcome, place: int, subject: str) -> Artifact:
    """A subject's training image that is most like a probe, and the probe's plane under that subject's filter."""
    enrolled = trial.unit.experiment.protocol.enrolled(trial.split)
    own = trial.images_of(enrolled[trial.unit.source.splitter.subjects[enrolled] == subject])[:]
    described = {
        "subject": np.array(subject),
        "image": _pictures(own)[np.square(own - trial.probes[place]).reshape(len(own), -1).sum(axis=1).argmin()],
    }
    planes = outcome.decider.planes(take(trial.probes, [place]), subject)
    return described if planes is None else described | {"plane": planes[0]}


def filters(tried: Tried) -> Artifact | None:
    """The first subject's filter under each method that has one."""
    found: dict[str, Array] = {}
    for label, (_, outcome) in tried.items():
        subject = outcome.decider.classes_[0]
        if len(found) < _FILTERS and (spectrum := outcome.decider.filter_of(subject)) is not None:
            found[label] = spectrum[0] if spectrum.ndim == 3 else spectrum  # its first channel
    if not found:
        return None
    spectra = {f"spectrum_{place}": spectrum for place, spectrum in enumerate(found.values())}
    return spectra | {"methods": np.array(list(found)), "subject": subject}


def bandwidth_curve(tried: Tried) -> Artifact | None:
    for label, (_, outcome) in tried.items():
        if (curve := outcome.decider.bandwidth_curve_) is not None and len(curve):
            return {
                "method": np.array(label),
                "curve": curve,
                "chosen": np.array(outcome.decider.chosen()["bandwidth"]),
            }
    return None


# The kinds of figure that need more than scores.
ARTIFACTS: dict[str, Callable[[Tried], Artifact | None]] = {
    "planes": match_and_no_match,
    "examples": disagreements,
    "errors": worst_errors,
    "filters": filters,
    "bandwidth": bandwidth_curve,
}
