"""The likelihoods by which a pilot judges levels, counts and piles."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

from exactpgm.prepare.features import contrasts, normal_scores
from exactpgm.prepare.suited import suited

ROWS = 1500


@pytest.fixture
def drawn():
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(ROWS), rng.normal(size=(2, ROWS))])
    return rng, design, 0.8 * design[1] - 0.4 * design[2]


def gains(values, design, is_ordered=True):
    values = np.asarray(values, float)
    line = np.nan_to_num(normal_scores(values))[:, None]
    line = line if is_ordered else contrasts(np.nan_to_num(values).astype(np.int32))
    return [
        ROWS * own.gain([design], (), 1 / ROWS)
        for own in suited(values, line, is_ordered, len(design))
    ]


@pytest.mark.parametrize("levels", [2, 4])
def test_a_category_gains_what_its_logistic_regression_does(drawn, levels):
    rng, design, pull = drawn
    codes = (np.outer(pull, rng.normal(size=levels)) + rng.gumbel(size=(ROWS, levels))).argmax(1)
    fit = sm.MNLogit(codes, design.T).fit(disp=0)
    assert gains(codes, design, False) == pytest.approx([fit.llf - fit.llnull], abs=0.2)


def test_a_count_gains_what_its_negative_binomial_does_over_its_own_distribution(drawn):
    rng, design, pull = drawn
    counts = rng.poisson(np.exp(1 + pull) * rng.gamma(3, 1 / 3, ROWS))
    tallies = np.unique(counts, return_counts=True)[1]
    alone = -ROWS * stats.entropy(tallies) - (len(tallies) - 1) / 2
    fit = sm.NegativeBinomial(counts, design.T).fit(disp=0)
    assert gains(counts, design) == pytest.approx([fit.llf - alone], abs=0.2)


def test_a_floor_gains_what_a_tobit_regression_does(drawn):
    rng, design, pull = drawn
    scores = normal_scores(values := np.maximum(pull + rng.normal(size=ROWS), 0))
    is_cut = values == 0

    def most(lines):
        def loss(at):
            noise = stats.norm(at[1:] @ lines, np.exp(at[0]))
            logs = np.where(is_cut, noise.logcdf(scores[~is_cut].min()), noise.logpdf(scores))
            return -logs.sum()

        return -optimize.minimize(loss, np.zeros(1 + len(lines))).fun

    hurdle, tobit = gains(values, design)
    assert tobit == pytest.approx(most(design) - most(design[:1]), abs=0.3) and tobit > hurdle


def test_zeros_with_a_cause_of_their_own_fit_a_hurdle_best(drawn):
    rng, design, _ = drawn
    amounts = np.exp(design[1] + rng.normal(size=ROWS)) * (design[2] > rng.logistic(size=ROWS) / 2)
    hurdle, tobit = gains(amounts, design)
    assert hurdle > 1.5 * tobit > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cut", [np.sign, np.rint, lambda v: v.clip(0), lambda v: np.exp(v) // 1])
def test_no_kind_gains_by_an_unrelated_parent_or_a_missing_value(drawn, cut):
    rng, design, _ = drawn
    values = np.where(rng.random(ROWS) < 0.2, np.nan, cut(1.5 * rng.normal(size=ROWS)))
    assert max(gains(values, design)) < 6


@pytest.mark.filterwarnings("error")
def test_a_parent_that_determines_a_category_gains_at_most_its_entropy(drawn):
    _, design, _ = drawn
    (gain,) = gains(design[1] > 0, design, False)
    assert 0.9 < gain / (ROWS * np.log(2)) < 1
