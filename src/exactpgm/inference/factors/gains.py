"""What each of many candidate terms would add to a least-squares fit, as terms are taken."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from exactpgm.inference.factors.factor import Array


class Gains:
    """Each candidate is a run of the lines of `values`, and each response a line of `residuals`.

    Rows are weighed by the squares of `roots`, which the residuals hold already. `spent` degrees
    of freedom were used before.
    """

    def __init__(
        self, values: Array, runs: Sequence[slice], roots: Array, residuals: Array, spent: int = 0
    ) -> None:
        self.residuals, self._values, self._roots, self._spent = residuals, values, roots, spent
        self._axes, self._runs = np.empty((0, len(roots))), runs
        self._of_width = defaultdict(list)
        for place, run in enumerate(runs):
            self._of_width[run.stop - run.start].append(place)
        self._places = {
            width: np.array([runs[p].start for p in places])[:, None] + np.arange(width)
            for width, places in self._of_width.items()
        }
        self._products = {
            width: np.array([(own := values[run] * roots) @ own.T for run in places])
            for width, places in self._places.items()
        }
        self._ridges = {
            width: np.eye(width) * (1e-8 * own + 1e-30) for width, own in self._products.items()
        }

    @property
    def count(self) -> int:
        return len(self.residuals)

    def lines_of(self, place: int) -> Array:
        return self._values[self._runs[place]]

    def take(self, lines: Array) -> None:
        axes = self.new_axes(lines)
        self._axes = np.vstack([self._axes, axes])
        self.residuals = self.residuals - self.residuals @ axes.T @ axes
        loadings = (axes * self._roots) @ self._values.T
        for width, places in self._places.items():
            own = loadings[:, places].transpose(1, 0, 2)
            self._products[width] -= own.transpose(0, 2, 1) @ own

    def gains(self) -> Array:
        """Each candidate's chi-square."""
        along = self._values @ (self._standardised() * self._roots).T
        gains = np.empty(len(self._runs))
        for width, places in self._places.items():
            solved = np.linalg.solve(self._products[width] + self._ridges[width], along[places])
            gains[self._of_width[width]] = (solved * along[places]).sum(axis=(1, 2))
        return gains

    def gain_of(self, lines: Array) -> float:
        return float(((self._standardised() @ self.new_axes(lines).T) ** 2).sum())

    def new_axes(self, lines: Array) -> Array:
        """An orthonormal basis of what these lines add to those taken."""
        lines = lines * self._roots
        lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-300
        for _ in range(2):
            lines -= lines @ self._axes.T @ self._axes
        sizes, directions = np.linalg.eigh(lines @ lines.T)
        return np.asarray((directions[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])).T @ lines)

    def _standardised(self) -> Array:
        freedom = max(len(self._roots) - len(self._axes) - self._spent, 1)
        variances = (self.residuals**2).sum(axis=1) / freedom
        return np.asarray(self.residuals / np.sqrt(variances + 1e-14)[:, None])
