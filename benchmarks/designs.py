"""Undirected graphs and experiments: how far proofs reach, and how near the graphs are.

python benchmarks/designs.py [undirected] [experiments] [sachs] [--gies PYTHON] [--bnlearn RSCRIPT]

`--gies` names a Python that has the package gies, and `--bnlearn` an Rscript that has bnlearn.
"""

import argparse
import json
import logging
import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd
from harness import SHARED, measure, print_header, print_row

import exactpgm
from exactpgm.models.dag import extension

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support.experiments import experiment
from tests.support.fields import field

_GIES = """
import json, sys, gies, numpy as np
data, targets = json.load(open(sys.argv[1]))
graph, score = gies.fit_bic([np.array(part) for part in data], targets)
print(json.dumps([graph.tolist(), score]))
"""
_MBDE = """
library(bnlearn); given <- commandArgs(TRUE)
d <- read.csv(given[1], colClasses = "character"); set <- strsplit(d$set, ";")
d <- data.frame(lapply(d[names(d) != "set"], factor))
rows <- sapply(names(d), function(v) which(sapply(set, function(s) v %in% s)), simplify = FALSE)
rows <- Filter(length, rows)
ours <- score(model2network(given[2]), d, type = "mbde", exp = rows, iss = 1)
found <- tabu(d, score = "mbde", exp = rows, iss = 1)
cat(sprintf("[%.9f, %.9f]", ours, score(found, d, type = "mbde", exp = rows, iss = 1)))
"""


def timed(source: Any, **options: Any) -> tuple[exactpgm.Result, float]:
    started = time.perf_counter()
    return exactpgm.learn(source, **options), time.perf_counter() - started


def proved(runs: list[tuple[exactpgm.Result, float]]) -> str:
    return f"{sum(result.status == 'optimal' for result, _ in runs)} of {len(runs)}"


def undirected(seeds: int) -> None:
    print_header("Columns", "Rows", "Proved", "True edges", "Wrong pairs", "Seconds")
    for size, rows in ((15, 300), (25, 300), (25, 1000), (35, 1000), (50, 5000), (200, 1000)):
        drawn = [field(np.random.default_rng(seed), size, rows) for seed in range(seeds)]
        runs = [timed(frame, model="undirected") for frame, _ in drawn]
        truths = [set(truth.undirected) for _, truth in drawn]
        wrong = [len(t ^ set(r.graph.undirected)) for t, (r, _) in zip(truths, runs, strict=True)]
        edges, seconds = fmean(map(len, truths)), median(seconds for _, seconds in runs)
        print_row(size, rows, proved(runs), edges, fmean(wrong), seconds)
    result, seconds = timed(SHARED / "real/bfi.csv", model="undirected")
    print(f"\nbfi: {result.status}, {len(result.graph.undirected)} edges, {seconds:.3g} s\n")


def study(size: int, seed: int, rows: int = 200) -> tuple[exactpgm.Graph, pd.DataFrame]:
    """Three edges a variable. Besides observations, a fifth of the variables are set in turn."""
    rng, names = np.random.default_rng(seed), [f"x{v:02}" for v in range(size)]
    order = rng.permutation(names).tolist()
    pairs = np.argwhere(np.triu(rng.random((size, size)) < 3 / (size - 1), 1))
    truth = exactpgm.Graph(names, [(order[u], order[v]) for u, v in pairs])
    targets = [[], *([name] for name in rng.permutation(names)[: size // 5].tolist())]
    return truth, experiment(truth, targets, rows, rng)


def experiments(seeds: int, peer: str | None, scratch: Path) -> None:
    titles = "Proved", "Distance", "Seconds", "Distance of GIES", "GIES's BIC: lower, equal, higher"
    print_header("Variables", *titles)
    for size in (10, 20, 30):
        drawn = [study(size, seed) for seed in range(seeds)]
        runs = [timed(frame, interventions="set") for _, frame in drawn]
        pairs = list(zip(drawn, runs, strict=True))
        distance = fmean(exactpgm.compare(truth, r).distance for (truth, _), (r, _) in pairs)
        cells = [proved(runs), distance, median(seconds for _, seconds in runs)]
        if peer:
            distances, signs = zip(*(gies(*each, peer, scratch) for each in drawn), strict=True)
            cells += [fmean(distances), ", ".join(str(signs.count(sign)) for sign in (-1, 0, 1))]
        print_row(size, *cells)
    print()


def gies(truth: exactpgm.Graph, frame: pd.DataFrame, python: str, scratch: Path) -> tuple[int, int]:
    """Its distance from the truth, and the sign of its BIC less the optimum's."""
    names = list(truth.nodes)
    # The package centres each experiment, so both programs are given centred ones.
    frame = frame.assign(**(frame[names] - frame.groupby("set")[names].transform("mean")))
    parts = {name: part[names].to_numpy().tolist() for name, part in frame.groupby("set")}
    targets = [[names.index(name)] if name else [] for name in parts]
    (path := scratch / "gies.json").write_text(json.dumps([list(parts.values()), targets]))
    matrix, score = measure([python, "-c", _GIES, path]).result
    marks = [(names[u], names[v]) for u, v in np.argwhere(matrix)]
    lines = [pair for pair in marks if pair[::-1] in marks]
    shown = exactpgm.Graph(names, set(marks) - set(lines), lines)
    options, member = {"interventions": "set", "objective": "bic"}, extension(shown)
    best = exactpgm.learn(frame, **options)
    value = exactpgm.score(frame, member, **options).value
    # It leaves out the normal density's constant, and charges for no mean.
    cells = sum((frame["set"] != name).sum() for name in names)
    constant = (cells * math.log(2 * math.pi) + len(names) * math.log(len(frame))) / 2
    assert abs(value + constant - score) < 1e-5, "the two programs score one graph differently"
    found = exactpgm.Result("dag", "bic", "gies", "heuristic", graph=member)
    found = replace(found, interventions=best.interventions)
    assert exactpgm.representative(found) == shown, "the two programs draw one class differently"
    return exactpgm.compare(truth, found).distance, int(np.sign(round(value - best.value, 4)))


def mbde(seeds: int, rscript: str, scratch: Path) -> None:
    print_header("Seed", "bdeu, proved", "Its mbde in bnlearn", "mbde of bnlearn's tabu")
    for seed in range(seeds):
        truth, frame = study(10, seed)
        frame = frame.assign(**{v: pd.qcut(frame[v], 3, list("pqr")) for v in truth.nodes})
        frame.to_csv(path := scratch / "mbde.csv", index=False)
        result = exactpgm.learn(path, interventions="set", objective="bdeu")
        families = (f"[{v}|{':'.join(own)}]" for v, own in result.graph.parents.items())
        (script := scratch / "mbde.R").write_text(_MBDE)
        theirs = measure([rscript, script, path, "".join(families).replace("|]", "]")]).result
        print_row(seed, *(f"{value:.6f}" for value in (result.value, *theirs)))
    print()


def sachs() -> None:
    reference = pd.read_csv(SHARED / "reference/data/sachs.edges.csv")
    arrows = set(reference.itertuples(index=False, name=None))
    print_header("Options", "Edges", f"Of the {len(arrows)} pairs", "Right", "Reversed", "Open")
    for transform in ("auto", "ranks"):
        for options in ({"interventions": "set"}, {"drop": "set", "model": "dag"}):
            table = SHARED / "real/sachs_interventions.csv.xz"
            shown = exactpgm.learn(table, transform=transform, **options).equivalence_class
            right = sum(pair in shown.directed for pair in arrows)
            turned = sum(pair[::-1] in shown.directed for pair in arrows)
            found = sum(b in shown.adjacent[a] for a, b in arrows)
            label = f"{next(iter(options))}, {transform}"
            print_row(label, len(shown.edges()), found, right, turned, found - right - turned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["undirected", "experiments", "sachs"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--gies", metavar="PYTHON")
    parser.add_argument("--bnlearn", metavar="RSCRIPT")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        if "undirected" in arguments.parts:
            undirected(arguments.seeds)
        if "experiments" in arguments.parts:
            experiments(arguments.seeds, arguments.gies, Path(scratch))
        if arguments.bnlearn:
            mbde(arguments.seeds, arguments.bnlearn, Path(scratch))
        if "sachs" in arguments.parts:
            sachs()


if __name__ == "__main__":
    main()
