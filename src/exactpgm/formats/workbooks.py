"""A sheet of a workbook, as rows of text."""

import io
from typing import Any

from exactpgm.budget import Budget
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.messages import listed
from exactpgm.data.numerals import MARKS, spelled
from exactpgm.errors import InputError, import_extra
from exactpgm.formats.files import FilePath, reading
from exactpgm.formats.grid import Grid, Row
from exactpgm.options import Options

# Memory for each byte of a workbook's XML: the parsed cells, and the same as Python objects.
_EXPANSION = 4


class Sheet(Grid):
    """The sheet that `--sheet` names, or else the only visible one that holds a table."""

    def __init__(self, path: FilePath, options: Options, budget: Budget) -> None:
        import zipfile

        calamine = import_extra("python_calamine", "files")
        with reading(path) as stream:
            content = io.BytesIO(stream.read())
        try:
            with zipfile.ZipFile(content) as archive:
                self.held = _EXPANSION * sum(member.file_size for member in archive.infolist())
            budget.require_memory(self.held, f"reading {path}", MEMORY_ADVICE)
            content.seek(0)
            workbook = calamine.CalamineWorkbook.from_filelike(content)
            name = options.sheet or _table_sheet(path, workbook, calamine.SheetVisibleEnum.Visible)
            if name not in workbook.sheet_names:
                known = listed(workbook.sheet_names)
                raise InputError(f"{path} has no sheet {name!r}; it has {known}")
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            self._cells = sheet.to_python(skip_empty_area=False)
        except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError) as error:
            raise InputError(f"cannot read {path} as a workbook: {error}") from error
        self.origin = f"{path}, sheet {name!r}"
        self.size = len(self._cells)
        self._mark = MARKS[options.decimal or "point"]

    def rows(self, start: int, stop: int) -> tuple[list[Row], int]:
        block = enumerate(self._cells[start:stop], start + 1)
        rows = [Row(place, list(map(self._text, cells))) for place, cells in block]
        return rows, start + len(rows)

    def _text(self, cell: Any) -> str:
        if isinstance(cell, float):
            return spelled(cell).replace(".", self._mark)
        return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _table_sheet(path: FilePath, workbook: Any, visible: Any) -> str:
    """A cover or a page of notes, with a tenth of the largest sheet's cells, is no rival to it."""
    sizes = {}
    for about in workbook.sheets_metadata:
        if about.visible == visible:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            sizes[str(about.name)] = sheet.height * sheet.width
    tables = [name for name, size in sizes.items() if 10 * size > max(sizes.values())]
    if len(tables) > 1:
        raise InputError(f"{path} has tables on the sheets {listed(tables)}; choose with --sheet")
    if not tables:
        raise InputError(f"{path} has no rows of data")
    return tables[0]
