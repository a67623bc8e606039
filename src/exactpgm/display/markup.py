"""Building HTML in which text stays text: whatever is not `Markup` is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from exactpgm.display.styles import visible

MAX_ROWS = 500


class Markup(str):
    """HTML that is ready to be put in a page."""


def joined(*parts: str) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else escape(visible(p)) for p in parts))


def element(tag: str, *parts: str, style: str = "") -> Markup:
    """`style` is the name of a class in report.css."""
    opening = f'{tag} class="{style}"' if style else tag
    return Markup(f"<{opening}>{joined(*parts)}</{tag}>")


def names(listed: Iterable[str], between: str = ", ") -> Markup:
    """Variables' names, each isolated, so that right-to-left text cannot turn an arrow round."""
    return Markup(joined(between).join(element("bdi", name) for name in listed))


def table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Iterable[str] = ()
) -> Markup:
    """A table without its empty columns, and with at most MAX_ROWS rows."""
    styles = dict.fromkeys(numeric, "number")
    used = [place for place in range(len(headings)) if any(row[place] for row in rows)]

    def line(tag: str, cells: Sequence[str]) -> Markup:
        shown = (element(tag, cells[p], style=styles.get(headings[p], "")) for p in used)
        return joined(element("tr", *shown), Markup("\n"))

    body = element("tbody", *(line("td", row) for row in rows[:MAX_ROWS]))
    whole = element("table", element("thead", line("th", headings)), body)
    cut = element("p", f"These are the first {MAX_ROWS} of {len(rows):,} rows.", style="note")
    return joined(element("div", whole, style="wide"), cut if len(rows) > MAX_ROWS else "")
