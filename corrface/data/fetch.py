"""Getting a named dataset into the data folder, from its makers or from a copy that the user has."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from corrface.data.download import download
from corrface.data.formats import IMAGE_SUFFIXES
from corrface.data.named import SOURCES, NamedDataset
from corrface.errors import InputError
from corrface.files import temporary_beside

_DAMAGE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError)


def fetch_dataset(name: str, data_dir: Path, origin: str | None = None) -> Path:
    """Install the images as `data_dir`/`name`, whole or not at all.

    `origin` is an archive, a folder or a URL. By default it is the archive in `data_dir`, or else each address in turn.
    """
    source, target = SOURCES[name], data_dir / name
    if origin is not None:
        return _install(source, origin, target)
    archive = data_dir / source.addresses[0].rpartition("/")[2]
    if archive.exists():
        return _install(source, str(archive), target)
    failures = ""
    for address in source.addresses:
        try:
            return _install(source, address, target)
        except InputError as error:
            failures += f"  {error}\n"
    raise InputError(
        f"{name} is not in {data_dir}, and the download failed:\n{failures}"
        f"Get that archive another way and put it at {archive}, or run\n"
        f"  corrface data fetch {name} --from ARCHIVE_OR_FOLDER\n"
        "`make demo` (corrface reproduce --synthetic) needs no data."
    )


def _install(source: NamedDataset, origin: str, target: Path) -> Path:
    with TemporaryDirectory() as scratch:
        is_remote = origin.startswith(("http://", "https://"))
        copy = download(origin, Path(scratch, "download")) if is_remote else Path(origin).expanduser()
        if not copy.exists():
            raise InputError(f"there is no folder or file {copy}")
        unpacked = Path(scratch, "unpacked")
        for path, content in _dataset_files(copy, source.usual_path, origin):
            (unpacked / path).parent.mkdir(parents=True, exist_ok=True)
            (unpacked / path).write_bytes(content)
        _verify(source, unpacked, origin, target)
        _move_into_place(unpacked, target)
    return target


def _dataset_files(copy: Path, usual_path: Callable[[str], str | None], origin: str) -> Iterator[tuple[str, bytes]]:
    """The dataset's files under their usual paths. No name from an archive is ever used as a path."""
    try:
        if copy.is_dir():
            files = sorted(copy.resolve().rglob("*"))
            yield from ((path, file.read_bytes()) for file in files if (path := usual_path(file.as_posix())))
        elif zipfile.is_zipfile(copy):
            with zipfile.ZipFile(copy) as archive:
                names = archive.namelist()
                yield from (
                    (path, archive.read(name)) for name in names if (path := usual_path(name.replace("\\", "/")))
                )
        else:
            with tarfile.open(copy) as tar:
                for member in tar:
                    if (path := usual_path(member.name)) and member.isfile() and (file := tar.extractfile(member)):
                        yield path, file.read()
    except _DAMAGE as error:
        raise InputError(
            f"cannot read {origin} as a folder, tar or zip archive ({type(error).__name__}). "
            "If it is an archive of another kind, unpack it and name the folder"
        ) from None


def _verify(source: NamedDataset, folder: Path, origin: str, target: Path) -> None:
    images = sorted((file for file in folder.glob("*/*") if file.suffix.lower() in IMAGE_SUFFIXES), key=Path.as_posix)
    if not images:
        raise InputError(f"{origin} holds no images of {target.name}")
    if source.images_sha256 and sha256(b"".join(map(Path.read_bytes, images))).hexdigest() != source.images_sha256:
        raise InputError(
            f"{origin} is not a whole, unchanged {target.name}: it has {len(images)} of the {source.image_count} "
            f"images, and their checksum is wrong. To use it as it is, unpack it to {target}"
        )


def _move_into_place(folder: Path, target: Path) -> None:
    staging = temporary_beside(target)
    try:
        shutil.copytree(folder, staging)
        staging.rename(target)
    except OSError as error:
        if not any(target.glob("*")):  # otherwise another process has just done the same
            raise InputError(f"cannot write {target}: {error.strerror or error}. Choose another --data-dir") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
