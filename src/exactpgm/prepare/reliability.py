"""How far the features' correlations can be taken at face value."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import mapped, summed
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.features import scale
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.posterior.encoding import Encoding, parameter_penalty, threshold

_LUMPINESS, _BEYOND_DOUBT = 2.5, 3
# The least excess kurtosis that a partner is given.
_LIGHT = 0.01
# With fewer rows, what rounding leaves of a dependence is lost in the noise.
_ROWS_TO_SEE_ROUNDING = 400


def without_rounding(
    encoding: Encoding, lost: Matrix, may_restore: bool, budget: Budget
) -> Encoding:
    """`lost` is the share of each variable's variance that its ordered levels would round away.

    If the levels only report a finer quantity, they do not screen its neighbours off from each
    other. Restoring the variance does. It is restored if the network is then sparser.
    """
    candidates = {0.0: encoding}
    if (
        may_restore
        and not encoding.is_wide
        and lost.any()
        and encoding.rows >= _ROWS_TO_SEE_ROUNDING
    ):
        budget.require_memory(6 * encoding.matrix.nbytes, "comparing scales", MEMORY_ADVICE)
        by_feature = np.repeat(lost, encoding.widths)
        for share in (0.5, 1.0):
            budget.check()
            with suppress(np.linalg.LinAlgError):
                np.linalg.cholesky(encoding.matrix - np.diag(1.25 * share * by_feature))
                candidates[share] = _scaled(encoding, 1 / np.sqrt(1 - share * by_feature))
    share = 0.0
    if len(candidates) > 1:
        edges = {share: sum(map(len, own.pilot(budget))) for share, own in candidates.items()}
        share = min(edges, key=edges.__getitem__)
    return replace(candidates[share], coarseness=float(lost.mean()) * (1.5 + 3 * share))


def without_coincidences(encoding: Encoding, budget: Budget) -> Encoding:
    """Two columns of rare events correlate highly if one of each falls in the same row.

    Bennett's inequality says how likely that is, from the kurtoses. Where only a Gaussian tail
    would make it an edge, the rarer column is trusted less, by as much as it takes.
    """
    rows, widths = encoding.rows, np.array(encoding.widths)
    used = np.flatnonzero(widths)
    starts, widths = np.array(encoding.starts)[used], widths[used]

    def fourth_powers(part: slice) -> Matrix:
        lengths = encoding.values[part] ** 2
        if len(starts) < lengths.shape[1]:
            lengths = np.array([own.sum(axis=0) for own in np.split(lengths.T, starts[1:])]).T
        return np.asarray(np.einsum("ij,ij->j", lengths, lengths))

    excess = summed(fourth_powers, encoding.values, len(used), budget) / rows
    excess -= widths * (widths + 2)
    least = threshold(rows, len(encoding.widths))
    heavy, trust = np.flatnonzero(excess > 1), np.ones(len(used))
    for place in heavy:
        others = np.delete(np.arange(len(used)), place)
        own = encoding.matrix[starts[place] : starts[place] + widths[place]]
        squares = np.add.reduceat((own**2).sum(axis=0), starts)[others].clip(1e-12, 1 - 1e-12)
        jump = excess[place] * excess[others].clip(_LIGHT)
        x = np.sqrt(jump * squares)
        sure = rows * ((1 + x) * np.log1p(x) - x) / jump
        # A tail of a few large jumps lacks the factor that thins a Gaussian one.
        sure = np.maximum(sure - _LUMPINESS * np.minimum(x, 1), 0)
        penalty = least + parameter_penalty(rows) * (widths[place] * widths[others] - 1)
        if (sure > _BEYOND_DOUBT * penalty).any():
            continue  # Doubting the column would erase a relation that is no coincidence.
        is_chance = (sure < penalty) & (-rows / 2 * np.log1p(-squares) > penalty - 1)
        is_chance &= (excess[others] > 1) & (excess[others] <= excess[place])
        trust[place] = np.sqrt(-np.expm1(-sure / rows) / squares)[is_chance].min(initial=1)
    return _scaled(encoding, np.repeat(trust, widths))


def _scaled(encoding: Encoding, scales: Matrix) -> Encoding:
    """With the correlations between variables scaled, by a factor for each end."""
    if (scales == 1).all():
        return encoding
    if encoding.is_wide:
        return encoding.with_wide_values(np.asarray(encoding.values) * scales)
    scale(matrix := encoding.matrix.copy(), scales)
    return replace(encoding, matrix=matrix, values=mapped(encoding.values, lambda v: v * scales))
