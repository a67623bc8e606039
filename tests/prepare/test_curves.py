"""Tables that are not straight, and straight ones that could be taken for such."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.check import verify
from exactpgm.errors import CheckError, LimitReached
from exactpgm.prepare import curves
from exactpgm.prepare.cut_off import may_be_cut


def pairs(result):
    return {"".join(sorted((edge.a, edge.b))) for edge in result.edges}


def edge(result, pair):
    (found,) = (own for own in result.edges if {own.a, own.b} == set(pair))
    return found


def fork(rng, rows=600):
    """Two effects of one cause, through a U; and d, which is straight in c."""
    a = rng.normal(size=rows)
    b, c = (np.abs(a) + 0.3 * rng.normal(size=rows) for _ in range(2))
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": -c + rng.normal(size=rows)})


FORK = {"ab", "ac", "cd"}


@pytest.fixture(scope="module")
def forked():
    frame = fork(np.random.default_rng(0))
    return frame, exactpgm.learn(frame)


def test_a_u_joins_its_ends_and_not_its_effects(forked):
    _, result = forked
    assert (result.status, result.restrictions, result.missed) == ("optimal", {}, ())
    assert pairs(result) == FORK
    assert [edge(result, own).shape for own in sorted(FORK)] == ["curved", "curved", "straight"]


def test_a_direction_that_only_a_shape_prefers_is_not_stated(forked):
    _, result = forked
    assert ("a", "b") in result.graph.directed
    assert not result.equivalence_class.directed
    assert {(own.mark, own.lean) for own in result.edges} == {("--", None)}


def test_the_strength_of_a_curve_is_that_of_the_whole_effect(forked):
    frame, result = forked
    assert abs(frame.a.corr(frame.b)) < 0.2
    assert edge(result, "ab").strength == pytest.approx(frame.a.abs().corr(frame.b), abs=0.04)
    assert (edge(result, "ab").sign, edge(result, "cd").sign) == (0, -1)


def test_the_report_plots_each_curve_in_the_datas_units(forked, tmp_path):
    from exactpgm.budget import Budget
    from exactpgm.inference.figures import curve_plots

    _, result = forked
    plots = curve_plots(result, Budget())
    assert sorted(plot[:2] for plot in plots) == [("a", "mean b"), ("a", "mean c")]
    x, mean, low, high = np.transpose(plots[0].points)
    assert mean == pytest.approx(np.abs(x), abs=0.2)
    assert ((low < mean) & (mean < high) & (high - low < 0.5)).all()
    result.save(tmp_path / "report.html")
    assert "mean b" in (tmp_path / "report.html").read_text()


def test_no_name_order_or_unit_changes_the_score(forked):
    frame, result = forked
    other = frame.sample(frac=1, random_state=0).set_axis(list("zyxw"), axis=1) * [-3, 1, 1e6, -1]
    assert exactpgm.learn(other).value == pytest.approx(result.value, abs=1e-4)


def test_the_score_of_a_result_and_of_its_copy_is_its_value(forked):
    frame, result = forked
    assert exactpgm.score(frame, result.graph).value == pytest.approx(result.value)
    source = result.run.problem.source
    assert pickle.loads(pickle.dumps(source.encoding.curves)).kept(1, [0]) != []


def test_a_certificate_covers_curves(forked, tmp_path):
    frame, result = forked
    frame.to_csv(tmp_path / "table.csv", index=False)
    exactpgm.learn(tmp_path / "table.csv", certificate=tmp_path / "proof.cert")
    assert f"{result.value:.2f}"[:-1] in str(
        exactpgm.verify(tmp_path / "table.csv", tmp_path / "proof.cert")
    )


@pytest.mark.parametrize("options", [{"forbid": "a~b"}, {"objective": "bic"}])
def test_a_denied_u_is_reported(forked, options):
    found = {(own.a, own.b): own for own in exactpgm.learn(forked[0], **options).missed}
    assert found["a", "b"].strength > 0.4 and found["a", "b"].sign == 0


def test_knowledge_that_tells_lines_from_arrows_is_a_stated_limit(forked):
    frame, _ = forked
    assert "only_dags" in exactpgm.learn(frame, forbid="d->c").restrictions
    assert "no_curves" in exactpgm.learn(frame, require="c--d").restrictions
    assert set(exactpgm.learn(frame, tier="a<b,c<d").restrictions) == {"knowledge"}


def test_a_limit_while_choosing_curves_leaves_a_straight_graph_that_says_so(forked, monkeypatch):
    def late(*_):
        raise LimitReached("the time limit was reached")

    monkeypatch.setattr(curves, "BestFit", late)
    result = exactpgm.learn(forked[0])
    assert "bc" in pairs(result) and result.restrictions["no_curves"]


@pytest.mark.parametrize("kinds", ["two measurements", "a group", "two groups"])
def test_two_causes_that_act_only_together_are_found(kinds):
    """Among enough other columns that the search over orders must find them too."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 14)), columns=list("abcdefghijklmn"))
    grouped = list("ab"[: ["two measurements", "a group", "two groups"].index(kinds)])
    frame[grouped] = np.sign(frame[grouped])
    frame["c"] += 1.5 * frame.a * frame.b
    frame[grouped] = np.where(frame[grouped] > 0, "yes", "no")
    result = exactpgm.learn(frame, model="dag", tier="a,b<c")
    assert {(own.a, own.b, own.shape) for own in result.edges} == {
        ("a", "c", "joint"),
        ("b", "c", "joint"),
    }


def test_the_checker_allows_curves_their_round_off_and_no_more(forked):
    result = forked[1]
    verify(result.run.problem, result.graph, result.value * (1 + 5e-8))
    with pytest.raises(CheckError):
        verify(result.run.problem, result.graph, result.value * (1 + 5e-7))


def test_a_bend_is_found_whichever_way_the_straight_arrow_points():
    for seed in range(12):
        noise = np.random.default_rng(seed).normal(size=(2000, 5))
        frame = pd.DataFrame(noise[:, :4].cumsum(axis=1), columns=list("abcd"))
        frame["e"] = frame.a + 2 * np.cos(2 * frame.a) + noise[:, 4]
        assert edge(exactpgm.learn(frame, model="dag"), "ae").shape == "curved"


def test_groups_that_interact_only_through_a_curve_get_no_table():
    rng = np.random.default_rng(2)
    a, b = rng.random((2, 8000)) < 0.5
    c = 1.5 * a + 1.5 * b - 1.5 + 0.7 * rng.normal(size=8000)
    d = np.abs(c) + 0.5 * rng.logistic(size=8000) > 1
    result = exactpgm.learn({"a": a, "b": b, "c": c, "d": d})
    assert pairs(result) == {"ac", "bc", "cd"} and "table" not in result.forms.values()


@pytest.mark.parametrize("seed", [2, 3, 37, 39])
def test_missing_values_of_a_curved_cause_do_not_join_its_effects(seed):
    rng = np.random.default_rng(seed)
    frame = fork(rng, 2000)
    result = exactpgm.learn(frame.mask(rng.random(frame.shape) < 0.2))
    assert pairs(result) == FORK and result.restrictions["filled_values"] > 1500


def test_a_curve_is_fitted_where_its_child_was_not_set():
    rng = np.random.default_rng(3)
    frame = fork(rng, 900).assign(set=["", "", "b"] * 300)
    frame.loc[frame.set == "b", "b"] = rng.normal(3, 1, 300)
    result = exactpgm.learn(frame, interventions="set")
    assert pairs(result) == FORK and edge(result, "ab").strength > 0.8


def test_weights_add_no_evidence_for_a_curve(forked):
    frame, result = forked
    weights = np.random.default_rng(4).lognormal(5, 0.7, len(frame))
    weighted = exactpgm.learn(frame.assign(w=weights), sampling_weights="w")
    share = weighted.restrictions["effective_rows"] / len(frame)
    assert pairs(weighted) == FORK and weighted.value == pytest.approx(
        share * result.value, rel=0.1
    )


@pytest.mark.filterwarnings("error")
def test_values_may_be_missing_in_a_column_that_has_no_features_or_is_always_set():
    rng = np.random.default_rng(4)
    frame, holes = fork(rng, 2000), rng.random(2000) < 0.05
    town = pd.Series(rng.integers(40, size=2000)).map("t{}".format).mask(holes)
    assert pairs(exactpgm.learn(frame.assign(e=town), discrete="e")) == FORK
    trial = frame.assign(a=frame.a.mask(holes), set="a")
    assert pairs(exactpgm.learn(trial, interventions="set")) == FORK


def test_a_cause_that_is_missing_where_its_effect_is_high_is_drawn_high(monkeypatch):
    rng = np.random.default_rng(0)
    a = rng.normal(size=4000)
    b, c = a + rng.normal(size=4000), np.abs(a) + rng.normal(size=4000)
    frame = pd.DataFrame({"a": np.where(rng.random(4000) < 0.7 * (b > 0), np.nan, a), "b": b})
    fill, filled = curves._filled, []
    monkeypatch.setattr(curves, "_filled", lambda *given: filled.append(fill(*given)) or filled[-1])
    assert pairs(exactpgm.learn(frame.assign(c=c))) == {"ab", "ac"}
    (drawn,) = (own.values for own in filled[0].table.columns if own.name == "a")
    assert frame.a.mean() < a.mean() - 0.25
    assert drawn.mean() == pytest.approx(a.mean(), abs=0.04)


def skewed_lines(rng, rows):
    a, b, c, d = rng.exponential(size=(4, rows))
    return {"a": a, "b": (b := b + a), "c": (c := c + b), "d": d + c}


def counts(rng, rows):
    found, last = {}, np.zeros(rows)
    for name in "abcd":
        last = found[name] = rng.poisson((1 + last) ** 0.8 * rng.gamma(3, 0.7, rows))
    return found


def one_giant(rng, rows):
    sizes = np.exp(rng.normal(0, 2, (rows, 1)) + rng.normal(0, 0.3, (rows, 4)).cumsum(axis=1))
    sizes[0] = 8 * sizes.max() * rng.uniform(0.9, 1.1, 4)
    return dict(zip("abcd", sizes.T, strict=True))


def cut_off(rng, rows):
    a, b, c, d = rng.normal(size=(rows, 4)).cumsum(axis=1).T
    return {"a": a, "b": b.clip(0), "c": c, "d": d}


@pytest.mark.parametrize("make", [skewed_lines, counts, one_giant, cut_off])
def test_a_straight_chain_stays_one_whatever_its_columns_are(make):
    result = exactpgm.learn(pd.DataFrame(make(np.random.default_rng(5), 1000)), continuous="all")
    assert pairs(result) == {"ab", "bc", "cd"} and not result.missed
    assert {own.shape for own in result.edges} == {"straight"}


def test_amounts_over_one_denominator_are_independent_given_it():
    rng = np.random.default_rng(6)
    size = rng.uniform(5, 50, 1000)
    frame = pd.DataFrame({name: rng.normal(100, 8, 1000) / size for name in "bcd"})
    assert pairs(exactpgm.learn(frame.assign(a=size))) == {"ab", "ac", "ad"}


def test_logarithms_that_only_drown_a_weak_edge_are_not_taken():
    rng = np.random.default_rng(17)
    a, d = 10 + rng.gamma(1, 35, 400), rng.normal(size=400)
    b = 70 * a + rng.gamma(3, 700, 400)
    c = 0.3 * b - 9 * a + 8 * d + 25 * rng.normal(size=400)
    e = 40 + b / 15 + 10 * rng.normal(size=400)
    result = exactpgm.learn({"a": a, "b": b, "c": c, "d": d, "e": e})
    assert pairs(result) == {"ab", "ac", "bc", "cd", "be"}
    assert "logs" not in result.forms.values()


def test_a_cut_off_value_is_drawn_beside_a_curve():
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(cut_off(rng, 1500)).assign(e=lambda own: own.a**2 + rng.normal(size=1500))
    result = exactpgm.learn(frame)
    assert pairs(result) == {"ab", "bc", "cd", "ae"} and result.restrictions["cut_off"] == ["b"]


def test_zeros_that_are_real_stay():
    rng = np.random.default_rng(8)
    a = rng.random(1500) < 0.4
    b = a * rng.gamma(4, 4, 1500)
    result = exactpgm.learn(pd.DataFrame({"a": a, "b": b, "c": b / 10 + rng.normal(size=1500)}))
    assert pairs(result) == {"ab", "bc"} and not result.restrictions


def test_a_u_is_found_though_a_chance_edge_makes_its_cause_a_descendant():
    assert pairs(exactpgm.learn(fork(np.random.default_rng(2), 2000))) == FORK


def test_a_strength_holds_every_level_of_another_parent_fixed():
    rng = np.random.default_rng(9)
    level, a, noise = rng.integers(0, 60, 4000), *rng.normal(size=(2, 4000))
    frame = pd.DataFrame({"a": a, "b": a + noise + rng.normal(0, 5, 60)[level]})
    result = exactpgm.learn(frame.assign(c=[f"l{own}" for own in level]), tier="a,c<b")
    assert edge(result, "ab").strength == pytest.approx(0.5**0.5, abs=0.03)


def test_round_off_does_not_show_among_giants():
    """Each size is nearly its predecessor, and a few are vast. The checker must still agree."""
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 3, 600) + rng.normal(0, 0.2, (4, 600)).cumsum(axis=0)
    frame = pd.DataFrame(np.exp(logs).T, columns=list("abcd"))
    frame["e"] = logs[0] ** 2 + rng.normal(size=600)
    result = exactpgm.learn(frame, model="dag")
    matrix = result.run.problem.source.encoding.matrix
    assert (matrix == matrix.T).all()
    assert exactpgm.score(frame, result).value == pytest.approx(result.value, abs=1e-5)


@pytest.mark.parametrize(
    ("setting", "seed"), [("lopsided-14-3-4000", 7157), ("lopsided-12-3-30000", 7005)]
)
def test_lines_with_skewed_noise_get_no_ranks_and_no_curves(setting, seed, shared):
    """Fitted backwards, the first table looks better by ranks, and the second with curves."""
    frame, arrows = runpy.run_path(shared / "truth/tables.py")["table"](setting, seed)
    found = exactpgm.learn(frame, model="dag")
    assert pairs(found) == {"".join(sorted(own)) for own in arrows}


@pytest.mark.parametrize(
    ("kind", "seed"), [("visits", 4), ("floored", 10), ("spending", 9), ("answers", 2)]
)
def test_curves_among_counts_piles_and_levels_are_found(kind, seed, shared):
    """A density of noise for these columns turns some arrows round, with false edges."""
    from benchmarks.bounded import distance, tables

    frame, arrows = tables.table(f"{kind}-8-3-3000", seed)
    found = exactpgm.learn(frame, model="dag").graph.to_dict()
    assert distance(found, {"directed": arrows, "undirected": []}) == 0


def test_an_edge_costs_more_the_more_children_have_curves(forked):
    frame, result = forked
    curved, straight = (
        own.run.problem.source for own in (result, exactpgm.learn(frame, transform="ranks"))
    )
    assert curved.edge_cost - straight.edge_cost == pytest.approx(2 / 3 * np.log(4))


def test_the_zeros_of_a_count_are_no_limit():
    values = np.random.default_rng(0).poisson(1.5, 500).astype(float)
    assert may_be_cut(values * 0.7) and may_be_cut(values.clip(1)) and not may_be_cut(values)
