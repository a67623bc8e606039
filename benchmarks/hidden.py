"""Maximal ancestral graphs: accuracy, false alarms and times.

`accuracy`, `alarms`, `proofs` and `times` are of the default score, on tables of ../shared/truth.
`oracle` and `chance` are of the search over statements.
"""

import argparse
import contextlib
import csv
import io
import logging
import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import SHARED, learn, print_header, print_row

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

sys.path.insert(0, str(SHARED / "truth"))
import hidden as confounded
import tables as plain

PEERS = ("boss_pag", "boss_fci", "fcit")
# Columns, degree and rows.
WITH_NOTHING_HIDDEN = ("8-2-200", "12-3-1000", "20-2-5000")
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
    """A stated mark is right if the true MAG has it, and a stated <-> if the true class has it."""
    print_header("Setting", "Best peer", "Class", "Ratio", "Stated marks", "Ratio")
    ratios, right = [], {"head": [], "tail": [], "<->": []}
    with (SHARED / "truth/hidden.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        distances = []
        for seed in range(arguments.seed, arguments.seed + int(row["tables"])):
            frame, fields = confounded.table(row["setting"], seed)
            result = exactpgm.learn(frame, model="mag", threads=arguments.threads)
            truth, stated = Graph.from_dict(fields), result.narrowed_class
            true_class = partial_graph(truth)
            found = (result.equivalence_class, stated)
            distances.append([distance(marks(true_class), marks(own)) for own in found])
            right["<->"] += [pair in true_class.bidirected for pair in stated.bidirected]
            for pair, ends in marks(stated).items():
                for end, true in zip(ends, marks(truth).get(pair, (None, None)), strict=True):
                    right.get(end, []).append(end == true)
        peer, ours = min(float(row[name]) for name in PEERS), np.mean(distances, axis=0)
        ratios.append((ours + 1) / (peer + 1))
        print_row(row["setting"], peer, *np.ravel([ours, ratios[-1]], "F").round(2))
    print("Geometric means:", *np.exp(np.log(ratios).mean(axis=0)).round(2))
    print(*(f"{name}: {sum(own)} of {len(own)} right." for name, own in right.items()))


def alarms(arguments: argparse.Namespace) -> None:
    print_header("Kind", "Tables", "Called evidence", "With a stated <->", "Hinted under lwf")
    for kind in arguments.kinds:
        found = []
        for sizes, number in product(WITH_NOTHING_HIDDEN, range(arguments.tables)):
            frame, _ = plain.table(f"{kind}-{sizes}", arguments.seed + number)
            result, usual = (
                exactpgm.learn(frame, model=model, threads=arguments.threads)
                for model in ("mag", "lwf")
            )
            found.append(
                (
                    result.statistics["needs_hidden_causes"] or bool(result.factors),
                    bool(result.narrowed_class.bidirected),
                    "gain_of_hidden_causes" in usual.statistics,
                )
            )
        print_row(kind, len(found), *np.sum(found, axis=0))


def timed(arguments: argparse.Namespace, sizes: tuple[int, ...], *options: object) -> None:
    print_header("Columns", "Proved", "Median seconds", "Most seconds", "MiB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for size in arguments.nodes or sizes:
            runs = []
            for seed in range(arguments.seed, arguments.seed + arguments.tables):
                frame, _ = confounded.table(f"even-{size}-2-5000-{size // 5}", seed)
                frame.to_csv(path, index=False)
                runs.append(learn(path, "--model", "mag", "--threads", arguments.threads, *options))
            proved = sum(run.result["status"] == "optimal" for run in runs)
            seconds, most = [run.wall for run in runs], max(run.peak_mib for run in runs)
            figures = statistics.median(seconds), max(seconds), round(most)
            print_row(size, f"{proved} of {len(runs)}", *figures)


def proofs(arguments: argparse.Namespace) -> None:
    timed(arguments, (20, 30, 40), "--max-block", 3, "--max-parents", 3)


def times(arguments: argparse.Namespace) -> None:
    timed(arguments, (10, 20, 50, 200))


def chance(arguments: argparse.Namespace) -> None:
    print_header("Observed", "Rows", "Hidden", "Tables", "Called evidence")
    for nodes, rows in ((5, 500), (7, 200), (7, 500), (7, 5000)):
        for hidden in (0, 2):
            called = [
                exactpgm.learn(table, model="mag", objective="weight").statistics.get(
                    "needs_hidden_causes", False
                )
                for table, _, truth in tables(nodes, rows, hidden, 40)
                if truth.bidirected or not hidden
            ]
            print_row(nodes, rows, hidden, len(called), sum(called))


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, alarms, proofs, times, oracle, chance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=["times"])
    parser.add_argument("--causal-learn", help="the folder that holds the package causallearn")
    parser.add_argument("--kinds", nargs="+", choices=plain.KINDS, default=plain.KINDS)
    parser.add_argument("--nodes", nargs="+", type=int)
    parser.add_argument("--tables", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the first table")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    logging.disable()
    sys.path += filter(None, [arguments.causal_learn])
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
