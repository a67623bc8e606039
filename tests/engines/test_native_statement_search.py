"""What brute force is too small to show: larger problems, threads and limits."""

import csv
import time
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest

from exactpgm._chain import Method, Wanted
from exactpgm.api.objectives import statement_problem
from exactpgm.budget import Budget
from exactpgm.check import value_of, verify
from exactpgm.engines.native.statement_core import Core, Settings
from exactpgm.engines.native.statements import solve
from exactpgm.engines.problem import Request, StatementProblem
from exactpgm.engines.scores.effort import Effort
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.io.statement_files import read_facts
from exactpgm.knowledge.constraints import Edge
from exactpgm.models.equivalence import equivalent
from exactpgm.models.registry import model_named
from exactpgm.statements.statements import Statements
from tests.support.random_problems import MODELS, letters, noisy_problem, random_knowledge

pytestmark = pytest.mark.compiled

CHAIN_MODELS = ("lwf", "amp", "mvr")
EVERY_OPTIMUM = Request(all_optimal=True)


def listing(names, rows, decimals=0):
    """Soft statements from rows of x, y, given, independent and weight."""
    types = (np.int32, np.int32, np.uint64, bool, np.int64)
    columns = [np.array([row[i] for row in rows], dtype=kind) for i, kind in enumerate(types)]
    return Statements(tuple(names), *columns, np.zeros(len(rows), bool), decimals)


@pytest.mark.parametrize("objective", ["weight", "indep", "edge"])
@pytest.mark.parametrize("model", [*CHAIN_MODELS, "dag"])
@pytest.mark.slow
def test_the_two_searches_agree(model, objective):
    """At six variables, growth and the search over pairs give the same optima."""
    rng = np.random.default_rng(3)
    for _ in range(2):
        _, problem = noisy_problem(rng, model, 6, objective)
        grown, paired = (
            solve(problem, EVERY_OPTIMUM, Budget(), Settings(method=method))
            for method in (Method.growth, Method.pairs)
        )
        verify(problem, *grown.solutions[0])
        assert grown.solutions == paired.solutions


@pytest.mark.parametrize("rule", ["few_members", "separators", "faces", "probing"])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.slow
def test_no_rule_changes_the_optima(model, rule):
    """At six variables, the search over pairs gives the same optima with a pruning rule off."""
    _, problem = noisy_problem(np.random.default_rng(9), model, 6)
    settings = Settings(method=Method.pairs, local_search=False)
    plain = solve(problem, EVERY_OPTIMUM, Budget(), replace(settings, **{rule: False}))
    assert solve(problem, EVERY_OPTIMUM, Budget(), settings).solutions == plain.solutions


@pytest.mark.parametrize("model", CHAIN_MODELS)
@pytest.mark.slow
def test_symmetry_breaking_leaves_every_class(model):
    """At five variables, however badly a class fits, one of its members is searched."""
    _, problem = noisy_problem(np.random.default_rng(4), model, 5)
    few, every = (
        Core(problem, Budget(), Settings(Method.pairs, few_members=few_members, faces=False))
        .prove(Wanted(20_000), [])
        .ranked
        for few_members in (True, False)
    )
    assert 8782 < len(every) < 20_000  # So many classes have a DAG.
    assert [cost for cost, _ in few] == [cost for cost, _ in every]


def assert_the_relaxation_loses_nothing(rng, model, size, trial):
    _, problem = noisy_problem(rng, model, size, ("weight", "indep")[trial % 2], errors=0.1)
    if trial % 3 == 0:
        problem = replace(problem, knowledge=tuple(random_knowledge(rng, model, size)))
    settings = Settings(method=Method.pairs, local_search=False)
    relaxed, plain = (
        solve(problem, Request(top=8), Budget(), replace(settings, faces=faces)).solutions
        for faces in (True, False)
    )
    assert relaxed == plain


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.slow
def test_the_relaxation_keeps_the_best_classes(model):
    """Its bounds and its splits on ancestry give the ranking that routes alone give."""
    rng = np.random.default_rng(12)
    for trial in range(12):
        assert_the_relaxation_loses_nothing(rng, model, 5 + trial // 10, trial)


@pytest.mark.parametrize("objective", ["weight", "indep"])
@pytest.mark.parametrize("model", CHAIN_MODELS)
@pytest.mark.slow
def test_growth_reaches_a_planted_graph(model, objective):
    """No bound passes the cost of a known graph, also where the sets span several vectors."""
    rng = np.random.default_rng(5)
    settings = Settings(method=Method.growth, local_search=False)
    for size in (7, 7, 8, 10 if model == "lwf" or objective == "indep" else 8):
        graph, problem = noisy_problem(rng, model, size, objective, errors=0.05, false_alarms=0)
        request = Request(top=1000, cutoff=value_of(problem, graph))
        solutions = solve(problem, request, Budget(), settings).solutions
        assert any(equivalent(graph, found, model) for found, _ in solutions)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.slow
def test_the_search_over_pairs_reaches_a_planted_graph(model):
    """The relaxation never passes the cost of a known graph."""
    rng = np.random.default_rng(10)
    settings = Settings(method=Method.pairs, local_search=False)
    for size in (7, 7, 7, 8):
        graph, problem = noisy_problem(rng, model, size, errors=0.05)
        request = Request(top=1000, cutoff=value_of(problem, graph))
        solutions = solve(problem, request, Budget(), settings).solutions
        assert any(equivalent(graph, found, model) for found, _ in solutions)


@pytest.mark.parametrize("model", [*CHAIN_MODELS, "dag"])
@pytest.mark.slow
def test_growth_obeys_rules_on_directions(model):
    """With kinds of edge forbidden or required, both searches rank the same classes."""
    rng = np.random.default_rng(11)
    for trial in range(8):
        _, problem = noisy_problem(rng, model, 5 + trial // 6, errors=0.1)
        pairs = rng.permutation(list(permutations(problem.names, 2)))[: 1 + trial].tolist()
        kinds = rng.choice(model_named(model).edges, len(pairs)).tolist()
        rules = [Edge(a, kind, b, False) for (a, b), kind in zip(pairs, kinds, strict=True)]
        rules[0] = replace(rules[0], required=trial % 2 == 0)
        problem = replace(problem, knowledge=tuple(rules))
        grown, paired = (
            solve(problem, Request(top=20), Budget(), Settings(method=method))
            for method in (Method.growth, Method.pairs)
        )
        assert grown.statistics["method"] == "growth"
        assert grown.solutions == paired.solutions


@pytest.mark.parametrize(("silent_pairs", "ties"), [(0, 1), (1, 2), (4, 16)])
def test_a_costly_proof_lists_its_ties(silent_pairs, ties):
    """Few ties are met during the proof and many after it, with the same result."""
    rows = [(0, 1, 0, True, 5000), (0, 1, 0, False, 6000)]
    silent = [(2 * i, 2 * i + 1) for i in range(1, 1 + silent_pairs)]
    rows += [(x, y, 0, True, 9) for x, y in combinations(range(10), 2) if (x, y) not in silent]
    problem = StatementProblem("undirected", (), listing(letters(10), rows))
    outcome = solve(problem, Request(settle_ties=True), Budget())
    assert (outcome.bound, outcome.complete, len(outcome.solutions)) == (5009, True, ties)
    assert outcome.solutions[0].graph.undirected == (("a", "b"),)


@pytest.mark.parametrize("method", Method)
@pytest.mark.parametrize("request_", [Request(), Request(top=3), Request(settle_ties=True)])
@pytest.mark.threaded
def test_threads_give_the_same_graphs(method, request_):
    """A proved result does not depend on the number of threads."""
    rng = np.random.default_rng(6)
    settings = Settings(method=method, local_search=False)
    for objective in ("indep", "edge"):
        _, problem = noisy_problem(rng, "lwf", 6, objective, errors=0.1)
        one, three = (solve(problem, request_, Budget(threads=n), settings) for n in (1, 3))
        assert one.solutions == three.solutions


@pytest.mark.parametrize("model", MODELS)
def test_countless_ties_lead_with_one_graph(model, monkeypatch):
    """When the ties cannot all be listed, the first graph is still the same for any threads."""
    monkeypatch.setattr("exactpgm.engines.ranking.LEAST_TIE_SECONDS", 0.02)
    rows = [(0, 5, 0, False, 3), (5, 19, 1, False, 2), (0, 7, 0, True, 1)]
    problem = StatementProblem(model, (), listing(letters(20), rows))
    one, two = (solve(problem, Request(settle_ties=True), Budget(threads=n)) for n in (1, 2))
    assert (one.status, one.complete) == ("optimal", False)
    assert one.solutions[0] == two.solutions[0]


def test_64_variables_with_few_sets():
    """The marginal statements of 32 separate edges give those edges."""
    names = [str(number) for number in range(64)]
    rows = [(x, y, 0, x // 2 != y // 2, 1) for x, y in combinations(range(64), 2)]
    outcome = solve(StatementProblem("lwf", (), listing(names, rows)), Request(), Budget())
    lines = list(zip(names[::2], names[1::2], strict=True))
    assert (outcome.status, outcome.solutions) == ("optimal", ((Graph(names, (), lines), 0),))


def test_no_variables():
    """The empty graph is the one optimum."""
    outcome = solve(StatementProblem("lwf", (), listing((), [])), EVERY_OPTIMUM, Budget())
    assert (outcome.status, outcome.solutions) == ("optimal", ((Graph(()), 0),))


@pytest.mark.parametrize(("cutoff", "status"), [(0.29, "optimal"), (0.289, "infeasible")])
def test_cutoff_is_in_the_users_units(cutoff, status):
    """A graph that costs exactly the cutoff counts, although 0.29 * 100 rounds down."""
    statements = listing("ab", [(0, 1, 0, True, 29), (0, 1, 0, False, 50)], decimals=2)
    outcome = solve(StatementProblem("lwf", (), statements), Request(cutoff=cutoff), Budget())
    assert outcome.status == status


@pytest.mark.parametrize("method", Method)
def test_a_limit_gives_a_true_bound(method):
    """A stopped search returns at least the start, and reports only values and bounds that hold."""
    graph, problem = noisy_problem(np.random.default_rng(7), "lwf", 10, errors=0.3)
    reports = []
    budget = Budget(threads=2, listeners=[reports.append])

    def stop_at_a_bound(progress):
        budget.interrupted |= bool(progress.bound) and progress.graph is not None

    budget.listeners.append(stop_at_a_bound)
    outcome = solve(problem, Request(start=graph), budget, Settings(method=method))
    verify(problem, *outcome.solutions[0])
    verify(problem, reports[-1].graph, reports[-1].value)
    assert (outcome.status, outcome.complete) == ("limit", False)
    assert 0 < reports[-1].bound <= outcome.bound < outcome.solutions[0].value
    assert outcome.solutions[0].value <= value_of(problem, graph)


@pytest.mark.parametrize("method", [Method.pairs, Method.growth])
def test_counted_work_ends_a_search_with_a_true_bound(method):
    _, problem = noisy_problem(np.random.default_rng(7), "lwf", 7, errors=0.3)
    request = Request(effort=Effort(statement_work=1e5))
    outcome = solve(problem, request, Budget(), Settings(method=method))
    verify(problem, *outcome.solutions[0])
    assert outcome.status == "limit"
    assert outcome.bound <= solve(problem, Request(), Budget()).values[0] <= outcome.values[0]


def test_a_spent_budget_is_reported():
    """With no time to lay out the statements, there is neither a graph nor a bound."""
    _, problem = noisy_problem(np.random.default_rng(8), "lwf", 4)
    with pytest.raises(LimitReached, match="time limit"):
        solve(problem, Request(), Budget(deadline=time.monotonic()))


def test_too_little_memory_names_the_option():
    """A problem that cannot fit is refused before the search."""
    _, problem = noisy_problem(np.random.default_rng(8), "lwf", 8)
    with pytest.raises(LimitReached, match="--max-given"):
        solve(problem, Request(), Budget(memory=10_000))


@pytest.mark.slow
def test_listed_optima(shared):
    """Each listed instance of up to seven variables, and those of ten under `edge`, is proved."""
    for row in csv.DictReader((shared / "cg/optima.csv").read_text().splitlines()):
        if int(row["variables"]) <= 7 or (row["variables"], row["objective"]) == ("10", "edge"):
            statements = read_facts(shared / "cg" / row["file"])
            outcome = solve(
                statement_problem(statements, row["objective"], "lwf"), Request(), Budget()
            )
            assert (outcome.status, outcome.bound) == ("optimal", int(row["best_cost"])), row
