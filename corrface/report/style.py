"""How figures look, and how they are saved."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corrface.files import replacing

# Okabe and Ito's colours, which stay apart under colour blindness. Markers and dashes tell lines apart too.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
MARKERS = "osv^PX<>"
DASHES = ["-", "--", ":", "-."]
_FALLBACK_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS"]
_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,  # a subject called a$b$ stays text
    "savefig.dpi": 160,
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


@contextmanager
def house_style() -> Iterator[None]:
    import matplotlib.style
    from matplotlib.font_manager import get_font_names

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in get_font_names())]
    with matplotlib.style.context(["default", _SETTINGS | {"font.family": fonts}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(width: float, height: float) -> Any:
    """A figure in inches that belongs to no window."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def save_figure(figure: Any, *paths: Path) -> None:
    for path in paths:
        with replacing(path) as file:
            figure.savefig(
                file, format=path.suffix[1:], metadata={"CreationDate": None} if path.suffix == ".pdf" else None
            )
        figure.set_layout_engine("none")  # the layout is now known, and costs as much as drawing
