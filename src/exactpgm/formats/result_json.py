"""Results and graphs as JSON. docs/results.md describes the fields."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, get_args

from exactpgm.errors import InputError
from exactpgm.graphs.graph import EDGE_KINDS, Graph, Model
from exactpgm.result import FORMAT_VERSION, RankedClass, Result, Status


def format_result(result: Result) -> str:
    return _format(result.to_dict())


def format_graph(graph: Graph, model: Model) -> str:
    """A bare graph object that also names its model."""
    return _format({"model": model, **graph.to_dict()})


def _format(fields: Mapping[str, Any]) -> str:
    """One field a line, so that two results can be compared by eye."""
    lines = (
        f"  {json.dumps(name)}: {json.dumps(value, allow_nan=False)}"
        for name, value in fields.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse(text: str) -> Result | tuple[Graph, Model | None]:
    """A result, or a bare graph with its model if it names one."""
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError("a number is too long, or lists are nested too deeply") from None
    if not isinstance(fields, dict) or not fields.keys() & {"nodes", "graph", "format"}:
        raise InputError('expected a result, or a graph with "nodes"')
    if "status" in fields or "format" in fields:
        _check_version(fields.get("format", FORMAT_VERSION))
    if "status" in fields:
        return _result(fields)
    model = _field(fields, "model", _optional(_FIELDS["model"]))
    if "graph" in fields:
        return Graph.from_dict(fields["graph"]), model
    for name in fields.keys() & {"edges", "links", "arcs"}:
        raise InputError(f'"{name}" is not read; list edges under {", ".join(EDGE_KINDS)}')
    return Graph.from_dict(fields), model


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f'"format" must be a version number, not {version!r}')
    if version > FORMAT_VERSION:
        raise InputError(
            f"the result has format {version}, and this exactpgm reads up to format "
            f"{FORMAT_VERSION}; upgrade exactpgm"
        )


def _result(fields: Mapping[str, Any]) -> Result:
    required = ("model", "objective", "engine", "status")
    present = (name for name in _FIELDS if name in fields or name in required)
    result = Result(**{name: _field(fields, name, _FIELDS[name]) for name in present})
    for name in ("equivalence_class", "determined"):
        other = getattr(result, name)
        if other is not None and (result.graph is None or other.nodes != result.graph.nodes):
            raise InputError(f'"{name}" and "graph" have different nodes')
    return result


Convert = Callable[[Any], Any]


def _field(fields: Mapping[str, Any], name: str, convert: Convert) -> Any:
    try:
        return convert(fields.get(name))
    except (TypeError, OverflowError):
        found = json.dumps(fields[name])[:60] if name in fields else "missing"
        raise InputError(f'"{name}" cannot be {found}') from None


def _such_that(valid: Callable[[Any], bool]) -> Convert:
    def convert(value: Any) -> Any:
        if not valid(value):
            raise TypeError
        return value

    return convert


def _of_type(kind: type) -> Convert:
    return _such_that(lambda value: type(value) is kind)


def _optional(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)


def _each(convert: Convert) -> Convert:
    return lambda values: tuple(map(convert, _of_type(list)(values)))


_NUMBER = _such_that(lambda value: type(value) in (int, float) and math.isfinite(value))


def _ranked_class(fields: Any) -> RankedClass:
    value, graph, representative = map(_of_type(dict)(fields).get, RankedClass._fields)
    return RankedClass(
        _optional(_NUMBER)(value), Graph.from_dict(graph), Graph.from_dict(representative)
    )


_FIELDS: dict[str, Convert] = {
    "model": _such_that(lambda value: value in get_args(Model)),
    "objective": _of_type(str),
    "engine": _of_type(str),
    "status": _such_that(lambda value: value in get_args(Status)),
    "value": _optional(_NUMBER),
    "bound": _optional(_NUMBER),
    "unique": _optional(_of_type(bool)),
    "seconds": _NUMBER,
    "graph": _optional(Graph.from_dict),
    "equivalence_class": _optional(Graph.from_dict),
    "restrictions": _of_type(dict),
    "determined": _optional(Graph.from_dict),
    "classes": _each(_ranked_class),
    "classes_complete": _of_type(bool),
    "columns": _such_that(
        lambda kinds: type(kinds) is dict and all(type(kind) is str for kind in kinds.values())
    ),
    "rows": _optional(_of_type(int)),
    "interrupted": _of_type(bool),
    "notes": _each(_of_type(str)),
    "statistics": _of_type(dict),
}
