"""Files whose columns carry a type: Parquet, Stata, SPSS, SAS, R and ARFF."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactpgm.budget import Budget
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.frames import read_object
from exactpgm.data.limits import require_room
from exactpgm.data.options import ReadOptions
from exactpgm.errors import ExactpgmError, InputError, import_extra
from exactpgm.io.files import FilePath, extension, read_bytes, read_text, reading
from exactpgm.io.tables.r_classes import R_CLASSES
from exactpgm.io.tables.workbooks import several_tables

_READSTAT = {
    ".dta": ("read_dta", "Stata"),
    ".sav": ("read_sav", "SPSS"),
    ".zsav": ("read_sav", "SPSS"),
    ".por": ("read_por", "SPSS"),
    ".sas7bdat": ("read_sas7bdat", "SAS"),
    ".xpt": ("read_xport", "SAS"),
}
# These libraries hold each cell as a Python object.
_BYTES_A_CELL = 40
_COPIES_OF_FILE = 8
# So that a long file is never held whole in Arrow's form beside ours.
_CELLS_AT_ONCE = 1 << 21
_STATA_PERIOD = re.compile(r"%-?t([hqmw])")
_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|[^\s{]+))\s*"""
# What Weka allows and the library does not. To Weka, an integer is any number.
_ARFF_REWRITES = {
    r"(?m)^[ \t]*(@\w+)[ \t]+": r"\1 ",
    _ATTRIBUTE + r"\sdate\b.*": r"\1 string",
    _ATTRIBUTE + r"\sinteger\b.*": r"\1 numeric",
    _ATTRIBUTE + r"\{[ \t]*(.*?)[ \t]*\}[ \t]*(%.*)?(?=\r|$)": r"\1 {\2}",
}


@contextmanager
def _parsing(path: FilePath, kind: str, advice: str = "") -> Iterator[None]:
    """The libraries answer a damaged file with errors of every type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ExactpgmError, MemoryError):
        raise
    except Exception as error:
        is_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        advice = "; name the encoding of its text with --encoding" if is_text else advice
        cause = str(error) or type(error).__name__
        raise InputError(f"cannot read {path} as {kind}: {cause}{advice}") from error


def read_parquet(path: FilePath, budget: Budget) -> Any:
    """The file as an Arrow table."""
    return next(_parquet_parts(path, budget, math.inf))


def _parquet_parts(path: FilePath, budget: Budget, most_cells: float) -> Iterator[Any]:
    """Arrow tables of a few columns each."""
    parquet = import_extra("pyarrow.parquet", "files")
    with reading(path) as stream, _parsing(path, "Parquet"):
        file = parquet.ParquetFile(stream)
        rows, names = file.metadata.num_rows, file.schema_arrow.names
        require_room(str(path), rows, file.metadata.num_columns, budget)
        parts = [None]
        if rows * len(names) > most_cells and len(set(names)) == len(names):
            step = max(1, int(most_cells // rows))
            parts = [names[start : start + step] for start in range(0, len(names), step)]
        for part in parts:
            table = file.read(part, use_threads=len(part or names) <= budget.threads)
            table.validate(full=True)
            yield table


def _parquet_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    columns: list[Cells] = []
    for table in _parquet_parts(path, budget, _CELLS_AT_ONCE):
        raw = read_object(_with_periods(table, path), options, budget, str(path))
        columns += raw.columns
    del table
    import_extra("pyarrow", "files").default_memory_pool().release_unused()
    return replace(raw, columns=columns)


def _with_periods(table: Any, path: FilePath) -> Any:
    with _parsing(path, "Parquet"):
        for about in (table.schema.pandas_metadata or {}).get("columns", ()):
            name, kind = about["field_name"], str(about["numpy_type"])
            # It is stored as a count of periods since 1970.
            if kind.startswith("period[") and name in table.column_names:
                import pandas as pd

                counts = table[name].cast("int64").fill_null(pd.NaT.value).to_numpy()
                periods = pd.PeriodIndex.from_ordinals(counts, freq=kind[7:-1]).astype(str)
                table = table.set_column(table.column_names.index(name), name, [periods])
    return table


def _labelled_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    """The library empties the cells that hold a declared code for a missing value."""
    library = import_extra("pyreadstat", "files")
    function, package = _READSTAT[extension(path)]
    content, read = read_bytes(path, budget), getattr(library, function)
    settings = {"output_format": "dict"}
    if options.encoding and function != "read_por":
        settings["encoding"] = options.encoding
    with _parsing(path, f"a file of {package}"):
        about = read(io.BytesIO(content), metadataonly=True, **settings)[1]
        rows, width = max(about.number_rows or 0, 0), about.number_columns
        require_room(str(path), rows, width, budget, len(content) + _BYTES_A_CELL * rows * width)
        columns, about = read(io.BytesIO(content), **settings)
        formats = about.value_labels
        if package == "SAS" and (catalog := _sas_catalog(Path(path))):
            formats = library.read_sas7bcat(catalog, **settings)[1].value_labels
    labels_of = {name: formats.get(about.variable_to_label.get(name), {}) for name in columns}
    for name, labels in labels_of.items():
        if any(isinstance(code, str) for code in labels):  # Words can have labels too.
            columns[name] = [labels.get(v, v) if isinstance(v, str) else v for v in columns[name]]
        elif period := _STATA_PERIOD.match(about.original_variable_types.get(name) or ""):
            columns[name] = [_stata_period(count, period[1]) for count in columns[name]]
    raw = read_object(columns, options, budget, str(path), first_row=1)
    for place, (cells, labels) in enumerate(zip(raw.columns, labels_of.values(), strict=True)):
        labels = {code: text for code, text in labels.items() if not isinstance(code, str)}
        is_scale = bool(labels) and about.variable_measure.get(cells.name) == "ordinal"
        raw.columns[place] = replace(cells, labels=labels, order="stated" if is_scale else "none")
    return raw


def _stata_period(count: Any, unit: str) -> Any:
    """Stata counts its periods from 1960, and writes them as in 2020m1."""
    if not isinstance(count, int | float) or not math.isfinite(count):
        return count
    years, period = divmod(int(count), {"h": 2, "q": 4, "m": 12, "w": 52}[unit])
    return f"{1960 + years}{unit}{period + 1}"


def _sas_catalog(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((catalog for catalog in beside if catalog.is_file()), None)


def _r_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    library = import_extra("rdata", "files")
    content = read_bytes(path, budget, _COPIES_OF_FILE)
    with _parsing(path, "a file of R", "; save the table alone, with saveRDS"):
        held = library.conversion.convert(
            library.parser.parse_data(content, extension=extension(path)),
            {**library.conversion.DEFAULT_CLASS_MAP, **R_CLASSES},
            default_encoding=options.encoding,
        )
    objects = held if isinstance(held, dict) else {"": held}
    tables = {str(name): it for name, it in objects.items() if getattr(it, "ndim", 0) == 2}
    if not tables:
        raise InputError(f"{path} holds no data frame or matrix")
    if len(tables) > 1 and options.sheet not in tables:
        raise several_tables(path, list(tables))
    table = tables.get(options.sheet or "", next(iter(tables.values())))
    table = table.to_pandas() if hasattr(table, "to_pandas") else table  # A matrix with names.
    labels = getattr(table, "attrs", {})
    raw = read_object(table, options, budget, str(path), first_row=1)
    return replace(raw, columns=[replace(c, labels=labels.get(c.name, {})) for c in raw.columns])


def _arff_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    library = import_extra("arff", "files")
    text = read_text(path, budget, 4 * _COPIES_OF_FILE, options.encoding)
    with _parsing(path, "ARFF"):
        for pattern, rewritten in _ARFF_REWRITES.items():
            text = re.sub(pattern, rewritten, text)
        lines = re.split(r"\r\n?|\n", text)
        content = library.load(lines, return_type=library.DENSE_GEN)
        attributes, rows = content["attributes"], []
        require_room(str(path), len(lines), len(attributes), budget)
        for row in content["data"]:
            budget.check()
            rows.append(row)
    names = [name for name, _ in attributes]
    columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    raw = read_object(columns, options, budget, str(path), first_row=1)
    for place, (cells, (_, kind)) in enumerate(zip(raw.columns, attributes, strict=False)):
        if isinstance(kind, list):
            raw.columns[place] = replace(cells, categories=tuple(map(str, kind)))
    return raw


TYPED_READERS: dict[str, Callable[[FilePath, ReadOptions, Budget], RawTable]] = {
    ".parquet": _parquet_table,
    ".arff": _arff_table,
    **dict.fromkeys(_READSTAT, _labelled_table),
    **dict.fromkeys((".rds", ".rda", ".rdata"), _r_table),
}
