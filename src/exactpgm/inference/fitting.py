"""The fitted distribution of a given LWF chain graph or DAG."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import by_columns, is_long
from exactpgm.data.table import Column, Data, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block, blocks
from exactpgm.graphs.graph import Graph
from exactpgm.inference.designs import (
    given_of,
    is_contrasted,
    terms_of_traits,
    with_given_joined,
)
from exactpgm.inference.factors.choice import Forms, fit_factor, has_textbook_form, refit
from exactpgm.inference.factors.factor import (
    Array,
    Factor,
    all_columns,
    finite,
    levels_of,
)
from exactpgm.inference.imputation import (
    MANY_ROWS,
    MissingValues,
    completed_tables,
    pooled_error,
    roughly_filled,
    stacked,
)
from exactpgm.inference.sandwich import sampling_in
from exactpgm.results.fits import Coefficient

# With missing values, a form is first chosen on the complete rows, if there are so many.
_ROWS_TO_CHOOSE = 50
# It is chosen again once they are filled in, if over this share of its rows lack one.
_FEW_INCOMPLETE = 0.1
# For each row. Two families of a table with curves and missing values took about so many.
_NUMBERS_TO_FIT = 100
_PHASE = "fitting the graph"


@dataclass(frozen=True)
class Distribution:
    """Factors, parents before children. One that lacks values is fitted to `completed`."""

    data: Data
    factors: tuple[Factor, ...]
    missing: MissingValues
    completed: tuple[Table, ...] = ()
    threads: int = 1

    @property
    def log_likelihood(self) -> float | None:
        """With missing values, the mean over the completed tables."""
        parts = [
            each.log_likelihood / (len(self._tables_of(each)) or 1)
            for each in self.factors
            if each.log_likelihood is not None
        ]
        return math.fsum(parts) if len(parts) == len(self.factors) else None

    @property
    def dimension(self) -> int:
        return sum(factor.dimension for factor in self.factors)

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """The estimates and their standard errors, except for variables that are only parents."""
        given = given_of(self.data)
        own = [f for f in self.factors if self.data.names[f.block.nodes[0]] not in given]
        hidden = {"(intercept)", *terms_of_traits(self.data)} if is_contrasted(self.data) else ()
        found = by_columns(self._coefficients_of, own, self.data.rows, Budget(threads=self.threads))
        return tuple(c for each in found for c in each if c.term not in hidden)

    @property
    def is_gaussian(self) -> bool:
        return all(factor.gaussian for factor in self.factors)

    def moments(self) -> tuple[Array, Array]:
        """The means and the covariance, if it `is_gaussian`."""
        size = len(self.data.names)
        means, matrix = np.zeros(size), np.zeros((size, size))
        for factor in self.factors:
            assert factor.gaussian
            nodes, parents = list(factor.block.nodes), list(factor.block.parents)
            intercepts, slopes, noise = factor.gaussian
            means[nodes] = intercepts + slopes @ means[parents]
            across = slopes @ matrix[parents]
            across[:, nodes] = noise + across[:, parents] @ slopes.T
            matrix[nodes], matrix[:, nodes] = across, across.T
        return means, matrix

    def _tables_of(self, factor: Factor) -> tuple[Table, ...]:
        return self.completed if self.missing.touch(factor.block) else ()

    def _coefficients_of(self, factor: Factor) -> list[Coefficient]:
        """Estimates from all the completed tables, with errors that allow for the imputation."""
        pooled, tables = list(factor.coefficients()), self._tables_of(factor)
        if not tables:
            return pooled
        if len(tables) == 1:  # The filled rows add no information, and some noise.
            share = len(self.missing.rows_of(factor.variables)) / self.data.rows
            wider = math.sqrt(1 / (1 - share) + share)
            return [each._replace(error=each.error and each.error * wider) for each in pooled]
        refits = (refit(factor, table, Budget()).coefficients() for table in tables)
        by_label = [{each[:-2]: each[-2:] for each in own} for own in refits]
        figures = [[own.get(each[:-2], (None, None)) for each in pooled] for own in by_label]
        errors = pooled_error(*np.array(figures, float).transpose(2, 0, 1))
        return [each._replace(error=finite(e)) for each, e in zip(pooled, errors, strict=True)]


class Fitter:
    """Fits a valid graph on the data's variables, or any piece of one that is equivalent to it.

    They share their factors, and the tables in which the first graph has filled any missing values.
    """

    def __init__(self, data: Data, graph: Graph, budget: Budget, forms: Forms = "straight") -> None:
        self.data, self.graph, self.budget, self.forms = data, graph, budget, forms
        self._rng = np.random.default_rng(budget.seed)
        self._missing = missing = MissingValues(data)
        self._rough = roughly_filled(data, missing, self._rng) if isinstance(data, Table) else data
        self._first_fit, self._final_fit = cache(self._chosen), cache(self._finished)

    @classmethod
    def for_answers(cls, data: Data, graph: Graph, budget: Budget, is_textbook: bool) -> "Fitter":
        """The textbook forms take no weights and no censored times."""
        if isinstance(data, Table):
            data = replace(data, columns=tuple(map(_in_units_of_time, data.columns)))
            is_textbook &= data.sampling.weights is None
            is_textbook &= not any(column.follow_up for column in data.columns)
        return cls(data, graph, budget, "textbook" if is_textbook else "any")

    def fit(self, forms: Forms | None = None) -> Distribution:
        """The graph itself."""
        found = self.blocks(with_given_joined(self.data, self.graph))
        for block in found if self.forms == "textbook" else ():
            if not has_textbook_form(self.data, block):
                names = ", ".join(repr(self.graph.nodes[v]) for v in (*block.nodes, *block.parents))
                raise InputError(
                    f"the textbook families cannot join {names} as the graph does: they give no "
                    "discrete variable a continuous parent, and fit no mix of kinds jointly; use "
                    "--objective posterior"
                )
        for block in filter(self._missing.touch, found):
            self.table_for(block)  # Values are drawn before the threads need them.
        return self.distribution(self._each(lambda block: self.factor(block, forms), found))

    def notes(self, fitted: Distribution) -> Iterator[str]:
        """Where the fit departs from the graph."""
        yield from ()

    def factor(self, block: Block, forms: Forms | None = None) -> Factor:
        return self._final_fit(block, self._allowed(block, forms or self.forms))

    def regression(self, block: Block) -> Factor:
        """The family of any node, given any others.

        To fill in a large table from the whole graph would take most of the time. Its incomplete
        variables are then filled in from the block's others, the node last.
        """
        data, own = self.data, (*block.parents, *block.nodes)
        if data.rows < MANY_ROWS or interventions_of(data) or not self._missing.touch(block):
            return self.factor(block, "family")
        assert isinstance(data, Table) and isinstance(self._rough, Table)
        columns = (data.columns[v] if v in own else c for v, c in enumerate(self._rough.columns))
        order = sorted(own, key=self._missing.by_column.__contains__)
        pairs = ((u, v) for u, v in combinations(order, 2) if v in self._missing.by_column)
        graph = Graph(self.graph.nodes, [(data.names[u], data.names[v]) for u, v in pairs])
        sampling = sampling_in(data)
        table = Table(tuple(columns), data.rows, sampling=sampling)
        return Fitter(table, graph, self.budget, "any").factor(block, "family")

    def distribution(self, factors: Sequence[Factor]) -> Distribution:
        """Of these factors alone."""
        room = self.budget.room() // (8 * _NUMBERS_TO_FIT * self.data.rows)
        threads, completed = max(1, min(self.budget.threads, room)), vars(self).get("completed", ())
        return Distribution(self.data, tuple(factors), self._missing, completed, threads)

    def blocks(self, graph: Graph) -> list[Block]:
        """Split so that all have textbook forms, if that can be done."""
        found = blocks(graph, [v for v in range(len(graph.nodes)) if levels_of(self.data, v)])
        return found if all(has_textbook_form(self.data, b) for b in found) else blocks(graph)

    def table_for(self, block: Block) -> Table:
        """Rows in which these variables are complete."""
        assert isinstance(self.data, Table) and isinstance(self._rough, Table)
        return self._stacked if self._missing.touch(block) else self._rough

    @cached_property
    def completed(self) -> tuple[Table, ...]:
        """Copies of a table with its missing values filled in, or none if it is complete."""
        data, rough = self.data, self._rough
        if rough is data or not (isinstance(data, Table) and isinstance(rough, Table)):
            return ()
        found = self.blocks(with_given_joined(data, self.graph))
        factors = self._each(
            lambda block: self._first_fit(block, self._allowed(block, self.forms)),
            filter(self._missing.touch, found),
        )
        is_straight = self.forms != "any"
        return tuple(
            completed_tables(
                data, self._missing, rough, factors, self._rng, self.budget, is_straight
            )
        )

    @cached_property
    def _stacked(self) -> Table:
        return stacked(self.completed)

    def _allowed(self, block: Block, forms: Forms) -> Forms:
        if forms == "textbook" and not has_textbook_form(self.data, block):
            forms = "any"
        if forms == "any" and len(block.nodes) > 1:
            return "straight"
        return "any" if forms == "family" and not levels_of(self.data, block.nodes[0]) else forms

    def _each(self, fit: Callable[[Block], Factor], found: Iterable[Block]) -> list[Factor]:
        self._report()
        rows = self.data.rows if isinstance(self.data, Table) else 0
        return self.budget.map(fit, found, _NUMBERS_TO_FIT * rows * is_long(rows))

    def _report(self) -> None:
        """Only once, so that no listener is called from another thread."""
        if self.budget.progress.phase != _PHASE:
            self.budget.report(_PHASE)

    def _chosen(self, block: Block, forms: Forms) -> Factor:
        """Random values in place of missing ones would pass for curves and heavy tails."""
        self._report()
        table = self._rough
        if forms in ("any", "family") and isinstance(table, Table) and self._missing.touch(block):
            lacking = self._missing.rows_of((*block.nodes, *block.parents))
            if table.rows - len(lacking) >= _ROWS_TO_CHOOSE:
                with suppress(InputError):
                    complete = _cut_to(table, block, np.delete(np.arange(table.rows), lacking))
                    return fit_factor(complete, block, forms, self.budget, is_draft=True)
            forms = "straight"
        return fit_factor(self._rough, block, forms, self.budget)

    def _finished(self, block: Block, forms: Forms) -> Factor:
        if not self._missing.touch(block):
            return self._first_fit(block, forms)
        rows, lacking = self.data.rows, len(self._missing.rows_of((*block.nodes, *block.parents)))
        is_mostly_seen = lacking <= _FEW_INCOMPLETE * rows and rows - lacking >= _ROWS_TO_CHOOSE
        if forms in ("any", "family") and not is_mostly_seen:
            factor = fit_factor(self.completed[-1], block, forms, self.budget, is_draft=True)
        else:
            factor = self._first_fit(block, forms)
        return refit(factor, self._stacked, self.budget)


def probability_tables(
    table: Table, dag: Graph, budget: Budget, factors: Sequence[Factor] = ()
) -> dict[str, Array]:
    """Each node's probabilities, with an axis for each parent in name order and a last for itself.

    They are those of the DAG's `factors`, or else full tables. It may include constant columns.
    """
    for column in all_columns(table):
        if column.kind != "discrete":
            raise InputError(
                f"probability tables need discrete variables, and {column.name!r} is not one"
            )
    factors = (
        factors or Fitter(table, dag.with_nodes(table.names), budget, "textbook").fit().factors
    )
    tables = {table.names[factor.block.nodes[0]]: factor.tabulated() for factor in factors}
    return {node: tables.get(node, np.ones(1)) for node in dag.nodes}


def _cut_to(table: Table, block: Block, rows: NDArray[np.intp]) -> Table:
    """The block's columns on these rows. The others only keep their places."""
    used = {*block.nodes, *block.parents}
    columns = (own.take(rows if v in used else rows[:0]) for v, own in enumerate(table.columns))
    return Table(tuple(columns), len(rows), sampling=sampling_in(table).take(rows))


def _in_units_of_time(column: Column) -> Column:
    """A time to an event comes as normal scores. A censored row gets the time that matches its own.

    Past the last event, that is on the line from the first event to the last.
    """
    if not column.follow_up:
        return column
    times, is_seen = column.follow_up
    is_event = is_seen & (times > 0) & ~column.missing
    scores, firsts = np.unique(column.values[is_event], return_index=True)
    logs = np.log(times[is_event][firsts])
    if len(scores) < 2:
        raise InputError(f"{column.name!r} has too few events for a fit")
    beyond = (column.values - scores[-1]).clip(0) * np.ptp(logs) / np.ptp(scores)
    matching = np.fmax(np.exp(np.interp(column.values, scores, logs) + beyond), times)
    return replace(column, values=np.where(is_event, times, matching))
