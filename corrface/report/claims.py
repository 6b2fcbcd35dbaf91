"""Published beside measured, with a verdict that is computed from the config's stated test."""

import math
from typing import Any

import pandas as pd

from corrface.report.metric_names import format_value, is_rate
from corrface.report.results import Results

VERDICTS = {"claims": ("reproduced", "differs"), "goals": ("met", "missed")}
COLUMNS = ["claim", "published", "measured", "verdict", "note", "test", "metric", "experiment"]
Claim = dict[str, Any]


def published_number(claim: Claim) -> float:
    try:
        return float(claim["published"])
    except ValueError:
        return math.nan


def judge(results: Results, kind: str) -> pd.DataFrame:
    """The verdict on each of a run's "claims" or "goals"."""
    record = results.record
    return pd.DataFrame(
        [_row(claim, record["name"], *_verdict(claim, results, kind)) for claim in record["presentation"][kind]],
        columns=COLUMNS,
    )


def not_run(claims: list[Claim], experiment: str, reason: str) -> pd.DataFrame:
    return pd.DataFrame([_row(claim, experiment, math.nan, "not run", reason) for claim in claims], columns=COLUMNS)


def _verdict(claim: Claim, results: Results, kind: str) -> tuple[float, str, str]:
    if results.synthetic:
        return math.nan, "not comparable", "Synthetic heads get no verdict."
    if not results.record["complete"]:
        return math.nan, "not run", "The run is partial."
    measured = results.value(claim["measured"]) if claim["measured"] else math.nan
    measured -= results.value(claim["minus"]) if claim["minus"] else 0
    if results.record["overrides"]:
        return measured, "not comparable", "--set changed the config."
    note = f"{claim['note']} {results.caveat}".strip()
    low, high = _bounds(claim)
    # On other images than the paper's a ranking can still be judged, but a number cannot.
    if (low, high) == (-math.inf, math.inf) or (results.caveat and claim["tolerance"] is not None):
        return measured, "not comparable", note
    if math.isnan(measured):
        return measured, "not run", "No result matches it."
    return measured, VERDICTS[kind][not low - 1e-9 <= measured <= high + 1e-9], note


def _bounds(claim: Claim) -> tuple[float, float]:
    if claim["tolerance"] is not None:
        return published_number(claim) - claim["tolerance"], published_number(claim) + claim["tolerance"]
    return -math.inf if claim["at_least"] is None else claim["at_least"], math.inf if claim[
        "at_most"
    ] is None else claim["at_most"]


def _row(claim: Claim, experiment: str, measured: float, verdict: str, note: str) -> list[Any]:
    metric = claim["measured"]["metric"][0] if claim["measured"] else ""
    tests = {"tolerance": "within", "at_least": "at least", "at_most": "at most"}
    test = " and ".join(
        f"{words} {readable(claim[key], metric)}" for key, words in tests.items() if claim[key] is not None
    )
    if claim["tolerance"] is not None or claim["minus"]:
        test = test.replace("%", " pt")  # a difference of two percentages
    return [claim["claim"], claim["published"], measured, verdict, note, test, metric, experiment]


def readable(value: Any, metric: str) -> str:
    """A number with its unit, or a claim's own words."""
    try:
        text = format_value(float(value), metric)
    except ValueError:
        return str(value)
    return f"{float(text):g}%" if text and is_rate(metric) else text


def for_readers(verdicts: pd.DataFrame) -> pd.DataFrame:
    shown = verdicts.assign(
        **{
            column: [
                readable(value, metric) for value, metric in zip(verdicts[column], verdicts["metric"], strict=True)
            ]
            for column in ("published", "measured")
        }
    )
    return shown[["claim", "published", "measured", "test", "verdict", "note"]].rename(columns=str.capitalize)
