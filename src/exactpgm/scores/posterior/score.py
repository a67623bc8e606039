"""The posterior score of an encoded table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.table import Column, Covariance, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.gaussian import saturated_gain
from exactpgm.scores.gaussian_blocks import fit_gaussian
from exactpgm.scores.log_linear import fit_log_linear, log_linear_dimension
from exactpgm.scores.pairwise import Pairwise
from exactpgm.scores.posterior.encoding import Encoding, edge_penalty, parameter_penalty
from exactpgm.scores.table_score import TableScore

if TYPE_CHECKING:
    from exactpgm._blocks import Model


@dataclass(frozen=True, eq=False)
class Posterior(TableScore):
    encoding: Encoding

    @property
    def parameter_cost(self) -> float:
        return parameter_penalty(self.encoding.rows)

    @property
    def edge_cost(self) -> float:
        own = self.encoding
        penalty = edge_penalty(own.rows, len(self.names), own.coarseness, own.curvedness)
        return self.prior.edge + penalty

    @cached_property
    def arities(self) -> list[int]:
        return self.encoding.arities

    @property
    def is_curved(self) -> bool:
        return self.encoding.curves is not None

    def straightened(self) -> "Posterior":
        if not self.is_curved:
            return self
        parts = {child: own.straightened() for child, own in self.parts.items()}
        return replace(
            self, encoding=replace(self.encoding, curves=None, lacks_curves=True), parts=parts
        )

    def plain_terms(self, variables: Sequence[int]) -> _scoring.Terms:
        return self.encoding.terms(variables, self.parameter_cost)

    def on_rows(self, rows: NDArray[np.intp], children: Sequence[int], _: Budget) -> "Posterior":
        return replace(self, encoding=self.encoding.on_rows(rows))

    def working_memory(self, threads: int, rows: int | None = None) -> int:
        return super().working_memory(
            threads, len(self.encoding.cells.counts) if self.counted else rows
        )

    def memory_of_a_part(self) -> int:
        rows = self.data.rows if self.counted else 0
        return 8 * (
            rows * (len(self.encoding.matrix) + len(self.counted)) + 3 * self.encoding.matrix.size
        )

    @cached_property
    def offsets(self) -> NDArray[np.float64]:
        """A variable with no parents scores 0."""
        alone = (
            self.plain_terms([v]).family(0, []) if own else 0 for v, own in enumerate(self.arities)
        )
        return -np.fromiter(alone, float)

    def plain_block(self, block: Block, budget: Budget) -> float:
        encoding, rows, variables = (
            self.encoding,
            self.encoding.rows,
            (*block.nodes, *block.parents),
        )
        if all(self.arities[v] for v in variables):
            likelihood = fit_log_linear(self._tables, block, budget).log_likelihood
            dimension = log_linear_dimension(self._tables, block) + self._interaction
            return (
                likelihood
                - self.parameter_cost * dimension
                + float(self.offsets[list(block.nodes)].sum())
            )
        if any(self.arities[v] for v in variables):
            raise InputError("a block cannot mix tabled variables with others")
        place = {x: place for place, x in enumerate(encoding.features(variables))}
        nodes, parents, *cliques = (
            tuple(place[x] for x in encoding.features(own))
            for own in (block.nodes, block.parents, *block.cliques)
        )
        names = tuple(self.names[v] for v in variables for _ in range(encoding.widths[v]))
        features = Covariance(names, encoding.among(variables) * rows / (rows - 1), rows)
        fitted = fit_gaussian(features, Block(nodes, parents, tuple(cliques)), budget)
        if fitted is None:
            return -math.inf
        alone = -rows / 2 * len(nodes) * (math.log(2 * math.pi) + 1)
        dimension = sum(encoding.widths[u] * encoding.widths[v] for u, v in block.edges())
        return fitted.log_likelihood - alone - self.parameter_cost * dimension

    @cached_property
    def _interaction(self) -> float:
        """The parameters of a typical interaction of three tabled columns.

        A block pays for them too, or it would beat a DAG only by leaving them out.
        """
        return fmean((arity - 1) ** 3 for arity in self.arities if arity)

    @cached_property
    def _tables(self) -> Table:
        columns = (
            Column(name, "discrete", np.empty(0) if codes is None else codes, ("",) * levels)
            for name, codes, levels in zip(
                self.names, self.encoding.codes, self.arities, strict=True
            )
        )
        return Table(tuple(columns), self.data.rows)

    def block_parts(self, variables: Sequence[int]) -> tuple[_scoring.Terms, "Model"]:
        from exactpgm import _blocks

        encoding, terms = self.encoding, self.encoding.straight_terms(variables, 0)
        if self.arities[variables[0]]:
            arities = [self.arities[v] for v in variables]
            model = _blocks.log_linear_model(
                encoding.tabled(variables), arities, self.parameter_cost
            )
            model.block_cost += self.parameter_cost * self._interaction
            return terms, model
        widths = [encoding.widths[v] for v in variables]
        return terms, _blocks.gaussian_model(
            encoding.among(variables), widths, encoding.rows, self.parameter_cost, 0
        )

    def pairwise(self) -> Pairwise:
        if self.counted:
            raise InputError("full tables have no pairwise form")
        own = self.encoding
        return Pairwise(
            own.matrix, own.widths, own.rows, self.parameter_cost, self.edge_cost, 0, own.most_width
        )

    def restrictions(self) -> Restrictions:
        columns = self.data.columns if isinstance(self.data, Table) else ()
        lacking = sum(int(column.missing.sum()) for column in columns)
        limits: Restrictions = {"filled_values": lacking} if lacking else {}
        if self.encoding.rows < self.data.rows:
            limits["effective_rows"] = self.encoding.rows
        if self.encoding.cut_off:
            limits["cut_off"] = list(self.encoding.cut_off)
        if self.encoding.factor_count:
            limits["hidden_factors"] = self.encoding.factor_count
        if self.encoding.lacks_curves:
            limits["no_curves"] = True
        return limits

    def saturated(self) -> float | None:
        own = self.encoding
        if self.counted or own.is_wide or (most := saturated_gain(own.matrix, own.rows)) is None:
            return None
        if own.curves:
            most += sum(offer.most_gain() for offer in own.curves.offers.values())
        return most if math.isfinite(most) else None


build = Posterior
