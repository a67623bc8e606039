"""The steering of a search by score, fuzzed against brute force.

Small tables are made to behave like wide ones: default limits bite, and the work runs out.
A failure shrinks towards no knowledge, no limits and the usual effort.
"""

import inspect
from functools import cache
from itertools import combinations, islice
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactpgm
from exactpgm import _network
from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.check.limits import verify_limits
from exactpgm.check.value import value_of
from exactpgm.engines.problem import Outcome, Request, ScoreProblem
from exactpgm.engines.scores.default_limits import given_parents
from exactpgm.engines.scores.driver import solve
from exactpgm.engines.scores.effort import COUNTED, TIMED
from exactpgm.engines.scores.incumbent import Attempt, Incumbent
from exactpgm.engines.scores.scope import Bound, Scope
from exactpgm.errors import LimitReached
from exactpgm.graphs.arrangements import Limits
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge, NoImmorality, Separation, Tiers
from exactpgm.models.registry import MODELS
from exactpgm.options import Options
from exactpgm.scores.listing import parent_sets
from tests.engines.ancestral_problems import best_classes, confounded, source_of
from tests.engines.block_problems import WITH_BLOCKS, binary_table, brute_force, gaussian_table
from tests.support.brute_force import Ranking, obeying
from tests.support.graph_space import graph_space
from tests.support.tables import scored

NAMES, TOLERANCE = tuple("abcde"), 2e-5


@cache
def source(number, model):
    if model == "mag":
        return source_of(confounded(number + 2, 5))
    draw = binary_table if number % 3 == 2 and model != "undirected" else gaussian_table
    table = draw(WITH_BLOCKS[number], 2000, np.random.default_rng(number))
    return scored(table, "posterior" if number % 2 else "bic")


@st.composite
def constraints(draw, model):
    a, b, c, *_ = draw(st.permutations(NAMES))
    holds, count = draw(st.booleans()), draw(st.integers(0, 3))
    kinds = [
        Edge(a, draw(st.sampled_from([*MODELS[model].edges, "~"])), b, holds),
        AtMost(count, "parents", a if holds else None),
        AtMost(count, "neighbours", a if holds else None),
        Tiers(((a,), (b, c))),
        Ancestor(a, b, holds),
        NoImmorality(a, b, c),
        Separation(a, b, (c,)[:count], holds),
    ]
    return draw(st.sampled_from(kinds))


@st.composite
def efforts(draw):
    effort = draw(st.sampled_from([COUNTED, TIMED]))
    if draw(st.booleans()):
        effort = effort._replace(proof_work=draw(st.sampled_from([1e8, 2e7, 5e6, 1e6, 1e4, 0])))
    if draw(st.booleans()):
        nodes, parents = draw(st.sampled_from([(3, 3), (3, 2), (2, 2), (1, 0)]))
        effort = effort._replace(
            columns_for_any_block=(0, 0),
            block_ladder=((nodes, parents, 9, 9),),
            ancestral_ladder=((max(nodes, 2), parents, 9),),
        )
    # Listings that fail where the proofs do not, and local searches that stop short.
    for name in draw(st.sets(st.sampled_from(STARVED), max_size=2)):
        effort = effort._replace(**{name: 1e-6})
    return effort


STARVED = [
    "listing_share",
    "wide_listing_share",
    "generating_work_share",
    "work_to_lift_the_limit",
    "order_share",
]


def best_values(problem, scope, count):
    """Of the best classes in the scope."""
    if problem.model == "mag":
        return best_classes(problem, scope, count)
    problem = scope.narrow(problem)
    if problem.model == "dag":
        return Ranking(problem).values[:count].tolist()
    if problem.model == "undirected":
        feasible = obeying(problem.knowledge, graph_space("undirected", 5), NAMES)
        return sorted(undirected_values(problem.source)[feasible], reverse=True)[:count]
    limits = (c for c in problem.knowledge if isinstance(c, AtMost) and c.node is None)
    parents = min([5, *(c.limit for c in limits if c.relatives == "parents")])
    block_parents = parents if scope.max_block_parents is None else scope.max_block_parents
    return list(
        islice(brute_force(problem, Limits(scope.max_block or 5, parents, block_parents)), count)
    )


@cache
def undirected_values(source):
    space, problem = graph_space("undirected", 5), ScoreProblem("undirected", (), source)
    return np.array([value_of(problem, space.graph(each, NAMES)) for each in range(space.count)])


@pytest.mark.parametrize(
    ("model", "tables"), [("dag", 6), ("lwf", 4), ("undirected", 1), ("mag", 1)]
)
@settings(max_examples=120)
@given(data=st.data())
def test_every_claim_is_true(model, tables, data):
    """An optimum holds within its restrictions, and any other bound for the stated problem."""
    knowledge = tuple(data.draw(st.lists(constraints(model), max_size=3), label="knowledge"))
    problem = ScoreProblem(model, knowledge, source(data.draw(st.integers(0, tables - 1)), model))
    max_block = data.draw(
        st.sampled_from([None, 3, 2, 1] if MODELS[model].has_blocks else [None]), label="block"
    )
    top, effort = (
        data.draw(st.sampled_from([1, 1, 3]), label="top"),
        data.draw(efforts(), label="effort"),
    )
    default_parents = data.draw(st.sampled_from([None, 3, 2, 1]), label="default parents")
    last_report = data.draw(st.none() | st.integers(1, 30), label="interrupted at")
    budget, seen = Budget(), []

    def listen(progress):
        seen.append(progress)
        budget.interrupted = last_report is not None and len(seen) >= last_report

    budget.listeners.append(listen)
    request = Request(top=top, options=Options(max_block=max_block), effort=effort)
    with patch.object(parent_sets, "default_max_parents", lambda _: default_parents):
        try:
            outcome = solve(problem, request, budget)
        except LimitReached:
            assert budget.interrupted
            return

    stated = Scope(max_block=max_block)
    if model == "mag" and (max_block or 0) > 1 and given_parents(problem) in (0, 1, 2):
        stated = Scope(max_block, given_parents(problem))
    scope = Scope(*(outcome.restrictions.get(name) for name in Scope._fields))
    optimum = max(best_values(problem, stated, 1), default=-np.inf)
    for bound in {progress.bound for progress in seen} - {None}:
        assert bound >= optimum - TOLERANCE
    shown = {(progress.graph, progress.value) for progress in seen if progress.graph}
    for graph, value in {*shown, *outcome.solutions}:
        verify(problem, graph, value)
        assert value <= optimum + TOLERANCE
    if outcome.status in ("limit", "unknown"):
        assert scope == stated
        assert outcome.bound is None or outcome.bound >= optimum - TOLERANCE
        is_starved = effort not in (COUNTED, TIMED) or default_parents
        assert budget.interrupted or is_starved
        return
    expected = best_values(problem, scope, top)
    assert (outcome.status == "optimal") == bool(expected)
    count = top if outcome.complete else 1
    assert outcome.values[:count] == pytest.approx(expected[:count], abs=TOLERANCE, rel=0)
    if expected:
        assert outcome.bound == pytest.approx(expected[0], abs=TOLERANCE, rel=0)
        if MODELS[model].has_blocks:
            verify_limits(outcome.best.graph, outcome.restrictions)


def test_a_bound_cannot_be_read_for_a_wider_scope():
    ladder = [Scope(1, None, 2), Scope(3, None, 2), Scope(3), Scope()]
    for narrow, wide in combinations(ladder, 2):
        assert (Bound(7, wide).over(narrow), Bound(7, narrow).over(wide)) == (7, None)


def test_a_proof_is_withdrawn_when_a_graph_beyond_its_scope_beats_it():
    problem, scope = ScoreProblem("dag", (), source(0, "dag")), Scope(max_parents=1)
    narrow, better = (
        solve(each, Request(), Budget()).best for each in (scope.narrow(problem), problem)
    )
    incumbent = Incumbent(problem, None, Budget())
    incumbent.record(Attempt(scope, Outcome("optimal", (narrow,), narrow.value)))
    assert incumbent.answer().outcome.restrictions == {"max_parents": 1}
    incumbent.offer(better)
    outcome = incumbent.answer().outcome
    assert (outcome.status, outcome.best, outcome.restrictions) == ("limit", better, {})
    assert outcome.bound == problem.source.ceiling()


@pytest.mark.parametrize("options", [{}, {"model": "dag"}, {"top": 3}, {"require": "c~>a"}])
def test_learn_reaches_the_solver_within_ten_frames(complex_table, monkeypatch, options):
    """The decorators of `learn` add two more."""
    search, depths = _network.search, []

    def counting(*arguments, **keywords):
        callers = [frame.function for frame in inspect.stack(0)[1:]]
        depths.append(callers.index("learn") + 1)
        return search(*arguments, **keywords)

    monkeypatch.setattr(_network, "search", counting)
    exactpgm.learn(complex_table, **options)
    assert depths[0] <= 8 and max(depths) <= 10
