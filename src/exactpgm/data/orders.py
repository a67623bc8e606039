"""The order of a discrete column's levels, where the user or the source states one."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from exactpgm.data.cells import Cells
from exactpgm.data.messages import listed
from exactpgm.data.numerals import plain_number, spelled
from exactpgm.data.table import Column, Order
from exactpgm.errors import InputError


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
    if order == "none" or not (scale or (cells.words and len(column.levels) > 2)):
        return replace(column, order=order)
    place = {_as_level(text, column.levels): rank for rank, text in enumerate(scale)}
    if unplaced := [level for level in column.levels if level not in place]:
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
