"""Files whose columns carry a type: Parquet, Stata, SPSS, SAS, R and ARFF."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.cells import RawTable
from exactpgm.data.frames import read_object
from exactpgm.data.limits import require_room
from exactpgm.data.messages import listed
from exactpgm.data.options import ReadOptions
from exactpgm.errors import ExactpgmError, InputError, import_extra
from exactpgm.io.files import FilePath, extension, read_bytes, read_text, reading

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
_ARFF_KEYWORD = re.compile(r"(?m)^[ \t]*(@\w+)[ \t]+")
_ARFF_DATE = re.compile(r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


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


def read_parquet(path: FilePath, budget: Budget) -> object:
    """The file as an Arrow table."""
    parquet = import_extra("pyarrow.parquet", "files")
    with reading(path) as stream, _parsing(path, "Parquet"):
        file = parquet.ParquetFile(stream)
        require_room(str(path), file.metadata.num_rows, file.metadata.num_columns, budget)
        table = file.read(use_threads=False)
        table.validate(full=True)
        return table


def _parquet_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    return read_object(read_parquet(path, budget), options, budget, str(path))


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
    raw = read_object(columns, options, budget, str(path), first_row=1)
    for place, (cells, labels) in enumerate(zip(raw.columns, labels_of.values(), strict=True)):
        labels = {code: text for code, text in labels.items() if not isinstance(code, str)}
        is_scale = bool(labels) and about.variable_measure.get(cells.name) == "ordinal"
        raw.columns[place] = replace(cells, labels=labels, order="stated" if is_scale else "none")
    return raw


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
            {**library.conversion.DEFAULT_CLASS_MAP, **_R_CLASSES},
            default_encoding=options.encoding,
        )
    objects = held if isinstance(held, dict) else {"": held}
    tables = {str(name): it for name, it in objects.items() if getattr(it, "ndim", 0) == 2}
    if not tables:
        raise InputError(f"{path} holds no data frame or matrix")
    if len(tables) > 1 and options.sheet not in tables:
        raise InputError(f"{path} holds the tables {listed(list(tables))}; choose with --sheet")
    table = tables.get(options.sheet or "", next(iter(tables.values())))
    table = table.to_pandas() if hasattr(table, "to_pandas") else table  # A matrix with names.
    return read_object(table, options, budget, str(path), first_row=1)


def _r_times(seconds: int) -> Callable[[Any, Any], Any]:
    def convert(values: Any, _: Any) -> Any:
        return (np.ma.filled(values * float(seconds), np.nan) * 1e6).astype("datetime64[us]")

    return convert


def _r_labelled(values: Any, attributes: Any) -> Any:
    """A column that the package haven took from SPSS or Stata, less its codes for missing."""
    if values.dtype.kind not in "fiu":
        return values
    numbers = np.ma.filled(values.astype(np.float64), np.nan)
    low, high = attributes.get("na_range", (np.nan, np.nan))
    missing = np.isin(numbers, attributes.get("na_values", ())) | (low <= numbers) & (
        numbers <= high
    )
    return np.where(missing, np.nan, numbers)


_R_CLASSES = {
    "Date": _r_times(86_400),
    "POSIXct": _r_times(1),
    "haven_labelled": _r_labelled,
    "ts": lambda values, _: values,
}


def _arff_table(path: FilePath, options: ReadOptions, budget: Budget) -> RawTable:
    library = import_extra("arff", "files")
    text = read_text(path, budget, 4 * _COPIES_OF_FILE, options.encoding)
    with _parsing(path, "ARFF"):
        # The library lacks the type date, and takes only a space after a keyword.
        text = _ARFF_KEYWORD.sub(r"\1 ", _ARFF_DATE.sub(r"\1string", text))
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
