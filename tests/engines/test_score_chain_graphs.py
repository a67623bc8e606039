from functools import cache

import numpy as np
import pytest

from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.engines.native import networks
from exactpgm.engines.native.score_chain_graphs import solve
from exactpgm.errors import InputError
from exactpgm.evidence.local_scores import TableScore
from exactpgm.graphs.equivalence import class_key
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge
from exactpgm.options import Options
from exactpgm.problem import Request, ScoreProblem
from tests.evidence.samples import table_of
from tests.evidence.score_tables import lettered
from tests.support.brute_force import Ranking, obeying
from tests.support.graph_space import graph_space
from tests.support.random_problems import random_knowledge


@cache
def arrow_masks(size):
    """Each chain graph's arrows as one integer, and which of the graphs are DAGs."""
    space = graph_space("lwf", size)
    bits = 1 << np.arange(size * size)
    return bits @ space.arrow.reshape(size * size, -1), ~space.symmetric.any(axis=(0, 1))


def brute_force(problem):
    """The scores of the classes in which a lawful chain graph can be directed into a scored DAG."""
    size = len(problem.names)
    space, (masks, is_dag) = graph_space("lwf", size), arrow_masks(size)
    lawful = obeying(problem.knowledge, space, problem.names)
    limits = [c for c in problem.knowledge if isinstance(c, AtMost) and c.node is None]
    discrete = np.array([bool(column.levels) for column in problem.source.data.columns])
    scored = is_dag & ~space.arrow[~discrete][:, discrete].any(axis=(0, 1))
    scored &= obeying(limits, space, problem.names)
    ranking = Ranking(ScoreProblem("dag", tuple(limits), problem.source))
    for rank, value in enumerate(ranking.values):
        arrows = ranking.space.arrow[..., ranking.members[rank]].ravel() @ (1 << np.arange(size**2))
        in_class = space.class_of == space.class_of[is_dag & (masks == arrows)]
        if (masks[in_class & lawful, None] & ~masks[in_class & scored] == 0).any():
            yield value


def assert_best(problem, request):
    outcome = solve(problem, request, Budget())
    expected = [value for _, value in zip(range(request.top), brute_force(problem), strict=False)]
    assert outcome.status == ("optimal" if expected else "infeasible")
    assert outcome.complete
    assert [value for _, value in outcome.solutions] == pytest.approx(expected, abs=1e-6, rel=0)
    assert len({class_key(graph, "lwf") for graph, _ in outcome.solutions}) == len(expected)
    for graph, value in outcome.solutions:
        verify(problem, graph, value)
    assert outcome.restrictions == {"max_block": 1}
    return outcome


@pytest.mark.parametrize("seed", range(120))
def test_the_best_classes_are_those_of_brute_force(seed):
    """Under any knowledge, for every kind of table."""
    rng = np.random.default_rng(seed)
    size = 5 if seed % 60 == 0 else 4
    arities = rng.choice([[0, 0], [2, 2], [0, 2]][seed % 7 % 3], size)
    source = TableScore(lettered(arities, 300, rng), rng.choice(["bic", "aic"]))
    problem = ScoreProblem("lwf", random_knowledge(rng, "lwf", size, most=4), source)
    assert_best(problem, Request(top=int(rng.choice([1, 1, 3]))))


def collider():
    """a -> c <- b, and c -> d."""
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 500))
    return TableScore(table_of({"a": a, "b": b, "c": a + b + c, "d": a + b + c + d}), "bic")


@pytest.mark.parametrize(
    "knowledge",
    [
        (),
        (Edge("c", "--", "d"),),
        (Edge("c", "->", "d", False), Edge("d", "->", "c", False)),
        (Ancestor("d", "c"),),
        (AtMost(0, "parents", "d"),),
    ],
)
def test_a_line_meets_knowledge_that_the_best_dag_breaks(knowledge):
    """Every DAG of the best class has c -> d, but a chain graph of it has c -- d."""
    outcome = assert_best(ScoreProblem("lwf", knowledge, collider()), Request(all_optimal=True))
    assert outcome.solutions[0].graph == Graph("abcd", ["ac", "bc"], ["cd"])


def test_a_limit_keeps_the_start_and_claims_no_proof(monkeypatch):
    """The bound is that of the DAGs that were not yet judged."""
    problem, budget = ScoreProblem("lwf", (Edge("a", "--", "c"),), collider()), Budget()
    solve_dags = networks.solve

    def solve_once(*arguments):
        outcome = solve_dags(*arguments)
        budget.interrupted = True
        return outcome

    monkeypatch.setattr(networks, "solve", solve_once)
    start = Graph("abcd", undirected=["ac"])
    outcome = solve(problem, Request(start=start), budget)
    assert (outcome.status, outcome.solutions[0].graph) == ("limit", start)
    assert outcome.bound > next(brute_force(problem))


def test_larger_blocks_are_refused():
    """They are not searched, so they must not seem to be."""
    with pytest.raises(InputError, match="--max-block above 1"):
        solve(ScoreProblem("lwf", (), collider()), Request(options=Options(max_block=2)), Budget())
