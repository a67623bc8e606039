"""Maximal ancestral graphs: what a DAG says of some of its variables, when the others are hidden.

An arrow a -> b says that a is an ancestor of b, and a <-> b that neither is one of the other. Some
separator of x and y holds a set exactly when no path of colliders joins them among the ancestors
of the two and the set (Richardson and Spirtes 2002). That decides maximality and equivalence.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import combinations

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import ancestors, arrow_on_cycle, components, gathered, reachable
from exactpgm.models.model import Model
from exactpgm.models.pag import partial_graph
from exactpgm.models.steps import by_edge
from exactpgm.names import in_order


def why_no_mag(graph: Graph) -> str | None:
    if arrow := arrow_on_cycle(graph, symmetric_too=False):
        return f"the arrow {arrow[0]} -> {arrow[1]} lies on a cycle"
    above = cache(lambda node: ancestors(graph, [node]))
    for pair in graph.bidirected:
        for a, b in (pair, pair[::-1]):
            if a in above(b):
                return f"{a} is an ancestor of {b}, so the two cannot be joined by <->"
    for district in components(graph):
        for x, y in combinations(district, 2):
            if y not in graph.adjacent[x] and _collide(graph, x, y, above(x) | above(y)):
                return f"no set separates {x} from {y}, so they must be adjacent"
    return None


def excluded_middles(graph: Graph) -> Iterator[tuple[str, str, str]]:
    """Each (x, v, y) with x before y and non-adjacent, and v beside one and in no separator.

    They tell the colliders among unshielded triples and at the ends of discriminating paths.
    """
    above = cache(lambda node: ancestors(graph, [node]))
    for x, y in _pairs_with_colliders(graph):
        for v in graph.adjacent[x] | graph.adjacent[y]:
            if _collide(graph, x, y, above(x) | above(y) | above(v)):
                yield x, v, y


def _blanket(graph: Graph, node: str, within: Set[str]) -> set[str]:
    """The node, those that it reaches by bidirected edges within a set, and their parents."""
    district = reachable([node], lambda other: graph.neighbours[other] & within)
    return district.union(*(graph.parents[other] for other in district))


def margin(dag: Graph, hidden: Iterable[str]) -> Graph:
    """The MAG that has the DAG's separations and ancestry among the nodes that are not hidden."""
    unseen = frozenset(hidden)
    seen = [node for node in dag.nodes if node not in unseen]
    # Each node, with the hidden ones that reach it through hidden ones alone.
    own = {v: reachable([v], lambda u: dag.parents[u] & unseen) for v in seen}
    above = {v: ancestors(dag, [v]) - unseen for v in seen}
    arrows = {(u, v) for v in seen for w in own[v] for u in dag.parents[w] - unseen}
    confounded = [(a, b) for a, b in combinations(seen, 2) if own[a] & own[b]]
    parents = Graph(seen, arrows).parents
    spouses = Graph(seen, bidirected=confounded).neighbours
    edges = [
        (a, "->" if a in above[b] else "<-" if b in above[a] else "<->", b)
        for a, b in combinations(seen, 2)
        if _joined(parents, spouses, a, b, above[a] | above[b])
    ]
    return Graph.from_edges(seen, edges)


def covering_dag(graph: Graph) -> Graph:
    """A DAG with no independence that the graph lacks: each node on its earlier blanket."""
    anterior, above = gathered(graph), gathered(Graph(graph.nodes, graph.directed))
    before: set[str] = set()
    arrows = []
    for v in sorted(graph.nodes, key=lambda v: (anterior[v].bit_count(), above[v].bit_count())):
        before.add(v)
        arrows += [(u, v) for u in _blanket(graph, v, before) - {v}]
    return Graph(graph.nodes, arrows)


def _pairs_with_colliders(graph: Graph) -> set[Pair]:
    """The non-adjacent pairs that some path of colliders may join."""
    return {
        (x, y)
        for district in components(graph)
        for x, y in combinations(in_order(_blanket(graph, district[0], set(district))), 2)
        if y not in graph.adjacent[x]
    }


def _collide(graph: Graph, x: str, y: str, within: Set[str]) -> bool:
    return _joined(graph.parents, graph.neighbours, x, y, within)


def _joined(
    parents: Mapping[str, Set[str]],
    spouses: Mapping[str, Set[str]],
    x: str,
    y: str,
    within: Set[str],
) -> bool:
    """Whether an edge or a path of colliders joins x and y in a set that holds them."""
    starts = [v for v in within if v == x or x in parents[v]]
    return any(v == y or y in parents[v] for v in reachable(starts, lambda v: spouses[v] & within))


def _separator(graph: Graph, a: str, symbol: str, b: str) -> set[str]:
    """The blanket, among the ancestors of the two, of one that is no ancestor of the other."""
    first, last = (b, a) if b in ancestors(graph, [a]) else (a, b)
    return _blanket(graph, last, ancestors(graph, [a, b]) - {first})


MAG = Model(
    name="mag",
    title="maximal ancestral graph",
    edges=("->", "<->"),
    class_edges=("->", "<->", "o->", "o-o"),
    why_invalid=why_no_mag,
    steps=by_edge,
    class_features=excluded_middles,
    representative=partial_graph,
    separator=_separator,
    line_meaning="not determined",
    is_ancestral=True,
)
