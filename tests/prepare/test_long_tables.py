"""A long table's features are made a part at a time, and must give what a short table's do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import exactpgm
from exactpgm.budget import Budget
from exactpgm.check.scores import family_score
from exactpgm.data import lazy_rows
from exactpgm.data.frames import read_object
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Column, Table
from exactpgm.prepare.features import encoded
from exactpgm.prepare.outliers import outliers_of
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.priors import PRIORS

ROWS = 1200


def mixed(case):
    rng = np.random.default_rng(3)
    a, noise = rng.normal(size=ROWS), rng.normal(size=(5, ROWS))
    p, q = rng.integers(2, size=(2, ROWS))
    b = (a * a if case == "curves" else a) + noise[0]
    frame = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "floor": np.maximum(a + noise[1] / 2, 0),
            "skewed": np.exp(a + noise[2]),
            "scale": np.digitize(b + noise[3], [-1, 0, 1, 2]),
            "name": np.array(["x", "y", "z"])[np.digitize(a + noise[4], [-1, 1])],
            "p": p,
            "q": q,
            "either": (p ^ q) ^ (rng.random(ROWS) < 0.1),
        }
    )
    frame["shifted"] = frame["either"] + rng.normal(size=ROWS)
    if case != "whole":
        frame[["b", "name"]] = frame[["b", "name"]].mask(rng.random((ROWS, 2)) < 0.05)
    if case == "experiment":
        frame["set"] = np.where(np.arange(ROWS) % 3, "", "a")
    if case == "weights":
        frame["w"] = rng.uniform(1, 2, ROWS)
    options = {"experiment": {"interventions": "set"}, "weights": {"sampling_weights": "w"}}
    return frame, {"model": "dag", "max_parents": 3, "threads": 1, **options.get(case, {})}


@pytest.mark.compiled
@pytest.mark.parametrize("case", ["whole", "missing", "curves", "experiment", "weights"])
def test_the_result_is_the_same_from_parts(case, monkeypatch):
    frame, options = mixed(case)
    held = exactpgm.learn(frame, **options)
    monkeypatch.setattr(lazy_rows, "MOST_ROWS_HELD", 500)
    monkeypatch.setattr(lazy_rows, "_NUMBERS_A_PART", 1)
    monkeypatch.setattr(lazy_rows, "_LEAST_ROWS_A_PART", 350)
    lazy = exactpgm.learn(frame, **options)
    encoding = lazy.run.problem.source.encoding
    assert case == "weights" or isinstance(encoding.values, lazy_rows.LazyRows)
    assert (encoding.matrix == encoding.matrix.T).all()
    assert (lazy.forms, lazy.equivalence_class) == (held.forms, held.equivalence_class)
    assert lazy.value == pytest.approx(held.value, rel=1e-8)
    for own, other in zip(lazy.edges, held.edges, strict=True):
        assert own.strength == pytest.approx(other.strength, abs=1e-5)


@pytest.mark.compiled
@pytest.mark.parametrize("tabled", [3, 22])
def test_sums_by_cell_give_the_checkers_scores(tabled):
    """Three columns have full cells and a summary for each set of them, and 22 have neither."""
    rng, size = np.random.default_rng(tabled), tabled + 2
    codes = (rng.random((tabled, 3000)) < 0.2).astype(np.int32)
    values = rng.normal(size=(3000, 3)) + codes[:3].T * codes[1, :, None]
    features = encoded(values - values.mean(axis=0), (2, 1), np.full(2, 1e-7), Budget())
    encoding = replace(features, widths=(2, 1, *[0] * tabled), codes=(None, None, *codes))
    columns = (Column(f"v{v:02}", "continuous", values[:, 0]) for v in range(size))
    score = Posterior("posterior", Table(tuple(columns), 3000), PRIORS["sparse"](size), encoding)
    terms = score.terms(range(size))
    for _ in range(30):
        child, *parents = rng.permutation([*range(4), size - 1])[: rng.integers(1, 6)].tolist()
        found = terms.family(child, sorted(parents)) + score.offsets[child]
        assert found == pytest.approx(family_score(score, child, parents), abs=1e-7)


def test_a_long_tail_holds_no_outliers():
    """Among a million lognormal values a few lie far out, where the tail itself leads."""
    values = np.random.default_rng(0).lognormal(size=(3, 1_000_000))
    values[0, 7] = 1e6
    columns = (Column(name, "continuous", own) for name, own in zip("abc", values, strict=True))
    found = outliers_of(Table(tuple(columns), values.shape[1]), Budget())
    assert {name: rows.tolist() for name, rows in found.items()} == {"a": [7]}


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_typed_text_is_read_as_a_list_is(library):
    texts = ["b", None, "1.50", " a", "1.5", "", "b", "a"] * 200
    columns = {"text": texts, "flag": [True, None, False, True] * 400}
    module = pytest.importorskip(library)
    frame = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    typed, plain = (read_object(own, ReadOptions(), Budget()) for own in (frame, columns))
    for own, other in zip(typed.columns, plain.columns, strict=True):
        assert own.words == other.words
        np.testing.assert_array_equal(own.codes, other.codes)
        np.testing.assert_array_equal(own.numbers, other.numbers)
    assert typed.columns[0].as_written.words == plain.columns[0].as_written.words
