"""Series and panels: distance from the truth, false links, coverage of effects, and speed.

python benchmarks/time_series.py [truth] [independent] [coverage] [speed] [--tables N]

`speed` needs the package tigramite, for PCMCI+.
"""

import argparse
import logging
import sys
import time
from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import SHARED, print_header, print_row

import exactpgm

sys.path.append(str(SHARED / "truth"))
import series


def links_in(frame: pd.DataFrame, **options: Any) -> set[tuple[str, int, str]]:
    subject = "unit" if "unit" in frame else None
    graph = exactpgm.learn(frame, time="month", subject=subject, **options).graph
    return series.links_of({"directed": graph.directed, "undirected": graph.undirected})


def truth() -> None:
    print_header("Setting", "True links", "Ours", "PCMCI+", "PCMCI+, cleaned", "Ratio")
    ratios = []
    for row in pd.read_csv(SHARED / "truth/series.csv").itertuples():
        seeds = range(row.first_seed, row.first_seed + row.tables)
        drawn = (series.table(row.setting, seed) for seed in seeds)
        ours = fmean(series.distance(links_in(frame, threads=1), links) for frame, links in drawn)
        ratios.append((ours + 1) / (min(row.pcmci, row.pcmci_cleaned) + 1))
        print_row(row.setting, row.links, ours, row.pcmci, row.pcmci_cleaned, ratios[-1])
    print(f"\nGeometric mean ratio: {geometric_mean(ratios):.2f}\n")


def unrelated(
    kind: str, rng: np.random.Generator, times: int = 360, size: int = 10
) -> pd.DataFrame:
    when, noise = np.arange(times)[:, None], rng.normal(size=(times + 50, size))
    memory = 1 if kind == "walk" else rng.uniform(0.2, 0.8, size)
    for t in range(1, len(noise)):
        noise[t] += memory * noise[t - 1]
    values, sizes = noise[50:], rng.uniform(2, 5, (2, size)) * rng.choice([-1, 1], (2, size))
    if kind in ("trend", "season"):
        values += sizes[0] * (when / times) ** rng.uniform(0.7, 2, size)
    if kind == "season":
        values += sizes[1] / 2 * np.sin(2 * np.pi * (when / 12 + rng.random(size)))
    if kind == "weekdays":
        values += sizes[0] * (when % 7 > 4)
    if kind == "shift":
        values += sum(own * (when > rng.uniform(0.2, 0.8) * times) for own in sizes)
    if kind == "bursts":
        starts, lengths = rng.integers(times, size=(3, 1, size)), rng.integers(5, 20, (3, 1, size))
        values = rng.poisson(20 * ((starts <= when) & (when < starts + lengths)).any(axis=0))
    dates = pd.date_range("1980", periods=times, freq="D" if kind == "weekdays" else "MS")
    return pd.DataFrame(values).add_prefix("v").assign(month=dates)


def independent(seeds: range) -> None:
    print_header("Ten independent series", "False links")
    for kind in ("steady", "trend", "season", "weekdays", "shift", "walk", "bursts"):
        frames = (unrelated(kind, np.random.default_rng(seed)) for seed in seeds)
        print_row(kind, fmean(len(links_in(frame, threads=1)) for frame in frames))
    print()


class Study(NamedTuple):
    subjects: int
    times: int
    memory: float
    extra: str = ""


STUDIES = (
    *(Study(1, 300, 0.5), Study(1, 300, 0.9), Study(1, 300, 0.9, "trend and season")),
    *(Study(200, 4, 0.5), Study(200, 4, 0.9), Study(200, 6, 0.9, "shocks")),
    *(Study(200, 6, 0.7, "missing"), Study(40, 10, 0.9, "shocks"), Study(12, 30, 0.8)),
    Study(40, 20, 0.5, "own trends"),
)
EFFECTS = {"x": 0.4, "x[t-1]": 0.3}


def study(design: Study, rng: np.random.Generator) -> pd.DataFrame:
    """z confounds x and y, and so do the subjects' levels. y feeds back on x."""
    subjects, times, memory, extra = design
    levels = rng.normal(0, 0.5, (3, subjects)) + rng.normal(0, 0.3, subjects)
    states = [np.zeros((3, subjects))]
    for _ in range(times + 60):
        last, (x, y, z) = states[-1], memory * states[-1] + levels + rng.normal(size=levels.shape)
        x = x + 0.5 * last[2] - 0.05 * last[1]
        y = y + EFFECTS["x"] * x + EFFECTS["x[t-1]"] * last[0] + 0.5 * last[2]
        states.append(np.array([x, y, z]))
    values, when = np.array(states[-times:]), np.arange(times)[:, None, None]
    if extra == "shocks":
        values += rng.normal(size=(times, 1, 1)) + when / 3
    if extra == "own trends":
        values += rng.normal(0, 10, levels.shape) * when / times
    if extra == "trend and season":
        values += 20 * (when / times) ** 2 + 3 * np.sin(2 * np.pi * when / 12)
    if extra == "missing":
        values[rng.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values.transpose(0, 2, 1).reshape(-1, 3), columns=list("xyz"))
    frame["month"] = np.arange(times).repeat(subjects)
    return frame.assign(unit=np.tile(range(subjects), times)) if subjects > 1 else frame


def covered(design: Study, seed: int) -> Iterator[bool]:
    """The graph, the lags and the terms are all chosen from the same rows."""
    frame = study(design, np.random.default_rng(seed))
    subject = "unit" if design.subjects > 1 else None
    result = exactpgm.learn(frame, time="month", subject=subject, forbid="y->x", threads=1)
    for cause, true in {**EFFECTS, "y[t-1]": design.memory}.items():
        # An earlier value acts through the present x too.
        through_x = {"x": 0, "x[t-1]": design.memory, "y[t-1]": -0.05}[cause] * EFFECTS["x"]
        found = exactpgm.effect(frame, result, cause, "y").effects[0]
        yield found.low <= true + through_x <= found.high


def coverage(seeds: range) -> None:
    print_header(
        "Subjects x times", "Own lag", "With", *(f"{x} on y" for x in (*EFFECTS, "y[t-1]"))
    )
    for design in STUDIES:
        own = seeds[: len(seeds) // 2] if design.extra == "missing" else seeds  # These are slow.
        shares = np.mean([list(covered(design, seed)) for seed in own], axis=0)
        size = f"{design.subjects} x {design.times}"
        print_row(size, design.memory, design.extra, *(f"{share:.1%}" for share in shares))
    print()


def speed() -> None:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    print_header("30 series", "Seconds")
    for times in (20_000, 2000):
        frame = series.table(f"steady-30-{times}", 0)[0].assign(month=range(times))
        for lags in ("auto", 5):
            started = time.perf_counter()
            links_in(frame, lags=lags)
            print_row(f"{times:,} times, --lags {lags}", time.perf_counter() - started)
    started = time.perf_counter()
    peer = PCMCI(DataFrame(frame.drop(columns="month").to_numpy()), ParCorr())
    peer.run_pcmciplus(tau_max=5, pc_alpha=0.005)
    print_row("2,000 times, PCMCI+ with 5 lags", time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["truth", "independent", "coverage", "speed"])
    parser.add_argument("--tables", type=int, default=100, help="a fifth as many are independent")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    parts = {
        "truth": truth,
        "independent": lambda: independent(seeds[: len(seeds) // 5]),
        "coverage": lambda: coverage(seeds),
        "speed": speed,
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
