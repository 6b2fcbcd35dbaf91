"""Doing units on this machine. A shard and a Slurm task come here too, with their share of the units."""

import gc
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched, groupby
from typing import Any

from corrface.config.methods import deciders_of
from corrface.config.plugins import forget_plugins
from corrface.errors import InputError
from corrface.execution.keeper import forget_recent
from corrface.execution.plan import Plan, Unit
from corrface.execution.workers import Death, in_workers
from corrface.files import write_text
from corrface.progress import progress_lines
from corrface.storage.cache import Cache
from corrface.storage.folder import RunFolder
from corrface.storage.provenance import code_digest
from corrface.storage.workspace import Workspace
from corrface.threads import changing_budget

Task = tuple[int, int]  # a run's place in the list of runs, and a unit's number
_BATCH = 64  # units of one group that a worker takes at once
_WORTH_A_PROCESS = 3e8  # in pixels to be scored: below this, starting workers takes longer than the work


@dataclass
class Run:
    plan: Plan
    folder: RunFolder

    @cached_property
    def deciders(self) -> dict[str, Any]:
        edited = any(plugin.digest() != digest for plugin, digest in self.plan.plugins.items())
        if edited or self.plan.code != code_digest():
            raise InputError("the code changed after the run was planned; run the same command again")
        return deciders_of(self.plan.config)

    def __getstate__(self) -> dict[str, Any]:
        return {"plan": self.plan, "folder": self.folder}  # users' own estimators may not pickle


@dataclass(frozen=True)
class Failure:
    task: Task
    reason: str
    is_input_error: bool = False


def unit_of(runs: list[Run], task: Task) -> Unit:
    return runs[task[0]].plan.units[task[1] - 1]


def ordered_tasks(runs: list[Run]) -> list[Task]:
    """Every unit, with those that share their images, and then their costly stages, next to each other."""
    by_images: dict[tuple[Any, ...], list[Task]] = defaultdict(list)
    for place, run in enumerate(runs):
        for unit in sorted(run.plan.units, key=lambda unit: unit.group):
            by_images[unit.source.dataset.name, unit.experiment.images].append((place, unit.number))
    return [task for tasks in by_images.values() for task in tasks]


def batches(runs: list[Run], tasks: list[Task]) -> list[list[Task]]:
    groups = groupby(tasks, lambda task: (task[0], unit_of(runs, task).group))
    return [list(batch) for _, group in groups for batch in batched(group, _BATCH, strict=False)]


def share(items: list[Any], part: int, parts: int) -> list[Any]:
    """Part number `part`, from 0, of `parts` consecutive and nearly equal ones."""
    return items[len(items) * part // parts : len(items) * (part + 1) // parts]


def execute(runs: list[Run], tasks: list[Task], workspace: Workspace, isolate: bool = False) -> list[Failure]:
    """Do the tasks on `workspace.jobs` cores. With `isolate` even a crash takes only its own unit with it."""
    # Units that are timed come last, one at a time, with the machine to themselves.
    timed = [task for task in tasks if unit_of(runs, task).timed]
    others = [task for task in tasks if not unit_of(runs, task).timed]
    most = workspace.jobs if _is_heavy(runs, others) else 1
    outcomes = (
        outcome
        for part, workers in ((others, most), (timed, 1))
        for outcome in _outcomes(runs, part, workspace, workers, isolate and len(tasks) > 1)
    )
    forget_recent()
    with closing(outcomes):  # which stops the workers at once on Ctrl-C
        return [failure for failure in progress_lines(outcomes, "units", len(tasks)) if failure]


def _outcomes(
    runs: list[Run], tasks: list[Task], workspace: Workspace, most: int, isolate: bool
) -> Generator[Failure | None]:
    grouped, attempt = batches(runs, tasks), partial(_attempt, runs, workspace)
    workers = max(min(most, len(grouped)), 1)
    if workers == 1 and not isolate:
        yield from (attempt(task, lambda: workspace.jobs) for task in tasks)
        return
    with closing(in_workers(attempt, grouped, workers, workspace.jobs)) as outcomes:
        for outcome in outcomes:
            yield _died(runs, outcome) if isinstance(outcome, Death) else outcome


def _died(runs: list[Run], death: Death) -> Failure:
    reason = f"its process died with exit code {death.exit_code}; -9 often means out of memory"
    return _logged(runs, Failure(death.task, reason))


def _is_heavy(runs: list[Run], tasks: list[Task]) -> bool:
    work = 0.0
    for unit in (unit_of(runs, task) for task in tasks):
        height, width = unit.experiment.images.size or unit.source.sizes[0]
        images = len(unit.split.train) + len(unit.split.test)
        work += len(unit.experiment.methods) * (images * 10.0 * height * width + 3e5)
    return work > _WORTH_A_PROCESS


def _attempt(runs: list[Run], workspace: Workspace, task: Task, threads: Callable[[], int]) -> Failure | None:
    from corrface.execution.evaluate import evaluate

    run, number, cache = runs[task[0]], task[1], Cache(workspace.cache_dir)
    try:
        run.folder.log_file(number).unlink(missing_ok=True)
        deciders = run.deciders  # first, since it may load another BLAS
        with changing_budget(threads):
            evaluation = evaluate(run.plan, unit_of(runs, task), deciders, cache)
        run.folder.note_reads(evaluation.files_read)
        if not evaluation.failures:
            evaluation.result.save(run.folder.result_file(number))
            run.folder.partial_file(number).unlink(missing_ok=True)
        elif evaluation.result.blocks:
            evaluation.result.save(run.folder.partial_file(number))
    except (Exception, SystemExit) as error:
        failure = Failure(task, f"{type(error).__name__}: {error}", isinstance(error, InputError))
        return _logged(runs, failure, traceback.format_exc())
    if sum(stage["seconds"] for stage in cache.ledger.values()) > 1:  # else it wrote too little to matter yet
        cache.prune(workspace.cache_limit)
        gc.collect()  # a few objects in a cycle may hold large arrays
    if not (failures := evaluation.failures):
        return None
    if run.plan.plugins:  # what a user's code read on its way to failing is no input of the next unit
        forget_plugins()
        forget_recent()
        for each in runs:
            vars(each).pop("deciders", None)
    reason = "; ".join(f"{failure.method}: {failure.reason}" for failure in failures)
    failure = Failure(task, reason, all(failure.is_input_error for failure in failures))
    return _logged(runs, failure, "\n".join(failure.details for failure in failures))


def _logged(runs: list[Run], failure: Failure, details: str = "") -> Failure:
    """A log's first line is the reason, for the summary."""
    with suppress(OSError):  # the disk may be full
        text = f"{' '.join(failure.reason.split())}\n\n{unit_of(runs, failure.task)}\n\n{details}"
        write_text(runs[failure.task[0]].folder.log_file(failure.task[1]), text)
    return failure
