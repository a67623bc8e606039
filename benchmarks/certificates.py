"""The size of certificates, and the cost of writing and verifying them beside the plain search."""

import argparse
import csv
import lzma
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import SHARED, learn, measure, print_header, print_row

# These take a verifier a quarter of a minute or more.
SLOW = "steel|autos_bdeu6|07-04"


class Instance(NamedTuple):
    name: str
    path: Path
    options: tuple[str, ...] = ()


def instances(shared: Path) -> Iterator[Instance]:
    with (shared / "bn/optima.csv").open() as file:
        for name, *_ in list(csv.reader(file))[1:]:
            yield Instance(name, shared / f"bn/scores/{name}.jkl.xz")
    with (shared / "cg/optima.csv").open() as file:
        for name, size, objective, *_ in list(csv.reader(file))[1:]:
            if int(size) <= 7:
                label = f"{name.removesuffix('.lp.xz')} {objective}"
                yield Instance(label, shared / "cg" / name, ("--objective", objective))


def compare(instance: Instance, path: Path, cap: float) -> tuple[float, float] | None:
    """Prints a row, and returns the two ratios if the optimum was verified."""
    path.unlink(missing_ok=True)
    options = (*instance.options, "--threads", 1, "--time-limit", cap)
    plain = learn(instance.path, *options)
    written = learn(instance.path, *options, "--certificate", path)
    words = [sys.executable, "-m", "exactpgm", "verify", instance.path, path, "--json"]
    verified = measure(words, kill_after=cap)
    if verified.status or not verified.result["optimal"]:
        print_row(instance.name, verified.errors.strip() or "no optimum was verified in time")
        return None
    assert abs(verified.result["value"] - plain.result["value"]) < 1e-4
    text, ratios = path.read_bytes(), (written.cpu / plain.cpu, verified.cpu / plain.cpu)
    print_row(
        instance.name,
        "subsets" if b'["subsets"]' in text else "tree",
        len(text) / 1000,
        len(lzma.compress(text)) / 1000,
        plain.cpu,
        *ratios,
        round(verified.peak_mib),
    )
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--all", action="store_true", help="also the slowest instances")
    parser.add_argument("--cap", type=float, default=600, help="seconds for each command")
    arguments = parser.parse_args()
    chosen = [
        instance
        for instance in instances(arguments.shared)
        if re.search(arguments.only, instance.name)
        if arguments.all or not re.search(SLOW, instance.name)
    ]
    print_header(
        "Instance", "Proof", "kB", "kB as .xz", "Search, CPU s", "Writing", "Verifying", "MiB"
    )
    with tempfile.TemporaryDirectory() as folder:
        runs = [compare(each, Path(folder) / "proof.jsonl", arguments.cap) for each in chosen]
    ratios = [run for run in runs if run]
    print(f"\n{len(ratios)} of {len(chosen)} optima were certified and verified.")
    for title, column in zip(("Writing", "Verifying"), zip(*ratios, strict=True), strict=False):
        print(f"{title}: median {statistics.median(column):.3g}, at most {max(column):.3g} times")


if __name__ == "__main__":
    main()
