"""DAGs whose parent sets the user listed in a file of local scores."""

from collections.abc import Iterator
from dataclasses import replace

from exactpgm.engines.problem import Outcome
from exactpgm.engines.scores.scope import Scope
from exactpgm.engines.scores.space import Listing, Space
from exactpgm.knowledge.constraints import AtMost
from exactpgm.scores.local_scores import LocalScores


class ListedSets(Space):
    name = "the listed parent sets"

    def listings(self) -> Iterator[Listing]:
        yield Listing(Scope(), self._solve)

    def _solve(self) -> Outcome:
        problem, listed = self.problem, self.problem.source
        assert isinstance(listed, LocalScores)
        budget = self.incumbent.watch(self.budget, Scope())
        if not listed.finished:
            return self.solver(problem, self.request, budget.share(passes="graphs")).unproved()
        outcome = self.solver(problem, self.request, budget)
        # A file has lost what its pruning dropped, which a plain limit on parents never needs.
        if self.request.wants_several or not all(isinstance(c, AtMost) for c in problem.knowledge):
            return replace(outcome, restrictions={"listed_parent_sets": True})
        return outcome
