"""Time two installed versions on the same commands, and name those that have become slower.

    python benchmarks/versions.py OLD_PYTHON NEW_PYTHON [--only PATTERN] [--threads N]

Each is the interpreter of an environment with exactpgm in it. Times are whole commands' CPU times.
The exit status is 1 if the new version takes over a quarter longer on the same objective, or fails
where the old one does not.
"""

import argparse
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from harness import SHARED, Measured, measure, print_header, print_row

MOST_RATIO = 1.25
# Runs are repeated for this long, in turns, and the quickest of each version counts.
SECONDS_OF_REPEATS, MOST_REPEATS = 1.5, 5
POSTERIOR, BIC = ("--objective", "posterior"), ("--objective", "bic", "--model", "dag")
SCORES = """hepatitis_bdeu8 zoo_bdeu8 autos_bic6 flag_bic6 letter_bic8 alarm1000_bdeu4
    mildew1000_bdeu3 carpo100_bdeu3 steel_bic5 mushroom_bic5"""
STATEMENTS = "bayes-06-01 wilks-06-03 bayes-07-02 wilks-07-04 bayes-08-00"
TABLES = """marks.csv asia.csv coronary.csv gaussian.test.csv clgaussian.test.csv sachs.csv
    insurance.csv.xz"""
STUDIES = "auto pima lalonde wages nhefs bfi"


def cases() -> Iterator[tuple[Path, tuple[str, ...]]]:
    """The options name the objective, since the default has changed between versions."""
    yield from ((SHARED / f"bn/scores/{name}.jkl.xz", ()) for name in SCORES.split())
    yield SHARED / "bn/slower/soybean_bdeu4.jkl.xz", ()
    yield from ((SHARED / f"cg/{name}.lp.xz", ()) for name in STATEMENTS.split())
    for name in TABLES.split():
        yield SHARED / "reference/data" / name, POSTERIOR
        yield SHARED / "reference/data" / name, (*BIC, "--max-parents", "3")
    for name in ("marks.csv", "coronary.csv", "gaussian.test.csv"):
        yield SHARED / "reference/data" / name, ("--objective", "weight")
    yield from ((SHARED / f"real/{name}.csv", POSTERIOR) for name in STUDIES.split())
    yield from ((SHARED / f"wide/{name}.csv.xz", POSTERIOR) for name in ("rain", "galaxy", "hepar"))


def quickest(pythons: list[str], words: list[object], cap: float) -> list[Measured]:
    best: list[Measured] = []
    spent = 0.0
    for _ in range(MOST_REPEATS):
        runs = [measure([python, "-I", "-m", "exactpgm", *words], cap) for python in pythons]
        best = [min(pair, key=lambda run: run.cpu) for pair in zip(runs, best or runs, strict=True)]
        if (spent := spent + sum(run.cpu for run in runs)) > SECONDS_OF_REPEATS or runs[
            0
        ].status == 2:
            break
    return best


def status_of(run: Measured) -> str:
    return str(run.result.get("status", "refused")) if run.output else "no answer"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pythons", nargs=2, metavar="PYTHON")
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the commands")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--cap", type=float, default=120, help="seconds after which a run is killed"
    )
    arguments = parser.parse_args()
    print_header("Input", "Options", "Old", "Seconds", "New", "Seconds", "Ratio")
    ratios = []
    for path, options in cases():
        if not arguments.only.search(f"{path} {' '.join(options)}"):
            continue
        words = ["learn", path, "--json", "--threads", arguments.threads, *options]
        old, new = quickest(arguments.pythons, words, arguments.cap)
        if old.status == 2:  # The old version lacks the option, or cannot read the table.
            continue
        ratios.append(new.cpu / old.cpu if new.status == 0 or old.status else math.inf)
        shown = status_of(old), old.cpu, status_of(new), new.cpu, ratios[-1]
        print_row(path.name, " ".join(options), *shown)
    slower = sum(ratio > MOST_RATIO for ratio in ratios)
    print(f"\n{slower} of {len(ratios)} are slower; geometric mean {geometric_mean(ratios):.2f}")
    return int(slower > 0)


if __name__ == "__main__":
    sys.exit(main())
