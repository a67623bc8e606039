"""The directions that come from the user, for which the data must get no credit."""

from exactpgm.graphs.graph import Pair
from exactpgm.knowledge.rules import ANY_EDGE, FORWARD
from exactpgm.results.learnt import Learnt


def imposed_arrows(result: Learnt) -> set[Pair]:
    """The arrows between nodes that the knowledge allows to be joined in no other way."""
    problem = result.run.problem if result.run else None
    if problem is None or result.graph is None or not problem.knowledge:
        return set()
    index = {name: place for place, name in enumerate(problem.names)}
    states = problem.rules.states & ANY_EDGE
    return {(a, b) for a, b in result.graph.directed if states[index[a], index[b]] == FORWARD}
