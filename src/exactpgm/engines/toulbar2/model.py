"""The published model: parent sets P, edges E, and a transitive relation B with no B_ii.

As on the slides, E_i_j says that j is a parent of i, and B_i_j holds if j is an ancestor of i.
"""

from collections.abc import Mapping
from itertools import permutations, product

import numpy as np
from numpy.typing import ArrayLike

from exactpgm.budget import Budget
from exactpgm.engines.toulbar2.candidates import Candidates
from exactpgm.engines.toulbar2.network import IS_TRUE, Network
from exactpgm.graphs.graph import Graph

_Triple = tuple[int, int, int]
Pairs = Mapping[tuple[int, int], int]
# Estimates of what toulbar2 and the tables here take together.
_BYTES_PER_TRIPLE = 2000
_BYTES_PER_ENTRY = 32


def add_parent_sets(network: Network, candidates: Candidates, literal: bool) -> Pairs:
    """Add P, as the first variables, and E. Returns the variable of each arrow (tail, head).

    Unless `literal`, an arrow that no candidate has gets no variable.
    """
    nodes = range(len(candidates.names))
    network.budget.require_memory(
        2 * _BYTES_PER_ENTRY * candidates.has.size,
        "toulbar2's model",
        "lower --max-parents, or use --engine native",
    )
    for child in nodes:
        costs = candidates.cost[candidates.rows_of(child)]
        network.charge(network.variable(f"P_{child}", len(costs)), costs)
    arrows = {}
    for child, parent in permutations(nodes, 2):
        has = candidates.has[candidates.rows_of(child), parent]
        if literal or has.any():
            arrows[parent, child] = network.variable(f"E_{child}_{parent}")
            network.allow([child, arrows[parent, child]], np.column_stack([~has, has]))
    return arrows


def add_acyclicity(network: Network, arrows: Pairs, size: int, literal: bool, binary: bool) -> None:
    """Add B. If `binary`, it is part of a total order, and needs no ternary table."""
    network.budget.require_memory(
        _BYTES_PER_TRIPLE * size**3 * literal, "toulbar2's model", "leave --literal out"
    )
    every = ((i, k, j) for i, k, j in product(range(size), repeat=3) if i != k != j)
    triples = list(every) if literal else _eliminating(arrows, size, network.budget)
    pairs = sorted({pair for i, k, j in triples for pair in ((i, k), (k, j), (i, j))})
    before = {(j, i): network.variable(f"B_{i}_{j}") for j, i in pairs}
    for (j, i), variable in before.items():
        if i == j:
            network.forbid({variable: 1})
        elif (j, i) in arrows:
            network.forbid({arrows[j, i]: 1, variable: 0})
    if binary:
        _add_triple_orders(network, before, triples)
    else:
        for i, k, j in triples:
            network.forbid({before[i, k]: 1, before[k, j]: 1, before[i, j]: 0})


def exclude_class(network: Network, candidates: Candidates, arrows: Pairs, graph: Graph) -> None:
    """Rule out the DAGs that have the graph's skeleton and immoralities.

    In any other, some parent set does not fit the class, or some edge is missing.
    """
    joined, arrow = (
        np.array([[u in relatives[v] for u in graph.nodes] for v in graph.nodes])
        for relatives in (graph.adjacent, graph.parents)
    )
    apart = ~joined & ~np.eye(len(joined), dtype=bool)
    escapes: dict[int, ArrayLike] = {}
    for child in range(len(joined)):
        sets = candidates.has[candidates.rows_of(child)]
        fits = np.flatnonzero(~sets[:, ~joined[child]].any(axis=1))
        # Among neighbours, the immoralities agree exactly when their parents do.
        immoral = arrow[child] & (arrow[child] @ apart)
        fits = fits[((sets[fits] & (sets[fits] @ apart)) == immoral).all(axis=1)]
        escapes[child] = ~np.isin(np.arange(len(sets)), fits)
    for head, tail in np.argwhere(arrow).tolist():
        missing = network.variable(f"M_{len(network.names)}")
        escapes[missing] = IS_TRUE
        for pair in arrows.keys() & {(tail, head), (head, tail)}:
            network.forbid({missing: 1, arrows[pair]: 1})
    network.any_of(escapes)


def _add_triple_orders(network: Network, before: Pairs, triples: list[_Triple]) -> None:
    """A variable for the order of each triple, with which each B in it must agree."""
    orders = list(permutations(range(3)))
    for nodes in sorted({tuple(sorted(set(triple))) for triple in triples}):
        if len(nodes) == 2:
            network.forbid({before[i, j]: 1 for i, j in permutations(nodes)})
            continue
        variable = network.variable("O_" + "_".join(map(str, nodes)), len(orders))
        for a, b in permutations(range(3), 2):
            if (nodes[a], nodes[b]) in before:
                table = [[order[a] > order[b], order[a] < order[b]] for order in orders]
                network.allow([variable, before[nodes[a], nodes[b]]], table)


def _eliminating(arrows: Pairs, size: int, budget: Budget) -> list[_Triple]:
    """Enough triples to forbid every cycle: take the nodes out in turn, bridging each gap.

    A cycle through a node k leaves a shorter one through the bridge from i to j, and so on down to
    some B_ii. The node with the fewest bridges goes first.
    """
    linked = np.zeros((size, size), dtype=bool)
    for pair in arrows:
        linked[pair] = True
    left, triples = list(range(size)), list[_Triple]()
    while left:
        budget.check()
        bridges = linked.sum(axis=0) * linked.sum(axis=1)
        k = min(left, key=bridges.__getitem__)
        left.remove(k)
        needed = _BYTES_PER_TRIPLE * (len(triples) + int(bridges[k]))
        budget.require_memory(needed, "toulbar2's model", "use --engine native")
        for i, j in product(linked[:, k].nonzero()[0].tolist(), linked[k].nonzero()[0].tolist()):
            triples.append((i, k, j))
            linked[i, j] = i != j
        linked[k] = linked[:, k] = False
    return triples
