"""Knowledge about variables that stay out of the search, because their column is constant."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from exactpgm.errors import KnowledgeError
from exactpgm.knowledge.constraints import (
    Ancestor,
    Constraint,
    Edge,
    Knowledge,
    OnlyEdges,
    Separation,
    Tiers,
)


def without_isolated(knowledge: Knowledge, isolated: Collection[str]) -> Knowledge:
    """What the knowledge asks of the other variables, given that these have no edges."""

    def others(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in isolated)

    kept: list[Constraint] = []
    for constraint in knowledge:
        mentioned = [name for name in constraint.variables() if name in isolated]
        match constraint:
            case _ if not mentioned:
                kept.append(constraint)
            case Tiers(tiers):
                kept.append(replace(constraint, tiers=tuple(map(others, tiers))))
            case OnlyEdges(edges):
                usable = tuple(edge for edge in edges if len(others(edge[::2])) == 2)
                kept.append(replace(constraint, edges=usable))
            case Separation(x, y, given) if others((x, y)) == (x, y):
                kept.append(replace(constraint, given=others(given)))
            case Edge(required=True) | Ancestor(required=True) | Separation(independent=False):
                raise KnowledgeError(
                    f"the column {mentioned[0]!r} is constant, so it can have no edge, and no "
                    f"graph obeys: {constraint.cited()}"
                )
    return tuple(kept)
