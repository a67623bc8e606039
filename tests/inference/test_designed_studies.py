"""Fits, effects and queries on rows in sequence, and on rows of one subject."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from exactpgm import Graph, InputError, effect, fit, query
from tests.support.studies import panel


def test_repeated_measures_give_slopes_within_subjects():
    """Subjects' levels confound x and y, and a model with a term for each subject is the answer."""
    rng = np.random.default_rng(0)
    who = np.repeat(range(80), 5)
    level, trait = rng.normal(size=(2, 80))[:, who]
    frame = pd.DataFrame({"who": who, "trait": trait, "x": level + rng.normal(size=400)})
    frame["y"] = 0.5 * frame.x - 3 * level + trait + rng.normal(size=400)
    graph = Graph(["trait", "x", "y"], [("x", "y"), ("trait", "y")])
    other, fitted = smf.ols("y ~ x + C(who)", frame).fit(), fit(frame, graph, subject="who")
    slopes = {c.term: c[-2:] for c in fitted.coefficients if c.node == "y"}
    assert slopes.keys() == {"x", "(noise sd)"}
    within = frame - frame.groupby("who").transform("mean")
    clustered = smf.ols("y ~ x", within).fit(cov_type="cluster", cov_kwds={"groups": who})
    assert slopes["x"] == pytest.approx((other.params["x"], clustered.bse["x"]), rel=0.03)
    (found,) = effect(frame, graph, "x", "y", subject="who").effects
    assert found.estimate == pytest.approx(other.params["x"], rel=0.02)
    for ask in (
        lambda: fitted.sample(5),
        lambda: query(frame, graph, "y", subject="who"),
    ):
        with pytest.raises(InputError, match="gives slopes but not"):
            ask()


def test_earlier_values_keep_their_dependence():
    """Seeing one says something of the other, and setting one leaves the other alone."""
    rng = np.random.default_rng(1)
    a = rng.normal(size=3000)
    b = a + 0.5 * rng.normal(size=3000)
    frame = pd.DataFrame({"a": a, "b": b, "c": np.roll(b, 1) + rng.normal(size=3000)})
    graph = Graph([*"abc", "a[t-1]", "b[t-1]", "c[t-1]"], [("a", "b"), ("b[t-1]", "c")])
    assert query(frame, graph, "c", given="a[t-1]=1", lags=1).mean == pytest.approx(1, abs=0.1)
    assert query(frame, graph, "c", do="a[t-1]=1", lags=1).mean == pytest.approx(0, abs=0.1)
    assert {each.node for each in fit(frame, graph, lags=1).coefficients} == {*"abc"}


def test_one_change_is_not_judged_by_one_row():
    """Given the law's own past, only the row at which it came would tell its effect."""
    for seed in range(4):
        law, noise = np.arange(200) > 120, np.random.default_rng(seed).normal(size=200)
        frame = pd.DataFrame({"law": law, "y": 2 * law + noise})
        graph = Graph(["law", "y", "law[t-1]", "y[t-1]"], [("law", "y"), ("law[t-1]", "law")])
        found = effect(frame, graph, "law", "y", lags=1).effects[0]
        assert found.adjust_for == ("y[t-1]",)
        assert found.estimate == pytest.approx(2, abs=0.6)


def test_panel_also_gives_the_lasting_difference():
    frame = panel(np.random.default_rng(0), 60, 6)[0][["id", "t", "a", "b"]]
    graph = Graph(["a", "b", "a[t-1]", "b[t-1]"], [("a", "b")])
    slope = smf.ols("b ~ a + C(id)", frame).fit().params["a"]
    found = effect(frame, graph, "a", "b", subject="id", time="t", trend="none")
    assert f"goes with {slope:.3g} (" in " ".join(found.notes)


def taxed(rng, lasts=True):
    """Each subject's tax is raised once, and wears off a little each year. Deaths follow slowly."""
    who, when = np.divmod(np.arange(320), 8)
    raised = rng.integers(1, 12, 40)[who]
    tax = np.exp(rng.normal(size=40)[who] + (when >= raised if lasts else when == raised) / 2)
    frame = pd.DataFrame({"id": who, "t": when, "tax": tax * 0.97**when})
    felt = frame.groupby("id").tax.transform(lambda own: own.ewm(alpha=0.4).mean())
    return frame.assign(deaths=rng.normal(size=8)[when] - felt + rng.normal(0, 0.2, 320))


def test_policy_is_judged_by_two_way_fixed_effects():
    frame, nodes = taxed(np.random.default_rng(0)), ["tax", "deaths", "tax[t-1]", "deaths[t-1]"]
    graph, options = Graph(nodes, [("tax", "deaths")]), {"subject": "id", "time": "t"}
    found = effect(frame, graph, "tax", "deaths", resamples=20, threads=1, **options)
    slope = smf.ols("deaths ~ tax + C(id) + C(t)", frame).fit().params["tax"]
    assert found.is_lasting and found.effects[0].estimate == pytest.approx(slope)
    assert found.relearnt[0].low < slope < found.relearnt[0].high
    assert "lasting change" in str(found) and "Within the step" in found.notes[-1]
    with_feedback = Graph(nodes, [("tax", "deaths"), ("deaths[t-1]", "tax")])
    assert not effect(frame, with_feedback, "tax", "deaths", **options).is_lasting
    frame.loc[[8, 100], "deaths"] = 1e4, np.nan
    cleaned = effect(frame, graph, "tax", "deaths", **options).effects[0]
    assert cleaned.estimate == pytest.approx(slope, abs=0.03)
    brief = taxed(np.random.default_rng(0), lasts=False)
    assert not effect(brief, graph, "tax", "deaths", **options).is_lasting
