"""`graph` is the same member of its class, whichever one the search came to."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import Graph
from exactpgm.api.members import Members
from exactpgm.budget import Budget
from exactpgm.check import value_of
from exactpgm.engines.problem import Solution
from exactpgm.graphs.structure import skeleton
from exactpgm.models.equivalence import equivalent

MODELS = ["dag", "lwf", "mvr", "mag"]


def table(seed, is_curved=False):
    """A triangle with two tails, so that no arrow is compelled. The curve is from a to e."""
    rng = np.random.default_rng(seed)
    a, b, c, d, e = rng.normal(size=(5, 2000))
    b += a
    c += a - 2 * b
    d += c
    e += 2 * np.cos(2 * a) if is_curved else a
    return pd.DataFrame(np.column_stack([a, b, c, d, e]), columns=rng.permutation(list("abcde")))


@pytest.mark.parametrize("model", MODELS)
def test_round_off_does_not_choose_the_member(model):
    frame, rng = table(0), np.random.default_rng(1)
    shaken = (frame * (1 + 1e-13 * rng.normal(size=frame.shape)) for _ in range(6))
    graphs = {exactpgm.learn(own, model=model, seed=seed).graph for seed, own in enumerate(shaken)}
    assert len(graphs) == 1
    assert len(graphs.pop().directed) == 5


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["plain", "curve", "knowledge"])
@pytest.mark.parametrize("seed", range(3))
def test_members_that_tie_have_one_first(model, kind, seed):
    frame = table(seed, is_curved=kind == "curve")
    a, b, *_ = frame.columns
    result = exactpgm.learn(frame, model=model, require=f"{b}->{a}" if kind == "knowledge" else ())
    problem, pairs = result.run.problem, skeleton(result.graph)
    assert problem.table.is_curved == (kind == "curve")
    dags = {
        Graph("abcde", [sorted(pair, key=order.index) for pair in pairs])
        for order in permutations("abcde")
    }
    values = {dag: value_of(problem, dag) for dag in dags if equivalent(dag, result.graph, model)}
    tied = [dag for dag, value in values.items() if value and abs(value - result.value) < 1e-6]
    assert len(tied) > 1
    assert (len(tied) == len(values)) == (kind == "plain")
    members = Members(problem, result.restrictions, Budget())
    assert {members.first(Solution(dag, result.value)).graph for dag in tied} == {result.graph}


def test_a_cycle_of_lines_is_cut_in_one_way():
    """Any two neighbours of a chordless cycle can be the block, with the others as its parents."""
    precision = np.eye(4) - 0.4 * (np.roll(np.eye(4), 1, 0) + np.roll(np.eye(4), -1, 0))
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(4), np.linalg.inv(precision), 3000)
    result = exactpgm.learn(pd.DataFrame(rows, columns=list("abcd")))
    members = Members(result.run.problem, result.restrictions, Budget())
    for a, b, c, d in ("abcd", "bcda", "cdab", "dabc"):
        graph = Graph("abcd", [(a, b), (b, c), (a, d)], [(c, d)])
        assert members.first(Solution(graph, result.value)).graph == result.graph
