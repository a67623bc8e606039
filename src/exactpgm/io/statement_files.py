"""Weighted statements as the facts of a logic program."""

import re

import numpy as np

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, pieces, read_text
from exactpgm.statements.statements import MAX_VARIABLES, Statements

MAX_TOTAL_WEIGHT = 2**53 - 1

_COMMENT = re.compile(r"%\*.*?(?:\*%|\Z)|%[^\n]*", re.DOTALL)
_NUMBER = r"\s*(\d{1,20})\s*"
_FACT = re.compile(rf"(indep|dep)\s*\({_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}\)\s*\.", re.ASCII)
_NODES = re.compile(rf"node\s*\({_NUMBER}(?:\.\.{_NUMBER})?\)\s*\.", re.ASCII)
_FACT_OR_NODES = re.compile(rf"\s*(?:({_FACT.pattern})|{_NODES.pattern})", re.ASCII)
_COPIES_OF_TEXT = 16  # A fact takes far more memory as Python objects than as text.
_FACTS_A_CHECK = 10_000


def read_facts(path: FilePath, budget: Budget | None = None) -> Statements:
    """Read `node(1..n).`, `indep(X,Y,C,W).` and `dep(X,Y,C,W).`, where bit i-1 of C is node i.

    As in any logic program, a fact that is repeated counts once.
    """
    budget = budget or Budget()
    text = _COMMENT.sub(_blank, "\n".join(pieces(read_text(path, budget, _COPIES_OF_TEXT), budget)))
    rows, end, size = [], 0, 0

    def at(place: int) -> str:
        line = text.count("\n", 0, place) + 1
        return f"{path}, line {line}"

    while fact := _FACT_OR_NODES.match(text, end):
        end = fact.end()
        if fact[2]:
            x, y, given, weight = map(int, fact.group(3, 4, 5, 6))
            size = size or _count_nodes(text, path)
            if fault := _fault(x, y, given, size):
                raise InputError(f"{at(fact.start(1))}: in {fact[1]} {fault}")
            rows.append((x, y, given, fact[2] == "indep", weight))
            if not len(rows) % _FACTS_A_CHECK:
                budget.check()
    if stray := text[end:].lstrip():
        raise InputError(
            f"{at(len(text) - len(stray))}: cannot read {stray[:60].splitlines()[0].strip()!r}; "
            "expected node(1..N)., indep(X,Y,C,W). or dep(X,Y,C,W)., with whole numbers that are "
            "not negative"
        )
    size = size or _count_nodes(text, path)
    if sum(row[-1] for row in rows) > MAX_TOTAL_WEIGHT:
        raise InputError(f"{path}: the weights must sum to less than 2**53; scale them down")

    facts = np.array(rows, dtype=np.uint64).reshape(-1, 5).T
    facts[:2].sort(axis=0)
    facts = facts[:, np.lexsort(facts[::-1])]
    is_new = np.ones(len(rows), dtype=bool)
    is_new[1:] = (facts[:, 1:] != facts[:, :-1]).any(axis=0)
    facts = facts.compress(is_new, axis=1)
    return Statements(
        names=tuple(str(node + 1) for node in range(size)),
        x=facts[0].astype(np.int32) - 1,
        y=facts[1].astype(np.int32) - 1,
        given=facts[2].copy(),
        independent=facts[3].astype(bool),
        weight=facts[4].astype(np.int64),
        hard=np.zeros(facts.shape[1], dtype=bool),
    )


def _blank(match: re.Match[str]) -> str:
    """Only the line breaks of a match, so that later lines keep their numbers."""
    return "\n" * match[0].count("\n") or " "


def _count_nodes(text: str, path: FilePath) -> int:
    nodes: set[int] = set()
    for first, last in _NODES.findall(text):
        if int(last or first) > MAX_VARIABLES:
            raise InputError(f"{path}: statements can have at most {MAX_VARIABLES} nodes")
        nodes.update(range(int(first), int(last or first) + 1))
    if not nodes or nodes != set(range(1, len(nodes) + 1)):
        raise InputError(f"{path}: the nodes must be declared from 1 up, as in node(1..6).")
    return len(nodes)


def _fault(x: int, y: int, given: int, size: int) -> str | None:
    if not (0 < x <= size and 0 < y <= size) or given >> size:
        return f"a node is not among 1..{size}"
    if x == y:
        return "the two nodes are the same"
    if (given >> (x - 1) | given >> (y - 1)) & 1:
        return "the conditioning set holds one of the two nodes"
    return None
