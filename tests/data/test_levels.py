import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from exactpgm.errors import InputError
from tests.support.tables import load

SCALE = ("low", "mid", "high")
DOSES = ["mid", "high", "low"] * 4


def dose(source, **options):
    (column,) = load(source, **options).columns
    return column.levels, column.order, sorted(column.levels[code] for code in column.values)


def test_order_of_numbers():
    """Few numbers look ordered; --ordinal confirms it, and --discrete denies it."""
    table = {"dose": [10, 2, 5] * 4}
    assert dose(table)[:2] == (("2", "5", "10"), "likely")
    assert dose(table, ordinal="all")[1] == dose(table, ordinal="dose")[1] == "stated"
    assert dose(table, discrete="dose")[1] == dose(table, discrete="all")[1] == "none"


def test_order_of_a_frame():
    """A frame's categories give the order, which counts only if the frame or the user says so."""
    ordered, unordered = (
        pd.DataFrame({"dose": pd.Categorical(DOSES, SCALE, ordered=flag)}) for flag in (True, False)
    )
    assert dose(ordered) == dose(pa.table(ordered)) == (SCALE, "likely", sorted(DOSES))
    assert dose(unordered, ordinal="dose") == (SCALE, "stated", sorted(DOSES))
    assert dose(unordered)[1] == "none"
    assert dose(pl.DataFrame({"dose": pl.Series(DOSES, dtype=pl.Enum(SCALE))}))[0] == SCALE


def test_order_of_words():
    """Words have no order until all of them are listed."""
    assert dose({"dose": DOSES}, ordinal="dose=low,mid,high") == (SCALE, "stated", sorted(DOSES))
    for option in "dose", "all", "dose=low,mid":
        with pytest.raises(InputError, match=r"'high'.*--ordinal dose="):
            load({"dose": DOSES}, ordinal=option)
