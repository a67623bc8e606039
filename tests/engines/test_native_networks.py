import csv
import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from exactpgm._network import Method
from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.engines.native.listed_networks import solve_listed
from exactpgm.engines.problem import SCORE_TOLERANCE, Request, ScoreProblem
from exactpgm.engines.scores.driver import solve
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.io.score_files import read_scores
from exactpgm.knowledge.constraints import Ancestor, Edge, Separation
from tests.engines.network_problems import (
    arbitrary_families,
    best_score,
    gaussian_families,
    numbered,
    problem_of,
)
from tests.support.brute_force import Ranking, assert_agrees
from tests.support.random_problems import random_knowledge, random_score_problem

pytestmark = pytest.mark.compiled


def assert_optimum(problem, outcome, expected):
    if expected == -math.inf:
        assert outcome.status == "infeasible"
        return
    assert outcome.status == "optimal"
    verify(problem, *outcome.solutions[0])
    assert outcome.solutions[0].value == pytest.approx(expected, abs=SCORE_TOLERANCE)


@pytest.mark.parametrize("seed", range(6))
def test_small_problems_match_brute_force(seed):
    """Under any knowledge and start, the classes returned are those of brute force."""
    rng = np.random.default_rng(seed)
    for _ in range(60):
        size = int(rng.integers(3, 6))
        knowledge = random_knowledge(rng, "dag", size, 4) if rng.random() < 0.8 else ()
        problem = random_score_problem(rng, size, knowledge)
        request = Request(top=int(rng.choice([1, 1, 3, 12])), all_optimal=bool(rng.random() < 0.3))
        ranking = Ranking(problem)
        if len(ranking.values) and rng.random() < 0.3:
            request = replace(request, start=ranking.graph(rng.integers(len(ranking.values))))
        assert_agrees(problem, request, solve(problem, request, Budget(threads=1 + seed % 2)))


@pytest.mark.parametrize("seed", range(8))
def test_equivalent_networks_count_once(seed):
    """With score equivalence, twins and constants, the best classes are those of brute force."""
    rng = np.random.default_rng(seed)
    problem = problem_of(gaussian_families(rng, 5, 4, twins=seed % 3, constants=seed // 4))
    for request in (Request(top=10), Request(all_optimal=True)):
        assert_agrees(problem, request, solve(problem, request, Budget()))


@pytest.mark.parametrize("seed", range(12))
def test_each_method_matches_the_dynamic_programme(seed):
    """On arbitrary scores, some with no empty set or no DAG, every method finds the optimum."""
    rng = np.random.default_rng(seed)
    for _ in range(4):
        size, count = int(rng.integers(6, 14)), int(rng.choice([2, 10, 60]))
        families = arbitrary_families(rng, size, count, empty=rng.choice([1, 0.3, 0.1]))
        problem, expected = problem_of(families), best_score(families)
        for method in Method:
            assert_optimum(problem, solve_listed(problem, Request(), Budget(), method), expected)


@pytest.mark.parametrize("seed", range(3))
def test_long_lists_over_many_pages_match_the_dynamic_programme(seed):
    """A pattern database thins such lists before it fills its pages."""
    families = arbitrary_families(np.random.default_rng(seed), 17, 6000, most=10)
    problem = problem_of(families)
    outcome = solve_listed(problem, Request(), Budget(), Method.subsets)
    assert_optimum(problem, outcome, best_score(families))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.threaded
def test_ties_are_broken_alike(seed):
    """With twins and constants, no method, thread count, seed or round-off changes the graph."""
    rng = np.random.default_rng(seed)
    families = gaussian_families(rng, 10, twins=seed % 4, constants=seed % 3)
    expected, graphs = best_score(families), set()
    for method in Method:
        for threads in (1, 3):
            noisy = [{p: s + rng.normal(0, 1e-12) for p, s in own.items()} for own in families]
            problem = problem_of(noisy)
            outcome = solve_listed(
                problem, Request(), Budget(threads=threads, seed=threads), method
            )
            assert_optimum(problem, outcome, expected)
            graphs.add(outcome.solutions[0].graph)
    assert len(graphs) == 1


@pytest.mark.parametrize("seed", range(6))
def test_cuts_keep_the_optimum_of_dense_equivalent_scores(seed):
    """Where clusters are not enough and span cuts are needed, the optimum is still found."""
    families = gaussian_families(np.random.default_rng(seed), 14, twins=seed % 2)
    problem = problem_of(families)
    outcome = solve_listed(problem, Request(), Budget(), Method.branch_and_cut)
    assert_optimum(problem, outcome, best_score(families))


@pytest.mark.parametrize("seed", range(4))
def test_the_methods_agree_on_several_classes_under_knowledge(seed):
    """Past the reach of brute force, filtering families by subsets loses none of the classes."""
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.permutation(numbered(8)).tolist()[:4]
    knowledge = [Ancestor(a, b), Separation(c, d, (a,), seed % 2 == 0)]
    problem = problem_of(gaussian_families(rng, 8, most=2), knowledge)
    methods = Method.branch_and_cut, Method.subsets
    first, second = (solve_listed(problem, Request(top=5), Budget(), m) for m in methods)
    assert first.complete
    assert first.solutions == second.solutions
    for solution in first.solutions:
        verify(problem, *solution)


def test_a_parent_that_adds_nothing_is_left_out():
    """When all parent sets score alike, the graph is empty."""
    sets = [s for count in range(4) for s in combinations(range(6), count)]
    problem = problem_of([{s: -1.0 for s in sets if child not in s} for child in range(6)])
    assert solve(problem, Request(), Budget()).solutions[0].graph.directed == ()


@pytest.mark.parametrize("size", [0, 1])
def test_no_variables_or_one(size):
    """The only graph is the optimum, however many are asked for."""
    for request in (Request(), Request(top=3, all_optimal=True)):
        outcome = solve(problem_of([{(): -2.0}] * size), request, Budget())
        assert (outcome.status, outcome.complete) == ("optimal", True)
        assert outcome.solutions == ((Graph(numbered(size)), -2.0 * size),)


def ring_of_groups(rng, groups, size=7):
    """Groups, scattered over the indices and joined into one component by sets that never pay."""
    parts = [arbitrary_families(rng, size, 8) for _ in range(groups)]
    place = rng.permutation(groups * size).reshape(groups, size).tolist()
    families = [None] * (groups * size)
    for group, part in enumerate(parts):
        for child, own in enumerate(part):
            moved = {tuple(place[group][p] for p in parents): s for parents, s in own.items()}
            families[place[group][child]] = moved | {(place[group - 1][child],): 1e-8}
    return families, sum(map(best_score, parts))


@pytest.mark.threaded
def test_threads_share_a_dense_root():
    """Its pivots and pricings are large enough to be cut into parts, and the optimum stands."""
    problem = problem_of(gaussian_families(np.random.default_rng(0), 18))
    by_subsets = solve_listed(problem, Request(), Budget(), Method.subsets)
    by_cuts = solve_listed(problem, Request(), Budget(threads=3), Method.branch_and_cut)
    assert (by_cuts.status, by_cuts.solutions) == ("optimal", by_subsets.solutions)


@pytest.mark.parametrize("groups", [10, 19, 72])
@pytest.mark.threaded
def test_many_variables(groups):
    """Past 64, past 128 and at 500 variables in one component, the optimum is proved."""
    families, expected = ring_of_groups(np.random.default_rng(groups), groups)
    problem = problem_of(families)
    assert_optimum(problem, solve(problem, Request(), Budget(threads=2)), expected)


def test_knowledge_past_64_variables():
    """Required ancestry, adjacency and dependence hold in a large network, and cost something."""
    families, free = ring_of_groups(np.random.default_rng(0), 10)
    graph = solve(problem_of(families), Request(), Budget()).solutions[0].graph
    (a, b), (c, d), (e, f) = graph.directed[-1], graph.directed[0], graph.directed[20]
    knowledge = [Ancestor(a, b, False), Edge(c, "~", d), Separation(e, f, (), False)]
    problem = problem_of(families, knowledge)
    outcome = solve(problem, Request(), Budget())
    assert outcome.status == "optimal"
    verify(problem, *outcome.solutions[0])
    assert outcome.solutions[0].value < free


@pytest.mark.threaded
def test_an_interrupted_search_keeps_a_graph_and_a_true_bound():
    """Every report, and the outcome at a limit, brackets each network's score from both sides."""
    problem = problem_of(arbitrary_families(np.random.default_rng(0), 90, 150))
    reports = []
    budget = Budget(threads=2, listeners=[reports.append])

    def stop_with_a_graph_and_a_bound(progress):
        has_both = progress.graph is not None and progress.bound is not None
        budget.interrupted |= has_both and len(reports) > 8

    budget.listeners.append(stop_with_a_graph_and_a_bound)
    outcome = solve(problem, Request(), budget)
    assert outcome.status == "limit"
    graph, value = outcome.solutions[0]
    verify(problem, graph, value)
    assert value < outcome.bound
    verify(problem, reports[-1].graph, reports[-1].value)
    assert all(report.bound >= outcome.bound for report in reports if report.bound is not None)


@pytest.mark.threaded
def test_too_many_ties_are_reported(monkeypatch):
    """A list of tied classes that had to be cut short is not called complete."""
    monkeypatch.setattr("exactpgm.engines.ranking.MOST_TIES_LISTED", 5)
    problem = problem_of(gaussian_families(np.random.default_rng(0), 5, constants=3))
    outcome = solve(problem, Request(all_optimal=True), Budget())
    assert (outcome.status, outcome.complete, len(outcome.solutions)) == ("optimal", False, 6)
    assert "tie" in outcome.notes[0]


def test_tables_that_exceed_the_memory_limit_are_refused():
    """The search says what it needs before it allocates."""
    problem = problem_of(arbitrary_families(np.random.default_rng(0), 20, 50))
    with pytest.raises(LimitReached, match="memory limit"):
        solve(problem, Request(), Budget(memory=10_000))


def test_the_memory_limit_ends_the_search_with_a_graph():
    """When the relaxation outgrows the limit, the best graph and a true bound are returned."""
    problem = problem_of(arbitrary_families(np.random.default_rng(0), 60, 60))
    outcome = solve(problem, Request(), Budget(memory=1 << 20))
    assert (outcome.status, outcome.notes) == ("limit", ("the memory limit stopped the search",))
    verify(problem, *outcome.solutions[0])
    assert outcome.solutions[0].value < outcome.bound


@pytest.mark.slow
def test_the_small_benchmarks_give_their_known_optima(shared):
    """Each proved instance with few parent sets gives the optimum that other solvers found."""
    with (shared / "bn" / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if int(row["parent_sets"]) < 3500]
    assert len(rows) == 10
    for row in rows:
        listed = read_scores(shared / "bn" / "scores" / f"{row['instance']}.jkl.xz")
        outcome = solve(ScoreProblem("dag", (), listed), Request(), Budget())
        assert outcome.status == "optimal"
        assert outcome.bound == pytest.approx(float(row["best_score"]), abs=1e-4)
