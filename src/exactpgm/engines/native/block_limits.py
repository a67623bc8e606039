"""The limits on blocks: the user's, or else ones that the size of the table sets."""

from exactpgm.graphs.arrangements import Limits
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.scores.table_score import TableScore

# The most discrete and continuous columns that get no limit on blocks.
_UNRESTRICTED = 7, 9
# The nodes and the parents of a block, and the most discrete and continuous columns that get them.
_LADDER = ((4, 4, 7, 11), (3, 4, 8, 14), (3, 3, 13, 26), (2, 3, 30, 60), (2, 2, 200, 200))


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
    size, discrete = len(source.names), len(source.counted)
    continuous = size - discrete
    if discrete <= _UNRESTRICTED[0] and continuous <= _UNRESTRICTED[1]:
        return size, size
    # More rows take longer to count, and make more blocks worth their parameters.
    weight = (max(source.data.rows, 1000) / 20_000) ** 0.1
    for nodes, parents, most_discrete, most_continuous in _LADDER:
        if discrete * weight <= most_discrete and continuous <= most_continuous:
            return nodes, parents
    return 1, 0


def restrictions_of(limits: Limits, size: int) -> Restrictions:
    """The limits on blocks that narrow a search over so many variables."""
    restrictions: Restrictions = {}
    if limits.nodes < size:
        restrictions["max_block"] = limits.nodes
    if limits.nodes > 1 and limits.block_parents < min(limits.parents, size - 2):
        restrictions["max_block_parents"] = limits.block_parents
    return restrictions
