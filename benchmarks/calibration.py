"""How often each test rejects a true independence, for every mix of kinds.

python benchmarks/calibration.py [--trials N]
"""

import argparse
from itertools import product

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Table
from exactpgm.options import Options
from exactpgm.statements.tester import Tester

PAIRS = ("cc", "cd", "dd")
SETS = ("", "c", "ccc", "d", "ddd", "cd", "ccdd")
LEVELS = ("low", "middle", "high")


def draw(name: str, kind: str, cause: NDArray[np.float64], rng: np.random.Generator) -> Column:
    """A continuous column, or one of three unequal levels, that depends strongly on `cause`."""
    if kind == "c":
        return Column(name, "continuous", cause + rng.normal(size=len(cause)))
    logits = np.outer(cause, [-1, 0, 1]) + np.array([0, 0.5, -0.5])
    codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return Column(name, "discrete", codes.astype(np.int32), LEVELS)


def rejection_rate(
    pair: str, given: str, rows: int, trials: int, test: str | None = None, effect: float = 0
) -> float:
    """The share of tables in which a test at level 0.05 finds x and y dependent given the set.

    `pair` and `given` have a c or a d for each variable. All of the set are causes of both x and
    y, and x has a direct `effect` on y.
    """
    rng, options = np.random.default_rng(0), Options(alpha=0.05, test=test)
    rejected = 0
    for _ in range(trials):
        causes = [draw(f"z{i}", kind, np.zeros(rows), rng) for i, kind in enumerate(given)]
        common = sum((column.values - column.values.mean() for column in causes), np.zeros(rows))
        x = draw("x", pair[0], common, rng)
        y = draw("y", pair[1], common + effect * (x.values - x.values.mean()), rng)
        tester = Tester(Table((x, y, *causes), rows), options, Budget())
        rejected += not tester.test("x", "y", [column.name for column in causes]).independent
    return rejected / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| x, y | Rows | " + " | ".join(f"given {given or 'none'}" for given in SETS) + " |")
    print("| --- " * (len(SETS) + 2) + "|")
    for pair, rows in product(PAIRS, (50, 500)):
        rates = (f"{rejection_rate(pair, given, rows, trials):.3f}" for given in SETS)
        print(f"| {pair} | {rows} | {' | '.join(rates)} |", flush=True)
    tests = ("g2", "g2-adjusted", "g2-classical")
    print(f"\n| Given | Rows | {' | '.join(tests)} |\n" + "| --- " * (len(tests) + 2) + "|")
    for given, rows in (("d", 500), ("ddd", 500), ("ddddd", 500), ("ddddd", 5000)):
        rates = (f"{rejection_rate('dd', given, rows, trials, test):.3f}" for test in tests)
        print(f"| {given} | {rows} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
