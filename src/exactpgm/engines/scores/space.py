"""What the driver asks of a kind of candidate, such as parent sets or blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

from exactpgm.budget import Budget
from exactpgm.engines.problem import Outcome, Request, ScoreProblem
from exactpgm.engines.scores.incumbent import Attempt, Incumbent
from exactpgm.engines.scores.scope import Scope

# Finds the best DAGs for a problem whose source is a list of parent sets.
Solver = Callable[[ScoreProblem, Request, Budget], Outcome]
# The whole search by score, for a space that is another model's problem.
Driver = Callable[[ScoreProblem, Request, Budget, Solver], Outcome]


class Run(NamedTuple):
    """What the spaces of one search share."""

    problem: ScoreProblem
    request: Request
    budget: Budget
    incumbent: Incumbent
    solver: Solver


class Listing(NamedTuple):
    """Candidates that are ready to be searched. What `solve` claims must hold for all the scope."""

    scope: Scope
    solve: Callable[[], Outcome]
    may_answer: bool = True


def too_many(scope: Scope) -> Listing:
    """The candidates of the scope could not be listed."""
    return Listing(scope, lambda: Outcome("unknown"))


class Space(ABC):
    """The graphs that are made of one kind of candidate. `name` is their name in the log."""

    name: ClassVar[str]

    def __init__(self, run: Run) -> None:
        self.problem, self.request, self.budget, self.incumbent, self.solver = self.run = run
        self.effort = run.request.effort

    def find(self) -> None:  # noqa: B027
        """Offer the incumbent a first graph."""

    @abstractmethod
    def listings(self) -> Iterator[Listing]:
        """To be searched in turn, until one is settled. Their scopes hold the incumbent."""

    def improve(self, is_last: bool) -> None:  # noqa: B027
        """Look for a better graph, in or out of the last scope. No proof follows the last look."""

    def described(self, answer: Attempt) -> Outcome:
        """The answer, with what this space has to add to its notes and statistics."""
        return answer.outcome
