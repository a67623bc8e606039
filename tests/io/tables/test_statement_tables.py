import io

import pandas as pd
import pytest

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.io.tables.statement_tables import read_statement_table
from exactpgm.options import Options
from tests.support.tables import saved

HEAD = "x,y,given,independent,weight\n"
TEXT = HEAD + "a,b,,false,2.5\na,M. Work,b;c,true,0.25\nc,b,M. Work,true,hard\n"
# The names are M. Work, a, b and c.
EXPECTED = [(0, 1, 12, True, 25, False), (1, 2, 0, False, 250, False), (2, 3, 1, True, 0, True)]


def rows(source):
    read = read_statement_table(source, Options(), Budget())
    fields = (read.x, read.y, read.given, read.independent, read.weight, read.hard)
    return list(zip(*(field.tolist() for field in fields), strict=True)), read.decimals


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "Our tests\n\n" + TEXT + ",,,,\nTotal,,,,2.75\n",
        TEXT.replace("b;c", "c b").replace("hard", "inf"),
        TEXT.replace("b;c", "\"['b', 'c']\"").replace(",,", ",{},"),
        TEXT.replace("true", "TRUE").replace("false", "0").replace(HEAD, HEAD.upper()),
        TEXT.replace("b;c", '"b|c"').replace(",", ";").replace("2.5", "2,5").replace("0.2", "0,2"),
    ],
)
def test_forms_of_a_file(tmp_path, text):
    """Separators, sets, truth values and weights may be written in the usual ways."""
    assert rows(saved(tmp_path, text)) == (EXPECTED, 2)


def test_frames():
    """A frame may hold its sets as text or as lists."""
    frame = pd.read_csv(io.StringIO(TEXT.replace("hard", "inf")))
    assert rows(frame) == rows(frame.assign(given=[[], ["b", "c"], ["M. Work"]])) == (EXPECTED, 2)


def test_weights_are_optional(tmp_path):
    """Without the column, each statement weighs 1."""
    path = saved(tmp_path, "x,y,given,independent\n1,2,,yes\n")
    assert rows(path) == ([(0, 1, 0, True, 1, False)], 0)


def test_long_decimals(tmp_path):
    """Weights keep as many decimals as leave their sum exact."""
    found, decimals = rows(saved(tmp_path, HEAD + "a,b,,1,1000.5\na,c,,1,0.1234567890123456\n"))
    assert ([row[4] for row in found], decimals) == ([10005 * 10**11, 123456789012], 12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD, "no rows"),
        ("x,y,independent\na,b,true\n", "lacks 'given'"),
        ("x,y,given,independent,wieght\na,b,,true,2\n", "'wieght'"),
        (HEAD + "a,a,,true,1\n", "line 2: x and y are both"),
        (HEAD + "a,b,a,true,1\n", "line 2: 'a' cannot also"),
        (HEAD + "a,b,,maybe,1\n", "line 2, column 'independent'"),
        (HEAD + "a,b,,true,-1\n", "line 2, column 'weight'"),
        (HEAD + "a,b,,true,\n", "line 2, column 'weight'"),
        (HEAD + "a,b,,true,1\nc,d\n", "line 3 has 2 cells"),
        (HEAD + "a,b,,true,1e30\n", "sum to less"),
        (HEAD + "age,b,,true,1\nAge,c,,true,1\n", "'Age' and 'age' may be one"),
    ],
)
def test_bad_statements(tmp_path, text, message):
    """A fault is refused with its line and its cause."""
    with pytest.raises(InputError, match=message):
        rows(saved(tmp_path, text))
