import json
import os
import signal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from exactpgm.cli.main import main
from exactpgm.graphs.graph import Graph
from exactpgm.inference.simulate import sample_gaussian

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts a job in the background with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    """The workers inherit this. Each has one core, on which the idle threads of BLAS would spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """Work after a proof gets a few seconds. A slow machine must not change what a test sees."""
    for seconds in (
        "engines.ranking.LEAST_TIE_SECONDS",
        "inference.allowance._SECONDS",
    ):
        monkeypatch.setattr(f"exactpgm.{seconds}", 60.0)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout. In CI, its absence is a failure."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared is not there")
    return folder


class Completed(NamedTuple):
    status: int
    output: str
    errors: str

    @property
    def json(self):
        return json.loads(self.output)


@pytest.fixture
def command(capsys):
    """Run the `exactpgm` command in this process."""

    def run(*words):
        status = main([str(word) for word in words])
        return Completed(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def complex_table(tmp_path_factory):
    """A table from the smallest chain graph that no DAG matches: a -> b -- c <- d."""
    graph = Graph("abcd", [("a", "b"), ("d", "c")], [("b", "c")])
    path = tmp_path_factory.mktemp("data") / "complex.csv"
    rows = sample_gaussian(graph, 5000, np.random.default_rng(0))
    np.savetxt(path, rows, fmt="%.5f", delimiter=",", header="a,b,c,d", comments="")
    return path
