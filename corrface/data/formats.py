"""Which files are images, and what to do about the formats that faces come in and corrface does not read."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from PIL import Image

from corrface.errors import InputError

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".pnm", ".pbm", ".bmp", ".gif"),
    *(".tif", ".tiff", ".webp", ".jp2", ".avif", ".heic", ".heif", ".hif"),
}
ARRAY_SUFFIXES = (".mat", ".npz")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_SET_ASIDE = (".bad", ".bak", ".orig", ".part", ".tmp", "~")
# These start as a TIFF does, and Pillow would take their small preview for the photograph.
_CAMERA_RAW = (".cr2", ".cr3", ".nef", ".arw", ".dng", ".orf", ".raf", ".rw2")
_REMEDIES = {
    (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.z", ".7z", ".rar"): (
        "an archive: unpack it, and name the folder"
    ),
    (".bz2",): "compressed with bzip2: unpack it with bunzip2",
    (".gz",): "compressed with gzip: unpack it with gunzip",
    (".raw",): (
        "bare pixels that do not say their size: convert it to PNG. For the AR database that is "
        "`magick -size 768x576 -depth 8 -interlace plane rgb:FILE.raw FILE.png`"
    ),
    _CAMERA_RAW: "a camera's raw file: export it as TIFF or JPEG",
    (".mp4", ".mov", ".avi", ".mkv"): "a video: save its frames as images",
    (".xls", ".ods", ".numbers"): "a spreadsheet of another kind: save it as .xlsx or CSV",
    (".npy",): "an array without subjects: save the images and their subjects together with numpy.savez",
    ARRAY_SUFFIXES: "a file of arrays: name the file itself, in a config as dataset.arrays",
}


def is_image(path: Path) -> bool:
    """Whether a file is meant as an image, by its suffix or else by its first bytes."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    if path.name.lower().endswith(_SET_ASIDE + _CAMERA_RAW) or not path.is_file():
        return False
    try:
        Image.open(path, formats=("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP")).close()
    except Image.DecompressionBombError:
        return True
    except OSError, ValueError:
        return False
    return True


def remedy_for(path: str | PurePath) -> str:
    """What a file is and how to make it readable, if its name tells; else nothing."""
    return next((remedy for suffixes, remedy in _REMEDIES.items() if str(path).lower().endswith(suffixes)), "")


def remedies(paths: Iterable[str]) -> list[str]:
    """A sentence for each such format among the files."""
    examples: dict[str, str] = {}
    for path in paths:
        examples.setdefault(remedy_for(path), path)
    return [f"{path} is {remedy}." for remedy, path in examples.items() if remedy]


def refuse_other_format(path: Path) -> None:
    if not path.is_dir() and (remedy := remedy_for(path)):
        raise InputError(f"{path} is {remedy}")
