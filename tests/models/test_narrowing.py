import numpy as np
import pytest

from exactpgm.graphs.structure import heads
from exactpgm.models.equivalence import equivalent
from exactpgm.models.narrowing import class_of_dags, member_of, narrowed
from tests.support.graph_space import GraphSpace


def cases(model, count=250):
    """A graph, some of its arrows, and every equivalent graph that has those."""
    space, rng = GraphSpace(model, 5), np.random.default_rng(0)
    for number in rng.integers(space.count, size=count):
        graph = space.graph(number, "abcde")
        given = {arrow for arrow in graph.directed if rng.random() < 0.35}
        alike = np.flatnonzero(space.class_of == space.class_of[number])
        others = (space.graph(other, "abcde") for other in alike)
        yield graph, given, [other for other in others if given <= set(other.directed)]


@pytest.mark.parametrize("model", ["dag", "lwf", "amp", "mvr"])
def test_against_every_member(model):
    """No head is claimed that a member lacks, and among DAGs none is missed."""
    for graph, given, members in cases(model):
        shown, dags = narrowed(graph, model, given), class_of_dags(graph, model, given)
        assert given <= heads(shown)
        if model == "amp":
            assert not any((b, a) in m.directed for m in members for a, b in shown.directed)
        else:
            assert heads(shown) <= set.intersection(*map(heads, members))
        plain = [set(m.directed) for m in members if not (m.undirected or m.bidirected)]
        assert (dags and set(dags.directed)) == (set.intersection(*plain) if plain else None)
        if model == "dag":
            assert shown == dags
        if dags or model == "lwf":
            assert equivalent(member_of(shown, model), graph, model)
