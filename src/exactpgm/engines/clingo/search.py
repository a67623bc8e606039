"""Drives clingo through one problem."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from exactpgm.budget import Budget
from exactpgm.engines.child import Child
from exactpgm.engines.class_by_class import Found, Search, answer
from exactpgm.engines.clingo.facts import term, term_order
from exactpgm.engines.clingo.program import build_program
from exactpgm.engines.problem import Outcome, Request, Solution, StatementProblem
from exactpgm.errors import InputError, LimitReached, import_extra
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.models.equivalence import class_key
from exactpgm.models.lwf import largest_chain_graph
from exactpgm.models.registry import model_named

# Less than any rule set takes for one source, one conditioning set and one pair that may be joined.
_GROUND_BYTES = 100


def solve(problem: StatementProblem, request: Request, budget: Budget) -> Outcome:
    """The best classes. With an objective of the user's, values still leave that objective out."""
    import_extra("clingo", "clingo")
    with Child("clingo", Path(__file__).with_name("server.py"), budget) as child:
        search = _ClingoSearch(child, problem, request, budget)
        outcome = answer(search, request)
    if not request.user_rules:
        return outcome
    restrictions: Restrictions = {"asp": [path for path, _ in request.user_rules]}
    if request.options.largest:
        restrictions["largest"] = True
    if search.has_own_objective:
        restrictions["asp_objective"] = True
        costs = [search.costs[graph] for graph, _ in outcome.solutions]
        statistics = {**outcome.statistics, "costs": costs}
        own_costs = tuple(map(tuple, costs))
        outcome = replace(outcome, bound=None, own_costs=own_costs, statistics=statistics)
    return replace(outcome, restrictions=restrictions)


class _ClingoSearch(Search):
    def __init__(self, child: Child, problem: StatementProblem, request: Request, budget: Budget):
        super().__init__(child, problem.model, budget)
        self.problem, self.request = problem, request
        self.has_own_objective = False
        self.costs: dict[Graph, list[int]] = {}
        self.classes = ""
        self.has_excluded = False
        self.ceiling: tuple[float, ...] = ()

    def prepare(self) -> None:
        request, budget = self.request, self.budget
        budget.report("grounding")
        self._require_memory()
        text, self.classes, self.has_own_objective = build_program(self.problem, request, budget)
        if request.cutoff is not None and request.cutoff < 2**53:
            if self.has_own_objective:
                raise InputError("a cutoff cannot be combined with an objective from --asp")
            units = request.cutoff * 10**self.problem.statements.decimals
            self.ceiling = (max(-1, math.floor(round(units, 3))),)
        self.bound = 0
        options = list(request.options.clingo_option)
        self.child.run([("start", options, budget.threads, budget.seed), ("add", text)])
        budget.report("searching")
        if start := request.start:
            start = largest_chain_graph(start) if request.options.largest else start
            atoms = [["arc", a, b] for a, b in start.directed]
            for a, b in start.undirected + start.bidirected:
                atoms += ["edge", a, b], ["edge", b, a]
            for found in self._models("opt", self.ceiling, only=atoms):
                self.note(found)

    def best(self) -> Found | None:
        ceiling = self.incumbent.costs if self.incumbent and not self.has_excluded else self.ceiling
        best = None
        for found in self._models("opt", ceiling):
            self.note(found)
            if best is None or found.costs < best.costs:
                best = found
        return best

    def tied_with(self, found: Found) -> Iterator[Found]:
        return self._models("enum", found.costs)

    def exclude(self, graph: Graph) -> None:
        """The class is the graphs that have all of this one's features, and no more."""

        def named(nodes: Sequence[int]) -> list[str]:
            return [graph.nodes[node] for node in nodes]

        def feature(kind: str, names: Sequence[str]) -> str:
            return f"feature({kind}({','.join(map(term, names))}))"

        edges, marks = class_key(graph, self.model)
        features = [feature("", sorted(named(edge), key=term_order)) for edge in edges]
        for names in map(named, marks):
            if len(names) == 2:
                features.append(feature("complex", names))
            else:
                first, last = sorted(names[::2], key=term_order)
                features.append(feature("triplex", [first, names[1], last]))
        body = ", ".join([*features, f"#count {{ F : feature(F) }} <= {len(features)}"])
        self.child.run([("add", f"{self.classes}\n:- {body}.")])
        self.classes, self.has_excluded = "", True

    def _models(
        self, mode: str, ceiling: Sequence[float], only: list[list[str]] | None = None
    ) -> Iterator[Found]:
        for line in self.child.call("solve", ",".join(map(str, (mode, *ceiling))), only):
            match json.loads(line) if line.startswith("[") else None:
                case ["model", costs, value, atoms]:
                    if not (costs if self.has_own_objective else sum(costs) == value) and value:
                        raise InputError(
                            "clingo is not minimising the objective, so it can prove nothing; "
                            "leave out the --clingo-option that rewrites the program"
                        )
                    graph = self._graph(atoms)
                    self.costs[graph] = min(costs, self.costs.get(graph, costs))
                    value = self.problem.statements.in_user_units(value)
                    yield Found(tuple(costs), Solution(graph, value))
                case ["bound", [cost]] if only is None:
                    self._raise_bound(cost)
                case ["end", exhausted, counts]:
                    for key, count in counts.items():
                        self.statistics[key] = self.statistics.get(key, 0) + count
                    if not exhausted:
                        raise LimitReached("clingo stopped at a limit set by --clingo-option")

    def _raise_bound(self, cost: int) -> None:
        if not (self.has_excluded or self.has_own_objective):
            # clingo bounds only the graphs that would improve on its best.
            units = int(min(cost, *self.incumbent.costs)) if self.incumbent else cost
            self.bound = max(self.bound or 0, self.problem.statements.in_user_units(units))
            self.budget.report("searching", bound=self.bound)

    def _graph(self, atoms: list[list[str]]) -> Graph:
        symbols = {"arc": "->", "edge": model_named(self.model).symmetric}
        edges = ((a, symbols[kind], b) for kind, a, b in atoms if kind in symbols)
        return Graph.from_edges(self.problem.names, edges)

    def _require_memory(self) -> None:
        sources = len(self.problem.names) - np.bitwise_count(
            np.unique(self.problem.statements.given)
        )
        pairs = int(np.count_nonzero(self.problem.rules.states > 1))
        self.budget.require_memory(
            _GROUND_BYTES * pairs * int(sources.sum(dtype=np.int64)),
            "clingo's ground program",
            "lower --max-given, or use --engine native",
        )
