"""How long a figure for a picture or a report may take, once the search is over."""

import time

from exactpgm.budget import Budget
from exactpgm.results.learnt import Learnt

_SECONDS, _SECONDS_PAST_A_LIMIT = 5.0, 0.5


def allowance(result: Learnt) -> Budget:
    """A user who set a limit that was reached, or who pressed Ctrl-C, is waiting."""
    seconds = _SECONDS_PAST_A_LIMIT if result.interrupted or result.status == "limit" else _SECONDS
    return Budget(deadline=time.monotonic() + seconds)
