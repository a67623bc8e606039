"""Tables and ROC plots of the accuracy benchmark, with bootstrap intervals over the graphs."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from accuracy_settings import EXACT, RIVALS, Setting, default_level
from harness import print_header, print_row
from numpy.typing import NDArray

RESAMPLES = 2000
MEASURES = ("tpr", "fpr", "distance")

# For each level, a record for each graph.
Levels = dict[float | None, list[dict[str, Any]]]
Records = dict[str, Levels]


def resampled_means(levels: Levels) -> NDArray[np.float64]:
    """Means by (measure, level, resample). Resample 0 is the sample itself.

    All methods get the same resamples, so that their differences are paired.
    """
    values = np.array(
        [
            [[record[measure] for record in level] for level in levels.values()]
            for measure in MEASURES
        ],
        dtype=float,
    )
    graphs = values.shape[2]
    counts = np.random.default_rng(0).multinomial(graphs, [1 / graphs] * graphs, RESAMPLES).T
    counts[:, 0] = 1
    # A graph with no edges has no true positive rate.
    return np.nan_to_num(values) @ counts / np.maximum(~np.isnan(values) @ counts, 1)


def interval(resamples: NDArray[np.float64], form: str = ".3f") -> str:
    low, high = np.percentile(resamples[1:], [2.5, 97.5])
    return f"{resamples[0]:{form}} ({low:{form}} to {high:{form}})"


def default_place(method: str, records: Records) -> int:
    return list(records[method]).index(default_level(method))


def best_tpr_at(fpr: NDArray[np.float64], curve: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each resample, the curve's best true positive rate up to this false positive rate.

    A curve that never gets that low is credited with its leftmost point.
    """
    heights = []
    for limit, (tprs, fprs, _) in zip(fpr, curve.transpose(2, 0, 1), strict=True):
        order = np.lexsort((tprs, fprs))
        heights.append(np.interp(limit, fprs[order], np.maximum.accumulate(tprs[order])))
    return np.array(heights)


def print_accuracy(records: Records) -> None:
    means = {method: resampled_means(levels) for method, levels in records.items()}
    print_header("Method", "Level", "TPR", "FPR", "TPR - FPR", "Distance", "Stopped at a limit")
    for method, levels in records.items():
        for place, level in enumerate(levels):
            tpr, fpr, distance = means[method][:, place]
            cells = interval(tpr), interval(fpr), interval(tpr - fpr), interval(distance, ".2f")
            print_row(method, level or "", *cells, sum(r["stopped"] for r in levels[level]))
    rivals = [method for method in records if method in RIVALS]
    exact = [method for method in records if method not in RIVALS]
    if rivals and exact:
        print("\nEach objective at its default level, less the rival:\n")
        print_header(
            "Objective", "Rival", "TPR at the same FPR", "Its best TPR - FPR", "Its best distance"
        )
        for method, rival in product(exact, rivals):
            print_row(
                method,
                rival,
                *margins(means[method][:, default_place(method, records)], means[rival]),
            )


def print_distances(measured: dict[str, Records]) -> None:
    print("\n## Mean distance: objectives at their defaults, and rivals at their best levels\n")
    methods = [m for m in EXACT + RIVALS if any(m in records for records in measured.values())]

    def cell(method: str, records: Records) -> str:
        distances = resampled_means(records[method])[MEASURES.index("distance"), :, 0]
        place = distances.argmin() if method in RIVALS else default_place(method, records)
        return f"{distances[place]:.2f}"

    print_header("Setting", *methods)
    for part, records in measured.items():
        print_row(part, *(cell(method, records) if method in records else "" for method in methods))


def margins(point: NDArray[np.float64], curve: NDArray[np.float64]) -> tuple[str, str, str]:
    """How a point differs from a curve. The curve's best levels are chosen with hindsight."""
    (tpr, fpr, distance), (tprs, fprs, distances) = point, curve
    height = interval(tpr - best_tpr_at(fpr, curve), "+.3f")
    youden = tprs - fprs
    return (
        height if fpr[0] >= fprs[:, 0].min() else "never reaches it",
        interval(tpr - fpr - youden[youden[:, 0].argmax()], "+.3f"),
        interval(distance - distances[distances[:, 0].argmin()], "+.2f"),
    )


def plot_roc(records: Records, setting: Setting, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 5), layout="constrained")
    axes = figure.subplots()
    for (method, levels), marker in zip(records.items(), "*osDX^vP", strict=False):
        tpr, fpr, _ = resampled_means(levels)
        style = "--" if method in RIVALS else "-"
        (line,) = axes.plot(fpr[:, 0], tpr[:, 0], style, marker=marker, label=method)
        place, colour = default_place(method, records), line.get_color()
        across, up = (np.percentile(rate[place, 1:], [2.5, 97.5]) for rate in (fpr, tpr))
        axes.hlines(tpr[place, 0], *across, colour, alpha=0.5, linewidth=1)
        axes.vlines(fpr[place, 0], *up, colour, alpha=0.5, linewidth=1)
    axes.set_xscale("symlog", linthresh=0.001)
    limits, ticks = axes.get_xlim(), [0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xlim(limits)
    axes.set(xlabel="false positive rate of dependences", ylabel="true positive rate")
    axes.set_title(f"{len(levels[default_level(method)])} chain graphs: {setting}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", title="crosses: 95% intervals\nat the default level")
    figure.savefig(path, dpi=110)
