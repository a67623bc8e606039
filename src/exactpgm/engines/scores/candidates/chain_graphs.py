"""LWF chain graphs for a table: first those that are equivalent to a DAG, then those with blocks.

docs/methods/blocks.md explains the search.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from exactpgm.budget import Budget
from exactpgm.engines.problem import Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.ranking import beats
from exactpgm.engines.scores.blocks.arrangement_search import Pieces
from exactpgm.engines.scores.blocks.class_members import MemberSearch
from exactpgm.engines.scores.blocks.feasible_classes import ClassSearch
from exactpgm.engines.scores.blocks.gains import comparison
from exactpgm.engines.scores.blocks.relaxed_knowledge import relaxed
from exactpgm.engines.scores.blocks.windows import windows
from exactpgm.engines.scores.candidates.parent_sets import Lister
from exactpgm.engines.scores.default_limits import (
    default_block,
    default_parents,
    given_parents,
    is_listable,
)
from exactpgm.engines.scores.incumbent import Attempt
from exactpgm.engines.scores.order_search import OrderSearch, most_parents
from exactpgm.engines.scores.scope import Scope
from exactpgm.engines.scores.space import Listing, Run, Space, too_many
from exactpgm.errors import LimitReached
from exactpgm.graphs.arrangements import Limits, arrangement_of, pieces_within
from exactpgm.graphs.blocks import Block
from exactpgm.graphs.graph import Graph
from exactpgm.scores.table_score import total_score


class Families(Space):
    """The chain graphs that are equivalent to a DAG. `asked` has the user's own limits."""

    name = "DAGs"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        problem, request, budget, incumbent, _ = run
        source, size, given = problem.table, len(problem.names), given_parents(problem)
        parents = size if given is None else min(size, given)
        nodes = min(request.options.max_block or size, size)
        self._only_dags = source.is_curved and _tells_members_apart(problem)
        self.asked = Limits(1 if self._only_dags else nodes, parents, parents)
        self.allows_blocks = self.asked.nodes > 1 and bool(problem.rules.max_neighbours.any())
        self.pieces = Pieces(source, self.asked, self.effort)
        self._share = self.effort.dag_share if self.allows_blocks else 1
        self._dags = relaxed(problem, with_blocks=False)
        rules = replace(self._dags.rules, ancestry=problem.rules.ancestry)
        self._orders = OrderSearch(source, rules, self.effort, incumbent)
        self._members = MemberSearch(source, problem.rules, self.asked, budget)
        incumbent.is_feasible = self._members.is_feasible
        self._pieces_of = lru_cache(maxsize=2)(
            partial(pieces_within, limits=self.asked, counted=source.counted, closed=source.closed)
        )
        self._notes: tuple[str, ...] = ()

    def find(self) -> None:
        if start := self.request.start:
            if (pieces := self._pieces_of(start)) is None:
                self._notes = (
                    "the start was not used: it is beyond the limits on blocks and parents",
                )
            else:
                value = total_score(self.problem.table, pieces, Budget(memory=self.budget.memory))
                if self.problem.table.is_curved:
                    start = arrangement_of(self.problem.names, pieces)
                if not self.problem.table.is_curved or self._members.is_feasible(start):
                    self.incumbent.offer(Solution(start, value))
        self._orders.first(self._best_as_dag(), self.budget, self._take)

    def listings(self) -> Iterator[Listing]:
        request = self.request.for_one() if self.allows_blocks else self.request
        limits, known = self.limits()._replace(nodes=1), self.incumbent.best
        if known and self.budget.spent():
            listing = too_many(self.scope(limits))
        elif known and not request.wants_several and self._is_too_dense(limits):
            listing = self._generated(self.scope(limits))
        elif self.list_families(limits) or not known or request.wants_several:
            listing = self.listing(request, limits, self._share)
        else:
            listing = self._generated(self.scope(limits))
        # The best DAG stands in for the best chain graph only where the user left blocks open.
        stands_in = not (self.request.wants_several or request.options.max_block)
        yield listing._replace(may_answer=stands_in or not self.allows_blocks)

    def improve(self, is_last: bool) -> None:
        if start := self._best_as_dag():
            self._orders.again(start, self.budget.share(self._share), is_last, self._take)

    def described(self, answer: Attempt, dags: Outcome | None = None) -> Outcome:
        outcome, counts = answer.outcome, self.pieces.counts
        statistics = {"block_candidates": counts["candidates"], "block_fits": counts["fits"]}
        if outcome.best:
            pieces, source = self._pieces_of(outcome.best.graph), self.problem.table
            assert pieces is not None
            gains = comparison(source, outcome, pieces, dags or outcome, self.budget)
            statistics = gains | statistics
        restrictions, notes = outcome.restrictions.copy(), (*self._notes, *outcome.notes)
        if self._only_dags:
            restrictions["only_dags"] = True
        return replace(outcome, restrictions=restrictions, notes=notes, statistics=statistics)

    def limits(self) -> Limits:
        """Those of the widest proof. A user who limits both nodes and parents gets just those."""
        guide, asked = self.pieces.guide, self.asked
        held = [most_parents(guide) if guide else 0, *(len(p.parents) for p in self._best_pieces())]
        parents = default_parents(self._dags, max(held))
        parents = asked.parents if parents is None else parents
        nodes, block_parents = default_block(self.problem.table, self.effort)
        if self.request.options.max_block:
            nodes = asked.nodes
            block_parents = block_parents if given_parents(self.problem) is None else parents
        return self.holding_best(Limits(min(nodes, asked.nodes), parents, block_parents))

    def holding_best(self, limits: Limits) -> Limits:
        blocks = self.best_blocks()
        nodes = max([limits.nodes, *(len(block.nodes) for block in blocks)])
        parents = max([limits.block_parents, *(len(block.parents) for block in blocks)])
        return Limits(nodes, limits.parents, min(parents, limits.parents))

    def best_blocks(self) -> list[Block]:
        return [piece for piece in self._best_pieces() if len(piece.nodes) > 1]

    def scope(self, limits: Limits) -> Scope:
        """Only the limits that rule out some graph."""
        size, (nodes, parents, block_parents) = len(self.problem.names), limits
        return Scope(
            nodes if nodes < size else None,
            block_parents if nodes > 1 and block_parents < min(parents, size - 2) else None,
            parents if parents < self.asked.parents else None,
        )

    def relaxation(self, limits: Limits) -> ScoreProblem:
        return self.scope(limits).narrow(relaxed(self.problem, with_blocks=limits.nodes > 1))

    def list_families(self, limits: Limits) -> bool:
        """They serve every later search, so their listing is not held to the share of one."""
        scope = Scope(max_parents=self.scope(limits).max_parents)
        with suppress(LimitReached), self.incumbent.stage("listing parent sets", scope) as facts:
            listed = self.pieces.families(scope.narrow(self._dags).rules, self.budget, 0.0)
            facts.update(sets=len(listed.scores), finished=listed.finished)
            return listed.finished
        return False

    def listing(self, request: Request, limits: Limits, share: float) -> Listing:
        problem, best, scope = self.problem, self.incumbent.best, self.scope(limits)
        # A run ends by its counted work only if it has a graph to return.
        budget = self.budget.share(share, work=None if best else math.inf)
        budget = self.incumbent.watch(budget, scope)
        members = MemberSearch(problem.table, problem.rules, limits, budget)
        search = ClassSearch(
            problem, self.relaxation(limits), request, self.pieces, members, budget
        )
        known = best if best and members.arrangement(best.graph) else None
        return Listing(scope, partial(search.run, known))

    def _is_too_dense(self, limits: Limits) -> bool:
        """Whether column generation is the likelier way to a proof than a list."""
        source = self.problem.table
        is_plain = not self.problem.knowledge and not source.counted and bool(self._best_as_dag())
        return is_plain and not is_listable(source, limits.parents, self.effort)

    def _generated(self, scope: Scope) -> Listing:
        """For families that are too many to list."""
        if self.budget.spent() or not (start := self._best_as_dag()):
            return too_many(scope)
        request = replace(self.request.for_one(), start=start)
        budget = self.budget.share(self._share)
        run = self.run._replace(problem=self._dags, request=request, budget=budget)
        listing = Lister(run).listing(scope)
        return listing._replace(solve=partial(self._as_chain_graph, listing.solve))

    def _as_chain_graph(self, solve: Callable[[], Outcome]) -> Outcome:
        """The best DAG under the weakened knowledge is the answer if its class obeys all of it."""
        outcome = solve()
        if outcome.best:
            self._take(outcome.best)
        best = self.incumbent.best
        if outcome.status == "optimal" and outcome.best and best and not beats(outcome.best, best):
            return Outcome("optimal", (best,), best.value, complete=True)
        return Outcome("unknown", bound=outcome.bound)

    def _take(self, found: Solution) -> None:
        """A DAG whose class may have no feasible member."""
        self.pieces.guide = found.graph
        with suppress(LimitReached):
            if beats(found, self.incumbent.best) and (member := self._members.member(found.graph)):
                self.incumbent.offer(Solution(member, found.value))

    def _best_pieces(self) -> list[Block]:
        best = self.incumbent.best
        return (best and self._pieces_of(best.graph)) or []

    def _best_as_dag(self) -> Graph | None:
        best = self.incumbent.best
        arrangement = self._members.arrangement(best.graph) if best else None
        return None if arrangement is None or arrangement.undirected else arrangement


class Blocks(Space):
    """All chain graphs. `_dags` is the outcome of the search before this one."""

    name = "chain graphs"

    def __init__(self, families: Families) -> None:
        super().__init__(families.run)
        self._families, self._pieces, self._dags = families, families.pieces, Outcome("unknown")

    def listings(self) -> Iterator[Listing]:
        families, incumbent, effort = self._families, self.incumbent, self.effort
        dags = incumbent.last.outcome
        self._dags = dags if families.best_blocks() else incumbent.leading(dags)
        is_small = len(self.problem.names) <= max(effort.columns_for_any_block)
        if not is_small or families.limits() != families.asked:
            yield from self._near_the_best()
        widest = families.limits()
        can_stop = bool(incumbent.best) and not self.request.wants_several
        is_hopeless = self._dags.status != "optimal" and not effort.is_timed
        if can_stop and (is_hopeless or not families.list_families(widest)):
            yield too_many(families.scope(widest))
            return
        sizes = (
            effort.smaller_blocks if incumbent.best and not self.request.options.max_block else ()
        )
        nodes, parents, block_parents = widest
        narrower = (Limits(min(size, nodes), parents, min(size, block_parents)) for size in sizes)
        *wider, narrowest = dict.fromkeys([widest, *map(families.holding_best, narrower)])
        for limits in wider:
            yield self._everywhere(limits, effort.wide_listing_share, effort.wide_proof_share, True)
        yield self._everywhere(narrowest, 1, 1, can_stop)

    def described(self, answer: Attempt) -> Outcome:
        outcome, counts = self._families.described(answer, self._dags), self._pieces.counts
        restrictions = outcome.restrictions.copy()
        if answer.scope.max_block != 1:
            if 0 < len(self.problem.table.counted) < len(self.problem.names):
                restrictions["blocks_of_one_kind"] = True
            if counts["singular"] or counts["unfitted"]:
                restrictions["only_fitted_blocks"] = True
        return replace(outcome, restrictions=restrictions)

    def _near_the_best(self) -> Iterator[Listing]:
        """The blocks in windows of the best graph, until they stop improving it."""
        families, pieces, share = self._families, self._pieces, self.effort.window_share
        for size, nodes, block_parents in self.effort.windows:
            before, most = None, 0
            while self.incumbent.has_improved_on(before) and not self.budget.spent():
                before, parents = self.incumbent.best, families.limits().parents
                assert before
                limits = Limits(min(nodes, families.asked.nodes), parents, block_parents)
                limits = families.holding_best(limits)
                pieces.windows = list(dict.fromkeys(windows(before.graph, size)))
                count, _ = self._list(f"listing blocks in windows of {size}", limits, share)
                if count > most:
                    pieces.windows = ()
                    listing = families.listing(self.request.for_one(), limits, share)
                    yield listing._replace(may_answer=False)
                most = count
        pieces.windows = None

    def _everywhere(
        self, limits: Limits, listing_share: float, proof_share: float, only_if_all: bool
    ) -> Listing:
        """Every block within the limits; or, unless `only_if_all`, as many as can be listed."""
        limits = self._families.holding_best(limits)
        self._pieces.limit_to(limits)
        if limits.nodes > 1 and only_if_all:
            _, is_finished = self._list("listing blocks", limits, listing_share)
            if not is_finished:
                return too_many(self._families.scope(limits))
        return self._families.listing(self.request, limits, proof_share)

    def _list(self, what: str, limits: Limits, share: float) -> tuple[int, bool]:
        """How many blocks there are for the next search, and whether they are all."""
        self._pieces.limit_to(limits)
        scope, rules = self._families.scope(limits), self._families.relaxation(limits).rules
        with suppress(LimitReached), self.incumbent.stage(what, scope) as facts:
            listed = self._pieces.blocks(rules, self.budget.share(share), 0.0)
            facts.update(blocks=len(listed.scores), finished=listed.finished)
            return len(listed.scores), listed.finished
        return 0, False


def _tells_members_apart(problem: ScoreProblem) -> bool:
    """Whether the knowledge can take a line and refuse its arrows, or the other way round.

    A search with blocks then needs every member of a class to have one score.
    """
    limits, straight = problem.rules.max_neighbours, problem.table.straightened()
    weakened = relaxed(replace(problem, source=straight), with_blocks=False).knowledge
    is_limited = bool((limits < len(limits) - 1).any())
    return weakened != problem.knowledge or bool(problem.rules.ancestry) or is_limited
