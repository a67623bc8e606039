"""Whether hidden causes of pairs would fit clearly better than a graph that allows for none."""

from contextlib import suppress
from dataclasses import replace

from exactpgm.api.result import Result
from exactpgm.budget import Budget
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.models.lwf import equivalent_dag
from exactpgm.models.registry import ANCESTRAL_MODEL, model_named
from exactpgm.scores.posterior.score import Posterior

# This work for each pair of columns is about one round of the search, and a tenth of a run.
_WORK_A_PAIR, _MOST_COLUMNS = 1e5, 200
# A fifth of the whole run, of which the start of Python alone is 0.2 s.
_SHARE_OF_THE_REST, _LEAST_SECONDS = 0.25, 0.05


def with_hint(result: Result, seconds: float, budget: Budget) -> Result:
    """The run has taken `seconds` so far. A hint needs a gain of an edge's cost, and a firm <->."""
    problem, edges = result.run and result.run.problem, model_named(result.model).edges
    if not (isinstance(problem, ScoreProblem) and result.graph and result.value is not None):
        return result
    source, size = problem.source, len(problem.names)
    is_asked = "->" in edges and "<->" not in edges and not budget.spent()
    if not (is_asked and isinstance(source, Posterior)) or source.parts or size > _MOST_COLUMNS:
        return result
    if source.encoding.is_wide:
        return result
    graph = result.graph.with_nodes(problem.names)
    # A DAG stands in for a bidirected edge by a triangle, and a chain graph by a block.
    dag = equivalent_dag(graph)
    if dag and not any(graph.adjacent[a] & graph.adjacent[b] for a, _, b in graph.edges()):
        return result

    from exactpgm.engines.scores.ancestral.local_search import LocalSearch
    from exactpgm.engines.scores.scope import Scope
    from exactpgm.inference.support.margins import margins

    most_seconds = max(_LEAST_SECONDS, _SHARE_OF_THE_REST * seconds)
    part = budget.share(most_seconds=most_seconds, passes="nothing")
    problem = replace(problem, model=ANCESTRAL_MODEL)
    start = dag or Graph(graph.nodes, [*graph.directed, *graph.undirected])
    with suppress(LimitReached):
        search = LocalSearch(problem, Scope(), part)
        found = search.run([start], 1, _WORK_A_PAIR * size * (size - 1) / 2, part)
        gain = (found.value or 0) - result.value if found else 0
        if found and gain > search.score.least_cost:
            pairs = found.graph.bidirected
            own = margins(problem, found.graph, {*pairs, *(p[::-1] for p in pairs)}, part).heads
            if firm := [
                [a, b] for a, b in pairs if min(own.get((a, b), 0), own.get((b, a), 0)) >= 1
            ]:
                hint = {"gain_of_hidden_causes": round(gain, 2), "confounded_pairs": firm}
                return replace(result, statistics={**result.statistics, **hint})
    return result
