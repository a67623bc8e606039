"""Markov equivalence classes, under every model."""

from collections.abc import Callable

from exactpgm.graphs.graph import Graph, Model
from exactpgm.graphs.structure import skeleton
from exactpgm.models import amp, dag, lwf, mvr
from exactpgm.models.triplexes import triplexes

_Indexed = tuple[tuple[int, ...], ...]
_REPRESENTATIVES: dict[Model, Callable[[Graph], Graph]] = {
    "lwf": lwf.largest_chain_graph,
    "amp": amp.essential_graph,
    "mvr": mvr.essential_graph,
    "dag": dag.cpdag,
    "undirected": lambda graph: graph,
}


def class_key(graph: Graph, model: Model) -> tuple[_Indexed, _Indexed]:
    """A value that graphs on the same nodes share exactly when they are equivalent.

    It holds the sorted skeleton, then the sorted arrows (tail, head) of complexes, or under AMP and
    MVR the sorted triplexes (a, middle, b), all by node index.
    """
    features = triplexes(graph) if model in ("amp", "mvr") else lwf.complex_arrows(graph)
    edges, marks = (
        tuple(sorted(tuple(graph.index[node] for node in item) for item in items))
        for items in (skeleton(graph), features)
    )
    return edges, marks


def tie_key(graph: Graph, model: Model) -> tuple[int, _Indexed, _Indexed]:
    """The order of tied classes: fewest edges first, then by `class_key`."""
    edges, marks = class_key(graph, model)
    return len(edges), edges, marks


def equivalent(first: Graph, second: Graph, model: Model) -> bool:
    """Whether the two graphs have the same separations."""
    return first.nodes == second.nodes and class_key(first, model) == class_key(second, model)


def representative(graph: Graph, model: Model) -> Graph:
    """The largest chain graph, essential graph or CPDAG of the graph's class."""
    return _REPRESENTATIVES[model](graph)
