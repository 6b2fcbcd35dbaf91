"""From a probe to its scores: a quick look and, unless that is clear, a thorough one.

Each look searches for the templates that resemble the probe, aligns them with it, and discriminates between them.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corrface.garbage import reuse_freed_memory
from corrface.mccf.align import align
from corrface.mccf.describe import orientation_map
from corrface.mccf.discriminate import filter_answers, probe_cosines, region_grams
from corrface.mccf.gallery import Gallery
from corrface.mccf.likeness import likenesses
from corrface.mccf.search import coarse_spectra, peak_shifts, peaks, whiten, whole_planes
from corrface.mccf.shortlist import shortlist
from corrface.mccf.warp import Matches
from corrface.stacks import Array

# The second look's settings, as multiples of the first's.
_LONGER_SHORTLIST = 6  # more rivals cancel more of what is not identity
_MORE_PER_SUBJECT = 3  # fewer than the shortlist grows by, so that more subjects are heard too
_FURTHER_SHIFT = 1.5  # an unclear probe is often in a pose that was not enrolled

_FINALISTS = 4  # times that shortlist is searched in every view, so that their cost does not grow with the gallery
_FIRST_LOOK_SHARE = 0.25  # of the final answers; in hard light it is the steadier, having no tilted views to mislead it
_VIEW_PENALTY = 0.12  # off a peak, for each radian of tilt or e-fold zoom: weak evidence should not move a face
_LIKENESS_SHARE = 0.5  # added to an answer: it is the better guide in hard light, and the worse in steep poses
_SEARCH_SHARE = 0.1  # of the search's peak: enough to rank the subjects who missed the shortlist
_FOR_LEADING = 0.3  # so that a face in a hard pose, with little likeness, still outscores the claims of others
_LIKENESS_WEIGHT = 2.0  # beside a filter's answer; either alone tells strangers apart worse


@dataclass(frozen=True)
class Matching:
    """How a probe is compared with a gallery. The estimator documents the fields."""

    upright_views: Array
    views: Array
    shortlist: int
    per_subject: int
    part_steps: tuple[int, ...]  # the cells that a part may move in each
    weigh_parts: bool
    discriminate: bool
    regions: int
    ridge: float
    look_again_below: float

    def thorough(self) -> Matching:
        """The settings of the second look."""
        return replace(
            self,
            shortlist=_LONGER_SHORTLIST * self.shortlist,
            per_subject=_MORE_PER_SUBJECT * self.per_subject,
            part_steps=(int(_FURTHER_SHIFT * self.part_steps[0]), min(self.part_steps[0], 1)),
        )


class _Search(NamedTuple):
    views: Array
    spectra: Array  # of the probe, in each view
    templates: Array
    peaks: Array  # (views, templates)


class _Look(NamedTuple):
    """Each field has a value for every subject."""

    answers: Array
    likeness: Array
    is_listed: Array


def score_probe(image: Array, gallery: Gallery, matching: Matching, absent: int = -1) -> Array:
    """One image's score for each subject. The templates of the subject `absent` are left out."""
    reuse_freed_memory()
    probe = orientation_map(image, gallery.grid, gallery.shading)
    search = _search(probe, gallery, matching.upright_views)
    if absent >= 0:
        present = gallery.labels != absent
        search = search._replace(templates=search.templates[present], peaks=search.peaks[:, present])
    look = _look(probe, gallery, matching, search)

    heights, owners = search.peaks.max(axis=0), gallery.labels[search.templates]
    if _lead(look.answers) < matching.look_again_below:
        thorough = matching.thorough()
        finalists = shortlist(heights, owners, _FINALISTS * thorough.shortlist, _FINALISTS * thorough.per_subject)
        wider = _search(probe, gallery, matching.views, np.sort(search.templates[finalists]))
        second = _look(probe, gallery, thorough, wider)
        look = second._replace(answers=_FIRST_LOOK_SHARE * look.answers + (1 - _FIRST_LOOK_SHARE) * second.answers)

    nearest = _highest_of_each(heights, owners, gallery.n_subjects)
    return _scores(look) + ~look.is_listed * _SEARCH_SHARE * (nearest - nearest.max())


def best_plane(image: Array, gallery: Gallery, views: Array, label: int) -> Array:
    """The search's plane for the view and the template of one subject that match best."""
    probe = orientation_map(image, gallery.grid, gallery.shading)
    search = _search(probe, gallery, views, np.flatnonzero(gallery.labels == label))
    view, template = np.divmod([search.peaks.argmax()], len(search.templates))
    return whole_planes(gallery.filters.products(search.spectra, view, search.templates[template]), gallery.grid)[0]


def _search(probe: Array, gallery: Gallery, views: Array, templates: Array | None = None) -> _Search:
    spectra = whiten(coarse_spectra(probe, views), gallery.whitening)
    heights = peaks(spectra, gallery.filters, templates) - _VIEW_PENALTY * np.abs(np.log(views))[:, None]
    return _Search(views, spectra, np.arange(len(gallery.labels)) if templates is None else templates, heights)


def _best_matches(search: _Search, gallery: Gallery, size: int, per_subject: int) -> Matches:
    listed = shortlist(search.peaks.max(axis=0), gallery.labels[search.templates], size, per_subject)
    chosen, views = search.templates[listed], search.peaks[:, listed].argmax(axis=0)
    shifts = peak_shifts(gallery.filters.products(search.spectra, views, chosen))
    return Matches(chosen, 1 / search.views[views], -shifts)


def _look(probe: Array, gallery: Gallery, matching: Matching, search: _Search) -> _Look:
    matches = _best_matches(search, gallery, matching.shortlist, matching.per_subject)
    aligned = align(probe, gallery.maps, matches, matching.part_steps, matching.weigh_parts)
    grams = region_grams(aligned, matching.regions)
    labels, n_subjects = gallery.labels[matches.chosen], gallery.n_subjects
    if matching.discriminate:
        answers = np.bincount(labels, filter_answers(grams, matching.ridge), n_subjects)
    else:
        answers = _highest_of_each(probe_cosines(grams.sum(axis=0)), labels, n_subjects)
    likeness = _highest_of_each(likenesses(aligned), labels, n_subjects)
    return _Look(answers + _LIKENESS_SHARE * likeness, likeness, np.bincount(labels, minlength=n_subjects) > 0)


def _scores(look: _Look) -> Array:
    """Each answer above the mean, plus its share of the best subject's likeness.

    The answers say who, but hardly whether: a lone subject's filter answers about 1 to anybody. The rivals' likeness
    is taken off, since it shows how alike any two faces are in this light and pose.
    """
    listed, likeness = look.answers[look.is_listed], look.likeness[look.is_listed]
    best = listed.argmax()
    rivals = (likeness.sum() - likeness[best]) / max(len(likeness) - 1, 1)
    evidence = _LIKENESS_WEIGHT * likeness[best] - rivals
    shares = np.maximum(look.answers, 0) / max(listed[best], 1e-6)
    return look.answers - listed.sum() / len(listed) + shares * (_FOR_LEADING + max(evidence, 0))


def _lead(answers: Array) -> float:
    """Of the best answer over the next. A lone subject has none."""
    highest = np.sort(answers)[-2:]
    return float(highest[-1] - highest[0])


def _highest_of_each(values: Array, labels: Array, n_subjects: int) -> Array:
    highest = np.zeros(n_subjects, values.dtype)
    np.maximum.at(highest, labels, values)
    return highest
