"""What a result says of each edge, and of the dependences that its graph denies."""

from typing import Literal, NamedTuple

# Whence an edge's direction comes: the class, the knowledge, the two together, or nowhere.
Direction = Literal["class", "knowledge", "implied", "open"]
Lean = Literal["->", "<-"]
Shape = Literal["straight", "curved", "joint"]
# The least support with which a direction is stated. docs/methods/support.md has its error rates.
FIRM = 0.75
# An edge that gains less is doubtful: the odds for it are under 7 to 1.
DOUBTFUL_GAIN = 2.0


class EdgeFinding(NamedTuple):
    """An edge, with the heads that are given or firm. See docs/reference/results.md."""

    a: str
    mark: str
    b: str
    direction: Direction
    strength: float | None = None
    sign: int = 0
    gain: float | None = None
    lean: Lean | None = None
    support: float | None = None
    shape: Shape | None = None
    unconfounded: bool | None = None

    @property
    def is_doubtful(self) -> bool:
        return self.gain is not None and self.gain < DOUBTFUL_GAIN

    @property
    def leaning(self) -> tuple[str, str] | None:
        """The tail and the head of the direction that is not firm."""
        return {"->": (self.a, self.b), "<-": (self.b, self.a), None: None}[self.lean]


class HiddenFactor(NamedTuple):
    """The columns that it touches, strongest first, with the size and sign of each correlation."""

    name: str
    columns: tuple[str, ...]
    strengths: tuple[float, ...]
    signs: tuple[int, ...]


class Dependence(NamedTuple):
    """The graph makes a and b independent given a set. `gain` is the evidence that they are not."""

    a: str
    b: str
    given: tuple[str, ...]
    strength: float
    sign: int
    gain: float
    forbidden: bool
