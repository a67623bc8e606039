"""Collects what the user knows from options, files and Python objects, and checks it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, get_args

from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import (
    AtMost,
    Constraint,
    Edge,
    EdgeKind,
    Knowledge,
    OnlyEdges,
    Tiers,
    quoted,
)
from exactpgm.names import require_known
from exactpgm.options import KnowledgeOptions

_CLAUSE_OPTIONS = ("require", "forbid", "allow", "independent", "dependent")


def gather_knowledge(
    options: KnowledgeOptions, names: Collection[str], encoding: str | None = None
) -> Knowledge:
    """Every constraint that the options give, each with its source, over the variables `names`."""
    known = frozenset(names)
    written: list[Constraint] = []
    built: list[Constraint] = []
    for item in options.knowledge:
        if isinstance(item, str | os.PathLike):
            from exactpgm.io.knowledge.knowledge_files import read_knowledge

            written += read_knowledge(item, known, encoding)
        else:
            built += _from_object(item)
    if options.tier or any(getattr(options, keyword) for keyword in _CLAUSE_OPTIONS):
        written += _from_clauses(options, known)
    if options.max_parents is not None:
        built.append(AtMost(options.max_parents, "parents", source="--max-parents"))
    if options.max_neighbours is not None:
        built.append(AtMost(options.max_neighbours, "neighbours", source="--max-neighbours"))
    for constraint in (*written, *built):
        _validate(constraint, known)
    return (*_with_one_allowed_list(written), *built)


def _from_clauses(options: KnowledgeOptions, known: Collection[str]) -> Iterator[Constraint]:
    from exactpgm.io.knowledge.knowledge_text import parse_clause, parse_tiers, tiers_of

    for keyword in _CLAUSE_OPTIONS:
        for clause in getattr(options, keyword):
            text = clause if isinstance(clause, str) else _spelled(keyword, clause)
            yield from parse_clause(keyword, text, known, f"--{keyword}")
    given = [
        parse_tiers(tier, known, "--tier") if isinstance(tier, str) else [_as_names(tier)]
        for tier in options.tier
    ]
    single = [tiers[0] for tiers in given if len(tiers) == 1]
    if len(single) == 1:
        raise InputError(
            "--tier: one tier orders nothing; repeat --tier for each, earliest first, with * for "
            "all other variables"
        )
    for tiers in (*given, single):
        if len(tiers) > 1:
            yield tiers_of(tiers, known, "--tier")


def _as_names(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, Iterable) else [value]))


def _spelled(keyword: str, pair: Any) -> str:
    """Python callers may give (a, b) for the arrow a -> b, or for a pair given nothing."""
    mark = ", " if keyword.endswith("dependent") else " -> "
    return mark.join(map(quoted, _as_names(pair)))


def _from_object(item: Any) -> Iterator[Constraint]:
    if isinstance(item, Constraint):
        yield item
    elif hasattr(item, "temporal_order"):
        yield from _from_pgmpy(item)
    else:
        raise InputError(
            f"knowledge must be paths, constraints or pgmpy's ExpertKnowledge, not {item!r}"
        )


def _from_pgmpy(expert: Any) -> Iterator[Constraint]:
    def arrows(pairs: Iterable[Any]) -> tuple[tuple[str, EdgeKind, str], ...]:
        return tuple((a, "->", b) for a, b in sorted(map(_as_names, pairs)))

    for required, field in ((True, "required_edges"), (False, "forbidden_edges")):
        for arrow in arrows(getattr(expert, field)):
            yield Edge(*arrow, required, source=f"ExpertKnowledge.{field}")
    if expert.search_space:
        yield OnlyEdges(arrows(expert.search_space), source="ExpertKnowledge.search_space")
    tiers = tuple(tuple(sorted(_as_names(tier))) for tier in expert.temporal_order if tier)
    if tiers:
        yield Tiers(tiers, source="ExpertKnowledge.temporal_order")


def _with_one_allowed_list(constraints: list[Constraint]) -> list[Constraint]:
    """Each `allow` clause adds to the same list."""
    lists = [each for each in constraints if isinstance(each, OnlyEdges)]
    if len(lists) < 2:
        return constraints
    first, last = lists[0].source, lists[-1].source
    whole = replace(
        lists[0],
        edges=tuple(dict.fromkeys(edge for each in lists for edge in each.edges)),
        source=first if first == last else f"{first} to {last}",
    )
    return [*(each for each in constraints if not isinstance(each, OnlyEdges)), whole]


def _validate(constraint: Constraint, known: Collection[str]) -> None:
    where = constraint.source or "knowledge"
    for name in constraint.variables():
        require_known(name, known, where)
    groups: list[tuple[str, ...]] = [constraint.variables()]
    kinds: list[str] = []
    match constraint:
        case Edge(_, kind):
            kinds = [kind]
        case OnlyEdges(edges):
            groups, kinds = [(a, b) for a, _, b in edges], [kind for _, kind, _ in edges]
        case AtMost(limit, relatives):
            counts = isinstance(limit, Integral) and int(limit) >= 0
            if not counts or relatives not in ("parents", "neighbours"):
                raise InputError(f"{where}: {constraint}: expected 0 or more parents or neighbours")
    if not set(kinds) <= set(get_args(EdgeKind)):
        raise InputError(f"{where}: {constraint}: an edge is one of ->, --, <-> and ~")
    for name, count in (pair for group in groups for pair in Counter(group).items()):
        if count > 1:
            raise InputError(f"{where}: {constraint}: {name!r} is named twice")
