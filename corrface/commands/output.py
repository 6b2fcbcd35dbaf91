"""Where a command's one file goes."""

from itertools import count
from pathlib import Path

from corrface.errors import InputError


def free_path(chosen: Path | None, default: str) -> Path:
    """The figure that --out names, or else a name here that no file has yet."""
    if chosen is not None:
        if chosen.suffix not in (".png", ".pdf", ".svg") or chosen.exists():
            raise InputError(f"--out {chosen}: expected a new .png, .pdf or .svg file")
        return chosen
    names = (
        Path(default).with_stem(f"{Path(default).stem}-{number}") if number > 1 else Path(default)
        for number in count(1)
    )
    return next(name for name in names if not name.exists())
