import json
import signal

import numpy as np
import pandas as pd
import pytest

from exactpgm import fit
from exactpgm.budget import Budget
from exactpgm.check.scores import graph_score
from exactpgm.data.table import Table
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.fitting import probability_tables
from tests.scores.score_tables import random_table
from tests.statements.samples import table_of
from tests.support.tables import scored

NAMES = [f"v{v}" for v in range(5)]
ARROWS = [("v0", "v1"), ("v0", "v3"), ("v3", "v2"), ("v1", "v4"), ("v2", "v4")]
CHAIN = Graph(NAMES, ARROWS, [("v1", "v2")])
KINDS = [[0] * 5, [2, 3, 2, 2, 3], [2, 3, 2, 2, 0]]


def test_the_butterfly_has_its_textbook_deviance(shared):
    """The marks of five subjects fit two triangles with a deviance of 0.895 on 4 df."""
    triangles = [("MECH", "VECT"), ("ANL", "STAT")]
    lines = [*triangles, *(("ALG", node) for pair in triangles for node in pair)]
    graph = Graph(["ALG", "ANL", "MECH", "STAT", "VECT"], undirected=lines)
    fitted = fit(shared / "reference/data/marks.csv", graph)
    assert (fitted.deviance, fitted.df, fitted.p_value) == pytest.approx(
        (0.895, 4, 0.925), abs=1e-3
    )


@pytest.mark.parametrize("arities", KINDS)
def test_a_fit_has_the_graphs_score(arities):
    """Fitting and scoring agree."""
    table = random_table(arities, 3000, 1)
    expected = graph_score(scored(table, "bic"), CHAIN)
    assert fit(table, CHAIN, objective="bic").bic == pytest.approx(expected)


@pytest.mark.parametrize("arities", KINDS)
def test_samples_follow_the_fit(arities):
    """Refitting a large sample finds no lack of fit, and gives the same likelihood per row."""
    rng = np.random.default_rng(2)
    hidden = rng.normal(size=(5, 3000)) + rng.normal(size=3000) * 0.7
    columns = [
        np.digitize(h, [-0.5, 0.7][: r - 1]) if r else h + 5
        for h, r in zip(hidden, arities, strict=True)
    ]
    fitted = fit(table_of(dict(zip(NAMES, columns, strict=True))), CHAIN, objective="bic")
    again = fit(table_of(dict(fitted.sample(30_000, seed=3).items())), CHAIN, objective="bic")
    assert fitted.p_value < 1e-6 < 0.001 < again.p_value
    assert again.log_likelihood / 30_000 == pytest.approx(fitted.log_likelihood / 3000, abs=0.03)


def test_an_undirected_fit_matches_the_sample_on_its_edges():
    """The fitted covariance equals the sample's on edges, and its inverse is zero elsewhere."""
    table = random_table([0] * 5, 100, 4)
    lines = [(0, 1), (1, 2), (2, 3), (0, 3), (3, 4)]
    graph = Graph(NAMES, undirected=[(NAMES[a], NAMES[b]) for a, b in lines])
    fitted = fit(table, graph, objective="bic").covariance()
    joined = np.eye(5, dtype=bool)
    joined[tuple(zip(*lines, strict=True))] = True
    joined |= joined.T
    sample = np.cov([column.values for column in table.columns], bias=True)
    assert fitted[joined] == pytest.approx(sample[joined], abs=1e-5)
    assert np.linalg.inv(fitted)[~joined] == pytest.approx(0, abs=1e-9)


def test_probability_tables_put_the_node_last():
    """Unseen states of the parents are uniform, and a constant column is certain."""
    a, b, c, d = table_of(
        {"a": [0, 0, 0, 1], "b": [0, 1, 1, 1], "c": [0, 0, 0, 1], "d": [7] * 4}
    ).columns
    tables = probability_tables(Table((a, b, c), 4, (d,)), Graph("abcd", ["ab", "cb"]), Budget())
    assert tables["b"] == pytest.approx(
        np.array([[[1 / 3, 2 / 3], [0.5, 0.5]], [[0.5, 0.5], [0, 1]]])
    )
    assert tables["d"].tolist() == [1]


def test_more_columns_than_rows_leave_no_deviance():
    """The graph is fitted although the saturated model cannot be."""
    fitted = fit(random_table([0] * 5, 5, 5), Graph(NAMES, [("v0", "v1")]), objective="bic")
    assert (fitted.deviance, fitted.p_value, fitted.dimension) == (None, None, 11)


def test_a_graph_with_no_maximum_is_refused():
    """The message names the variables."""
    with pytest.raises(InputError, match="no best fit: among 'v4', 'v1', 'v2'"):
        fit(random_table([0] * 5, 3, 6), Graph(NAMES, CHAIN.directed), objective="bic")


def test_ctrl_c_stops_a_sample(command, complex_table, tmp_path, monkeypatch):
    graph, sample = tmp_path / "g.json", tmp_path / "sample.csv"
    graph.write_text(json.dumps(Graph("abcd").to_dict()))
    monkeypatch.setattr(
        "exactpgm.api.fitting.Fit.sample", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    done = command("fit", complex_table, graph, "-o", sample, "--sample", 7)
    assert (done.status, sample.exists()) == (130, False)


def test_the_command_writes_parameters_and_a_sample(command, complex_table, tmp_path):
    """The true graph fits, and the sample has the data's columns."""
    graph, saved, sample = (tmp_path / name for name in ("g.json", "fit.json", "sample.csv"))
    graph.write_text(json.dumps(Graph("abcd", ["ab", "dc"], ["bc"]).to_dict()))
    done = command("fit", complex_table, graph, "-o", saved, "-o", sample, "--sample", 7)
    assert "on 3 degrees of freedom" in done.output
    fields = json.loads(saved.read_text())
    assert fields["p_value"] > 0.01
    assert [factor["nodes"] for factor in fields["parameters"]] == [["a"], ["d"], ["b", "c"]]
    assert pd.read_csv(sample).shape == (7, 4)
    assert command("fit", complex_table, graph, "-o", sample).status == 2
    assert command("fit", complex_table, graph, "-o", graph).status == 2


def test_the_command_keeps_labels_as_text(command, tmp_path):
    """A sample holds no formula, and a discrete DAG can be written as BIF."""
    data, graph, sample = (tmp_path / name for name in ("data.csv", "g.json", "sample.csv"))
    data.write_text("a,b\n" + "=1+1,+\nx,+\nx,neg\nx,neg\n" * 10)
    graph.write_text(json.dumps(Graph("ab", ["ab"]).to_dict()))
    command("fit", data, graph, "-o", sample, "--sample", 99, "-o", tmp_path / "net.bif")
    assert set(sample.read_text().split()) == {"a,b", "'=1+1,+", "x,+", "x,neg"}
    assert "table 0.25, 0.75;" in (tmp_path / "net.bif").read_text()
