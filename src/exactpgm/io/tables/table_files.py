"""Table files of every extension, read into cells."""

from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.cells import CellCollector, RawTable
from exactpgm.data.frames import read_object
from exactpgm.data.limits import require_room
from exactpgm.data.options import ReadOptions
from exactpgm.errors import InputError, import_extra
from exactpgm.io.files import FilePath, extension, read_text, reading
from exactpgm.io.tables.covariance_files import is_tetrad_matrix, read_matrix
from exactpgm.io.tables.decimal_marks import find_marks
from exactpgm.io.tables.delimited import COMMENT, WHITESPACE, DelimitedText
from exactpgm.io.tables.grid import Grid, Row
from exactpgm.io.tables.layout import Layout, find_layout, is_filler, without_footer
from exactpgm.io.tables.workbooks import Sheet

_NOT_READ = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".sav", ".dta", ".sas7bdat", ".xpt", ".rds", ".rda"),
    *(".rdata", ".mat", ".npy", ".npz", ".pkl", ".feather", ".h5", ".json", ".zip", ".bz2"),
)
_BLOCK_CELLS = 100_000
_FOOTER_LINES = 50
# The bytes, the text, and the text cut into lines.
_COPIES_OF_TEXT = 4


def read_table_file(
    path: FilePath, options: ReadOptions, budget: Budget
) -> tuple[RawTable, int | None]:
    """The cells, and the number of cases if the file is a matrix that states it."""
    if extension(path) == ".parquet":
        return read_object(read_parquet(path, budget), options, budget, str(path)), None
    grid = open_grid(path, options, budget)
    if options.covariance or is_tetrad_matrix(grid):
        return read_matrix(grid, options, budget)
    gobnilp = extension(path) == ".dat" or grid.separator == WHITESPACE
    layout = find_layout(grid, options.header, gobnilp)
    require_room(grid.origin, grid.size - layout.start, len(layout.names), budget, grid.held)
    return _read_cases(grid, layout, options, budget), None


def open_grid(path: FilePath, options: ReadOptions, budget: Budget) -> Grid:
    """The rows of a text file or of a workbook's sheet."""
    if extension(path) in _NOT_READ:
        raise InputError(f"cannot read {path}: save the table as .csv, .xlsx or .parquet")
    if extension(path) == ".xlsx":
        return Sheet(path, options, budget)
    return DelimitedText(str(path), read_text(path, budget, _COPIES_OF_TEXT), budget)


def read_parquet(path: FilePath, budget: Budget) -> object:
    """The file as an Arrow table."""
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")
    with reading(path) as stream:
        try:
            file = parquet.ParquetFile(stream)
            require_room(str(path), file.metadata.num_rows, file.metadata.num_columns, budget)
            table = file.read(use_threads=False)
            table.validate(full=True)
            return table
        except (arrow.ArrowException, UnicodeError) as error:
            raise InputError(f"cannot read {path} as Parquet: {error}") from error


def _read_cases(grid: Grid, layout: Layout, options: ReadOptions, budget: Budget) -> RawTable:
    marks = find_marks(grid, layout.names, layout.sample, options)
    collectors = list(map(CellCollector, layout.names, marks))
    places = [np.empty(0, dtype=np.int64)]
    step = max(2 * _FOOTER_LINES, _BLOCK_CELLS // len(marks))
    line = layout.start
    while line < grid.size:
        budget.check()
        # The last block is long enough to hold all of a footer.
        stop = line + step if line + step + _FOOTER_LINES < grid.size else grid.size
        matrix = grid.numbers(line, stop, marks[0]) if len(set(marks)) == 1 else None
        if matrix is not None and matrix.shape[1] == len(marks):
            for collector, numbers in zip(collectors, matrix.T, strict=True):
                collector.add_numbers(numbers.copy())
            places.append(np.arange(line, stop) + 1)
            line = stop
            continue
        rows, line = grid.rows(line, stop)
        rows = cases_among(grid, rows, layout, is_last=line >= grid.size)
        for collector, texts in zip(
            collectors, zip(*(row.cells for row in rows), strict=False), strict=False
        ):
            collector.add_texts(texts)
        places.append(np.array([row.place for row in rows], dtype=np.int64))
    columns = [collector.finish() for collector in collectors]
    if layout.arities:
        pairs = zip(columns, layout.arities, strict=True)
        columns = [replace(cells, arity=arity) for cells, arity in pairs]
    raw = RawTable(grid.origin, columns, np.concatenate(places), grid.place_word, layout.notes)
    _refuse_unnamed(raw)
    return raw


def cases_among(grid: Grid, rows: list[Row], layout: Layout, is_last: bool) -> list[Row]:
    """The rows that are cases. Each has a cell for every column."""
    header, width = layout.header, len(layout.names)

    def is_case(row: Row) -> bool:
        """A row that opens like a comment, but has the shape of a case, as with the level "# 1"."""
        opens_with_text = grid.separator != WHITESPACE and len(row.trimmed().filled()) > 1
        return opens_with_text and len(row.cells) == width and bool(COMMENT.match(row.cells[0]))

    rows = [
        row
        for row in rows
        if (row.cells and row.cells[0][:1].isalnum()) or not is_filler(row) or is_case(row)
    ]
    if header:
        rows = [
            row
            for row in rows
            if row.cells[0].strip() != header[0] or row.trimmed().cells[: len(header)] != header
        ]
    if is_last:
        rows = without_footer(grid, rows, layout)
    for row in rows:
        count = len(row.cells)
        if count < width or (count > width and "".join(row.cells[width:]).strip()):
            raise InputError(
                f"{grid.at(row)} has {count} cells, but the table has {width} columns"
                + (
                    "; give each column a name, and quote a cell that holds the separator"
                    if count > width
                    else ""
                )
            )
    return rows


def _refuse_unnamed(raw: RawTable) -> None:
    """Only row names go without a name: the first column with values, or one with no repeats."""
    used = [
        (place, cells)
        for place, cells in enumerate(raw.columns, 1)
        if cells.name or cells.words or not np.isnan(cells.numbers).all()
    ]
    for place, cells in used[1:]:
        if cells.name:
            continue
        whole = cells.numbers[cells.numbers % 1 == 0]
        if len(cells.words) + len(set(whole.tolist())) < len(raw.places):
            raise InputError(f"{raw.origin}: column {place} has values, but no name")
