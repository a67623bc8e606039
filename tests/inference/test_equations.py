"""Newton's method on a design."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import exactpgm
from exactpgm.budget import Budget
from exactpgm.inference.factors.equations import Coding, Equation, solve
from exactpgm.regression.likelihoods import LOGARITHM, Counts, NormalNoise
from exactpgm.regression.supports import Limit


@pytest.mark.parametrize("levels", ["", "ab", "abc"])
def test_a_weight_is_as_good_as_repeating_the_row(levels):
    """In the estimates and in their information."""
    rng = np.random.default_rng(0)
    design, counts = rng.normal(size=(2, 200)), rng.integers(1, 4, 200)
    values = design[0] + rng.normal(size=200)
    values = np.digitize(values, [0, 1][: len(levels) - 1]) if levels else values
    coding = Coding("y", tuple(levels))
    plain = Equation(coding, values, design, np.arange(coding.own_size + 2 * len(coding.terms)))
    weighted = solve([plain._replace(weights=counts.astype(float))], Budget())
    repeated = solve([plain.on(np.repeat(np.arange(200), counts))], Budget())
    assert weighted.parameters == pytest.approx(repeated.parameters)
    assert weighted.inverse == pytest.approx(repeated.inverse)


@pytest.mark.parametrize(
    "likelihood",
    [
        NormalNoise(LOGARITHM, 1, 2, Limit(1.5, 1), Limit(6.5, 7), is_survival=True),
        *(Counts(*own) for own in product([False, True], repeat=2)),
    ],
)
def test_a_likelihoods_derivatives_are_those_of_its_log_density(likelihood):
    values, location = np.arange(1.0, 8), np.linspace(-1, 1.5, 7)

    def at(along, extra):
        return likelihood.derivatives(values, values == 4, location + along, 0.3 + extra)

    def change(field, along, extra):
        return (getattr(at(along, extra), field) - getattr(at(-along, -extra), field)) / 2e-4

    expected = [change("logs", 1e-4, 0), -change("slope", 1e-4, 0)]
    if likelihood.has_parameter:
        expected += [change("logs", 0, 1e-4), -change("extra_slope", 0, 1e-4)]
        expected += [-change("slope", 0, 1e-4)]
    assert np.allclose(at(0, 0)[1 : 1 + len(expected)], expected, atol=1e-4)


def test_a_long_table_is_fitted_as_if_at_once():
    """It is fitted in stages and in parts. One level is too rare to show in the first stage."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=60_000)
    odds = np.array([0 * x, x, 2 * x - 9]) + rng.gumbel(size=(3, len(x)))
    frame = pd.DataFrame({"x": x, "count": rng.poisson(np.exp(1.5 + x / 2))})
    frame["kind"] = np.array(list("abc"))[odds.argmax(axis=0)]
    found = exactpgm.fit(frame, exactpgm.Graph(frame.columns, [("x", "count"), ("x", "kind")]))
    for node, model in ("count", sm.Poisson), ("kind", sm.MNLogit):
        own = [each for each in found.coefficients if each.node == node and each.term == "x"]
        other = model(frame[node], sm.add_constant(x)).fit(disp=False)
        slopes, errors = (np.ravel(np.asarray(each)[1]) for each in (other.params, other.bse))
        assert (abs([each.estimate for each in own] - slopes) < errors / 20).all()
        assert [each.error for each in own] == pytest.approx(errors, rel=0.05)
