import numpy as np
import pytest
from scipy.stats import chi2_contingency

import exactpgm
from exactpgm.check.moral import separated_in
from exactpgm.graphs.graph import Graph
from exactpgm.inference.simulate import random_chain_graph, sample_discrete, sample_gaussian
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


@pytest.mark.parametrize("levels", [2, 3])
def test_discrete_tables_follow_their_chain_graph(levels):
    """The true graph fits, and each graph with an edge less does not."""
    graph = Graph("abcd", ["ab", "dc"], ["bc"])
    codes = sample_discrete(graph, 20_000, levels, np.random.default_rng(1))
    data = dict(zip(graph.nodes, np.array(list("xyz"))[codes.T], strict=True))
    assert exactpgm.fit(data, graph, objective="bic").p_value > 0.01
    for less in (Graph("abcd", ["ab", "dc"]), Graph("abcd", ["ab"], ["bc"])):
        assert exactpgm.fit(data, less, objective="bic").p_value < 1e-6


def test_gibbs_draws_match_exact_ones(monkeypatch):
    """Both samplers give one distribution on a cycle with a parent."""
    graph = Graph("abcde", ["ab"], ["bc", "cd", "de", "be"])
    counts = []
    for most in (1024, 1):
        monkeypatch.setattr("exactpgm.inference.simulate._MOST_LISTED_STATES", most)
        codes = sample_discrete(graph, 4000, 2, np.random.default_rng(2))
        counts.append(np.bincount(codes @ 2 ** np.arange(5), minlength=32))
    assert chi2_contingency(counts).pvalue > 0.01


def test_the_function_gives_the_commands_table(command, tmp_path):
    """Levels change the table and keep the graph."""
    command("simulate", "--nodes", 12, "--rows", 9, "--levels", 3, "-o", tmp_path / "t.csv")
    data, graph = exactpgm.simulate(12, rows=9, levels=3)
    assert (tmp_path / "t.csv").read_text() == data.to_csv(index=False, lineterminator="\n")
    assert graph == exactpgm.simulate(12).graph
    with pytest.raises(exactpgm.InputError, match="`levels` must be"):
        exactpgm.simulate(3, levels=1)
