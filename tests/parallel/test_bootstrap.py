import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import exactpgm
from exactpgm.api.bootstrapping import bootstrap
from exactpgm.api.given_graphs import saved_graph
from exactpgm.budget import Budget
from exactpgm.data.table import Covariance
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.resampling import resample
from tests.support.small_tables import collider_table
from tests.support.tables import as_text, mixed_columns, saved


def weak_chain(rows=60):
    noise = np.random.default_rng(0).normal(size=(4, rows))
    return dict(zip("abcd", noise + 0.4 * np.roll(noise, 1, axis=0), strict=True))


def test_clear_structure(complex_table):
    """With much data, the consensus is the true graph, and its edges are in every resample."""
    result = bootstrap(complex_table, 10, threads=1)
    assert result.equivalence_class == Graph("abcd", ["ab", "dc"], ["bc"])
    assert (result.proved, [edge.adjacent for edge in result.edges[:3]]) == (10, [1, 1, 1])


@pytest.mark.parametrize("options", [{"objective": "edge"}, {"model": "dag"}])
def test_same_however_it_is_run(options):
    """Workers and the layout of the table change nothing, ties included; the seed does."""
    data = weak_chain()
    alone = bootstrap(data, 12, threads=1, **options)
    assert any(0 < edge.adjacent < 1 for edge in alone.edges)
    shuffled = {name: data[name][::-1] * 1000 for name in "dbca"}
    with ThreadPoolExecutor(3) as executor:
        assert bootstrap(shuffled, 12, scheduler=executor, **options) == alone
    assert bootstrap(data, 12, threads=2, **options) == alone
    assert bootstrap(data, 12, threads=1, seed=1, **options).edges != alone.edges


def test_resampled_covariance():
    """A matrix is resampled with the mean and the variance of a Gaussian sample's covariance."""
    matrix = np.array([[4, 1.0], [1, 1]])
    data = Covariance(("a", "b"), matrix, 21)
    draws = np.array([resample(data, number, Budget()).matrix for number in range(2000)])
    assert draws.mean(axis=0) == pytest.approx(matrix, rel=0.04)
    variance = (matrix**2 + np.outer(np.diag(matrix), np.diag(matrix))) / 20
    assert draws.var(axis=0) == pytest.approx(variance, rel=0.12)


def test_column_that_a_resample_makes_constant():
    """A rare level may vanish; a resample that then cannot obey the knowledge is not counted."""
    data = {"a": ["u", "v"] * 30, "b": ["u", "v", "v"] * 20, "rare": ["x"] + ["y"] * 59}
    assert bootstrap(data, 12, threads=1, model="dag").proved == 12
    result = bootstrap(data, 12, threads=1, model="dag", require="rare->a")
    assert 0 < result.learnt < result.finished == 12
    assert result.strengths["a", "rare"] == 1
    assert "'rare' is constant" in result.notes[0]


def test_heuristics_prove_nothing():
    """A heuristic's graphs are counted, but not as proved."""
    result = bootstrap(weak_chain(), 3, threads=1, engine="pc")
    assert (result.learnt, result.proved) == (3, 0)


def test_time_limit_is_for_each_resample(tmp_path):
    """Resamples that meet the limit are done again when a later run has more time."""
    kept = {"threads": 1, "resume": tmp_path / "work"}
    starved = bootstrap(weak_chain(), 3, time_limit=1e-9, **kept)
    assert (starved.finished, starved.learnt, starved.graph) == (3, 0, None)
    assert bootstrap(weak_chain(), 3, **kept).proved == 3
    extended = bootstrap(weak_chain(), 5, **kept)
    assert extended.notes[0].startswith("3 finished")
    assert extended == bootstrap(weak_chain(), 5, threads=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 0}, "`resamples`"),
        ({"threshold": 1}, "`threshold`"),
        ({"top": 2}, "`top`"),
        ({"scheduler": 7}, "`scheduler`"),
        ({"require": ["a->b", "b->c", "c->a"]}, "c -> a"),
    ],
)
def test_bad_options(options, message):
    """What cannot work is refused by name."""
    with pytest.raises(InputError, match=message):
        bootstrap(weak_chain(), **{"resamples": 2, "threads": 1, **options})


def test_mostly_refused_resamples():
    """A few degenerate resamples that happen to work do not make a result."""
    rare = {name: np.arange(60) == row for row, name in enumerate("xyz")}
    with pytest.raises(InputError, match="over half"):
        bootstrap({**weak_chain(), **rare}, 30, require=["x->a", "y->a", "z->a"], threads=1)


@pytest.mark.parametrize("model", ["dag", "lwf"])
def test_the_consensus_states_only_the_arrows_that_learn_does(model):
    """Nearly every resample has c -> d, which the table itself does not make firm."""
    table = collider_table()
    stated = exactpgm.learn(table, model=model).narrowed_class
    found = bootstrap(table, 8, model=model, threads=1)
    assert ("c", "d") in found.graph.directed and ("c", "d") in stated.undirected
    assert found.narrowed_class == stated and stated.directed
    assert "c -- d" in str(found)
    assert saved_graph(found).doubted == {("c", "d")}
    known = bootstrap(table, 4, model=model, require="c->d", threads=1)
    assert ("c", "d") in known.narrowed_class.directed


@pytest.mark.parametrize("afresh", [False, True])
def test_resamples_keep_an_edge_that_only_a_curve_shows(afresh):
    rng = np.random.default_rng(0)
    a, c = rng.normal(size=(2, 300))
    b = np.where(rng.random(300) < 0.1, np.nan, a * a + rng.normal(size=300))
    found = bootstrap({"a": a, "b": b, "c": c}, 4, afresh=afresh, threads=1)
    assert found.strengths["a", "b"] == 1 and found.proved == 4
    assert found.graph.adjacent["c"] == frozenset()


def test_command(command, tmp_path):
    """The command prints JSON alone, and writes files that the other commands can read."""
    table = saved(tmp_path, as_text({**weak_chain(), "<b>": ["x"] * 60}))
    files = [tmp_path / f"out.{kind}" for kind in ("json", "svg", "graphml", "html")]
    words = ["bootstrap", table, "--resamples", 5, "--threads", 1]
    status, out, _ = command(*words, "--json", *(f"-o{file}" for file in files))
    printed = json.loads(out)
    assert (status, printed["proved"], printed) == (0, 5, json.loads(files[0].read_text()))
    for file in files[0], files[2]:
        assert exactpgm.read_graph(file) == (Graph.from_dict(printed["narrowed_class"]), "dag")
    assert "Wider edges are stronger" in files[1].read_text()
    assert "<b>" not in files[3].read_text()
    assert "Proved optimal: 5 of the 5" in command(*words)[1]
    assert command(*words, "-o", table)[0] == 2
    assert command("bootstrap", saved(tmp_path, "node(1..2).", "t.lp"))[0] == 2


def test_killed_then_interrupted(tmp_path, cache):
    """A killed run leaves no process; the same command goes on, and Ctrl-C prints what is done."""
    table = saved(tmp_path, as_text(mixed_columns()))
    words = ["bootstrap", table, "--resamples", "100000", "--threads", "2", "--json"]

    def lines_kept():
        return sum(file.read_bytes().count(b"\n") for file in cache.glob("*"))

    def stopped_by(sent, lines):
        with subprocess.Popen(
            [sys.executable, "-m", "exactpgm", *words], stdout=subprocess.PIPE, text=True
        ) as process:
            while lines_kept() < lines and process.poll() is None:
                time.sleep(0.02)
            workers = psutil.Process(process.pid).children()
            process.send_signal(sent)
            out = process.communicate()[0]
        deadline = time.monotonic() + 30
        while any(map(is_alive, workers)):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return process.returncode, out

    stopped_by(signal.SIGKILL, 3)
    before = lines_kept()
    status, out = stopped_by(signal.SIGINT, before + 3)
    result = json.loads(out)
    assert (status, result["interrupted"]) == (130, True)
    assert result["finished"] >= before + 2
    assert any("finished resamples are taken" in note for note in result["notes"])


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
