"""Builds the networks for one problem, as published or strengthened."""

from collections.abc import Iterable, Iterator

from exactpgm.budget import Budget
from exactpgm.engines.problem import Request, ScoreProblem
from exactpgm.engines.toulbar2.candidates import Candidates
from exactpgm.engines.toulbar2.clusters import ClusterBound, add_clusters, bound_by_clusters
from exactpgm.engines.toulbar2.incumbent import annealed_choices
from exactpgm.engines.toulbar2.knowledge import add_knowledge
from exactpgm.engines.toulbar2.model import add_acyclicity, add_parent_sets, exclude_class
from exactpgm.engines.toulbar2.network import Network
from exactpgm.graphs.graph import Graph
from exactpgm.scores.local_scores import LocalScores


class Formulation:
    """`dearest` is a cost that no graph exceeds."""

    def __init__(self, problem: ScoreProblem, request: Request, budget: Budget) -> None:
        assert isinstance(problem.source, LocalScores)
        self._rules, self._request, self._budget = problem.rules, request, budget
        cells = len(problem.source.scores) * len(problem.names)
        budget.require_memory(5 * cells, "toulbar2's model", "use --engine native")
        self.candidates = candidates = Candidates.of(problem.source, problem.rules)
        is_possible = candidates.covers_every_child()
        self.dearest = int(candidates.cost[candidates.starts[1:] - 1].sum()) if is_possible else -1
        self._strengthens = is_possible and not request.options.literal
        self._clusters: ClusterBound | None = None

    def first_choices(self) -> Iterator[list[int]]:
        """Feasible choices of rows, found without toulbar2."""
        if self._request.start and (rows := self.candidates.rows_in(self._request.start)):
            yield rows
        if self._strengthens and self._rules.is_local:
            yield from annealed_choices(self.candidates, self._budget)

    def find_clusters(self) -> int:
        """Strengthen the networks to come, and return a cost that no graph is below."""
        if not self._strengthens:
            return 0
        self._clusters = bound_by_clusters(self.candidates, self.dearest, self._budget)
        return self._clusters.bound

    def network(
        self, ceiling: int, excluded: Iterable[Graph] = ()
    ) -> tuple[Network, Candidates] | None:
        """A network of the DAGs that cost at most `ceiling`, and the sets that are its values.

        None means that there is plainly no such DAG.
        """
        candidates, clusters, options = self.candidates, self._clusters, self._request.options
        if clusters:
            candidates = candidates.keeping(clusters.reduced <= ceiling - clusters.bound)
        if ceiling < 0 or not candidates.covers_every_child():
            return None
        network = Network(ceiling + 1, self._budget)
        arrows = add_parent_sets(network, candidates, options.literal)
        # toulbar2 refuses ternary tables when the strict ordering rests on virtual consistency.
        binary = options.strict_ordering and options.consistency.startswith("vac")
        add_acyclicity(network, arrows, len(candidates.names), options.literal, binary)
        if clusters:
            add_clusters(network, candidates, clusters.duals)
        add_knowledge(network, arrows, self._rules)
        for graph in excluded:
            exclude_class(network, candidates, arrows, graph)
        return network, candidates
