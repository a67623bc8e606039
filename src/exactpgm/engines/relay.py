"""Passing the progress of a search over part of a problem on to the whole."""

from collections.abc import Callable

from exactpgm.budget import Budget, Progress
from exactpgm.graphs.graph import Graph


def relay(
    part: Budget,
    whole: Budget,
    *,
    bounds_hold: bool,
    minimised: bool = False,
    accepts: Callable[[Graph], bool] | None = None,
) -> Budget:
    """Make `part` tell `whole` of its phases and of each graph that is no worse, and return it.

    `bounds_hold` says whether a bound for the part is one for the whole. `accepts` is for a part
    whose graphs need not be feasible for the whole.
    """

    def is_news(progress: Progress) -> bool:
        known = whole.progress
        if progress.value is None or (progress.value, progress.graph) == (known.value, known.graph):
            return False
        if known.value is not None and (
            progress.value > known.value if minimised else progress.value < known.value
        ):
            return False
        return accepts is None or (progress.graph is not None and accepts(progress.graph))

    def forward(progress: Progress) -> None:
        value, graph = (progress.value, progress.graph) if is_news(progress) else (None, None)
        whole.report(progress.phase, value, progress.bound if bounds_hold else None, graph)

    part.listeners = [forward]
    return part
