"""Answers a heuristic's questions about independence, from data or from a list of statements."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Data
from exactpgm.options import Options
from exactpgm.statements.gaussian import SPARE_ROWS
from exactpgm.statements.statements import Statements
from exactpgm.statements.tester import Tester
from exactpgm.statements.triples import Floats, Triples

Given = tuple[int, ...]
Question = tuple[int, int, Given]

# The answer to a question that cannot be asked. It neither removes an edge nor adds one.
UNKNOWN = 0.0
_BATCH = 2048
_BYTES_PER_ANSWER = 400


class Oracle:
    """An answer is positive for a dependence and negative for an independence; more is surer."""

    def __init__(self, size: int, largest_given: int, options: Options, budget: Budget) -> None:
        self.size, self.budget = size, budget
        limit = size if options.max_given is None else options.max_given
        self.largest_given = min(largest_given, limit, size - 2)
        self.asked = 0
        self.was_limited = False
        self._answers: dict[Question, float] = {}

    def ask(self, questions: Iterable[tuple[int, int, Iterable[int]]]) -> list[float]:
        """The answer to each (x, y, given). Raises LimitReached once the budget is spent."""
        answers: list[float] = []
        remaining = iter(questions)
        while batch := [
            (x, y, tuple(sorted(given))) if x < y else (y, x, tuple(sorted(given)))
            for x, y, given in islice(remaining, _BATCH)
        ]:
            self.budget.check()
            self._learn(batch)
            answers += map(self._answers.__getitem__, batch)
        return answers

    def first_separator(self, x: int, y: int, sets: Iterable[Given]) -> Given | None:
        """The first of the sets given which x and y are independent."""
        remaining, count = iter(sets), 8
        while batch := list(islice(remaining, count)):
            for given, answer in zip(batch, self.ask((x, y, s) for s in batch), strict=True):
                if answer < 0:
                    return given
            count = min(4 * count, _BATCH)
        return None

    def given_all_others(self) -> Floats | None:
        """Answers for all pairs in lexicographic order, if such large sets can be trusted."""
        raise NotImplementedError

    def _answer(self, questions: Sequence[Question]) -> Iterable[float]:
        """Answer new questions whose sets have one size."""
        raise NotImplementedError

    def _learn(self, questions: list[Question]) -> None:
        if len(self._answers) * _BYTES_PER_ANSWER > min(self.budget.memory / 2, 2**29):
            self._answers.clear()
        by_size: dict[int, list[Question]] = {}
        for question in dict.fromkeys(questions):
            if question not in self._answers:
                by_size.setdefault(len(question[2]), []).append(question)
        for size, fresh in by_size.items():
            if size > self.largest_given:
                self.was_limited = True
                self._answers.update(dict.fromkeys(fresh, UNKNOWN))
            else:
                self.asked += len(fresh)
                self._answers.update(zip(fresh, self._answer(fresh), strict=True))


class DataOracle(Oracle):
    """Answers with ln(alpha / p-value)."""

    def __init__(self, data: Data, options: Options, budget: Budget) -> None:
        super().__init__(len(data.names), data.rows - SPARE_ROWS, options, budget)
        self._data, self._options = data, options
        self._tester = Tester(data, options, budget)
        self._tester.require_rows(0)

    def given_all_others(self) -> Floats | None:
        gaussian = self._tester.gaussian
        ample = self._data.rows >= 2 * self.size and self.largest_given == self.size - 2
        if not ample or not gaussian.covers.all() or gaussian.incomplete.any():
            return None
        # Wilks' test makes no allowance for the size of the set, which here is large.
        tester = Tester(self._data, replace(self._options, test="fisher-z"), self.budget)
        everything = np.arange(self.size, dtype=np.int32)[None]
        log_p = tester.test_continuous(everything, np.triu_indices(self.size, 1)).log_p
        self.asked += len(log_p)
        return math.log(tester.alpha) - log_p

    def _answer(self, questions: Sequence[Question]) -> Iterable[float]:
        triples = Triples(*(np.array(part, np.int32) for part in zip(*questions, strict=True)))
        log_p = self._tester.test_triples(triples).log_p
        answers: list[float] = (math.log(self._tester.alpha) - log_p).tolist()
        return answers


class StatementOracle(Oracle):
    """Answers with the weight of a triple's dependences less that of its independences."""

    def __init__(self, statements: Statements, options: Options, budget: Budget) -> None:
        largest = int(np.bitwise_count(statements.given).max(initial=0))
        super().__init__(len(statements.names), largest, options, budget)
        order = np.argsort(statements.given)
        self._given = statements.given[order]
        self._pair = (statements.x * self.size + statements.y)[order]
        # The added half keeps a statement of weight 0 from reading as unknown.
        self._signed = (np.where(statements.independent, -1, 1) * (statements.weight + 0.5))[order]

    def given_all_others(self) -> Floats | None:
        nodes = frozenset(range(self.size))
        pairs = np.transpose(np.triu_indices(self.size, 1)).tolist()
        if self.largest_given < self.size - 2:
            return None
        return np.array(self.ask((x, y, nodes - {x, y}) for x, y in pairs))

    def _answer(self, questions: Sequence[Question]) -> Iterable[float]:
        masks = np.array([sum(1 << z for z in given) for *_, given in questions], dtype=np.uint64)
        starts, ends = self._given.searchsorted(masks), self._given.searchsorted(masks, "right")
        for (x, y, _), start, end in zip(questions, starts, ends, strict=True):
            yield float(self._signed[start:end] @ (self._pair[start:end] == x * self.size + y))
