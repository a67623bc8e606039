"""The best value and the proved bound against time, as SVG."""

import math
from collections.abc import Sequence

from exactpgm.display.styles import BLUE, GREY, RUST
from exactpgm.results.learnt import Sample

WIDTH, HEIGHT = 640, 250
LEFT, RIGHT, TOP, BOTTOM = 90, 620, 30, 205
_SERIES = (("best graph", BLUE, "none"), ("proved bound", RUST, "6 4"))


def bound_chart(history: Sequence[Sample]) -> str | None:
    """A step chart, or None if the run reported nothing."""
    series = [
        [
            (sample.seconds, y)
            for sample in history
            if (y := sample[field]) is not None and math.isfinite(y)
        ]
        for field in (1, 2)
    ]
    heights = [y for points in series for _, y in points]
    if not heights:
        return None
    end = max(max(sample.seconds for sample in history), 1e-3)
    margin = (max(heights) - min(heights)) * 0.05 or 2.5
    low, high = min(heights) - margin, max(heights) + margin

    def across(seconds: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * seconds / end)

    def down(y: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (y - low) / (high - low))

    parts = [
        f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 38}" text-anchor="middle">seconds</text>'
    ]
    for y, text in _ticks(low, high):
        parts.append(f'<path d="M{LEFT} {down(y)}H{RIGHT}" stroke="#e3e3e3"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{down(y) + 4}" text-anchor="end">{text}</text>')
    for x, text in _ticks(0, end):
        parts.append(f'<path d="M{across(x)} {BOTTOM}v5" stroke="{GREY}"/>')
        parts.append(f'<text x="{across(x)}" y="{BOTTOM + 19}" text-anchor="middle">{text}</text>')
    parts.append(f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="{GREY}"/>')
    for place, (points, (name, colour, dashes)) in enumerate(zip(series, _SERIES, strict=True)):
        if points:
            # One step for each column of pixels, however long the history is.
            steps = {across(seconds): down(y) for seconds, y in points}
            start = f"M{across(points[0][0])} {down(points[0][1])}"
            path = start + "".join(f"H{x}V{y}" for x, y in steps.items()) + f"H{RIGHT}"
            key = LEFT + 140 * place
            parts += [
                f'<path d="M{key} 12h28{path}" fill="none" stroke="{colour}" stroke-width="2" '
                f'stroke-dasharray="{dashes}"/>',
                f'<circle cx="{RIGHT}" cy="{down(points[-1][1])}" r="{5 - 2 * place}" '
                f'fill="{colour}"/>',
                f'<text x="{key + 34}" y="16">{name}</text>',
            ]
    opening = (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" font-size="12" role="img" '
        'aria-label="The best value and the proved bound against time">'
    )
    return "\n".join([opening, *parts, "</svg>"])


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Up to six round numbers in the range."""
    exponent = math.floor(math.log10((high - low) / 5))
    step = next(s * 10.0**exponent for s in (1, 2, 5, 10) if (high - low) / s < 6 * 10.0**exponent)
    values = (count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1))
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return [(value, f"{value:,.{decimals}f}") for value in values]
