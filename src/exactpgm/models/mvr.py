"""The essential graph of an MVR chain graph: the arrowheads that its whole class shares."""

from itertools import combinations

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import heads, with_arrows
from exactpgm.models.triplexes import triplex_arrows


def essential_graph(graph: Graph) -> Graph:
    """Start from the triplexes and add the heads that they force (Sonntag and Peña 2015).

    The result can hold lines, for edges with no shared head, so it need not be in the class.
    """
    adjacent = graph.adjacent
    heads_at: dict[str, set[str]] = {node: set() for node in graph.nodes}
    for end, middle in triplex_arrows(graph):
        heads_at[middle].add(end)

    def is_forced(a: str, b: str) -> bool:
        avoids_collider = b not in heads_at[a] and not heads_at[a] <= adjacent[b]
        avoids_cycle = any(a in heads_at[c] for c in heads_at[b])
        return (avoids_collider or avoids_cycle) or any(
            d not in adjacent[c] and not {c, d} <= heads_at[a]
            for c, d in combinations(heads_at[b] & adjacent[a], 2)
        )

    # Only heads that this member has can be shared by all.
    open_ends = heads(graph)
    while forced := [(a, b) for a, b in open_ends if a not in heads_at[b] and is_forced(a, b)]:
        for a, b in forced:
            heads_at[b].add(a)
    return with_arrows(graph, ((a, b) for b, tails in heads_at.items() for a in tails))
