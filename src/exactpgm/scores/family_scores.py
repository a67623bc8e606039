"""The score of one family, straight from its definition.

This is the checker's scorer. It shares no code with the compiled one, and works from the rows
where that one works from sums of products. docs/methods/scores.md gives the formulas.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.collinearity import fixed_in_some_level
from exactpgm.data.table import Column, Covariance, Data, Kind, Table
from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import quoted
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.local_scores import TableScore

# A variable counts as determined when others leave less than this share of its variance.
DETERMINED = 1e-12
_Matrix = NDArray[np.float64]
_SUITED = {
    "discrete": ("bic", "aic", "bdeu", "k2"),
    "continuous": ("bic", "aic", "bge"),
    "mixed": ("bic", "aic"),
}


def kinds_of(data: Data) -> list[Kind]:
    if isinstance(data, Covariance):
        return ["continuous"] * len(data.names)
    return [column.kind for column in data.columns]


def validate_score(source: TableScore) -> None:
    """Refuse a score that does not suit the columns, or a table that cannot support it."""
    data, kinds = source.data, kinds_of(source.data)
    if not kinds:
        return
    table_kind = kinds[0] if len(set(kinds)) == 1 else "mixed"
    if source.score not in _SUITED[table_kind]:
        needed = "continuous" if source.score == "bge" else "discrete"
        name, kind = next(pair for pair in zip(data.names, kinds, strict=True) if pair[1] != needed)
        raise InputError(
            f"{source.score} needs {needed} columns, and {name!r} is {kind}; use --objective "
            f"{' or '.join(_SUITED[table_kind])}, or --{needed} for a column that was misread"
        )
    fewest = 3 if "continuous" in kinds else 2
    if data.rows < fewest:
        raise InputError(f"too few rows: {source.score} needs {fewest}, and there are {data.rows}")
    for column in data.columns if isinstance(data, Table) else ():
        if (column.values < 0 if column.kind == "discrete" else np.isnan(column.values)).any():
            raise InputError(
                f"scores need complete rows, and {column.name!r} has gaps; use --missing rows"
            )


def score_restrictions(source: TableScore) -> Restrictions:
    """What the score itself rules out, for a result's `restrictions`."""
    if not isinstance(source.data, Table) or len(set(kinds_of(source.data))) < 2:
        return {}
    unfit = [f"{quoted(a)} -> {quoted(b)}" for a, b in fixed_in_some_level(source.data)]
    restrictions: Restrictions = {"no_continuous_to_discrete": True}
    return {**restrictions, "unfit_arrows": unfit} if unfit else restrictions


def parameter_price(source: TableScore) -> float:
    """What BIC or AIC charges for one parameter."""
    return 1.0 if source.score == "aic" else math.log(source.data.rows) / 2


def family_score(source: TableScore, child: int, parents: Sequence[int]) -> float:
    """The log score of a variable given its parents, or -inf if the family is ruled out."""
    data, family = source.data, [*parents, child]
    if source.score == "bge":
        moments = covariance_of(data, family)
        spreads = np.sqrt(moments.diagonal())
        scatter = (data.rows - 1) * moments / np.outer(spreads, spreads)
        return bge_marginal(scatter, data.rows) - bge_marginal(scatter[:-1, :-1], data.rows)
    if isinstance(data, Table) and source.score in ("bdeu", "k2"):
        return _dirichlet_score(source, data.columns[child], [data.columns[u] for u in parents])
    log_likelihood, dimension = family_likelihood(data, child, parents)
    return log_likelihood - parameter_price(source) * dimension


def family_likelihood(data: Data, child: int, parents: Sequence[int]) -> tuple[float, float]:
    """The maximum log-likelihood of a variable given its parents, and the number of parameters."""
    if isinstance(data, Covariance):
        return _covariance_likelihood(data, [*parents, child]), len(parents) + 2
    column = data.columns[child]
    factors = [data.columns[u] for u in parents if data.columns[u].kind == "discrete"]
    measures = [data.columns[u] for u in parents if data.columns[u].kind == "continuous"]
    cells = cell_numbers(factors, data.rows)
    if column.kind == "continuous":
        dimension = _configurations(factors) * (len(measures) + 2)
        return _regression_likelihood([*measures, column], cells), dimension
    dimension = _configurations(factors) * (len(column.levels) - 1)
    if measures:
        return -math.inf, dimension
    joint, margin = np.bincount(_refined(cells, column)), np.bincount(cells)
    return float(joint @ np.log(joint) - margin @ np.log(margin)), dimension


def covariance_of(data: Data, variables: Sequence[int]) -> _Matrix:
    """The sample covariance of continuous variables, with the divisor rows - 1."""
    if isinstance(data, Covariance):
        return data.matrix[np.ix_(variables, variables)]
    return np.atleast_2d(np.cov([data.columns[v].values for v in variables]))


def cell_numbers(columns: Sequence[Column], rows: int) -> NDArray[np.int64]:
    """Each row's configuration of discrete columns, numbered from 0 among those that occur."""
    cells = np.zeros(rows, np.int64)
    for column in columns:
        cells = _refined(cells, column)
    return cells


def bge_marginal(scatter: _Matrix, rows: int) -> float:
    """The log marginal likelihood of variables with these centred sums of products."""
    size = len(scatter)
    freedom = size + 2
    gammas = sum(
        math.lgamma((rows + freedom - i) / 2) - math.lgamma((freedom - i) / 2) for i in range(size)
    )
    log_determinant = float(np.linalg.slogdet(scatter + np.eye(size) / 2)[1])
    constants = math.log(rows + 1) + rows * math.log(math.pi) + freedom * math.log(2)
    return gammas - size / 2 * constants - (rows + freedom) / 2 * log_determinant


def _refined(cells: NDArray[np.int64], column: Column) -> NDArray[np.int64]:
    return np.unique(cells * len(column.levels) + column.values, return_inverse=True)[1]


def _configurations(columns: Sequence[Column]) -> float:
    return math.prod(float(len(column.levels)) for column in columns)


def _dirichlet_score(source: TableScore, child: Column, parents: Sequence[Column]) -> float:
    def log_rising(cells: NDArray[np.int64], prior: float) -> float:
        sizes, repeats = np.unique(np.bincount(cells), return_counts=True)
        products = np.log(prior + np.arange(sizes[-1], dtype=np.longdouble)).cumsum()
        return float(products[sizes - 1] @ repeats)

    prior = 1.0 if source.score == "k2" else source.ess / _configurations([*parents, child])
    if prior == 0:
        return -math.inf
    cells = cell_numbers(parents, source.data.rows)
    return log_rising(_refined(cells, child), prior) - log_rising(cells, prior * len(child.levels))


def _regression_likelihood(family: Sequence[Column], cells: NDArray[np.int64]) -> float:
    """One regression of the last column on the others in each cell."""
    values = np.column_stack([column.values for column in family])
    spreads = values.std(axis=0)
    ordered = ((values - values.mean(axis=0)) / spreads)[np.argsort(cells, kind="stable")]
    total = -len(values) * math.log(spreads[-1])
    for block in np.split(ordered, np.bincount(cells).cumsum()[:-1]):
        if len(block) <= len(family):
            return -math.inf
        root = np.asarray(np.linalg.qr(block - block.mean(axis=0), mode="r")) / math.sqrt(
            len(block)
        )
        if _has_determined(root):
            return -math.inf
        total += _normal_likelihood(root[-1, -1] ** 2, len(block))
    return total


def _covariance_likelihood(data: Covariance, family: Sequence[int]) -> float:
    moments = covariance_of(data, family)
    try:
        root = np.linalg.cholesky(moments).T
    except np.linalg.LinAlgError:
        return -math.inf
    if data.rows <= len(family) or _has_determined(root / np.sqrt(moments.diagonal())):
        return -math.inf
    return _normal_likelihood(root[-1, -1] ** 2 * (data.rows - 1) / data.rows, data.rows)


def _has_determined(root: _Matrix) -> bool:
    """Whether all the others determine some variable, given a triangular root of the covariance."""
    if abs(root.diagonal()).min() ** 2 < DETERMINED:
        return True
    return bool((np.linalg.inv(root) ** 2).sum(axis=1).max() > 1 / DETERMINED)


def _normal_likelihood(variance: float, rows: int) -> float:
    return -rows / 2 * (math.log(2 * math.pi * variance) + 1)
