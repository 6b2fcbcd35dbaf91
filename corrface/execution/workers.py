"""Worker processes that share out tasks and cores, and whose deaths cost one task each."""

import signal
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any, NamedTuple

from corrface.garbage import collect_garbage_less_often, reuse_freed_memory, set_aside_what_lasts

Attempt = Callable[[Any, Callable[[], int]], Any]  # does a task, on the threads that it is allowed at each moment
Stretch = deque[deque[Any]]  # consecutive batches of tasks


class Death(NamedTuple):
    task: Any
    exit_code: int


def in_workers(attempt: Attempt, batches: list[list[Any]], count: int, cores: int) -> Generator[Any]:
    """The outcome of each task as it ends, or the `Death` of the process that had it.

    Neighbouring batches want the same images and cache entries. So each worker keeps to a stretch of its own, and
    seldom waits for another's work. When the batches run out, the cores of idle workers pass to the rest.
    """
    stretches: list[Stretch] = [deque(map(deque, batches)), *(deque() for _ in range(count - 1))]
    busy: dict[Any, _Worker] = {}

    def go_on(worker: _Worker) -> None:
        if worker.take_task(stretches):
            worker.start(attempt)
            busy[worker.connection] = worker
            worker.send(worker.task)
        else:
            worker.stop()
            for other, threads in zip(busy.values(), _divided(cores, len(busy)), strict=True):
                other.threads = threads
                other.send(None)

    try:
        for stretch, threads in zip(stretches, _divided(cores, count), strict=True):
            go_on(_Worker(stretch, threads))
        while busy:
            ready: list[Any] = wait(list(busy))
            for connection in ready:
                try:
                    outcome = connection.recv()
                except EOFError, OSError:
                    outcome = Death(busy[connection].task, busy[connection].stop())
                go_on(busy.pop(connection))
                yield outcome
    finally:
        for worker in busy.values():
            worker.stop()


def _divided(cores: int, count: int) -> list[int]:
    return [(cores + place) // count for place in range(count)]


@dataclass
class _Worker:
    """The parent's side of a worker. It outlives a process that dies."""

    stretch: Stretch
    threads: int
    batch: deque[Any] = field(default_factory=deque)
    task: Any = None
    process: Any = None
    connection: Any = None

    def take_task(self, stretches: list[Stretch]) -> bool:
        """Whether there is one. At the end of its stretch, a worker takes over the far half of the longest."""
        if not self.batch and not self.stretch:
            longest = max(stretches, key=len)
            self.stretch.extendleft(longest.pop() for _ in range((len(longest) + 1) // 2))
        if not self.batch and self.stretch:
            self.batch = self.stretch.popleft()
        self.task = self.batch.popleft() if self.batch else None
        return self.task is not None

    def start(self, attempt: Attempt) -> None:
        """Unless it is running."""
        if self.process is not None:
            return
        # loky's processes start clean, and unlike multiprocessing's do not run the caller's script again.
        from joblib.externals.loky.backend import get_context

        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
        process = context.Process(target=_serve, args=(theirs, attempt), env=dict.fromkeys(pools, str(self.threads)))
        process.start()
        self.process = process
        theirs.close()

    def send(self, task: Any) -> None:
        with suppress(OSError):  # it has died, which the next wait will show
            self.connection.send((task, self.threads))

    def stop(self) -> int:
        """Returns the process's exit code."""
        process, self.process = self.process, None
        if process is None:
            return 0
        self.connection.close()
        process.terminate()
        process.join()
        return int(process.exitcode)


def _serve(connection: Any, attempt: Attempt) -> None:
    """Each message is a task and its threads. Without a task, it only changes the threads."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops us
    collect_garbage_less_often()
    reuse_freed_memory()
    threads = 1

    def threads_now() -> int:
        nonlocal threads
        with suppress(EOFError, OSError):
            while connection.poll():
                _, threads = connection.recv()
        return threads

    with suppress(EOFError, OSError):  # the parent is gone
        while True:
            task, threads = connection.recv()
            if task is not None:
                connection.send(attempt(task, threads_now))
                set_aside_what_lasts()
