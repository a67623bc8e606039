"""The fitted distribution of a graph with bidirected edges."""

from collections.abc import Iterator

from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.table import Data, Table, sampling_of
from exactpgm.graphs.blocks import Block
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import gathered, linked_blocks
from exactpgm.inference.factors.choice import Forms
from exactpgm.inference.factors.districts import Districts, fit_districts
from exactpgm.inference.factors.factor import levels_of
from exactpgm.inference.fitting import Distribution, Fitter
from exactpgm.models.mag import covering_dag


class AncestralFitter(Fitter):
    """A block of measurements is fitted as it is drawn. Any other has the families of a DAG that
    has no independence which the graph lacks, and so do the tables that fill in missing values.
    """

    def __init__(self, data: Data, graph: Graph, budget: Budget, forms: Forms = "straight") -> None:
        super().__init__(data, covering_dag(graph), budget, forms)
        self._drawn = graph

    def fit(self, forms: Forms | None = None) -> Distribution:
        graph, joint = self._drawn, list(self._districts())
        taken = {v for own in joint for v in own.block.nodes}
        factors = [own for own in super().fit(forms).factors if own.block.nodes[0] not in taken]
        before = gathered(graph)
        return self.distribution(
            sorted(
                [*factors, *joint],
                key=lambda own: before[graph.nodes[own.block.nodes[0]]].bit_count(),
            )
        )

    def notes(self, fitted: Distribution) -> Iterator[str]:
        joint = {v for own in fitted.factors if isinstance(own, Districts) for v in own.block.nodes}
        blocks = linked_blocks(self._drawn)
        if names := [v for own, _ in blocks for v in own if self._drawn.index[v] not in joint]:
            yield (
                "Correlated errors are fitted only among unweighted measurements. So each of "
                f"{listed(names)} is regressed also on those before it that share its hidden "
                "causes, and on their parents. Those slopes predict, and are no effects."
            )

    def _districts(self) -> Iterator[Districts]:
        graph, data = self._drawn, self.data
        for nodes, parents in linked_blocks(graph):
            own, given = (tuple(sorted(map(graph.index.__getitem__, s))) for s in (nodes, parents))
            block = Block(own, given, (tuple(sorted(own + given)),))
            if sampling_of(data).weights is None and not any(
                levels_of(data, v) for v in own + given
            ):
                edges = Graph.from_edges(
                    [*nodes, *parents], (e for e in graph.edges() if e[2] in nodes)
                )
                rows = self.table_for(block) if isinstance(data, Table) else data
                yield from filter(None, [fit_districts(rows, block, edges)])
