"""Tetrad's knowledge files."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from exactpgm.errors import InputError
from exactpgm.knowledge.constraints import Constraint, Edge, Tiers
from exactpgm.names import matching, require_known

_HEADING = re.compile(
    r"(/knowledge|tierstructure)(?:\s.*)?"
    r"|(addtemporal|forbiddirect|requiredirect|forbiddengroup|requiredgroup)[\s,]*",
    re.IGNORECASE,
)
_Lines = Sequence[tuple[str, str]]


@dataclass
class _Tier:
    source: str
    flags: str = ""
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Spelling:
    """How this file writes names: with spaces between them, or under `/knowledge comma`."""

    known: Collection[str]
    commas: bool

    def groups(self, source: str, text: str) -> list[list[str]]:
        """The variables that each word of the text stands for."""
        bare = r"[^,\s][^,]*" if self.commas else r"[^,\s]+"
        words = re.findall(f'"([^"]*)"|({bare})', text)
        return [self._expanded(quoted or word.strip(), source) for quoted, word in words]

    def names(self, source: str, text: str) -> list[str]:
        return [name for group in self.groups(source, text) for name in group]

    def _expanded(self, word: str, source: str) -> list[str]:
        if matches := matching(word, self.known):
            return list(matches)
        require_known(word, self.known, source)
        return [word]


def is_heading(line: str) -> bool:
    return _HEADING.fullmatch(line) is not None


def parse_lines(lines: _Lines, known: Collection[str]) -> Iterator[Constraint]:
    """Read (source, text) pairs, none of them blank or a comment."""
    starts = [place for place, (_, line) in enumerate(lines) if is_heading(line)]
    # Tetrad also keeps knowledge after a covariance matrix, which opens with its sample size.
    if starts[0] > 0 and not re.fullmatch(r"/covariance|\d+", lines[0][1]):
        raise InputError(f"{lines[0][0]}: expected /knowledge, not {lines[0][1]!r}")
    spelling = _Spelling(known, lines[starts[0]][1].lower().split() == ["/knowledge", "comma"])
    temporal: list[tuple[str, str]] = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        heading, body = lines[start][1].split()[0].strip(",").lower(), lines[start + 1 : end]
        if heading == "addtemporal":
            temporal += body
        elif heading == "tierstructure":
            yield from _tiers(body, spelling)
        elif heading.endswith("direct"):
            yield from _pairs(body, spelling, heading == "requiredirect")
        elif heading.endswith("group"):
            yield from _groups(body, spelling, heading == "requiredgroup")
        elif body:
            raise InputError(
                f"{body[0][0]}: expected addtemporal, tierstructure, forbiddirect, requiredirect, "
                f"forbiddengroup or requiredgroup, not {body[0][1]!r}"
            )
    yield from _tiers(temporal, spelling)


def _arrows(tails: list[str], heads: list[str], required: bool, source: str) -> Iterator[Edge]:
    # Groups may overlap; a lone pair of one name is a slip, and is kept so that it is refused.
    pairs = list(product(tails, heads))
    kept = ((a, b) for a, b in pairs if a != b or len(pairs) == 1)
    return (Edge(a, "->", b, required, source=source) for a, b in kept)


def _pairs(lines: _Lines, spelling: _Spelling, required: bool) -> Iterator[Edge]:
    for source, line in lines:
        ends = spelling.groups(source, line)
        if len(ends) != 2:
            raise InputError(f"{source}: expected two names, from and to, not {line!r}")
        yield from _arrows(ends[0], ends[1], required, source)


def _groups(lines: _Lines, spelling: _Spelling, required: bool) -> Iterator[Edge]:
    if len(lines) % 2:
        raise InputError(f"{lines[-1][0]}: a group needs a line of sources and a line of targets")
    for tails, heads in zip(lines[::2], lines[1::2], strict=True):
        yield from _arrows(spelling.names(*tails), spelling.names(*heads), required, tails[0])


def _tiers(lines: _Lines, spelling: _Spelling) -> Iterator[Constraint]:
    tiers: dict[int, _Tier] = {}
    for source, line in lines:
        match = re.fullmatch(r"([0-9]{1,9})([*-]*)(?:[\s,](.*))?", line)
        if match is None:
            raise InputError(f"{source}: expected a tier's number and its names, not {line!r}")
        tier = tiers.setdefault(int(match[1]), _Tier(source))
        tier.flags += match[2]
        tier.names = list(dict.fromkeys([*tier.names, *spelling.names(source, match[3] or "")]))
    filled = tuple(tuple(tiers[number].names) for number in sorted(tiers) if tiers[number].names)
    if len(filled) > 1:
        yield Tiers(filled, source=lines[0][0])
    for number, tier in sorted(tiers.items()):
        apart = list(combinations(tier.names, 2)) if "*" in tier.flags else []
        if "-" in tier.flags:
            distant = [name for later in tiers if later > number + 1 for name in tiers[later].names]
            apart += product(tier.names, distant)
        yield from (Edge(a, "~", b, required=False, source=tier.source) for a, b in apart)
