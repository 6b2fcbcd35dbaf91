"""Enrolled people, kept in one file: what `corrface enroll` and `corrface identify` do, from Python."""

import os
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from corrface.data.decoding import decode, grey_of
from corrface.data.framing import Framing
from corrface.data.levels import to_unit_range
from corrface.errors import InputError, listing, unknown
from corrface.progress import progress
from corrface.stacks import Array
from corrface.storage.model_file import ModelFile, write_model
from corrface.storage.plain_state import flattened, restored
from corrface.storage.provenance import code_digest
from corrface.threads import limit_threads, slices, thread_count, thread_map

_LEVELS = 2**16 - 1  # of the stored crops
_PHOTOGRAPHS_AT_ONCE = 64


class Sighting(NamedTuple):
    """What became of one photograph."""

    path: str
    outcome: str  # "identified", "unknown", "no face" or "unreadable"
    subject: str = ""  # empty unless identified
    nearest: str = ""
    score: float | None = None


class Gallery:
    """People to recognise in photographs as they come.

    It keeps each enrolled face as a small grey crop, so adding a person needs none of the earlier photographs.

    Parameters
    ----------
    method : str
        Any method's name, at its defaults.
    far : float
        The share of strangers' photographs that may be given any name.

    Examples
    --------
    >>> Gallery().enroll("people/").save("people.model")
    >>> Gallery.load("people.model").identify(["party.jpg"])[0].subject
    """

    def __init__(self, method: str = "mccf", far: float = 0.01) -> None:
        self.method, self.far = method, far
        self.framing: Framing | None = None
        self.subjects: list[str] = []  # of each crop
        self._read_crops: Callable[[], Array] = lambda: np.empty((0, 0, 0), np.uint16)
        self._fit: _Fit | None = None
        self._saved: _Saved | None = None  # a fit in the file that this was loaded from

    @property
    def people(self) -> list[str]:
        return sorted(set(self.subjects))

    @property
    def threshold(self) -> float:
        """A photograph is given the name of its nearest subject if its score is at least this."""
        return self._fitted().threshold

    def enroll(
        self,
        source: str | Path,
        subject: str | None = None,
        pattern: str | None = None,
        say: Callable[[str], None] = warnings.warn,
    ) -> Self:
        """Add a folder with a subfolder a person, or a manifest; or with `subject`, one person's folder or photograph.

        `say` is told of what is left out. A photograph that is already enrolled is not added again.
        """
        from corrface.data.enrolling import framing_for, read_people
        from corrface.data.spellings import check_subjects

        self._decider()  # checked before the long work
        dataset, sizes = read_people(Path(source), subject, pattern, say)
        for note in check_subjects(np.unique([*self.people, *dataset.subjects])):
            say(note)
        framing = self.framing or framing_for(dataset, sizes)

        def stored_crop(row: int) -> Array | None:
            crop = framing.cut(dataset.read(row))
            return None if crop is None else np.rint(crop.clip(0, 1) * _LEVELS).astype(np.uint16)

        found = thread_map(stored_crop, range(len(sizes)), "finding faces")
        if missing := [path for path, crop in zip(dataset.paths, found, strict=True) if crop is None]:
            if len(missing) == len(found):
                raise InputError(f"no face was found in {listing(missing, 10)}")
            say(f"No face was found in {len(missing)} of the photographs, which are not enrolled: {listing(missing)}")
        crops, subjects = list(self._read_crops()), list(self.subjects)
        owners = {sha256(crop.data).digest(): name for crop, name in zip(crops, subjects, strict=True)}
        for path, name, crop in zip(dataset.paths, dataset.subjects.tolist(), found, strict=True):
            if crop is not None and (key := sha256(crop.data).digest()) not in owners:
                owners[key] = name
                crops.append(crop)
                subjects.append(name)
            elif crop is not None and owners[key] != name:
                raise InputError(f"{path} is given as {name}, but the same photograph is enrolled as {owners[key]}")
        if absent := sorted(set(dataset.subjects.tolist()) - set(subjects)):
            say(f"These people have no usable photograph, and are not enrolled: {listing(absent)}")
        self.framing = framing
        return self._hold(np.stack(crops), subjects)

    def remove(self, subject: str) -> Self:
        """Forget a person, and every crop of them."""
        if (subject := unicodedata.normalize("NFC", subject)) not in self.subjects:
            raise InputError(unknown("subject", subject, self.people))
        kept = [row for row, name in enumerate(self.subjects) if name != subject]
        return self._hold(self._read_crops()[kept], [self.subjects[row] for row in kept])

    def _hold(self, crops: Array, subjects: list[str]) -> Self:
        self._read_crops, self.subjects = lambda: crops, subjects
        self._fit = self._saved = None
        self.framing = self.framing if subjects else None
        return self

    def identify(self, photographs: Iterable[Any] | str | Path) -> list[Sighting]:
        """A sighting for each photograph: a file, an array, or every image in a folder."""
        fit, people, framing = self._fitted(), self.people, self.framing
        assert framing is not None
        sources = list(_each_photograph([photographs] if isinstance(photographs, str | os.PathLike) else photographs))

        def look(source: tuple[str, Any]) -> Array | str:
            try:
                crop = framing.cut(_read(source[1]))
            except InputError, OSError:
                return "unreadable"
            return "no face" if crop is None else crop

        sightings = []
        for part in progress(slices(len(sources), _PHOTOGRAPHS_AT_ONCE), "photographs"):
            seen = thread_map(look, sources[part])
            faces = [each for each in seen if not isinstance(each, str)]
            scores: Iterator[Array] = iter(fit.score(np.stack(faces)) if faces else [])
            for (path, _), crop in zip(sources[part], seen, strict=True):
                if isinstance(crop, str):
                    sightings.append(Sighting(path, crop))
                    continue
                nearest, score = people[(own := next(scores)).argmax()], float(own.max())
                outcome, subject = ("identified", nearest) if score >= fit.threshold else ("unknown", "")
                sightings.append(Sighting(path, outcome, subject, nearest, score))
        return sightings

    def _decider(self, sets_threshold: bool = True) -> Any:
        from corrface.config.methods import make_method
        from corrface.models.open_set import OpenSetIdentifier

        decider = OpenSetIdentifier(make_method(self.method), None if sets_threshold else 0.0, self.far)
        decider.check_parameters()
        if "far" in decider.estimator.get_params(deep=False):  # it sets its own threshold
            decider.estimator.set_params(far=self.far if sets_threshold else None).check_parameters()
        return decider

    def _fitted(self) -> _Fit:
        if not self.subjects:
            raise InputError("nobody is enrolled")
        if self._fit is None or self._fit.settings != (self.method, self.far):
            saved = self._saved if self._saved and self._saved.settings == (self.method, self.far) else None
            if saved and saved.read_scorer:
                scorer = saved.read_scorer()
                self._fit = _Fit(saved.settings, saved.threshold, scorer, scorer)
            else:
                self._fit = self._fit_anew(saved.threshold if saved else None)
        return self._fit

    def _fit_anew(self, threshold: float | None) -> _Fit:
        from corrface.models.composite import subject_scores

        decider = self._decider(sets_threshold=threshold is None)
        try:
            with limit_threads(thread_count(), blas=1):  # as in a run, so that a later fit gives the same scores
                decider.fit(self._read_crops(), self.subjects)
        except ValueError as error:
            raise InputError(
                f"{self.method} cannot learn {len(self.people)} people from these photographs: {error}"
            ) from None
        model, threshold = decider.scorer_.model, decider.threshold_ if threshold is None else threshold
        plain = model.plain_scorer() if hasattr(model, "plain_scorer") else None
        return _Fit((self.method, self.far), threshold, partial(subject_scores, model), plain)

    def save(self, path: str | Path) -> None:
        """Write the model file, whole or not at all. It holds biometric data."""
        arrays = {"crops": self._read_crops()}
        described: dict[str, Any] = {"method": self.method, "far": self.far, "subjects": self.subjects}
        described["framing"] = self.framing and asdict(self.framing)
        if self.subjects:
            # The crops are the model. What was fitted on them only saves time, while the code is the same.
            state = flattened(self._fitted().plain_scorer, arrays)
            described["fit"] = {"code": code_digest(), "threshold": str(self.threshold), "state": state}
        write_model(Path(path), described, arrays)

    @classmethod
    def load(cls, path: str | Path, method: str | None = None) -> Gallery:
        """Open a model file. `method` replaces its own, and must be given if that is somebody's own code."""
        file = ModelFile(Path(path))
        described = file.described
        if ":" in described["method"] and method is None:
            raise InputError(f"{path} was made with the code {described['method']}. To run that, give it as the method")
        gallery = cls(method or described["method"], described["far"])
        gallery.subjects, gallery._read_crops = described["subjects"], lambda: file["crops"]
        if described["framing"]:
            gallery.framing = Framing(**{name: value and tuple(value) for name, value in described["framing"].items()})
        fit = described.get("fit")
        if fit and fit["code"] == code_digest() and ":" not in gallery.method:
            read_scorer = partial(restored, fit["state"], file) if fit["state"] else None
            gallery._saved = _Saved((described["method"], described["far"]), float(fit["threshold"]), read_scorer)
        return gallery


class _Fit(NamedTuple):
    settings: tuple[str, float]  # the method and the rate
    threshold: float
    score: Callable[[Array], Array]
    plain_scorer: Any  # the same, if the method has one that can be saved


class _Saved(NamedTuple):
    settings: tuple[str, float]
    threshold: float
    read_scorer: Callable[[], Any] | None  # None if the method has to be fitted again


def _each_photograph(sources: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for place, source in enumerate(sources):
        if not isinstance(source, str | os.PathLike):
            yield f"photographs[{place}]", np.asarray(source)
        elif Path(source).is_dir():
            from corrface.data.folders import find_images

            yield from ((str(Path(source, name)), Path(source, name)) for name in find_images(Path(source))[0])
        elif Path(source).exists():
            yield os.fspath(source), Path(source)
        else:
            raise InputError(f"there is no photograph or folder {source}")


def _read(source: Path | Array) -> Array:
    return decode(source.read_bytes()) if isinstance(source, Path) else to_unit_range(grey_of(source))
