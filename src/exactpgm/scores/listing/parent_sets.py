"""The parent sets that an optimal network can need, with their scores.

Most children are scored together, so that each subset of variables is counted once for them all. A
child with required parents, or with few permitted ones, is scored on its own columns.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, Rules
from exactpgm.scores.local_scores import LocalScores, words_for
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

_WIDE, _DEFAULT_WORK, _FEW_ROWS_A_COLUMN = 200, 1e8, 4
_WORK_ON_CURVES = 4e8


class _Job(NamedTuple):
    """Each child, with the `fixed` parents and up to its limit of the other `variables`."""

    limits: dict[int, int]
    variables: Sequence[int]
    fixed: Sequence[int] = ()


class _Sets(NamedTuple):
    parents: NDArray[np.uint64]
    scores: NDArray[np.float64]


def default_max_parents(source: TableScore) -> int | None:
    """The parent limit of a proof for a table of this size, or None if it needs none."""
    size, rows = len(source.names), source.data.rows
    if size <= 15:
        limit = size - 1
    else:
        limit = (
            8 if size <= 20 else 6 if size <= 25 else 4 if size <= 40 else 3 if size <= _WIDE else 2
        )
    while limit > 3 and enumeration_work(source, size, limit) > _DEFAULT_WORK:
        limit -= 1
    while limit > 2 and source.is_curved and _work_of_curves(source, limit) > _WORK_ON_CURVES:
        limit -= 1
    if 0 in source.arities and rows < _FEW_ROWS_A_COLUMN * size:
        # So many sets then score alike that larger ones put a proof out of reach.
        limit = min(limit, 2 if size > 25 else size, max(1, rows // 5))
    return limit if limit < size - 1 else None


def _work_of_curves(source: TableScore, limit: int) -> float:
    """Curves are fitted family by family, where lines are fitted once for each subset."""
    size = len(source.names)
    return sum(
        math.comb(size - 1, parents) * terms.work_of_curves(child, parents)
        for child, terms in enumerate(terms_by_child(source))
        for parents in range(1, limit + 1)
    )


def list_parent_sets(
    source: TableScore, rules: Rules, budget: Budget, margin: float = 0.0
) -> LocalScores:
    """Every set that the rules permit and that no permitted subset beats by more than `margin`.

    With no margin, a tie with a subset drops a set too. A parent that must be adjacent to the child
    is never left out of such a subset. Only the rules on pairs and the parent limits are applied.
    If time, work or memory runs out, or surely would, the result is not `finished`, and has the
    smallest sets. Sets are in no order of score.
    """
    budget.report("scoring parent sets")
    return _Scorer(source, rules, budget, margin).score()


def sets_among(
    source: TableScore, children: Sequence[int], others: Sequence[int], budget: Budget
) -> LocalScores:
    """The children's unbeaten sets among themselves and the others, under no rules."""
    variables = [*children, *others]
    job = _Job(dict.fromkeys(children, len(variables) - 1), variables)
    sets, finished = _run(
        source, job, lambda own: ~np.eye(len(own), dtype=bool), 0.0, budget.memory, budget
    )
    return _as_list(
        source, [[sets[v]] if v in sets else [] for v in range(len(source.names))], finished
    )


def allowed_parents(source: TableScore, rules: Rules) -> NDArray[np.bool_]:
    """Rows are children, and columns the parents that the rules and the kinds leave them."""
    closed = np.isin(np.arange(len(source.names)), list(source.closed))
    allowed: NDArray[np.bool_] = (rules.states & BACKWARD > 0) & (closed | ~closed[:, None])
    return allowed


def enumeration_work(source: TableScore, size: int, limit: int) -> float:
    """The subsets of `size` variables that a limit needs, weighted by the cost of counting one."""
    subsets = min(sum(math.comb(size, k + 1) for k in range(min(limit + 1, 64))), 10**30)
    counted = bool(source.counted)
    return subsets * (1 + source.data.rows / 200 if counted else 1)


class _Scorer:
    def __init__(self, source: TableScore, rules: Rules, budget: Budget, margin: float) -> None:
        self.source, self.rules, self.budget, self.margin = source, rules, budget, margin
        working = source.working_memory(budget.threads)
        budget.require_memory(working, "scoring this table", "use fewer rows or columns")
        self.memory = float(budget.memory - working)
        self.allowed = allowed_parents(source, rules)
        self.adjacent = rules.states & ABSENT == 0

    def score(self) -> LocalScores:
        names = self.source.names
        found: list[list[_Sets]] = [[] for _ in names]
        finished = True
        for jobs in self._jobs():
            for job in jobs:
                listed, is_whole = _run(
                    self.source, job, self._allowed_among, self.margin, self.memory, self.budget
                )
                finished &= is_whole
                for child, sets in listed.items():
                    found[child].append(sets)
                    self.memory -= 2 * (sets.parents.nbytes + sets.scores.nbytes)
                if not finished and (
                    self.budget.spent() or self.memory < 0 or not self.budget.work
                ):
                    break
        return _as_list(self.source, found, finished)

    def _allowed_among(self, variables: list[int]) -> NDArray[np.bool_]:
        return self.allowed[np.ix_(variables, variables)]

    def _jobs(self) -> Iterator[Iterable[_Job]]:
        """The jobs of each child, or group of children."""
        free = self.allowed & ~self.adjacent
        limits = np.minimum(self.rules.max_parents, self.allowed.sum(axis=1)).tolist()
        bound = self.adjacent & (self.allowed | (self.rules.states & FORWARD == 0))
        together = [
            v
            for v in range(len(limits))
            if not bound[v].any() and self.source.for_child(v) is self.source
        ]
        columns = np.union1d(together, np.flatnonzero(free[together].any(axis=0))).astype(int)
        limit = max((limits[child] for child in together), default=0)
        apart = sum(
            math.comb(int(free[child].sum()) + 1, k)
            for child in together
            for k in range(min(limits[child], 64) + 1)
        )
        if apart < sum(math.comb(len(columns), k + 1) for k in range(min(limit, 64) + 1)) / 2:
            together = []
        for child in sorted(set(range(len(limits))) - set(together)):
            candidates = [child, *np.flatnonzero(free[child]).tolist()]
            yield (
                _Job({child: limits[child] - len(fixed)}, candidates, fixed)
                for fixed in self._fixed_parents(child)
            )
        if together:
            yield [_Job({child: limits[child] for child in together}, columns.tolist())]

    def _fixed_parents(self, child: int) -> Iterator[Sequence[int]]:
        """Each choice of parents among the variables that must be adjacent to the child."""
        reversible = self.rules.states[child] & FORWARD > 0
        required = np.flatnonzero(self.adjacent[child] & ~reversible).tolist()
        optional = np.flatnonzero(self.adjacent[child] & reversible & self.allowed[child]).tolist()
        if self.allowed[child, required].all():
            for size in range(
                min(self.rules.max_parents[child] - len(required), len(optional)) + 1
            ):
                for chosen in combinations(optional, size):
                    yield [*required, *chosen]


def _run(
    source: TableScore,
    job: _Job,
    allowed_among: Callable[[list[int]], NDArray[np.bool_]],
    margin: float,
    memory: float,
    budget: Budget,
) -> tuple[dict[int, _Sets], bool]:
    """A job's sets by child, and whether they are all there."""
    words = words_for(len(source.names))
    if budget.spent() or not budget.work:
        # So that there is a network. A compiled listing for each child would start a thread.
        parents = np.frombuffer(sum(1 << u for u in job.fixed).to_bytes(8 * words, "little"), "<u8")
        fixed, sets = list(range(len(job.fixed))), {}
        for child in job.limits:
            score = source.for_child(child).terms([*job.fixed, child]).family(len(fixed), fixed)
            is_scored = np.isfinite([score])
            sets[child] = _Sets(parents[None][is_scored], np.array([score])[is_scored])
        return sets, False
    # The first variables join subsets most often, and a lone child should be in every prefix.
    free = sorted(job.variables, key=lambda v: (v in job.limits, source.effort[v], v))
    variables = [*free, *job.fixed]
    children, finished, work = _scoring.list_parent_sets(
        source.for_child(min(job.limits)).terms(variables),
        np.array([job.limits.get(v, -1) for v in free], np.int32),
        allowed_among(free),
        margin,
        np.array(variables, np.int32),
        words,
        memory,
        budget.work,
        budget.threads,
        lambda *_: budget.spent(),
    )
    budget.spend(work)
    sets = {
        child: _Sets(parents.reshape(-1, words), scores)
        for child, (parents, scores) in zip(free, children, strict=True)
        if child in job.limits
    }
    return sets, finished


def _as_list(source: TableScore, found: Sequence[Sequence[_Sets]], finished: bool) -> LocalScores:
    none = _Sets(np.empty((0, words_for(len(found))), np.uint64), np.empty(0))
    counts = [sum(len(sets.scores) for sets in own) for own in found]
    parents, scores = map(
        np.concatenate, zip(none, *(sets for own in found for sets in own), strict=True)
    )
    scores += np.repeat(offsets_by_child(source), counts)
    return LocalScores(source.names, np.cumsum([0, *counts]), parents, scores, finished)
