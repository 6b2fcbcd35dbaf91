"""CSV files in which users' text stays text.

A spreadsheet runs a cell that starts with = + - or @, so such a cell is written after an apostrophe.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrface.files import write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = re.compile(r"[-+]?\d+\.?\d*(e[-+]?\d+)?")


@lru_cache(maxsize=2**16)
def _text_cell(text: str) -> str:
    if re.match(_FORMULA, text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}" if value == value else ""
    return "" if value is None else _text_cell(str(value))


def line(values: Iterable[Any]) -> str:
    return ",".join(map(cell, values))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    columns = [map(cell, column.tolist()) for _, column in table.items()]
    write_text(path, "\n".join([line(table.columns), *map(",".join, zip(*columns, strict=True)), ""]))


def read_csv(path: Path, text_columns: list[str] | None = None) -> pd.DataFrame:
    """A file that was written here. The named columns, by default all, come back as the text that they were."""
    import pandas as pd

    names = list(pd.read_csv(path, nrows=0).columns)
    text_columns = text_columns or names
    table = pd.read_csv(
        path,
        dtype={name: str if name in text_columns else float for name in names},
        keep_default_na=False,
        na_values={name: [""] for name in names if name not in text_columns},
    )
    for name in set(text_columns) & set(names):
        if guarded := {text: text[1:] for text in table[name].unique() if re.match("'" + _FORMULA, text)}:
            table[name] = table[name].replace(guarded)
    return table
