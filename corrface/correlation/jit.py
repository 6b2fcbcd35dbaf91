"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Reordered sums let loops vectorise. The other fast-math flags would break comparisons with infinity.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    """Compile on first use, without the GIL, and keep the machine code for later processes.

    Numba keeps it beside the source or, for a read-only install, in the user's cache folder.
    """
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # neither place is writable
        return njit(**_OPTIONS, **options)(function)


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so need not count references to the arrays that it passes on."""
    return kernel(function, _nrt=False)
