"""What a protocol must say. Nothing outside this folder asks which one it has.

To add one, put a subclass in a file of its own in this folder.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import TypeAdapter

from corrface.data.settings import Selection
from corrface.errors import InputError, unknown
from corrface.evaluation.curves import Roc, roc
from corrface.evaluation.metrics import Metrics
from corrface.evaluation.trials import Trials
from corrface.protocols.splitting.settings import SplitSettings
from corrface.stacks import Array

if TYPE_CHECKING:
    from corrface.models.decider import Decider
    from corrface.protocols.splitting.splitter import Split, Splitter

_SELECTION: TypeAdapter[Selection] = TypeAdapter(Selection)


class Protocol:
    """A question about probes: its splits, its trials, its metrics and how they are shown.

    It also serves as scikit-learn's `cv`, as in ``Identification({"folds": 5})``.

    Parameters
    ----------
    split : dict, optional
        A config's `split` section. As `cv`, a selection can name `subject`, `group` and `row`.
    repeats, seed, far, reference
        As in a config.
    """

    task: ClassVar[str]  # in a config
    has_reference: ClassVar[bool] = False
    has_threshold: ClassVar[bool] = True
    takes_strangers: ClassVar[bool] = True
    refusal: ClassVar[int] = 0  # the decision on a probe that cannot be scored
    headline: ClassVar[str] = "accuracy"
    main_metrics: ClassVar[list[str]]  # the columns of the main table
    default_figures: ClassVar[list[str]]
    columns: ClassVar[list[str]]  # of scores.csv.gz, after `decision` and `score`
    scores_every_subject: ClassVar[bool] = True

    def __init__(
        self,
        split: SplitSettings | dict[str, Any] | None = None,
        repeats: int = 1,
        seed: int = 0,
        far: float = 0.01,
        reference: Selection | None = None,
    ) -> None:
        self.settings = SplitSettings.model_validate(split or {})
        self.repeats, self.seed, self.far = repeats, seed, far
        self.reference = None if reference is None else _SELECTION.validate_python(reference)
        if self.settings.has_strangers and not self.takes_strangers:
            raise InputError("split.strangers and split.unknown_impostors go with task: open_set or verification")

    # The splits

    def draw(self, splitter: Splitter, repeat: int) -> Split:
        return splitter.draw(self.settings, self.reference, self.seed, repeat)

    def check(self, split: Split, subjects: Array) -> None:
        """Raise `InputError` if the question cannot be asked of this split."""
        raise NotImplementedError

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return (self.repeats if self.settings.is_random else 1) * (self.settings.folds or 1)

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """The rows of each training set and of its probes. Rows of one group stay on one side of a random split."""
        from corrface.protocols.splitting.splitter import Splitter

        splitter = Splitter.of_arrays(y, groups)
        for repeat in range(self.get_n_splits()):
            split = self.draw(splitter, repeat)
            yield split.train, split.test

    def get_metadata_routing(self) -> Any:
        from corrface.models.folds import HeldOutFolds

        return HeldOutFolds().get_metadata_routing()  # it asks for the groups

    # The method

    def decider(self, method: Any, threshold: float | str | None) -> Decider:
        """The public estimator that puts a method to this task."""
        raise NotImplementedError

    def masks(self, split: Split) -> dict[str, Array]:
        """What its `fit` is told of the rows `split.known`."""
        return {"train": np.isin(split.known, split.train), "calibrate": np.isin(split.known, split.calibrate)}

    def enrolled(self, split: Split) -> Array:
        """The rows whose subjects get a score."""
        return split.train

    # The trials

    def decide(self, scores: Array, thresholds: Any, truth: Array) -> Array:
        """A whole number for each probe."""
        raise NotImplementedError

    def measure(self, trials: Trials) -> Metrics:
        """It includes `accuracy`, and the `headline` if the probes define that."""
        raise NotImplementedError

    def cells(self, trials: Trials) -> list[Array]:
        """Each probe's `decision`, `score` and further `columns`, for scores.csv.gz."""
        raise NotImplementedError

    def scores_in(self, rows: Any) -> tuple[Array, Array]:
        """The scores and their classes again, from one method's rows of scores.csv.gz in one unit."""
        columns = rows[[name for name in rows if name.startswith("score:")]].dropna(axis=1, how="all")
        return columns.to_numpy(float), np.array([name.removeprefix("score:") for name in columns])

    def decisions_in(self, cells: Array, classes: Array) -> Array:
        """The decisions again, from their column."""
        return cells.astype(int)

    def confusion(self, trials: Trials) -> tuple[Array, Array]:
        """The truth and the decision of each trial, by name."""
        raise NotImplementedError

    def curve(self, trials: Trials) -> Roc | None:
        """The ROC curve over every claim, if there are both kinds."""
        return roc(trials.scores, trials.genuine) if trials.genuine.any() and not trials.genuine.all() else None


def protocol_of(record: dict[str, Any]) -> Protocol:
    """A finished run's protocol, from its run.json. It can measure, but knows nothing of the splits."""
    resolved = record["resolved"]
    return protocol_for(resolved["task"], resolved["reference"] is not None)(far=resolved["far"])


@cache
def all_protocols() -> list[type[Protocol]]:
    """Every protocol in this folder."""
    modules = (import_module(f"{__package__}.{each.name}") for each in iter_modules([str(Path(__file__).parent)]))
    classes = (member for module in modules for member in vars(module).values() if isinstance(member, type))
    return list(dict.fromkeys(each for each in classes if issubclass(each, Protocol) and hasattr(each, "task")))


def protocol_for(task: str, has_reference: bool) -> type[Protocol]:
    protocols = all_protocols()
    if not (for_task := [protocol for protocol in protocols if protocol.task == task]):
        raise InputError(unknown("task", task, sorted({protocol.task for protocol in protocols})))
    for protocol in for_task:
        if protocol.has_reference == has_reference:
            return protocol
    raise InputError(f"{task} takes no reference" if has_reference else f"{task} needs a reference")


def threshold_cells(trials: Trials) -> Array:
    """The threshold for each row, moved if need be so that in nine digits it still rejects what it rejected."""
    rejected = trials.scores[trials.scores < trials.threshold].astype(float)
    clear = (rejected + np.maximum(2e-8 * np.abs(rejected), 1e-300)).max(initial=-np.inf)
    return np.full(len(trials), max(trials.threshold, clear))
