"""The one error that means "your input is wrong", and the wording that it shares."""

from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A config, a file or an argument is wrong. The command line prints the message and exits with 2."""


def listing(values: Iterable[object], most: int = 30) -> str:
    """Comma-separated values, cut short where there are many."""
    texts = [str(value) for value in values]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """A message for a wrong name that lists the right ones, and the nearest first."""
    names = [str(each) for each in known]
    nearest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {what} {name!r}.{hint} Choose from: {listing(names, 60)}"


def choose[T](table: Mapping[Any, T], choice: Any, what: str) -> T:
    """Look a name up in its table. A callable stands for itself."""
    if callable(choice):
        return choice
    if not isinstance(choice, Hashable) or choice not in table:
        raise InputError(unknown(what, choice, table))
    return table[choice]
