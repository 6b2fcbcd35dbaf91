"""Keeping recent results in memory. A run's keeper adds the cache on disk."""

import pickle
import uuid
from collections import OrderedDict
from collections.abc import Callable
from hashlib import sha256
from types import SimpleNamespace
from typing import Any

from corrface.stacks import Array


class Recent:
    """The latest values that fit a budget, which is mostly in bytes."""

    def __init__(self, budget: int) -> None:
        self.budget, self.used = budget, 0
        self.values: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def clear(self) -> None:
        self.values, self.used = OrderedDict(), 0

    def get(self, key: str) -> Any:
        if key not in self.values:
            return None
        self.values.move_to_end(key)
        return self.values[key][0]

    def put(self, key: str, value: Any, size: int) -> None:
        if size <= self.budget and key not in self.values:
            self.values[key], self.used = (value, size), self.used + size
            while self.used > self.budget:
                self.used -= self.values.popitem(last=False)[1][1]


class Keeper:
    budget = 256 * 2**20

    def __init__(self) -> None:
        self.recent = Recent(self.budget)

    def __reduce__(self) -> Any:
        return Keeper, ()  # a copy, as in a pickled estimator, starts empty

    @classmethod
    def is_small(cls, size: float) -> bool:
        """Whether a result of so many bytes could stay in memory beside others."""
        return size < cls.budget / 2

    def key(self, *parts: Any) -> str:
        """Text that is equal only for equal parts: arrays, parameters, functions or estimators."""
        found = sha256()
        pickler = pickle.Pickler(SimpleNamespace(write=found.update), protocol=5)
        pickler.fast = True  # no references back, which would tell two equal objects from one that occurs twice
        try:
            pickler.dump(parts)
        except pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError:  # a lambda, or a cycle
            import cloudpickle

            try:
                found = sha256(cloudpickle.dumps(parts))
            except pickle.PicklingError, TypeError:
                return uuid.uuid4().hex
        return found.hexdigest()[:32]

    def get(self, stage: str, key: str, compute: Callable[[], Array], names: Array, share: float = 1) -> Array:
        """`compute()`, now or from before. It is of the images `names`, and the caller needs a `share` of it."""
        if (found := self.recent.get(key)) is None:
            found = compute()
            self.recent.put(key, found, found.nbytes)
        return found
