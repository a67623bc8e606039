"""The covariance of a regression's parameters, whatever the variances and the ties in a cluster."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Design, Sampling, Table

_Array = NDArray[np.float64]
_Rows = NDArray[np.intp]
# Of some rows: each one's scores, on the last axis, and their information. Any first axis of the
# scores is over regressions that share the information.
Derivatives = Callable[[_Rows], tuple[_Array, _Array]]
# So many steps take about a second. No other cluster then has over 0.2% of the rows.
_LEFT_OUT_EXACTLY = 500


def clusters_of(table: Table) -> _Rows | None:
    """Groups of the rows that are independent of each other, or None if each row is."""
    if table.design and table.places is not None:
        clusters = clusters_in(table.design)
        return (
            None if clusters is None else np.unique(clusters[table.places], return_inverse=True)[1]
        )
    return table.sampling.clusters


def sampling_in(table: Table) -> Sampling:
    """Its weights and its clusters, whatever design gives those."""
    return Sampling(clusters_of(table), table.sampling.weights)


def clusters_in(design: Design) -> _Rows | None:
    """The subjects; or if that gives more, long stretches of time, which are nearly independent."""
    subjects = design.subjects
    if not design.timing:
        return subjects
    moments = np.unique(design.timing.moments, return_inverse=True)[1]
    count = round(math.sqrt(moments.max() + 1))
    if subjects is not None and count <= subjects.max() + 1:
        return subjects
    return np.asarray(moments * max(count, 2) // (moments.max() + 1))


def left_out(design: _Array, slopes: _Array, bends: _Array, inverse: _Array) -> _Array:
    """HC3: each row's derivative by its location, as if the row were left out of the fit.

    `bends` are the second derivatives with the sign turned, and `inverse` is the information's.
    """
    room = 1 - bends * np.einsum("ij,ij->j", inverse @ design, design)
    # A row that is fitted exactly says nothing of its own variance.
    return np.where(room < 1e-6, np.sqrt(bends), slopes / room.clip(1e-6))


def jackknife(
    derivatives: Derivatives,
    information: _Array,
    clusters: _Rows,
    budget: Budget,
    moves: _Array | None = None,
) -> _Array:
    """CR3: the spread of the estimates, as each cluster is left out. It holds for few clusters.

    A cluster may be one row. The degrees of freedom are one fewer than the clusters. `moves` holds
    what each cluster adds to the estimates by another way.
    """
    information = information + np.diag(1e-9 * information.diagonal() + 1e-30)
    changes = _changes(derivatives, information, clusters, budget)
    if moves is not None:  # The largest cluster comes first.
        changes = iter(
            [np.vstack([*changes]) + moves[np.argsort(-np.bincount(clusters), kind="stable")]]
        )
    total = sum(own.T @ own for own in changes)
    return np.asarray(total * (1 - 1 / (clusters.max() + 1)))


def _changes(
    derivatives: Derivatives, information: _Array, clusters: _Rows, budget: Budget
) -> Iterator[_Array]:
    """One Newton step for each cluster. Small ones are taken to have the mean leverage."""
    sizes, width = np.bincount(clusters), len(information)
    order = np.lexsort((clusters, -sizes[clusters]))
    starts = np.append(0, -np.sort(-sizes).cumsum())
    large = min(len(sizes), _LEFT_OUT_EXACTLY)
    if len(sizes) > large:  # Clusters of one size are treated alike.
        large = int(np.count_nonzero(sizes > starts[large + 1] - starts[large]))
    for members in np.split(order, starts[1 : large + 1])[:large]:
        scores, rest = np.zeros(1), information
        for part in budget.parts(len(members), width):
            own = derivatives(members[part])
            scores, rest = scores + own[0].sum(axis=-1), rest - own[1]
        yield np.asarray(np.linalg.solve(rest, scores.T).T.reshape(1, -1))
    if large == len(sizes):
        return
    starts, inverse = starts[large:], np.linalg.inv(information)
    inverse /= 1 - max(width / len(clusters), 1 / len(sizes))
    for part in budget.parts(len(starts) - 1, width * int(np.diff(starts[:2]).sum())):
        ends = starts[part.start : part.stop + 1]
        each = derivatives(order[ends[0] : ends[-1]])[0]
        yield (
            (inverse @ np.add.reduceat(each, ends[:-1] - ends[0], -1)).reshape(-1, len(ends) - 1).T
        )
