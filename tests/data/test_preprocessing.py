import numpy as np
import pytest

from corrface.data.preprocessing import finish, frame, perturb
from corrface.data.settings import ImageSettings, Perturbation

IMAGE = np.random.default_rng(0).random((20, 30), np.float32)


def perturbed(image, **settings):
    return perturb(image, Perturbation(**settings), np.random.default_rng(0))


def test_crops():
    assert (frame(IMAGE, ImageSettings(crop="center", size=(10, 12))) == IMAGE[5:15, 9:21]).all()
    face = ImageSettings(crop="face", size=(8, 8))
    assert (frame(IMAGE, face, np.array([10, 6, 5, 8])) == IMAGE[2:10, 6:14]).all()
    assert (frame(IMAGE, face, np.array([1, 6, 8, 8])) == np.pad(IMAGE[2:10, :5], ((0, 0), (3, 0)), "edge")).all()


def test_shrinking_averages_and_does_not_alias():
    stripes = np.tile(np.float32([0, 1]), (20, 15))
    np.testing.assert_allclose(frame(stripes, ImageSettings(size=(5, 5))), 0.5, atol=0.03)


def test_tones_window_and_padding():
    standard = finish(IMAGE, ImageSettings(normalize="standard"))
    assert (standard.mean(), standard.std()) == pytest.approx((0, 1), abs=1e-5)
    equalized = finish(IMAGE**4, ImageSettings(equalize=True, log=True))
    np.testing.assert_allclose(np.sort(equalized, axis=None), np.arange(1, 601) / 600, atol=1e-6)
    np.testing.assert_allclose(
        finish(np.float32([[0, 15 / 255, 1]]), ImageSettings(log=True)), [[0, 0.5, 1]], atol=1e-6
    )
    windowed = finish(np.ones((5, 9), np.float32), ImageSettings(window="hann", pad=2))
    np.testing.assert_allclose(windowed, np.pad(np.outer(np.hanning(5), np.hanning(9)), 2), atol=1e-6)
    for normalize in ("standard", "range"):
        assert not finish(np.full((4, 4), 0.3, np.float32), ImageSettings(normalize=normalize)).any()


def test_perturbations_have_their_stated_size():
    spot = np.zeros((41, 41), np.float32)
    spot[20, 30] = 1

    def centre(image):
        return (np.indices(image.shape) * image).sum(axis=(1, 2)) / image.sum()

    assert np.linalg.norm(centre(perturbed(spot, shift=5)) - [20, 30]) == pytest.approx(5, abs=0.01)
    assert centre(perturbed(spot, rotation=90)) == pytest.approx([10, 20], abs=0.01)  # anticlockwise
    assert centre(perturbed(spot, scale=1.5)) == pytest.approx([20, 35], abs=0.01)
    assert perturbed(spot, blur=2).max() == pytest.approx(1 / (8 * np.pi), rel=0.01)
    assert perturbed(0 * spot + 0.5, noise=0.1).std() == pytest.approx(0.1, rel=0.1)
