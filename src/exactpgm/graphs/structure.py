"""Who reaches whom: components, ancestors and anterior sets."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.names import in_order

T = TypeVar("T")


def reachable(starts: Iterable[T], steps: Callable[[T], Iterable[T]]) -> set[T]:
    """The starts, and all that any number of steps leads to."""
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(steps(pending.pop())) - found
        found |= fresh
        pending.extend(fresh)
    return found


def ancestors(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The nodes, and all that reach them along arrows alone."""
    return reachable(nodes, graph.parents.__getitem__)


def anterior(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The nodes, and all that reach them along arrows and symmetric edges."""
    return reachable(nodes, lambda node: graph.parents[node] | graph.neighbours[node])


def components(graph: Graph) -> list[tuple[str, ...]]:
    """The pieces that symmetric edges connect. In a chain graph, parents come before children."""
    pieces = []
    seen: set[str] = set()
    for node in graph.nodes:
        if node not in seen:
            pieces.append(in_order(reachable([node], graph.neighbours.__getitem__)))
            seen.update(pieces[-1])
    return sorted(pieces, key=lambda piece: len(anterior(graph, piece)) - len(piece))


def skeleton(graph: Graph) -> tuple[Pair, ...]:
    """The adjacent pairs, in name order."""
    return Graph(graph.nodes, undirected=[(a, b) for a, _, b in graph.edges()]).undirected


def heads(graph: Graph) -> set[Pair]:
    """The pairs (a, b) whose edge has an arrowhead at b."""
    return {*graph.directed, *graph.bidirected, *((b, a) for a, b in graph.bidirected)}


def with_arrows(graph: Graph, arrows: Iterable[Pair]) -> Graph:
    """The graph's skeleton with just these arrowheads. An edge that has none is a line."""
    kept = set(arrows)
    return Graph(
        graph.nodes,
        directed=[(a, b) for a, b in kept if (b, a) not in kept],
        undirected=[(a, b) for a, _, b in graph.edges() if not {(a, b), (b, a)} & kept],
        bidirected=[(a, b) for a, b in kept if (b, a) in kept],
    )


def common_part(graphs: Sequence[Graph]) -> Graph:
    """The edges that all the graphs have, with the arrowheads that they all have."""
    pairs = set.intersection(*(set(skeleton(graph)) for graph in graphs))
    shared = set.intersection(*map(heads, graphs))
    return with_arrows(Graph(graphs[0].nodes, undirected=pairs), shared)
