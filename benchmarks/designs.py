"""Wrong and missed edges on simulated studies, with their design and with it ignored.

python benchmarks/designs.py [STUDIES]
"""

import logging
import sys
from pathlib import Path

import numpy as np

import exactpgm

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.studies import panel, repeated_measures

SETTINGS = [
    *((repeated_measures, *size) for size in [(12, 30), (40, 12), (200, 2)]),
    *((panel, *size) for size in [(20, 40), (100, 10), (200, 4)]),
]


def errors(frame, truth, **options):
    graph = exactpgm.learn(frame, threads=1, **options).graph
    found = {frozenset((a, b)) for a, _, b in graph.edges()}
    return len(found - truth), len(truth - found)


def with_past(frame):
    """The table that one would make by hand, with no allowance for the subjects' own levels."""
    past = frame.groupby("id")[list("abcd")].shift().add_suffix("[t-1]")
    return frame.drop(columns="t").join(past).dropna()


def main(studies):
    logging.disable(logging.WARNING)
    print("| Study | Subjects x rows | Wrong | Missed | Wrong, without `--subject` |")
    for draw, subjects, rows in SETTINGS:
        counts = []
        for seed in range(studies):
            frame, truth = draw(np.random.default_rng(seed), subjects, rows)
            if draw is panel:
                designed = errors(frame, truth, subject="id", time="t")
                past = [f"{name}[t-1]" for name in "abcd"]
                apart = [f'"{a}" ~ "{b}"' for a in past for b in past if a < b]
                tiers = [past, list("abcd")]
                plain = errors(with_past(frame), truth, drop="id", tier=tiers, forbid=apart)
            else:
                designed, plain = (
                    errors(frame, truth, subject="id"),
                    errors(frame, truth, drop="id"),
                )
            counts.append((*designed, plain[0]))
        means = " | ".join(f"{mean:.1f}" for mean in np.mean(counts, axis=0))
        print(f"| {draw.__name__} | {subjects} x {rows} | {means} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
