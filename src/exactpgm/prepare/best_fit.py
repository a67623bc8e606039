"""The network that fits best when noise has any shape, among the families near some pilots."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from exactpgm import _network
from exactpgm.budget import Budget
from exactpgm.prepare.densities import Blocks
from exactpgm.prepare.family_terms import FamilyTerms
from exactpgm.prepare.suited import Child, suited
from exactpgm.scores.local_scores import packed
from exactpgm.scores.orders import Parents, joined
from exactpgm.scores.posterior.curves import Term
from exactpgm.scores.posterior.encoding import Encoding, parameter_penalty

_ROUNDS = 4
# Families come child by child, and share their terms.
_TERMS_HELD = 64
_WORK_OF_THE_SEARCH = 3e8


class BestFit:
    """`curved` is the sample's encoding, with every term that is on trial."""

    def __init__(
        self, sample: FamilyTerms, curved: Encoding, pilots: Sequence[Parents], budget: Budget
    ) -> None:
        self._sample, self._curved, self._pilots, self._budget = sample, curved, pilots, budget
        self.family, self._child = cache(self._fitted), cache(self._made_child)
        self._term, self._constant = lru_cache(_TERMS_HELD)(sample.of), np.ones((1, sample.count))

    def value(self, network: Parents) -> float:
        return math.fsum(self.family(v, tuple(own))[0] for v, own in enumerate(network))

    def network(self) -> Parents:
        """The pool of families grows by those that are a step from the best network so far."""
        pilots = self._pilots
        pools = [{(), *map(tuple, own)} for own in zip(*pilots, strict=True)]
        best = max(pilots, key=self.value)
        for _ in range(_ROUNDS):
            for pilot in pilots:
                for child, parents in self._steps(pilot):
                    pools[child].add(tuple(sorted(parents)))
            before, best = best, self._best_of([sorted(pool) for pool in pools], best)
            if best == before or best in pilots:
                break
            pilots = [best]
        return best

    def _steps(self, network: Parents) -> Iterator[tuple[int, set[int]]]:
        """The families that arise if an edge is removed or turned round."""
        allowed = self._sample.allowed
        for child, own in enumerate(network):
            for u in own:
                yield child, set(own) - {u}
                if allowed[u, child]:
                    yield u, {child, *network[u]}
                    yield u, {child, *network[u], *own} - {u}

    def _best_of(self, pools: Sequence[Sequence[tuple[int, ...]]], start: Parents) -> Parents:
        size, budget = self._sample.size, self._budget
        families = [(child, own) for child, pool in enumerate(pools) for own in pool]
        flags = np.zeros((len(families), size), bool)
        for row, (_, parents) in enumerate(families):
            flags[row, list(parents)] = True
        fits = budget.map(lambda own: self.family(*own)[0], families, 16 * self._sample.count)
        sets, scores = packed(flags), np.array(fits)
        rows = {family: row for row, family in enumerate(families)}
        answer = _network.search(
            np.cumsum([0, *map(len, pools)]), sets, scores,
            allowed=self._sample.allowed, required=np.zeros((size, size), bool),
            max_parents=np.full(size, size, np.int32),
            block_children=sets[:0], block_parents=sets[:0], block_scores=scores[:0],
            rules=_network.Rules([], [], [], [], []), top=1, most=1, tolerance=1e-4,
            cutoff=-math.inf, start=[rows[v, tuple(own)] for v, own in enumerate(start)],
            threads=1, memory=budget.memory, seed=0, method=_network.Method.automatic,
            most_work=_WORK_OF_THE_SEARCH, poll=lambda *_: budget.spent(),
        )  # fmt: skip
        budget.check()
        return [list(families[row][1]) for row in answer.networks[0]] if answer.networks else start

    def _fitted(self, child: int, parents: tuple[int, ...]) -> tuple[float, list[Term]]:
        """The family's score, with its terms or without them, and the terms that it then has."""
        if not parents:
            return 0, []
        self._budget.check()
        sample, worth = self._sample, self._curved.rows
        rows, kept = sample.scored_rows(child), self._curved.kept(child, parents)
        lines = [self._constant[:, rows], *(sample.line(u)[rows].T for u in parents)]
        spreading = parents[:9] if len(parents) > 1 and sample.is_ordered(child) else ()
        factors = [sample.factor(u)[rows].T for u in spreading]
        evidence = worth * lines[0].size / sample.count
        each = parameter_penalty(worth) / evidence
        cost = sum(sample.cost(child, sample.encoding.widths[u]) for u in parents)
        cost += len(parents) * math.log(sample.size)

        def gain(design: Blocks) -> float:
            return evidence * max(own.gain(design, factors, each) for own in self._child(child))

        best = gain(lines) - cost, list[Term]()
        if kept:
            cost += sum(sample.cost(child, sample.width(term)) for term in kept)
            design = [*lines, *(self._term(term)[rows].T for term in kept)]
            best = max(best, (gain(design) - cost, kept))
        return best

    def _made_child(self, child: int) -> list[Child]:
        sample, rows = self._sample, self._sample.scored_rows(child)
        values, line = sample.numbers(child)[rows], sample.line(child)[rows]
        near = np.flatnonzero(joined(self._pilots[-1])[child]).tolist()
        terms = self._curved.kept(child, near)
        width = len(sample.encoding.features(near)) + sum(map(sample.width, terms))
        return suited(values, line, sample.is_ordered(child), width + 1)
