"""Running experiments from start to report. The command line and `corrface.run` both come here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from corrface.config.loading import LoadedConfig, load_config
from corrface.config.methods import deciders_of
from corrface.config.plugins import forget_plugins
from corrface.errors import InputError, listing
from corrface.execution import slurm, slurm_queue
from corrface.execution.local import Failure, Run, Task, execute, ordered_tasks, share, unit_of
from corrface.execution.plan import make_plan, plugins_in
from corrface.execution.record import describe_plan, describe_presentation
from corrface.execution.reuse import keep_run, restore_run
from corrface.execution.source import Source
from corrface.execution.status import Status, statuses
from corrface.finishing import finish
from corrface.report.checks import presentation_problems
from corrface.report.results import Results
from corrface.storage.cache import Cache
from corrface.storage.folder import RunFolder
from corrface.storage.provenance import code_digest, digest
from corrface.storage.workspace import Workspace, find_workspace


@dataclass(frozen=True)
class Execution:
    """Where the units run: here by default, or one shard of them here, or on Slurm."""

    workspace: Workspace
    shard: tuple[int, int] | None = None  # I of N, from 1
    cluster: slurm.Cluster | None = None
    wait: bool = True
    say: Callable[[str], None] = lambda _: None

    @property
    def is_part(self) -> bool:
        """Whether other commands are expected to finish the work."""
        return self.shard is not None or not self.wait


def prepare(config: LoadedConfig, out: Path, workspace: Workspace, opened: dict[str, Source] | None = None) -> Run:
    """Check everything about a run, and write nothing to its folder."""
    methods = list(dict.fromkeys(method.title for _, experiment in config.points for method in experiment.methods))
    for key, problem in presentation_problems(describe_presentation(config), list(config.points[0][0]), methods):
        raise InputError(f"{config.file.where(key)}: {problem}")
    RunFolder(out, "").claimable_record(config.name)
    forget_plugins()
    _check_methods(config, Cache(workspace.cache_dir))
    plan = make_plan(config, workspace, opened)
    return Run(plan, RunFolder(out.resolve(), plan.identity))


def _check_methods(config: LoadedConfig, cache: Cache) -> None:
    """Our own methods are checked once for a config, so that a run with nothing to compute loads no scikit-learn."""
    key = digest("checked", config.file.content, code_digest())
    if plugins_in(config):
        deciders_of(config)
    elif cache.find_files("inspection", key) is None:
        deciders_of(config)
        cache.keep_files("inspection", key, {})


def tasks_of(runs: list[Run], execution: Execution) -> list[Task]:
    tasks = ordered_tasks(runs)
    return share(tasks, execution.shard[0] - 1, execution.shard[1]) if execution.shard else tasks


@contextmanager
def claimed(runs: list[Run], execution: Execution) -> Iterator[None]:
    """Make the runs' folders theirs, until whatever is read from them has been read."""
    if execution.cluster:
        slurm.require_slurm()
    with ExitStack() as stack:
        for run in runs:
            _refuse_if_queued_otherwise(run.folder)
            if aside := stack.enter_context(run.folder.claimed(describe_plan(run.plan))):
                execution.say(f"The config, its data or the code has changed. The earlier results are now in {aside}")
        yield


def _refuse_if_queued_otherwise(folder: RunFolder) -> None:
    if not (folder.path / "slurm").exists() or (present := RunFolder.open(folder.path)).identity == folder.identity:
        return
    if jobs := {
        each.task.job_id.partition("_")[0] for each in slurm_queue.task_states([present])[0].values() if each.is_alive
    }:
        raise InputError(
            f"Slurm job {listing(jobs)} is still working in {folder.path} with other settings; wait for it, "
            "cancel it, or choose another --out"
        )


def carry_out(runs: list[Run], execution: Execution) -> tuple[list[Status], list[Failure]]:
    """Do the missing units of claimed runs, then collect and report. Returns their statuses and what failed here."""
    folders, workspace = [run.folder for run in runs], execution.workspace
    settled, cache = [folder.finished() for folder in folders], Cache(workspace.cache_dir)
    is_all_here = not (execution.cluster or execution.shard)
    if is_all_here:
        settled = [numbers | restore_run(run, numbers, cache) for run, numbers in zip(runs, settled, strict=True)]
    if execution.cluster:
        states = slurm_queue.task_states(folders)
        slurm_queue.cancel_hopeless(states)  # they are about to be submitted again
        for numbers, of_folder in zip(settled, states, strict=True):
            numbers.update(number for number, state in of_folder.items() if state.is_alive)
    tasks = [task for task in tasks_of(runs, execution) if task[1] not in settled[task[0]]]

    failures = []
    if not execution.cluster:
        failures = execute(runs, tasks, workspace, isolate=workspace.jobs > 1 and any(run.plan.plugins for run in runs))
        for place in {task[0] for task in tasks} if is_all_here else ():
            keep_run(runs[place], cache)
    else:
        if tasks:
            jobs = slurm.submit(runs, tasks, workspace, execution.cluster)
            execution.say(
                f"Submitted {len(tasks)} unit(s) as Slurm job {jobs[0].partition('_')[0]}, in {len(jobs)} task(s)."
            )
        if execution.wait:
            slurm_queue.wait(folders, execution.cluster.grace_seconds)
    to_finish = [
        run.folder for run in runs if not execution.is_part or len(run.folder.finished()) == len(run.plan.units)
    ]
    with suppress(OSError) if failures else nullcontext():  # the failures matter more than a partial report
        for note in finish(to_finish, workspace.jobs, cache=cache):
            execution.say(note)
    cache.prune(workspace.cache_limit)
    found = statuses(folders)
    if execution.cluster and execution.wait:
        slurm_queue.cancel_hopeless(slurm_queue.task_states(folders))
    for failure in failures:  # on a full disk it has no log
        found[failure.task[0]].failures.setdefault(failure.task[1], f"{unit_of(runs, failure.task)}: {failure.reason}")
    return found, failures


def run(
    config: str | Path,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    data_dir: str | Path | None = None,
    cache_dir: str | Path | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Run a config, as `corrface run` does, and return its results.csv.

    Raises `InputError` if the input is wrong, and `RuntimeError` if a unit failed.
    """
    loaded = load_config(config, [overrides] if isinstance(overrides, str) else overrides)
    execution = Execution(find_workspace(data_dir, cache_dir, jobs))
    prepared = prepare(loaded, Path(out or Path("results", loaded.folder_name)), execution.workspace)
    with claimed([prepared], execution):
        (status,), _ = carry_out([prepared], execution)
        if not status.complete:
            raise RuntimeError("\n  ".join([str(status), *status.failures.values()]))
        results = Results(prepared.folder.path)
        table = results.table
    # Swept values are numbers if that loses nothing: 01 and 1/2 stay text.
    amounts = [name for name in results.swept if table[name].str.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?").all()]
    return table.assign(**{name: pd.to_numeric(table[name]) for name in amounts}).astype({"n": int})
