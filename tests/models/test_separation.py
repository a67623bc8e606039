from itertools import groupby, pairwise

import numpy as np
import pytest

from exactpgm.check.moral import separated_in
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.models.separation import open_route, spell_route
from tests.support.random_problems import MODELS, all_statements, letters, random_graph


def routes(model, seeds):
    statements = all_statements(letters(6))
    for seed in range(seeds):
        graph = random_graph(np.random.default_rng(seed), model, 6, 0.4)
        answers = separated_in(graph, model, statements)
        for x, y, mask, answer in zip(
            statements.x, statements.y, statements.given, answers, strict=True
        ):
            given = {name for place, name in enumerate(graph.nodes) if int(mask) >> place & 1}
            ends = graph.nodes[x], graph.nodes[y]
            yield graph, ends, given, answer, open_route(graph, model, *ends, given)


@pytest.mark.parametrize("model", MODELS)
def test_routes_agree_with_moralisation(model):
    """There is a route exactly when the moral graph connects, and it follows edges."""
    for graph, ends, _, is_separated, route in routes(model, 15):
        assert (route is None) == is_separated
        if route:
            assert (route[0], route[-1]) == ends
            assert all(b in graph.adjacent[a] for a, b in pairwise(route))


def test_lwf_witness_is_open():
    """A section of the witness meets the given set exactly when it is a collider."""
    for graph, _, given, _, route in routes("lwf", 15):
        words = ["--", *spell_route(graph, route).split(), "--"] if route else []
        runs = [list(run) for _, run in groupby(words, lambda word: word in ("->", "<-"))]
        for place in range(0, len(runs), 2):
            is_inner = 0 < place < len(runs) - 1
            is_collider = is_inner and runs[place - 1] + runs[place + 1] == ["->", "<-"]
            assert is_collider == bool(given & set(runs[place]))


def test_route_may_repeat_nodes():
    """A collider is opened by a walk to its observed descendant and back."""
    graph = Graph("abcd", [("a", "c"), ("b", "c"), ("c", "d")])
    route = open_route(graph, "dag", "a", "b", ["d"])
    assert spell_route(graph, route) == "a -> c -> d <- c <- b"


@pytest.mark.parametrize("query", [("a", "a", []), ("a", "b", ["a"]), ("a", "z", [])])
def test_bad_queries(query):
    """Overlapping or unknown variables are refused."""
    with pytest.raises(InputError):
        open_route(Graph("ab"), "lwf", *query)
