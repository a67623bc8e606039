"""From columns of cells to variables: which columns count, what their words mean, and their kinds.

docs/reference/inputs.md lists the rules.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data import roles
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.kinds import all_kinds
from exactpgm.data.lazy_rows import by_columns
from exactpgm.data.levels import discrete, ordered, stated_orders, ticks
from exactpgm.data.limits import MAX_LEVELS
from exactpgm.data.messages import listed
from exactpgm.data.numerals import read_numeral
from exactpgm.data.options import ReadOptions
from exactpgm.data.profiles import FEW_VALUES, Profile
from exactpgm.data.sentinels import doubts_about_codes
from exactpgm.data.table import Column, Kind
from exactpgm.data.words import (
    NO_ANSWER,
    doubtful_mark,
    non_answers,
    with_numerals_read,
    with_spellings_merged,
    without_missing_words,
)
from exactpgm.errors import InputError, Remedy
from exactpgm.names import name_key, require_known
from exactpgm.remedies import Doubt, doubt, raise_together

_RAREST_WORDS = 0.05
_LEVEL = re.compile(r"[^\W\d]+|[<>]=?\d+|\d+\+")


@dataclass
class Variables:
    """Columns in the source's order, with NaN or -1 for a missing value; and those left out."""

    columns: list[Column] = field(default_factory=list)
    left_out: list[tuple[Profile, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_variables(raw: RawTable, options: ReadOptions, budget: Budget) -> Variables:
    return _Reading(raw, options).variables(budget)


class _Reading:
    def __init__(self, raw: RawTable, options: ReadOptions) -> None:
        self._raw, self._options, self._read = raw, options, Variables()
        names = {cells.name for cells in raw.columns}
        self._scales = stated_orders(options.ordinal, names)
        self._named = _named_kinds(raw, replace(options, ordinal=tuple(self._scales)))
        self._for_all = self._named.pop(None, None)
        self._doubts: list[Doubt] = []

    def variables(self, budget: Budget) -> Variables:
        given: dict[Profile, Kind | None] = {}
        dropped = set(self._options.drop)
        columns = [cells for cells in self._raw.columns if cells.name not in dropped]
        columns.sort(key=lambda cells: name_key(cells.name))
        for first in by_columns(self._first_look, columns, len(self._raw.places), budget):
            budget.check()
            if profile := self._variable(*first):
                given[profile] = self._kind(profile.cells)
        unnamed = [p for p in given if p.cells.name not in self._named]
        self._doubts += self._about_epoch_times([p for p in unnamed if not given[p]])
        raise_together(self._doubts)
        kinds = all_kinds(given, self._options.subject is None, self._read.notes, budget)
        if self._for_all != "discrete":
            coded = [(p, kinds[p]) for p in unnamed if not (p.cells.categorical or p.cells.arity)]
            self._doubts += doubts_about_codes(self._raw, coded)
        by_name = {}
        for profile, kind in kinds.items():
            budget.check()
            name = profile.cells.name
            try:
                by_name[name] = (
                    self._discrete(profile)
                    if kind == "discrete"
                    else Column(name, "continuous", profile.cells.numbers)
                )
            except Doubt as error:
                self._doubts.append(error)
        raise_together(self._doubts)
        self._read.columns = [by_name[c.name] for c in self._raw.columns if c.name in by_name]
        return self._read

    def _kind(self, cells: Cells) -> Kind | None:
        """The kind that the user or the source has given to the column."""
        if option := self._named.get(cells.name, self._for_all):
            return "continuous" if option == "continuous" else "discrete"
        is_labelled = len(cells.labels) > 1 and Profile(cells).is_labelled
        return "discrete" if cells.categorical or cells.arity or is_labelled else None

    def _first_look(self, cells: Cells) -> tuple[Cells, Profile]:
        option = self._named.get(cells.name, self._for_all)
        if cells.as_written and (option == "discrete" or cells.categorical):
            cells = replace(cells.as_written, categories=cells.categories, order=cells.order)
        return cells, Profile(without_missing_words(cells, self._options.na))

    def _variable(self, cells: Cells, profile: Profile) -> Profile | None:
        """The column with its words read, unless it is left out."""
        name, notes = cells.name, self._read.notes
        profile = self._with_words_read(cells, profile)
        kind = self._kind(profile.cells)
        if not profile.filled:
            notes += [f"The column {name!r} is empty, and is left out."] * bool(name)
            return None
        if name not in self._named and (reason := roles.why_no_variable(profile, kind)):
            self._read.left_out.append((profile, reason))
            notes.append(_left_out(name, reason))
            return None
        if mark := doubtful_mark(cells, self._options.na):
            row = int(np.argmax(cells.codes == cells.words.index(mark)))
            cause = f"{mark!r} may be a level like the others, or a missing value"
            choices = {
                "if it is a level": {"na": [f"{name}="]},
                "if not": {"na": [f"{name}={mark}"]},
            }
            self._doubts.append(doubt("missing-mark", self._raw.cell(cells, row), cause, choices))
        self._doubts += _about_strays(self._raw, profile, kind)
        is_lone = profile.distinct == 1 and kind != "continuous"
        if is_lone and (ticked := ticks(cells, profile, self._has_values)):
            notes.append(f"The column {name!r} holds ticks, so its empty cells are a level too.")
            return Profile(ticked)
        return profile

    @cached_property
    def _has_values(self) -> NDArray[np.bool_]:
        """The rows that are not wholly empty."""
        filled = np.zeros(len(self._raw.places), dtype=bool)
        for cells in self._raw.columns:
            filled |= ~cells.empty
        return filled

    def _with_words_read(self, cells: Cells, profile: Profile) -> Profile:
        notes = self._read.notes
        is_named = self._named.get(cells.name) == "discrete"
        if not is_named and (labels := non_answers(cells, self._options.na)):
            answered = Profile(without_missing_words(cells, [*self._options.na, *labels]))
            if answered.filled < profile.filled:
                profile = answered
                notes.append(
                    f"In {cells.name!r}, a value labelled {listed(labels)} is taken as missing; "
                    "naming the column in --discrete keeps it as a level."
                )
        if not profile.cells.words:
            return profile
        kind = self._kind(cells)
        if kind == "continuous" or (kind is None and not profile.few(profile.distinct)):
            cells, how = with_numerals_read(profile.cells, self._options.decimal is not None)
            numeric = Profile(cells)
            if kind == "continuous" or len(numeric.values) > len(cells.words):
                notes += [f"The column {cells.name!r} is read as numbers, {how}."] * bool(how)
                return numeric
        if self._raw.typed or cells.arity or is_named or profile.distinct > MAX_LEVELS:
            return profile
        cells, replaced = with_spellings_merged(profile.cells)
        if replaced:
            notes.append(
                f"In {cells.name!r}, other spellings of a level are merged: {listed(replaced)}; "
                "naming it in --discrete keeps them apart."
            )
        return Profile(cells)

    def _about_epoch_times(self, profiles: list[Profile]) -> Iterator[Doubt]:
        if names := [profile.cells.name for profile in profiles if roles.like_epoch_times(profile)]:
            cause = f"the numbers in {listed(names)} look like times, counted from 1970"
            choices = {"if they are": {"drop": names}, "if they are amounts": {"continuous": names}}
            yield doubt("times", self._raw.origin, cause, choices)

    def _discrete(self, profile: Profile) -> Column:
        cells = profile.cells
        option = self._named.get(cells.name, self._for_all)
        column = discrete(self._raw.origin, profile, by_value=option == "ordinal")
        if option == "ordinal":
            return ordered(column, cells, "stated", self._scales.get(cells.name, ()))
        if option == "discrete":
            return replace(column, order="none")
        if cells.categorical or cells.order == "stated":
            # A frame's or a file's order is a claim that the data may not bear out.
            own = ordered(column, cells, cells.order)
            return replace(own, order="likely") if own.order == "stated" else own
        is_scale = profile.few(profile.distinct) or cells.labels
        return column if is_scale else replace(column, order="none")


def _named_kinds(raw: RawTable, options: ReadOptions) -> dict[str | None, str]:
    """The option that gives each column its kind, under None for all other columns."""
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
    return given


def _left_out(name: str, reason: str) -> str:
    if not name:
        return "A column without a name is taken for row names, and is left out."
    return (
        f"The column {name!r} seems to hold {reason}, and is left out; "
        "naming it in --discrete or --continuous keeps it."
    )


def _about_strays(raw: RawTable, profile: Profile, kind: Kind | None) -> Iterator[Doubt]:
    """A word, or an infinity, among numbers."""
    cells = profile.cells
    stray = np.isinf(cells.numbers)
    if cells.words and kind != "discrete" and (kind or not roles.holds_labels(profile)):
        if profile.few(len(profile.values)):
            is_level = all(_LEVEL.fullmatch(w) and not NO_ANSWER.fullmatch(w) for w in cells.words)
            rare = profile.worded < max(2, (not is_level) * _RAREST_WORDS * profile.filled)
            numeric = rare and len(profile.values) > 0
        else:
            numeric = len(profile.values) > len(cells.words)
        if numeric or kind == "continuous":
            stray |= cells.codes >= 0
    if not stray.any():
        return
    row, name = int(stray.argmax()), cells.name
    text, others = cells.text(row), int(stray.sum()) - 1
    infinities = map(str, profile.values[np.isinf(profile.values)].tolist())
    marks = [f"{name}={word}" for word in (*cells.words, *infinities)]
    choices: dict[str, Remedy] = {}
    if any((numeral := read_numeral(text, mark)) and not numeral.unit for mark in ".,"):
        choices["if all its numbers have a decimal comma"] = {"decimal": "comma"}
        choices["if they have a point"] = {"decimal": "point"}
    if len(marks) <= FEW_VALUES:
        choices["if it marks a missing value"] = {"na": marks}
    if 2 * profile.distinct <= profile.filled:
        choices["if the column holds categories"] = {"discrete": [name]}
    cause = f"{text[:60]!r} is not a finite number"
    cause += f", nor are {others:,} more of its cells" if others else ""
    choices["unless you correct it"] = {"drop": [name]}
    yield doubt("stray-value", raw.cell(cells, row), cause, choices)
