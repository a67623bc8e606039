"""BDeu and K2: marginal likelihoods of discrete tables under Dirichlet priors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.priors import Prior
from exactpgm.scores.table_score import TableScore


@dataclass(frozen=True, eq=False)
class Dirichlet(TableScore):
    """`ess` matters to BDeu alone."""

    ess: float

    def plain_terms(self, variables: Sequence[int]) -> _scoring.Terms:
        formula = _scoring.Formula[self.name.upper()]
        arities = [self.arities[v] for v in variables]
        return _scoring.discrete_terms(self.codes(variables), arities, formula, self.ess)

    def on_rows(self, rows: NDArray[np.intp], children: Sequence[int], _: Budget) -> "Dirichlet":
        assert isinstance(self.data, Table)
        return replace(self, data=self.data.on_rows(rows))


def build(name: str, data: Data, prior: Prior, options: EvidenceOptions, _: Budget) -> Dirichlet:
    return Dirichlet(name, data, prior, options.ess or 1.0)
