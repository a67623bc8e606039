"""Compares the scores that a certificate includes with the table, by the checker's scorers.

The proof needs the graph's own scores to be right, every other to be no lower than the truth, and
each parent set that is left out to be no better than a listed subset.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from exactpgm.budget import Budget
from exactpgm.check.certificates.networks import Candidate, Proved, require, variable_set
from exactpgm.check.scores import piece_score
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.scores.table_score import TableScore

# About a minute's work. Families are counted, not timed, so that any machine checks the same.
_MOST_FAMILIES, _ROWS_THAT_DOUBLE_THE_WORK, _FAMILIES_FOR_A_BLOCK = 400_000, 2000, 40


class Findings(NamedTuple):
    verified: list[str]
    assumed: list[str]


def compare_with_table(proved: Proved, source: TableScore) -> Findings:
    """Raises Rejected at the first score that is wrong or missing."""
    allowance = _MOST_FAMILIES / (1 + source.data.rows / _ROWS_THAT_DOUBLE_THE_WORK)
    families = [each for each in proved.lawful if len(each.members) == 1]
    blocks = [each for each in proved.lawful if len(each.members) > 1]
    for each in proved.chosen:
        true = _score(source, piece_of(each, len(source.names)))
        require(abs(true - each.score) <= _tolerance(each.score), _wrong(source, each, true))
    findings = Findings(["the graph's own scores, recomputed from the table"], [])

    def compare(candidates: Sequence[Candidate], work: float, what: str) -> None:
        if len(candidates) * work > allowance:
            findings.assumed.append(f"the scores of the {len(candidates):,} listed {what}")
            return
        for each in candidates:
            true = _score(source, piece_of(each, len(source.names)))
            require(true <= each.score + _tolerance(each.score), _wrong(source, each, true))
        findings.verified.append(f"the scores of the {len(candidates):,} listed {what}")

    count = sum(
        math.comb(len(free), k) for _, free, spare in _choices(proved, source) for k in spare
    )
    if count <= allowance:
        _compare_all_sets(proved, source, families)
        findings.verified.append(f"the list of families, against all {count:,} permitted sets")
    else:
        compare(families, 1, "families")
        findings.assumed.append("that each parent set left out is no better than a listed subset")
    if blocks:
        compare(blocks, _FAMILIES_FOR_A_BLOCK, "blocks")
    return findings


def piece_of(candidate: Candidate, size: int) -> Block:
    members, parents = candidate[:2]
    if len(members) == 1:
        return Block(members, parents, (tuple(sorted(members + parents)),))
    require(isinstance(candidate.cliques, list), "a block has no cliques")
    cliques = tuple(variable_set(clique, size) for clique in candidate.cliques)
    covered = {v for clique in cliques for v in clique}
    require(covered == {*members, *parents}, "a block's cliques are not on its variables")
    return Block(members, parents, cliques)


def _choices(proved: Proved, source: TableScore) -> Iterator[tuple[list[int], list[int], range]]:
    """For each child: its required parents, its other permitted ones, and how many it may take."""
    size = len(source.names)
    stated = {(kind, child): value for kind, child, value in proved.restrictions}
    for child in range(size):
        required = stated.get(("require", child), [])
        taken = {child, *required, *stated.get(("forbid", child), [])}
        free = [v for v in range(size) if v not in taken]
        room = stated.get(("limit", child), size) - len(required)
        yield required, free, range(min(room, len(free)) + 1)


def _compare_all_sets(proved: Proved, source: TableScore, families: list[Candidate]) -> None:
    listed = {each[:2]: each.score for each in sorted(families, key=lambda each: each.score)}
    for child, (required, free, counts) in enumerate(_choices(proved, source)):
        best: dict[tuple[int, ...], float] = {}
        for chosen in (each for count in counts for each in combinations(free, count)):
            parents = tuple(sorted([*required, *chosen]))
            smaller = (best[chosen[:k] + chosen[k + 1 :]] for k in range(len(chosen)))
            best[chosen] = max([listed.get(((child,), parents), -math.inf), *smaller])
            family = Candidate((child,), parents, best[chosen])
            true = _score(source, piece_of(family, len(source.names)))
            if true - _tolerance(true) > family.score:
                require(False, _wrong(source, family, true))


def _score(source: TableScore, piece: Block) -> float:
    try:
        return piece_score(source, piece, Budget())
    except InputError:
        return -math.inf


def _tolerance(score: float) -> float:
    return 1e-6 + 1e-9 * abs(score)


def _wrong(source: TableScore, candidate: Candidate, true: float) -> str:
    members, parents = (", ".join(source.names[v] for v in own) for own in candidate[:2])
    return (
        f"the table gives {members} with the parents {{{parents}}} the score {true:.6f}, and the "
        f"certificate's list {candidate.score:.6f}"
    )
