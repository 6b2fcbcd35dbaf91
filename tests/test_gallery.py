"""enroll, identify and `crop: detect`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import corrface
from corrface import Gallery, InputError
from corrface import gallery as gallery_module


def split_off(faces, name, subjects, images):
    for subject in subjects:
        Path(name, subject).mkdir(parents=True)
        for image in images:
            shutil.copy(faces / subject / f"{image}.png", Path(name, subject))
    return name


def rewritten(model, **changes):
    with np.load(model) as file:
        arrays = dict(file)
    text = json.dumps(json.loads(arrays["json"].tobytes()) | changes)
    with Path(model).open("wb") as file:
        np.savez(file, **arrays | {"json": np.frombuffer(text.encode(), np.uint8)})


@pytest.mark.parametrize("method", ["mccf", "ot", "lbp"])
def test_people_are_added_without_the_earlier_photographs_and_removed_whole(faces, cli, method):
    cli("enroll", split_off(faces, "first", "abc", [1, 3, 5, 7]), "--model", "m", "--method", method, "--far", 0.02)
    shutil.rmtree("first")
    more = split_off(faces, "more", "de", [1, 3, 5, 7])
    for added in (8, 0):
        assert f"Added {added} photographs" in cli("enroll", more, "--model", "m").out
    probes = split_off(faces, "probes", "abcdef", [4])
    Path("probes/broken.jpg").write_text("no image")
    Image.new("L", (99, 60), 7).save("probes/wall.png")
    cli("identify", probes, "--model", "m", "--csv", "out.csv")
    table = pd.read_csv("out.csv", keep_default_na=False)
    assert list(table) == ["path", "outcome", "subject", "nearest", "score"]
    outcomes = table.set_index("path")["outcome"]
    assert outcomes[["probes/broken.jpg", "probes/wall.png", "probes/f/4.png"]].tolist() == [
        "unreadable",
        "no face",
        "unknown",
    ]
    known = table[table["path"].str.match("probes/[a-e]/")]
    assert known["nearest"].tolist() == list("abcde")
    assert ((known["score"].astype(float) >= Gallery.load("m").threshold) == (known["outcome"] == "identified")).all()
    assert ((table["subject"] == "") == (table["outcome"] != "identified")).all()

    at_once = Gallery(method, 0.02).enroll(split_off(faces, "all", "abcde", [1, 3, 5, 7]))
    scores = [each.score for each in at_once.identify(known["path"])]
    assert known["score"].astype(float).tolist() == pytest.approx(scores, rel=1e-5)

    cli("enroll", "--model", "m", "--remove", "b")
    assert (Gallery.load("m").people, len(np.load("m")["crops"])) == (list("acde"), 16)


def test_a_model_holds_no_pickle_and_outlives_the_code_that_fitted_it(faces, monkeypatch):
    Gallery().enroll(split_off(faces, "people", "abcd", [1, 5])).save("m")
    with np.load("m", allow_pickle=False) as file:
        assert len(dict(file)) > 2
    assert Path("m").stat().st_mode & 0o077 == 0
    with monkeypatch.context() as patch:
        patch.setattr(Gallery, "_fit_anew", None)
        before = Gallery.load("m").identify(faces / "a")
    monkeypatch.setattr(gallery_module, "code_digest", lambda: "a later release")
    after = Gallery.load("m").identify(faces / "a")
    assert [each.score for each in after] == pytest.approx([each.score for each in before], abs=1e-5)


def test_a_failed_enrolment_leaves_the_model_as_it_was(faces, cli):
    cli("enroll", split_off(faces, "people", "abc", [1, 2]), "--model", "m", "--method", "ot")
    before = Path("m").read_bytes()
    Path("notes.txt").write_text("mine")
    for arguments, message in [
        ([faces / "a/1.png", "--subject", "z"], "is enrolled as a"),
        ([faces / "d", "--subject", "A"], "A"),
        ([faces / "d"], "--subject NAME"),
        (["--remove", "q"], "unknown subject"),
        (["--far", 2], "far should be less than 1"),
        (["--method", "otsd"], "otsd"),
    ]:
        assert message in cli("enroll", *arguments, "--model", "m", status=2).err
    assert "not a corrface model" in cli("enroll", "people", "--model", "notes.txt", status=2).err
    assert "would be lost" in cli("identify", "people", "--model", "m", "--csv", "notes.txt", status=2).err
    assert (Path("m").read_bytes(), Path("notes.txt").read_text()) == (before, "mine")


def test_a_model_file_cannot_make_corrface_run_code(faces):
    Gallery().enroll(split_off(faces, "people", "ab", [1])).save("m")
    fit = json.loads(np.load("m")["json"].tobytes())["fit"]
    for changes, message in [
        ({"fit": fit | {"state": {"record": "pathlib:Path", "fields": {}}}}, "no part of a model"),
        ({"method": "other.py:thing"}, "give it as the method"),
        ({"corrface_model_format": 99}, "from a later corrface"),
    ]:
        rewritten("m", **changes)
        with pytest.raises(InputError, match=message):
            Gallery.load("m").identify([faces / "a/2.png"])


BRIGHT_PATCH = """
import numpy as np

def bright(image):
    rows, columns = np.nonzero(image)
    return [(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)] if len(rows) > 9 else []
"""


@pytest.mark.parametrize("task", ["identification", "verification"])
def test_a_photograph_with_no_face_is_a_listed_failure(config, cli, faces, task):
    for index, file in enumerate(sorted(faces.glob("*/*.png"))):
        scene = Image.new("L", (120, 90))
        scene.paste(Image.open(file), (index % 7 * 12, index % 5 * 11))
        scene.save(file)
    for place, name in enumerate(("a/2.png", "b/3.png")):
        Image.fromarray(np.pad(np.uint8([[200]]), ((10 + 50 * place, 79 - 50 * place), (60, 59)))).save(faces / name)
    Path("find.py").write_text(BRIGHT_PATCH)
    images = {"crop": "detect", "size": [32, 32], "detector": "find.py:bright"}
    path = config(
        task=task,
        images=images,
        split={"train": {"image": [1, 3, 5, 7]}},
        methods=["eigenfaces"],
        figures=["confusion"],
    )
    assert "No face was found in 2 of the images: a/2.png, b/3.png" in cli("run", path, "--out", "out").out
    results = pd.read_csv("out/results.csv").set_index("metric")
    assert results.loc["no_face", ["value", "n"]].tolist() == [1, 24]
    scores = pd.read_csv("out/scores.csv.gz", keep_default_na=False, dtype=str).set_index("path")
    assert scores.loc["a/2.png", "decision"] == ("" if task == "identification" else "0")
    assert 0.8 < results.loc["accuracy", "value"] < 1
    assert pd.read_csv("out/tables/no_face.csv")["path"].tolist() == ["a/2.png", "b/3.png"]

    Path("find.py").write_text(BRIGHT_PATCH.replace("> 9", "> 0"))
    assert corrface.run(path, "out").query("metric == 'no_face'")["value"].item() == 0


@pytest.fixture(scope="module")
def georgia_tech(real_data):
    return sorted((real_data / "georgia_tech").iterdir())


@pytest.fixture(scope="module")
def georgia_crops(georgia_tech):
    files = [person / f"{image:02}.jpg" for person in georgia_tech for image in range(1, 16)]
    return corrface.prepare_images(files, crop="detect", size=(112, 112)).reshape(-1, 15, 112, 112)


@pytest.mark.parametrize("count", [1, 3, 15])
def test_over_all_galleries_of_the_first_people_strangers_are_seldom_named(georgia_crops, count):
    named, found = [], []
    for people in np.split(georgia_crops[:15], 15 // count):
        model = corrface.MultiChannelCorrelationFilter().fit(np.concatenate(people[:, :5]), np.arange(count).repeat(5))
        own, others = (model.subject_scores(np.concatenate(each)) for each in (people[:, 5:], georgia_crops[15:]))
        named.append(np.mean(others.max(axis=1) >= model.open_set_threshold_))
        is_right = own.argmax(axis=1) == np.arange(count).repeat(10)
        found.append(np.mean(is_right & (own.max(axis=1) >= model.open_set_threshold_)))
    assert np.mean(named) <= 0.02
    assert np.mean(found) >= 0.9


def test_strangers_are_seldom_named_and_the_enrolled_mostly_found(georgia_tech):
    count = 10
    rows = [f"{person / f'{image:02}.jpg'},{person.name}" for person in georgia_tech[:count] for image in range(1, 6)]
    Path("people.csv").write_text("\n".join(["path,subject", *rows]))
    gallery = Gallery().enroll("people.csv")
    strangers = gallery.identify(georgia_tech[15:])
    named = np.mean([each.outcome == "identified" for each in strangers])
    enrolled = gallery.identify(person / f"{image:02}.jpg" for person in georgia_tech[:count] for image in range(6, 16))
    assert np.mean([each.subject == Path(each.path).parent.name for each in enrolled]) >= 0.9
    assert named <= 0.02


def test_people_enrolled_from_crops_are_found_in_a_larger_photograph(real_data):
    rows = [f"{real_data}/orl/s{person}/{image}.pgm,s{person}" for person in range(1, 9) for image in range(1, 6)]
    Path("people.csv").write_text("\n".join(["path,subject", *rows]))
    gallery = Gallery().enroll("people.csv")
    scenes = [
        np.pad(np.asarray(Image.open(real_data / f"orl/s{person}/6.pgm")), ((40, 150), (220, 90)), "edge")
        for person in range(1, 9)
    ]
    assert sum(each.nearest == f"s{person}" for person, each in enumerate(gallery.identify(scenes), 1)) >= 7


@pytest.mark.parametrize(
    ("name", "crop"), [("georgia_tech", "detect"), ("lfw_20", "detect"), ("orl", "none"), ("yale_b", "none")]
)
def test_init_detects_only_where_the_faces_are_not_cut_out(real_data, cli, name, crop):
    cli("init", real_data / name)
    assert f"  crop: {crop} " in Path(f"{name}.yaml").read_text()
