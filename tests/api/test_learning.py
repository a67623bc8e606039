import json
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm import Graph, InputError
from exactpgm.api import learning, pipeline
from exactpgm.budget import Budget
from exactpgm.engines.dispatch import solve
from exactpgm.engines.problem import Solution
from exactpgm.graphs.structure import skeleton
from exactpgm.options import Options

COMPLEX = Graph("abcd", [("a", "b"), ("d", "c")], [("b", "c")])


def facts(tmp_path, text):
    (tmp_path / "facts.lp").write_text(text)
    return tmp_path / "facts.lp"


@pytest.mark.parametrize("objective", ["weight", "indep"])
def test_recovers_a_complex(complex_table, objective):
    """The true chain graph is found, proved, and known to be the only optimum."""
    result = exactpgm.learn(complex_table, objective=objective)
    assert (result.status, result.value, result.bound, result.unique) == ("optimal", 0, 0, True)
    assert result.graph == result.equivalence_class == result.determined == COMPLEX
    assert result.restrictions == {}


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        (3, {}, ("lwf", "posterior")),
        (3, {"model": "dag"}, ("dag", "posterior")),
        (3, {"engine": "toulbar2"}, ("dag", "posterior")),
        (3, {"model": "amp"}, ("amp", "weight")),
        (10, {}, ("lwf", "posterior")),
        (3, {"engine": "clingo"}, ("lwf", "weight")),
        (3, {"missing": "testwise"}, ("lwf", "weight")),
    ],
)
def test_defaults(columns, options, expected):
    """The model and the objective follow from the engine, and not from the table's size."""
    result = exactpgm.learn(np.random.default_rng(0).normal(size=(200, columns)), **options)
    assert (result.model, result.objective, result.status) == (*expected, "optimal")
    assert ("max_block" in result.restrictions) == (columns == 10)


@pytest.mark.parametrize("options", [{}, {"model": "dag"}, {"model": "dag", "objective": "bge"}])
def test_units_and_order_do_not_matter(complex_table, options):
    """Rescaled columns, in another order and with shuffled rows, give the same graph."""
    frame = pd.read_csv(complex_table).head(300)
    changed = (frame * [1e6, 1, 1e-3, 7] + 40).sample(frac=1, random_state=0)[list("cadb")]
    assert exactpgm.learn(changed, **options).graph == exactpgm.learn(frame, **options).graph


def test_ties_leave_only_shared_edges_determined(tmp_path):
    """1 and 2 must be adjacent, and 3 can join either of them."""
    text = "node(1..3). dep(1,2,0,1). dep(1,2,4,1). dep(1,3,0,1)."
    result = exactpgm.learn(facts(tmp_path, text), objective="edge")
    assert (result.value, result.unique) == (2, False)
    assert skeleton(result.graph) == (("1", "2"), ("1", "3"))
    assert result.determined == Graph("123", undirected=[("1", "2")])
    assert "not in every optimum" in str(result)


def test_summary_says_whether_a_chain_graph_is_needed(complex_table):
    """It names the block that beats every DAG, or says that a DAG does as well."""
    frame = pd.read_csv(complex_table)
    summary = " ".join(str(exactpgm.learn(frame, objective="bic")).split())
    assert "more than the best DAG" in summary and "the block a -> b, d -> c, b -- c" in summary
    assert "the best DAG scores as well" in str(exactpgm.learn(frame[["a", "b"]], objective="bic"))


def test_conflict_names_the_limit_on_blocks(complex_table):
    """A required complex cannot be had from families alone."""
    knowledge = {"require": ["a->b", "b--c", "d->c"], "forbid": ["a~c", "b~d", "a~d"]}
    with pytest.raises(exactpgm.KnowledgeError, match="the limit max_block 1"):
        exactpgm.learn(complex_table, objective="bic", max_block=1, **knowledge)


def test_top_classes(complex_table):
    """The runners-up come in order, and the summary says how far behind they are."""
    result = exactpgm.learn(complex_table, objective="weight", top=3)
    values = [ranked.value for ranked in result.classes]
    assert (len(values), values, result.classes_complete) == (3, sorted(values), True)
    assert f"{values[1]} behind" in str(result)


def test_constant_column(complex_table):
    """It stays as a node without edges; knowledge may name it, but cannot join it."""
    frame = pd.read_csv(complex_table).assign(site=1.5)
    result = exactpgm.learn(frame, tier=["site,a,d", "b,c"], forbid="site~a")
    assert result.graph == COMPLEX.with_nodes([*"abcd", "site"])
    assert exactpgm.score(frame, result).value == pytest.approx(result.value)
    with pytest.raises(exactpgm.KnowledgeError, match="'site' is constant"):
        exactpgm.learn(frame, require="site->a")


@pytest.mark.parametrize(
    ("job", "options"), [("learn", {}), ("bootstrap", {"resamples": 1, "threads": 1})]
)
def test_notes_are_not_silent(complex_table, caplog, job, options):
    """A caller who never looks at `notes` still hears of a column that was left out."""
    frame = pd.read_csv(complex_table).head(50).assign(name=[f"p{n}" for n in range(50)])
    getattr(exactpgm, job)(frame, **options)
    assert "'name'" in caplog.text


def test_restrictions_are_reported(complex_table):
    """Every limit that narrows the meaning of optimal is in the result and the summary."""
    result = exactpgm.learn(
        complex_table, objective="weight", max_given=1, max_parents=2, require="a~d"
    )
    assert result.restrictions == {"max_given": 1, "max_parents": 2, "knowledge": ["require a ~ d"]}
    assert "within stated limits" in str(result)


def test_line_in_place_of_a_forbidden_arrow(complex_table):
    """The summary points it out."""
    result = exactpgm.learn(complex_table, objective="weight", forbid="a->b")
    assert ("a", "b") in result.graph.undirected
    assert "forbids only an arrow into b" in str(result)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"model": "amp", "objective": "bic"}, "objective='weight'"),
        ({"objective": "bge"}, "model='dag'"),
        ({"engine": "clingo", "objective": "bic"}, "engine='native'"),
        ({"engine": "toulbar2", "model": "lwf", "objective": "bic"}, "engine='native'"),
        ({"engine": "pc", "model": "amp"}, "engine='native'"),
        ({"engine": "pc", "top": 2}, "engine='native'"),
        ({"largest": True}, "engine='clingo'"),
        ({"time_limt": 3}, "time_limit"),
        ({"alpha": 5}, "above 0 and below 1"),
        ({"threads": 1.5}, "whole number"),
        ({"memory_limit": "lots"}, "4G"),
        ({"start": Graph("abcd"), "require": "a->b"}, "require a -> b"),
        ({"start": Graph("abc")}, "lacks the variable 'd'"),
    ],
)
def test_refusals_name_what_works(complex_table, options, advice):
    """An option that cannot be honoured is never ignored."""
    with pytest.raises(InputError, match=advice):
        exactpgm.learn(complex_table, **options)


@pytest.mark.parametrize("fault", ["value", "bound"])
def test_checker_sees_every_result(complex_table, monkeypatch, fault):
    """An engine's wrong claim is raised, not returned."""
    engine = import_module("exactpgm.engines.native.statements")
    solve = engine.solve
    wrong = {"value": {"solutions": (Solution(Graph("abcd"), 0),)}, "bound": {"bound": -1}}[fault]
    monkeypatch.setattr(engine, "solve", lambda *asked: replace(solve(*asked), **wrong))
    with pytest.raises(exactpgm.CheckError, match=fault):
        exactpgm.learn(complex_table, objective="weight")


@pytest.mark.parametrize("limit", [{"time_limit": 1e-9}, {"memory_limit": "1K"}])
def test_limit_before_any_graph(complex_table, limit):
    """The result is unknown, says why, and can still be printed and saved."""
    result = exactpgm.learn(complex_table, **limit)
    assert (result.status, result.graph, result.bound) == ("unknown", None, None)
    assert "limit" in result.notes[-1]
    assert json.dumps(result.to_dict()) and "before any graph" in str(result)


def test_checkpoints_are_checked_and_unproved(complex_table, monkeypatch):
    """A graph reported during the search is handed on with its true value, as a limit."""

    def reporting(problem, request, budget):
        budget.report("searching", 5, 0, COMPLEX)
        return solve(problem, request, budget)

    monkeypatch.setattr(pipeline, "solver_for", lambda *_: reporting)
    monkeypatch.setattr(learning, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    saved = []
    learning.Learning(
        complex_table, Options(objective="weight"), Budget(), on_checkpoint=saved.append
    ).run()
    assert (saved[0].status, saved[0].graph, saved[0].value) == ("limit", COMPLEX, 0)
