"""Continuous variables that determine each other exactly, and so have no likelihood."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers
from exactpgm.data.messages import left_out, listed, sources
from exactpgm.data.standardising import as_it_stands
from exactpgm.data.table import Column, Table
from exactpgm.names import in_order

_Matrix = NDArray[np.float64]
# Less variance than this, in a combination of standardised columns, is rounding error.
NO_VARIANCE = 1e-11
MOST_CHECKED_JOINTLY = 1000
_CHANCE = 1e-3
_ROWS_PROJECTED = 50_000
_BLOCK_CELLS = 1 << 19
# With fewer rows, values can follow the levels by chance.
_ROWS_A_LEVEL, _LEAST_ROWS = 2, 20
_DERIVED_NAME = re.compile(
    r"(?i)tot|sum(?!m)|diff|avg|average|mean|net(?![a-z]{4})|range|margin|combin|change|copy|again"
    r"|stand|scaled|cent(er|r)ed|(^|[\W_])(std|all|[lu]b|lower|upper)($|[\W_])|^[zc][\W_]|[\W_][zc]$"
)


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
    columns = [column for column in columns if np.ptp(column.values[complete])]
    names, count = [column.name for column in columns], int(complete.sum())
    if len(names) < 2:
        return
    lines = []
    for column in columns:
        budget.check()
        lines.append(
            as_it_stands(column.values if count == len(complete) else column.values[complete])
        )
    is_wide = len(names) > min(cases - 2, MOST_CHECKED_JOINTLY)
    # Copies go first, since they would blur the longer relations.
    relations: list[_Matrix] = [
        np.bincount(pair, [1, -1], len(names)).astype(float)
        for pair in _equal_pairs(lines, budget)
        if not is_wide or _is_no_chance(np.asarray(lines[pair[0]]), len(names))
    ]
    if not (relations or is_wide):
        correlation = np.zeros((len(names), len(names)))
        step = _BLOCK_CELLS // len(names)
        for start in range(0, count, step):
            budget.check()
            block = np.array([line[start : start + step] for line in lines])
            correlation += block @ block.T
        relations = _relations(correlation / count)
    _refuse(origin, names, relations, lambda place: columns[place].values[complete])


def _relations(correlation: _Matrix) -> list[_Matrix]:
    """Combinations that do not vary, in echelon form, so that each has few variables."""
    variances, directions = np.linalg.eigh(correlation)
    relations = list(directions[:, variances < NO_VARIANCE].T)
    for row, relation in enumerate(relations):
        _eliminate(relations, row, int(np.abs(relation).argmax()))
    return relations


def _eliminate(relations: list[_Matrix], row: int, place: int) -> None:
    """Take a variable out of all relations but one."""
    relations[row] /= relations[row][place]
    for other in (other for other in relations if other is not relations[row] and other[place]):
        other -= other[place] * relations[row]


def _refuse(
    origin: str,
    names: Sequence[str],
    relations: list[_Matrix],
    values_of: Callable[[int], _Matrix] = lambda place: np.zeros(1),
) -> None:
    """Name the likeliest derived variable of each relation."""

    def derivedness(place: int) -> tuple[Any, ...]:
        """A difference or a scaled value is signed, and a sum alone is on its side."""
        name, values, signs = names[place], values_of(place), np.sign(relation)
        is_own = sources([name]) == [name] and sum(name in names[p] for p in group) == 1
        is_sum = np.count_nonzero(signs[group] == signs[place]) == 1
        is_named, is_fraction = _DERIVED_NAME.search(name) is not None, (values % 1).any()
        return is_own, is_named, values.min() < 0, is_sum, is_fraction, place

    involved, derived = set[str](), []
    for row, relation in enumerate(relations):
        group = np.flatnonzero(relation**2 > 100 * NO_VARIANCE).tolist()
        derived.append(max(group, key=derivedness))
        involved.update(names[place] for place in group)
        _eliminate(relations, row, derived[-1])
    if derived:
        cause = f"the columns {listed(in_order(involved))} determine each other exactly"
        raise left_out("derived-column", origin, cause, in_order(names[p] for p in derived))


def refuse_fixed_by_levels(origin: str, columns: Sequence[Column], budget: Budget) -> None:
    """Refuse a continuous column that has one value for each level of a discrete one."""
    factors = [c for c in columns if 0 < _ROWS_A_LEVEL * len(c.levels) <= len(c.values)]
    factors.sort(key=lambda factor: -len(factor.levels))
    fixed: dict[str, list[str]] = {}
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
                fixed.setdefault(factor.name, []).append(column.name)
                break
    if fixed:
        cause = "; ".join(f"{name!r} fixes {listed(names)}" for name, names in fixed.items())
        cause = f"a measurement with one value for each level has no likelihood ({cause})"
        raise left_out("derived-column", origin, cause, [*chain(*fixed.values())])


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


def refuse_singular(origin: str, names: Sequence[str], correlation: _Matrix) -> None:
    """Refuse a correlation matrix in which some combination of variables does not vary."""
    _refuse(origin, names, _relations(correlation))


def _equal_pairs(lines: Sequence[Numbers], budget: Budget) -> Iterator[list[int]]:
    """Standardised columns that are equal but for their sign: they project alike on any line."""
    count = len(lines[0])
    direction = np.sin(np.arange(1.0, min(count, _ROWS_PROJECTED) + 1) ** 2)
    some = np.linspace(0, count - 1, len(direction)).astype(np.intp)
    samples = np.array([line[some] for line in lines])
    for a, b in pairwise(np.argsort(np.abs(samples @ direction), kind="stable").tolist()):
        budget.check()
        apart = min(np.square(samples[a] - sign * samples[b]).sum() for sign in (1, -1))
        if (
            apart < 4 * count * NO_VARIANCE
            and 1 - abs(np.dot(lines[a], lines[b])) / count < NO_VARIANCE
        ):
            yield sorted((a, b))


def _is_no_chance(values: _Matrix, columns: int) -> bool:
    """Whether no pair of so many unrelated columns should share this pattern of values.

    Patterns are counted by the arrangements of the values, or by how finely they are measured.
    """
    distinct, counts = np.unique(values, return_counts=True)
    arrangements = math.lgamma(len(values) + 1) - sum(math.lgamma(n + 1) for n in counts.tolist())
    fineness = (len(distinct) - 2) * math.log(np.ptp(distinct) / np.diff(distinct).min())
    return max(arrangements, fineness) > math.log(columns**2 / _CHANCE)
