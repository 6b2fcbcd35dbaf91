"""Arrays that are costly to compute, shared between runs and between processes.

An entry is `<stage>/<key>.npy` with an index `<key>.json`, which holds its checksum, the time that it took
and which image each row is. Whatever is missing, damaged or of another format is computed again.
"""

import json
import os
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ByteSize

from corrface.files import TEMPORARY_NAME, file_lock, replacing, write_text
from corrface.reads import Fingerprints, are_unchanged
from corrface.stacks import Array

STAGES = ("inspection", "planes", "distances", "features", "scores", "runs", "figures")
_ENTRY_FILE = re.compile(r"[0-9a-f]{32}\.(npy|json|lock)")
_ORPHAN_SECONDS = 600  # no live writer pauses for this long


@dataclass
class Entry:
    """An array, with the seconds that it took when it was really computed."""

    array: Array
    seconds: float = 0
    notes: dict[str, Any] = field(default_factory=dict)
    reads: Fingerprints = field(default_factory=dict)  # the files that a user's code had read by then


@dataclass(frozen=True)
class Job:
    """How to get one entry."""

    stage: str
    key: str
    compute: Callable[[Cache], Entry]
    paths: Callable[[], list[str]] = list
    stored: bool = True


@dataclass
class Cache:
    folder: Path
    # For each stage, the hits, misses and seconds spent through this object.
    ledger: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(Counter))  # type: ignore[arg-type]

    def has(self, job: Job) -> bool:
        return job.stored and self._file(job, "json").exists() and self._file(job, "npy").exists()

    def get(self, job: Job) -> Entry:
        """Load the entry, or compute it while any other process that wants it waits."""
        if not job.stored:
            return self._compute(job)
        if entry := self._load(job):
            return entry
        (self.folder / job.stage).mkdir(parents=True, exist_ok=True)
        with file_lock(self._file(job, "lock")):
            if entry := self._load(job):
                return entry
            entry = self._compute(job)
            self._store(job, entry)
            return entry

    def find_files(self, stage: str, key: str) -> dict[str, bytes] | None:
        """The files that `keep_files` was given, by name."""
        if (entry := self._load(Job(stage, key, lambda _: Entry(np.empty(0))))) is None:
            return None
        ends = np.cumsum(list(entry.notes.values()))
        return {name: part.tobytes() for name, part in zip(entry.notes, np.split(entry.array, ends), strict=False)}

    def keep_files(self, stage: str, key: str, files: dict[str, bytes]) -> None:
        """One entry of their bytes, end to end. They are safe elsewhere, so a full disk is no failure."""
        sizes = {name: len(content) for name, content in files.items()}
        with suppress(OSError):
            self.get(Job(stage, key, lambda _: Entry(np.frombuffer(b"".join(files.values()), np.uint8), notes=sizes)))

    def _file(self, job: Job, suffix: str) -> Path:
        return self.folder.joinpath(job.stage, f"{job.key}.{suffix}")

    def _compute(self, job: Job) -> Entry:
        started, inner = time.perf_counter(), sum(stage["seconds"] for stage in self.ledger.values())
        entry = job.compute(self)
        inner -= sum(stage["seconds"] for stage in self.ledger.values())
        self.ledger[job.stage]["seconds"] += time.perf_counter() - started + inner
        self.ledger[job.stage]["computed"] += 1
        entry.array = np.ascontiguousarray(entry.array)
        return entry

    def _load(self, job: Job) -> Entry | None:
        try:
            index = json.loads(self._file(job, "json").read_bytes())
            # Read whole, not mapped: the file may then be pruned at any moment without harm to this process.
            entry = Entry(np.load(self._file(job, "npy")), index["seconds"], index["notes"], index["reads"])
            if _checksum(entry.array) != index["checksum"] or not are_unchanged(entry.reads):
                return None
        except Exception:  # damage shows as many kinds of error, and the cure is always the same
            return None
        with suppress(OSError):  # it may be another user's
            os.utime(self._file(job, "npy"))
        self.ledger[job.stage]["hits"] += 1
        return entry

    def _store(self, job: Job, entry: Entry) -> None:
        # The checksum shows what a power cut has left unwritten, so there is no need to wait for the disk.
        with replacing(self._file(job, "npy"), durable=False) as file:
            # np.save can leave a short file on a full disk without raising; a file object cannot.
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(entry.array))
            file.write(entry.array.reshape(-1).data)
        index = {
            "checksum": _checksum(entry.array),
            "seconds": entry.seconds,
            "notes": entry.notes,
            "reads": entry.reads,
            "paths": job.paths(),
        }
        write_text(self._file(job, "json"), json.dumps(index), durable=False)

    def files(self) -> list[tuple[Path, os.stat_result]]:
        """What corrface wrote here, least recently used first. Nothing else is ever counted or removed."""
        found = []
        for file in (file for stage in STAGES for file in (self.folder / stage).glob("*")):
            if _ENTRY_FILE.fullmatch(file.name) or TEMPORARY_NAME.fullmatch(file.name):
                with suppress(FileNotFoundError):
                    found.append((file, file.stat()))
        return sorted(found, key=lambda pair: pair[1].st_mtime)

    def prune(self, limit: int) -> int:
        """Remove what killed writers left, and the least recently used entries over `limit` bytes.

        An entry that is being written stays. A reader has its own copy, or else computes it again.
        Returns the bytes freed.
        """
        files = self.files()
        sizes = {file: status.st_size for file, status in files}
        before = total = sum(sizes.values())
        for file, status in files:
            with suppress(OSError):
                if file.suffix == ".tmp":
                    if time.time() - status.st_mtime > _ORPHAN_SECONDS:
                        file.unlink()
                        total -= status.st_size
                elif (file.suffix == ".npy" and total > limit) or file.with_suffix(".npy") not in sizes:
                    total -= self._remove(file, sizes)
        return before - total

    def _remove(self, file: Path, sizes: dict[Path, int]) -> int:
        array, index, lock = (file.with_suffix(suffix) for suffix in (".npy", ".json", ".lock"))
        with file_lock(lock, wait=False):
            if array in sizes:
                array.unlink()
            if not array.exists():
                index.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
        return sizes.get(array, 0) + sizes.pop(index, 0)


def readable_size(size: float) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def _checksum(array: Array) -> str:
    return f"{array.dtype.str} {array.shape} {zlib.crc32(array.reshape(-1).data)}"
