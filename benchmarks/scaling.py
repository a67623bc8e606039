"""What a second thread, Dask workers and the bootstrap's shared set-up gain.

python benchmarks/scaling.py threads [--only PATTERN] [--runs N]
python benchmarks/scaling.py dask [--only PATTERN]
python benchmarks/scaling.py replay [--only PATTERN] [--workers N]
python benchmarks/scaling.py bootstrap [--only PATTERN] [--runs N]
"""

import argparse
import heapq
import json
import logging
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from harness import SHARED, print_header, print_row
from hidden import tables

import exactpgm

Case = tuple[str, Any, dict[str, Any]]
RESAMPLED = (
    "reference/data/sachs.csv",
    *(f"real/{n}.csv" for n in ("pima", "auto", "lalonde", "nhefs", "bfi")),
)


def columns(name: str, count: int) -> pd.DataFrame:
    return pd.read_csv(SHARED / name).iloc[:, :count]


def cases(only: re.Pattern[str]) -> Iterator[Case]:
    """Searches that take one thread from several seconds to over a minute."""
    hidden = [table for table, _, _ in tables(10, 500, 2, 2)]
    by_bic = {"model": "dag", "objective": "bic", "max_parents": 3, "time_limit": 600}
    wilks = SHARED / "cg/wilks-09-05.lp.xz"
    listed: list[Case] = [
        ("pairs, 10 variables", hidden[1], {"model": "mvr"}),
        ("pairs, wilks-09-05", wilks, {"objective": "indep"}),
        ("pairs, a long one", wilks, {"objective": "indep", "model": "mvr"}),
        ("growth and pairs", exactpgm.simulate(10, rows=500, seed=6).data, {"model": "amp"}),
        ("subsets, isoprenoid", columns("reference/data/isoprenoid.csv", 35), by_bic),
        ("cuts, accidents", columns("wide/accidents.csv.xz", 70), by_bic),
        (
            "blocks, 44 columns",
            exactpgm.simulate(44, rows=1000).data,
            {"max_block": 3, "max_parents": 3, "time_limit": 600},
        ),
    ]
    return (case for case in listed if only.search(case[0]))


def seconds(source: Any, **options: Any) -> float:
    started = time.perf_counter()
    result = exactpgm.learn(source, **options)
    assert result.status == "optimal", result
    return time.perf_counter() - started


def threads(arguments: argparse.Namespace) -> None:
    """The runs differ in their seed. Their mean times are compared."""
    print_header("Search", "Runs", "One thread", "Two", "Gain")
    for name, source, options in cases(arguments.only):
        one, two = (
            fmean(seconds(source, threads=n, seed=s, **options) for s in range(arguments.runs))
            for n in (1, 2)
        )
        print_row(name, arguments.runs, one, two, one / two)


def dask(arguments: argparse.Namespace) -> None:
    from distributed import Client

    print_header("Search", "One thread", "Two workers", "Gain")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        for name, source, options in cases(arguments.only):
            one = seconds(source, threads=1, **options)
            two = seconds(source, threads=1, scheduler=client, **options)
            print_row(name, one, two, one / two)


def replay(arguments: argparse.Namespace) -> None:
    """Cuts the parts for many workers, runs them on two, and schedules their measured times."""
    print_header("Search", "Slices", "Their seconds", f"On {arguments.workers} workers")
    for name, source, options in cases(arguments.only):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(2) as pool:
            journal = Path(folder, "journal")
            seconds(source, scheduler=pool, threads=arguments.workers, resume=journal, **options)
            records = [json.loads(line[9:])[1] for line in journal.read_text().splitlines()[1:]]
        total = sum(record["seconds"] for record in records)
        print_row(name, len(records), total, makespan(records, arguments.workers))


def makespan(records: list[dict[str, Any]], workers: int) -> float:
    """Each slice starts when a worker is free and the slice that made its part has ended."""
    free, ready = [0.0] * workers, {"[]": 0.0}
    for record in records:
        end = max(heapq.heappop(free), ready[json.dumps(record["part"])]) + record["seconds"]
        heapq.heappush(free, end)
        ready |= {json.dumps(part): end for part, _ in record.get("successors", ())}
    return max(free)


def bootstrap(arguments: argparse.Namespace) -> None:
    """Costs are CPU times. Frequencies are compared on the pairs where either passes 0.1."""
    count = 5 * arguments.runs
    print_header(
        "Table", "`learn`", "A resample", "Ratio", "Proved", "Afresh", "Frequencies differ"
    )
    for name in filter(arguments.only.search, RESAMPLED):
        table = pd.read_csv(SHARED / name)
        exactpgm.learn(table.iloc[:, :5], threads=1)
        _, whole = timed(exactpgm.learn, table)
        brief, cost = timed(exactpgm.bootstrap, table, resamples=count)
        afresh, full_cost = timed(exactpgm.bootstrap, table, resamples=count, afresh=True)
        shares = pd.DataFrame([brief.strengths, afresh.strengths]).fillna(0)
        differ = shares.loc[:, shares.max() > 0.1].diff().iloc[1].abs().mean()
        each, each_afresh = (cost - whole) / count, (full_cost - whole) / count
        proved = f"{brief.proved / count:.0%}"
        print_row(Path(name).stem, whole, each, each / whole, proved, each_afresh, float(differ))


def timed(function: Callable[..., Any], source: Any, **options: Any) -> tuple[Any, float]:
    started = time.process_time()
    return function(source, threads=1, **options), time.process_time() - started


def main() -> None:
    parts = {part.__name__: part for part in (threads, dask, replay, bootstrap)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the searches")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--workers", type=int, default=64)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
