"""The things that a user can know, by variable name.

`str` of a constraint is its line in a knowledge file. `source` says where it came from.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

EdgeKind = Literal["->", "--", "<->", "~"]
Relatives = Literal["parents", "neighbours"]
# The source of what follows from --time, --lags and --subject.
DESIGN = "the design of the study"


def quoted(name: str) -> str:
    """A name as a knowledge file spells it: bare if it is one word, else as a JSON string."""
    return name if re.fullmatch(r"[\w.]+", name) else json.dumps(name, ensure_ascii=False)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))


def _verb(required: bool) -> str:
    return "require" if required else "forbid"


@dataclass(frozen=True)
class Constraint:
    source: str = field(default="", compare=False, kw_only=True)

    def variables(self) -> tuple[str, ...]:
        """The names that the constraint mentions."""
        raise NotImplementedError

    def cited(self) -> str:
        return f"{self} ({self.source})" if self.source else str(self)


@dataclass(frozen=True)
class Edge(Constraint):
    """An arrow, a line, a bidirected edge or (`~`) any edge, required or forbidden."""

    a: str
    kind: EdgeKind
    b: str
    required: bool = True

    def variables(self) -> tuple[str, ...]:
        return self.a, self.b

    def __str__(self) -> str:
        return f"{_verb(self.required)} {quoted(self.a)} {self.kind} {quoted(self.b)}"


@dataclass(frozen=True)
class OnlyEdges(Constraint):
    """Every edge of the graph is one of these."""

    edges: tuple[tuple[str, EdgeKind, str], ...]

    def variables(self) -> tuple[str, ...]:
        return tuple(name for a, _, b in self.edges for name in (a, b))

    def __str__(self) -> str:
        return "allow " + ", ".join(f"{quoted(a)} {kind} {quoted(b)}" for a, kind, b in self.edges)


@dataclass(frozen=True)
class Tiers(Constraint):
    """Variables in different tiers can be joined only by an arrow to the later one."""

    tiers: tuple[tuple[str, ...], ...]

    def variables(self) -> tuple[str, ...]:
        return tuple(name for tier in self.tiers for name in tier)

    def __str__(self) -> str:
        return "tiers " + " < ".join(map(_listed, self.tiers))


@dataclass(frozen=True)
class AtMost(Constraint):
    """A limit on the parents, or on the neighbours (by lines or bidirected edges), of one node.

    With no `node`, it holds for each.
    """

    limit: int
    relatives: Relatives
    node: str | None = None

    def variables(self) -> tuple[str, ...]:
        return () if self.node is None else (self.node,)

    def __str__(self) -> str:
        return f"max-{self.relatives} {self.limit} {_listed(self.variables())}".rstrip()


@dataclass(frozen=True)
class Ancestor(Constraint):
    """A path from a to b that follows arrows forwards and lines either way.

    Bidirected edges carry no ancestry.
    """

    a: str
    b: str
    required: bool = True

    def variables(self) -> tuple[str, ...]:
        return self.a, self.b

    def __str__(self) -> str:
        return f"{_verb(self.required)} {quoted(self.a)} ~> {quoted(self.b)}"


@dataclass(frozen=True)
class NoImmorality(Constraint):
    """The graph must not have a -> child <- b with a and b non-adjacent."""

    a: str
    child: str
    b: str

    def variables(self) -> tuple[str, ...]:
        return self.a, self.child, self.b

    def __str__(self) -> str:
        return f"forbid {quoted(self.a)} -> {quoted(self.child)} <- {quoted(self.b)}"


@dataclass(frozen=True)
class Separation(Constraint):
    """The graph must separate x and y given the set, or must connect them."""

    x: str
    y: str
    given: tuple[str, ...] = ()
    independent: bool = True

    def variables(self) -> tuple[str, ...]:
        return self.x, self.y, *self.given

    def __str__(self) -> str:
        claim = "independent" if self.independent else "dependent"
        condition = f" | {_listed(self.given)}" if self.given else ""
        return f"{claim} {_listed((self.x, self.y))}{condition}"


Knowledge = tuple[Constraint, ...]
