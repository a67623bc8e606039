"""The options that say how a table is read."""

from exactpgm.option_values import (
    SWITCH,
    Declared,
    Several,
    Values,
    declaration,
    one_of,
    option,
    several,
    whole,
)

_COLUMN = Values("COL", "the name of a column", str)


# fmt: off
@declaration
class ReadOptions(Declared):
    discrete: Several[str] = option("input", several("COL"), (),
        "read this column, or all, as categories")
    continuous: Several[str] = option("input", several("COL"), (),
        "read this column, or all, as measurements")
    ordinal: Several[str] = option("input", several("COL"), (),
        "read this column, or all, as ordered categories; COL=low,mid,high orders words")
    drop: Several[str] = option("input", several("COL"), (), "leave this column out")
    interventions: str | None = option("input", _COLUMN, None,
        "the column that names, for each row, the variables that were set from outside")
    missing: str | None = option("input", one_of("model", "rows", "testwise"), None,
        "use incomplete rows through the model, leave them out, or leave them out only of the "
        "tests that need them")
    na: Several[str] = option("input", several("TEXT"), (),
        "a further mark of a missing value, such as -999, or COL=99 for one column; an empty one "
        "switches off NA, ? and the like")
    sheet: str | None = option("input", Values("NAME", "a name", str), None,
        "the sheet of a workbook")
    decimal: str | None = option("input", one_of("point", "comma"), None,
        "the decimal mark, where the file leaves it in doubt")
    header: str | None = option("input", one_of("names", "arities", "both", "none"), None,
        "the lines that precede the cases, where the file leaves it in doubt")
    covariance: bool = option("input", SWITCH, False,
        "the input is a covariance or correlation matrix")
    rows: int | None = option("input", whole(2), None, "the number of cases behind that matrix")
    statements: bool = option("input", SWITCH, False,
        "the input is a table of x, y, given, independent, weight")
# fmt: on
