"""A column's logarithm or power, saved beside it, must not change what is learnt of the others."""

import numpy as np
import pandas as pd
import pytest

import exactpgm


def wages(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    school = rng.normal(12, 2, rows)
    years = rng.uniform(1, 30, rows)
    wage = np.exp(0.1 * school + 0.03 * years + rng.normal(0, 0.3, rows))
    return pd.DataFrame({"school": school, "years": years, "wage": wage})


@pytest.mark.parametrize(
    "scale",
    [
        lambda x: np.log(x).astype(np.float32),
        lambda x: np.log10(x / 100).round(5),
        np.log1p,
        np.sqrt,
        lambda x: x**2 / 100,
        lambda x: x**3,
        lambda x: 100 / x,
    ],
)
@pytest.mark.parametrize("missing", [0, 30])
def test_a_twin_is_left_out_and_changes_nothing(scale, missing):
    frame = wages()
    frame.loc[: missing - 1, "wage"] = np.nan
    result = exactpgm.learn(frame.assign(wage_again=scale(frame.wage)))
    assert result.graph == exactpgm.learn(frame).graph
    assert any("'wage_again' repeats 'wage'" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, {"wage"}),
        ({"tier": "school<*<lwage"}, {"lwage"}),
        ({"continuous": "lwage"}, {"lwage"}),
        ({"forbid": ["wage -> school", "lwage -> school"]}, {"wage", "lwage"}),
        ({"objective": "bic"}, {"wage", "lwage"}),
        ({"transform": "none"}, {"wage", "lwage"}),
    ],
)
def test_the_twin_that_is_asked_for_stays(options, kept):
    frame = wages().assign(lwage=lambda own: np.log(own.wage))
    result = exactpgm.learn(frame, **options)
    assert set(result.graph.nodes) == {"school", "years", *kept}
    # A graph alone remembers no reading, and still fits the table.
    assert exactpgm.fit(frame, result.graph, objective=result.objective)


def test_an_effect_is_not_adjusted_for_its_own_cause():
    frame = wages().assign(lwage=lambda own: np.log(own.wage), yearsq=lambda own: own.years**2)
    result = exactpgm.learn(frame, tier="school<*<lwage")
    (overall,) = exactpgm.effect(frame, result, "years", "lwage").to_dict()["overall"]
    assert 0.02 < overall["low"] < 0.03 < overall["high"] < 0.04
    with pytest.raises(exactpgm.InputError, match="leaves 'yearsq' out; learn it again"):
        exactpgm.effect(frame, result, "yearsq", "lwage")


def test_columns_that_tell_more_than_another_stay():
    frame = wages()
    frame["distance"] = (frame.school - 12) ** 2
    frame["centred"] = frame.pop("school") - 12
    frame["lwage"] = np.log(frame.wage)
    frame.loc[:49, "wage"] = np.nan
    frame["lyears"] = np.log(frame.years) + np.random.default_rng(1).normal(0, 0.01, len(frame))
    assert set(exactpgm.learn(frame).graph.nodes) == set(frame)


def test_a_shared_giant_makes_no_twins():
    frame = wages()
    frame.loc[0, ["years", "wage"]] = 4.2e6
    assert set(exactpgm.learn(frame).graph.nodes) == set(frame)
