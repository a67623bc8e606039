"""How near the default comes to the true graph where curves meet counts, piles and levels.

    python benchmarks/bounded.py [--first-seed S] [--tables COUNT]

The graphs, the curves and the distance are those of ../shared/truth. About half of a table's
columns are of its kind, and act on others through what was recorded. The last figure is with a
kernel density for every ordered child, and no regard for faint bends.
"""

import argparse
import logging
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

import exactpgm
from exactpgm.prepare.densities import Classified, Measured

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "shared" / "truth"))
import tables
from distance import distance

Values = np.ndarray
# From the pull of its causes and that with noise, a column's values and what acts of them.
Kind = Callable[[np.random.Generator, Values, Values], tuple[Values, Values]]


def visits(rng: np.random.Generator, pull: Values, _: Values) -> tuple[Values, Values]:
    size, mean = rng.choice([2, 5, 30]), np.exp(rng.uniform(-0.5, 2.5) + 0.6 * pull.clip(-4, 4))
    counts = rng.poisson(mean * rng.gamma(size, 1 / size, len(pull)))
    return counts, np.log1p(counts)


def floored(rng: np.random.Generator, _: Values, noisy: Values) -> tuple[Values, Values]:
    excess = np.maximum(noisy - np.quantile(noisy, rng.uniform(0.2, 0.6)), 0)
    return excess**1.5, excess


def spending(rng: np.random.Generator, pull: Values, noisy: Values) -> tuple[Values, Values]:
    spends = pull * rng.uniform(0.3, 1.2) + rng.logistic(0.3, 0.6, len(pull)) > 0
    return (amounts := np.exp(2 + 0.8 * noisy) * spends), np.log1p(amounts)


def answers(rng: np.random.Generator, _: Values, noisy: Values) -> tuple[Values, Values]:
    shares = np.cumsum(rng.dirichlet([3] * rng.integers(3, 7)))[:-1]
    return (levels := 1 + np.searchsorted(np.quantile(noisy, shares), noisy)), levels


def columns(kind: Kind, rng: np.random.Generator, arrows: Values, rows: int) -> list[Values]:
    signals, shown = np.zeros((rows, len(arrows))), []
    for child in range(len(arrows)):
        pull = tables.curves(rng, signals[:, arrows[:, child]])
        noisy = tables.standardised(pull + rng.normal(size=rows))
        values, acting = kind(rng, pull, noisy) if rng.random() < 0.5 else (noisy, noisy)
        signals[:, child] = tables.standardised(acting)
        shown.append(values)
    return shown


KINDS = {kind.__name__: partial(columns, kind) for kind in (visits, floored, spending, answers)}
tables.KINDS.update(KINDS)


def densities_alone(_: Values, line: Values, is_ordered: bool, __: int) -> list[object]:
    return [Measured(line) if is_ordered else Classified(line)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tables", type=int, default=10)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    settings = [f"{kind}-12-3-{rows}" for kind in KINDS for rows in (500, 3000)]
    settings += [f"{kind}-12-3-{rows}" for kind in ("counts", "mixed") for rows in (30000, 200000)]
    for setting in settings:
        distances, without = [], []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.tables):
            frame, arrows = tables.table(setting, seed)
            truth = {"directed": arrows, "undirected": []}
            distances.append(distance(exactpgm.learn(frame).graph.to_dict(), truth))
            with (
                patch("exactpgm.prepare.best_fit.suited", densities_alone),
                patch("exactpgm.prepare.entering.without_faint_bends", lambda _, own, __: own),
            ):
                without.append(distance(exactpgm.learn(frame).graph.to_dict(), truth))
        print(f"| {setting} | {fmean(distances):.2f} | {fmean(without):.2f} |", flush=True)


if __name__ == "__main__":
    main()
