"""The one way in for data: a path or an object becomes a Table or a Covariance."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble
from exactpgm.data.cells import RawTable
from exactpgm.data.covariance import looks_like_covariance, to_covariance
from exactpgm.data.frames import read_object
from exactpgm.data.interventions import set_rows
from exactpgm.data.kinds import typed_columns
from exactpgm.data.messages import listed
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Covariance, Data, Table
from exactpgm.errors import InputError
from exactpgm.io.tables.table_files import read_table_file
from exactpgm.names import require_known


def load_data(source: Any, options: ReadOptions, budget: Budget) -> Data:
    """Read, type and validate a table or a covariance matrix. See docs/reference/inputs.md.

    >>> table = load_data({"b": [0.5, 2.5, 1.0], "a": ["no", "yes", "no"]}, ReadOptions(), Budget())
    >>> [(column.name, column.kind) for column in table.columns]
    [('a', 'discrete'), ('b', 'continuous')]
    """
    if isinstance(source, Table | Covariance):
        return source
    if isinstance(source, str | os.PathLike):
        raw, stated_rows = read_table_file(source, options, budget)
    else:
        raw, stated_rows = read_object(source, options, budget), None
    counts = Counter(cells.name for cells in raw.columns if cells.name)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"{raw.origin}: more than one column is named {listed(repeated)}")
    if not len(raw.places):
        raise InputError(f"{raw.origin} has no rows of data")
    if options.covariance or stated_rows:
        return to_covariance(_labelled(raw, source), options.rows or stated_rows, options)
    if options.rows:
        raise InputError("--rows is the number of cases behind a matrix: give --covariance too")
    return _to_table(raw, options, budget)


def _labelled(raw: RawTable, source: Any) -> RawTable:
    """Put the columns of a pandas matrix in the order of its index, which names the rows."""
    by_name = {cells.name: cells for cells in raw.columns}
    labels = list(map(str, source.index)) if hasattr(source, "iloc") else []
    if sorted(labels) != sorted(by_name):
        return raw
    return replace(raw, columns=[by_name[label] for label in labels])


def _to_table(raw: RawTable, options: ReadOptions, budget: Budget) -> Table:
    if looks_like_covariance(raw):
        raise InputError(
            f"{raw.origin} looks like a covariance or correlation matrix, not rows of cases; "
            "read it with --covariance --rows N"
        )
    was_set = {}
    if options.interventions is not None:
        by_name = {cells.name: cells for cells in raw.columns}
        require_known(options.interventions, by_name, "--interventions")
        was_set = set_rows(raw, by_name[options.interventions], options.na)
        options = replace(options, drop=(*options.drop, options.interventions))
    columns, notes = typed_columns(raw, options, budget)
    columns = [replace(column, set_rows=was_set.get(column.name)) for column in columns]
    if not columns:
        raise InputError(" ".join([f"{raw.origin}: no column is left to learn from.", *notes]))
    declared = {cells.name for cells in raw.columns if cells.arity}
    raw.columns.clear()  # Frees the cells before the rows are sorted.
    table = assemble(raw.origin, columns, budget, missing=options.missing, declared=declared)
    return replace(table, notes=(*raw.notes, *notes, *table.notes))
