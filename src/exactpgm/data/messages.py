"""Wording shared by the messages about tables."""

from collections.abc import Callable, Sequence

_MOST_LISTED = 20


def listed(items: Sequence[str], show: Callable[[str], str] = repr) -> str:
    """The items as 'a', 'b' and 'c', cut short if they are many."""
    shown = list(map(show, items[:_MOST_LISTED]))
    if len(items) > _MOST_LISTED:
        shown.append(f"{len(items) - _MOST_LISTED:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
