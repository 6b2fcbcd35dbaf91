"""One thread budget for BLAS, FFTs and compiled kernels.

Work is cut into pieces that do not depend on the budget, and each piece runs on one thread. So results
do not depend on the number of threads, and pools never nest.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, lru_cache

from threadpoolctl import ThreadpoolController

from corrface.progress import progress

_budget: ContextVar[int | Callable[[], int] | None] = ContextVar("threads", default=None)


@cache
def _machine_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())  # respects the affinity mask and container quotas


def allocated_cores() -> int:
    """The cores that this process may use, by its affinity and its Slurm allocation."""
    return min([_machine_cores(), *_limit_in("SLURM_CPUS_PER_TASK")])


def thread_count() -> int:
    """The threads that a computation may start here."""
    budget = _budget.get()
    return budget() if callable(budget) else budget or min([allocated_cores(), *_limit_in("OMP_NUM_THREADS")])


def _limit_in(variable: str) -> list[int]:
    value = os.environ.get(variable, "")
    return [int(value)] if value.isdecimal() and int(value) > 0 else []


@lru_cache(maxsize=1)
def _native_pools(_modules_loaded: int) -> ThreadpoolController:
    # Finding the pools takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController()


def limit_threads(count: int, blas: int | None = None) -> AbstractContextManager[None]:
    """Use at most `count` threads inside the block, in corrface and, unless `blas` is given, in BLAS."""
    return _within(count, blas or count)


def changing_budget(count_now: Callable[[], int]) -> AbstractContextManager[None]:
    """Ask before each piece of work how many threads it may use. BLAS gets one, since its rounding depends on them."""
    return _within(count_now, 1)


@contextmanager
def _within(budget: int | Callable[[], int], blas: int) -> Iterator[None]:
    token, pools = _budget.set(budget), _native_pools(len(sys.modules))
    is_so_already = all(pool.num_threads == blas for pool in pools.lib_controllers)
    try:
        with nullcontext() if is_so_already else pools.limit(limits=blas):
            yield
    finally:
        _budget.reset(token)


def scipy_on_one_thread() -> AbstractContextManager[object]:
    """For a library that calls NumPy and SciPy in turn. Each wheel has a BLAS, whose idle threads spin on."""
    pools = _native_pools(len(sys.modules))
    own = [pool.filepath for pool in pools.lib_controllers if "scipy.libs" in pool.filepath]
    return pools.select(filepath=own).limit(limits=1)


def thread_map[T, R](function: Callable[[T], R], items: Iterable[T], description: str = "") -> list[R]:
    """`function` of each item, in order, on the budget's threads. A description brings a progress bar."""
    work = list(items)
    workers = min(thread_count(), len(work)) if len(work) > 1 else 1
    if workers <= 1:
        return [function(item) for item in progress(work, description)]
    with limit_threads(1), ThreadPoolExecutor(workers, initializer=_budget.set, initargs=(1,)) as pool:
        return list(progress(pool.map(function, work), description, total=len(work)))


def slices(length: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` that cover `range(length)`."""
    step = max(step, 1)
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
