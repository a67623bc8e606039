"""Hidden factors: the graph that remains, false alarms, and the coverage of effects.

    python benchmarks/factors.py remaining [--kinds even,mixed] [--share 0.5] [--tables K]
    python benchmarks/factors.py alarms [--kinds ...] [--tables K]
    python benchmarks/factors.py effects [--kinds ...] [--tables K]

The kinds of table and the distance are those of ../shared/truth. A factor is a root of the DAG, of
the same kind as any other column, that is then left out.
"""

import argparse
import logging
import sys
import time
from itertools import product

import numpy as np
import pandas as pd
from harness import SHARED

import exactpgm
from exactpgm.api.task import Task, read_evidence
from exactpgm.budget import Budget
from exactpgm.options import Options

sys.path.insert(0, str(SHARED / "truth"))
from distance import distance
from tables import KINDS, random_dag, table
from tables import effects as sizes

# Columns, degree and rows.
WITHOUT_FACTORS = ("8-2-100", "8-3-5000", "15-4-300", "15-2-3000", "25-3-1000", "40-2-200")
KINDS_OF_EDGE = ("directed", "undirected")


def with_factors(kind, seed, share, factors=2, columns=40, rows=2000):
    """A frame, the names of its factors, and the arrows of its DAG."""
    rng = np.random.default_rng(seed)
    arrows = np.zeros((factors + columns,) * 2, bool)
    arrows[factors:, factors:] = random_dag(rng, columns, 2)
    arrows[:factors, factors:] = rng.random((factors, columns)) < share
    names = [f"v{number}" for number in rng.permutation(len(arrows))]
    frame = pd.DataFrame(dict(zip(names, KINDS[kind](rng, arrows, rows), strict=True)))
    return frame, names[:factors], [(names[a], names[b]) for a, b in np.argwhere(arrows)]


def apart(graph, arrows, hidden) -> int:
    """The distance among the other columns."""
    found, true = (
        {kind: [e for e in own.get(kind, ()) if not {*e} & {*hidden}] for kind in KINDS_OF_EDGE}
        for own in (graph.to_dict(), {"directed": arrows})
    )
    return distance(found, true)


def remaining(arguments, seeds) -> None:
    print("| Kind | In the table | Ignored | `--factors auto` | Two found | Seconds |")
    print("| --- " * 6 + "|")
    options = {"model": "dag", "threads": 1}
    for kind in arguments.kinds:
        figures = []
        for seed in seeds:
            frame, hidden, arrows = with_factors(kind, seed, arguments.share)
            seen, started = frame.drop(columns=hidden), time.process_time()
            given = exactpgm.learn(seen, factors="auto", time_limit=60, **options)
            seconds = time.process_time() - started
            # The proofs of these two can take minutes, long after their graphs are found.
            known, ignored = (
                exactpgm.learn(own, factors=0, time_limit=limit, **options)
                for own, limit in ((frame, 15), (seen, 15))
            )
            results = known, ignored, given
            distances = [apart(result.graph, arrows, hidden) for result in results]
            figures.append((*distances, len(given.factors) == 2, seconds))
        *means, two, seconds = np.mean(figures, axis=0)
        cells = " | ".join(f"{mean:.1f}" for mean in means)
        print(f"| {kind} | {cells} | {two:.0%} | {seconds:.1f} |", flush=True)


def alarms(arguments, seeds) -> None:
    print("| Kind | Tables | With a factor | Which |\n| --- | --- | --- | --- |")
    options = Options(factors="auto")
    for kind in arguments.kinds:
        settings = [f"{kind}-{size}" for size in WITHOUT_FACTORS] if kind in KINDS else [kind]
        found = []
        for setting, seed in product(settings, seeds):
            evidence = read_evidence(table(setting, seed)[0], options, Budget())
            factors = Task.of(evidence, options).score(Budget()).encoding.factors
            if factors.strengths:
                found.append(f"{setting} {seed} ({factors.gain:.0f})")
        print(f"| {kind} | {len(settings) * len(seeds)} | {len(found)} | {', '.join(found)} |")


def effects(arguments, seeds) -> None:
    """Along an edge, and for a pair without any path. The order of the columns is given."""
    print("| Kind | Effects | Covered, % | Error | Covered if ignored, % | Error if ignored |")
    print("| --- " * 6 + "|")
    for kind in arguments.kinds:
        misses = []
        for seed in seeds:
            frame, arrows, slopes = linear(kind, seed)
            order, totals = list(frame), np.linalg.inv(np.eye(len(slopes)) - slopes)
            options = {"tier": "<".join(order), "model": "dag", "threads": 1}
            results = [exactpgm.learn(frame, factors=own, **options) for own in ("auto", 0)]
            for pairs in (arrows, np.triu(totals == 0, 1)):
                x, y = np.random.default_rng(seed).permutation(np.argwhere(pairs))[0]
                found = (exactpgm.effect(frame, own, order[x], order[y]) for own in results)
                misses.append(
                    [
                        (own.low <= totals[x, y] <= own.high, (own.estimate - totals[x, y]) ** 2)
                        for own in (each.effects[0] for each in found)
                    ]
                )
        cells = (f"{100 * hit:.1f} | {square**0.5:.3f}" for hit, square in np.mean(misses, axis=0))
        print(f"| {kind} | {len(misses)} | {' | '.join(cells)} |", flush=True)


def linear(kind, seed, columns=20, rows=1000):
    """Two factors act on most columns. Under `gaps`, a twentieth of the cells are missing."""
    rng = np.random.default_rng(seed)
    arrows = random_dag(rng, columns, 2)
    slopes = arrows * sizes(rng, arrows.shape, 0.1, 0.6)
    loadings = (rng.random((2, columns)) < 0.7) * sizes(rng, (2, columns), 0.4, 1)
    noise = rng.normal(size=(rows, 2)) @ loadings + rng.normal(size=(rows, columns))
    frame = pd.DataFrame(noise @ np.linalg.inv(np.eye(columns) - slopes)).add_prefix("v")
    return frame.mask(rng.random(frame.shape) < 0.05 * (kind == "gaps")), arrows, slopes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=("remaining", "alarms", "effects"))
    parser.add_argument("--kinds", type=lambda text: text.split(","), default=list(KINDS))
    parser.add_argument("--share", type=float, default=0.5, help="of columns that a factor touches")
    parser.add_argument("--tables", type=int, default=10, help="for each setting")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    globals()[arguments.what](arguments, seeds)


if __name__ == "__main__":
    main()
