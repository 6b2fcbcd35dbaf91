"""Pointing'04, also called PHPID (Gourier, Hall and Crowley 2004): 15 persons x 2 series x 93 poses."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from corrface.data.dataset import FACE_BOX, Dataset
from corrface.errors import InputError

PERSONS = [f"{number:02}" for number in range(1, 16)]
POSES = [(-90, 0), *((tilt, pan) for tilt in (-60, -30, -15, 0, 15, 30, 60) for pan in range(-90, 91, 15)), (90, 0)]
_FRONTAL = POSES.index((0, 0))
# The folder is part of the match, since Front/ repeats the frontal images. An older release says "personne".
FILE_NAME = re.compile(r"(?:^|/)person(?:ne)?\d\d/person(?:ne)?(\d\d)([12])(\d\d)[-+]\d+[-+]\d+\.(jpg|txt)$", re.I)


def poses_of(subject: str, series: int) -> list[dict[str, Any]]:
    """The rows of one series, with their usual paths."""
    return [
        {
            "path": f"Person{subject}/person{subject}{series}{pose:02}{tilt:+}{pan:+}.jpg",
            "subject": subject,
            "series": series,
            "pose": pose,
            "pose_offset": pose - _FRONTAL,
            "tilt": tilt,
            "pan": pan,
            "mirrored": False,
        }
        for pose, (tilt, pan) in enumerate(POSES)
    ]


def usual_path(path: str) -> str | None:
    """Of an image or its face box."""
    name = FILE_NAME.search(path)
    if not name or int(name[3]) >= len(POSES):
        return None
    return poses_of(name[1], int(name[2]))[int(name[3])]["path"].removesuffix("jpg") + name[4].lower()


def read_pointing04(folder: Path) -> Dataset:
    """Every pose of each series that is there. A missing image keeps its row, and is reported if it is used."""
    found = {}
    for file in sorted(folder.glob("**/[Pp]erson*/*")):
        path = file.relative_to(folder).as_posix()
        if (name := FILE_NAME.search(path)) and name[4].lower() == "jpg":
            found[name[1], int(name[2]), int(name[3])] = path
    if not found:
        raise InputError(f"{folder} holds no Pointing'04 images (Person01/person01100-90+0.jpg and so on)")
    present = sorted({key[:2] for key in found})
    rows = [row for subject, series in present for row in poses_of(subject, series)]
    for row in rows:
        row["path"] = found.get((row["subject"], row["series"], row["pose"]), row["path"])
        row |= _face_box((folder / row["path"]).with_suffix(".txt"))
    caveat = "" if len(present) == 2 * len(PERSONS) else f"This copy has only {len(present)} of the 30 series."
    return Dataset("pointing04", pd.DataFrame(rows), folder, caveat=caveat)


def _face_box(file: Path) -> dict[str, float]:
    try:
        return dict(zip(FACE_BOX, map(float, file.read_bytes().split()[-4:]), strict=True))
    except OSError, ValueError:
        return {}  # only a face crop needs it, and that names the images without one
