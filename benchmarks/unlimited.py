"""Time proofs of the best Bayesian network with no limit on parents, on Gaussian tables."""

import argparse
import lzma
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import SHARED, learn, measure, print_header, print_row

# The seconds that a proof should take.
SIMULATED = {"gaussian-50-2-1000": 5, "gaussian-100-2-1000": 60}
PUBLISHED = {"insurance": 60, "factors": 60, "hfinder": 60, "hepar": 60}


def cases(folder: Path, seeds: int) -> Iterator[tuple[str, Path, tuple[str, ...], int]]:
    """A name, a table, the options that give its objective, and the target."""
    for setting, target in SIMULATED.items():
        for seed in range(seeds):
            path, script = folder / f"{setting}-{seed}.csv", SHARED / "truth/tables.py"
            measure(
                [sys.executable, script, setting, seed, "-o", path, "--graph-out", folder / "g"]
            )
            for objective in ("posterior", "bic"):
                yield f"{setting}, seed {seed}", path, ("--objective", objective), target
    for name, target in PUBLISHED.items():
        text = lzma.decompress((SHARED / f"wide/{name}.csv.xz").read_bytes()).decode()
        header, *rows = text.splitlines()
        path = folder / f"{name}.csv"
        path.write_text(text)
        # Each edge then costs 6 ln(columns).
        penalty = 12 * math.log(len(header.split(","))) / math.log(len(rows))
        yield name, path, ("--objective", "bic", "--penalty", str(penalty)), target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="tables for each simulated setting")
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--only", help="run the tables whose name holds this")
    arguments = parser.parse_args()
    limits = "--threads", 2, "--time-limit", arguments.time_limit
    print_header("table", "objective", "result", "wall s", "CPU s", "target s", "MiB")
    with tempfile.TemporaryDirectory() as folder:
        for name, path, objective, target in cases(Path(folder), arguments.seeds):
            if arguments.only and arguments.only not in name:
                continue
            run = learn(path, "--model", "dag", *objective, *limits)
            result = run.result
            if cap := result["restrictions"].get("max_parents"):
                verdict = f"proved only within {cap} parents"
            elif result["status"] == "optimal":
                verdict = "proved"
            elif result["bound"] is None:
                verdict = "no bound"
            else:
                verdict = f"a gap of {result['bound'] - result['value']:.1f}"
            print_row(name, objective[1], verdict, run.wall, run.cpu, target, run.peak_mib)


if __name__ == "__main__":
    main()
