from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, TypeAlias

from numpy.typing import NDArray

from exactpgm.knowledge.rules import Rules

# Triples (u, v, state of the pair), one for each edge, flattened.
_Edges: TypeAlias = list[int]
_Ranked: TypeAlias = list[tuple[int, _Edges]]
_Poll: TypeAlias = Callable[[str, float | None, float | None, _Edges | None], bool]
# x, y, given, independent, weight, hard
_Statements: TypeAlias = tuple[NDArray[Any], ...]

class Model(Enum):
    lwf = 0
    amp = 1
    mvr = 2
    mag = 3

class Method(Enum):
    either = 0
    pairs = 1
    growth = 2

class Techniques:
    def __init__(self, few_members: bool, separators: bool, faces: bool, probing: bool) -> None: ...

class Wanted:
    def __init__(
        self,
        top: int = 1,
        ties: int = 0,
        cutoff: int = ...,
        floor: int = 0,
        only_few_ties: bool = False,
    ) -> None: ...

class Resources:
    def __init__(self, threads: int, seed: int, memory: int, most_work: float) -> None: ...

class Lanes:
    @property
    def slots(self) -> int: ...
    @property
    def most_faces(self) -> int: ...

class Problem:
    @property
    def favours_growth(self) -> bool: ...

def index_statements(size: int, statements: _Statements, poll: _Poll, /) -> Lanes: ...
def make_problem(
    lanes: Lanes,
    statements: _Statements,
    model: Model,
    rules: Rules,
    edge_cost: int,
    techniques: Techniques,
    poll: _Poll,
    /,
) -> Problem: ...
def improve(
    problem: Problem,
    wanted: Wanted,
    starts: Sequence[_Edges],
    descents: int,
    seed: int,
    poll: _Poll,
    /,
) -> _Ranked: ...
def search(
    problem: Problem,
    method: Method,
    wanted: Wanted,
    known: _Ranked,
    resources: Resources,
    poll: _Poll,
    /,
) -> tuple[_Ranked, int | None, int, Method]: ...
def go_on(
    problem: Problem,
    wanted: Wanted,
    nodes: Sequence[tuple[int, str]],
    resources: Resources,
    work: float,
    poll: _Poll,
    /,
) -> tuple[_Ranked, list[tuple[int, str]], int]: ...
def certify(
    problem: Problem, target: int, most_characters: int, poll: _Poll, /
) -> tuple[str, int] | None: ...
def canonical_members(problem: Problem, ranked: _Ranked, poll: _Poll, /) -> _Ranked: ...
def kernel() -> str: ...
def use_kernel(name: str, /) -> bool: ...
