"""One variable's distribution, given some that are observed and some that are set from outside.

The graph says which observations matter. Unless its own factors can be conditioned exactly, the
variable is then regressed on those, which carries no misfit of other families into the answer.

Setting a variable conditions the rest of its chain component, given the component's parents, and
leaves those parents alone. The regression is then on the table as it would be: each row keeps what
comes before, and all that follows is drawn anew.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import Sampling, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block, peeled
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import anterior, components, reachable
from exactpgm.inference.designs import require_own_values, with_given_joined
from exactpgm.inference.exact_queries import Part, of_gaussians, of_tables
from exactpgm.inference.factors.choice import fit_factor, refit
from exactpgm.inference.factors.factor import Array, Factor, Law, Values, levels_of, rows_of
from exactpgm.inference.fitting import Fitter
from exactpgm.regression.supports import Support

_FEWEST_DRAWS, _MOST_DRAWS, _MOST_EFFORT = 4000, 200_000, 3 * 10**7
# A regression on the draws costs more than they do.
_MOST_DRAWS_REGRESSED = 48_000
_BATCHES, _COPIES_OF_DRAWS = 8, 3
_IMPOSSIBLE = "the values given are impossible together: the fitted model gives them probability 0"
_Pieces = list[tuple[list[Block], list[int]]]


@dataclass(frozen=True)
class Conditional:
    """A `law` for any values of the `used` variables, and the `factors` behind it.

    A `regression` is the one factor that gives it. Its rows are drawn if `is_simulated`.
    """

    law: Callable[[Values, int], Law]
    used: tuple[int, ...]
    factors: Sequence[Factor]
    regression: Factor | None = None
    is_simulated: bool = False


class Conditionals:
    """Of one target under one intervention, for any choice of observed variables.

    Simulation gets this `share` of its usual work.
    """

    def __init__(
        self, fitter: Fitter, graph: Graph, target: int, set_: Mapping[int, Any], share: float = 1
    ) -> None:
        require_own_values(fitter.data, "a distribution")
        self.fitter, self.target, self.set_, self._share = fitter, target, set_, share
        self.graph = with_given_joined(fitter.data, graph, last=[graph.nodes[v] for v in set_])
        self._found: dict[tuple[tuple[int, ...], bool], Conditional] = {}

    @cached_property
    def support(self) -> Support | None:
        """Of a measured target, unless the model is the textbook one."""
        if not isinstance(data := self.fitter.data, Table) or self.fitter.forms == "textbook":
            return None
        return Support.of(data.columns[self.target].values)

    def relevant(self, observed: Collection[int]) -> tuple[int, ...]:
        """Those that the graph does not separate from the target, given the others."""
        graph = self._cut
        known = {graph.nodes[v] for v in (*observed, *self.set_)}
        before = anterior(graph, [graph.nodes[self.target], *known])

        def moral_neighbours(node: str) -> Iterator[str]:
            if node not in known:
                yield from graph.adjacent[node] & before
                for child in graph.children[node] & before:
                    yield from self._parents_of_component[child]

        near = reachable([graph.nodes[self.target]], moral_neighbours)
        return tuple(v for v in sorted(observed) if graph.nodes[v] in near)

    def given(self, used: tuple[int, ...], may_be_exact: bool = True) -> Conditional:
        if (used, may_be_exact) not in self._found:
            self._found[used, may_be_exact] = self._given(used, may_be_exact)
        return self._found[used, may_be_exact]

    def require_possible(self, observed: Mapping[int, Any]) -> None:
        """Only a table rules values out, and then no row has them."""
        data, known = self.fitter.data, {**observed, **self.set_}
        for block in self._blocks if isinstance(data, Table) else ():
            assert isinstance(data, Table)
            own = {v: np.array([known.get(v)]) for v in (*block.nodes, *block.parents)}
            if observed.keys() >= set(block.nodes) and all(
                v in known and levels_of(data, v) for v in own
            ):
                is_seen = np.all([data.columns[v].values == known[v] for v in own], axis=0).any()
                if not is_seen and self.fitter.factor(block).log_density(own, 1)[0] == -math.inf:
                    raise InputError(_IMPOSSIBLE)

    def sampling_error(self, found: Conditional, values: Values) -> float | None:
        """The largest that simulation leaves in a probability or the mean, for one row."""
        if not (found.is_simulated and found.regression):
            return None
        factor, budget = found.regression, self.fitter.budget
        assert isinstance(factor.data, Table)
        batches = (np.arange(at, factor.data.rows, _BATCHES) for at in range(_BATCHES))
        refits = (refit(factor, rows_of(factor.data, rows), budget) for rows in batches)
        figures = np.array([own.conditional(self.target, values, 1).figures() for own in refits])
        figures = figures if levels_of(factor.data, self.target) else figures[:, :1]
        return float(figures.std(axis=0, ddof=1).max() / math.sqrt(_BATCHES))

    @cached_property
    def _parents_of_component(self) -> dict[str, set[str]]:
        graph = self._cut
        each = ((own, {u for v in own for u in graph.parents[v]}) for own in components(graph))
        return {v: parents for own, parents in each for v in own}

    @cached_property
    def _cut(self) -> Graph:
        """A variable that is set shows nothing of its causes, and opens no route between them."""
        graph = self.graph
        alone = {graph.nodes[v] for v in self.set_ if not graph.neighbours[graph.nodes[v]]}
        arrows = [(a, b) for a, b in graph.directed if b not in alone]
        return Graph(graph.nodes, arrows, graph.undirected)

    def _given(self, used: tuple[int, ...], may_be_exact: bool) -> Conditional:
        fitter, data = self.fitter, self.fitter.data
        pieces = self._needed(used, self._blocks)
        variables = {v for own, _ in pieces for b in own for v in (*b.nodes, *b.parents)}
        is_changed = not variables.isdisjoint(self.set_) or (
            isinstance(data, Table) and any(data.columns[v].set_rows is not None for v in variables)
        )
        is_asked = used or is_changed or not isinstance(data, Table)
        if may_be_exact and is_asked and (exact := self._exact(used, pieces, variables)):
            return exact
        (own, *_), held = next(p for p in pieces if any(self.target in b.nodes for b in p[0]))
        is_own_family = (
            not held and own.nodes == (self.target,) and {*own.parents} - {*self.set_} == {*used}
        )
        if is_own_family and fitter.forms == "textbook":
            return self._regressed(fitter.factor(own), used)
        if is_own_family or not is_changed:
            block = own if is_own_family else self._on(used)
            return self._regressed(fitter.regression(block), used)
        table, factors = self._simulated(used)
        found = self._regressed(fit_factor(table, self._on(used), "family", fitter.budget), used)
        return replace(found, factors=factors, is_simulated=True)

    def _exact(
        self, used: tuple[int, ...], pieces: _Pieces, variables: set[int]
    ) -> Conditional | None:
        fitter = self.fitter
        kinds = {bool(levels_of(fitter.data, v)) for v in variables}
        blocks = [block for own, _ in pieces for block in own]
        if len(kinds) > 1 or (
            kinds == {False} and not all(fitter.factor(b).gaussian for b in blocks)
        ):
            return None
        parts = [Part([fitter.factor(block) for block in own], held) for own, held in pieces]
        law = (of_tables if kinds == {True} else of_gaussians)(self.target, used, self.set_, parts)
        return law and Conditional(law, used, [f for part in parts for f in part.factors])

    def _on(self, used: tuple[int, ...]) -> Block:
        return Block((self.target,), used, (tuple(sorted((self.target, *used))),))

    def _regressed(self, factor: Factor, used: tuple[int, ...]) -> Conditional:
        def law(values: Values, rows: int) -> Law:
            fixed = {v: np.full(rows, value) for v, value in self.set_.items()}
            return factor.conditional(self.target, values | fixed, rows)

        return Conditional(law, used, [factor], factor)

    @cached_property
    def _blocks(self) -> list[Block]:
        return self.fitter.blocks(self.graph)

    def _needed(self, used: Sequence[int], blocks: Sequence[Block]) -> _Pieces:
        """The blocks that lead to the target or to an observation, parents first.

        Those of a component in which nodes are set are taken together, with those nodes.
        """
        graph = self.graph
        place = {graph.index[v]: at for at, own in enumerate(components(graph)) for v in own}
        by_component: dict[int, list[Block]] = {}
        for block in blocks:
            by_component.setdefault(place[block.nodes[0]], []).append(block)
        wanted, pieces = {self.target, *used}, []
        for whole in reversed(by_component.values()):
            held = [v for block in whole for v in block.nodes if v in self.set_]
            for own in [whole] if held else [[block] for block in whole[::-1]]:
                if not wanted.isdisjoint({v for block in own for v in block.nodes} - set(held)):
                    wanted.update(v for block in own for v in (*block.nodes, *block.parents))
                    pieces.append((own, held))
        return pieces[::-1]

    def _simulated(self, used: tuple[int, ...]) -> tuple[Table, list[Factor]]:
        """Rows of the table, in which all that was set or follows from that is drawn anew."""
        fitter, data, graph = self.fitter, self.fitter.data, self.graph
        assert isinstance(data, Table)
        starts = [
            c.name for v, c in enumerate(data.columns) if v in self.set_ or c.set_rows is not None
        ]
        later = reachable(starts, lambda node: graph.children[node] | graph.neighbours[node])
        whole = {b.nodes: b for b in peeled(graph, lambda joined, inside: set(inside))}
        factors = []
        for own, held in self._needed(used, self._blocks):
            if held:  # Only an additive block can be drawn with some of its nodes held.
                block = next(block for nodes, block in whole.items() if held[0] in nodes)
                factors.append(fitter.factor(block, "additive"))
            elif graph.nodes[own[0].nodes[0]] in later:
                factors.append(fitter.factor(own[0]))
        drawn = {v for factor in factors for v in factor.block.nodes} | set(self.set_)
        kept = {self.target, *used, *(u for f in factors for u in f.block.parents)} - drawn
        source = fitter.table_for(Block(tuple(drawn | kept), (), ()))
        effort = len(data.names) + sum(factor.effort for factor in factors)
        most = _MOST_DRAWS_REGRESSED if used else _MOST_DRAWS
        count = int(np.clip(self._share * _MOST_EFFORT / effort, _FEWEST_DRAWS, most))
        size = 8 * count * (len(data.names) + _COPIES_OF_DRAWS * len(drawn | kept))
        fitter.budget.require_memory(size, "sampling", MEMORY_ADVICE)
        fitter.budget.report("sampling")
        rng = np.random.default_rng(fitter.budget.seed)
        weights = (
            np.ones(source.rows) if source.sampling.weights is None else source.sampling.weights
        )
        rows = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count * weights.sum())
        values = {v: source.columns[v].values[rows] for v in kept}
        values |= {v: np.full(count, value) for v, value in self.set_.items()}
        for factor in factors:
            fitter.budget.check()
            factor.draw(values, count, rng)
            for v in set(factor.block.nodes) - set(self.set_):
                if not data.columns[v].levels:
                    support = Support.of(data.columns[v].values)
                    values[v] = support.rounded(values[v].clip(*support.bounds))
        columns = (
            replace(column, values=values[v], set_rows=None, follow_up=None)
            if v in values
            else column.take(rows)
            for v, column in enumerate(source.columns)
        )
        # Copies of one row are no further evidence of a curve.
        copies = np.unique(rows % data.rows, return_inverse=True)[1]
        return Table(tuple(columns), count, sampling=Sampling(copies if kept else None)), factors


class Answer(NamedTuple):
    """Each level's probability, or a mean and a standard deviation.

    `error` is the largest standard error that sampling leaves in a probability or the mean, and
    None if it leaves none.
    """

    figures: Array
    error: float | None
    factors: Sequence[Factor]


def answer(conditionals: Conditionals, observed: Mapping[int, Any]) -> Answer:
    conditionals.require_possible(observed)
    found = conditionals.given(conditionals.relevant(observed))
    values = {v: np.array([observed[v]]) for v in found.used}
    figures = found.law(values, 1).figures()[:, 0]
    if np.isnan(figures).any():
        raise InputError(_IMPOSSIBLE)
    if not levels_of(conditionals.fitter.data, conditionals.target):
        support = conditionals.support
        mean = figures[0].clip(*support.bounds) if support else figures[0]
        figures = np.array([mean, math.sqrt(figures[1])])
    return Answer(figures, conditionals.sampling_error(found, values), found.factors)
