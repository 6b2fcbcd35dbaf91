"""Whole commands, each in a new process. Memory is the peak sum over its processes, and needs Linux."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from PIL import Image

from benchmarks.harness import Row, dataset, is_real, label, readable, synthetic_people


def memory_of(process: int) -> int:
    with suppress(OSError):
        children = [
            int(child)
            for file in Path(f"/proc/{process}/task").glob("*/children")
            for child in file.read_text().split()
        ]
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") + sum(
            map(memory_of, children)
        )
    return 0


def timed(case: str, command: str, folder: str, status: int = 0) -> Row:
    environment = os.environ | {"CORRFACE_CACHE": f"{folder}/cache"}
    if "CORRFACE_DATA" in environment:
        environment["CORRFACE_DATA"] = str(Path(environment["CORRFACE_DATA"]).resolve())
    started, peak = time.perf_counter(), 0
    arguments, log = [sys.executable, "-m", "corrface", *shlex.split(command)], Path(folder, "log")
    with (
        log.open("w") as output,
        subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=output) as process,
    ):
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid))
            time.sleep(0.005 + (time.perf_counter() - started) / 500)
    if process.returncode != status:
        raise RuntimeError(log.read_text())
    return {"Command": case, "Time": readable(time.perf_counter() - started), "Memory": f"{peak / 1e9:.2f} GB"}


def write_config(folder: str, name: str, **keys: object) -> str:
    Path(folder, f"{name}.yaml").write_text(yaml.safe_dump({"task": "identification"} | keys))
    return f"{name}.yaml"


def time_commands() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield timed("`--help`", "--help", folder)
        yield timed("a misspelt key", "run phpid_series1 --set images.sise=1", folder, status=2)
        series1 = "run phpid_series1" + " --set dataset.name=synthetic" * (not is_real("pointing04"))
        yield timed("a misspelt parameter", f"{series1} --set methods.ksr.kernal=1", folder, status=2)
        shutil.rmtree(f"{folder}/cache", ignore_errors=True)
        yield timed(f"`run phpid_series1` on {label('pointing04')}, empty cache", series1, folder)
        yield timed("the same again", series1, folder)
        yield timed("the same into a new folder", f"{series1} --out other", folder)
        yield timed("`report` of it", "report other", folder)
        yield timed("`cache info`", "cache info", folder)
        for row, path in enumerate(dataset("orl").paths):
            file = Path(folder, "faces", dataset("orl").subjects[row], Path(path).stem + ".png")
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.rint(255 * dataset("orl").read(row)).astype(np.uint8)).save(file)
        yield timed(f"`init` on {label('orl')}", "init faces", folder)
        yield timed("`run` of that config", "run faces.yaml", folder)
        yield timed("`data check` of it", "data check faces", folder)
        yield timed("`correlate` of two of them", "correlate faces/s1/1.png faces/s1/2.png", folder)
        yield timed("`reproduce --synthetic`", "reproduce --synthetic", folder)


def time_large_runs() -> Iterator[Row]:
    """All on synthetic heads, since no real set here is so large."""
    with TemporaryDirectory() as folder:
        tiny = {"name": "synthetic", "like": "orl", "subjects": 4, "frame": [16, 16]}
        sweep = write_config(
            folder,
            "sweep",
            dataset=tiny,
            methods=["ot"],
            repeats=100,
            sweep={"methods.ot.alpha": {"from": 1, "to": 100}},
        )
        yield timed("10,000 small units: planned, and one shard of 10,000 done", f"run {sweep} --shard 1/10000", folder)
        yield timed("all but that one done", f"run {sweep} --shard 1/1", folder)
        Path(folder, "results/sweep/results.csv").unlink()
        yield timed("collected again, with the report", "collect results/sweep", folder)
        for persons in (14, 140):
            changes = f"--set dataset.subjects={persons} --set dataset.where.subject={{from:\\ 01}}"
            yield timed(
                f"`phpid_series1` on {39 * persons} planes",
                f"run phpid_series1 --set dataset.name=synthetic {changes}",
                folder,
            )
        for persons in (16, 162):
            heads = {"name": "synthetic", "subjects": persons, "frame": [96, 96]}
            config = write_config(folder, f"many{persons}", dataset=heads, methods=["ot", "ot-svm"])
            yield timed(
                f"`ot` and `ot-svm` on {186 * persons} images of {persons} subjects, 96x96", f"run {config}", folder
            )
        images, subjects = synthetic_people(1200, 4, (32, 32))
        np.savez(Path(folder, "crowd.npz"), images=images, subjects=subjects)
        crowd = {"arrays": "crowd.npz", "images": "images", "subjects": "subjects"}
        config = write_config(folder, "crowd", dataset=crowd, methods=["ot-svm"], split={"test_per_subject": 1})
        yield timed("`ot-svm` on 4800 images of 1200 subjects, 32x32, from a file", f"run {config}", folder)
        frames = {"name": "synthetic", "like": "ncku", "frame": [480, 640], "where": {"mirrored": False}}
        config = write_config(folder, "frames", dataset=frames, methods=["mace", "ot-svm"], repeats=2)
        yield timed("`mace` and `ot-svm` on 3330 images of 90 subjects, 480x640, 2 repeats", f"run {config}", folder)
