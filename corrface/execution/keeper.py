"""The cache behind the estimators: see `corrface.sharing`."""

import time
from collections.abc import Callable
from typing import Any

from corrface.keeper import Keeper, Recent
from corrface.reads import Fingerprints, Reads
from corrface.stacks import Array
from corrface.storage.cache import Cache, Entry, Job

# The stages that each value of a config's `cache` keeps on disk. The others are only kept in memory.
STORED = {
    "planes": {"planes", "distances", "features", "scores"},
    "features": {"distances", "features", "scores"},
    "none": set(),
}

_recent = Recent(Keeper.budget)  # outlives a unit, since the next one in this process is often much alike


def forget_recent() -> None:
    _recent.clear()


class RunKeeper(Keeper):
    """Serves one method in one unit.

    Parameters
    ----------
    code : str
        Changes with our code and with the user's code that this method names.
    reads : list of Reads
        What that code of the user's has read.
    warm_up : callable
        Called off the clock before the first work, so that a method which is all in the cache loads nothing.
    """

    def __init__(self, cache: Cache, policy: str, code: str, reads: list[Reads], warm_up: Callable[[], None]) -> None:
        self.cache, self.stored, self.code, self.reads = cache, STORED[policy], code, reads
        self.recent, self._lead, self._warm_ups = _recent, 0.0, [warm_up]

    def clock(self) -> float:
        """Seconds in which shared work counts as it did when it was computed, for the share that was needed."""
        return time.perf_counter() + self._lead

    def files_read(self) -> Fingerprints:
        return {path: known for reads in self.reads for path, known in reads.files.items()}

    def key(self, *parts: Any) -> str:
        return super().key(self.code, *parts)

    def get(self, stage: str, key: str, compute: Callable[[], Array], names: Array, share: float = 1) -> Array:
        started, job = self.clock(), self.job(stage, key, compute, names)
        if (entry := self.recent.get(key)) is None or (job.stored and not self.cache.has(job)):
            entry = self.cache.get(job)
            self.recent.put(key, entry, entry.array.nbytes)
        for reads in self.reads:
            reads.files = entry.reads | reads.files
        self._lead = started + share * entry.seconds - time.perf_counter()
        return entry.array

    def job(self, stage: str, key: str, compute: Callable[[], Array], names: Array, **notes: str) -> Job:
        def timed(_: Cache) -> Entry:
            started = self.clock()
            while self._warm_ups:
                self._warm_ups.pop()()
            self._lead = started - time.perf_counter()
            array = compute()
            return Entry(array, self.clock() - started, dict(notes), self.files_read())

        return Job(stage, key, timed, names.tolist, stage in self.stored)
