"""Maximal ancestral graphs: accuracy beside causal-learn's FCI, false alarms, and times."""

import argparse
import contextlib
import io
import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import learn, print_header, print_row
from scipy.stats import sem, t

import exactpgm
from exactpgm import Graph
from exactpgm.budget import Budget
from exactpgm.check.moral import separates
from exactpgm.engines.native.statements import solve
from exactpgm.engines.problem import Request, StatementProblem
from exactpgm.graphs.structure import common_ends
from exactpgm.inference.simulate import random_dag_with_hidden, sample_gaussian
from exactpgm.knowledge.constraints import Edge, Knowledge, Separation
from exactpgm.models.mag import margin
from exactpgm.models.pag import partial_graph
from exactpgm.statements.statements import Statements

LEVELS = (0.001, 0.01, 0.05, 0.1)
# For each pair, the marks at its two ends.
Marks = dict[tuple[str, str], tuple[str, str]]


def tables(
    nodes: int, rows: int, hidden: int, count: int
) -> Iterator[tuple[pd.DataFrame, Graph, Graph]]:
    """A table, the whole DAG, and the true class."""
    for seed in range(count):
        rng = np.random.default_rng([seed, nodes, rows])
        dag, unseen = random_dag_with_hidden(nodes, hidden, 2, rng)
        table = pd.DataFrame(sample_gaussian(dag, rows, rng), columns=list(dag.nodes))
        yield table.drop(columns=unseen), dag, partial_graph(margin(dag, unseen))


def marks(graph: Graph) -> Marks:
    return {(a, b): graph.ends[a][b] for a, b in combinations(graph.nodes, 2) if b in graph.ends[a]}


def fci(table: pd.DataFrame, **settings: Any) -> Marks:
    from causallearn.search.ConstraintBased.FCI import fci as run

    with contextlib.redirect_stdout(io.StringIO()):
        cells = run(table.to_numpy(), show_progress=False, **settings)[0].graph
    names, words = list(table), {-1: "tail", 1: "head", 2: "circle"}
    pairs = (pair for pair in combinations(range(len(names)), 2) if cells[pair])
    return {(names[a], names[b]): (words[cells[a, b]], words[cells[b, a]]) for a, b in pairs}


def distance(first: Marks, second: Marks) -> int:
    return sum(first.get(pair) != second.get(pair) for pair in first.keys() | second.keys())


def interval(values: Any) -> str:
    return f"{np.mean(values):.1f} ± {t.ppf(0.975, len(values) - 1) * sem(values):.1f}"


def best_with(facts: Knowledge, names: tuple[str, ...]) -> Graph | None:
    found = solve(StatementProblem("mag", facts, Statements.none(names)), Request(), Budget())
    return found.solutions[0].graph if found.solutions else None


def oracle(arguments: argparse.Namespace) -> None:
    """Where the two differ, a search for members with each kind of edge settles who is right."""
    import networkx

    print_header("Observed", "DAGs", "Equal to FCI's", "Ours confirmed", "Ours refuted")
    for nodes in (5, 6, 7):
        verdicts = []
        for table, dag, _ in tables(nodes, 20, 2, arguments.tables):
            names = tuple(table)
            facts = tuple(
                Separation(x, y, given, separates(dag, "dag", x, y, given))
                for x, y in combinations(names, 2)
                for size in range(nodes - 1)
                for given in combinations(sorted(set(names) - {x, y}), size)
            )
            ours = marks(partial_graph(best_with(facts, names)))
            place = {v: at for at, v in enumerate(dict.fromkeys([*names, *dag.nodes]))}
            whole = networkx.DiGraph([(place[a], place[b]) for a, b in dag.directed])
            whole.add_nodes_from(place.values())
            theirs = fci(table, independence_test_method="d_separation", true_dag=whole)
            confirmed = []
            for a, b in (pair for pair in {*ours, *theirs} if ours.get(pair) != theirs.get(pair)):
                edges = Edge(a, "->", b, True), Edge(b, "->", a, True), Edge(a, "<->", b, True)
                members = [g for edge in edges if (g := best_with((*facts, edge), names))]
                shared = marks(common_ends(members)).get((a, b)) if members else None
                confirmed.append(shared == ours.get((a, b)))
            verdicts.append(all(confirmed) if confirmed else None)
        print_row(nodes, arguments.tables, *map(verdicts.count, (None, True, False)))


def accuracy(arguments: argparse.Namespace) -> None:
    print_header("Observed", "Rows", "Proved", "exactpgm", "FCI", "Its best level", "Difference")
    for nodes, rows in ((n, r) for n in arguments.nodes or (8, 10) for r in (500, 5000)):
        ours, theirs, proved = [], [], 0
        for table, _, truth in tables(nodes, rows, 2, arguments.tables):
            result = exactpgm.learn(
                table, model="mag", time_limit=arguments.cap, threads=arguments.threads
            )
            assert result.equivalence_class
            proved += result.status == "optimal"
            ours.append(distance(marks(truth), marks(result.equivalence_class)))
            theirs.append([distance(marks(truth), fci(table, alpha=level)) for level in LEVELS])
        best = int(np.mean(theirs, axis=0).argmin())
        peer = np.array(theirs)[:, best]
        print_row(
            nodes, rows, proved, interval(ours), interval(peer), LEVELS[best], interval(ours - peer)
        )


def chance(arguments: argparse.Namespace) -> None:
    print_header("Observed", "Rows", "Hidden", "Tables", "Called evidence")
    for nodes, rows in ((5, 500), (7, 200), (7, 500), (7, 5000)):
        for hidden in (0, 2):
            called = [
                exactpgm.learn(table, model="mag").statistics.get("needs_hidden_causes", False)
                for table, _, truth in tables(nodes, rows, hidden, 40)
                if truth.bidirected or not hidden
            ]
            print_row(nodes, rows, hidden, len(called), sum(called))


def times(arguments: argparse.Namespace) -> None:
    print_header("Observed", "Proved", "Median seconds", "MiB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for nodes in arguments.nodes or (8, 9, 10):
            runs = []
            for table, _, _ in tables(nodes, 500, 2, arguments.tables):
                table.to_csv(path, index=False)
                limits = "--threads", arguments.threads, "--time-limit", arguments.cap
                runs.append(learn(path, "--model", "mag", *limits))
            proved = sum(run.result["status"] == "optimal" for run in runs)
            median = statistics.median(run.result["seconds"] for run in runs)
            print_row(
                nodes, f"{proved} of {len(runs)}", median, round(max(r.peak_mib for r in runs))
            )


def main() -> None:
    parts = {part.__name__: part for part in (oracle, accuracy, chance, times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["times"])
    parser.add_argument("--causal-learn", help="the folder that holds the package causallearn")
    parser.add_argument("--nodes", nargs="+", type=int)
    parser.add_argument("--tables", type=int, default=10)
    parser.add_argument("--cap", type=float, default=5, help="seconds for each search")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    sys.path += filter(None, [arguments.causal_learn])
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
