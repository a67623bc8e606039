"""Tables held in Python: data frames, NumPy arrays, dicts of columns and lists of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.arrow_columns import are_long, arrow_numbers, arrow_texts
from exactpgm.data.cells import CellCollector, Cells, RawTable
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.limits import require_room
from exactpgm.data.numerals import MARKS
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Order
from exactpgm.errors import InputError
from exactpgm.names import in_order, name_of

ORIGIN = "the table"
_BLOCK = 100_000
_FIRST_ROWS = 1000
_NO_TABLE = (
    "expected a path, a data frame, a two-dimensional array, a dict of columns or a list of rows"
)


def read_object(
    source: Any, options: ReadOptions, budget: Budget, origin: str = ORIGIN, first_row: int = 0
) -> RawTable:
    """The cells of a table in memory. Messages count its rows from `first_row`."""
    if isinstance(source, RawTable):
        return source
    named = named_columns(source)
    rows = len(named[0][1]) if named else 0
    require_room(origin, rows, len(named), budget)
    columns = by_columns(lambda own: _cells(*own, options, budget), named, rows, budget)
    return RawTable(origin, columns, np.arange(rows) + first_row, typed=True)


def _cells(name: str, column: Any, options: ReadOptions, budget: Budget) -> Cells:
    some, places = _without_repeats(column)
    values = column_values(some)
    if values.dtype.kind in "fiu" and not are_long(values):
        return Cells.of_numbers(name, _floats(values))
    is_text = any(isinstance(cell, str | int) for cell in values[:_FIRST_ROWS].tolist())
    collector = CellCollector(name, MARKS[options.decimal or "point"], is_text)
    for start in range(0, len(values), _BLOCK):
        budget.check()
        block = values[start : start + _BLOCK].tolist()
        collector.add_texts(["" if cell is None else str(cell) for cell in block])
    categories, order = _categories(column)
    cells = collector.finish() if places is None else collector.finish().take(places)
    return replace(cells, categories=categories, order=order)


def with_index(
    source: Any, options: ReadOptions, reading: Mapping[str, Any]
) -> tuple[Any, ReadOptions]:
    """Levels of a pandas index become columns if the options or an earlier reading name them.

    So do dates that tell the rows apart. Beside a level of subjects, they make a panel.
    """
    if not (hasattr(getattr(source, "index", None), "nlevels") and hasattr(source, "columns")):
        return source, options
    index, levels, dates = source.index, dict[str, Any](), list[str]()
    for level in map(index.get_level_values, range(index.nlevels)):
        are_dates = level.inferred_type in ("datetime64", "period", "date")
        name = "time" if level.name is None and are_dates else level.name
        if isinstance(name, str) and name not in source:
            levels[name] = level
            dates += [name] * are_dates
    named = {*options.named(), *(name for name in levels if name in reading.values())}
    is_settled = options.time or options.independent_rows or "independent_rows" in reading
    if len(dates) == 1 and not (is_settled or "time" in reading):
        others = [options.subject] if options.subject else [n for n in levels if n not in dates]
        if len(others) == 1 and (options.subject or index.is_unique):
            options = replace(options, time=dates[0], subject=others[0])
        named |= {*options.named(), *dates * (index.nlevels == 1 and index.is_unique)}
    for name in (name for name in levels if name in named):
        source = source.copy(deep=False)
        source[name] = levels[name]
    return source, options


def named_columns(source: Any) -> list[tuple[str, Any]]:
    """The name and the values of each column. Columns without names are x0, x1 and so on."""
    if isinstance(source, list | tuple):
        source = _columns_of_rows(source)
    if isinstance(source, np.ndarray):
        if source.dtype.names:
            source = {name: source[name] for name in source.dtype.names}
        elif source.ndim == 2:
            array = np.asarray(source) if isinstance(source, np.matrix) else source
            source = {f"x{place}": column for place, column in enumerate(array.T)}
        else:
            raise InputError(f"{_NO_TABLE}, not an array of shape {source.shape}")
    pairs = source.items() if isinstance(source, Mapping) else _frame_columns(source)
    named = [(name_of(name), column) for name, column in pairs]
    for name, column in named:
        is_list = hasattr(column, "__len__") and not isinstance(column, str | Mapping)
        if not is_list or getattr(column, "ndim", 1) != 1:
            raise InputError(f"{ORIGIN}: the column {name!r} must be a list of values")
        if len(column) != len(named[0][1]):
            raise InputError(
                f"{ORIGIN}: the column {name!r} has {len(column)} rows, "
                f"and {named[0][0]!r} has {len(named[0][1])}"
            )
    return named


def _without_repeats(column: Any) -> tuple[Any, NDArray[np.intp] | None]:
    """A typed column of text with each value once, and every row's place in it.

    Python then reads no text twice. Any other column comes back whole.
    """
    if texts := arrow_texts(column):
        return texts
    if len(column) <= _FIRST_ROWS or isinstance(column, np.ndarray | list | tuple | range):
        return column, None

    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    kinds = nw.String, nw.Categorical, nw.Enum, nw.Boolean
    if not isinstance(series, nw.Series) or series.dtype not in kinds:
        return column, None
    if series.implementation.is_pyarrow():
        codes = column.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    elif series.implementation.is_polars():
        codes = column.cast(str).rank("dense").cast(int).fill_null(-1).to_numpy()
    elif series.implementation.is_pandas() and column.dtype != object:  # There 1 equals True.
        codes = column.factorize()[0]
    else:
        return column, None
    first_of = np.full(int(codes.max()) + 2, len(codes))
    np.minimum.at(first_of, codes, np.arange(len(codes)))
    firsts = np.sort(first_of[first_of < len(codes)])
    return series[firsts].to_native(), np.searchsorted(firsts, first_of)[codes]


def column_values(column: Any) -> NDArray[Any]:
    """A column as numbers with NaN, or objects with None."""
    if isinstance(column, np.ndarray):
        if not hasattr(column, "mask"):
            return column.astype(str) if column.dtype.kind in "SM" else column
        column = column.tolist()
    if isinstance(column, list | tuple | range):
        return _objects(column)
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "fiu":
        return np.asarray(column)
    if (numbers := arrow_numbers(column)) is not None:
        return numbers

    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _objects(list(column))
    if series.dtype == nw.Duration:
        series = series.dt.total_microseconds() / 1e6
    if series.dtype.is_numeric() and not are_long(series.drop_nulls().to_numpy()):
        return series.to_numpy().astype(np.float64, copy=False)
    values = _objects(series.to_list())
    values[series.is_null().to_numpy()] = None
    return values


def _categories(column: Any) -> tuple[tuple[str, ...], Order]:
    """The categories that the column's type declares, and what their order means."""
    if isinstance(column, np.ndarray | list | tuple | range):
        return (), "none"

    import narwhals as nw

    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series) or series.dtype not in (nw.Categorical, nw.Enum):
        return (), "none"
    if series.implementation.is_pyarrow():
        categories, is_ordered = column.combine_chunks().dictionary.to_pylist(), column.type.ordered
    elif series.implementation.is_pandas_like() and hasattr(column, "cat"):
        categories, is_ordered = column.cat.categories, column.cat.ordered
    elif isinstance(series.dtype, nw.Enum):  # In polars it serves for scales and mere names alike.
        return series.dtype.categories, "likely"
    else:
        return in_order(map(str, series.drop_nulls().unique().to_list())), "none"
    return tuple(map(str, categories)), "stated" if is_ordered else "none"


def _floats(values: NDArray[Any]) -> NDArray[np.float64]:
    floats = values.astype(np.float64)
    floats[np.isnan(floats)] = np.nan  # R's NA is a NaN that makes arithmetic warn.
    floats += 0.0  # -0.0 becomes 0.0.
    return floats


def _objects(values: Sequence[Any]) -> NDArray[Any]:
    return np.fromiter(values, dtype=object, count=len(values))


def _columns_of_rows(rows: Sequence[Any]) -> dict[Any, Any]:
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}
    for place, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(rows[0]):
            raise InputError(f"{ORIGIN}, row {place}: the rows must be lists of one length")
    return {f"x{place}": column for place, column in enumerate(zip(*rows, strict=True))}


def _frame_columns(source: Any) -> list[tuple[Any, Any]]:
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(source):
        return list(source.items())
    if hasattr(source, "column_names"):
        import pyarrow

        table = source if isinstance(source, pyarrow.Table) else pyarrow.table(source)
        return list(zip(table.column_names, table.columns, strict=True))
    frame = nw.from_native(source, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(f"{_NO_TABLE}, not {type(source).__name__}")
    collected = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return [(name, collected[name].to_native()) for name in collected.columns]
