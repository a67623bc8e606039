"""Wide tables: the search for the graph beside FLOP and MINOBS, and what a default run costs.

    python benchmarks/wide.py flop [--only PATTERN]
    python benchmarks/wide.py defaults [--only PATTERN]
    python benchmarks/wide.py counts [--columns N]
    python benchmarks/wide.py binary [--minobs PATH] [--seconds S] [--only PATTERN]

`flop` needs the package flopsearch. Tables are drawn by ../shared/truth, from seeds of their own.
"""

import argparse
import logging
import math
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from harness import SHARED, learn, measure, print_header, print_row
from harness import exactpgm as command

import exactpgm
from exactpgm.api.learning import Learning
from exactpgm.api.resources import budget_for
from exactpgm.budget import Progress
from exactpgm.models.dag import extension
from exactpgm.options import Options

sys.path.insert(0, str(SHARED / "truth"))
from distance import distance
from tables import table

SEED = 200
FLOP_OBJECTIVE = {"model": "dag", "objective": "bic", "penalty": 2}
DEFAULTS = (
    *("mixed-12-3-5000", "mixed-60-3-2000", "gaussian-100-4-1000", "gaussian-100-4-10000"),
    *("gaussian-250-4-1000", "gaussian-500-4-1000", "gaussian-2000-2-1000"),
)
# As ../shared/wide/README.md gives them.
PUBLISHED = {
    "plants": -49304,
    "baudio": -125694,
    "accidents": -74469,
    "dna": -96979,
    "tmovie": -34737,
    "bbc": -84827,
}


def flop(arguments: argparse.Namespace) -> None:
    print_header("Table", "FLOP", "One thread", "Ratio", "Two threads", "Gain")
    settings = [f"gaussian-{size}-{degree}-1000" for size in (50, 100, 500) for degree in (4, 8)]
    for setting in filter(arguments.only.search, settings):
        seeds = range(SEED, SEED + (1 if "-500-" in setting else 3))
        theirs, one, two = map(geometric_mean, zip(*(race(setting, s) for s in seeds), strict=True))
        print_row(setting, theirs, one, theirs / one, two, one / two)


def race(setting: str, seed: int) -> tuple[float, ...]:
    """FLOP's seconds with 20 restarts, and ours to reach its score on one thread and on two."""
    import flopsearch

    frame, _ = table(setting, seed)
    names, values = list(frame), frame.to_numpy()
    started = time.perf_counter()
    matrix = flopsearch.flop(values, 2.0, restarts=20)
    theirs = time.perf_counter() - started
    arrows, lines = ([(names[a], names[b]) for a, b in np.argwhere(matrix == m)] for m in (1, 2))
    graph = extension(exactpgm.Graph(names, arrows, lines))
    goal = exactpgm.score(frame, graph, **FLOP_OBJECTIVE).value
    return theirs, *(seconds_to_reach(goal, frame, threads, theirs) for threads in (1, 2))


def seconds_to_reach(goal: float, frame: pd.DataFrame, threads: int, most: float) -> float:
    """From the call of `learn` to its first report of so good a graph."""
    reports = []

    def observe(progress: Progress) -> None:
        if progress.value is not None and progress.value >= goal - 1e-4:
            reports.append(time.perf_counter() - started)
            budget.interrupted = True

    options = Options(**FLOP_OBJECTIVE, threads=threads, time_limit=4 * most + 1)
    started = time.perf_counter()
    with budget_for(options) as budget:
        budget.listeners.append(observe)
        Learning(frame, options, budget).run()
    return reports[0] if reports else math.inf


def defaults(arguments: argparse.Namespace) -> None:
    print_header("Table", "Status", "Edges", "Distance", "Seconds", "MiB")
    for setting in filter(arguments.only.search, DEFAULTS):
        frame, arrows = table(setting, SEED)
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "table.csv"), index=False)
            run = learn(path)
        away = distance(run.result["graph"], {"directed": arrows, "undirected": []})
        print_row(setting, run.result["status"], len(arrows), away, run.wall, round(run.peak_mib))


def counts(arguments: argparse.Namespace) -> None:
    """Poisson counts of 1,000 rows, whose log means follow a Gaussian DAG of degree 3."""
    rng, size = np.random.default_rng(SEED), arguments.columns
    lines, names, arrows = (
        rng.normal(size=(size, 1000)),
        [f"g{v}" for v in rng.permutation(size)],
        set(),
    )
    for v in range(1, size):
        for u in set(rng.integers(v, size=rng.poisson(1.5)).tolist()):
            lines[v] += rng.uniform(0.3, 0.8) * rng.choice([-1, 1]) * lines[u]
            arrows.add((names[u], names[v]))
        lines[v] /= lines[v].std()
    drawn = rng.poisson(np.exp(0.7 * lines + rng.uniform(3, 7, (size, 1))))
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(drawn.T, columns=names).sort_index(axis=1).to_parquet(
            path := Path(folder, "table.parquet")
        )
        run = learn(path, "--time-limit", 1800)
    true, edges = set(map(frozenset, arrows)), run.result["edges"]
    found = {frozenset((edge["a"], edge["b"])) for edge in edges}
    firm = {(edge["a"], edge["b"]) for edge in edges if edge["mark"] == "->"}
    print_header("True edges", "Missed", "False", "Firm arrows", "Right", "Seconds", "CPU", "MiB")
    figures = map(len, (true, true - found, found - true, firm, firm & arrows))
    print_row(*figures, run.wall, run.cpu, round(run.peak_mib))


def binary(arguments: argparse.Namespace) -> None:
    print_header("Table", "Published", "Ours, smoothed", "Ours, BIC", "Status", "Seconds")
    names = list(filter(arguments.only.search, PUBLISHED))
    paths = [SHARED / "wide" / f"{name}.csv.xz" for name in names]
    for name, path in zip(names, paths, strict=True):
        run = learn(path, "--model", "dag", "--objective", "bic", "--time-limit", arguments.seconds)
        graph = exactpgm.Graph.from_dict(run.result["graph"])
        ours = round(smoothed_bic(pd.read_csv(path), graph)), round(run.result["value"])
        print_row(name, PUBLISHED[name], *ours, run.result["status"], run.wall)
    if not arguments.minobs:
        return
    print_header("Table", "Parents in the list", "MINOBS, BIC")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as cores:
        lists = [Path(folder, f"{name}.jkl") for name in names]
        limits = [longest_list(*pair, arguments.seconds) for pair in zip(paths, lists, strict=True)]
        scores = cores.map(partial(minobs, arguments.minobs, 10 * arguments.seconds), lists)
        for row in zip(names, limits, scores, strict=True):
            print_row(*row)


def smoothed_bic(frame: pd.DataFrame, graph: exactpgm.Graph) -> float:
    """The score of the published values, which ../shared/wide/README.md gives."""
    total = 0.0
    for child in frame:
        parents = sorted(graph.parents[child])
        cells = 2 ** len(parents)
        rows = frame[child].groupby([frame[parent] for parent in parents] or np.zeros(len(frame)))
        ones, both = rows.sum().to_numpy(), rows.size().to_numpy()
        for count in ones, both - ones:
            total += count @ np.log((count + 0.5 / cells) / (both + (0.5 if parents else 1)))
        total -= cells * math.log(len(frame)) / 2
    return total


def longest_list(table: Path, scores: Path, seconds: float) -> int:
    """Writes the longest list of parent sets that we make in this time, and returns its limit."""
    for parents in range(1, 7):
        limits = "--max-parents", parents, "--time-limit", seconds
        if command("scores", table, "--objective", "bic", *limits, "-o", scores).status:
            return parents - 1
    return parents


def minobs(program: str, seconds: float, scores: Path) -> int | str:
    """It looks at its clock only between generations, which are slow on a long list."""
    run = measure([program, scores, seconds, 1, scores.with_suffix(".log")], 1.1 * seconds)
    costs = re.findall(r"best score at this iteration is: (\d+)", run.output)
    return round(-min(map(int, costs)) / 1e6) if costs else "no generation finished"


def main() -> None:
    parts = {part.__name__: part for part in (flop, defaults, counts, binary)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the tables")
    parser.add_argument(
        "--minobs", metavar="PATH", help="its program, which gets ten times as long"
    )
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--columns", type=int, default=20_000)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
