"""Time toulbar2 with the strict-arc-consistency ordering on and off.

    python benchmarks/wcsp_ordering.py --cap 8 --save wcsp_ordering.jsonl

The first table has Bayesian networks, and also the literal model; the second has general cost
function networks. The exit status is 1 if a run contradicts a listed optimum.
"""

import argparse
import csv
import json
import sys
import time
from pathlib import Path
from typing import Any

from harness import SHARED, learn, measure, print_header, print_row
from records import add_record_options, record

NETWORKS = ["hepatitis_bdeu8", "mildew1000_bdeu3", "flag_bic6", "autos_bic6", "zoo_bdeu8"]
SETTINGS = {
    "literal": ["--literal"],
    "default": [],
    "default, ordering": ["--strict-ordering"],
    "VAC": ["--consistency", "vac-search"],
    "VAC, ordering": ["--consistency", "vac-search", "--strict-ordering"],
}
# Each file's minimum, and whether its tables are at most binary. A .uai file's costs are rescaled.
GENERAL = {
    "warehouse.wcsp": (328, True),
    "example.wcsp": (27, True),
    "celar6sub0.wcsp": (159, True),
    "1aho.cfn.gz": (-33.72992, True),
    "cap131.wcsp": (7934385, True),
    "404.wcsp.xz": (114, False),
    "GeomSurf-7-gm256.uai.xz": (None, False),
    "pedigree9.uai.xz": (None, False),
}
LISTED_PRECISION = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=SHARED, help="holds bn/ and wcsp/")
    parser.add_argument("--networks", nargs="*", default=NETWORKS, help="names in bn/optima.csv")
    parser.add_argument("--general", nargs="*", default=list(GENERAL), choices=GENERAL)
    parser.add_argument("--solve", choices=["off", "on"], help=argparse.SUPPRESS)
    add_record_options(parser, cap=8)
    arguments = parser.parse_args()
    if arguments.solve:
        print(json.dumps(solve_general(arguments)))
        return 0
    return int("WRONG" in [*time_networks(arguments), *time_general(arguments)])


def time_networks(arguments: argparse.Namespace) -> list[str]:
    rows = csv.DictReader((arguments.data / "bn/optima.csv").read_text().splitlines())
    optima = {row["instance"]: float(row["best_score"]) for row in rows}
    print_header("network", *SETTINGS)
    cells = []
    for name in arguments.networks:
        for setting, options in SETTINGS.items():
            path = arguments.data / f"bn/scores/{name}.jkl.xz"
            limits = "--engine", "toulbar2", "--time-limit", arguments.cap
            result = learn(path, *limits, *options).result
            record(arguments, {"file": name, "setting": setting}, result)
            cells.append(cell(result, optima[name]))
        print_row(name, *cells[-len(SETTINGS) :])
    print()
    return cells


def time_general(arguments: argparse.Namespace) -> list[str]:
    print_header("instance", "VAC", "without ordering", "with ordering")
    cells = []
    for name in arguments.general:
        minimum, is_binary = GENERAL[name]
        for ordering in ("off", "on"):
            options = "--data", arguments.data, "--general", name, "--cap", arguments.cap
            run = measure([sys.executable, __file__, *options, "--solve", ordering])
            result = json.loads(run.output.splitlines()[-1])
            record(arguments, {"file": name, "ordering": ordering}, result)
            cells.append(cell(result, minimum))
        print_row(name, "in search" if is_binary else "in preprocessing", *cells[-2:])
    return cells


def solve_general(arguments: argparse.Namespace) -> dict[str, Any]:
    """One run, in a process of its own since toulbar2's options are global."""
    import pytoulbar2

    (name,) = arguments.general
    # With VAC in search, the ordering takes no table of more than two variables.
    model = pytoulbar2.CFN(vac=1_000_000 if GENERAL[name][1] else 1)
    model.Option.FullEAC = arguments.solve == "on"
    model.Read(str(arguments.data / "wcsp" / name))
    started = time.perf_counter()
    solution = model.Solve(timeLimit=max(1, round(arguments.cap)))
    value, bound = solution[1] if solution else None, model.GetDDualBound()
    return {
        "status": "optimal" if value == bound else "limit",  # a time-out is not flagged
        "value": value,
        "bound": bound,
        "seconds": time.perf_counter() - started,
        "statistics": {"nodes": model.GetNbNodes()},
    }


def cell(result: dict[str, Any], optimum: float | None) -> str:
    value, bound = result["value"], result["bound"]
    if value is None or bound is None:
        return "no solution"
    low, high = sorted([value, bound])
    if optimum is not None and not low - LISTED_PRECISION <= optimum <= high + LISTED_PRECISION:
        return "WRONG"
    if result["status"] == "optimal":
        return f"{result['seconds']:.2f} s, {result['statistics']['nodes']} nodes"
    return f"gap {high - low:.3g}"


if __name__ == "__main__":
    sys.exit(main())
