"""The dependences that a graph denies, and that the data show most strongly.

Partial correlations, of lines and of curves, pick out the pairs. The posterior score then judges
each, since it allows for skew, missing values and interactions that would pass for a dependence.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.limits import is_wide
from exactpgm.data.table import Data, Table
from exactpgm.engines.problem import Problem, ScoreProblem
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.associations import Associations
from exactpgm.inference.curved_dependences import Bends
from exactpgm.inference.pair_tests import separator
from exactpgm.knowledge.rules import ANY_EDGE
from exactpgm.models.registry import model_named
from exactpgm.prepare.entering import for_score
from exactpgm.prepare.prepared import Prepared
from exactpgm.results.findings import Dependence
from exactpgm.scores.options import EvidenceOptions
from exactpgm.scores.posterior.encoding import parameter_penalty
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.registry import DEFAULT_SCORE
from exactpgm.scores.table_score import TableScore

# A strong dependence has log odds of at least this, and a partial correlation of at least that.
STRONG_GAIN, STRONG_CORRELATION = 10.0, 0.1
# Each of these suspects is judged by a score of its own.
_MOST_CURVED = 3


def missed_dependences(
    graph: Graph,
    problem: Problem,
    data: Data,
    associations: Associations,
    budget: Budget,
    most: int,
    only_strong: bool,
) -> list[Dependence]:
    """The strongest first. The graph is on the data's variables."""
    if data.rows < DEFAULT_SCORE.fewest_rows or (
        isinstance(data, Table) and is_wide(len(data.names))
    ):
        return []
    least = STRONG_GAIN if only_strong else -math.inf
    suspects = sorted(_suspects(graph, problem, data, associations, budget, most, least))
    tried: list[tuple[Bends | None, int, str, int]] = [(None, *own[1:]) for own in suspects[:most]]
    # A curve of residuals says nothing of the values, whose curves the score has tried.
    is_observed = isinstance(data, Table) and not (data.design and data.design.is_adjusted)
    source = problem.source if isinstance(problem, ScoreProblem) else None
    is_observed &= not (isinstance(source, Posterior) and source.encoding.factor_count)
    if is_observed and isinstance(data, Table) and not all(own.levels for own in data.columns):
        bends = Bends(data, associations, budget)
        suspects = sorted(bends.suspects(graph, model_named(problem.model)))
        tried += [(bends, *own[1:]) for own in suspects[:_MOST_CURVED]]
    found: dict[tuple[int, ...], Dependence] = {}
    penalty = parameter_penalty(data.rows)
    for curves, a, mark, b in tried:
        given = separator(graph, problem.model, graph.nodes[a], mark, graph.nodes[b])
        others, pair = [graph.index[name] for name in given], tuple(sorted((a, b)))
        if curves:
            strength, sign = curves.strength(a, b, others), 0
        else:
            [(strength, sign)] = associations.within([a, b, *others], [(a, b)])
        # The log-likelihood that this correlation is worth must at least pay for one parameter.
        is_faint = -data.rows / 2 * math.log1p(-(min(strength, 0.999) ** 2)) < least + penalty
        if only_strong and (strength < STRONG_CORRELATION or (curves and is_faint)):
            continue
        gain = _gain(problem, data, a, b, others, bool(curves), budget)
        to_beat = found[pair].gain + STRONG_GAIN if pair in found else least
        if math.isfinite(gain) and gain >= to_beat:
            forbidden = bool(problem.knowledge) and not problem.rules.states[a, b] & ANY_EDGE
            figures = round(strength, 6), sign, round(gain, 6)
            x, y = (graph.nodes[v] for v in pair)
            found[pair] = Dependence(x, y, given, *figures, forbidden)
    return sorted(found.values(), key=lambda each: -each.gain)[:most]


def _suspects(
    graph: Graph,
    problem: Problem,
    data: Data,
    associations: Associations,
    budget: Budget,
    most: int,
    least: float,
) -> Iterator[tuple[float, int, str, int]]:
    """Pairs without an edge, as (the log-likelihood lost, a, the edge that they could have, b)."""
    model, size, index = model_named(problem.model), len(graph.nodes), graph.index
    widths = np.array([len(own) for own in associations.features])
    owner = np.empty(widths.sum(), np.intp)
    for v, own in enumerate(associations.features):
        owner[own.start : own.stop] = v
    # The graph says nothing of how the variables that a design conditions on are related.
    fixed = set(data.given if isinstance(data, Table) else ())
    earlier = np.array([name in fixed for name in graph.nodes])

    def gains_given(a: str, mark: str, b: str) -> NDArray[np.float64]:
        given = [index[name] for name in separator(graph, model.name, a, mark, b)]
        shares = np.bincount(owner, associations.shares(index[b], given), size)
        gains = -data.rows / 2 * np.log1p(-shares.clip(max=1 - 1e-9))
        return np.asarray(gains - parameter_penalty(data.rows) * widths * widths[index[b]])

    if model.is_ancestral:
        # No one set separates a node from all the earlier ones.
        for x, y in combinations(graph.nodes, 2):
            budget.check()
            if y not in graph.adjacent[x] and (gain := gains_given(x, "->", y)[index[x]]) > least:
                yield -gain, index[x], "->", index[y]
        return
    for piece in components(graph):
        beside = np.zeros(size, bool)
        for node in () if piece[0] in fixed else piece:
            budget.check()
            b = index[node]
            for mark, open_to in (("->", earlier), (model.symmetric, beside)):
                if not open_to.any():
                    continue
                gains = gains_given(node, mark, node)
                gains[[index[name] for name in graph.adjacent[node]]] = -math.inf
                places = np.flatnonzero(open_to & (gains > least))
                for a in places[np.argsort(-gains[places], kind="stable")[:most]].tolist():
                    yield -gains[a], a, mark, b
            beside[b] = True
        earlier |= beside


def _gain(
    problem: Problem,
    data: Data,
    a: int,
    b: int,
    given: Sequence[int],
    is_curved: bool,
    budget: Budget,
) -> float:
    """What b's family gains by a under the posterior score or, by a curve, either's by the other.

    The table's own score may have been offered no curve for this pair.
    """
    score: TableScore
    if (
        isinstance(problem, ScoreProblem)
        and isinstance(problem.source, Posterior)
        and not is_curved
    ):
        score = problem.source
    else:
        kept = sorted([a, b, *given])
        options = EvidenceOptions()
        prepared = Prepared.of(data.select(kept), options, DEFAULT_SCORE, budget)
        score = for_score(prepared, DEFAULT_SCORE, options, budget).score
        a, b, *given = map(kept.index, (a, b, *given))
    return max(
        score.family(head, sorted([tail, *given])) - score.family(head, sorted(given))
        for tail, head in [(a, b), (b, a)][: 1 + is_curved]
    )
