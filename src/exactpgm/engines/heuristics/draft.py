"""What a heuristic has found so far: a skeleton, and evidence for arrows."""

from collections.abc import Iterator
from itertools import combinations

from exactpgm.engines.heuristics.oracle import UNKNOWN, Given, Oracle
from exactpgm.knowledge.rules import ABSENT, Rules

Pair = tuple[int, int]
Adjacency = dict[int, set[int]]


class Draft:
    """It can be turned into a graph at any moment, so a limit may stop the work anywhere.

    It starts with just the edges that the knowledge requires. `arrows` holds the strength of the
    evidence that (tail, head) belongs to a complex.
    """

    def __init__(self, rules: Rules) -> None:
        self.states: list[list[int]] = rules.states.tolist()
        self.adjacent: Adjacency = {
            node: {other for other, state in enumerate(row) if not state & ABSENT}
            for node, row in enumerate(self.states)
        }
        self.arrows: dict[Pair, float] = {}

    def required(self, x: int, y: int) -> bool:
        return not self.states[x][y] & ABSENT

    def forbidden(self, x: int, y: int) -> bool:
        return self.states[x][y] == ABSENT

    def join(self, x: int, y: int) -> None:
        self.adjacent[x].add(y)
        self.adjacent[y].add(x)

    def part(self, x: int, y: int) -> None:
        self.adjacent[x].discard(y)
        self.adjacent[y].discard(x)

    def edges(self) -> list[Pair]:
        return [(x, y) for x, others in self.adjacent.items() for y in sorted(others) if x < y]

    def vote(self, x: int, y: int, separators: list[Given], oracle: Oracle) -> None:
        """Weigh each arrow out of x or y that would put the two in a complex."""
        ends = [(a, head, b) for a, b in ((x, y), (y, x)) for head in self.adjacent[a]]
        answers = oracle.ask((x, y, {*given, head}) for _, head, _ in ends for given in separators)
        count = len(separators)
        for place, (tail, head, other) in enumerate(ends):
            self._weigh_arrow(tail, head, other, answers[place * count : (place + 1) * count])

    def _weigh_arrow(self, tail: int, head: int, other: int, answers: list[float]) -> None:
        """Record the answers about `tail` and `other`, given separators with `head` added.

        A majority of dependences is evidence for the arrow. Where the sets are too large to ask
        about, a common neighbour that they leave out is a collider, as in the PC algorithm.
        """
        if head in self.adjacent[other]:
            answers = [1e-9 if answer == UNKNOWN else answer for answer in answers]
        dependences = [answer for answer in answers if answer > 0]
        if len(dependences) > sum(answer < 0 for answer in answers):
            strength = sum(sorted(dependences)) / len(answers)
            self.arrows[tail, head] = max(strength, self.arrows.get((tail, head), 0))


def thin(
    adjacent: Adjacency, pairs: list[Pair], oracle: Oracle, *, stable: bool
) -> Iterator[tuple[int, int, Given]]:
    """The PC search: remove each ordered pair that a subset of its first node's neighbours
    separates, smaller subsets first. Yields the pairs removed, with their separators.

    If `stable`, neighbours are frozen for each size of subset, so that order does not matter.
    """
    for size in range(oracle.size):
        pairs = [(x, y) for x, y in pairs if y in adjacent[x] and len(adjacent[x]) > size]
        if not pairs:
            return
        if size > oracle.largest_given:
            oracle.was_limited = True
            return
        if size == 0:
            oracle.ask((x, y, ()) for x, y in pairs)
        pool = {node: set(others) for node, others in adjacent.items()} if stable else adjacent
        for x, y in pairs:
            if y in adjacent[x]:
                others = sorted(pool[x] - {y}) if size else []
                given = oracle.first_separator(x, y, combinations(others, size))
                if given is not None:
                    adjacent[x].remove(y)
                    adjacent[y].remove(x)
                    yield x, y, given
