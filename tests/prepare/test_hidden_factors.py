"""Hidden causes of many columns: finding them, the graph that remains, and answers beside them."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import exactpgm
from exactpgm.api.factor_findings import with_factors
from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.options import Options
from exactpgm.prepare.hidden_factors.model import FactorModel
from exactpgm.scores.posterior.encoding import Encoding

TOUCHED = "abcdefgh"
EDGES = {frozenset(pair) for pair in ("ab", "hi", "ij")}


def table(rows=1000, loading=1.0, seed=0):
    """One factor acts on a to h, and lowers c. a -> b and h -> i -> j have slopes of 0.5."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 10)), columns=list("abcdefghij"))
    factor = loading * rng.normal(size=rows)
    for name in TOUCHED:
        frame[name] += -factor if name == "c" else factor
    for cause, effect in ("ab", "hi", "ij"):
        frame[effect] += 0.5 * frame[cause]
    return frame


def pairs(result):
    return {frozenset((edge.a, edge.b)) for edge in result.edges}


@pytest.fixture(scope="module")
def learnt():
    return exactpgm.learn(table(), factors="auto", model="dag", tier="a<b")


def test_the_factor_is_found_with_its_columns_and_the_graph_that_remains(learnt):
    [factor] = learnt.factors
    signs = dict(zip(factor.columns, factor.signs, strict=True))
    assert signs == {name: signs["a"] * (-1 if name == "c" else 1) for name in TOUCHED}
    assert np.median(factor.strengths) == pytest.approx(0.5**0.5, abs=0.05)
    assert pairs(learnt) == EDGES
    assert learnt.restrictions["hidden_factors"] == 1
    assert "beside the estimated hidden factors" in str(learnt).splitlines()[0]


def test_a_table_without_one_keeps_its_graph_and_says_so():
    frame = table(loading=0)
    result = exactpgm.learn(frame, factors="auto", model="dag")
    assert not result.factors and "hidden_factors" not in result.restrictions
    assert result.value == exactpgm.learn(frame, model="dag").value
    assert "no hidden cause of many columns was found" in str(result)


def test_a_measured_cause_of_many_columns_is_no_factor():
    frame = table(loading=0)
    frame[list(TOUCHED)] += frame[["j"]].to_numpy()
    assert not exactpgm.learn(frame, factors="auto", model="dag").factors


def test_the_default_summary_suggests_a_factor_if_there_is_time():
    result = exactpgm.learn(table(), model="dag", factors=0)
    result = replace(result, run=replace(result.run, options=Options()))
    assert "of 8 columns fit clearly better" in str(with_factors(result, 100, Budget()))
    assert "clearly better" not in str(with_factors(result, 0, Budget()))


def test_correlated_traits_of_a_questionnaire_with_gaps():
    rng = np.random.default_rng(1)
    traits = rng.normal(size=(800, 3)) + 0.5 * rng.normal(size=(800, 1))
    items = np.digitize(np.repeat(traits, 6, 1) + rng.normal(size=(800, 18)), [-2, -0.7, 0.7, 2])
    frame = pd.DataFrame(1 + items, columns=[f"{t}{k}" for t in "ABC" for k in range(6)])
    result = exactpgm.learn(frame.mask(rng.random(frame.shape) < 0.02), factors="auto")
    assert {frozenset(own.columns) for own in result.factors} == {
        frozenset(f"{t}{k}" for k in range(6)) for t in "ABC"
    }
    assert not result.edges


def test_a_covariance_matrix_gives_the_same(learnt):
    matrix, options = table().cov(), {"covariance": True, "rows": 1000}
    result = exactpgm.learn(matrix, factors=1, model="dag", tier="a<b", **options)
    assert pairs(result) == EDGES
    slopes = (
        exactpgm.effect(source, own, "a", "b", **more).effects[0].estimate
        for source, own, more in ((matrix, result, options), (table(), learnt, {}))
    )
    assert next(slopes) == pytest.approx(next(slopes), abs=0.01)


def test_the_value_is_the_likelihood_with_the_factor_integrated_out():
    """Against the Gaussian density of the fitted loadings, less the stated charges."""
    values = table()[list("cdefg")].to_numpy()
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    lines = Encoding(1000, (1,) * 5, np.corrcoef(values.T), values[:0], (None,) * 5)
    model = FactorModel.without_factors(lines, [[]] * 5).with_factor(np.eye(5)[1])
    model = model.beside(model.remaining, Budget(), closely=True)
    loadings = model.completed.matrix[5, :5]
    implied = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    gain = sum(
        sign * multivariate_normal(cov=own).logpdf(values).sum()
        for sign, own in ((1, implied), (-1, np.eye(5)))
    )
    assert model.value == pytest.approx(gain - 5 * math.log(1000) / 2 - math.log(6), abs=0.05)


def test_a_saved_result_keeps_its_factors_and_its_value(learnt, tmp_path):
    learnt.save(path := tmp_path / "result.json")
    assert exactpgm.read_result(path).factors == learnt.factors
    assert exactpgm.score(table(), path).value == pytest.approx(learnt.value)


def test_an_effect_adjusts_for_the_factor_and_is_less_sure_for_that(learnt):
    found = exactpgm.effect(table(), learnt, "a", "b")
    [own] = found.effects
    assert own.low < 0.5 < own.high and "factor 1" in own.adjust_for
    # With the factor measured, the error would be 1 / sqrt(1000).
    assert 1.05 < own.error * 1000**0.5 < 1.5
    assert any("factor 1" in note for note in found.notes)
    assert exactpgm.effect(table(), learnt, "a", "b", factors=0).effects[0].low > 0.5


def test_fit_query_and_predict_hold_the_factor(learnt):
    fitted = exactpgm.fit(table(), learnt)
    [slope] = (own for own in fitted.coefficients if (own.node, own.term) == ("b", "a"))
    assert slope.estimate == pytest.approx(0.5, abs=2 * slope.error)
    assert 1.05 < slope.error * 1000**0.5 < 1.5
    assert fitted.bic is fitted.p_value is None
    seen, set_ = (
        exactpgm.query(table(), learnt, "e", **{how: {"d": 2}}) for how in ("given", "do")
    )
    assert (seen.mean, set_.mean) == pytest.approx((1, 0), abs=0.15)
    new = pd.DataFrame({"d": [2.0]})
    assert exactpgm.predict(table(), learnt, "e", new)["mean"][0] == pytest.approx(1, abs=0.15)


def test_the_bootstrap_keeps_the_number_of_factors():
    found = exactpgm.bootstrap(table(), factors="auto", model="dag", resamples=3, threads=1)
    assert found.restrictions["hidden_factors"] == 1
    assert {frozenset((a, b)) for a, _, b in found.graph.edges()} == EDGES
    with pytest.raises(InputError, match="lacks its hidden factors"):
        exactpgm.fit(table(), found)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"factors": 4}, "these data allow 3"),
        ({"factors": 1, "objective": "bic"}, "posterior"),
        ({"factors": 1, "lags": 1}, "excludes"),
        ({"factors": "many"}, "auto, or a whole number"),
    ],
)
def test_what_cannot_be_done_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        exactpgm.learn(table(200), **options)


def test_estimated_factors_do_not_vouch_for_an_arrow():
    """On real tables they made the fit look exact, and girths were said to cause age."""
    frame = table()
    frame["k"] = np.random.default_rng(1).normal(size=1000)
    frame["j"] += frame["k"]
    result = exactpgm.learn(frame, factors="auto", model="dag")
    assert ("k", "j") in result.equivalence_class.directed
    assert result.factors and not result.narrowed_class.directed


def test_many_rows_do_not_hide_the_factor_behind_edges():
    result = exactpgm.learn(table(60_000), factors="auto", model="dag")
    assert len(result.factors) == 1 and pairs(result) == EDGES


def test_an_ancestral_graph_seeks_factors_unasked():
    frame = table()
    frame[["k", "l"]] = np.random.default_rng(1).normal(size=(1000, 2))
    frame["j"] += frame["k"]
    result = exactpgm.learn(frame, model="mag")
    assert [set(own.columns) for own in result.factors] == [set(TOUCHED)]
    assert pairs(result) == EDGES | {frozenset("jk")}
    assert "factor 1" in exactpgm.fit(frame, result).graph.nodes
    assert exactpgm.score(frame, result).value == pytest.approx(result.value)
