"""The channels of an image, against naive versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from corrface.correlation.channels import bandpass, orientations
from corrface.correlation.smoothing import blur, resize_across, resize_down, resizer

TEXTURE = ndimage.gaussian_filter(np.random.default_rng(0).random((48, 64), np.float32), 1)


def test_blur_is_gaussian_away_from_the_edge():
    inside = np.s_[10:-10, 10:-10]
    np.testing.assert_allclose(blur(TEXTURE, 2)[inside], ndimage.gaussian_filter(TEXTURE, 2)[inside], atol=1e-4)


@given(st.integers(1, 48), st.integers(1, 64), st.integers(1, 90), st.floats(0.2, 9))
def test_resizing_is_a_product_with_all_the_weights(height, width, length, sigma):
    image = TEXTURE[:height, :width]
    np.testing.assert_allclose(resize_down(image, length, sigma), resizer(height, length, sigma) @ image, atol=1e-6)
    np.testing.assert_allclose(resize_across(image, length, sigma), image @ resizer(width, length, sigma).T, atol=1e-6)


def test_bandpass_survives_light_from_one_side():
    lit = TEXTURE * np.linspace(0.1, 1, 64, dtype=np.float32)
    assert np.corrcoef(lit.ravel(), TEXTURE.ravel())[0, 1] < 0.5
    assert np.corrcoef(bandpass(lit).ravel(), bandpass(TEXTURE).ravel())[0, 1] > 0.95


def test_a_constant_image_has_no_detail():
    assert not bandpass(np.full((9, 9), 0.7, np.float32)).any()


@pytest.mark.parametrize("count", [2, 5, 16])
def test_orientations_share_each_gradient_between_its_two_directions(count):
    dy, dx = np.gradient(TEXTURE)
    gradient = (dx + 1j * dy)[..., None]
    away = np.abs(np.angle(gradient * np.exp(-2j * np.pi * np.arange(count) / count))) * count / (2 * np.pi)
    votes = np.abs(gradient) * np.maximum(1 - away, 0)
    for size, sigma in ((TEXTURE.shape, 0.1), (TEXTURE.shape, 1), ((5, 7), 2), ((6, 70), 1)):
        down, across = (resizer(length, new, sigma) for length, new in zip(TEXTURE.shape, size, strict=True))
        expected = np.einsum("ry,yxc,kx->rck", down, votes, across)
        np.testing.assert_allclose(orientations(TEXTURE, count, size, sigma), expected, atol=1e-6)
