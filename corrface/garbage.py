"""How memory is given back: by Python's garbage collector, and by the C library beneath it."""

import gc
from functools import cache


def collect_garbage_less_often() -> None:
    """For corrface's own processes. At its default it takes a tenth of the time of imports and small units."""
    gc.set_threshold(50_000)


@cache
def set_aside_what_lasts() -> None:
    """Once, when the libraries are loaded. Their objects would add a tenth of a second to every later collection."""
    gc.collect()
    gc.freeze()


@cache
def reuse_freed_memory() -> None:
    """Spare arrays of a few megabytes from being cleared by the system each time, which costs mccf a fifth of its time.

    glibc keeps freed memory up to twice the largest block that it has seen freed, of at most 32 MB: see mallopt(3).
    """
    bytes(31 * 2**20)
