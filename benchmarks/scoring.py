"""Time `exactpgm scores` from a table to a file, beside GOBNILP's scorer if its path is given."""

import argparse
import csv
import lzma
import tempfile
from pathlib import Path

from harness import SHARED, Measured, exactpgm, measure, print_header, print_row

GOBNILP_SECONDS = 600
GOBNILP_SETTINGS = """gobnilp/delimiter = ","
gobnilp/mergedelimiters = FALSE
gobnilp/scoring/names = TRUE
gobnilp/scoring/arities = FALSE
gobnilp/scoring/score_type = "{score}"
gobnilp/scoring/palim = {limit}
gobnilp/outputfile/scores = "{output}"
"""


def cases() -> list[tuple[Path, str, str, str]]:
    """A table, a score, a parent limit and, if it is known, the number of sets."""
    with (SHARED / "bn/optima.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["data"]]
    listed = [
        (SHARED / f"bn/data/{r['data']}.csv.xz", r["score"], r["max_parents"], r["parent_sets"])
        for r in rows
    ]
    large = [SHARED / f"reference/data/{name}.csv.xz" for name in ("alarm", "insurance")]
    return listed + [(table, score, "4", "") for table in large for score in ("bic", "bdeu")]


def ours(table: Path, score: str, limit: str, output: Path) -> Measured:
    settings = ("--discrete", "all", "--objective", score, "--max-parents", limit, "--threads", 1)
    run = exactpgm("scores", table, "-o", output, *settings)
    if run.status:
        raise RuntimeError(run.errors)
    return run


def gobnilp(program: str, table: Path, score: str, limit: str) -> float | str:
    settings, output = table.with_suffix(".set"), table.with_suffix(".gobnilp")
    output.unlink(missing_ok=True)
    name = {"bic": "BIC", "bdeu": "BDeu"}[score]
    settings.write_text(GOBNILP_SETTINGS.format(score=name, limit=limit, output=output))
    run = measure([program, "-x", f"-g={settings}", "-f=dat", table], GOBNILP_SECONDS)
    if output.exists():
        return run.cpu
    return f">{GOBNILP_SECONDS}" if run.wall >= GOBNILP_SECONDS else "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gobnilp", metavar="PATH")
    program = parser.parse_args().gobnilp
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "table.csv"), Path(folder, "scores.jkl")
        print_header("table", "score", "parents", "sets", "reference", "CPU s", "MiB", "GOBNILP s")
        for packed, score, limit, expected in cases():
            table.write_bytes(lzma.decompress(packed.read_bytes()))
            run = ours(table, score, limit, output)
            peer = gobnilp(program, table, score, limit) if program else ""
            name, sets = packed.name.removesuffix(".csv.xz"), run.output.split()[1].replace(",", "")
            print_row(name, score, limit, sets, expected, run.cpu, run.peak_mib, peer)

        print()
        print_header("rows of alarm", "CPU s", "MiB")
        lines = lzma.decompress((SHARED / "reference/data/alarm.csv.xz").read_bytes()).splitlines()
        for rows in (2000, 20_000):
            table.write_bytes(b"\n".join(lines[: rows + 1]))
            run = ours(table, "bic", "4", output)
            print_row(rows, run.cpu, run.peak_mib)


if __name__ == "__main__":
    main()
