"""The columns that enter as they stand, and would fit a network with curves better by ranks."""

from collections.abc import Sequence

import numpy as np

from exactpgm.budget import Budget
from exactpgm.prepare.densities import Measured, coefficients
from exactpgm.prepare.family_terms import CURVE_DEGREES, FamilyTerms, Rows
from exactpgm.prepare.features import normal_scores
from exactpgm.prepare.forms import Columns, Form
from exactpgm.prepare.splines import FARTHEST, Spline
from exactpgm.prepare.transforms import has_light_tails
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents
from exactpgm.scores.posterior.curves import Term

# The log-likelihood by which ranks must fit better.
_LEAD = 3


def better_ranked(
    columns: Columns,
    sample: FamilyTerms,
    rows: Rows,
    network: Parents,
    kept: Sequence[Sequence[Term]],
    budget: Budget,
) -> dict[int, tuple[Form, Matrix]]:
    """With their new features. `sample` is on these `rows`, and `kept` has each family's terms."""
    found: dict[int, tuple[Form, Matrix]] = {}
    for v, plain in columns.plain.items():
        # Heavy tails are kept only if they are straight in some neighbour, which ranks undo.
        if not (kept[v] and columns.forms[v] == "plain" and has_light_tails(plain)):
            continue
        budget.check()
        ranked = normal_scores(plain)
        used = np.arange(sample.count)[sample.scored_rows(v)]
        used = used[~np.isnan(plain[rows][used])]
        design = sample.design(network[v], kept[v])[used]
        now, then = (Measured(own[rows][used]).gain([design.T]) for own in (plain, ranked))
        lost = _lost_by_children(sample, v, ranked[rows], network, kept)
        if (then - now) * len(used) > _LEAD + lost:
            found[v] = "ranks", ranked
    return found


def _lost_by_children(
    sample: FamilyTerms, v: int, line: Matrix, network: Parents, kept: Sequence[Sequence[Term]]
) -> float:
    """The log-likelihood lost if this line, and a curve of it, stand for the variable's own."""
    line, lost = np.nan_to_num(line), 0.0
    held = line.clip(-FARTHEST, FARTHEST)
    own = sample.design([v], (Term(v, v, degree) for degree in CURVE_DEGREES))[:, 1:]
    other = np.column_stack([line, Spline.of(held, own.shape[1] - 1)(held)])
    for child, parents in enumerate(network):
        if v in parents:
            terms = (term for term in kept[child] if term.parents != {v})
            rest, rows = sample.design(set(parents) - {v}, terms), sample.scored_rows(child)
            heights = sample.line(child)[rows]
            designs = (np.hstack([rest, curve])[rows] for curve in (own, other))
            now, then = ((heights - x @ coefficients(x, heights)).var(axis=0) for x in designs)
            lost += len(heights) / 2 * float(np.log((then + 1e-12) / (now + 1e-12)).sum())
    return max(lost, 0)
