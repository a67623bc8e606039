import csv
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from exactpgm import learn
from exactpgm.budget import Budget
from exactpgm.check import verify
from exactpgm.check.moral import separated_in
from exactpgm.engines.clingo import emit, solve
from exactpgm.engines.native import statements as native
from exactpgm.engines.problem import Request, StatementProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.knowledge.constraints import Edge, NoImmorality, Separation
from exactpgm.models.equivalence import class_key
from exactpgm.models.lwf import largest_chain_graph
from exactpgm.options import Options
from tests.engines.random_requests import random_request
from tests.support.brute_force import Ranking, assert_agrees
from tests.support.random_problems import (
    MODELS,
    all_statements,
    letters,
    random_graph,
    random_knowledge,
    random_statement_problem,
)

OBJECTIVES = ("weight", "indep", "edge")


def problem_of(size, seed=0, knowledge=()):
    return random_statement_problem(np.random.default_rng(seed), "lwf", size, "weight", knowledge)


def with_statements(problem, **fields):
    return replace(problem, statements=replace(problem.statements, **fields))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_brute_force(model, seed):
    """Under random knowledge, every kind of request gets the classes that brute force ranks."""
    rng = np.random.default_rng([seed, MODELS.index(model)])
    knowledge = random_knowledge(rng, model, 4) if seed % 4 else ()
    problem = random_statement_problem(rng, model, 4, OBJECTIVES[seed % 3], knowledge)
    rule_set = str(rng.choice(["original", "refined", "redundant"]))
    request = random_request(
        rng, problem, rule_set=None if model in ("amp", "mvr", "mag") else rule_set
    )
    outcome = solve(problem, request, Budget(threads=1 + (seed == 5)))
    assert_agrees(problem, request, outcome)
    assert outcome.complete


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_agrees_with_the_native_engine(model, objective):
    """On five variables under random knowledge, both engines list the same optimal classes."""
    rng = np.random.default_rng([MODELS.index(model), OBJECTIVES.index(objective)])
    problem = random_statement_problem(rng, model, 5, objective, random_knowledge(rng, model, 5))
    ours, theirs = (
        [(value, class_key(graph, model)) for graph, value in outcome.solutions]
        for outcome in (
            s(problem, Request(all_optimal=True), Budget()) for s in (solve, native.solve)
        )
    )
    assert ours == theirs


def test_agrees_on_six_variables_with_hidden_causes():
    """Both engines give the three best classes the same values."""
    rng, every = np.random.default_rng(0), all_statements(letters(6))
    truth = separated_in(random_graph(rng, "mag", 6), "mag", every)
    independent = truth ^ (rng.random(len(every)) < 0.03)
    noisy = replace(every, independent=independent, weight=rng.integers(1, 9, len(every)))
    problem = StatementProblem("mag", (), noisy)
    ours, theirs = (s(problem, Request(top=3), Budget()).solutions for s in (solve, native.solve))
    assert [value for _, value in ours] == [value for _, value in theirs]


@pytest.mark.parametrize(
    ("file", "objective"), [("bayes-06-01", "weight"), ("wilks-06-07", "indep")]
)
def test_listed_optima(shared, file, objective):
    """The engine proves the known optima of six-variable instances."""
    with (shared / "cg" / "optima.csv").open() as stream:
        listed = {(r["file"], r["objective"]): int(r["best_cost"]) for r in csv.DictReader(stream)}
    result = learn(shared / "cg" / f"{file}.lp.xz", engine="clingo", objective=objective, threads=1)
    assert (result.status, result.value) == ("optimal", listed[f"{file}.lp.xz", objective])


@pytest.mark.parametrize("strategy", ["bb", "usc"])
@pytest.mark.parametrize(("model", "scale"), [("lwf", 3_000_017), ("undirected", 10**7 + 1)])
def test_weights_beyond_32_bits_are_exact(model, scale, strategy):
    """Weights that overflow clingo's, alone or summed, still give the right ranking."""
    rng = np.random.default_rng(3)
    problem = random_statement_problem(rng, model, 4)
    rows = len(problem.statements)
    weight = rng.integers(0, 1000, rows) * scale + rng.integers(0, 9, rows)
    problem = with_statements(problem, weight=weight, decimals=2)
    options, ranking = Options(clingo_option=f"--opt-strategy={strategy}"), Ranking(problem)
    assert ranking.values[3] * 100 > 2**32
    request = Request(top=6, cutoff=ranking.values[3], start=ranking.graph(3), options=options)
    assert_agrees(problem, request, solve(problem, request, Budget()))


def test_enormous_weights_are_refused():
    """Weights that would need too many pieces name the engine that takes them."""
    problem = problem_of(4)
    problem = with_statements(problem, weight=np.full(len(problem.statements), 2**46))
    with pytest.raises(InputError, match="--engine native"):
        solve(problem, Request(), Budget())


def test_largest_returns_largest_graphs():
    """With knowledge that whole classes share, the ranking is the same under --largest."""
    knowledge = [Edge("a", "~", "b"), Separation("a", "c", ("d",)), NoImmorality("a", "b", "d")]
    problem = problem_of(4, knowledge=knowledge)
    request = Request(top=5, start=Ranking(problem).graph(3), options=Options(largest=True))
    outcome = solve(problem, request, Budget())
    assert_agrees(problem, request, outcome)
    assert all(largest_chain_graph(graph) == graph for graph, _ in outcome.solutions)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("lwf", {"largest": True}, "could miss the optimum, because require a -> b"),
        ("dag", {"largest": True}, "is for --model lwf"),
        ("amp", {"rule_set": "original"}, "do not serve amp"),
        ("lwf", {"clingo_option": "--no-such"}, "unknown option"),
        ("lwf", {"clingo_option": "--opt-mode=ignore"}, "must not change solve.opt_mode"),
        ("lwf", {"clingo_option": "--rewrite-minimize"}, "not minimising the objective"),
        ("lwf", {"clingo_option": "--supp-models"}, "must not change"),
    ],
)
def test_settings_that_would_spoil_the_proof_are_refused(model, options, message):
    """No option is ignored, and none can lead to a false optimum."""
    problem = replace(problem_of(3, knowledge=[Edge("a", "->", "b")]), model=model)
    with pytest.raises(InputError, match=message):
        solve(problem, Request(options=Options(**options)), Budget())


@pytest.mark.parametrize("model", ["lwf", "amp"])
@pytest.mark.parametrize(
    "names", [('"). :- node(X). %', "\\", "a\nb", "é%*"), ("01", "2", "10", "a")]
)
def test_names_stay_text(model, names):
    """Odd names are not read as rules, and classes are told apart however clingo orders them."""
    problem = replace(with_statements(problem_of(4), names=names), model=model)
    request = Request(top=12)
    assert_agrees(problem, request, solve(problem, request, Budget()))


@pytest.mark.parametrize("model", ["lwf", "amp"])
def test_stock_clingo_solves_the_emitted_program(model):
    """The program is complete in itself, and has the same optimum."""
    problem = replace(problem_of(4, knowledge=[Edge("a", "--", "c")]), model=model)
    text = emit(problem, Request(), Budget(), ".lp")
    run = subprocess.run(
        [sys.executable, "-m", "clingo"], input=text, text=True, capture_output=True, check=False
    )
    assert not run.stderr
    assert "OPTIMUM FOUND" in run.stdout
    assert f"Optimization : {Ranking(problem).values[0]:.0f}\n" in run.stdout


def test_interruption_keeps_the_best_graph():
    """A search stopped early returns a feasible graph, and claims no optimum."""
    problem, budget = problem_of(6, seed=2), Budget()
    budget.listeners.append(lambda now: setattr(budget, "interrupted", now.graph is not None))
    outcome = solve(problem, Request(), budget)
    assert outcome.status == "limit"
    verify(problem, *outcome.solutions[0])
    assert outcome.bound <= outcome.solutions[0].value


def test_clingos_own_limit_is_no_proof():
    """A search that clingo cuts short is not called optimal, and its bound is true."""
    problem = problem_of(5, seed=2)
    options = Options(clingo_option=["--solve-limit=100", "--opt-strategy=usc"])
    outcome = solve(problem, Request(start=Ranking(problem).graph(50), options=options), Budget())
    assert outcome.status == "limit"
    assert 0 < outcome.bound <= Ranking(problem).values[0]


def test_grounding_can_be_interrupted():
    """Ctrl-C while clingo grounds a large program ends the run with no graph."""
    budget = Budget()
    threading.Timer(0.3, setattr, (budget, "interrupted", True)).start()
    assert solve(problem_of(11), Request(), budget).status == "unknown"


@pytest.mark.parametrize(
    ("size", "message"), [(9, "reached the memory limit"), (11, "needs about")]
)
def test_memory_limit(size, message):
    """A ground program that cannot fit is refused at once, and one that outgrows it is stopped."""
    with pytest.raises(LimitReached, match=message):
        solve(problem_of(size), Request(), Budget(memory=30 << 20))
