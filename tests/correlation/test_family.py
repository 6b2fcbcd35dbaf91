"""Each design against a small dense solution of the problem that defines it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.optimize import LinearConstraint, minimize

from corrface import FilterBank
from corrface.correlation.bank import Bank
from corrface.correlation.family import DESIGNS
from corrface.correlation.filters import FILTERS
from corrface.correlation.peaks import MEASURES
from corrface.correlation.planes import design_filter

HEIGHT, WIDTH = SHAPE = 4, 5
LINEAR = 2 * HEIGHT, 2 * WIDTH
SUBJECTS = np.repeat([0, 1, 2], 4)
IS_OWN = np.equal.outer(SUBJECTS, range(3))

with_and_without_channels = pytest.mark.parametrize("channels", [(), (2,)], ids=["grey", "two channels"])
with_and_without_aliasing = pytest.mark.parametrize("plane", [SHAPE, LINEAR], ids=["circular", "zero aliasing"])


def noise(count, channels=(), seed=0):
    return np.random.default_rng(seed).random((count, *channels, *SHAPE))


def flat(images):
    return images.reshape(len(images), -1)


def shifted(image, plane=SHAPE):
    """A row for each shift, in the order of a centred plane: the matrix that takes a template to the plane."""
    padded = np.zeros((*image.shape[:-2], *plane))
    padded[..., :HEIGHT, :WIDTH] = image
    shifts = [(plane[0] // 2 - y, plane[1] // 2 - x) for y, x in np.ndindex(plane)]
    return np.array([np.roll(padded, shift, (-2, -1))[..., :HEIGHT, :WIDTH].ravel() for shift in shifts])


def energy(images, plane=SHAPE, white=0.0):
    matrix = np.mean([shifted(image, plane).T @ shifted(image, plane) for image in images], axis=0)
    return matrix + white * matrix.diagonal().mean() * np.eye(len(matrix))


def of_power(power):
    """The matrix on a template's pixels that weights each frequency by this power."""
    lags = np.fft.ifft2(power).real
    return np.array([np.roll(lags, shift, (0, 1))[:HEIGHT, :WIDTH].ravel() for shift in np.ndindex(SHAPE)])


def least_cost(cost, images, peaks):
    """The template from the Lagrange equations."""
    rows = flat(images)
    system = np.block([[cost, rows.T], [rows, np.zeros((len(rows), len(rows)))]])
    return np.linalg.solve(system, np.concatenate([np.zeros(len(cost)), peaks]))[: len(cost)]


def template(kind, images, **parameters):
    return np.fft.ifft2(FILTERS[kind](np.fft.fft2(images), **parameters)).real.ravel()


def assert_close(found, expected, share=1e-3):
    np.testing.assert_allclose(found, expected, atol=share * abs(expected).max())


def markov(plane, rho=0.9):
    down, across = (abs(1 - rho * np.exp(2j * np.pi * np.fft.fftfreq(side))) ** -2 for side in plane)
    return np.outer(down, across)


def envelope(images, plane, level):
    powers = abs(np.fft.fft2(images, plane)) ** 2
    return np.maximum(powers.max(axis=0), level * powers.mean())


@with_and_without_channels
@with_and_without_aliasing
@pytest.mark.parametrize("kind", ["ecp_sdf", "mvsdf", "mace", "otsdf"])
def test_constrained_designs_have_the_least_cost(kind, plane, channels):
    images = noise(4, channels)
    cost = {
        "ecp_sdf": np.eye(images[0].size),
        "mvsdf": np.kron(np.eye(*channels or (1,)), of_power(markov(plane))),
        "mace": energy(images, plane),
        "otsdf": energy(images, plane, 1e-3),
    }[kind]
    h, best = template(kind, images, zero_aliasing=plane == LINEAR), least_cost(cost, images, np.ones(4))
    np.testing.assert_allclose(flat(images) @ h, 1)
    assert h @ cost @ h == pytest.approx(best @ cost @ best, rel=1e-7)


@with_and_without_aliasing
def test_minace_has_the_least_energy_under_the_envelope(plane):
    images = noise(4)
    expected = least_cost(of_power(envelope(images, plane, 0.3)), images, np.ones(4))
    assert_close(template("minace", images, noise=0.3, zero_aliasing=plane == LINEAR), expected)


def test_a_zero_aliasing_filter_has_no_tail_and_less_linear_energy_than_the_circular_one():
    images, energies = noise(4), []
    for zero_aliasing in (False, True):
        bank = FilterBank("mace", parameters={"zero_aliasing": zero_aliasing}, correlation="linear")
        planes = bank.fit(images, [0] * 4).planes(images, 0)
        np.testing.assert_allclose(planes[:, HEIGHT, WIDTH], 1, rtol=1e-4)
        energies.append(np.square(planes).sum() / 4)
    tail = abs(np.fft.ifft2(bank.filter_of(0)))
    head = tail[:HEIGHT, :WIDTH].max()
    tail[:HEIGHT, :WIDTH] = 0
    assert tail.max() < 1e-6 * head
    best = least_cost(energy(images, LINEAR), images, np.ones(4))
    assert energies[0] > 1.05 * energies[1] == pytest.approx(1.05 * best @ energy(images, LINEAR) @ best, rel=1e-4)


@with_and_without_channels
@with_and_without_aliasing
def test_mosse_is_the_least_squares_fit_to_a_gaussian(plane, channels):
    images = noise(4, channels)
    down, across = np.meshgrid(*map(np.fft.fftfreq, plane), indexing="ij")
    wanted = np.fft.fftshift(np.fft.ifft2(np.exp(-2 * np.pi**2 * (down**2 + across**2))).real).ravel()
    expected = np.linalg.lstsq(np.vstack([shifted(image, plane) for image in images]), np.tile(wanted, 4))[0]
    assert_close(template("mosse", images, sigma=1, noise=0, zero_aliasing=plane == LINEAR), expected)


def test_unconstrained_designs_use_the_cross_spectra():
    images = noise(5, (2,))
    mean, identity = images.mean(axis=0), np.eye(images[0].size)
    power, spread = energy(images), energy(images - mean) / (HEIGHT * WIDTH)
    scaled = 0.5 * identity + 0.5 * power / power.diagonal().mean() + spread / spread.diagonal().mean()
    costs = {"umace": power, "mach": spread, "ot": 0.5 * identity + 0.5 * power + spread, "ot_scaled": scaled}
    for kind, cost in costs.items():
        assert_close(template(kind, images), np.linalg.solve(cost, mean.ravel()), 1e-8)
    impulse = np.fft.fftshift(np.eye(1, HEIGHT * WIDTH).reshape(SHAPE)).ravel()
    exact = [np.linalg.lstsq(shifted(image), impulse)[0] for image in images]
    assert_close(template("asef", images, sigma=0, noise=0), np.mean(exact, axis=0), 1e-8)


def test_composite_and_segmented_filters_take_the_images_phases():
    spectra = np.fft.fft2(noise(3) * [[[1]], [[10]], [[100]]])
    phases = spectra / abs(spectra)
    assert_close(FILTERS["composite_pof"](spectra), np.exp(1j * np.angle(phases.sum(axis=0))), 1e-9)
    shares = [abs(each) ** 2 / np.sum(abs(each) ** 2) for each in spectra]
    assert_close(FILTERS["segmented_pof"](spectra), np.choose(np.argmax(shares, axis=0), phases), 1e-9)


@with_and_without_channels
@with_and_without_aliasing
def test_cfa_answers_one_for_its_subject_and_zero_for_the_others(plane, channels):
    images, probes = noise(12, channels), noise(3, channels, seed=1)
    parameters = {"noise": 0.1, "ridge": 1e-9, "zero_aliasing": plane == LINEAR}
    bank = FilterBank("cfa", "origin", parameters).fit(images, SUBJECTS)
    np.testing.assert_allclose(bank.transform(images), IS_OWN, atol=2e-3)
    templates = [least_cost(energy(images, plane, 0.1), images, own) for own in IS_OWN.T]
    assert_close(bank.transform(probes), flat(probes) @ np.transpose(templates), 5e-3)


@with_and_without_aliasing
@pytest.mark.parametrize("C", [1.0, 1000.0])
def test_mmcf_has_the_margins_of_the_quadratic_programme(C, plane):
    images, signs = noise(12), np.where(SUBJECTS == 1, 1.0, -1.0)
    rows, cost = flat(images), energy(images, plane, 0.1)
    cost *= np.trace(rows @ np.linalg.solve(cost, rows.T)) / 12
    # The unknowns are the template, the bias and the slacks.
    square, slope = np.pad(cost, (0, 13)), np.repeat([0, C], [21, 12])
    margins = np.column_stack([signs[:, None] * rows, signs, np.eye(12)])
    solved = minimize(
        lambda x: ((x @ square @ x / 2 + slope @ x) / C, (square @ x + slope) / C),
        np.zeros(33),
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * 21 + [(0, None)] * 12,
        constraints=LinearConstraint(margins, 1),
        options={"ftol": 1e-14, "maxiter": 1000},
    ).x
    bank = FilterBank("mmcf", "origin", {"C": C, "zero_aliasing": plane == LINEAR}).fit(images, SUBJECTS)
    np.testing.assert_allclose(bank.transform(images)[:, 1], rows @ solved[:20] + solved[20], atol=2e-3)


@with_and_without_channels
def test_dccf_planes_are_distances_under_the_filter_that_best_parts_the_means(channels):
    images, probe = noise(12, channels), noise(1, channels, seed=1)
    means = np.array([images[own].mean(axis=0) for own in IS_OWN.T])
    apart = flat(means - means.mean(axis=0))
    h = eigh(apart.T @ apart, energy(images - means[SUBJECTS], white=0.01))[1][:, -1]
    filtered = np.array([shifted(mean) @ h for mean in means])
    moved = [np.roll(probe[0], (HEIGHT // 2 - y, WIDTH // 2 - x), (-2, -1)) for y, x in np.ndindex(SHAPE)]
    distances = np.array([np.square(filtered - shifted(each) @ h).sum(axis=1) for each in moved])
    distances /= np.var([shifted(image) @ h for image in images], axis=0).sum()
    bank = FilterBank("dccf", "peak", {"noise": 0.01}).fit(images, SUBJECTS)
    assert_close(bank.planes(probe, 2).ravel(), -distances[:, 2], 2e-3)
    assert_close(bank.transform(probe)[0], -distances.min(axis=0), 2e-3)


@with_and_without_channels
def test_kcfa_is_kernel_interpolation_at_every_shift(channels):
    images, probe = noise(12, channels), noise(1, channels, seed=1)
    whitening = np.linalg.cholesky(np.linalg.inv(energy(images, white=0.1)))

    def kernel(rows):
        a, b = (each / np.linalg.norm(each, axis=1)[:, None] for each in (rows @ whitening, flat(images) @ whitening))
        return np.exp(-np.square(a[:, None] - b).sum(axis=2) / (2 * 0.7**2))

    expected = kernel(shifted(probe[0])) @ np.linalg.solve(kernel(flat(images)), IS_OWN)
    bank = FilterBank("kcfa", "origin", {"sigma": 0.7, "ridge": 1e-9}).fit(images, SUBJECTS)
    np.testing.assert_allclose(bank.transform(images), IS_OWN, atol=1e-4)
    assert_close(bank.planes(probe, 1).ravel(), expected[:, 1])
    assert_close(bank.transform(probe)[0], expected.reshape(*SHAPE, 3)[HEIGHT // 2, WIDTH // 2])


@with_and_without_channels
def test_the_classical_jtc_and_the_linear_matched_filter_give_the_linear_correlation(channels):
    reference, probe = noise(2, channels)[:, None]
    expected = (shifted(probe[0], LINEAR) @ reference.ravel()).reshape(1, *LINEAR)
    for bank in FilterBank("jtc", parameters={"variant": "classical"}), FilterBank("matched", correlation="linear"):
        assert_close(bank.fit(reference, [0]).planes(probe, 0), expected, 1e-6)


@pytest.mark.parametrize("variant", ["classical", "kth_law", "binary", "fringe_adjusted"])
def test_the_jtc_is_two_transforms_of_the_images_side_by_side(variant):
    reference, probe = noise(2)
    scenes = np.zeros((2, 2 * HEIGHT, 5 * WIDTH))
    scenes[0, :HEIGHT, :WIDTH], scenes[1, :HEIGHT, WIDTH : 2 * WIDTH] = reference, probe
    alone = abs(np.fft.fft2(scenes)) ** 2
    fringes = abs(np.fft.fft2(scenes.sum(axis=0))) ** 2 - alone.sum(axis=0)
    recorded = {
        "classical": fringes,
        "kth_law": np.sign(fringes) * abs(fringes) ** 0.3,
        "binary": np.sign(fringes),
        "fringe_adjusted": fringes / (alone[0] + 1e-3 * alone[0].mean()),
    }[variant]
    expected = np.fft.fftshift(np.fft.ifft2(recorded).real, axes=0)[:, : 2 * WIDTH]
    bank = FilterBank("jtc", parameters={"variant": variant}).fit(reference[None], [0])
    assert_close(bank.planes(probe[None], 0)[0], expected, 1e-4)


@pytest.mark.parametrize("kind", DESIGNS)
def test_one_channel_gives_the_grey_design(kind):
    images, probes = noise(12), noise(2, seed=1)
    grey = FilterBank(kind).fit(images, SUBJECTS).planes(probes, 1)
    assert_close(FilterBank(kind).fit(images[:, None], SUBJECTS).planes(probes[:, None], 1), grey)


@pytest.mark.parametrize("kind", FILTERS)
def test_channels_that_repeat_each_other_still_give_a_real_filter(kind, heads):
    for images in heads[0][:1], heads[0][:8]:
        assert design_filter(FILTERS[kind], np.stack([images, images, images // 2], axis=1)).shape == (3, 21, 36)


@given(st.integers(1, 40), st.integers(3, 40), st.sampled_from(["psr", "pce", "peak", "origin"]))
def test_the_compiled_sum_over_channels_is_the_plain_one(height, width, measure):
    images = np.random.default_rng(0).random((5, 3, height, width)) * np.reshape([1, 0, 30], (3, 1, 1))
    filters = np.array([design_filter(FILTERS["matched"], images[[k]] - 0.4) for k in range(2)])
    fast, plain = (Bank(filters, (height, width), compiled) for compiled in (True, False))
    assert_close(fast.planes(images, 1), plain.planes(images, 1), 1e-5)
    assert_close(fast.measures(images, MEASURES[measure]), plain.measures(images, MEASURES[measure]))


@pytest.mark.parametrize("channels", [(), (2,)])
@pytest.mark.parametrize("kind", DESIGNS)
def test_degenerate_images_give_finite_scores(kind, channels):
    image = noise(1, channels)[0]
    extras = [{"zero_aliasing": True}] if "zero_aliasing" in FilterBank(kind).get_params() else []
    for images in np.array([image, image, 0 * image, 0 * image + 0.3]), np.zeros((4, *image.shape)):
        for parameters in [None, *extras]:
            features = FilterBank(kind, parameters=parameters).fit_transform(images, [0, 1, 2, 2])
            assert np.isfinite(features).all()
