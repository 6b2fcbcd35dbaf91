"""Orientation maps and the steps of multi-channel matching, against naive versions."""

import numpy as np
import pytest
from scipy import fft, ndimage, signal

from corrface.mccf.align import align, on_cells, part_peaks, part_planes, part_trust
from corrface.mccf.cells import LEVELS
from corrface.mccf.describe import ORIENTATIONS, PART, grid_for, mirror, orientation_map
from corrface.mccf.discriminate import filter_answers, region_grams
from corrface.mccf.likeness import likenesses
from corrface.mccf.search import COARSE, peak_shifts, peaks, whiten, whitener
from corrface.mccf.search_filters import Filters
from corrface.mccf.shortlist import shortlist
from corrface.mccf.thresholds import measured_level
from corrface.mccf.warp import MAX_TILT, Matches, as_read, cell_points, pack, warp

GRID = (24, 24)


def texture(seed, side=96):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random((side, side), np.float32), 3)


def map_of(image, grid=GRID):
    return orientation_map(image, grid, shading=0.2)


def in_place(count):
    return Matches(np.arange(count), np.ones(count, np.complex64), np.zeros(count, np.complex64))


def cosine(a, b):
    return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def spectra_of(maps):
    return fft.rfft2(maps.astype(np.float32), axes=(1, 2)).transpose(2, 1, 3, 0)


def warp_one(cells, view=1, shift=0):
    matches = Matches(np.array([0]), np.array([view], np.complex64), np.array([shift], np.complex64))
    return warp(pack(cells)[None], matches, cell_points(GRID))[0] / LEVELS


@pytest.mark.parametrize("shape", [(32, 32), (112, 92), (480, 640), (1, 500)])
def test_a_grid_holds_whole_parts_and_about_the_asked_cells(shape):
    rows, columns = grid_for(shape, 28)
    assert rows % PART == columns % PART == 0
    assert rows * columns == pytest.approx(28**2, rel=0.2)


def test_a_map_ignores_brightness_and_contrast():
    image = texture(0)
    np.testing.assert_allclose(map_of(40 * image - 20), map_of(image), atol=0.01)


def test_a_constant_image_has_an_empty_map():
    assert not map_of(np.full((40, 40), 0.7, np.float32)).any()


@pytest.mark.parametrize("channel", [0, 3, 4, 8, 13])
def test_a_ramp_fills_the_channel_of_its_direction(channel):
    y, x = np.mgrid[:96, :96].astype(np.float32)
    angle = 2 * np.pi * channel / ORIENTATIONS
    ramp = (x * np.cos(angle) + y * np.sin(angle)).astype(np.float32)
    assert (map_of(ramp)[6:-6, 6:-6].argmax(axis=2) == channel).all()


def test_warp_is_bilinear_with_zeros_outside():
    rng = np.random.default_rng(0)
    cells = rng.integers(-1, 2, (*GRID, ORIENTATIONS)).astype(np.float32)
    places = 1.3 * (cell_points(GRID)[0] + 1j * cell_points(GRID)[1]) + (2.4 - 3.7j) + (11.5 + 11.5j)
    naive = [
        ndimage.map_coordinates(channel, [places.real, places.imag], order=1, mode="grid-constant")
        for channel in cells.transpose(2, 0, 1)
    ]
    np.testing.assert_allclose(warp_one(cells, 1.3, 2.4 - 3.7j), np.stack(naive, axis=2), atol=0.6 / LEVELS)


@pytest.mark.parametrize("degrees", [-MAX_TILT, 12, MAX_TILT])
def test_tilting_a_map_is_like_tilting_its_image(degrees):
    image = texture(1)
    expected = map_of(ndimage.rotate(image, -degrees, reshape=False, mode="reflect"))
    tilted = warp_one(map_of(image), np.exp(1j * np.radians(degrees)))
    assert cosine(tilted[5:-5, 5:-5], expected[5:-5, 5:-5]) > 0.95


def test_mirroring_a_map_is_mirroring_its_image():
    np.testing.assert_allclose(mirror(map_of(texture(2))), map_of(texture(2)[:, ::-1]), atol=2e-3)


@pytest.mark.parametrize("chosen", [None, np.array([399, 3, 70, 71])])
@pytest.mark.parametrize(("height", "width"), [(9, 13), (27, 5)])
def test_peaks_are_those_of_plain_circular_correlation(chosen, height, width):
    rng = np.random.default_rng(0)
    views, templates = (rng.normal(size=(count, height, width, 8)) for count in (3, 400))
    views, templates = (each / np.sqrt((each**2).sum(axis=(1, 2, 3), keepdims=True)) for each in (views, templates))
    down, across = (range(-round((side - 1) / 4), round((side - 1) / 4) + 1) for side in (height, width))
    shifted = [np.roll(views, (dy, dx), axis=(1, 2)) for dy in down for dx in across]
    naive = np.einsum("svyxc,nyxc->svn", shifted, templates).max(axis=0)
    probe, filters = (spectra_of(each) / np.sqrt(height * width) for each in (views, templates))
    np.testing.assert_allclose(
        peaks(probe, Filters.of(filters), chosen), naive[:, ... if chosen is None else chosen], atol=1e-4
    )


def test_a_shifted_template_peaks_at_one_and_at_its_shift():
    templates = np.random.default_rng(0).normal(size=(5, 11, 11, 8))
    whitening = whitener(spectra_of(templates), 1)
    filters = Filters.of(whiten(spectra_of(templates), whitening))
    probe = whiten(spectra_of(np.roll(templates[3:4], (2, -1), axis=(1, 2))), whitening)
    assert peaks(probe, filters)[0, 3] == pytest.approx(1, abs=1e-4)
    shifts = peak_shifts(filters.products(probe, np.array([0]), np.array([3])))
    assert shifts[0] == pytest.approx(COARSE * (2 - 1j))


def test_whitening_decorrelates_channels():
    rng = np.random.default_rng(0)
    spectra = spectra_of(rng.normal(size=(200, 9, 9, 2)) @ [[1, 0.8], [0, 0.6]])
    white = whitener(spectra, 1) @ spectra
    assert cosine(spectra[:, :, 0], spectra[:, :, 1]).real > 0.75
    assert abs(cosine(white[:, :, 0], white[:, :, 1])) < 0.3


def test_the_shortlist_shares_its_places_between_subjects():
    heights, labels = np.array([5, 9, 8, 7, 1, 2]), np.array([1, 0, 0, 0, 2, 1])
    assert shortlist(heights, labels, 4, 2).tolist() == [1, 2, 0, 5]
    assert shortlist(heights, labels, 4, 9).tolist() == [1, 2, 3, 0]
    assert shortlist(heights, labels, 9, 1).tolist() == [1, 0, 4, 2, 5, 3]


def test_the_shortlist_takes_the_first_of_equal_templates():
    heights = np.tile(np.float32([0.3, 0.7]), 500)
    assert shortlist(heights, np.arange(1000), 600, 1).tolist() == [*range(1, 1000, 2), *range(0, 200, 2)]


def test_part_planes_are_those_of_shifted_templates():
    probe, template = map_of(texture(3)), pack(map_of(texture(4)))
    padded = np.pad(warp_one(map_of(texture(4))), ((1, 1), (1, 1), (0, 0)))
    planes = part_planes(probe, template[None], in_place(1), reach=1)

    def smoothed(products):
        parts = products.reshape(6, PART, 6, -1).sum(axis=(1, 3))
        return ndimage.gaussian_filter(parts, 0.7, mode="constant")

    naive = [smoothed(probe * padded[dy : dy + 24, dx : dx + 24]) for dy in range(3) for dx in range(3)]
    np.testing.assert_allclose(np.moveaxis(planes[..., 0], 2, 0), naive / smoothed(probe**2), atol=2e-3)


def test_a_templates_planes_do_not_depend_on_its_company():
    probe, templates = map_of(texture(3)), pack(np.array([map_of(texture(seed)) for seed in range(7)]))
    together = part_planes(probe, templates, in_place(7), reach=2)
    for k in range(7):
        alone = part_planes(probe, templates[k : k + 1], in_place(1), reach=2)
        np.testing.assert_allclose(together[..., k], alone[..., 0], atol=1e-6)


def test_parts_follow_their_own_shifts():
    template = map_of(texture(3, 112), (28, 28))
    probe = np.concatenate([template[3:15, 0:24], template[13:25, 3:27]])
    flow = on_cells(part_peaks(part_planes(probe, pack(template)[None], in_place(1), reach=2))[0][0])
    down, across = flow
    np.testing.assert_allclose((down + 1j * across)[:6], 1 - 2j, atol=0.1)
    np.testing.assert_allclose((down + 1j * across)[-6:], -1 + 1j, atol=0.1)


def test_a_part_that_nothing_matches_is_not_trusted():
    template = map_of(texture(3))
    probe = np.concatenate([template[:12], map_of(texture(4))[12:]])
    trust = part_trust(part_peaks(part_planes(probe, pack(template)[None], in_place(1), reach=2))[1])
    np.testing.assert_allclose(trust[:4], 1, atol=0.05)
    assert trust[-4:].mean() < 0.5


@pytest.mark.parametrize(("count", "regions"), [(2, 1), (5, 4), (11, 5)])
def test_the_regions_grams_add_up_to_the_whole(count, regions):
    maps = np.random.default_rng(count).integers(-LEVELS, LEVELS, (count, 12, 20, ORIENTATIONS), np.int16)
    vectors = maps.reshape(count, -1) / LEVELS
    grams = region_grams(maps, regions)
    assert len(grams) == regions**2
    np.testing.assert_allclose(grams.sum(axis=0), vectors @ vectors.T, atol=1e-3)


def test_answers_are_those_of_filters_that_meet_their_constraints():
    vectors = np.random.default_rng(0).normal(size=(7, 50))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    filters = np.linalg.lstsq(vectors[:-1], np.eye(6))[0]
    np.testing.assert_allclose(filter_answers((vectors @ vectors.T)[None], 1e-9), vectors[-1] @ filters, atol=1e-6)


def test_a_second_step_carries_parts_beyond_the_first_steps_reach():
    template = map_of(texture(3, 128), (32, 32))
    probe = template[4:28, 6:30]

    def match(reaches):
        moved, aligned_probe = align(probe, pack(template)[None], in_place(1), reaches, False).astype(float)
        return cosine(moved, aligned_probe)

    assert match([1, 1]) > match([1]) + 0.1


def test_likeness_is_high_for_a_template_and_near_zero_for_another_pattern():
    maps = np.array([map_of(texture(seed)) for seed in range(2)])
    other, same = likenesses(align(maps[1], pack(maps), in_place(2), reaches=[0], weigh_parts=False))
    assert same > 0.5
    assert abs(other) < 0.1


def test_likeness_is_the_peak_less_the_sidelobes_of_the_laplacians_plane():
    maps = as_read(np.array([map_of(texture(seed) + texture(9)) for seed in range(3)]))
    *templates, probe = ndimage.laplace(maps.astype(float), axes=(1, 2))[:, 1:-1, 1:-1]
    energy = (probe**2).sum(axis=2, keepdims=True)
    probe /= np.sqrt(energy + 0.3 * energy.mean())

    def naive(template):
        padded = np.pad(template, [(1, 1), (1, 1), (0, 0)])
        plane = signal.correlate(padded, probe, "valid")[..., 0] / np.linalg.norm(template) / np.linalg.norm(probe)
        return plane[1, 1] - 1.5 * plane[[0, 1, 1, 2], [1, 0, 2, 1]].mean()

    np.testing.assert_allclose(likenesses(maps), [naive(each) for each in templates], atol=1e-4)


@pytest.mark.parametrize(("claims", "rate"), [(1, 0.001), (1, 0.4), (20, 0.01), (20, 2)])
def test_the_measured_level_is_that_of_an_exponential_tail(claims, rate):
    scores = np.random.default_rng(0).exponential(size=(20_000, claims))
    assert measured_level(scores, rate) == pytest.approx(np.log(claims / rate), rel=0.03)
