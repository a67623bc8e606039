"""The model mag, from a table to every output."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

import exactpgm
from exactpgm import Graph
from exactpgm.api import hidden_cause_hint
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.districts import fit_districts
from exactpgm.inference.support.margins import margins
from tests.engines.ancestral_problems import source_of
from tests.support.tables import load

CLASS = Graph(
    "abcdefg",
    directed=[("c", "e")],
    bidirected=[("b", "c")],
    partially_directed=[("a", "b"), ("d", "c")],
    nondirected=[("f", "g")],
)


@pytest.fixture(scope="module")
def table():
    """a -> b <- hidden -> c <- d, c -> e with slope 0.7, and f -> g."""
    hidden, a, b, c, d, e, f, g = np.random.default_rng(0).standard_normal((8, 2000))
    b, c = b + a + hidden, c + d + hidden
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e + 0.7 * c, "f": f, "g": f + g})


@pytest.fixture(scope="module")
def result(table):
    return exactpgm.learn(table, model="mag", threads=1)


def test_the_summary_reads_each_edge(result):
    assert (result.status, result.equivalence_class) == ("optimal", CLASS)
    lines = {" ".join(line.split()[:3]): line for line in str(result).splitlines()}
    assert lines["c -> e"].endswith("a cause, with no hidden common cause")
    assert lines["b <-> c"].endswith("a hidden common cause; neither causes the other")
    assert lines["a o-> b"].endswith("a cause, or a hidden common cause")


@pytest.mark.parametrize("objective", ["posterior", "weight"])
def test_the_comparison_with_the_best_dag(table, objective):
    result, dag = (
        exactpgm.learn(table, model=model, objective=objective, threads=1)
        for model in ("mag", "dag")
    )
    assert result.statistics["gain_over_dag"] == pytest.approx(abs(dag.value - result.value))
    assert "evidence of something hidden" in " ".join(str(result).split())
    plain = exactpgm.learn(table[list("cdefg")], model="mag", objective=objective, threads=1)
    assert "no sign of anything hidden" in str(plain)


@pytest.mark.parametrize("model", ["lwf", "dag"])
def test_a_model_with_nothing_hidden_hints_at_what_is(table, model, monkeypatch):
    monkeypatch.setattr(hidden_cause_hint, "_LEAST_SECONDS", 60)
    rng = np.random.default_rng(1)
    more = dict(zip("hi", rng.standard_normal((2, 2000)), strict=True))
    wider = table.assign(**more, b=table.b + more["h"], c=table.c + more["i"]).drop(columns="e")
    said = " ".join(str(exactpgm.learn(wider, model=model, threads=1)).split())
    assert "a hidden common cause of b and c fits clearly better; try" in said
    triangle = table[list("acd")].assign(x=table.c + table.d + rng.standard_normal(2000))
    assert "Hidden?" not in str(exactpgm.learn(triangle, model=model, threads=1))


def test_tiers_allow_a_hidden_cause_between_them(table):
    result = exactpgm.learn(table, model="mag", tier=["a,b,d,f", "c,e,g"], threads=1)
    assert result.equivalence_class == CLASS
    assert ("f", "o->", "g", "knowledge") in [edge[:4] for edge in result.edges]


@pytest.mark.parametrize("kind", ["json", "dot", "graphml", "csv", "tetrad", "dagitty"])
def test_files_keep_the_class(result, tmp_path, kind):
    result.save(path := tmp_path / f"graph.{kind}")
    graph, model = exactpgm.read_graph(path)
    assert (model, exactpgm.representative(graph, model)) == ("mag", CLASS)
    assert exactpgm.compare(CLASS, path).distance == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.dagitty", "pag { a @-@ b  c <-@ b  d @-> c }"),
        ("g.txt", "Graph Nodes:\na;b;c;d\nGraph Edges:\n1. a o-o b\n2. c <-o b\n3. d o-> c\n"),
    ],
)
def test_classes_from_other_tools(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = Graph("abcd", partially_directed=[("b", "c"), ("d", "c")], nondirected=[("a", "b")])
    assert exactpgm.representative(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [("pag { a @-- b }", "selection"), ("pag { a @-@ b @-@ c @-@ d @-@ a }", "no maximal")],
)
def test_marks_that_fit_no_mag(tmp_path, text, reason):
    (tmp_path / "g.dagitty").write_text(text)
    with pytest.raises(InputError, match=reason):
        exactpgm.separated(tmp_path / "g.dagitty", "a", "b")


def test_pictures_and_reports(result, tmp_path):
    pytest.importorskip("pygraphviz")
    for kind in ("svg", "tex", "html"):
        result.save(tmp_path / f"g.{kind}")
    # Seven nodes, four circles, and three more in the key.
    assert (tmp_path / "g.svg").read_text().count("<ellipse") == 7 + 4 + 3
    assert "a hidden common cause" in (tmp_path / "g.html").read_text()
    with pytest.raises(InputError, match="only arrows"):
        result.save(tmp_path / "g.bnlearn")


def test_effects(table, result):
    (found,) = exactpgm.effect(table, result, "c", "e").effects
    assert found.low < 0.7 < found.high
    assert not exactpgm.effect(table, result, "b", "c").effects
    (found,) = exactpgm.effect(table, result, "b", "c", forbid="b~>c").effects
    assert (found.estimate, found.has_path) == (0, False)
    unknown = exactpgm.effect(table, result, "f", "g")
    assert (unknown.identified, unknown.effects) == (False, ())
    assert "not identified" in str(unknown)


def test_an_effect_keeps_incomplete_rows(table):
    holed = table.assign(d=table.d.mask(table.e > 1))
    result = exactpgm.learn(holed, model="mag", threads=1)
    assert (result.rows, result.equivalence_class) == (2000, CLASS)
    found = exactpgm.effect(holed, result, "c", "e")
    assert found.effects[0].low < 0.7 < found.effects[0].high
    assert "cannot serve" not in str(found)


def test_an_effect_allows_for_the_choice_of_the_graph(table, result):
    found = exactpgm.effect(table, result, "c", "e", resamples=20, threads=1)
    assert 0.6 < found.relearnt[0].low < found.relearnt[0].high < 0.8


def test_resamples_that_do_not_identify_an_effect_leave_no_interval(table):
    """Nothing in these columns shows that c -> e is unconfounded."""
    drawn = Graph("ace", [("a", "c"), ("c", "e")])
    found = exactpgm.effect(
        table[list("ace")], drawn, "c", "e", model="mag", resamples=20, threads=1
    )
    assert found.effects and not found.relearnt
    assert "does not identify the effect" in " ".join(found.notes)


def test_the_fit_of_two_seemingly_unrelated_regressions(table, result):
    """Zellner's iterated least squares, in statsmodels, reaches the same maximum."""
    import statsmodels.api as sm

    design = block_diag(*(sm.add_constant(table[v].to_numpy()) for v in "ad"))
    outcomes, errors = table[["b", "c"]].to_numpy().T, np.eye(2)
    for _ in range(20):
        whitening = np.linalg.inv(np.linalg.cholesky(errors))
        whitened = (whitening @ design.reshape(2, -1)).reshape(-1, 4)
        peer = sm.OLS((whitening @ outcomes).ravel(), whitened).fit()
        errors = np.cov(outcomes - (design @ peer.params).reshape(2, -1), bias=True)
    fitted = exactpgm.fit(table, result)
    own = {(c.node, c.term): c for c in fitted.coefficients}
    slopes = [own[node, term] for node, parent in ("ba", "cd") for term in ("(intercept)", parent)]
    assert [c.estimate for c in slopes] == pytest.approx(peer.params, abs=1e-5)
    assert [c.error for c in slopes] == pytest.approx(peer.bse, rel=0.06)
    shared = own["b", "(covariance with c)"]
    assert shared.estimate == pytest.approx(errors[0, 1], abs=1e-5)
    assert shared.error == pytest.approx(np.sqrt((errors[0, 1] ** 2 + 4) / 2000), rel=0.1)
    assert (fitted.df, fitted.graph) == (21 - 5, result.graph) and fitted.p_value > 0.01
    assert fitted.covariance()[0, 2] == pytest.approx(0, abs=1e-9)
    assert fitted.sample(20_000).cov().to_numpy() == pytest.approx(table.cov().to_numpy(), abs=0.2)


def test_the_errors_of_a_district_with_an_arrow_inside_are_those_of_repeated_samples():
    graph = Graph("abcd", [("a", "c"), ("d", "b")], bidirected=[("a", "b"), ("b", "c")])
    fits = []
    for seed in range(150):
        first, second, a, b, c, d = np.random.default_rng(seed).standard_normal((6, 600))
        a = a + first
        frame = pd.DataFrame({"a": a, "b": b + first + second + d, "c": c + second + a + 5, "d": d})
        own = fit_districts(load(frame), Block((0, 1, 2), (3,), ()), graph).coefficients()
        fits.append([(each.estimate, each.error) for each in own])
    estimates, errors = np.transpose(fits)
    assert errors.mean(axis=1) == pytest.approx(estimates.std(axis=1), rel=0.2)
    roots = np.sqrt([2, 3, 2])
    truth = [0, roots[0], 1, 0, roots[1], 1, 1, 1, 5, roots[2], 1, 1]
    assert estimates.mean(axis=1) == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize(("slope", "is_firm"), [(0.8, True), (0.05, False)])
def test_a_tail_needs_instruments_whose_effect_on_the_outcome_shows(slope, is_firm):
    """Nothing else tells x -> y from a hidden cause of the two."""
    z, w, x, y = np.random.default_rng(0).standard_normal((4, 6000))
    x = x + 0.25 * (z + w)
    frame = pd.DataFrame({"z": z, "w": w, "x": x, "y": y + slope * x})
    graph = Graph("wxyz", [("z", "x"), ("w", "x"), ("x", "y")])
    found = margins(ScoreProblem("mag", (), source_of(frame)), graph, {("x", "y")}, Budget())
    assert (found.tails["x", "y"] >= 1) == is_firm


def test_a_block_with_a_category_is_fitted_for_prediction(table, result):
    mixed = table.assign(a=np.where(table.a > 0, "high", "low"))
    assert "are no effects" in " ".join(exactpgm.fit(mixed, result.graph).notes)
    expected = table.b[(table.a > 0) & (abs(table.c - 2) < 0.5)].mean()
    found = exactpgm.query(mixed, result.graph, "b", given={"a": "high", "c": 2})
    assert found.mean == pytest.approx(expected, abs=0.25)
    with pytest.raises(InputError, match="does not say what setting a variable does"):
        exactpgm.query(mixed, result.graph, "b", do={"c": 2})


def test_mvr_graphs_have_the_same_score(table, result):
    chain = exactpgm.learn(table, model="mvr", top=3, threads=1)
    assert chain.value == pytest.approx(result.value) and chain.graph.bidirected == (("b", "c"),)
    assert chain.classes_complete and len(chain.classes) == 3
    assert exactpgm.score(table, chain).value == pytest.approx(chain.value)
    assert exactpgm.fit(table, chain).df == 21 - 5


def test_bootstrap(table):
    found = exactpgm.bootstrap(table[list("abcd")], model="mag", resamples=10, threads=1)
    assert found.equivalence_class.bidirected == (("b", "c"),)
    assert next(e for e in found.edges if e[:2] == ("a", "b")).partly_forward > 0.5
    assert "a o-> b" in str(found)


def test_simulate_and_compare():
    """A DAG is drawn as a MAG beside one, so equal classes are at distance 0."""
    data, truth = exactpgm.simulate(6, hidden=2, rows=50)
    assert tuple(data) == truth.nodes == tuple(f"x{n}" for n in range(1, 7))
    chain = Graph("abc", [("a", "b"), ("b", "c")])
    lines = Graph("abc", undirected=[("a", "b"), ("b", "c")])
    assert exactpgm.compare(chain, chain, "mag", "dag").distance == 0
    assert exactpgm.compare(chain, lines, "mag", "lwf").distance == 0
