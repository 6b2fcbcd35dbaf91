"""Classifiers of feature vectors: what follows a `FilterBank`, or a baseline's features."""

from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from corrface.correlation.planes import ratio
from corrface.errors import InputError
from corrface.models.base import ScoringClassifier, column_a_subject, encode_subjects
from corrface.models.folds import group_numbers, held_out_folds
from corrface.parameters import Positive
from corrface.stacks import Array
from corrface.threads import slices, thread_map

_C_CHOICES = (1.0, 10.0, 100.0)
_GAMMA_FACTORS = (0.1, 0.3, 1.0)  # of scikit-learn's gamma="scale"
_TUNING_SUBJECTS = 50
_MANY_SUBJECTS = 64
_IDEAL_WEIGHT = 2.0  # in training images


class HighestScore(ScoringClassifier):
    """Decide for the subject whose filter answers best. The features are already one score a subject."""

    def fit(self, X: Any, y: Any) -> Self:
        _require_a_score_a_subject(self, _training_set(self, X, y)[0])
        return self

    def subject_scores(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)


class TunedSVC(ScoringClassifier):
    """An RBF support vector machine for features that are one score a subject.

    Each image's scores are standardised across the subjects, which takes out its contrast, and then each
    feature across the training images. Each subject also gets one ideal example, in which only its own
    filter answers: a few real images cannot teach an SVM that feature k belongs to subject k.

    Parameters
    ----------
    C : float or "tuned"
    gamma : float, "scale" or "tuned"
        "tuned" chooses by cross-validation on the training data; "scale" is scikit-learn's default.

    Attributes
    ----------
    C_, gamma_ : float
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        C: Annotated[Positive | Literal["tuned"], Field()] = "tuned",
        gamma: Annotated[Positive | Literal["tuned", "scale"], Field()] = "tuned",
    ) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Images of one group stay in one fold of the tuning."""
        X, labels = _training_set(self, X, y)
        _require_a_score_a_subject(self, X)
        scores = _across_subjects(X)
        self.scaler_ = StandardScaler().fit(scores)
        features = self.scaler_.transform(scores)
        scale = 1 / features.shape[1]
        gammas = {"tuned": [scale * factor for factor in _GAMMA_FACTORS], "scale": [scale]}
        costs = _C_CHOICES if self.C == "tuned" else [self.C]
        groups = group_numbers(groups, len(labels))
        self.gamma_, self.C_ = _best_choice(features, labels, groups, gammas.get(str(self.gamma), [self.gamma]), costs)

        identity = np.eye(len(self.classes_), dtype=bool)
        own = identity[labels]
        ideals = self.scaler_.transform(np.where(identity, scores[own].mean(), scores[~own].mean()))
        self.svc_ = _rbf_svc(self.C_, self.gamma_, len(self.classes_)).fit(
            np.vstack([features, ideals]),
            np.concatenate([labels, np.arange(len(ideals))]),
            np.repeat([1.0, _IDEAL_WEIGHT], [len(features), len(ideals)]),
        )
        return self

    def subject_scores(self, X: Any) -> Array:
        check_is_fitted(self)
        return _votes(self.svc_, self.scaler_.transform(_across_subjects(validate_data(self, X, reset=False))))

    def chosen(self) -> dict[str, float]:
        return {"C": self.C_, "gamma": self.gamma_}


class PlainSVC(ScoringClassifier):
    """scikit-learn's RBF `SVC` on the features as they are: Long et al. state no more than that."""

    def __init__(self, C: Positive = 1.0, gamma: Annotated[Positive | Literal["scale"], Field()] = "scale") -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = _training_set(self, X, y)
        scale = 1 / (X.shape[1] * X.var(dtype=np.float64) or 1)
        self.svc_ = _rbf_svc(self.C, scale if self.gamma == "scale" else self.gamma, len(self.classes_)).fit(X, labels)
        return self

    def subject_scores(self, X: Any) -> Array:
        check_is_fitted(self)
        return _votes(self.svc_, validate_data(self, X, reset=False))


class LinearSVM(ScoringClassifier):
    """A linear SVM for long feature vectors: one matrix product replaces libsvm's own, far slower, kernel."""

    def __init__(self, C: Positive = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = _training_set(self, X, y)
        self.gallery_ = X.astype(np.float64)
        self.svc_ = SVC(C=self.C, kernel="precomputed").fit(self.gallery_ @ self.gallery_.T, labels)
        return self

    def subject_scores(self, X: Any) -> Array:
        check_is_fitted(self)
        return _votes(self.svc_, validate_data(self, X, reset=False) @ self.gallery_.T)


def _training_set(classifier: ScoringClassifier, X: Any, y: Any) -> tuple[Array, Array]:
    """Check the parameters and the data, and set `classes_`. Returns the features and each one's class number."""
    classifier.check_parameters()
    X, y = validate_data(classifier, X, y)
    classifier.classes_, labels = encode_subjects(y, len(X))
    return X, labels


def _require_a_score_a_subject(classifier: ScoringClassifier, scores: Array) -> None:
    if scores.shape[1] != len(classifier.classes_):
        raise InputError(f"expected a feature for each of {len(classifier.classes_)} subjects, got {scores.shape[1]}")


def _across_subjects(scores: Array) -> Array:
    if scores.shape[1] < 5:  # too few to say anything of their spread
        return scores
    return ratio(scores - scores.mean(axis=1, keepdims=True), scores.std(axis=1, keepdims=True))


def _rbf_svc(C: float, gamma: Any, subjects: int) -> Any:
    if subjects < _MANY_SUBJECTS:
        return SVC(C=C, gamma=gamma)
    from corrface.models.many_subjects import ManySubjectSVC  # which loads Numba

    return ManySubjectSVC(C, gamma)


def _votes(svc: Any, features: Array) -> Array:
    """Each subject's one-against-one wins, with the margins breaking ties."""
    if not isinstance(svc, SVC):
        return svc.decision_function(features)
    parts = slices(len(features), 2**24 // len(svc.classes_) ** 2)
    votes = np.concatenate(thread_map(lambda rows: svc.decision_function(features[rows]), parts))
    return column_a_subject(votes)


def _best_choice(
    features: Array, labels: Array, groups: Array, gammas: Sequence[Any], costs: Sequence[Any]
) -> tuple[Any, Any]:
    """The (gamma, C) that gets most held-out images right; the smoothest of those that tie. Both are rising."""
    if len(gammas) == len(costs) == 1:
        return gammas[0], costs[0]
    # The cost grows with the square of the subjects, and a sample of them ranks the choices as well.
    sample = np.isin(labels, np.random.default_rng(0).permutation(labels.max() + 1)[:_TUNING_SUBJECTS])
    features, labels = features[sample], labels[sample]
    squares = euclidean_distances(features, squared=True)
    folds = held_out_folds(labels, 3, groups[sample])

    def right(trial: tuple[float, Array]) -> list[int]:
        """For each cost."""
        gamma, held_out = trial
        kernel, counts = np.exp(-gamma * squares[:, ~held_out]), []
        learnt, probed = kernel[~held_out], kernel[held_out]
        for cost in costs:
            svc = SVC(C=cost, kernel="precomputed").fit(learnt, labels[~held_out])
            counts.append(np.sum(svc.predict(probed) == labels[held_out]))
            if abs(svc.dual_coef_).max() < cost:  # no weight is held back, so a higher cost gives the same machine
                break
        return counts + counts[-1:] * (len(costs) - len(counts))

    counts = np.reshape(thread_map(right, product(gammas, folds), "tuning the SVM"), (len(gammas), -1, len(costs)))
    return list(product(gammas, costs))[int(counts.sum(axis=1).argmax())]


class NearestImage(ScoringClassifier):
    """Score each subject by minus the Euclidean distance to its nearest training vector."""

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = _training_set(self, X, y)
        order = np.argsort(labels, kind="stable")
        self.gallery_ = X[order]
        self.starts_ = np.searchsorted(labels[order], np.arange(len(self.classes_)))
        return self

    def subject_scores(self, X: Any) -> Array:
        check_is_fitted(self)
        probes = validate_data(self, X, reset=False)

        def nearest(rows: slice) -> Array:
            return np.minimum.reduceat(euclidean_distances(probes[rows], self.gallery_), self.starts_, axis=1)

        return -np.vstack(thread_map(nearest, slices(len(probes), 512)))
