"""The compiled fits with a kernel density, against their definition in NumPy."""

import math

import numpy as np
import pytest

from exactpgm.prepare.densities import Measured

pytestmark = pytest.mark.compiled


def entropy(values):
    spread = 2 * np.abs(values - values.mean()).mean() + 1e-5
    scaled = (values - values.mean()) / spread
    step = min(0.12 * (len(values) / 1000) ** -0.6, 0.165) / 3
    places = np.arcsinh(scaled) / step
    bins = np.arange(math.floor(places.min()), places.max() + 1)
    counts = np.maximum(1 - np.abs(places - bins[:, None]), 0).mean(axis=1)
    kernel = np.exp(-((np.arange(-9, 10) / 3) ** 2) / 2)
    shares = np.convolve(counts, kernel / kernel.sum())
    shares = shares[shares > 0]
    return np.log(step * spread) + np.log1p(scaled**2).mean() / 2 - shares @ np.log(shares)


def fitted(design, values):
    return design @ np.linalg.lstsq(design, values)[0]


@pytest.mark.parametrize("seed", range(12))
def test_a_gain_is_the_entropy_that_a_mean_and_a_spread_take_away(seed):
    rng = np.random.default_rng(seed)
    rows, cost = int(rng.integers(40, 2000)), [1e-3, 0.02, math.inf][seed % 3]
    parents = rng.normal(size=(rows, 3))
    values = parents[:, 0] + np.exp(seed % 2 * parents[:, 1] / 2) * rng.standard_t(2, rows)
    design, factors = np.column_stack([np.ones(rows), parents]), np.tanh(parents[:, : seed % 4])

    mean = fitted(design, values)
    noise, level = values - mean, np.tanh((mean - mean.mean()) / (2 * mean.std()))
    drivers = np.column_stack([level, level**2, factors])
    logs = fitted(drivers - drivers.mean(axis=0), np.abs(noise) / np.abs(noise).mean())
    least, charge = entropy(noise), cost * (drivers.shape[1] + 1)
    if logs.var() > charge / 2:
        least = min(least, entropy(noise * np.exp(-logs.clip(-5, 5))) + charge)
    gain = Measured(values).gain([design.T], [factors.T], cost)
    assert gain == pytest.approx(entropy(values) - least, abs=1e-4)


def test_a_constant_child_and_repeated_parents_gain_nothing():
    design = np.ones((100, 3))
    for values in (np.zeros(100), np.arange(100.0)):
        assert Measured(values).gain([design.T], [design.T], 0.01) == pytest.approx(0, abs=1e-4)
