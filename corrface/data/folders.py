"""One's own images, from a folder of subjects or from file names that follow a pattern."""

import os
import re
from pathlib import Path

import pandas as pd

from corrface.data.dataset import Dataset
from corrface.data.decoding import is_image
from corrface.data.selection import clean_text, natural_key
from corrface.errors import InputError, listing

_SIDES = {"train", "training", "test", "testing", "val", "valid", "validation", "gallery", "probe", "probes"}


def read_folder(folder: Path, pattern: str | None = None) -> Dataset:
    """Each subfolder is a subject, or else the pattern's named groups give `subject` and other columns.

    `image` numbers each subject's images from 1, in the natural order of their names.
    """
    images, others = find_images(folder)
    if pattern is not None:
        # Without a telling suffix, an empty file is known as an image only by its name.
        expression = _compile(pattern)
        empty = [path for path in others if _match(expression, path) and _is_empty_image(folder / path)]
        rows = _by_pattern(expression, images + empty)
    else:
        others += [path for path in images if "/" not in path]
        rows = [{"path": path, "subject": clean_text(path.split("/")[0])} for path in images if "/" in path]
        if (
            rows
            and {row["subject"].lower() for row in rows} <= _SIDES
            and all(row["path"].count("/") > 1 for row in rows)
        ):
            raise InputError(
                f"the subfolders of {folder} look like sides of a split, not subjects. "
                "Give the pattern '(?P<side>[^/]+)/(?P<subject>[^/]+)/', and split on side"
            )
        if not rows:
            raise InputError(
                f"{folder} has no subfolders of images, one a subject. If the file names hold the subject, "
                "give a pattern such as '(?P<subject>[^_]+)_'"
            )
    table = pd.DataFrame(rows)
    if "image" not in table:
        table["image"] = table.groupby("subject").cumcount() + 1
    notes = [f"Passed over {len(others)} files that are no subject's images: {listing(others, 5)}."] if others else []
    return Dataset(folder.name, table, folder, notes)


def find_images(folder: Path) -> tuple[list[str], list[str]]:
    """The paths of the images under a folder, and of its other files, relative and in natural order."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    images: list[str] = []
    others: list[str] = []

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}")

    for parent, children, names in os.walk(folder, onerror=refuse, followlinks=True):
        # Hidden folders hold other programs' thumbnails, and a run's folder holds figures.
        drawn = ("figures", "earlier") if "run.json" in names else ()
        children[:] = [name for name in children if not _is_hidden(name) and name not in drawn]
        for name in names:
            file = Path(parent, name)
            (images if not _is_hidden(name) and is_image(file) else others).append(file.relative_to(folder).as_posix())
    if not images:
        raise InputError(f"{folder} holds no images")
    return sorted(images, key=lambda path: (natural_key(path), path)), sorted(others)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def _is_empty_image(file: Path) -> bool:
    return not _is_hidden(file.name) and file.suffix not in (".txt", ".log") and file.stat().st_size == 0


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"dataset.pattern is not a regular expression: {error}") from None
    if "subject" not in expression.groupindex or "path" in expression.groupindex:
        raise InputError("dataset.pattern needs a group (?P<subject>...), and none may be named path")
    return expression


def _match(expression: re.Pattern[str], path: str) -> re.Match[str] | None:
    found = expression.search(path if "/" in expression.pattern else path.rpartition("/")[2])
    return found if found and found["subject"] else None


def _by_pattern(expression: re.Pattern[str], paths: list[str]) -> list[dict[str, str]]:
    matches = {path: _match(expression, path) for path in paths}
    if unmatched := [path for path, found in matches.items() if not found]:
        raise InputError(f"dataset.pattern does not match these images: {listing(unmatched, 10)}")
    return [
        {"path": path, **{name: clean_text(value) for name, value in found.groupdict("").items()}}
        for path, found in matches.items()
        if found
    ]
