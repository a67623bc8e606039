from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.base import ADMG, DAG, MAG, PDAG, UndirectedGraph

import exactpgm
from exactpgm import from_networkx, from_pgmpy, to_networkx, to_pgmpy
from exactpgm.api.outputs import write_graph
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from tests.support.odd_names import renamed
from tests.support.random_problems import random_graph

MODELS = ["lwf", "amp", "mvr", "dag", "undirected"]


def example(model):
    graph = random_graph(np.random.default_rng(5), model, 6)
    return graph.with_nodes([*graph.nodes, "alone"])


@pytest.mark.parametrize("model", MODELS)
def test_networkx_round_trip(model):
    """A graph comes back from NetworkX with its kinds of edge and its isolated node."""
    converted = to_networkx(example(model), model)
    assert from_networkx(converted) == example(model)
    assert "alone" in nx.isolates(converted)
    assert converted.is_directed() == (model != "undirected")


@pytest.mark.parametrize("model", MODELS)
def test_graphml_with_networkx(tmp_path, model):
    """NetworkX reads our GraphML, with its strengths, and we read what it writes."""
    graph, path = renamed(example(model), {"a": '<a & "é">\n'}), tmp_path / "g.graphml"
    a, _, b = graph.edges()[0]
    write_graph(graph, model, path, {(a, b): 0.25})
    theirs = nx.read_graphml(path)
    assert (from_networkx(theirs), theirs[a][b]["strength"]) == (graph, 0.25)
    nx.write_graphml(to_networkx(graph, model), path)
    assert exactpgm.read_graph(path) == (graph, model)


def test_matrix_with_pandas(tmp_path):
    """pandas and NetworkX read our matrix from row to column, and we read theirs."""
    graph, path = example("lwf"), tmp_path / "g.csv"
    write_graph(graph, "lwf", path)
    theirs = nx.from_pandas_adjacency(pd.read_csv(path, index_col=0), nx.DiGraph)
    assert from_networkx(theirs) == graph
    nx.to_pandas_adjacency(theirs).to_csv(path)
    assert exactpgm.read_graph(path) == (graph, None)


@pytest.mark.parametrize(
    ("model", "kind"), [("dag", DAG), ("mvr", ADMG), ("undirected", UndirectedGraph)]
)
def test_pgmpy_round_trip(model, kind):
    """Each model that pgmpy has becomes its own class there, and comes back."""
    converted = to_pgmpy(example(model), model)
    assert type(converted) is kind
    assert from_pgmpy(converted) == example(model)


def test_pgmpy_agrees():
    """pgmpy finds the same separations in a converted DAG, and the same class."""
    graph = example("dag")
    dag, cpdag = to_pgmpy(graph), exactpgm.representative(graph, "dag")
    for x, y, z in combinations(graph.nodes, 3):
        assert dag.is_dconnected(x, y, [z]) != exactpgm.separated(graph, "dag", x, y, [z])
    assert from_pgmpy(dag.to_pdag()) == cpdag == from_pgmpy(to_pgmpy(cpdag, "dag"))
    assert type(to_pgmpy(Graph("ab", undirected=[("a", "b")]), "dag")) is PDAG


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_dagitty_with_pgmpy(tmp_path):
    """pgmpy reads our dagitty text, and we read pgmpy's."""
    graph, path = example("dag"), tmp_path / "g.dagitty"
    write_graph(graph, "dag", path)
    assert from_pgmpy(DAG.from_dagitty(filename=str(path))) == graph
    path.write_text(to_pgmpy(graph).to_dagitty())
    assert exactpgm.read_graph(path) == (graph, "dag")


def test_changes_of_meaning():
    """A chain graph's line does not become a PDAG's, nor a MAG's edges ours."""
    graph = Graph("abcd", [("a", "b"), ("d", "c")], [("b", "c")])
    with pytest.raises(InputError, match="unknown direction"):
        to_pgmpy(graph, "lwf")
    with pytest.raises(InputError, match="which model"):
        to_pgmpy(graph)
    with pytest.raises(InputError, match="ancestral"):
        from_pgmpy(MAG())
