"""What a score is: the data that it suits, and how it is put on them."""

from collections.abc import Callable
from dataclasses import dataclass

from exactpgm.budget import Budget
from exactpgm.data.table import Data
from exactpgm.scores.local_scores import TableScore
from exactpgm.scores.options import EvidenceOptions


@dataclass(frozen=True)
class Score:
    """`on` raises InputError for data that the score does not suit."""

    name: str
    meaning: str
    on: Callable[[Data, EvidenceOptions, Budget], TableScore]
    # The options of the evidence that bear on it.
    options: tuple[str, ...] = ("edge_cost",)
    # Whether it scores chain graphs that no DAG matches.
    has_blocks: bool = False
    # Whether equivalent graphs have one score.
    ties_classes: bool = True
