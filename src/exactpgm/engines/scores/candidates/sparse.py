"""DAGs for a table that is too wide for any proof, among a few candidate parents for each child."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactpgm.engines.listed_families import graph_of
from exactpgm.engines.problem import Outcome, Solution
from exactpgm.engines.scores.incumbent import Attempt
from exactpgm.engines.scores.space import Listing, Space
from exactpgm.knowledge.constraints import AtMost
from exactpgm.scores.orders import Effort, Parents
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.posterior.wide import CANDIDATES, search_candidates

# For each round, the work of its trials. The first lists are too poor for any. At 6,000 variables
# nearly all the gain came with a tenth of this, and a trial's work grows with the width.
_WORK_OF_TRIALS = (0, 0, 2e10, 5e9)
_NOTE = (
    "The table is too wide for a proof. Each variable took its parents from {count} candidates. No "
    "blocks, limits of measurement, hidden factors or missed dependences were sought, and a "
    "missing value counts as its column's mean."
)


class SparseCandidates(Space):
    name = "DAGs"

    def find(self) -> None:
        score, names, budget = self.problem.table, self.problem.names, self.budget
        assert isinstance(score, Posterior)
        given = [own.limit for own in self.problem.knowledge if isinstance(own, AtMost)]
        limits = np.full(len(names), min([len(names), *given]), np.int32)
        parents: Parents | None = None
        budget.report("looking for a good graph")
        with self.incumbent.surviving_limits():
            for number, work in enumerate(_WORK_OF_TRIALS):
                with self.incumbent.stage("local search among candidates", self.incumbent.stated):
                    patience, most = (8 * len(names), work) if work else (0, math.inf)
                    effort = Effort(patience, most, seed=budget.seed + number)
                    found = search_candidates(
                        score.encoding, score.terms, parents, effort, budget, limits
                    )
                    budget.log.work += found.work
                    if parents := found.parents:
                        value = math.fsum(found.scores)
                        self.incumbent.offer(Solution(graph_of(names, parents), value))
                budget.check()

    def listings(self) -> Iterator[Listing]:
        return iter(())

    def described(self, answer: Attempt) -> Outcome:
        note = _NOTE.format(count=CANDIDATES - 1)
        return replace(answer.outcome, notes=(*answer.outcome.notes, note))
