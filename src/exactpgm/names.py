"""The one order of variable names, by which every tie is broken."""

import glob
import re
from collections.abc import Collection, Hashable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from exactpgm.errors import InputError


class Labelled(str):
    """The name of a frame's column whose own label, such as 0, is no string."""

    label: Hashable


def name_of(label: Hashable) -> str:
    if isinstance(label, str):
        return str(label)
    name = Labelled(label)
    name.label = label
    return name


def label_of(name: str) -> Hashable:
    return name.label if isinstance(name, Labelled) else name


def earlier_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]"


def source_and_lag(name: str) -> tuple[str, int]:
    """x and 2 for x[t-2]. Any other name is its own source, at the lag 0."""
    match = re.fullmatch(r"(.*)\[t-([1-9][0-9]{0,3})\]", name, re.DOTALL)
    return (match[1], int(match[2])) if match else (name, 0)


def is_earlier(name: str, known: Collection[str]) -> bool:
    source, lag = source_and_lag(name)
    return lag > 0 and source in known


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> tuple[tuple[str | int, ...], str]:
    """Sort key that reads runs of digits as numbers, so that v2 comes before v10."""
    parts = re.split(r"([0-9]{1,18})", name)
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts)), name


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The names in canonical order."""
    return tuple(sorted(names, key=name_key))


def nearest(name: str, known: Collection[str]) -> str:
    """The member of a non-empty collection that is most like `name`."""
    import difflib

    by_folded = {other.casefold(): other for other in in_order(known)}
    return by_folded[difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0)[0]]


def matching(pattern: str, known: Collection[str]) -> tuple[str, ...]:
    """The name itself if it is known, or else those that fit it, with any text for each *."""
    if pattern in known or "*" not in pattern:
        return (pattern,) * (pattern in known)
    shell_pattern = glob.escape(pattern).replace("[*]", "*")
    return in_order(name for name in known if fnmatchcase(name, shell_pattern))


def require_known(name: str, known: Collection[str], where: str) -> None:
    """Refuse a name that is not among `known`, and suggest the nearest one."""
    if name not in known:
        hint = f"; the nearest is {nearest(name, known)!r}" if known else ""
        raise InputError(f"{where}: there is no variable {name!r}{hint}", "unknown-name")


def factor_names(taken: Collection[str], count: int) -> tuple[str, ...]:
    """For hidden factors, beside these columns."""
    stem = "factor"
    while any(name.startswith(f"{stem} ") for name in taken):
        stem = f"hidden {stem}"
    return tuple(f"{stem} {number}" for number in range(1, count + 1))
