"""An input's nodes, the knowledge about them, and how a user's graph fits them."""

from collections.abc import Collection, Iterable
from typing import get_args

from exactpgm.data.table import Table
from exactpgm.engines.conflicts import require_consistent_ancestry
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.io.knowledge.gathering import gather_knowledge
from exactpgm.io.sources import Input
from exactpgm.knowledge.constraints import DESIGN, AtMost, Knowledge, Relatives, Tiers
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.models.model import ModelName
from exactpgm.models.validity import require_valid
from exactpgm.names import in_order, require_known
from exactpgm.options import Options


def nodes_of(evidence: Input) -> tuple[str, ...]:
    """The variables, and the columns that are constant."""
    constant = evidence.constant if isinstance(evidence, Table) else ()
    return in_order([*evidence.names, *(column.name for column in constant)])


def knowledge_of(evidence: Input, options: Options, model: ModelName) -> Knowledge:
    nodes = nodes_of(evidence)
    stated = (*gather_knowledge(options, nodes, options.encoding), *_from_design(evidence, model))
    knowledge = without_isolated(stated, set(nodes).difference(evidence.names))
    require_consistent_ancestry(knowledge, evidence.names, model)
    return knowledge


def is_in_knowledge(name: str, names: Collection[str], options: Options) -> bool:
    """Whether the knowledge cannot be read without this one of the columns."""
    try:
        gather_knowledge(options, set(names) - {name}, options.encoding)
    except InputError:
        return True
    return False


def searched_part(graph: Graph, evidence: Input, model: ModelName, where: str) -> Graph:
    """A user's graph on the variables of the problem, or the reason that it does not fit."""
    nodes = nodes_of(evidence)
    for node in graph.nodes:
        require_known(node, nodes, where)
    require_nodes(graph, evidence.names, where)
    for node in graph.nodes:
        if graph.adjacent[node] and node not in evidence.names:
            raise InputError(f"{where} has an edge at {node!r}, whose column is constant")
    require_valid(graph, model, where)
    return graph.with_nodes(evidence.names)


def require_nodes(graph: Graph, names: Iterable[str], where: str = "the graph") -> None:
    for name in names:
        if name not in graph.index:
            raise InputError(f"{where} lacks the variable {name!r}")


def _from_design(evidence: Input, model: ModelName) -> Knowledge:
    """Earlier values and the traits of subjects are conditioned on, so they are parents only."""
    given = evidence.given if isinstance(evidence, Table) else ()
    if not given:
        return ()
    tiers = Tiers((given, in_order(set(evidence.names).difference(given))), source=DESIGN)
    kinds = [kind for kind in get_args(Relatives) if kind == "parents" or model != "dag"]
    return tiers, *(AtMost(0, kind, name, source=DESIGN) for name in given for kind in kinds)
