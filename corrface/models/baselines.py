"""Classic methods without correlation, to compare with on the same splits.

Each function gives a scikit-learn pipeline that takes images of shape (n, height, width).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import parallel_config
from sklearn.base import TransformerMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted, validate_data

from corrface.errors import InputError
from corrface.keeper import Keeper
from corrface.models.base import Estimator, TakesImages, Workload
from corrface.models.classifiers import LinearSVM, NearestImage
from corrface.parameters import Count, Flag, Positive
from corrface.sharing import is_small_and_shared, pooled, widened
from corrface.stacks import Array, Stack, as_float, as_stack
from corrface.threads import scipy_on_one_thread, slices, thread_count, thread_map

_USUAL_BYTES_A_PIXEL = 2  # of HOG and LBP features at their defaults


class EachImage(TakesImages, TransformerMixin, Estimator):
    """Features of each image alone, in memory; by default its pixels in a row."""

    def __init__(self, describe: Callable[[Array], Array] = np.ravel) -> None:
        self.describe = describe

    def fit(self, X: Any, y: Any = None) -> Self:
        self.feature_shape_ = self.describe(as_float(as_stack(X)[:1])[0]).shape
        return self

    def transform(self, X: Any) -> Array:
        images = as_stack(X)
        bytes_a_pixel = 4 * math.prod(self.feature_shape_) / math.prod(images.shape[1:])
        if self.describe is not np.ravel and is_small_and_shared(images, bytes_a_pixel):
            # Other folds, repeats and workers will want the same.
            return pooled("features", self.describe, widened(images), self._described)
        return self._described(images)

    def cache_bytes(self, workload: Workload) -> dict[str, int]:
        size = _USUAL_BYTES_A_PIXEL * workload.pixels * (workload.known + workload.probes)
        return {"features": size} if self.describe is not np.ravel and Keeper.is_small(size) else {}

    def _described(self, images: Stack) -> Array:
        features = np.empty((len(images), *self.feature_shape_), np.float32)

        def fill(rows: slice) -> None:
            features[rows] = [self.describe(image) for image in as_float(images[rows])]

        thread_map(fill, slices(len(images), 32), "features")
        return features


class Subspace(TransformerMixin, Estimator):
    """PCA to at most `components`, and then LDA if `discriminant`, within what the training set can support."""

    def __init__(self, components: Count = 100, discriminant: Flag = False) -> None:
        self.components = components
        self.discriminant = discriminant

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        X = validate_data(self, X)
        # LDA needs a within-subject scatter of full rank, with room to spare.
        spare = (len(X) - len(np.unique(np.asarray(y)))) // 2
        if self.discriminant and spare < 1:
            raise InputError("fisherfaces needs at least two more training images than subjects")
        # Centred images span one direction fewer than their number; a further component would be rounding noise.
        count = min(self.components, X.shape[1], spare if self.discriminant else max(len(X) - 1, 1))
        steps = [PCA(count, svd_solver="randomized", random_state=0)]
        if self.discriminant:
            steps.append(LinearDiscriminantAnalysis())
        with scipy_on_one_thread():
            self.steps_ = make_pipeline(*steps).fit(X, y)
        return self

    def transform(self, X: Array) -> Array:
        check_is_fitted(self)
        return self.steps_.transform(validate_data(self, X, reset=False))


class Forest(RandomForestClassifier):
    """scikit-learn's forest, on as many threads as corrface may use when it is called."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with parallel_config("threading", n_jobs=thread_count()):
            return super().fit(np.asfortranarray(X), y, sample_weight)  # a tree reads one feature at a time

    def predict_proba(self, X: Any) -> Array:
        with parallel_config("threading", n_jobs=thread_count()):
            return super().predict_proba(X)


def eigenfaces(components: Count = 100) -> Pipeline:
    """PCA and the nearest training image (Turk and Pentland 1991)."""
    return make_pipeline(EachImage(), Subspace(components), NearestImage())


def fisherfaces(components: Count = 150) -> Pipeline:
    """PCA, LDA and the nearest training image (Belhumeur et al. 1997)."""
    return make_pipeline(EachImage(), Subspace(components, discriminant=True), NearestImage())


def random_forest(trees: Count = 100) -> Pipeline:
    """A random forest on the pixels."""
    return make_pipeline(EachImage(), Forest(trees, random_state=0))


def hog_svm(cell: Count = 8, C: Positive = 1.0) -> Pipeline:
    """Histograms of oriented gradients in square cells, and a linear SVM (Dalal and Triggs 2005)."""
    from skimage.feature import hog

    return make_pipeline(EachImage(partial(hog, pixels_per_cell=(cell, cell), cells_per_block=(2, 2))), LinearSVM(C))


def lbp_histograms(grid: Count = 8) -> Pipeline:
    """Uniform local binary patterns counted in a grid, and the nearest training image (Ahonen et al. 2006)."""
    return make_pipeline(EachImage(partial(_pattern_counts, grid=grid)), NearestImage())


def _pattern_counts(image: Array, grid: int) -> Array:
    from skimage.feature import local_binary_pattern

    levels = np.rint((image - image.min()) * (255 / (np.ptp(image) or 1))).astype(np.uint8)
    patterns = local_binary_pattern(levels, 8, 2, "nri_uniform").astype(int)
    down, across = (np.arange(side) * grid // side for side in image.shape)
    counts = np.bincount(((down[:, None] * grid + across) * 59 + patterns).ravel(), minlength=grid * grid * 59)
    return np.sqrt(counts / image.size)  # Euclidean distance is then Hellinger's, a close kin of chi-squared
