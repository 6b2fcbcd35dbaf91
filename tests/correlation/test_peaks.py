import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from corrface.correlation.bank import Bank, correlate
from corrface.correlation.filters import FILTERS, optimal_tradeoff, phase_only
from corrface.correlation.peaks import MEASURES
from corrface.correlation.planes import PLANE_SCALINGS, decimate, design_filter, peak_offset, spectra_of


def naive_windowed(plane):
    row, column = np.unravel_index(plane.argmax(), plane.shape)
    window = np.roll(plane, (10 - row, 10 - column), (0, 1))[:20, :20].copy()
    window[8:13, 8:13] = np.nan
    return (plane.max() - np.nanmean(window)) / np.nanstd(window)


NAIVE = {
    "psr": lambda plane: (plane.max() - plane.mean()) / plane.std(),
    "pce": lambda plane: (plane**2).max() / (plane**2).sum(),
    "peak": np.max,
    "psr_window": naive_windowed,
}


def check_against_float64(name, shape, probes, subjects):
    random = np.random.default_rng(0)
    images, training = random.random((probes, *shape)), random.random((subjects, 2, *shape))
    exact = [optimal_tradeoff(np.fft.fft2(each)) for each in training]
    expected = [[NAIVE[name](np.fft.ifft2(np.fft.fft2(image) * h.conj()).real) for h in exact] for image in images]
    filters = np.array([design_filter(optimal_tradeoff, each) for each in training])
    for compiled in (True, False):
        np.testing.assert_allclose(
            Bank(filters, shape, compiled).measures(images, MEASURES[name]), expected, rtol=1e-3, atol=1e-7
        )


@pytest.mark.parametrize("name", ["psr", "pce", "peak"])
@given(st.tuples(st.integers(2, 40), st.integers(1, 40)), st.integers(1, 20), st.integers(1, 20))
@example((97, 101), 3, 2)
@example((238, 314), 1, 2)
@example((96, 96), 70, 3)
@example((32, 35), 3, 2)  # its last row frequency rides with the first, at either width of lanes
def test_the_fast_measures_match_float64(name, shape, probes, subjects):
    check_against_float64(name, shape, probes, subjects)


@given(
    st.tuples(st.sampled_from([1, 2, 15, 16, 32, 33, 50]), st.integers(150, 200)),
    st.sampled_from(["spikes", "rows", "columns", "stripes", "waves"]),
    st.sampled_from([0, 0.01, 1]),
    st.integers(0, 99),
)
def test_no_column_that_holds_the_peak_is_ruled_out(shape, kind, noise, seed):
    """Under the filter that changes nothing, a plane is its image. In these the columns' bounds are tight."""
    random = np.random.default_rng(seed)
    heights = random.choice([-1, 1], (4, 1, shape[1])) + 0.01 * random.random((4, 1, shape[1]))
    rows = np.arange(shape[0])[:, None]
    planes = {
        "spikes": heights * (rows == random.integers(shape[0], size=heights.shape)),
        "rows": heights * (rows == 0),
        "columns": heights * np.ones(shape),
        "stripes": heights * (-1) ** rows + random.random(heights.shape),
        "waves": heights * np.cos(2 * np.pi * rows / shape[0]) + random.random(heights.shape),
    }[kind] + noise * random.standard_normal((4, *shape))
    found = Bank(np.ones((1, *shape), np.complex64)[:, : shape[0] // 2 + 1], shape).measures(planes, MEASURES["peak"])
    np.testing.assert_allclose(found[:, 0], planes.max(axis=(1, 2)), atol=1e-5)


@given(st.tuples(st.integers(1, 80), st.integers(1, 80)), st.sampled_from([1e-12, 1, 1e12]))
@example((238, 314), 1)
@example((125, 49), 1)
def test_planes_match_float64(shape, brightness):
    images = brightness * np.random.default_rng(0).random((3, *shape))
    spectra = np.fft.fft2(images)
    expected = np.fft.fftshift(np.fft.ifft2(spectra * phase_only(spectra[:1]).conj()).real, axes=(1, 2))
    np.testing.assert_allclose(
        correlate(images, design_filter(phase_only, images[:1])), expected, atol=1e-5 * expected.max()
    )


def test_the_windowed_psr_matches_float64():
    check_against_float64("psr_window", (23, 31), 9, 3)


@given(st.sampled_from([(31, 37), (16, 45), (53, 8), (24, 24)]), st.integers(-3, 3), st.integers(-3, 3))
def test_a_shift_moves_the_peak_exactly_there(shape, down, right):
    image = np.random.default_rng(1).random(shape)
    probe = np.roll(image, (down, right), (0, 1))
    assert peak_offset(correlate(probe[None], design_filter(phase_only, image[None]))[0]) == (down, right)


def test_constant_planes_measure_zero_and_scale_to_finite_values():
    assert MEASURES["psr"](np.ones((8, 8))) == MEASURES["psr_window"](np.ones((8, 8))) == 0
    assert all(np.isfinite(scale(np.zeros((1, 4, 4)))).all() for scale in PLANE_SCALINGS.values())


def test_decimation_drops_every_third_row_and_column_to_keep_two_of_three():
    grid = np.add.outer(10 * np.arange(7), np.arange(4))
    assert decimate(grid, 2).tolist() == [[row + column for column in (0, 1, 3)] for row in (0, 10, 30, 40, 60)]


@pytest.mark.parametrize("shape", [(8, 24), (53, 94), (97, 202), (157, 41)])
def test_long_primes_and_eights_give_the_plain_transforms_planes(shape):
    images = np.random.default_rng(0).random((3, *shape), np.float32)
    filters = design_filter(FILTERS["pof"], images[:1])[None]
    restored = pickle.loads(pickle.dumps(Bank(filters, shape)))
    expected = Bank(filters, shape, compiled=False).planes(images)
    np.testing.assert_allclose(restored.planes(images), expected, atol=1e-5 * expected.max())


@pytest.mark.parametrize("shape", [(2, 128, 128), (1, 3, 129, 131), (2, 238, 314), (1, 1, 20000), (1, 20000, 1)])
@pytest.mark.parametrize("brightness", [1e-12, 1, 1e12])
def test_large_images_spectra_match_float64(shape, brightness):
    images = np.float32(brightness) * np.random.default_rng(0).random(shape, np.float32)
    found, expected = spectra_of(images), np.fft.fft2(images.astype(float))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5 * np.median(abs(expected)))
