"""The best arrangements of families and blocks, from the network search.

The knowledge here speaks of the arrangement itself. One class can be returned several times.
"""

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.engines.listed_families import with_families
from exactpgm.engines.native.listed_networks import Blocks, notes_of, search_rows
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.scores.effort import Effort
from exactpgm.engines.scores.order_search import near
from exactpgm.engines.scores.pruning import PrunedSearch, direct_links
from exactpgm.errors import InputError, LimitReached
from exactpgm.graphs.arrangements import Limits, arrangement_of
from exactpgm.graphs.blocks import Block, peeled
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import SYMMETRIC, Rules
from exactpgm.scores.listing.blocks import BlockList, BlockLister
from exactpgm.scores.listing.parent_sets import list_parent_sets
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore

# How long the blocks of the last answer may still be fitted for, once the budget is spent.
_GRACE_SECONDS = 0.3
_WORK_OF_A_WINDOW = 3e5
_NEGLIGIBLE = SCORE_TOLERANCE / 10


class Pieces:
    """The families and blocks of one table. What one search has scored, the next can use.

    While `windows` is set, blocks are looked for only within those sets of variables, and
    families only on the edges of the start. Where the families cannot all be listed, those near the
    graph `guide` are.
    """

    def __init__(self, source: TableScore, limits: Limits, effort: Effort) -> None:
        self._for_listing = effort.for_listing
        self.source, self.lister = source, BlockLister(source, limits)
        self.windows: Collection[tuple[int, ...]] | None = None
        self.guide: Graph | None = None
        self.counts: Counter[str] = Counter()
        self._families: tuple[object, LocalScores] | None = None
        self._blocks: tuple[object, BlockList] | None = None
        self._near: dict[object, dict[tuple[int, ...], BlockList]] = {}
        self._scores: dict[Block, float] = {}

    def limit_to(self, limits: Limits) -> None:
        if limits != self.lister.limits:
            self.lister, self._near, self._blocks = BlockLister(self.source, limits), {}, None

    def families(self, rules: Rules, budget: Budget, margin: float) -> LocalScores:
        key = _key(rules), margin
        if self._families is None or self._families[0] != key:
            listed = list_parent_sets(self.source, rules, self._for_listing(budget), margin)
            if not listed.finished and self.guide and not budget.spent():
                some = list_parent_sets(
                    self.source, near(rules, self.guide), self._for_listing(budget)
                )
                listed = replace(some, finished=False)
            self._families = key, listed
        return self._families[1]

    def blocks(self, rules: Rules, budget: Budget, margin: float) -> BlockList:
        """A list that is not finished also has the blocks of all windows so far."""
        share, parts = self._for_listing(budget), []
        width, known = self.lister.width, self._near.setdefault(_key(rules), {})
        if self.windows is None:
            if self._blocks is None or self._blocks[0] != (_key(rules), margin):
                budget.report("scoring blocks")
                self._blocks = (_key(rules), margin), self.lister.everywhere(rules, share, margin)
                self.counts += self._blocks[1].counts
            parts = [self._blocks[1]]
            if parts[0].finished:
                return parts[0]
        else:
            budget.report("scoring blocks near the graph")
            # Unless rows are counted, a window takes less time than starting a thread.
            share.threads = share.threads if self.source.counted else 1
            for window in self.windows:
                if window not in known and share.work and not share.spent():
                    known[window] = self.lister.among(window, rules, share)
                    share.spend(_WORK_OF_A_WINDOW)
        budget.check()
        parts.append(BlockList.joined(list(known.values()), width).distinct())
        return replace(BlockList.joined(parts, width), finished=False)

    def score(self, block: Block, budget: Budget) -> float:
        """By a fit that is slower and surer than the listing's, or -inf if that fails too."""
        if block not in self._scores:
            try:
                self._scores[block] = self.source.block(block, budget)
            except (InputError, LimitReached):
                budget.check()
                self._scores[block] = -math.inf
                self.counts["unfitted"] += 1
        return self._scores[block]


class ArrangementSearch(PrunedSearch):
    """Under the model dag there are no blocks. The request's start is an arrangement."""

    def __init__(
        self, pieces: Pieces, problem: ScoreProblem, request: Request, budget: Budget
    ) -> None:
        super().__init__(problem, request, budget)
        self.pieces = pieces
        self.blocks = BlockList.joined([], pieces.lister.width)
        self.starting_blocks: list[Block] = []

    def candidates(self, margin: float, start: Graph | None) -> LocalScores:
        """The families. The blocks that go with them are kept in `blocks`."""
        pieces, rules = self.pieces, self.problem.rules
        given = _pieces_of(start)
        width = pieces.lister.width
        self.starting_blocks = [b for b in given if 1 < len(b.nodes) <= width - len(b.parents)]
        families = [(piece.nodes[0], piece.parents) for piece in given if len(piece.nodes) == 1]
        # A variable that must have a line has no family.
        may_be_alone = (rules.states != SYMMETRIC).all(axis=1)
        links = [(child, parents) for child, parents in direct_links(rules) if may_be_alone[child]]
        listed = pieces.families(_without_lines(rules), self.budget, margin)
        if start and pieces.windows is not None:
            listed = _on_edges_of(start, listed)
        listed = with_families(listed, pieces.source, [*links, *families])
        if self.problem.model == "dag":
            return listed
        parts = [BlockList.of(b, pieces.score(b, self.budget), width) for b in self.starting_blocks]
        self.blocks = BlockList.joined([*parts, pieces.blocks(rules, self.budget, margin)], width)
        return replace(listed, finished=listed.finished and self.blocks.finished)

    def solve(
        self, listed: LocalScores, problem: ScoreProblem, request: Request, budget: Budget
    ) -> Outcome:
        """Search again whenever an answer has used a block whose score was a loose bound."""

        def report(value: float | None, bound: float | None, rows: Sequence[int] | None) -> None:
            is_sure = rows is not None and not self._unsure(listed, [rows])
            graph, value = self._solution(listed, rows) if rows and is_sure else (None, None)
            budget.report("searching", value, bound, graph)

        nodes, parents = self.blocks.bit_sets(listed.parents.shape[1])
        start = self._rows_of(listed, request.start)
        while True:
            answer = search_rows(
                listed,
                _without_lines(problem.rules),
                budget,
                blocks=Blocks(nodes, parents, self.blocks.scores),
                top=request.top,
                most=request.top,
                cutoff=request.cutoff,
                start=start,
                on_progress=report,
            )
            holds = self._refit(self._unsure(listed, answer.networks), budget)
            sure = [rows for rows in answer.networks if not self._unsure(listed, [rows])]
            if holds:
                break
            known = [*sure[:1], start] if start else sure[:1]
            sure = sorted(known, key=lambda rows: -(self._solution(listed, rows).value or 0))[:1]
            if budget.spent() or not budget.work:
                break
            if sure:
                start = sure[0]
                report(None, None, start)
        least = -math.inf if request.cutoff is None else request.cutoff - SCORE_TOLERANCE
        solutions = [self._solution(listed, rows) for rows in sure]
        solutions = [s for s in solutions if s.value is not None and s.value >= least]
        solutions.sort(key=lambda solution: -(solution.value or 0))
        if not (answer.proved and holds):
            return Outcome("limit", tuple(solutions), notes=notes_of(answer)).unproved(answer.bound)
        if not solutions:
            return Outcome("infeasible", complete=True)
        return Outcome("optimal", tuple(solutions), solutions[0].value, complete=True)

    def _unsure(self, listed: LocalScores, networks: Sequence[Sequence[int]]) -> set[int]:
        """The blocks of these networks whose scores are only bounds."""
        chosen = {row - len(listed.scores) for rows in networks for row in rows}
        return {row for row in chosen if row >= 0 and not self.blocks.exact[row]}

    def _refit(self, rows: Collection[int], budget: Budget) -> bool:
        """Whether the bounds on these blocks turn out to be their scores."""
        if budget.spent():
            budget = Budget(time.monotonic() + _GRACE_SECONDS, budget.memory)
        excess = 0.0
        for row in rows:
            try:
                score = self.pieces.score(self.blocks.block(row), budget)
            except LimitReached:
                return False
            excess += self.blocks.scores[row] - score
            self.blocks.scores[row], self.blocks.exact[row] = score, math.isfinite(score)
        return excess < _NEGLIGIBLE

    def _rows_of(self, listed: LocalScores, start: Graph | None) -> list[int]:
        """The start in the network search's coding, if all its pieces are listed."""
        rows: dict[int, int] = {}
        for piece in _pieces_of(start):
            if piece in self.starting_blocks:
                row = len(listed.scores) + self.starting_blocks.index(piece)
                rows |= dict.fromkeys(piece.nodes, row)
            elif (own := listed.row_of(piece.nodes[0], piece.parents)) is not None:
                rows[piece.nodes[0]] = own
        return [rows[v] for v in sorted(rows)] if len(rows) == len(listed.names) else []

    def _solution(self, listed: LocalScores, rows: Sequence[int]) -> Solution:
        first_block = len(listed.scores)
        scores = {}
        for v, row in enumerate(rows):
            if row >= first_block:
                scores[self.blocks.block(row - first_block)] = self.blocks.scores[row - first_block]
            else:
                parents = tuple(listed.parent_indices(row))
                scores[Block((v,), parents, (tuple(sorted((v, *parents))),))] = listed.scores[row]
        return Solution(arrangement_of(listed.names, scores), math.fsum(scores.values()))


def _on_edges_of(graph: Graph, listed: LocalScores) -> LocalScores:
    """The families that add no edge. They can make way for a block, and are soon searched."""
    adds_an_edge = []
    for v, name in enumerate(listed.names):
        others = ~listed.bits(graph.index[u] for u in graph.adjacent[name])
        adds_an_edge.append((listed.parents[listed.rows(v)] & others).any(axis=1))
    return replace(listed.only(~np.concatenate(adds_an_edge)), finished=False)


def _key(rules: Rules) -> object:
    """All that a listing depends on."""
    return rules.states.tobytes(), rules.max_parents.tobytes()


def _without_lines(rules: Rules) -> Rules:
    return replace(rules, states=rules.states & ~np.uint8(SYMMETRIC))


def _pieces_of(arrangement: Graph | None) -> list[Block]:
    return peeled(arrangement, lambda _, inside: set(inside)) if arrangement else []
