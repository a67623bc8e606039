"""Shrinking a set of things that conflict, until each one is needed."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def minimal_subset(items: Sequence[T], conflicts: Callable[[list[T]], bool]) -> list[T]:
    """A subset that still conflicts, of items that do, by halving (Junker's QuickXplain)."""

    def shrink(fixed: list[T], open_items: list[T], fixed_grew: bool) -> list[T]:
        if fixed_grew and conflicts(fixed):
            return []
        if len(open_items) <= 1:
            return open_items
        first, second = open_items[: len(open_items) // 2], open_items[len(open_items) // 2 :]
        from_second = shrink(fixed + first, second, True)
        return shrink(fixed + from_second, first, bool(from_second)) + from_second

    return shrink([], list(items), True)
