import numpy as np
import pytest
from scipy.spatial.distance import cdist

from corrface import KernelSmoothingClassifier
from corrface.distances.smoothing import KERNELS, choose_bandwidth, smooth

NAIVE = {
    "epanechnikov": lambda u: 1.5 * (1 - u**2) * (u < 1),
    "uniform": lambda u: 1.0 * (u < 1),
    "triangular": lambda u: 2 * (1 - u) * (u < 1),
    "gaussian": lambda u: np.exp(-(u**2) / 2) / np.sqrt(np.pi / 2),
}


def naive_estimate(distances, y, name, h):
    weights = NAIVE[name](distances / h) / h
    return weights @ y / weights.sum() if weights.sum() else 0.0


@pytest.mark.parametrize("name", KERNELS)
def test_the_estimate_and_its_bandwidth_match_a_naive_search(name):
    random = np.random.default_rng(0)
    y = np.arange(30) < 10
    points = random.standard_normal((30, 2)) + 1.5 * y[:, None]
    distances = cdist(points, points)
    estimates, _ = smooth(distances[:8, 8:], y[8:, None], KERNELS[name], 0.6)
    np.testing.assert_allclose(
        estimates[:, 0], [naive_estimate(row, y[8:], name, 0.6) for row in distances[:8, 8:]], atol=1e-9
    )

    def criterion(h):
        return sum(
            (y[i] - naive_estimate(np.delete(distances[i], i), np.delete(y, i), name, h)) ** 2 for i in range(30)
        )

    chosen, _ = choose_bandwidth(distances, y[:, None], KERNELS[name])
    assert criterion(chosen) <= 1.02 * min(map(criterion, np.linspace(0.05, 6, 200)))


def test_a_flat_criterion_gives_the_middle_of_its_interval():
    points = np.array([[0.0], [1.0], [6.0], [7.0]])  # neighbours are 1 apart, and the classes 5
    chosen, _ = choose_bandwidth(cdist(points, points), np.array([[1], [1], [0], [0]]), KERNELS["epanechnikov"])
    assert chosen == pytest.approx(3, abs=0.01)


def test_a_probe_with_no_neighbour_scores_zero_and_is_flagged():
    estimates, alone = smooth(np.array([[0.5], [1.0]]), np.ones((1, 1)), KERNELS["epanechnikov"], 1)
    assert (estimates.ravel().tolist(), alone.tolist()) == ([1, 0], [False, True])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("settings", [{}, {"kernel": "uniform"}, {"no_neighbour": "nearest"}])
def test_distances_that_cannot_change_a_share_are_not_measured(classes, settings):
    random, measured = np.random.default_rng(0), []
    training, probes = random.uniform(0, 10, (200, 1, 2)), random.uniform(-3, 13, (100, 1, 2))
    labels = np.digitize(-training.sum(axis=(1, 2)), [-4, -2][: classes - 1])

    def distance(a, b):
        measured.append(len(a) * len(b))
        return np.linalg.norm(a - b[:, 0], axis=2)

    model = KernelSmoothingClassifier(bandwidth=2.5, distance=distance, **settings).fit(training, labels)
    shares = model.subject_scores(probes)
    assert sum(measured) < 0.7 * len(probes) * len(training)
    assert (shares == model.shares(model.distances(probes))).all()
    assert ((shares > 0) & (shares < 1)).any()
