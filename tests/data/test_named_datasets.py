import functools
import http.server
import shutil
import socket
import threading
from hashlib import sha256

import numpy as np
import pytest
from PIL import Image

from corrface.data import fetch, ncku, pointing04
from corrface.data.catalog import open_dataset
from corrface.data.settings import DatasetSettings


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A stand-in for Pointing'04 with one series, deep in a folder and in its older spelling."""
    folder, images = tmp_path / "copy" / "some" / "where" / "Personne01", []
    folder.mkdir(parents=True)
    for row in pointing04.poses_of("01", 1):
        file = folder / row["path"].partition("/")[2].replace("person", "personne")
        Image.new("L", (8, 6), row["pose"]).save(file)
        file.with_suffix(".txt").write_text(f"{file.name}\n\nFace\n4\n3\n2\n5\n")
        images.append(file.read_bytes())
    shutil.copytree(folder, folder.with_name("Front"))
    archive = shutil.make_archive(tmp_path / "served" / "faces", "gztar", tmp_path / "copy")
    monkeypatch.setattr(fetch, "IMAGES_SHA256", sha256(b"".join(images)).hexdigest())
    monkeypatch.setattr(fetch, "ARCHIVE_SHA256", sha256((tmp_path / archive).read_bytes()).hexdigest())
    return tmp_path / "copy"


@pytest.fixture
def server(tmp_path, copy, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(fetch, "URL", f"http://127.0.0.1:{running.server_port}/faces.tar.gz")
        yield
        running.shutdown()


def test_absent_data_is_downloaded_and_read(server, tmp_path):
    table = open_dataset(DatasetSettings(name="pointing04"), tmp_path / "data").table
    assert len(table) == 93
    frontal = table.loc[46, ["path", "pose_offset", "tilt", "pan", "face_x", "face_height"]]
    assert frontal.tolist() == ["Person01/person01146+0+0.jpg", 0, 0, 0, 4, 5]


def test_a_download_with_the_wrong_checksum_leaves_nothing(server, tmp_path, cli):
    (tmp_path / "served" / "faces.tar.gz").write_bytes(b"something else")
    assert "checksum is wrong" in cli("data", "fetch", "pointing04", status=2).err
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_without_a_network_run_says_where_to_put_the_archive(tmp_path, cli, monkeypatch, listens):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        monkeypatch.setattr(fetch, "URL", f"http://127.0.0.1:{ours.getsockname()[1]}/faces.tar.gz")
        message = cli("run", "phpid_series1", status=2).err
    assert str(tmp_path / "data" / fetch.ARCHIVE_NAME) in message
    assert "make demo" in message
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("kind", ["folder", "gztar", "zip"])
def test_a_copy_that_the_user_has_is_installed(copy, tmp_path, cli, kind):
    cli("data", "fetch", "pointing04", "--from", copy if kind == "folder" else shutil.make_archive("own", kind, copy))
    assert len(list((tmp_path / "data" / "pointing04" / "Person01").iterdir())) == 2 * 93
    assert "pointing04  present" in cli("data", "list").out


def test_an_incomplete_copy_is_refused_and_a_missing_image_reported(copy, tmp_path, cli):
    next(copy.rglob("Personne01/*146+0+0.jpg")).unlink()
    assert "92 of the 2790" in cli("data", "fetch", "pointing04", "--from", copy, status=2).err
    shutil.copytree(copy, tmp_path / "data" / "pointing04")
    assert "person01146+0+0.jpg: No such file" in cli("data", "check", "pointing04", status=2).err


@pytest.mark.parametrize("kinds", ["A", "AB"])
def test_ncku_mirrors_are_read_where_they_exist_and_else_derived(tmp_path, kinds):
    (tmp_path / "Subject01").mkdir()
    for row in ncku.poses_of("01"):
        if "AB"[row["mirrored"]] in kinds:
            pixels = np.random.default_rng([row["pan"] + 90, row["mirrored"]]).integers(0, 256, (8, 8), np.uint8)
            Image.fromarray(pixels).save(tmp_path / row["path"], "JPEG")
    dataset = ncku.read_ncku(tmp_path)
    a, b = (dataset.table.query(query).index[0] for query in ("not mirrored and pan == -30", "mirrored and pan == 30"))
    assert dataset.table["_photo"][a] == dataset.table["_photo"][b]
    assert (dataset.read(b) == dataset.read(a)[:, ::-1]).all() == (kinds == "A")
    assert "not the 640x480 frames" in dataset.caveat


def test_synthetic_heads_are_seeded_and_boxed(tmp_path):
    first, again, other = (
        open_dataset(DatasetSettings(name="synthetic", subjects=2, seed=seed), tmp_path) for seed in (0, 0, 1)
    )
    assert first.table.groupby(["subject", "series"]).size().tolist() == [93] * 4
    assert (first.read(46) == again.read(46)).all()
    assert (first.read(46) != other.read(46)).any()
    # Only the head moves between poses.
    rows, columns = np.nonzero(abs(first.read(46) - first.read(47)) > 0.1)
    box = first.table.loc[46]
    assert abs(np.median(columns) - box["face_x"]) < box["face_width"] / 4 > abs(np.median(rows) - box["face_y"])
