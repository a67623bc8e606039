"""Which columns are variables, and whether each is continuous or discrete.

docs/inputs.md lists the rules. Each looks at a column's values as a set with counts, so that none
depends on the order of the rows.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.limits import MAX_LEVELS
from exactpgm.data.messages import listed
from exactpgm.data.numerals import read_numeral, spelled
from exactpgm.data.table import Column, Kind
from exactpgm.data.words import (
    are_dates,
    with_numerals_read,
    with_spellings_merged,
    without_missing_words,
)
from exactpgm.errors import InputError
from exactpgm.names import in_order, name_key, require_known
from exactpgm.options import Options

FEW_VALUES = 10
_ROWS_A_LEVEL = 3
_ROWS_A_CODE = 10
_RAREST_WORDS = 0.05
_ROW_NAMES = re.compile(r"|Unnamed: \d+|__index_level_\d+__|\.\.\.1|(?i:row[_. ]?names?)")
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(row|case|subj\w*|pat\w*)id)|.*[a-z]I[Dd]"
)
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp)([\W_].*)?")
_COUNTER = re.compile(
    r"X|#|(?i:(index|idx|no|nr|number|row|case|obs|observation|record|subject|patient|participant"
    r"|respondent|sample|serial)[\W_]*(no|nr|num|number)?\.?)"
)


@dataclass(frozen=True, eq=False)
class _Profile:
    """A column with the counts that decide its kind."""

    cells: Cells

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The distinct numbers, in order."""
        numbers = self.cells.numbers
        return np.unique(numbers[~np.isnan(numbers)], return_counts=True)[0]

    @cached_property
    def worded(self) -> int:
        return int(np.count_nonzero(self.cells.codes >= 0))

    @cached_property
    def filled(self) -> int:
        return self.worded + int(np.count_nonzero(~np.isnan(self.cells.numbers)))

    @property
    def distinct(self) -> int:
        return len(self.values) + len(self.cells.words)

    @property
    def whole(self) -> bool:
        return not self.cells.words and bool((self.values == np.floor(self.values)).all())

    def few(self, count: int) -> bool:
        """Whether so many values are better read as levels than as measurements."""
        return count <= 2 or count <= min(FEW_VALUES, self.filled // _ROWS_A_LEVEL)


def typed_columns(
    raw: RawTable, options: Options, budget: Budget
) -> tuple[list[Column], list[str]]:
    """The variables, with NaN or -1 for missing values, and what the user should be told."""
    named = _named_kinds(raw, options)
    for_all = named.pop(None, None)
    notes: list[str] = []
    profiles: list[_Profile] = []
    kinds: list[Kind | None] = []
    for cells in sorted(raw.columns, key=lambda cells: name_key(cells.name)):
        budget.check()
        if cells.name in options.drop:
            continue
        kind = named.get(cells.name, for_all) or _declared_kind(cells)
        profile = _read_words(cells, kind, options, notes)
        if not profile.filled:
            notes += [f"The column {cells.name!r} is empty, and is left out."] * bool(cells.name)
        elif cells.name not in named and (reason := _why_no_variable(profile, kind)):
            notes.append(_left_out(cells.name, reason))
        else:
            _refuse_strays(raw, profile, kind)
            profiles.append(profile)
            kinds.append(kind or _evident_kind(profile))
    if _are_codes(profiles, kinds):
        many = [p.cells.name for p, kind in zip(profiles, kinds, strict=True) if kind is None]
        notes.append(
            f"The whole table looks like category codes, so {listed(many)} will be discrete "
            "too, despite many values; --continuous overrides this."
        )
        kinds = ["discrete"] * len(kinds)
    columns = []
    for profile, kind in zip(profiles, kinds, strict=True):
        budget.check()
        if kind == "discrete":
            columns.append(_discrete(raw.origin, profile))
        else:
            # Adding zero turns -0.0 into 0.0.
            columns.append(Column(profile.cells.name, "continuous", profile.cells.numbers + 0.0))
    return columns, notes


def _named_kinds(raw: RawTable, options: Options) -> dict[str | None, Kind]:
    """The kinds that the user gave, under None for all other columns."""
    names = {cells.name for cells in raw.columns}
    for name in options.drop:
        require_known(name, names, "--drop")
    named: dict[str | None, Kind] = {}
    kind: Kind
    for kind in ("discrete", "continuous"):
        for name in getattr(options, kind):
            if name != "all":
                require_known(name, names, f"--{kind}")
            if named.setdefault(name if name in names else None, kind) != kind:
                raise InputError(f"{name!r} is given to both --discrete and --continuous")
    return named


def _declared_kind(cells: Cells) -> Kind | None:
    return "discrete" if cells.categorical or cells.arity else None


def _read_words(cells: Cells, kind: Kind | None, options: Options, notes: list[str]) -> _Profile:
    profile = _Profile(without_missing_words(cells, options.na))
    if not profile.cells.words:
        return profile
    if kind == "continuous" or (kind is None and not profile.few(profile.distinct)):
        cells, unit = with_numerals_read(profile.cells, options.decimal is not None)
        numeric = _Profile(cells)
        if kind == "continuous" or len(numeric.values) > len(cells.words):
            notes += [f"The column {cells.name!r} is read as numbers, without {unit!r}."] * bool(
                unit
            )
            return numeric
    if cells.categorical or cells.arity or profile.distinct > MAX_LEVELS:
        return profile
    cells, replaced = with_spellings_merged(profile.cells)
    if replaced:
        notes.append(
            f"In {cells.name!r}, other spellings of a level are merged: {listed(replaced)}."
        )
    return _Profile(cells)


def _why_no_variable(profile: _Profile, kind: Kind | None) -> str | None:
    name, words = profile.cells.name, profile.cells.words
    if _ROW_NAMES.fullmatch(name):
        return "row names"
    if profile.cells.arity or profile.distinct < 4:
        return None
    all_differ = profile.distinct == profile.filled
    most_differ = all_differ or profile.distinct > max(FEW_VALUES, profile.filled / 2)
    if len(words) > len(profile.values):
        if len(words) > FEW_VALUES and are_dates(words):
            return "dates or times"
        return "identifiers or free text" if most_differ else None
    if _DATE_NAME.fullmatch(name) and profile.distinct > FEW_VALUES and profile.values[0] > 10_000:
        return "dates or times"
    if not profile.whole:
        return None
    if _IDENTIFIER.fullmatch(name):
        return "identifiers" if most_differ else None
    counts_rows = all_differ and profile.values[-1] - profile.values[0] < 2 * profile.filled
    if name == "X":  # R's name for row numbers, but also anyone's name for a variable
        counts_rows = kind is None and all_differ and profile.values[-1] == profile.filled
    return "row numbers" if counts_rows and _COUNTER.fullmatch(name) else None


def _left_out(name: str, reason: str) -> str:
    if not name:
        return "A column without a name is taken for row names, and is left out."
    return (
        f"The column {name!r} seems to hold {reason}, and is left out; "
        "naming it in --discrete or --continuous keeps it."
    )


def _refuse_strays(raw: RawTable, profile: _Profile, kind: Kind | None) -> None:
    """Refuse a word, or an infinity, among numbers."""
    cells = profile.cells
    stray = np.isinf(cells.numbers)
    if cells.words and kind != "discrete":
        if profile.few(len(profile.values)):
            rare = profile.worded < max(2, _RAREST_WORDS * profile.filled)
            numeric = rare and len(profile.values) > 0
        else:
            numeric = len(profile.values) > len(cells.words)
        if numeric or kind == "continuous":
            stray |= cells.codes >= 0
    if not stray.any():
        return
    row = int(stray.argmax())
    text, others = cells.text(row), int(stray.sum()) - 1
    advice = "correct it, name it in --na if it marks a missing value, or use --discrete or --drop"
    if any((numeral := read_numeral(text, mark)) and not numeral.unit for mark in ".,"):
        advice = "use one decimal mark throughout, and name it: --decimal point or --decimal comma"
    raise InputError(
        f"{raw.cell(cells, row)}: {text[:60]!r} is not a finite number"
        + (f", nor are {others:,} more of its cells" if others else "")
        + f"; {advice}"
    )


def _evident_kind(profile: _Profile) -> Kind | None:
    """Discrete, or None for many numbers: those are continuous unless all the table is codes."""
    labels = profile.cells.words or (profile.whole and _IDENTIFIER.fullmatch(profile.cells.name))
    return "discrete" if labels or profile.few(profile.distinct) else None


def _are_codes(profiles: list[_Profile], kinds: list[Kind | None]) -> bool:
    """Whether the table is all category codes, counted from one base, some with many levels."""
    undecided = [profile for profile, kind in zip(profiles, kinds, strict=True) if kind is None]
    if not undecided or "continuous" in kinds or not all(profile.whole for profile in profiles):
        return False
    base = undecided[0].values[0]
    alike = sum(profile.values[0] == base for profile in profiles) - len(undecided)
    return bool(base in (0, 1) and 3 * alike >= 2 * len(profiles)) and all(
        profile.values[0] == base
        and 4 * profile.distinct >= 3 * (profile.values[-1] - base + 1)
        and _ROWS_A_CODE * profile.distinct <= profile.filled
        for profile in undecided
    )


def _discrete(origin: str, profile: _Profile) -> Column:
    """Levels are the numbers in order, then the words in name order, then declared spare ones."""
    cells, values = profile.cells, profile.values
    limit = min(cells.arity or MAX_LEVELS, MAX_LEVELS)
    if profile.distinct > limit or (cells.arity or 0) > MAX_LEVELS:
        count = max(profile.distinct, cells.arity or 0)
        bound = (
            f"its declared arity is {limit}" if limit < MAX_LEVELS else f"the limit is {limit:,}"
        )
        raise InputError(f"{origin}: the column {cells.name!r} has {count:,} levels, and {bound}")
    if cells.arity and profile.whole and values[0] >= 0 and values[-1] < cells.arity:
        values = np.arange(cells.arity, dtype=np.float64)
    levels = (*map(spelled, values.tolist()), *in_order(cells.words))
    index = {level: code for code, level in enumerate(levels)}
    codes = np.array([*map(index.get, cells.words), -1], dtype=np.int32)[cells.codes]
    numeric = ~np.isnan(cells.numbers)
    codes[numeric] = np.searchsorted(values, cells.numbers[numeric])
    spare = (f"unseen{code}" for code in range(len(levels), cells.arity or 0))
    return Column(cells.name, "discrete", codes, (*levels, *spare))
