"""How long a figure for a picture or a report may take, once the search is over."""

import time

from exactpgm.api.result import Result
from exactpgm.budget import Budget

_SECONDS, _SECONDS_PAST_A_LIMIT = 5.0, 0.5


def allowance(result: Result) -> Budget:
    """A user who set a limit that was reached, or who pressed Ctrl-C, is waiting."""
    seconds = _SECONDS_PAST_A_LIMIT if result.interrupted or result.status == "limit" else _SECONDS
    return Budget(deadline=time.monotonic() + seconds)
