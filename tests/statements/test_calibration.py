import pytest

from benchmarks.calibration import PAIRS, rejection_rate

SETS = ["", "c", "ddd", "ccdd"]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("given", SETS)
def test_a_true_independence_is_rejected_at_the_level(pair, given):
    """At level 0.05, no mix of kinds exceeds it by three standard errors, even in small strata."""
    assert 0 < rejection_rate(pair, given, rows=200, trials=400) < 0.083


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("given", SETS)
def test_a_dependence_is_found(pair, given):
    """The level is not kept by never rejecting."""
    assert rejection_rate(pair, given, rows=1000, trials=10, effect=1) >= 0.9
