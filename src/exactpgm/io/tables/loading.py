"""The one way in for data: a path or an object becomes a Table or a Covariance."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from exactpgm.budget import Budget
from exactpgm.data.assembly import assemble
from exactpgm.data.cells import RawTable
from exactpgm.data.covariance import looks_like_covariance, to_covariance
from exactpgm.data.dependence import question_dependence
from exactpgm.data.frames import read_object, with_index
from exactpgm.data.groups import groups_in
from exactpgm.data.indicators import with_indicators_joined
from exactpgm.data.interventions import refuse_targets, set_rows
from exactpgm.data.levels import question_levels
from exactpgm.data.limits import MAX_WIDE_VARIABLES
from exactpgm.data.messages import listed
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Column, Covariance, Data, Sampling, Table
from exactpgm.data.totals import without_totals
from exactpgm.data.twins import IsNeeded, question_twins
from exactpgm.data.variables import read_variables
from exactpgm.data.weights import as_cases, question_counts, with_sampling_weights
from exactpgm.errors import InputError
from exactpgm.io.tables.table_files import read_table_file
from exactpgm.option_values import flag
from exactpgm.prepare.compositions import parts_named, question_compositions, with_log_ratios
from exactpgm.prepare.copies import first_rows, question_copies
from exactpgm.prepare.reading import Reading, of_the_columns, of_the_file, reading_of
from exactpgm.prepare.survival import notes_on_censored_times, survival_column
from exactpgm.remedies import added, doubt, settled
from exactpgm.spelling import typed

# The options on which the cells of a file depend.
_OF_CELLS = ("encoding", "sheet", "decimal", "header", "covariance", "discrete")


def load_data(
    source: Any,
    options: ReadOptions,
    budget: Budget,
    require_usable: Callable[[Table], None] | None = None,
    reading: Reading | None = None,
    is_needed: IsNeeded | None = None,
) -> Data:
    """Read, type and validate a table or a covariance matrix. See docs/reference/inputs.md.

    With `is_needed`, a column that another repeats on a new scale stays only if it is asked for.

    >>> table = load_data({"b": [0.5, 2.5, 1.0], "a": ["no", "yes", "no"]}, ReadOptions(), Budget())
    >>> [(column.name, column.kind) for column in table.columns]
    [('a', 'discrete'), ('b', 'continuous')]
    """
    if isinstance(source, Table | Covariance):
        return source
    file = Path(source).name if isinstance(source, str | os.PathLike) else None
    source, options = with_index(source, options, reading or {})
    of_file = of_the_file(reading or {}, options, file)

    @lru_cache(maxsize=1)
    def cells(**settings: Any) -> tuple[RawTable, int | None]:
        if file is None:
            return read_object(source, replace(options, **settings), budget), None
        if cells.cache_info().misses > 1 and not Path(source).is_file():
            raise InputError(f"{source} can be read only once, so no remedy could be tried")
        return read_table_file(source, replace(options, **settings), budget)

    def attempt(given: ReadOptions) -> Data:
        tried = added(given, of_file)
        spelt = added(tried, {"discrete": (reading or {}).get("discrete", [])})
        raw, stated_rows = cells(**{name: getattr(spelt, name) for name in _OF_CELLS})
        recalled = of_the_columns(reading or {}, given, [cells.name for cells in raw.columns])
        tried = added(tried, recalled)
        counts = Counter(c.name for c in raw.columns if c.name not in ("", *tried.drop))
        if repeated := [name for name, count in counts.items() if count > 1]:
            cause = f"more than one column is named {listed(repeated)}"
            raise doubt(
                "repeated-name", raw.origin, cause, {"to do without them": {"drop": repeated}}
            )
        if not len(raw.places):
            raise InputError(f"{raw.origin} has no rows of data", "no-rows")
        data: Data
        if tried.covariance or stated_rows:
            data = to_covariance(_labelled(raw, source), tried.rows or stated_rows, tried)
        else:
            data = _to_table(raw, tried, is_needed, budget)
            if require_usable and data.design and given != options:
                require_usable(data)
            if data.design and data.design.timing:
                tried = replace(tried, lags=data.design.lags)
        said = typed({**of_file, **recalled})
        notes = [f"The table is read as it was for the result, with {said}."] * bool(said)
        return replace(data, notes=(*notes, *data.notes), reading=reading_of(tried, file))

    data, notes = settled(attempt, options)
    cells.cache_clear()  # It refers to itself, so the cells would wait for a collection.
    return replace(data, notes=(*notes, *data.notes))


def _labelled(raw: RawTable, source: Any) -> RawTable:
    """Put the columns of a pandas matrix in the order of its index, which names the rows."""
    by_name = {cells.name: cells for cells in raw.columns}
    labels = list(map(str, source.index)) if hasattr(source, "iloc") else []
    if sorted(labels) != sorted(by_name):
        return raw
    return replace(raw, columns=[by_name[label] for label in labels])


def _to_table(
    raw: RawTable, options: ReadOptions, is_needed: IsNeeded | None, budget: Budget
) -> Table:
    if options.rows:
        raise InputError("--rows is the number of cases behind a matrix: give --covariance too")
    if looks_like_covariance(raw):
        raise InputError(
            f"{raw.origin} looks like a covariance or correlation matrix, not rows of cases; "
            "read the matrix alone, with --covariance --rows N",
            "matrix",
        )
    _require_parts(raw, options)
    raw = without_totals(raw, options.totals, budget)
    if counts := options.parts().get("weights"):
        raw = as_cases(raw, counts, options, budget)
    raw, weights = with_sampling_weights(raw, options)
    subjects, named = groups_in(raw, options.subject, "--subject"), options.named()
    sampling = Sampling(groups_in(raw, options.cluster, "--cluster"), weights)
    if sampling.clusters is not None and sampling.clusters.max() < 2:
        raise InputError(
            f"--cluster needs at least 3 clusters; make {options.cluster!r} a variable"
        )
    parts = [name for name in options.parts().values() if name != counts]
    parts += options.time_and_event()[:2]
    drop = (*options.drop, *parts)
    shares = parts_named(options.composition, {c.name for c in raw.columns} - {"", *drop})
    kinds = replace(options, drop=drop, continuous=(*options.continuous, *shares))
    read = read_variables(raw, kinds, budget)
    if options.distinct_rows and read.columns:
        keys = (Column(n, "continuous", raw.column(n, "").distinct_texts()[1]) for n in parts)
        if len(rows := first_rows([*read.columns, *keys], budget)) < len(raw.places):
            count = len(raw.places)
            note = f"Copies of other rows are left out: {count - len(rows):,} of {count:,}."
            raw = replace(raw, notes=[*raw.notes, note]).take(rows)
            return _to_table(raw, options, is_needed, budget)
    read.notes += notes_on_censored_times(read.columns, named)
    if options.survival:
        column, note = survival_column(raw, options)
        read.columns.append(column)
        read.notes.append(note)
    if not read.columns:
        cause = f"{raw.origin}: no column is left to learn from."
        raise InputError(" ".join([cause, *read.notes]), "no-columns")
    if options.interventions is not None:
        was_set = set_rows(raw, raw.column(options.interventions, "--interventions"), options.na)
        read.columns = [replace(c, set_rows=was_set.get(c.name)) for c in read.columns]
    else:
        refuse_targets(raw, named)
    if "all" not in named:
        read.columns, notes = with_indicators_joined(read.columns, named, budget)
        read.notes += notes
        if is_needed:
            kept = {*named, *shares}
            question_twins(
                raw.origin, read.columns, lambda v, names: v in kept or is_needed(v, names), budget
            )
        if not options.parts():
            question_counts(raw.origin, read.columns, named)
    if shares:
        read.columns, note = with_log_ratios(raw.origin, read.columns, shares, budget)
        read.notes.append(note)
    if not (options.independent_rows or counts or options.cluster):
        if not (parts or options.lags):
            question_copies(raw.origin, read.columns, budget)
        question_dependence(raw, read, options, subjects, budget)
    if not shares and "all" not in named:
        question_compositions(raw.origin, read.columns, named)
    if subjects is not None or options.time is not None or options.lags:
        from exactpgm.prepare.designs import designed_table

        table = designed_table(raw, read.columns, subjects, options, budget)
    else:
        declared = {cells.name for cells in raw.columns if cells.arity}
        table = assemble(
            raw.origin,
            read.columns,
            budget,
            missing=options.missing,
            declared=declared,
            sampling=sampling,
            most=MAX_WIDE_VARIABLES,
        )
        if not sampling.is_simple:
            from exactpgm.prepare.forms import most_levels  # Its score has no full tables.

            unordered = [column for column in table.columns if column.order == "none"]
            question_levels(
                raw.origin, unordered, most_levels(table.rows), "with clusters or weights"
            )
    return replace(table, notes=(*raw.notes, *read.notes, *table.notes))


def _require_parts(raw: RawTable, options: ReadOptions) -> None:
    """Each column that describes the study must be there, and have that one part."""
    kinds = {*options.discrete, *options.continuous, *options.ordinal, *options.drop}
    parts = [*options.parts().items(), *(("survival", n) for n in options.time_and_event()[:2])]
    for part, name in parts:
        raw.column(name, flag(part))
        if name in kinds or [own for _, own in parts].count(name) > 1:
            raise InputError(
                f"{flag(part)} {name} settles that column, so name it in no other option"
            )
    if options.distinct_rows and options.weights:
        raise InputError("--weights repeats the rows, so it excludes --distinct-rows")
    if options.interventions and (options.cluster or options.sampling_weights):
        raise InputError("--interventions excludes --cluster and --sampling-weights")
    if options.time or options.subject or options.lags:
        for name in ("weights", "sampling_weights", "cluster", "survival", "independent_rows"):
            if getattr(options, name):
                raise InputError(f"{flag(name)} excludes --time, --lags and --subject")
