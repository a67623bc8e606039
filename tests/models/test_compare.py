import json

import numpy as np
import pytest

from exactpgm.check.moral import separated_in
from exactpgm.cli.main import main
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.models import compare as comparing
from exactpgm.models.compare import compare
from exactpgm.models.equivalence import equivalent
from tests.support.random_problems import MODELS, all_statements, letters, random_graph

TRUE = Graph("abcd", directed=[("a", "c"), ("b", "c")], undirected=[("c", "d")])
LEARNT = Graph("abcd", directed=[("a", "c"), ("d", "c")])


@pytest.mark.parametrize("model", MODELS)
def test_rates_agree_with_moralisation(model):
    """Both rates are those of the checker's separations, and distance 0 means equivalent."""
    rng = np.random.default_rng(0)
    for size in [1, 2, *[3] * 20, *[7] * 20]:
        graphs = [random_graph(rng, model, size, 0.4) for _ in range(2)]
        true, found = (~separated_in(g, model, all_statements(letters(size))) for g in graphs)
        result = compare(*graphs, model)
        expected = [found[side].mean() if side.any() else None for side in (true, ~true)]
        assert list(result.rates[:2]) == expected
        assert (result.distance == 0) == equivalent(*graphs, model)


def test_edges_are_counted_on_the_classes():
    """Precision, recall and distance match a count by hand."""
    result = compare(TRUE, LEARNT)
    assert result.distance == 2
    assert result.adjacencies == (2, 0, 1, 1.0, 2 / 3)
    assert result.arrows == (1, 1, 1, 0.5, 0.5)


@pytest.mark.parametrize("model", ["lwf", "amp", "mvr"])
def test_a_dag_equals_itself_as_a_chain_graph(model):
    """The models' different drawings of one class do not count as a distance."""
    dag = Graph("abcd", directed=[("a", "c"), ("b", "c"), ("c", "d")])
    assert compare(dag, dag, "dag", model).distance == compare(dag, dag, model, "dag").distance == 0


def test_sampled_rates_estimate_the_exact_ones(monkeypatch):
    """The sample is uniform over statements."""
    rng = np.random.default_rng(1)
    graphs = [random_graph(rng, "lwf", 10, 0.25) for _ in range(2)]
    exact = compare(*graphs).rates
    monkeypatch.setattr(comparing, "MOST_NODES_FOR_EXACT_RATES", 9)
    sampled = compare(*graphs).rates
    assert (exact.estimated, sampled.estimated) == (False, True)
    assert sampled[:2] == pytest.approx(exact[:2], abs=0.01)


def test_different_nodes_are_refused():
    """The error names the nodes that one graph lacks."""
    with pytest.raises(InputError, match="only one has 'e'"):
        compare(TRUE, Graph("abcde"))


def test_the_command_prints_words_or_json(tmp_path, capsys):
    """The first file is the reference."""
    paths = [tmp_path / "true.json", tmp_path / "learnt.json"]
    for path, graph in zip(paths, (TRUE, LEARNT), strict=True):
        path.write_text(json.dumps(graph.to_dict()))
    assert main(["compare", *map(str, paths), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == compare(TRUE, LEARNT).to_dict()
    assert main(["compare", *map(str, paths)]) == 0
    assert "precision 1.000, recall 0.667" in capsys.readouterr().out
