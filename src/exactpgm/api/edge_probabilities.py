"""`probabilities`: the exact posterior probability of each edge."""

import json
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

from exactpgm.api.learning import files_read
from exactpgm.api.resources import budget_for
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.inference.edge_probabilities import arrow_probabilities, require_within_reach
from exactpgm.io.files import FilePath, check_writable, extension, write_file
from exactpgm.io.sources import read_input
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.options import STATEMENT_OBJECTIVES, Options
from exactpgm.results.learnt import FORMAT_VERSION
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.registry import SCORES
from exactpgm.statements.statements import Statements

# The picture has the edges that are more likely than not, and an arrow where one direction has
# this share of an edge's probability.
_CLEAR_DIRECTION = 0.95
# Later digits are rounding error, which depends on the number of threads.
_DIGITS = 11


class EdgeProbability(NamedTuple):
    """That a and b are adjacent, that a -> b, and that b -> a."""

    a: str
    b: str
    adjacent: float
    forward: float
    backward: float


@dataclass(frozen=True)
class Probabilities:
    """What `probabilities` returns: every pair, the most probable first."""

    objective: str
    nodes: tuple[str, ...]
    edges: tuple[EdgeProbability, ...]
    restrictions: Restrictions
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def strengths(self) -> dict[Pair, float]:
        """The probability of each adjacency, under its pair in name order."""
        return {(edge.a, edge.b): edge.adjacent for edge in self.edges}

    @property
    def graph(self) -> Graph:
        """The edges that are more likely than not. A line's direction is in doubt."""
        arrows, lines = [], []
        for a, b, adjacent, forward, backward in self.edges:
            if adjacent > 0.5 and max(forward, backward) >= _CLEAR_DIRECTION * adjacent:
                arrows.append((a, b) if forward > backward else (b, a))
            elif adjacent > 0.5:
                lines.append((a, b))
        return Graph(self.nodes, arrows, lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "model": "dag",
            "objective": self.objective,
            "edges": [edge._asdict() for edge in self.edges],
            "graph": self.graph.to_dict(),
            "restrictions": dict(self.restrictions),
            "notes": list(self.notes),
        }

    def save(self, path: FilePath) -> None:
        """Write everything (.json, .html), or `graph` with the probabilities as strengths."""
        from exactpgm.api.outputs import write_graph

        check_writable(path, self.inputs)
        if extension(path) == ".json":
            write_file(path, json.dumps(self.to_dict(), indent=2) + "\n")
        elif extension(path) == ".html":
            from exactpgm.display.probability_report import format_probability_report

            write_file(path, format_probability_report(self))
        else:
            write_graph(self.graph, "dag", path, self.strengths)

    def __str__(self) -> str:
        from exactpgm.display.probability_summary import summarise_probabilities

        return summarise_probabilities(self)


def probabilities(source: Any, **options: Any) -> Probabilities:
    """The posterior probability of each adjacency and direction, summed over all DAGs.

    `source` is a table or a file of local scores. Each DAG weighs the exponential of its score.
    """
    settings = Options.from_keywords(options)
    with budget_for(settings) as budget:
        return summed(source, settings, budget)


def summed(source: Any, options: Options, budget: Budget) -> Probabilities:
    if options.model not in (None, "dag") or options.objective in STATEMENT_OBJECTIVES:
        raise InputError("probabilities are sums over DAGs under a score; for others use bootstrap")
    options = replace(options, model="dag")
    evidence = read_input(source, options, budget)
    if isinstance(evidence, Statements):
        raise InputError("probabilities need a table, a covariance matrix or local scores")
    require_within_reach(len(evidence.names))
    task = Task.of(evidence, options)
    problem = task.optimisation(budget)
    assert isinstance(problem, ScoreProblem)
    arrows = arrow_probabilities(problem.source, problem.rules, budget)

    index = {name: place for place, name in enumerate(evidence.names)}
    edges = []
    for a, b in combinations(task.nodes, 2):
        ways = (
            arrows[[index[a], index[b]], [index[b], index[a]]] if {a, b} <= index.keys() else [0, 0]
        )
        shares = (round(min(1.0, float(share)), _DIGITS) for share in (sum(ways), *ways))
        edges.append(EdgeProbability(a, b, *shares))
    restrictions, notes = task.restrictions(budget), list(task.notes())
    if isinstance(evidence, LocalScores) and len(evidence.scores) < len(index) << len(index) - 1:
        restrictions["listed_parent_sets"] = True
        notes.append(
            "Parent sets that the file lacks count as impossible, so a pruned file makes edges "
            "look less likely than they are; exactpgm scores --margin inf prunes nothing."
        )
    if task.objective in SCORES and not SCORES[task.objective].ties_classes:
        notes.append(f"Under {task.objective}, equivalent DAGs do not weigh alike.")
    edges.sort(key=lambda edge: -edge.adjacent)
    inputs = tuple(files_read(source, options))
    return Probabilities(
        task.objective, task.nodes, tuple(edges), restrictions, tuple(notes), inputs
    )
