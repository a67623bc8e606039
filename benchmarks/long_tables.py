"""Whole commands on a long table of 20 mixed columns in Parquet, beside one pass over it.

    python benchmarks/long_tables.py [--rows N] [--rough] [--seed N]

The pass reads the file and forms the sums of products of its numbers and its levels' indicators.
A rough table has curves, and its normal columns lack 2% of their values.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import exactpgm, measure, median_run, print_header, print_row

KINDS = {"normal": 8, "skew": 3, "count": 2, "binary": 3, "text": 3, "scale": 1}
WORDS = ["north", "east", "south", "west"]
ONE_PASS = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np, pyarrow as pa, pyarrow.parquet as pq
sums = 0
for batch in pq.ParquetFile(sys.argv[1]).iter_batches():
    lines = [np.ones(len(batch))]
    for column in batch.columns:
        if pa.types.is_string(column.type):
            coded = column.dictionary_encode()
            codes = np.from_dlpack(coded.indices)
            lines += [codes == level for level in np.argsort(coded.dictionary.to_pylist())[1:]]
        else:
            lines.append(np.nan_to_num(np.from_dlpack(column)))
    values = np.array(lines, float)
    sums = sums + values @ values.T
"""


def write_table(path: Path, rows: int, seed: int, is_rough: bool) -> None:
    """Each column has two parents among those before it."""
    rng, lines, columns = np.random.default_rng(seed), [], {}
    kinds = [kind for kind, count in KINDS.items() for _ in range(count)]
    rng.shuffle(kinds)
    for v, kind in enumerate(kinds):
        line = rng.standard_normal(rows)
        for u in rng.permutation(v)[:2]:
            line += rng.uniform(0.3, 0.7) * rng.choice([-1, 1]) * lines[u]
        if is_rough and v % 3 == 2:
            line += 0.4 * lines[-1].clip(-3, 3) ** 2
        shown = line = line / line.std()
        if kind == "skew":
            shown = np.exp(line).round(3) + 0.001
        elif kind == "count":
            shown = line = rng.poisson(np.exp(1 + line / 2))
        elif kind != "normal":
            cuts = {"binary": [0.3], "text": [-0.7, 0, 0.8], "scale": [-1, -0.3, 0.3, 1]}[kind]
            line = np.digitize(line, cuts)
            shown = pa.array(WORDS).take(line) if kind == "text" else line
        elif is_rough:
            shown = np.where(rng.random(rows) < 0.02, np.nan, line)
        lines.append((line - line.mean()) / line.std())
        columns[f"{kind}{v}"] = shown
    pq.write_table(pa.table(columns), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rough", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write", type=Path, help="only write the table, to this file")
    arguments = parser.parse_args()
    if arguments.write:
        write_table(arguments.write, arguments.rows, arguments.seed, arguments.rough)
        return
    with tempfile.TemporaryDirectory() as folder:
        path, result = Path(folder, "table.parquet"), Path(folder, "result.json")
        # In a process of its own, or its memory would count towards the commands' peaks.
        measure([sys.executable, *sys.argv, "--write", path])
        first, *_, last = (name for name in pq.read_schema(path).names if "normal" in name)
        runs = {
            "one pass": median_run(lambda: measure([sys.executable, "-c", ONE_PASS, path])),
            "learn": exactpgm("learn", path, "-o", result),
            "fit": exactpgm("fit", path, result),
            "query": exactpgm("query", path, result, last, "--given", f"{first}=1"),
        }
    print_header("Command", "Seconds", "CPU", "MiB", "Times one pass")
    for name, run in runs.items():
        if run.status:
            raise SystemExit(f"{name}: {run.errors}")
        print_row(name, run.wall, run.cpu, round(run.peak_mib), run.wall / runs["one pass"].wall)


if __name__ == "__main__":
    main()
