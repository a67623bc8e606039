import numpy as np
import pytest

from exactpgm import Graph
from exactpgm.check.moral import separated_in, separates
from exactpgm.graphs.structure import ancestors, common_ends, heads
from exactpgm.inference.simulate import random_dag_with_hidden
from exactpgm.models.equivalence import equivalent
from exactpgm.models.mag import MAG, covering_dag, margin
from exactpgm.models.narrowing import member_of
from exactpgm.models.pag import partial_graph
from exactpgm.models.validity import why_invalid
from tests.support.graph_space import graph_space
from tests.support.random_problems import all_statements, letters, random_graph


def spelt(text):
    edges = [tuple(edge.split()) for edge in text.split(", ")]
    return Graph.from_edges({end for a, _, b in edges for end in (a, b)}, edges)


def test_an_inseparable_pair_must_be_adjacent():
    graph = spelt("a <-> b, b <-> c, c <-> d, b -> d, c -> a")
    assert why_invalid(graph, "mag") == "no set separates a from d, so they must be adjacent"


def test_a_discriminating_path_tells_classes_apart():
    """The two have the same skeleton and the same unshielded colliders."""
    collider = spelt("x -> q, q <-> v, v <-> y, q -> y")
    passing = spelt("x -> q, q <-> v, v -> y, q -> y")
    assert not equivalent(collider, passing, "mag")
    assert partial_graph(collider) == spelt("x o-> q, q <-> v, v <-> y, q -> y")
    assert partial_graph(passing) == spelt("x o-> q, v o-> q, v -> y, q -> y")


def test_margins_keep_separations_and_ancestry():
    rng = np.random.default_rng(0)
    for _ in range(40):
        dag = random_graph(rng, "dag", 8, 0.35)
        hidden = set(rng.choice(dag.nodes, 3, replace=False).tolist())
        mag = margin(dag, hidden)
        assert why_invalid(mag, "mag") is None
        assert all(ancestors(mag, [v]) == ancestors(dag, [v]) - hidden for v in mag.nodes)
        every = all_statements(mag.nodes)
        expected = [separates(dag, "dag", s.x, s.y, s.given) for s in every.as_constraints()]
        assert separated_in(mag, "mag", every).tolist() == expected


def test_members_and_separators_of_larger_graphs():
    """A class is read back as a member, and each non-adjacent pair has the stated separator."""
    rng = np.random.default_rng(1)
    for _ in range(40):
        mag = margin(*random_dag_with_hidden(8, 4, 2, rng))
        shown = partial_graph(mag)
        assert partial_graph(member_of(shown, "mag")) == shown
        for a in mag.nodes:
            for b in set(mag.nodes) - mag.adjacent[a] - {a}:
                assert separates(mag, "mag", a, b, set(MAG.separator(mag, a, "->", b)) - {a, b})


@pytest.mark.parametrize("seed", range(3))
def test_given_heads_add_only_marks_that_all_such_members_share(seed):
    space, rng = graph_space("mag", 5), np.random.default_rng(seed)
    for number in rng.integers(space.count, size=25):
        mag = space.graph(number, letters(5))
        given = {pair for pair in sorted(heads(mag)) if rng.random() < 0.3}
        fits = space.class_of == space.class_of[number]
        for a, b in ((mag.index[a], mag.index[b]) for a, b in given):
            fits &= ~space.arrow[b, a]
        shared = common_ends([space.graph(n, mag.nodes) for n in np.flatnonzero(fits)[:300]])
        shown = partial_graph(mag, dict.fromkeys(given, "head"))
        for a, others in shown.ends.items():
            assert all(mark in ("circle", shared.ends[a][b][0]) for b, (mark, _) in others.items())


def test_a_covering_dag_has_no_separation_that_its_graph_lacks():
    space, names = graph_space("mag", 5), tuple("abcde")
    for number in np.random.default_rng(0).choice(space.count, 150):
        dag = covering_dag(space.graph(number, names))
        for (x, y, given), is_separated in space.separated.items():
            held = [v for place, v in enumerate(names) if given >> place & 1]
            assert is_separated[number] or not separates(dag, "dag", names[x], names[y], held)
