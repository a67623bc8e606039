"""exactpgm's own language of constraints, shared by its files and its options.

A clause is names with marks between them. Its marks alone decide what it says.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple, cast

from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import (
    Ancestor,
    AtMost,
    Constraint,
    Edge,
    EdgeKind,
    NoImmorality,
    OnlyEdges,
    Separation,
    Tiers,
)
from exactpgm.names import in_order, matching, nearest, require_known

_OTHER_SPELLINGS = {
    "-->": "->",
    "<--": "<-",
    "---": "--",
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{LEFTWARDS ARROW}": "<-",
    "\N{LEFT RIGHT ARROW}": "<->",
    "\N{EM DASH}": "--",
}
_MARKS = "|".join([*_OTHER_SPELLINGS, "<->", "->", "<-", "--", "~>", "<~", "~", "<", ",", r"\|"])
_AFTER_NAME = re.compile(rf"\s*({_MARKS})\s*|(?:\s+#.*|\s*)\Z", re.DOTALL)
_QUOTED = re.compile(
    r""""(?:[^"\\]|\\.)*"|'[^']*'|\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019""", re.DOTALL
)


class _Grammar(NamedTuple):
    """The marks that a clause may have, each followed by a space, and examples for people."""

    marks: str
    examples: str


_EDGE = "(?:->|<-|--|<->|~) "
_RELATION = f"(?:{_EDGE}|~> |<~ |-> <- )"
_RELATIONS = _Grammar(
    f"{_RELATION}(?:, {_RELATION})*", "a -> b, a -- b, a <-> b, a ~ b, a ~> b or a -> c <- b"
)
_STATEMENT = _Grammar(r", (?:\| (?:, )*)?", "x, y or x, y | z1, z2")
_NAMES = _Grammar("(?:, )*", "names with commas between them")
_ANY_TIERS = _Grammar("(?:, |< )*", "a, b or a, b < c, d")
_GRAMMARS = {
    "require": _RELATIONS,
    "forbid": _RELATIONS,
    "allow": _Grammar(f"{_EDGE}(?:, {_EDGE})*", "a -> b, a -- b, a <-> b or a ~ b"),
    "tiers": _Grammar("(?:, )*(?:< (?:, )*)+", "a, b < c, d"),
    "independent": _STATEMENT,
    "dependent": _STATEMENT,
    "max-parents": _NAMES,
    "max-neighbours": _NAMES,
}


class _Clause(NamedTuple):
    names: tuple[str, ...]
    marks: tuple[str, ...]

    def split(self, separator: str) -> Iterator["_Clause"]:
        start = 0
        for place, mark in enumerate((*self.marks, separator)):
            if mark == separator:
                yield _Clause(self.names[start : place + 1], self.marks[start:place])
                start = place + 1


def keyword_of(line: str) -> str | None:
    """The keyword that opens a line of this language, if one does."""
    word = line.split()[0].lower().replace("_", "-").replace("neighbors", "neighbours")
    return word if word in _GRAMMARS else None


def parse_lines(lines: Iterable[tuple[str, str]], known: Collection[str]) -> Iterator[Constraint]:
    """Read (source, text) pairs, none of them blank or a comment."""
    for source, line in lines:
        word, *rest = line.split(maxsplit=1)
        keyword = keyword_of(line)
        if keyword is None:
            raise InputError(
                f"{source}: a line starts with one of {', '.join(_GRAMMARS)}, not {word!r}; "
                f"the nearest is {nearest(word, _GRAMMARS)!r}"
            )
        yield from parse_clause(keyword, "".join(rest), known, source)


def parse_names(text: str, known: Collection[str], source: str) -> tuple[str, ...]:
    """A list of names with commas between them."""
    return _each(_read(text, _NAMES, known, source).names, known)


def parse_tiers(text: str, known: Collection[str], source: str) -> list[tuple[str, ...]]:
    """One list of names, or several with < between them. Stars are left as they are."""
    return [tier.names for tier in _read(text, _ANY_TIERS, known, source).split("<")]


def tiers_of(tiers: Sequence[tuple[str, ...]], known: Collection[str], source: str) -> Tiers:
    """A star alone stands for the variables that no other tier has."""
    stars = {"*"}.difference(known)
    if sum(name in stars for tier in tiers for name in tier) > 1:
        raise InputError(
            f"{source}: * stands for all other variables, so only one tier can have it"
        )
    named = [_each([name for name in tier if name not in stars], known) for tier in tiers]
    others = in_order(set(known).difference(*named))
    pairs = zip(named, tiers, strict=True)
    return Tiers(tuple(own + others * bool(stars & {*tier}) for own, tier in pairs), source=source)


def parse_clause(keyword: str, text: str, known: Collection[str], source: str) -> list[Constraint]:
    """The constraints that `text` states after a keyword."""
    if keyword.startswith("max-"):
        return _limits(keyword, text, known, source)
    clause = _read(text, _GRAMMARS[keyword], known, source)
    if keyword == "tiers":
        return [tiers_of([tier.names for tier in clause.split("<")], known, source)]
    if keyword.endswith("dependent"):
        return list(_separations(clause.names, keyword == "independent", known, source))
    parts = [
        _Clause(names, part.marks)
        for part in clause.split(",")
        for names in _choices(part.names, known)
    ]
    if keyword == "allow":
        return [OnlyEdges(tuple(map(_edge, parts)), source=source)]
    return [each for part in parts for each in _relation(part, keyword == "require", source)]


def _each(patterns: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    return tuple(name for pattern in patterns for name in matching(pattern, known) or [pattern])


def _choices(patterns: Sequence[str], known: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Each way to put different variables in the place of the stars."""
    is_plain = all(pattern in known for pattern in patterns)
    for names in product(*(matching(pattern, known) for pattern in patterns)):
        if is_plain or len(set(names)) == len(names):
            yield names


def _separations(
    patterns: Sequence[str], independent: bool, known: Collection[str], source: str
) -> Iterator[Separation]:
    plain = [name for name in patterns[2:] if name in known]
    starred = _each([name for name in patterns[2:] if name not in known], known)
    for x, y in _choices(patterns[:2], known):
        if {x, y}.isdisjoint(plain) or (x, y) == tuple(patterns[:2]):
            others = (name for name in dict.fromkeys(starred) if name not in (x, y, *plain))
            yield Separation(x, y, (*plain, *others), independent, source=source)


def immorality(a: str, child: str, b: str, required: bool, source: str) -> list[Constraint]:
    """The constraints that require or forbid a -> child <- b with a and b non-adjacent."""
    if not required:
        return [NoImmorality(a, child, b, source=source)]
    arrows = [Edge(parent, "->", child, source=source) for parent in (a, b)]
    return [*arrows, Edge(a, "~", b, required=False, source=source)]


def _relation(clause: _Clause, required: bool, source: str) -> list[Constraint]:
    match clause:
        case ((a, child, b), _):
            return immorality(a, child, b, required, source)
        case ((a, b), ("~>",)) | ((b, a), ("<~",)):
            return [Ancestor(a, b, required, source=source)]
    return [Edge(*_edge(clause), required, source=source)]


def _edge(clause: _Clause) -> tuple[str, EdgeKind, str]:
    (a, b), (mark,) = clause
    return (b, "->", a) if mark == "<-" else (a, cast(EdgeKind, mark), b)


def _limits(keyword: str, text: str, known: Collection[str], source: str) -> list[Constraint]:
    match = re.fullmatch(r"([0-9]{1,9})(?:\s+#.*|\s+(.+))?", text.strip())
    if match is None:
        raise InputError(f"{source}: {keyword} takes a whole number, then any names, not {text!r}")
    nodes = parse_names(match[2], known, source) if match[2] else (None,)
    if keyword == "max-parents":
        return [AtMost(int(match[1]), "parents", node, source=source) for node in nodes]
    return [AtMost(int(match[1]), "neighbours", node, source=source) for node in nodes]


def _read(text: str, grammar: _Grammar, known: Collection[str], source: str) -> _Clause:
    """The one reading that fits. A name that holds a mark needs quotes only if there are two."""
    with_marks = [name for name in known if (end := _AFTER_NAME.search(name)) and end[0]]
    readings = [
        clause
        for clause in dict.fromkeys(_scan(text, whole, source) for whole in ((), with_marks))
        if clause and re.fullmatch(grammar.marks, "".join(f"{mark} " for mark in clause.marks))
    ]
    if not readings:
        raise InputError(f"{source}: cannot read {text!r}; expected {grammar.examples}")
    fitting = [clause for clause in readings if all(matching(n, known) for n in clause.names)]
    fitting = [clause for clause in fitting if all(n in known for n in clause.names)] or fitting
    if len(fitting) > 1:
        raise InputError(f'{source}: {text!r} can be read in two ways; put each name in "quotes"')
    clause = (fitting or readings)[-1]
    for name in clause.names:
        if not matching(name, known):
            require_known(name, known, source)
    return clause


def _scan(text: str, whole: Collection[str], source: str) -> _Clause | None:
    """Cut the text at its marks, but not within quotes or within the names in `whole`."""
    text = text.strip()
    names: list[str] = []
    marks: list[str] = []
    start = 0
    while start < len(text):
        name, after = _name_at(text, start, whole, source)
        names.append(name)
        if after[1] is None:
            return _Clause(tuple(names), tuple(marks))
        marks.append(_OTHER_SPELLINGS.get(after[1], after[1]))
        start = after.end()
    # A list may end in a comma, and a condition may be empty.
    return _Clause(tuple(names), tuple(marks[:-1])) if marks[-1:] in ([","], ["|"]) else None


def _name_at(
    text: str, start: int, whole: Collection[str], source: str
) -> tuple[str, re.Match[str]]:
    quoted = _QUOTED.match(text, start)
    if quoted and (after := _AFTER_NAME.match(text, quoted.end())):
        return _unquoted(quoted[0], source), after
    for name in sorted(whole, key=len, reverse=True):
        if text.startswith(name, start) and (after := _AFTER_NAME.match(text, start + len(name))):
            return name, after
    after = _AFTER_NAME.search(text, start)
    assert after is not None  # the end of the text always matches
    return text[start : after.start()], after


def _unquoted(text: str, source: str) -> str:
    try:
        return str(json.loads(text, strict=False)) if text[0] == '"' else text[1:-1]
    except json.JSONDecodeError:
        raise InputError(f"{source}: in {text}, write a backslash as \\\\") from None
