"""Rows of text cells: what a delimited file and a sheet of a workbook have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Row(NamedTuple):
    """The cells of a row, and the number, from 1, of the line on which it starts."""

    place: int
    cells: list[str]

    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def trimmed(self) -> "Row":
        """Without the space around each cell."""
        return Row(self.place, [cell.strip() for cell in self.cells])


class Grid(ABC):
    """`size` lines that can be read in blocks. `held` is the memory that they take."""

    origin: str
    size: int
    held: int = 0
    place_word = "row"
    separator = ""

    @abstractmethod
    def rows(self, start: int, stop: int) -> tuple[list[Row], int]:
        """The rows that start on lines [start, stop), from 0, and the line after the last."""

    def numbers(self, start: int, stop: int, mark: str) -> NDArray[np.float64] | None:
        """Those lines as a matrix, if there is a quick way and every cell is a finite number."""
        return None

    def texts(self, start: int, stop: int, columns: list[int]) -> list[list[str]]:
        """Some of the columns of lines that `numbers` could read, as they are written."""
        raise NotImplementedError

    def at(self, row: Row) -> str:
        """Where a row is, to open a message with."""
        return f"{self.origin}, {self.place_word} {row.place}"
