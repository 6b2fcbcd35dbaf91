"""The one record of which files in a result folder corrface wrote. No other file is ever replaced, moved or removed.

Tables and reports are written to a scratch folder, and then moved into place here.
"""

import json
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Literal

from corrface.files import TEMPORARY_NAME, temporary_beside, write_text
from corrface.storage.migrations import files_of_format_1

RECORD = "files.json"
Kind = Literal["results", "report"]


class OwnFiles:
    """For each kind, the checksums that each file may have. Change it only with the folder's lock held."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept: list[Path] = []  # where users' files were put that stood in the way
        try:
            record = json.loads((path / RECORD).read_bytes())
            self.sums: dict[str, dict[str, list[str]]] = {kind: dict(record[kind]) for kind in ("results", "report")}
        except OSError, ValueError, KeyError, TypeError:
            found = files_of_format_1(path)
            self.sums = {kind: {name: [_checksum(path / name)] for name in names} for kind, names in found.items()}

    def is_intact(self, kind: Kind) -> bool:
        return bool(self.sums[kind]) and all(map(self.is_ours, self.sums[kind]))

    def is_ours(self, name: str) -> bool:
        """Whether the file is there, and as we wrote it."""
        found, file = _checksum(self.path / name), self.path / name
        is_inside = file.resolve().is_relative_to(self.path.resolve())
        return bool(found) and is_inside and any(found in sums.get(name, []) for sums in self.sums.values())

    @contextmanager
    def writing(self, kind: Kind) -> Iterator[Path]:
        """A scratch folder, whose files then take the place of all of this kind."""
        for left_by_a_kill in self.path.glob(".corrface-*.tmp"):
            if TEMPORARY_NAME.fullmatch(left_by_a_kill.name) and left_by_a_kill.is_dir():
                shutil.rmtree(left_by_a_kill)
        (scratch := temporary_beside(self.path / kind)).mkdir()
        try:
            yield scratch
            self._publish(kind, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _publish(self, kind: Kind, scratch: Path) -> None:
        old = self.sums[kind]
        new = {file.relative_to(scratch).as_posix(): [_checksum(file)] for file in scratch.rglob("*") if file.is_file()}
        # Both versions count as ours while the files move, in case that is cut short.
        self._save(kind, {name: old.get(name, []) + new.get(name, []) for name in old | new})
        for name in new:
            self._move(scratch / name, name)
        for name in old.keys() - new.keys():
            if self.is_ours(name):
                (self.path / name).unlink()
        self._save(kind, new)

    def _move(self, source: Path, name: str) -> None:
        target = self.path / name
        if target.exists() and target.stat().st_size and not self.is_ours(name):
            stem, _, suffix = target.name.partition(".")
            free = (target.with_name(f"{stem}.yours-{number}.{suffix}") for number in count(1))
            self.kept.append(target.rename(next(each for each in free if not each.exists())))
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)

    def _save(self, kind: str, sums: dict[str, list[str]]) -> None:
        self.sums[kind] = sums
        write_text(self.path / RECORD, json.dumps(self.sums, indent=1))

    def move_to(self, other: OwnFiles) -> None:
        """Hand every file of ours over to another folder."""
        for kind, sums in self.sums.items():
            other._save(kind, other.sums[kind] | sums)
            for name in filter(self.is_ours, list(sums)):
                other._move(self.path / name, name)
        (self.path / RECORD).unlink(missing_ok=True)


def _checksum(file: Path) -> str:
    """Empty for a file that is absent or empty."""
    if not file.is_file() or not file.stat().st_size:
        return ""
    checksum = 0
    with file.open("rb") as opened:
        while block := opened.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return f"{file.stat().st_size}:{checksum:08x}"
