"""GOBNILP's files of constraints on a DAG."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise, product

from exactpgm.errors import InputError
from exactpgm.graphs.structure import reachable
from exactpgm.io.knowledge.knowledge_text import immorality
from exactpgm.knowledge.constraints import Ancestor, Constraint, Edge, Separation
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
    order: dict[tuple[str, str], str] = {}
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
            if mark != "<":
                yield _relation(a, mark, b, not negated, source)
            elif negated or a == b:
                raise InputError(f"{source}: cannot read {line!r}; an order is A<B, with no ~")
            else:
                order[a, b] = source
        elif match := _SINK.fullmatch(line):
            sink = match[1].strip()
            require_known(sink, known, source)
            others = (name for name in in_order(known) if name != sink)
            yield from (Edge(sink, "->", other, False, source=source) for other in others)
        else:
            raise InputError(
                f"{source}: cannot read {line!r}; GOBNILP's constraints are B<-A, A-B, B<--A and "
                "A->C<-B, each with an optional ~ before it, A,B_|_C|D, A<B and sink A"
            )
    yield from _ordered(order)


def _ordered(order: dict[tuple[str, str], str]) -> Iterator[Constraint]:
    """A<B puts A first in some order of the nodes that all arrows follow.

    That is the same as no later node being an ancestor of an earlier one, if the sets of later
    nodes are nested. Otherwise A<B and C<D also rule out B ~> C with D ~> A, which we cannot say.
    """
    after: dict[str, list[str]] = defaultdict(list)
    for (a, b), source in order.items():
        after[a].append(b)
        yield Ancestor(b, a, False, source=source)
    sources = {a: source for (a, _), source in order.items()}
    later = {a: set(reachable(after[a], after.__getitem__)) for a in sources}
    for a, source in sources.items():
        if a in later[a]:
            raise InputError(f"{source}: the order puts {a!r} before itself")
    for a, c in pairwise(sorted(later, key=lambda name: len(later[name]))):
        if not later[a] <= later[c]:
            raise InputError(
                f"{sources[c]}: the orders after {a!r} and after {c!r} are unrelated, which is not "
                "supported; relate them, or use tiers in a file of exactpgm's"
            )

    for a, source in sources.items():
        implied = in_order(later[a].difference(after[a]))
        yield from (Ancestor(b, a, False, source=source) for b in implied)


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _relation(a: str, mark: str, b: str, required: bool, source: str) -> Constraint:
    if mark == "<--":
        return Ancestor(b, a, required, source=source)
    if mark == "<-":
        return Edge(b, "->", a, required, source=source)
    return Edge(a, "~", b, required, source=source)
