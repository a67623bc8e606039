"""Choosing the form in which each column enters the score, from the data alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import (
    NUMBERS_TO_SORT,
    Numbers,
    by_columns,
    by_rows,
    is_long,
    mapped,
    parts_of,
)
from exactpgm.data.limits import MAX_VARIABLES, MEMORY_ADVICE, is_wide, too_wide
from exactpgm.data.standardising import as_it_stands
from exactpgm.data.table import Column, Table
from exactpgm.prepare.canonical import canonical
from exactpgm.prepare.cut_off import has_pile, may_be_cut, uncut
from exactpgm.prepare.features import (
    contrasts,
    encoded,
    filled,
    normal_scores,
    rounded_away,
    side_by_side,
    widths_of,
)
from exactpgm.prepare.imputation import drawn_codes, expected_features, guessed_codes
from exactpgm.prepare.interactions import interacting
from exactpgm.prepare.reliability import without_coincidences, without_rounding
from exactpgm.prepare.sampling import as_sampled
from exactpgm.prepare.transforms import better_plain, explains_away, has_light_tails, looks_gaussian
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents
from exactpgm.scores.posterior.encoding import (
    LEAST_NOISE,
    Encoding,
    parameter_penalty,
    threshold,
)

Form = Literal["plain", "ranks", "logs", "levels", "table"]
Codes = Mapping[int, NDArray[np.int32]]
ORDERED = ("plain", "ranks", "logs")

# Beyond this, a column is more likely to count rare events than to be a scale.
_MOST_ROUNDED = 0.2
MOST_CONTRASTS = 32
# Log odds. Most tables have a column that is positive, and a weak edge that any change may lose.
_FIRM_EDGE = 3
# Levels are unordered if their order misses this share of the column's strongest linear relation.
_MISSED_BY_ORDER = 0.25
# Beside features, a tabled column's missing values are drawn without regard to them.
_MOST_MISSING_IN_A_TABLE = 0.1
# Columns whose order is tested in one pass over the rows.
_TESTED_AT_ONCE = 8


@dataclass
class Columns:
    """Each column's features so far. A ranked column in `plain` may yet enter as it stands.

    All is in canonical order. `places` and `rows` say where the given table's columns and rows are.
    """

    table: Table
    places: list[int]
    rows: NDArray[np.intp]
    forms: list[Form] = field(default_factory=list)
    features: list[Numbers] = field(default_factory=list)
    plain: dict[int, Numbers] = field(default_factory=dict)
    cut_off: list[str] = field(default_factory=list)
    last_pilot: Parents | None = None
    # Where a design has adjusted a column, this gives its curve, on the given table's rows.
    observed_curve: Callable[[str, int, float], Matrix | None] | None = None

    @classmethod
    def of(
        cls, table: Table, transform: str, budget: Budget, known: Mapping[str, str] | None = None
    ) -> "Columns":
        """`known` has forms that are not to be chosen again."""
        columns = cls(*canonical(table, budget))
        every = columns.table.columns

        def first_form(v: int) -> tuple[Form, Numbers]:
            width = 0 if is_long(table.rows) else min(len(every[v].levels), MOST_CONTRASTS)
            _require_room(table.rows, width + NUMBERS_TO_SORT, budget)
            return columns._first_form(v, every[v], transform, (known or {}).get(every[v].name))

        found = by_columns(first_form, range(len(every)), table.rows, budget)
        columns.plain = dict(sorted(columns.plain.items()))
        for column, (form, features) in zip(every, found, strict=True):
            if form == "table" and is_wide(len(table.columns)):
                case = f" beside the {len(column.levels):,} unordered levels of {column.name!r}"
                raise too_wide("the table", len(table.columns), MAX_VARIABLES, case)
            columns.forms.append(form)
            columns.features.append(features)
        del found
        if known:
            return columns
        columns._test_orders(budget)
        if columns.plain:
            pilot = columns.pilot(columns.rough_encoding(budget), budget)
            ordered = [form in ORDERED for form in columns.forms]
            for v in better_plain(
                columns.features, columns.plain, pilot, columns.set_rows(), ordered, budget
            ):
                columns.forms[v], columns.features[v] = "plain", columns.plain[v]
        return columns

    def given_forms(self) -> tuple[Form, ...]:
        """The forms, in the given table's order."""
        return tuple(self.forms[place] for place in self.places)

    def features_of(self, v: int) -> Matrix:
        """Those of a column of the given table, on its rows."""
        return self.features[self.places[v]][self.rows]

    def set_rows(self) -> tuple[NDArray[np.bool_] | None, ...]:
        return tuple(column.set_rows for column in self.table.columns)

    def _first_form(
        self, v: int, column: Column, transform: str, known: str | None
    ) -> tuple[Form, Numbers]:
        values: Numbers = column.values
        if column.levels:
            seen = np.count_nonzero(np.bincount(column.values + 1)[1:])
            if column.order == "none" or known == "levels" or seen < 3:
                return self._unordered(column)
            values = mapped(values, lambda codes: np.where(codes < 0, np.nan, codes))
        if transform == "auto" and known == "logs":
            return "logs", as_it_stands(mapped(values, np.log))
        if transform == "auto" and known:
            transform = "none" if known == "plain" else "ranks"
        plain = as_it_stands(values)
        if transform == "none" or (
            transform == "auto" and not column.levels and looks_gaussian(plain)
        ):
            return "plain", plain
        if transform == "auto":
            self.plain[v] = plain
        return "ranks", normal_scores(values)

    def _unordered(self, column: Column) -> tuple[Form, Numbers]:
        if 1 < np.count_nonzero(np.bincount(column.values + 1)[1:]) <= self.most_levels():
            return "levels", contrasts(column.values)
        return "table", np.empty((self.table.rows, 0))

    def categories(self) -> list[int]:
        """The columns that may get full tables."""
        return [
            v
            for v, column in enumerate(self.table.columns)
            if column.levels and (column.order != "stated" or self.forms[v] == "table")
        ]

    def most_levels(self) -> int:
        return most_levels(self.table.rows)

    def _test_orders(self, budget: Budget) -> None:
        """Numbers can be mere codes. Then some column follows the levels, and not their order."""
        table, rows = self.table, self.table.rows
        doubtful = [
            v
            for v, column in enumerate(table.columns)
            if column.order == "likely" and self.forms[v] in ORDERED
            if len(column.levels) <= self.most_levels()
        ]
        if not doubtful:
            return
        self.require_copies(2, budget)
        values, starts = filled(self.features), np.cumsum([0, *widths_of(self.features)])
        least = 2 * threshold(rows, len(self.forms))
        rivals = ((v, *self._unordered(table.columns[v])) for v in doubtful)
        while batch := list(islice(rivals, _TESTED_AT_ONCE)):
            both = [own for v, _, levels in batch for own in (self.features[v], levels)]
            tried = filled(both)
            budget.check()
            sums = sum(tried[part].T @ values[part] for part in parts_of(values))
            squares = iter(np.split(np.square(sums / rows), np.cumsum(widths_of(both))))
            for v, form, levels in batch:
                by_order, by_levels = next(squares)[0], next(squares).sum(axis=0)
                by_levels[starts[v]] = by_order[starts[v]] = 0
                full, linear = (
                    -rows / 2 * np.log1p(-np.clip([by_levels, by_order], 0, 1 - 1 / rows))
                )
                missed = (full - linear).max() - parameter_penalty(rows) * (levels.shape[1] - 1)
                if missed > least + _MISSED_BY_ORDER * linear.max():
                    self.forms[v], self.features[v] = form, levels
                    self.plain.pop(v, None)

    def undo_limits(self, budget: Budget) -> None:
        """Draw the values behind each pile that proves to be a limit, and name it in `cut_off`."""
        for v, column in enumerate(self.table.columns):
            if (
                self.last_pilot
                and v in self.plain
                and not column.levels
                and may_be_cut(column.values)
            ):
                self.require_copies(3, budget)
                drawn = uncut(v, column.values, self.features, self.last_pilot, budget)
                if drawn is not None:
                    self.forms[v], self.features[v] = "ranks", drawn
                    self.cut_off.append(column.name)
                    del self.plain[v]

    def try_scales(self, budget: Budget) -> None:
        """Take logarithms, or values as they stand, if that explains an edge away.

        Ratios and products are straight in logarithms, and an effect of an amount that is often
        zero may be straight in the amount. So may any effect where the noise is skewed, though a
        line that is fitted backwards hides that. Normal scores bend them all a little.
        """
        logs, plain = dict[int, tuple[Form, Numbers]](), dict[int, tuple[Form, Numbers]]()
        for v, own in self.plain.items():
            if (column := self.table.columns[v]).levels:
                continue
            if np.nanmin(column.values) > 0:
                logs[v] = "logs", as_it_stands(mapped(column.values, np.log))
            if self.forms[v] == "ranks" and has_light_tails(own):
                plain[v] = "plain", own
        piled = {v: own for v, own in plain.items() if has_pile(self.table.columns[v].values)}
        for forms, least in ((logs, _FIRM_EDGE), (piled, 0), (plain, _FIRM_EDGE)):
            if not forms:
                continue
            rival = self.with_forms(forms)
            now, then = (own.rough_encoding(budget) for own in (self, rival))
            if explains_away(now, then, self.last_pilot, least, forms is logs, budget):
                self.forms, self.features = rival.forms, rival.features

    def with_forms(self, forms: Mapping[int, tuple[Form, Numbers]]) -> "Columns":
        own = replace(self, forms=self.forms.copy(), features=self.features.copy())
        for v, (form, features) in forms.items():
            own.forms[v], own.features[v] = form, features
        return own

    def filled(self, donors: Mapping[int, NDArray[np.intp]]) -> "Columns":
        """With each row of these columns given the value that this other row has."""
        whole, features = list(self.table.columns), self.features.copy()
        for v, rows in donors.items():
            whole[v] = replace(whole[v], values=whole[v].values[rows])
            features[v] = _on_donors(features[v], rows)
        return replace(self, table=replace(self.table, columns=tuple(whole)), features=features)

    def lacks_values(self) -> bool:
        pairs = zip(self.table.columns, self.features, strict=True)
        return any(own.size and column.missing.any() for column, own in pairs)

    def require_copies(self, copies: int, budget: Budget, rows: int | None = None) -> None:
        rows, width = rows or self.table.rows, sum(widths_of(self.features))
        _require_room(rows, NUMBERS_TO_SORT if is_long(rows) else copies * width, budget)

    def noise(self) -> Matrix:
        """Categories can determine each other, and then get the doubt of one more row."""
        is_discrete = [bool(column.levels) for column in self.table.columns]
        return np.where(is_discrete, 1 / self.table.rows, LEAST_NOISE)

    def rough_encoding(self, budget: Budget) -> Encoding:
        """With nothing tabled, and no regard for what missing values imply."""
        self.require_copies(2, budget)  # This one, and the one that each use makes of it.
        rough = encoded(side_by_side(self.features), widths_of(self.features), self.noise(), budget)
        return replace(rough, set_rows=self.set_rows())

    def pilot(self, encoding: Encoding, budget: Budget) -> Parents:
        self.last_pilot = encoding.pilot(budget, self.last_pilot)
        return self.last_pilot


def _on_donors(features: Numbers, donors: NDArray[np.intp]) -> Numbers:
    mean = features[donors].mean(axis=0)
    return by_rows(len(donors), lambda rows: features[donors[rows]] - mean)


def most_levels(rows: int) -> int:
    """With more unordered levels than this, a column needs a full table."""
    return min(MOST_CONTRASTS, max(2, rows // 8))


def _require_room(rows: int, numbers: int, budget: Budget) -> None:
    budget.require_memory(8 * rows * numbers, "scoring this table", MEMORY_ADVICE)


def encoding_of(columns: Columns, budget: Budget, with_tables: bool) -> Encoding:
    """In canonical order, with no curves. It settles which of the columns' forms are tables."""
    if not is_wide(len(columns.forms)):
        columns.try_scales(budget)
        columns.undo_limits(budget)
    codes = _tabled(columns, budget) if with_tables and not is_wide(len(columns.forms)) else {}
    for v in codes:
        columns.forms[v] = "table"
    return straight_encoding(columns, codes, budget)


def straight_encoding(columns: Columns, codes: Codes, budget: Budget) -> Encoding:
    """`codes` are those of the tabled columns."""
    table, size = columns.table, len(columns.forms)
    tabled = tuple(codes.get(v) for v in range(size))
    if len(codes) == size:
        return Encoding(
            table.rows, (0,) * size, np.empty((0, 0)), np.empty((table.rows, 0)), tabled
        )
    encoding = columns.rough_encoding(budget)
    if columns.lacks_values() and not encoding.is_wide:
        pilot = columns.pilot(encoding, budget)
        columns.require_copies(3, budget)
        encoding = expected_features(columns.features, encoding, pilot, columns.noise(), budget)
    additive = [v for v in range(size) if v not in codes]
    widths = tuple(0 if v in codes else width for v, width in enumerate(encoding.widths))
    used = encoding.features(additive)
    values = mapped(encoding.values, lambda rows: rows[:, used]) if codes else encoding.values
    matrix = encoding.among(additive) if codes else encoding.matrix
    encoding = Encoding(table.rows, widths, matrix, values, tabled)
    lost = [
        min(rounded_away(column.values), _MOST_ROUNDED) if column.levels and form in ORDERED else 0
        for column, form in zip(table.columns, columns.forms, strict=True)
    ]
    # The variance within cells, or within some rows, may have less to spare.
    is_whole = not codes and all(column.set_rows is None for column in table.columns)
    encoding = without_rounding(
        without_coincidences(encoding, budget), np.array(lost), is_whole, budget
    )
    encoding = replace(encoding, cut_off=tuple(sorted(columns.cut_off)))
    return encoding if table.sampling.is_simple else as_sampled(encoding, table.sampling)


def _completed(columns: Columns, discrete: list[int], budget: Budget) -> tuple[Encoding, Parents]:
    """These columns alone, in full tables and with their missing values drawn; and a network."""
    table = columns.table
    columns.require_copies(3, budget)
    observed = [table.columns[v].values for v in discrete]
    tables = Encoding(
        table.rows,
        (0,) * len(discrete),
        np.empty((0, 0)),
        np.empty((table.rows, 0)),
        tuple(guessed_codes(observed)),
        set_rows=tuple(table.columns[v].set_rows for v in discrete),
    )
    return drawn_codes(observed, tables, tables.pilot(budget), budget)


def whole_codes(columns: Columns, tabled: list[int], budget: Budget) -> Codes:
    """Those of the columns that are known to get full tables."""
    every = columns.table.columns
    if not any(every[v].missing.any() for v in tabled):
        return {v: every[v].values for v in tabled}
    discrete = [v for v, column in enumerate(every) if column.levels]
    whole = _completed(columns, discrete, budget)[0].tabled(range(len(discrete)))
    return {v: own for v, own in zip(discrete, whole, strict=True) if v in tabled}


def _tabled(columns: Columns, budget: Budget) -> Codes:
    """The columns that get full tables, each with its missing values filled."""
    table, forms = columns.table, columns.forms
    discrete = columns.categories()
    if len(discrete) < 2 and "table" not in forms:
        return {}
    observed = [table.columns[v].values for v in discrete]
    tables, parents = _completed(columns, discrete, budget)
    by_level = [
        _by_level(columns.features[v], own) for v, own in zip(discrete, observed, strict=True)
    ]
    least = threshold(table.rows, len(forms))
    chosen = interacting(tables, by_level, parents, len(discrete) == len(forms), least, budget)
    if len(chosen) < len(forms):
        chosen = {
            place for place in chosen if np.mean(observed[place] < 0) <= _MOST_MISSING_IN_A_TABLE
        }
    return {
        v: own
        for place, (v, own) in enumerate(zip(discrete, tables.codes, strict=True))
        if own is not None and (place in chosen or forms[v] == "table")
    }


def _by_level(features: Numbers, codes: NDArray[np.int32]) -> Matrix:
    examples = np.full(codes.max() + 2, -1)
    examples[codes] = np.arange(len(codes))
    rows = features[examples[:-1]].reshape(len(examples) - 1, widths_of([features])[0])
    return np.where(examples[:-1, None] < 0, 0, rows)
