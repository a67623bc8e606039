import numpy as np
import pandas as pd
import pytest
from scipy import stats

import exactpgm

METHODS = [
    {"objective": "weight"},
    {"model": "mvr"},
    {"objective": "indep", "alpha": 0.001},
    {"engine": "pc"},
]
CHAIN = {frozenset(pair) for pair in ("ab", "bc", "cd", "de")}


def pairs(result):
    return {frozenset((a, b)) for a, _, b in result.graph.edges()}


def chain(step, rows=600):
    """a -> b -> c -> d -> e, where each is `step` of its parent plus noise."""
    rng, last, columns = np.random.default_rng(0), 0, {}
    for name in "abcde":
        last = columns[name] = step(0.6 * last + rng.normal(size=rows))
    return pd.DataFrame(columns)


def items():
    return chain(lambda values: np.rint(values).clip(-2, 2)).astype(int) + 3


@pytest.mark.parametrize("method", METHODS)
def test_survey_items_are_ordinal(method):
    """A chain of five-level items is found, and the result says how they were read."""
    result = exactpgm.learn(items(), **method)
    assert pairs(result) == CHAIN
    assert set(result.columns.values()) == {"ordinal"}


@pytest.mark.parametrize("method", METHODS)
def test_skew_makes_no_edges(method):
    """A log-normal chain is found by its ranks."""
    result = exactpgm.learn(np.exp(1.5 * chain(lambda values: values)), **method)
    assert pairs(result) == CHAIN
    assert set(result.forms.values()) == {"ranks"}


def test_gaussian_columns_keep_their_weights():
    """The default transform leaves them alone."""
    frame = chain(lambda values: values)
    auto, none = (exactpgm.learn(frame, model="amp", transform=t, top=3) for t in (None, "none"))
    assert [own.value for own in auto.classes] == [own.value for own in none.classes]
    assert not none.notes


def test_independent_columns_of_any_shape_have_few_edges():
    """Rare flags, piles of zeros and heavy tails give under one edge a table."""
    rng, edges = np.random.default_rng(1), 0
    for _ in range(8):
        frame = pd.DataFrame({f"flag{i}": rng.random(400) < 0.02 for i in range(3)})
        frame["zeros"] = rng.exponential(size=400) * (rng.random(400) < 0.3)
        frame["tails"] = rng.standard_t(2, size=400)
        frame["group"] = rng.choice(list("pqr"), 400)
        edges += len(pairs(exactpgm.learn(frame, objective="weight")))
    assert edges < 8


def test_a_named_test_takes_the_columns_as_they_stand():
    """Items stay categories and skewed columns stay skewed, unless the user says otherwise."""
    frame = items()
    assert exactpgm.test_independence(frame, "a", "b").degrees == 1
    expected = stats.chi2_contingency(pd.crosstab(frame.a, frame.b), lambda_=0)
    found = exactpgm.test_independence(frame, "a", "b", test="g2-classical", ordinal="all")
    assert found[:2] == pytest.approx((expected.statistic, 16))
    assert exactpgm.test_independence(frame, "a", "b", test="wilks", ordinal="all").degrees == 1
    plain = chain(lambda values: values)
    skewed = np.exp(plain)
    found = exactpgm.test_independence(skewed, "a", "b", test="wilks")
    assert found.statistic == pytest.approx(-600 * np.log1p(-(skewed.a.corr(skewed.b) ** 2)))
    assert exactpgm.test_independence(
        skewed, "a", "b", test="wilks", transform="ranks"
    ) == exactpgm.test_independence(plain, "a", "b", transform="ranks")


@pytest.mark.parametrize("options", [{"test": "cg"}, {"ess": 10}])
def test_textbook_weights_meet_categories(options):
    """Either option asks for BDeu, and neither is called idle."""
    result = exactpgm.learn(items(), objective="weight", **options)
    assert set(result.columns.values()) == {"discrete"}
    assert not any("no effect" in note for note in result.notes)


def test_columns_with_the_same_ranks_can_be_tested():
    """A measurement and its logarithm are dependent, and are no error."""
    frame = chain(lambda values: values)
    frame["f"] = np.exp(frame.a)
    assert frozenset("af") in pairs(exactpgm.learn(frame, engine="pc", transform="ranks"))


def test_a_wild_value_erases_no_edge():
    """The result says that it was moved."""
    frame = chain(lambda values: values)
    frame.loc[5, "c"] = 4321.5
    result = exactpgm.learn(frame, objective="weight")
    assert pairs(result) == CHAIN
    assert any("'c'" in note and "far beyond" in note for note in result.notes)


def test_gaps_stay_gaps_in_ordered_columns():
    """A test of two items uses the rows that have both."""
    frame = items().astype("Int64")
    frame.loc[:99, "a"] = None
    gappy, whole = (
        exactpgm.test_independence(own, "a", "b", missing="testwise", transform="none")
        for own in (frame, frame[100:])
    )
    assert gappy == pytest.approx(whole)
