"""A threshold that is set for a rate has to hold for people whom the method has never seen."""

import numpy as np
import pytest

from corrface import FilterBank, GalleryVerifier, PeakRecognizer, Verifier, make_method
from corrface.data.rendering import Scene, render
from corrface.models.examples import Examples
from corrface.models.turns import turns_of

ENROLLED, PEOPLE, EACH, FAR = 6, 30, 8, 0.03


@pytest.fixture(scope="module")
def crowd():
    """Synthetic heads, their subjects, and which of them train."""
    pans = range(-21, 22, 6)
    images = np.array([render(Scene(0, person, 1, 0, pan, (28, 24), 1.8)) for person in range(PEOPLE) for pan in pans])
    subjects = np.arange(PEOPLE).repeat(EACH)
    return images, subjects, (subjects < ENROLLED) & (np.arange(len(images)) % 4 > 0)


@pytest.mark.parametrize("name", ["ot-svm", "hog-svm", "cfa"])
@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_a_method_that_learns_from_impostors_holds_strangers_to_the_rate(crowd, name, one_at_a_time):
    images, subjects, train = crowd
    if one_at_a_time:
        verifiers = [Verifier(make_method(name), "far", FAR, subject) for subject in range(ENROLLED)]
    else:
        verifiers = [GalleryVerifier(make_method(name), "far", FAR)]
    accepted = np.column_stack([each.fit(images[train], subjects[train]).predict(images) for each in verifiers])
    probes = np.flatnonzero((subjects < ENROLLED) & ~train)
    assert accepted[subjects >= ENROLLED].mean() < 3 * FAR
    assert accepted[probes, subjects[probes]].mean() > 0.3


@pytest.mark.parametrize("rule", ["eer", "errors", "far"])
def test_a_threshold_follows_scores_that_grow_with_a_filters_images(crowd, rule):
    def accepted(gain):
        def design(spectra):
            return gain(len(spectra)) * (spectra / abs(spectra)).mean(axis=0)

        verifier = GalleryVerifier(PeakRecognizer(FilterBank(design, "peak")), rule, FAR)
        return verifier.fit(images[train], subjects[train]).predict(images[~train])

    images, subjects, train = crowd
    steady = accepted(lambda count: 1)
    assert 0 < steady.mean() < 0.5
    np.testing.assert_array_equal(accepted(lambda count: 2**count), steady)


@pytest.mark.parametrize("shape", [(5, 4), (3, 5, 4)])
def test_each_subject_is_upside_down_in_one_turn(shape):
    images, subjects = np.random.default_rng(0).random((14, *shape), np.float32), np.arange(14) % 7
    turns = list(turns_of(Examples.of(images, subjects), np.arange(7)))
    assert sorted(np.concatenate([turn.rows for turn in turns])) == list(range(14))
    for turn in turns:
        expected = images.copy()
        expected[turn.rows] = np.flip(images[turn.rows], axis=-2)
        np.testing.assert_array_equal(turn.examples.images[:], expected)


def test_an_svm_says_who_may_be_accepted_and_the_filter_how_surely(heads):
    images, subjects = heads
    closed = make_method("ot-svm").fit(images[::2], subjects[::2])
    scores = GalleryVerifier(make_method("ot-svm")).fit(images[::2], subjects[::2]).decision_function(images[1::2])
    chosen = np.equal.outer(closed.predict(images[1::2]), closed.classes_)
    np.testing.assert_allclose(scores[chosen], closed[0].transform(images[1::2])[chosen])
    assert (scores[~chosen] < 0).all()
