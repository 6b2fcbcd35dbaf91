"""One report over every shipped experiment."""

import json
from pathlib import Path

import pandas as pd

from corrface.report.claims import VERDICTS, judge, not_run
from corrface.report.page import Section, write_page, write_verdicts
from corrface.report.results import Results


def write_reproduction_report(path: Path) -> dict[str, pd.DataFrame]:
    """Gather the runs' own reports, which must have been written. Returns the verdicts."""
    record = json.loads((path / "reproduction.json").read_bytes())
    sections, skipped = [], {}
    judged: dict[str, list[pd.DataFrame]] = {kind: [] for kind in VERDICTS}
    for experiment in record["experiments"]:
        if experiment["not_run"]:
            skipped[experiment["name"]] = experiment["not_run"]
        else:
            sections.append(Section(Results(path / experiment["name"])))
        for kind, tables in judged.items():
            tables.append(
                not_run(experiment[kind], experiment["name"], experiment["not_run"])
                if experiment["not_run"]
                else judge(sections[-1].results, kind)
            )
    verdicts = {kind: pd.concat(tables, ignore_index=True) for kind, tables in judged.items()}
    write_verdicts(path, verdicts)
    title = (
        "corrface demo on synthetic heads"
        if record["synthetic"]
        else "What reproduces of Saumard et al. 2019 and Long et al. 2021"
    )
    write_page(path / "report.html", title, sections, verdicts, skipped)
    return verdicts
