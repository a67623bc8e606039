"""The maximum likelihood and the score of any LWF chain graph or DAG."""

import math

from exactpgm.budget import Budget
from exactpgm.data.table import Data, Table
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block, blocks
from exactpgm.graphs.graph import Graph
from exactpgm.models.lwf import equivalent_dag
from exactpgm.scores.family_scores import (
    family_score,
    kinds_of,
    parameter_price,
)
from exactpgm.scores.gaussian_blocks import fit_gaussian, gaussian_dimension
from exactpgm.scores.local_scores import TableScore
from exactpgm.scores.log_linear import fit_log_linear, log_linear_dimension


def chain_graph_score(source: TableScore, graph: Graph, budget: Budget | None = None) -> float:
    """The log score of a graph on the source's variables, or -inf if the score rules it out.

    Raises InputError for a graph that has a model which cannot be fitted here.
    """
    found = blocks_of(source.data, graph)
    if found is None:
        return -math.inf
    return math.fsum(block_score(source, block, budget or Budget()) for block in found)


def block_score(source: TableScore, block: Block, budget: Budget) -> float:
    """The log score of one factor."""
    if len(block.nodes) == 1:
        return family_score(source, block.nodes[0], block.parents)
    if source.score not in ("bic", "aic"):
        raise InputError(f"{source.score} scores only graphs that are equivalent to a DAG")
    log_likelihood, dimension = _block_likelihood(source.data, block, budget)
    return log_likelihood - parameter_price(source) * dimension


def blocks_of(data: Data, graph: Graph) -> list[Block] | None:
    """The factors, or None if a discrete variable would need a continuous parent."""
    discrete = {v for v, kind in enumerate(kinds_of(data)) if kind == "discrete"}
    index = graph.index
    if any(index[b] in discrete and index[a] not in discrete for a, b in graph.directed):
        return None
    found = blocks(graph, discrete)
    for block in found:
        variables = {*block.nodes, *block.parents}
        is_mixed = not (variables <= discrete or variables.isdisjoint(discrete))
        if is_mixed and (len(block.nodes) > 1 or block.nodes[0] in discrete):
            if equivalent_dag(graph):
                return None
            names = ", ".join(repr(data.names[v]) for v in sorted(variables))
            raise InputError(
                f"the graph needs a joint fit of {names}, and that is made only among variables "
                "of one kind, all discrete or all continuous"
            )
    return found


def _block_likelihood(data: Data, block: Block, budget: Budget) -> tuple[float, float]:
    if isinstance(data, Table) and data.columns[block.nodes[0]].kind == "discrete":
        return fit_log_linear(data, block, budget).log_likelihood, log_linear_dimension(data, block)
    fitted = fit_gaussian(data, block, budget)
    return fitted.log_likelihood if fitted else -math.inf, gaussian_dimension(block)
