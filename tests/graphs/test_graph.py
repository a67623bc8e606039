from itertools import combinations, product

import pytest

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components, marks_of
from exactpgm.models.validity import why_invalid
from tests.support.graph_space import all_graphs
from tests.support.random_problems import MODELS


def test_order_of_input_does_not_matter():
    """Graphs are equal, and saved alike, however their nodes and edges were listed."""
    first = Graph(["v10", "v2", "v1"], undirected=[("v10", "v2"), ("v2", "v1")])
    second = Graph(["v1", "v2", "v10"], undirected=[("v1", "v2"), ("v2", "v10")])
    assert first == second == Graph.from_dict(first.to_dict())
    assert first.nodes == ("v1", "v2", "v10")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"nodes": ["a", "a"]}, "twice"),
        ({"nodes": ["a"], "directed": [["a", "a"]]}, "itself"),
        ({"nodes": ["age"], "directed": [["age", "Age"]]}, "nearest is 'age'"),
        ({"nodes": ["a", "b"], "directed": [["a", "b"], ["b", "a"]]}, "more than one edge"),
        ({"nodes": ["a", "b"], "undirected": ["ab"]}, "pairs of names"),
        ({"nodes": [1, 2]}, "list of names"),
        ([], "list of names"),
    ],
)
def test_malformed_graphs(fields, cause):
    """The error names what is wrong."""
    with pytest.raises(InputError, match=cause):
        Graph.from_dict(fields)


@pytest.mark.parametrize("model", MODELS)
def test_validity(model):
    """Of all mixed graphs on three nodes, just the model's are accepted."""
    accepted = set()
    for states in product(range(5), repeat=3):
        edges = [[] for _ in range(5)]
        for state, pair in zip(states, combinations("abc", 2), strict=True):
            edges[state].append(pair)
        graph = Graph("abc", edges[1] + [pair[::-1] for pair in edges[2]], edges[3], edges[4])
        if why_invalid(graph, model) is None:
            accepted.add(graph)
    assert accepted == set(all_graphs(model, "abc"))


def test_components_are_in_order():
    """Parents come before children."""
    graph = Graph("abcd", [("d", "b"), ("c", "a")], [("b", "c")])
    assert components(graph) == [("d",), ("b", "c"), ("a",)]


def test_circles_go_under_keys_of_their_own():
    """A graph without them has just the keys of format 1, and no model so far admits them."""
    graph = Graph.from_edges("abcd", [("b", "o->", "a"), ("c", "o-o", "b"), ("c", "<-", "d")])
    assert graph.ends["b"] == {"a": ("circle", "head"), "c": ("circle", "circle")}
    assert marks_of(graph) == {("a", "b"): "<-o", ("b", "c"): "o-o", ("c", "d"): "<-"}
    assert Graph.from_dict(graph.to_dict()) == graph == graph.with_nodes("abcd")
    assert list(Graph("a").to_dict()) == ["nodes", "directed", "undirected", "bidirected"]
    assert "no edges like b o-> a" in why_invalid(graph, "mvr")
