import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, directed_hausdorff

from corrface import Correlator, InputError, hausdorff_matrix, limit_threads
from corrface.distances.matrices import distance_matrix


@pytest.fixture(autouse=True, scope="module")
def _directions_from_five_planes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corrface.distances.hausdorff._WORTH_DIRECTIONS", 0)
        yield


def naive(a, b, reduce=np.max):
    def pair(x, y):
        between = cdist(x.astype(float), y.astype(float))
        return max(reduce(between.min(axis=0)), reduce(between.min(axis=1)))

    return np.array([[pair(x, y) for y in b] for x in a])


def make(kind, random, shape):
    noise = random.standard_normal(shape)
    return {
        "noise": noise,
        "smooth": noise.cumsum(axis=1).cumsum(axis=2),
        "near duplicates": noise[:1] + 1e-6 * noise,
        "far from zero": 1e4 + noise,
        "few values": np.sign(noise).round(),
        "far clusters": 3e3 * random.choice([-1, 1], (*shape[:2], 1)) + noise,  # finer than the sketches' rounding
        "near ties": np.sign(noise) + 1e-4 * random.standard_normal(shape),
        "huge": 1e25 * noise,
        "tiny": 1e-25 * noise,
        "mixed scales": noise * 10.0 ** random.integers(-12, 12, (shape[0], 1, 1)),
    }[kind]


KINDS = [
    "noise",
    "smooth",
    "near duplicates",
    "far from zero",
    "few values",
    "far clusters",
    "near ties",
    "huge",
    "tiny",
    "mixed scales",
]
SHAPES = st.tuples(st.integers(1, 9), st.integers(1, 70), st.integers(1, 70))


@pytest.mark.parametrize("kind", KINDS)
@given(SHAPES, st.sampled_from([np.float32, np.float64]), st.booleans(), st.integers(0, 99))
def test_it_is_exact(kind, shape, dtype, modified, seed):
    planes = make(kind, np.random.default_rng(seed), shape).astype(dtype)
    expected = naive(planes, planes, np.mean if modified else np.max)
    np.testing.assert_allclose(hausdorff_matrix(planes, modified=modified), expected, rtol=1e-5, atol=0)


@pytest.mark.parametrize("modified", [False, True])
@pytest.mark.parametrize(("kind", "width"), [("noise", 150), ("smooth", 150), ("near ties", 8), ("far clusters", 3)])
def test_it_is_exact_on_tall_planes(kind, width, modified):
    planes = make(kind, np.random.default_rng(0), (6, 203, width)).astype(np.float32)
    expected = naive(planes, planes, np.mean if modified else np.max)
    np.testing.assert_allclose(hausdorff_matrix(planes, modified=modified), expected, rtol=1e-6)


def test_the_modified_distance_is_exact_where_row_numbers_take_many_bits_of_a_bound():
    random = np.random.default_rng(0)
    a, b = random.random((3, 9000, 2), np.float32), random.random((3, 5, 2), np.float32) + 3
    np.testing.assert_allclose(hausdorff_matrix(a, b, modified=True), naive(a, b, np.mean), rtol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_one_bad_value_among_many_planes_is_found(bad):
    planes = np.random.default_rng(0).random((40, 300, 8), np.float32)
    planes[17, 123, 4] = bad
    for stacks in ([planes], [planes, planes[:5]], [planes[:5], planes]):
        with pytest.raises(InputError, match="NaN or infinity"):
            hausdorff_matrix(*stacks)


def test_it_equals_scipy_on_correlation_planes(heads):
    planes = Correlator(reference=heads[0][:1]).fit_transform(heads[0][::3])
    directed = np.array([[directed_hausdorff(x, y)[0] for y in planes] for x in planes])
    np.testing.assert_allclose(hausdorff_matrix(planes), np.maximum(directed, directed.T), rtol=1e-5)


@given(SHAPES, st.integers(1, 70), st.booleans())
def test_two_stacks_may_differ_in_their_number_of_points(shape, height, modified):
    random = np.random.default_rng(0)
    a, b = (make("smooth", random, each).astype(np.float32) for each in (shape, (6, height, shape[2])))
    expected = naive(a, b, np.mean if modified else np.max)
    np.testing.assert_allclose(hausdorff_matrix(a, b, modified=modified), expected, rtol=1e-5)


@given(SHAPES)
def test_it_is_a_metric_that_is_blind_to_the_order_of_rows(shape):
    planes = make("smooth", np.random.default_rng(1), shape).astype(np.float32)
    d = hausdorff_matrix(planes)
    assert (d == d.T).all()
    assert (d[:, None] <= (d[:, :, None] + d[None]) * (1 + 1e-6)).all()
    assert not hausdorff_matrix(planes, planes[:, ::-1]).diagonal().any()


def test_columns_bytes_memory_maps_and_threads(tmp_path):
    planes = np.random.default_rng(2).integers(0, 256, (40, 11, 17), np.uint8)
    np.save(tmp_path / "planes.npy", planes)
    mapped, turned = np.load(tmp_path / "planes.npy", mmap_mode="r"), planes.swapaxes(1, 2)
    np.testing.assert_allclose(hausdorff_matrix(mapped, points="columns"), naive(turned, turned), rtol=1e-6)
    with limit_threads(1):
        alone = hausdorff_matrix(mapped)
    with limit_threads(3):
        assert (hausdorff_matrix(mapped) == alone).all()


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (np.zeros((3, 4)), None, "shape"),
        (np.zeros((2, 3, 4)), np.zeros((2, 3, 5)), "differ in length"),
        (np.full((2, 3, 4), np.nan), None, "NaN"),
        (np.zeros((2, 3, 4)), np.full((1, 3, 4), -np.inf), "infinity"),
    ],
)
def test_bad_input_is_named(a, b, message):
    with pytest.raises(InputError, match=message):
        hausdorff_matrix(a, b)


@pytest.mark.parametrize("kind", ["noise", "near duplicates", "far from zero"])
def test_euclidean_distance_does_not_cancel(kind):
    planes = make(kind, np.random.default_rng(3), (5, 50, 60))
    flat = planes.reshape(5, -1)
    np.testing.assert_allclose(distance_matrix("euclidean", planes), cdist(flat, flat), rtol=1e-5)
