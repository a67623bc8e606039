"""The best network that the search over orders finds, with no limit but the user's."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from exactpgm._scoring import Terms
from exactpgm.budget import Budget
from exactpgm.engines.ancestry_by_pairs import States, remedies
from exactpgm.engines.listed_families import families_of, graph_of
from exactpgm.engines.problem import SCORE_TOLERANCE, Solution
from exactpgm.engines.ranking import beats
from exactpgm.engines.recombination import MetFamilies
from exactpgm.engines.relay import relay
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, Rules
from exactpgm.scores.listing.parent_sets import allowed_parents
from exactpgm.scores.orders import Effort, search_orders
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

# Trials in a row that gain nothing, for each column: before a proof, and where there is none.
_PATIENCE, _LAST_PATIENCE = 8, 30
# Up to this width a proof is quick, and one descent is start enough.
_FEW_COLUMNS = 12
# Roughly in nanoseconds, for one search.
_WORK, _WORK_A_COLUMN = 1.5e9, 2e7
# With more tabled columns than this, families are recombined between short searches.
_MANY_TABLED, _SHORT = 64, 0.25
# Fresh searches that end where the best one did.
_CONFIRMATIONS = 2
# A search leaves this share of the time to what follows it.
_TIME_LEFT = 0.5
# For each child, where only the sets near a graph are listed.
_SETS_NEAR = 30_000


class OrderSearch:
    """It obeys the rules on pairs and the limits on parents, and tries to obey ancestry."""

    def __init__(self, source: TableScore, rules: Rules) -> None:
        self.source, self._size, self._limits = source, len(source.names), rules.max_parents
        allowed = allowed_parents(source, rules).view(np.uint8)
        self._states = np.ascontiguousarray(
            rules.states & ABSENT | allowed * BACKWARD | allowed.T * FORWARD, np.uint8
        )
        self._ancestry, self._searches = rules.ancestry, 0
        self._work, self._most_work = 0.0, _WORK + _WORK_A_COLUMN * self._size
        only_forbids = (rules.states & ABSENT).all() and not rules.ancestry
        self._recombines = only_forbids and len(source.counted) > _MANY_TABLED
        self._met: MetFamilies | None = None

    @cached_property
    def _terms(self) -> list[Terms]:
        return terms_by_child(self.source)

    def first(self, start: Graph | None, budget: Budget) -> Solution | None:
        patience = _PATIENCE * self._size if self._size > _FEW_COLUMNS else 0
        if self._recombines and budget.deadline < math.inf and budget.work == math.inf:
            part = relay(budget.share(1 - _TIME_LEFT), budget, bounds_hold=False)
            return self._recombined(start, part, math.inf)
        return self._run(start, patience, 1, budget, 1 - _TIME_LEFT)

    def again(self, start: Graph, budget: Budget, is_last: bool) -> Solution | None:
        """From a graph that another search found. The last goes on longer if time was given."""
        if not is_last:
            return self._run(start, self._size, 1, budget, 1 - _TIME_LEFT)
        effort, self._work = 1 if budget.work < math.inf else 20, 0.0
        recombined = self._recombined(start, budget, effort) if self._recombines else None
        start = recombined.graph if recombined else start
        # No recombining follows, so the long searches need not list their families.
        self._met = None
        patience, left = _LAST_PATIENCE * self._size, effort - self._work / self._most_work
        best = self._run(start, patience, max(left, _SHORT), budget, 1) or recombined
        # On a dense table a search can settle far from the best, so it is begun afresh too.
        confirmations = 0
        while best and confirmations < _CONFIRMATIONS * effort:
            left = effort - self._work / self._most_work
            if left < effort / 10 or not (found := self._run(None, patience, left, budget, 1)):
                break
            lead = (found.value or 0) - (best.value or 0)
            if lead > SCORE_TOLERANCE:
                best, confirmations = found, 0
            confirmations += abs(lead) <= SCORE_TOLERANCE
        return best

    def _recombined(self, start: Graph | None, budget: Budget, effort: float) -> Solution | None:
        """Short searches take turns with one over the families that they met, while that gains."""
        met = self._met = self._met or MetFamilies(self.source)
        best = self._run(start, self._size, _SHORT, budget, 1)
        while best and self._work < effort * self._most_work and not budget.spent():
            listed = met.best(best.graph, budget)
            if not (listed and beats(listed, best)):
                break
            budget.report("looking for a good graph", listed.value, graph=listed.graph)
            found = self._run(listed.graph, self._size, _SHORT, budget, 1)
            best = max(filter(None, (found, listed)), key=lambda each: each.value or 0)
        return best

    def _run(
        self, start: Graph | None, patience: float, effort: float, budget: Budget, share: float
    ) -> Solution | None:
        def search(states: States, start: Graph | None = None) -> Solution | None:
            part = relay(budget.share(share), budget, bounds_hold=False)
            return self._search(states, start, patience, effort, part)

        states = self._states
        best = search(states, start)
        # A remedy can break a rule that held before it, but its own rule then holds for good.
        for rule in self._ancestry * len(self._ancestry):
            if best is None:
                break
            tries = [
                (found, narrowed)
                for narrowed in remedies(states, best.graph, *rule)
                if (found := search(narrowed))
            ]
            best, states = max(tries, key=lambda each: each[0].value or 0, default=(best, states))
        return best

    def _search(
        self, states: States, start: Graph | None, patience: float, effort: float, budget: Budget
    ) -> Solution | None:
        names, offset = self.source.names, math.fsum(offsets_by_child(self.source))
        if budget.spent() or not states.all():
            return None
        working = self.source.working_memory(budget.threads)
        budget.require_memory(working, "scoring this table", "use fewer rows or columns")

        def report(score: float, arrows: list[int]) -> None:
            pairs = zip(arrows[::2], arrows[1::2], strict=True)
            graph = Graph(names, [(names[u], names[v]) for u, v in pairs])
            budget.report("looking for a good graph", score + offset, graph=graph)

        budget.report("looking for a good graph")
        self._searches += 1
        found = search_orders(
            self._terms,
            Effort(
                patience,
                effort * self._most_work,
                seed=budget.seed + self._searches,
                lists_families=bool(self._met),
            ),
            budget,
            (states, self._limits),
            [list(parents) for _, parents in families_of(start)] if start else None,
            report,
        )
        self._work += found.work
        if self._met:
            self._met.add(found.families)
        if len(found.parents) < self._size or -math.inf in found.scores:
            return None
        best = Solution(graph_of(names, found.parents), math.fsum(found.scores) + offset)
        budget.report("looking for a good graph", best.value, graph=best.graph)
        return best


def most_parents(graph: Graph) -> int:
    return max(map(len, graph.parents.values()), default=0)


def near(rules: Rules, graph: Graph) -> Rules:
    """The rules with arrows only within the graph's families, or where the knowledge needs one.

    Where not all parent sets can be listed, those of these rules can.
    """
    is_near = rules.states & ABSENT == 0
    for child, parents in families_of(graph):
        is_near[np.ix_([child, *parents], [child, *parents])] = True
    sizes = range(most_parents(graph) + 2)
    affordable = [
        sum(sets <= _SETS_NEAR for sets in accumulate(math.comb(count, k) for k in sizes)) - 1
        for count in is_near.sum(axis=1).tolist()
    ]
    required = np.count_nonzero(rules.states & ABSENT == 0, axis=1)
    limits = np.minimum(rules.max_parents, required + affordable).astype(np.int32)
    return replace(
        rules, states=np.where(is_near, rules.states, np.uint8(ABSENT)), max_parents=limits
    )
