"""The multi-channel estimator, on subjects that are smooth random patterns with much in common."""

import doctest
import pickle
from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from corrface import GalleryVerifier, Verifier, prepare_images
from corrface.data.decoding import decode
from corrface.errors import InputError
from corrface.models import mccf
from corrface.models.mccf import MultiChannelCorrelationFilter
from corrface.stacks import Rows
from corrface.threads import limit_threads

SIDE = 56


def pattern(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(96, 96)), 2.5)


def photograph(subject, zoom=1.0, degrees=0.0, shift=(0, 0), bend=0.0, stretch=1.0, seed=0, noise=0.02):
    y, x = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    points = ((y - shift[0]) / stretch + 1j * (x - shift[1])) * np.exp(1j * np.radians(degrees)) / zoom
    points += bend * (np.sin(x / 9) + 1j * np.sin(y / 9))
    face = ndimage.map_coordinates(pattern(subject) + pattern(99), [points.real + 48, points.imag + 48], order=1)
    return np.clip(0.5 + face + np.random.default_rng(seed).normal(0, noise, face.shape), 0, 1)


def photographs(subjects, **changes):
    return np.array([photograph(subject, seed=seed, **changes) for seed, subject in enumerate(subjects)])


SUBJECTS = np.repeat(np.arange(6), 3)
IMAGES = photographs(SUBJECTS)


def fitted(far=None, **parameters):
    return MultiChannelCorrelationFilter(far=far, **parameters).fit(IMAGES, SUBJECTS)


def crowded(**parameters):
    """With enough subjects for the threshold to come from the training images."""
    subjects = np.repeat(np.arange(9), 2)
    return MultiChannelCorrelationFilter(**parameters).fit(photographs(subjects), subjects)


def margin(scores):
    """The mean lead of the right subject, who is on the diagonal."""
    return np.mean(scores.diagonal() - (scores - 9 * np.eye(len(scores))).max(axis=1))


@pytest.fixture(scope="module")
def model():
    return fitted(far=0.01)


@pytest.mark.parametrize(
    ("change", "without"),
    [
        ({"zoom": 1.35}, {"zooms": [1]}),
        ({"degrees": 35}, {"tilt": 0, "wide_tilt": 0}),
        ({"degrees": 35}, {"look_again_below": 0}),
        ({"bend": 3}, {"part_shift": 0}),
    ],
)
def test_each_part_pays_under_the_change_that_it_is_for(model, change, without):
    probes = photographs(range(6), **change)
    scores = model.subject_scores(probes)
    assert scores.argmax(axis=1).tolist() == list(range(6))
    assert margin(scores) > 1.1 * margin(fitted(**without).subject_scores(probes))


def test_only_probes_without_a_clear_lead_are_looked_at_again(model):
    probes = np.array([photograph(0), photograph(1, degrees=45)])
    same = model.subject_scores(probes) == fitted(look_again_below=0).subject_scores(probes)
    assert same.all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("count", [1, 2, 6])
def test_both_thresholds_fall_as_the_false_accept_rate_rises(count):
    models = [MultiChannelCorrelationFilter(far=far).fit(IMAGES[::3][:count], range(count)) for far in (0, 0.01, 0.2)]
    claim, best = np.array([(model.threshold_, model.open_set_threshold_) for model in models]).T
    assert (np.diff(claim) < 0).all()
    assert (np.diff(best) < 0).all()
    assert claim[1] < best[1] if count > 1 else claim[1] == best[1]


def test_without_a_rate_there_are_no_thresholds():
    model = fitted(far=None)
    assert model.threshold_ is model.open_set_threshold_ is None


@pytest.mark.parametrize(("people", "photographs_each"), [(1, 5), (3, 1), (6, 2)])
def test_real_strangers_are_seldom_named(real_data, people, photographs_each):
    def read(subjects, numbers):
        return np.array([decode((real_data / f"orl/s{s}/{n}.pgm").read_bytes()) for s in subjects for n in numbers])

    enrolled = np.arange(1, people + 1)
    model = MultiChannelCorrelationFilter(far=0.02)
    model.fit(read(enrolled, range(1, photographs_each + 1)), enrolled.repeat(photographs_each))
    strangers, known = (
        model.subject_scores(read(range(11, 21), range(1, 11))),
        model.subject_scores(read(enrolled, [6, 7])),
    )
    assert np.mean(strangers.max(axis=1) >= model.open_set_threshold_) <= 0.04
    assert np.mean(strangers >= model.threshold_) <= 0.04
    assert np.mean(known.max(axis=1) >= model.open_set_threshold_) >= 0.5


@pytest.mark.parametrize("verifier", [GalleryVerifier, partial(Verifier, subject="a")])
def test_a_threshold_that_is_calibrated_on_enrolled_people_holds_them_as_strangers(heads, verifier):
    (images, subjects), train = heads, np.arange(48) % 2 == 0
    fitted = verifier(MultiChannelCorrelationFilter(), far=0.1).fit(images, subjects, train=train, calibrate=~train)
    passed = []
    for stranger in "abcdef":
        rest = train & (subjects != stranger)
        without = MultiChannelCorrelationFilter(far=None).fit(images[rest], subjects[rest])
        claims = without.subject_scores(images[~train & (subjects == stranger)])
        passed.extend((claims[:, np.isin(without.classes_, fitted.classes_)] >= fitted.threshold_).ravel())
    assert 0.03 < np.mean(passed) <= 0.2


def test_subjects_who_miss_the_shortlist_are_still_ranked():
    scores = fitted(shortlist=1, look_again_below=0).subject_scores(IMAGES[:1])[0]
    assert scores.argmax() == 0
    assert len(set(scores)) == 6


def test_subjects_with_few_images_are_known_in_a_mirror(model):
    probes = IMAGES[::3, :, ::-1]
    assert model.subject_scores(probes).diagonal().min() > 0.8
    assert fitted(mirror_below=3).subject_scores(probes).diagonal().mean() < 0.4


def test_discrimination_cancels_what_subjects_share():
    others = ~np.eye(6, dtype=bool)
    rejected = fitted().subject_scores(IMAGES[::3])[others]
    assert -0.25 < rejected.min() <= rejected.max() < 0  # below zero, since the subjects' mean is taken off
    assert fitted(discriminate=False).subject_scores(IMAGES[::3])[others].mean() > 0.3


def test_shift_and_lighting_do_not_matter(model):
    probes = photographs(range(6), shift=(7, -6)) ** 2 * np.linspace(0.2, 1, SIDE)
    assert model.predict(probes).tolist() == list(range(6))


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_the_threshold_parts_subjects_from_strangers(count):
    # With little noise, since these smooth patterns have less fine detail than a face, and likeness rests on that.
    subjects = SUBJECTS[: 3 * count]
    model = MultiChannelCorrelationFilter().fit(photographs(subjects, noise=0.005), subjects)
    probes = photographs([*range(count), 20, 21, 22, 23], shift=(2, 1), zoom=1.05, noise=0.005)
    accepted = model.subject_scores(probes) > model.open_set_threshold_
    np.testing.assert_array_equal(accepted[:count], np.eye(count, dtype=bool))
    assert not accepted[count:].any()


def test_scores_depend_on_neither_the_batch_nor_the_threads():
    probes = photographs([0, 1, 2, 3, 30] * 4, degrees=5)
    with limit_threads(1):
        alone = crowded()
        expected = [alone.subject_scores(probe[None])[0] for probe in probes]
    with limit_threads(2):
        together = crowded()
        np.testing.assert_allclose(together.subject_scores(probes), expected, atol=1e-5)
    assert together.threshold_ == pytest.approx(alone.threshold_, abs=1e-5)


def test_bytes_standardised_floats_and_lazy_stacks_agree(model):
    octets = np.rint(255 * IMAGES[:4]).astype(np.uint8)
    expected = model.subject_scores(octets / 255)
    for probes in (octets, (octets - octets.mean()) / octets.std(), Rows(octets, np.arange(4))):
        np.testing.assert_allclose(model.subject_scores(probes), expected, atol=1e-3)


def test_a_shift_moves_the_peak_of_the_plane():
    probes = np.array([photograph(2), photograph(2, shift=(6, -9))])
    model = fitted(zooms=[1], tilt=0, wide_tilt=0)
    planes = model.planes(probes, 2)
    assert planes.shape == (2, 64, 64)
    peaks = np.array([np.unravel_index(plane.argmax(), plane.shape) for plane in planes]) - 32
    np.testing.assert_allclose(peaks * SIDE / 64, [(0, 0), (6, -9)], atol=1.5)
    assert planes[0].max() > 1.3 * model.planes(probes, 3)[0].max()


@pytest.mark.parametrize("shape", [(1, 1), (32, 32), (20, 300), (480, 640)])
@pytest.mark.parametrize("subjects", ["a", "aab", "abcd"])
def test_duplicate_and_constant_images_of_any_size_get_finite_scores(shape, subjects):
    noise, blank = np.random.default_rng(0).random(shape), np.zeros(shape)
    for image in (noise, blank):
        model = MultiChannelCorrelationFilter().fit([image] * len(subjects), list(subjects))
        scores = model.subject_scores([noise, blank])
        assert scores.shape == (2, len(set(subjects)))
        assert np.isfinite(scores).all()
        assert (scores[1] < model.threshold_).all()
        assert np.isfinite(model.planes([blank], "a")).all()


def test_the_documented_example_runs():
    assert doctest.testmod(mccf) == (0, 3)


def test_it_is_a_scikit_learn_estimator(model):
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(restored.subject_scores(IMAGES[:2]), model.subject_scores(IMAGES[:2]))
    assert model.subject_scores(IMAGES[:0]).shape == (0, 6)
    with pytest.raises(NotFittedError):
        clone(model).predict(IMAGES)
    assert GridSearchCV(model, {"cells": [8, 16]}, cv=2).fit(IMAGES, SUBJECTS).best_score_ == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cells", 28.5),
        ("zooms", []),
        ("zooms", 1.0),
        ("zooms", [1, float("nan")]),
        ("tilt", 50),
        ("regions", 0),
        ("far", 1),
        ("shading", -1),
        ("shortlist", True),
        ("ridge", 0),
        ("whitening", "full"),
        ("discriminate", "no"),
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        fitted(**{name: value})


def test_wrong_probes_and_subjects_are_refused(model):
    with pytest.raises(InputError, match="as in fit"):
        model.predict(IMAGES[:, :40])
    with pytest.raises(InputError, match="unknown subject"):
        model.planes(IMAGES, 17)


@pytest.mark.filterwarnings("error")
def test_a_window_that_all_images_share_spoils_no_whitening(heads):
    images, subjects = prepare_images(heads[0] // 8 + 128, window="hann"), heads[1]
    model = MultiChannelCorrelationFilter(far=None).fit(images[::2], subjects[::2])
    assert np.isfinite(model.gallery_.whitening).all()
    assert np.mean(model.predict(images[1::2]) == subjects[1::2]) > 0.9
