"""The engines under a score with curves, in which equivalent graphs do not tie."""

import math
from dataclasses import replace
from functools import cache
from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest

from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.check.scores import family_score
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.scores.driver import solve
from exactpgm.graphs.arrangements import Limits
from exactpgm.inference.edge_probabilities import arrow_probabilities
from exactpgm.prepare.family_terms import FamilyTerms
from exactpgm.prepare.forms import Columns, straight_encoding
from exactpgm.scores.posterior.curves import Term
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.priors import PRIORS
from tests.engines.block_problems import WITH_BLOCKS, arrangements, gaussian_table
from tests.engines.random_requests import random_request
from tests.engines.test_column_generation import as_families, generated
from tests.statements.samples import table_of
from tests.support.brute_force import _scores, assert_agrees, obeying
from tests.support.graph_space import graph_space
from tests.support.random_problems import random_knowledge

pytestmark = pytest.mark.compiled


def seeds(count):
    """The brute force is slow under a sanitizer, so only the first few run there too."""
    return [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, count))]


@cache
def curved_score(number):
    """Five columns, on which every term is offered. Some are categories, and some are tabled."""
    rng, budget = np.random.default_rng(number), Budget()
    table = gaussian_table(WITH_BLOCKS[number % len(WITH_BLOCKS)], (600, 600, 30)[number % 3], rng)
    a, b, c, d, e = (own.values / own.values.std() for own in table.columns)
    e = e + 0.4 * a * b
    if number % 2:
        a, c = (a > 0).astype(int), np.digitize(c + d * d, [0, 1.5])
    else:
        c = c + 0.3 * np.cos(2 * d)
    table = table_of(dict(zip("abcde", (a, b, c, d, e), strict=True)))
    columns = Columns.of(table, "none", budget)
    tabled = [v for v, own in enumerate(columns.table.columns) if own.levels and number % 4 == 1]
    codes = {v: columns.table.columns[v].values for v in tabled}
    for v in codes:
        columns.forms[v] = "table"
    terms = FamilyTerms(columns, slice(None), 1, budget)
    every = [
        Term(*p, degree) for p in combinations_with_replacement(range(5), 2) for degree in (0, 1)
    ]
    curves = terms.curves([[own for own in every if terms.may_have(v, own)] for v in range(5)])
    encoding = replace(straight_encoding(columns, codes, budget), curves=curves)
    encoding = encoding.reordered(columns.places, columns.rows)
    return Posterior("posterior", table, PRIORS["sparse"](5), encoding)


def families(size):
    for child in range(size):
        others = [v for v in range(size) if v != child]
        yield from ((child, own) for count in range(size) for own in combinations(others, count))


@pytest.mark.parametrize("number", range(6))
def test_the_checker_agrees_on_every_family(number):
    source, gains = curved_score(number), []
    for family in families(5):
        assert source.family(*family) == pytest.approx(family_score(source, *family), abs=1e-6)
        if math.isfinite(source.family(*family)):
            gains.append(source.family(*family) - source.straightened().family(*family))
    assert min(gains) == 0
    assert max(gains) > 5 or source.data.rows < 100


@pytest.mark.parametrize("seed", seeds(18))
def test_the_best_dags_under_knowledge_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    knowledge = random_knowledge(rng, "dag", 5) if seed % 5 else ()
    problem = ScoreProblem("dag", knowledge, curved_score(seed % 6))
    request = random_request(rng, problem)
    assert_agrees(problem, request, solve(problem, request, Budget()))


@pytest.mark.parametrize("seed", seeds(40))
def test_the_best_arrangements_under_knowledge_are_those_of_brute_force(seed):
    """A class scores what its best feasible arrangement does."""
    rng, source, every = np.random.default_rng(seed), curved_score(seed % 6), arrangements(5)
    problem = ScoreProblem("lwf", random_knowledge(rng, "lwf", 5) if seed > 5 else (), source)
    top = int(rng.choice([1, 1, 4]))
    outcome = solve(problem, Request(top=top), Budget())
    nodes = outcome.restrictions.get("max_block", 5)
    is_feasible = every.within(Limits(nodes, 5, 5), source.counted, is_closed=False)
    graphs = np.flatnonzero(is_feasible & obeying(problem.knowledge, every.space, problem.names))
    best = np.full(every.space.class_of.max() + 1, -np.inf)
    np.maximum.at(best, every.space.class_of[graphs], every.scores(source, graphs))
    expected = -np.sort(-best[np.isfinite(best)])[:top]
    assert outcome.status == ("optimal" if len(expected) else "infeasible")
    assert [value for _, value in outcome.solutions] == pytest.approx(expected, abs=1e-5, rel=0)
    for graph, value in outcome.solutions:
        verify(problem, graph, value)


@pytest.mark.parametrize("number", [0, 3, 4])
def test_no_family_gains_more_than_its_offer_allows(number):
    source = curved_score(number)
    straight, offers = source.straightened(), source.encoding.curves.offers
    gains = [(v, source.family(v, own) - straight.family(v, own)) for v, own in families(5)]
    assert all(gain <= offers[v].most_gain() for v, gain in gains if gain > 0)
    best = _scores(ScoreProblem("dag", (), source), graph_space("dag", 5)).max()
    assert best < source.ceiling()


@pytest.mark.parametrize("number", [0, 1, 3, 4])
def test_generated_sets_hold_the_optimum_and_have_their_curves(number):
    problem = ScoreProblem("dag", (), curved_score(number))
    listed = generated(problem, 1)
    for child, own in enumerate(as_families(listed)):
        for parents, score in own.items():
            assert score == pytest.approx(family_score(problem.source, child, parents), abs=1e-6)
    best = solve(replace(problem, source=listed), Request(), Budget()).best.value
    assert best == pytest.approx(_scores(problem, graph_space("dag", 5)).max(), abs=1e-6)


def test_probabilities_are_the_sum_over_every_dag():
    problem, space = ScoreProblem("dag", (), curved_score(0)), graph_space("dag", 5)
    scores = _scores(problem, space)
    weights = np.exp(scores - scores.max())
    found = arrow_probabilities(problem.source, problem.rules, Budget())
    assert found == pytest.approx(space.arrow @ weights / weights.sum(), abs=1e-7)


@pytest.mark.parametrize("number", [0, 1, 3, 4])
def test_a_descent_ends_where_no_one_parent_improves_a_family(number):
    """The steps of a curved family are estimated, and must not hide a gain."""
    encoding = curved_score(number).encoding
    for last in range(5):
        allowed = np.zeros((5, 5), bool)
        allowed[last] = np.arange(5) != last
        parents = encoding.pilot(Budget(), allowed=allowed)[last]
        others = set(range(5)) - {last, *parents}
        assert all(encoding.gain(last, parents, [u]) < 0.5 for u in others)
        assert all(encoding.gain(last, set(parents) - {u}, [u]) > 0 for u in parents)
