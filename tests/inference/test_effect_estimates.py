"""Effects with the graph learnt from the same rows, and the answers that papers print."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from exactpgm import Graph, InputError, effect, learn
from exactpgm.inference.effects import selection

TIERS = "*<x<y"


def answer(frame, *, tier=TIERS, **options):
    """From a graph with no edges, which is the least that a search can find."""
    nodes = [name for name in frame if name != options.get("subject")]
    return effect(frame, Graph(nodes), "x", "y", tier=tier, **options)


def trial(rows, seed=0, size=0.25):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"w": rng.normal(size=rows), "x": rng.integers(0, 2, rows)})
    return frame.assign(y=size * frame["x"] + frame["w"] + rng.normal(size=rows))


def test_a_missing_edge_is_no_evidence():
    """The estimate is that of least squares, with its robust interval."""
    frame = trial(200, size=0.2)
    result = learn(frame, tier=TIERS)
    assert "y" not in result.graph.adjacent["x"]
    found, other = effect(frame, result, "x", "y"), smf.ols("y ~ x + w", frame).fit()
    robust = other.get_robustcov_results("HC3").conf_int()[1]
    assert found.effects[0][1:4] == pytest.approx([other.params["x"], *robust])
    assert found.overall[0][1:3] == found.effects[0][2:4]


def test_only_knowledge_makes_an_effect_nothing():
    frame = trial(200)
    for knowledge in {"tier": "y<x"}, {"forbid": "x~>y"}, {"require": "y->x"}:
        found = effect(frame, learn(frame, **knowledge), "x", "y")
        assert [each[1:4] for each in found.effects] == [(0, 0, 0)] and "no effect" in str(found)
    assert effect(frame, learn(frame, forbid="x~y"), "x", "y").effects[0].error > 0


def test_outcome_that_seems_to_come_first():
    """The other case still gets its estimate, and the leading interval holds both."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=list("wxy"))
    frame["x"] += frame["w"] + frame["y"]
    found = effect(frame, learn(frame), "x", "y")
    other, none = found.effects
    assert found.outcome_seems_first and "suggest that y comes before x" in str(found)
    assert (other.directions, none.directions) == ((("x", "y"),), (("y", "x"),))
    assert (found.overall[0].low, found.overall[0].high) == (0, other.high)
    assert str(found).index("Whatever the directions") < str(found).index("If x -> y")


def test_tiers_leave_no_case_in_which_the_outcome_comes_first():
    """The graph leads from y to x through m, which is in no tier."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 5)), columns=list("vwmxy"))
    frame["m"] += frame["v"] + frame["y"]
    frame["x"] += frame["w"] + frame["m"]
    found = effect(frame, learn(frame, tier="x<y"), "x", "y")
    assert [own.has_path for own in found.effects] == [True] and not found.settled_by
    assert found.outcome_seems_first and "comes first" not in str(found)


def test_learnt_arrows_may_be_wrong():
    """The data direct x -> y here, but the leading interval does not rest on that."""
    frame = trial(2000, size=1)
    found = effect(frame, learn(frame), "x", "y")
    assert found.identified and found.overall[0].low == 0 < found.effects[0].low


def test_faint_confounders_are_kept_and_later_variables_are_not():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 12))).add_prefix("w")
    pull = frame.sum(axis=1) / 10
    frame["x"] = pull + rng.normal(size=1000)
    frame["y"], frame["after"] = pull + rng.normal(size=1000), rng.normal(size=1000)
    (found,) = answer(frame, tier="w*<x<after<y").effects
    assert set(found.adjust_for) == set(frame.filter(like="w")) and found.low < 0 < found.high


SHAPES = {
    "u": lambda a, b: a**2,
    "wave": lambda a, b: 2 * np.sin(3 * a),
    "threshold": lambda a, b: 3 * expit(8 * a),
    "product": lambda a, b: a * b,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("shown", [np.positive, np.exp])
def test_confounders_that_are_not_straight(shape, shown):
    """A straight adjustment would be wrong by ten standard errors or more."""
    a, b, noise, more = np.random.default_rng(1).normal(size=(4, 2000))
    pull = SHAPES[shape](a, b)
    frame = pd.DataFrame({"a": shown(a), "b": shown(b), "x": pull + noise})
    (found,) = answer(frame.assign(y=0.5 * frame["x"] + pull + more), transform="none").effects
    assert abs(found.estimate - 0.5) < 2.5 * found.error < 0.07


def test_a_right_propensity_score_makes_up_for_a_wrong_regression(monkeypatch):
    """With no curves to choose from, only the model of the cause is right."""
    rng = np.random.default_rng(2)
    w = rng.uniform(-2, 2, 20_000)
    x = (rng.random(20_000) < expit(1.2 * w - 1)).astype(int)
    frame = pd.DataFrame({"w": w, "x": x, "y": x + w**2 + rng.normal(size=20_000)})
    monkeypatch.setattr(selection, "extended", lambda terms, *_: terms)
    assert smf.ols("y ~ x + w", frame).fit().params["x"] > 1.3
    assert answer(frame).effects[0].estimate == pytest.approx(1, abs=0.08)


def test_groups_that_barely_overlap():
    frame = trial(1000)
    assert "barely overlap" not in " ".join(answer(frame).notes)
    frame["x"] = (frame["w"] + np.random.default_rng(1).normal(size=1000) / 3 > 0).astype(int)
    assert "barely overlap" in " ".join(answer(frame).notes)


def test_more_covariates_than_the_rows_support():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 80))).add_prefix("w")
    found = answer(frame.assign(x=frame["w7"] + trial(50)["w"], y=frame["w7"] + trial(50, 1)["w"]))
    assert "w7" in found.effects[0].adjust_for and "too few to adjust also" in found.notes[-1]


def clinics(seed, is_by_subject):
    rng = np.random.default_rng(seed)
    who = np.repeat(range(20), 15)
    level, slope = rng.normal(size=(2, 20))[:, who]
    x = who % 2 if is_by_subject else rng.integers(0, 2, 300)
    y = level + (0.5 + slope) * x + rng.normal(size=300)
    return pd.DataFrame({"who": who, "x": x, "y": y, "w": rng.normal(size=300)})


@pytest.mark.parametrize("is_by_subject", [False, True])
def test_errors_are_clustered_by_subject(is_by_subject):
    """They are those of leaving out one subject at a time, and they cover."""
    frame, formula = clinics(0, is_by_subject), "y ~ x + w" + " + C(who)" * (not is_by_subject)
    whole, *rest = (
        smf.ols(formula, frame[frame["who"] != k]).fit().params["x"] for k in range(-1, 20)
    )
    (found,) = answer(frame, subject="who", tier="x<y").effects
    assert found.estimate == pytest.approx(whole, abs=0.02)
    assert found.error == pytest.approx(
        np.linalg.norm(np.array(rest) - whole) * 0.95**0.5, rel=0.03
    )
    each = [
        answer(clinics(s, is_by_subject), subject="who", tier="x<y").effects[0] for s in range(60)
    ]
    assert np.mean([own.low < 0.5 < own.high for own in each]) > 0.88


def test_a_dose_within_subjects_is_per_unit():
    frame = clinics(0, False).assign(x=[0, 10, 100] * 100)
    frame["y"] = frame["who"] + frame["x"] / 50 + frame["w"] / 10
    (found,) = answer(frame.drop(columns="w"), subject="who", tier="x<y").effects
    assert found.contrast == (None, None, None) and found.estimate == pytest.approx(0.02, rel=0.02)


def test_errors_in_a_series_allow_for_what_the_lags_miss():
    """Both columns drift slowly under noise, which one lag does not take out."""
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        drift = pd.DataFrame(rng.normal(size=(900, 2))).ewm(alpha=0.1).mean() * 6
        frame = (drift + rng.normal(size=(900, 2))).set_axis(["x", "y"], axis=1)
        graph = Graph(["x", "y", "x[t-1]", "y[t-1]"])
        (found,) = effect(frame, graph, "x[t-1]", "y", lags=1).effects
        covered.append(found.low < 0 < found.high)
    assert np.mean(covered) >= 0.9


def test_missing_outcomes_are_not_filled_in_as_if_there_were_no_effect():
    frame = trial(3000, size=1)
    frame.loc[::2, "y"] = np.nan
    assert answer(frame).effects[0].estimate == pytest.approx(1, abs=0.12)


def test_ratios_are_those_of_the_two_by_two_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 2, 900)})
    frame["y"] = (rng.random(900) < 0.2 + 0.2 * frame["x"]).astype(int)
    for scale, fitted in (
        ("odds", smf.logit("y ~ x", frame).fit(disp=0)),
        ("ratio", smf.poisson("y ~ x", frame).fit(disp=0, cov_type="HC0")),
    ):
        expected = np.exp([fitted.params["x"], *fitted.conf_int().loc["x"]])
        assert answer(frame, tier="x<y", scale=scale).effects[0][1:4] == pytest.approx(
            expected, 1e-3
        )


def test_subgroups_and_the_test_of_their_difference():
    frame = trial(600).assign(g=list("ab") * 300)
    frame["y"] += frame["x"] * (frame["g"] == "b") * 0.4
    found, other = answer(frame, by="g"), smf.ols("y ~ x * g + w", frame).fit(cov_type="HC3")
    slope, more = other.params[["x", "x:g[T.b]"]]
    assert {e.group: e.estimate for e in found.effects} == pytest.approx(
        {"a": slope, "b": slope + more}
    )
    assert found.by_p_value == pytest.approx(other.pvalues["x:g[T.b]"], rel=0.15)


def test_a_curve_and_a_change_between_two_values(command, tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    frame = pd.DataFrame({"x": x, "y": x**2 + noise})
    found = answer(frame, tier="x<y")
    assert found.is_curved and "not a straight line" in str(found)
    assert all(abs(p.mean - p.x**2) < p.high - p.low < 0.4 for p in found.curve)
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    command("learn", table, "--tier=x<y", "-o", result := tmp_path / "r.json")
    (change,) = command("effect", table, result, "x", "y", "--from=0", "--to=-2", "--json").json[
        "effects"
    ]
    assert (change["from"], change["to"]) == ("0", "-2") and change["low"] < 4 < change["high"]


def test_the_curves_picture(command, tmp_path):
    """Its line lies within its band and has the U's shape, and a column's name stays text."""
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    pd.DataFrame({"a<b&": x, "y": x**2 + noise}).to_csv(table := tmp_path / "t.csv", index=False)
    command("learn", table, "-o", result := tmp_path / "r.json")
    done = command("effect", table, result, "a<b&", "y", "-o", picture := tmp_path / "c.svg")
    chart = ElementTree.parse(picture).getroot()
    line, band = (
        np.array([point.split(",")[1] for point in chart.find(tag).get("points").split()], float)
        for tag in ("{*}polyline", "{*}polygon")
    )
    assert not done.status and "a<b&, set to" in "".join(chart.itertext())
    assert (band[:100] > line).all() and (line > band[:99:-1]).all() and 30 < line.argmax() < 70
    with pytest.raises(InputError, match="there is a curve only where"):
        answer(trial(100)).save(picture)


def test_a_confounder_of_the_robustness_value_cancels_the_effect():
    """One is built from the two residuals, with just that share of each."""
    frame = trial(4000, size=0.3)
    share = answer(frame).effects[0].robustness
    formulas = ("x ~ w", "y ~ x + w", "z ~ x + y + w")
    frame["z"] = np.random.default_rng(5).normal(size=4000)
    x, y, z = ((own := smf.ols(f, frame).fit().resid) / own.std() for f in formulas)
    frame["z"] = share**0.5 * x + (1 - share) ** 0.5 * (share**0.5 * y + (1 - share) ** 0.5 * z)
    assert smf.ols("y ~ x + w + z", frame).fit().params["x"] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "w"}, "takes categories"),
        ({"by": "x"}, "neither the cause"),
        ({"by": "g", "tier": "w<x<g<y"}, "may come after"),
        ({"scale": "odds"}, "needs levels"),
        ({"scale": "ratio"}, "needs positive means"),
        ({"contrast": (0, 2)}, "has no level '2'"),
        ({"contrast": (1, 1.0)}, "are both"),
        ({"contrast": "01"}, "two values"),
    ],
)
def test_questions_that_have_no_answer(options, message):
    frame = trial(200).assign(g=list("ab") * 100)
    with pytest.raises(InputError, match=message):
        answer(frame.assign(y=frame["y"] - 1), **options)


def test_numbered_diets_stay_levels():
    frame = clinics(0, True)
    found = answer(frame.assign(x=frame["who"] % 4 + 1), subject="who", tier="x<y")
    assert [each.contrast.end for each in found.effects] == ["2", "3", "4"]


def test_among_many_covariates_there_is_room_for_curves_and_for_products():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(2000, 80))).add_prefix("w")
    pull = frame["w0"] + frame["w1"] + frame["w0"] * frame["w1"] + frame["w1"] ** 2
    frame["x"], frame["y"] = (pull + rng.normal(size=2000) for _ in range(2))
    (found,) = answer(frame).effects
    assert found.low < 0 < found.high
