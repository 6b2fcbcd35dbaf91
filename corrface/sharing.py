"""Doing costly work on a stack once, without the estimators knowing of a cache.

An estimator passes its work through `kept`, `pooled` or `pairwise`, with a *recipe*: everything but the
images that decides the result. On an ordinary array the work is simply done. A run hands the estimators a
`SharedStack`, whose keeper may already have the result from another method or another unit.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from corrface.keeper import Keeper
from corrface.stacks import Array, Rows, Stack


@dataclass(frozen=True)
class Pool:
    """Images, or their planes, on which work is done all at once, since several units each need some of them."""

    images: Stack
    key: str
    names: Array
    prepared_as: Callable[[Any], Pool] | None = None  # the same photographs under other image settings
    wider: Callable[[], tuple[Pool, Array]] | None = None  # a pool that other splits have too, and these rows in it


@dataclass(frozen=True)
class _Planes:
    """A stack of planes that are made when they are asked for."""

    images: Stack
    make: Callable[[Stack], Array]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Any) -> Array:
        return self.make(Rows(self.images, np.arange(len(self))[rows]))


@dataclass(frozen=True, eq=False)
class SharedStack(np.lib.mixins.NDArrayOperatorsMixin):
    """Some rows of some pools. For a user's own code it also behaves as the array that it stands for."""

    pools: tuple[Pool, ...]
    places: Array  # in the pools, laid end to end
    keeper: Keeper | None = None
    is_scratch: bool = False  # inside work that is kept whole, and so whose steps need not be
    is_stored: bool = True  # if not, what is kept of it stays in memory

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.places), *self.pools[0].images.shape[1:]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Array:
        rows, *within = index if isinstance(index, tuple) else (index,)
        if rows is Ellipsis or rows is None or any(np.ndim(each) for each in within):
            return self[:][index]
        places = self.places[rows]
        images = self.gather(lambda pool, wanted: pool.images[wanted], places.reshape(-1))
        return images.reshape(*places.shape, *self.shape[1:])[(*[slice(None)] * places.ndim, *within)]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, SharedStack) for each in options.get("out", ())):
            del options["out"]  # so `X *= 2` gives a new array
        return getattr(ufunc, method)(
            *(each[:] if isinstance(each, SharedStack) else each for each in inputs), **options
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self[:0] if name in ("dtype", "ndim") else self[:], name)

    def by_pool(self, places: Array) -> Iterator[tuple[Pool, Array, Array]]:
        """Each pool that has some of these places, a mask of those, and their rows in it. Of none, the first pool."""
        start = 0
        for pool in self.pools:
            mine = (places >= start) & (places < start + len(pool.images))
            if mine.any() or (start == 0 and not len(places)):
                yield pool, mine, places[mine] - start
            start += len(pool.images)

    def gather(self, rows_of: Callable[[Pool, Array], Array], places: Array | None = None) -> Array:
        """Put together, in this stack's order, what `rows_of` gives for the rows that it has of each pool."""
        found = [
            (mine, rows_of(pool, rows)) for pool, mine, rows in self.by_pool(self.places if places is None else places)
        ]
        if len(found) == 1:
            return found[0][1]
        whole = np.empty((len(found[0][0]), *found[0][1].shape[1:]), np.result_type(*(part for _, part in found)))
        for mine, part in found:
            whole[mine] = part
        return whole


def _as_shared(images: Stack) -> SharedStack:
    if isinstance(images, SharedStack):
        return images
    rows = np.arange(len(images))
    return SharedStack((Pool(images, "", rows),), rows)


def with_keeper(images: Stack) -> SharedStack:
    """A stack on which work is shared, if only in memory."""
    shared = _as_shared(images)
    return shared if shared.keeper else replace(shared, keeper=Keeper())


def in_memory(images: Stack) -> Stack:
    """The same stack, for work whose result its caller stores anyway."""
    return replace(images, is_stored=False) if isinstance(images, SharedStack) else images


def identity(images: Stack) -> Any:
    """What stands for a stack in a recipe."""
    shared = _as_shared(images)
    return [pool.key for pool in shared.pools], shared.places


def _keeper_of(images: Any) -> Keeper | None:
    return images.keeper if isinstance(images, SharedStack) else None


def is_shared(images: Stack) -> bool:
    return _keeper_of(images) is not None


def take(images: Stack, rows: Any) -> SharedStack:
    """Some rows of a stack, by number or by mask, still not loaded."""
    shared = _as_shared(images)
    return replace(shared, places=shared.places[rows])


def as_planes(images: Stack, recipe: Any, make: Callable[[Stack], Array]) -> SharedStack:
    """The stack of each image's plane. None is made until it is needed."""
    shared = _as_shared(images)
    shape = make(np.zeros((0, *shared.shape[1:]), np.float32)).shape[1:]
    key = shared.keeper.key(recipe) if shared.keeper else ""
    pools = (
        Pool(_Planes(pool.images, make, (len(pool.images), *shape)), pool.key + key, pool.names)
        for pool in shared.pools
    )
    return replace(shared, pools=tuple(pools))


def with_rows(stack: SharedStack, rows: Array, values: Array) -> SharedStack:
    """The same stack with other values in some rows."""
    if not len(rows):
        return stack
    names = stack.gather(lambda pool, wanted: pool.names[wanted])[rows]
    added = Pool(values, stack.keeper.key(values) if stack.keeper else "", names)
    places = stack.places.copy()
    places[rows] = sum(len(pool.images) for pool in stack.pools) + np.arange(len(rows))
    return replace(stack, pools=(*stack.pools, added), places=places)


def mapped_rows(images: Stack, rows: Array, change: Callable[[Stack], Array]) -> SharedStack:
    """The same stack, with the images of a mask passed through `change` as they are loaded."""
    shared, changed = _as_shared(images), as_planes(images, change, change)
    places = shared.places + np.where(rows, sum(len(pool.images) for pool in shared.pools), 0)
    return replace(shared, pools=(*shared.pools, *changed.pools), places=places)


def kept(stage: str, recipe: Any, images: Stack, compute: Callable[[Stack], Array]) -> Array:
    """`compute(images)`, for work that depends on exactly these images."""
    shared = _as_shared(images)
    if shared.keeper is None or shared.is_scratch:
        return compute(images)
    key, names = shared.keeper.key(recipe, identity(shared)), shared.gather(lambda pool, wanted: pool.names[wanted])
    stage = stage if shared.is_stored else f"{stage} in memory"
    return shared.keeper.get(stage, key, lambda: compute(replace(shared, is_scratch=True)), names).copy()


def pooled(stage: str, recipe: Any, images: Stack, compute: Callable[[Stack], Array]) -> Array:
    """`compute(images)`, for work that gives each image a row which no other image affects."""
    return pooled_rows(stage, recipe, images, compute)[:]


def pooled_rows(stage: str, recipe: Any, images: Stack, compute: Callable[[Stack], Array]) -> Stack:
    """What `pooled` gives, as a stack whose rows are copied only when they are read."""
    if (keeper := _keeper_of(images)) is None:
        return compute(images)
    shared, done, places = _as_shared(images), list[Pool](), np.empty(len(images), np.intp)
    for pool, mine, wanted in shared.by_pool(shared.places):
        key, share = keeper.key(recipe, pool.key), len(wanted) / len(pool.images)
        places[mine] = wanted + sum(len(each.images) for each in done)
        done.append(Pool(keeper.get(stage, key, partial(compute, pool.images), pool.names, share), key, pool.names))
    return SharedStack(tuple(done), places)


def widened(images: Stack) -> SharedStack:
    """The same stack, as rows of pools that do not change from one random split to the next."""
    shared = _as_shared(images)
    found = [pool.wider() if pool.wider else (pool, np.arange(len(pool.images))) for pool in shared.pools]
    pools = {pool.key: pool for pool, _ in found}
    starts = dict(zip(pools, np.cumsum([0, *(len(pool.images) for pool in pools.values())]), strict=False))
    places = np.concatenate([starts[pool.key] + rows for pool, rows in found])
    return replace(shared, pools=tuple(pools.values()), places=places[shared.places])


def is_small_and_shared(images: Stack, bytes_a_pixel: float) -> bool:
    """Whether a result of this size for every pooled image could stay in memory."""
    if (keeper := _keeper_of(images)) is None:
        return False
    return keeper.is_small(sum(math.prod(pool.images.shape) for pool in _as_shared(images).pools) * bytes_a_pixel)


def pairwise(recipe: Any, a: Stack, b: Stack | None, compute: Callable[[Array, Array | None], Array]) -> Array:
    """The matrix `compute(a, b)` between two stacks of planes. With `b` None it is that of `a` with itself."""
    keeper = _keeper_of(a)
    if keeper is None or (b is not None and _keeper_of(b) is None):
        return compute(a[:], None if b is None else b[:])

    def loaded(pool: Pool) -> Array:
        if isinstance(pool.images, _Planes):
            return keeper.get("planes", keeper.key(pool.key), lambda: pool.images[:], pool.names)
        return pool.images[:]

    def rows_of(left: Pool, rows: Array) -> Array:
        def columns_of(right: Pool, columns: Array) -> Array:
            def matrix() -> Array:
                return compute(loaded(left), None if left.key == right.key else loaded(right))

            share = len(rows) * len(columns) / (len(left.images) * len(right.images))
            whole = keeper.get("distances", keeper.key(recipe, left.key, right.key), matrix, left.names, share)
            return whole[np.ix_(rows, columns)].T

        return _as_shared(a if b is None else b).gather(columns_of).T

    return _as_shared(a).gather(rows_of)
