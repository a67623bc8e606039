"""Certificates for chain graphs over statements, from a plain form of the search over pairs."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from exactpgm.budget import Budget
from exactpgm.engines.certificates.lines import Certificate, assembled, line
from exactpgm.engines.native.statement_core import Core, Settings
from exactpgm.engines.problem import StatementProblem
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.rules import ABSENT, BACKWARD, FORWARD, SYMMETRIC, compile_rules

# These three are the format's.
MOST_VARIABLES, HARD = 10, 2**48
_MARKS = {"|": ABSENT, ">": FORWARD, "<": BACKWARD, "-": SYMMETRIC}
# About ten million leaves.
_MOST_CHARACTERS = 2**26
_LOWER_TARGETS = 4


def certify_statements(
    problem: StatementProblem,
    graph: Graph,
    cost: int,
    target: int,
    budget: Budget,
    *,
    about: Mapping[str, Any],
    max_given: int | None = None,
) -> Certificate:
    """`cost` is the graph's, and `target` a bound that a search has proved, in whole weights.

    Of the rules, only those on pairs and the separations are used. If the proof of the target is
    out of reach, a lower bound is proved. `about` has the header's "objective" and "input".
    """
    budget.report("writing the certificate")
    steps, bound, found = _tree(problem, target, budget)
    body = [
        *(_included(problem) if about["input"] == "included" else ()),
        *([] if max_given is None else [line("given", min(max_given, 64))]),
        *_restrictions(problem),
        line("graph", " ".join(_edge(graph, *edge) for edge in graph.edges())),
        line("bound", bound),
        steps,
    ]
    about = {"model": problem.model, **about}
    text = assembled("statements", problem.names, bound == cost, about, body)
    in_user_units = problem.statements.in_user_units
    return Certificate(text, in_user_units(bound), bound == cost, in_user_units(min(cost, found)))


def _tree(problem: StatementProblem, target: int, budget: Budget) -> tuple[str, int, int]:
    """The steps, their bound, and the cost of any graph that was found under the target.

    Half a tree proves next to nothing, so after a failure a lower bound is sought by bisection.
    """
    best = line("tree", "."), 0
    try:
        core = Core(problem, budget.share(), Settings(few_members=False, faces=False))
    except LimitReached:
        return *best, HARD
    characters = min(_MOST_CHARACTERS, budget.memory // 8)
    if proof := core.certify(target, characters, 0.7 * budget.seconds_left()):
        return *proof, proof[1] if proof[1] < target else HARD
    for left in range(_LOWER_TARGETS, 0, -1):
        middle = (best[1] + target + 1) // 2
        if proof := core.certify(middle, characters // 8, budget.seconds_left() / left):
            best = proof
        else:
            target = middle
    return *best, HARD


def statement_rows(problem: StatementProblem) -> list[tuple[int, int, int, bool, int]]:
    """The statements as a certificate includes them."""
    stated = problem.statements
    columns = (stated.x, stated.y, stated.given, stated.independent, stated.weight, stated.hard)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [
        (x, y, given, kind, HARD if hard else weight) for x, y, given, kind, weight, hard in rows
    ]


def _included(problem: StatementProblem) -> Iterator[str]:
    return (line("statement", *row) for row in statement_rows(problem))


def _restrictions(problem: StatementProblem) -> Iterator[str]:
    rules = problem.rules
    lost = compile_rules((), problem.names, problem.model).states & ~rules.states
    pairs = combinations(range(len(problem.names)), 2)
    if words := [
        f"{x}{m}{y}" for x, y in pairs for m, state in _MARKS.items() if lost[x, y] & state
    ]:
        yield line("forbid", " ".join(words))
    for x, y, given, independent in rules.separations:
        yield line("know", x, y, sum(1 << z for z in set(given)), independent)


def _edge(graph: Graph, a: str, mark: str, b: str) -> str:
    x, y = graph.index[a], graph.index[b]
    return f"{min(x, y)}{'-' if mark != '->' else '>' if x < y else '<'}{max(x, y)}"
