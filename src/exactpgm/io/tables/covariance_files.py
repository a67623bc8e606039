"""Covariance and correlation matrices: square or triangular tables, and Tetrad's files."""

import re
from itertools import takewhile

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.cells import CellCollector, RawTable
from exactpgm.data.limits import require_room
from exactpgm.data.numerals import is_number, read_numeral
from exactpgm.data.options import ReadOptions
from exactpgm.errors import InputError
from exactpgm.io.tables.decimal_marks import find_marks
from exactpgm.io.tables.grid import Grid, Row
from exactpgm.io.tables.layout import is_filler

_MARK_ROWS = 20
_CASES = re.compile(r"[0-9]{1,9}")


def is_tetrad_matrix(grid: Grid) -> bool:
    """Whether the file opens with /covariance, or with a count, names and a lower triangle."""
    rows = [row.filled() for row in _content(grid, 20)]
    if rows and rows[0][0].lower() == "/covariance":
        return True
    triangle = [len(row) for row in rows[2:4]] == [1, 2]
    return triangle and len(rows[0]) == 1 and _CASES.fullmatch(rows[0][0]) is not None


def read_matrix(grid: Grid, options: ReadOptions, budget: Budget) -> tuple[RawTable, int | None]:
    """The matrix, with empty cells for a missing triangle, and its cases if they are stated."""
    require_room(grid.origin, grid.size, 4 * grid.size, budget, grid.held)
    content = _content(grid, grid.size)
    rows = list(takewhile(lambda row: row.cells[0].lower() != "/knowledge", content))
    notes = []
    if len(rows) < len(content):
        notes.append("The knowledge below the matrix is used only if given to --knowledge.")
    cases = None
    if is_tetrad_matrix(grid):
        rows = rows[1:] if rows[0].filled()[0].startswith("/") else rows
        if not rows or not _CASES.fullmatch(count := "".join(rows[0].cells)) or int(count) < 2:
            raise InputError(f"{grid.origin}: the number of cases, 2 or more, must come first")
        cases = int(count)
        rows = [Row(row.place, row.filled()) for row in rows[1:]]
    names, rows = _names_and_rows(grid, rows, options.header)
    width = len(names)
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(f"{grid.at(row)} has more cells than the {width} columns")
    columns = []
    for place, mark in enumerate(find_marks(grid, names, rows[:_MARK_ROWS], options)):
        budget.check()
        collector = CellCollector(names[place], mark)
        collector.add_texts([row.cells[place] if place < len(row.cells) else "" for row in rows])
        columns.append(collector.finish())
    places = np.array([row.place for row in rows], dtype=np.int64)
    return RawTable(grid.origin, columns, places, grid.place_word, notes), cases


def _content(grid: Grid, lines: int) -> list[Row]:
    return [row.trimmed() for row in grid.rows(0, lines)[0] if not is_filler(row)]


def _names_and_rows(grid: Grid, rows: list[Row], header: str | None) -> tuple[list[str], list[Row]]:
    """The names, with an empty one above row names, and the rows of numbers below them."""
    first = next(
        (n for n, row in enumerate(rows) if _is_matrix_row(row, rows[n + 1 : n + 3])), None
    )
    if first is None:
        raise InputError(f"{grid.origin} has no rows of numbers")
    margin = min(next(n for n, cell in enumerate(row.cells) if cell) for row in rows[first:])
    rows = [Row(row.place, row.cells[margin:]) for row in rows]
    widest = max(len(row.filled()) for row in rows[first:])
    # Names that are numbers make one row too many.
    if not first and (
        header == "names" or (not header and len(rows) >= widest + _has_corner(rows))
    ):
        first = 1
    body = rows[first:]
    if not first or header == "none":
        if body[0].cells[0] and not is_number(body[0].cells[0]):
            return ["", *(row.cells[0] for row in body)], body
        return [f"x{place}" for place in range(len(body))], body
    above = max(rows[:first], key=lambda row: len(set(row.filled())))
    names = above.filled()
    if widest != len(names) + 1:
        return names, body
    # R writes no cell at all above the row names.
    return above.cells[:widest] if len(above.cells) >= widest else ["", *names], body


def _has_corner(rows: list[Row]) -> int:
    """1, unless the rows carry names, which add a column as the header adds a row."""
    return int(bool(rows[0].cells[0]))


def _is_matrix_row(row: Row, below: list[Row]) -> bool:
    """Whether a row has a number, and is not a title above the row of names."""
    names = (other for other in below if len(other.filled()) > 1 and not _has_number(other))
    return _has_number(row) and next(names, None) is None


def _has_number(row: Row) -> bool:
    numerals = (read_numeral(cell, mark) for cell in row.cells for mark in ".,")
    return any(numeral and not numeral.unit for numeral in numerals)
