"""Arrow's plain columns in NumPy. Its own conversions import pandas, which takes 0.15 s."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUMBERS = ("double", "float", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)))
_TEXTS = ("string", "large_string", "bool")


def are_long(values: NDArray[Any]) -> bool:
    """Whether whole numbers have more digits than a float holds."""
    return values.dtype.kind in "iu" and bool(values.max(initial=0) > 2**53)


def arrow_numbers(column: Any) -> NDArray[Any] | None:
    """With NaN for a missing value. None if a float could not hold every digit."""
    if not _has_type(column, _NUMBERS):
        return None
    whole = column.combine_chunks()
    present: NDArray[Any] = np.from_dlpack(whole.drop_null() if whole.null_count else whole)
    if are_long(present):
        return None
    if not whole.null_count:
        return present
    numbers = np.full(len(whole), np.nan)
    numbers[np.from_dlpack(whole.is_valid().cast("int8")) > 0] = present
    return numbers


def arrow_texts(column: Any) -> tuple[list[Any], NDArray[np.intp]] | None:
    """Each value once, as they first occur, and every row's place among them."""
    if not _has_type(column, _TEXTS):
        return None
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return coded.dictionary.to_pylist(), np.from_dlpack(coded.indices).astype(np.intp)


def _has_type(column: Any, types: tuple[str, ...]) -> bool:
    is_arrow = isinstance(column, getattr(sys.modules.get("pyarrow"), "ChunkedArray", ()))
    return is_arrow and str(column.type) in types and column.null_count < len(column)
