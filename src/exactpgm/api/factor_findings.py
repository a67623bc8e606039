"""What a result says of hidden factors: those that it allows for, or those that it should."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from exactpgm.api.result import Result
from exactpgm.api.settings import why_no_factors
from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import LimitReached
from exactpgm.inference.allowance import allowance
from exactpgm.inference.associations import sign_of
from exactpgm.names import factor_names
from exactpgm.results.findings import HiddenFactor
from exactpgm.scores.posterior.score import Posterior

# A fifth of the whole run.
_SHARE_OF_THE_REST = 0.25


def with_factors(result: Result, seconds: float, budget: Budget) -> Result:
    """The run has taken `seconds` so far."""
    run = result.run
    score = run.problem.source if run and isinstance(run.problem, ScoreProblem) else None
    if not (run and isinstance(score, Posterior) and result.graph):
        return result
    statistics, notes = dict(result.statistics), result.notes
    if factors := score.encoding.factors:
        statistics["gain_of_factors"] = round(factors.gain, 2)
        notes += ("time ran out while looking for hidden factors",) * (not factors.is_finished)
        described = _described(score, result.graph.nodes)
        return replace(result, factors=described, statistics=statistics, notes=notes)
    adjacent = result.graph.adjacent
    # Such a cause leaves triangles, so a graph without any costs nothing here.
    is_tangled = any(adjacent[a] & adjacent[b] for a, _, b in result.graph.edges())
    is_asked = run.options.factors is None and not (
        budget.interrupted or score.encoding.is_wide or why_no_factors(score.data)
    )
    if is_tangled and is_asked:
        part = allowance(budget, seconds).share(most_seconds=_SHARE_OF_THE_REST * seconds)
        with suppress(LimitReached, MemoryError):
            statistics |= _suggestion(score, part)
    return replace(result, statistics=statistics)


def _suggestion(score: Posterior, budget: Budget) -> dict[str, Any]:
    from exactpgm.prepare.hidden_factors.conditioning import conditioned, is_clear
    from exactpgm.prepare.hidden_factors.search import FactorSearch

    for found in FactorSearch(score.encoding, budget).improvements():
        if is_clear(given := conditioned(score.encoding, found, budget)) and given.factors:
            touched = sorted({v for own in given.factors.strengths for v in own})
            return {"touched_by_hidden_factors": [score.names[v] for v in touched]}
    return {}


def _described(score: Posterior, nodes: tuple[str, ...]) -> tuple[HiddenFactor, ...]:
    """Each factor is turned so that its strongest column with a sign rises with it."""
    encoding = score.encoding
    assert encoding.factors
    data, found = score.data, []

    def sign(v: int) -> int:
        if not isinstance(data, Table) or encoding.widths[v] > 1:
            return int(encoding.widths[v] == 1)
        return sign_of(data.columns[v], encoding.values, encoding.starts[v])

    names = factor_names(nodes, encoding.factor_count)
    for name, own in zip(names, encoding.factors.strengths, strict=True):
        ranked = sorted(own, key=lambda v: -abs(own[v]))
        signs = [sign(v) * (1 if own[v] > 0 else -1) for v in ranked]
        turn = next(filter(None, signs), 1)
        columns = tuple(score.names[v] for v in ranked)
        strengths = tuple(round(abs(own[v]), 6) for v in ranked)
        found.append(HiddenFactor(name, columns, strengths, tuple(turn * each for each in signs)))
    return tuple(found)
