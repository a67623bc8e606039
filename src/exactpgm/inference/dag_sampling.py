"""The posterior probability of each arrow, by Markov chains over DAGs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _sampling
from exactpgm.budget import Budget
from exactpgm.engines.scores.order_search import states_for_search
from exactpgm.errors import LimitReached
from exactpgm.knowledge.rules import Rules
from exactpgm.results.edge_probabilities import Convergence
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.table_score import TableScore, terms_by_child

# If the chains fall into two rival graphs at random, all agree once in 128 times.
_FEWEST_CHAINS = 8
# Sampling ends once no standard error is larger, so that the largest error is about 0.01.
_WANTED_ERROR = 0.004
# Without a time limit it also ends after this work, which is roughly in nanoseconds.
_MOST_WORK = 1e11
# Each chain's run is in this many batches, and up to twice as many.
_BATCHES, _FIRST_SWEEPS = 4, 32
# Chains that have mixed differ this much more than their batches imply on few arrows in 100.
_DISAGREEMENT = 2.0
_WARM_UP_SHARE, _MOST_CACHED = 0.5, 1e9
# The bytes in which a chain keeps one variable's past families: about 300 of them.
_HISTORY = 40_000

Families = Sequence[tuple[int, Sequence[int], float]]


class Sampled(NamedTuple):
    """Rows are parents and columns children. A pair has the largest of its three errors."""

    arrows: NDArray[np.float64]
    errors: NDArray[np.float64]
    convergence: Convergence


def sampled_probabilities(
    source: LocalScores | TableScore,
    rules: Rules,
    start: Sequence[Sequence[int]],
    promising: Families,
    is_timed: bool,
    budget: Budget,
) -> Sampled:
    """`start` has the parents in a good DAG that obeys the rules."""
    size, threads = len(source.names), budget.threads
    chains = math.ceil(_FEWEST_CHAINS / threads) * threads
    counted = 4 * (3 * _BATCHES + 1) * chains * size**2
    working = source.working_memory(chains) if isinstance(source, TableScore) else 0
    working += _HISTORY * chains * size
    listed = 100 * len(source.scores) if isinstance(source, LocalScores) else 0
    budget.require_memory(counted + working + listed, "sampling", "leave columns out")
    cached = min(_MOST_CACHED, (budget.room() - counted - working - listed) / 2) / chains

    budget.report("warming up the chains")
    sampler = _sampler(source, rules, promising, budget)
    seeds = np.random.SeedSequence(budget.seed).generate_state(chains, np.uint64).tolist()
    warming, is_warm = budget.share(_WARM_UP_SHARE), True
    for first in range(0, chains, threads):
        part = warming.share(threads / (chains - first))
        own = seeds[first : first + threads]
        is_warm &= sampler.add_chains(start, own, cached, lambda *_, part=part: part.spent())

    batches: list[NDArray[np.uint32]] = []
    sweeps, found = _FIRST_SWEEPS, None
    sampler.learn_moves(seeds[0])
    while True:
        counts = np.zeros((chains, size, size), np.uint32)
        work = sampler.run(sweeps, counts, threads, lambda *_: budget.spent())
        if work is None:
            break
        batches.append(counts)
        if len(batches) == 2 * _BATCHES:
            batches = [one + other for one, other in zip(batches[::2], batches[1::2], strict=True)]
            sweeps *= 2
            # Ever more seldom, so that the chains still converge to the posterior.
            sampler.learn_moves(sweeps)
        found = _estimated(batches, sweeps, is_warm and len(batches) >= _BATCHES)
        error = found.convergence.largest_error
        budget.report(f"sampling, with errors up to {error:.3f}")
        is_precise = len(batches) >= _BATCHES and error <= _WANTED_ERROR
        if is_precise or budget.spent() or (work > _MOST_WORK and not is_timed):
            break
    if found is None:
        budget.check()
        raise LimitReached("there was no time to draw a sample; raise --time-limit")
    return found


def _sampler(
    source: LocalScores | TableScore, rules: Rules, promising: Families, budget: Budget
) -> _sampling.Sampler:
    terms = []
    if isinstance(source, TableScore):
        terms = terms_by_child(source)
        rules = replace(rules, states=states_for_search(source, rules))
    sampler = _sampling.Sampler(terms, rules)
    for child, parents, _ in promising:
        sampler.suggest(child, parents)
    if isinstance(source, LocalScores):
        for child, rows in enumerate(map(source.rows, range(len(source.names)))):
            budget.check()
            sampler.list(child, source.parents[rows], source.scores[rows])
    return sampler


def _estimated(batches: Sequence[NDArray[np.uint32]], sweeps: int, is_judged: bool) -> Sampled:
    """An error is by batch means, or by the means of whole chains where those disagree.

    A chain that is stuck apart from the others so keeps the errors large, however long it runs.
    """
    chains, size, _ = batches[0].shape
    seen = sum(batch.any(axis=0) for batch in batches) > 0
    a, b = np.nonzero(np.triu(seen | np.transpose(seen)))
    forward, backward = (
        np.array([batch[:, u, v] for batch in batches]) / sweeps for u, v in ((a, b), (b, a))
    )
    shares = np.array([forward, backward, forward + backward])
    by_batch = shares.var(axis=(1, 2), ddof=1) / (len(batches) * chains)
    by_chain = shares.mean(axis=1).var(axis=1, ddof=1) / chains
    draws = len(batches) * chains * sweeps
    # What was never seen may still have about this probability.
    arrows, errors = np.zeros((size, size)), np.full((size, size), 1 / draws)
    arrows[a, b], arrows[b, a] = forward.mean(axis=(0, 1)), backward.mean(axis=(0, 1))
    variances = np.where(by_chain > _DISAGREEMENT * by_batch, by_chain, by_batch).max(axis=0)
    errors[a, b] = errors[b, a] = np.sqrt(variances).clip(1 / draws)
    return Sampled(arrows, errors, Convergence.of(chains, draws, float(errors.max()), is_judged))
