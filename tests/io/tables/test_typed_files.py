import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from exactpgm.errors import InputError
from tests.support.tables import contents, load, mixed_columns, saved
from tests.support.typed_files import WRITERS

COLUMNS = mixed_columns()
COLUMNS["change"][3] = None
SCALE = {1: "low", 2: "mid", 3: "high"}


@pytest.mark.parametrize("kind", WRITERS)
def test_formats(tmp_path, kind):
    """Each format gives the table itself, and refuses a file of another."""
    frame = pd.DataFrame(COLUMNS).rename(columns=str.upper)
    frame["CITY"] = frame["CITY"].str.replace("ü", "ü" if kind != "por" else "u")
    WRITERS[kind](frame, tmp_path / f"t.{kind}")
    assert contents(load(tmp_path / f"t.{kind}")) == contents(load(frame))
    with pytest.raises(InputError, match="cannot read"):
        load(saved(tmp_path, "a,b\n1,2\n" * 50, f"text.{kind}"))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, write):
    """Labels name the levels, in the order of their codes. A labelled code is still questioned."""
    path = tmp_path / f"t.{write.__name__[-3:]}"
    frame = pd.DataFrame({"dose": [3, 1, 2, 99] * 5})
    write(frame, path, variable_value_labels={"dose": SCALE | {99: "refused"}})
    with pytest.raises(InputError, match=r"row 4, column 'dose': 99 \('refused'\).*--na dose=99"):
        load(path)
    for mark in "dose=99", "refused":
        (dose,) = load(path, na=mark, ordinal="dose").columns
        assert (dose.levels, np.bincount(dose.values).tolist()) == (tuple(SCALE.values()), [5] * 3)


def test_declared_missing_codes(tmp_path):
    """What SPSS declares missing is missing, and so are Stata's .a to .z."""
    ages = [20.5, 31.5, 42.5]
    ranges = {"age": [{"lo": 50, "hi": 60}]}
    pyreadstat.write_sav(
        pd.DataFrame({"age": [*ages, 55]}), tmp_path / "t.sav", missing_ranges=ranges
    )
    frame = pd.DataFrame({"age": [*ages, "a"]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"age": ["a"]})
    for name in "t.sav", "t.dta":
        assert load(tmp_path / name).columns[0].values.tolist() == ages


def test_tables_of_a_workspace(tmp_path):
    """Other objects are passed over, and --sheet chooses among tables."""
    frame, path = pd.DataFrame({"a": pd.Categorical(["u", "NA", "u"])}), tmp_path / "t.RData"
    rdata.write_rda(path, {"n": 3, "first": frame})
    assert load(path).columns[0].levels == ("NA", "u")
    rdata.write_rda(path, {"first": frame, "second": frame.rename(columns={"a": "b"})})
    with pytest.raises(InputError, match="'first' and 'second'; choose with --sheet"):
        load(path)
    assert load(path, sheet="second").names == ("b",)


def test_forms_of_arff(tmp_path):
    """Comments, quotes, dates, gaps and sparse rows are all read, and codes stay categories."""
    head = [
        *("% a remark", "@RELATION r", "", "  @Attribute\t'the dose'\t{1, 2,3}"),
        *("@attribute y REAL", '@attribute on date "yyyy-MM-dd"', "@DATA"),
    ]
    rows = ["2, 1.5,2024-01-01", "% more", "3,?,2024-01-01", "{1 2.5, 2 2024-01-01}", "2,4,?"]
    table = load(saved(tmp_path, "\r\n".join(head + rows), "t.arff"), drop="on")
    assert contents(table) == contents(load({"the dose": [2, 1, 2], "y": [1.5, 2.5, 4]}))
