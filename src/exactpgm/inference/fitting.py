"""The fitted distribution of a given LWF chain graph or DAG."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block, blocks, peeled
from exactpgm.graphs.graph import Graph
from exactpgm.inference.factors.choice import Forms, fit_factor, has_textbook_form, refit
from exactpgm.inference.factors.equations import Coding
from exactpgm.inference.factors.factor import (
    Array,
    Factor,
    Values,
    all_columns,
    finite,
    levels_of,
)
from exactpgm.inference.factors.gaussian import GaussianFactor
from exactpgm.inference.imputation import completed_tables, pooled_error, roughly_filled, stacked
from exactpgm.results.fits import Coefficient


@dataclass(frozen=True)
class Distribution:
    """Factors, parents before children. If the data have gaps, they are fitted to `completed`."""

    data: Data
    factors: tuple[Factor, ...]
    completed: tuple[Table, ...] = ()

    @property
    def log_likelihood(self) -> float | None:
        """With gaps, the mean over the completed tables."""
        parts = [each.log_likelihood for each in self.factors if each.log_likelihood is not None]
        if len(parts) < len(self.factors):
            return None
        return math.fsum(parts) / (len(self.completed) or 1)

    @property
    def dimension(self) -> int:
        return sum(factor.dimension for factor in self.factors)

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """The estimates and their standard errors, except for variables that are only parents."""
        each = _pooled_coefficients if self.completed else lambda factor, _: factor.coefficients()
        given = _given(self.data)
        own = [f for f in self.factors if self.data.names[f.block.nodes[0]] not in given]
        hidden = {"(intercept)", *_terms_of_traits(self.data)} if is_contrasted(self.data) else ()
        return tuple(c for f in own for c in each(f, self.completed) if c.term not in hidden)

    def draw(self, rows: int, rng: np.random.Generator) -> Values:
        require_own_values(self.data, "a sample")
        values = Values()
        for factor in self.factors:
            factor.draw(values, rows, rng)
        return values

    def moments(self) -> tuple[Array, Array]:
        """The means and the covariance, if every factor is a Gaussian one with no groups."""
        size = len(self.data.names)
        means, matrix = np.zeros(size), np.zeros((size, size))
        for factor in self.factors:
            assert isinstance(factor, GaussianFactor)
            nodes, parents = list(factor.block.nodes), list(factor.block.parents)
            intercepts, slopes, noise = factor.regressions[()]
            means[nodes] = intercepts + slopes @ means[parents]
            across = slopes @ matrix[parents]
            across[:, nodes] = noise + across[:, parents] @ slopes.T
            matrix[nodes], matrix[:, nodes] = across, across.T
        return means, matrix


def fit_graph(
    data: Data, graph: Graph, budget: Budget, textbook: bool = False, whole: Collection[int] = ()
) -> Distribution:
    """Fit a valid graph on the data's variables.

    The components of the nodes `whole` are each one additive factor, so that any of their nodes
    can be held while the rest are drawn.
    """
    factors, tables = _first_fit(data, graph, budget, textbook, whole)
    if tables:
        together = stacked(tables)
        # A refit stops short of the maximum, and a second one makes up the rest.
        factors = [refit(refit(each, together, budget), together, budget) for each in factors]
    return Distribution(data, tuple(factors), tuple(tables))


def completions(data: Data, graph: Graph, budget: Budget) -> list[Table]:
    """Copies of a table, with its gaps filled in from the graph's model."""
    return _first_fit(data, with_given_joined(data, graph), budget, False, ())[1]


def with_given_joined(data: Data, graph: Graph, last: Collection[str] = ()) -> Graph:
    """No edges are sought among earlier values and traits, yet they are not independent.

    Those that come `last` can be set without moving the others.
    """
    given = sorted(_given(data), key=lambda name: name in last)
    if not given or any(graph.parents[name] | graph.neighbours[name] for name in given):
        return graph
    return Graph(graph.nodes, [*graph.directed, *combinations(given, 2)], graph.undirected)


def is_contrasted(data: Data) -> bool:
    return isinstance(data, Table) and data.design is not None and data.design.contrasted


def require_own_values(data: Data, purpose: str) -> None:
    if is_contrasted(data):
        raise InputError(
            f"--subject compares rows within subjects, which gives slopes but not {purpose}; use "
            "a mixed model, or take the rows as independent with --drop in place of --subject"
        )


def _given(data: Data) -> tuple[str, ...]:
    return data.given if isinstance(data, Table) else ()


def _terms_of_traits(data: Data) -> Iterator[str]:
    assert isinstance(data, Table) and data.design
    for column in data.columns:
        if column.name in data.design.traits:
            yield from (column.name, *Coding.of(column).terms)


def _first_fit(
    data: Data, graph: Graph, budget: Budget, textbook: bool, whole: Collection[int]
) -> tuple[list[Factor], list[Table]]:
    """The factors of whole data; or else a first guess at them, and the completed tables."""
    budget.report("fitting the graph")
    has_gaps = isinstance(data, Table) and any(column.missing.any() for column in data.columns)
    rng = np.random.default_rng(budget.seed)
    filled = roughly_filled(data, rng) if isinstance(data, Table) and has_gaps else data
    forms: Forms = "textbook" if textbook else "any"
    factors = [
        fit_factor(filled, block, "additive" if _is_held(block, whole) else forms, budget)
        for block in _blocks(data, graph, textbook, whole)
    ]
    if not has_gaps:
        return factors, []
    assert isinstance(data, Table) and isinstance(filled, Table)
    return factors, completed_tables(data, filled, factors, rng, budget)


def probability_tables(
    table: Table, dag: Graph, factors: Sequence[Factor] = ()
) -> dict[str, Array]:
    """Each node's probabilities, with an axis for each parent in name order and a last for itself.

    They are those of the DAG's `factors`, or else full tables. It may include constant columns.
    """
    for column in all_columns(table):
        if column.kind != "discrete":
            raise InputError(
                f"probability tables need discrete variables, and {column.name!r} is not one"
            )
    factors = factors or fit_graph(table, dag.with_nodes(table.names), Budget(), True).factors
    tables = {table.names[factor.block.nodes[0]]: factor.tabulated() for factor in factors}
    return {node: tables.get(node, np.ones(1)) for node in dag.nodes}


def _blocks(data: Data, graph: Graph, textbook: bool, whole: Collection[int]) -> list[Block]:
    found = blocks(graph, [v for v in range(len(graph.nodes)) if levels_of(data, v)])
    unfit = next((block for block in found if not has_textbook_form(data, block)), None)
    if unfit and textbook:
        names = ", ".join(repr(data.names[v]) for v in (*unfit.nodes, *unfit.parents))
        raise InputError(
            f"the textbook families cannot join {names} as the graph does: they give no discrete "
            "variable a continuous parent, and fit no mix of kinds jointly; use --objective "
            "posterior"
        )
    found = blocks(graph) if unfit else found
    for component in peeled(graph, lambda joined, inside: set(inside)) if whole else ():
        if _is_held(component, whole):
            places = [at for at, piece in enumerate(found) if piece.nodes[0] in component.nodes]
            found[places[0] : places[-1] + 1] = [component]
    return found


def _is_held(block: Block, whole: Collection[int]) -> bool:
    return len(block.nodes) > 1 and not set(whole).isdisjoint(block.nodes)


def _pooled_coefficients(factor: Factor, tables: Sequence[Table]) -> list[Coefficient]:
    """The estimates from all the completed tables, with errors that allow for the gaps."""
    pooled = list(factor.coefficients())
    refits = (refit(factor, table, Budget()).coefficients() for table in tables)
    by_label = [{each[:-2]: each[-2:] for each in own} for own in refits]
    figures = [[own.get(each[:-2], (None, None)) for each in pooled] for own in by_label]
    errors = pooled_error(*np.array(figures, float).transpose(2, 0, 1))
    return [each._replace(error=finite(e)) for each, e in zip(pooled, errors, strict=True)]
