"""Rows that sum up other rows, found by their numbers wherever they stand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.cells import Cells, RawTable
from exactpgm.data.messages import listed
from exactpgm.data.numerals import read_numeral
from exactpgm.data.words import with_numerals_read

_Rows = NDArray[np.intp]
_Matrix = NDArray[np.float64]
_COLUMNS_TESTED = 8
_LEAST_CASES = 5
_CHANCE = 1e-4
_MOST_LABELLED = 12
_LONGEST_GROUP = 20_000
_SAMPLE = 200


def without_totals(raw: RawTable, budget: Budget) -> RawTable:
    """The table less its totals, subtotals and labelled means, with a note that names them."""
    amounts = list(islice(_amounts(raw), _COLUMNS_TESTED))
    if not amounts or len(raw.places) <= _LEAST_CASES:
        return raw
    values = np.array(amounts)
    labels = [cells for cells in raw.columns if cells.words][:_COLUMNS_TESTED]
    with np.errstate(all="ignore"):
        sums = _Sums(values, _last_digits(values), labels, np.arange(len(raw.places)))
        sums = sums.without(sums.labelled_statistics())
        # Over one level of subtotals, a total is half the sum of the rows that it covers.
        for levels in (3, 2, 1):
            budget.check()
            sums = sums.without(sums.grand_total(levels))
            for direction in (1, -1) if levels < 3 else ():
                sums = sums.without(sums.subtotals(levels, direction, budget))
    if len(sums.rows) == len(raw.places):
        return raw
    skipped = listed(list(map(str, np.delete(raw.places, sums.rows))), str)
    note = f"Totals or means of other rows are skipped: {raw.place_word} {skipped}."
    return replace(raw.take(sums.rows), notes=[*raw.notes, note])


def _amounts(raw: RawTable) -> Iterator[_Matrix]:
    for cells in raw.columns:
        if not cells.name or cells.categorical or cells.arity or cells.labels:
            continue
        if any(read_numeral(word, cells.mark) for word in cells.words[:5]):
            cells = with_numerals_read(cells, True)[0]
        if 2 * np.isfinite(cells.numbers).sum() > len(cells.numbers):
            yield cells.numbers


def _last_digits(values: _Matrix) -> _Matrix:
    """For each column, the worth of the last decimal shown, or 0 if its numbers are whole."""
    sample = np.nan_to_num(values[:, :: max(1, values.shape[1] // _SAMPLE)])
    units = np.full((len(values), 1), 1e-10)
    for decimals in range(9, -1, -1):
        units[(np.round(sample, decimals) == sample).all(axis=1)] = decimals and 10.0**-decimals
    return units


@dataclass(frozen=True)
class _Sums:
    """`values` has a line for each column, over `rows`: those not yet found to be totals."""

    values: _Matrix
    units: _Matrix
    labels: list[Cells]
    rows: _Rows

    @cached_property
    def _sums(self) -> _Matrix:
        return np.asarray(np.nansum(self.values, axis=1, keepdims=True))

    @cached_property
    def _largest(self) -> _Matrix:
        return np.asarray(np.fmax.reduce(np.abs(self.values), axis=1, keepdims=True))

    def without(self, places: _Rows) -> "_Sums":
        if not len(places):
            return self
        values, rows = np.delete(self.values, places, axis=1), np.delete(self.rows, places)
        return replace(self, values=values, rows=rows)

    def labelled_statistics(self) -> _Rows:
        """Rows with a word of their own that hold the sum, mean or deviation of all the others."""
        labelled = np.array(sorted(set(self._lone_words())), np.intp)
        if not len(labelled) or len(self.rows) - len(labelled) < _LEAST_CASES:
            return labelled[:0]
        cases, shown = np.ma.masked_invalid(self.without(labelled).values), self.values[:, labelled]
        spread = cases.std(axis=1, ddof=1)
        found = np.zeros(len(labelled), dtype=bool)
        # A case may lie near the mean, but not to a small part of the spread.
        close = np.minimum(np.maximum(self.units, 0.01), spread.filled(0)[:, None] / 100)
        for statistic in cases.sum(axis=1), cases.mean(axis=1), spread:
            agree = np.abs(shown - statistic.filled(np.nan)[:, None]) <= close
            found |= _in_most(agree, shown) & (agree.sum(axis=0) > 1)
        return labelled[found]

    def _lone_words(self) -> Iterator[int]:
        for cells in self.labels:
            lone = np.flatnonzero(cells.word_counts() == 1)
            if 0 < len(lone) <= min(_MOST_LABELLED, len(self.rows) // 2):
                yield from np.flatnonzero(np.isin(cells.codes, lone)).tolist()

    def grand_total(self, levels: int) -> _Rows:
        total = self._sums / (levels + 1)
        if (np.abs(total) > 2 * self._largest).all():
            return self.rows[:0]
        agree = self._agree(self.values, total, len(self.rows))
        places = np.flatnonzero(agree.any(axis=0))
        places = places[_in_most(agree[:, places], self.values[:, places])]
        counts = agree[:, places].sum(axis=0)
        best: _Rows = places[counts == counts.max(initial=0)]
        # With several candidates, each is as much a part as a sum.
        return best if len(best) == 1 and self._are_no_chance(best, agree[:, best]) else best[:0]

    def subtotals(self, levels: int, direction: int, budget: Budget) -> _Rows:
        """Rows that cut the whole table into groups, each the sum of the group before or after."""
        values, size = self.values[:, ::direction], len(self.rows)
        places, agreeing, start, window = [], [], 0, 64
        while start < size:
            budget.check()
            block = values[:, start : start + window]
            before = (np.nancumsum(block, axis=1) - np.nan_to_num(block)) / levels
            agree = self._agree(block, before, np.arange(block.shape[1]))
            ends = np.flatnonzero(_in_most(agree, block))
            if len(ends):
                # A case can equal the sum of the first few by chance, but seldom in every column.
                end = ends[np.argmax(agree[:, ends].sum(axis=0))]
                places.append(start + end)
                agreeing.append(agree[:, end])
                start, window = start + end + 1, 64
            elif start + window < size and window < _LONGEST_GROUP:
                window *= 8
            else:
                return np.empty(0, dtype=np.intp)
        found = np.arange(size)[::direction][places]
        are_totals = 3 * len(found) <= size and self._are_no_chance(found, np.array(agreeing).T)
        return found if are_totals else found[:0]

    def _agree(self, shown: _Matrix, sums: _Matrix, count: int | _Rows) -> NDArray[np.bool_]:
        """Whether the numbers are the sums of so many, each of which may have been rounded."""
        slack = self.units * np.sqrt(count + 1) + 1e-9 * np.abs(sums)
        return (np.abs(shown - sums) <= slack) & (np.abs(sums) > slack)

    def _are_no_chance(self, places: _Rows, agree: NDArray[np.bool_]) -> bool:
        """Whether cases would hardly add up so: small whole numbers and centred ones often do."""
        cases, shown = np.abs(self.without(places).values), np.abs(self.values[:, places])
        if cases.shape[1] < _LEAST_CASES:
            return False
        largest = np.fmax.reduce(cases, axis=1, keepdims=True)
        size = np.nansum(cases, axis=1, keepdims=True) / cases.shape[1]
        chances = np.minimum(1, np.where(self.units, self.units, 1) / np.fmax(size, shown))
        chances *= np.where(shown > 3 * largest, _CHANCE, 1)
        # A subject's number on its three rows, or the days 10, 20 and 30 of each, prove nothing.
        for step in (-1, 1):
            agree = agree & (
                self.values[:, places] != self.values.take(places + step, 1, mode="wrap")
            )
        distinct = np.unique(np.where(agree, shown, 0), axis=1, return_index=True)[1]
        # Any row might have matched, in any choice of the columns.
        tries = np.e * len(self.rows) / len(places)
        odds = tries * np.where(agree, chances, 2).prod(axis=0)
        return bool(np.minimum(odds[distinct], 2).prod() < _CHANCE / 10)


def _in_most(agree: NDArray[np.bool_], shown: _Matrix) -> NDArray[np.bool_]:
    """A row of totals may also hold a year, a code or a share, which are no sums."""
    filled = np.count_nonzero(np.isfinite(shown) & (shown != 0), axis=0)
    return np.asarray(2 * agree.sum(axis=0) >= np.maximum(filled, 1))
