"""Long tables whose columns are not quite straight in any form."""

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.errors import LimitReached
from exactpgm.prepare import entering, faint_bends


def sibling_counts(rows, direct=0.0):
    rng = np.random.default_rng(0)
    a = rng.normal(size=rows)
    b = rng.poisson(np.exp(0.5 + 0.4 * a))
    c = rng.poisson(np.exp(0.4 * a + direct * (b - 2).clip(-2, 2)))
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": np.exp(0.5 * c + rng.normal(size=rows))})


def pairs(frame):
    return {"".join(sorted((own.a, own.b))) for own in exactpgm.learn(frame, model="dag").edges}


def test_two_counts_of_one_cause_are_not_joined(monkeypatch):
    frame = sibling_counts(600_000)
    assert pairs(frame) == {"ab", "ac", "cd"}
    monkeypatch.setattr(entering, "without_faint_bends", lambda columns, encoding, budget: encoding)
    assert "bc" in pairs(frame)


def test_a_faint_edge_that_is_real_stays():
    assert pairs(sibling_counts(600_000, direct=0.01)) == {"ab", "ac", "bc", "cd"}


def test_the_corrected_rows_have_the_corrected_covariance():
    encoding = exactpgm.learn(sibling_counts(600_000), model="dag").run.problem.source.encoding
    values = np.asarray(encoding.values)
    assert values.T @ values / len(values) == pytest.approx(encoding.matrix, abs=1e-4)


def test_a_limit_on_the_way_leaves_a_straight_graph_that_says_so(monkeypatch):
    def late(*_):
        raise LimitReached("the time limit was reached")

    monkeypatch.setattr(faint_bends, "_corrected", late)
    assert exactpgm.learn(sibling_counts(4000), model="dag").restrictions["no_curves"]
