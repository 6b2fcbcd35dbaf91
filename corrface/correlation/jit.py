"""How every kernel is compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit

# Reordered sums let loops vectorise. The other fast-math flags would break comparisons with infinity.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_SOURCES = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
_VERSION = crc32(b"".join(source for source in _SOURCES if b"correlation.jit" in source or b"from numba" in source))


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    """Compile on first use, without the GIL, and keep the machine code for later processes.

    Numba keeps it beside the source or, for a read-only install, in the user's cache folder.
    """
    # Numba watches only a kernel's own file, not those of the kernels that it calls. It files by name.
    function.__qualname__ += f"_{_VERSION:08x}"
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # neither place is writable
        return njit(**_OPTIONS, **options)(function)


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so need not count references to the arrays that it passes on."""
    return kernel(function, _nrt=False)
