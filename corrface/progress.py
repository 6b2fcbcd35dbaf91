"""Progress bars: on a terminal only, and only for work that has lasted a second."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

# The command line turns bars on. Library calls and worker processes stay quiet.
bars_shown: ContextVar[bool] = ContextVar("bars_shown", default=False)


def progress_bar(description: str, total: int | None, items: Iterable[Any] | None = None) -> Any:
    """A bar to advance with `update`."""
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=1, disable=None if bars_shown.get() else True)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The same items, under a bar if they have a description."""
    return progress_bar(description, total, items) if description and bars_shown.get() else items
