"""The table with a column for each hidden factor, from which answers are estimated.

The columns are draws whose moments are just those that EM expects. So a regression on them has the
slopes of maximum likelihood, where one on the factors' means would be biased.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import Column, Covariance, Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import gathered, reachable
from exactpgm.inference.associations import sign_of
from exactpgm.names import in_order, name_key
from exactpgm.prepare.entering import as_lines
from exactpgm.prepare.hidden_factors.model import FactorModel
from exactpgm.prepare.partialling import matrix_power, unexplained
from exactpgm.prepare.prepared import Prepared
from exactpgm.results.findings import HiddenFactor
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents

# The variance that the factors add to a slope is then known to a fifth.
_SAMPLES = 50


@dataclass(frozen=True, eq=False)
class Completion:
    """`model` is fitted to the `observed` data, whose features are `values`."""

    observed: Data
    names: tuple[str, ...]
    model: FactorModel
    values: Numbers
    budget: Budget

    @classmethod
    def of(
        cls,
        prepared: Prepared,
        graph: Graph,
        factors: Sequence[HiddenFactor],
        budget: Budget,
        also_joined: Iterable[Pair] = (),
    ) -> "Completion":
        """A result's factors, fitted to these data beside its graph."""
        budget.report("estimating the hidden factors")
        data, lines, index = prepared.data, as_lines(prepared, budget), graph.index
        network = _as_network(graph, also_joined, lines.widths)
        model = FactorModel.without_factors(replace(lines, values=lines.values[:0]), network)
        for factor in factors:
            scores = np.zeros(len(lines.matrix))
            for name, size, sign in zip(*factor[1:], strict=True):
                if name in index and lines.widths[v := index[name]]:
                    x = lines.starts[v]
                    if isinstance(data, Table):
                        sign *= sign_of(data.columns[v], lines.values, x)
                    scores[x] = size * (sign or 1e-3)
            if not scores.any():
                raise InputError(f"{factor.name} touches no column; learn again with fewer factors")
            model = model.with_factor(scores)
        names = tuple(factor.name for factor in factors)
        return cls(data, names, model.beside(network, budget, closely=True), lines.values, budget)

    def with_arrows(self, graph: Graph) -> Graph:
        """Each factor acts on every column, and on the later factors."""
        more = *product(self.names, self.observed.names), *combinations(self.names, 2)
        edges = *graph.edges(), *((a, "->", b) for a, b in more)
        return Graph.from_edges((*graph.nodes, *self.names), edges)

    def completed(self, data: Data) -> Data:
        """These are the observed data, with any treatment of outliers."""
        width, count = len(self.model.observed.matrix), self.model.count
        if isinstance(data, Covariance):
            names = [*data.names, *self.names]
            scales = np.append(np.sqrt(data.matrix.diagonal()), np.ones(count))
            matrix = self.model.completed.matrix * scales * scales[:, None]
            matrix[:width, :width] = data.matrix
            order = [names.index(name) for name in in_order(names)]
            return replace(data, names=in_order(names), matrix=matrix[np.ix_(order, order)])
        self.budget.require_memory(24 * self.values.size, "drawing hidden factors", MEMORY_ADVICE)
        values = np.asarray(self.values)
        noise = np.random.default_rng(0).standard_normal((data.rows, count))
        if data.rows > 2 * (width + count):
            known = np.column_stack([noise, np.ones(data.rows), values])
            noise = unexplained(known, count).reshape(noise.shape)
            noise = noise @ matrix_power(noise.T @ noise / data.rows, -0.5)
        means = values @ self.model.weights.T
        covariance = self.model.moments[width:, width:]
        # What a missing value leaves unknown is drawn too.
        unseen = covariance - means.T @ means / data.rows
        unseen = unseen if np.linalg.eigvalsh(unseen)[0] > 0 else self.model.doubt
        drawn = (means + noise @ matrix_power(unseen, 0.5)) / np.sqrt(covariance.diagonal())
        more = (Column(n, "continuous", own) for n, own in zip(self.names, drawn.T, strict=True))
        columns = sorted([*data.columns, *more], key=lambda column: name_key(column.name))
        return replace(data, columns=tuple(columns))

    def widening(self, outcome: str, terms: Sequence[str]) -> dict[str, float]:
        """How many times each slope's standard error is what it would be with the factors known."""
        layout, place = self.model.completed, (*self.observed.names, *self.names).index
        ends, given = layout.features([place(outcome)]), layout.features(map(place, terms))
        if not (ends and given):
            return dict.fromkeys(terms, 1.0)
        sampled, own = self._samples[:, :, given], layout.matrix[given]
        slopes = np.linalg.solve(sampled[..., given], sampled[..., ends])
        added = np.square(slopes[:, 0] - slopes[:, 1]).sum(axis=2).mean(axis=0)
        precision, pulls = np.linalg.inv(own[:, given]), own[:, ends]
        noise = len(ends) - np.trace(pulls.T @ precision @ pulls)
        ratios = iter(np.sqrt(1 + added * layout.rows / noise / precision.diagonal()).tolist())
        widths = (layout.widths[place(term)] for term in terms)
        return {
            term: max((next(ratios) for _ in range(width)), default=1.0)
            for term, width in zip(terms, widths, strict=True)
        }

    @cached_property
    def _samples(self) -> Matrix:
        """Gaussian samples' moments, each twice: with its factors seen, and with them estimated."""
        from scipy.stats import wishart

        model, matrix = self.model, self.model.completed.matrix
        size = 16 * _SAMPLES * matrix.size
        self.budget.require_memory(size, "allowing for hidden factors", MEMORY_ADVICE)
        width, rows, found = len(model.observed.matrix), max(model.observed.rows, len(matrix)), []
        for sample in np.asarray(wishart.rvs(rows, matrix / rows, _SAMPLES, 0)):
            spreads = np.sqrt(sample.diagonal()[:width])
            seen = replace(model.observed, matrix=sample[:width, :width] / np.outer(*[spreads] * 2))
            again = replace(model, observed=seen).beside(model.remaining, self.budget, closely=True)
            spreads = np.append(spreads, np.ones(model.count))
            found.append((sample, again.completed.matrix * np.outer(spreads, spreads)))
        return np.array(found)


def _as_network(graph: Graph, also_joined: Iterable[Pair], widths: Sequence[int]) -> Parents:
    """A DAG with no independence that the graph lacks, on the variables that have features."""
    pieces = {v: reachable([v], graph.neighbours.__getitem__) for v in graph.nodes}
    before = gathered(Graph(graph.nodes, graph.directed, graph.undirected))
    rank = {v: (before[v].bit_count(), graph.index[v]) for v in graph.nodes}
    near = {v: own.union(*(graph.parents[u] for u in own)) for v, own in pieces.items()}
    for a, b in also_joined:
        near[a].add(b)
        near[b].add(a)
    places = (sorted(graph.index[u] for u in near[v] if rank[u] < rank[v]) for v in graph.nodes)
    return [[u for u in own if widths[u] and widths[v]] for v, own in enumerate(places)]
