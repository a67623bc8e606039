"""The search over orders, and the rule that a default limit narrows only the proof."""

import numpy as np
import pytest

import exactpgm
from exactpgm.api import pipeline
from exactpgm.api.learning import Learning
from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.engines.listed_families import families_of, graph_of
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.scores.driver import solve
from exactpgm.engines.scores.effort import Effort
from exactpgm.engines.scores.incumbent import Incumbent
from exactpgm.engines.scores.order_search import OrderSearch, most_parents
from exactpgm.engines.scores.recombination import MetFamilies
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import ancestors, skeleton
from exactpgm.knowledge.constraints import AtMost, Edge
from exactpgm.options import Options
from exactpgm.scores import orders
from exactpgm.scores.orders import search_orders
from exactpgm.scores.table_score import terms_by_child
from tests.engines.block_problems import COMPLEX, gaussian_table
from tests.scores.score_tables import random_table
from tests.support.edge_costs import priced_textbook, random_posterior
from tests.support.tables import load, scored

pytestmark = pytest.mark.compiled


def linear_table(size, degree, rows, seed=0):
    rng = np.random.default_rng(seed)
    slopes = np.triu(rng.random((size, size)) < degree / size, 1) * rng.uniform(
        0.4, 0.9, (size, size)
    )
    slopes *= rng.choice([-1, 1], slopes.shape)
    values = rng.normal(size=(rows, size)) @ np.linalg.inv(np.eye(size) - slopes)
    names = [f"x{v}" for v in range(size)]
    return values, Graph(names, [(names[u], names[v]) for u, v in np.argwhere(slopes)])


@pytest.mark.parametrize("make", [priced_textbook, random_posterior])
def test_graphs_obey_the_rules_and_mostly_reach_the_optimum(make):
    rng, reached = np.random.default_rng(0), []
    for _ in range(40):
        source = make(rng, 7)
        pairs = (
            rng.choice(source.names, 2, replace=False).tolist() for _ in range(rng.integers(4))
        )
        knowledge = [
            Edge(a, str(rng.choice(["->", "~"])), b, bool(rng.integers(2))) for a, b in pairs
        ]
        problem = ScoreProblem(
            "dag", (*knowledge, AtMost(int(rng.integers(2, 7)), "parents")), source
        )
        incumbent = Incumbent(problem, None, Budget())
        search = OrderSearch(source, problem.rules, Effort(), incumbent)
        proved = solve(problem, Request(), Budget())
        search.first(None, Budget(), incumbent.offer)
        if incumbent.best:
            search.again(incumbent.best.graph, Budget(), True, incumbent.offer)
        if found := incumbent.best:
            verify(problem, *found)
            assert found.value <= proved.bound + 1e-5
        if proved.solutions:
            reached.append(bool(found) and found.value > proved.bound - 1e-5)
    assert np.mean(reached) > 0.85


@pytest.mark.parametrize("has_levels", [False, True])
@pytest.mark.threaded
def test_the_threads_change_neither_the_graph_nor_the_work(has_levels):
    table = random_table([3] * 70, 200, 1) if has_levels else load(linear_table(70, 4, 200)[0])
    terms = terms_by_child(scored(table, "bic"))
    one, three = (search_orders(terms, orders.Effort(200, 2e8), Budget(threads=t)) for t in (1, 3))
    assert one == three and any(one.parents)


def test_little_memory_changes_only_the_work():
    terms = terms_by_child(scored(load(linear_table(40, 4, 300)[0]), "bic"))
    ample, short = (
        search_orders(terms, orders.Effort(100), Budget(memory=m)) for m in (1 << 30, 1 << 16)
    )
    assert ample.parents == short.parents and ample.work < short.work


@pytest.mark.parametrize("model", ["dag", "lwf"])
@pytest.mark.slow
def test_a_dense_table_is_answered_with_no_limit_on_parents(model, monkeypatch):
    """The true graph has far more parents than a proof can cover, and scores no higher."""
    monkeypatch.setattr(pipeline, "COUNTED", Effort(proof_work=1e8))
    values, truth = linear_table(45, 6, 1000)
    result = exactpgm.learn(values, model=model)
    assert most_parents(truth) > 6
    assert result.value >= exactpgm.score(values, truth).value - 1e-5
    assert (result.status, result.restrictions) == ("limit", {})
    assert result.bound is None or result.bound >= result.value


@pytest.mark.threaded
def test_a_default_run_is_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(pipeline, "COUNTED", Effort(proof_work=3e8))
    values = linear_table(30, 4, 200, seed=1)[0]
    one, three = (exactpgm.learn(values, threads=count) for count in (1, 3))
    assert (one.graph, one.status, one.restrictions) == (
        three.graph,
        three.status,
        three.restrictions,
    )


@pytest.mark.slow
def test_a_default_run_proves_a_family_too_large_to_list():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 40))
    rows[:, 0] += rows[:, 1:9].sum(axis=1)
    chain, dag = exactpgm.learn(rows), exactpgm.learn(rows, model="dag")
    assert (chain.status, chain.restrictions) == ("optimal", {"max_block": 1})
    assert (dag.status, dag.value) == ("optimal", pytest.approx(chain.value))
    assert most_parents(chain.graph) == 8


def test_met_families_make_a_network_no_worse_than_the_search_found():
    source = scored(load(exactpgm.simulate(20, rows=200, levels=2, degree=3).data), "bic")
    found = search_orders(terms_by_child(source), orders.Effort(0, lists_families=True), Budget())
    met, start = MetFamilies(source), graph_of(source.names, found.parents)
    met.add(found.families)
    graph, value = met.best(start, Budget(), Effort())
    verify(ScoreProblem("dag", (), source), graph, value)
    assert value >= sum(source.family(*family) for family in families_of(start)) - 1e-6


def test_a_wide_table_of_categories_is_proved_after_recombining():
    table = exactpgm.simulate(66, rows=200, levels=2, degree=1).data
    options = {"model": "dag", "objective": "bic", "max_parents": 2, "forbid": "x1->*"}
    timed, plain = exactpgm.learn(table, time_limit=60, **options), exactpgm.learn(table, **options)
    assert (timed.status, timed.value) == ("optimal", pytest.approx(plain.value))


@pytest.mark.threaded
def test_a_default_run_recombines_alike_on_any_threads(monkeypatch):
    effort = Effort(proof_work=1e6, order_work=1e8, order_work_a_column=0, recombining_work=1e8)
    monkeypatch.setattr(pipeline, "COUNTED", effort)
    calls, best = [], MetFamilies.best
    monkeypatch.setattr(MetFamilies, "best", lambda *given: calls.append(1) or best(*given))
    table = exactpgm.simulate(66, rows=200, levels=2, degree=3).data
    one, two = (exactpgm.learn(table, model="dag", objective="bic", threads=n) for n in (1, 2))
    assert calls and (one.status, one.graph) == ("limit", two.graph)


def test_more_columns_than_rows():
    values, truth = linear_table(300, 1.5, 120)
    found, true = (set(skeleton(g)) for g in (exactpgm.learn(values, model="dag").graph, truth))
    assert len(found & true) > 0.75 * len(true) and len(found - true) < 0.1 * len(true)


@pytest.mark.slow
def test_a_block_is_found_among_too_many_columns_to_prove():
    graph = COMPLEX.with_nodes([*"abcd", *(f"x{v}" for v in range(250))])
    result = exactpgm.learn(gaussian_table(graph, 5000, np.random.default_rng(0)))
    assert result.graph.undirected == (("b", "c"),) and result.status == "limit"


@pytest.mark.parametrize("model", ["dag", "lwf"])
@pytest.mark.parametrize(("verb", "rule"), [("require", "{1}~>{0}"), ("forbid", "{0}~>{1}")])
@pytest.mark.slow
def test_ancestry_holds_in_a_table_too_wide_to_list(monkeypatch, model, verb, rule):
    monkeypatch.setattr(pipeline, "COUNTED", Effort(proof_work=1e8))
    values, truth = linear_table(60, 3, 500, seed=2)
    tail, head = next((a, b) for a, b in truth.directed if len(truth.parents[b]) > 2)
    result = exactpgm.learn(values, model=model, **{verb: rule.format(tail, head)})
    assert tail not in ancestors(result.graph, [head])
    assert len(set(skeleton(result.graph)) & set(skeleton(truth))) > 0.9 * len(truth.directed)


@pytest.mark.parametrize("model", ["dag", "lwf"])
@pytest.mark.slow
def test_a_graph_is_reported_before_any_parent_set_is_listed(model):
    budget, phases = Budget(), []
    budget.listeners.append(lambda progress: progress.graph and phases.append(progress.phase))
    Learning(linear_table(15, 2, 200, seed=0)[0], Options(model=model), budget).run()
    assert phases[0] == "looking for a good graph"
