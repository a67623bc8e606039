"""Who reaches whom: components, ancestors and anterior sets."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from exactpgm.graphs.graph import ENDS, End, Graph, Pair, mirrored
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


def shortest_path(start: T, end: T, steps: Callable[[T], Iterable[T]]) -> tuple[T, ...]:
    """Of those that tie, the one with the earliest steps. Empty if there is none."""
    paths: dict[T, tuple[T, ...]] = {start: (start,)}
    for node in (pending := [start]):
        if end in paths:
            break
        for other in steps(node):
            if other not in paths:
                paths[other] = (*paths[node], other)
                pending.append(other)
    return paths.get(end, ())


def ancestors(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The nodes, and all that reach them along arrows alone."""
    return reachable(nodes, graph.parents.__getitem__)


def anterior(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The nodes, and all that reach them along arrows and symmetric edges."""
    return reachable(nodes, lambda node: graph.parents[node] | graph.neighbours[node])


def strong_components(
    nodes: Iterable[T], forwards: Callable[[T], Iterable[T]], backwards: Callable[[T], Iterable[T]]
) -> list[list[T]]:
    """The sets of nodes that all reach each other, each before those that it reaches (Kosaraju)."""
    finished: list[T] = []
    unplaced: set[T] = set()
    for root in nodes:
        if root in unplaced:
            continue
        unplaced.add(root)
        path = [(root, iter(forwards(root)))]
        while path:
            for other in path[-1][1]:
                if other not in unplaced:
                    unplaced.add(other)
                    path.append((other, iter(forwards(other))))
                    break
            else:
                finished.append(path.pop()[0])
    found = []
    for root in reversed(finished):
        if root in unplaced:
            unplaced.remove(root)
            found.append(members := [root])
            for member in members:
                fresh = unplaced.intersection(backwards(member))
                unplaced -= fresh
                members += fresh
    return found


def arrow_on_cycle(graph: Graph, symmetric_too: bool = True) -> Pair | None:
    """The first arrow on a cycle that follows arrows forwards, and perhaps symmetric edges."""
    return next(arrows_on_cycles(graph, symmetric_too), None)


def arrows_on_cycles(graph: Graph, symmetric_too: bool = True) -> Iterator[Pair]:
    groups = _groups(graph, symmetric_too)
    group_of = {node: place for place, group in enumerate(groups) for node in group}
    return ((a, b) for a, b in graph.directed if group_of[a] == group_of[b])


def gathered(
    graph: Graph, bits: Mapping[str, int] | None = None, from_later: bool = False
) -> dict[str, int]:
    """For each node, the union of the bits of its anterior set, or of the nodes whose it is in.

    By default a node has the bit of its index.
    """
    groups = _groups(graph, symmetric_too=True)
    sources = graph.children if from_later else graph.parents
    found: dict[str, int] = {}
    for group in reversed(groups) if from_later else groups:
        union = 0
        for node in group:
            union |= 1 << graph.index[node] if bits is None else bits.get(node, 0)
            for source in sources[node]:
                union |= found.get(source, 0)
        found.update(dict.fromkeys(group, union))
    return found


def _groups(graph: Graph, symmetric_too: bool) -> list[list[str]]:
    later, earlier = graph.children, graph.parents
    if symmetric_too and (graph.undirected or graph.bidirected):
        later = {node: later[node] | graph.neighbours[node] for node in graph.nodes}
        earlier = {node: earlier[node] | graph.neighbours[node] for node in graph.nodes}
    return strong_components(graph.nodes, later.__getitem__, earlier.__getitem__)


def linked_blocks(graph: Graph) -> list[tuple[list[str], set[str]]]:
    """The sets of several nodes that are anterior to each other, each with its other parents."""
    groups = (group for group in _groups(graph, symmetric_too=True) if len(group) > 1)
    return [(own, {u for v in own for u in graph.parents[v]} - set(own)) for own in groups]


def components(graph: Graph) -> list[tuple[str, ...]]:
    """The pieces that symmetric edges connect. In a chain graph, parents come before children."""
    pieces = []
    seen: set[str] = set()
    for node in graph.nodes:
        if node not in seen:
            pieces.append(in_order(reachable([node], graph.neighbours.__getitem__)))
            seen.update(pieces[-1])
    before = gathered(graph)
    return sorted(pieces, key=lambda piece: before[piece[0]].bit_count() - len(piece))


def skeleton(graph: Graph) -> tuple[Pair, ...]:
    """The adjacent pairs, in name order."""
    index, nodes = graph.index, graph.nodes
    places = sorted(sorted((index[a], index[b])) for a, _, b in graph.edges())
    return tuple((nodes[a], nodes[b]) for a, b in places)


def heads(graph: Graph) -> set[Pair]:
    """The pairs (a, b) whose edge has an arrowhead at b."""
    at_second = {(a, b) for a, symbol, b in graph.edges() if ENDS[symbol][1] == "head"}
    return at_second | {(b, a) for a, b in graph.bidirected}


def with_arrows(graph: Graph, arrows: Iterable[Pair]) -> Graph:
    """The graph's skeleton with just these arrowheads. An edge that has none is a line."""
    kept = set(arrows)
    return Graph(
        graph.nodes,
        directed=[(a, b) for a, b in kept if (b, a) not in kept],
        undirected=[(a, b) for a, _, b in graph.edges() if not {(a, b), (b, a)} & kept],
        bidirected=[(a, b) for a, b in kept if (b, a) in kept],
    )


def with_ends(graph: Graph, marks: Mapping[Pair, End]) -> Graph:
    """The graph's skeleton, where the edge between a and b has `marks[a, b]` at b."""
    symbols = {ends[::-1]: mirrored(symbol) for symbol, ends in ENDS.items()}
    symbols |= {ends: symbol for symbol, ends in ENDS.items()}
    edges = ((a, symbols[marks[b, a], marks[a, b]], b) for a, _, b in graph.edges())
    return Graph.from_edges(graph.nodes, edges)


def common_ends(graphs: Sequence[Graph]) -> Graph:
    """The edges that all the graphs have, with a circle at each end where they differ."""
    pairs = set.intersection(*(set(skeleton(graph)) for graph in graphs))
    marks: dict[Pair, End] = {}
    for a, b in (*pairs, *(pair[::-1] for pair in pairs)):
        found = {graph.ends[a][b][1] for graph in graphs}
        marks[a, b] = found.pop() if len(found) == 1 else "circle"
    return with_ends(Graph(graphs[0].nodes, undirected=pairs), marks)


def common_part(graphs: Sequence[Graph]) -> Graph:
    """The edges that all the graphs have, with the arrowheads that they all have."""
    pairs = set.intersection(*(set(skeleton(graph)) for graph in graphs))
    shared = set.intersection(*map(heads, graphs))
    return with_arrows(Graph(graphs[0].nodes, undirected=pairs), shared)


def marks_of(graph: Graph) -> dict[Pair, str]:
    """Each edge's symbol, read along its pair of nodes in name order: <- for a reversed arrow."""
    return dict(
        ((a, b), symbol) if graph.index[a] < graph.index[b] else ((b, a), mirrored(symbol))
        for a, symbol, b in graph.edges()
    )
