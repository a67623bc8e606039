"""The time and memory of proving a chain graph by score, beside those of the best DAG."""

import argparse
import tempfile
from pathlib import Path

from harness import SHARED, exactpgm, learn, print_header, print_row

# The columns of each simulated table, the most nodes of its blocks, and how many are drawn.
SIMULATED = ((20, 3, 3), (40, 2, 3), (60, 3, 2))
REAL = ("lalonde", "auto", "pima", "nhefs", "bfi", "nci60_genes")


def compare(table: Path, max_block: int | None, time_limit: float) -> None:
    """With no `max_block`, no option is given."""
    limits = ("--max-parents", 3, "--time-limit", time_limit) if max_block else ()
    dag = learn(table, "--model", "dag", *limits)
    run = learn(table, *limits, *(("--max-block", max_block) if max_block else ()))
    status, covered = run.result["status"], run.result["restrictions"].get("max_block", "any")
    searches = run.result["seconds"] / dag.result["seconds"]
    print_row(
        table.stem, status, covered, run.wall, run.wall / dag.wall, searches, round(run.peak_mib)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=120)
    time_limit = parser.parse_args().time_limit
    print_header("Table", "Status", "Block", "Seconds", "Times the DAG's", "Searches alone", "MiB")
    for name in REAL:
        compare(SHARED / f"real/{name}.csv", None, time_limit)
    with tempfile.TemporaryDirectory() as folder:
        for nodes, max_block, count in SIMULATED:
            for seed in range(count):
                table = Path(folder) / f"gaussian-{nodes}-{seed}.csv"
                shape = ["--nodes", nodes, "--degree", 2, "--rows", 1000, "--seed", seed]
                exactpgm("simulate", *shape, "-o", table)
                compare(table, max_block, time_limit)


if __name__ == "__main__":
    main()
