"""What one would write without corrface. Each peer may use the same threads."""

import cv2
import numpy as np
from scipy.spatial.distance import directed_hausdorff

from corrface.threads import thread_map

cv2.setNumThreads(1)  # its DFT is serial, so the threads are put to better use across images


def hausdorff_by_product(a: np.ndarray, b: np.ndarray, reduce=np.max) -> float:
    """One float32 matrix product. It is not exact: near rows cancel."""
    squares = a @ b.T
    squares *= -2
    squares += np.vecdot(a, a)[:, None]
    squares += np.vecdot(b, b)
    return max(reduce(np.sqrt(np.maximum(squares.min(axis=axis), 0))) for axis in (0, 1))


def hausdorff_by_scipy(a: np.ndarray, b: np.ndarray) -> float:
    return max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])


def psr_by_opencv(images: np.ndarray, packed_filters: list[np.ndarray], measure=None) -> list[list[float]]:
    def whole_plane(plane: np.ndarray) -> float:
        mean, deviation = cv2.meanStdDev(plane)
        return (plane.max() - mean.item()) / deviation.item()

    def of_image(image: np.ndarray) -> list[float]:
        spectrum = cv2.dft(image)
        products = (cv2.mulSpectrums(spectrum, each, 0, conjB=True) for each in packed_filters)
        return [(measure or whole_plane)(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)) for product in products]

    return thread_map(of_image, images)


def windowed_psr(plane: np.ndarray) -> float:
    *_, (column, row) = cv2.minMaxLoc(plane)
    window = plane.take(range(row - 10, row + 10), 0, mode="wrap").take(range(column - 10, column + 10), 1, mode="wrap")
    sidelobes = window[_OUTSIDE_MASK]
    return (plane[row, column] - sidelobes.mean()) / sidelobes.std()


_OUTSIDE_MASK = np.pad(np.zeros((5, 5), bool), (8, 7), constant_values=True)


def psr_by_numpy(images: np.ndarray, filters: list[np.ndarray]) -> np.ndarray:
    def of_image(image: np.ndarray) -> list[float]:
        spectrum = np.fft.fft2(image.astype(float))
        planes = (np.fft.ifft2(spectrum * each.conj()).real for each in filters)
        return [(plane.max() - plane.mean()) / plane.std() for plane in planes]

    return np.array(thread_map(of_image, images))


def planes_by_opencv(images: np.ndarray, packed_filter: np.ndarray) -> np.ndarray:
    planes = np.empty_like(images)

    def fill(index: int) -> None:
        product = cv2.mulSpectrums(cv2.dft(images[index]), packed_filter, 0, conjB=True)
        planes[index] = np.fft.fftshift(abs(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)))

    thread_map(fill, range(len(images)))
    return planes


def filter_by_numpy(kind: str, images: np.ndarray) -> np.ndarray:
    """Each design as its paper prints it, computing only what it needs."""
    X = np.fft.fft2(images.astype(float))
    m = X.mean(axis=0)
    if kind in ("matched", "pof", "bpof"):
        return {"matched": m, "pof": m / abs(m), "bpof": np.sign(m.real)}[kind]
    if kind == "mach":
        return m / np.mean(abs(X - m) ** 2, axis=0) * m.size
    G = np.outer(*(np.exp(-8 * (np.pi * np.fft.fftfreq(side)) ** 2) for side in m.shape))
    if kind == "asef":
        return np.mean(G * X / (abs(X) ** 2 + 1e-5), axis=0)
    D = np.mean(abs(X) ** 2, axis=0)
    if kind in ("mace", "otsdf"):
        weighted = (X / (D + (kind == "otsdf") * 1e-3 * D.mean())).reshape(len(X), -1)
        gram = X.reshape(len(X), -1).conj() @ weighted.T
        return (np.linalg.lstsq(gram, np.ones(len(X)))[0] @ weighted).reshape(m.shape)
    if kind in ("umace", "mosse"):
        return m / D if kind == "umace" else G * m / (D + 1e-5 * D.mean())
    S = np.mean(abs(X - m) ** 2, axis=0) / m.size
    return m / (0.5 + 0.5 * D + S) if kind == "ot" else m / (0.5 + 0.5 * D / D.mean() + S / S.mean())


def bank_by_numpy(kind: str, images: np.ndarray, subjects: np.ndarray) -> list[np.ndarray]:
    return thread_map(lambda subject: filter_by_numpy(kind, images[subjects == subject]), np.unique(subjects))


def bandwidth_by_grid(distances: np.ndarray, genuine: np.ndarray, count: int) -> float:
    def criterion(bandwidth: float) -> float:
        weights = np.maximum(1 - (distances / bandwidth) ** 2, 0)
        np.fill_diagonal(weights, 0)
        return np.sum((genuine - weights @ genuine / np.maximum(weights.sum(axis=1), 1e-300)) ** 2)

    grid = np.linspace(0.01, 1.5, count) * distances.max()
    return grid[np.argmin(thread_map(criterion, grid))]
