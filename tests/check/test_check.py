from dataclasses import replace

import numpy as np
import pytest

from exactpgm.check import value_of, verify
from exactpgm.check.knowledge import broken
from exactpgm.errors import CheckError
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Edge
from tests.support import random_problems
from tests.support.brute_force import Ranking, obeying
from tests.support.graph_space import graph_space
from tests.support.random_problems import MODELS, letters, random_knowledge


@pytest.mark.parametrize("model", MODELS)
def test_knowledge_agrees_with_brute_force(model):
    """Every kind of constraint accepts and rejects the same graphs."""
    space, names, rng = graph_space(model, 4), letters(4), np.random.default_rng(0)
    for _ in range(80):
        knowledge = random_knowledge(rng, model, 4, most=1)
        expected = obeying(knowledge, space, names)
        for number in rng.integers(space.count, size=12):
            assert expected[number] == (not broken(knowledge, space.graph(number, names), model))


@pytest.mark.parametrize("model", [*MODELS, "scores"])
def test_values_agree_with_brute_force(model):
    """Moralisation, or looking scores up, gives the values that the ranking has."""
    rng = np.random.default_rng(1)
    for objective in ["weight", "indep", "edge"] * 3:
        if model == "scores":
            problem = random_problems.random_score_problem(rng, 4)
        else:
            problem = random_problems.random_statement_problem(rng, model, 4, objective)
        ranking = Ranking(problem)
        for rank, value in enumerate(ranking.values[:20]):
            assert value_of(problem, ranking.graph(rank)) == pytest.approx(value)


def test_wrong_answers_are_rejected():
    """A wrong value, a cycle, other nodes, a broken constraint or a broken hard statement."""
    statements = random_problems.all_statements("abc")
    problem = random_problems.StatementProblem("lwf", (), statements)
    line = Graph("abc", undirected=[("a", "b")])
    verify(problem, line, 2)
    for changed, graph, value, cause in [
        (problem, line, 1, "it has 2"),
        (problem, Graph("abc", [("a", "b")], [("b", "c"), ("a", "c")]), 6, "cycle"),
        (problem, Graph("ab"), 0, "variables"),
        (replace(problem, knowledge=(Edge("a", "->", "b"),)), line, 2, "require a -> b"),
        (replace(problem, statements=replace(statements, hard=~statements.hard)), line, 2, "ruled"),
    ]:
        with pytest.raises(CheckError, match=cause):
            verify(changed, graph, value)
