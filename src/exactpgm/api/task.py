"""From an input and options to the problem that an engine is given."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from exactpgm.api.nodes import is_in_knowledge, knowledge_of, nodes_of, require_nodes
from exactpgm.api.objectives import statement_problem
from exactpgm.api.resources import read_within
from exactpgm.api.settings import choose, require_supported, unused_options, why_no_factors
from exactpgm.budget import Budget
from exactpgm.data.table import Covariance, Data, Table, interventions_of
from exactpgm.engines.problem import Problem, ScoreProblem, StatementProblem, TestingProblem
from exactpgm.engines.registry import ENGINES
from exactpgm.graphs.graph import Graph
from exactpgm.io.sources import Input
from exactpgm.knowledge.constraints import DESIGN, AtMost, Edge, Knowledge
from exactpgm.knowledge.restrictions import Restrictions, tightest
from exactpgm.knowledge.rules import SYMMETRIC
from exactpgm.models.equivalence import Targets
from exactpgm.models.model import ModelName
from exactpgm.models.registry import model_named
from exactpgm.options import STATEMENT_OBJECTIVES, Options
from exactpgm.prepare.reading import Reading, with_lags_of
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.registry import SCORES
from exactpgm.scores.table_score import TableScore
from exactpgm.statements.statements import Statements

if TYPE_CHECKING:
    from exactpgm.prepare.choices import Choices
    from exactpgm.prepare.prepared import Prepared

_LIMITS: dict[str, Literal["max_parents", "max_neighbours"]] = {
    "parents": "max_parents",
    "neighbours": "max_neighbours",
}


def read_evidence(
    source: Any,
    options: Options,
    budget: Budget,
    graph: Graph | None = None,
    reading: Reading | None = None,
    may_be_wide: bool = False,
) -> Input:
    """Incomplete rows are kept if the objective can use them.

    `graph` is one that must fit, and `reading` is what its result remembers.
    """

    def require_usable(table: Table) -> None:
        Task.of(table, options)
        if graph:
            require_nodes(graph, table.names)

    def is_needed(name: str, names: Collection[str]) -> bool:
        if graph:
            return name in graph.index
        return not finds_curves or is_in_knowledge(name, names, options)

    score = SCORES.get(choose(options, None)[1])
    takes_features = bool(score and score.takes_features)
    finds_curves = takes_features and options.transform in (None, "auto")
    missing = options.missing or ("model" if takes_features else None)
    reading = with_lags_of(graph.nodes, reading or {}, options) if graph else reading
    read = replace(options, missing=missing)
    return read_within(source, read, budget, require_usable, reading, may_be_wide, is_needed)


@dataclass
class _Made:
    """What takes time is made once, when it is first needed."""

    prepared: "Prepared | None" = None
    score: TableScore | None = None
    tested: Data | None = None
    forms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """A validated input with its settings. `nodes` includes the columns that are constant."""

    evidence: Input
    options: Options
    model: ModelName
    objective: str
    nodes: tuple[str, ...]
    knowledge: Knowledge
    choices: "Choices | None" = field(default=None, compare=False)
    _made: _Made = field(default_factory=_Made, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, evidence: Input, options: Options) -> "Task":
        model, objective = choose(options, evidence)
        require_supported(options, evidence, model, objective)
        knowledge = knowledge_of(evidence, options, model)
        return cls(evidence, options, model, objective, nodes_of(evidence), knowledge)

    @property
    def data(self) -> Data | None:
        return self.evidence if isinstance(self.evidence, Table | Covariance) else None

    @property
    def targets(self) -> Targets:
        return interventions_of(self.evidence)

    @property
    def reading(self) -> Reading:
        """How the table was read and transformed, for the result to remember."""
        chosen = {"transform": self.options.transform, "factors": self.options.factors}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        return {**self.data.reading, **chosen} if self.data else {}

    @property
    def factors(self) -> int | str:
        """How many hidden factors to allow for, or auto."""
        if self.options.factors is not None:
            return self.options.factors
        is_ancestral = model_named(self.model).is_ancestral
        return "auto" if is_ancestral and not why_no_factors(self.evidence) else 0

    def notes(self, budget: Budget) -> tuple[str, ...]:
        unused = unused_options(self.options, self.evidence, self.model, self.objective)
        idle = [
            f"{rule} has no effect, as the model {self.model} has no such edge; ~ means any edge"
            for rule in self.knowledge
            if isinstance(rule, Edge) and not rule.required
            if rule.kind not in (*model_named(self.model).edges, "~")
        ]
        if self.targets and choose(self.options, None)[0] != self.model:
            unused.append("With --interventions, only DAGs are searched, as under --model dag.")
        if not self.data:
            return (*unused, *idle)
        is_winsorised = self.objective not in SCORES or not SCORES[self.objective].takes_features
        return (*self.data.notes, *unused, *idle, *self.prepared(budget).notes(is_winsorised))

    def columns(self) -> dict[str, str]:
        """Each column's kind. Which are ordinal is known once the forms are chosen."""
        if not isinstance(self.evidence, Table):
            return dict.fromkeys(self.nodes if self.data else (), "continuous")
        forms = self._made.forms
        kinds = {
            own.name: "ordinal"
            if own.levels and forms.get(own.name) in ("plain", "ranks")
            else own.kind
            for own in self.evidence.columns
        }
        return {node: kinds.get(node, "constant") for node in self.nodes}

    def prepared(self, budget: Budget) -> "Prepared":
        from exactpgm.prepare.prepared import Prepared

        assert self.data
        if not self._made.prepared:
            score = SCORES.get(self.objective)
            prepared = Prepared.of(self.data, self.options, score, budget)
            self._made.prepared = replace(prepared, choices=self.choices)
        return self._made.prepared

    def forms(self, budget: Budget) -> Mapping[str, str]:
        """How each column enters the score or the statements."""
        if self.data and not self.score(budget):
            self._tested(budget)
        return self._made.forms

    def _tested(self, budget: Budget) -> Data:
        """The data as the tests and weights take them."""
        from exactpgm.prepare.entering import for_tests

        made = self._made
        if not made.tested:
            ess = self.options.ess if self.objective == "weight" else None
            options = replace(self.options, ess=ess)
            made.tested, made.forms = for_tests(self.prepared(budget), options, budget)
        return made.tested

    def score(self, budget: Budget) -> TableScore | None:
        """The objective on the data, if it is a score."""
        made = self._made
        if self.data and self.objective in SCORES and not made.score:
            from exactpgm.prepare.entering import for_score

            score, edges = SCORES[self.objective], model_named(self.model).edges
            options = replace(self.options, factors=self.factors)
            made.score, made.forms = for_score(self.prepared(budget), score, options, budget, edges)
            if made.score.is_curved and self.knowledge and "--" in edges:
                states = ScoreProblem(self.model, self.knowledge, made.score).rules.states
                if (states == SYMMETRIC).any():
                    made.score = made.score.straightened()
        return made.score

    def restrictions(self, budget: Budget) -> Restrictions:
        """The limits on what "optimal" means that come from the user or from the score."""
        limits: Restrictions = {}
        for constraint in self.knowledge:
            if isinstance(constraint, AtMost) and constraint.node is None:
                name = _LIMITS[constraint.relatives]
                limits[name] = min(constraint.limit, limits.get(name, constraint.limit))
            elif constraint.source != DESIGN:
                limits.setdefault("knowledge", []).append(str(constraint))
        if self.objective in STATEMENT_OBJECTIVES:
            if self.options.max_given is not None:
                limits["max_given"] = self.options.max_given
        elif source := self.score(budget):
            limits |= source.restrictions()
        elif isinstance(self.evidence, LocalScores):
            limits = tightest([self.evidence.restrictions, limits])
        return limits

    def problem(self, budget: Budget) -> Problem:
        """What the chosen engine is asked."""
        if not ENGINES[self.options.engine].is_exact:
            assert not isinstance(self.evidence, LocalScores)
            source = self._tested(budget) if self.data else self.evidence
            return TestingProblem(self.model, self.knowledge, source)
        return self.optimisation(budget)

    def optimisation(self, budget: Budget) -> StatementProblem | ScoreProblem:
        """The objective, with all the evidence that it needs."""
        evidence = self.evidence
        if isinstance(evidence, LocalScores):
            return ScoreProblem(self.model, self.knowledge, evidence)
        if source := self.score(budget):
            return ScoreProblem(self.model, self.knowledge, source, targets=self.targets)
        if isinstance(evidence, Statements):
            most = self.options.max_given
            if most is not None:
                evidence = evidence.subset(np.bitwise_count(evidence.given) <= min(most, 64))
        else:
            from exactpgm.statements.from_data import tested_statements, weighted_statements

            derive = weighted_statements if self.objective == "weight" else tested_statements
            evidence = derive(self._tested(budget), self.options, budget)
        return statement_problem(evidence, self.objective, self.model, self.knowledge)
