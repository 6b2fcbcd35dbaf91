"""Which files a user's own code reads while it runs, so that editing one of them leaves no stale result.

Python reports every file that it opens to an audit hook. A read counts if the user's code is nearer to it on the
call stack than ours is, which leaves out the images and the cache.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

Fingerprints = dict[str, str]  # by path

_PACKAGE = Path(__file__).parent
_NOT_DATA = ("/proc/", "/sys/", "/dev/")
_READ_AGAIN_UP_TO = 2**20  # bytes: a larger file is trusted while its change time stays
_watched: list[Reads] = []


class Reads:
    def __init__(self) -> None:
        self.files: Fingerprints = {}
        self.written: set[str] = set()

    def note(self, path: str, is_write: bool) -> None:
        if is_write:  # a log, or the code's own cache
            self.written.add(path)
            self.files.pop(path, None)
        elif path not in self.files and path not in self.written:
            self.files[path] = fingerprint(path)

    def note_if_present(self, path: Path) -> None:
        if os.path.isfile(path):  # noqa: PTH113  # which, unlike pathlib, takes any text
            self.note(str(path.resolve()), is_write=False)

    def modules(self) -> list[str]:
        """The loaded modules that came from these files."""
        origins = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
        return [name for name, origin in origins.items() if origin in self.files and name != "__main__"]


def fingerprint(path: str) -> str:
    """Of a file's bytes or a folder's names. Empty if it is neither."""
    with suppress(OSError):
        if Path(path).is_dir():
            return sha256(
                repr(sorted({each.name for each in Path(path).iterdir()} - {"__pycache__"})).encode()
            ).hexdigest()
        if Path(path).is_file():
            status = Path(path).stat()
            return _file_fingerprint(path, status.st_ctime_ns if status.st_size > _READ_AGAIN_UP_TO else object())
    return ""


@lru_cache(maxsize=64)
def _file_fingerprint(path: str, _version: object) -> str:
    with Path(path).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def are_unchanged(files: Fingerprints) -> bool:
    return all(fingerprint(path) == known for path, known in files.items())


def is_installed(path: Path) -> bool:
    inside = (Path(os.__file__).parent, _PACKAGE)  # the standard library, and corrface
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or any(map(path.is_relative_to, inside))


@contextmanager
def watching(reads: list[Reads]) -> Iterator[None]:
    """Add to each of `reads` whatever users' code reads inside the block, on any thread."""
    if reads:
        _install_hook()
    # Bytecode is checked by size and whole seconds only, so a quick edit could go unseen.
    before = _watched[:], sys.dont_write_bytecode
    _watched[:], sys.dont_write_bytecode = reads, sys.dont_write_bytecode or bool(reads)
    try:
        yield
    finally:
        _watched[:], sys.dont_write_bytecode = before


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watched or event not in ("open", "os.listdir", "os.scandir", "sqlite3.connect"):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike) or not _called_by_user(
        is_listing=event.startswith("os.")
    ):
        return
    path = os.path.realpath(os.fsdecode(arguments[0]))
    if "__pycache__" in path:
        try:
            path = source_from_cache(path)
        except ValueError:
            return
    if not is_installed(Path(path)) and not path.startswith(_NOT_DATA):
        is_write = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        for reads in _watched:
            reads.note(path, is_write)


def _called_by_user(is_listing: bool) -> bool:
    frame: Any = sys._getframe(2)
    while frame:
        source = frame.f_code.co_filename
        if source.startswith(f"{_PACKAGE}{os.sep}") or (is_listing and "importlib" in source):
            return False
        if not source.startswith("<") and not is_installed(Path(source)):
            return True
        frame = frame.f_back
    return False
