"""DAGs for a table, whose parent sets are listed or else found by column generation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from exactpgm.budget import Budget
from exactpgm.engines.listed_families import Family, families_of, with_families
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.scores.default_limits import default_parents, is_listable
from exactpgm.engines.scores.order_search import OrderSearch, most_parents, near
from exactpgm.engines.scores.pruning import PrunedSearch, direct_links
from exactpgm.engines.scores.scope import Bound, Scope
from exactpgm.engines.scores.space import Listing, Run, Solver, Space, too_many
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import ABSENT, Rules
from exactpgm.scores.listing import parent_sets
from exactpgm.scores.listing.every_subset import EverySubset
from exactpgm.scores.local_scores import LocalScores

# The work of a subset in column generation, and that of a long listing.
_WORK_OF_A_SUBSET, _LONG_WORK = 10, 3e8
# Of the work of listing all sets, for generation, which on a sparse table needs far less.
_SHARE_BEFORE_ALL_SETS = 0.25
_FEW_SETS = 5000
# Generation starts from the sets of this size, if it has tight bounds.
_FIRST_SIZE = 2


class ParentSets(Space):
    """`_guide` is the last graph of the search over orders, which may break the knowledge."""

    name = "DAGs"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        problem, incumbent = run.problem, run.incumbent
        self._orders = OrderSearch(problem.table, problem.rules, self.effort, incumbent)
        self._guide: Solution | None = None
        if _spans_families(problem.rules):
            from exactpgm.engines.scores.blocks.class_members import MemberSearch

            members = MemberSearch(problem.table, problem.rules, None, run.budget)
            incumbent.is_feasible = members.is_feasible

    def find(self) -> None:
        start = self.request.start
        self._orders.first(start, self.budget, self._take)
        if start:
            self.incumbent.offer(Solution(start, _score_of(self.problem, start)))

    def listings(self) -> Iterator[Listing]:
        best, guide = self.incumbent.best, self._guide
        if not best:
            # A run ends by its counted work only if it has a graph to return.
            self.budget = self.budget.share(work=math.inf)
        least = max((most_parents(each.graph) for each in (best, guide) if each), default=0)
        scope = Scope(max_parents=default_parents(self.problem, least))
        request = replace(self.request, start=best.graph if best else None)
        lister = Lister(self.run._replace(request=request, budget=self.budget))
        yield lister.listing(scope, guide.graph if guide else None)

    def improve(self, is_last: bool) -> None:
        best = self.incumbent.best
        if best and (is_last or self.incumbent.has_improved_on(self._guide)):
            self._orders.again(best.graph, self.budget, is_last, self._take)

    def _take(self, found: Solution) -> None:
        self._guide = found
        if self.incumbent.is_feasible(found.graph):
            self.incumbent.offer(found)


class _Way(NamedTuple):
    """To a list that serves for any number of parents. It gives None if it fails."""

    find: Callable[[Budget], LocalScores | None]
    free_work: float


class Lister:
    """Lists the parent sets for one proof of a problem over DAGs."""

    def __init__(self, run: Run) -> None:
        self.problem, self.request, self.budget, self.incumbent, self.solver = run

    def listing(self, scope: Scope, guide: Graph | None = None) -> Listing:
        """Its scope has no limit on parents if column generation makes that needless.

        Where the list cannot be finished, it is replaced by the sets near the graph `guide`.
        """
        request, problem = self.request, scope.narrow(self.problem)
        with self.incumbent.stage("listing parent sets", scope) as facts:
            listed, is_unlimited = self._first_list(scope, problem.rules)
            facts.update(sets=len(listed.scores), finished=listed.finished)
        if is_unlimited:
            scope, problem = scope._replace(max_parents=None), self.problem
        if not listed.finished:
            if request.start and not request.wants_several:
                return too_many(scope)
            if guide:
                listed = replace(self._list(near(problem.rules, guide)), finished=False)
        search = _Search(problem, request, self.incumbent.watch(self.budget, scope), self.solver)
        return Listing(scope, partial(search.run, listed))

    def _list(self, rules: Rules) -> LocalScores:
        return _listed(self.problem, rules, self.request, self.budget)

    def _first_list(self, scope: Scope, narrowed: Rules) -> tuple[LocalScores, bool]:
        """The list, and whether it serves for any number of parents that the user allows.

        Sets are generated to lift a default limit, or to meet a far higher one of the user's.
        """
        source, rules, effort = self.problem.table, self.problem.rules, self.request.effort
        allowed, is_default = int(rules.max_parents.max(initial=0)), scope.max_parents is not None
        subsets = parent_sets.enumeration_work(source, len(source.names), allowed)
        usual = scope.max_parents if is_default else parent_sets.default_max_parents(source)
        # Column generation finds one network, and needs any network to be able to lose an arrow.
        suits = (rules.states & ABSENT).all() and not _spans_families(rules)
        is_needed = usual and (is_default or (usual < allowed and subsets > _LONG_WORK))
        if not (usual and is_needed and suits) or self.request.wants_several:
            return self._list(narrowed), False
        from exactpgm.engines.scores.column_generation import Generation

        generation = Generation(source, rules, self.budget, effort.is_timed)
        is_tight = generation.has_tight_bounds
        work = effort.work_to_lift_the_limit if is_default else _WORK_OF_A_SUBSET * subsets
        # Curves can make pricing slow, which must not hold up a proof over a short list.
        is_keen = is_tight and not (source.is_curved and is_listable(source, usual, effort))
        work = effort.generating_work(self.budget, work, is_keen)
        more = effort.more_generating_work() if is_keen else 0
        size = min(usual, _FIRST_SIZE) if is_tight else usual
        is_scope = size == scope.max_parents
        small = narrowed if is_scope else Scope(max_parents=size).narrow(self.problem).rules
        listed = self._list(small)

        def generated(work: float, more: float, budget: Budget) -> LocalScores | None:
            if not listed.finished:
                return None
            whole = generation.needed_sets(listed, size, budget, work, self._start(), more)
            # Weak bounds leave a long list, which could put a default proof out of reach.
            is_long = whole and len(whole.scores) > 2 * len(listed.scores) + _FEW_SETS
            return None if is_long and is_default and not is_tight else whole

        ways = [_Way(partial(generated, work, more), more)]
        # On a narrow, dense table, good dual values cost more than the sets that they rule out.
        find, needed = self._all_sets(listed if is_keen else None, size, work + more)
        if needed < work + more:
            first = _SHARE_BEFORE_ALL_SETS * needed
            # The search over all sets gets as much as it would have now.
            ways[:0] = [
                _Way(partial(generated, first, 0), first),
                _Way(find, needed + self.budget.work),
            ]
        whole = self._first_found(ways)
        bound = generation.bound(None if whole else self.budget.share(effort.bounding_share))
        self.incumbent.add_bound(Bound(bound, scope._replace(max_parents=None)))
        if whole:
            return whole, True
        return listed if is_scope else self._list(narrowed), False

    def _all_sets(self, listed: LocalScores | None, size: int, most: float) -> _Way:
        """With the work that it takes. Only a regression has a first list to go on from."""
        from exactpgm.engines.scores.unbeaten_sets import UnbeatenSets

        source, rules, effort = self.problem.table, self.problem.rules, self.request.effort
        every = EverySubset(source, rules, self.budget)
        is_narrow = len(source.names) <= effort.columns_for_all_sets
        if every.work < most or not (is_narrow and listed and listed.finished):
            return _Way(partial(every.needed_sets, margin=SCORE_TOLERANCE), every.work)
        share = self.budget.share(effort.generating_share, effort.listing_memory)
        unbeaten = UnbeatenSets(source, rules, listed, size, most, share)
        return _Way(unbeaten.needed_sets, unbeaten.work)

    def _first_found(self, ways: list[_Way]) -> LocalScores | None:
        """The search over the list gets what is left of its way's free work."""
        effort = self.request.effort
        for find, free_work in ways:
            budget = self.budget.share(free_work=free_work, passes="everything")
            if whole := find(budget.share(effort.generating_share, effort.listing_memory)):
                self.budget = budget
                return with_families(whole, self.problem.table, self._start())
        return None

    def _start(self) -> list[Family]:
        return families_of(self.request.start) if self.request.start else []


class _Search(PrunedSearch):
    def __init__(
        self, problem: ScoreProblem, request: Request, budget: Budget, solver: Solver
    ) -> None:
        super().__init__(problem, request, budget)
        self._solver = solver

    def candidates(self, margin: float, start: Graph | None) -> LocalScores:
        request = replace(self.request, start=start)
        return _listed(self.problem, self.problem.rules, request, self.budget, margin)

    def solve(
        self, listed: LocalScores, problem: ScoreProblem, request: Request, budget: Budget
    ) -> Outcome:
        problem = replace(problem, source=listed)
        return self._solver(problem, request, budget)


def _listed(
    problem: ScoreProblem, rules: Rules, request: Request, budget: Budget, margin: float = 0.0
) -> LocalScores:
    share = request.effort.for_listing(budget)
    listed = parent_sets.list_parent_sets(problem.table, rules, share, margin)
    extra = [*direct_links(rules), *(families_of(request.start) if request.start else ())]
    return with_families(listed, problem.table, extra)


def _score_of(problem: ScoreProblem, graph: Graph) -> float:
    return math.fsum(problem.table.family(*family) for family in families_of(graph))


def _spans_families(rules: Rules) -> bool:
    return bool(rules.ancestry or rules.no_immoralities or rules.separations)
