"""Files of local scores: .jkl and .scores (GOBNILP, ELSA, blip) and .pss (URLearning)."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _score_text
from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, extension, pieces, read_text, write_file
from exactpgm.io.formats import extensions_of
from exactpgm.io.score_restrictions import read_restrictions, write_restrictions
from exactpgm.names import in_order, require_known
from exactpgm.scores.local_scores import LocalScores, unpacked, words_for

EXTENSIONS = extensions_of("scores")
_Indices = NDArray[np.int64]
_LINES_AT_ONCE = 1 << 18
_COPIES_OF_TEXT = 4
_BYTES_A_LINE = 100  # Its share of the arrays, apart from its parents.
# By the number that the compiled reader gives each fault.
_COMPLAINTS = (
    "",
    "expected a score, with a decimal point",
    "a score must be a number, or -inf for a set that is ruled out",
    "expected a score, a number of parents, and that many parents",
    _UNKNOWN := "unknown parent",
    "a variable is among its own parents",
    "a parent is named twice",
)


class _Lines:
    """The lines that are neither blank nor comments. Line i begins at `starts[i]` of the text."""

    def __init__(self, path: FilePath, budget: Budget) -> None:
        self.path, self.budget = path, budget
        parts = pieces(read_text(path, budget, _COPIES_OF_TEXT), budget)
        self.text = b"\n".join([*(part.encode() for part in parts), b""])
        self.starts = _score_text.line_starts(self.text)

    def __len__(self) -> int:
        return len(self.starts)

    def split(self, line: int) -> list[str]:
        start = self.starts[line]
        return [word.decode() for word in self.text[start : self.text.index(b"\n", start)].split()]

    def place(self, line: int) -> str:
        number = self.text.count(b"\n", 0, self.starts[line]) + 1
        return f"{self.path}, line {number}"

    def error(self, line: int, complaint: str) -> InputError:
        return InputError(f"{self.place(line)}: {complaint}: {' '.join(self.split(line))[:80]!r}")


class _Block(NamedTuple):
    """A variable, the line that names it, and the lines of its parent sets."""

    name: str
    heading: int
    lines: _Indices


def read_scores(path: FilePath, budget: Budget | None = None) -> LocalScores:
    """Read the scores, with variables in name order and each variable's best set first."""
    lines = _Lines(path, budget or Budget())
    if not lines:
        raise InputError(f"{path}: the file holds no scores")
    is_pss = lines.split(0)[0].upper() in ("META", "VAR")
    blocks: dict[str, _Block] = {}
    for block in _pss_blocks(lines) if is_pss else _jkl_blocks(lines):
        if blocks.setdefault(block.name, block) is not block:
            raise lines.error(block.heading, f"a second list for the variable {block.name!r}")
    if not blocks:
        raise InputError(f"{path}: the file holds no scores")
    names = in_order(blocks)
    rows = np.concatenate([blocks[name].lines for name in names])
    children = np.repeat(np.arange(len(names)), [len(blocks[name].lines) for name in names])
    scores, parents = _sets(lines, rows, children, names, has_size=not is_pss)

    kept, end = [], 0
    for name in names:
        lines.budget.check()
        start, end = end, end + len(blocks[name].lines)
        kept.append(start + _best_first(lines, blocks[name], parents[start:end], scores[start:end]))
    order = np.concatenate(kept)
    starts, limits = np.cumsum([0, *map(len, kept)]), read_restrictions(path, lines.text)
    return LocalScores(names, starts, parents[order], scores[order], restrictions=limits)


def _jkl_blocks(lines: _Lines) -> list[_Block]:
    def count_ending(line: int, width: int, expected: str) -> int:
        words = lines.split(line)
        if len(words) != width or not re.fullmatch(r"[0-9]{1,18}", words[-1]):
            raise lines.error(line, f"expected {expected}")
        return int(words[-1])

    variables = count_ending(0, 1, "the number of variables")
    blocks: list[_Block] = []
    line = 1
    while len(blocks) < variables:
        if line == len(lines):
            raise InputError(
                f"{lines.path}: the file ends after {len(blocks)} of its {variables} variables"
            )
        end = line + 1 + count_ending(line, 2, "a variable and the number of its parent sets")
        if end > len(lines):
            raise lines.error(line, "the file ends before all the parent sets of this variable")
        blocks.append(_Block(lines.split(line)[0], line, np.arange(line + 1, end)))
        line = end
    if line < len(lines):
        raise lines.error(line, f"more text follows the {variables} announced variables")
    return blocks


def _pss_blocks(lines: _Lines) -> list[_Block]:
    initials = np.frombuffer(lines.text, np.uint8)[lines.starts]
    maybe = np.flatnonzero(np.isin(initials, list(b"VvMm"))).tolist()
    keywords = {line: lines.split(line)[0].upper() for line in maybe}
    headings = [line for line in maybe if keywords[line] == "VAR"]
    sets = np.delete(np.arange(len(lines)), [n for n in maybe if keywords[n] in ("VAR", "META")])
    orphans, *owned = np.split(sets, np.searchsorted(sets, headings))
    if len(orphans):
        raise lines.error(orphans[0], "expected VAR and a name before any score")
    for heading in headings:
        if len(lines.split(heading)) != 2:
            raise lines.error(heading, "expected VAR and one name")
    return [_Block(lines.split(h)[1], h, own) for h, own in zip(headings, owned, strict=True)]


def _sets(
    lines: _Lines, rows: _Indices, children: _Indices, names: Sequence[str], has_size: bool
) -> tuple[NDArray[np.float64], NDArray[np.uint64]]:
    """Each row's score, and its parents as a bit set."""
    words = words_for(len(names))
    size = len(lines.text) + (_BYTES_A_LINE + 32 * words) * len(rows)
    lines.budget.require_memory(size, f"reading {lines.path}", "raise --memory-limit")
    scores, parents = np.empty(len(rows)), np.empty((len(rows), words), np.uint64)
    for start in range(0, len(rows), _LINES_AT_ONCE):
        lines.budget.check()
        part = slice(start, start + _LINES_AT_ONCE)
        starts = lines.starts[rows[part]]
        read, bits, fault = _score_text.read_sets(
            lines.text, starts, children[part], names, has_size
        )
        if fault:
            row = rows[start + len(read) - 1]
            for name in lines.split(row)[1 + has_size :] if _COMPLAINTS[fault] == _UNKNOWN else ():
                require_known(name, names, lines.place(row))
            raise lines.error(row, _COMPLAINTS[fault])
        scores[part], parents[part] = read, bits.reshape(-1, words)
    return scores, parents


def _best_first(
    lines: _Lines, block: _Block, parents: NDArray[np.uint64], scores: NDArray[np.float64]
) -> _Indices:
    """The places of the distinct usable sets, in an order that does not depend on the file's."""
    order = np.argsort(parents[:, 0]) if parents.shape[1] == 1 else np.lexsort(parents.T)
    earlier, later = order[:-1], order[1:]
    same = (parents[earlier] == parents[later]).all(axis=1)
    for place in np.maximum(earlier, later)[same & (scores[earlier] != scores[later])]:
        raise lines.error(
            block.lines[place], "this parent set was listed before, with another score"
        )
    order = np.delete(order, np.flatnonzero(same) + 1)
    order = order[scores[order] > -math.inf]
    if not len(order):
        raise lines.error(block.heading, "this variable has no usable parent set")
    return order[np.argsort(-scores[order], kind="stable")]


def write_scores(scores: LocalScores, path: FilePath, names: bool = False) -> None:
    """Write each variable's sets, best first, with every digit of their scores.

    A .jkl or .scores file numbers the variables from 0, which is all that ELSA and blip read,
    unless `names` is set. A .pss file always has names.
    """
    check_format(path, scores.names, names)
    is_pss = extension(path) == ".pss"
    labels = scores.names if names or is_pss else tuple(map(str, range(len(scores.names))))
    text = ["META pss_version = 0.1" if is_pss else str(len(labels))]
    for child, label in enumerate(labels):
        rows = np.arange(scores.starts[child], scores.starts[child + 1])
        rows = rows[np.argsort(-scores.scores[rows], kind="stable")]
        bits = unpacked(scores.parents[rows], len(scores.names))
        members = [labels[member] for member in np.nonzero(bits)[1].tolist()]
        sizes = bits.sum(axis=1).tolist()
        text.append(f"VAR {label}" if is_pss else f"{label} {len(rows)}")
        end = 0
        for score, size in zip(scores.scores[rows].tolist(), sizes, strict=True):
            start, end = end, end + size
            opening = repr(score) if is_pss else f"{score!r} {size}"
            text.append(" ".join([opening, *members[start:end]]))
    content = ("\n".join(text) + "\n").encode(errors="backslashreplace")
    write_restrictions(path, content, scores.restrictions)
    write_file(path, content)


def check_format(path: FilePath, variables: Sequence[str], names: bool) -> None:
    """Refuse an unknown extension, or names that the file would not give back."""
    if extension(path) not in EXTENSIONS:
        raise InputError(f"cannot write {path}: scores go in {', '.join(EXTENSIONS)} files")
    if names or extension(path) == ".pss":
        for name in variables:
            if not re.fullmatch(r"[^\s#]\S*", name):
                raise InputError(
                    f"cannot write {path}: a name in a score file is one word that does not start "
                    f"with #, unlike {name!r}; rename it, or write a .jkl file without --names"
                )
