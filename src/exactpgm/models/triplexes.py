"""Colliders with non-adjacent ends, which decide equivalence for DAGs, AMP and MVR graphs."""

from itertools import combinations

from exactpgm.graphs.graph import Graph
from exactpgm.names import in_order

Triplex = tuple[str, str, str]


def triplexes(graph: Graph) -> list[Triplex]:
    """Each (a, middle, b) with a before b and non-adjacent, one head at the middle and no tail."""
    heads = _heads(graph)
    return [
        (a, middle, b)
        for middle in graph.nodes
        for a, b in combinations(in_order(graph.adjacent[middle] - graph.children[middle]), 2)
        if b not in graph.adjacent[a] and (a in heads[middle] or b in heads[middle])
    ]


def triplex_arrows(graph: Graph) -> set[tuple[str, str]]:
    """The pairs (end, middle) of all triplexes, found without listing those."""
    heads, found = _heads(graph), set()
    for middle in graph.nodes:
        ends = graph.adjacent[middle] - graph.children[middle]
        for end in ends:
            partners = ends if end in heads[middle] else heads[middle]
            if len(partners & graph.adjacent[end]) < len(partners) - (end in partners):
                found.add((end, middle))
    return found


def _heads(graph: Graph) -> dict[str, frozenset[str]]:
    """The nodes whose edge has a head at each node."""
    heads = {node: set(parents) for node, parents in graph.parents.items()}
    for a, b in graph.bidirected:
        heads[a].add(b)
        heads[b].add(a)
    return {node: frozenset(others) for node, others in heads.items()}
