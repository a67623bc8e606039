"""GOBNILP's files of constraints on a DAG."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import product

from exactpgm.errors import InputError
from exactpgm.formats.knowledge_text import immorality
from exactpgm.knowledge.constraints import Ancestor, Constraint, Edge, Separation, quoted
from exactpgm.names import in_order, require_known

_NAME = "([^~<>-]+)"
_RELATION = re.compile(f"(~?){_NAME}(<--|<-|-|<){_NAME}")
_IMMORALITY = re.compile(f"(~?){_NAME}->{_NAME}<-{_NAME}")
_INDEPENDENCE = re.compile(r"([^~|]+)_\|_([^|]+)(?:\|([^|]*))?")
_SINK = re.compile(r"sink\s*(.+)")


def is_constraint(line: str) -> bool:
    return any(form.fullmatch(line) for form in (_RELATION, _IMMORALITY, _INDEPENDENCE, _SINK))


def parse_lines(lines: Iterable[tuple[str, str]], known: Collection[str]) -> Iterator[Constraint]:
    """Read (source, text) pairs, none of them blank or a comment."""
    for source, text in lines:
        line = re.sub(r"\s#.*", "", text)
        if match := _INDEPENDENCE.fullmatch(line):
            # In a graph, two sets are separated exactly when each pair from them is.
            left, right, given = map(_listed, match.groups(""))
            if not (left and right):
                raise InputError(f"{source}: {line!r} needs a name on each side of _|_")
            yield from (Separation(x, y, given, source=source) for x, y in product(left, right))
        elif match := _IMMORALITY.fullmatch(line):
            negated, a, child, b = map(str.strip, match.groups())
            yield from immorality(a, child, b, not negated, source)
        elif match := _RELATION.fullmatch(line):
            negated, a, mark, b = map(str.strip, match.groups())
            yield _relation(a, mark, b, not negated, source)
        elif match := _SINK.fullmatch(line):
            sink = match[1].strip()
            require_known(sink, known, source)
            others = (name for name in in_order(known) if name != sink)
            yield from (Edge(sink, "->", other, False, source=source) for other in others)
        else:
            raise InputError(
                f"{source}: cannot read {line!r}; GOBNILP's constraints are B<-A, A-B, B<--A and "
                "A->C<-B, each with an optional ~ before it, A,B_|_C|D and sink A"
            )


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _relation(a: str, mark: str, b: str, required: bool, source: str) -> Constraint:
    if mark == "<":
        raise InputError(
            f"{source}: the order constraint {a}<{b} is not supported; in a file of exactpgm's, "
            f"use tiers, or forbid {quoted(b)} ~> {quoted(a)}"
        )
    if mark == "<--":
        return Ancestor(b, a, required, source=source)
    if mark == "<-":
        return Edge(b, "->", a, required, source=source)
    return Edge(a, "~", b, required, source=source)
