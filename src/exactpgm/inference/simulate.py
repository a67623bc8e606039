"""Random chain graphs, and tables from them.

The graphs and the Gaussian models follow Ma, Xie and Geng (2008). Discrete tables come from
pairwise Potts models.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.factors.factor import Categorical

_MOST_REDRAWS = 10_000
_MOST_LISTED_STATES, _SWEEPS, _CELLS_AT_ONCE = 1024, 300, 1 << 20


def random_chain_graph(nodes: int, degree: float, rng: np.random.Generator) -> Graph:
    """An LWF chain graph on x1, x2, ... whose nodes have `degree` edges on average.

    The nodes are cut into a random number of equal blocks. An edge is a line within a block, and
    otherwise an arrow to the later block. Names are shuffled, so that they give no hint of order.
    """
    names = [f"x{number + 1}" for number in rng.permutation(nodes)]
    blocks, span = int(rng.integers(1, nodes + 1)), max(nodes - 1, 1)
    block = [max(1, -(-blocks * place // span)) for place in range(nodes)]
    pairs = [pair for pair in combinations(range(nodes), 2) if rng.random() < degree / span]
    return Graph(
        names,
        directed=[(names[a], names[b]) for a, b in pairs if block[a] != block[b]],
        undirected=[(names[a], names[b]) for a, b in pairs if block[a] == block[b]],
    )


def random_dag_with_hidden(
    nodes: int, hidden: int, degree: float, rng: np.random.Generator
) -> tuple[Graph, list[str]]:
    """A DAG on x1, x2, ..., and hidden nodes that each point to two or three of those."""
    names = [f"x{number + 1}" for number in rng.permutation(nodes)]
    arrows = [pair for pair in combinations(names, 2) if rng.random() < degree / (nodes - 1)]
    unseen = [f"hidden{number + 1}" for number in range(hidden)]
    for node in unseen:
        arrows += [(node, names[v]) for v in rng.permutation(nodes)[: rng.integers(2, 4)]]
    return Graph([*names, *unseen], arrows), unseen


def sample_gaussian(graph: Graph, rows: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Rows from a random Gaussian model of an LWF graph, with a column for each of its nodes."""
    table = np.zeros((rows, len(graph.nodes)))
    for component in components(graph):
        own = [graph.index[node] for node in component]
        precision = _random_precision(graph, component, rng)
        pull = np.zeros((rows, len(component)))
        for place, node in enumerate(component):
            parents = sorted(graph.index[parent] for parent in graph.parents[node])
            pull[:, place] = table[:, parents] @ _coefficients(len(parents), len(component), rng)
        noise = rng.standard_normal(pull.shape) @ np.linalg.cholesky(precision).T
        table[:, own] = np.linalg.solve(precision, (noise - pull).T).T
    return table


def sample_discrete(
    graph: Graph, rows: int, levels: int, rng: np.random.Generator
) -> NDArray[np.int32]:
    """Codes from a random Potts model of each component given its parents.

    An edge adds its coupling to the log-probability wherever its two ends have the same level.
    """
    size = len(graph.nodes)
    couplings = np.zeros((size, size))
    for a, _, b in graph.edges():
        couplings[graph.index[a], graph.index[b]] = rng.uniform(0.4, 1.6) * rng.choice([-1, 1])
    biases = rng.uniform(-0.5, 0.5, (size, levels))
    table = np.zeros((rows, size), np.int32)
    for component in components(graph):
        own = [graph.index[node] for node in component]
        fields = np.repeat(biases[own, :, None], rows, axis=2)
        for place, node in enumerate(component):
            for u in sorted(graph.index[parent] for parent in graph.parents[node]):
                fields[place, table[:, u], np.arange(rows)] += couplings[u, own[place]]
        draw = _from_all_states if levels ** len(own) <= _MOST_LISTED_STATES else _by_gibbs
        table[:, own] = draw(fields, couplings[np.ix_(own, own)], rng).T
    return table


def _from_all_states(
    fields: NDArray[np.float64], couplings: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Exact draws. `fields` has axes for node, level and row; each line has one coupling."""
    size, levels, rows = fields.shape
    states = np.indices((levels,) * size).reshape(size, -1)
    within = np.einsum("ab,abs->s", couplings, states[:, None] == states)[:, None]
    parts = np.array_split(fields, 1 + rows * len(within) // _CELLS_AT_ONCE, axis=2)
    logs = (within + sum(own[c] for own, c in zip(part, states, strict=True)) for part in parts)
    chosen = [Categorical.proportional_to(own).draw(rng) for own in logs]
    return states[:, np.concatenate(chosen)]


def _by_gibbs(
    fields: NDArray[np.float64], couplings: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Each row is the end of a chain of its own, so the rows are independent."""
    size, levels, rows = fields.shape
    couplings, each_level = couplings + couplings.T, np.arange(levels)[:, None]
    codes = rng.integers(levels, size=(size, rows))
    for _ in range(_SWEEPS):
        for v, own in enumerate(couplings):
            pull = sum(own[u] * (codes[u] == each_level) for u in np.flatnonzero(own))
            codes[v] = Categorical.proportional_to(fields[v] + pull).draw(rng)
    return codes


def _coefficients(count: int, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Weights for a component of `size` nodes."""
    magnitudes = rng.uniform(0.5 / size, 1.5 / size, count)
    return np.where(rng.random(count) < 0.5, magnitudes, -magnitudes)


def _random_precision(
    graph: Graph, component: tuple[str, ...], rng: np.random.Generator
) -> NDArray[np.float64]:
    joined = np.triu([[b in graph.neighbours[a] for b in component] for a in component])
    for _ in range(_MOST_REDRAWS):
        upper = np.zeros(joined.shape)
        upper[joined] = _coefficients(int(joined.sum()), len(component), rng)
        precision = np.eye(len(component)) + upper + upper.T
        if np.linalg.eigvalsh(precision)[0] > 0:
            return precision
    raise InputError("the graph has a component too dense to draw a Gaussian model for")
