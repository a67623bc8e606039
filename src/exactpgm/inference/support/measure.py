"""The support for each direction of a class, from 0 to 1."""

import math
from collections.abc import Mapping, Set
from typing import NamedTuple

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.engines.problem import ScoreProblem
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.graphs.structure import heads
from exactpgm.inference.associations import Associations
from exactpgm.inference.support.balance import balances
from exactpgm.inference.support.dependences import Dependences
from exactpgm.inference.support.fit import OVERDISPERSION, PRIOR_CHANCE, chance_of_exact_fit
from exactpgm.inference.support.separations import Separations
from exactpgm.inference.support.witnesses import Witnesses
from exactpgm.models.equivalence import cut_arrows
from exactpgm.models.registry import model_named
from exactpgm.results.findings import DOUBTFUL_GAIN
from exactpgm.results.learnt import Learnt
from exactpgm.scores.posterior.score import Posterior
from exactpgm.scores.table_score import TableScore

# On simulated tables, arrows with log odds over 5 are right 98 times in 100. This makes them firm.
_LOG_ODDS_SCALE = 7.0
_FIRM_LOG_ODDS = _LOG_ODDS_SCALE * math.log(2)
# A margin cannot pass the cost of an edge or two. Half as much again as is firm is right 99 in 100.
_STEEPNESS = 4
# A logistic regression of being right on the balance, over the real tables used for tuning.
_INTERCEPT, _SLOPE = 0.2, 1.75
# What a head without any witness loses of those log odds.
_UNWITNESSED = 0.5
# No score charges an edge nearly this much log-likelihood beyond its parameters.
_BEYOND_DOUBT = 100.0
# Only the knowledge is certain.
_MOST = 0.99


class Support(NamedTuple):
    """For (a, b): for the head at b, and in an ancestral graph for the tail at a."""

    heads: Mapping[Pair, float]
    tails: Mapping[Pair, float]


def measured(
    result: Learnt, shown: Graph, given: Set[Pair], associations: Associations, budget: Budget
) -> Support:
    """`shown` is the class of the result, as the heads that are `given` narrow it."""
    assert result.run and result.run.data and result.run.problem and result.graph
    data, problem = result.run.data, result.run.problem
    source = problem.source if isinstance(problem, ScoreProblem) else None
    columns = data.columns if isinstance(data, Table) else ()
    set_rows = {own.name: own.set_rows for own in columns if own.set_rows is not None}
    score = source if isinstance(source, Posterior) else None
    # Clusters and sampling weights make the rows count as fewer.
    rows = score.encoding.rows if score else data.rows
    tests = Dependences(problem.names, rows, associations, set_rows, score)
    graph = result.graph.with_nodes(problem.names)
    dags = result.dag_class and result.dag_class.with_nodes(problem.names)
    separations = Separations(graph, result.model, dags, tests.communality)
    witnesses = Witnesses(separations, tests, budget)

    wanted = heads(shown) - given
    by_experiment = {
        pair: _gain_by_experiment(*pair, separations.graph, tests)
        for pair in wanted.intersection(cut_arrows(graph, result.interventions))
    }
    known = by_experiment | dict.fromkeys(given, math.inf)
    log_odds = witnesses.for_heads(heads(shown) | heads(dags or shown), known)
    arrows = shown.directed if model_named(result.model).is_ancestral else ()
    of_tails = {pair: witnesses.for_tail(*pair, log_odds) for pair in arrows}
    if score and isinstance(problem, ScoreProblem) and "<->" in model_named(result.model).edges:
        from exactpgm.inference.support.margins import margins

        found = margins(problem, graph, heads(shown), budget)
        for own, by_score in ((log_odds, found.heads), (of_tails, found.tails)):
            for pair in own.keys() & by_score.keys():
                own[pair] = min(own[pair], _FIRM_LOG_ODDS * by_score[pair] ** _STEEPNESS)
    fixed = set(data.given if isinstance(data, Table) else ())
    if score and score.encoding.factor_count:
        # Factors are fitted to make the independences hold, and taking them out fakes colliders.
        exact, balance = PRIOR_CHANCE, {}
    else:
        exact = chance_of_exact_fit(separations, tests, fixed, budget)
        # Where the fit is surely exact, the balance could not move the support's second digit.
        balance = balances(wanted, witnesses, tests, budget) if exact < 0.999 else {}

    def gain(a: str, b: str) -> float:
        if not isinstance(source, TableScore) or witnesses.for_edge(a, b) > _BEYOND_DOUBT:
            return math.inf
        # In the result's own graph, as the summary gives it.
        rest = sorted(graph.index[v] for v in graph.parents[b] | graph.neighbours[b] if v != a)
        with_a = source.family(graph.index[b], sorted([*rest, graph.index[a]]))
        return with_a - source.family(graph.index[b], rest)

    def for_head(pair: Pair) -> float:
        if_rough = _if_rough(balance.get(pair, 0), log_odds[pair])
        observed = exact * _if_exact(log_odds[pair]) + (1 - exact) * if_rough
        if pair in by_experiment:
            observed = max(observed, _if_exact(by_experiment[pair] / OVERDISPERSION))
        # An arrow also says that the edge is there.
        own = max(gain(*pair), 0)
        observed /= 1 + math.exp(-own)
        return min(observed, _if_exact(own)) if own < DOUBTFUL_GAIN else observed

    # A tail says that an independence is exact, so a rough fit gives it no support.
    tails = {pair: exact * _if_exact(own) for pair, own in of_tails.items()}
    return Support({pair: round(min(for_head(pair), _MOST), 2) for pair in wanted}, tails)


def _if_exact(log_odds: float) -> float:
    return 1 - math.exp(-log_odds / _LOG_ODDS_SCALE) / 2


def _if_rough(balance: float, log_odds: float) -> float:
    return 1 / (1 + math.exp(_UNWITNESSED * math.exp(-log_odds) - _INTERCEPT - _SLOPE * balance))


def _gain_by_experiment(a: str, b: str, graph: Graph, tests: Dependences) -> float:
    """The two depend on each other where a was set, and not where b was."""
    given = graph.parents[a] | graph.parents[b]
    return max(tests.linear(a, b, given).excess - tests.linear(b, a, given).excess, 0)
