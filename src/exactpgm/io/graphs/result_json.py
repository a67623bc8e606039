"""Results and graphs as JSON. docs/reference/results.md describes the fields."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

from exactpgm.errors import InputError
from exactpgm.graphs.graph import EDGE_KINDS, KINDS, Graph
from exactpgm.graphs.structure import skeleton
from exactpgm.models.equivalence import Targets
from exactpgm.models.model import ModelName
from exactpgm.models.registry import MODELS
from exactpgm.options import STATEMENT_OBJECTIVES
from exactpgm.results.findings import Dependence, Direction, EdgeFinding, HiddenFactor, Lean, Shape
from exactpgm.results.learnt import FORMAT_VERSION, Learnt, RankedClass, Status
from exactpgm.scores.registry import SCORES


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
        known = (name for name in _FIELDS if name in fields)
        result = Learnt(**{name: _field(fields, name, _FIELDS[name]) for name in known})
        if not _is_edited(result):
            return result
    model = _field(fields, "model", _optional(_FIELDS["model"]))
    if "graph" in fields:
        return Graph.from_dict(fields["graph"]), model
    for name in fields.keys() & {"edges", "links", "arcs"}:
        raise InputError(f'"{name}" is not read; list edges under {", ".join(EDGE_KINDS)}')
    return Graph.from_dict(fields), model


def interventions_in(text: str) -> Targets:
    fields = {"interventions": [], **json.loads(text)}
    targets: Targets = _field(fields, "interventions", _FIELDS["interventions"])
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
    turned = {(edge.b, edge.a) for edge in edges if edge.mark in ("->", "o->")} & set(
        graph.directed
    )
    return pairs == set(map(frozenset, skeleton(graph))) and not turned


Convert = Callable[[Any], Any]


def _field(fields: Mapping[str, Any], name: str, convert: Convert) -> Any:
    try:
        return convert(fields.get(name))
    except (TypeError, OverflowError):
        raise InputError(f'"{name}" cannot be {json.dumps(fields[name])[:60]}') from None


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
_WORDS_BY_NAME = _such_that(
    lambda words: type(words) is dict and all(type(word) is str for word in words.values())
)


def _ranked_class(fields: Any) -> RankedClass:
    value, graph, representative = map(_of_type(dict)(fields).get, RankedClass._fields)
    return RankedClass(
        _optional(_NUMBER)(value), Graph.from_dict(graph), Graph.from_dict(representative)
    )


def _record(kind: Callable[..., Any], **parts: Convert) -> Convert:
    return lambda fields: kind(**{k: c(_of_type(dict)(fields).get(k)) for k, c in parts.items()})


_TEXT, _SIGN = _of_type(str), _such_that(lambda value: type(value) is int and abs(value) <= 1)
_EDGE = _record(
    EdgeFinding,
    a=_TEXT,
    mark=_such_that(lambda value: value in tuple(KINDS.values())),
    b=_TEXT,
    direction=_such_that(lambda value: value in get_args(Direction)),
    strength=_optional(_NUMBER),
    sign=_SIGN,
    gain=_optional(_NUMBER),
    lean=_optional(_such_that(lambda value: value in get_args(Lean))),
    support=_optional(_NUMBER),
    shape=_optional(_such_that(lambda value: value in get_args(Shape))),
    unconfounded=_optional(_of_type(bool)),
)
_DEPENDENCE = _record(
    Dependence,
    a=_TEXT,
    b=_TEXT,
    given=_each(_TEXT),
    strength=_NUMBER,
    sign=_SIGN,
    gain=_NUMBER,
    forbidden=_of_type(bool),
)
_FACTOR = _record(
    HiddenFactor, name=_TEXT, columns=_each(_TEXT), strengths=_each(_NUMBER), signs=_each(_SIGN)
)
_FIELDS: dict[str, Convert] = {
    "model": _such_that(lambda value: value in tuple(MODELS)),
    "objective": _such_that(lambda name: name in (*STATEMENT_OBJECTIVES, *SCORES, "score")),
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
    "columns": _WORDS_BY_NAME,
    "forms": _WORDS_BY_NAME,
    "interventions": _each(_each(_of_type(str))),
    "edges": _each(_EDGE),
    "dag_class": _optional(Graph.from_dict),
    "missed": _each(_DEPENDENCE),
    "top_levels": _WORDS_BY_NAME,
    "rows": _optional(_of_type(int)),
    "interrupted": _of_type(bool),
    "notes": _each(_of_type(str)),
    "statistics": _of_type(dict),
    "reading": _of_type(dict),
    "factors": _each(_FACTOR),
}
