import math
from itertools import combinations

import numpy as np
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.pair_tests import edge_tests, separator
from tests.support.random_problems import random_graph
from tests.support.small_tables import collider_table


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr", "dag", "undirected"])
def test_separator(model):
    """The set separates any pair, once the edge between them, if there is one, is removed."""
    rng, symmetric = np.random.default_rng(0), "<->" if model == "mvr" else "--"
    for _ in range(40):
        graph = random_graph(rng, model, 7, rng.random())
        place = {node: place for place, piece in enumerate(components(graph)) for node in piece}
        for a, b in combinations(place, 2):
            given = separator(graph, model, a, symmetric if place[a] == place[b] else "->", b)
            kinds = (graph.directed, graph.undirected, graph.bidirected)
            apart = Graph(graph.nodes, *([e for e in edges if set(e) != {a, b}] for edges in kinds))
            assert exactpgm.separated(apart, model, a, b, given)


def test_statistic():
    """An edge is tested by the partial correlation given its head's other parents."""
    frame = collider_table()[["a", "b", "c"]]
    test = edge_tests(exactpgm.learn(frame), Budget())["b", "c"]
    precision = np.linalg.inv(frame[["b", "c", "a"]].cov())
    partial = precision[0, 1] / math.sqrt(precision[0, 0] * precision[1, 1])
    assert test.given == ("a",)
    assert test.statistic == pytest.approx(-len(frame) * math.log(1 - partial**2))
