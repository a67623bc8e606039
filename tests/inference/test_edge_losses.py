import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.graphs.graph import Graph
from exactpgm.inference.contradictions import MOST_PER_PAIR, heaviest_contradictions
from exactpgm.inference.edge_losses import removal_losses
from tests.support.random_problems import random_graph, random_statement_problem
from tests.support.small_tables import collider_table


def scored_chain_graph(frame):
    """A result whose graph is no DAG's equivalent, and has an edge that the knowledge demands."""
    graph = Graph("abcde", [("a", "c"), ("b", "d")], [("c", "d"), ("d", "e")])
    learnt = exactpgm.learn(frame, model="dag", objective="bic", require="d~e")
    run = replace(learnt.run, problem=replace(learnt.run.problem, model="lwf"))
    value = exactpgm.score(frame, graph, model="lwf", objective="bic").value
    return replace(learnt, model="lwf", graph=graph, value=value, run=run)


@pytest.mark.parametrize(
    "learn",
    [
        partial(exactpgm.learn, require="a~e"),
        partial(exactpgm.learn, require="a~e", objective="weight"),
        partial(exactpgm.learn, model="dag"),
        scored_chain_graph,
    ],
)
def test_loss_is_the_change_in_the_objective(learn):
    """Each loss is what `score` says of the graph without that edge, and without knowledge."""
    frame = collider_table()
    result = learn(frame)
    graph, losses = result.graph, removal_losses(result, Budget())
    assert len(losses) == len(graph.edges()) >= 3
    for pair, loss in losses.items():
        kept = ([e for e in edges if e != pair] for edges in (graph.directed, graph.undirected))
        smaller = Graph(graph.nodes, *kept)
        value = exactpgm.score(frame, smaller, model=result.model, objective=result.objective).value
        assert loss == pytest.approx((value - result.value) * (1 if result.minimised else -1))


def test_hard_statements():
    """An edge that a hard dependence needs has an infinite loss."""
    losses = removal_losses(exactpgm.learn(collider_table(), objective="edge"), Budget())
    assert list(losses.values()) == [math.inf] * 3


def test_pruned_scores(tmp_path):
    """Where a file lacks the smaller parent set, its best listed subset stands in."""
    path = tmp_path / "scores.jkl"
    path.write_text("3\na 1\n-1 0\nb 1\n-1 0\nc 3\n-2 2 a b\n-5 1 a\n-9 0\n")
    assert removal_losses(exactpgm.learn(path), Budget()) == {("a", "c"): 7, ("b", "c"): 3}


def test_contradictions():
    """The listed statements are contradicted, heaviest first, and few for any one pair."""
    rng = np.random.default_rng(1)
    problem, graph = random_statement_problem(rng, "lwf", 5), random_graph(rng, "lwf", 5)
    statements, names = problem.statements, problem.names
    wrong = [
        statements.weight[row]
        for row, (x, y, bits) in enumerate(
            zip(statements.x, statements.y, statements.given, strict=True)
        )
        if statements.independent[row]
        != exactpgm.separated(
            graph, "lwf", names[x], names[y], [v for i, v in enumerate(names) if int(bits) >> i & 1]
        )
    ]
    listed, count = heaviest_contradictions(problem, graph, 12)
    assert (count, len(listed), listed[0].weight) == (len(wrong), 12, max(wrong))
    assert [each.weight for each in listed] == sorted((e.weight for e in listed), reverse=True)
    for x, y, given, independent, _ in listed:
        assert exactpgm.separated(graph, "lwf", x, y, given) != independent
        assert sum(each[:2] == (x, y) for each in listed) <= MOST_PER_PAIR
