"""Files of weighted statements: the facts of a logic program, or a table."""

import re
from typing import Any

import numpy as np

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.evidence.statements import MAX_VARIABLES, Statements
from exactpgm.formats.files import FilePath, read_text
from exactpgm.options import Options

MAX_TOTAL_WEIGHT = 2**53 - 1

_COMMENT = re.compile(r"%\*.*?(?:\*%|\Z)|%[^\n]*", re.DOTALL)
_NUMBER = r"\s*(\d{1,20})\s*"
_FACT = re.compile(rf"(indep|dep)\s*\({_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}\)\s*\.", re.ASCII)
_NODES = re.compile(rf"node\s*\({_NUMBER}(?:\.\.{_NUMBER})?\)\s*\.", re.ASCII)


def read_facts(path: FilePath) -> Statements:
    """Read `node(1..n).`, `indep(X,Y,C,W).` and `dep(X,Y,C,W).`, where bit i-1 of C is node i.

    As in any logic program, a fact that is repeated counts once.
    """
    text = _COMMENT.sub(_blank, "\n".join(read_text(path).splitlines()))
    parts = _FACT.split(text)
    rest = " ".join(parts[::6])
    if _NODES.sub("", rest).strip():
        stray = _NODES.sub(_blank, _FACT.sub(_blank, text)).split("\n")
        line, words = next((n, words.strip()) for n, words in enumerate(stray, 1) if words.strip())
        raise InputError(
            f"{path}, line {line}: cannot read {words[:60]!r}; expected node(1..N)., "
            "indep(X,Y,C,W). or dep(X,Y,C,W)., with whole numbers that are not negative"
        )
    size = _count_nodes(rest, path)
    x, y, given, weight = (list(map(int, parts[place::6])) for place in range(2, 6))
    for place, (a, b, mask) in enumerate(zip(x, y, given, strict=True)):
        if fault := _fault(a, b, mask, size):
            fact = list(_FACT.finditer(text))[place]
            line = text.count("\n", 0, fact.start()) + 1
            raise InputError(f"{path}, line {line}: in {fact[0]} {fault}")
    if sum(weight) > MAX_TOTAL_WEIGHT:
        raise InputError(f"{path}: the weights must sum to less than 2**53; scale them down")

    independent = [claim == "indep" for claim in parts[1::6]]
    facts = np.array([x, y, given, independent, weight], dtype=np.uint64)
    facts[:2].sort(axis=0)
    facts = facts[:, np.lexsort(facts[::-1])]
    is_new = np.ones(len(x), dtype=bool)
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


def read_statement_table(source: Any, options: Options, budget: Budget | None = None) -> Statements:
    """Read a file or a frame of x, y, given, independent and weight."""
    from exactpgm.formats.statement_tables import statements_of_table

    return statements_of_table(source, options, budget or Budget())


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
