"""A column of times, as numbers whose differences are durations."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.cells import Cells

_Times = NDArray[np.float64]
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)?")
_PERIOD = re.compile(r"(?i)(\d{4})[- ]?([hqmw])(\d\d?)")
_PERIODS_A_YEAR = {"h": 2, "q": 4, "m": 12, "w": 52.18}
_NUMBERED = re.compile(r"(\D*)(\d+)(\D*)")
_OTHER_FORMS = ("%H:%M", "%H:%M:%S", "%d%b%Y", "%d-%b-%y", "%b-%y", "%Y %b", "%b %Y", "%Y %B")
_DIGIT_OR_MONTH = re.compile(r"(?i)\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_WORDS_TRIED = 20
DAYS_A_YEAR = 365.2425
# Months and years differ a little in length.
_SAME_STEP, _MOSTLY = 0.15, 0.7


class Times(NamedTuple):
    """NaN for a row that has no time. Times that `are_days` count them from 1970."""

    values: _Times
    are_days: bool = False


def read_times(cells: Cells) -> Times | None:
    """None if the order of the cells is in doubt."""
    if not cells.words:
        return _packed_dates(cells.numbers) or Times(cells.numbers)
    if not np.isnan(cells.numbers).all():
        return None
    found, are_days = _readings(cells)
    readings = [np.append(times, np.nan)[cells.codes] for times in found]
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        # Day first or month first: only one of them may follow the order of the rows.
        firsts = np.sort(np.unique(cells.codes, return_index=True)[1])
        steps = (np.diff(times[firsts][~np.isnan(times[firsts])]) for times in readings)
        readings = [
            t
            for t, step in zip(readings, steps, strict=True)
            if (step > 0).all() or (step < 0).all()
        ]
        readings *= len(readings) == 1
    return Times(min(readings, key=_unevenness), are_days) if readings else None


def _packed_dates(numbers: _Times) -> Times | None:
    """Numbers such as 20241231 or 202412, whose steps would be uneven as they stand."""
    if not np.isfinite(numbers).all() or (numbers % 1).any():
        return None
    packed = numbers if numbers.min() > 1e6 else 100 * numbers + 1
    years, months, days = packed // 10_000, packed // 100 % 100, packed % 100
    limits = ((years, 1600, 2200), (months, 1, 12), (days, 1, 31))
    if any(own.min() < least or own.max() > most for own, least, most in limits):
        return None
    firsts = (12 * (years - 1970) + months - 1).astype(np.int64).astype("datetime64[M]")
    return Times(firsts.astype("datetime64[D]").astype(np.float64) + days - 1, True)


def in_working_days(times: Times) -> _Times:
    """The times, with the weekends closed up if they are daily and none falls on one."""
    days = times.values
    if not times.are_days or not np.isfinite(days).all() or (days % 1).any():
        return days
    weeks, weekdays = np.divmod(days + 3, 7)  # 1970 began on a Thursday.
    return 5 * weeks + weekdays if set(weekdays.tolist()) == set(range(5)) else days


def usual_step(steps: _Times) -> float | None:
    """The length that most of the steps have, if the times are regular."""
    usual = float(np.median(steps)) if len(steps) else 0
    is_regular = usual > 0 and np.mean(np.abs(steps - usual) <= _SAME_STEP * usual) >= _MOSTLY
    return usual if is_regular else None


def _unevenness(times: _Times) -> float:
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    return float(steps.max() / steps.min()) if len(steps) else 0


def _readings(cells: Cells) -> tuple[list[_Times], bool]:
    """Each way to give a time to every word, and whether those are days."""
    words = cells.words
    if cells.order != "none" and set(words) <= set(cells.categories):
        place = {category: rank for rank, category in enumerate(cells.categories)}
        return [np.array([place[word] for word in words], dtype=np.float64)], False
    if all(map(_ISO.fullmatch, words)):
        try:
            return [np.array(words, dtype="datetime64[us]").astype(np.float64) / 864e8], True
        except ValueError:
            return [], False
    periods = [match.groups() for match in map(_PERIOD.fullmatch, words) if match]
    if len(periods) == len(words):
        years = [int(y) + (int(n) - 0.9) / _PERIODS_A_YEAR[u.lower()] for y, u, n in periods]
        return [(np.array(years) - 1970) * DAYS_A_YEAR], True
    numbered = [match.groups() for match in map(_NUMBERED.fullmatch, words) if match]
    if len(numbered) == len(words) and len({parts[::2] for parts in numbered}) == 1:
        return [np.array([float(number) for _, number, _ in numbered])], False
    return _as_dates(words), True


def _as_dates(words: Sequence[str]) -> list[_Times]:
    if not _DIGIT_OR_MONTH.search(words[0]):  # Importing pandas would double a small run.
        return []
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings(action="ignore"):
        guesses = {
            guess_datetime_format(word, dayfirst=day_first)
            for word in words[:_WORDS_TRIED]
            for day_first in (False, True)
        }
    # pandas guesses no format for a year of two digits, a time of day or Stata's dates.
    short = [s.join((*first, "%y")) for s in "/.-" for first in (("%d", "%m"), ("%m", "%d"))]
    forms = {*filter(None, guesses), *short, *_OTHER_FORMS}
    readings = []
    for form in ("ISO8601", *sorted(form for form in forms if not form.startswith("%Y-%d"))):
        try:
            dates = pd.to_datetime(list(words), format=form, utc=True)
        except ValueError:
            continue
        readings.append(
            ((dates - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)).to_numpy()
        )
    return readings
