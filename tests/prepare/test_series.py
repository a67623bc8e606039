"""Lags, nuisance terms and lag bias, as `learn`, `fit`, `effect` and the bootstrap meet them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import exactpgm
from exactpgm.budget import Budget
from exactpgm.inference.resampling import resample
from tests.support.r import in_r
from tests.support.studies import panel
from tests.support.tables import contents, load, refusal

TIMES = np.arange(400)
DAYS = pd.date_range("2021-01-04", periods=len(TIMES))
MONTHS = pd.date_range("1980", periods=len(TIMES), freq="MS")
NUISANCES = {
    "a trend": (DAYS, 6 * (TIMES / 400) ** 2),
    "a yearly season": (MONTHS, 3 * (TIMES % 12 == 11) + np.sin(TIMES * np.pi / 6)),
    "a cycle of 9 steps": (TIMES, 2 * np.sin(TIMES * np.pi / 4.5)),
    "weekdays": (DAYS, 3.0 * (TIMES % 7 > 4)),
    "a shift in level": (DAYS, 4.0 * (TIMES > 150)),
}


def series(times=DAYS, shared=0, memory=0.5, delay=2, seed=0):
    """Only a acts on b. `shared` is added to all."""
    values = np.random.default_rng(seed).normal(size=(len(times), 4))
    for t in range(delay, len(times)):
        values[t] += memory * values[t - 1]
        values[t, 1] += 0.5 * values[t - delay, 0]
    values += np.multiply.outer(shared, [1, 1.2, -0.8, 1])
    return pd.DataFrame(values, columns=list("abcd")).assign(when=times)


def learnt(frame, **options):
    return exactpgm.learn(frame, **{"time": "when", "model": "dag", "threads": 1, **options})


def links(result):
    return {(a, b) for a, b in result.graph.directed if a[0] != b[0]}


@pytest.mark.parametrize("name", NUISANCES)
def test_what_all_series_share_makes_no_edge(name):
    frame = series(*NUISANCES[name])
    result = learnt(frame)
    assert (links(result), result.reading["lags"]) == ({("a[t-2]", "b")}, 2)
    assert f"Allowed for {name}\n" in str(result)
    assert len(links(learnt(frame, trend="none", lags=2))) > 1


def test_steady_series_keeps_its_values():
    frame = series()
    table = load(frame, time="when")
    assert not table.design.is_adjusted
    assert sorted(table.columns[0].values) == sorted(frame["a"][2:])


def test_later_commands_see_the_same_terms():
    """Fits are those with the weekdays as terms, also from a bare graph, and in a resample."""
    frame = series(*NUISANCES["weekdays"], delay=1)
    result = learnt(frame)
    lagged = frame.join(frame.shift().add_suffix("1")).assign(day=TIMES % 7)
    expected = smf.ols("b ~ a1 + b1 + C(day)", lagged).fit().params["a1"]
    for graph, options in (result, {}), (result.graph, {"time": "when"}):
        slopes = {
            (c.node, c.term): c.estimate for c in exactpgm.fit(frame, graph, **options).coefficients
        }
        assert slopes["b", "a[t-1]"] == pytest.approx(expected, rel=1e-3)
    found = exactpgm.effect(frame, result, "a[t-1]", "b").effects[0]
    assert found.low < 0.5 < found.high < found.low + 0.3
    assert exactpgm.score(frame, result).value == pytest.approx(result.value)
    drawn = resample(load(frame, time="when"), 1, Budget())
    assert abs(np.corrcoef(drawn.columns[4].values, drawn.columns[6].values)[0, 1]) < 0.2


def test_walks_and_bursts_are_not_joined():
    found = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        starts = rng.integers(400, size=(3, 1, 8))
        bursts = rng.poisson(20 * (abs(TIMES[:, None] - starts) < 6).any(axis=0))
        for values in bursts, rng.normal(size=bursts.shape).cumsum(axis=0):
            found += len(
                links(learnt(pd.DataFrame(values, columns=[*"abcdefgh"]).assign(when=DAYS)))
            )
    assert found <= 3


def test_curve_is_of_the_observed_values():
    """What the season leaves of a has no bearing on b, since the slope turns with the season."""
    rng = np.random.default_rng(0)
    a = 3 * np.sin(TIMES * np.pi / 6) + rng.normal(size=400)
    frame = pd.DataFrame({"when": MONTHS, "a": a, "b": a**2 / 4 + rng.normal(size=400)})
    assert links(learnt(frame)) == {("a", "b")}


def test_growth_is_taken_in_logarithms():
    frame = series(MONTHS, TIMES / 10 + 3 * np.sin(TIMES * np.pi / 6))
    frame[list("abcd")] = np.exp(frame[list("abcd")] / 10)
    result = learnt(frame, lags=2)
    assert (links(result), result.forms["a"]) == ({("a[t-2]", "b")}, "logs")


def test_a_wild_value_is_gone_before_the_trend_is_fitted():
    frame = series(*NUISANCES["a trend"])
    frame.loc[100, "a"] = 1e5
    assert links(learnt(frame)) == {("a[t-2]", "b")}


def test_weekends_and_month_ends_are_no_breaks():
    assert load(series(pd.bdate_range("2021-01-04", periods=400)), time="when").rows == 398
    for days, form in (DAYS, "%Y%m%d"), (MONTHS, "%Y%m"):
        assert load(series(days.strftime(form).astype(int)), time="when").rows == 398


def test_month_and_year_beside_the_dates():
    frame = series(MONTHS).assign(Month=MONTHS.month_name(), Year=MONTHS.year)
    assert contents(load(frame, time="when")) == contents(load(series(MONTHS), time="when"))
    assert "Year" in load(frame, time="when", trend="none", lags=1).names


def test_repeated_times_get_a_remedy():
    frame = series()
    two = pd.concat([frame.assign(shop="p"), series(seed=1).assign(shop="q")])
    assert refusal(two, time="when").remedies == [{"subject": "shop"}, {"lags": 0}]
    assert refusal(pd.concat([frame, frame[:3]]), time="when").remedies[0] == {
        "distinct_rows": True
    }


def test_walks_without_times_are_questioned():
    frame = series(memory=1).drop(columns="when")
    assert refusal(frame).remedies == [{"lags": "auto"}, {"independent_rows": True}]
    assert load(frame.sample(frac=1, random_state=0)).rows == 400
    assert load(frame.sort_values("a")).rows == 400


def shocked(subjects, times):
    rng = np.random.default_rng(0)
    frame, truth = panel(rng, subjects, times)
    frame[list("abcd")] += 2 * rng.normal(size=(times, 1))[frame["t"]]
    return frame, truth


def test_no_lags_give_two_way_fixed_effects():
    frame = shocked(30, 6)[0][["id", "t", "a", "b"]].drop([3, 20])
    graph, options = exactpgm.Graph("ab", [("a", "b")]), {"time": "t", "subject": "id"}
    expected = smf.ols("b ~ a + C(id) + C(t)", frame).fit().params["a"]
    found = exactpgm.effect(frame, graph, "a", "b", **options).effects[0]
    assert found.estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("subjects", "times", "missing"), [(1500, 4, 0), (400, 6, 0.1), (8, 150, 0)]
)
def test_panel_gives_its_graph_and_its_slopes(subjects, times, missing):
    """Within four times the slope 0.6 would seem 0, and complete rows would be under half."""
    frame, truth = shocked(subjects, times)
    frame[list("abcd")] = frame[list("abcd")].mask(
        np.random.default_rng(1).random((len(frame), 4)) < missing
    )
    result = learnt(frame, time="t", subject="id")
    assert set(map(frozenset, result.graph.directed)) == truth
    assert result.rows == subjects * (times - 2)
    found = exactpgm.effect(frame, result, "a[t-1]", "a").effects[0]
    assert found.low < 0.6 < found.high < found.low + 0.35


def test_each_subject_may_have_its_own_trend():
    frame, truth = shocked(40, 20)
    assert "own trend" not in str(learnt(frame, time="t", subject="id"))
    slopes = np.random.default_rng(1).normal(0, 0.5, (40, 1)) * [1, -1, 0.5, 1]
    frame[list("abcd")] += slopes[frame["id"]] * frame[["t"]].to_numpy()
    result = learnt(frame, time="t", subject="id")
    assert "each subject's own trend" in str(result)
    assert set(map(frozenset, result.graph.directed)) == truth
    found = exactpgm.effect(frame, result, "a[t-1]", "a").effects[0]
    assert found.low < 0.6 < found.high < found.low + 0.3
    two, graph = frame[["id", "t", "a", "b"]], exactpgm.Graph("ab", [("a", "b")])
    expected = smf.ols("b ~ a + C(id) * t + C(t.clip(1))", two).fit().params["a"]
    found = exactpgm.effect(two, graph, "a", "b", time="t", subject="id").effects[0]
    assert found.estimate == pytest.approx(expected)


def test_index_of_dates_is_the_time():
    frame = series(MONTHS)
    expected = contents(load(frame, time="when"))
    indexed = frame.set_index("when").sample(frac=1, random_state=0)
    assert contents(load(indexed, time="when")) == expected
    for same in indexed, indexed.rename_axis(None), indexed.to_period("M"):
        assert contents(load(same)) == expected
    assert list(indexed.columns) == [*"abcd"]
    assert load(indexed, independent_rows=True).names == tuple("abcd")
    batches = series(MONTHS[TIMES % 3], memory=0).set_index("when")
    assert load(batches).names == tuple("abcd")


def test_index_may_hold_the_subjects_and_the_times():
    frame, options = shocked(30, 6)[0], {"time": "t", "subject": "id"}
    indexed = frame.set_index(["id", "t"])
    expected = contents(load(frame, **options))
    assert contents(load(indexed, **options)) == expected
    result = learnt(indexed, **options)
    assert exactpgm.score(indexed, result).value == pytest.approx(result.value)
    dated = frame.assign(t=MONTHS[frame["t"]])
    assert contents(load(dated.set_index(["id", "t"]))) == expected
    assert contents(load(dated.set_index("t"), subject="id")) == expected


def test_what_changes_only_with_time_has_no_edges():
    frame = shocked(30, 6)[0]
    frame["age"] = frame["id"] + frame["t"]
    table = load(frame, time="t", subject="id", continuous="age")
    assert [column.name for column in table.constant] == ["age", "age[t-1]"]


def test_picture_has_one_node_for_each_variable(tmp_path):
    pytest.importorskip("pygraphviz")
    result = learnt(series())
    for name, label in ("series.svg", "> 2 <"), ("series.tex", "{2};"):
        result.save(tmp_path / name)
        text = (tmp_path / name).read_text().replace("&#160;", " ")
        assert "t-1" not in text.replace("&#45;", "-") and text.count(label) == 1


def test_series_of_r_keeps_its_times(tmp_path):
    pytest.importorskip("rdata")
    program = "set.seed(1); x <- apply(matrix(rnorm(200), 100), 2, cumsum); "
    in_r("stats", program + "saveRDS(ts(x, start = 1990, frequency = 4), 'x.rds')", tmp_path)
    assert load(tmp_path / "x.rds").reading["time"] == "time"
