"""A table and a graph of its columns, from which `fit`, `effect` and `query` all start."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactpgm.api.given_graphs import held_graph, saved_graph
from exactpgm.api.nodes import knowledge_of, nodes_of, require_nodes, searched_part
from exactpgm.api.resources import read_within
from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.table import Covariance, Data, Table, interventions_of
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.designs import is_contrasted
from exactpgm.inference.factors.factor import all_columns
from exactpgm.inference.fitting import Distribution
from exactpgm.inference.readings import Candidates
from exactpgm.inference.units import require_ordinary_units
from exactpgm.io.knowledge.knowledge_text import parse_lines
from exactpgm.io.sources import path_of
from exactpgm.knowledge.constraints import Knowledge, Tiers
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.knowledge.rules import compile_rules
from exactpgm.models.dag import extension
from exactpgm.models.mag import covering_dag
from exactpgm.models.model import ModelName
from exactpgm.models.narrowing import member_of, require_mag_of
from exactpgm.models.registry import ANCESTRAL_MODEL, model_named
from exactpgm.models.validity import why_invalid
from exactpgm.names import require_known
from exactpgm.options import Options
from exactpgm.prepare.prepared import Prepared
from exactpgm.prepare.reading import with_lags_of
from exactpgm.results.findings import HiddenFactor
from exactpgm.results.learnt import Learnt
from exactpgm.scores.registry import DEFAULT_SCORE, SCORES

if TYPE_CHECKING:
    from exactpgm.inference.factor_completion import Completion


@dataclass(frozen=True)
class Study:
    """`graph` is on the data's variables. `drawn` is as it was given, and `result` what held it.

    `stated` is the knowledge in the options. A `textbook` score asks for its own families.
    """

    prepared: Prepared
    graph: Graph
    model: ModelName | None
    drawn: Graph
    result: Learnt | None
    stated: Knowledge
    textbook: bool
    factors: tuple[HiddenFactor, ...] = ()
    # If there is one, the data and the graph hold the hidden factors.
    completion: "Completion | None" = None
    # A graph with bidirected edges that is to be fitted. `graph` is then a DAG that covers it.
    confounded: Graph | None = None

    @classmethod
    def of(
        cls, source: Any, graph: Any, options: Options, budget: Budget, needs_fit: bool = True
    ) -> "Study":
        saved, where = saved_graph(graph), path_of(graph) or "the graph"
        result = saved if isinstance(saved, Learnt) else None
        drawn, model = saved if isinstance(saved, tuple) else held_graph(saved)
        has_hidden = drawn.has_circles or (needs_fit and drawn.bidirected)
        model = options.model or model or (ANCESTRAL_MODEL if has_hidden else None)
        member, own_model = _member(drawn, model, where, needs_fit)
        reading = with_lags_of(drawn.nodes, result.reading if result else {}, options)
        objective = options.objective or (result.objective if result else "")
        score = SCORES.get(objective, DEFAULT_SCORE)
        options = replace(
            options,
            missing=options.missing or ("model" if score.takes_features else "rows"),
            transform=options.transform or reading.get("transform"),
        )
        data = read_within(
            source,
            options,
            budget,
            lambda table: require_nodes(drawn, table.names),
            reading,
            is_needed=lambda name, _: name in drawn.index,
        )
        if not isinstance(data, Table | Covariance):
            raise InputError("a graph is fitted to a table of cases or a covariance matrix")
        prepared = Prepared.of(data, options, score, budget)
        require_ordinary_units(prepared.data)
        own_model = "dag" if own_model == "lwf" and interventions_of(data) else own_model
        stated = knowledge_of(data, options, own_model)
        part = searched_part(member, data, own_model, where)
        factors = _factors_of(result, options)
        study = cls(prepared, part, model, drawn, result, stated, not score.takes_features, factors)
        study = study._completed(budget) if factors and needs_fit else study
        if needs_fit and study.graph.bidirected:
            return replace(study, graph=covering_dag(study.graph), confounded=study.graph)
        return study

    def _completed(self, budget: Budget) -> "Study":
        from exactpgm.inference.factor_completion import Completion

        own = Completion.of(self.prepared, self.graph, self.factors, budget)
        first = Tiers((*((name,) for name in own.names), self.prepared.given.names))
        return replace(
            self,
            prepared=replace(self.prepared, given=own.completed(self.prepared.given)),
            graph=own.with_arrows(self.graph),
            stated=(*self.stated, first),
            completion=own,
        )

    @property
    def is_ancestral(self) -> bool:
        return self.model is not None and model_named(self.model).is_ancestral

    @property
    def data(self) -> Data:
        return self.prepared.winsorised if self.textbook else self.prepared.data

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        return nodes_of(self.data)

    @property
    def knowledge(self) -> Knowledge:
        """The options' knowledge, and that under which the result was learnt."""
        lines = self.result.restrictions.get("knowledge", []) if self.result else []
        sourced = (("the result's knowledge", line) for line in lines)
        learnt_under = tuple(parse_lines(sourced, self.nodes))
        constant = set(self.nodes) - set(self.data.names)
        return (*self.stated, *without_isolated(learnt_under, constant))

    def candidates(self) -> Candidates:
        """A result stands for its whole class. In any other graph, an arrow is as it is drawn.

        An LWF class looks like one of its members, so lines that can be directed are tried so too.
        """
        if self.model and not model_named(self.model).has_fit:
            raise InputError(
                f"a graph of the model {self.model} does not say what setting a variable does; "
                "learn with --model lwf or --model dag"
            )
        if self.result:
            whole = class_of(self.graph, self.model, self.data, self.knowledge)
            return replace(whole, doubted=self.result.doubted - whole.fixed)
        rules = compile_rules(self.knowledge, self.data.names, "lwf")
        is_chain_graph = self.model != "dag" and self.graph.undirected == self.drawn.undirected
        arrows = frozenset(self.drawn.directed)
        return Candidates(self.graph, arrows, rules, is_chain_graph, self.model == "undirected")

    def require_node(self, name: str, where: str) -> None:
        if name in self.data.reading.get("drop", ()):
            advice = "learn it again, with that column in --continuous or --discrete"
            raise InputError(f"{where}: the graph leaves {name!r} out; {advice}", "unknown-name")
        require_known(name, self.nodes, where)

    def index(self, name: str, where: str) -> int:
        self.require_node(name, where)
        if name not in self.graph.index:
            raise InputError(f"{where}: {name!r} has just one value in the data")
        return self.graph.index[name]

    def notes(self, fitted: Distribution | None = None) -> list[str]:
        notes = [*self.data.notes, *self.prepared.notes(self.textbook)]
        if self.factors:
            notes.append(
                f"This allows for {listed([own.name for own in self.factors])}, as estimated from "
                "all the columns. It assumes that hidden factors act in straight lines, that no "
                "column acts on them, and that the graph lacks no strong edge."
            )
        if is_contrasted(self.data):
            notes.append(
                "Slopes are those within subjects. Nothing is estimated of the differences between "
                "subjects."
            )
        if fitted is None:
            return notes
        notes += [note for factor in fitted.factors for note in factor.notes()]
        if isinstance(self.data, Covariance):
            notes.append("A covariance matrix has no means, so they are taken as 0.")
        return [*notes, *on_imputation(len(fitted.completed))]

    def on_ties(self) -> list[str]:
        is_tied = self.result and self.result.unique is False
        return (
            ["Other classes are as good as this one, and may answer otherwise."] if is_tied else []
        )


def _factors_of(result: Learnt | None, options: Options) -> tuple[HiddenFactor, ...]:
    factors = result.factors if result else ()
    if options.factors not in (None, 0, "auto" if result else None, len(factors)):
        raise InputError("hidden factors come with the graph; give --factors to learn")
    if result and not factors and "hidden_factors" in result.restrictions:
        raise InputError("this graph lacks its hidden factors; use the result of learn --factors")
    return () if options.factors == 0 else factors


def _member(
    drawn: Graph, model: ModelName | None, where: str, needs_fit: bool
) -> tuple[Graph, ModelName]:
    """One graph of the class that is drawn, and the model in which it must be valid."""
    if model and model_named(model).is_ancestral:
        return require_mag_of(drawn, where), model
    if model and "<->" in model_named(model).edges:
        return member_of(drawn, model) or drawn, model
    if model and not model_named(model).has_fit and len(drawn.edges()) > len(drawn.directed):
        raise InputError(f"a graph of the model {model} has no fit if it has lines")
    if model == "lwf":
        return member_of(drawn, "lwf") or drawn, "lwf"
    is_class = model == "dag" or (model is None and why_invalid(drawn, "lwf"))
    member = (extension(drawn) if is_class and not drawn.bidirected else None) or drawn
    return member, "dag" if model == "dag" else "lwf"


def on_imputation(completions: int) -> list[str]:
    note = (
        f"Missing values were filled in {completions} times from the graph's model, which assumes "
        "that they are missing at random."
    )
    return [note] if completions > 1 else []


def class_of(graph: Graph, model: ModelName | None, data: Data, knowledge: Knowledge) -> Candidates:
    """Of a learnt graph. An arrow's direction shows if some row sets one end and not the other."""
    marks = {c.name: False if c.set_rows is None else c.set_rows for c in all_columns(data)}
    shown = frozenset((a, b) for a, b in graph.directed if np.any(marks.get(a) != marks.get(b)))
    rules = compile_rules(knowledge, data.names, "lwf")
    return Candidates(graph, shown, rules, is_only_as_drawn=model == "undirected")
