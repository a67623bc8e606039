"""Multivariate regression chain graphs. A class is shown by the arrowheads that it shares."""

from collections.abc import Set
from itertools import combinations

from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import heads, with_arrows
from exactpgm.models.model import Model
from exactpgm.models.steps import by_edge
from exactpgm.models.triplexes import triplex_arrows, triplexes


def essential_graph(graph: Graph, given: Set[Pair] = frozenset()) -> Graph:
    """Start from the triplexes and the heads given, and add those forced (Sonntag and Peña 2015).

    The result can hold lines, for edges with no shared head, so it need not be in the class.
    """
    adjacent = graph.adjacent
    heads_at: dict[str, set[str]] = {node: set() for node in graph.nodes}
    for end, middle in triplex_arrows(graph) | given:
        heads_at[middle].add(end)

    def is_forced(a: str, b: str) -> bool:
        avoids_collider = b not in heads_at[a] and not heads_at[a] <= adjacent[b]
        avoids_cycle = any(a in heads_at[c] for c in heads_at[b])
        return (avoids_collider or avoids_cycle) or any(
            d not in adjacent[c] and not {c, d} <= heads_at[a]
            for c, d in combinations(heads_at[b] & adjacent[a], 2)
        )

    # Only heads that this member has can be shared by all.
    open_ends = {(a, b) for a, b in heads(graph) if a not in heads_at[b]}
    pending = open_ends
    while forced := [(a, b) for a, b in pending if is_forced(a, b)]:
        for a, b in forced:
            heads_at[b].add(a)
        open_ends.difference_update(forced)
        # A new head bears only on the ends around its node, and on those that close a triangle.
        around = {(b, c) for b in {b for _, b in forced} for c in adjacent[b]}
        closing = {(a, c) for a, b in forced for c in adjacent[a] & adjacent[b]}
        pending = open_ends & (around | {(c, b) for b, c in around} | closing)
    return with_arrows(graph, ((a, b) for b, tails in heads_at.items() for a in tails))


def _separator(graph: Graph, a: str, symbol: str, b: str) -> frozenset[str]:
    return graph.parents[b] | graph.parents[a] if symbol == "<->" else graph.parents[b]


MVR = Model(
    name="mvr",
    title="MVR chain graph",
    edges=("->", "<->"),
    class_edges=("->", "<->", "--"),
    steps=by_edge,
    class_features=triplexes,
    representative=essential_graph,
    separator=_separator,
    line_meaning="direction not determined",
)
