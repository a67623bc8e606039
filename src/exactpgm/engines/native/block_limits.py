"""The limits on blocks: the user's, or else ones that the size of the table sets."""

from exactpgm.graphs.arrangements import Limits
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.family_scores import kinds_of
from exactpgm.scores.local_scores import TableScore

# The most discrete and continuous columns that get no limit on blocks.
_UNRESTRICTED = 7, 9
# The nodes and the parents of a block, and the most discrete and continuous columns that get them.
_LADDER = ((4, 4, 7, 11), (3, 4, 8, 14), (3, 3, 13, 26), (2, 3, 30, 60), (2, 2, 200, 200))
# No wider table is proved, so these are limits for the local search.
_WIDE = 3, 3
_QUICK_COLUMNS = 60


def limits_for(source: TableScore, nodes: int | None, parents: int, parents_given: bool) -> Limits:
    """The limits of a search. A user who sets both `nodes` and `parents` gets just those."""
    most_nodes, block_parents = default_block(source)
    if nodes is not None and parents_given:
        block_parents = parents
    size = len(source.names)
    nodes = most_nodes if nodes is None else nodes
    return Limits(min(nodes, size), parents, min(block_parents, parents))


def default_block(source: TableScore) -> tuple[int, int]:
    """The most nodes and parents for which the blocks of a table of this size are soon listed."""
    kinds = kinds_of(source.data)
    discrete, continuous = kinds.count("discrete"), kinds.count("continuous")
    if discrete <= _UNRESTRICTED[0] and continuous <= _UNRESTRICTED[1]:
        return len(kinds), len(kinds)
    # More rows take longer to count, and make more blocks worth their parameters.
    weight = (max(source.data.rows, 1000) / 20_000) ** 0.1
    for nodes, parents, most_discrete, most_continuous in _LADDER:
        if discrete * weight <= most_discrete and continuous <= most_continuous:
            return nodes, parents
    return _WIDE


def is_slow(source: TableScore, limits: Limits) -> bool:
    """Whether listing every block can take more than a few seconds."""
    nodes, parents = default_block(source)
    is_wide = len(source.names) > _QUICK_COLUMNS
    return is_wide or limits.nodes > nodes or limits.block_parents > parents


def restrictions_of(limits: Limits, size: int) -> Restrictions:
    """The limits on blocks that narrow a search over so many variables."""
    restrictions: Restrictions = {}
    if limits.nodes < size:
        restrictions["max_block"] = limits.nodes
    if limits.nodes > 1 and limits.block_parents < min(limits.parents, size - 2):
        restrictions["max_block_parents"] = limits.block_parents
    return restrictions
