"""A family's curves, products, likelihoods and errors, against statsmodels and known truths."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

from exactpgm import Graph, fit, query
from exactpgm.regression.supports import Limit, Support


def causes(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": rng.choice(list("pq"), rows), "x": rng.normal(size=rows)})
    return frame, 0.5 * frame.x + 0.4 * (frame.g == "q"), rng


INTO_Y = Graph("gxy", ["gy", "xy"])
TERMS = ["(intercept)", "g=q", "x"]


def of_y(fitted, family):
    """Estimates and errors, by term."""
    own = [c for c in fitted.coefficients if c.node == "y"]
    assert family in {c.family for c in own}
    json.dumps(fitted.to_dict(), allow_nan=False)
    assert "y: " in str(fitted)
    return {c.term: c[-2:] for c in own if c.family == family}


def assert_agrees(found, other, rel=0.01):
    estimates, errors = np.array([found[term] for term in TERMS]).T
    assert estimates == pytest.approx(np.array(other.params)[:3], abs=1e-4)
    assert errors == pytest.approx(np.array(other.bse)[:3], rel=rel)


@pytest.mark.parametrize("noise", ["normal", "skewed", "unequal", "heavy"])
@pytest.mark.parametrize("seed", range(3))
def test_a_straight_relation_stays_straight_in_its_own_units(noise, seed):
    """Whatever the noise, and although the outcome is positive."""
    frame, pull, rng = causes(800, seed)
    drawn = {
        "normal": rng.normal(size=800),
        "skewed": rng.exponential(size=800),
        "unequal": rng.normal(size=800) * (0.2 + abs(frame.x)),
        "heavy": rng.standard_t(4, 800),
    }[noise]
    frame["y"] = 3 * pull + drawn
    frame["y"] += 1 - frame.y.min()
    found = of_y(fit(frame, INTO_Y, transform="none"), "linear")
    assert found.keys() == {*TERMS, "(noise sd)"}
    assert_agrees(found, smf.ols("y ~ g + x", frame).fit(cov_type="HC3"), 1e-5)


def test_a_curve_is_told_by_its_heights():
    """Its mean slope is that of a line, and the intercept is at the median."""
    frame, _, rng = causes()
    frame["y"] = frame.x**2 + frame.x + 0.3 * rng.normal(size=1500)
    fitted = fit(frame, INTO_Y)
    found = of_y(fitted, "linear")
    assert found["x"][0] == pytest.approx(np.polyfit(frame.x, frame.y, 1)[0], abs=0.01)
    heights = {term: own for term, own in found.items() if " against " in term}
    for term, (estimate, error) in heights.items():
        x, middle = map(float, term.removeprefix("x: ").split(" against "))
        assert abs(estimate - (x**2 + x - middle**2 - middle)) < 4 * error
        assert abs(found["(intercept)"][0] - middle**2 - middle) < 0.06
    assert len(heights) == 6
    assert fitted.to_dict()["parameters"][-1]["additive"]["curved"] == ["x"]


def test_slopes_that_differ_by_group_are_a_product():
    """The JSON has each group's line."""
    frame, _, rng = causes()
    frame["x"] += 5
    frame["y"] = np.where(frame.g == "p", 1, -1) * frame.x + rng.normal(size=1500)
    fitted, other = fit(frame, INTO_Y), smf.ols("y ~ g * I(x - 5)", frame).fit(cov_type="HC3")
    found = of_y(fitted, "linear")["g=q * (x - 5)"]
    assert found == pytest.approx((other.params.iloc[3], other.bse.iloc[3]), rel=1e-5)
    line, own = fitted.to_dict()["parameters"][-1]["regressions"][1], frame[frame.g == "q"]
    assert [*line["coefficients"][0], *line["intercepts"]] == pytest.approx(
        np.polyfit(own.x, own.y, 1)
    )


def test_a_curve_may_differ_by_group():
    """One group has a U, and the other nothing."""
    frame, _, rng = causes()
    frame["y"] = (frame.g == "p") * frame.x**2 + 0.3 * rng.normal(size=1500)
    means = [query(frame, INTO_Y, "y", given={"g": g, "x": -1.5}).mean for g in "pq"]
    assert means == pytest.approx([2.25, 0], abs=0.15)


def test_a_category_may_follow_a_curve():
    """Its log odds are a U."""
    frame, _, rng = causes(3000)
    frame["y"] = np.where(rng.random(3000) < expit(frame.x**2 - 1), "yes", "no")
    found = [query(frame, INTO_Y, "y", given={"x": x}).probabilities["yes"] for x in (-1.5, 0, 1.5)]
    assert found == pytest.approx(expit([1.25, -1, 1.25]), abs=0.05)


def test_a_power_law_is_straight_in_logarithms():
    """Its mean is right far down the range, where a line would be negative."""
    frame, _, rng = causes()
    frame["x"] = np.exp(frame.x)
    frame["y"] = 3 * frame.x**1.5 * rng.lognormal(0, 0.4, 1500)
    found = of_y(fit(frame, INTO_Y, transform="none"), "log-normal")
    other = smf.ols("np.log(y) ~ g + np.log(x)", frame).fit(cov_type="HC3")
    assert_agrees(found | {"x": found["log(x)"]}, other)
    mean = query(frame, INTO_Y, "y", given={"x": 0.04}).mean
    assert mean == pytest.approx(3 * 0.04**1.5 * np.exp(0.08), rel=0.1)


def test_a_share_is_fitted_by_its_log_odds():
    """Where it comes near both 0 and 1."""
    frame, pull, rng = causes()
    frame["y"] = expit(3 * pull + rng.normal(size=1500))
    other = smf.ols("np.log(y / (1 - y)) ~ g + x", frame).fit(cov_type="HC3")
    assert_agrees(of_y(fit(frame, INTO_Y), "logit-normal"), other)


def test_counts_are_poisson_or_negative_binomial():
    """Only the second have a dispersion."""
    frame, pull, rng = causes()
    frame["y"] = rng.poisson(np.exp(1 + pull))
    other = smf.poisson("y ~ g + x", frame).fit(disp=0, cov_type="HC0")
    assert_agrees(of_y(fit(frame, INTO_Y), "poisson"), other, 0.04)
    frame["y"] = rng.poisson(np.exp(1 + pull) * rng.gamma(2, 0.5, 1500))
    found = of_y(fit(frame, INTO_Y), "negative binomial")
    other = smf.negativebinomial("y ~ g + x", frame).fit(disp=0, cov_type="HC0", method="newton")
    assert_agrees(found, other, 0.02)
    assert found["(dispersion)"] == pytest.approx(
        (other.params["alpha"], other.bse["alpha"]), rel=0.01
    )


def test_a_pile_of_zeros_has_a_regression_of_its_own():
    """The chance of a zero and the size of the rest go opposite ways, which no limit explains."""
    frame, pull, rng = causes()
    frame["y"] = (rng.random(1500) < expit(-2 * pull)) * rng.lognormal(pull, 0.7)
    fitted = fit(frame, INTO_Y, transform="none")
    assert_agrees(of_y(fitted, "hurdle"), smf.logit("I(1 * (y > 0)) ~ g + x", frame).fit(disp=0))
    other = smf.ols("np.log(y) ~ g + x", frame[frame.y > 0]).fit(cov_type="HC3")
    assert_agrees(of_y(fitted, "log-normal"), other)


def censored_normal(frame, values, sides):
    """The intercept, two slopes and the sd, by a general optimiser."""
    design = np.c_[np.ones(len(frame)), frame.g == "q", frame.x]

    def loss(point):
        z = (values - design @ point[:3]) / point[3]
        return -np.where(sides, norm.logcdf(-sides * z), norm.logpdf(z) - np.log(point[3])).sum()

    return minimize(loss, [0, 0, 0, 1], bounds=[(None, None)] * 3 + [(0.1, 9)]).x


@pytest.mark.parametrize("kind", ["top-coded", "detection limit", "survival"])
def test_values_that_are_cut_off_have_a_censored_likelihood(kind):
    """Least squares would shrink the slopes by a third."""
    frame, pull, rng = causes()
    hidden, options, family = pull + rng.normal(size=1500), {}, "censored log-normal"
    if kind == "top-coded":
        values, sides, family = hidden.clip(upper=0.8), 1 * (hidden > 0.8), "censored linear"
        frame["y"] = values
    elif kind == "detection limit":
        values, sides = hidden.clip(lower=np.log(0.7)), -1 * (hidden < np.log(0.7))
        frame["y"] = np.where(sides, "<0.7", np.exp(hidden).astype(str))
    else:
        values = np.minimum(hidden, rng.normal(0.6, 1, 1500))
        sides, options = 1 * (values < hidden), {"survival": "y,event"}
        frame = frame.assign(y=np.exp(values), event=1 - sides)
    found = of_y(fit(frame, INTO_Y, transform="none", **options), family)
    estimates = [found[term][0] for term in (*TERMS, "(noise sd)")]
    assert estimates == pytest.approx(censored_normal(frame, values, sides), abs=0.002)


def test_a_pile_is_a_value_that_towers_over_its_neighbours():
    """Counts that fall away from zero have none."""
    rng = np.random.default_rng(0)
    assert Support.of(rng.geometric(0.3, 2000) - 1.0).pile is None
    assert Support.of(rng.normal(size=2000).round(1)).pile is None
    assert Support.of(rng.normal(size=2000).clip(0)).floor == Limit(0, 0)
    assert Support.of(np.r_[[40.0] * 600, rng.integers(10, 70, 900)])[3:] == (40, None, None)


@pytest.mark.parametrize("outcome", ["linear", "logistic"])
@pytest.mark.parametrize("design", ["cluster", "sampling_weights"])
def test_errors_fit_the_design(design, outcome):
    """They are statsmodels' robust ones, but for the correction for leverage."""
    frame, _, rng = causes(3000)
    school = np.arange(3000) // 20
    frame["x"] += rng.normal(size=150)[school]
    frame["y"] = (
        0.5 * frame.x + (frame.g == "q") + rng.normal(size=150)[school] + rng.logistic(size=3000)
    )
    frame["y"] = frame.y if outcome == "linear" else 1 * (frame.y > 0)
    family = sm.families.Gaussian() if outcome == "linear" else sm.families.Binomial()
    if design == "cluster":
        frame["d"], how = school, {"cov_type": "cluster", "cov_kwds": {"groups": school}}
        other = smf.glm("y ~ g + x", frame, family=family).fit(**how)
    else:
        frame["d"] = rng.uniform(0.2, 5, 3000)
        other = smf.glm("y ~ g + x", frame, family=family, var_weights=frame.d).fit(cov_type="HC0")
    fitted = fit(frame, INTO_Y, **{design: "d"})
    assert_agrees(of_y(fitted, outcome), other, 0.04)
    share = next(c for c in fitted.coefficients if c.outcome == "q")
    weights = frame.d if design == "sampling_weights" else 1
    how = {"cov_type": "HC1"} if design == "sampling_weights" else how
    other = smf.wls("I(1 * (g == 'q')) ~ 1", frame, weights=weights).fit(**how)
    assert share[-2:] == pytest.approx((other.params.iloc[0], other.bse.iloc[0]), rel=0.01)


def test_a_gaussian_block_has_errors_for_unequal_variances():
    """They are those of the same block fitted by pseudo-likelihood, which even weights ask for."""
    rng = np.random.default_rng(0)
    a, d, shared, own, other = rng.normal(size=(5, 3000))
    frame = pd.DataFrame({"a": a, "d": d, "b": a + abs(a) * own + shared, "c": d + shared + other})
    graph, weights = Graph("abcd", ["ab", "dc"], ["bc"]), 1 + 1e-3 * rng.random(3000)
    first, second = fit(frame, graph), fit(frame.assign(w=weights), graph, sampling_weights="w")
    own, other = ({(c.node, c.term): c.error for c in f.coefficients} for f in (first, second))
    assert own == pytest.approx(other, rel=0.15)
    assert own["b", "a"] > 1.2 * own["b", "(intercept)"]


def test_many_levels_keep_their_associations(monkeypatch):
    """Each region has its own five of thirty towns, and the measurement says which."""
    monkeypatch.setattr("exactpgm.inference.factors.family.MOST_PRODUCTS", 0)
    rng = np.random.default_rng(0)
    region, town = rng.integers(6, size=3000), rng.integers(5, size=3000)
    frame = pd.DataFrame({"g": [f"r{r}" for r in region], "x": town + 0.2 * rng.normal(size=3000)})
    frame["y"] = [f"t{r}{t}" for r, t in zip(region, town, strict=True)]
    frame.loc[::50, "g"] = "r0"
    fitted = fit(frame, INTO_Y)
    sample = fitted.sample(3000).astype({"y": str, "g": str})
    assert (sample.y.str[1] == sample.g.str[1]).mean() > 0.93
    assert np.corrcoef(sample.y.str[2].astype(int), sample.x)[0, 1] > 0.9
    assert "too many for standard errors" in " ".join(fitted.notes)


@pytest.mark.parametrize("lacking", [0, 0.2])
def test_a_sample_looks_like_its_table(lacking):
    """In range, quantiles, skew, whole numbers and piles, with values missing or not."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": rng.gamma(2, 9, 1500).round() + 18})
    frame["b"] = frame.a * rng.lognormal(0, 0.5, 1500)
    frame["c"] = rng.poisson(frame.b / 9).astype(float)
    frame["d"] = (frame.c > 3) * rng.exponential(100, 1500)
    holed = frame.mask(rng.random(frame.shape) < lacking)
    sample = fit(holed, Graph("abcd", ["ab", "bc", "cd"]), transform="none").sample(20_000)
    assert (sample.min() >= frame.min()).all() and (sample.max() <= frame.max()).all()
    assert list(sample.skew()) == pytest.approx(list(frame.skew()), rel=0.2)
    assert list(sample.mean()) == pytest.approx(list(frame.mean()), rel=0.08)
    assert sample[["a", "c"]].dtypes.tolist() == [np.int64] * 2
    assert ((sample.d > 0) == (sample.c > 3)).mean() > 0.93
    assert sample.corr("spearman").to_numpy() == pytest.approx(
        frame.corr("spearman").to_numpy(), abs=0.06
    )
