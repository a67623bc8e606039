"""A random chain graph with a table drawn from it."""

from string import ascii_lowercase
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactpgm.api.interface import public
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.simulate import (
    random_chain_graph,
    random_dag_with_hidden,
    sample_discrete,
    sample_gaussian,
)
from exactpgm.models.mag import margin

if TYPE_CHECKING:
    import pandas as pd

_MOST_NODES, _MOST_NODES_WITH_HIDDEN, _MOST_CELLS = 2000, 200, 10**8


class Simulation(NamedTuple):
    data: "pd.DataFrame"
    graph: Graph


@public
def simulate(
    nodes: int,
    *,
    rows: int = 500,
    degree: float = 2,
    levels: int | None = None,
    hidden: int = 0,
    seed: int = 0,
) -> Simulation:
    """Draw an LWF chain graph with `degree` edges at a node on average, and a table from it.

    Parameters
    ----------
    nodes, rows : int
    degree : float
    levels : int, optional
        The number of unordered categories in each column. By default the columns are Gaussian.
    hidden : int
        If not 0, the table comes from a DAG with this many more variables, which are left out.
        Each is a cause of two or three others. The graph is then a maximal ancestral graph.
    seed : int

    Examples
    --------
    >>> data, graph = exactpgm.simulate(4, rows=100, levels=3)
    >>> data.shape, graph.nodes
    ((100, 4), ('x1', 'x2', 'x3', 'x4'))
    """
    _require_within("nodes", nodes, 1, _MOST_NODES_WITH_HIDDEN if hidden else _MOST_NODES)
    _require_within("hidden", hidden, 0, nodes)
    if levels is not None:
        _require_within("levels", levels, 2, len(ascii_lowercase))
    _require_within("rows", rows, 1, _MOST_CELLS // (nodes + hidden) // (levels or 1))
    for name, value in (("degree", degree), ("seed", seed)):
        if not value >= 0:
            raise InputError(f"--{name} must be 0 or more")
    rng = np.random.default_rng(seed)
    if not hidden:
        graph = random_chain_graph(nodes, degree, rng)
        return Simulation(_table(graph, rows, levels, rng), graph)
    dag, unseen = random_dag_with_hidden(nodes, hidden, degree, rng)
    return Simulation(_table(dag, rows, levels, rng).drop(columns=unseen), margin(dag, unseen))


def _table(graph: Graph, rows: int, levels: int | None, rng: np.random.Generator) -> "pd.DataFrame":
    import pandas as pd

    if levels is None:
        return pd.DataFrame(sample_gaussian(graph, rows, rng), columns=list(graph.nodes))
    labels = pd.Index(list(ascii_lowercase[:levels]))
    columns = (
        pd.Categorical.from_codes(c, labels) for c in sample_discrete(graph, rows, levels, rng).T
    )
    return pd.DataFrame(dict(zip(graph.nodes, columns, strict=True)))


def _require_within(name: str, value: int, least: int, most: int) -> None:
    if value not in range(least, most + 1):
        raise InputError(f"--{name} must be from {least} to {most}")
