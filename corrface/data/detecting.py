"""Finding the face in a photograph, and cutting it out upright.

The detector is OpenCV's Haar cascades (Viola and Jones 2001, as trained by Lienhart). Places are in pixels from the
image's top left corner, so the middle of the first pixel is (0.5, 0.5).
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from cv2.data import haarcascades
from numpy.typing import ArrayLike

from corrface.errors import InputError
from corrface.stacks import Array

Detector = Callable[[Array], ArrayLike]
"""From a grey float32 image to its faces' boxes, each (left, top, width, height) in pixels."""

CROP_WIDTH = 0.88  # in sides of the face's box; wider crops take in hair and background, which change

_STRICT = "haarcascade_frontalface_alt2.xml"
_LENIENT = "haarcascade_frontalface_default.xml"  # sees more bowed and turned heads, and more that is no face
_WINDOW = 20  # the side of the smallest face that the cascade sees, in pixels
_SCALE_STEP = 1.15  # between the sizes that a scan tries; the cascade answers over about twice that
_NEIGHBOURS = 2  # other windows that must agree; a lone one is usually clutter
_MAX_ENLARGEMENT = 4  # beyond it, a scan would look for faces of a few pixels
_OFF_CENTRE = 0.25  # a face this share of the frame from its middle counts as 0.6 of its size, and may be a bystander

_ALIGN_TURN = 15  # degrees between the views that align a face; the cascade answers within about that of upright
_ALIGN_SIDE = 40  # the face's side in those views, in pixels
_ALIGN_VIEW = 64  # the views' side: room for a box that was a third off
_ALIGN_SIZES = (28, 54)
_ALIGN_STEP = 1.1
_SURE, _LIKELY = 11, 4  # windows that answer in those views: most faces set off about 50, and clutter a few

_per_thread = threading.local()  # a cascade keeps the image that it is scanning


class Face(NamedTuple):
    """A square from the brow to the chin. `angle` is how far the head leans clockwise, in degrees."""

    x: float
    y: float
    side: float
    angle: float = 0.0


class _Scan(NamedTuple):
    side: int  # the image is scaled to the area of a square with this side
    angle: float = 0
    cascade: str = _STRICT
    windows: int = _SURE  # that must confirm a face
    margin: int = 14  # pixels added round the image, since the box of a close crop reaches outside it
    settles: float = _OFF_CENTRE  # a face within this of the middle ends the search


# The cheapest and likeliest first.
_SCANS = (
    _Scan(80, margin=0, settles=_OFF_CENTRE / 2),
    _Scan(80),
    _Scan(128),
    _Scan(128, angle=-25),
    _Scan(128, angle=25),
    _Scan(256),
)
_LAST_SCANS = (  # only where those find nothing
    _Scan(128, windows=_LIKELY),
    _Scan(32, windows=_LIKELY),  # a crop that is all face
    _Scan(32, cascade=_LENIENT, windows=_LIKELY),
    _Scan(128, cascade=_LENIENT, windows=_LIKELY),
    _Scan(512),  # a small face
)


def find_face(image: Array, detector: Detector | None = None) -> Face | None:
    """The large, central face of a grey image of shape (height, width), or None if there is no face.

    A `detector` replaces the search of the image. Its box is still aligned, if the cascade sees a face there.
    """
    if detector is not None:
        faces = _likeliest_first(_faces_of(detector(image)), image)
        return (_aligned(image, faces[0], _STRICT, _SURE) or faces[0]) if faces else None
    face = None
    for scan in _SCANS:
        face = _scan(image, scan, known=face)
        if face is not None and _off_centre(face, image) < scan.settles:
            break
    return face or next(filter(None, (_scan(image, scan, known=None) for scan in _LAST_SCANS)), None)


def cut_face(image: Array, face: Face, size: tuple[int, int]) -> Array:
    """The face upright, in float32 of shape `size`. The image's edge repeats where the crop reaches outside."""
    return _view(image, face, size, np.sqrt(size[0] * size[1]) / CROP_WIDTH)


def _scan(image: Array, scan: _Scan, known: Face | None) -> Face | None:
    """The likeliest face that alignment confirms, among those that one scan finds and the one already known."""
    height, width = image.shape
    scale = scan.side / np.sqrt(height * width)
    frame = Face(width / 2, height / 2, 1, scan.angle)
    size = round(scale * height) + 2 * scan.margin, round(scale * width) + 2 * scan.margin
    if scale > _MAX_ENLARGEMENT or scale * min(height, width) < _WINDOW / 2:
        return known
    boxes = _cascade(scan.cascade).detectMultiScale(_octets(_view(image, frame, size, scale)), _SCALE_STEP, _NEIGHBOURS)
    faces = [_in_image(face, frame, size, scale) for face in _faces_of(boxes)]
    if known is not None:
        faces = [known, *(face for face in faces if np.hypot(face.x - known.x, face.y - known.y) > known.side / 2)]
    for face in _likeliest_first(faces, image):
        confirmed = face if face is known else _aligned(image, face, scan.cascade, scan.windows)
        if confirmed is not None:
            return confirmed
    return None


def _aligned(image: Array, face: Face, cascade: str, least_windows: int) -> Face | None:
    """The mean of all windows that answer near a face, at any angle. It is far steadier than any one of them."""
    # One cut with room for every turn, so that a large photograph is only shrunk once.
    room = (2 * _ALIGN_VIEW, 2 * _ALIGN_VIEW)
    near, size = _octets(_view(image, face, room, _ALIGN_SIDE)), (_ALIGN_VIEW, _ALIGN_VIEW)
    smallest, largest = ((side, side) for side in _ALIGN_SIZES)

    def windows_at(angle: float) -> list[Face]:
        turned = Face(_ALIGN_VIEW, _ALIGN_VIEW, 1, angle)
        view = _view(near, turned, size, 1).astype(np.uint8)
        boxes = _cascade(cascade).detectMultiScale(view, _ALIGN_STEP, 0, minSize=smallest, maxSize=largest)
        return [_in_image(window, turned, size, 1) for window in _faces_of(boxes)]

    upright = windows_at(0)
    windows = list(upright)
    for turn in (-_ALIGN_TURN, _ALIGN_TURN):
        leaning = windows_at(turn)
        windows += leaning
        if len(leaning) >= len(upright):  # the head leans this way, so the next view may see it too
            windows += windows_at(2 * turn)
    if len(windows) < least_windows:
        return None
    return _in_image(Face(*np.mean(windows, axis=0)), face, room, _ALIGN_SIDE)


def _likeliest_first(faces: list[Face], image: Array) -> list[Face]:
    return sorted(faces, key=lambda face: -face.side * np.exp(-0.5 * (_off_centre(face, image) / _OFF_CENTRE) ** 2))


def _off_centre(face: Face, image: Array) -> float:
    return float(np.hypot(face.x / image.shape[1] - 0.5, face.y / image.shape[0] - 0.5))


def _faces_of(boxes: Any) -> list[Face]:
    wanted = "a detector should return boxes, each (left, top, width, height) with a width and height above 0"
    try:
        rows = np.array([] if boxes is None else list(boxes), float)
    except TypeError, ValueError:
        raise InputError(f"{wanted}; got {boxes!r}") from None
    if len(rows) and not (rows.shape[1:] == (4,) and np.isfinite(rows).all() and (rows[:, 2:] > 0).all()):
        raise InputError(f"{wanted}; got {boxes!r}")
    return [Face(x + width / 2, y + height / 2, (width * height) ** 0.5) for x, y, width, height in rows.tolist()]


def _view(image: Array, face: Face, size: tuple[int, int], side: float) -> Array:
    """An image of shape `size`, with `face` upright in its middle and `side` pixels wide."""
    step = face.side / side
    reach = step * (np.hypot(*size) / 2 + 2)
    top, left = (
        int(np.clip(at - reach, 0, length - 1)) for at, length in zip((face.y, face.x), image.shape, strict=True)
    )
    bottom, right = max(int(face.y + reach), top) + 1, max(int(face.x + reach), left) + 1
    region: Array = np.asarray(image[top:bottom, left:right], np.float32)
    # Shrink by averaging first, since interpolation alone would alias.
    shrunk = tuple(max(round(length / max(step, 1)), 1) for length in region.shape[::-1])
    ratios = np.divide(shrunk, region.shape[::-1])
    region = cv2.resize(region, shrunk, interpolation=cv2.INTER_AREA)

    turn = step * np.exp(1j * np.radians(face.angle))
    first = complex(face.x - left, face.y - top) + turn * complex(1 - size[1], 1 - size[0]) / 2
    matrix = np.array([[turn.real, -turn.imag, first.real], [turn.imag, turn.real, first.imag]]) * ratios[:, None]
    matrix[:, 2] -= 0.5  # OpenCV counts from the middle of the first pixel
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(region, matrix, size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _in_image(found: Face, face: Face, size: tuple[int, int], side: float) -> Face:
    """Where something that was found in `_view(image, face, size, side)` is in the image."""
    step = face.side / side
    offset = complex(found.x - size[1] / 2, found.y - size[0] / 2) * step * np.exp(1j * np.radians(face.angle))
    return Face(*map(float, (face.x + offset.real, face.y + offset.imag, found.side * step, face.angle + found.angle)))


def _octets(image: Array) -> Array:
    """Stretched over all 256 levels, so that a dark photograph keeps its detail."""
    return np.rint((image - image.min()) * (255 / (np.ptp(image) or 1))).astype(np.uint8)


def _cascade(name: str) -> Any:
    loaded = vars(_per_thread)
    if name not in loaded:
        loaded[name] = cv2.CascadeClassifier(haarcascades + name)
    return loaded[name]
