"""Order-based local search for a good network, with no limit but the user's."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from exactpgm._scoring import Terms
from exactpgm.budget import Budget
from exactpgm.engines.listed_families import families_of, graph_of
from exactpgm.engines.problem import SCORE_TOLERANCE, Solution
from exactpgm.engines.ranking import beats
from exactpgm.engines.scores.ancestry_by_pairs import States, remedies
from exactpgm.engines.scores.default_limits import is_listable
from exactpgm.engines.scores.effort import Effort
from exactpgm.engines.scores.incumbent import Incumbent
from exactpgm.engines.scores.recombination import MetFamilies
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import ABSENT, Rules
from exactpgm.scores import orders
from exactpgm.scores.listing.parent_sets import allowed_parents
from exactpgm.scores.table_score import TableScore, offsets_by_child, terms_by_child

# For each child, where only the sets near a graph are listed.
_SETS_NEAR = 30_000
# So that runs with neighbouring seeds share no search.
_SEARCHES_A_SEED = 1_000_003

Take = Callable[[Solution], None]


class OrderSearch:
    """It obeys the rules on pairs and the limits on parents, and tries to obey ancestry.

    A search hands its best graph, which may break other knowledge, to the function `take`.
    """

    def __init__(
        self, source: TableScore, rules: Rules, effort: Effort, incumbent: Incumbent
    ) -> None:
        self._effort, self._incumbent = effort, incumbent
        self.source, self._size, self._limits = source, len(source.names), rules.max_parents
        self._states = states_for_search(source, rules)
        self._ancestry, self._searches = rules.ancestry, 0
        self._work = 0.0
        self._most_work = effort.order_work + effort.order_work_a_column * self._size
        only_forbids = (rules.states & ABSENT).all() and not rules.ancestry
        self._recombines = only_forbids and len(source.counted) > effort.columns_to_recombine
        self._met: MetFamilies | None = None

    @cached_property
    def _terms(self) -> list[Terms]:
        return terms_by_child(self.source)

    def first(self, start: Graph | None, budget: Budget, take: Take) -> None:
        effort, stated = self._effort, self._incumbent.stated
        with self._incumbent.stage("local search over orders", stated):
            budget = self._incumbent.watch(budget, stated)
            if self._recombines and effort.is_timed:
                share = budget.share(effort.order_share, passes="graphs")
                found = self._recombined(start, share, math.inf)
            else:
                patience = 0 if self._is_soon_proved() else effort.patience
                found = self._run(start, patience * self._size, 1, budget, effort.order_share)
            if found:
                take(found)

    def _is_soon_proved(self) -> bool:
        """One descent is then start enough."""
        effort, size, limit = self._effort, self._size, int(self._limits.max(initial=0))
        is_short = size <= effort.columns_for_all_sets and is_listable(self.source, limit, effort)
        return is_short or size <= effort.columns_for_one_descent

    def again(self, start: Graph, budget: Budget, is_last: bool, take: Take) -> None:
        """From a graph that another search found."""
        stated = self._incumbent.stated
        with self._incumbent.stage("local search over orders", stated):
            budget = self._incumbent.watch(budget, stated)
            if is_last:
                found = self._last(start, budget)
            else:
                found = self._run(start, self._size, 1, budget, self._effort.order_share)
            if found:
                take(found)

    def _last(self, start: Graph, budget: Budget) -> Solution | None:
        """Where no proof follows, the search goes on for longer."""
        length, self._work = self._effort.last_searches, 0.0
        fewest, most = self._effort.columns_for_more_searches
        if fewest < self._size <= most and not self.source.counted:
            length = max(length, self._effort.more_searches)
        recombined = self._recombined(start, budget, length) if self._recombines else None
        start = recombined.graph if recombined else start
        # No recombining follows, so the long searches need not list their families.
        self._met = None
        patience = self._effort.last_patience * self._size
        left = max(length - self._work / self._most_work, self._effort.short_search)
        best = self._run(start, patience, left, budget, 1) or recombined
        # On a dense table a search can settle far from the best, so it is begun afresh too.
        confirmations = 0
        while best and confirmations < self._effort.confirmations * length:
            left = length - self._work / self._most_work
            if left < length / 10 or not (found := self._run(None, patience, left, budget, 1)):
                break
            lead = (found.value or 0) - (best.value or 0)
            if lead > SCORE_TOLERANCE:
                best, confirmations = found, 0
            confirmations += abs(lead) <= SCORE_TOLERANCE
        return best

    def _recombined(self, start: Graph | None, budget: Budget, length: float) -> Solution | None:
        """Short searches take turns with one over the families that they met, while that gains."""
        met = self._met = self._met or MetFamilies(self.source)
        best = self._run(start, self._size, self._effort.short_search, budget, 1)
        while best and self._work < length * self._most_work and not budget.spent():
            listed = met.best(best.graph, budget, self._effort)
            if not (listed and beats(listed, best)):
                break
            budget.report("looking for a good graph", listed.value, graph=listed.graph)
            found = self._run(listed.graph, self._size, self._effort.short_search, budget, 1)
            best = max(filter(None, (found, listed)), key=lambda each: each.value or 0)
        return best

    def _run(
        self, start: Graph | None, patience: float, length: float, budget: Budget, share: float
    ) -> Solution | None:
        """`length` is in multiples of the work of one search."""

        def search(states: States, start: Graph | None = None) -> Solution | None:
            part = budget.share(share, passes="graphs")
            return self._search(states, start, patience, length, part)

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
        self, states: States, start: Graph | None, patience: float, length: float, budget: Budget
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
        found = orders.search_orders(
            self._terms,
            orders.Effort(
                patience,
                length * self._most_work,
                seed=(budget.seed * _SEARCHES_A_SEED + self._searches) % 2**64,
                lists_families=bool(self._met),
            ),
            budget,
            (states, self._limits),
            [list(parents) for _, parents in families_of(start)] if start else None,
            report,
        )
        self._work += found.work
        budget.log.work += found.work
        if self._met:
            self._met.add(found.families)
        if len(found.parents) < self._size or -math.inf in found.scores:
            return None
        best = Solution(graph_of(names, found.parents), math.fsum(found.scores) + offset)
        budget.report("looking for a good graph", best.value, graph=best.graph)
        return best


def states_for_search(source: TableScore, rules: Rules) -> States:
    """What the rules and the score leave to each pair, among DAGs."""
    return orders.states_of(allowed_parents(source, rules), rules.states & ABSENT)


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
