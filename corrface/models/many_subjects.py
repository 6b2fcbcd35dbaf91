"""A one-against-one SVM among hundreds of subjects, whose pairs run to hundreds of thousands.

libsvm still solves it. But it would compute each kernel value again for every pair, and scikit-learn counts the
votes a pair at a time in Python.
"""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from corrface.simd.jit import kernel
from corrface.stacks import Array
from corrface.threads import slices, thread_map

_LARGEST_KERNEL = 12_000  # training images, whose kernel matrix then takes 1.2 GB
_PROBES_AT_ONCE = 64


class ManySubjectSVC:
    """Fits and scores as scikit-learn's RBF `SVC` does."""

    def __init__(self, C: float, gamma: float) -> None:
        self.C, self.gamma = C, gamma

    def fit(self, features: Array, labels: Array, weights: Array | None = None) -> ManySubjectSVC:
        # Subject by subject, so that each pair's kernel values lie together.
        order = np.argsort(labels, kind="stable")
        features, labels, weights = features[order], labels[order], None if weights is None else weights[order]
        if len(features) <= _LARGEST_KERNEL:
            svc = SVC(C=self.C, kernel="precomputed").fit(rbf_kernel(features, gamma=self.gamma), labels, weights)
        else:
            svc = SVC(C=self.C, gamma=self.gamma).fit(features, labels, weights)
        self.classes_, self.vectors_ = svc.classes_, features[svc.support_]
        self.machines_ = svc.dual_coef_, svc.intercept_, np.append(0, svc.n_support_.cumsum())
        return self

    def decision_function(self, features: Array) -> Array:
        def of_some(rows: slice) -> Array:
            wins, margins = _count_votes(rbf_kernel(self.vectors_, features[rows], self.gamma), *self.machines_)
            return (wins + margins / (3 * (abs(margins) + 1))).T

        return np.concatenate(thread_map(of_some, slices(len(features), _PROBES_AT_ONCE)))


@kernel
def _count_votes(kernels: Array, coefficients: Array, intercepts: Array, starts: Array) -> tuple[Array, Array]:
    """Each subject's wins and summed margins, of shape (subjects, probes), from libsvm's layout of its machines."""
    count, probes = len(starts) - 1, kernels.shape[1]
    wins, margins, margin = np.zeros((count, probes)), np.zeros((count, probes)), np.empty(probes)
    pair = 0
    for first in range(count):
        for second in range(first + 1, count):
            margin[:], pair = intercepts[pair], pair + 1
            for subject, row in ((first, second - 1), (second, first)):
                for vector in range(starts[subject], starts[subject + 1]):
                    coefficient, values = coefficients[row, vector], kernels[vector]
                    for probe in range(probes):
                        margin[probe] += coefficient * values[probe]
            for subject, sign in ((first, 1.0), (second, -1.0)):
                own_wins, own_margins = wins[subject], margins[subject]
                for probe in range(probes):
                    own_wins[probe] += (margin[probe] >= 0) == (sign > 0)
                    own_margins[probe] += sign * margin[probe]
    return wins, margins
