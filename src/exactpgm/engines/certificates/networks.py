"""Certificates for networks, and for arrangements of blocks, over listed scores.

The variables fall into parts. Each gets a logged run of branch and cut. A small part that this does
not soon close is left to the verifier's own search over subsets.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _network
from exactpgm.budget import Budget
from exactpgm.engines.certificates.lines import Certificate, assembled, line
from exactpgm.engines.native.listed_networks import Blocks
from exactpgm.graphs.structure import strong_components
from exactpgm.knowledge.rules import BACKWARD, Rules
from exactpgm.scores.local_scores import LocalScores, entries, holding, obeying, packed

Flags = NDArray[np.bool_]

# These four are the format's.
_UNIT = 2**30
_MOST_SUBSET_VARIABLES, _MOST_SUBSET_WORK = 28, 28 * 2**28
_TOLERANCE = 2e-5
# Branch and cut is tried for about as long as the verifier would search the subsets, up to a limit.
_WORK_FOR_SUBSET, _LEAST_TRIAL, _LONGEST_TRIAL = 2, 1e7, 1e9


class Candidates(NamedTuple):
    """A row for each family or block. Sets are bits, as in `LocalScores`."""

    members: NDArray[np.uint64]
    parents: NDArray[np.uint64]
    scores: NDArray[np.float64]

    @classmethod
    def of(cls, listed: LocalScores, blocks: Blocks | None = None) -> "Candidates":
        """Rows are numbered as the network search numbers them."""
        own = packed(np.eye(len(listed.names), dtype=bool))[listed.children()]
        families = (own, listed.parents, listed.scores)
        return cls(
            *(map(np.concatenate, zip(families, blocks, strict=True)) if blocks else families)
        )

    def rows(self, rows: Any) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    def listed(self) -> Iterator[tuple[list[int], list[int], float]]:
        return zip(_lists(self.members), _lists(self.parents), self.scores.tolist(), strict=True)


def certify_network(
    names: Sequence[str],
    candidates: Candidates,
    rules: Rules,
    chosen: Sequence[int],
    budget: Budget,
    about: Mapping[str, Any],
    *,
    most_work: float = math.inf,
    included: Sequence[str] = (),
) -> Certificate:
    """`chosen` has each variable's row.

    Of the rules, only those on single arrows and on the number of parents are used. The budget and
    `most_work` limit how far the bound is lowered. `included` are the lines that list the scores.
    """
    budget.report("writing the certificate")
    size, graph = len(names), candidates.rows(sorted(set(chosen)))
    feasible = candidates.rows(_feasible(candidates, rules))
    body = [*included, *_restrictions(rules), *_in_order(graph)]
    parts = _parts(feasible, size)
    part_of = np.empty(size, np.int64)
    for number, variables in enumerate(parts):
        part_of[variables] = number
    homes = part_of[_first(feasible.members)]
    by_home = np.argsort(homes, kind="stable")
    rows_of = np.split(by_home, np.searchsorted(homes[by_home], np.arange(1, len(parts))))
    reached = np.bincount(part_of[_first(graph.members)], graph.scores, len(parts))
    total, found = 0, 0.0
    for number, variables in enumerate(parts):
        part = _projected(feasible.rows(rows_of[number]), variables)
        share = len(variables) / size
        bound, best, steps = _prove(part, len(variables), reached[number], share, budget, most_work)
        body += [line("part", variables, bound), steps]
        total += bound
        found += best
    value = math.fsum(graph.scores)
    optimal = total / _UNIT <= value + _TOLERANCE + 1e-7 * size + 1e-12 * abs(value)
    text = assembled("network", names, optimal, about, body)
    return Certificate(text, total / _UNIT, optimal, found)


def _prove(
    part: Candidates,
    size: int,
    reached: float,
    share: float,
    budget: Budget,
    most_work: float,
) -> tuple[int, float, str]:
    """A bound on the part in the format's units, the best score met, and the steps."""
    if size == 1:
        best = float(part.scores.max())
        return math.ceil(best * _UNIT), best, line("price", [], [], []) + line("close")
    is_block = np.bitwise_count(part.members).sum(axis=1) > 1
    families, blocks = part.rows(~is_block), Blocks(*part.rows(is_block))
    starts = np.searchsorted(_first(families.members), np.arange(size + 1))
    subset_work = len(np.unique(part.members[:, 0])) << min(size, 64)
    is_small = size <= _MOST_SUBSET_VARIABLES and subset_work <= _MOST_SUBSET_WORK
    trial = min(_LEAST_TRIAL + _WORK_FOR_SUBSET * subset_work, _LONGEST_TRIAL)
    # The slack ends ties. The margin covers the verifier's rounding, and the search's.
    slack = 1e-6 * share + 2e-8 * size
    margin = 1e-8 * size + 1e-13 * abs(reached)
    answer = _network.certify(
        starts,
        families.parents,
        families.scores,
        *blocks,
        reached=reached,
        slack=slack,
        threads=budget.threads,
        memory=budget.memory,
        trial_work=trial if is_small else math.inf,
        most_work=most_work * share,
        poll=lambda *_: budget.spent(),
    )
    return math.ceil((answer.bound + margin) * _UNIT), answer.found, answer.steps


def _feasible(candidates: Candidates, rules: Rules) -> Flags:
    obeys = obeying(rules, _first(candidates.members), candidates.parents)
    is_block = np.bitwise_count(candidates.members).sum(axis=1) > 1
    flags: Flags = (is_block | obeys) & np.isfinite(candidates.scores)
    return flags


def _restrictions(rules: Rules) -> Iterator[str]:
    for child, states in enumerate(rules.states):
        if rules.max_parents[child] < len(states) - 1:
            yield line("limit", child, int(rules.max_parents[child]))
        forbidden = [v for v in np.flatnonzero(states & BACKWARD == 0).tolist() if v != child]
        if forbidden:
            yield line("forbid", child, forbidden)
        if required := np.flatnonzero(states == BACKWARD).tolist():
            yield line("require", child, required)


def _in_order(graph: Candidates) -> Iterator[str]:
    pieces = list(graph.listed())
    piece_of = {v: number for number, (members, *_) in enumerate(pieces) for v in members}
    before = {n: {piece_of[v] for v in parents} for n, (_, parents, _) in enumerate(pieces)}
    for number in TopologicalSorter(before).static_order():
        yield line("chosen", *pieces[number][:2])


def _parts(candidates: Candidates, size: int) -> list[list[int]]:
    """The sets of variables that candidates can join in a cycle or a block, smallest first."""
    above = np.zeros((size, candidates.parents.shape[1]), np.uint64)
    rows, members = entries(candidates.members)
    np.bitwise_or.at(above, members, (candidates.parents | candidates.members)[rows])
    earlier = _lists(above)
    later: list[list[int]] = [[] for _ in range(size)]
    for v, others in enumerate(earlier):
        for u in others:
            later[u].append(v)
    parts = strong_components(range(size), earlier.__getitem__, later.__getitem__)
    return sorted(map(sorted, parts), key=len)


def _projected(candidates: Candidates, variables: Sequence[int]) -> Candidates:
    """Over these variables alone, by first member, and the best of any that become alike."""
    members, parents = (
        packed(np.column_stack([holding(sets, v) for v in variables])) for sets in candidates[:2]
    )
    keys = np.hstack([members, parents])
    order = np.lexsort((-candidates.scores, *keys.T, _first(members)))
    is_new = np.append(True, (keys[order[1:]] != keys[order[:-1]]).any(axis=1))
    return Candidates(members, parents, candidates.scores).rows(order[is_new])


def _first(sets: NDArray[np.uint64]) -> NDArray[np.intp]:
    rows, members = entries(sets)
    return members[np.diff(rows, prepend=-1) > 0]


def _lists(sets: NDArray[np.uint64]) -> list[list[int]]:
    rows, members = entries(sets)
    flat, ends = members.tolist(), np.searchsorted(rows, np.arange(len(sets) + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(ends)]
