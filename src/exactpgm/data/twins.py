"""Columns that hold another's values on a new scale, as `lwage` and `agesq` do.

The default score chooses scales and curves itself. Beside its source such a twin would only take
some of the source's edges, and an effect would be adjusted for its own cause or outcome.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.profiles import FEW_VALUES
from exactpgm.data.standardising import standardised
from exactpgm.data.table import Column
from exactpgm.remedies import doubt

# Whether a column is asked for, given the names of all of them.
IsNeeded = Callable[[str, Collection[str]], bool]
_Matrix = NDArray[np.float64]

_SCALES: tuple[Callable[[_Matrix], _Matrix], ...] = (
    np.log,
    np.log1p,
    np.square,
    np.reciprocal,
    lambda values: values**3,
)
# The variance between standardised twins that rounding to five digits leaves.
_ROUNDING = 1e-8
_ROWS_PROJECTED = 200


def question_twins(
    origin: str, columns: Sequence[Column], is_needed: IsNeeded, budget: Budget
) -> None:
    """Of each set of twins, those that are needed stay, or else the one with the shortest name."""
    names = [column.name for column in columns]
    sets: dict[str, set[str]] = {}
    for a, b in _pairs([column for column in columns if not column.levels], budget):
        joined = sets.get(a, {a}) | sets.get(b, {b})
        sets |= dict.fromkeys(joined, joined)
    spare: dict[str, str] = {}
    for twins in sorted({tuple(sorted(own, key=lambda v: (len(v), v))) for own in sets.values()}):
        kept = [name for name in twins if is_needed(name, names)] or twins[:1]
        spare |= {name: kept[0] for name in twins if name not in kept}
    if spare:
        pairs = listed(list(spare), lambda name: f"{name!r} repeats {spare[name]!r}")
        cause = f"some columns repeat others on a new scale, such as a logarithm ({pairs})"
        plain = "those are left out. Name one in --continuous to have it in place of its twin"
        raise doubt("derived-column", origin, cause, {"": {"drop": list(spare)}}, plain)


def _pairs(columns: Sequence[Column], budget: Budget) -> Iterator[tuple[str, str]]:
    """Equal columns project alike on any line, so only neighbours on one are compared."""
    if len(columns) < 2:
        return
    rows = len(columns[0].values)
    some = np.linspace(0, rows - 1, min(rows, _ROWS_PROJECTED)).astype(np.intp)
    values = np.array([column.values[some] for column in columns])
    direction = np.sin(np.arange(1.0, len(some) + 1) ** 2) / len(some)
    plain = np.abs(_rescaled(values) @ direction)
    order, reach = np.argsort(plain), _ROUNDING**0.5
    for scale in _SCALES:
        budget.check()
        scaled = _rescaled(values, scale)
        places = np.abs(scaled @ direction)
        firsts, ends = np.searchsorted(plain[order], [places - reach, places + reach])
        for a in np.flatnonzero((firsts < ends) & (places > reach)).tolist():
            for b in order[firsts[a] : ends[a]]:
                if a != b and all(
                    _are_twins(columns[a].values[part], columns[b].values[part], scale)
                    for part in (some, slice(None))
                ):
                    yield columns[a].name, columns[b].name


def _are_twins(source: _Matrix, twin: _Matrix, scale: Callable[[_Matrix], _Matrix]) -> bool:
    """Either one must tell all that the other does, so that any may be left out."""
    with np.errstate(all="ignore"):
        known = np.isfinite(scale(source))
    if (known == np.isnan(source)).any() or (known == np.isnan(twin)).any():
        return False
    source, twin = source[known], twin[known]
    if len(np.unique(source)) <= FEW_VALUES or (scale is np.square and source.min() < 0):
        return False
    if 2 - 2 * abs(np.mean(_rescaled(source, scale) * _rescaled(twin))) > _ROUNDING:
        return False
    # One giant in both columns would make them as alike as that.
    steps = np.diff(twin[np.unique(source, return_index=True)[1]])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _rescaled(values: _Matrix, scale: Callable[[_Matrix], _Matrix] = np.positive) -> _Matrix:
    """Standardised, with 0 where there is no finite value."""
    with np.errstate(all="ignore"):
        values = scale(values)
    is_finite = np.isfinite(values)
    blank = np.where(is_finite.any(axis=-1, keepdims=True), np.nan, 0)
    return np.nan_to_num(standardised(np.where(is_finite, values, blank)))
