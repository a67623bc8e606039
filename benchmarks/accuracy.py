"""The experiments of Sonntag et al. (2015), and some beyond them. See docs/methods/accuracy.md.

    python benchmarks/accuracy.py [--parts binary-7 figure times] [--graphs N] [--seed 0]

Each result is appended to a journal in --out, so a second run goes on where the first stopped.
Delete that folder after a change to the code.
"""

import argparse
import json
import logging
import math
import statistics
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from accuracy_report import Records, plot_roc, print_accuracy, print_distances
from accuracy_settings import EXACT, RIVALS, SETTINGS, Setting, options_for, simulate
from harness import print_header, print_row

import exactpgm
from exactpgm.models.compare import compare

# Table 1 of the paper: median / mean seconds for 3 to 7 nodes, on one core of a 3.4 GHz Intel i5.
PUBLISHED = {
    "indep": ("0.02 / 0.02", "0.03 / 0.03", "0.11 / 0.15", "0.93 / 2.06", "21.35 / 243.10"),
    "edge": ("0.02 / 0.02", "0.04 / 0.04", "0.33 / 0.35", "7.84 / 10.10", "366.86 / 489.71"),
    "weight": ("0.02 / 0.02", "0.03 / 0.03", "0.24 / 0.46", "5.00 / 270.35", "60.70 / 2471.81"),
}
TIMED_NODES = range(3, 8)
SLOW_FOR_CLINGO = 6


class Journal:
    """Runs each trial once, and remembers it on disk."""

    def __init__(self, folder: Path, seed: int, time_limit: float | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._seed, self._time_limit = folder / "journal.jsonl", seed, time_limit
        self._path.touch()
        # Each entry starts its own line, so one that was cut off spoils no other.
        lines = [line for line in self._path.read_text().splitlines() if line.endswith("}]")]
        self._known = dict(map(json.loads, lines))

    def trial(self, setting: Setting, number: int, options: dict[str, Any]) -> dict[str, Any]:
        key = f"{setting}; seed {self._seed}; graph {number}; {options}; {self._time_limit} s"
        if key not in self._known:
            self._known[key] = self._run(setting, number, options)
            with self._path.open("a") as file:
                file.write("\n" + json.dumps([key, self._known[key]]))
        return self._known[key]

    def _run(self, setting: Setting, number: int, options: dict[str, Any]) -> dict[str, Any]:
        table, truth = simulate(setting, self._seed, number)
        result = exactpgm.learn(table, threads=1, time_limit=self._time_limit, **options)
        if result.interrupted:
            raise KeyboardInterrupt
        comparison = compare(truth, result.graph or exactpgm.Graph(truth.nodes))
        return {
            "tpr": comparison.rates.true_positive_rate,
            "fpr": comparison.rates.false_positive_rate,
            "distance": comparison.distance,
            "seconds": result.seconds,
            "stopped": result.status in ("limit", "unknown")
            or result.seconds >= (self._time_limit or math.inf),
        }


def over_graphs(label: str, count: int, trial: Callable[[int], Any]) -> list[Any]:
    results = []
    for number in range(count):
        if sys.stderr.isatty():
            print(f"\r{label}: graph {number + 1} of {count}\x1b[K", end="", file=sys.stderr)
        results.append(trial(number))
    print("\r\x1b[K" if sys.stderr.isatty() else f"{label}: done\n", end="", file=sys.stderr)
    return results


def measure_accuracy(part: str, journal: Journal, arguments: argparse.Namespace) -> Records:
    setting = SETTINGS[part]._replace(rows=arguments.rows)
    graphs = arguments.graphs or setting.graphs
    records: Records = {}
    for method in arguments.methods or setting.methods:
        for level in setting.levels_of(method):
            trial = partial(journal.trial, setting, options=options_for(method, level))
            label = f"{part}, {method}" + (f" at {level}" if level else "")
            records.setdefault(method, {})[level] = over_graphs(label, graphs, trial)
    print(f"\n## {setting}; {graphs} graphs, seed {arguments.seed}\n")
    print_accuracy(records)
    if setting.curves:
        plot_roc(records, setting, arguments.out / f"{part}-{arguments.seed}.png")
    return records


def measure_times(journal: Journal, arguments: argparse.Namespace) -> None:
    def summary(nodes: int, objective: str, engine: str) -> str:
        count = arguments.graphs or Setting(nodes).graphs
        if engine == "clingo" and nodes >= SLOW_FOR_CLINGO:
            count = min(count, arguments.clingo_graphs)
        if count == 0:
            return "not run"
        options = {"objective": objective, "engine": engine, "alpha": 0.05, "prior": 0.1}
        trial = partial(journal.trial, Setting(nodes), options=options)
        records = over_graphs(f"times, {objective} on {nodes} nodes by {engine}", count, trial)
        seconds = [record["seconds"] for record in records]
        stopped = sum(record["stopped"] for record in records)
        figures = f"{statistics.median(seconds):.3g} / {statistics.mean(seconds):.3g}"
        return f"{figures} ({count} graphs{f', {stopped} cut off' if stopped else ''})"

    print(f"\n## Median / mean seconds to a proof, cut off at {arguments.time_limit}\n")
    print_header("Objective", "Nodes", "Published", "clingo", "native")
    for objective, nodes in product(PUBLISHED, TIMED_NODES):
        if objective in (arguments.methods or PUBLISHED):
            measured = (summary(nodes, objective, engine) for engine in ("clingo", "native"))
            print_row(objective, nodes, PUBLISHED[objective][TIMED_NODES.index(nodes)], *measured)


def main() -> None:
    parts, methods = [*SETTINGS, "times"], [*EXACT, *RIVALS]
    parser = argparse.ArgumentParser(description=__doc__)
    quick = [part for part, setting in SETTINGS.items() if not setting.curves]
    parser.add_argument("--parts", nargs="+", choices=parts, default=quick)
    parser.add_argument("--methods", nargs="+", choices=methods, help="in place of each part's")
    parser.add_argument("--graphs", type=int, help="likewise")
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--clingo-graphs", type=int, default=5, help="at 6 and 7 nodes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, help="seconds for each search")
    parser.add_argument("--out", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    logging.getLogger("exactpgm").setLevel(logging.ERROR)
    journal = Journal(arguments.out, arguments.seed, arguments.time_limit)
    measured = {
        part: measure_accuracy(part, journal, arguments)
        for part in arguments.parts
        if part != "times"
    }
    if measured:
        print_distances(measured)
    if "times" in arguments.parts:
        measure_times(journal, arguments)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\ninterrupted; run the same command to go on")
