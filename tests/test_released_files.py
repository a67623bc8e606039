"""Every file that a release saved still opens, and means what it meant."""

import json

import pytest

import exactpgm

RESULTS = ("blocks.json", "dag.json", "lwf.json", "mvr.json")
OTHERS = ("bootstrap.json", "dag.dot", "dag.graphml", "knowledge.txt", "scores.jkl", "table.csv")


@pytest.fixture
def released(shared):
    return shared / "released" / "0.1.0"


def test_no_file_is_left_out(released):
    assert {path.name for path in released.iterdir()} == {*RESULTS, *OTHERS}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_whole_and_keeps_its_value(released, name):
    saved, result = json.loads((released / name).read_text()), exactpgm.read_result(released / name)
    assert {field: result.to_dict()[field] for field in saved} == saved
    assert str(result).startswith("Optimal")
    again = exactpgm.score(released / "table.csv", result, objective=result.objective)
    assert again.value == pytest.approx(result.value)
    assert exactpgm.representative(result) == result.equivalence_class


def test_graphs_open(released):
    expected = exactpgm.read_result(released / "dag.json").graph, "dag"
    assert exactpgm.read_graph(released / "dag.dot") == expected
    assert exactpgm.read_graph(released / "dag.graphml") == expected
    consensus = json.loads((released / "bootstrap.json").read_text())["graph"]
    assert exactpgm.read_graph(released / "bootstrap.json")[0].to_dict() == consensus


def test_scores_and_knowledge_open(released):
    table = released / "table.csv"
    best = exactpgm.learn(table, model="dag", objective="bic", max_parents=2)
    assert exactpgm.learn(released / "scores.jkl").value == pytest.approx(best.value)
    known = exactpgm.learn(table, model="dag", knowledge=released / "knowledge.txt")
    assert (len(known.restrictions["knowledge"]), known.restrictions["max_parents"]) == (2, 3)
    assert "x7" not in known.graph.adjacent["x1"]
