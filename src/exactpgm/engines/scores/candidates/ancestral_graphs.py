"""Graphs with bidirected edges for a table: first the best DAG, then those with hidden causes.

docs/methods/hidden-causes.md explains the search.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from exactpgm.engines.problem import Outcome, Solution
from exactpgm.engines.scores.ancestral.block_search import MOST_NODES, BlockSearch
from exactpgm.engines.scores.ancestral.local_search import LocalSearch, one_of_each_class
from exactpgm.engines.scores.default_limits import default_parents, given_parents
from exactpgm.engines.scores.effort import COUNTED
from exactpgm.engines.scores.incumbent import Attempt
from exactpgm.engines.scores.order_search import most_parents
from exactpgm.engines.scores.scope import Scope
from exactpgm.engines.scores.space import Driver, Listing, Run, Space, too_many
from exactpgm.graphs.structure import linked_blocks
from exactpgm.knowledge.constraints import Constraint, Edge

# The measured work of the listing for one set of so many nodes with one set of parents.
_WORK_OF_A_CANDIDATE = {2: 150, 3: 400, 4: 2e5, 5: 3e7}
# A larger block can hold a family, whose curves or tables would pass the listing's bounds.
_MOST_NODES_WITH_CURVES = 3
# In units of an edge's cost. Tables from DAGs gain as much about once in fifty.
_BEYOND_CHANCE = 0.7


class BestDag(Space):
    """The graphs with no bidirected edge. `found` is the best, even if such an edge is required."""

    name = "DAGs"

    def __init__(self, run: Run, driver: Driver) -> None:
        super().__init__(run)
        self._driver = driver
        problem, size, most = run.problem, len(run.problem.names), run.request.options.max_block
        if most and most < size:
            given = given_parents(problem)
            parents = given if most > 1 and given is not None and given < size - 2 else None
            self.incumbent.stated = Scope(most, parents)
        self.allows_blocks = most != 1 and size > 1
        self.local_search = LocalSearch(problem, self.incumbent.stated, run.budget)
        self.incumbent.is_feasible = lambda graph: bool(self.local_search.solution(graph))
        kept = tuple(c for c in problem.knowledge if not _needs_a_hidden_cause(c))
        self.dags, self.found = replace(problem, model="dag", knowledge=kept), Outcome("unknown")
        self.is_possible = kept == problem.knowledge

    def find(self) -> None:
        if (start := self.request.start) and (own := self.local_search.solution(start)):
            self.incumbent.offer(own)

    def listings(self) -> Iterator[Listing]:
        request, share = replace(self.request, start=None), 1.0
        if self.allows_blocks:
            share, effort = self.effort.dag_share, COUNTED if self.effort.is_timed else self.effort
            effort = effort._replace(proof_work=effort.first_dag_share * effort.proof_work)
            request = replace(request.for_one(), effort=effort)
        budget = self.incumbent.watch(self.budget.share(share), Scope(max_block=1))
        self.found = self._driver(self.dags, request, budget, self.solver)
        scope = Scope(1, None, self.found.restrictions.get("max_parents"))
        outcome = self.found if self.is_possible else Outcome("infeasible", complete=True)
        # The best DAG stands in for the best graph only where the user left blocks open.
        stands_in = not (self.request.wants_several or request.options.max_block)
        scope = scope if len(self.problem.names) > 1 else Scope()
        yield Listing(scope, lambda: outcome, stands_in or not self.allows_blocks)


class AncestralGraphs(Space):
    name = "graphs with hidden causes"

    def __init__(self, dags: BestDag) -> None:
        super().__init__(dags.run)
        self._dags, self._local = dags, dags.local_search
        self._climbed: Solution | None = None
        self._search: BlockSearch | None = None

    def find(self) -> None:
        self._climb(1)

    def improve(self, is_last: bool) -> None:
        if is_last and self.effort.is_timed:
            self._climb(self.effort.last_searches)
        elif self.incumbent.has_improved_on(self._climbed):
            self._climb(1)

    def listings(self) -> Iterator[Listing]:
        best, stated = self.incumbent.best, self.incumbent.stated
        asked = self.request.options.max_block
        if not self.problem.rules.states.all():
            yield Listing(Scope(), lambda: Outcome("infeasible", complete=True))
            return
        # A run ends by its counted work only if it has a graph to return.
        work = self.budget.work * (self.effort.stated_block_work if asked else 1)
        budget = self.budget.share(work=work if best else math.inf)
        held, scope = self._held(), self._widest(self.effort.for_listing(budget).work)
        if scope is None or budget.spent():
            yield too_many(stated)
            return
        budget = self.incumbent.watch(budget, scope)
        search = BlockSearch(self.problem, self.request, budget, self._local.score, scope, best)
        with self.incumbent.stage("listing families and blocks", scope) as facts:
            listed = search.candidates(0.0)
            facts.update(sets=len(listed.scores), blocks=search.blocks, nodes=search.nodes)
        if not listed.finished:
            if search.nodes < max(2, held[0]):
                yield too_many(scope)
                return
            scope = search.scope = scope._replace(max_block=search.nodes)
            search.budget = self.incumbent.watch(budget.share(), scope)
        self._search = search
        is_as_asked = not asked or Scope(scope.max_block).covers(Scope(stated.max_block))
        yield Listing(scope, partial(search.run, replace(listed, finished=True)), is_as_asked)

    def described(self, answer: Attempt) -> Outcome:
        outcome, dags, top = answer.outcome, self._dags.found, self.request.top
        if not outcome.best:
            return outcome
        solutions, restrictions = outcome.solutions, outcome.restrictions.copy()
        if top > 1 and not outcome.complete:
            near = self._local.neighbours(outcome.best.graph, top, self.budget)
            others = [own for own in near if (own.value or 0) <= (outcome.best.value or 0)]
            solutions = tuple(one_of_each_class(self.problem, [*solutions, *others])[:top])
        if answer.scope.max_block != 1:
            if self.problem.table.counted:
                restrictions["blocks_of_one_kind"] = True
            if self._search and self._search.met_singular:
                restrictions["only_fitted_blocks"] = True
        statistics: dict[str, float] = {}
        if self._dags.is_possible and dags.best:
            has_hidden = bool(outcome.best.graph.bidirected)
            gain = max(0.0, outcome.values[0] - dags.values[0]) * has_hidden
            statistics = {
                "gain_over_dag": gain,
                "best_dag_proved": dags.status == "optimal",
                "needs_hidden_causes": gain > _BEYOND_CHANCE * self._local.score.least_cost,
            }
        return replace(
            outcome, solutions=solutions, restrictions=restrictions, statistics=statistics
        )

    def _climb(self, length: int) -> None:
        effort, incumbent, size = self.effort, self.incumbent, len(self.problem.names)
        starts = [own.graph for own in (incumbent.best, self._dags.found.best) if own]
        work = length * (effort.climbing_work + effort.climbing_work_a_column * size)
        share = effort.order_share if length == 1 else 1
        with incumbent.stage("local search over ancestral graphs", incumbent.stated):
            budget = incumbent.watch(self.budget.share(share), incumbent.stated)
            if found := self._local.run(starts, length * effort.climbing_rounds, work, budget):
                incumbent.offer(found)
        self._climbed = incumbent.best

    def _held(self) -> tuple[int, int]:
        """The most nodes, and the most parents, of the best graph's blocks."""
        best = self.incumbent.best
        blocks = linked_blocks(best.graph) if best else []
        return (
            max((len(nodes) for nodes, _ in blocks), default=1),
            max((len(parents) for _, parents in blocks), default=0),
        )

    def _widest(self, work: float) -> Scope | None:
        """The first scope of the ladder, raised to hold the best graph, that seems within reach."""
        source, size, stated = self.problem.table, len(self.problem.names), self.incumbent.stated
        best, (held_nodes, held_parents) = self.incumbent.best, self._held()
        most_nodes = (
            _MOST_NODES_WITH_CURVES
            if source.is_curved or source.counted
            else max(_WORK_OF_A_CANDIDATE)
        )
        if size > MOST_NODES or held_nodes > most_nodes:
            return None
        asked = self.request.options.max_block
        for nodes, parents, most_columns in self.effort.ancestral_ladder:
            nodes = min(asked or max(nodes, held_nodes), most_nodes, size)
            parents = max(parents, held_parents)
            parents = parents if stated.max_block_parents is None else stated.max_block_parents
            needed = sum(
                math.comb(size, k) * math.comb(size - k, q) * _WORK_OF_A_CANDIDATE[k]
                for k in range(2, nodes + 1)
                for q in range(parents + 1)
            )
            if size <= most_columns and needed <= work:
                least = most_parents(best.graph) if best else 0
                return Scope(
                    nodes if nodes < size else None,
                    parents if parents < size - 2 else None,
                    default_parents(self._dags.dags, least),
                )
        return None


def _needs_a_hidden_cause(constraint: Constraint) -> bool:
    return isinstance(constraint, Edge) and constraint.required and constraint.kind == "<->"
