"""Nadaraya-Watson smoothing over distances, and its bandwidth (Saumard et al. 2019, sections 5 and 6.2)."""

from collections.abc import Callable

import numpy as np

from corrface.correlation.planes import ratio
from corrface.correlation.stacks import Array
from corrface.threads import slices, thread_map

Kernel = Callable[[Array], Array]

# Of u = distance / bandwidth >= 0. Constant factors cancel in the estimate and are left out.
KERNELS: dict[str, Kernel] = {
    "epanechnikov": lambda u: np.maximum(1 - u * u, 0),
    "uniform": lambda u: (u < 1).astype(np.float64),
    "triangular": lambda u: np.maximum(1 - u, 0),
    "gaussian": lambda u: np.exp(-0.5 * u * u),
}

_TIE = 1e-9  # criteria closer than this differ by rounding only


def smooth(distances: Array, targets: Array, kernel: Kernel, bandwidth: float) -> tuple[Array, Array]:
    """Equation 1: the kernel-weighted mean of the targets.

    Parameters
    ----------
    distances : ndarray of shape (n_probes, n_training)
    targets : ndarray of shape (n_training, n_targets)

    Returns
    -------
    estimates : ndarray of shape (n_probes, n_targets)
        Zero for a probe with no neighbour within the bandwidth.
    alone : ndarray of shape (n_probes,), bool
        Which probes those are.
    """
    weights = kernel(distances * (1 / bandwidth))
    total = weights.sum(axis=1, keepdims=True)
    # The two sums round differently, which must not break ties at 1 or at one half.
    return ratio(weights @ targets, total).round(12), total[:, 0] == 0


def without_self(distances: Array) -> Array:
    """A square matrix in which no image is its own neighbour."""
    others = distances.astype(np.float64)
    np.fill_diagonal(others, np.inf)
    return others


def choose_bandwidth(distances: Array, targets: Array, kernel: Kernel) -> tuple[float, Array]:
    """The bandwidth that minimises the leave-one-out sum of squared errors.

    The criterion is often flat at its minimum, so this is the middle of the widest best interval.

    Returns
    -------
    bandwidth : float
    curve : ndarray of shape (n_tried, 2)
        Each bandwidth that was tried, and its criterion.
    """
    farthest = distances.max()
    if farthest == 0:
        return 1.0, np.empty((0, 2))
    nearest = max(distances.min(where=distances > 0, initial=farthest), farthest * 1e-4)
    others = without_self(distances)

    def criteria(bandwidths: Array) -> Array:
        def of_rows(rows: slice) -> list[float]:
            estimates = (smooth(others[rows], targets, kernel, h)[0] for h in bandwidths)
            return [np.square(estimate - targets[rows]).sum() for estimate in estimates]

        errors = thread_map(of_rows, slices(len(others), 2**15 // len(others)), "bandwidth")
        return np.column_stack([bandwidths, np.sum(errors, axis=0)])

    curve = criteria(np.geomspace(nearest / 4, 1.5 * farthest, 96))
    for _ in range(3):  # look closer at both ends of the interval
        first, last = _best_interval(curve)
        ends = curve[[max(first - 1, 0), first, last, min(last + 1, len(curve) - 1)], 0]
        closer = np.linspace(ends[::2], ends[1::2], 9)[1:-1].ravel()
        curve = np.unique(np.vstack([curve, criteria(closer)]), axis=0)
    return float(curve[list(_best_interval(curve)), 0].mean()), curve


def _best_interval(curve: Array) -> tuple[int, int]:
    best = curve[:, 1] <= curve[:, 1].min() + _TIE
    starts, stops = np.flatnonzero(np.diff(best, prepend=False, append=False)).reshape(-1, 2).T
    widest = np.argmax(curve[stops - 1, 0] - curve[starts, 0])
    return int(starts[widest]), int(stops[widest]) - 1
