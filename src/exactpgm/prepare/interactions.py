"""Which discrete columns need full tables, because an additive model fits them clearly worse."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.prepare.features import by_level, encoded, side_by_side, widths_of
from exactpgm.prepare.reliability import without_coincidences
from exactpgm.regression.logistic import Logistic
from exactpgm.regression.newton import Height, climb, summed
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.local_scores import members, words_for
from exactpgm.scores.log_linear import cell_numbers
from exactpgm.scores.orders import Parents
from exactpgm.scores.posterior.encoding import FEWEST_ROWS, Encoding, parameter_penalty

# No one family's vote for either form counts for more than this.
_LOUDEST_VOTE = 20
# An additive model that has all but this share of a table's gain fits well enough.
_SLIGHT = 0.1
# A table gives up the order of levels, so it must also gain this share of what the order does.
_OF_ORDER = 0.5
# A table of categories alone keeps its tables unless features lead by this share of their gain.
_NEGLIGIBLE = 0.003
# Of their gain. Tables led by up to 0.03 of it among the categories of 40 tables that only add up.
_BY_OMISSION = 0.04
# Pairs of columns, times columns and rows, for the search for parents that act only together.
_WORK_ON_PAIRS = 3e9
_MOST_COEFFICIENTS = 300


def interacting(
    tables: Encoding,
    features: Sequence[Matrix],
    parents: Parents,
    is_alone: bool,
    least: float,
    budget: Budget,
) -> set[int]:
    """Among the variables of `tables`, whose additive form is `features` and network `parents`.

    `least` is a gain that beats chance. Unless they are the table's only columns, a family among
    them may interact just because it lacks a measurement. Products can tell, so it is left to them.
    """
    size = len(parents)
    gains = cache(lambda family: _gains(tables, features, family, budget))
    families = _families(parents)
    ordered = {v for v, own in enumerate(features) if 0 < own.shape[1] < len(own) - 1}
    is_nominal = is_alone and not ordered
    if (
        is_nominal
        and sum(np.clip(gains(own).lead, -_LOUDEST_VOTE, _LOUDEST_VOTE) for own in families) >= 0
    ):
        return set(range(size))
    # Features can fit each family well, and still mislead the search where columns nearly
    # determine each other. So the two networks meet, each family in its better form.
    rows = list(map(by_level, features, tables.tabled(range(size))))
    additive = encoded(side_by_side(rows), widths_of(rows), np.full(size, 1 / tables.rows), budget)
    rival = replace(without_coincidences(additive, budget), set_rows=tables.set_rows).pilot(budget)
    del rows, additive
    cost = least - parameter_penalty(tables.rows)
    of_tables, of_features = (
        sum(max(gains(own)) - cost * (len(own) - 1) for own in network)
        for network in (families, _families(rival))
    )
    margin = -_NEGLIGIBLE * of_tables if is_nominal else least * (1 + size / 10)
    if not is_alone:
        margin = max(3 * margin, _BY_OMISSION * of_tables)
    if of_tables - of_features > margin:
        return set(range(size))
    if not is_alone:
        return set()
    strongest = dict.fromkeys(ordered, 0.0)
    for family in _families(rival):
        for v in ordered.intersection(family):
            strongest[v] = max(strongest[v], gains(family).additive)
    found: set[int] = set()
    if size**3 / 2 * len(tables.cells.counts) < _WORK_ON_PAIRS:
        families += _best_pairs(tables, budget)
    for family in families:
        at_stake = max((strongest[v] for v in ordered.intersection(family)), default=0)
        if gains(family).lead > 2 * least + _SLIGHT * gains(family).table + _OF_ORDER * at_stake:
            found.update(family)
    return found


class _Gains(NamedTuple):
    """What a family scores over no parents, in each form."""

    table: float
    additive: float

    @property
    def lead(self) -> float:
        return self.table - self.additive


def _families(parents: Parents) -> list[tuple[int, ...]]:
    return [(*own, child) for child, own in enumerate(parents) if own]


def _best_pairs(tables: Encoding, budget: Budget) -> Iterator[tuple[int, ...]]:
    """Each child's best two parents. One step at a time never finds a pair that acts as one."""
    size = len(tables.widths)
    allowed, limits = ~np.eye(size, dtype=bool), np.full(size, 2, np.int32)
    children = _scoring.list_parent_sets(
        tables.pilot_terms(range(size)), limits, allowed, 0, np.arange(size, dtype=np.int32),
        words_for(size), budget.memory, math.inf, budget.threads, lambda *_: budget.spent(),
    )[0]  # fmt: skip
    budget.check()
    for child, (sets, scores) in enumerate(children):
        bits = sets.reshape(len(scores), -1)
        pairs = np.flatnonzero(np.bitwise_count(bits).sum(axis=1) == 2)
        if len(pairs):
            yield *members(bits[pairs[scores[pairs].argmax()]]), child


def _gains(
    tables: Encoding, features: Sequence[Matrix], family: tuple[int, ...], budget: Budget
) -> _Gains:
    budget.check()
    *parents, child = family
    is_scored, levels = tables.is_scored(child), tables.arities[child]
    if (rows := int(is_scored.sum())) < FEWEST_ROWS:
        return _Gains(0, 0)
    if rows == tables.rows:
        codes, weights = tables.cells.codes[list(family)], tables.cells.counts
    else:
        codes, weights = tables.tabled(family)[:, is_scored], np.ones(rows, np.uint8)
    cells = cell_numbers(codes[:-1], len(weights))
    examples = np.zeros(cells.max() + 1, np.intp)
    examples[cells] = np.arange(len(weights))
    counts = np.bincount(cells * levels + codes[-1], weights, len(examples) * levels)
    counts = counts.astype(np.intp).reshape(-1, levels)
    alone = _entropy_term(counts.sum(axis=0)) - rows * math.log(rows)
    penalty = parameter_penalty(rows)
    parameters = (math.prod(float(tables.arities[u]) for u in parents) - 1) * (levels - 1)
    table = _entropy_term(counts) - _entropy_term(counts.sum(axis=1)) - alone - penalty * parameters
    inputs = np.hstack([features[u][codes[place, examples]] for place, u in enumerate(parents)])
    coefficients = inputs.shape[1] * features[child].shape[1]
    is_whole = all(features[v].shape[1] for v in family)
    if coefficients >= parameters or coefficients > _MOST_COEFFICIENTS or not is_whole:
        return _Gains(table, table)
    likelihood = _logistic_likelihood(counts, inputs, features[child], budget)
    return _Gains(table, likelihood - alone - penalty * coefficients)


def _entropy_term(counts: NDArray[np.intp]) -> float:
    seen = counts[counts > 0]
    return float(seen @ np.log(seen))


def _logistic_likelihood(
    counts: NDArray[np.intp], inputs: Matrix, outputs: Matrix, budget: Budget
) -> float:
    """The most that the counts can have if the log odds are bilinear in inputs and outputs."""
    levels, (cells, codes) = counts.shape[1], np.nonzero(counts)
    features = outputs.T if outputs.shape[1] == 1 else np.eye(levels)[1:]
    weights = counts[cells, codes].astype(float)
    size = levels - 1 + len(features) * inputs.shape[1]

    def height_at(parameters: Matrix) -> Height:
        return summed(
            Logistic(features, inputs[cells[part]].T).height(parameters, codes[part], weights[part])
            for part in budget.parts(len(cells), size)
        )

    return climb(height_at, np.zeros(size), prior=1e-6, precision=0.01).value
