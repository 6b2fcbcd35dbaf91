"""One's own images, listed in a CSV file as a spreadsheet saves it."""

import csv
import io
from collections import Counter
from pathlib import Path

import pandas as pd

from corrface.data.dataset import Dataset
from corrface.data.selection import clean_text
from corrface.errors import InputError, listing
from corrface.files import read_text

_REQUIRED = ("path", "subject")


def read_manifest(file: Path) -> Dataset:
    """A table with the columns `path`, relative to the file, and `subject`, and any others, all as text."""
    header, lines = _find_header(file)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{file}: the header has {listing(repeated)} more than once")
    width = max(place for place, name in enumerate(header) if name) + 1
    rows = []
    for number, cells in lines:
        if not any(cells) or [cell.lower() for cell in cells[:width]] == header[:width]:
            continue
        if any(cells[len(header) :]) or len(cells) < width:
            raise InputError(f"{file}, line {number}: {len(cells)} cells, but the header has {width}")
        row = {name: cell for name, cell in zip(header, cells, strict=False) if name and not name.startswith("_")}
        if empty := [name for name in _REQUIRED if not row[name]]:
            raise InputError(f"{file}, line {number}: {empty[0]} is empty")
        # A path keeps its accents as they were typed, since that is how the file system may have them.
        rows.append({name: clean_text(cell) for name, cell in row.items()} | {"path": row["path"].replace("\\", "/")})
    if not rows:
        raise InputError(f"{file} lists no images")
    table = pd.DataFrame(rows)
    # Sorted, so that sorting the sheet does not change a random split.
    return Dataset(file.stem, table.sort_values("path", kind="stable", ignore_index=True), file.parent)


def _find_header(file: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The first line that has the required columns under some separator, and the numbered lines after it."""
    text, damage = read_text(file), ""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                header = [cell.strip().lower() for cell in cells]
                if set(_REQUIRED) <= set(header):
                    return header, [(reader.line_num, [cell.strip() for cell in line]) for line in reader]
        except csv.Error as error:
            damage = f" (line {reader.line_num}: {error})"
    first = text.strip().partition("\n")[0][:100]
    raise InputError(f"{file} needs a header with the columns path and subject; it starts with {first!r}{damage}")
