"""Numbers as people write them: with either decimal mark, groups of thousands, signs and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

MARKS = {"point": ".", "comma": ","}
_SWAP_MARKS = str.maketrans(".,", ",.")
_MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")
_PLAIN = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = r"[1-9]\d{0,2}(?:[, '\u2019]\d{3})+(?:\.\d+)?"
_DRESSED = re.compile(
    rf"(?P<sign>[-+(]?)(?P<currency>[$€£¥₹]?) ?(?P<minus>-?)(?P<digits>{_GROUPED}|{_PLAIN.pattern})"
    r" ?(?P<unit>[%$€£¥₹]|°?[^\W\d_]{1,12}(?:/\w{1,6})?|°|)(?P<end>[-)]?)"
)
_IN_DOUBT = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_LONGEST = 400


class Numeral(NamedTuple):
    """A number and its unit. It is `doubtful` if the other decimal mark would give another."""

    value: float
    unit: str
    doubtful: bool


def with_point(text: str, mark: str) -> str:
    """The text as it would be written with a decimal point."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS)
    return text if mark == "." else text.translate(_SWAP_MARKS)


def plain_number(text: str, mark: str = ".") -> float | None:
    """The finite number that the text spells with nothing but a sign and an exponent."""
    text = with_point(text.strip(), mark)
    return float(text) if _PLAIN.fullmatch(text) and math.isfinite(float(text)) else None


def read_numeral(text: str, mark: str) -> Numeral | None:
    """Read also such forms as 1,234.5, (12), 12-, $12, 12% and 12 kg."""
    match = _DRESSED.fullmatch(with_point(text, mark)) if len(text) < _LONGEST else None
    if match is None or (match["sign"] == "(") != (match["end"] == ")"):
        return None
    value = plain_number(re.sub("[, '\u2019]", "", match["digits"]))
    if value is None:
        return None
    negative = match["sign"] == "-" or match["minus"] or match["end"]
    doubtful = "," in match["digits"] and _IN_DOUBT.fullmatch(match["digits"]) is not None
    return Numeral(-value if negative else value, match["currency"] + match["unit"], doubtful)


def is_number(text: str) -> bool:
    """Whether the text is a plain number under either decimal mark."""
    return plain_number(text) is not None or plain_number(text, ",") is not None


def votes_for_marks(texts: Iterable[str]) -> Counter[str]:
    """For each decimal mark, how many of the texts are numbers under that mark alone."""
    votes: Counter[str] = Counter()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark in ".," if read_numeral(text, mark)]
            if len(fitting) == 1:
                votes[fitting[0]] += 1
    return votes


def spelled(number: float) -> str:
    """The shortest text for a number: 2, not 2.0."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
