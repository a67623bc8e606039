"""What is lost when a technique is switched off, or a constant is halved.

    python benchmarks/ablation.py search [CHANGE ... [--only PATTERN]]
    python benchmarks/ablation.py score|curves [--only PATTERN] [--tables N] [NAME ...]

`search` changes the options of cpp/network/options.hpp. A change is NAME=VALUE, or NAME to halve
it; commas join several. `score` changes the constants and steps of the posterior score, and
`curves` those that choose its curves. Without names, each runs all of its ablations.
"""

import argparse
import importlib
import logging
import math
import pkgutil
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import fmean, geometric_mean, stdev
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from harness import SHARED, print_header, print_row

import exactpgm
from exactpgm import _network
from exactpgm.check import verify

sys.path.insert(0, str(SHARED / "truth"))
from distance import distance
from tables import table

FIRST_SEED = 4100
# A changed search is stopped at this multiple of its usual CPU time.
CAP = 5
# Added to both sides of a ratio, so that searches too short to matter do not decide it.
NEGLIGIBLE_SECONDS, NEGLIGIBLE_WORK = 0.01, 1e7

DAG = {"model": "dag"}


def bic(parents: int, **options: Any) -> dict[str, Any]:
    return {**DAG, "objective": "bic", "max_parents": parents, **options}


# By group: a file of scores, the first columns of a real table, or a simulated setting.
INSTANCES: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "small": [
        ("zoo_bdeu8", DAG),
        ("letter_bic8", DAG),
        ("hepatitis_bdeu8", DAG),
        ("wide/plants.csv.xz:18", bic(4)),
        ("gaussian-16-8-1000", bic(6)),
    ],
    "medium": [
        ("mushroom_bic5", DAG),
        ("mushroom_bdeu4", DAG),
        ("autos_bic6", DAG),
        ("autos_bdeu6", DAG),
        ("flag_bic6", DAG),
        ("wide/baudio.csv.xz:26", bic(3)),
        ("real/nci60_genes.csv:30", bic(3)),
        ("gaussian-28-5-1000", bic(3)),
    ],
    "wide": [
        ("alarm1000_bdeu4", DAG),
        ("barley1000_bdeu3", DAG),
        ("hailfinder500_bdeu3", DAG),
        ("carpo500_bic4", DAG),
        ("hepar2_1000_bdeu3", DAG),
        ("wide/baudio.csv.xz:40", bic(2)),
        ("wide/plants.csv.xz:36", bic(2)),
        ("wide/tmovie.csv.xz:40", bic(3)),
        ("real/nci60_genes.csv:45", bic(2)),
        ("even-60-4-500", bic(2)),
        ("gaussian-40-3-1000", bic(2)),
        ("even-140-2-300", {**DAG, "max_parents": 2}),
    ],
    "blocks": [
        ("real/nhefs.csv:20", {}),
        ("real/bfi.csv:16", {}),
        ("gaussian-14-5-1000", {}),
        ("ordinal-25-3-1000", {}),
        ("mixed-25-3-1000", {}),
        ("even-40-2-1000", {}),
    ],
    "constrained": [
        ("zoo_bdeu8", {**DAG, "top": 10}),
        ("autos_bic6", {**DAG, "top": 10}),
        ("alarm1000_bdeu4", {**DAG, "top": 5}),
        ("gaussian-14-5-1000", bic(4, top=20)),
        ("even-18-4-500", bic(3, require="v0~>v1,v2~>v3")),
        ("even-30-3-500", bic(2, require="v0~>v1,v2~>v3")),
    ],
    "dense": [
        ("steel_bic5", DAG),
        ("kdd.test", DAG),
        ("wide/baudio.csv.xz:60", bic(2)),
        ("wide/accidents.csv.xz:50", bic(3)),
        ("real/nci60_genes.csv:60", bic(2)),
        ("gaussian-36-4-1000", bic(3)),
    ],
    # Much or all rests on branch and cut.
    "branching": [
        ("carpo100_bdeu3", DAG),
        ("carpo500_bic4", {**DAG, "top": 3}),
        ("even-45-3-500", bic(2, require="v0~>v1,v2~>v3")),
        ("even-140-3-500", {**DAG, "max_parents": 2}),
        ("even-50-3-1000", {}),
        ("ordinal-45-3-1000", {}),
    ],
}
# For some groups, the switches and the prefixes of the constants that can matter on them.
ABLATIONS = {
    "small medium blocks constrained": ("pdb_variables=0", ()),
    "medium blocks": ("pdb_partitions=1 pdb_swaps=0", ("pdb_",)),
    "constrained": ("pdb_filter=0 neighbours=0 repair=0", ()),
    "dense": (
        "lagrangian_search=0 span_runs=0 latest_weight=1 reoptimise_share=0 "
        "beam_coverage=2 buckets=1 tries=0 lists=0",
        ("beam_", "reoptimise_"),
    ),
    "branching": (
        "reliability=0 rounding=0 annealing=0",
        ("tree_", "reliability", "strong_", "look_ahead", "dive_", "plateau_"),
    ),
    # These get every other constant.
    "medium wide": ("components=0 greedy_rank=0", ("",)),
}

SETTINGS = (
    "even-10-3-60",
    "even-12-3-500",
    "lopsided-12-3-1000",
    "skewed-12-3-500",
    "ordinal-12-3-1000",
    "nominal-10-2-1000",
    "mixed-12-3-500",
    "gaps-12-3-500",
    "counts-12-2-500",
    "cohort-12-2-500",
    "curved-10-2-500",
)
CURVED_SETTINGS = (
    "curved-10-2-300",
    "tangled-10-2-1000",
    "cohort-12-2-1000",
    "lopsided-12-3-3000",
    "counts-12-2-1000",
)
CURVE_CONSTANTS = (
    "_MARGIN_A_ROW",
    "_CLEAR_BEND",
    "_SURE_BEND",
    "_FLAT",
    "_MOST_PARENTS_PAIRED",
    "_MOST_CURVES",
    "_MOST_PRODUCTS",
    "_FACTOR_LIMIT",
    "_ROUNDS",
)
CONSTANTS = (
    "_ROWS_A_PARAMETER",
    "_WORK_OF_A_PILOT",
    "_MOST_ROUNDED",
    "MOST_CONTRASTS",
    "_MISSED_BY_ORDER",
    "_MOST_MISSING_IN_A_TABLE",
    "_SETTLED",
    "_LOUDEST_VOTE",
    "_SLIGHT",
    "_OF_ORDER",
    "_NEGLIGIBLE",
    "_LUMPINESS",
    "_BEYOND_DOUBT",
    "_LIGHT",
    "_ROWS_TO_SEE_ROUNDING",
    "_CHANCE_MISFIT",
    "_LEAD_OF_RANKS",
    "_ROWS_AN_OUTLIER",
)


def halved(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *arguments: function(*arguments) / 2


def skipped(_: Any) -> Callable[..., Any]:
    return lambda first, *_: first


def giving(value: Any) -> Callable[[Any], Callable[..., Any]]:
    return lambda _: lambda *_: value


def random_donors(_: Any, missing: list[np.ndarray], *__: Any) -> dict[int, np.ndarray]:
    rng = np.random.default_rng(0)
    return {
        v: np.where(own, rng.choice(np.flatnonzero(~own), len(own)), np.arange(len(own)))
        for v, own in enumerate(missing)
        if own.any()
    }


# For each function of the score, what makes its replacement from it.
STEPS: dict[str, Callable[[Any], Any]] = {
    "parameter_penalty": halved,
    "edge_penalty": halved,
    "outliers_of": giving({}),
    "without_coincidences": skipped,
    "without_rounding": skipped,
    "rounded_away": halved,
    "looks_gaussian": giving(False),
    "better_plain": giving(frozenset()),
    "_test_orders": giving(None),
    "interacting": giving(frozenset()),
    "_best_pairs": giving(()),
    "expected_features": lambda _: lambda _, encoding, *__: encoding,
    "try_scales": giving(None),
    "undo_limits": giving(None),
}
CURVE_STEPS: dict[str, Callable[[Any], Any]] = {
    "with_curves": lambda _: lambda _, straight, *__: straight,
    "case_for_curves": giving(math.inf),
    "better_ranked": giving({}),
    "drawn_donors": lambda _: random_donors,
    "_upholding": lambda _: lambda _, __, curves, *___: curves,
    "_steps": giving(()),
}


class Run(NamedTuple):
    seconds: float
    work: float
    # The best network of each search, or None if one was stopped.
    optima: list[list[list[int]]] | None


Call = tuple[tuple[Any, ...], dict[str, Any]]


def source_of(name: str) -> Any:
    if ":" in name:
        path, columns = name.split(":")
        return pd.read_csv(SHARED / path).iloc[:, : int(columns)]
    return table(name, FIRST_SEED)[0] if "-" in name else SHARED / f"bn/scores/{name}.jkl.xz"


def searches_of(name: str, options: dict[str, Any]) -> list[Call]:
    """What `learn` asks of the compiled search. A replay leaves the scoring out of the times."""
    with mock.patch.object(_network, "search", wraps=_network.search) as search:
        exactpgm.learn(source_of(name), threads=1, **options)
    return [(call.args, call.kwargs) for call in search.call_args_list]


def replay(calls: list[Call], seed: int, most_seconds: float = math.inf) -> Run:
    started = time.process_time()
    limits = {
        "seed": seed,
        "most_work": math.inf,
        "poll": lambda *_: time.process_time() - started > most_seconds,
    }
    answers = [_network.search(*arguments, **{**named, **limits}) for arguments, named in calls]
    seconds, work = time.process_time() - started, sum(answer.work for answer in answers)
    if not all(answer.proved for answer in answers):
        return Run(seconds, work, None)
    return Run(seconds, work, [answer.networks[:1] for answer in answers])


def with_options(change: str) -> ExitStack:
    stack = ExitStack()
    for name, _, text in (part.partition("=") for part in change.split(",")):
        usual = getattr(_network.options, name)
        stack.callback(setattr, _network.options, name, usual)
        setattr(_network.options, name, type(usual)(float(text) if text else usual / 2))
    return stack


def all_ablations() -> Iterator[tuple[str, list[str]]]:
    """A pattern for some groups, with the changes to make on them."""
    values = {name: getattr(_network.options, name) for name in dir(_network.options)}
    left = [name for name, value in values.items() if type(value) in (int, float)]
    for groups, (switches, prefixes) in ABLATIONS.items():
        constants = [name for name in left if name.startswith(prefixes)]
        left = [name for name in left if name not in constants]
        yield f"^({groups.replace(' ', '|')}) ", [*switches.split(), *constants]


def ablate_search(only: str, changes: list[str]) -> None:
    cases = [
        (name, searches_of(name, options))
        for group, instances in INSTANCES.items()
        for name, options in instances
        if re.search(only, f"{group} {name}")
    ]
    usual = [replay(calls, 0) for _, calls in cases]
    print(f"\nRatios to the usual search, on {len(cases)} instances that match {only!r}.\n")
    print_header("Change", "Work", "CPU time", "Most work")
    # Another seed shows how large a ratio chance alone gives.
    for change in ["another seed", *changes]:
        seed = int(change == "another seed")
        works, times, labels = [], [], []
        with ExitStack() if seed else with_options(change):
            for (name, calls), before in zip(cases, usual, strict=True):
                seconds = before.seconds + NEGLIGIBLE_SECONDS
                run = replay(calls, seed, CAP * seconds)
                if run.optima not in (None, before.optima):
                    print(f"{change} gives another optimum for {name}", file=sys.stderr)
                works.append((run.work + NEGLIGIBLE_WORK) / (before.work + NEGLIGIBLE_WORK))
                times.append((run.seconds + NEGLIGIBLE_SECONDS) / seconds)
                labels.append(f"{'>' * (run.optima is None)}{works[-1]:.1f} ({name})")
        means = (f"{geometric_mean(ratios):.2f}" for ratios in (works, times))
        print_row(change, *means, labels[works.index(max(works))])


def score_modules() -> Iterator[ModuleType]:
    for module in pkgutil.walk_packages(exactpgm.__path__, "exactpgm."):
        if module.name.startswith(("exactpgm.scores.posterior", "exactpgm.prepare")):
            yield importlib.import_module(module.name)


def with_changed(name: str) -> ExitStack:
    """Patches the name in every module and class that has it, since modules import by name."""
    modules = list(score_modules())
    classes = {item for m in modules for item in vars(m).values() if isinstance(item, type)}
    owners = [owner for owner in (*modules, *classes) if name in vars(owner)]
    if not owners:
        raise SystemExit(f"the score has no {name}")
    stack = ExitStack()
    # The checker has its own copy of the formula, and would refuse the changed values.
    for module in list(sys.modules.values()):
        if vars(module).get("verify") is verify and module.__name__ != __name__:
            stack.enter_context(mock.patch.object(module, "verify"))
    for owner in owners:
        usual = vars(owner)[name]
        if step := (STEPS | CURVE_STEPS).get(name):
            changed = step(usual)
        else:
            changed = usual // 2 if isinstance(usual, int) else usual / 2
        stack.enter_context(mock.patch.object(owner, name, changed))
    return stack


def ablate_score(names: list[str], among: tuple[str, ...], only: str, count: int) -> None:
    settings = [setting for setting in among if re.search(only, setting)]
    drawn = [table(setting, FIRST_SEED + k) for setting in settings for k in range(count)]

    def distances() -> list[float]:
        return [
            distance(
                exactpgm.learn(frame, threads=1, **DAG).graph.to_dict(),
                {"directed": arrows, "undirected": []},
            )
            for frame, arrows in drawn
        ]

    def mean_and_error(values: list[float]) -> str:
        return f"{fmean(values):+.2f} ± {stdev(values) / math.sqrt(len(values)):.2f}"

    usual = distances()
    print(f"The usual structural Hamming distance is {fmean(usual):.2f}, on {len(usual)} tables.\n")
    print_header("Halved or switched off", "Change in distance", "Tables changed", "Most changed")
    for name in names:
        with with_changed(name):
            changes = [new - old for new, old in zip(distances(), usual, strict=True)]
        parts = {s: changes[k * count : (k + 1) * count] for k, s in enumerate(settings)}
        most = max(settings, key=lambda setting: abs(sum(parts[setting])))
        where = f"{most}: {mean_and_error(parts[most])}" if any(parts[most]) else ""
        print_row(f"`{name}`", mean_and_error(changes), sum(map(bool, changes)), where)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=("search", "score", "curves"))
    parser.add_argument("changes", nargs="*")
    parser.add_argument("--only", default="", help="a pattern for groups, instances or settings")
    parser.add_argument("--tables", type=int, default=10, help="for each setting")
    arguments = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)
    if arguments.part == "score":
        names = arguments.changes or [*STEPS, *CONSTANTS]
        ablate_score(names, SETTINGS, arguments.only, arguments.tables)
    elif arguments.part == "curves":
        names = arguments.changes or [*CURVE_STEPS, *CURVE_CONSTANTS]
        ablate_score(names, CURVED_SETTINGS, arguments.only, arguments.tables)
    elif arguments.changes:
        ablate_search(arguments.only, arguments.changes)
    else:
        for only, changes in all_ablations():
            ablate_search(only, changes)


if __name__ == "__main__":
    main()
