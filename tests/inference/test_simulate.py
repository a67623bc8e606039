import numpy as np
import pytest

from exactpgm.check.moral import separated_in
from exactpgm.inference.simulate import random_chain_graph, sample_gaussian
from exactpgm.models.validity import why_invalid
from tests.support.random_problems import all_statements


def test_graphs_are_chain_graphs_of_the_right_degree():
    """Arrows and lines both occur, and the mean degree is the one asked for."""
    rng = np.random.default_rng(0)
    graphs = [random_chain_graph(10, 3, rng) for _ in range(200)]
    assert not any(why_invalid(graph, "lwf") for graph in graphs)
    assert np.mean([len(graph.edges()) / 5 for graph in graphs]) == pytest.approx(3, abs=0.15)
    assert any(graph.directed and graph.undirected for graph in graphs)


@pytest.mark.parametrize("seed", range(6))
def test_tables_show_the_graphs_separations(seed):
    """Partial correlations vanish where the graph separates, and not across its edges."""
    rng = np.random.default_rng(seed)
    graph = random_chain_graph(5, 2, rng)
    covariance = np.cov(sample_gaussian(graph, 200_000, rng).T)
    statements = all_statements(graph.nodes)
    strongest = dict.fromkeys(((a, b) for a in graph.nodes for b in graph.adjacent[a] if a < b), 0)
    answers = separated_in(graph, "lwf", statements)
    for statement, is_separated in zip(statements.as_constraints(), answers, strict=True):
        kept = [graph.index[name] for name in statement.variables()]
        precision = np.linalg.inv(covariance[np.ix_(kept, kept)])
        partial = abs(precision[0, 1]) / np.sqrt(precision[0, 0] * precision[1, 1])
        assert not is_separated or partial < 0.012
        if (pair := (statement.x, statement.y)) in strongest:
            strongest[pair] = max(strongest[pair], partial)
    assert min(strongest.values()) > 0.05
