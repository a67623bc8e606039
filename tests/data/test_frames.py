from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from exactpgm.errors import InputError
from tests.support.tables import contents, kinds, load, mixed_columns

COLUMNS = mixed_columns()
COLUMNS["income"][3] = COLUMNS["city"][5] = None

CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas text": lambda columns: pd.DataFrame(columns, dtype=str),
    "pandas categories": lambda columns: pd.DataFrame(columns).astype({"city": "category"}),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "record array": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "records": lambda columns: pl.DataFrame(columns).to_dicts(),
    "series": lambda columns: {name: pd.Series(values) for name, values in columns.items()},
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(container):
    """Every kind of frame gives the same table, missing values included."""
    table = load(CONTAINERS[container](COLUMNS))
    assert (table.rows, contents(table)) == (38, contents(load(COLUMNS)))


def test_arrays():
    """Arrays and lists of rows get the names x0, x1; a masked cell is missing."""
    array = np.random.default_rng(0).normal(size=(20, 2))
    before = array.copy()
    assert load(array).names == ("x0", "x1")
    assert contents(load(array)) == contents(load(array.tolist()))
    assert load(np.ma.masked_equal(array, array[0, 0])).rows == 19
    assert (array == before).all()


def test_types_of_a_frame():
    """A categorical type makes numbers levels, and a column of dates is left out."""
    frame = pd.DataFrame(
        {7: pd.Categorical(np.arange(60) * 9 % 20), "on": pd.date_range("2024", periods=60)}
    )
    assert kinds(load(frame)) == {"7": "discrete"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (7, "not int"),
        (None, "not NoneType"),
        (np.zeros(4), r"shape \(4,\)"),
        ({}, "no rows"),
        (pd.DataFrame(), "no rows"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 rows"),
        ({"a": 1}, "list of values"),
        ([[1, 2], [3]], "row 1"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "named 'a'"),
    ],
)
def test_what_is_no_table(source, message):
    """Anything else is refused with the reason."""
    with pytest.raises(InputError, match=message):
        load(source)


def test_durations():
    """A duration is a measurement, in seconds."""
    pandas = pytest.importorskip("pandas")
    table = load(pandas.DataFrame({"wait": pandas.to_timedelta([90, None, 1.5, 30], unit="s")}))
    assert table.columns[0].values.tolist() == [1.5, 30, 90]


def test_wide_integers_and_decimals():
    """Arrow's 64-bit integers and decimals are numbers, also beside a gap."""
    arrow = pytest.importorskip("pyarrow")
    prices = [Decimal("1.5"), Decimal("2.5"), Decimal(7), None]
    table = load(arrow.table({"large": [2**60, 2**61, 2**62, None], "price": prices}))
    assert [c.values.tolist() for c in table.columns] == [[2**60, 2**61, 2**62], [1.5, 2.5, 7]]


def test_arrow_columns_in_pieces():
    """Sliced and in chunks, with gaps and in narrow types."""
    columns = COLUMNS | {"flag": [None, *(row % 3 == 0 for row in range(39))]}
    columns["small"] = [*range(-20, 19), None]
    whole = pa.table(columns | {"small": pa.array(columns["small"], pa.int8())})
    pieces = pa.concat_tables([whole.slice(0, 3), whole.slice(3, 0), whole.slice(3)])
    assert contents(load(pieces)) == contents(load(columns))
    rest = {name: values[3:] for name, values in columns.items()}
    assert contents(load(whole.slice(3))) == contents(load(rest))
