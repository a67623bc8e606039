"""Files of local scores: .jkl and .scores (GOBNILP, ELSA, blip) and .pss (URLearning).

The reader finds every word once and then works on arrays of word numbers, because a file may hold
a million words and reading it must not take longer than solving it.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.io.files import FilePath, extension, pieces, read_text, write_file
from exactpgm.io.formats import extensions_of
from exactpgm.names import in_order, require_known
from exactpgm.scores.local_scores import LocalScores

EXTENSIONS = extensions_of("scores")
_Indices = NDArray[np.int64]
_BLOCK_WORDS = 1 << 18
_COPIES_OF_TEXT = 3
_BYTES_A_WORD = 100  # The word as a Python object, and its share of the arrays.


class _Lines:
    """The lines that are neither blank nor comments. Line i has the words from `first[i]` on."""

    def __init__(self, path: FilePath, budget: Budget) -> None:
        self.path, self.budget = path, budget
        self.words: list[bytes] = []
        widths = []
        for piece in pieces(read_text(path, budget, _COPIES_OF_TEXT), budget):
            text = piece.encode()
            if b"#" in text:
                text = re.sub(rb"(?m)^[ \t]*#.*", b"", text)
            self.words += text.split()
            budget.require_memory(
                _BYTES_A_WORD * len(self.words), f"reading {path}", "raise --memory-limit"
            )
            codes = np.frombuffer(b"\n" + text + b"\n", np.uint8)
            blank = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
            word_starts = np.flatnonzero(blank[:-1] > blank[1:])
            widths.append(np.diff(np.searchsorted(word_starts, np.flatnonzero(codes == ord("\n")))))
        every = np.concatenate(widths)
        self.numbers = np.flatnonzero(every)
        self.widths = every[self.numbers]
        self.first = self.widths.cumsum() - self.widths

    def __len__(self) -> int:
        return len(self.first)

    def split(self, line: int) -> list[str]:
        start = self.first[line]
        return [word.decode() for word in self.words[start : start + self.widths[line]]]

    def pick(self, places: _Indices) -> Iterator[bytes]:
        blocks = self.in_blocks(places)
        return chain.from_iterable(map(self.words.__getitem__, block.tolist()) for block in blocks)

    def in_blocks(self, items: Any) -> Iterator[Any]:
        for start in range(0, len(items), _BLOCK_WORDS):
            self.budget.check()
            yield items[start : start + _BLOCK_WORDS]

    def place(self, line: int) -> str:
        return f"{self.path}, line {self.numbers[line] + 1}"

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
    scores = _scores(lines, rows)
    if not is_pss:
        _check_sizes(lines, rows)
    parents = _parents(lines, rows, children, names, skip=1 if is_pss else 2)

    lines.budget.check()
    kept = _without_repeats(lines, rows, children, parents, scores)
    kept = kept[scores[kept] > -math.inf]
    lines.budget.check()
    kept = kept[np.lexsort((-scores[kept], children[kept]))]
    starts = np.searchsorted(children[kept], np.arange(len(names) + 1))
    for child in np.flatnonzero(np.diff(starts) == 0):
        raise lines.error(blocks[names[child]].heading, "this variable has no usable parent set")
    return LocalScores(names, starts, parents[kept], scores[kept])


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
    keywords = np.array([word[:5].upper() for word in lines.pick(lines.first)])
    headings = np.flatnonzero(keywords == b"VAR").tolist()
    sets = np.flatnonzero((keywords != b"VAR") & (keywords != b"META"))
    orphans, *owned = np.split(sets, np.searchsorted(sets, headings))
    if len(orphans):
        raise lines.error(orphans[0], "expected VAR and a name before any score")
    for heading in headings:
        if lines.widths[heading] != 2:
            raise lines.error(heading, "expected VAR and one name")
    return [_Block(lines.split(h)[1], h, own) for h, own in zip(headings, owned, strict=True)]


def _scores(lines: _Lines, rows: _Indices) -> NDArray[np.float64]:
    unread = lines.pick(lines.first[rows])
    try:
        scores = np.fromiter(map(float, unread), np.float64, len(rows))
    except ValueError:
        culprit = len(rows) - len(list(unread)) - 1
        raise lines.error(rows[culprit], "expected a score, with a decimal point") from None
    for row in rows[~(scores < math.inf)]:
        raise lines.error(row, "a score must be a number, or -inf for a set that is ruled out")
    return scores


def _check_sizes(lines: _Lines, rows: _Indices) -> None:
    sizes = {b"%d" % size: size for size in range(lines.widths.max())}
    stated = lines.pick(np.minimum(lines.first[rows] + 1, len(lines.words) - 1))
    wrong = _looked_up(stated, sizes) + 2 != lines.widths[rows]
    for row in rows[wrong | (lines.widths[rows] < 2)]:
        raise lines.error(row, "expected a score, a number of parents, and that many parents")


def _parents(
    lines: _Lines, rows: _Indices, children: _Indices, names: Sequence[str], skip: int
) -> NDArray[np.uint64]:
    """The bit sets of the parents, whose names follow the first `skip` words of each row."""
    index = {name.encode(): place for place, name in enumerate(names)}
    sizes = lines.widths[rows] - skip
    owners = np.repeat(np.arange(len(rows)), sizes)
    places = np.arange(len(owners)) + (lines.first[rows] + skip + sizes - sizes.cumsum())[owners]
    members = _looked_up(chain.from_iterable(lines.in_blocks(lines.words)), index)[places]
    for wrong in np.flatnonzero(members < 0):
        require_known(lines.words[places[wrong]].decode(), names, lines.place(rows[owners[wrong]]))
    for row in rows[owners[members == children[owners]]]:
        raise lines.error(row, "a variable is among its own parents")
    words = (len(names) + 63) // 64
    parents = np.zeros((len(rows), words), np.uint64)
    bits = np.uint64(1) << (members & 63).view(np.uint64)
    np.add.at(parents.reshape(-1), owners * words + (members >> 6), bits)
    for row in rows[np.bitwise_count(parents).sum(axis=1) != sizes]:
        raise lines.error(row, "a parent is named twice")
    return parents


def _looked_up(words: Iterable[bytes], meanings: dict[bytes, int]) -> _Indices:
    return np.fromiter(map(meanings.get, words, repeat(-1)), np.int64)


def _without_repeats(
    lines: _Lines,
    rows: _Indices,
    children: _Indices,
    parents: NDArray[np.uint64],
    scores: NDArray[np.float64],
) -> _Indices:
    """The places of the distinct families, in an order that does not depend on the file's."""
    order = np.lexsort((*parents.T, children))
    earlier, later = order[:-1], order[1:]
    same = (children[earlier] == children[later]) & (parents[earlier] == parents[later]).all(axis=1)
    for row in rows[later[same & (scores[earlier] != scores[later])]]:
        raise lines.error(row, "this parent set was listed before, with another score")
    return np.delete(order, np.flatnonzero(same) + 1)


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
        bits = np.unpackbits(scores.parents[rows].view(np.uint8), axis=1, bitorder="little")
        members = [labels[member] for member in np.nonzero(bits)[1].tolist()]
        sizes = bits.sum(axis=1).tolist()
        text.append(f"VAR {label}" if is_pss else f"{label} {len(rows)}")
        end = 0
        for score, size in zip(scores.scores[rows].tolist(), sizes, strict=True):
            start, end = end, end + size
            opening = repr(score) if is_pss else f"{score!r} {size}"
            text.append(" ".join([opening, *members[start:end]]))
    write_file(path, "\n".join(text) + "\n")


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
