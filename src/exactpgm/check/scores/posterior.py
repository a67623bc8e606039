"""The posterior score from its definition, on the encoded table (docs/methods/posterior.md)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.check.scores import counts
from exactpgm.check.scores.covariances import least_log_determinant
from exactpgm.check.scores.curves import curve_gain
from exactpgm.check.scores.textbook import Kept
from exactpgm.data.lazy_rows import parts_of
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block

if TYPE_CHECKING:
    from exactpgm.scores.posterior.encoding import Encoding
    from exactpgm.scores.posterior.score import Posterior


# For each cell of all the tabled columns: one of its rows, its count and the features' sums.
_Tally = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]
_tallies: "WeakKeyDictionary[Encoding, _Tally]" = WeakKeyDictionary()
_NO_TALLY: _Tally = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)


def charges(table: "Encoding", columns: int) -> tuple[float, float]:
    """For a parameter, and for an edge besides its parameters and its prior."""
    penalty = max(1.0, math.log(table.rows) / 5)
    of_an_edge = max(0.0, math.log(table.rows) / 2 - penalty)
    of_an_edge += table.coarseness * math.log(table.rows) + table.curvedness * math.log(columns)
    return penalty, of_an_edge + max(0, 100 - table.rows) / (10 * table.rows) * math.log(columns)


def score(source: "Posterior", piece: Block, kept: Kept, budget: Budget) -> float:
    table = source.encoding if kept is None else _kept_part(source.encoding, piece, kept)
    penalty, of_an_edge = charges(table, len(source.names))
    charge = of_an_edge * len(piece.edges())
    variables = [*piece.nodes, *piece.parents]
    if len(piece.nodes) == 1:
        joint = _saturated(table, variables, penalty)
        if joint == -math.inf:
            return joint
        bends = curve_gain(table.curves, piece.nodes[0], piece.parents) if table.curves else 0
        return joint - _saturated(table, piece.parents, penalty) - charge + bends
    codes = {v: own for v in variables if (own := table.codes[v]) is not None}
    if len(codes) == len(variables):
        levels = {v: int(own.max()) + 1 for v, own in codes.items()}
        alone = sum(counts.entropy_term([codes[v]], table.rows) for v in piece.nodes)
        parameters = counts.dimension(piece, levels) - sum(levels[v] - 1 for v in piece.nodes)
        parameters += np.mean(
            [float(own.max()) ** 3 for own in table.codes if own is not None]
        ).item()
        return counts.likelihood(codes, piece, budget) - alone - penalty * parameters - charge
    if codes:
        names = ", ".join(repr(source.data.names[v]) for v in sorted(variables))
        raise InputError(
            f"the graph needs a joint fit of {names}, and that is made only if all of them have "
            "full tables or none has"
        )
    owners = np.array([v for v in variables for _ in range(table.widths[v])])
    cliques = [
        np.flatnonzero(np.isin(owners, own)).tolist() for own in (piece.parents, *piece.cliques)
    ]
    features, given = features_of(table, variables), features_of(table, piece.parents)
    root = np.asarray(np.linalg.cholesky(table.matrix[np.ix_(features, features)]).T, float)
    fitted = least_log_determinant(root, cliques, budget)
    if fitted == -math.inf:
        return fitted
    gain = np.linalg.slogdet(table.matrix[np.ix_(given, given)])[1] - fitted
    parameters = sum(table.widths[u] * table.widths[v] for u, v in piece.edges())
    return float(table.rows / 2 * gain - penalty * parameters - charge)


def _kept_part(table: "Encoding", piece: Block, kept: NDArray[np.bool_]) -> "Encoding":
    """The piece's variables on these rows, each standardised afresh."""
    variables = sorted([*piece.nodes, *piece.parents])
    features, rows = features_of(table, variables), int(kept.sum())
    whole = table.values[:, features]
    values = whole[kept] - whole[kept].mean(axis=0)
    noise = table.matrix[np.ix_(features, features)] - whole.T @ whole / table.rows
    covariance = values.T @ values / rows + noise
    widths = tuple(width * (v in variables) for v, width in enumerate(table.widths))
    owners, whitening = np.repeat(np.arange(len(widths)), widths), np.zeros_like(covariance)
    for own in (np.ix_(owners == v, owners == v) for v in variables):
        variances, axes = np.linalg.eigh(covariance[own])
        whitening[own] = axes / np.sqrt(variances)
    codes = tuple(
        np.unique(own[kept], return_inverse=True)[1].astype(np.int32)
        if own is not None and v in variables
        else None
        for v, own in enumerate(table.codes)
    )
    matrix = whitening.T @ covariance @ whitening
    return replace(
        table, rows=rows, widths=widths, matrix=matrix, values=values @ whitening, codes=codes
    )


def features_of(table: "Encoding", variables: Sequence[int]) -> list[int]:
    return [table.starts[v] + x for v in variables for x in range(table.widths[v])]


def _tally(table: "Encoding") -> _Tally:
    """One pass over the rows serves every family."""
    if table not in _tallies:
        columns = [own for own in table.codes if own is not None]
        groups = counts.cells_of(columns, len(columns[0]))
        sizes = np.bincount(groups)
        examples, sums = np.empty_like(sizes), np.zeros((len(table.matrix), len(sizes)))
        examples[groups] = np.arange(len(groups))
        for part in parts_of(table.values) if len(sums) else ():
            for total, line in zip(sums, table.values[part].T, strict=True):
                np.add.at(total, groups[part], line)
        _tallies[table] = examples, sizes, sums
    return _tallies[table]


def _entropy(sizes: NDArray[Any]) -> float:
    seen = sizes[sizes > 0]
    return float(seen @ np.log(seen / seen.sum()))


def _saturated(table: "Encoding", variables: Sequence[int], penalty: float) -> float:
    """What the variables gain by all being joined, less the penalty for the parameters."""
    rows, features = table.rows, features_of(table, variables)
    tabled = [own for v in variables if (own := table.codes[v]) is not None]
    examples, sizes, sums = _tally(table) if tabled else _NO_TALLY
    columns = [own[examples] for own in tabled]
    levels = [float(own.max()) + 1 for own in columns]
    cells, size = math.prod(levels), len(features)
    if size and size + cells - 1 > max(3, rows // 4 + 1):
        return -math.inf
    gain, covariance = 0.0, table.matrix[np.ix_(features, features)]
    if columns:
        groups = counts.cells_of(columns, len(sizes))
        joint = np.bincount(groups, sizes)
        gain = _entropy(joint) - sum(_entropy(np.bincount(own, sizes)) for own in columns)
    if columns and features:
        means = np.array([np.bincount(groups, sums[x]) for x in features]) / joint
        covariance = covariance - (means * joint / rows) @ means.T
    pairs = (size**2 - sum(table.widths[v] ** 2 for v in variables)) / 2
    parameters = pairs + (size + 1) * (cells - 1) - sum(own - 1 for own in levels)
    return float(gain - rows / 2 * np.linalg.slogdet(covariance)[1] - penalty * parameters)
