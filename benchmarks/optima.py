"""Rerun the instances with known optima and the real tables, with time and peak memory.

    python benchmarks/optima.py

The exit status is 1 if any instance is not proved, or gives another value than the listed one.
"""

import argparse
import csv
import statistics
import sys
from pathlib import Path

from harness import SHARED, Measured, learn, measure, print_header, print_row

TABLES = {
    "marks.csv": [],
    "coronary.csv": [],
    "college_plans.csv": [],
    "asia.csv": [],
    "gaussian.test.csv": [],
    "clgaussian.test.csv": [],
    "university.corr.csv": ["--covariance", "--rows", 159],
    "sachs.csv": ["--model", "dag"],
}
# The listed scores are sums of local scores that were rounded to six decimals.
LISTED_PRECISION = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=SHARED, help="holds cg/, bn/ and reference/")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    data, threads = arguments.data, ["--threads", arguments.threads]

    cases = [(data / "reference/data" / name, options, None) for name, options in TABLES.items()]
    for row in listed(data / "cg/optima.csv", most_variables=7):
        options = ["--objective", row["objective"]]
        cases.append((data / "cg" / row["file"], options, float(row["best_cost"])))
    for row in listed(data / "bn/optima.csv", most_variables=25):
        cases.append((data / f"bn/scores/{row['instance']}.jkl.xz", [], float(row["best_score"])))

    print_header("input", "objective", "value", "verdict", "proof s", "command s", "peak MiB")
    verdicts = [
        report(path, learn(path, *options, *threads), best) for path, options, best in cases
    ]
    print(f"\n{verdicts.count('proved')} of {len(verdicts)} proved\n")
    report_start_up(data)
    return int(set(verdicts) != {"proved"})


def listed(path: Path, most_variables: int) -> list[dict[str, str]]:
    rows = csv.DictReader(path.read_text().splitlines())
    return [row for row in rows if int(row["variables"]) <= most_variables]


def report(path: Path, run: Measured, best: float | None) -> str:
    result = run.result
    verdict = "proved" if result["status"] == "optimal" else "NOT PROVED"
    if verdict == "proved" and best is not None and abs(result["value"] - best) > LISTED_PRECISION:
        verdict = f"NOT {best}"
    figures = result["seconds"], run.wall, round(run.peak_mib)
    print_row(path.name, result["objective"], str(result["value"]), verdict, *figures)
    return verdict


def report_start_up(data: Path, repeats: int = 15) -> None:
    commands = {
        "import numpy": lambda: measure([sys.executable, "-c", "import numpy"]),
        "a small .lp": lambda: learn(data / "cg/bayes-06-01.lp.xz"),
        "a small .jkl": lambda: learn(data / "bn/scores/hepatitis_bdeu8.jkl.xz"),
    }
    medians = {
        name: statistics.median(run().wall for _ in range(repeats))
        for name, run in commands.items()
    }
    print_header("command", "median s", "times import numpy")
    for name, median in medians.items():
        print_row(name, median, median / medians["import numpy"])


if __name__ == "__main__":
    sys.exit(main())
