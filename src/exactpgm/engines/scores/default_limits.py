"""The limits of a proof where the user gave none. The size of the table sets them."""

import numpy as np

from exactpgm.engines.problem import ScoreProblem
from exactpgm.engines.scores.effort import Effort
from exactpgm.knowledge.constraints import AtMost
from exactpgm.knowledge.rules import BACKWARD, FORWARD
from exactpgm.scores.listing import parent_sets
from exactpgm.scores.table_score import TableScore


def given_parents(problem: ScoreProblem) -> int | None:
    """The user's limit on the parents of every node."""
    limits = (c for c in problem.knowledge if isinstance(c, AtMost) and c.node is None)
    return min((c.limit for c in limits if c.relatives == "parents"), default=None)


def default_parents(problem: ScoreProblem, least: int) -> int | None:
    """It is `least` or more, and leaves room for the required edges."""
    if given_parents(problem) is not None:
        return None
    if (limit := parent_sets.default_max_parents(problem.table)) is None:
        return None
    states = problem.rules.states
    # Required edges with no direction fit if they point away from the nodes that have the most.
    either_way = states == FORWARD | BACKWARD
    rank = np.argsort(np.argsort(either_way.sum(axis=1), kind="stable"))
    required = (states == BACKWARD) | (either_way & (rank > rank[:, None]))
    limit = max(limit, least, int(required.sum(axis=1).max()))
    return limit if limit < problem.rules.max_parents.max() else None


def is_listable(source: TableScore, limit: int, effort: Effort) -> bool:
    """Whether a list within this limit on parents is a likelier way to a proof than generation."""
    subsets = parent_sets.enumeration_work(source, len(source.names), limit)
    # Curves are fitted for each member of a subset, at about the cost of a subset.
    return subsets * (1 + source.is_curved * (limit + 1)) <= effort.subsets_to_list


def default_block(source: TableScore, effort: Effort) -> tuple[int, int]:
    """The most nodes and parents for which the blocks of a table of this size are soon listed."""
    size, discrete = len(source.names), len(source.counted)
    continuous = size - discrete
    most_discrete, most_continuous = effort.columns_for_any_block
    if discrete <= most_discrete and continuous <= most_continuous:
        return size, size
    # More rows take longer to count, and make more blocks worth their parameters.
    weight = (max(source.data.rows, 1000) / 20_000) ** 0.1
    for nodes, parents, most_discrete, most_continuous in effort.block_ladder:
        if discrete * weight <= most_discrete and continuous <= most_continuous:
            return nodes, parents
    return 1, 0
