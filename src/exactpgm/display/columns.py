"""Figures and rows of text, set out for a terminal."""

import math
from collections.abc import Sequence


def figure(value: float | None, error: float | None = None) -> str:
    """To the second digit of its error, if it has one, and otherwise to four digits."""
    if value is None:
        return "-"
    if not error or not 1e-7 < error < 1e7 or abs(value) > 1e12:
        return f"{value:z.4g}"
    return f"{value:z.{max(0, 1 - math.floor(math.log10(error)))}f}"


def aligned(rows: Sequence[Sequence[str]], texts: int = 1) -> list[str]:
    """Indented lines, with the first `texts` columns to the left and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = ["<" if place < texts else ">" for place in range(len(widths))]
    cells = (zip(row, sides, widths, strict=True) for row in rows)
    return [
        "".join(f"  {cell:{side}{width}}" for cell, side, width in row).rstrip() for row in cells
    ]
