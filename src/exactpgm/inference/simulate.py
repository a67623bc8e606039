"""Random chain graphs and Gaussian tables from them, after Ma, Xie and Geng (2008)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components

_MOST_REDRAWS = 10_000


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
