import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from exactpgm.budget import Budget
from exactpgm.check.knowledge import broken
from exactpgm.check.moral import separated_in
from exactpgm.engines.heuristics import ckes, lcd, pc
from exactpgm.engines.problem import Request, TestingProblem
from exactpgm.errors import InputError, KnowledgeError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import skeleton
from exactpgm.inference.simulate import random_chain_graph, sample_gaussian
from exactpgm.knowledge.constraints import Ancestor, AtMost, Edge, OnlyEdges, Tiers
from exactpgm.models.equivalence import equivalent
from exactpgm.models.lwf import pattern
from exactpgm.models.validity import why_invalid
from exactpgm.options import Options
from tests.statements.samples import table_of
from tests.support.graph_space import all_graphs
from tests.support.random_problems import all_statements, letters, random_graph, random_knowledge

every_engine = pytest.mark.parametrize("engine", [pc, lcd, ckes], ids=["pc", "lcd", "ckes"])
COLLIDER = Graph("abcd", directed=[("a", "c"), ("b", "c"), ("c", "d")])


def solved(engine, source, knowledge=(), budget=None, **options):
    problem = TestingProblem("lwf", tuple(knowledge), source)
    outcome = engine.solve(problem, Request(options=Options(**options)), budget or Budget())
    ((graph, value),) = outcome.solutions
    assert (outcome.status, value, outcome.bound) == ("heuristic", None, None)
    assert why_invalid(graph, "lwf") is None
    return graph, outcome


def oracle_of(graph):
    every = all_statements(graph.nodes)
    return replace(every, independent=separated_in(graph, "lwf", every))


def noisy_oracle(rng, size):
    truth = oracle_of(random_graph(rng, "lwf", size, rng.random()))
    wrong = rng.random(len(truth)) < rng.choice([0.02, 0.1, 0.3])
    weight = rng.integers(1, 1000, len(truth))
    return replace(truth, independent=truth.independent ^ wrong, weight=weight)


def simulated(nodes, rows, rng):
    graph = random_chain_graph(nodes, 2, rng)
    return graph, dict(zip(graph.nodes, sample_gaussian(graph, rows, rng).T, strict=True))


@pytest.mark.parametrize("engine", [pc, lcd], ids=["pc", "lcd"])
def test_a_perfect_oracle_gives_the_true_class(engine):
    """With no wrong test, the class is recovered and nothing is repaired."""
    rng = np.random.default_rng(0)
    for _ in range(150):
        truth = random_graph(rng, "lwf", rng.integers(1, 9), rng.uniform(0.2, 0.6))
        graph, outcome = solved(engine, oracle_of(truth))
        assert equivalent(graph, truth, "lwf"), truth
        assert not outcome.notes, truth


def test_ckes_is_inclusion_optimal():
    """Its graph shows only true independences, and no graph that does so shows more.

    Hiding a variable makes models that no chain graph is faithful to.
    """
    rng = np.random.default_rng(1)
    every = all_statements(letters(4))
    models = np.array([separated_in(g, "lwf", every) for g in all_graphs("lwf", every.names)])
    for _ in range(40):
        larger = random_graph(rng, rng.choice(["lwf", "dag"]), 6, 0.4)
        truth = separated_in(larger, "lwf", replace(every, names=larger.nodes))
        graph, _ = solved(ckes, replace(every, independent=truth), runs=1)
        shown = separated_in(graph, "lwf", every)
        assert (shown <= truth).all()
        between = (shown <= models).all(axis=1) & (models <= truth).all(axis=1)
        assert (models[between] == shown).all()


def test_more_runs_of_ckes_never_fit_worse():
    """The best of several runs contradicts no more than the first, and at times less."""
    rng = np.random.default_rng(2)
    gains = 0
    for _ in range(10):
        statements = noisy_oracle(rng, 4)
        errors = []
        for runs in (1, 3):
            graph, _ = solved(ckes, statements, runs=runs)
            wrong = separated_in(graph, "lwf", statements) != statements.independent
            errors.append(((wrong & ~statements.independent).sum(), wrong.sum()))
        assert errors[1] <= errors[0]
        gains += errors[1] < errors[0]
    assert gains


@pytest.mark.parametrize("number", range(1, 11))
def test_lcd_matches_the_r_package(shared, number):
    """The pattern is the R package's, except where that is the pattern of no chain graph."""
    folder = shared / "reference/lcd_runs"
    run = json.loads((folder / "runs.json").read_text())[number - 1]
    rows = np.genfromtxt(folder / run["file"], delimiter=",", names=True)
    table = table_of({name: rows[name] for name in run["nodes"]})
    graph, outcome = solved(lcd, table, alpha=run["alpha"])
    expected = Graph.from_dict({"nodes": run["nodes"], **run["learned_pattern"]})
    assert skeleton(graph) == skeleton(expected)
    if number in (4, 10):
        assert "repaired" in outcome.notes[0]
    else:
        assert pattern(graph) == expected


def test_pc_does_not_depend_on_the_names():
    """Renaming the columns renames the skeleton and, unless repairs tie, the class."""
    rng = np.random.default_rng(3)
    for _ in range(25):
        _, columns = simulated(8, 100, rng)
        renamed = dict(zip(columns, rng.permutation(list(columns)).tolist(), strict=True))
        first, outcome = solved(pc, table_of(columns), alpha=0.1)
        second, _ = solved(pc, table_of({renamed[k]: v for k, v in columns.items()}), alpha=0.1)
        edges = (first.directed, first.undirected)
        moved = Graph(first.nodes, *([(renamed[a], renamed[b]) for a, b in e] for e in edges))
        assert skeleton(moved) == skeleton(second)
        assert outcome.notes or equivalent(moved, second, "lwf")


@every_engine
@pytest.mark.parametrize("kinds", ["cccc", "dddd", "cdcd", "ddcc"])
def test_every_kind_of_table_is_learnt(engine, kinds):
    """A collider and its child are found in continuous, discrete and mixed data."""
    rng = np.random.default_rng(4)
    columns = {}
    for name, kind in zip("abcd", kinds, strict=True):
        values = sum(columns[parent] for parent in sorted(COLLIDER.parents[name]))
        values = values + rng.logistic(scale=0.5, size=2000)
        columns[name] = values if kind == "c" else (values > np.median(values)).astype(int)
    assert equivalent(solved(engine, table_of(columns), alpha=0.001)[0], COLLIDER, "lwf")


@every_engine
def test_knowledge_is_obeyed_despite_conflicting_tests(engine):
    """Whatever the tests say, the result is a chain graph that obeys the knowledge."""
    rng = np.random.default_rng(5)
    obeyed = 0
    size, trials = (4, 50) if engine is ckes else (6, 150)
    for _ in range(trials):
        drawn = random_knowledge(rng, "lwf", size, most=8)
        knowledge = tuple(c for c in drawn if isinstance(c, Edge | OnlyEdges | Tiers))
        try:
            graph, _ = solved(engine, noisy_oracle(rng, size), knowledge, runs=1)
        except InputError:
            continue
        assert not broken(knowledge, graph, "lwf")
        obeyed += bool(knowledge)
    assert obeyed > 15


@every_engine
def test_true_knowledge_keeps_the_class(engine):
    """Facts about the true graph choose a member of its class."""
    rng = np.random.default_rng(6)
    for _ in range(8 if engine is ckes else 40):
        truth = random_graph(rng, "lwf", 4 if engine is ckes else 6, 0.4)
        if not equivalent(solved(engine, oracle_of(truth))[0], truth, "lwf"):
            continue
        facts = [Edge(b, "->", a, False) for a, _, b in truth.edges()]
        facts += [Edge(*edge) for edge in truth.edges() if engine is not ckes]
        apart = set(combinations(truth.nodes, 2)) - set(skeleton(truth))
        facts += [Edge(a, "~", b, False) for a, b in sorted(apart)]
        knowledge = tuple(fact for fact in facts if rng.random() < 0.3)
        graph, _ = solved(engine, oracle_of(truth), knowledge)
        assert equivalent(graph, truth, "lwf")
        assert not broken(knowledge, graph, "lwf")


@every_engine
@pytest.mark.parametrize(
    "constraint", [Ancestor("a", "b"), AtMost(1, "parents"), Edge("a", "--", "b", False)]
)
def test_other_knowledge_is_refused(engine, constraint):
    """Knowledge is never ignored: the error names an engine that takes it."""
    with pytest.raises(InputError, match=r"cannot honour .*--engine native"):
        solved(engine, oracle_of(COLLIDER), [constraint])


@every_engine
def test_a_required_cycle_is_an_error(engine):
    """Required edges that no chain graph has are named."""
    cycle = [Edge("a", "->", "b"), Edge("b", "--", "c"), Edge("c", "--", "a")]
    with pytest.raises(KnowledgeError, match="'a', 'b', 'c'"):
        solved(engine, oracle_of(COLLIDER), cycle)


@every_engine
def test_a_limit_anywhere_leaves_a_graph(engine):
    """Stopped at any check of the budget, a heuristic says so and still obeys the knowledge."""

    class Countdown(Budget):
        checks = 0

        def spent(self):
            self.checks -= 1
            return self.checks < 0

    statements = oracle_of(random_graph(np.random.default_rng(7), "lwf", 7))
    knowledge = (Edge("a", "->", "g"),)
    for checks in (0, 1, 5, 20, 60, 120):
        budget = Countdown()
        budget.checks = checks
        graph, outcome = solved(engine, statements, knowledge, budget)
        assert "did not finish" in outcome.notes[0]
        assert not broken(knowledge, graph, "lwf")


@pytest.mark.parametrize("engine", [pc, lcd], ids=["pc", "lcd"])
def test_colliders_are_found_within_max_given(engine):
    """A limit on the sets is reported, and still leaves the colliders that it can."""
    truth = Graph("abc", directed=[("a", "c"), ("b", "c")])
    graph, outcome = solved(engine, oracle_of(truth), max_given=0)
    assert (graph, outcome.restrictions) == (truth, {"max_given": 0})


@pytest.mark.parametrize("engine", [pc, lcd], ids=["pc", "lcd"])
@pytest.mark.parametrize(("nodes", "rows"), [(70, 3000), (70, 60)])
def test_wide_tables_are_learnt(engine, nodes, rows):
    """Past 64 variables, and with more columns than rows, most edges found are true."""
    truth, columns = simulated(nodes, rows, np.random.default_rng(8))
    found = set(skeleton(solved(engine, table_of(columns), alpha=0.001)[0]))
    assert len(found & set(skeleton(truth))) > max(0.7 * len(found), 10)
