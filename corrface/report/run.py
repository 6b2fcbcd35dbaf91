"""One run's report, drawn from its result files alone."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corrface.files import write_text
from corrface.progress import progress
from corrface.report.claims import VERDICTS, judge
from corrface.report.figures import FIGURES
from corrface.report.page import Section, write_page, write_verdicts
from corrface.report.request import Request
from corrface.report.results import Results
from corrface.report.style import house_style, save_figure
from corrface.report.tables import tables_of, write_table
from corrface.spreadsheet import write_csv


def write_run_report(path: Path) -> None:
    """Write figures/, tables/, any claims.csv and goals.csv, and report.html."""
    results = Results(path)
    drawn: dict[str, list[Any]] = {"figures": [], "tables": []}
    if len(results.summary):
        with house_style():
            drawn["figures"] = list(_draw_figures(results))
        for name, caption, table in tables_of(results):
            write_table(path / "tables", name, table)
            drawn["tables"].append({"name": name, "caption": caption})
    drawn["notes"] = [*results.record["notes"], *_left_out(results, drawn)]
    _remove_earlier(path, drawn)
    write_text(path / "figures" / "index.json", json.dumps(drawn, indent=1))
    verdicts = {kind: judge(results, kind) for kind in VERDICTS}
    write_verdicts(path, verdicts)
    section = Section(results)
    write_page(path / "report.html", section.title, [section], verdicts, {})


def _draw_figures(results: Results) -> Iterator[dict[str, Any]]:
    names: set[str] = set()
    for place, spec in enumerate(progress(results.record["presentation"]["figures"], "figures")):
        request = Request(results, spec, place)
        if drawing := FIGURES[spec["kind"]](request):
            name = spec["name"] or re.sub(
                r"\W", "_", f"{spec['metric']}_by_{spec['over']}" if spec["over"] else spec["kind"]
            )
            name += f"_{place + 1}" * (name in names)
            names.add(name)
            # A figure travels without its page, so it carries its own warnings.
            if stamp := _stamp(results):
                drawing.figure.supxlabel(stamp, fontsize=7.5, color="#555555")
            save_figure(drawing.figure, *(results.path / "figures" / f"{name}.{suffix}" for suffix in ("png", "pdf")))
            write_csv(results.path / "figures" / f"{name}.csv", drawing.numbers)
            yield {
                "place": place,
                "name": name,
                "caption": f"{spec['caption']} {drawing.explanation}".strip(),
                "protocol": request.protocol(),
            }


def _left_out(results: Results, drawn: dict[str, list[Any]]) -> Iterator[str]:
    """What the config asked for in vain, which is usually a misspelt metric, method or value."""
    asked, hint = results.record["presentation"], "no result matches its metric, methods and selection."
    for place, spec in enumerate(asked["figures"] if "figures" in results.record["config"] else []):
        if place not in [entry["place"] for entry in drawn["figures"]]:
            yield f"figures.{place} ({spec['kind']}) is left out: {hint}"
    for spec in asked["tables"]:
        if spec["name"] not in [entry["name"] for entry in drawn["tables"]]:
            yield f"The table {spec['name']} is left out: {hint}"


def _remove_earlier(path: Path, drawn: dict[str, list[Any]]) -> None:
    """Files of the last report that this one does not replace."""
    for file in report_files(path) - _files_of(path, drawn):
        file.unlink(missing_ok=True)


def report_files(path: Path) -> set[Path]:
    """The figures and tables of the report that is in a run's folder now."""
    index = path / "figures" / "index.json"
    return _files_of(path, json.loads(index.read_bytes())) if index.exists() else set()


def _files_of(path: Path, drawn: dict[str, list[Any]]) -> set[Path]:
    suffixes = {"figures": ("png", "pdf", "csv"), "tables": ("csv", "md", "tex")}
    return {
        path / kind / f"{entry['name']}.{suffix}"
        for kind in suffixes
        for entry in drawn[kind]
        for suffix in suffixes[kind]
    }


def _stamp(results: Results) -> str:
    return ("" if results.record["complete"] else "Partial run. ") + results.caveat
