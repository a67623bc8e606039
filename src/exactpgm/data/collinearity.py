"""Continuous variables that determine each other exactly, and so have no likelihood."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.standardising import standardised
from exactpgm.data.table import Column, Table
from exactpgm.errors import InputError

# Less variance than this, in a combination of standardised columns, is rounding error.
NO_VARIANCE = 1e-11
MOST_CHECKED_JOINTLY = 1000
_CHANCE = 1e-3
_BLOCK_CELLS = 1 << 20
# With fewer rows, values can follow the levels by chance.
_ROWS_A_LEVEL, _LEAST_ROWS = 2, 20


def refuse_collinear(origin: str, columns: Sequence[Column], cases: int, budget: Budget) -> None:
    """Refuse exactly collinear columns, in a table of so many distinct cases.

    With too few cases every large set of columns is collinear, so only pairs are at fault.
    """
    if len(columns) < 2:
        return
    complete = np.ones(len(columns[0].values), dtype=bool)
    for column in columns:
        complete &= ~np.isnan(column.values)
    cases = min(cases, int(complete.sum()))
    if cases < 4:
        return
    names: list[str] = []
    standard = np.empty((len(columns), int(complete.sum())))
    for column in columns:
        budget.check()
        values = column.values[complete]
        if values.min() < values.max():
            standard[len(names)] = standardised(values) / math.sqrt(len(values))
            names.append(column.name)
    standard = standard[: len(names)]
    if len(names) > min(cases - 2, MOST_CHECKED_JOINTLY):
        for pair in _equal_pairs(standard, budget):
            if _is_no_chance(standard[pair[0]], len(names)):
                _refuse(origin, [names[place] for place in pair])
    elif names:
        correlation = np.zeros((len(names), len(names)))
        step = _BLOCK_CELLS // len(names)
        for start in range(0, standard.shape[1], step):
            budget.check()
            block = standard[:, start : start + step]
            correlation += block @ block.T
        refuse_singular(origin, names, correlation)


def refuse_fixed_by_levels(origin: str, columns: Sequence[Column], budget: Budget) -> None:
    """Refuse a continuous column that has one value for each level of a discrete one."""
    factors = [c for c in columns if 0 < _ROWS_A_LEVEL * len(c.levels) <= len(c.values)]
    factors.sort(key=lambda factor: -len(factor.levels))
    most = len(factors[0].levels) if factors else 0
    for column in columns if factors else ():
        budget.check()
        # Nearly every measurement shows more values than that in its first rows.
        first = column.values[: 10 * most]
        if column.levels or (seen := len(set(first[~np.isnan(first)].tolist()))) > most:
            continue
        for factor in factors:
            if len(factor.levels) < seen:
                break
            budget.check()
            both = (factor.values >= 0) & ~np.isnan(column.values)
            codes, values = factor.values[both], column.values[both]
            of_level = np.zeros(len(factor.levels))
            of_level[codes] = values
            is_evident = len(codes) >= max(_LEAST_ROWS, _ROWS_A_LEVEL * len(factor.levels))
            is_fixed = is_evident and np.ptp(values) and (of_level[codes] == values).all()
            if is_fixed and _is_no_chance(values, len(columns)):
                raise InputError(
                    f"{origin}: the column {column.name!r} has one value for each level of "
                    f"{factor.name!r}, so it has no likelihood; leave one of them out with --drop, "
                    "or name the first in --discrete"
                )


def fixed_in_some_level(table: Table) -> Iterator[tuple[str, str]]:
    """Each discrete column with each continuous one that does not vary in one of its levels."""
    amounts = [column for column in table.columns if not column.levels]
    for factor in table.columns if amounts else ():
        if not factor.levels:
            continue
        order = np.argsort(factor.values.astype(np.int16), kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(factor.values[order])) + 1)
        firsts, lasts = (np.array([rows[end] for rows in groups]) for end in (0, -1))
        for column in amounts:
            suspects = np.flatnonzero(column.values[firsts] == column.values[lasts])
            if any(not np.ptp(column.values[groups[level]]) for level in suspects):
                yield factor.name, column.name


def refuse_singular(origin: str, names: Sequence[str], correlation: NDArray[np.float64]) -> None:
    """Refuse a correlation matrix in which some combination of variables does not vary."""
    variances, directions = np.linalg.eigh(correlation)
    share = (directions[:, variances < NO_VARIANCE] ** 2).sum(axis=1)
    _refuse(origin, list(compress(names, share > 100 * NO_VARIANCE)))


def _equal_pairs(standard: NDArray[np.float64], budget: Budget) -> Iterator[list[int]]:
    """Rows of unit length that are equal but for their sign: they project alike on any line."""
    line = np.sin(np.arange(1.0, standard.shape[1] + 1) ** 2)
    order = np.argsort(np.abs(standard @ line), kind="stable").tolist()
    for pair in pairwise(order):
        budget.check()
        if 1 - abs(standard[pair[0]] @ standard[pair[1]]) < NO_VARIANCE:
            yield sorted(pair)


def _is_no_chance(values: NDArray[np.float64], columns: int) -> bool:
    """Whether no pair of so many unrelated columns should share this pattern of values.

    Patterns are counted by the arrangements of the values, or by how finely they are measured.
    """
    distinct, counts = np.unique(values, return_counts=True)
    arrangements = math.lgamma(len(values) + 1) - sum(math.lgamma(n + 1) for n in counts.tolist())
    fineness = (len(distinct) - 2) * math.log(np.ptp(distinct) / np.diff(distinct).min())
    return max(arrangements, fineness) > math.log(columns**2 / _CHANCE)


def _refuse(origin: str, names: Sequence[str]) -> None:
    if names:
        raise InputError(
            f"{origin}: the columns {listed(names)} determine each other exactly (a copy, a change "
            "of units or a sum), so they have no likelihood; leave the derived ones out with --drop"
        )
