"""The parent sets that an optimal network can need, with their scores.

Most children are scored together, so that each subset of variables is counted once for them all. A
child with required parents, or with few permitted ones, is scored on its own columns.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, Rules
from exactpgm.scores.family_scores import kinds_of, validate_score
from exactpgm.scores.listing.subset_terms import SubsetTerms
from exactpgm.scores.local_scores import LocalScores, TableScore

# Above this much work, each child's likely parents are tried before all subsets are.
LONG_WORK = 3e8
_LIKELY_PARENTS, _LIKELY_AT_ONCE = 12, 8
# On a wide table, no bound ends this much work early, and the search has better use for the time.
_ENDLESS_WORK, _WIDE = 1e12, 200
_DEFAULT_WORK, _FEW_ROWS_A_COLUMN = 1e8, 4


class _Job(NamedTuple):
    """Each child, with the `fixed` parents and up to its limit of the other `variables`."""

    limits: dict[int, int]
    variables: Sequence[int]
    fixed: Sequence[int] = ()

    def up_to(self, most: int) -> "_Job":
        return self._replace(limits={v: min(limit, most) for v, limit in self.limits.items()})


class _Sets(NamedTuple):
    parents: NDArray[np.uint64]
    scores: NDArray[np.float64]


class _Listed(NamedTuple):
    """A job's sets by child. All those with up to `largest` free parents were considered."""

    sets: dict[int, _Sets]
    largest: int
    finished: bool


def default_max_parents(source: TableScore) -> int | None:
    """The parent limit for a table of this size, or None if it needs none."""
    size, rows = len(source.names), source.data.rows
    if size <= 15:
        limit = size - 1
    elif size <= _WIDE:
        limit = 8 if size <= 20 else 6 if size <= 25 else 4 if size <= 40 else 3
    else:
        # No useful limit can be enumerated here, so it is set for the likely parents alone.
        limit = 6
    while size <= _WIDE and limit > 3 and enumeration_work(source, size, limit) > _DEFAULT_WORK:
        limit -= 1
    if "continuous" in kinds_of(source.data) and rows < _FEW_ROWS_A_COLUMN * size:
        if 25 < size <= _WIDE:
            # So many sets then score alike that larger ones put a proof out of reach.
            limit = 2
        if source.score != "bge":
            # Among many columns, some always fit a few rows almost perfectly.
            limit = min(limit, max(1, rows // 5))
    return limit if limit < size - 1 else None


def list_parent_sets(
    source: TableScore, rules: Rules, budget: Budget, margin: float = 0.0
) -> LocalScores:
    """Every set that the rules permit and that no permitted subset beats by more than `margin`.

    With no margin, a tie with a subset drops a set too. A parent that must be adjacent to the child
    is never left out of such a subset. Only the rules on pairs and the parent limits are applied.
    If time or memory runs out, or surely would, the result is not `finished`, and has the
    smallest sets and those of each child's likely parents. Sets are in no order of score.
    """
    validate_score(source)
    budget.report("scoring parent sets")
    return _Scorer(source, rules, budget, margin).score()


def allowed_parents(terms: SubsetTerms, rules: Rules) -> NDArray[np.bool_]:
    """Rows are children, and columns the parents that the rules and the kinds leave them."""
    discrete = np.array(terms.arities) > 0
    allowed: NDArray[np.bool_] = (rules.states & BACKWARD > 0) & (discrete | ~discrete[:, None])
    return allowed


def enumeration_work(source: TableScore, size: int, limit: int) -> float:
    """The subsets of `size` variables that a limit needs, weighted by the cost of counting one."""
    subsets = min(sum(math.comb(size, k + 1) for k in range(min(limit + 1, 64))), 10**30)
    counted = "discrete" in kinds_of(source.data)
    return subsets * (1 + source.data.rows / 200 if counted else 1)


class _Scorer:
    def __init__(self, source: TableScore, rules: Rules, budget: Budget, margin: float) -> None:
        self.source, self.rules, self.budget, self.margin = source, rules, budget, margin
        self.terms = SubsetTerms(source, budget)
        self.words = (len(source.names) + 63) // 64
        working = self.terms.working_memory()
        budget.require_memory(working, "scoring this table", "use fewer rows or columns")
        self.memory = float(budget.memory - working)
        self.allowed = allowed_parents(self.terms, rules)
        self.adjacent = rules.states & ABSENT == 0

    def score(self) -> LocalScores:
        names = self.source.names
        found: list[list[_Sets]] = [[] for _ in names]
        finished = True
        for jobs in self._jobs():
            for job in jobs:
                listed = self._run_likely_first(job)
                finished &= listed.finished
                for child, sets in listed.sets.items():
                    found[child].append(sets)
                    self.memory -= 2 * (sets.parents.nbytes + sets.scores.nbytes)
                if not finished and (self.budget.spent() or self.memory < 0):
                    break
        counts = [sum(len(sets.scores) for sets in own) for own in found]
        parents, scores = self._joined([sets for own in found for sets in own])
        scores += np.repeat(self.terms.offsets, counts)
        return LocalScores(names, np.cumsum([0, *counts]), parents, scores, finished)

    def _jobs(self) -> Iterator[Iterable[_Job]]:
        """The jobs of each child, or group of children."""
        free = self.allowed & ~self.adjacent
        limits = np.minimum(self.rules.max_parents, self.allowed.sum(axis=1)).tolist()
        bound = self.adjacent & (self.allowed | (self.rules.states & FORWARD == 0))
        together = [child for child in range(len(limits)) if not bound[child].any()]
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

    def _run_likely_first(self, job: _Job) -> _Listed:
        limit = max(job.limits.values())
        work = enumeration_work(self.source, len(job.variables), limit)
        if work < LONG_WORK or limit < 2 or len(job.variables) <= 2 * _LIKELY_PARENTS:
            return self._run(job, self.budget.threads)
        base = self._run(job.up_to(1), self.budget.threads)
        likely = self._likely_sets(job)
        reach = limit
        if work > _ENDLESS_WORK and len(job.variables) > _WIDE:
            reach = 2 if enumeration_work(self.source, len(job.variables), 2) < LONG_WORK else 1
        if reach > 1:
            listed = self._run(job.up_to(reach), self.budget.threads)
            if listed.finished and reach == limit:
                return listed
            base = max(base, listed, key=lambda each: each.largest)
        for child, (parents, scores) in likely.items():
            larger = np.bitwise_count(parents).sum(axis=1) > base.largest + len(job.fixed)
            extra = _Sets(parents[larger], scores[larger])
            base.sets[child] = self._joined([base.sets[child], extra])
        return base._replace(finished=False)

    def _likely_sets(self, job: _Job) -> dict[int, _Sets]:
        """Each child's sets among the few parents that forward selection picks."""
        if self.budget.spent():
            return {}
        terms, variables = self.terms.of(job.variables), np.array(job.variables)

        def sets_of(child: int) -> _Sets:
            if self.budget.spent():
                return self._joined([])
            places = np.flatnonzero(self.allowed[child, variables]).tolist()
            chosen = _scoring.likely_parents(
                terms, job.variables.index(child), places, _LIKELY_PARENTS, _LIKELY_AT_ONCE,
                self._should_stop,
            )  # fmt: skip
            own = _Job({child: job.limits[child]}, [child, *variables[chosen].tolist()], job.fixed)
            return self._run(own, 1).sets[child]

        with ThreadPoolExecutor(self.budget.threads) as pool:
            return dict(zip(job.limits, pool.map(sets_of, job.limits), strict=True))

    def _run(self, job: _Job, threads: int) -> _Listed:
        if self.budget.spent():
            job = _Job(dict.fromkeys(job.limits, 0), list(job.limits), job.fixed)
            return self._enumerate(job, 1)._replace(finished=False)
        return self._enumerate(job, threads)

    def _enumerate(self, job: _Job, threads: int) -> _Listed:
        # The first variables join subsets most often, and a lone child should be in every prefix.
        free = sorted(job.variables, key=lambda v: (v in job.limits, self.terms.effort[v], v))
        variables = [*free, *job.fixed]
        children, largest, finished = _scoring.list_parent_sets(
            self.terms.of(variables),
            np.array([job.limits.get(v, -1) for v in free], np.int32),
            np.ascontiguousarray(self.allowed[np.ix_(free, free)]),
            self.margin,
            np.array(variables, np.int32),
            self.words,
            self.memory,
            threads,
            self._should_stop,
        )
        sets = {
            child: _Sets(parents.reshape(-1, self.words), scores)
            for child, (parents, scores) in zip(free, children, strict=True)
            if child in job.limits
        }
        return _Listed(sets, largest, finished)

    def _should_stop(self, *_: object) -> bool:
        return self.budget.spent()

    def _joined(self, parts: Sequence[_Sets]) -> _Sets:
        none = _Sets(np.empty((0, self.words), np.uint64), np.empty(0))
        return _Sets(*map(np.concatenate, zip(none, *parts, strict=True)))
