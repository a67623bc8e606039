from dataclasses import replace

import numpy as np
import pytest

import exactpgm
from exactpgm.api.outputs import drawing_of
from exactpgm.api.result import Result
from exactpgm.display.drawing import THICKEST, THINNEST, of_graph
from exactpgm.display.levels import components
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components as chain_components
from exactpgm.models.equivalence import representative
from tests.support.random_problems import random_graph
from tests.support.small_tables import collider_table


def result_for(graph, model="dag", **fields):
    shown = representative(graph, model)
    return Result(
        model, "weight", "native", "optimal", graph=graph, equivalence_class=shown, **fields
    )


def looks(drawing):
    return {stroke.a + stroke.b: stroke.look for stroke in drawing.strokes}


def test_reversible_arrow_has_no_head():
    """An arrow that an equivalent graph reverses is drawn as a line."""
    drawing = drawing_of(result_for(Graph("abcde", [("a", "c"), ("b", "c"), ("e", "d")])))
    assert looks(drawing) == {"ac": "arrow", "bc": "arrow", "de": "line"}
    assert dict(drawing.key)["line"] == "direction not determined"


def test_ties():
    """Where tied classes differ, neither the direction nor the edge is drawn as certain."""
    graph = Graph("abcd", [("a", "d"), ("b", "d"), ("c", "d")])
    determined = Graph("abcd", [("a", "d")], [("b", "d")])
    drawing = drawing_of(result_for(graph, determined=determined, unique=False))
    assert looks(drawing) == {"ad": "arrow", "bd": "disputed", "cd": "optional"}


def test_caveats():
    """A picture says when its graph is not proved best, or is one of several."""
    result = result_for(Graph("ab", [("a", "b")]))
    assert drawing_of(result).captions == ()
    assert drawing_of(replace(result, status="limit")).captions == ("Not proved optimal.",)
    assert "equally good" in drawing_of(replace(result, unique=False)).captions[0]


def test_knowledge_is_not_credited_to_the_data():
    """An arrow that the user fixed looks different from one that was learnt."""
    drawing = drawing_of(exactpgm.learn(collider_table()[["a", "d"]], require="d->a"))
    assert looks(drawing) == {"da": "imposed"}


@pytest.mark.parametrize("objective", ["weight", "edge"])
def test_width_by_strength(objective):
    """The weakest edge is the thinnest, also under an objective that only counts edges."""
    drawing = drawing_of(exactpgm.learn(collider_table(), objective=objective))
    widths = {stroke.a + stroke.b: stroke.width for stroke in drawing.strokes}
    assert THINNEST <= widths["bc"] < widths["ac"] <= THICKEST == max(widths.values())


def test_given_strengths():
    """A strength may name its pair in either order."""
    drawing = of_graph(
        Graph("abc", [("a", "b"), ("b", "c")]), "dag", {("b", "a"): 1, ("b", "c"): 0}
    )
    assert [stroke.width for stroke in drawing.strokes] == [THICKEST, THINNEST]


@pytest.mark.parametrize("model", ["lwf", "mvr"])
def test_components(model):
    """The groups of a chain graph's drawing are its components."""
    rng = np.random.default_rng(0)
    for _ in range(30):
        graph = random_graph(rng, model, 8, 0.3)
        assert set(components(of_graph(graph, model))) == set(chain_components(graph))
