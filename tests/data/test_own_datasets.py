import pytest
from PIL import Image

from corrface import InputError
from corrface.data.folders import read_folder
from corrface.data.manifest import read_manifest
from corrface.data.selection import select
from corrface.data.settings import DatasetSettings

CLEAN = "path,subject,series\na/1.png,007,1\nb/é 顔.png,NA,2\nc/3.png,no,02\n"
FORMS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "capitals": CLEAN.replace("path,subject,series", "Path,SUBJECT,Series"),
    "padding": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quotes": "\n".join(", ".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "backslashes": CLEAN.replace("/", "\\"),
    "title": "My faces,,\n\n" + CLEAN,
    "sorted otherwise": "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
}


def manifest(tmp_path, text, encoding="utf-8"):
    (tmp_path / "faces.csv").write_bytes(text.encode(encoding, "replace"))
    return read_manifest(tmp_path / "faces.csv").table


@pytest.mark.parametrize("form", FORMS)
def test_a_spreadsheets_manifest_reads_as_the_clean_one(tmp_path, form):
    assert manifest(tmp_path, FORMS[form]).to_dict("list") == {
        "path": ["a/1.png", "b/é 顔.png", "c/3.png"],
        "subject": ["007", "NA", "no"],
        "series": ["1", "2", "02"],
    }


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "utf-16", "not UTF-8"),
        (CLEAN, "cp1252", "not UTF-8"),
        (CLEAN.replace("subject", "person"), "utf-8", "columns path and subject"),
        (CLEAN.replace("series", "Path"), "utf-8", "path more than once"),
        (CLEAN.replace("007", "Doe, Jo"), "utf-8", "line 2: 4 cells"),
        (CLEAN.replace("007", ""), "utf-8", "line 2: subject is empty"),
        (CLEAN[:-4], "utf-8", "line 4: 2 cells"),
        ("path,subject\n", "utf-8", "no images"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(tmp_path, text, encoding, message):
    with pytest.raises(InputError, match=message):
        manifest(tmp_path, text, encoding)


def test_clutter_is_passed_over_and_counted(faces):
    for name in (".DS_Store", "a/._1.jpg", "a/Thumbs.db", "README", "b/capture.log"):
        (faces / name).write_bytes(b"\x00\x05\x16\x07 not an image")
    (faces / "a/1.png").rename(faces / "a/10.JPG")
    dataset = read_folder(faces)
    assert sorted(set(dataset.subjects)) == list("abcdef")
    assert "Passed over 5 files" in dataset.notes[0]
    assert dataset.table.loc[7, ["path", "image"]].tolist() == ["a/10.JPG", 8]


def test_a_pattern_gives_columns_and_finds_images_without_a_suffix(tmp_path):
    for name in ("subject01.happy", "subject01.sad", "subject02.happy"):
        Image.new("L", (4, 4)).save(tmp_path / name, "GIF")
    (tmp_path / "Readme.txt").write_text("text")
    table = read_folder(tmp_path, r"subject(?P<subject>\d+)\.(?P<mood>\w+)").table
    assert table[["subject", "mood"]].to_numpy().tolist() == [["01", "happy"], ["01", "sad"], ["02", "happy"]]
    with pytest.raises(InputError, match=r"does not match these images: subject01\.sad"):
        read_folder(tmp_path, r"subject(?P<subject>\d+)\.happy")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"subject": "007"}, [0]),
        ({"Series": 2}, [1, 2]),
        ({"series": {"from": 2}, "subject": {"not": "no"}}, [1]),
        ({"series": {"within": 1}}, [0]),
        ({"subject": ["NA", "no"]}, [1, 2]),
    ],
)
def test_selections(tmp_path, where, rows):
    selection = DatasetSettings(name="x", where=where).where
    assert select(manifest(tmp_path, CLEAN), selection, "where").nonzero()[0].tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"subject": ["7"]}, "no image has subject = 7; subject has 007, NA, no"),
        ({"subject": ["007"], "series": ["2"]}, "matches no image; subject has 007, NA, no; series has 1, 2, 02"),
        ({"serie": ["1"]}, "Did you mean 'series'"),
    ],
)
def test_a_selection_of_nothing_lists_what_exists(tmp_path, where, message):
    with pytest.raises(InputError, match=message):
        select(manifest(tmp_path, CLEAN), where, "where")
