"""YAML as people type it, with the line of every key.

PyYAML alone reads 010 as 8, no as false and 1:30:00 as 5400. Here a scalar becomes a number or a boolean
only if that can be written back exactly as it was typed. All else stays text, for the schema to convert.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from corrface.errors import InputError, listing
from corrface.files import read_text

MAX_NODES = 300_000
Key = tuple[str | int, ...]


class Unquoted(str):
    """Text that was typed without quotes, and so may be meant as a number."""


def as_literal(value: Any) -> Any:
    """What Python code expects of a parameter typed as 1e-3, 0.50 or True. Quoted text, and 007, stay text."""
    if isinstance(value, list):
        return [as_literal(each) for each in value]
    if isinstance(value, dict):
        return {key: as_literal(each) for key, each in value.items()}
    if not isinstance(value, Unquoted):
        return value
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)", value):
        return int(value)
    if re.fullmatch(r"[-+]?(((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?|inf)", value):
        return float(value)
    return {"True": True, "False": False, "None": None}.get(value, str(value))


@dataclass
class YamlFile:
    path: Path
    content: dict[str, Any]
    origins: dict[Key, str] = field(default_factory=dict)  # where each key was set

    def where(self, key: Key) -> str:
        """The file and line of a key, or of the nearest section that holds it, and its name."""
        origin = next((self.origins[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.origins), self.path)
        return f"{origin}: {'.'.join(map(str, key))}" if key else str(origin)

    def validate[Model: BaseModel](self, model: type[Model], content: dict[str, Any]) -> Model:
        try:
            return model.model_validate(content, context={"folder": self.path.parent})
        except ValidationError as error:
            # A misspelt key also shows as a missing one, so it goes first.
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise InputError(f"{self.where(problems[0]['loc'])}: {_explain(model, problems[0])}") from None


def _explain(model: type[BaseModel], problem: Any) -> str:
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, problem["loc"][:-1])
        hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(str(problem["loc"][-1]), known, 1))
        return f"unknown key.{hint} The keys here are: {listing(known)}"
    if problem["type"] == "missing":
        return "this is required"
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    wanted = "expected keys and values" if problem["type"] in ("model_type", "dict_type") else problem["msg"]
    return f"{wanted}; got {str(problem['input'])[:80]!r}"


def models_in(annotation: Any) -> list[type[BaseModel]]:
    """The sections that a field's type mentions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


def _keys_at(model: type[BaseModel], key: Key) -> list[str]:
    for part in key:
        if part in model.model_fields:
            model = next(iter(models_in(model.model_fields[str(part)].annotation)), model)
    return list(model.model_fields)


def load_yaml(path: Path) -> YamlFile:
    reader = _Reader(str(path))
    content = reader.read(read_text(path))
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold keys and values, such as 'task: identification'")
    return YamlFile(path, content, reader.origins)


def parse_value(text: str, origin: str) -> Any:
    """One value, as after the = of --set."""
    return _Reader(origin).read(text)


def _scalar(text: str) -> Any:
    if text in ("", "null", "~"):
        return None
    if text in ("true", "false"):
        return text == "true"
    for kind in (int, float):
        with suppress(ValueError, OverflowError):
            if str(value := kind(text)) == text and math.isfinite(value):
                return value
    return Unquoted(text)


class _Reader:
    def __init__(self, source: str) -> None:
        self.source, self.nodes = source, 0
        self.origins: dict[Key, str] = {}

    def read(self, text: str) -> Any:
        try:
            root = yaml.compose(text, yaml.BaseLoader)
            return None if root is None else self._build(root, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{self.source}, line {line}: {_syntax_problem(error, text, line)}") from None
        except yaml.YAMLError as error:
            raise InputError(f"{self.source} is not YAML text: {str(error).splitlines()[0]}") from None
        except RecursionError:
            raise InputError(f"{self.source}: it is nested without end; does an alias refer to itself?") from None

    def _build(self, node: yaml.Node, key: Key) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise InputError(f"{self.source}: with its aliases expanded it is over the limit of {MAX_NODES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._child(item, item, (*key, index)) for index, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            place = f"{self.source}, line {name_node.start_mark.line + 1}"
            if not isinstance(name := name_node.value, str):
                raise InputError(f"{place}: a key must be plain text")
            if name in own:
                raise InputError(f"{place}: {'.'.join(map(str, (*key, name)))} is given twice")
            if name == "<<":
                sources = value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]
                if not all(isinstance(source, yaml.MappingNode) for source in sources):
                    raise InputError(f"{place}: << takes a mapping, such as *name, or a list of them")
                for source in reversed(sources):  # the first has the last word
                    merged |= self._build(source, key)
            else:
                own[name] = self._child(name_node, value_node, (*key, name))
        return merged | own

    def _child(self, marker: yaml.Node, node: yaml.Node, key: Key) -> Any:
        self.origins[key] = f"{self.source}, line {marker.start_mark.line + 1}"
        return self._build(node, key)


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, line: int) -> str:
    typed = "".join(text.splitlines()[line - 1 : line])
    if "\t" in typed:
        return f"YAML does not allow a tab here; use spaces in {typed.strip()!r}"
    hint = ' Inside { } or [ ], write "${name}" in quotes.' if "${" in typed else ""
    return f"{error.problem}, in {typed.strip()[:80]!r}.{hint}"
