"""The simulated problems of the accuracy benchmark, and the levels at which each method runs."""

from typing import Any, NamedTuple

import exactpgm
from exactpgm.options import Options

ALPHAS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2)
PRIORS = (0.05, 0.1, 0.3, 0.5, 0.7, 0.9)
SCORES = ("posterior", "bic")
EXACT = ("posterior", "weight", "indep", "edge", "bic")
RIVALS = ("lcd", "ckes", "pc")
_SEEDS_APART = 100_000
# From here on, the higher levels give ckes many false edges, and take long.
_WIDE = 20


class Setting(NamedTuple):
    """With `curves`, every method runs at all its levels. Otherwise only the rivals vary."""

    nodes: int
    levels: int | None = None
    rows: int = 500
    graphs: int = 30
    methods: tuple[str, ...] = ("posterior", "weight", *RIVALS)
    curves: bool = False

    def __str__(self) -> str:
        kind = f"rows of {self.levels} levels" if self.levels else "Gaussian rows"
        return f"{self.nodes} variables, {self.rows} {kind}"

    def levels_of(self, method: str) -> tuple[float | None, ...]:
        if method in SCORES:
            return (None,)
        if self.curves:
            return PRIORS if method == "weight" else ALPHAS
        if method == "ckes" and self.nodes >= _WIDE:
            return ALPHAS[:2]
        return ALPHAS[:4] if method in RIVALS else (default_level(method),)


_KINDS = {"gaussian": None, "binary": 2, "ternary": 3}
SETTINGS = {
    **{f"{kind}-7": Setting(7, levels) for kind, levels in _KINDS.items()},
    **{
        f"{kind}-{nodes}": Setting(nodes, levels, graphs=6, methods=("posterior", "lcd", "pc"))
        for nodes in (20, 40)
        for kind, levels in _KINDS.items()
    },
    "figure": Setting(7, graphs=50, methods=EXACT + RIVALS, curves=True),
}


def default_level(method: str) -> float | None:
    defaults = Options()
    return None if method in SCORES else defaults.prior if method == "weight" else defaults.alpha


def options_for(method: str, level: float | None) -> dict[str, Any]:
    """Keywords for `exactpgm.learn`."""
    chosen = {"engine" if method in RIVALS else "objective": method}
    return (
        chosen if level is None else {**chosen, "prior" if method == "weight" else "alpha": level}
    )


def simulate(setting: Setting, seed: int, number: int) -> exactpgm.Simulation:
    """A table and its true graph. Settings of one size share their graphs."""
    return exactpgm.simulate(
        setting.nodes, rows=setting.rows, levels=setting.levels, seed=seed * _SEEDS_APART + number
    )
