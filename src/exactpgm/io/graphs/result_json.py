"""Results and graphs as JSON. docs/reference/results.md describes the fields."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from exactpgm.errors import InputError
from exactpgm.graphs.graph import EDGE_KINDS, KINDS, Graph
from exactpgm.graphs.structure import skeleton
from exactpgm.models.equivalence import Targets
from exactpgm.models.model import ModelName
from exactpgm.options import STATEMENT_OBJECTIVES
from exactpgm.results.findings import EdgeFinding
from exactpgm.results.learnt import FORMAT_VERSION, Learnt
from exactpgm.scores.registry import SCORES

# What a file may have in these fields, where that is not what their annotations say.
_NARROWER = {
    "objective": Literal[(*STATEMENT_OBJECTIVES, *SCORES, "score")],
    "restrictions": dict,
    "mark": Literal[tuple(KINDS.values())],
    "sign": Literal[-1, 0, 1],
    "signs": tuple[Literal[-1, 0, 1], ...],
}


def format_result(result: Learnt) -> str:
    """JSON has no infinity, so a statistic that is not finite becomes null."""
    return _format(json.loads(json.dumps(result.to_dict()), parse_constant=lambda _: None))


def format_graph(graph: Graph, model: ModelName) -> str:
    """A bare graph object that also names its model."""
    return _format({"model": model, **graph.to_dict()})


def _format(fields: Mapping[str, Any]) -> str:
    """One field a line, so that two results can be compared by eye."""
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse(text: str) -> Learnt | tuple[Graph, ModelName | None]:
    """A result, or else a graph with its model if the text names one."""
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError("a number is too long, or lists are nested too deeply") from None
    if not isinstance(fields, dict) or not fields.keys() & {"nodes", "graph", "format"}:
        raise InputError('expected a result, or a graph with "nodes"')
    _check_version(fields.get("format", FORMAT_VERSION))
    if fields.keys() >= {"model", "objective", "engine", "status"}:
        known = (own for own in _kinds(Learnt).items() if own[0] in fields.keys() - {"run"})
        result = Learnt(**{name: _field(fields, name, kind) for name, kind in known})
        if not _is_edited(result):
            return result
    model = _field(fields, "model", ModelName | None)
    if "graph" in fields:
        return Graph.from_dict(fields["graph"]), model
    for name in fields.keys() & {"edges", "links", "arcs"}:
        raise InputError(f'"{name}" is not read; list edges under {", ".join(EDGE_KINDS)}')
    return Graph.from_dict(fields), model


def interventions_in(text: str) -> Targets:
    fields = {"interventions": [], **json.loads(text)}
    targets: Targets = _field(fields, "interventions", Targets)
    return targets


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f'"format" must be a version number, not {version!r}')
    if version > FORMAT_VERSION:
        raise InputError(
            f"the result has format {version}, and this exactpgm reads up to format "
            f"{FORMAT_VERSION}; upgrade exactpgm"
        )


def _is_edited(result: Learnt) -> bool:
    """Whether the graph was changed after saving, so that the rest no longer describes it."""
    graph, shown, determined = result.graph, result.equivalence_class, result.determined
    if graph is None:
        return False
    dags = result.dag_class
    if any(other and other.nodes != graph.nodes for other in (shown, determined, dags)):
        return True
    if result.edges and not _describes(result.edges, graph):
        return True
    return shown is not None and skeleton(shown) != skeleton(graph)


def _describes(edges: Sequence[EdgeFinding], graph: Graph) -> bool:
    pairs = {frozenset((edge.a, edge.b)) for edge in edges}
    turned = {(edge.b, edge.a) for edge in edges if edge.mark in ("->", "o->")}
    return pairs == set(map(frozenset, skeleton(graph))) and turned.isdisjoint(graph.directed)


def _field(fields: Mapping[str, Any], name: str, kind: Any) -> Any:
    try:
        return _converted(fields.get(name), kind)
    except (TypeError, OverflowError):
        raise InputError(f'"{name}" cannot be {json.dumps(fields[name])[:60]}') from None


def _converted(value: Any, kind: Any) -> Any:
    """The inverse of `plain`, by a field's annotation. Raises TypeError if it does not fit."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any or (value is None and NoneType in parts):
        return value
    if NoneType in parts:
        return _converted(value, parts[0])
    if kind is Graph:
        return Graph.from_dict(value)
    if origin is tuple:
        return tuple(_converted(item, parts[0]) for item in _converted(value, list))
    if origin is Mapping:
        return {key: _converted(item, parts[1]) for key, item in _converted(value, dict).items()}
    if hasattr(kind, "_fields"):
        given = _converted(value, dict)
        return kind(*(_converted(given.get(name), own) for name, own in _kinds(kind).items()))
    if origin is Literal:
        fits = type(value) is type(parts[0]) and value in parts
    elif kind is float:
        fits = type(value) in (int, float) and math.isfinite(value)
    else:
        fits = type(value) is kind
    if not fits:
        raise TypeError
    return value


@cache
def _kinds(record: type) -> dict[str, Any]:
    return {name: _NARROWER.get(name, kind) for name, kind in get_type_hints(record).items()}
