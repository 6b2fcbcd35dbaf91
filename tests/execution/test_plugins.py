import shutil
from pathlib import Path

import pandas as pd
import pytest

import corrface

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(path):
    corrface.run(path, "out", jobs=1)
    return pd.read_csv("out/scores.csv.gz").groupby("method")["score"].agg(tuple)


@pytest.mark.parametrize("name", ["mine.py:design", "mine:design"])
@pytest.mark.parametrize("edited", ["mine.py", "mine_helper.py"])
def test_editing_ones_own_filter_or_what_it_imports_invalidates_the_cache(config, name, edited):
    Path("mine.py").write_text(
        "from mine_helper import B\nA = 0\ndef design(X): return X.mean(0) / abs(X.mean(0)) ** (A + B)"
    )
    Path("mine_helper.py").write_text("B = 0")
    path = config(methods=[{"name": "correlation", "filter": name}, "matched", "pof"])
    first = run(path)
    Path(edited).write_text(Path(edited).read_text().replace("= 0", "= 1"))
    assert first["correlation"] == pytest.approx(first["matched"], rel=1e-3)
    assert run(path)["correlation"] == pytest.approx(first["pof"], rel=1e-3)


def test_editing_a_package_around_an_imported_module_counts_too(config):
    Path("lib").mkdir()
    Path("lib/util.py").touch()
    Path("mine.py").write_text("import lib.util\ndef design(X): return X.mean(0) / abs(X.mean(0)) ** lib.POWER")
    path = config(methods=[{"name": "correlation", "filter": "mine.py:design"}, "matched", "pof"])
    for power, twin in enumerate(["matched", "pof"]):
        Path("lib/__init__.py").write_text(f"POWER = {power}")
        assert run(path)["correlation"] == pytest.approx(run(path)[twin], rel=1e-3)


def test_annotations_may_name_what_only_a_type_checker_imports(config):
    Path("mine.py").write_text("def design(X: NDArray, power: Unknown = 0): return X.mean(0) / abs(X.mean(0)) ** power")
    scores = run(config(methods=[{"name": "correlation", "filter": "mine.py:design", "power": 1}, "pof"]))
    assert scores["correlation"] == pytest.approx(scores["pof"], rel=1e-3)


def test_the_example_runs(cli):
    shutil.copytree(EXAMPLES, "examples")
    cli("run", "examples/own_code.yaml", "--out", "out", "--set", "figures=[]", "--jobs", 1)
    accuracy = pd.read_csv("out/results.csv").query("metric == 'accuracy'")
    assert accuracy["method"].nunique() == 4
    assert (accuracy["value"] > 0.3).all()


def test_any_scikit_learn_classifier_is_a_method_or_a_classifier(config):
    methods = [
        {"name": "sklearn.ensemble:ExtraTreesClassifier", "label": "trees", "n_estimators": 5},
        {
            "name": "ot",
            "classifier": {"name": "sklearn.linear_model:LogisticRegression", "alpha": "1e-3", "max_iter": 999},
        },
    ]
    path = config(methods=methods, cache="none")
    first = run(path)
    shutil.rmtree("out")
    assert len(first) == 2
    assert (run(path) == first).all()  # although the trees were given no seed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def design(X): return X", "must give finite values of shape (40, 36)"),
        ("def desing(X): pass", "Did you mean 'desing'"),
        ("def design(X) pass", "cannot be imported: SyntaxError"),
    ],
)
def test_a_faulty_filter_is_named(config, cli, source, message):
    Path("faulty.py").write_text(source)
    assert message in cli("run", config(methods=[{"name": "ot", "filter": "faulty.py:design"}]), status=2).err
