import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.inference.figures import nearest_misses
from exactpgm.inference.findings import described
from tests.support.small_tables import collider_table


def by_pair(result):
    return {"".join(sorted((edge.a, edge.b))): edge for edge in result.edges}


@pytest.mark.parametrize("objective", ["posterior", "bic", "weight"])
def test_partial_correlation(objective):
    """It is that of the two ends, given the head's other parents."""
    frame = collider_table().assign(b=lambda f: -f.b)
    precision = np.linalg.inv(frame[["b", "c", "a"]].cov())
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    edge = by_pair(exactpgm.learn(frame, model="dag", objective=objective))["bc"]
    assert edge.sign * edge.strength == pytest.approx(partial, abs=1e-5) and partial < 0


def test_gain():
    """It is what the score loses without the edge."""
    frame = collider_table()
    result = exactpgm.learn(frame, model="dag")
    without = exactpgm.Graph("abcde", set(result.graph.directed) - {("b", "c")})
    lost = result.value - exactpgm.score(frame, without, model="dag").value
    assert by_pair(result)["bc"].gain == pytest.approx(lost, abs=1e-5)


@pytest.mark.parametrize("objective", ["posterior", "bic"])
@pytest.mark.parametrize(("high", "low", "sign"), [("yes", "no", 1), ("ill", "well", -1)])
def test_two_levels_have_a_sign(objective, high, low, sign):
    """It is that of the level which the summary names."""
    x, noise = np.random.default_rng(0).standard_normal((2, 300))
    table = {"x": x, "y": np.where(x + noise > 0, high, low)}
    result = exactpgm.learn(table, objective=objective)
    assert (result.edges[0].sign, result.top_levels) == (sign, {"y": max(high, low)})
    assert f"as high: {max(high, low)} in y" in " ".join(str(result).split())


def test_unordered_levels_have_none():
    """Their strength is the correlation ratio."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.choice(list("uvw"), 500)})
    frame["x"] = 2.0 * (frame.g == "v") + rng.standard_normal(500)
    [edge] = exactpgm.learn(frame, transform="none").edges
    ratio = frame.groupby("g").x.transform("mean").std() / frame.x.std()
    assert (edge.sign, edge.strength) == (0, pytest.approx(ratio, abs=0.01))


def test_an_interaction_is_not_weak():
    """The parents of an exclusive or have no correlation with it, yet their edges are strong."""
    a, b, flips = np.random.default_rng(0).random((3, 2000)) < [[0.5], [0.5], [0.05]]
    table = {"a": a, "b": b, "c": a ^ b ^ flips}
    result = exactpgm.learn(table, model="dag", tier=["a,b", "c"])
    assert [(edge.sign, edge.strength > 0.5) for edge in result.edges] == [(0, True)] * 2


def test_rows_that_were_set_are_left_out():
    """Where an outcome was set from outside, its causes do not move it."""
    x, y, other = np.random.default_rng(0).standard_normal((3, 2000))
    is_set = np.arange(2000) % 2 == 0
    table = {"x": x, "y": np.where(is_set, 2**0.5 * other, x + y), "do": np.where(is_set, "y", "")}
    [edge] = exactpgm.learn(table, interventions="do").edges
    assert edge[:4] == ("x", "->", "y", "class")
    assert edge.strength == pytest.approx(0.5**0.5, abs=0.04)


@pytest.mark.parametrize("objective", ["posterior", "bic", "weight"])
def test_a_forbidden_dependence_is_pointed_out(objective):
    result = exactpgm.learn(collider_table()[["c", "d", "e"]], forbid="c~d", objective=objective)
    assert [(*each[:2], each.sign, each.forbidden) for each in result.missed] == [
        ("c", "d", 1, True)
    ]
    assert "strong dependences that this graph denies" in str(result)
    assert nearest_misses(result, 20, Budget())[0] == result.missed[0]


def test_an_edge_that_a_score_cannot_fit_is_pointed_out():
    """Under BIC a measurement cannot cause a category."""
    age, noise = np.random.default_rng(0).standard_normal((2, 500))
    table = {"age": age, "death": age + noise > 0}
    options = {"tier": ["age", "death"], "model": "dag"}
    assert exactpgm.learn(table, objective="bic", **options).missed[0][:2] == ("age", "death")
    assert not exactpgm.learn(table, **options).missed


@pytest.mark.parametrize("objective", ["posterior", "bic"])
@pytest.mark.parametrize("shape", ["skewed", "ordinal", "incomplete"])
def test_no_false_alarm(shape, objective):
    """Held to the true chain, a graph denies nothing, though plain correlations would say so."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((4, 3000))
    for v in range(1, 4):
        values[v] += 1.5 * values[v - 1] / values[v - 1].std()
        if shape == "ordinal":
            values[v] = np.digitize(values[v], [-2, -0.5, 0.5, 3])
    if shape == "skewed":
        values[1:3] = np.exp(values[1:3])
    if shape == "incomplete":
        values[1, (values[0] > 0) & (rng.random(3000) < 0.6)] = np.nan
    table = dict(zip("abcd", values, strict=True))
    chain = {"allow": ["a~b", "b~c", "c~d"], "model": "dag", "objective": objective}
    result = exactpgm.learn(table, **chain, missing="rows" if objective == "bic" else None)
    assert result.edges and not result.missed


def test_no_lingering_after_a_limit(monkeypatch):
    """Figures that do not fit the short allowance are left out, with a note."""
    monkeypatch.setattr("exactpgm.inference.allowance._SECONDS_PAST_A_LIMIT", 0)
    result = exactpgm.learn(collider_table())
    assert not described(result, Budget()).notes
    assert "did not suffice" in described(result, Budget(interrupted=True)).notes[0]
