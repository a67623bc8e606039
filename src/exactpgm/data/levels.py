"""The levels of a discrete column, and their order."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.cells import Cells
from exactpgm.data.limits import MAX_LEVELS
from exactpgm.data.messages import listed, sources
from exactpgm.data.numerals import plain_number, spelled
from exactpgm.data.profiles import Profile
from exactpgm.data.roles import holds_labels
from exactpgm.data.table import Column, Order
from exactpgm.data.words import without_missing_words
from exactpgm.errors import InputError
from exactpgm.names import in_order
from exactpgm.remedies import doubt

_UNTICKED = "(empty)"


def discrete(origin: str, profile: Profile, by_value: bool) -> Column:
    """Levels are the numbers in order, then the words in name order, then declared spare ones."""
    cells, values = profile.cells, profile.values
    limit = min(cells.arity or MAX_LEVELS, MAX_LEVELS)
    if profile.distinct > limit or (cells.arity or 0) > MAX_LEVELS:
        count = max(profile.distinct, cells.arity or 0)
        bound = (
            f"its declared arity is {limit}" if limit < MAX_LEVELS else f"the limit is {limit:,}"
        )
        cause = f"the column {cells.name!r} has {count:,} levels, and {bound}"
        raise doubt("levels", origin, cause, {"": {"drop": [cells.name]}})
    if cells.arity and profile.whole and values[0] >= 0 and values[-1] < cells.arity:
        values = np.arange(cells.arity, dtype=np.float64)
    if not by_value:
        _refuse_two_spellings(origin, cells)
    levels = (*_labelled(cells, values.tolist()), *in_order(cells.words))
    index = {level: code for code, level in enumerate(levels)}
    codes = np.array([*map(index.get, cells.words), -1], dtype=np.int32)[cells.codes]
    numeric = ~np.isnan(cells.numbers)
    codes[numeric] = np.searchsorted(values, cells.numbers[numeric])
    spare = (f"unseen{code}" for code in range(len(levels), cells.arity or 0))
    is_scale = not (cells.words or holds_labels(profile))
    return Column(
        cells.name, "discrete", codes, (*levels, *spare), "likely" if is_scale else "none"
    )


def _refuse_two_spellings(origin: str, cells: Cells) -> None:
    """1 and 1.0 are one number from two programs. 250.1 and 250.10 may be two diagnoses."""
    first: dict[float, str] = {}
    for word in cells.as_written.words if cells.as_written else ():
        number, short = plain_number(word, cells.mark), re.sub(r"^\+|[.,]0*$", "", word)
        if number is not None and short != "-0" and first.setdefault(number, short) != short:
            cause = f"{first[number]!r} and {word!r} may be two categories or one number"
            name = [cells.name]
            choices = {"to keep them apart": {"discrete": name}, "to join them": {"ordinal": name}}
            raise doubt("spelling", f"{origin}, column {cells.name!r}", cause, choices)


def _labelled(cells: Cells, values: Sequence[float]) -> list[str]:
    """The label of each number, with the number itself where that is needed to tell it apart."""
    texts = [cells.labels.get(value, "").strip() or spelled(value) for value in values]
    counts = Counter(texts)
    return [
        t if counts[t] == 1 else f"{t} ({spelled(v)})" for t, v in zip(texts, values, strict=True)
    ]


def ticks(cells: Cells, profile: Profile, has_values: NDArray[np.bool_]) -> Cells | None:
    """A column of one word or of 1s, with empty cells as a second level. `profile` has it."""
    is_declared = len(cells.categories) > 1 or len(cells.labels) > 1 or cells.arity
    unticked = without_missing_words(cells, ()).empty & has_values
    if is_declared or not unticked.any() or (profile.values != 1).any():
        return None
    ticked = ~profile.cells.empty
    codes = np.where(ticked, 1, np.where(unticked, 0, -1)).astype(np.int32)
    words = ("0" if len(profile.values) else _UNTICKED, profile.cells.text(int(ticked.argmax())))
    return Cells(cells.name, np.full(len(codes), np.nan), codes, words)


def stated_orders(ordinal: Sequence[str], names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The columns of `--ordinal`, each with the levels that follow its = sign, if any do."""
    scales = {}
    for text in ordinal:
        name, _, levels = (text, "", "") if text in names else text.partition("=")
        scales[name] = tuple(levels.split(";" if ";" in levels else ",")) if levels else ()
    return scales


def ordered(column: Column, cells: Cells, order: Order, scale: Sequence[str] = ()) -> Column:
    """The column with its levels in the order of `scale`, of the source, or of their numbers."""
    scale = scale or cells.categories
    if not (scale or (order != "none" and cells.words and len(column.levels) > 2)):
        return replace(column, order=order)
    place = {_as_level(text, column.levels): rank for rank, text in enumerate(scale)}
    if unplaced := [level for level in column.levels if level not in place]:
        if order == "none":
            return replace(column, order=order)
        example = f"{column.name}=" + ",".join(column.levels[:6])
        raise InputError(
            f"--ordinal: the order of {listed(unplaced)} in {column.name!r} is not known; list "
            f"every level from low to high, in the form --ordinal {shlex.quote(example)}"
        )
    levels = tuple(sorted(column.levels, key=place.__getitem__))
    new_code = {level: code for code, level in enumerate(levels)}
    codes = np.array([*map(new_code.get, column.levels), -1], dtype=np.int32)
    return replace(column, values=codes[column.values], levels=levels, order=order)


def _as_level(text: str, levels: Sequence[str]) -> str:
    text = normalize("NFC", text.strip())
    number = plain_number(text)
    return text if number is None or text in levels else spelled(number)


def question_levels(origin: str, columns: Sequence[Column], most: int, where: str) -> None:
    """Raise a doubt about the columns that have more levels than a design can take."""
    if names := [column.name for column in columns if len(column.levels) > most]:
        cause = f"{where}, at most {most} levels can be compared in {listed(names)}"
        raise doubt("levels", origin, cause, {"": {"drop": sources(names)}})
