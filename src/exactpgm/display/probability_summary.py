"""The probabilities of edges, for people."""

from collections.abc import Iterator

from exactpgm.display.columns import aligned
from exactpgm.display.wording import describe_objective, describe_restriction, shown
from exactpgm.graphs.structure import marks_of
from exactpgm.results.edge_probabilities import EdgeProbabilities

HEADINGS = ("adjacent", "a -> b", "a <- b")
_LEAST_LISTED = 0.05


def probability_facts(result: EdgeProbabilities) -> Iterator[str]:
    yield f"Exact posterior probabilities, summed over all DAGs on {len(result.nodes)} variables."
    yield f"Objective: {describe_objective(result.objective)}."
    for restriction in result.restrictions.items():
        yield f"Restricted to: {describe_restriction(*restriction)}."
    yield "They assume no hidden common causes. -- marks a direction in doubt; .. is below 0.5."


def probability_rows(result: EdgeProbabilities) -> Iterator[tuple[str, str, str, list[str]]]:
    """For each pair that is worth listing: a, its mark, b, and its probabilities."""
    marks = marks_of(result.graph)
    for a, b, *shares in result.edges:
        if shares[0] >= _LEAST_LISTED:
            yield a, marks.get((a, b), ".."), b, [f"{share:.3f}" for share in shares]


def summarise_probabilities(result: EdgeProbabilities) -> str:
    rows = [(f"{shown(a)} {mark} {shown(b)}", *own) for a, mark, b, own in probability_rows(result)]
    lines = [*probability_facts(result), "", *(aligned([("", *HEADINGS), *rows]) if rows else ())]
    if rare := len(result.edges) - len(rows):
        lines.append(f"Pairs below {_LEAST_LISTED}, which the JSON result lists: {rare}.")
    return "\n".join(lines)
