"""The posterior probability of each arrow, summed over all DAGs. cpp/sums has the method."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm import _sums
from exactpgm.budget import Budget
from exactpgm.errors import InputError, KnowledgeError, LimitReached
from exactpgm.knowledge.rules import Rules
from exactpgm.scores.local_scores import LocalScores, obeying
from exactpgm.scores.table_score import TableScore

MOST_VARIABLES = 22
# Each thread keeps a sum for every set of variables.
_MOST_THREADS = 16
_BYTES_A_SUM, _BYTES_A_LISTED_SET = 26, 48
_INSTEAD = "use --method sample"


def arrow_probabilities(
    source: LocalScores | TableScore, rules: Rules, budget: Budget
) -> NDArray[np.float64]:
    """Rows are parents and columns children. Each feasible DAG weighs exp(its score)."""
    size, threads = len(source.names), min(budget.threads, _MOST_THREADS)
    if reason := why_not_summable(size, rules):
        raise InputError(f"the exact sum {reason}; {_INSTEAD}")
    if size == 0:
        return np.zeros((0, 0))
    needed = (_BYTES_A_SUM * size << size - 1) + (8 * threads << size)
    if isinstance(source, TableScore):
        sets = sum(math.comb(size - 1, k) for most in rules.max_parents for k in range(most + 1))
        needed += _BYTES_A_LISTED_SET * sets
    budget.require_memory(needed, "the sum over all DAGs", f"leave columns out, or {_INSTEAD}")
    listed = _all_sets(source, rules, budget) if isinstance(source, TableScore) else source
    budget.report("summing over all DAGs")
    scores = np.where(obeying(rules, listed.children(), listed.parents), listed.scores, -math.inf)
    found = _sums.arrow_probabilities(
        listed.starts, listed.parents, scores, threads, lambda *_: budget.spent()
    )
    if found is None:
        budget.check()
        raise KnowledgeError("no DAG obeys the knowledge and has a score for every family")
    return np.reshape(found, (size, size)).T.clip(0, 1)


def why_not_summable(size: int, rules: Rules) -> str | None:
    if size > MOST_VARIABLES:
        return f"reaches {MOST_VARIABLES} variables, and there are {size}"
    if not rules.is_local:
        return "obeys only required arrows, forbidden edges, tiers and limits on parents"
    return None


def _all_sets(source: TableScore, rules: Rules, budget: Budget) -> LocalScores:
    """A set that a subset beats is in no best DAG, but it counts in the sum."""
    from exactpgm.scores.listing.parent_sets import list_parent_sets

    listed = list_parent_sets(source, rules, budget, margin=math.inf)
    if not listed.finished:
        budget.check()
        raise LimitReached(
            f"the parent sets are too many to score; set --max-parents, or {_INSTEAD}"
        )
    return listed
