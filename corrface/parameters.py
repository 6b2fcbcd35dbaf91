"""The one way to declare and check a parameter: its annotation, as in ``alpha: Annotated[float, Field(ge=0)]``.

It serves estimators and filter designs, and users' own too. A parameter without `Annotated` is not checked.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any, get_origin

import numpy as np
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from corrface.errors import InputError, choose, unknown

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Flag = Annotated[bool, Field()]


def one_of(table: Mapping[str, Any] | list[str], what: str) -> AfterValidator:
    """Declares a name in a table, or a function in its place."""

    def check(choice: Any) -> Any:
        choose(dict.fromkeys(table), choice, what)
        return choice

    return AfterValidator(check)


def requires[Function: Callable[..., Any]](
    condition: Callable[[dict[str, Any]], bool], message: str
) -> Callable[[Function], Function]:
    """Declares a rule that ties several parameters of a function together."""

    def declare(function: Function) -> Function:
        function.requirement = condition, message  # type: ignore[attr-defined]
        return function

    return declare


def parameters_of(target: Callable[..., Any], skip: int = 0) -> dict[str, inspect.Parameter]:
    """What a function or class takes by name, after its first `skip` arguments."""
    return {
        each.name: each
        for each in _signature(target)[skip:]
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def takes_any(target: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _signature(target))


def is_declared(parameter: inspect.Parameter) -> bool:
    return get_origin(parameter.annotation) is Annotated


def converted(parameter: inspect.Parameter, value: Any, strict: bool = False) -> Any:
    """The value as its declaration wants it. Unless `strict`, text such as "yes" is read as a config means it."""
    if not is_declared(parameter):
        return value
    plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    try:
        return _adapter(parameter.annotation).validate_python(plain, strict=strict)
    except ValidationError as error:
        problems = error.errors()
        for problem in problems:
            if problem["type"] == "value_error":
                raise InputError(f"{parameter.name}: {problem['ctx']['error']}") from None
        wanted = " or ".join(dict.fromkeys(problem["msg"].removeprefix("Input should be ") for problem in problems))
        raise InputError(f"{parameter.name} should be {wanted}; got {value!r}") from None


def check_arguments(target: Callable[..., Any], values: Mapping[str, Any], skip: int = 0) -> None:
    """Refuse values that a function or class does not take, or that break its declarations."""
    parameters = parameters_of(target, skip)
    for name, value in values.items():
        if name in parameters:
            converted(parameters[name], value, strict=True)
        elif not takes_any(target):
            raise InputError(unknown("parameter", name, parameters or ["(it has none)"]))
    for name, parameter in parameters.items():
        if name not in values and parameter.default is parameter.empty:
            raise InputError(f"the parameter {name} is required")
    if hasattr(target, "requirement"):
        condition, message = target.requirement
        if not condition({name: each.default for name, each in parameters.items()} | dict(values)):
            raise InputError(message)


def _signature(target: Callable[..., Any]) -> list[inspect.Parameter]:
    is_hashable = inspect.isfunction(target) or inspect.isclass(target)
    return (_remembered_signature if is_hashable else _remembered_signature.__wrapped__)(target)


@lru_cache(maxsize=256)
def _remembered_signature(target: Callable[..., Any]) -> list[inspect.Parameter]:
    # A user's annotations may name what only a type checker imports.
    return list(inspect.signature(target, annotation_format=Format.FORWARDREF).parameters.values())


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config={"allow_inf_nan": False, "arbitrary_types_allowed": True})
