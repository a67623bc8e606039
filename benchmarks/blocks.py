"""The time and memory of proving a chain graph by score, beside those of the best DAG."""

import argparse
import tempfile
from pathlib import Path

from harness import SHARED, exactpgm, learn, print_header, print_row

# The columns of each simulated table, and the most nodes of its blocks.
SIMULATED = ((20, 3), (40, 2))
WITH_DEFAULTS = ("sachs.csv", "insurance.csv.xz", "alarm.csv.xz", "isoprenoid.csv")


def compare(table: Path, max_block: int | None, options: list[object]) -> None:
    """With no `max_block`, every limit is the default."""
    common = [*options, "--objective", "bic", *(["--max-parents", 3] if max_block else [])]
    dag = learn(table, "--model", "dag", *common).result
    run = learn(
        table, "--model", "lwf", *common, *(["--max-block", max_block] if max_block else [])
    )
    chain, limits = run.result, run.result["restrictions"]
    print_row(
        table.name,
        limits.get("max_block", "any"),
        limits.get("max_block_parents", limits.get("max_parents", "any")),
        chain["status"],
        chain["seconds"],
        chain["seconds"] / dag["seconds"] if dag["status"] == "optimal" else "DAG not proved",
        round(run.peak_mib),
        chain["value"] - dag["value"],
        len(chain["statistics"]["blocks"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "reference/data")
    parser.add_argument("--seeds", type=int, default=5, help="simulated tables of each size")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--time-limit", type=float, default=600)
    arguments = parser.parse_args()
    options = ["--threads", arguments.threads, "--time-limit", arguments.time_limit]
    print_header(
        "table", "nodes of a block", "its parents", "status", "seconds", "times the DAG's",
        "peak MiB", "gain over the DAG", "blocks",
    )  # fmt: skip
    compare(arguments.data / "sachs.csv", 3, options)
    with tempfile.TemporaryDirectory() as folder:
        for nodes, max_block in SIMULATED:
            for seed in range(arguments.seeds):
                table = Path(folder) / f"gaussian-{nodes}-{seed}.csv"
                shape = ["--nodes", nodes, "--degree", 2, "--rows", 1000, "--seed", seed]
                exactpgm("simulate", *shape, "-o", table)
                compare(table, max_block, options)
    for name in WITH_DEFAULTS:
        compare(arguments.data / name, None, options)


if __name__ == "__main__":
    main()
