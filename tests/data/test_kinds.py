import numpy as np
import pytest

from exactpgm.errors import InputError
from tests.support.tables import kinds, load

ROWS = 60
NOISE = np.random.default_rng(0).normal(size=ROWS)
AMOUNTS = [1000 + 37 * row for row in range(ROWS)]


def beside_noise(values, name="a", **options):
    return load({name: (list(values) * ROWS)[:ROWS], "noise": NOISE}, **options)


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([10, 2, 1], ("1", "2", "10")),
        ([0.5, 1, 2], ("0.5", "1", "2")),
        (["1", "1.0", "2"], ("1", "2")),
        ([True, False], ("False", "True")),
        (["None", "mild", "TRUE"], ("None", "TRUE", "mild")),
        (["1", "2", "3+"], ("1", "2", "3+")),
        (["+", "-"], ("+", "-")),
        (["NA", "EU", "AS"], ("AS", "EU", "NA")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["yes", "yes", "Yes ", "YES", "no", "no", "no."], ("no", "yes")),
        (["5 mg", "10 mg"], ("5 mg", "10 mg")),
        (["2024-01-01", "2024-06-01"], ("2024-01-01", "2024-06-01")),
    ],
)
def test_levels(values, levels):
    """Words and few numbers are levels, in one order, and no row is lost."""
    table = beside_noise(values)
    assert (table.columns[0].levels, table.rows) == (levels, ROWS)


@pytest.mark.parametrize("form", ["{}", "{:,}", "${:,.2f}", "{} kg", "{}%", "{:e}"])
def test_measurements(form):
    """Many numbers are measurements, even if whole, and whatever unit they all carry."""
    column = beside_noise(map(form.format, AMOUNTS)).columns[0]
    assert (column.kind, column.values.tolist()) == ("continuous", AMOUNTS)


def test_accountants_negatives():
    """Brackets and a trailing minus make a number negative."""
    assert beside_noise(["(5)", "4-", *AMOUNTS]).columns[0].values[:3].tolist() == [-5, -4, 1000]


def test_codes_with_many_levels():
    """Many whole numbers are levels in a table of codes, but not if they start elsewhere."""
    rng = np.random.default_rng(0)
    codes = {name: rng.integers(0, size, 400) for name, size in {"a": 2, "b": 3, "c": 25}.items()}
    assert kinds(load(codes))["c"] == "discrete"
    assert kinds(load({**codes, "c": codes["c"] + 18}))["c"] == "continuous"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("who", [f"P{row}" for row in range(ROWS)]),
        ("patient_id", AMOUNTS),
        ("No.", range(1, ROWS + 1)),
        ("Unnamed: 0", range(ROWS)),
        ("seen", [f"{1 + row % 20}/03/2024" for row in range(ROWS)]),
        ("visit date", range(45_000, 45_020)),
        ("blank", [None]),
    ],
)
def test_columns_that_are_no_variables(name, values):
    """Identifiers, row numbers, dates and empty columns are left out, and the user is told."""
    table = beside_noise(values, name)
    assert table.names == ("noise",)
    assert repr(name) in table.notes[0]


@pytest.mark.parametrize("name", ["day", "lipid", "rank"])
def test_counting_variables_stay(name):
    """Counting up is not enough to make a column a row number."""
    assert kinds(beside_noise(range(ROWS), name))[name] == "continuous"


def test_overrides():
    """A named kind beats `all`, which beats inference; naming a column also keeps it."""
    columns = {"code": [1, 2, 3] * 20, "id": range(ROWS), "amount": AMOUNTS[::2] * 2}
    assert kinds(load(columns, continuous="all", discrete="id", drop="amount")) == {
        "code": "continuous",
        "id": "discrete",
    }
    assert set(kinds(load(columns, discrete="all")).items()) == {
        ("code", "discrete"),
        ("amount", "discrete"),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "nois"}, "--drop.*nearest is 'noise'"),
        ({"discrete": "a", "continuous": "a"}, "both"),
        ({"continuous": "a"}, "row 0, column 'a': 'x'"),
        ({"drop": ["a", "noise"]}, "no column is left"),
    ],
)
def test_bad_overrides(options, message):
    """An override that cannot hold is refused."""
    with pytest.raises(InputError, match=message):
        beside_noise("xy", **options)


@pytest.mark.parametrize("stray", ["oops", "<0.1", "12 kg", "#DIV/0!", "inf", np.inf, "None"])
@pytest.mark.parametrize("numbers", [AMOUNTS, [0, 1] * 30])
def test_stray_words(stray, numbers):
    """A word among numbers is an error that names its cell, not a change of kind."""
    with pytest.raises(InputError, match="row 7, column 'a'"):
        beside_noise([*numbers[:7], stray, *numbers[8:]])


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "?", "-", ".", None, np.nan])
def test_missing_numbers(mark):
    """The usual marks of a missing number cost their row."""
    assert beside_noise([mark, *AMOUNTS]).rows == ROWS - 1


def test_own_missing_marks():
    """A number in --na adds to the usual marks, and a word replaces them."""
    assert beside_noise([-999, "NA", *AMOUNTS], na="-999").rows == ROWS - 2
    assert beside_noise(["NA", "SA", "unknown"], na="unknown").columns[0].levels == ("NA", "SA")
