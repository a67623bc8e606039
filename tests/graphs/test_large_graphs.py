"""Graphs of thousands of nodes, in shapes on which a quadratic or recursive routine would stall."""

import networkx as nx
import numpy as np
import pytest

from exactpgm.check.limits import verify_limits
from exactpgm.errors import CheckError
from exactpgm.graphs.arrangements import Limits, pieces_within
from exactpgm.graphs.blocks import blocks
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.models.dag import cpdag, extension
from exactpgm.models.equivalence import equivalent
from exactpgm.models.lwf import complexes, equivalent_dag, largest_chain_graph
from exactpgm.models.validity import why_invalid

SIZE = 3000
NAMES = [f"v{place}" for place in np.random.default_rng(0).permutation(SIZE)]
_EARLIER = np.random.default_rng(1).integers(np.arange(1, SIZE), size=(2, SIZE - 1))
DAGS = {
    "sparse": {(u, v) for row in _EARLIER.tolist() for v, u in enumerate(row, 1)},
    "collider and path": [(0, 2), *((v, v + 1) for v in range(1, SIZE - 1))],
    "star": [(0, v) for v in range(1, SIZE)],
}


def named(pairs):
    return [(NAMES[u], NAMES[v]) for u, v in pairs]


@pytest.mark.parametrize("arrows", DAGS.values(), ids=list(DAGS))
def test_a_dag_goes_through_every_routine(arrows):
    dag = Graph(NAMES, named(arrows))
    member, largest = extension(cpdag(dag)), largest_chain_graph(dag)
    assert why_invalid(dag, "dag") is why_invalid(largest, "lwf") is None
    assert nx.is_directed_acyclic_graph(nx.DiGraph(member.directed))
    assert cpdag(member) == cpdag(dag) and equivalent(equivalent_dag(largest), dag, "dag")
    assert (
        len(blocks(largest)) == len(pieces_within(largest, Limits(1, 2, 2), set(), set())) == SIZE
    )
    verify_limits(largest, {"max_block": 1, "max_parents": 2})
    place = {node: place for place, (node,) in enumerate(components(dag))}
    assert all(place[a] < place[b] for a, b in dag.directed)


def test_a_long_cycle_and_a_long_complex():
    path = named((v, v + 1) for v in range(1, SIZE - 2))
    closed = Graph(NAMES, named([(SIZE - 2, 1)]), path)
    assert "lies on a cycle" in why_invalid(closed, "lwf")
    graph = Graph(NAMES, named([(0, 1), (SIZE - 1, SIZE - 2)]), path)
    assert complexes(graph) in ([tuple(NAMES)], [tuple(reversed(NAMES))])


def test_many_blocks_in_one_component():
    steps = ((0, 1), (0, 2), (1, 3), (2, 3))
    squares = [(v + a, v + b) for v in range(0, 300, 3) for a, b in steps]
    graph = Graph(NAMES, undirected=named(squares))
    for found in (blocks(graph), pieces_within(graph, Limits(3, 3, 3), set(), set())):
        assert sum(len(block.nodes) > 1 for block in found) == len(squares) // 4
    verify_limits(graph, {"max_block": 2})
    with pytest.raises(CheckError):
        verify_limits(graph, {"max_block": 1})
