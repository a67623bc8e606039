"""Damaged files are read or refused. Set EXACTPGM_FUZZ to a number of files for a longer run."""

import os
import random
import re
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.errors import InputError, LimitReached
from exactpgm.io.statement_files import read_facts
from exactpgm.io.tables.statement_tables import read_statement_table
from exactpgm.options import Options
from tests.support.tables import as_lines, as_text, load, mixed_columns, saved
from tests.support.typed_files import WRITERS

FILES = int(os.environ.get("EXACTPGM_FUZZ", 200))
PIECES = [
    *",;\t |\n\r\"'#%.-+()\0\x0c\ufeff²٣é",
    *(
        "",
        "0",
        "1",
        "NA",
        "inf",
        "1e999",
        "1e308",
        "1e-320",
        "9" * 30,
        "1,5",
        "Total",
        "//",
        "hard",
    ),
    *("sep=\n", "/covariance\n", "/knowledge\n", "\n\n", ",,,\n", "%*", "{}"),
]


def check_data(data):
    if isinstance(data, Table):
        for column in data.columns:
            assert column.name
            assert column.values.shape == (data.rows,)
            assert np.isfinite(column.values).all()
            assert column.kind == "continuous" or set(column.values) <= set(
                range(len(column.levels))
            )
    else:
        assert data.matrix.shape == (len(data.names),) * 2
        assert np.isfinite(data.matrix).all()


def check_statements(read):
    for x, y, given in zip(read.x.tolist(), read.y.tolist(), read.given.tolist(), strict=True):
        assert 0 <= x < y < len(read.names)
        assert not given & (1 << x | 1 << y | -1 << len(read.names))
    assert (read.weight >= 0).all()


def any_table(path, rng):
    header = rng and rng.choice([None] * 8 + ["names", "arities", "both", "none"])
    check_data(load(path, header=header))


SAMPLES = {
    "mixed.csv": (as_text(mixed_columns(7)), any_table),
    "commas.csv": ("a;b\n1,5;2\n2,25;7\n3;1.000\n", any_table),
    "arities.dat": ("A B\n2 3\n0 1\n1 2\n0 0\n", any_table),
    "tetrad.txt": ("/covariance\n50\nA B\n1.0\n.3 2\n", any_table),
    "matrix.csv": (
        ",A,B\nA,1,.3\nB,.3,2\n",
        lambda path, _: check_data(load(path, covariance=True, rows=9)),
    ),
    "statements.csv": (
        "x,y,given,independent,weight\na,b,,false,2.5\na,d,b;c,true,hard\n",
        lambda path, _: check_statements(read_statement_table(path, Options(), Budget())),
    ),
    "facts.lp": (
        "node(1..3).\ndep(1,2,0,7). % x\nindep(1,3,2,5).\n",
        lambda path, _: check_statements(read_facts(path)),
    ),
}


def outcome(read_and_check, *arguments):
    try:
        read_and_check(*arguments)
    except (InputError, LimitReached):
        return "refused"
    return "read"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(tmp_path, name):
    """Whatever is cut from a file or put into it, the answer is sound data or an InputError."""
    text, read_and_check = SAMPLES[name]
    read_and_check(saved(tmp_path, text, name), None)
    outcomes = {
        outcome(read_and_check, saved(tmp_path, damaged(text, rng), name), rng)
        for rng in map(random.Random, range(FILES))
    }
    assert outcomes == {"read", "refused"}


def test_damaged_line_spoils_no_other(tmp_path):
    """If a file with one damaged case is read, every other case has its own values."""
    columns = mixed_columns(30)
    lines, cases = as_lines(columns), list(zip(*columns.values(), strict=True))

    def keeps_the_others(path, line):
        table = {column.name: column for column in load(path, missing="model").columns}
        read = [
            [c.levels[code] for code in c.values] if c.levels else c.values.tolist()
            for c in map(table.get, columns)
        ]
        others = {(*case[:3], str(case[3])) for place, case in enumerate(cases, 1) if place != line}
        assert others <= set(zip(*read, strict=True))

    outcomes = Counter()
    for rng in map(random.Random, range(FILES)):
        line = rng.randrange(2, len(lines))
        text = "\n".join([*lines[:line], damaged(lines[line], rng), *lines[line + 1 :]])
        outcomes[outcome(keeps_the_others, saved(tmp_path, text), line)] += 1
    assert min(outcomes["read"], outcomes["refused"]) > FILES / 20


def damaged(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(tokens) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 4, 12, 999])
        tokens[start:stop] = [rng.choice(PIECES + tokens)]
    return "".join(tokens)


@pytest.mark.parametrize("kind", [*WRITERS, "xlsx"])
def test_damaged_bytes(tmp_path, kind):
    """A binary file with changed bytes gives sound data or a refusal."""
    path, frame = tmp_path / f"table.{kind}", pd.DataFrame(mixed_columns(7)).replace("Zürich", "Z")
    WRITERS.get(kind, pd.DataFrame.to_excel)(frame, path)
    whole, outcomes = path.read_bytes(), set()
    assert load(path).rows == 7
    for rng in map(random.Random, range(FILES // 2)):
        content = bytearray(whole)
        for _ in range(rng.choice([1, 2, 8])):
            content[rng.randrange(len(content))] = rng.randrange(256)
        path.write_bytes(content)
        outcomes.add(outcome(lambda: check_data(load(path))))
    assert "refused" in outcomes


def test_damaged_sheets(tmp_path):
    """So does a sound archive with a damaged sheet inside."""
    path = tmp_path / "table.xlsx"
    pd.DataFrame(mixed_columns(7)).to_excel(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    assert load(path).rows == 7
    outcomes = set()
    for rng in map(random.Random, range(FILES // 2)):
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, damaged(text, rng) if "sheets/" in name else text)
        outcomes.add(outcome(lambda: check_data(load(path))))
    assert outcomes == {"read", "refused"}
