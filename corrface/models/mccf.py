"""The estimator over multi-channel correlation filters."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from corrface.errors import InputError, unknown
from corrface.evaluation.trials import places_in
from corrface.mccf.describe import grid_for
from corrface.mccf.gallery import enrol
from corrface.mccf.matching import Matching
from corrface.mccf.scorer import Scorer
from corrface.mccf.thresholds import thresholds
from corrface.mccf.warp import MAX_TILT, probe_views
from corrface.models.base import ScoringClassifier, TakesImages, encode_subjects, tiny_training_set
from corrface.parameters import Count, Flag, NonNegative
from corrface.stacks import Array, as_grey_stack

Tilt = Annotated[float, Field(ge=0, le=MAX_TILT)]
Factors = Annotated[Sequence[Annotated[float, Field(ge=0.25, le=4)]], Field(min_length=1)]


class MultiChannelCorrelationFilter(TakesImages, ScoringClassifier):
    """Correlation filters on gradient orientations, made for each probe from the templates nearest to it.

    A subject's filter is ``X (X'X + ridge I)^-1 u``, where the columns of ``X`` are the templates, aligned with
    the probe, and ``u`` marks the subject's own. docs/mccf.md gives the design and its limits.

    Parameters
    ----------
    cells : int
        Images of any size are described on a grid of about `cells` x `cells`.
    shading : float
        The share of an image's broad shading that is kept. Less suits hard light, and more suits steep poses.
    zooms : sequence of float
        The sizes of the probe's face that are tried, relative to the training images'.
    tilt, wide_tilt : float
        In the second look, every second zoom is also tried rotated by this many degrees each way, at most 45.
        Zero: none is.
    whitening : float
        The power of the inverse covariance in the search's filters: 1 as in MACE, 0 for matched filters.
    mirror_below : int
        A subject with fewer training images than this is enrolled mirrored too. Zero: nobody is.
    shortlist : int
        The number of templates that the search hands on in the first look. The second takes six times as many.
    per_subject : int
        How many of those one subject may have, while others' templates are left. The second look trebles it.
    part_shift : int
        How many cells each part of a template may move; in the second look half as far again, and then one more.
        Zero: templates are rigid.
    weigh_parts : bool
        Whether the parts of a probe that no template matches count for less.
    discriminate : bool
        Whether each subject's filter must reject the others. If not, its answer is the best template's cosine.
    regions : int
        Each of `regions` x `regions` pieces of the probe has filters of its own.
    ridge : float
        The noise tolerance of those filters.
    look_again_below : float
        A probe whose best subject leads by less than this gets a second, slower look. Zero: none does.
    far : float or None
        The false accept rate that both thresholds are set for. None: neither is set, and `fit` is faster.

    Attributes
    ----------
    classes_ : ndarray of shape (n_subjects,)
    threshold_ : float or None
        The score that a stranger's claim to be one given subject passes at most `far` of the time.
    open_set_threshold_ : float or None
        The score that a stranger's best score passes at most `far` of the time.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((3, 64, 64))
    >>> model = MultiChannelCorrelationFilter().fit(images[:2], ["Ada", "Bo"])
    >>> (model.subject_scores(images) >= model.open_set_threshold_).tolist()
    [[True, False], [False, True], [False, False]]
    """

    threshold_: float | None
    open_set_threshold_: float | None

    def __init__(
        self,
        *,
        cells: Annotated[int, Field(ge=8, le=96)] = 32,
        shading: Annotated[float, Field(ge=0, le=1)] = 0.2,
        zooms: Factors = (0.8, 0.92, 1.0, 1.16, 1.35),
        tilt: Tilt = 15.0,
        wide_tilt: Tilt = 33.0,
        whitening: Annotated[float, Field(ge=0, le=2)] = 1.0,
        mirror_below: Annotated[int, Field(ge=0)] = 16,
        shortlist: Annotated[int, Field(ge=1, le=1024)] = 32,
        per_subject: Count = 4,
        part_shift: Annotated[int, Field(ge=0, le=8)] = 2,
        weigh_parts: Flag = True,
        discriminate: Flag = True,
        regions: Annotated[int, Field(ge=1, le=8)] = 4,
        ridge: Annotated[float, Field(ge=1e-4, le=1e4)] = 0.02,
        look_again_below: NonNegative = 0.18,
        far: Annotated[float | None, Field(ge=0, lt=1)] = 0.01,
    ) -> None:
        self.cells = cells
        self.shading = shading
        self.zooms = zooms
        self.tilt = tilt
        self.wide_tilt = wide_tilt
        self.whitening = whitening
        self.mirror_below = mirror_below
        self.shortlist = shortlist
        self.per_subject = per_subject
        self.part_shift = part_shift
        self.weigh_parts = weigh_parts
        self.discriminate = discriminate
        self.regions = regions
        self.ridge = ridge
        self.look_again_below = look_again_below
        self.far = far

    def fit(self, X: Any, y: Any) -> Self:
        """Enrol images `X` of shape (n, height, width), whose subjects are `y`."""
        self.check_parameters()
        images = as_grey_stack(X)
        self.classes_, labels = encode_subjects(y, len(images))
        self.image_shape_ = tuple(images.shape[1:])
        mirrored = np.bincount(labels)[labels] < self.mirror_below
        grid = grid_for(self.image_shape_, self.cells)
        self.gallery_ = enrol(images, labels, mirrored, grid, self.shading, self.whitening)
        self.matching_ = Matching(
            upright_views=probe_views(self.zooms, ()),
            views=probe_views(self.zooms, (self.tilt, self.wide_tilt)),
            shortlist=self.shortlist,
            per_subject=self.per_subject,
            part_steps=(self.part_shift,),
            weigh_parts=self.weigh_parts,
            discriminate=self.discriminate,
            regions=self.regions,
            ridge=self.ridge,
            look_again_below=self.look_again_below,
        )
        self.threshold_, self.open_set_threshold_ = (
            (None, None) if self.far is None else thresholds(images, labels, self.plain_scorer(), self.far)
        )
        return self

    def warm_up(self) -> None:
        images, subjects = tiny_training_set()
        MultiChannelCorrelationFilter().fit(images, subjects).predict(images)

    def plain_scorer(self) -> Scorer:
        """`subject_scores` as arrays and numbers alone, which a model file can hold."""
        check_is_fitted(self)
        return Scorer(self.gallery_, self.matching_, self.image_shape_)

    def subject_scores(self, X: Any) -> Array:
        """Scores of shape (n, n_subjects): mostly over 0.8 for a face's own subject, and 0.6 for a stranger's best."""
        return self.plain_scorer()(X)

    def stranger_scores(self, X: Any, y: Any) -> Array:
        """The scores that images of the subjects `y` would get if their own subject were not enrolled.

        An enrolled face is explained by its own templates, which makes it far easier to reject than a stranger's.
        """
        scorer = self.plain_scorer()
        return scorer.as_strangers(X, places_in(self.classes_, np.asarray(y))) if len(self.classes_) > 1 else scorer(X)

    def planes(self, X: Any, subject: Any) -> Array:
        """Each probe's plane with the subject's best filter, in the best view. Zero shift is the centre."""
        scorer, subjects = self.plain_scorer(), self.classes_.tolist()
        if subject not in subjects:
            raise InputError(unknown("subject", subject, subjects))
        return scorer.planes(X, subjects.index(subject))
