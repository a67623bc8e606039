"""Whether each column is continuous or discrete.

docs/reference/inputs.md lists the rules.
Each looks at a column's values as a set with counts, so that none
depends on the order of the rows.
"""

import shlex
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.limits import MAX_LEVELS
from exactpgm.data.messages import listed
from exactpgm.data.numerals import read_numeral, spelled
from exactpgm.data.options import ReadOptions
from exactpgm.data.orders import ordered, stated_orders
from exactpgm.data.profiles import FEW_VALUES, Profile
from exactpgm.data.roles import holds_labels, why_no_variable
from exactpgm.data.sentinels import sentinels
from exactpgm.data.table import Column, Kind
from exactpgm.data.words import (
    with_numerals_read,
    with_spellings_merged,
    without_missing_words,
)
from exactpgm.errors import InputError
from exactpgm.names import in_order, name_key, require_known

_ROWS_A_CODE = 10
_RAREST_WORDS = 0.05


def typed_columns(
    raw: RawTable, options: ReadOptions, budget: Budget
) -> tuple[list[Column], list[str]]:
    """The variables, with NaN or -1 for missing values, and what the user should be told."""
    scales = stated_orders(options.ordinal, {cells.name for cells in raw.columns})
    named = _named_kinds(raw, replace(options, ordinal=tuple(scales)))
    for_all_ordinal = "all" in scales and "all" not in named
    for_all = named.pop(None, None)
    notes: list[str] = []
    profiles: list[Profile] = []
    kinds: list[Kind | None] = []
    for cells in sorted(raw.columns, key=lambda cells: name_key(cells.name)):
        budget.check()
        if cells.name in options.drop:
            continue
        kind = named.get(cells.name, for_all) or _declared_kind(cells)
        profile = _read_words(cells, kind, options, notes)
        if not profile.filled:
            notes += [f"The column {cells.name!r} is empty, and is left out."] * bool(cells.name)
        elif cells.name not in named and (reason := why_no_variable(profile, kind)):
            notes.append(_left_out(cells.name, reason))
        else:
            _refuse_strays(raw, profile, kind)
            profiles.append(profile)
            kinds.append(kind)
    columns = []
    for profile, kind in zip(profiles, _all_kinds(profiles, kinds, notes), strict=True):
        budget.check()
        if profile.cells.name not in named:
            _question_sentinels(raw, profile, kind, notes)
        if kind == "discrete":
            column, name = _discrete(raw.origin, profile), profile.cells.name
            if name in scales or (for_all_ordinal and name not in named):
                column = ordered(column, profile.cells, "stated", scales.get(name, ()))
            elif name in named or for_all == "discrete":
                column = replace(column, order="none")
            elif profile.cells.categorical:
                column = ordered(column, profile.cells, profile.cells.order)
            columns.append(column)
        else:
            # Adding zero turns -0.0 into 0.0.
            columns.append(Column(profile.cells.name, "continuous", profile.cells.numbers + 0.0))
    return columns, notes


def _named_kinds(raw: RawTable, options: ReadOptions) -> dict[str | None, Kind]:
    """The kinds that the user gave, under None for all other columns."""
    names = {cells.name for cells in raw.columns}
    for name in options.drop:
        require_known(name, names, "--drop")
    for mark in options.na:
        if "=" in mark and not any(mark in cells.words for cells in raw.columns):
            require_known(mark.rpartition("=")[0], names, "--na")
    given: dict[str | None, str] = {}
    for option in ("discrete", "continuous", "ordinal"):
        for name in getattr(options, option):
            if name != "all":
                require_known(name, names, f"--{option}")
            first = given.setdefault(name if name in names else None, option)
            if first != option:
                raise InputError(f"{name!r} is given to both --{first} and --{option}")
    return {
        name: "continuous" if how == "continuous" else "discrete" for name, how in given.items()
    }


def _declared_kind(cells: Cells) -> Kind | None:
    return "discrete" if cells.categorical or cells.arity else None


def _read_words(cells: Cells, kind: Kind | None, options: ReadOptions, notes: list[str]) -> Profile:
    profile = Profile(without_missing_words(cells, options.na))
    if not profile.cells.words:
        return profile
    if kind == "continuous" or (kind is None and not profile.few(profile.distinct)):
        cells, unit = with_numerals_read(profile.cells, options.decimal is not None)
        numeric = Profile(cells)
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
    return Profile(cells)


def _left_out(name: str, reason: str) -> str:
    if not name:
        return "A column without a name is taken for row names, and is left out."
    return (
        f"The column {name!r} seems to hold {reason}, and is left out; "
        "naming it in --discrete or --continuous keeps it."
    )


def _refuse_strays(raw: RawTable, profile: Profile, kind: Kind | None) -> None:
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


def _question_sentinels(raw: RawTable, profile: Profile, kind: Kind, notes: list[str]) -> None:
    """As a level, a code for a missing value does little harm. As an amount it ruins the fit."""
    cells, codes = profile.cells, sentinels(profile)
    if kind == "continuous":  # Among small counts, 9 is common.
        codes = [code for code in codes if code != 9]
    if not codes:
        return
    marks = " ".join(f"--na {shlex.quote(f'{cells.name}={spelled(code)}')}" for code in codes)
    if kind == "discrete":
        shown = listed(list(map(spelled, codes)), str)
        notes.append(f"{cells.name!r} has {shown} among its levels; for missing values, {marks}.")
        return
    row = int(np.isin(cells.numbers, codes).argmax())
    raise InputError(
        f"{raw.cell(cells, row)}: {cells.text(row)} lies far from the other values, like a code "
        f"for a missing value; say {marks} if it is one, "
        f"or --continuous {shlex.quote(cells.name)} if not"
    )


def _all_kinds(profiles: list[Profile], given: list[Kind | None], notes: list[str]) -> list[Kind]:
    """Few numbers are levels and many are measurements, unless the table as a whole says not."""
    numeric = [
        profile
        for profile, kind in zip(profiles, given, strict=True)
        if not (kind or profile.cells.words or profile.distinct <= 2 or holds_labels(profile))
    ]
    few = [profile for profile in numeric if profile.few(profile.distinct)]
    many = [profile for profile in numeric if not profile.few(profile.distinct)]
    continuous = set(many)
    if few and len(numeric) > len(few[0].cells.numbers) and 4 * len(many) >= len(numeric):
        continuous.update(few)
        notes.append(
            f"The table looks like wide measurements, so {_names(few)} will be continuous too, "
            "despite few values; --discrete overrides this."
        )
    elif many and "continuous" not in given and _are_codes(profiles, many):
        continuous.clear()
        notes.append(
            f"The whole table looks like category codes, so {_names(many)} will be discrete too, "
            "despite many values; --continuous overrides this."
        )
    elif amounts := [profile for profile in few if not _may_be_codes(profile)]:
        notes.append(
            f"Few different numbers occur in {_names(amounts)}, so they are read as categories; "
            "--continuous reads them as amounts."
        )
    return [
        kind or ("continuous" if profile in continuous else "discrete")
        for profile, kind in zip(profiles, given, strict=True)
    ]


def _names(profiles: list[Profile]) -> str:
    return listed([profile.cells.name for profile in profiles])


def _may_be_codes(profile: Profile) -> bool:
    return profile.whole and bool(profile.values[-1] <= FEW_VALUES or sentinels(profile))


def _are_codes(profiles: list[Profile], many: list[Profile]) -> bool:
    """Whether the table is all category codes, counted from one base, some with many levels."""
    base = many[0].values[0]
    if base not in (0, 1) or not all(profile.whole for profile in profiles):
        return False
    alike = [p for p in set(profiles).difference(many) if p.values[0] == base]
    # Yes-or-no columns stand beside counts as often as beside codes.
    graded = sum(profile.distinct > 2 for profile in alike)
    return (3 * len(alike) >= 2 * len(profiles) and graded >= len(many)) and all(
        profile.values[0] == base
        and 4 * profile.distinct >= 3 * (profile.values[-1] - base + 1)
        and _ROWS_A_CODE * profile.distinct <= profile.filled
        for profile in many
    )


def _discrete(origin: str, profile: Profile) -> Column:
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
    is_scale = not (cells.words or holds_labels(profile))
    return Column(
        cells.name, "discrete", codes, (*levels, *spare), "likely" if is_scale else "none"
    )
