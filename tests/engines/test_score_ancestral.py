"""Ancestral graphs by score: the fit of a district, the search, and its proof."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from exactpgm.budget import Budget
from exactpgm.check import value_of, verify
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.scores.ancestral.local_search import LocalSearch
from exactpgm.engines.scores.driver import solve
from exactpgm.engines.scores.effort import COUNTED
from exactpgm.engines.scores.scope import Scope
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge, Separation
from exactpgm.knowledge.rules import coded
from exactpgm.models.equivalence import class_key
from exactpgm.options import Options
from exactpgm.scores.posterior.districts import district_score
from tests.engines.ancestral_problems import (
    best_classes,
    chain_of_confounders,
    confounded,
    source_of,
)
from tests.support.graph_space import graph_space
from tests.support.random_problems import random_knowledge

pytestmark = pytest.mark.compiled
# Only the proof is left to find the best graph.
NO_CLIMBING = COUNTED._replace(order_share=0, last_searches=0)


@cache
def four_columns(number):
    """Straight tables, then one with a column of four unordered levels, and one with a curve."""
    frame = confounded(number, 4, hidden=0.5) if number < 4 else chain_of_confounders()
    if number == 4:
        frame["b"] = (frame.b > 0).astype(str) + (frame.a + frame.b % 1 > 0.5).astype(str)
    if number == 5:
        frame["d"] += frame.a**2
    return source_of(frame)


def test_the_tables_have_the_forms_that_they_are_meant_to():
    assert max(four_columns(4).encoding.widths) == 3 and four_columns(5).is_curved


@pytest.mark.parametrize("number", range(6))
def test_the_checker_gives_each_graph_the_engine_s_score(number):
    source, space = four_columns(number), graph_space("mag", 4)
    problem, score = ScoreProblem("mag", (), source), district_score(source)
    for each in np.random.default_rng(number).choice(space.count, 15):
        graph = space.graph(each, source.names)
        assert score.of(coded(graph)) == pytest.approx(value_of(problem, graph), abs=1e-6, rel=0)


@pytest.mark.parametrize("seed", range(6))
def test_a_district_has_the_likelihood_that_a_general_optimiser_finds(seed):
    source, space = four_columns(seed % 4), graph_space("mag", 4)
    large = np.flatnonzero(space.symmetric.sum(axis=(0, 1)) >= 4)
    number = np.random.default_rng(seed).choice(large)
    graph, sample = space.graph(number, source.names), source.encoding.matrix
    slopes, pairs = space.arrow[..., number].T, np.triu(space.symmetric[..., number])

    def deviance(x):
        total, errors = np.eye(4), np.diag(np.exp(x[:4]) / 2)
        total[slopes], errors[pairs] = np.split(x[4:], [slopes.sum()])
        errors += errors.T
        if np.linalg.eigvalsh(errors)[0] <= 0:
            return 1e6
        fit = np.linalg.solve(errors, total @ sample @ total.T).trace()
        return np.linalg.slogdet(errors)[1] + fit - 4

    least = minimize(deviance, np.zeros(4 + len(graph.edges())), method="SLSQP", tol=1e-14).fun
    cost = (source.edge_cost + source.parameter_cost) * len(graph.edges())
    expected = -source.encoding.rows / 2 * least - cost - source.prior.hidden * pairs.sum()
    assert district_score(source).of(coded(graph)) == pytest.approx(expected, abs=1e-4, rel=0)


@pytest.mark.parametrize("model", ["mag", "mvr"])
@pytest.mark.parametrize("seed", range(40))
def test_four_nodes_equal_brute_force(model, seed):
    rng = np.random.default_rng(seed)
    knowledge = random_knowledge(rng, model, 4) if seed % 4 else ()
    problem = ScoreProblem(model, knowledge, four_columns(seed % 6))
    request = Request(
        top=int(rng.choice([1, 1, 4])),
        all_optimal=bool(rng.random() < 0.2),
        options=Options(max_block=[None, None, 2, 3][rng.integers(4)]),
        effort=[COUNTED, NO_CLIMBING][rng.integers(2)],
    )
    outcome = solve(problem, request, Budget(threads=1 + seed % 2))
    scope = Scope(*(outcome.restrictions.get(name) for name in Scope._fields))
    assert scope.max_block in (None, request.options.max_block) or problem.table.is_curved
    expected = best_classes(problem, scope, request.top)
    assert outcome.status == ("optimal" if expected else "infeasible") and outcome.complete
    assert outcome.values[: request.top] == pytest.approx(expected, abs=2e-5, rel=0)
    for solution in outcome.solutions:
        verify(problem, *solution)


@pytest.mark.parametrize("seed", range(6))
def test_the_two_exact_searches_agree_on_eight_nodes(seed):
    """A rule that every graph obeys sends the proof to the enumeration."""
    source = source_of(confounded(seed, 8, arrows=0.15, hidden=0.2))
    problem = ScoreProblem("mag", (AtMost(3, "parents"),), source)
    request = Request(options=Options(max_block=3), effort=NO_CLIMBING)
    proved = solve(problem, request, Budget())
    idle = replace(problem, knowledge=(*problem.knowledge, Ancestor("a", "a")))
    enumerated = solve(idle, request, Budget())
    climbed = LocalSearch(problem, Scope(3, 3), Budget()).run([], 4, 1e10, Budget())
    assert proved.status == enumerated.status == "optimal"
    assert enumerated.values == pytest.approx(proved.values, abs=2e-5, rel=0)
    assert climbed.value < proved.bound + 2e-5


@pytest.mark.threaded
def test_the_local_search_gives_one_graph_on_any_number_of_threads():
    problem = ScoreProblem("mag", (), source_of(confounded(0, 20, arrows=0.08, hidden=0.05)))
    one, three = (
        LocalSearch(problem, Scope(), Budget()).run([], 2, 5e7, Budget(threads=threads))
        for threads in (1, 3)
    )
    assert one == three and one.graph.bidirected


@cache
def wide(columns):
    noise = np.random.default_rng(1).normal(size=(4000, columns - 4))
    others = pd.DataFrame(noise, columns=[f"x{v}" for v in range(columns - 4)])
    return source_of(pd.concat([chain_of_confounders(), others], axis=1))


def test_past_64_columns_the_hidden_cause_is_found_and_nothing_is_called_optimal():
    outcome = solve(ScoreProblem("mag", (), wide(70)), Request(top=3), Budget())
    truth = Graph(wide(70).names, [("a", "b"), ("d", "c")], bidirected=[("b", "c")])
    assert (outcome.status, outcome.best.graph) == ("limit", truth)
    assert len({class_key(graph, "mag") for graph, _ in outcome.solutions}) == 3
    assert outcome.values == sorted(outcome.values, reverse=True)


@pytest.mark.parametrize(
    ("knowledge", "status"),
    [
        ((Ancestor("a", "b"), Separation("a", "d")), "optimal"),
        ((Edge("x0", "<->", "x1"), Edge("x1", "->", "x2")), "optimal"),
        ((Ancestor("x0", "x1"), Edge("x2", "~", "x3")), "limit"),
    ],
)
def test_knowledge_holds_where_graphs_are_too_many_to_enumerate(knowledge, status):
    problem = ScoreProblem("mag", knowledge, wide(22))
    outcome = solve(problem, Request(options=Options(max_block=2)), Budget())
    verify(problem, *outcome.best)
    assert outcome.status == status and ("b", "c") in outcome.best.graph.bidirected
