"""A classifier on one training set, fitted only if what is asked of it is not already known."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from corrface.models.base import Estimator
from corrface.models.composite import Answer, answer, filter_of, fit_with_groups, fitted_steps, parts_of, planes_of
from corrface.sharing import identity, kept
from corrface.stacks import Array, Stack, as_stack

_THRESHOLDS = ("threshold_", "open_set_threshold_")


class Enrolled:
    """Units that differ only in their reference person, or in a threshold, then share the scores."""

    def __init__(self, estimator: Any, images: Stack, subjects: Array, groups: Array, **masks: Array) -> None:
        self.estimator, self.images, self.subjects, self.groups, self.masks = estimator, images, subjects, groups, masks
        self.classes = np.unique(subjects[masks.get("train", slice(None))])
        self.recipe = (estimator, identity(images), subjects, groups, masks)
        facts = json.loads(kept("scores", ("facts", self.recipe), images, self._facts).tobytes())
        self.chosen: dict[str, float] = facts["chosen"]  # what it chose on the training data
        self.thresholds: dict[str, float] = facts["thresholds"]  # those that it set for itself

    @cached_property
    def model(self) -> Any:
        return fit_with_groups(self.estimator, self.images, self.subjects, self.groups, **self.masks)

    def _facts(self, _: Stack) -> Array:
        steps = fitted_steps(self.model)
        chosen = {
            name: float(value) for step in steps if isinstance(step, Estimator) for name, value in step.chosen().items()
        }
        own = {name: getattr(steps[-1], name, None) for name in _THRESHOLDS}
        thresholds = {name: float(value) for name, value in own.items() if value is not None}
        return np.frombuffer(json.dumps({"chosen": chosen, "thresholds": thresholds}).encode(), np.uint8)

    def answer(self, X: Any) -> Answer:
        probes = as_stack(X)

        def scores_then_alone(_: Stack) -> Array:
            found = answer(self.model, probes)
            return found.scores if found.alone is None else np.column_stack([found.scores, found.alone])

        scores, alone = np.hsplit(kept("scores", self.recipe, probes, scores_then_alone), [len(self.classes)])
        return Answer(scores, alone=alone[:, 0] == 1 if alone.size else None)

    def stranger_scores(self, X: Any, subjects: Array) -> Array | None:
        """The images' scores if their own subjects were not enrolled, where the method can tell without a new fit."""
        if not hasattr(self.estimator, "stranger_scores"):
            return None
        recipe = "as strangers", self.recipe, subjects
        return kept("scores", recipe, as_stack(X), lambda _: self.model.stranger_scores(X, subjects))

    def planes(self, X: Any, subject: Any) -> Array | None:
        return planes_of(self.model, X, subject) if self._offers("planes") else None

    def filter_of(self, subject: Any) -> Array | None:
        return filter_of(self.model, subject) if self._offers("filter_of") else None

    def _offers(self, name: str) -> bool:
        return any(hasattr(part, name) for part in parts_of(self.estimator))
