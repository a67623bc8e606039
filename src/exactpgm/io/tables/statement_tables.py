"""Tables of statements, with the columns x, y, given, independent and weight."""

import os
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.frames import ORIGIN, column_values, named_columns
from exactpgm.data.messages import listed
from exactpgm.data.numerals import read_numeral, spelled
from exactpgm.data.options import ReadOptions
from exactpgm.data.words import plain_spelling
from exactpgm.errors import InputError
from exactpgm.io.files import extension
from exactpgm.io.statement_files import MAX_TOTAL_WEIGHT
from exactpgm.io.tables.decimal_marks import find_marks
from exactpgm.io.tables.grid import Row
from exactpgm.io.tables.layout import Layout, first_rows, is_label
from exactpgm.io.tables.table_files import cases_among, open_grid
from exactpgm.io.tables.typed_files import read_parquet
from exactpgm.names import in_order
from exactpgm.statements.statements import MAX_VARIABLES, Statements

FIELDS = ("x", "y", "given", "independent", "weight")
_CLAIMS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "indep", "independent"), True)
_CLAIMS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "dep", "dependent"), False)
_HARD = ("hard", "inf", "+inf", "infinity")
_EMPTY_SET = ("", "-", "NA", "nan", "NaN", "None", "NULL", "∅")
_DELIMITER = re.compile(r"[;,|]")
_MOST_DECIMALS = 15


class _Entry(NamedTuple):
    """One row. `given` is text from a file, or the names themselves from a frame."""

    where: str
    x: str
    y: str
    given: str | tuple[str, ...]
    independent: str
    weight: str


def read_statement_table(source: Any, options: ReadOptions, budget: Budget) -> Statements:
    """Read a file or a frame. Each row counts, even if it repeats another."""
    origin = str(source) if isinstance(source, str | os.PathLike) else ORIGIN
    if not isinstance(source, str | os.PathLike):
        entries, mark = _frame_entries(source, origin), "."
    elif extension(source) == ".parquet":
        entries, mark = _frame_entries(read_parquet(source, budget), origin), "."
    else:
        entries, mark = _file_entries(source, options, budget)
    if not entries:
        raise InputError(f"{origin} has no rows of statements")
    ends = {name for entry in entries for name in (entry.x, entry.y)}
    sets = _conditioning_sets({entry.given for entry in entries}, ends)
    names = in_order(ends.union(*sets.values()) - {""})
    if len(names) > MAX_VARIABLES:
        raise InputError(f"{origin} has {len(names)} variables; statements allow {MAX_VARIABLES}")
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(plain_spelling(name), name)) != name:
            raise InputError(
                f"{origin}: {other!r} and {name!r} may be one variable; "
                "spell them alike, or further apart"
            )
    index = {name: place for place, name in enumerate(names)}
    rows = []
    for entry in entries:
        budget.check()
        given = sets[entry.given]
        _require_triple(entry, given)
        x, y = sorted((index[entry.x], index[entry.y]))
        mask = sum(1 << index[name] for name in given)
        weight = _weight(entry, mark)
        rows.append((x, y, mask, _claim(entry), weight is None, weight or Decimal(0)))
    xs, ys, masks, claims, hard, weights = zip(*sorted(rows), strict=True)
    decimals = _decimals(origin, weights)
    return Statements(
        names=names,
        x=np.array(xs, dtype=np.int32),
        y=np.array(ys, dtype=np.int32),
        given=np.array(masks, dtype=np.uint64),
        independent=np.array(claims, dtype=bool),
        weight=np.array([round(weight.scaleb(decimals)) for weight in weights], dtype=np.int64),
        hard=np.array(hard, dtype=bool),
        decimals=decimals,
    )


def _field_places(origin: str, names: list[str]) -> list[int | None]:
    folded = [name.strip().lower() for name in names]
    if absent := [field for field in FIELDS[:4] if field not in folded]:
        raise InputError(
            f"{origin}: a table of statements has the columns {', '.join(FIELDS)}, "
            f"and this one lacks {listed(absent)}"
        )
    if repeated := [field for field in FIELDS if folded.count(field) > 1]:
        raise InputError(f"{origin}: more than one column is named {listed(repeated)}")
    others = [name for name in names if name.strip().lower() not in ("", *FIELDS)]
    if "weight" not in folded and others:
        raise InputError(f"{origin}: name a column 'weight', or remove {listed(others)}")
    return [folded.index(field) if field in folded else None for field in FIELDS]


def _file_entries(path: Any, options: ReadOptions, budget: Budget) -> tuple[list[_Entry], str]:
    grid = open_grid(path, options, budget)
    header = max(
        first_rows(grid),
        key=lambda row: len({cell.lower() for cell in row.cells}.intersection(FIELDS)),
        default=Row(0, []),
    )
    places = _field_places(grid.origin, header.cells)
    names = header.cells[: 1 + max(n for n, cell in enumerate(header.cells) if cell)]
    layout = Layout(names, header.place, [], names)
    rows = grid.rows(layout.start, grid.size)[0]
    while rows and _is_remark(rows[-1].trimmed(), places):
        rows.pop()
    rows = cases_among(grid, rows, layout, is_last=False)
    entries = [
        _Entry(grid.at(row), *("1" if n is None else _tidy(row.cells[n]) for n in places))
        for row in rows
    ]
    weights = [Row(row.place, [entry.weight]) for row, entry in zip(rows, entries, strict=True)]
    return entries, find_marks(grid, ["weight"], weights, options)[0]


def _is_remark(row: Row, places: list[int | None]) -> bool:
    """Whether a row is empty, a total or a sentence, and no attempt at a statement."""
    x, y, _, claim = ("".join(row.cells[n or 0 :][:1]) for n in places[:4])
    return not (x and y) and not claim and (not row.filled() or is_label(row.filled()[0]))


def _tidy(cell: str) -> str:
    return normalize("NFC", cell.strip())


def _frame_entries(frame: Any, origin: str) -> list[_Entry]:
    named = named_columns(frame)
    places = _field_places(origin, [name for name, _ in named])
    ones = [1] * len(named[0][1])
    columns = [ones if n is None else column_values(named[n][1]).tolist() for n in places]
    entries = []
    for row, (x, y, given, claim, weight) in enumerate(zip(*columns, strict=True)):
        is_set = isinstance(given, Collection) and not isinstance(given, str)
        members = tuple(map(_text, given)) if is_set else _text(given)
        where = f"{origin}, row {row}"
        entries.append(_Entry(where, _text(x), _text(y), members, _text(claim), _text(weight)))
    return entries


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else spelled(float(value))
    return "" if value is None else str(value)


def _conditioning_sets(
    cells: Collection[str | tuple[str, ...]], known: Collection[str]
) -> dict[str | tuple[str, ...], frozenset[str]]:
    """Spaces separate names only in a table that separates none by ; , or |."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell not in known]
    delimiter = _DELIMITER if any(map(_DELIMITER.search, texts)) else re.compile(r"\s")
    return {
        cell: frozenset(_members(cell, delimiter, known) if isinstance(cell, str) else cell) - {""}
        for cell in cells
    }


def _members(text: str, delimiter: re.Pattern[str], known: Collection[str]) -> Iterator[str]:
    """Split at each delimiter that is not inside a known name."""
    text = text.strip()
    if text not in known and text in _EMPTY_SET:
        return
    if text not in known and text[0] + text[-1] in ("{}", "[]", "()"):
        text = text[1:-1]
    ends = [*(match.start() for match in delimiter.finditer(text)), len(text)]
    start = 0
    for first, nearest in enumerate(ends):
        if start <= nearest:
            options = ends[first : first + 8]
            end = next((n for n in reversed(options) if text[start:n].strip() in known), nearest)
            name = text[start:end].strip()
            yield name if name in known else name.strip("'\"")
            start = end + 1


def _require_triple(entry: _Entry, given: frozenset[str]) -> None:
    if not entry.x or not entry.y:
        raise InputError(f"{entry.where}: x and y must each name a variable")
    if entry.x == entry.y:
        raise InputError(f"{entry.where}: x and y are both {entry.x!r}")
    for name in given.intersection((entry.x, entry.y)):
        raise InputError(f"{entry.where}: {name!r} cannot also be in the conditioning set")


def _claim(entry: _Entry) -> bool:
    claim = _CLAIMS.get(entry.independent.lower())
    if claim is None:
        raise InputError(
            f"{entry.where}, column 'independent': expected true or false, "
            f"not {entry.independent[:60]!r}"
        )
    return claim


def _weight(entry: _Entry, mark: str) -> Decimal | None:
    """The weight, or None for a hard statement."""
    if entry.weight.lower() in _HARD:
        return None
    numeral = read_numeral(entry.weight, mark)
    if numeral is None or numeral.unit or numeral.value < 0:
        raise InputError(
            f"{entry.where}, column 'weight': expected a number from 0 up, or hard, "
            f"not {entry.weight[:60]!r}"
        )
    return Decimal(repr(numeral.value)).normalize()


def _decimals(origin: str, weights: Collection[Decimal]) -> int:
    """As many decimals as the weights have, or as many as keep their sum exact."""
    needed = max(-int(weight.as_tuple().exponent) for weight in weights)
    total = sum(weights, Decimal(0))
    for decimals in range(min(max(needed, 0), _MOST_DECIMALS), -1, -1):
        if total.scaleb(decimals) + len(weights) <= MAX_TOTAL_WEIGHT:
            return decimals
    raise InputError(
        f"{origin}: the weights must sum to less than 2**53; scale them down, "
        "and write hard for a statement that must hold"
    )
