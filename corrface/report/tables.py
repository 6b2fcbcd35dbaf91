"""The tables of a report, as text, and their Markdown and LaTeX forms."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from corrface.files import write_text
from corrface.report.metric_names import format_value, is_rate, metric_title
from corrface.report.results import Results, soundest
from corrface.spreadsheet import write_csv

_MAIN_METRICS = {
    True: ["mse", "fn", "fp", "auc", "eer", "tar_at_far", "no_neighbour"],
    False: ["accuracy", "rank5", "auc", "eer", "tar_at_far", "no_neighbour"],
}
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "[": "{[}",
    "]": "{]}",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}"} | {
    char: "\\" + char for char in "&%$#_{}"
}


def tables_of(results: Results) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each table's name, caption and cells: the config's own, and then those that every run has."""
    for spec in results.record["presentation"]["tables"]:
        if len(table := _requested(results, spec)):
            yield spec["name"], spec["caption"], table
    far = "far" if "far" in results.varied else f"{results.record['resolved']['far']:.3g}"
    caption = f"Every method. TAR is at a false accept rate of {far}. "
    if results.summary["repeats"].max() > 1:
        caption += "± is half the 95% interval of the mean over repeats. "
        caption += "Repeats share their images, so it understates how much new subjects would differ."
    elif not results.verification and (results.summary["metric"] == "accuracy_low").any():
        caption += "The interval of the accuracy is a 95% bootstrap over subjects."
    yield "results", caption.strip(), _main(results)
    if len(table := _paired(results)):
        caption = (
            "The most accurate method against each other one on the same probes, by a sign-flip test over subjects. "
            "With repeats, p is the median. It is not corrected for the number of comparisons."
        )
        yield "comparisons", caption, table


def _with_spread(rows: pd.DataFrame, metric: str) -> list[str]:
    halves = (format_value(half, metric) for half in rows["high"] - rows["mean"])
    return [
        format_value(mean, metric) + f" ± {half}" * bool(half) for mean, half in zip(rows["mean"], halves, strict=True)
    ]


def _main(results: Results) -> pd.DataFrame:
    keys = [*results.varied, "method", "tested_on"]
    by_metric = {str(metric): rows.set_index(keys) for metric, rows in results.summary.groupby("metric")}
    table = by_metric["accuracy"][["n"]].round().astype(int).astype(str)
    for metric in _MAIN_METRICS[results.verification]:
        if (rows := by_metric.get(metric)) is not None:
            table[metric_title(metric)] = pd.Series(_with_spread(rows, metric), rows.index)
        if metric == "accuracy" and "accuracy_low" in by_metric and by_metric[metric]["repeats"].max() == 1:
            low, high = (
                by_metric[f"accuracy_{end}"]["mean"].map(lambda value: f"{100 * value:.1f}") for end in ("low", "high")
            )
            table["95% interval"] = low + " to " + high
    return table.fillna("").reset_index()


def _requested(results: Results, spec: dict[str, Any]) -> pd.DataFrame:
    columns = {}
    for title, query in spec["columns"].items():
        rows, metric = results.rows(query), query["metric"][0]
        if len(rows):
            groups = rows.groupby(spec["rows"], sort=False)
            means = groups[["mean", "high"]].mean()
            means["high"] = means["high"].where(groups.size() == 1)  # an interval belongs to one row
            if spec["average"]:
                means.loc[
                    "average" if len(spec["rows"]) == 1 else ("average", *[""] * (len(spec["rows"]) - 1)), "mean"
                ] = means["mean"].mean()
            columns[title + " (%)" * is_rate(metric)] = pd.Series(_with_spread(means, metric), means.index)
    return pd.concat(columns, axis=1).fillna("").reset_index() if columns else pd.DataFrame()


def _paired(results: Results) -> pd.DataFrame:
    pairs = soundest(results.comparisons)
    if not len(pairs) or len(pairs[["tested_on", *results.varied]].drop_duplicates()) > 4:
        return pd.DataFrame()  # comparisons.csv has them all
    reversed_pairs = pairs.assign(method=pairs["other"], other=pairs["method"], difference=-pairs["difference"])
    keys = ["tested_on", *results.varied]
    both = pd.concat([pairs, reversed_pairs]).groupby([*keys, "method", "other"], sort=False)
    table = both.agg({"difference": "mean", "p_value": "median"}).reset_index()
    lead = table.groupby([*keys, "method"])["difference"].transform("mean")
    best = table.loc[lead.sort_values(kind="stable").index].groupby(keys)["method"].transform("last").sort_index()
    table = table[table["method"] == best]
    shown = {
        "Gain in accuracy (points)": table["difference"].map(lambda gain: f"{100 * gain:.2f}"),
        "p-value": table["p_value"].map("{:.2g}".format),
    }
    return table[[*keys, "method", "other"]].rename(columns={"other": "against"}).assign(**shown)


def to_markdown(table: pd.DataFrame) -> str:
    def row(cells: Any) -> str:
        return (
            "| "
            + " | ".join(re.sub(r"([\\`*_<>\[\]|$&])", r"\\\1", " ".join(str(cell).split())) for cell in cells)
            + " |\n"
        )

    return row(table.columns) + "|" + "---|" * table.shape[1] + "\n" + "".join(map(row, table.itertuples(index=False)))


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs the booktabs package."""

    def row(cells: Any) -> str:
        return " & ".join(str(cell).translate(str.maketrans(_LATEX)) for cell in cells) + " \\\\\n"

    columns = "".join(
        "p{4.5cm}" if column.astype(str).str.len().max() > 45 else "r" if is_numeric(column) else "l"
        for _, column in table.items()
    )
    body = "".join(map(row, table.itertuples(index=False)))
    head = f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{row(table.columns)}\\midrule\n"
    return f"{head}{body}\\bottomrule\n\\end{{tabular}}\n"


def is_numeric(column: pd.Series) -> bool:
    return bool(column.astype(str).str.fullmatch(r"(-?[\d.]+(e-?\d+)?%?( (±|to) [\d.]+(e-?\d+)?)?)?").all())


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    write_csv(folder / f"{name}.csv", table)
    write_text(folder / f"{name}.md", to_markdown(table))
    write_text(folder / f"{name}.tex", to_latex(table))
