import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.mark.parametrize("source", ["folder", "flat folder", "manifest"])
def test_init_then_run_needs_no_edit(faces, cli, source):
    files = sorted(faces.glob("*/*.png"))
    target = {"folder": faces, "flat folder": Path("flat: #1"), "manifest": Path("list.csv")}[source]
    if source == "manifest":
        target.write_text(
            "path;subject\n" + "".join(f"faces/{file.parent.name}/{file.name};{file.parent.name}\n" for file in files)
        )
    elif source == "flat folder":
        target.mkdir()
        for file in files:
            shutil.copy(file, target / f"{file.parent.name}_{file.name}")
    cli("init", target, "--out", "configs/mine.yaml")
    assert "already exists" in cli("init", target, "--out", "configs/mine.yaml", status=2).err
    cli("run", "configs/mine.yaml", "--set", "figures=[]", "--out", "out", "--jobs", 1)
    assert pd.read_csv("out/summary.csv").query("method == 'mccf' and metric == 'accuracy'")["mean"].item() > 0.9


def test_data_check_shows_duplicates_and_unreadable_files(faces, cli):
    shutil.copy(faces / "a/1.png", faces / "b/9.png")
    (faces / "c/9.png").write_bytes(b"")
    answer = cli("data", "check", faces, status=2)
    assert "50 images of 6 subjects" in answer.out
    assert "a/1.png, b/9.png (under different subjects)" in answer.out
    assert "c/9.png: the file is empty" in answer.err
    assert Image.open("faces-contact-sheet.png").width > 300


def test_correlate_finds_a_shift_and_overwrites_nothing(faces, heads, cli):
    Image.fromarray(np.roll(heads[0][0], (3, -5), (0, 1))).save("shifted.png")
    Path("plane.png").write_text("mine")
    answer = cli("correlate", faces / "a/1.png", "shifted.png").out
    assert "3 down, -5 right" in answer
    assert "plane-2.png" in answer
    assert Path("plane.png").read_text() == "mine"
    assert "give --size" in cli("correlate", faces / "a/1.png", "plane-2.png", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "phpid_serie1"], "Did you mean 'phpid_series1'"),
        (["run", "phpid_series1", "--shard", "0/4"], "I from 1 to N"),
        (["run", "phpid_series1", "--no-wait"], "goes with --cluster"),
        (["run", "phpid_series1", "--set", "m"], "KEY=VALUE"),
        (["status", "."], "not a corrface result folder"),
        (["cache", "prune", "--cache-limit", "lots"], "such as 500MB"),
        (["data", "fetch", "lfw"], "Choose from: pointing04"),
    ],
)
def test_wrong_arguments_exit_with_two(cli, arguments, message):
    assert message in cli(*arguments, status=2).err


@pytest.mark.parametrize(("arguments", "unwanted"), [("--help", "numpy"), ("run phpid_series1 --set typo=1", "pandas")])
def test_quick_answers_load_no_heavy_library(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "corrface", *arguments.split()]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "typer" in imported
    assert not imported & {unwanted, "sklearn", "numba", "matplotlib"}
