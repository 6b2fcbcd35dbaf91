"""Mistakes in a config's figures, tables and claims, found before any work is done."""

from collections.abc import Iterator
from typing import Any

from corrface.errors import unknown
from corrface.report.figures import FIGURES

Key = tuple[str | int, ...]


def presentation_problems(presentation: dict[str, Any], swept: list[str]) -> Iterator[tuple[Key, str]]:
    """Each problem's key in the config, and what is wrong."""
    columns = ["method", "metric", "tested_on", *swept]

    def of_names(key: Key, names: Any, known: list[str]) -> Iterator[tuple[Key, str]]:
        return ((key, unknown("name", name, known)) for name in names if name not in known)

    def of_query(key: Key, query: dict[str, Any], *also: str) -> Iterator[tuple[Key, str]]:
        yield from of_names(key, query, [*columns, *also])
        if not isinstance(query.get("metric"), list):
            yield key, "it needs a metric, such as {metric: accuracy}"
        yield from of_names(key, query.get("take", []), ["mean", "min", "max"])

    for place, figure in enumerate(presentation["figures"]):
        yield from of_names(("figures", place, "kind"), [figure["kind"]], list(FIGURES))
        yield from of_names(("figures", place, "at"), figure["at"], ["repeat", "tested_on", *swept])
        if figure["over"] or figure["kind"] == "sweep":
            yield from of_names(("figures", place, "over"), [figure["over"]], swept)
    for place, table in enumerate(presentation["tables"]):
        if table["name"] in ("results", "comparisons", "claims", "goals"):
            yield ("tables", place, "name"), "every run has a table of this name; choose another"
        yield from of_names(("tables", place, "rows"), table["rows"], columns)
        for title, query in table["columns"].items():
            yield from of_query(("tables", place, "columns", title), query)
    for kind in ("claims", "goals"):
        for place, claim in enumerate(presentation[kind]):
            for side in ("measured", "minus"):
                if claim[side]:
                    yield from of_query((kind, place, side), claim[side], "take")
