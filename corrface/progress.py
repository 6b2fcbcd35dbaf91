"""Progress: bars on a terminal, for work that has lasted a second, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Thread
from typing import Any

_SECONDS_BETWEEN_LINES = 2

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


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The same items, under a bar if they have a description."""
    if not (description and bars_shown.get() and sys.stderr.isatty()):
        yield from items
        return
    with progress_bar(description, len(items) if isinstance(items, Sized) else total) as bar:
        for item in items:
            yield item
            bar.update()


class ProgressLog:
    """Where there is no terminal, as in a batch log: a line now and then, with the time that is left."""

    def __init__(self, description: str, total: int) -> None:
        self.description, self.total, self.done = description, total, 0
        self.started = self.printed = time.monotonic()

    def advance_to(self, done: int, note: str = "") -> bool:
        """Returns whether it printed a line."""
        now, is_news = time.monotonic(), done != self.done or bool(note)
        if not is_news or not bars_shown.get() or sys.stderr.isatty() or now - self.printed < _SECONDS_BETWEEN_LINES:
            return False
        self.done, self.printed, spent = done, now, now - self.started
        left = f", about {_duration(spent * (self.total - done) / done)} left" if 0 < done < self.total else ""
        print(f"{done} of {self.total} {self.description} after {_duration(spent)}{left}{note}", flush=True)
        return True


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def progress_lines[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """`progress`, and lines in its place where there is no terminal."""
    log = ProgressLog(description, total)
    for done, item in enumerate(progress(items, description, total), 1):
        yield item
        log.advance_to(done)
