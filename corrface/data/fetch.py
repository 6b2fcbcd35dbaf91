"""Getting Pointing'04 into the data folder, from its makers or from a copy that the user has."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from corrface.data.pointing04 import FILE_NAME, poses_of
from corrface.errors import InputError
from corrface.files import temporary_beside
from corrface.progress import bars_shown

URL = "http://crowley-coutaz.fr/HeadPoseDataSet/HeadPoseImageDatabase.tar.gz"
ARCHIVE_NAME = URL.rpartition("/")[2]
ARCHIVE_SHA256 = "5629cb428f38c65ba0220f480ea53ba859f56fbfc5a34e7396a981f0485ed209"
# Of the 2790 images one after another, by person, series and pose. It holds however a copy is packed.
IMAGES_SHA256 = "2a0c884632fa3c9c05068bd1f6bea53d720a7dd7f2ca70901164a86835664658"
_TIMEOUT_SECONDS = 5


def fetch_pointing04(data_dir: Path, source: str | None = None) -> Path:
    """Install the images as `data_dir`/pointing04, whole or not at all.

    `source` is an archive, a folder or a URL. By default it is the archive in `data_dir`, or else the makers'.
    """
    target = data_dir / "pointing04"
    if source is None:
        source = str(data_dir / ARCHIVE_NAME) if (data_dir / ARCHIVE_NAME).exists() else URL
    with TemporaryDirectory() as scratch:
        remote = source.startswith(("http://", "https://"))
        files = _dataset_files(_download(source, Path(scratch), data_dir) if remote else Path(source).expanduser())
    images = [files[name] for name in sorted(files) if name.endswith(".jpg")]
    if sha256(b"".join(images)).hexdigest() != IMAGES_SHA256:
        raise InputError(
            f"{source} is not a whole, unchanged Pointing'04: it has {len(images)} of the 2790 images, and their "
            f"checksum is wrong. To use it as it is, unpack it to {target}"
        )
    staging = temporary_beside(target)
    try:
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
        staging.rename(target)
    except OSError as error:
        if not (target / "Person01").is_dir():  # otherwise another process has just done the same
            raise InputError(f"cannot write {target}: {error.strerror}. Choose another --data-dir") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return target


def _download(url: str, scratch: Path, data_dir: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=bars_shown.get(), chunk_size=2**16, timeout=_TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, f"sha256:{ARCHIVE_SHA256}", ARCHIVE_NAME, scratch, downloader=downloader))
    except (OSError, ValueError) as error:  # requests raises the first, pooch's checksum the second
        reason = type(error).__name__ if isinstance(error, OSError) else "its SHA-256 checksum is wrong"
        raise InputError(
            f"Pointing'04 is not in {data_dir}, and the download from {url} failed ({reason}).\n"
            f"Get that archive another way and put it at {data_dir / ARCHIVE_NAME}, or run\n"
            "  corrface data fetch pointing04 --from ARCHIVE_OR_FOLDER\n"
            "`make demo` (corrface reproduce --synthetic) needs no data."
        ) from None


def _dataset_files(source: Path) -> dict[str, bytes]:
    """The images and face boxes under their usual names. No name from an archive is ever used as a path."""
    files = {}
    try:
        for path, content in _members(source):
            if (name := FILE_NAME.search(path)) and int(name[3]) < 93:
                usual = poses_of(name[1], int(name[2]))[int(name[3])]["path"]
                files[usual.removesuffix("jpg") + name[4].lower()] = content
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read {source} as a folder, tar or zip archive ({type(error).__name__})") from None
    return files


def _members(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        yield from (
            (file.as_posix(), file.read_bytes()) for file in source.rglob("*") if FILE_NAME.search(file.as_posix())
        )
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist() if FILE_NAME.search(name))
    else:
        with tarfile.open(source) as tar:
            for member in tar:
                if FILE_NAME.search(member.name) and member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, file.read()
