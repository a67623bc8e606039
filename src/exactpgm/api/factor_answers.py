"""Effects and fits of a graph that was learnt beside hidden factors."""

from collections.abc import Iterator, Sequence

import numpy as np

from exactpgm.api.study import Study
from exactpgm.budget import Budget
from exactpgm.inference.effects.answering import Answer, Answering, Question
from exactpgm.inference.effects.cases import Case
from exactpgm.inference.factor_completion import Completion
from exactpgm.names import in_order
from exactpgm.results.fits import Coefficient


class AnsweringGivenFactors(Answering):
    """Every case adjusts for them too, and its errors allow for their being estimated."""

    def __init__(
        self, study: Study, question: Question, cases: Sequence[Case], budget: Budget
    ) -> None:
        # Without this edge, the factors would be fitted so as to explain the effect away.
        ends = [(question.cause, question.outcome)]
        self._completion = own = Completion.of(
            study.prepared, study.graph, study.factors, budget, ends
        )
        data, graph = own.completed(study.data), own.with_arrows(study.graph)
        super().__init__(data, graph, question, list(map(self._extended, cases)), budget)

    def answers(self, cases: Sequence[Case], with_curve: bool) -> Iterator[Answer]:
        cause, outcome = self.question.cause, self.question.outcome
        for answer in super().answers(list(map(self._extended, cases)), with_curve):
            if answer.case.adjusted is not None:
                ratio = self._completion.widening(outcome, [cause, *answer.adjusted])[cause]
                answer = _widened(answer, ratio, self.question.scale == "hazard")
            yield answer

    def _extended(self, case: Case) -> Case:
        if case.adjusted is None:
            return case
        adjusted, needed = (
            in_order([*own, *self._completion.names]) for own in (case.adjusted, case.needed)
        )
        return case._replace(adjusted=adjusted, needed=needed)


def _widened(answer: Answer, ratio: float, is_in_logarithms: bool) -> Answer:
    estimates = answer.estimates._replace(covariance=answer.estimates.covariance * ratio**2)
    if (curve := answer.curve) is not None:
        middle, ends = curve[:, 1:2], curve[:, 2:]
        if is_in_logarithms:
            ends = middle * (ends / middle) ** ratio
        else:
            ends = middle + (ends - middle) * ratio
        curve = np.hstack([curve[:, :2], ends])
    return answer._replace(estimates=estimates, curve=curve)


def widened_coefficients(coefficients: Sequence[Coefficient], study: Study) -> list[Coefficient]:
    """A term that is not simply one parent gets the most that any parent does."""
    assert study.completion
    graph, found = study.graph, []
    ratios = {
        v: study.completion.widening(v, in_order(graph.parents[v] | graph.neighbours[v]))
        for v in graph.nodes
    }
    for each in coefficients:
        own = ratios[each.node]
        ratio = own.get(each.term, max(own.values(), default=1))
        found.append(each._replace(error=each.error and each.error * ratio))
    return found
