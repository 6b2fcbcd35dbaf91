"""A sweep's points, and the config that each stands for."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import product
from typing import Any

from corrface.config.schema import Experiment
from corrface.config.yaml_file import YamlFile
from corrface.data.settings import as_text
from corrface.errors import InputError, unknown

MAX_UNITS = 100_000
_VARIABLE = re.compile(r"\$\{([^}]*)\}")
# Columns of the result files, which a swept name must not hide.
_TAKEN = {"method", "metric", "value", "n", "repeat", "tested_on", "path", "subject", "score", "decision", "genuine"}
_TAKEN |= {"rank", "mean", "std", "low", "high", "repeats", "other", "difference", "p_value", "take", "against"}

Point = dict[str, str]
Assignments = dict[str, Any]


def with_value(content: Any, key: list[str], value: Any) -> Any:
    """A copy of nested content with one value replaced. A method is found by its label, name or place."""
    if not key:
        return value
    if isinstance(content, list):
        titles = [item.get("label", item.get("name")) if isinstance(item, dict) else item for item in content]
        titles = [as_text(title) for title in titles]
        names = [item.get("name") if isinstance(item, dict) else item for item in content]
        if key[0] in titles or names.count(key[0]) == 1:
            place = (titles if key[0] in titles else names).index(key[0])
        elif key[0].isdecimal() and int(key[0]) < len(content):
            place = int(key[0])
        else:
            raise InputError(unknown("entry", key[0], titles))
        item = {"name": content[place]} if isinstance(content[place], str) else content[place]
        return [*content[:place], with_value(item, key[1:], value), *content[place + 1 :]]
    content = content if isinstance(content, dict) else {}
    return content | {key[0]: with_value(content.get(key[0]), key[1:], value)}


def expand(file: YamlFile) -> Iterator[tuple[Point, dict[str, Any]]]:
    """Each point's values as text, with its experiment's keys filled in. The last name varies fastest."""
    sweep = file.content.get("sweep") or {}
    if not isinstance(sweep, dict):
        raise InputError(f"{file.where(('sweep',))}: expected names with their values")
    axes = {name: _axis(name, values, file.where(("sweep", name))) for name, values in sweep.items()}
    check_unit_count(math.prod(map(len, axes.values())))
    experiment = {key: value for key, value in file.content.items() if key in Experiment.model_fields}
    mentioned = set(_VARIABLE.findall(repr([experiment, sweep])))
    for name, axis in axes.items():
        for key in {key for _, assignments in axis for key in assignments}:
            if key not in mentioned and not _is_key(key, mentioned) and (key != name or not has_cases(sweep[name])):
                raise InputError(f'{file.where(("sweep", name))}: nothing uses "${{{key}}}"')

    for choice in product(*axes.values()):
        content = experiment
        assignments = {key: value for _, each in choice for key, value in each.items()}
        for key, value in assignments.items():
            if _is_key(key, mentioned):
                content = with_value(content, key.split("."), value)
        yield (dict(zip(axes, (label for label, _ in choice), strict=True)), _filled(content, assignments, file))


def check_unit_count(count: int) -> None:
    if count > MAX_UNITS:
        raise InputError(f"the sweep has at least {count:,} units of work; the limit is {MAX_UNITS:,}")


def _is_key(name: str, variables: set[str]) -> bool:
    return name not in variables and (
        name in Experiment.model_fields or name.partition(".")[0] in Experiment.model_fields
    )


def has_cases(values: Any) -> bool:
    return isinstance(values, dict) and all(isinstance(case, dict) for case in values.values())


def _axis(name: str, values: Any, where: str) -> list[tuple[str, Assignments]]:
    """Each value's label, and what it sets."""
    if name in _TAKEN or name.startswith(("_", "score:", "in:")):
        raise InputError(f"{where}: {name} is a column of the results; choose another name")
    if has_cases(values):
        axis = [(label, {name: label} | case) for label, case in values.items()]
    else:
        listed = _range(values, where) if isinstance(values, dict) else values if isinstance(values, list) else [values]
        axis = [(_label(value), {name: value}) for value in listed]
    if not axis or len({label for label, _ in axis}) < len(axis):
        raise InputError(f"{where}: expected one or more values, all different")
    return axis


def _label(value: Any) -> str:
    if isinstance(value, list):
        return ("x" if all(isinstance(each, int) for each in value) else " ").join(map(_label, value))
    if isinstance(value, dict):
        return " ".join(f"{key}={_label(each)}" for key, each in value.items())
    return "null" if value is None else str(as_text(value))


def _range(bounds: dict[str, Any], where: str) -> list[Any]:
    """From `from` to `to`, both included. "01" to "14" and s1 to s40 count as they are written."""
    problem = InputError(f"{where}: expected a list, {{from: a, to: b, step: s}}, or named cases")
    if not {"from", "to"} <= set(bounds) <= {"from", "to", "step"}:
        raise problem
    first = str(bounds["from"])
    spelt = re.fullmatch(r"([^\d.+-]\D*)(\d+)|()(0\d+)", first)
    prefix = spelt[1] or "" if spelt else ""
    try:
        start, stop = (Decimal(str(bounds[end]).removeprefix(prefix)) for end in ("from", "to"))
        step = Decimal(str(bounds.get("step", 1)))
        count = math.floor((stop - start) / step) + 1
    except InvalidOperation, ArithmeticError, ValueError:
        raise problem from None
    check_unit_count(count)
    values = [start + index * step for index in range(count)]
    if spelt:
        return [f"{prefix}{int(value):0{len(first) - len(prefix)}}" for value in values]
    return [int(value) if value.as_tuple().exponent == 0 else float(value) for value in values]


def _filled(content: Any, variables: Assignments, file: YamlFile, key: tuple[Any, ...] = ()) -> Any:
    if isinstance(content, dict):
        return {name: _filled(value, variables, file, (*key, name)) for name, value in content.items()}
    if isinstance(content, list):
        return [_filled(value, variables, file, (*key, place)) for place, value in enumerate(content)]
    if not isinstance(content, str) or "${" not in content:
        return content

    def value_of(found: re.Match[str]) -> Any:
        if found[1] not in variables:
            raise InputError(f"{file.where(key)}: {unknown('swept name', found[1], variables)}")
        return variables[found[1]]

    whole = _VARIABLE.fullmatch(content)
    return value_of(whole) if whole else _VARIABLE.sub(lambda found: _label(value_of(found)), content)
