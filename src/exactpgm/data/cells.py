"""A table as it was read from a file or an object, before its columns are given kinds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.numerals import plain_number, spelled
from exactpgm.data.table import Order


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell is a number, a word, or empty.

    `numbers` is NaN where the cell is no number, and `codes` is -1 where it is not one of `words`.
    The source itself may declare `categories`, how far their `order` has a meaning, or an `arity`.
    """

    name: str
    numbers: NDArray[np.float64]
    codes: NDArray[np.int32]
    words: tuple[str, ...] = ()
    mark: str = "."
    categories: tuple[str, ...] = ()
    order: Order = "none"
    arity: int | None = None

    @classmethod
    def of_numbers(cls, name: str, numbers: NDArray[np.float64]) -> "Cells":
        return cls(name, numbers, np.broadcast_to(np.int32(-1), len(numbers)))

    @property
    def categorical(self) -> bool:
        return bool(self.categories)

    def distinct_texts(self) -> tuple[list[str], NDArray[np.intp]]:
        """The numbers in order and then the words; and each row's place among them, or -1."""
        numeric = ~np.isnan(self.numbers)
        values, places = np.unique(self.numbers[numeric], return_inverse=True)
        which = np.where(self.codes < 0, -1, self.codes + len(values)).astype(np.intp)
        which[numeric] = places
        return [*map(spelled, values.tolist()), *self.words], which

    def word_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def text(self, row: int) -> str:
        if self.codes[row] >= 0:
            return self.words[int(self.codes[row])]
        return "" if np.isnan(self.numbers[row]) else spelled(float(self.numbers[row]))


@dataclass(frozen=True, eq=False)
class RawTable:
    """Columns in the source's order. `places` holds the line or row of each case."""

    origin: str
    columns: list[Cells]
    places: NDArray[np.int64]
    place_word: str = "row"
    notes: list[str] = field(default_factory=list)

    def cell(self, column: Cells, row: int) -> str:
        """Where a cell is, to open a message with."""
        return f"{self.origin}, {self.place_word} {self.places[row]}, column {column.name!r}"


class CellCollector:
    """Builds a column from blocks of text, so that no more than one block is held as strings."""

    def __init__(self, name: str, mark: str = ".") -> None:
        self._name = name
        self._mark = mark
        self._words: dict[str, int] = {}
        self._blocks: list[tuple[NDArray[np.float64], NDArray[np.int32]]] = []

    def add_numbers(self, numbers: NDArray[np.float64]) -> None:
        self._blocks.append((numbers, np.broadcast_to(np.int32(-1), len(numbers))))

    def add_texts(self, texts: Sequence[str]) -> None:
        numbers = self._all_numbers(texts)
        if numbers is not None:
            self.add_numbers(numbers)
            return
        distinct = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        numbers = np.array([plain_number(text, self._mark) for text in distinct], dtype=np.float64)
        codes = np.full(len(distinct), -1, dtype=np.int32)
        for text, is_word in zip(distinct, np.isnan(numbers).tolist(), strict=True):
            if is_word and (word := normalize("NFC", text.strip())):
                codes[distinct[text]] = self._words.setdefault(word, len(self._words))
        which = np.fromiter(map(distinct.__getitem__, texts), np.intp, len(texts))
        self._blocks.append((numbers[which], codes[which]))

    def _all_numbers(self, texts: Sequence[str]) -> NDArray[np.float64] | None:
        # Python's float also reads 1_2, nan and inf, which are words here.
        try:
            pointed = texts if self._mark == "." else (text.replace(",", ".") for text in texts)
            numbers = np.fromiter(map(float, pointed), np.float64, len(texts))
        except ValueError:
            return None
        joined = "".join(texts)
        if "_" in joined or (self._mark == "," and "." in joined):
            return None
        return numbers if np.isfinite(numbers).all() else None

    def finish(self) -> Cells:
        blocks, self._blocks = self._blocks, []
        numbers = np.concatenate([np.empty(0), *(numbers for numbers, _ in blocks)])
        codes = np.broadcast_to(np.int32(-1), len(numbers))
        if self._words:
            codes = np.concatenate([codes for _, codes in blocks])
        return Cells(self._name, numbers, codes, tuple(self._words), self._mark)
