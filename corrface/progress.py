"""Progress bars: on a terminal only, and only for work that has lasted a second."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Thread
from typing import Any, TypeVar

T = TypeVar("T")

# The command line turns bars on. Library calls and worker processes stay quiet.
bars_shown: ContextVar[bool] = ContextVar("bars_shown", default=False)


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Any]:
    """A bar to advance with `update`. Its clock runs between updates too, so a long first step still shows."""
    from tqdm import tqdm

    def tick() -> None:
        while not ended.wait(0.5):
            bar.update(0)

    ended, hidden = Event(), None if bars_shown.get() else True
    with tqdm(desc=description, total=total, leave=False, delay=1, miniters=0, smoothing=0, disable=hidden) as bar:
        (clock := Thread(target=tick, daemon=True)).start()
        try:
            yield bar
        finally:
            ended.set()
            clock.join()


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The same items, under a bar if they have a description."""
    if not (description and bars_shown.get() and sys.stderr.isatty()):
        yield from items
        return
    with progress_bar(description, len(items) if isinstance(items, Sized) else total) as bar:
        for item in items:
            yield item
            bar.update()
