"""`local_scores`: every parent set that an optimal network can need, with its score."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactpgm.api.interface import public, takes
from exactpgm.api.resources import budget_for
from exactpgm.api.task import Task, read_evidence
from exactpgm.budget import Budget
from exactpgm.data.options import ReadOptions
from exactpgm.data.table import Table
from exactpgm.display.wording import describe_restriction
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import InputError, LimitReached
from exactpgm.io.files import FilePath
from exactpgm.io.score_files import write_scores
from exactpgm.knowledge.constraints import AtMost
from exactpgm.knowledge.rules import Rules
from exactpgm.names import require_known
from exactpgm.option_values import declaration, one_of, option, real
from exactpgm.options import KnowledgeOptions, Options, ThreadOptions
from exactpgm.scores.listing.parent_sets import default_max_parents, list_parent_sets
from exactpgm.scores.local_scores import LocalScores, packed, unpacked
from exactpgm.scores.options import ScoreOptions
from exactpgm.scores.registry import SCORES
from exactpgm.scores.table_score import TableScore
from exactpgm.spelling import spelt


# fmt: off
@declaration
class ListingOptions(ThreadOptions, KnowledgeOptions, ScoreOptions, ReadOptions):
    objective: str = option("problem", one_of(*SCORES), "bic", "the score")
    margin: float = option("problem", real("0 or more", lambda value: value >= 0), 0,
        "also keep sets that a subset beats by at most this; inf keeps all")
# fmt: on


@dataclass(frozen=True, eq=False)
class ParentSets(LocalScores):
    """Local scores from a table. `learn` takes them as its input."""

    notes: tuple[str, ...] = ()

    def of(self, child: str) -> dict[tuple[str, ...], float]:
        """A variable's parent sets and their scores, the best first."""
        require_known(child, self.names, "local scores")
        place = self.names.index(child)
        rows = sorted(range(*self.starts[place : place + 2]), key=lambda row: -self.scores[row])
        return {
            tuple(self.names[v] for v in self.parent_indices(row)): float(self.scores[row])
            for row in rows
        }

    @public
    def save(self, path: FilePath, names: bool = False) -> None:
        """Write .jkl, .scores or .pss. ELSA and blip need numbers, not `names`."""
        write_scores(self, path, names)

    def __str__(self) -> str:
        limits = (f"Restriction: {describe_restriction(*r)}" for r in self.restrictions.items())
        size = f"{len(self.scores):,} parent sets of {len(self.names)} variables."
        return spelt("\n".join([size, *limits]))


@takes(ListingOptions)
def local_scores(source: Any, options: ListingOptions) -> ParentSets:
    """Score the parent sets of every variable, and keep those that no subset beats.

    Parameters
    ----------
    source : path, data frame or array
        A table or a covariance matrix.

    Examples
    --------
    >>> scores = exactpgm.local_scores(frame, max_parents=2)
    >>> next(iter(scores.of("d")))
    ('c',)
    >>> exactpgm.learn(scores).status
    'optimal'
    """
    with budget_for(options) as budget:
        return listed(listing_task(source, options, budget), options.margin, budget)


def listing_task(source: Any, options: ListingOptions, budget: Budget) -> Task:
    settings = replace(Options.of(options), model="dag")
    task = Task.of(read_evidence(source, settings, budget), settings)
    if not task.data:
        raise InputError("scores are computed from a table of cases or a covariance matrix")
    return task


def listed(task: Task, margin: float, budget: Budget) -> ParentSets:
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
    if isinstance(task.data, Table) and task.data.constant:
        scores = _with_constants(scores, task.nodes)
    return ParentSets(**vars(replace(scores, restrictions=restrictions)), notes=task.notes(budget))


def _require_local(rules: Rules) -> None:
    if not rules.is_local:
        raise InputError(
            "a score file can hold only required arrows, forbidden edges, tiers and parent limits; "
            "leave the other knowledge out, write with --margin inf, and give it to the solver"
        )


def _with_constants(scores: LocalScores, nodes: tuple[str, ...]) -> LocalScores:
    """Add the nodes that are not scored, each with the empty set and the score 0."""
    places = np.flatnonzero(np.isin(nodes, scores.names))
    flags = np.zeros((len(scores.scores), len(nodes)), bool)
    flags[:, places] = unpacked(scores.parents, len(places))
    parents = packed(flags)
    counts = np.ones(len(nodes), np.int64)
    counts[places] = np.diff(scores.starts)
    slots = scores.starts[np.searchsorted(places, np.setdiff1d(np.arange(len(nodes)), places))]
    return LocalScores(
        nodes,
        np.cumsum([0, *counts]),
        np.insert(parents, slots, 0, axis=0),
        np.insert(scores.scores, slots, 0),
    )
