"""`exactpgm scores`."""

import argparse
import math
from dataclasses import replace

import numpy as np

from exactpgm.api.learning import files_read
from exactpgm.api.resources import budget_for
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.cli.arguments import add_options, keywords_from, print_note
from exactpgm.data.table import Table
from exactpgm.display.progress import showing_progress
from exactpgm.display.wording import describe_restriction, shown
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.io.files import check_writable, extension
from exactpgm.io.score_files import check_format, write_scores
from exactpgm.io.sources import read_input
from exactpgm.knowledge.constraints import AtMost
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.knowledge.rules import Rules
from exactpgm.options import Options
from exactpgm.scores.listing.parent_sets import default_max_parents, list_parent_sets
from exactpgm.scores.local_scores import LocalScores, TableScore
from exactpgm.scores.registry import SCORES

_OF_SCORES = {name for score in SCORES.values() for name in score.options}
_OPTIONS = ("input", "knowledge", "time_limit", "memory_limit", "threads", *_OF_SCORES)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="DATA", help="a table or a covariance matrix")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=".jkl, .scores or .pss"
    )
    parser.add_argument("--objective", choices=list(SCORES), default="bic", help="(default: bic)")
    parser.add_argument(
        "--names", action="store_true", help="write names, not numbers; ELSA and blip need numbers"
    )
    parser.add_argument(
        "--margin",
        type=float,
        default=0.0,
        metavar="X",
        help="also keep sets that a subset beats by at most this; inf keeps all (default: 0)",
    )
    add_options(parser, _OPTIONS)


def run(arguments: argparse.Namespace) -> int:
    options, path = Options(model="dag", **keywords_from(arguments)), arguments.output
    if not arguments.margin >= 0:
        raise InputError(f"--margin must be 0 or more, not {arguments.margin}")
    check_format(path, (), arguments.names)
    check_writable(path, files_read(arguments.input, options))
    with budget_for(options) as budget, showing_progress(budget):
        task = Task.of(read_input(arguments.input, options, budget), options)
        if not task.data:
            raise InputError(f"{arguments.input}: scores are computed from a table of cases")
        check_format(path, task.nodes, arguments.names)
        for note in task.notes():
            print_note(note)
        scores, restrictions = _scores(task, arguments.margin, budget)
    if isinstance(task.data, Table) and task.data.constant:
        scores = _with_constants(scores, task.nodes)
    write_scores(scores, path, arguments.names)
    print(f"Wrote {len(scores.scores):,} parent sets of {len(task.nodes)} variables to {path}.")
    for name, value in restrictions.items():
        print(f"Restriction: {describe_restriction(name, value)}")
    if not arguments.names and extension(path) != ".pss":
        legend = ", ".join(f"{number} {shown(name)}" for number, name in enumerate(task.nodes))
        print(f"The file numbers the variables (--names writes their names): {legend}")
    return 0


def _scores(task: Task, margin: float, budget: Budget) -> tuple[LocalScores, Restrictions]:
    problem = task.optimisation(budget)
    assert isinstance(problem, ScoreProblem) and isinstance(problem.source, TableScore)
    source, restrictions = problem.source, task.restrictions(budget)
    _require_local(problem.rules)
    if "max_parents" not in restrictions and (limit := default_max_parents(source)) is not None:
        restrictions["max_parents"] = limit
        problem = replace(problem, knowledge=(*problem.knowledge, AtMost(limit, "parents")))
    scores = list_parent_sets(source, problem.rules, budget, margin)
    if not scores.finished:
        budget.check()
        raise LimitReached("the parent sets are too many to list in memory; lower --max-parents")
    for child in np.flatnonzero(np.diff(scores.starts) == 0):
        raise InputError(
            f"the knowledge, the parent limit and the score leave {scores.names[child]!r} no "
            "parent set"
        )
    return scores, restrictions


def _require_local(rules: Rules) -> None:
    if not rules.is_local:
        raise InputError(
            "a score file can hold only required arrows, forbidden edges, tiers and parent limits; "
            "leave the other knowledge out, write with --margin inf, and give it to the solver"
        )


def _with_constants(scores: LocalScores, nodes: tuple[str, ...]) -> LocalScores:
    """Add the nodes that are not scored, each with the empty set and the score 0."""
    places = np.flatnonzero(np.isin(nodes, scores.names))
    parents = np.zeros((len(scores.scores), math.ceil(len(nodes) / 64)), np.uint64)
    for old, new in enumerate(places.tolist()):
        parents[:, new // 64] |= (scores.parents[:, old // 64] >> old % 64 & 1) << new % 64
    counts = np.ones(len(nodes), np.int64)
    counts[places] = np.diff(scores.starts)
    gaps = scores.starts[np.searchsorted(places, np.setdiff1d(np.arange(len(nodes)), places))]
    return LocalScores(
        nodes,
        np.cumsum([0, *counts]),
        np.insert(parents, gaps, 0, axis=0),
        np.insert(scores.scores, gaps, 0),
    )
