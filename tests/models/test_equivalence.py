from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import common_ends, skeleton, with_arrows
from exactpgm.models.dag import cpdag, extension
from exactpgm.models.equivalence import class_key, equivalent, representative, tie_key
from exactpgm.models.lwf import equivalent_dag
from tests.support.graph_space import all_graphs, graph_space
from tests.support.random_problems import MODELS, letters


def sampled_classes(model, size, most=250):
    """Whole classes, as told by their separation tables."""
    space = graph_space(model, size)
    chosen = np.random.default_rng(0).permutation(space.class_of.max() + 1)[:most]
    for label in chosen:
        yield [space.graph(n, letters(size)) for n in np.flatnonzero(space.class_of == label)]


def representative_by_definition(members, model):
    if model == "mag":
        return common_ends(members)
    arrows = [set(member.directed) for member in members]
    if model == "amp":
        seen = set.union(*arrows)
        return with_arrows(members[0], [(a, b) for a, b in seen if (b, a) not in seen])
    heads = set.intersection(
        *({*m.directed, *m.bidirected, *(pair[::-1] for pair in m.bidirected)} for m in members)
    )
    return Graph(
        members[0].nodes,
        [pair for pair in heads if pair[::-1] not in heads],
        [pair for pair in skeleton(members[0]) if not {pair, pair[::-1]} & heads],
        [pair for pair in heads if pair[::-1] in heads],
    )


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize("model", MODELS)
def test_keys_and_representatives(model, size):
    """Members of a class share a key that no other class has, and give its representative."""
    keys = []
    for members in sampled_classes(model, size):
        (key,) = {class_key(member, model) for member in members}
        keys.append(key)
        expected = representative_by_definition(members, model)
        assert {representative(member, model) for member in members[:8]} == {expected}
    assert len(set(keys)) == len(keys)


def test_equivalent_dag():
    """A chain graph has an equivalent DAG exactly when its class holds one."""
    for members in sampled_classes("lwf", 5):
        dags = [member for member in members if not member.undirected]
        (found,) = {equivalent_dag(member) for member in members[:8]}
        assert found in (dags or [None])


def test_first_member():
    """Every DAG of a class leads to the same member of it."""
    firsts = defaultdict(set)
    for dag in all_graphs("dag", letters(4)):
        assert equivalent(dag, extension(cpdag(dag)), "dag")
        firsts[class_key(dag, "dag")].add(extension(cpdag(dag)))
    assert {len(found) for found in firsts.values()} == {1}


def test_tie_order():
    """Fewer edges come first, then earlier names, then fewer complexes."""
    ordered = [
        Graph("abc", undirected=[("a", "c")]),
        Graph("abc", undirected=[("b", "c")]),
        Graph("abc", undirected=[("a", "b"), ("b", "c")]),
        Graph("abc", directed=[("a", "b"), ("c", "b")]),
    ]
    assert all(tie_key(a, "lwf") < tie_key(b, "lwf") for a, b in pairwise(ordered))
