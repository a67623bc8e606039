"""Likelihood ratios and Bayes factors for statements that involve a discrete variable.

The conditioning set's discrete variables cut the rows into strata, and cpp/independence/ fits a
contingency table, a linear regression or a logistic one in each.
"""

from typing import NamedTuple

import numpy as np

from exactpgm._independence import Dirichlet, Sample
from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.errors import InputError
from exactpgm.evidence.gaussian import standardised
from exactpgm.evidence.triples import Floats, Triples, as_bits

# The product of two columns' levels, which is about the size of their logistic regression.
MOST_LOGISTIC_CELLS = 2500


class Ratios(NamedTuple):
    """Likelihood ratios, as they are and as corrected for small cells, and BIC's penalty."""

    statistic: Floats
    degrees: Floats
    corrected_statistic: Floats
    corrected_degrees: Floats
    penalty: Floats


class Stratified:
    """A table's compiled copy. `levels` is 0 for a continuous column."""

    def __init__(self, table: Table, budget: Budget) -> None:
        self._budget = budget
        self.levels = np.array([len(column.levels) for column in table.columns])
        first, second = np.argsort(-self.levels, kind="stable")[:2]
        cells = int(self.levels[first] * self.levels[second])
        widest = f"{table.names[first]!r} and {table.names[second]!r}"
        if cells > MOST_LOGISTIC_CELLS and not self.levels.all():
            raise InputError(
                f"{widest} have {cells:,} combinations of levels, and at most "
                f"{MOST_LOGISTIC_CELLS:,} can be tested given a continuous column; merge rare "
                "levels, or leave one out with --drop"
            )
        budget.require_memory(
            (4 * cells + 16 * table.rows * min(len(self.levels), 20)) * budget.threads,
            f"counting the rows by {widest} and the other columns",
            "use fewer --threads, or leave columns out with --drop",
        )
        self._sample = Sample(table.rows)
        self._dirichlets: dict[float, Dirichlet] = {}
        for column in table.columns:
            if column.kind == "discrete":
                gaps = bool((column.values < 0).any())
                self._sample.add_discrete(column.values, len(column.levels), gaps)
            else:
                gaps = bool(np.isnan(column.values).any())
                self._sample.add_continuous(standardised(column.values), gaps)

    def ratios(self, triples: Triples) -> Ratios:
        sums = np.empty((len(triples.x), len(Ratios._fields)))
        self._sample.ratios(*triples, sums, self._budget.threads, self._poll)
        return Ratios(*sums.T)

    def log_factors(self, triples: Triples, ess: float) -> Floats:
        """Log Bayes factors for independence: BDeu's if all variables are discrete, else BIC's."""
        factors = np.empty(len(triples.x))
        discrete = triples.within(self.levels > 0)
        if discrete.any():
            x, y, given = triples.select(discrete)
            exact = np.empty(len(x))
            if ess not in self._dirichlets:
                self._dirichlets[ess] = Dirichlet(self._sample, ess)
            self._dirichlets[ess].log_factors(x, y, as_bits(given), exact, self._poll)
            factors[discrete] = exact
        if not discrete.all():
            ratios = self.ratios(triples.select(~discrete))
            factors[~discrete] = (ratios.penalty - ratios.corrected_statistic) / 2
        return factors

    def _poll(self, *_: object) -> bool:
        """Raising from here stops the workers, so no unfinished result is ever read."""
        self._budget.check()
        return False
