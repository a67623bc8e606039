"""Edge probabilities: calibration, agreement with APS, times, and the sampler beside Gibby.

python benchmarks/probabilities.py calibration [--tables N] [--nodes P]
python benchmarks/probabilities.py agreement --aps PATH
python benchmarks/probabilities.py times [--aps PATH]
python benchmarks/probabilities.py sampling [--gibby PATH]
python benchmarks/probabilities.py seeds

APS is in github.com/jopensar/BIDA. It prints 8 digits of logarithms, which is too few for
`agreement`: build it with `fp.precision(17)` in file.cpp. Gibby is in
github.com/Sums-of-Products/gibby.
"""

import argparse
import contextlib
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
from exactpgm.inference import dag_sampling
from exactpgm.io.score_files import read_scores
from exactpgm.models.validity import why_invalid
from exactpgm.results.edge_probabilities import CONVERGED_ERROR

BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001)
ROWS, ESS = 100, 4.0
GIBBY_ITERATIONS, GIBBY_STEP = 40_000, 200


def dag_from_the_prior(rng: np.random.Generator, nodes: int) -> Graph:
    names, odds = [f"x{v}" for v in range(nodes)], np.array([nodes, 1, 1]) / (nodes + 2)
    while True:
        pairs = list(combinations(names, 2))
        ways = zip(pairs, rng.choice([0, 1, -1], len(pairs), p=odds), strict=True)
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


def calibration(tables: int, nodes: int) -> None:
    print_header("Score", "Probability", "Pairs", "Mean", "Adjacent", "Arrows", "Mean", "True")
    # Calibration averages over many pairs, so each needs little precision.
    dag_sampling._WANTED_ERROR, dag_sampling._MOST_WORK = CONVERGED_ERROR, 2e9
    for name, draw, options in (
        ("bdeu", binary_table, {"objective": "bdeu", "ess": ESS, "edge_cost": math.log(nodes)}),
        ("posterior", gaussian_table, {}),
    ):
        rng, pairs, arrows, converged = np.random.default_rng(0), [], [], 0
        for _ in range(tables):
            graph = dag_from_the_prior(rng, nodes)
            found = exactpgm.probabilities(draw(graph, rng), threads=1, **options)
            converged += found.converged
            for a, b, adjacent, forward, backward, *_ in found.edges:
                pairs.append((adjacent, b in graph.adjacent[a]))
                arrows += [(forward, b in graph.children[a]), (backward, b in graph.parents[a])]
        for low, high in pairwise(BINS):
            cells = []
            for records in (np.array(pairs), np.array(arrows)):
                own = records[(low <= records[:, 0]) & (records[:, 0] < high)]
                cells += [f"{len(own):,}", *(f"{mean:.3f}" for mean in own.mean(axis=0))]
            print_row(f"`{name}`", f"{low:g} to {min(high, 1):g}", *cells)
        print(f"{converged} of the {tables} answers were exact or converged.")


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
        for a, b, _, forward, backward, *_ in exactpgm.probabilities(path).edges:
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


def arrows_of(edges: list[dict]) -> dict[tuple[str, str], float]:
    forward = {(e["a"], e["b"]): e["forward"] for e in edges}
    return forward | {(e["b"], e["a"]): e["backward"] for e in edges}


def sampling(gibby: str | None, folder: Path) -> None:
    """Processor seconds on one thread. Gibby's are to the point from which it stays within 0.01."""
    print_header("Rows", "Seconds", "Largest error", "Gibby's seconds", "Its error after ours")
    for rows in (200, 1000):
        path = score_file(folder, 20, rows, 4)
        exact = arrows_of(run("probabilities", path, "--method", "exact", "--json").result["edges"])
        mine = run("probabilities", path, "--method", "sample", "--threads", 1, "--json")
        error = max(abs(p - exact[pair]) for pair, p in arrows_of(mine.result["edges"]).items())
        theirs = ("-", "-")
        if gibby:
            with contextlib.chdir(folder):
                Path("results").mkdir(exist_ok=True)
                flags = ["-iter", GIBBY_ITERATIONS, "-burnin", 200, "-iPPE", GIBBY_STEP, "-R", 1]
                seconds = measure([gibby, path, *flags, "-M", 2]).cpu
                path = next(Path("results").glob("*iPPE*"))
                matrices = np.loadtxt(path).reshape(-1, 20, 20)
            truth = [[exact.get((str(a), str(b)), 0) for b in range(20)] for a in range(20)]
            errors = np.abs(matrices - truth).max(axis=(1, 2))
            step, last = seconds / len(errors), np.flatnonzero(errors > 0.01).max(initial=-1)
            reached = f"{(last + 2) * step:.0f}"
            if last == len(errors) - 1:
                reached = f"over {seconds:.0f}, at {errors[-1]:.3f}"
            theirs = reached, f"{errors[int(mine.cpu / step)]:.3f}"
        print_row(rows, mine.cpu, f"{error:.3f}", *theirs)


def seeds(folder: Path) -> None:
    """Two runs of at most a minute on two threads, at 100 variables."""
    print_header("Edges a variable", "Largest difference", "Converged", "Seconds", "MiB")
    for degree in (2, 4):
        path = folder / "table.csv"
        run("simulate", "--nodes", 100, "--rows", 1000, "--degree", degree, "-o", path)
        limits = "--threads", 2, "--time-limit", 60, "--json"
        runs = [run("probabilities", path, "--seed", seed, *limits) for seed in (1, 2)]
        one, other = (arrows_of(each.result["edges"]) for each in runs)
        print_row(
            degree,
            f"{max(abs(one[pair] - other[pair]) for pair in one):.3f}",
            sum(each.result["converged"] for each in runs),
            max(each.wall for each in runs),
            round(max(each.peak_mib for each in runs)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("calibration", "agreement", "times", "sampling", "seeds"))
    parser.add_argument("--aps", help="the APS program")
    parser.add_argument("--gibby", help="the Gibby program, by its full path")
    parser.add_argument("--nodes", type=int, default=7)
    parser.add_argument("--tables", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.part == "agreement" and not arguments.aps:
        parser.error("agreement needs --aps")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "calibration":
            calibration(arguments.tables, arguments.nodes)
        elif arguments.part == "sampling":
            sampling(arguments.gibby, Path(folder))
        elif arguments.part == "seeds":
            seeds(Path(folder))
        else:
            (agreement if arguments.part == "agreement" else times)(arguments.aps, Path(folder))


if __name__ == "__main__":
    main()
