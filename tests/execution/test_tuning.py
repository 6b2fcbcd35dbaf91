"""What is chosen on the training images: tuned values and thresholds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import corrface
from corrface import OpenSetIdentifier, make_method
from corrface.models.folds import HeldOutFolds

HALVES = {"train": {"image": {"to": 4}}, "test": {"image": {"from": 5}}}
GRID = {"noise": [1e6, 1, 0.001], "images.size": [[6, 6], [20, 18]]}
TASKS = {
    "identification": {},
    "verification": {"task": "verification", "reference": {"subject": "a"}},
    "all claims": {"task": "verification"},
    "open set": {"task": "open_set", "split": HALVES | {"strangers": 2}},
}


@pytest.mark.parametrize("task", TASKS)
def test_replacing_the_probes_by_noise_changes_no_tuned_value_and_no_threshold(config, faces, task):
    methods = [{"name": "otsdf", "tune": GRID}, {"name": "ot-svm", "tune": {"classifier.gamma": [0.1, 1], "C": [3]}}]
    methods += [{"name": "ksr", "tune": {"kernel": ["uniform", "gaussian"]}}, {"name": "lbp", "tune": {"grid": [1, 3]}}]
    path = config(**{"split": HALVES, "methods": methods} | TASKS[task])

    def run():
        results = corrface.run(path, "out", jobs=1)
        values = (results.query(f"metric == '{name}'")["value"].tolist() for name in ("threshold", "auc"))
        return Path("out/tuned.csv").read_text(), *values

    before = run()
    for index, file in enumerate(sorted(faces.glob("*/[5-8].png"))):
        Image.fromarray(np.random.default_rng(index).integers(0, 256, (40, 36), np.uint8)).save(file)
    after = run()
    assert (before[0].count("\n"), len(before[1])) == (7, 0 if task == "identification" else 4)
    assert before[:2] == after[:2]
    assert before[2] != after[2]


def test_a_tuned_method_is_the_method_at_the_chosen_values_in_python_too(config, heads):
    corrface.run(config(split=HALVES, methods=[{"name": "otsdf", "tune": GRID}]), "out")
    train = np.arange(48) % 8 < 4
    tuned = make_method("otsdf", tune=GRID).fit(heads[0][train], heads[1][train])
    assert tuned.best_params_["images.size"] == [20, 18]
    assert pd.read_csv("out/tuned.csv")["value"].tolist() == [str(value) for value in tuned.best_params_.values()]
    scores = pd.read_csv("out/scores.csv.gz").filter(like="score:")
    np.testing.assert_allclose(scores, tuned.subject_scores(heads[0][~train]), rtol=1e-4)
    fixed = {"name": "otsdf", "noise": tuned.best_params_["noise"], "images": {"size": [20, 18]}}
    corrface.run(config(split=HALVES, methods=[fixed]), "fixed")
    np.testing.assert_allclose(scores, pd.read_csv("fixed/scores.csv.gz").filter(like="score:"), rtol=1e-5)


def test_it_chooses_what_a_grid_search_does(heads):
    noises = [1e6, 100, 0.01]
    search = GridSearchCV(make_method("otsdf"), {"filterbank__noise": noises}, cv=HeldOutFolds(3)).fit(*heads)
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0.1
    assert (
        make_method("otsdf", tune={"noise": noises}).fit(*heads).best_params_["noise"]
        == search.best_params_["filterbank__noise"]
    )


def test_a_users_own_functions_and_their_parameters_are_tuned(config):
    Path("own.py").write_text(
        "def blank(X, power=0): return 0 * X[0]\ndef whitened(X, power=0): return X.mean(0) / abs(X.mean(0)) ** power"
    )
    tune = {"filter": ["own.py:blank", "own.py:whitened"], "power": [0, 1]}
    corrface.run(config(methods=[{"name": "correlation", "tune": tune}]), "out", jobs=1)
    assert pd.read_csv("out/tuned.csv")["value"].tolist() == ["own.py:whitened", "1"]


def test_shuffled_labels_tune_to_chance(config):
    dataset = {"name": "synthetic", "subjects": 4, "frame": [24, 24], "where": {"series": 1}, "shuffle_labels": True}
    tune = {"noise": [1e-4, 0.01, 1, 100], "measure": ["psr", "pce", "peak"]}
    results = corrface.run(
        config(dataset=dataset, methods=[{"name": "otsdf", "tune": tune}], split={"test_fraction": 0.6})
    )
    assert results.query("metric == 'accuracy'")["value"].item() == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize("task", ["verification", "all claims", "open set"])
def test_every_methods_threshold_is_set_on_the_calibration_images(config, faces, task):
    split = {"train": {"image": [1, 3, 5]}, "calibrate": {"image": [2, 4]}} | (
        {"strangers": 2} if task == "open set" else {}
    )
    methods = ["pce", "ot-svm", "mccf", "eigenfaces", {"name": "ot", "calibrate": False}]
    path = config(**TASKS[task] | {"split": split, "methods": methods})
    before = corrface.run(path, jobs=1).query("metric == 'threshold'")
    for file in faces.glob("*/[24].png"):
        Image.open(file).rotate(25).save(file)
    after = corrface.run(path, jobs=1).query("metric == 'threshold'")
    assert (before["value"].to_numpy() != after["value"].to_numpy()).tolist() == [True] * 4 + [False]
    assert set(before["n"]) == {18}


def test_an_open_set_names_about_the_share_of_strangers_that_was_asked_for(config, cli):
    dataset = {"name": "synthetic", "like": "orl", "subjects": 24, "frame": [28, 24]}
    path = config(
        task="open_set",
        dataset=dataset,
        split={"strangers": 14},
        far=0.1,
        repeats=3,
        methods=["ot", "ot-svm", "eigenfaces"],
    )
    assert "Asked for (%) Strangers named (%)" in cli("run", path, "--out", "out", "--jobs", 1).out
    means = pd.read_csv("out/summary.csv").pivot_table("mean", "method", "metric")
    assert means["fpir"].between(0.01, 0.2).all()
    assert (means["dir"] > 2 * means["fpir"]).all()
    assert (means["far_asked"] == 0.1).all()


@pytest.mark.parametrize("classifier", ["svm", "plain_svm"])
def test_in_an_open_set_an_svm_says_who_and_the_filter_how_surely(heads, classifier):
    (images, subjects), method = heads, make_method("ot", classifier=classifier)
    closed = clone(method).fit(images[::2], subjects[::2])
    scores = OpenSetIdentifier(method).fit(images[::2], subjects[::2]).decision_function(images[1::2])
    best = closed.decision_function(images[1::2]).argmax(axis=1)
    assert (scores.argmax(axis=1) == best).all()
    np.testing.assert_allclose(scores.max(axis=1), closed[0].transform(images[1::2])[np.arange(len(best)), best])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"task": "open_set"}, "Give split.strangers"),
        ({"task": "open_set", "split": {"strangers": 6}}, "must leave one of the 6"),
        (
            {"task": "open_set", "split": {"strangers": 1}, "methods": [{"name": "ot", "threshold": "eer"}]},
            "threshold should be",
        ),
        ({"split": {"strangers": 1}}, "go with task: open_set"),
        ({"task": "open_set", "reference": {"subject": "a"}}, "takes no reference"),
        ({"methods": [{"name": "ot", "tune": {"images.sise": [[8, 8]]}}]}, "Did you mean 'size'"),
        ({"methods": [{"name": "ot", "tune": {"alpha": [1] * 40, "beta": [1] * 40}}]}, "the limit is 1,000"),
    ],
)
def test_mistakes_are_refused_before_a_folder_is_written(config, cli, keys, message):
    assert message in cli("run", config(**keys), status=2).err
    assert not Path("results").exists()
