"""Time clingo under each rule set on the six-variable instances, and check the listed optima.

    python benchmarks/asp_rules.py --cap 10 --save asp_rules.jsonl

The exit status is 1 if a run contradicts a listed optimum.
"""

import argparse
import csv
import sys
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median

from harness import SHARED, learn, print_header, print_row
from records import add_record_options, record

RULE_SETS = ("original", "refined", "redundant")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=SHARED / "cg")
    parser.add_argument("--instances", type=int, default=4, help="for each objective, up to 10")
    parser.add_argument("--largest", action="store_true", help="search only largest chain graphs")
    add_record_options(parser, cap=10)
    arguments = parser.parse_args()
    rows = list(csv.DictReader((arguments.data / "optima.csv").read_text().splitlines()))

    print_header("instance", "objective", *(f"{rules} s" for rules in RULE_SETS))
    outcomes = []
    for objective in ("weight", "indep", "edge"):
        cases = [row for row in rows if (row["variables"], row["objective"]) == ("6", objective)]
        for case in cases[: arguments.instances]:
            outcomes.append({rules: run(case, rules, arguments) for rules in RULE_SETS})
            print_row(case["file"], objective, *outcomes[-1].values())

    print()
    print_header("ratio of times", "instances that both proved", "median", "geometric mean")
    for before, after in pairwise(RULE_SETS):
        pairs = ((times[after], times[before]) for times in outcomes)
        ratios = [a / b for a, b in pairs if isinstance(a, float) and isinstance(b, float)]
        if ratios:
            print_row(f"{after} / {before}", len(ratios), median(ratios), geometric_mean(ratios))
    return int(any("WRONG" in times.values() for times in outcomes))


def run(case: dict[str, str], rules: str, arguments: argparse.Namespace) -> float | str:
    """The seconds to the proof, or what happened instead."""
    options = ["--engine", "clingo", "--objective", case["objective"], "--rule-set", rules]
    options += ["--threads", 1, "--time-limit", arguments.cap, *["--largest"] * arguments.largest]
    result = learn(arguments.data / case["file"], *options).result
    record(arguments, {"file": case["file"], "rules": rules, "largest": arguments.largest}, result)
    best, value, bound = int(case["best_cost"]), result["value"], result["bound"]
    if (value is not None and value < best) or (bound is not None and bound > best):
        return "WRONG"
    return float(result["seconds"]) if result["status"] == "optimal" else f">{arguments.cap:g}"


if __name__ == "__main__":
    sys.exit(main())
