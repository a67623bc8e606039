"""Columns that label the cases and measure nothing: row names, identifiers, dates and groups."""

import re

from exactpgm.data.profiles import FEW_VALUES, Profile
from exactpgm.data.table import Kind
from exactpgm.data.words import are_dates

_ROW_NAMES = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1|(?i:row[_. ]?names?)")
_NUMBER = r"[\W_]*(no|nr|num|number)?\.?"
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(row|case|user|hh|[pseu]|(subj|pat|resp|person)\w*)id"
    rf"|(id|seqn|mrn|subj|subject|patient|participant|respondent){_NUMBER})|.*[a-z]I[Dd]"
)
_GROUP = re.compile(r"(?i)(.*[\W_])?(zip|(zip|post)?code|fips)|site|cent(er|re)|batch")
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp)([\W_].*)?")
_COUNTER = re.compile(
    rf"#|(?i:(no|nr|number|row|case|obs|observation|record|sample|serial){_NUMBER})"
)
# What R and pandas call row numbers that were saved and read again. Filtering leaves gaps in them.
_R_ROWS, _PANDAS_ROWS = re.compile(r"X(\.\d)?"), re.compile(r"(?i)index|idx|level_0")


def why_no_variable(profile: Profile, kind: Kind | None) -> str | None:
    """What the column seems to hold, if it should be left out."""
    name, words = profile.cells.name, profile.cells.words
    if _ROW_NAMES.fullmatch(name):
        return "row names"
    if profile.cells.arity or profile.distinct < 4:
        return None
    all_differ = profile.distinct == profile.filled
    most_differ = all_differ or profile.distinct > max(FEW_VALUES, profile.filled / 2)
    if len(words) > len(profile.values):
        if len(words) > FEW_VALUES and are_dates(words):
            return "dates or times"
        return "identifiers or free text" if most_differ else None
    if _DATE_NAME.fullmatch(name) and profile.distinct > FEW_VALUES and profile.values[0] > 10_000:
        return "dates or times"
    if not profile.whole:
        return None
    if holds_labels(profile):
        return "identifiers" if most_differ else None
    return "row numbers" if all_differ and _numbers_rows(profile, kind) else None


def holds_labels(profile: Profile) -> bool:
    """Whether the column's numbers name people or groups, and so have no order."""
    name = profile.cells.name
    return bool(_IDENTIFIER.fullmatch(name) or _GROUP.fullmatch(name)) and profile.whole


def _numbers_rows(profile: Profile, kind: Kind | None) -> bool:
    name, (first, last) = profile.cells.name, profile.values[[0, -1]]
    if _PANDAS_ROWS.fullmatch(name):
        return bool(first >= 0)
    if _R_ROWS.fullmatch(name):  # X is also anyone's name for a variable.
        return bool(kind is None and first >= 1 and last < 2 * profile.filled)
    return bool(_COUNTER.fullmatch(name) and last - first < 2 * profile.filled)
