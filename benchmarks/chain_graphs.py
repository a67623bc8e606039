"""Time the search over statements, beside the published encoding on clingo.

    python benchmarks/chain_graphs.py --save runs.jsonl --plot docs/methods/chain-graph-search.svg

Each run is saved as it ends, and a run that the file holds is not repeated. The exit status is 1
if a run contradicts a listed optimum.
"""

import argparse
import csv
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import SHARED, exactpgm, learn, print_header, print_row

OBJECTIVES = ("weight", "indep", "edge")
# The real tables of 8 or 9 columns, whose optima are costly.
REAL = (
    ("reference/data/university.corr.csv", 8, "--covariance --rows 159"),
    ("reference/data/asia.csv", 8, ""),
    ("reference/data/clgaussian.test.csv", 8, ""),
    ("real/pima.csv", 8, ""),
    ("real/auto.csv", 8, ""),
    ("real/lalonde.csv", 9, ""),
)
Record = dict[str, Any]


@dataclass(frozen=True)
class Run:
    source: Path
    variables: int
    objective: str
    engine: str = "native"
    model: str = "lwf"
    threads: int = 1
    cap: float = 60
    listed: int | None = None
    options: tuple[str, ...] = ()

    def setting(self, most_seconds: float) -> Record:
        own = {
            name: value for name, value in vars(self).items() if name not in ("listed", "options")
        }
        return {**own, "source": self.source.name, "cap": min(self.cap, most_seconds)}


class Instances:
    """The listed instances, and tables that are made on demand."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch

    def listed(self, variables: int, each: int = 10, **settings: Any) -> Iterator[Run]:
        for row in csv.DictReader((self.data / "cg/optima.csv").read_text().splitlines()):
            number = int(row["file"].split("-")[2][:2])
            if int(row["variables"]) == variables and number < each:
                source, best = self.data / "cg" / row["file"], int(row["best_cost"])
                yield Run(source, variables, row["objective"], listed=best, **settings)

    def simulated(self, variables: int, seed: int) -> Path:
        path = self.scratch / f"simulated-{variables}-{seed}.csv"
        if not path.exists():
            exactpgm("simulate", "--nodes", variables, "--rows", 500, "--seed", seed, "-o", path)
        return path

    def sachs(self) -> tuple[Path, Path]:
        raw, logged = self.data / "reference/data/sachs.csv", self.scratch / "log-sachs.csv"
        header, *rows = raw.read_text().splitlines()
        values = np.log(np.loadtxt(rows, delimiter=","))
        np.savetxt(logged, values, delimiter=",", header=header, comments="")
        return raw, logged


PARTS: dict[str, Callable[[Instances], list[Run]]] = {
    "small": lambda pick: [run for size in (6, 7, 8) for run in pick.listed(size)],
    "models": lambda pick: [run for m in ("amp", "mvr") for run in pick.listed(8, model=m)],
    "large": lambda pick: [run for size in (9, 10) for run in pick.listed(size, threads=2)],
    "threads": lambda pick: [run for run in pick.listed(9, cap=600) if run.objective == "indep"],
    "fresh": lambda pick: [
        Run(pick.simulated(size, seed), size, objective, threads=2)
        for size in (9, 10)
        for seed in range(5)
        for objective in OBJECTIVES
    ],
    "sachs": lambda pick: [Run(path, 11, "weight", threads=2, cap=600) for path in pick.sachs()],
    "twelve": lambda pick: [
        Run(pick.simulated(12, seed), 12, "weight", threads=2, cap=600) for seed in range(10)
    ],
    "fourteen": lambda pick: [
        Run(pick.simulated(14, seed), 14, "weight", threads=2, cap=600) for seed in range(10)
    ],
    "real": lambda pick: [
        Run(pick.data / path, size, "weight", threads=2, options=tuple(options.split()))
        for path, size, options in REAL
    ],
    "clingo6": lambda pick: list(pick.listed(6, 5, engine="clingo", cap=600)),
    "clingo7": lambda pick: list(pick.listed(7, 5, engine="clingo", cap=600)),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cap", type=float, default=600, help="lower every run's cap to this")
    parser.add_argument("--save", type=Path, help="the runs so far, one line of JSON each")
    parser.add_argument("--plot", type=Path, help="draw instances solved against time")
    parser.add_argument("--data", type=Path, default=SHARED, help="holds cg/ and reference/")
    arguments = parser.parse_args()
    saved = arguments.save and arguments.save.exists()
    records = list(map(json.loads, arguments.save.read_text().splitlines())) if saved else []

    print_header("input", "objective", "engine", "model", "threads", "verdict", "s", "peak MiB")
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            for run in PARTS[part](Instances(arguments.data, Path(scratch))):
                setting = run.setting(arguments.cap)
                if any(setting.items() <= record.items() for record in records):
                    continue
                records.append(perform(run, setting))
                if arguments.save:
                    with arguments.save.open("a") as stream:
                        print(json.dumps(records[-1]), file=stream)
    summarise(records)
    compare(records)
    if arguments.plot:
        plot(records, arguments.plot)
    return int(any(record["verdict"].startswith("WRONG") for record in records))


def perform(run: Run, setting: Record) -> Record:
    """A run that proves nothing counts as its cap."""
    names = ("objective", "engine", "model", "threads")
    options = [word for name in names for word in (f"--{name}", setting[name])]
    measured = learn(run.source, *options, *run.options, "--time-limit", setting["cap"])
    status, value, bound = (measured.result[name] for name in ("status", "value", "bound"))
    proved = status == "optimal"
    verdict = "proved" if proved else f"{value}, bound {bound}"
    if run.listed is not None and run.model == "lwf":
        if bound is not None and bound > run.listed:
            verdict = f"WRONG: {run.listed} is listed"
        elif value is not None and value < run.listed:
            verdict += f"; {value} beats the listed {run.listed}"
    seconds = float(measured.result["seconds"] if proved else setting["cap"])
    peak = round(measured.peak_mib)
    print_row(run.source.name, *options[1::2], verdict, seconds, peak)
    outcome = {"proved": proved, "value": value, "bound": bound, "seconds": seconds}
    return {**setting, **outcome, "listed": run.listed is not None, "verdict": verdict, "mib": peak}


def grouped(records: list[Record], *names: str) -> list[tuple[tuple[Any, ...], list[Record]]]:
    groups = defaultdict(list)
    for record in records:
        groups[tuple(record[name] for name in names)].append(record)
    return sorted(groups.items())


def median(records: list[Record]) -> float:
    return statistics.median(record["seconds"] for record in records)


def summarise(records: list[Record]) -> None:
    names = ("engine", "model", "listed", "variables", "threads", "objective")
    print()
    print_header(*names, "proved", "median s", "longest s", "peak MiB")
    for key, group in grouped(records, *names):
        proved = f"{sum(record['proved'] for record in group)} of {len(group)}"
        longest, peak = (max(record[name] for record in group) for name in ("seconds", "mib"))
        print_row(*key, proved, median(group), longest, peak)


def compare(records: list[Record]) -> None:
    def where(**wanted: Any) -> list[Record]:
        wanted = {"engine": "native", "model": "lwf", "listed": True, **wanted}
        return [record for record in records if wanted.items() <= record.items()]

    def ratio(title: str, slow: list[Record], fast: list[Record], paired: bool = True) -> None:
        if paired:
            cases = [{(r["source"], r["objective"]) for r in side} for side in (slow, fast)]
            slow, fast = (
                [r for r in side if (r["source"], r["objective"]) in cases[0] & cases[1]]
                for side in (slow, fast)
            )
        if slow and fast:
            totals = [sum(r["seconds"] for r in side) for side in (slow, fast)]
            of_totals = round(totals[0] / totals[1], 2) if paired else ""
            print_row(title, round(median(slow) / median(fast), 2), of_totals)

    print()
    print_header("times", "ratio of medians", "ratio of totals")
    for objective in OBJECTIVES:
        seven = {"variables": 7, "objective": objective}
        ratio(f"clingo / native, 7, {objective}", where(engine="clingo", **seven), where(**seven))
    for objective in OBJECTIVES:
        six = where(engine="clingo", variables=6, objective=objective)
        ten = where(variables=10, objective=objective)
        ratio(f"clingo at 6 / native at 10, {objective}", six, ten, paired=False)
    for model in ("amp", "mvr"):
        ratio(f"{model} / lwf, 8", where(model=model, variables=8), where(variables=8))
    long = [record for record in where(threads=1) if record["seconds"] > 2]
    ratio("one thread / two, runs over 2 s", long, where(threads=2, proved=True))


def plot(records: list[Record], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log"})
    axes.set(xlabel="seconds", ylabel="listed LWF instances proved, %", ylim=(0, 102))
    shown = [
        record
        for record in records
        if record["listed"]
        and record["model"] == "lwf"
        and (record["threads"] == 2) == (record["variables"] > 8)
    ]
    for (engine, variables, threads), group in grouped(shown, "engine", "variables", "threads"):
        times = sorted(record["seconds"] for record in group if record["proved"])
        shares = 100 * np.arange(len(times) + 1) / len(group)
        axes.step(
            times[:1] + times if times else [group[0]["cap"]],
            shares,
            where="post",
            color=f"C{variables - 6}",
            linestyle="-" if engine == "native" else "--",
            label=f"{engine}, {variables} variables" + (", 2 threads" if threads == 2 else ""),
        )
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    sys.exit(main())
