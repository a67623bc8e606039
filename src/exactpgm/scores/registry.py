"""Every score, by name."""

from functools import partial

from exactpgm.budget import Budget
from exactpgm.data.table import Data
from exactpgm.scores.local_scores import Score as Name
from exactpgm.scores.local_scores import TableScore
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.score import Score


def _on(name: Name, data: Data, options: EvidenceOptions, budget: Budget) -> TableScore:
    from exactpgm.scores.family_scores import validate_score

    validate_score(source := TableScore(data, name, options.ess or 1.0))
    return source


_LISTED = (
    Score(
        "bic",
        "log-likelihood less the BIC penalty",
        partial(_on, "bic"),
        ("edge_cost", "penalty"),
        has_blocks=True,
    ),
    Score(
        "aic", "log-likelihood less the number of parameters", partial(_on, "aic"), has_blocks=True
    ),
    Score(
        "bdeu",
        "log marginal likelihood under the BDeu prior",
        partial(_on, "bdeu"),
        ("edge_cost", "ess"),
    ),
    Score(
        "k2", "log marginal likelihood under the K2 prior", partial(_on, "k2"), ties_classes=False
    ),
    Score("bge", "log marginal likelihood under the BGe prior", partial(_on, "bge")),
)
SCORES = {score.name: score for score in _LISTED}
