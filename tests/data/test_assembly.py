import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactpgm.budget import Budget
from exactpgm.data import assembly
from exactpgm.data.table import Column
from exactpgm.errors import InputError, LimitReached
from exactpgm.io.tables.loading import load_data
from exactpgm.options import Options
from tests.support.tables import contents, load, mixed_columns


def normal(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 70))
def test_rows_in_lexicographic_order(seed, width):
    """The rows are those given, sorted, however many keys the columns are packed into."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 3, (12, width))[rng.integers(0, 12, 60)]
    rows[:3] = np.arange(3)[:, None]
    rows[:, -1] = rng.permutation(60) % 3
    table = load(rows)
    assert np.array([c.values for c in table.columns]).T.tolist() == sorted(rows.tolist())


def test_order_ignores_units():
    """A change of units leaves every row in its place."""
    columns = mixed_columns()
    scaled = load({**columns, "change": np.array(columns["change"]) * 1e200})
    assert contents(scaled)[1][1:] == contents(load(columns))[1][1:]


def test_incomplete_rows():
    """Incomplete rows go, with any level that only they had, and are counted by column."""
    table = load({"a": ["x", "y", "z", "x", None, "y"], "b": [1.5, 2.5, None, 4.5, 5.5, 0.5]})
    assert (table.rows, table.columns[0].levels) == (4, ("x", "y"))
    assert "2 of 6. Missing values: 1 in 'a' and 1 in 'b'" in table.notes[0]


def test_mostly_missing():
    """Losing over half of the rows is refused, unless deletion is test-wise."""
    columns = {"a": ["x", "y", "y", "x", None], "b": [1.5, None, None, 4.5, 2.5]}
    with pytest.raises(InputError, match=r"3 of 5 rows.*2 in 'b' and 1 in 'a'"):
        load(columns)
    a, b = load(columns, missing="testwise").columns
    assert (a.values.tolist(), np.isnan(b.values).sum()) == ([-1, 0, 0, 1, 1], 2)


def test_constant_columns():
    """A column with one value is set apart, and its gaps cost no rows."""
    table = load({"a": [1.5, 2.5, 3.5], "site": [None, 7, None]})
    assert (table.names, table.rows) == (("a",), 3)
    assert [(c.name, c.values.tolist()) for c in table.constant] == [("site", [0, 0, 0])]


def test_collinear_columns():
    """Exactly the columns that determine each other are named, and one of them is left out."""
    data = normal(50, 5)
    data[:, 4] = 1e9 * data[:, 0] - 3e7 * data[:, 2] + 5
    table = load(data)
    assert "columns 'x0', 'x2' and 'x4' determine" in table.notes[0]
    assert (len(table.names), table.rows) == (4, 50) and {"x1", "x3"} < set(table.names)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("all_pets", lambda a, b: a + b),
        ("both", lambda a, b: a + b),
        ("lead", lambda a, b: a - b),
        ("cats_scaled", lambda a, b: (a - a.mean()) / a.std()),
    ],
)
def test_derived_column_is_the_one_left_out(name, formula):
    """A sum, a difference or a standard score goes, and what was measured stays."""
    cats, dogs = np.random.default_rng(0).integers(0, 50, (2, 80))
    table = load({name: formula(cats, dogs), "cats": cats, "dogs": dogs})
    assert table.names == ("cats", "dogs") and f"{name!r} is left out" in table.notes[0]


def test_close_is_not_collinear():
    """A very strong relation is still one with a likelihood."""
    data = normal(50, 2)
    data[:, 1] = data[:, 0] + 1e-4 * data[:, 1]
    assert load(data).names == ("x0", "x1")


def test_more_columns_than_rows():
    """A wide table is ordinary, but a copied column in it is still named."""
    data = normal(10, 40)
    assert len(load(data).columns) == 40
    data[:, 31] = 2 - data[:, 7]
    assert "'x7' and 'x31' determine" in load(data).notes[0]


def test_discrete_copies():
    """Discrete columns may determine each other."""
    assert load({"a": [0, 1] * 9, "b": [0, 1] * 9}).names == ("a", "b")


def test_long_sort(monkeypatch):
    """A long table is sorted to the same order, and Ctrl-C does not wait for the sort."""
    columns = {"a": [3.5, 1.5, 2.5, 0.5]}
    monkeypatch.setattr(assembly, "_ROWS_SORTED_QUICKLY", 0)
    assert load(columns).columns[0].values.tolist() == [0.5, 1.5, 2.5, 3.5]
    budget, released = Budget(), threading.Event()

    def endless(*_):
        budget.interrupted = True
        released.wait(30)

    monkeypatch.setattr(assembly, "row_order", endless)
    with pytest.raises(LimitReached):
        load_data(columns, Options(), budget)
    released.set()


def test_measurement_fixed_by_a_group():
    """A value of the group, repeated for its members, is left out until one member differs."""
    rows = np.random.default_rng(0).integers(12, size=48).tolist()
    school = [f"s{row % 12}" for row in rows]
    funds = [1.5 * (row % 12) for row in rows]
    table = load({"school": school, "funds": funds})
    assert table.names == ("school",) and "'school' fixes 'funds'" in table.notes[0]
    assert load({"school": school, "funds": funds}, discrete="funds").names == ("funds", "school")
    assert load({"school": school, "funds": [*funds[:-1], 0.25]}).names == ("funds", "school")


def test_incomplete_rows_for_the_model():
    """Only wholly empty rows go."""
    data = normal(40, 3)
    data[0], data[1:5, 0], data[5:8, 2] = np.nan, np.nan, np.nan
    table = load(data, missing="model")
    assert (table.rows, [c.missing.sum() for c in table.columns]) == (39, [4, 0, 3])


@pytest.mark.parametrize("missing", ["model", "rows"])
def test_nearly_empty_column(missing):
    """Such columns are left out and named, and their gaps cost no rows."""
    data = normal(100, 4)
    data[5:, 1], data[:-8, 3], data[50:55, 0] = np.nan, np.nan, np.nan
    table = load(data, missing=missing)
    assert (table.names, table.rows) == (("x0", "x2"), 100 if missing == "model" else 95)
    assert "'x1' and 'x3' are left out" in table.notes[0]


@pytest.mark.parametrize("rows", [6, 24])
def test_wide_table_of_counts(rows):
    """Among thousands of short columns some match by chance, which is no reason to refuse them."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.choice([0.1, 1, 40], 3000), (rows, 3000))
    tracemalloc.start()
    table = load(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.columns) + len(table.constant) == 3000
    assert peak < 3000**2 * 2


@pytest.mark.parametrize("seed", range(20))
def test_order_of_mixed_rows_with_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(-1, 3, (30, 6))[rng.integers(0, 30, 80)]
    columns = [
        Column("", "continuous", np.where(own == 2, rng.choice([np.nan, 4]), own / step))
        if rng.random() < 0.5
        else Column("", "discrete", own.astype(np.int32), ("a", "b", "c"))
        for own, step in zip(cells.T, rng.choice([1, 2], 6), strict=True)
    ]
    order, count = assembly.row_order(columns, len(cells), Budget())
    assert sorted(order) == list(range(len(cells)))
    assert cells[order].tolist() == sorted(cells.tolist())
    assert count == len(np.unique(cells, axis=0))
