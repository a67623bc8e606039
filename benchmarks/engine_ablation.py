"""What is lost when a technique of the search over statements, or of the driver, is switched off.

    python benchmarks/engine_ablation.py statements|generation|driver [CHANGE ...]

benchmarks/ablation.py has the compiled network search and the score.
"""

import argparse
import logging
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from statistics import geometric_mean
from typing import Any
from unittest import mock

from ablation import CAP, DAG, NEGLIGIBLE_SECONDS, source_of
from harness import print_header, print_row

import exactpgm
from exactpgm._chain import Method
from exactpgm.budget import Budget
from exactpgm.engines.native import statements
from exactpgm.engines.native.statement_core import Settings
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome
from exactpgm.engines.scores import column_generation, driver
from exactpgm.engines.scores.determinant_cut import DeterminantCut

Change = Callable[[], AbstractContextManager[Any]]


def setting(**values: Any) -> Change:
    return partial(mock.patch.object, statements, "Settings", partial(Settings, **values))


def generation(name: str, value: Any) -> Change:
    return partial(mock.patch.object, column_generation, name, value)


def effort(**values: Any) -> Change:
    def solve(problem: Any, request: Any, budget: Budget) -> Outcome:
        return usual(problem, replace(request, effort=request.effort._replace(**values)), budget)

    usual = driver.solve
    return partial(mock.patch.object, driver, "solve", solve)


def only_the_dual_value_falls(cut: DeterminantCut, rival: Any, most: float) -> None:
    with mock.patch.object(sys.modules[DeterminantCut.__module__], "_MOST_STEPS", 1):
        GIVE_WAY(cut, rival, most)


GIVE_WAY = DeterminantCut.give_way
PARTS: dict[str, tuple[Any, list[tuple[str, dict[str, Any]]], dict[str, Change]]] = {
    "statements": (
        statements,
        [
            (name, {"model": model, "objective": objective})
            for name, model, objective in [
                ("even-10-3-500", "lwf", "weight"),
                ("even-11-2-500", "lwf", "weight"),
                ("even-9-3-500", "lwf", "indep"),
                ("even-9-3-500", "lwf", "edge"),
                ("even-10-3-500", "mvr", "weight"),
                ("even-10-3-500", "mag", "weight"),
                ("even-8-3-500", "amp", "weight"),
                ("even-8-3-500", "amp", "indep"),
                ("real/pima.csv:8", "lwf", "weight"),
            ]
        ],
        {
            "faces": setting(faces=False),
            "probing": setting(probing=False),
            "separators": setting(separators=False),
            "symmetry": setting(few_members=False),
            "first_search": setting(local_search=False),
            "growth": setting(method=Method.pairs),
        },
    ),
    "generation": (
        driver,
        [(name, DAG) for name in ("even-45-4-1000", "gaussian-36-4-1000", "mixed-30-4-5000")],
        {
            "determinant": generation("_LEAST_WEIGHT", 1),
            "guesses": generation("_TRUSTS", (0.0,)),
            "second_guess": generation("_TRUSTS", (0.9,)),
            "projections": partial(
                mock.patch.object, DeterminantCut, "give_way", only_the_dual_value_falls
            ),
        },
    ),
    "driver": (
        driver,
        [
            (name, {})
            for name in (
                "real/nhefs.csv:20",
                "real/bfi.csv:16",
                "gaussian-14-5-1000",
                "ordinal-25-3-1000",
                "nominal-20-3-1000",
                "even-40-2-1000",
            )
        ],
        {
            "patience": effort(patience=0),
            "windows": effort(windows=()),
            "wide_windows": effort(windows=((5, 3, 3),)),
            "smaller_blocks": effort(smaller_blocks=()),
        },
    ),
}


def recorded(engine: Any, name: str, options: dict[str, Any]) -> tuple[Any, Any]:
    """The problem and the request that `learn` makes, so that times leave out the preparation."""
    with mock.patch.object(engine, "solve", wraps=engine.solve) as solve:
        exactpgm.learn(source_of(name), threads=1, **options)
    return solve.call_args.args[:2]


def timed(engine: Any, call: tuple[Any, Any], most: float) -> tuple[float, Outcome]:
    budget, started = Budget(), time.process_time()

    def stop(_: object) -> None:
        budget.interrupted |= time.process_time() - started > most

    budget.listeners.append(stop)
    outcome = engine.solve(*call, budget)
    return time.process_time() - started + NEGLIGIBLE_SECONDS, outcome


def is_same(new: Outcome, old: Outcome) -> bool:
    is_alike = (new.status, new.restrictions) == (old.status, old.restrictions)
    return is_alike and abs(new.values[0] - old.values[0]) <= SCORE_TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("changes", nargs="*")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    engine, instances, changes = PARTS[arguments.part]
    calls = [recorded(engine, *instance) for instance in instances]
    usual = [timed(engine, call, float("inf")) for call in calls]
    print("Usual:", ", ".join(f"{own.status} in {seconds:.2f} s" for seconds, own in usual), "\n")
    print_header("Switched off", "CPU time", "Most", "Other results")
    for name in arguments.changes or changes:
        with changes[name]():
            runs = [timed(engine, c, CAP * old) for c, (old, _) in zip(calls, usual, strict=True)]
        pairs = list(zip(runs, usual, strict=True))
        ratios = [new / old for (new, _), (old, _) in pairs]
        others = sum(not is_same(new, old) for (_, new), (_, old) in pairs)
        print_row(name, f"{geometric_mean(ratios):.2f}", f"{max(ratios):.1f}", others)


if __name__ == "__main__":
    main()
