"""How often a run with no options ends in a proof, and what a second thread gains."""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import SHARED, learn, print_header, print_row

sys.path.insert(0, str(SHARED / "truth"))
from tables import table

SETTINGS = ("even-60-4-1000", "mixed-40-4-5000", "gaussian-60-4-1000", "curved-60-2-1000")
COMPARED = ("status", "value", "bound", "graph")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", default=SETTINGS)
    parser.add_argument("--seeds", type=int, nargs=2, default=(10, 20), metavar=("FIRST", "END"))
    parser.add_argument("--one-thread", action="store_true", help="run each on one thread too")
    arguments = parser.parse_args()
    print_header("Table", "Status", "Gap", "Seconds", *["Gain", "Same"] * arguments.one_thread)
    with tempfile.TemporaryDirectory() as folder:
        for setting in arguments.settings:
            for seed in range(*arguments.seeds):
                table(setting, seed)[0].to_csv(path := Path(folder, "table.csv"), index=False)
                run = learn(path, "--threads", 2)
                result = run.result
                gap = None if result["bound"] is None else result["bound"] - result["value"]
                cells = [f"{setting}, seed {seed}", result["status"], gap, run.wall]
                if arguments.one_thread:
                    one = learn(path, "--threads", 1)
                    is_same = all(one.result[name] == result[name] for name in COMPARED)
                    cells += [one.wall / run.wall, is_same]
                print_row(*cells)


if __name__ == "__main__":
    main()
