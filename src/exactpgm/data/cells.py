"""A table as it was read from a file or an object, before its columns are given kinds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.limits import MAX_LEVELS
from exactpgm.data.numerals import plain_number, spelled
from exactpgm.data.table import Order
from exactpgm.names import require_known

# A column that shows more values than this in its first cells is no list of codes.
_FEW_TEXTS, _FIRST_CELLS = 60, 300
# More digits than a float holds.
LONG_CODE = re.compile(r"\s*[1-9]\d{15,}\s*")


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell is a number, a word, or empty.

    `numbers` is NaN where the cell is no number, and `codes` is -1 where it is not one of `words`.
    The source itself may declare `categories`, how far their `order` has a meaning, `labels` of
    numbers, or an `arity`. If one number is written in two ways, such as 250.1 and 250.10,
    `as_written` is the column with every cell as a word.
    """

    name: str
    numbers: NDArray[np.float64]
    codes: NDArray[np.int32]
    words: tuple[str, ...] = ()
    mark: str = "."
    categories: tuple[str, ...] = ()
    order: Order = "none"
    labels: Mapping[float, str] = field(default_factory=dict)
    arity: int | None = None
    as_written: "Cells | None" = None

    @classmethod
    def of_numbers(cls, name: str, numbers: NDArray[np.float64]) -> "Cells":
        return cls(name, numbers, np.broadcast_to(np.int32(-1), len(numbers)))

    @property
    def categorical(self) -> bool:
        return bool(self.categories)

    @property
    def empty(self) -> NDArray[np.bool_]:
        return np.isnan(self.numbers) & (self.codes < 0)

    def take(self, rows: NDArray[np.intp]) -> "Cells":
        """The column on these rows, without the words that only other rows had."""
        written = self.as_written and self.as_written.take(rows)
        codes, words = np.broadcast_to(np.int32(-1), len(rows)), self.words
        if words:
            codes = self.codes[rows]
            used = np.bincount(codes + 1, minlength=len(words) + 1)[1:] > 0
            codes = np.append(np.cumsum(used) - 1, -1).astype(np.int32)[codes]
            words = tuple(compress(words, used))
        numbers = np.broadcast_to(np.nan, len(rows))
        if not (words and np.isnan(self.numbers).all()):
            numbers = self.numbers[rows]
        return replace(self, numbers=numbers, codes=codes, words=words, as_written=written)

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
    """Columns in the source's order. `places` holds the line or row of each case.

    A `typed` source, unlike a text file, holds each value as its author meant it.
    """

    origin: str
    columns: list[Cells]
    places: NDArray[np.int64]
    place_word: str = "row"
    notes: list[str] = field(default_factory=list)
    typed: bool = False

    def column(self, name: str, option: str) -> Cells:
        """The column that an option names."""
        by_name = {cells.name: cells for cells in self.columns}
        require_known(name, by_name, option)
        return by_name[name]

    def take(self, rows: NDArray[np.intp]) -> "RawTable":
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, places=self.places[rows])

    def cell(self, column: Cells, row: int) -> str:
        """Where a cell is, to open a message with."""
        return f"{self.origin}, {self.place_word} {self.places[row]}, column {column.name!r}"


def may_be_codes(texts: Sequence[str]) -> bool:
    """Whether the first cells of a column suggest categories that could be spelled in two ways."""
    distinct = set(texts[:_FIRST_CELLS])
    is_few = len(distinct) <= min(_FEW_TEXTS, len(texts) / 2)
    is_spelled = is_few and any(re.search(r"\d[.,]\d*[1-9]|^\s*0\d", text) for text in distinct)
    return is_spelled or any(map(LONG_CODE.fullmatch, distinct))


class CellCollector:
    """Builds a column from blocks of text, so that no more than one block is held as strings.

    While it `keeps_spellings`, numbers must be added as text too.
    """

    def __init__(self, name: str, mark: str = ".", keeps_spellings: bool = False) -> None:
        self.keeps_spellings = keeps_spellings
        self._spellings: dict[str, int] = {"": -1}
        self._spelled: list[NDArray[np.int32]] = []
        self._name = name
        self._mark = mark
        self._words: dict[str, int] = {}
        self._blocks: list[tuple[NDArray[np.float64], NDArray[np.int32]]] = []

    def add_numbers(self, numbers: NDArray[np.float64]) -> None:
        self._blocks.append((numbers, np.broadcast_to(np.int32(-1), len(numbers))))

    def add_texts(self, texts: Sequence[str]) -> None:
        if self.keeps_spellings:
            self._add_spellings(texts)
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

    def _add_spellings(self, texts: Sequence[str]) -> None:
        known = self._spellings
        codes = {
            text: known.setdefault(normalize("NFC", text.strip()), len(known) - 1)
            for text in dict.fromkeys(texts)
        }
        self._spelled.append(np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts)))
        self.keeps_spellings = len(known) <= MAX_LEVELS or any(map(LONG_CODE.fullmatch, codes))

    def _as_written(self) -> Cells | None:
        words = tuple(self._spellings)[1:] if self.keeps_spellings else ()
        numbers = [n for word in words if (n := plain_number(word, self._mark)) is not None]
        if len(set(numbers)) == len(numbers):
            return None
        codes = np.concatenate(self._spelled)
        return Cells(self._name, np.full(len(codes), np.nan), codes, words, self._mark)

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
        numbers += 0.0  # -0.0 becomes 0.0.
        codes = np.broadcast_to(np.int32(-1), len(numbers))
        if self._words:
            if np.isnan(numbers).all():
                numbers = np.broadcast_to(np.nan, len(numbers))
            codes = np.concatenate([codes for _, codes in blocks])
        words, written = tuple(self._words), self._as_written()
        if written and any(map(LONG_CODE.fullmatch, written.words)):
            return written  # As numbers, different codes would be one.
        return Cells(self._name, numbers, codes, words, self._mark, as_written=written)
