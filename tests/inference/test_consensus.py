from collections import Counter

import numpy as np
import pytest

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import marks_of
from exactpgm.inference.consensus import consensus, firm_part
from exactpgm.inference.frequencies import edge_frequencies
from exactpgm.knowledge.constraints import AtMost
from exactpgm.models.equivalence import equivalent, representative
from exactpgm.models.validity import why_invalid
from exactpgm.results.strengths import EdgeFrequency
from tests.support.random_problems import random_graph


def summed_up(graphs, model, threshold=0.5, knowledge=()):
    learnt = {graph: representative(graph, model) for graph in graphs}
    edges = edge_frequencies(Counter(learnt[graph] for graph in graphs))
    return edges, consensus(learnt, edges, threshold, model, knowledge)


def test_frequencies_are_over_classes():
    """An arrow that its class does not fix counts as undirected."""
    chain, collider = Graph("abc", ["ab", "bc"]), Graph("abc", ["ab", "cb"])
    edges, _ = summed_up([chain, collider, collider, Graph("abc")], "dag")
    assert tuple(edge[:7] for edge in edges) == (
        ("a", "b", 0.75, 0.5, 0, 0.25, 0),
        ("b", "c", 0.75, 0, 0.5, 0.25, 0),
    )


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr", "dag", "undirected"])
def test_consensus_of_any_graphs(model):
    """The consensus is valid and has just the frequent pairs; a clear majority class is kept."""
    rng = np.random.default_rng(0)
    for threshold in (0, 0.3, 0.5, 0.7) * 3:
        graphs = [random_graph(rng, model, 6) for _ in range(5)]
        edges, graph = summed_up(graphs, model, threshold)
        assert why_invalid(graph, model) is None
        assert set(marks_of(graph)) == {(e.a, e.b) for e in edges if e.adjacent > threshold}
        assert equivalent(summed_up(graphs + graphs[:1] * 5, model)[1], graphs[0], model)


def test_consensus_that_no_resample_found():
    """Edges and directions are put together from different resamples."""
    arrows = {"ac", "bc", "df", "ef", "gi", "hi"}
    graphs = [Graph("abcdefghi", arrows - {lost}) for lost in ("ac", "df", "gi")]
    assert summed_up(graphs, "dag")[1] == Graph("abcdefghi", arrows)


def test_consensus_obeys_the_knowledge():
    """A frequent edge is left out if it would break a limit that every resample kept."""
    graphs = [Graph("abc", arrows) for arrows in (["ab", "bc"], ["ab", "ac"], ["ac", "cb"])]
    graph = summed_up(graphs, "dag", knowledge=(AtMost(1, "parents"),))[1]
    assert len(graph.directed) == 2
    assert max(map(len, graph.parents.values())) == 1


def test_arrows_follow_their_frequencies():
    """Where the class leaves a direction open, the graph takes the commoner one."""
    graphs = [Graph("abc", ["ab"])] * 3 + [Graph("abc", ["ba", "ca"])] * 2
    assert summed_up(graphs, "dag")[1].directed == (("b", "a"),)


def test_no_class_against_its_frequencies():
    """An arrow is not fixed the rarer way round, even to let its neighbours agree."""
    rng = np.random.default_rng(0)
    for _ in range(60):
        edges, graph = summed_up([random_graph(rng, "dag", 5) for _ in range(5)], "dag", 0.5)
        marks = marks_of(representative(graph, "dag"))
        for edge in edges:
            rarer = "->" if edge.forward < edge.backward else "<-"
            assert edge.forward == edge.backward or marks.get((edge.a, edge.b)) != rarer


@pytest.mark.parametrize(("backward", "arrows"), [(0.2, (("a", "b"),)), (0.45, ())])
def test_an_arrow_that_resamples_often_reverse_is_not_stated(backward, arrows):
    graph = Graph("ab", ["ab"])
    edges = [EdgeFrequency("a", "b", 1, 1 - backward, backward, 0, 0)]
    assert firm_part(graph, graph, edges, "dag").directed == arrows
    assert (
        firm_part(graph, None, edges, "mag").edges()
        == Graph.from_edges("ab", [("a", "o-o", "b")]).edges()
    )
