"""The one way in for data: a path or an object becomes a Table or a Covariance."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble
from exactpgm.data.cells import RawTable
from exactpgm.data.covariance import looks_like_covariance, to_covariance
from exactpgm.data.dependence import refuse_dependent_rows
from exactpgm.data.designs import designed_table, subjects_of
from exactpgm.data.frames import read_object
from exactpgm.data.indicators import with_indicators_joined
from exactpgm.data.interventions import refuse_targets, set_rows
from exactpgm.data.messages import listed
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Covariance, Data, Table
from exactpgm.data.totals import without_totals
from exactpgm.data.variables import read_variables
from exactpgm.data.weights import as_cases, refuse_counts
from exactpgm.errors import InputError
from exactpgm.io.tables.table_files import read_table_file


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
    _require_parts(raw, options)
    raw = without_totals(raw, budget)
    if options.weights is not None:
        raw = as_cases(raw, options.weights, options, budget)
    subjects, settled = subjects_of(raw, options), options.named()
    parts = [name for name in options.parts().values() if name != options.weights]
    read = read_variables(raw, replace(options, drop=(*options.drop, *parts)), budget)
    if not read.columns:
        raise InputError(" ".join([f"{raw.origin}: no column is left to learn from.", *read.notes]))
    if options.interventions is not None:
        was_set = set_rows(raw, raw.column(options.interventions, "--interventions"), options.na)
        read.columns = [replace(c, set_rows=was_set.get(c.name)) for c in read.columns]
    else:
        refuse_targets(raw, settled)
    if "all" not in settled:
        read.columns, notes = with_indicators_joined(raw.origin, read.columns, settled, budget)
        read.notes += notes
        if not options.parts():
            refuse_counts(raw.origin, read.columns, settled)
    refuse_dependent_rows(raw, read, options, subjects, budget)
    if subjects is not None or options.time is not None or options.lags:
        table = designed_table(raw, read.columns, subjects, options, budget)
    else:
        declared = {cells.name for cells in raw.columns if cells.arity}
        raw.columns.clear()  # Frees the cells before the rows are sorted.
        table = assemble(
            raw.origin, read.columns, budget, missing=options.missing, declared=declared
        )
    return replace(table, notes=(*raw.notes, *read.notes, *table.notes))


def _require_parts(raw: RawTable, options: ReadOptions) -> None:
    """Each column that describes the study must be there, and have that one part."""
    kinds = {*options.discrete, *options.continuous, *options.ordinal, *options.drop}
    for part, name in options.parts().items():
        raw.column(name, f"--{part}")
        if name in kinds or list(options.parts().values()).count(name) > 1:
            raise InputError(f"--{part} {name} is no variable, so name it in no other option")
    if options.weights is not None and (options.time or options.subject or options.lags):
        raise InputError("--weights counts independent cases; it excludes --time and --subject")
