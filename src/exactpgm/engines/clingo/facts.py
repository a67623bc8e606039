"""A problem as the facts that the encoding reads."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from exactpgm.budget import Budget
from exactpgm.engines.problem import StatementProblem
from exactpgm.errors import InputError
from exactpgm.knowledge.rules import ABSENT, FORWARD, SYMMETRIC

_PIECE = 2**30
_MOST_EXTRA_PIECES = 200_000
_ROWS_BETWEEN_CHECKS = 1 << 14


def is_number(name: str) -> bool:
    return re.fullmatch("0|[1-9][0-9]{0,8}", name) is not None


def term_order(name: str) -> tuple[bool, int, str]:
    """clingo puts numbers first, and orders strings by their bytes, as Python does."""
    return (False, int(name), "") if is_number(name) else (True, 0, name)


def term(name: str) -> str:
    """A name as a number, as in the paper, or else as a string, which is never read as code."""
    if is_number(name):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def has_large_weights(problem: StatementProblem) -> bool:
    """Whether some sum of weights could come near the end of clingo's 32 bits."""
    return int(problem.statements.weight[~problem.statements.hard].sum()) >= _PIECE


def facts(problem: StatementProblem, budget: Budget) -> Iterator[str]:
    nodes = [term(name) for name in problem.names]
    yield f"model({term(problem.model)})."
    yield from (f"node({node})." for node in nodes)
    if problem.edge_cost:
        yield f"edge_cost({problem.edge_cost})."
    yield from _knowledge(problem, nodes)
    yield from _statements(problem, nodes, budget)


def _knowledge(problem: StatementProblem, nodes: list[str]) -> Iterator[str]:
    rules = problem.rules
    for a, b in permutations(range(len(nodes)), 2):
        if rules.states[a, b] & FORWARD:
            yield f"may_arc({nodes[a]},{nodes[b]})."
        if rules.states[a, b] & SYMMETRIC:
            yield f"may_edge({nodes[a]},{nodes[b]})."
        if a < b and not rules.states[a, b] & ABSENT:
            yield f"must_join({nodes[a]},{nodes[b]})."
    for kind, limits in (("parents", rules.max_parents), ("neighbours", rules.max_neighbours)):
        for node, limit in zip(nodes, limits, strict=True):
            if limit < len(nodes) - 1:
                yield f"max_{kind}({node},{limit})."
    for a, b, required in rules.ancestry:
        yield f"{'must' if required else 'must_not'}_precede({nodes[a]},{nodes[b]})."
    for triple in rules.no_immoralities:
        yield f"no_immorality({','.join(nodes[node] for node in triple)})."


def _rows(problem: StatementProblem, budget: Budget) -> Iterator[tuple[int, ...]]:
    """Each statement as (x, y, given, independent, hard, weight), the knowledge's included."""
    table = problem.statements
    columns = table.x, table.y, table.given, table.independent, table.hard, table.weight
    for start in range(0, len(table), _ROWS_BETWEEN_CHECKS):
        budget.check()
        rows = slice(start, start + _ROWS_BETWEEN_CHECKS)
        yield from zip(*(column[rows].tolist() for column in columns), strict=True)
    for x, y, given, independent in problem.rules.separations:
        yield x, y, sum(1 << node for node in set(given)), independent, True, 0


def _statements(problem: StatementProblem, nodes: list[str], budget: Budget) -> Iterator[str]:
    in_pieces = has_large_weights(problem)
    soft = problem.statements.weight[~problem.statements.hard]
    if int((soft // _PIECE).sum()) > _MOST_EXTRA_PIECES:
        raise InputError(
            "the weights are too large, or have too many decimals, for clingo's 32 bits; round "
            "them, make the largest hard, or use --engine native"
        )
    # A bit mask of the members would not fit in 32 bits either, so the sets are numbered.
    numbers: dict[int, int] = {}
    # A fact that is repeated would count once, so the weights of repeated statements are summed.
    weights: Counter[tuple[str, str]] = Counter()
    for x, y, given, independent, hard, weight in _rows(problem, budget):
        if given not in numbers:
            number = numbers[given] = len(numbers)
            members = (node for place, node in enumerate(nodes) if given >> place & 1)
            yield " ".join([f"set({number}).", *(f"in({number},{node})." for node in members)])
        claim, triple = "indep" if independent else "dep", f"{nodes[x]},{nodes[y]},{numbers[given]}"
        if hard:
            yield f"hard_{claim}({triple})."
        elif weight:
            weights[claim, triple] += weight
    for row, ((claim, triple), weight) in enumerate(weights.items()):
        if row % _ROWS_BETWEEN_CHECKS == 0:
            budget.check()
        if in_pieces:
            for piece, paid in enumerate(range(0, weight, _PIECE)):
                yield f"{claim}_piece({triple},{piece},{min(_PIECE, weight - paid)})."
        else:
            yield f"{claim}({triple},{weight})."
