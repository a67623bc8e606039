"""Graph algorithms against answers computed elsewhere."""

import csv
import json

import pytest

from exactpgm.check.moral import separated_in, separates
from exactpgm.graphs.graph import Graph
from exactpgm.models import lwf
from exactpgm.models.equivalence import representative
from exactpgm.models.separation import separated
from tests.support.graph_space import graph_space
from tests.support.random_problems import all_statements


def cases(shared, model):
    listed = json.loads((shared / "reference" / f"{model}_graphs.json").read_text())
    assert listed
    return [(Graph.from_dict(case), case) for case in listed]


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr"])
def test_separations(shared, model):
    """Routes and moralisation both give the listed answers."""
    for graph, case in cases(shared, model):
        for query in case["queries"]:
            asked = graph, model, query["x"], query["y"], query["given"]
            assert separated(*asked) == separates(*asked) == query["separated"]
        total = separated_in(graph, model, all_statements(graph.nodes)).sum()
        assert total == case["separated_total"]


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr"])
def test_representatives(shared, model):
    """The largest chain graph and the essential graphs are the listed ones."""
    for graph, case in cases(shared, model):
        expected = case["largest" if model == "lwf" else "essential"]
        assert representative(graph, model) == Graph(graph.nodes, **expected)


def test_complexes_and_patterns(shared):
    """Each complex is found once, and the pattern has just their arrows."""
    for graph, case in cases(shared, "lwf"):
        found, listed = (
            sorted(min(list(path), list(path)[::-1]) for path in paths)
            for paths in (lwf.complexes(graph), case["complexes"])
        )
        assert found == listed
        assert lwf.pattern(graph) == Graph(graph.nodes, **case["pattern"])


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr", "dag"])
def test_counts(shared, model):
    """The brute-force space, which judges the engines, has the published sizes."""
    rows = csv.DictReader((shared / "reference" / "counts.csv").read_text().splitlines())
    counts = {int(row["n"]): row for row in rows}
    for size in range(2, 6):
        space = graph_space(model, size)
        assert space.count == int(counts[size]["dags" if model == "dag" else "chain_graphs"])
        assert space.class_of.max() + 1 == int(counts[size][f"{model}_classes"])
