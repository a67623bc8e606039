import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from exactpgm.check.scores import family_score, graph_score
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.models.equivalence import class_key
from exactpgm.models.lwf import equivalent_dag
from tests.scores.score_tables import lettered, random_table
from tests.statements.samples import table_of
from tests.support.graph_space import all_graphs
from tests.support.random_problems import random_graph
from tests.support.tables import scored

CYCLE = Graph("abcd", undirected=["ab", "bc", "cd", "ad"])
COMPLEX = Graph("abcd", ["ab", "dc"], ["bc"])


def graph_without_a_dag(rng, size):
    while equivalent_dag(graph := random_graph(rng, "lwf", size)):
        pass
    return graph


def gaussian_component(table, graph, nodes, parents):
    """Minus the log-likelihood in the canonical parameters, and a start."""
    values = {c.name: c.values - c.values.mean() for c in table.columns}
    own = np.array([values[v] for v in nodes])
    lines = [(nodes.index(a), nodes.index(b)) for a, b in graph.undirected if a in nodes]
    arrows = [(a, nodes.index(b)) for a, b in graph.directed if b in nodes]

    def loss(theta):
        rest = iter(theta[2 * len(nodes) :])
        precision = np.diag(theta[: len(nodes)])
        linear = np.outer(theta[len(nodes) : 2 * len(nodes)], np.ones(table.rows))
        for i, j in lines:
            precision[i, j] = precision[j, i] = next(rest)
        for parent, i in arrows:
            linear[i] += next(rest) * values[parent]
        eigenvalues = np.linalg.eigvalsh(precision)
        if eigenvalues[0] <= 0:
            return 1e9
        residuals = own - np.linalg.solve(precision, linear)
        normaliser = table.rows * np.log(eigenvalues / (2 * math.pi)).sum()
        return (np.vdot(residuals, precision @ residuals) - normaliser) / 2

    start = np.r_[1 / own.var(axis=1), np.zeros(len(nodes) + len(lines) + len(arrows))]
    return minimize(loss, start, method="BFGS").fun, len(start)


def discrete_component(table, graph, nodes, parents):
    """A multinomial logit model with a term for each complete set of the closure graph."""
    columns = {c.name: c for c in table.columns}
    order = [*parents, *nodes]
    shape = [len(columns[v].levels) for v in order]
    cells = dict(zip(order, np.indices(shape).reshape(len(order), -1), strict=True))
    features = [
        np.all([cells[v] == level for v, level in zip(subset, levels, strict=True)], axis=0)
        for size in range(1, len(order) + 1)
        for subset in combinations(order, size)
        if subset[-1] in nodes
        and all(b in parents or a in graph.adjacent[b] for a, b in combinations(subset, 2))
        for levels in product(*(range(1, len(columns[v].levels)) for v in subset))
    ]
    design = np.array(features, dtype=float)
    counts = np.zeros(shape)
    np.add.at(counts, tuple(columns[v].values for v in order), 1)
    counts = counts.reshape(math.prod(shape[: len(parents)]), -1)

    def loss(theta):
        logs = (theta @ design).reshape(counts.shape)
        logs -= logsumexp(logs, axis=1, keepdims=True)
        excess = np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts
        return -np.vdot(counts, logs), design @ excess.ravel()

    settings = {"ftol": 0, "gtol": 1e-8, "maxcor": 40}
    found = minimize(loss, np.zeros(len(design)), jac=True, method="L-BFGS-B", options=settings)
    return found.fun, len(design)


def optimised_aic(table, graph):
    """Each component is fitted whole, by a general-purpose optimiser."""
    solve = discrete_component if table.columns[0].levels else gaussian_component
    return -sum(
        sum(solve(table, graph, nodes, sorted({u for v in nodes for u in graph.parents[v]})))
        for nodes in components(graph)
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("arities", "rows"), [([0] * 6, 80), ([2, 3, 2, 2, 3, 2], 2000), ([2, 3, 2, 3, 3], 25)]
)
def test_the_score_is_that_of_a_general_optimiser(arities, rows, seed):
    """Likelihood and dimension are right, also in tables so sparse that cells vanish."""
    table = lettered(arities, rows, seed)
    graph = graph_without_a_dag(np.random.default_rng(seed), len(arities))
    score = graph_score(scored(table, "aic"), graph)
    assert score == pytest.approx(optimised_aic(table, graph), abs=1e-4)


def test_a_maximum_on_the_boundary_is_reached():
    """Eight cells form a face of the four-cycle's model, so the fit is the data itself."""
    cells = np.array(
        [
            [int(c) for c in w]
            for w in ["0000", "1000", "1100", "1110", "0001", "0011", "0111", "1111"]
        ]
    )
    table = table_of(dict(zip("abcd", np.tile(cells, (100, 1)).T, strict=True)))
    score = graph_score(scored(table, "aic"), CYCLE)
    assert score == pytest.approx(800 * math.log(1 / 8) - 8, abs=1e-6, rel=0)


@pytest.mark.parametrize("arities", [[0] * 4, [2, 3, 2, 2]])
def test_equivalent_graphs_score_alike(arities):
    """A class has one score, which is the sum over families if it holds a DAG."""
    source, scores = scored(lettered(arities, 60, 1), "bic"), {}
    for graph in list(all_graphs("lwf", "abcd"))[::3]:
        score = graph_score(source, graph)
        assert score == pytest.approx(scores.setdefault(class_key(graph, "lwf"), score))
        if not graph.undirected:
            parents = [[graph.index[u] for u in graph.parents[v]] for v in graph.nodes]
            assert score == pytest.approx(sum(family_score(source, *f) for f in enumerate(parents)))


def test_cycles_that_share_a_node_are_fitted_apart():
    """Forty variables in one component need no table of them all."""
    names = [f"v{v}" for v in range(40)]
    lines = [(f"v{v + a}", f"v{v + (a + 1) % 4}") for v in range(0, 39, 3) for a in range(4)]
    source = scored(random_table([2] * 40, 300, 2), "bic")
    assert math.isfinite(graph_score(source, Graph(names, undirected=lines)))


def test_a_gaussian_block_needs_enough_rows_only_for_its_own_maximum():
    """Four rows fit a four-cycle although their covariance is singular, and two rows do not."""
    table = lettered([0] * 4, 4, 3)
    score = graph_score(scored(table, "aic"), CYCLE)
    assert score == pytest.approx(optimised_aic(table, CYCLE), abs=1e-3)
    assert (
        graph_score(replace(scored(table, "aic"), data=lettered([0] * 4, 2, 3)), CYCLE) == -math.inf
    )


def test_mixed_lines_are_read_from_discrete_to_continuous():
    """A line takes the direction that the score allows, and an arrow against it is ruled out."""
    source = scored(lettered([0, 2, 2], 200, 4), "bic")

    def score(arrows, lines):
        return graph_score(source, Graph("abc", arrows, lines))

    assert score([], ["ab", "bc"]) == pytest.approx(score(["ba", "bc"], []))
    assert score(["ab"], []) == score([], ["ab", "ac"]) == -math.inf


def test_a_block_of_both_kinds_is_refused():
    """It gets no score rather than a wrong one."""
    with pytest.raises(InputError, match="variables of one kind"):
        graph_score(scored(lettered([2, 0, 0, 0], 200, 5), "bic"), COMPLEX)
