"""Numbers such as -99 and 999, which surveys and statistics packages write for a missing value."""

import numpy as np

from exactpgm.data.profiles import Profile

_NINES = [10**digits - 1 for digits in range(2, 9)]
_LONG_CODES = [code for n in _NINES for code in (n, n - 1, n - 2, n // 9 * 8, n // 9 * 7)]
_CODES = frozenset((-1, -7, -8, -9, 9, *_LONG_CODES, *(-code for code in _LONG_CODES)))


def sentinels(profile: Profile) -> list[float]:
    """The usual codes that lie apart from the column's other numbers."""
    values = profile.values
    low, high = 0, len(values)
    while high - low > 2 and values[low] < 0 and values[low] in _CODES:
        low += 1
    while high - low > 2 and values[high - 1] > 0 and values[high - 1] in _CODES:
        high -= 1
    found = []
    for place in (*range(low), *range(high, len(values))):
        code, rest = float(values[place]), values[low:high]
        is_far = max(rest[0] - code, code - rest[-1]) >= rest[-1] - rest[0]
        # One large count can be 99 by chance.
        repeats = np.count_nonzero(profile.cells.numbers == code) > 1
        is_meant = repeats or (abs(code) in _NINES and (code < 0 or (rest % 1).any()))
        is_apart = is_far and rest[0] > 0 if code == -1 else is_far or code < 0 <= rest[0]
        if is_meant and is_apart:
            found.append(code)
    return found
