"""A run's folder: whose it is, which units are done, and where each file goes."""

import json
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from corrface.errors import InputError, listing
from corrface.files import file_lock, write_text
from corrface.reads import Fingerprints, are_unchanged
from corrface.storage.migrations import FORMAT, current_record
from corrface.storage.own_files import RECORD, OwnFiles

# run.json moves last, so that a folder stays recognisable if setting it aside is cut short.
_WORKING = ("units", "logs", "slurm", "run.json")
_RESERVED = (
    *("results.csv", "summary.csv", "comparisons.csv", "scores.csv.gz", "claims.csv", "goals.csv", "report.html"),
    *("figures", "tables", "artifacts", RECORD, "reproduction.json", *_WORKING),
)
LOCK = ".corrface.lock"


def read_record(path: Path) -> dict[str, Any]:
    """A `run.json` or a `reproduction.json`, in the present format."""
    try:
        record = json.loads(path.read_bytes())
        if (written_as := record["corrface_format"]) <= FORMAT:
            return current_record(record)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{path.parent} is not a corrface result folder: it has no {path.name}") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged, or was not written by corrface; choose another folder") from None
    raise InputError(f"{path} has format {written_as}, from a later corrface; this one reads up to {FORMAT}")


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"corrface_format": FORMAT} | record, indent=1, ensure_ascii=False) + "\n")


def names_taken(path: Path, names: tuple[str, ...]) -> list[str]:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file; --out must name a folder")
    return [name for name in names if (path / name).exists()]


def refuse_taken(path: Path, taken: list[str]) -> None:
    """A folder that corrface has not written to must hold nothing under the names that it will write."""
    if taken:
        raise InputError(f"{path} already holds {listing(taken)}, which this run did not write; choose another --out")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Shards that start or finish together take turns at a folder."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(f"cannot make {path}: {error.strerror}; choose another --out") from None
    with file_lock(path / LOCK):
        yield


@dataclass(frozen=True)
class RunFolder:
    """Units are filed under the run's identity, so a late task of an earlier config cannot mix in."""

    path: Path
    identity: str

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        return cls(path, read_record(path / "run.json")["identity"])

    def record(self) -> dict[str, Any]:
        return read_record(self.path / "run.json")

    def update(self, **changes: Any) -> None:
        write_record(self.path / "run.json", self.record() | changes)

    @property
    def _units(self) -> Path:
        return self.path / "units" / self.identity[:12]

    def result_file(self, number: int) -> Path:
        return self._units / f"{number}.npz"

    def partial_file(self, number: int) -> Path:
        """The results of the other methods, where one has failed."""
        return self._units / f"{number}.partial.npz"

    def log_file(self, number: int) -> Path:
        return self.path / "logs" / self.identity[:12] / f"{number}.log"

    def result_files(self) -> dict[int, Path]:
        """Each unit's result, whole if it has one and else partial. They may be damaged."""
        files = sorted(self._units.glob("[0-9]*.npz"), key=lambda file: -len(file.suffixes))
        numbered = ((file.name.partition(".")[0], file) for file in files)
        return dict(sorted({int(number): file for number, file in numbered if number.isdecimal()}.items()))

    def finished(self) -> set[int]:
        return {number for number in self.result_files() if self.is_finished(number)}

    def is_finished(self, number: int) -> bool:
        """Whether it has a whole result that passes its checksums."""
        try:
            with zipfile.ZipFile(self.result_file(number)) as archive:
                return archive.testzip() is None and {"json.npy", "scores.npy"} <= set(archive.namelist())
        except Exception:  # damage shows as many kinds of error
            return False

    def failed(self) -> set[int]:
        logged = {int(file.stem) for file in self.log_file(0).parent.glob("[0-9]*.log") if file.stem.isdecimal()}
        return {number for number in logged if not self.is_finished(number)}

    def note_reads(self, files: Fingerprints) -> None:
        """Record files that the user's code has read. The results hold only while those are unchanged."""
        text = json.dumps(files, sort_keys=True)
        if files and not (record := self._units / f"reads-{sha256(text.encode()).hexdigest()[:16]}.json").exists():
            write_text(record, text)

    def holds(self, identity: str) -> bool:
        """Whether the results here are those that a run of this identity would give now."""
        try:
            reads = [json.loads(file.read_bytes()) for file in self._units.glob("reads-*.json")]
        except ValueError:
            return False
        return self.identity == identity and all(map(are_unchanged, reads))

    def claimable_record(self, name: str) -> dict[str, Any]:
        """The record of this config's earlier run here, or an empty one. Any other content is refused."""
        # Listed before the look for run.json: that is the first thing written by a shard that starts now.
        taken = names_taken(self.path, _RESERVED)
        if not (self.path / "run.json").exists():
            if not (self.path / LOCK).exists() or "reproduction.json" in taken:  # else a claim was cut short
                refuse_taken(self.path, taken)
            return {}
        if (record := self.record())["name"] != name:
            raise InputError(f"{self.path} holds the results of {record['name']}, not of {name}; choose another --out")
        return record

    @contextmanager
    def claimed(self, record: dict[str, Any]) -> Iterator[Path | None]:
        """Start or resume a run here, and keep any other out until the block ends.

        It gives the folder to which the results of another version were moved, if there were some.
        """
        version = json.dumps([self.identity, record["presentation"], record["overrides"]])
        with ExitStack() as stack:
            with locked(self.path):
                stack.enter_context(self._lease(sha256(version.encode()).hexdigest()[:16]))
                aside = self._make_room(self.claimable_record(record["name"]))
                started = {"started": datetime.now(UTC).isoformat(timespec="seconds"), "identity": self.identity}
                write_record(self.path / "run.json", started | self.claimable_record(record["name"]) | record)
            yield aside

    @contextmanager
    def _lease(self, version: str) -> Iterator[None]:
        """Each live command holds a lock that is named after its version of the run. Shards share a version."""
        for other in self.path.glob(".corrface-running-*"):
            try:
                with file_lock(other, wait=False):
                    other.unlink(missing_ok=True)
            except TimeoutError:
                if version not in other.name:
                    raise InputError(
                        f"another command is running in {self.path} with other settings; wait for it, or choose "
                        "another --out"
                    ) from None
        own = self.path / f".corrface-running-{version}-{uuid.uuid4().hex}"
        with file_lock(own):
            try:
                yield
            finally:
                own.unlink(missing_ok=True)

    def _make_room(self, present: dict[str, Any]) -> Path | None:
        """Set aside the results of another version, and bring back this version's if they were set aside before."""
        if not present or RunFolder(self.path, present["identity"]).holds(self.identity):
            return None
        aside = self.path / "earlier" / f"{present['started'][:19].replace(':', '')}-{present['identity'][:8]}"
        while (aside / "run.json").exists():
            aside = aside.with_name(aside.name + "+")
        _move_run(self.path, aside)
        for earlier in sorted(self.path.glob(f"earlier/*-{self.identity[:8]}*/run.json"), reverse=True):
            if RunFolder.open(earlier.parent).holds(self.identity):
                _move_run(earlier.parent, self.path)
                with suppress(OSError):  # the user may have put something there
                    (earlier.parent / LOCK).unlink(missing_ok=True)
                    earlier.parent.rmdir()
                break
        return aside


def _move_run(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    OwnFiles(source).move_to(OwnFiles(target))
    for name in ("figures", "tables", "artifacts"):
        with suppress(OSError):  # it stays if it has files of the user's
            (source / name).rmdir()
    for name in _WORKING:
        if (source / name).exists() and not (target / name).exists():
            (source / name).rename(target / name)
