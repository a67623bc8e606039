"""Time the search for Bayesian networks beside GOBNILP, ELSA and causal-learn.

A peer whose path is not given is represented by its recorded times, which are labelled so.
"""

import argparse
import csv
import json
import lzma
import math
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import network_peers as peers
from harness import SHARED, exactpgm, learn, median_run, print_header, print_row

Record = dict[str, Any]
PARTS = ("scores", "fresh", "tables", "gaussian", "large")
COLUMNS = ("first", "middle", "last")
SLOW_PEER_SECONDS, MANY_VARIABLES = 2, 28
# A table, how many of its columns are taken, the score and the limit on parents.
FRESH = (
    ("wide/plants.csv.xz", 24, "bic", 4),
    ("wide/plants.csv.xz", 31, "bic", 3),
    ("wide/baudio.csv.xz", 26, "bic", 3),
    ("wide/baudio.csv.xz", 36, "bic", 2),
    ("wide/accidents.csv.xz", 40, "bdeu", 3),
    ("wide/dna.csv.xz", 60, "bic", 3),
    ("wide/tmovie.csv.xz", 36, "bic", 3),
    ("wide/bbc.csv.xz", 55, "bic", 3),
    ("real/nci60_genes.csv", 30, "bic", 3),
    ("real/nci60_genes.csv", 45, "bge", 2),
)


def ours(source: Path, arguments: argparse.Namespace, *options: object, threads: int = 1) -> Record:
    limits = "--threads", threads, "--time-limit", arguments.time_limit
    run = median_run(lambda: learn(source, "--model", "dag", *limits, *options))
    names = "status", "value", "bound", "seconds", "restrictions", "graph"
    fields = {name: run.result[name] for name in names}
    return {**fields, "cpu": run.cpu, "wall": run.wall, "mib": run.peak_mib}


def unpacked(packed: Path, folder: Path) -> Path:
    path = folder / packed.stem
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def instances(arguments: argparse.Namespace) -> Iterator[dict[str, str]]:
    with (SHARED / "bn/optima.csv").open() as stream:
        for row in csv.DictReader(stream):
            if not arguments.only or row["instance"] in arguments.only:
                yield row


def verdict(run: Record, row: dict[str, str]) -> str:
    """The status, checked against the best score known."""
    excess = run["value"] - float(row["best_score"])
    too_low = excess < -1e-4 and run["status"] == "optimal"
    if too_low or (excess > 1e-4 and row["proven"] == "yes"):
        return "WRONG"
    is_better = 1e-4 < excess < math.inf
    return run["status"] + (f", {excess:.6f} above the best known" if is_better else "")


def fresh_instances(arguments: argparse.Namespace, folder: Path) -> Iterator[tuple[Path, dict]]:
    """The engine is never tuned on the middle columns."""
    import pandas as pd

    for source, size, objective, parents in FRESH:
        table = pd.read_csv(SHARED / source)
        name = f"{Path(source).name.split('.')[0]}{size}_{objective}{parents}"
        if arguments.only and name not in arguments.only:
            continue
        first = (table.shape[1] - size) * COLUMNS.index(arguments.columns) // 2
        chosen = table.iloc[:, first : first + size]
        chosen.loc[:, chosen.nunique() > 1].to_csv(folder / "table.csv", index=False)
        path, options = folder / f"{name}.jkl", ("--objective", objective, "--max-parents", parents)
        exactpgm("scores", folder / "table.csv", *options, "-o", path)
        unknown = {"best_score": "-inf", "proven": "no", "data": ""}
        yield path, {"instance": name, "variables": path.read_text().split()[0], **unknown}


def fresh(arguments: argparse.Namespace, folder: Path) -> Iterator[Record]:
    """From scores of parts of real tables to a proof. Both peers must be given."""
    yield from race(arguments, fresh_instances(arguments, folder))


def scores(arguments: argparse.Namespace, folder: Path) -> Iterator[Record]:
    """From a file of scores to a proof."""
    rows = list(instances(arguments))
    paths = (unpacked(SHARED / f"bn/scores/{row['instance']}.jkl.xz", folder) for row in rows)
    yield from race(arguments, zip(paths, rows, strict=True))


def race(arguments: argparse.Namespace, cases: Iterator[tuple[Path, dict]]) -> Iterator[Record]:
    print_header("instance", "variables", "result", "CPU s", "MiB", "ELSA", "GOBNILP", "speed-up")
    ratios = []
    for path, row in cases:
        run, size = ours(path, arguments), int(row["variables"])
        elsa = peers.elsa(arguments.elsa, path, row, arguments.cap)
        gobnilp = peers.gobnilp_on_scores(arguments.gobnilp, path, row, arguments.cap)
        better = min(elsa.seconds, gobnilp.seconds)
        ratio = better / run["cpu"]
        ratios += [(size, ratio)] if better >= SLOW_PEER_SECONDS else []
        name, result = row["instance"], verdict(run, row)
        print_row(name, size, result, run["cpu"], round(run["mib"]), elsa, gobnilp, ratio)
        yield {"name": name, **run, "elsa": elsa._asdict(), "gobnilp": gobnilp._asdict()}
    print()
    for least in (0, MANY_VARIABLES):
        if chosen := [ratio for size, ratio in ratios if size > least]:
            print(
                f"Geometric mean speed-up where the better peer needs {SLOW_PEER_SECONDS} s or more"
                f"{f', above {least} variables' if least else ''}: "
                f"{statistics.geometric_mean(chosen):.1f} ({len(chosen)} instances)"
            )


def tables(arguments: argparse.Namespace, folder: Path) -> Iterator[Record]:
    """From a table to a proof."""
    print_header("instance", "result", "CPU s", "MiB", "GOBNILP", "speed-up")
    for row in filter(lambda each: each["data"], instances(arguments)):
        path = unpacked(SHARED / f"bn/data/{row['data']}.csv.xz", folder)
        options = "--objective", row["score"], "--max-parents", row["max_parents"]
        run = ours(path, arguments, "--discrete", "all", *options)
        peer = peers.gobnilp_on_table(arguments.gobnilp, path, row, arguments.cap)
        name, ratio = row["instance"], peer.seconds / run["cpu"]
        print_row(name, verdict(run, row), run["cpu"], round(run["mib"]), peer, ratio)
        yield {"name": name, **run, "gobnilp": peer._asdict()}


def gaussian(arguments: argparse.Namespace, folder: Path) -> Iterator[Record]:
    """Twelve centred Gaussian columns, beside causal-learn's exact search."""
    path = peers.centred_gaussian_table(folder / "gaussian.csv", 12)
    run = ours(path, arguments)
    process, search, same = peers.causal_learn(
        arguments.causal_learn, path, run["graph"], arguments.cap
    )
    print_header("timed", "result", "s", "causal-learn", "speed-up", "same class")
    for timed, own, peer in ("process", run["cpu"], process), ("search", run["seconds"], search):
        print_row(timed, run["status"], own, peer, peer.seconds / own, same)
        yield {"name": timed, **run, "causal_learn": peer._asdict(), "same_class": same}


def large(arguments: argparse.Namespace, _: Path) -> Iterator[Record]:
    """Long and dense tables, on two threads."""
    data, four = SHARED / "reference/data", ("--max-parents", 4)
    cases = [(data / "alarm.csv.xz", four), (data / "insurance.csv.xz", four)]
    three = "--objective", "bic", "--max-parents", 3
    cases += [(data / "isoprenoid.csv", three)]
    cases += [(SHARED / f"wide/{name}.csv.xz", three) for name in ("plants", "baudio", "accidents")]
    print_header("table", "parents", "result", "gap", "wall s", "MiB")
    for path, options in cases:
        if arguments.only and path.name.split(".")[0] not in arguments.only:
            continue
        run = ours(path, arguments, *options, threads=2)
        gap = "no bound" if run["bound"] is None else run["bound"] - run["value"]
        print_row(path.name, options[-1], run["status"], gap, run["wall"], round(run["mib"]))
        yield {"name": path.name, **run}


def plot(records: list[Record], path: Path) -> None:
    """One line for each instance, with a hollow mark for a time-out."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.5 + 0.25 * len(records)), layout="constrained")
    axes = figure.subplots()
    names = [record["name"] for record in records]
    own = [peers.Time(r["cpu"], r["status"] == "optimal", recorded=False) for r in records]
    series = [("exactpgm", "o", own)] + [
        (label, mark, [peers.Time(**record[label.lower()]) for record in records])
        for label, mark in (("ELSA", "s"), ("GOBNILP", "^"))
    ]
    for number, (label, mark, times) in enumerate(series):
        colour = f"C{number}"
        axes.scatter(
            [time.seconds for time in times],
            names,
            marker=mark,
            edgecolors=colour,
            facecolors=[colour if time.proved else "none" for time in times],
            label=label + (" (recorded)" if times[0].recorded else ""),
        )
    axes.set(xscale="log", xlabel="CPU seconds to a proof, whole process (hollow: no proof)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=[p for p in PARTS if p != "fresh"]
    )
    parser.add_argument("--only", nargs="+", metavar="INSTANCE", help="of those in the parts")
    parser.add_argument("--columns", choices=COLUMNS, default="middle", help="of fresh instances")
    parser.add_argument("--elsa", type=Path, metavar="FOLDER", help="with search64 and search128")
    parser.add_argument("--gobnilp", type=Path, metavar="PROGRAM")
    parser.add_argument("--causal-learn", type=Path, metavar="PYTHON", help="one that has it")
    parser.add_argument("--cap", type=int, default=60, metavar="SECONDS", help="for each peer")
    parser.add_argument("--time-limit", type=float, default=60, metavar="SECONDS", help="for us")
    parser.add_argument("--out", type=Path, default=Path("build/networks"), metavar="FOLDER")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (scores, fresh, tables, gaussian, large)}
    if "fresh" in arguments.parts and not (arguments.elsa and arguments.gobnilp):
        parser.error("the fresh instances have no recorded times: give --elsa and --gobnilp")
    plotted = []
    for name in arguments.parts:
        print(f"\n{parts[name].__doc__}\n")
        records = []
        with tempfile.TemporaryDirectory() as folder:
            for record in parts[name](arguments, Path(folder)):
                records.append({key: value for key, value in record.items() if key != "graph"})
                (arguments.out / f"{name}.json").write_text(json.dumps(records, indent=1))
        if name == "scores":
            plotted = records
    # Last, because a child's peak memory starts at that of this process.
    if plotted:
        plot(plotted, arguments.out / "networks.png")


if __name__ == "__main__":
    main()
