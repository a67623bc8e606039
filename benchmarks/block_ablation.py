"""What is lost when a technique of the listing of blocks is switched off.

    python benchmarks/block_ablation.py [SWITCH ...]

cpp/blocks/techniques.hpp declares the switches. Each listing runs to its end, on one thread.
"""

import argparse
import logging
import time
from statistics import geometric_mean

import numpy as np
from ablation import CAP, DAG, NEGLIGIBLE_SECONDS
from engine_ablation import recorded
from harness import print_header, print_row

from exactpgm import _blocks
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem
from exactpgm.engines.scores import driver
from exactpgm.graphs.arrangements import Limits
from exactpgm.scores.listing.blocks import BlockLister

# A table, its score, a block's most nodes and parents, and the margin, which `--top` widens.
INSTANCES = (
    ("real/nhefs.csv:20", "posterior", 3, 3, 0),
    ("real/bfi.csv:14", "posterior", 3, 3, 0),
    ("real/bfi.csv:9", "posterior", 7, 7, 0),
    ("gaussian-9-5-1000", "posterior", 7, 7, 0),
    ("gaussian-14-5-1000", "posterior", 3, 4, 0),
    ("gaussian-18-3-1000", "posterior", 3, 3, 0),
    ("mixed-18-3-1000", "posterior", 3, 3, 0),
    ("even-40-2-1000", "posterior", 2, 3, 0),
    ("even-11-4-500", "posterior", 4, 4, 3),
    ("nominal-10-3-1000", "bic", 3, 3, 0),
    ("wide/plants.csv.xz:8", "bic", 4, 4, 0),
    ("wide/baudio.csv.xz:11", "bic", 3, 3, 0),
)
REPEATS = 2


def listed(problem: ScoreProblem, limits: Limits, margin: float, most: float) -> tuple[float, int]:
    """The least CPU time of a few listings, each stopped at `most`, and the blocks kept."""
    times = []
    for _ in range(REPEATS):
        budget, started = Budget(), time.process_time()
        budget.spent = lambda end=started + most: time.process_time() > end
        lister = BlockLister(problem.source.straightened(), limits)
        blocks = lister.everywhere(problem.rules, budget, margin)
        times.append(time.process_time() - started + NEGLIGIBLE_SECONDS)
        if not blocks.finished:
            break
    return min(times), len(blocks.scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("switches", nargs="*")
    switches = parser.parse_args().switches or [n for n in dir(_blocks.techniques) if n[0] != "_"]
    logging.disable(logging.WARNING)
    calls = []
    for name, objective, nodes, parents, margin in INSTANCES:
        options = {**DAG, "objective": objective, "max_parents": parents}
        problem = ScoreProblem("lwf", (), recorded(driver, name, options)[0].source)
        calls.append((problem, Limits(nodes, parents, parents), margin))
    usual = [listed(*call, float("inf")) for call in calls]
    print("Usual:", ", ".join(f"{count} in {seconds:.2f} s" for seconds, count in usual), "\n")
    print_header("Switched off", "CPU time", "Most", "Most blocks")
    for name in switches:
        setattr(_blocks.techniques, name, False)
        runs = [listed(*call, CAP * old) for call, (old, _) in zip(calls, usual, strict=True)]
        setattr(_blocks.techniques, name, True)
        times, counts = (np.array(runs) / usual).T
        print_row(name, f"{geometric_mean(times):.2f}", f"{max(times):.1f}", f"{max(counts):.1f}")


if __name__ == "__main__":
    main()
