"""Markov equivalence classes, under every model."""

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import skeleton
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named

_Indexed = tuple[tuple[int, ...], ...]


def class_key(graph: Graph, model: ModelName) -> tuple[_Indexed, _Indexed]:
    """A value that graphs on the same nodes share exactly when they are equivalent.

    It holds the sorted skeleton, then the model's sorted `class_features`, all by node index.
    """
    features = model_named(model).class_features(graph)
    edges, marks = (
        tuple(sorted(tuple(graph.index[node] for node in item) for item in items))
        for items in (skeleton(graph), features)
    )
    return edges, marks


def tie_key(graph: Graph, model: ModelName) -> tuple[int, _Indexed, _Indexed]:
    """The order of tied classes: fewest edges first, then by `class_key`."""
    edges, marks = class_key(graph, model)
    return len(edges), edges, marks


def equivalent(first: Graph, second: Graph, model: ModelName) -> bool:
    """Whether the two graphs have the same separations."""
    return class_key(first, model) == class_key(second, model) and first.nodes == second.nodes


def representative(graph: Graph, model: ModelName) -> Graph:
    """The largest chain graph, essential graph or CPDAG of the graph's class."""
    return model_named(model).representative(graph)
