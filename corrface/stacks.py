"""Stacks of images, which may be larger than memory."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from corrface.errors import InputError

Array = NDArray[Any]

ONE_CHANNEL = "only the filter designs take several channels"
_MOST_CHANNELS = 64  # more is likely to be the height of colour images whose channels come last


class Stack(Protocol):
    """Images of shape (n, height, width): an array, a memory map, or anything that loads them on indexing.

    Images of several channels have shape (n, channels, height, width).
    """

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Array: ...


def as_stack(images: Any, shape: tuple[int, ...] | None = None) -> Stack:
    """Check that `images` is a stack, with images of the given shape if there is one. Nothing is loaded."""
    stack = images if hasattr(images, "shape") else np.asarray(images)
    has_channels = len(stack.shape) == 4 and stack.shape[1] <= min(_MOST_CHANNELS, stack.shape[3])
    if not (len(stack.shape) == 3 or has_channels) or 0 in stack.shape[1:]:
        raise InputError(
            f"expected an array of shape (n, height, width), got {tuple(stack.shape)}. "
            "For a filter design it may be (n, channels, height, width)"
        )
    if shape is not None and tuple(stack.shape[1:]) != tuple(shape):
        raise InputError(f"expected images of shape {tuple(shape)}, as in fit, got {tuple(stack.shape[1:])}")
    return stack


def as_grey_stack(images: Any, shape: tuple[int, ...] | None = None) -> Stack:
    """`as_stack`, for a method that takes one channel."""
    stack = as_stack(images, shape)
    if len(stack.shape) != 3:
        raise InputError(f"expected an array of shape (n, height, width), got {tuple(stack.shape)}: {ONE_CHANNEL}")
    return stack


def as_float(images: Array) -> Array:
    """Images in float32. Bytes and 16-bit images are scaled to [0, 1], and other types keep their values."""
    images = np.asarray(images)
    if images.dtype.kind == "u" and images.dtype.itemsize <= 2:
        return np.divide(images, np.iinfo(images.dtype).max, dtype=np.float32)
    return require_finite(images.astype(np.float32, copy=False), "the images")


def read_only(array: Array, dtype: Any = None) -> Array:
    """Contiguous and read-only: one array type for a kernel, so that memory maps need no second compilation."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def require_finite(values: Array, what: str) -> Array:
    """NaN wins or loses every comparison, and so would pass for a result."""
    if not np.isfinite(values).all():
        raise InputError(f"{what} hold NaN or infinity: {np.sum(~np.isfinite(values))} of {np.size(values)} values")
    return values


class Rows:
    """Some rows of a stack, still not loaded."""

    def __init__(self, stack: Stack, rows: Array) -> None:
        self.stack, self.rows = stack, rows
        self.shape = (len(rows), *stack.shape[1:])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Array:
        return self.stack[self.rows[rows]]


class _Mapped:
    def __init__(self, stack: Stack, function: Callable[[Array], Array]) -> None:
        self.stack, self.function = stack, function
        self.shape = (len(stack), *function(np.zeros((1, *stack.shape[1:]), np.float32)).shape[1:])

    def __len__(self) -> int:
        return len(self.stack)

    def __getitem__(self, rows: Any) -> Array:
        return self.function(self.stack[rows])


def map_images(stack: Stack, function: Callable[[Array], Array]) -> Stack:
    """A stack whose images pass through `function`, a few at a time, as they are loaded."""
    return _Mapped(stack, function)
