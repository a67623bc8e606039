"""The probabilities of edges, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from exactpgm.display.columns import aligned
from exactpgm.display.wording import describe_objective, describe_restriction, shown
from exactpgm.graphs.structure import marks_of

if TYPE_CHECKING:
    from exactpgm.api.edge_probabilities import Probabilities

HEADINGS = ("adjacent", "a -> b", "a <- b")
_LEAST_LISTED = 0.05


def probability_facts(result: "Probabilities") -> Iterator[str]:
    yield f"Exact posterior probabilities, summed over all DAGs on {len(result.nodes)} variables."
    yield f"Objective: {describe_objective(result.objective)}."
    for restriction in result.restrictions.items():
        yield f"Restricted to: {describe_restriction(*restriction)}."
    yield "They assume no hidden common causes. -- marks a direction in doubt; .. is below 0.5."


def probability_rows(result: "Probabilities") -> Iterator[tuple[str, str, str, list[str]]]:
    """For each pair that is worth listing: a, its mark, b, and its probabilities."""
    marks = marks_of(result.graph)
    for a, b, *shares in result.edges:
        if shares[0] >= _LEAST_LISTED:
            yield a, marks.get((a, b), ".."), b, [f"{share:.3f}" for share in shares]


def summarise_probabilities(result: "Probabilities") -> str:
    rows = [(f"{shown(a)} {mark} {shown(b)}", *own) for a, mark, b, own in probability_rows(result)]
    lines = [*probability_facts(result), "", *(aligned([("", *HEADINGS), *rows]) if rows else ())]
    if rare := len(result.edges) - len(rows):
        lines.append(f"Pairs below {_LEAST_LISTED}, which --json lists: {rare}.")
    return "\n".join(lines)
