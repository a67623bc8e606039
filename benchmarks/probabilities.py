"""Exact edge probabilities: calibration, agreement with APS, and times.

python benchmarks/probabilities.py calibration [--tables N]
python benchmarks/probabilities.py agreement --aps PATH
python benchmarks/probabilities.py times [--aps PATH]

APS is in github.com/jopensar/BIDA. It prints 8 digits of logarithms, which is too few for
`agreement`: build it with `fp.precision(17)` in file.cpp.
"""

import argparse
import math
import tempfile
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from harness import exactpgm as run
from harness import measure, median_run, print_header, print_row
from scipy.special import softmax

import exactpgm
from exactpgm import Graph
from exactpgm.graphs.structure import components
from exactpgm.io.score_files import read_scores
from exactpgm.models.validity import why_invalid

BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001)
ROWS, NODES, EDGE_COST, ESS = 100, 7, math.log(7), 4.0


def dag_from_the_prior(rng: np.random.Generator) -> Graph:
    names, odds = [f"x{v}" for v in range(NODES)], softmax([0, -EDGE_COST, -EDGE_COST])
    while True:
        ways = ((pair, rng.choice([0, 1, -1], p=odds)) for pair in combinations(names, 2))
        graph = Graph(names, [pair[::way] for pair, way in ways if way])
        if not why_invalid(graph, "dag"):
            return graph


def binary_table(graph: Graph, rng: np.random.Generator) -> pd.DataFrame:
    """Under BDeu's own prior on parameters."""
    table: dict[str, np.ndarray] = {}
    for (node,) in components(graph):
        parents = sorted(graph.parents[node])
        cells = sum(table[parent] << place for place, parent in enumerate(parents))
        chances = rng.beta(*[ESS / 2 ** (len(parents) + 1)] * 2, 2 ** len(parents))
        table[node] = (rng.random(ROWS) < chances[cells]).astype(int)
    return pd.DataFrame({node: pd.Categorical(v, [0, 1]) for node, v in table.items()})


def gaussian_table(graph: Graph, rng: np.random.Generator) -> pd.DataFrame:
    """Slopes on standardised parents are standard normal: the prior that BIC's penalty implies."""
    table: dict[str, np.ndarray] = {}
    for (node,) in components(graph):
        pull = sum(rng.normal() * table[parent] for parent in sorted(graph.parents[node]))
        values = pull + rng.normal(size=ROWS)
        table[node] = values / values.std()
    return pd.DataFrame(table)


def calibration(tables: int) -> None:
    print_header("Score", "Probability", "Pairs", "Mean", "Adjacent", "Arrows", "Mean", "True")
    for name, draw, options in (
        ("bdeu", binary_table, {"objective": "bdeu", "ess": ESS, "edge_cost": EDGE_COST}),
        ("posterior", gaussian_table, {}),
    ):
        rng, pairs, arrows = np.random.default_rng(0), [], []
        for _ in range(tables):
            graph = dag_from_the_prior(rng)
            found = exactpgm.probabilities(draw(graph, rng), threads=1, **options)
            for a, b, adjacent, forward, backward in found.edges:
                pairs.append((adjacent, b in graph.adjacent[a]))
                arrows += [(forward, b in graph.children[a]), (backward, b in graph.parents[a])]
        for low, high in pairwise(BINS):
            cells = []
            for records in (np.array(pairs), np.array(arrows)):
                own = records[(low <= records[:, 0]) & (records[:, 0] < high)]
                cells += [f"{len(own):,}", *(f"{mean:.3f}" for mean in own.mean(axis=0))]
            print_row(f"`{name}`", f"{low:g} to {min(high, 1):g}", *cells)


def score_file(folder: Path, nodes: int, rows: int, most_parents: int) -> Path:
    data, path = exactpgm.simulate(nodes, rows=rows, degree=3).data, folder / "scores.jkl"
    exactpgm.local_scores(data, objective="bic", margin=math.inf, max_parents=most_parents).save(
        path
    )
    return path


def agreement(aps: str, folder: Path) -> None:
    print_header("Variables", "Rows", "Largest difference from APS")
    for nodes, rows in ((8, 100), (8, 100_000), (11, 1000), (14, 100), (14, 100_000)):
        path = score_file(folder, nodes, rows, nodes - 1)
        measure([aps, "--type=ExtDouble", "modular", path, folder / "aps.jkl"])
        sums, worst = read_scores(folder / "aps.jkl"), 0.0
        for a, b, _, forward, backward in exactpgm.probabilities(path).edges:
            for parent, child, mine in ((int(a), int(b), forward), (int(b), int(a), backward)):
                own = slice(*sums.starts[child : child + 2])
                theirs = softmax(sums.scores[own]) @ (sums.parents[own, 0] >> parent & 1)
                worst = max(worst, abs(mine - theirs))
        print_row(nodes, rows, f"{worst:.0e}")


def times(aps: str | None, folder: Path) -> None:
    print_header("Input", "Threads", "Seconds", "MiB", "APS's seconds")
    # The tables come first: a child's peak memory is never reported as less than this process's.
    for nodes, kind in ((16, ()), (20, ()), (20, ("--levels", 2))):
        run("simulate", "--nodes", nodes, "--rows", 1000, *kind, "-o", folder / "table.csv")
        mine = run("probabilities", folder / "table.csv", "--threads", 2, "--json")
        assert mine.result["edges"]
        name = f"{nodes} {'binary' if kind else 'Gaussian'} columns"
        print_row(name, 2, mine.wall, round(mine.peak_mib), "-")
    for most in (3, 15):
        path = score_file(folder, 16, 1000, most)
        mine = median_run(lambda path=path: run("probabilities", path, "--threads", 1))
        theirs = measure([aps, "modular", path, folder / "aps.jkl"]).wall if aps else "-"
        print_row(
            f"16 variables, scores of up to {most} parents",
            1,
            mine.wall,
            "-",
            theirs,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("calibration", "agreement", "times"))
    parser.add_argument("--aps", help="the APS program")
    parser.add_argument("--tables", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.part == "agreement" and not arguments.aps:
        parser.error("agreement needs --aps")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "calibration":
            calibration(arguments.tables)
        else:
            (agreement if arguments.part == "agreement" else times)(arguments.aps, Path(folder))


if __name__ == "__main__":
    main()
