"""What the estimators that hold a filter design share."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from corrface.correlation.bank import Bank
from corrface.correlation.chain import Chain, Designed, chain
from corrface.correlation.compiled import whole_spectra
from corrface.correlation.device import Device
from corrface.correlation.family import DESIGNS, Traits, traits_of
from corrface.correlation.peaks import MEASURES
from corrface.correlation.planes import design_filter
from corrface.errors import InputError, choose
from corrface.models.base import Estimator, TakesImages, tiny_training_set
from corrface.parameters import check_arguments, one_of, parameters_of
from corrface.stacks import as_float

Kind = Annotated[Any, one_of(DESIGNS, "filter")]
Correlation = Annotated[Literal["circular", "linear"] | None, Field()]
DeviceSettings = Annotated[dict[str, Any] | None, Field()]


class FilterEstimator(TakesImages, Estimator):
    """An estimator whose design's parameters can be read and set as its own, as in ``filterbank__alpha``.

    Its device's can be set as in ``filterbank__device__levels``.
    """

    kind: Any
    parameters: dict[str, Any] | None
    correlation: str | None
    device: dict[str, Any] | None

    __metadata_request__fit = {"groups": True}

    @property
    def design(self) -> Callable[..., Any]:
        return choose(DESIGNS, self.kind, "filter")

    @property
    def traits(self) -> Traits:
        return traits_of(self.design)

    def check_parameters(self) -> None:
        super().check_parameters()
        check_arguments(self.design, self.parameters or {}, skip=self.traits.inputs)
        if self.device:
            try:
                check_arguments(Device, self.device)
            except InputError as error:
                raise InputError(f"device: {error}") from None
        stages = {
            "device": self.device is not None,
            "modulator": Device(**self.device or {}).changes_filters,
            f"{self.correlation} correlation": True,
        }
        for stage, reason in self.traits.refuses.items():
            if stages.get(stage):
                raise InputError(f"{self.design_name} takes no {stage}: {reason}")

    @property
    def design_name(self) -> str:
        return str(getattr(self.kind, "__name__", self.kind))

    def _stages(self) -> tuple[bool, Device | None]:
        """Whether correlation is linear, and the device."""
        usual = "linear" if (self.parameters or {}).get("zero_aliasing") else "circular"
        return (self.correlation or usual) == "linear", None if self.device is None else Device(**self.device)

    def _chain(self, designed: Designed, image_shape: tuple[int, ...]) -> Chain:
        return chain(designed, image_shape, *self._stages())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = super().get_params(deep)
        design = DESIGNS.get(self.kind) if isinstance(self.kind, str) else self.kind
        if not deep or not callable(design):
            return own
        declared = parameters_of(design, traits_of(design).inputs)
        defaults = {name: each.default for name, each in declared.items() if each.default is not each.empty}
        return defaults | (self.parameters or {}) | own

    def set_params(self, **values: Any) -> Self:
        own = self.get_params(deep=False)
        of_device = {name: values.pop(name) for name in list(values) if name.startswith("device__")}
        super().set_params(**{name: value for name, value in values.items() if name.partition("__")[0] in own})
        if of_design := {name: value for name, value in values.items() if name.partition("__")[0] not in own}:
            self.parameters = (self.parameters or {}) | of_design
        if of_device:
            self.device = (self.device or {}) | {name.partition("__")[2]: value for name, value in of_device.items()}
        return self

    def warm_up(self) -> None:
        _load_kernels()


@cache
def _load_kernels() -> None:
    images, _ = tiny_training_set()
    bank = Bank(design_filter(DESIGNS["matched"], images)[None], images.shape[1:])
    bank.planes(images)
    whole_spectra(as_float(images))
    bank.measures(images, MEASURES["psr"])
