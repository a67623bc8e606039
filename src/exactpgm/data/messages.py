"""Wording shared by the messages about tables."""

import shlex
from collections.abc import Callable, Sequence

_MOST_LISTED = 20


def as_options(flag: str, values: Sequence[str]) -> str:
    """The option once for each value, as it would be typed; cut short if they are many."""
    typed = " ".join(f"{flag} {shlex.quote(value)}" for value in values[:_MOST_LISTED])
    more = len(values) - _MOST_LISTED
    return f"{typed}, and the same for {more:,} more" if more > 0 else typed


def listed(items: Sequence[str], show: Callable[[str], str] = repr) -> str:
    """The items as 'a', 'b' and 'c', cut short if they are many."""
    shown = list(map(show, items[:_MOST_LISTED]))
    if len(items) > _MOST_LISTED:
        shown.append(f"{len(items) - _MOST_LISTED:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
