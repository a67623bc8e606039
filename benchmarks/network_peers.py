"""Runs the other exact learners of Bayesian networks, or looks up their recorded times."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from harness import Measured, measure, median_run
from scoring import GOBNILP_SETTINGS

# With its decision trees, ELSA can claim a wrong optimum when variables are interchangeable.
INTERCHANGEABLE = {"autos", "steel", "barley1000", "hailfinder500", "carpo100"}
RECORDED_CAUSAL_LEARN = "8.3"
CAUSAL_LEARN = """
import json, sys, time, numpy
from causallearn.search.ScoreBased.ExactSearch import bic_exact_search
table, started = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1), time.perf_counter()
arrows, _ = bic_exact_search(table, None, "dp")
print(json.dumps([time.perf_counter() - started, numpy.argwhere(arrows).tolist()]))
"""


class Time(NamedTuple):
    """CPU seconds to a proof, or the cap if there was none."""

    seconds: float
    proved: bool
    recorded: bool

    def __str__(self) -> str:
        return f"{'' if self.proved else '>'}{self.seconds:.3g}{' (recorded)' * self.recorded}"


def recorded(text: str) -> Time:
    return Time(float(text.lstrip(">")), not text.startswith(">"), recorded=True)


def timed(run: Measured, sign_of_proof: str, cap: int) -> Time:
    proved = sign_of_proof in run.output
    if not proved and run.wall < 0.9 * cap:
        raise RuntimeError(f"a peer stopped early, with status {run.status}: {run.errors[-500:]}")
    return Time(run.cpu if proved else cap, proved, recorded=False)


def elsa(folder: Path | None, scores: Path, row: dict[str, str], cap: int) -> Time:
    if folder is None:
        return recorded(row["elsa_cpu_s"])
    program = folder / ("search64" if int(row["variables"]) <= 64 else "search128")
    command = [program, scores, cap, 20, 20, 15, 30, "-print-solutions"]
    command += ["-nodtrees"] if row["data"] in INTERCHANGEABLE else []
    return timed(median_run(lambda: measure(command, cap)), "OPTIMUM", cap)


def gobnilp_on_scores(program: Path | None, scores: Path, row: dict[str, str], cap: int) -> Time:
    if program is None:
        return recorded(row["gobnilp_cpu_s"])
    return _gobnilp(program, "jkl", scores, "", cap)


def gobnilp_on_table(program: Path | None, table: Path, row: dict[str, str], cap: int) -> Time:
    """The recorded time is that of the search alone, which flatters GOBNILP."""
    if program is None:
        return recorded(row["gobnilp_cpu_s"])
    score = {"bic": "BIC", "bdeu": "BDeu"}[row["score"]]
    settings = GOBNILP_SETTINGS.format(score=score, limit=row["max_parents"], output="")
    return _gobnilp(program, "dat", table, settings, cap)


def _gobnilp(program: Path, kind: str, source: Path, settings: str, cap: int) -> Time:
    path = source.with_suffix(".set")
    path.write_text(settings)
    command = [program, f"-g={path}", f"-f={kind}", source]
    return timed(median_run(lambda: measure(command, cap)), "BN score is", cap)


def centred_gaussian_table(path: Path, size: int, rows: int = 1000) -> Path:
    """A linear network of expected degree 4, with weights of size 0.5 to 1.5 and unit noise."""
    import numpy as np

    rng, shape = np.random.default_rng(0), (size, size)
    weights = rng.uniform(0.5, 1.5, shape) * rng.choice([-1, 1], shape)
    weights = np.triu(weights * (rng.random(shape) < 4 / (size - 1)), 1)
    values = rng.normal(size=(rows, size)) @ np.linalg.inv(np.eye(size) - weights)
    header = ",".join(f"v{column:02}" for column in range(size))
    np.savetxt(path, values - values.mean(axis=0), delimiter=",", header=header, comments="")
    return path


def causal_learn(
    python: Path | None, table: Path, graph: dict[str, Any], cap: int
) -> tuple[Time, Time, bool | None]:
    """The times of its process and of its search alone, and whether it found `graph`'s class.

    The recorded time is on another sample.
    """
    from exactpgm.graphs.graph import Graph
    from exactpgm.models.equivalence import equivalent

    if python is None:
        return recorded(RECORDED_CAUSAL_LEARN), recorded(RECORDED_CAUSAL_LEARN), None
    run = measure([python, "-c", CAUSAL_LEARN, table], cap)
    time = timed(run, "]", cap)
    if not time.proved:
        return time, time, None
    names, (seconds, arrows) = graph["nodes"], json.loads(run.output)
    found = Graph(names, [(names[a], names[b]) for a, b in arrows])
    return time, time._replace(seconds=seconds), equivalent(found, Graph.from_dict(graph), "dag")
