"""The kernel smoothing classifier (KSR) of Saumard et al. 2019."""

from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted, validate_data

from corrface.distances.matrices import DISTANCES, distance_matrix
from corrface.distances.smoothing import KERNELS, Kernel, choose_bandwidth, over_nearest, smooth
from corrface.errors import InputError, choose
from corrface.models.base import ScoringClassifier, Workload, encode_subjects
from corrface.parameters import Count, Positive, one_of
from corrface.sharing import is_shared, pairwise, take
from corrface.stacks import Array, as_stack

_SAMPLED = 16  # one in so many planes of the largest class is tried first, which finds most probes a neighbour


class KernelSmoothingClassifier(ScoringClassifier):
    """Classify a plane by the kernel-weighted share of each class among the training planes near it.

    The share is ``sum(K(d / h) y) / sum(K(d / h))`` over the training planes, with ``d`` their distances and
    ``h`` the bandwidth (Saumard et al. 2019, equation 1).
    With two classes the second is chosen from a share of one half on. A plane with no neighbour within the
    bandwidth scores zero for every class, and goes to the first.

    Parameters
    ----------
    kernel : "epanechnikov", "uniform", "triangular", "gaussian" or callable
    bandwidth : float or "loo"
        "loo" chooses it by leave-one-out on the training planes.
    distance : str or callable
        A name in `corrface.distances.matrices.DISTANCES`, a function of two stacks that gives their
        matrix, or "precomputed", when `X` holds the distances to the training planes.
    no_neighbour : "reject" or "nearest"
        "nearest" gives a plane with no neighbour the class of its nearest training plane.
    neighbours : int, optional
        Give each plane its own bandwidth, which holds this many training planes, in place of `bandwidth`.

    Attributes
    ----------
    bandwidth_ : float
    bandwidth_curve_ : ndarray of shape (n_tried, 2)
        The bandwidths that leave-one-out tried, and their sums of squared errors.
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        kernel: Annotated[Any, one_of(KERNELS, "kernel")] = "epanechnikov",
        bandwidth: Annotated[Positive | Literal["loo"], Field()] = "loo",
        distance: Annotated[Any, one_of([*DISTANCES, "precomputed"], "distance")] = "hausdorff",
        no_neighbour: Annotated[str, one_of(["reject", "nearest"], "rule")] = "reject",
        neighbours: Annotated[Count | None, Field()] = None,
    ) -> None:
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.distance = distance
        self.no_neighbour = no_neighbour
        self.neighbours = neighbours

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Keep planes of shape (n, height, width), or take their (n, n) distances, and set the bandwidth.

        Planes of one group, such as those of copies of a photograph, are left out together.
        """
        self.check_parameters()
        if self.distance == "precomputed":
            X, y = validate_data(self, X, y, dtype=np.float64)
            if X.shape[0] != X.shape[1]:
                raise InputError(f"expected the square matrix of the training planes, got shape {X.shape}")
        self.planes_ = None if self.distance == "precomputed" else as_stack(X)
        self.classes_, labels = encode_subjects(y, len(X))
        self.targets_ = np.eye(len(self.classes_))[labels]
        self.bandwidth_, self.bandwidth_curve_ = 1.0, np.empty((0, 2))
        if self.neighbours is None and self.bandwidth == "loo":
            distances = X if self.planes_ is None else self.distances()
            # With two classes only the second's share counts: no neighbour is then a right "no".
            targets = self.targets_[:, 1:] if len(self.classes_) == 2 else self.targets_
            self.bandwidth_, self.bandwidth_curve_ = choose_bandwidth(distances, targets, self._kernel(), groups)
        elif self.neighbours is None:
            self.bandwidth_ = float(self.bandwidth)
        return self

    def distances(self, X: Any = None) -> Array:
        """From planes, by default the training ones, to the training planes: of shape (n, n_training)."""
        if self.planes_ is None:
            return validate_data(self, X, reset=False, dtype=np.float64)
        planes, others = (self.planes_, None) if X is None else (as_stack(X), self.planes_)
        return pairwise(self.distance, planes, others, partial(distance_matrix, self.distance))

    def shares(self, distances: Array) -> Array:
        """Each class's share, of shape (n, n_classes). An infinite distance leaves that training plane out."""
        scaled = distances if self.neighbours is None else over_nearest(distances, self.neighbours)
        shares, alone = smooth(scaled, self.targets_, self._kernel(), self.bandwidth_)
        if self.no_neighbour == "nearest":
            shares[alone] = self.targets_[distances[alone].argmin(axis=1)]
        return shares

    def estimate(self, X: Any) -> tuple[Array, Array]:
        """Each class's share, of shape (n, n_classes), and which planes are left with no neighbour."""
        check_is_fitted(self)
        # A run keeps the whole matrix, since other bandwidths and training sets may want it.
        needs_all = self.planes_ is None or is_shared(X) or self.neighbours or callable(self._kernel())
        shares = self.shares(self.distances(X) if needs_all else self._distances_that_count(as_stack(X)[:]))
        return shares, np.count_nonzero(shares, axis=1) == 0

    def _distances_that_count(self, planes: Array) -> Array:
        """Those that could change a share. The rest are infinite.

        A plane that has a neighbour in the largest class, and none in any other, belongs wholly to that class.
        """
        largest = self.targets_.sum(axis=0).argmax()
        first = (self.targets_[:, largest] == 0) | (np.arange(len(self.targets_)) % _SAMPLED == 0)
        distances = np.full((len(planes), len(first)), np.inf)
        distances[:, first] = distance_matrix(self.distance, planes, take(as_stack(self.planes_), first)[:])
        in_doubt = smooth(distances, self.targets_, self._kernel(), self.bandwidth_)[0][:, largest] < 1
        if in_doubt.any() and not first.all():
            rest = distance_matrix(self.distance, planes[in_doubt], take(as_stack(self.planes_), ~first)[:])
            distances[np.ix_(in_doubt, ~first)] = rest
        return distances

    def _kernel(self) -> Kernel:
        return choose(KERNELS, self.kernel, "kernel")

    def subject_scores(self, X: Any) -> Array:
        return self.estimate(X)[0]

    def predict_proba(self, X: Any) -> Array:
        shares, alone = self.estimate(X)
        shares[alone, 0] = 1
        return shares

    def decision_function(self, X: Any) -> Array:
        shares = self.subject_scores(X)
        return shares[:, 1] - 0.5 if len(self.classes_) == 2 else shares

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return self.classes_[(scores >= 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def chosen(self) -> dict[str, float]:
        return {} if self.neighbours else {"bandwidth": self.bandwidth_}

    def warm_up(self) -> None:
        smooth(np.eye(1), np.eye(1), KERNELS["epanechnikov"], 1)
        if isinstance(self.distance, str) and self.distance in DISTANCES:
            distance_matrix(self.distance, np.eye(4, dtype=np.float32).reshape(2, 2, 4))

    def cache_bytes(self, workload: Workload) -> dict[str, int]:
        planes = (workload.known + workload.probes) * workload.subjects
        return {"planes": 4 * planes * workload.pixels, "distances": 8 * planes * workload.known}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.distance == "precomputed"
        tags.input_tags.three_d_array = not tags.input_tags.pairwise
        return tags
