"""One offline page about a bootstrap."""

from exactpgm.display.markup import names, table
from exactpgm.display.report import picture_page
from exactpgm.display.strength_summary import strength_facts, strength_headings, strength_rows
from exactpgm.results.strengths import Strengths


def format_strength_report(result: Strengths, picture: str | None) -> str:
    rows = [
        [names([a]), mark or "none", names([b]), *(f"{s:.2f}" if s else "" for s in shares)]
        for a, mark, b, shares in strength_rows(result)
    ]
    headings = strength_headings(result)
    return picture_page(
        "Edge strengths",
        "The consensus",
        picture,
        (*strength_facts(result), *result.notes),
        "How often each edge is found",
        table(("a", "consensus", "b", *headings), rows, headings),
    )
