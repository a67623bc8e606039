"""A score put on some data: all that the engines ask of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.pairwise import Pairwise
from exactpgm.scores.priors import Prior

if TYPE_CHECKING:
    from exactpgm._blocks import Model
    from exactpgm._scoring import Terms


@dataclass(frozen=True, eq=False)
class TableScore(ABC):
    """`name` is the score's in the registry, and in the checker's. Variables go by index."""

    name: str
    data: Data
    prior: Prior
    # The scores of the children that were set from outside on some rows.
    parts: Mapping[int, "TableScore"] = field(default_factory=dict, kw_only=True)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    @abstractmethod
    def plain_terms(self, variables: Sequence[int]) -> "Terms":
        """The compiled terms, without the edge cost, in which variable i is `variables[i]`."""

    def terms(self, variables: Sequence[int]) -> "Terms":
        terms = self.plain_terms(variables)
        terms.edge_cost = self.edge_cost
        return terms

    def for_child(self, child: int) -> "TableScore":
        """The score whose terms serve this child. Children that share one are scored together."""
        return self.parts.get(child, self)

    @property
    def is_curved(self) -> bool:
        """Whether families may have curves, so that equivalent graphs need not tie.

        A node that has a line has no curves: its score is that of `straightened`.
        """
        return False

    def straightened(self) -> "TableScore":
        return self

    def on_rows(
        self, rows: NDArray[np.intp], children: Sequence[int], budget: Budget
    ) -> "TableScore":
        """The score of these children, on the rows where they were not set."""
        raise InputError(f"{self.name} cannot honour --interventions; use --objective posterior")

    def memory_of_a_part(self) -> int:
        return 8 * len(self.names) * (self.data.rows + 4 * len(self.names))

    @property
    def edge_cost(self) -> float:
        return self.prior.edge

    @cached_property
    def offsets(self) -> NDArray[np.float64]:
        """What each child scores besides its terms, with any parents."""
        return np.zeros(len(self.names))

    @cached_property
    def arities(self) -> list[int]:
        """The levels of each variable whose cells are counted, and 0 for the others."""
        if isinstance(self.data, Table):
            return [len(column.levels) for column in self.data.columns]
        return [0] * len(self.names)

    @property
    def closed(self) -> frozenset[int]:
        """The variables that can have no parents but each other."""
        return frozenset()

    @cached_property
    def counted(self) -> frozenset[int]:
        return frozenset(v for v, arity in enumerate(self.arities) if arity)

    @cached_property
    def effort(self) -> list[int]:
        """For each variable, the rows that it moves when it splits a partition."""
        return [
            self.data.rows - int(np.bincount(self.codes([v])[0] + 1).max()) if arity else 0
            for v, arity in enumerate(self.arities)
        ]

    def codes(self, variables: Sequence[int]) -> NDArray[np.int32]:
        """A row of level numbers for each of these variables that is counted."""
        columns = self.data.columns if isinstance(self.data, Table) else ()
        counted = [columns[v].values for v in variables if self.arities[v]]
        return np.array(counted, np.int32).reshape(-1, self.data.rows)

    def restrictions(self) -> Restrictions:
        """What the score itself rules out or assumes, for a result's `restrictions`."""
        return {}

    def why_unfit(self, parent: int, child: int) -> str | None:
        """Why the score has no family with this arrow, if its two columns alone show that."""
        return None

    def ceiling(self) -> float | None:
        """A score that no graph passes, where one is cheap and of some use."""
        is_shared = all(self.for_child(v) is self for v in range(len(self.names)))
        return self.saturated() if is_shared else None

    def saturated(self) -> float | None:
        """The score of the complete graph, with its edges free, if no graph fits better."""
        return None

    def family(self, child: int, parents: Sequence[int]) -> float:
        """The log score of a variable given its parents, or -inf if the family is ruled out."""
        if child in self.closed and not self.closed.issuperset(parents):
            return -math.inf
        own = self.for_child(child)
        terms = own.terms([*parents, child])
        return terms.family(len(parents), list(range(len(parents)))) + float(own.offsets[child])

    def block(self, block: Block, budget: Budget) -> float:
        """The same for any factor. Raises InputError if the score has no model for it."""
        if len(block.nodes) == 1:
            return self.family(block.nodes[0], block.parents)
        cost = self.prior.block + self.edge_cost * len(block.edges())
        return self.plain_block(block, budget) - cost

    def plain_block(self, block: Block, budget: Budget) -> float:
        """The score of several nodes given their parents, without the costs of the prior."""
        raise InputError(f"{self.name} scores only graphs that are equivalent to a DAG")

    def block_parts(self, variables: Sequence[int]) -> tuple["Terms", "Model"]:
        """Unpenalised terms and a fit, for blocks among variables that are all counted, or none."""
        raise NotImplementedError

    def pairwise(self) -> Pairwise:
        """The score of undirected graphs. Raises InputError if it has no such form."""
        raise InputError(f"{self.name} scores only graphs that are equivalent to a DAG")

    def working_memory(self, threads: int, rows: int | None = None) -> int:
        """The bytes that the terms of all the variables and their cursors need, roughly."""
        rows, size, measures = rows or self.data.rows, len(self.names), self.arities.count(0)
        if measures == size:
            return 8 * size * (3 * size + 2 * min(rows, size))
        shared = 8 * size + sum(arity for arity in self.arities if arity <= 32)
        return rows * (shared + 24 * measures + threads * (64 + 16 * measures))


def total_score(source: TableScore, pieces: Sequence[Block], budget: Budget) -> float:
    return math.fsum(source.block(piece, budget) for piece in pieces)


def terms_by_child(source: TableScore) -> list["Terms"]:
    """Each child's terms of all the variables."""
    everything = range(len(source.names))
    owners = [source.for_child(child) for child in everything]
    terms = {owner: owner.terms(everything) for owner in dict.fromkeys(owners)}
    return [terms[owner] for owner in owners]


def offsets_by_child(source: TableScore) -> NDArray[np.float64]:
    return np.array([source.for_child(v).offsets[v] for v in range(len(source.names))])
