"""Adjustment where causes may be hidden: the criterion of Perković, Textor, Kalisch and Maathuis
(2018). It finds a set that serves every DAG behind a MAG or its class, whenever there is one.
"""

from collections.abc import Iterable

from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import ancestors, reachable
from exactpgm.inference.effects.cases import Case
from exactpgm.models.pag import is_visible
from exactpgm.models.registry import ANCESTRAL_MODEL
from exactpgm.models.separation import separated
from exactpgm.names import in_order


def possible_ancestors(graph: Graph, nodes: Iterable[str], avoided: str | None = None) -> set[str]:
    """The nodes, and all that reach them by edges with no arrowhead that points back."""
    return reachable(
        nodes,
        lambda v: (u for u, (_, at) in graph.ends[v].items() if at != "head" and u != avoided),
    )


def identified(shown: Graph, member: Graph, cause: str, outcome: str) -> Case | None:
    """That the graph has no path from the cause is not trusted to mean that there is no effect."""
    if cause not in possible_ancestors(shown, [outcome]):
        return None
    adjusted = adjustment_set(shown, member, cause, outcome)
    return None if adjusted is None else Case(adjusted, needed=adjusted)


def adjustment_set(shown: Graph, member: Graph, cause: str, outcome: str) -> tuple[str, ...] | None:
    """`shown` is the MAG `member`, or its partial ancestral graph. None if no set serves."""

    def onward(node: str) -> set[str]:
        return {other for other, (here, _) in shown.ends[node].items() if here != "head"}

    firsts = onward(cause) & possible_ancestors(shown, [outcome], avoided=cause)
    if not all(is_visible(shown, cause, first) for first in firsts):
        return None
    chosen = possible_ancestors(shown, [cause, outcome]) - reachable(firsts, onward)
    chosen -= {cause, outcome}
    causal = {(cause, "->", node) for node in ancestors(member, [outcome])}
    back_door = Graph.from_edges(member.nodes, set(member.edges()) - causal)
    return (
        in_order(chosen) if separated(back_door, ANCESTRAL_MODEL, cause, outcome, chosen) else None
    )
