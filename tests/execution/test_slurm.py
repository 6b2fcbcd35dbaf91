import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest

from corrface.config.loading import SHIPPED
from corrface.execution.slurm import load_cluster
from corrface.execution.slurm_queue import TaskState


@pytest.fixture
def cluster(require):
    # Opt-in, so that `make test` on a login node never submits to a real queue.
    require(os.environ.get("CORRFACE_TEST_SLURM") and shutil.which("sbatch"), "needs a Slurm to test on: see .ci/run")
    Path("slurm.yaml").write_text(
        "time: 0:05:00\nmemory: 500M\ncpus: 1\nat_once: 2\ngrace_seconds: 0\nsetup: [echo set-up ran]"
    )
    return "--cluster", "slurm.yaml"


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def test_the_shipped_settings_and_times_as_typed_are_read():
    assert load_cluster(SHIPPED / "cluster" / "slurm.yaml").cpus == 2
    Path("slurm.yaml").write_text("time: 1:30:00\naccount: 0123")
    assert (load_cluster(Path("slurm.yaml")).time, load_cluster(Path("slurm.yaml")).account) == ("1:30:00", "0123")


def test_slurm_gives_the_local_results(cluster, config, cli, timeless):
    path = config(methods=["ot-svm", "ksr"], repeats=3)
    cli("run", path, "--out", "local", "--cache-dir", "local_cache")
    assert "in 3 task(s)" in cli("run", path, "--out", "my results", *cluster).out
    assert timeless("my results") == timeless("local")
    assert "set-up ran" in next(Path("my results/slurm").glob("*/*.out")).read_text()


def test_without_waiting_another_login_finishes_the_job(cluster, config, cli):
    path = config(repeats=2)
    assert "2 queued or running" in cli("run", path, "--out", "out", *cluster, "--no-wait").out
    assert "Submitted" not in cli("run", path, "--out", "out", *cluster, "--no-wait").out
    until(lambda: "2 of 2 units done" in cli("status", "out").out)
    assert "Report: " in cli("collect", "out").out


@pytest.mark.parametrize("trouble", ["raise", "die", "cancel", "kill"])
def test_a_failed_task_is_reported_and_a_second_submission_completes(cluster, troubled, cli, trouble):
    Path("trouble").write_text(trouble)
    hanging = Path("hanging").resolve()

    def end_the_task():
        until(lambda: hanging.exists() and hanging.read_text())
        subprocess.run(["scancel", *(["--full", "--signal=KILL"] if trouble == "kill" else []), hanging.read_text()])

    from_outside = trouble in ("cancel", "kill")
    if from_outside:
        threading.Thread(target=end_the_task).start()
    answer = cli("run", troubled, "--out", "out", *cluster, status=1)
    assert f"{1 if from_outside else 3} of 4 units done" in answer.out
    assert "unit 2 (alpha=2, repeat 0)" in answer.err
    assert Path(answer.err.partition("log: ")[2].splitlines()[0]).exists()
    Path("trouble").unlink()
    assert f"Submitted {3 if from_outside else 1} unit(s)" in cli("run", troubled, "--out", "out", *cluster).out


@pytest.mark.parametrize(
    ("setting", "status", "message"),
    [
        ("partition: nowhere", 2, "Slurm refused"),
        ("time: 9-0", 1, "can never start (Partition"),
        ("options: {hold: true}", 1, "can never start (JobHeldUser)"),
        ("options: {job-name: mine}", 2, "options cannot set job-name"),
    ],
)
def test_a_job_that_cannot_run_is_not_waited_for(cluster, config, cli, setting, status, message):
    Path("slurm.yaml").write_text(f"memory: 500M\ngrace_seconds: 0\n{setting}")
    assert message in cli("run", config(), *cluster, status=status).err


def test_more_units_than_an_array_may_hold_are_packed(cluster, config, cli):
    Path("slurm.yaml").write_text("memory: 500M\noptions: {begin: now+1hour}")
    answer = cli("run", config(repeats=1500), "--out", "out", *cluster, "--no-wait").out
    subprocess.run(["scancel", answer.partition("Slurm job ")[2].partition(",")[0]], check=True)
    assert "Submitted 1500 unit(s)" in answer
    assert "1500 queued or running" in answer


LATER = "memory: 500M\noptions: {begin: now+1hour}"


@pytest.fixture
def submitted(cluster, config, cli):
    """Submits without waiting, and gives the job as Slurm shows it. The jobs are cancelled afterwards."""
    jobs = []

    def submit(settings):
        Path("slurm.yaml").write_text(settings)
        answer = cli("run", config(), "--out", "out", *cluster, "--no-wait").out
        jobs.append(answer.partition("Slurm job ")[2].partition(",")[0])
        return shown(jobs[-1])

    yield submit
    subprocess.run(["scancel", *jobs])


def shown(job):
    text = subprocess.run(["scontrol", "show", "job", job], capture_output=True, text=True, check=True).stdout
    return dict(word.split("=", 1) for word in text.split() if "=" in word)


def test_a_corrected_cluster_file_replaces_a_job_that_can_never_start(submitted, cli):
    hopeless = submitted("memory: 500M\npartition: small")
    until(lambda: shown(hopeless["JobId"])["Reason"] == "MaxMemPerLimit")
    assert "MaxMemPerLimit" in cli("status", "out", status=1).err
    assert submitted(LATER)["JobState"] == "PENDING"
    assert shown(hopeless["JobId"])["JobState"] == "CANCELLED"
    assert "1 queued or running (pending: BeginTime)" in cli("status", "out").out


def test_a_sites_variables_fill_in_what_the_cluster_file_leaves_open(submitted, monkeypatch):
    variables = {"ACCOUNT": "lab", "PARTITION": "small", "TIMELIMIT": "7", "JOB_NAME": "other", "MEM_PER_CPU": "9"}
    for name, value in variables.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    job = submitted("memory: 100M\ntime: 0:03:00\noptions: {begin: now+1hour}")
    assert [job[name] for name in ("Account", "Partition", "TimeLimit", "MinMemoryNode")] == [
        "lab",
        "small",
        "00:03:00",
        "100M",
    ]
    assert job["JobName"].startswith("corrface-")


def test_a_persons_squeue_settings_hide_no_job(submitted, cli, config, monkeypatch):
    submitted(LATER)
    monkeypatch.setenv("SQUEUE_PARTITION", "small")
    monkeypatch.setenv("SQUEUE_ACCOUNT", "other")
    assert "1 queued or running" in cli("status", "out").out
    assert "is still working in" in cli("run", config(seed=1), "--out", "out", status=2).err


def test_bare_flags_and_memory_per_cpu(submitted):
    job = submitted("options: {begin: now+1hour, exclusive: true, requeue: false, mem-per-cpu: 100M}")
    assert (job["OverSubscribe"], job["MinMemoryCPU"]) == ("NO", "100M")


def test_a_job_on_another_cluster_is_looked_for_there(cluster, submitted, cli, monkeypatch, tmp_path):
    # --clusters needs an accounting database, so these pass it on to the one Slurm only if it is named.
    Path("bin").mkdir()
    for program in ("sbatch", "squeue"):
        real, script = shutil.which(program), Path("bin", program)
        script.write_text(
            f'#!/bin/bash\nsed -i "/--clusters=far/d" "$1" && exec {real} "$@"'
            if program == "sbatch"
            else f'#!/bin/bash\n[ "$1" = --clusters=far ] && echo "CLUSTER: far" && {real} "${{@:2}}"; exit 0'
        )
        script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    submitted("memory: 500M\noptions: {begin: now+1hour, clusters: far}")
    assert "1 queued or running" in cli("status", "out").out


@pytest.mark.parametrize(
    ("reasons", "is_hopeless"),
    [
        ("AssocMaxWallDurationPerJobLimit AssocMaxMemPerJob QOSMaxCpuPerJobLimit QOSMaxMemoryPerNode", True),
        ("QOSMinGRES QOSMinCpuNotSatisfied QOSNotAllowed AccountNotAllowed JobHeldAdmin JobHoldMaxRequeue", True),
        ("None Priority Resources JobArrayTaskLimit QOSMaxJobsPerUserLimit QOSMaxCpuPerUserLimit", False),
        ("AssocMaxJobsLimit AssocGrpCpuLimit MaxCpuPerAccount ReqNodeNotAvail PartitionDown Dependency", False),
    ],
)
def test_limits_on_one_job_are_hopeless_and_limits_on_many_are_not(reasons, is_hopeless):
    assert {TaskState(None, "PENDING", reason).is_hopeless for reason in reasons.split()} == {is_hopeless}
