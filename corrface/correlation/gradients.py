"""The strength and direction of an image's gradient.

NumPy's `arctan2` takes one number at a time unless the processor has AVX-512. This one vectorises on any.
"""

import numpy as np

from corrface.simd.jit import inlined_kernel, lean_kernel
from corrface.stacks import Array

_EIGHTH, _QUARTER, _HALF = np.float32(1 / 8), np.float32(1 / 4), np.float32(1 / 2)
_TAN_OF_A_SIXTEENTH = np.float32(np.tan(np.pi / 8))
# The arctangent's series in turns, highest power first. Up to a sixteenth of a turn it is exact in float32.
_SERIES = np.array([(-1) ** k / (2 * k + 1) / (2 * np.pi) for k in reversed(range(8))], np.float32)
_TINY = np.finfo(np.float32).tiny


def polar_gradient(image: Array) -> tuple[Array, Array]:
    """The length of `np.gradient` at each pixel, and its angle in turns from -1/2 to 1/2, from x towards y."""
    image = np.ascontiguousarray(image, np.float32)
    lengths, turns = np.empty_like(image), np.empty_like(image)
    _differences(image, lengths, turns)
    _to_polar(lengths.ravel(), turns.ravel())
    return lengths, turns


@lean_kernel
def _differences(image: Array, dy: Array, dx: Array) -> None:
    height, width = image.shape
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        share = _HALF if 0 < y < height - 1 else np.float32(1)
        for x in range(width):
            dy[y, x] = (below[x] - above[x]) * share
        for x in range(width - 2):
            dx[y, x + 1] = (row[x + 2] - row[x]) * _HALF
        dx[y, 0], dx[y, -1] = row[1] - row[0], row[-1] - row[-2]


@lean_kernel
def _to_polar(first: Array, second: Array) -> None:
    """From y and x to length and angle, in place."""
    for k in range(len(first)):
        y, x = first[k], second[k]
        first[k], second[k] = np.sqrt(y * y + x * x), _angle(y, x)


@inlined_kernel
def _angle(y: np.float32, x: np.float32) -> np.float32:
    """It is found in the first eighth of the circle, from the nearer end, and then mirrored into place."""
    short, long = min(abs(y), abs(x)), max(abs(y), abs(x))
    is_steep = short > _TAN_OF_A_SIXTEENTH * long
    rise, run = (short - long, short + long) if is_steep else (short, long)
    slope, total = rise / max(run, _TINY), np.float32(0)
    for k in range(len(_SERIES)):
        total = total * (slope * slope) + _SERIES[k]
    angle = total * slope + _EIGHTH if is_steep else total * slope
    angle = _QUARTER - angle if abs(y) > abs(x) else angle
    angle = _HALF - angle if x < 0 else angle
    return -angle if y < 0 else angle
