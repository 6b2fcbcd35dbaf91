"""What has become of the tasks that were sent to Slurm, by `squeue` and by the units' own files."""

import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import dataclass

from corrface.progress import ProgressLog, progress_bar
from corrface.storage.folder import RunFolder

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "SPECIAL_EXIT",
    "TIMEOUT",
}
# Reasons for pending that no amount of waiting cures: what one job asks for is not allowed, or it is held.
# Limits on a user's or a group's jobs together, such as QOSMaxCpuPerUserLimit, pass when other jobs end.
_HOPELESS = re.compile(
    r"(Assoc|QOS)Max\w*Per(Job|Node).*|QOSMin.*|(QOS|Account)NotAllowed|Invalid(Account|QOS)|MaxMemPerLimit"
    r"|Partition(Config|NodeLimit|TimeLimit)|BadConstraints|DependencyNeverSatisfied|ReservationDeleted"
    r"|JobHeld.*|JobHoldMaxRequeue|.*held.*"
)
_SQUEUE_PATIENCE_SECONDS = 300


class SlurmError(OSError):
    """Slurm could not be asked."""


@dataclass(frozen=True)
class Submitted:
    """One task of an array, as a run's folder remembers it."""

    job_name: str
    job_id: str
    units: list[int]
    log: str  # relative to the run's folder
    clusters: str = ""  # as sbatch was told, if it was


@dataclass(frozen=True)
class TaskState:
    task: Submitted
    state: str
    reason: str = ""

    @property
    def is_hopeless(self) -> bool:
        return self.state in ("PENDING", "REQUEUE_HOLD", "RESV_DEL_HOLD") and bool(_HOPELESS.fullmatch(self.reason))

    @property
    def is_alive(self) -> bool:
        return self.state not in _ENDED | {"GONE"} and not self.is_hopeless

    def __str__(self) -> str:
        what = f"can never start ({self.reason})" if self.is_hopeless else f"is {self.state}"
        return f"its Slurm task {self.task.job_id} {what}, and left no result"


def task_states(folders: list[RunFolder]) -> list[dict[int, TaskState]]:
    """For each folder, the latest Slurm task of each unit that has no result. One `squeue` serves them all."""
    waiting: list[dict[int, Submitted]] = []
    for folder in folders:
        files = sorted((folder.path / "slurm").glob("[0-9]*.json"))
        tasks = [Submitted(**entry) for file in files for entry in json.loads(file.read_bytes())]
        finished = folder.finished() if tasks else set()
        waiting.append({number: task for task in tasks for number in task.units if number not in finished})
    queue = _squeue([task for tasks in waiting for task in tasks.values()])
    return [
        {number: TaskState(task, *queue.get((task.job_name, task.job_id), ("GONE",))) for number, task in tasks.items()}
        for tasks in waiting
    ]


def _ask(program: str, clusters: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    # Variables such as SQUEUE_PARTITION are for a person's own listings, and would hide our jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    command = [program, *([f"--clusters={clusters}"] if clusters else []), *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def _squeue(tasks: list[Submitted]) -> dict[tuple[str, str], tuple[str, str]]:
    """The state and reason of each task that Slurm still lists, by its job's name and its id."""
    if not shutil.which("squeue"):  # the folder may have been copied off the cluster
        return {}
    found: dict[tuple[str, str], tuple[str, str]] = {}
    for clusters in {task.clusters for task in tasks}:
        names = ",".join({task.job_name for task in tasks if task.clusters == clusters})
        listing = ["--noheader", "--array", "--all", "--states=all", f"--name={names}", "--format=%j|%i|%T|%r"]
        if (answer := _ask("squeue", clusters, *listing)).returncode:
            raise SlurmError(f"squeue failed: {answer.stderr.strip()}")
        rows = (row.split("|", 3) for row in answer.stdout.splitlines() if "|" in row)  # not "CLUSTER: name"
        found |= {(name, job): (state, reason) for name, job, state, reason in rows}
    return found


def cancel_hopeless(states: list[dict[int, TaskState]]) -> None:
    """Take out of the queue the tasks that can never start, by name too, since clusters reuse each other's ids."""
    jobs: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in (each for by_unit in states for each in by_unit.values() if each.is_hopeless):
        jobs[each.task.clusters, each.task.job_name].add(each.task.job_id)
    for (clusters, name), ids in jobs.items():
        for cluster in clusters.split(","):
            _ask("scancel", cluster, f"--name={name}", *ids)


def pending_reasons(states: list[TaskState]) -> str:
    """Why tasks wait, the commonest reason first."""
    reasons = Counter(each.reason for each in states if each.is_alive and each.state == "PENDING")
    return ", ".join(reason for reason, _ in reasons.most_common() if reason != "None")


def wait(folders: list[RunFolder], grace_seconds: float) -> None:
    """Until no task that could still give a result is queued or running."""
    started = answered = alive_at = time.monotonic()
    log, said = ProgressLog("units on Slurm", 0), ""
    with progress_bar(log.description, None) as bar:
        while True:
            try:
                states = [state for by_unit in task_states(folders) for state in by_unit.values()]
            except SlurmError:
                if time.monotonic() - answered > _SQUEUE_PATIENCE_SECONDS:
                    raise
            else:
                answered, reasons = time.monotonic(), pending_reasons(states)
                log.total = bar.total = log.total or len(states)
                bar.set_postfix_str(reasons and f"pending: {reasons}", refresh=False)
                bar.update(log.total - len(states) - bar.n)
                if log.advance_to(
                    log.total - len(states), f"; pending: {reasons}" if reasons not in ("", said) else ""
                ):
                    said = reasons
                if any(state.is_alive for state in states):
                    alive_at = answered
                # A shared file system may show a task's last result only some time after the task has ended.
                if not states or answered - alive_at >= max(grace_seconds, 0.1):
                    return
            time.sleep(min(0.5 + (time.monotonic() - started) / 20, 30))  # ever gentler on the controller
