"""Every key of a config. docs/configuration.md describes them, and a test keeps the two in step."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from corrface.config.candidates import candidates
from corrface.config.presets import COMPOSITIONS, ESTIMATORS
from corrface.config.yaml_file import as_literal
from corrface.data.settings import (
    ConfigPath,
    DatasetSettings,
    ImageSettings,
    Perturbation,
    Selection,
    Settings,
    Text,
)
from corrface.errors import unknown
from corrface.protocols.base import Protocol, protocol_for
from corrface.protocols.splitting.settings import SplitSettings


def _named(key: str) -> BeforeValidator:
    """Lets a bare name stand for a mapping that has only that name."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _threshold(value: Any) -> Any:
    try:
        return value if value in (None, "eer", "errors", "far") else float(value)
    except TypeError, ValueError:
        raise ValueError(f"expected eer, errors, far or a number; got {value!r}") from None


_as_list = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Method(Settings):
    """Its other keys are parameters, which are checked against the estimator that takes them."""

    model_config = ConfigDict(extra="allow")

    name: str
    label: Text | None = None
    images: ImageSettings | None = None
    threshold: Annotated[Any, AfterValidator(_threshold)] = None
    calibrate: bool = True
    tune: dict[str, Annotated[list[Any], BeforeValidator(as_literal), Field(min_length=1)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _parameters_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value if key in cls.model_fields else as_literal(value) for key, value in given.items()}

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if ":" not in name and name not in COMPOSITIONS and name not in ESTIMATORS:
            raise ValueError(unknown("method", name, [*ESTIMATORS, *COMPOSITIONS, "file.py:name"]))
        return name

    @property
    def title(self) -> str:
        return self.label or self.name


class Experiment(Settings):
    """What decides the results at one point of the sweep."""

    task: str
    dataset: DatasetSettings
    images: ImageSettings = ImageSettings()
    perturb: Perturbation = Perturbation()
    reference: Selection | None = None
    split: SplitSettings = SplitSettings()
    methods: Annotated[list[Annotated[Method, _named("name")]], _as_list, Field(min_length=1)]
    repeats: Annotated[int, Field(ge=1)] = 1
    seed: Annotated[int, Field(ge=0)] = 0
    far: Annotated[float, Field(gt=0, lt=1)] = 0.01
    breakdown: dict[str, Selection] = {}
    cache: Literal["planes", "features", "none"] | None = None

    @field_validator("methods")
    @classmethod
    def _distinct(cls, methods: list[Method]) -> list[Method]:
        titles = [method.title for method in methods]
        if repeated := [title for title in titles if titles.count(title) > 1]:
            raise ValueError(f"two methods are called {repeated[0]!r}; give one of them a label")
        return methods

    @model_validator(mode="after")
    def _fits_task(self) -> Self:
        if not self.protocol.has_threshold and any(method.threshold is not None for method in self.methods):
            raise ValueError(f"{self.task} has no threshold; a method's goes with task: verification or open_set")
        return self

    @cached_property
    def protocol(self) -> Protocol:
        kind = protocol_for(self.task, self.reference is not None)
        return kind(self.split, self.repeats, self.seed, self.far, self.reference)

    @property
    def is_perturbed(self) -> bool:
        return self.perturb != Perturbation()

    @property
    def draws(self) -> int:
        """The number of units. Each fold counts as a repeat, and what has nothing random is done once."""
        is_random = self.split.is_random or self.perturb.noise or self.perturb.shift
        return (self.repeats if is_random else 1) * (self.split.folds or 1)

    def images_of(self, method: Method) -> list[ImageSettings]:
        """A method's image settings: one, or those that it is tuned over."""
        own = method.images or self.images
        return list(dict.fromkeys(images or own for _, images in candidates(method.tune, own)))


Width = Literal["column", "page"] | Annotated[float, Field(ge=1, le=20)]


class Figure(Settings):
    kind: str
    name: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    caption: Text = ""
    methods: Annotated[list[Text], _as_list] = []
    at: Selection = {}
    metric: str = "accuracy"
    over: str | None = None
    pooled: bool = False
    intervals: bool = True
    reproduces: Text = ""
    width: Width | None = None
    height: Annotated[float, Field(ge=0.5, le=20)] | None = None
    title: Text | None = None
    xlabel: Text | None = None
    ylabel: Text | None = None
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    xscale: Literal["linear", "log"] | None = None


class Table(Settings):
    name: Annotated[str, Field(pattern=r"^[\w-]+$")]
    caption: Text = ""
    rows: Annotated[list[str], _as_list] = ["method"]
    columns: dict[str, Selection]
    average: bool = False
    reproduces: Text = ""


class Claim(Settings):
    claim: Text
    published: Text = ""
    measured: Selection | None = None
    minus: Selection | None = None
    tolerance: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    note: Text = ""
    section: Text = ""

    @model_validator(mode="after")
    def _testable(self) -> Self:
        if self.measured is None and (self.tolerance, self.at_least, self.at_most) != (None, None, None):
            raise ValueError("tolerance, at_least and at_most need measured")
        if self.tolerance is not None:
            float(self.published)
        return self


class Presentation(Settings):
    """What only the report reads."""

    title: Text = ""
    description: Text = ""
    figures: list[Annotated[Figure, _named("kind")]] | None = None
    tables: list[Table] = []
    claims: list[Claim] = []
    goals: list[Claim] = []
    against: Text | None = None
    labels: dict[str, Text] = {}
    figure_width: Width | None = None
    style: ConfigPath | None = None


class Config(Experiment, Presentation):
    """A whole file, once the sweep's values are filled in."""

    sweep: dict[str, Any] = {}
    synthetic: dict[str, Any] = {}
