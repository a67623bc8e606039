"""Cluster constraints: in any set of nodes, some node takes no parent from the set.

They are redundant, but bound the cost far better than transitivity does. Useful ones are found by
ascent on the dual of their linear programme (Trösser, de Givry and Katsirelos 2021).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.engines.toulbar2.candidates import Candidates, Rows
from exactpgm.engines.toulbar2.network import Network

Cluster = tuple[int, ...]
_ROUNDS = 30
_PRICE_RANGE = 1000


class ClusterBound(NamedTuple):
    """A DAG costs at least `bound` plus the reduced costs of its rows."""

    bound: int
    reduced: NDArray[np.int64]
    prices: dict[Cluster, int]


def bound_by_clusters(candidates: Candidates, ceiling: int, budget: Budget) -> ClusterBound:
    """Raise prices greedily; then, since early prices block better ones, lower all and repeat."""
    reduced, prices = candidates.cost.copy(), dict[Cluster, int]()
    best = ClusterBound(0, reduced.copy(), {})
    sources: dict[Cluster, Rows] = {}
    for round_ in range(_ROUNDS):
        while cluster := _violated(candidates, reduced, budget):
            if cluster not in sources:
                sources[cluster] = np.flatnonzero(_sources(candidates, cluster))
            price = int(reduced[sources[cluster]].min(initial=2**53))
            reduced[sources[cluster]] -= price
            prices[cluster] = prices.get(cluster, 0) + price
            if sum(prices.values()) > ceiling:
                return ClusterBound(sum(prices.values()), reduced, prices)
        if sum(prices.values()) > best.bound:
            best = ClusterBound(sum(prices.values()), reduced.copy(), dict(prices))
        for cluster, price in list(prices.items()):
            refund = -(-price * (_ROUNDS - round_) // (2 * _ROUNDS))
            reduced[sources[cluster]] += refund
            prices[cluster] -= refund
    return best


def add_clusters(network: Network, candidates: Candidates, prices: dict[Cluster, int]) -> None:
    """Post the clusters that matter to the bound. toulbar2 derives its own prices for them."""
    least = max(prices.values(), default=0) // _PRICE_RANGE
    for cluster in sorted((cluster for cluster in prices if prices[cluster] > least), key=len):
        sources = _sources(candidates, cluster).astype(np.int64)
        network.at_least(1, {node: sources[candidates.rows_of(node)] for node in cluster})


def _sources(candidates: Candidates, cluster: Cluster) -> NDArray[np.bool_]:
    """The rows of the cluster's nodes that have no parent in it."""
    sources = np.zeros(len(candidates.child), dtype=bool)
    for rows in map(candidates.rows_of, cluster):
        sources[rows] = ~candidates.has[rows, list(cluster)].any(axis=1)
    return sources


def _violated(candidates: Candidates, reduced: NDArray[np.int64], budget: Budget) -> Cluster:
    """A minimal cluster that the rows of no reduced cost cannot satisfy, or none."""
    size = len(candidates.names)
    rows = np.flatnonzero(reduced == 0)
    masks = (
        int.from_bytes(row, "little") for row in np.packbits(candidates.has[rows], 1, "little")
    )
    free = [(1 << v, mask) for v, mask in zip(candidates.child[rows].tolist(), masks, strict=True)]

    def stuck(nodes: int) -> int:
        before = None
        while nodes != before:
            budget.check()
            before = nodes
            for child, parents in free:
                if not parents & nodes:
                    nodes &= ~child
        return nodes

    cluster = stuck((1 << size) - 1)
    for node in range(size):
        if cluster >> node & 1:
            cluster = stuck(cluster ^ 1 << node) or cluster
    return tuple(node for node in range(size) if cluster >> node & 1)
