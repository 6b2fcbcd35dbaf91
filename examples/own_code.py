"""A filter, a distance and an estimator of one's own. own_code.yaml uses all three."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC


def fractional_power(spectra: np.ndarray, power: float = 0.5) -> np.ndarray:
    """One subject's spectra (n, height, width) to a filter (height, width). At 0 it is matched, at 1 UMACE."""
    return spectra.mean(axis=0) / (np.mean(abs(spectra) ** 2, axis=0) + 1e-6) ** power


def city_block(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Two stacks of planes to their (len(a), len(b)) distances."""
    return cdist(a.reshape(len(a), -1), b.reshape(len(b), -1), "cityblock")


def pca_svm(components: int = 20) -> Pipeline:
    """Any scikit-learn classifier. It is given each image as a row of pixels."""
    return make_pipeline(PCA(components), SVC())
