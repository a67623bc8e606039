"""Markov equivalence classes, under every model.

Experiments make them finer. An arrow cannot be reversed if some experiment sets one of its ends and
not the other (Hauser and Bühlmann 2012). `targets` are sets of variables that were set together.
"""

from collections.abc import Iterable

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import skeleton
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named

Targets = tuple[tuple[str, ...], ...]
_Indexed = tuple[tuple[int, ...], ...]


def cut_arrows(graph: Graph, targets: Targets) -> list[Pair]:
    """The arrows that have just one end in some target."""
    regimes = regimes_of(graph.nodes, targets)
    return [(a, b) for a, b in graph.directed if regimes[a] != regimes[b]]


def regimes_of(nodes: Iterable[str], targets: Targets) -> dict[str, int]:
    """A number for each node, which it shares with those that are in the same targets."""
    numbers: dict[tuple[bool, ...], int] = {}
    sets = list(map(set, targets))
    return {v: numbers.setdefault(tuple(v in own for own in sets), len(numbers)) for v in nodes}


def class_key(graph: Graph, model: ModelName, targets: Targets = ()) -> tuple[_Indexed, _Indexed]:
    """A value that graphs on the same nodes share exactly when they are equivalent.

    It holds the sorted skeleton, then the model's sorted `class_features`, all by node index.
    """
    features = {
        *model_named(model).class_features(graph),
        *(cut_arrows(graph, targets) if targets else ()),
    }
    edges, marks = (
        tuple(sorted(tuple(graph.index[node] for node in item) for item in items))
        for items in (skeleton(graph), features)
    )
    return edges, marks


def tie_key(
    graph: Graph, model: ModelName, targets: Targets = ()
) -> tuple[int, _Indexed, _Indexed]:
    """The order of tied classes: fewest edges first, then by `class_key`."""
    edges, marks = class_key(graph, model, targets)
    return len(edges), edges, marks


def equivalent(first: Graph, second: Graph, model: ModelName, targets: Targets = ()) -> bool:
    """Whether the two graphs have the same separations."""
    is_alike = class_key(first, model, targets) == class_key(second, model, targets)
    return is_alike and first.nodes == second.nodes


def representative(graph: Graph, model: ModelName, targets: Targets = ()) -> Graph:
    """The largest chain graph, essential graph or CPDAG of the graph's class."""
    if not (targets and graph.directed):
        return model_named(model).representative(graph)
    # With one more parent for the nodes of each regime, every cut arrow is in an immorality.
    prefix = "#" * (1 + max(map(len, graph.nodes)))
    context = [(f"{prefix}{regime}", v) for v, regime in regimes_of(graph.nodes, targets).items()]
    nodes = {*graph.nodes, *(parent for parent, _ in context)}
    wider = Graph(nodes, [*graph.directed, *context], graph.undirected, graph.bidirected)
    edges = model_named(model).representative(wider).edges()
    return Graph.from_edges(graph.nodes, (e for e in edges if {e[0], e[2]} <= graph.index.keys()))
