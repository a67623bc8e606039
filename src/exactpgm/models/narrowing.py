"""A class as knowledge narrows it: with the arrowheads that are given, and those that follow.

No head is shown that an equivalent graph with the given heads lacks. Among DAGs, none is missed.
"""

from collections.abc import Set

from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import arrows_on_cycles, heads, with_arrows
from exactpgm.models.dag import extension
from exactpgm.models.equivalence import equivalent, representative
from exactpgm.models.lwf import covering
from exactpgm.models.model import ModelName
from exactpgm.models.mvr import essential_graph
from exactpgm.models.pag import partial_graph
from exactpgm.models.triplexes import triplexes
from exactpgm.models.validity import why_invalid


def narrowed(member: Graph, model: ModelName, given: Set[Pair]) -> Graph:
    """The class of a graph that has a head at b for each pair (a, b) that is given."""
    if model == "mag":
        return partial_graph(member, dict.fromkeys(given, "head"))
    shown = representative(member, model)
    if given <= heads(shown):
        return shown
    if model in ("dag", "mvr"):
        return _closed(member, given)
    arrows = heads(shown) | given
    dags = class_of_dags(member, model, arrows)
    if model == "amp":
        return dags or _without_new_flags(member, arrows)
    # Where every DAG has an arrow, a chain graph may still have a line, unless that closes a cycle.
    unreversed = dags.directed if dags else arrows
    return with_arrows(member, covering(Graph(member.nodes, unreversed), arrows, member.directed))


def class_of_dags(member: Graph, model: ModelName, given: Set[Pair] = frozenset()) -> Graph | None:
    """The arrows shared by the equivalent DAGs that have those given, if there are such DAGs."""
    if model == "mag":
        # Its class holds graphs with hidden causes too, which no class of DAGs could show.
        return None
    dag = member
    if member.undirected or member.bidirected or not given <= heads(member):
        partial = with_arrows(member, heads(representative(member, model)) | given)
        extended = None if partial.bidirected or model == "undirected" else extension(partial)
        if extended is None or not equivalent(extended, member, model):
            return None
        dag = extended
    return _closed(dag, given)


def member_of(shown: Graph, model: ModelName) -> Graph | None:
    """A graph of the model that a narrowed class stands for: itself, if it is one."""
    if why_invalid(shown, model) is None:
        return shown
    if model == "mag":
        return _mag_of(shown)
    if dag := extension(Graph(shown.nodes, shown.directed, shown.undirected)):
        member = Graph(shown.nodes, dag.directed, bidirected=shown.bidirected)
    elif model in ("lwf", "amp") and shown.undirected:
        member = with_arrows(shown, set(shown.directed) - set(arrows_on_cycles(shown)))
    else:
        return None
    is_faithful = why_invalid(member, model) is None and equivalent(member, shown, model)
    return member if is_faithful else None


def require_mag_of(shown: Graph, where: str) -> Graph:
    """A member of a partial ancestral graph. FCI can return marks that fit none."""
    if member := member_of(shown, "mag"):
        return member
    reason = "no maximal ancestral graph was found that has its marks and no further colliders"
    raise InputError(f"{where}: {reason if shown.has_circles else why_invalid(shown, 'mag')}")


def _mag_of(shown: Graph) -> Graph | None:
    """Each o-> becomes an arrow, and the o-o get directions that add no collider (Zhang 2008)."""
    dag = extension(
        Graph(shown.nodes, shown.directed + shown.partially_directed, shown.nondirected)
    )
    member = dag and Graph(shown.nodes, dag.directed, shown.undirected, shown.bidirected)
    if member is None or why_invalid(member, "mag"):
        return None
    return member if heads(partial_graph(member)) <= heads(shown) else None


def _closed(member: Graph, given: Set[Pair]) -> Graph:
    """Knowledge brings Meek's (1995) fourth rule into play: a -- b, c -> d -> b, a beside both."""
    shown = essential_graph(member, given)
    if not given:
        return shown
    adjacent, parents = shown.adjacent, shown.parents
    forced = {
        (a, b)
        for pair in shown.undirected
        for a, b in (pair, pair[::-1])
        for d in parents[b] & adjacent[a]
        if parents[d] & adjacent[a] - adjacent[b]
    }
    return _closed(member, heads(shown) | forced) if forced else shown


def _without_new_flags(member: Graph, arrows: Set[Pair]) -> Graph:
    """In an AMP graph, a -> b -- c would be a triplex that the class does not have."""
    shown = with_arrows(member, arrows)
    new = set(triplexes(shown)) - set(triplexes(member))
    onward = {(b, end) for a, b, c in new for end in (a, c) if end in member.children[b]}
    return _without_new_flags(member, arrows | onward) if onward else shown
