"""A best DAG for `probabilities`: where its chains start, and whence the support for directions."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

from exactpgm.api.pipeline import request_for, solved
from exactpgm.api.result import Result
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.engines.listed_families import graph_of
from exactpgm.engines.problem import ScoreProblem
from exactpgm.engines.scores.effort import COUNTED
from exactpgm.engines.scores.order_search import states_for_search
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.inference.findings import with_support
from exactpgm.models.equivalence import representative
from exactpgm.results.learnt import Learnt, Run
from exactpgm.scores.orders import Effort, search_orders
from exactpgm.scores.table_score import TableScore, terms_by_child

_SHARE = 0.2


class BestDag(NamedTuple):
    """On the problem's variables, with the promising families that the search met."""

    graph: Graph
    families: list[tuple[int, list[int], float]]


def best_dag(task: Task, problem: ScoreProblem, budget: Budget) -> BestDag:
    """No proof is needed, so the engine runs only where the search over orders cannot serve."""
    source, rules, size = problem.source, problem.rules, len(problem.names)
    families = []
    if isinstance(source, TableScore) and rules.states.all():
        budget.report("looking for a good graph")
        work = COUNTED.order_work + COUNTED.order_work_a_column * size
        found = search_orders(
            terms_by_child(source),
            Effort(COUNTED.patience * size, work, lists_families=True),
            budget.share(_SHARE),
            (states_for_search(source, rules), rules.max_parents),
        )
        families = found.families
        if rules.is_local and len(found.parents) == size and -math.inf not in found.scores:
            return BestDag(graph_of(problem.names, found.parents), families)
    request = replace(request_for(task, problem, (), settle_ties=False), effort=COUNTED)
    blank = Result("dag", task.objective, "native", "unknown")
    result = solved(task, problem, request, budget.share(_SHARE), blank, time.monotonic())
    if result.graph is None:
        budget.check()
        raise LimitReached("no DAG that obeys the knowledge was found in time")
    return BestDag(result.graph.with_nodes(problem.names), families)


def supports(graph: Graph, task: Task, problem: ScoreProblem, budget: Budget) -> dict[Pair, float]:
    """For the directions of the graph's class, as `learn` measures it."""
    whole = graph.with_nodes(task.nodes)
    result = Learnt(
        "dag",
        task.objective,
        "native",
        "heuristic",
        graph=whole,
        equivalence_class=representative(whole, "dag", task.targets),
        rows=task.data.rows if task.data else None,
        forms=task.forms(budget),
        interventions=task.targets,
        run=Run(None, task.options, task.data, problem, ()),
    )
    edges = with_support(result, budget).edges
    return {e.leaning or (e.a, e.b): e.support for e in edges if e.support is not None}
