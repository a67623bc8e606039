import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.engines import dispatch
from exactpgm.engines.problem import Outcome, Request, ScoreProblem
from exactpgm.options import Options
from exactpgm.parallel import split
from exactpgm.parallel.search_tree import ROOT, SearchTree
from tests.support.brute_force import assert_agrees
from tests.support.random_problems import (
    noisy_problem,
    random_knowledge,
    random_score_problem,
    random_statement_problem,
)
from tests.support.splitting import by_open_nodes, slow_until
from tests.support.tables import load, scored

REQUESTS = [{}, {"top": 4}, {"all_optimal": True}]


@pytest.fixture
def options():
    with ThreadPoolExecutor(2) as executor:
        yield Options(scheduler=executor)


def statement_problem():
    return random_statement_problem(np.random.default_rng(3), "lwf", 5)


@pytest.mark.parametrize("wanted", REQUESTS)
@pytest.mark.parametrize("model", ["lwf", "amp", "mvr", "dag", "undirected", "scores"])
def test_parts_add_up(monkeypatch, options, model, wanted):
    """A search in parts gives what brute force gives, with any knowledge and for any request."""
    for seed in range(3):
        rng = np.random.default_rng([seed, len(wanted), *model.encode()])
        knowledge = random_knowledge(rng, model.replace("scores", "dag"), 4) if seed else ()
        if model == "scores":
            problem = random_score_problem(rng, 4, knowledge)
        else:
            objective = ["weight", "indep", "edge"][seed]
            problem = random_statement_problem(rng, model, 4, objective, knowledge)
        request = Request(options=options, **wanted)
        with monkeypatch.context() as patch:
            slow_until(patch, len(knowledge) + 1 + seed % 2 * 2)
            assert_agrees(problem, request, split.solve(problem, request, Budget()))


@pytest.mark.parametrize("wanted", [{"settle_ties": True}, {"top": 4}, {"all_optimal": True}])
@pytest.mark.parametrize("model", ["lwf", "mag"])
def test_open_nodes_add_up(monkeypatch, options, model, wanted):
    """A search whose open nodes pass from worker to worker gives what one search gives."""
    _, problem = noisy_problem(np.random.default_rng(1), model, 6, errors=0.3)
    request = Request(options=options, **wanted)
    whole = dispatch.solve(problem, request, Budget())
    left = by_open_nodes(monkeypatch)
    parts = split.solve(problem, request, Budget())
    assert (parts.status, parts.solutions, parts.complete) == ("optimal", whole.solutions, True)
    assert max(map(len, left)) > 1


def test_same_ties_as_one_search(monkeypatch, options, cache):
    """Parts share the incumbent, settle ties as one search does, and leave no journal behind."""
    problem, request = statement_problem(), Request(settle_ties=True, options=options)
    whole = dispatch.solve(problem, request, Budget())
    cutoffs = slow_until(monkeypatch, 4)
    parts = split.solve(problem, request, Budget())
    assert (parts.status, parts.solutions, parts.complete) == ("optimal", whole.solutions, True)
    assert parts.statistics["parts_finished"] >= len(cutoffs) > 4
    assert cutoffs[0] is None
    assert cutoffs[-1] >= whole.bound
    assert not list(cache.iterdir())


def test_the_whole_search_goes_on_beside_parts_that_repeat_work(monkeypatch, options, cache):
    """It ends the run if it is first, however many parts are open."""
    problem, request = statement_problem(), Request(options=options)
    whole, solve, calls = dispatch.solve(problem, request, Budget()), dispatch.solve, []
    slow_until(monkeypatch, math.inf)
    slow_solve = dispatch.solve

    def quick_on_its_second_try(problem, request, budget):
        calls.append(len(problem.knowledge))
        is_quick = not problem.knowledge and calls.count(0) > 1
        return (solve if is_quick else slow_solve)(problem, request, budget)

    monkeypatch.setattr(dispatch, "solve", quick_on_its_second_try)
    raced = split.solve(problem, request, Budget())
    assert (raced.status, raced.solutions) == ("optimal", whole.solutions)
    assert "parts_open" not in raced.statistics
    assert not list(cache.iterdir())


def test_the_bound_of_the_whole_holds_for_open_parts():
    tree = SearchTree(statement_problem(), Request(), 1)
    record = {"part": ROOT, "state": "timed out", "cutoff": None, "solutions": []}
    halves = [([["a", "~", "b", side]], 1) for side in (True, False)]
    tree.take_in({**record, "bound": 2, "restrictions": {}, "successors": halves})
    tree.take_in({**record, "bound": 5, "restrictions": {"max_block": 2}})
    outcome = tree.outcome()
    assert (len(tree.open), outcome.bound, outcome.restrictions) == (2, 5, {"max_block": 2})


def test_network_from_a_table(monkeypatch, options):
    """A table is scored once, and its split search claims no further restriction."""
    rows = np.random.default_rng(0).normal(size=(100, 6)).cumsum(axis=1)
    problem = ScoreProblem("dag", (), scored(load(rows), "bic"))
    whole = dispatch.solve(problem, Request(), Budget())
    slow_until(monkeypatch, 2)
    parts = split.solve(problem, Request(options=options), Budget())
    assert parts.statistics["parts_finished"] >= 4
    assert (parts.solutions, parts.restrictions) == (whole.solutions, whole.restrictions)


@pytest.mark.parametrize(
    "settings",
    [{}, {"objective": "bic"}, {"engine": "clingo"}, {"engine": "toulbar2"}],
    ids=str,
)
def test_learn_in_parts(monkeypatch, options, complex_table, settings):
    """With a scheduler, `learn` proves the same class in parts, on every exact engine."""
    whole = exactpgm.learn(complex_table, threads=1, **settings)
    slow_until(monkeypatch, 1)
    parts = exactpgm.learn(complex_table, threads=1, scheduler=options.scheduler, **settings)
    assert parts.statistics["parts_finished"] > 1
    assert (parts.status, parts.value) == ("optimal", pytest.approx(whole.value))
    assert (parts.equivalence_class, parts.unique) == (whole.equivalence_class, whole.unique)
    assert parts.restrictions == whole.restrictions


def test_interrupt_and_resume(monkeypatch, options):
    """An interrupted search claims only a true bound, and the next one skips its finished parts."""
    problem, request = statement_problem(), Request(options=options)
    optimum = dispatch.solve(problem, request, Budget()).bound
    searches = slow_until(monkeypatch, 4)
    budget = Budget()
    budget.listeners.append(lambda now: setattr(budget, "interrupted", bool(now.graph)))
    first = split.solve(problem, request, budget)
    assert first.status == "limit"
    assert first.bound <= optimum <= first.solutions[0].value
    searches.clear()
    second = split.solve(problem, request, Budget())
    assert (second.status, second.bound) == ("optimal", optimum)
    assert None not in searches
    assert "went on" in second.notes[0]


def test_part_out_of_memory(monkeypatch, options):
    """A part that cannot be searched leaves the optimum unproved."""
    slow_until(monkeypatch, 1)
    solve = dispatch.solve

    def short_of_memory(problem, request, budget):
        is_first = problem.knowledge and all(edge.required for edge in problem.knowledge)
        return Outcome("unknown") if is_first else solve(problem, request, budget)

    monkeypatch.setattr(dispatch, "solve", short_of_memory)
    outcome = split.solve(statement_problem(), Request(options=options), Budget())
    assert (outcome.status, outcome.bound, outcome.complete) == ("limit", 0, False)


def test_proof_without_its_incumbent():
    """If the journal lost the graph behind a cutoff, a part that was closed by it stays open."""
    tree = SearchTree(statement_problem(), Request(), 1)
    closed = {"part": ROOT, "state": "finished", "complete": True, "bound": None, "cutoff": 7}
    tree.take_in({**closed, "solutions": [], "restrictions": {}, "notes": []})
    assert tree.outcome().status == "unknown"


def test_a_graph_beyond_the_limits_of_some_part_is_not_called_optimal(
    monkeypatch, options, complex_table
):
    slow_until(monkeypatch, 1)
    solve = dispatch.solve

    def narrow_in_some_parts(problem, request, budget):
        outcome = solve(problem, request, budget)
        return replace(outcome, restrictions={"max_block": 1}) if problem.knowledge else outcome

    monkeypatch.setattr(dispatch, "solve", narrow_in_some_parts)
    result = exactpgm.learn(complex_table, threads=1, scheduler=options.scheduler)
    assert result.graph.undirected
    assert (result.status, result.restrictions) == ("limit", {})
