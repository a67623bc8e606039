"""The grammar that DOT and dagitty share: nodes, chains of edges, groups and attributes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from exactpgm.errors import InputError

MAX_DEPTH = 100
MAX_EDGES = 1_000_000
_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
    |"(?P<quoted>(?:[^"\\]|\\.)*+)"
    |(?P<mark><->|@->|<-@|@-@|@--|--@|<-|->|--)
    |(?P<word>-?[\w.\x80-\U0010ffff]+)
    |(?P<sign>[{}\[\]=;,:])
    |(?P<html><)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {'\\"': '"', "\\\\": "\\", "\\\n": "", "\\\r\n": ""}
Attributes = dict[str, str]


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class Link(NamedTuple):
    a: str
    mark: str
    b: str
    attributes: Attributes
    line: int


@dataclass
class Document:
    keyword: str = ""
    attributes: Attributes = field(default_factory=dict)
    nodes: set[str] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def parse(text: str) -> Document:
    return _Parser(text).whole()


def _tokens(text: str) -> Iterator[Token]:
    place, line = 0, 1
    while place < len(text):
        match = _TOKEN.match(text, place)
        if match is None:
            cause = "a quote is not closed" if text[place] == '"' else f"unexpected {text[place]!r}"
            raise InputError(f"line {line}: {cause}")
        kind, end = str(match.lastgroup), match.end()
        if kind == "html":
            end = _end_of_html(text, place, line)
            yield Token("quoted", text[place + 1 : end - 1], line)
        elif kind == "quoted":
            yield Token(
                kind, re.sub(r'\\(\r?\n|["\\])', lambda m: _ESCAPES[m[0]], match[kind]), line
            )
        elif kind != "skip":
            yield Token(kind, match[kind], line)
        line += text.count("\n", place, end)
        place = end
    yield Token("end", "", line)


def _end_of_html(text: str, start: int, line: int) -> int:
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            return bracket.end()
    raise InputError(f"line {line}: a '<' is not closed")


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(_tokens(text))
        self.place = 0
        self.document = Document()

    def whole(self) -> Document:
        self.take("strict")
        self.document.keyword = self.name().lower()
        if not self.at("{"):
            self.name()
        self.group({}, depth=0)
        self.take(";")
        if self.next.kind != "end":
            raise self.unexpected("the end of the file")
        return self.document

    @property
    def next(self) -> Token:
        return self.tokens[self.place]

    def at(self, text: str, ahead: int = 0) -> bool:
        token = self.tokens[min(self.place + ahead, len(self.tokens) - 1)]
        return token.kind != "quoted" and token.text.lower() == text

    def take(self, *texts: str) -> bool:
        found = any(map(self.at, texts))
        self.place += found
        return found

    def unexpected(self, expected: str) -> InputError:
        found = "the end of the file" if self.next.kind == "end" else repr(self.next.text[:40])
        return InputError(f"line {self.next.line}: expected {expected}, and found {found}")

    def name(self) -> str:
        token = self.next
        if token.kind not in ("word", "quoted"):
            raise self.unexpected("a name")
        self.place += 1
        return token.text

    def attributes(self) -> Attributes:
        found = {}
        while self.take("["):
            while not self.take("]"):
                key = self.name()
                found[key] = self.name() if self.take("=") else ""
                self.take(",", ";")
        return found

    def group(self, inherited: Attributes, depth: int) -> set[str]:
        """The nodes between a pair of braces. `inherited` holds the defaults for edges."""
        if depth > MAX_DEPTH:
            raise InputError(f"line {self.next.line}: groups are nested over {MAX_DEPTH} deep")
        if not self.take("{"):
            raise self.unexpected("'{'")
        defaults = {"graph": {} if depth else self.document.attributes, "node": {}}
        defaults["edge"] = dict(inherited)
        members: set[str] = set()
        while not self.take("}"):
            if self.take(";", ","):
                continue
            if any(map(self.at, defaults)) and self.at("[", ahead=1):
                target = defaults[self.name().lower()]
                target.update(self.attributes())
            elif self.at("=", ahead=1):
                key = self.name()
                self.take("=")
                defaults["graph"][key] = self.name()
            else:
                members |= self.chain(defaults["edge"], depth)
        return members

    def chain(self, defaults: Attributes, depth: int) -> set[str]:
        ends, marks = [self.end(defaults, depth)], []
        while self.next.kind == "mark":
            marks.append(self.next)
            self.place += 1
            ends.append(self.end(defaults, depth))
        attributes, links = defaults | self.attributes(), self.document.links
        for tails, mark, heads in zip(ends, marks, ends[1:], strict=False):
            if len(links) + len(tails) * len(heads) > MAX_EDGES:
                raise InputError(f"line {mark.line}: the graph has over {MAX_EDGES:,} edges")
            for a, b in product(sorted(tails), sorted(heads)):
                links.append(Link(a, mark.text, b, attributes, mark.line))
        return set().union(*ends)

    def end(self, defaults: Attributes, depth: int) -> set[str]:
        """A node, a list of nodes or a group."""
        if self.take("subgraph") and not self.at("{"):
            self.name()
            return self.group(defaults, depth + 1)
        if self.at("{"):
            return self.group(defaults, depth + 1)
        nodes = {self.node()}
        while self.at(",") and self.document.keyword.endswith("graph"):
            self.take(",")
            nodes.add(self.node())
        return nodes

    def node(self) -> str:
        node = self.name()
        while self.take(":"):  # A port says only where on the node an edge is drawn.
            self.name()
        self.document.nodes.add(node)
        return node
