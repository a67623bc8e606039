"""What a result says of each edge, and of the dependences that its graph denies."""

from typing import Literal, NamedTuple

# Whence an edge's direction comes: the class, the knowledge, the two together, or nowhere.
Direction = Literal["class", "knowledge", "implied", "open"]


class EdgeFinding(NamedTuple):
    """An edge of the class, as the knowledge narrows it. See docs/reference/results.md."""

    a: str
    mark: str
    b: str
    direction: Direction
    strength: float | None = None
    sign: int = 0
    gain: float | None = None


class Dependence(NamedTuple):
    """The graph makes a and b independent given a set. `gain` is the evidence that they are not."""

    a: str
    b: str
    given: tuple[str, ...]
    strength: float
    sign: int
    gain: float
    forbidden: bool
