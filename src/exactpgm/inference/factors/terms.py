"""The terms of a family: each parent's line or curve, and products of two parents' terms."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.table import Column
from exactpgm.inference.factors.equations import Coding, Contrasts
from exactpgm.inference.factors.factor import Array, Values
from exactpgm.prepare.splines import Spline

_LENGTHS = (1, 2, 3, 5, 8, 12, 16)
# A curve is straight in this share of the rows at each end. Ten times as many left an effect with
# a bias of two standard errors, where a confounder was a wave.
_TAIL = 0.001
# Beyond this mean fourth power, most knots would fall among a few rows. A Gaussian has 3.
_HEAVY_TAIL = 5
# A curve follows its tangent for this share of the range beyond the data, and is then flat.
_REACH = 0.1
_ROWS_TO_SEE_A_SHAPE, _ROWS_IN_CACHE, _ROWS_A_PART = 20_000, 1000, 16_000
_SHOWN_QUANTILES = (0.01, 0.1, 0.25, 0.75, 0.9, 0.99)


class Term(NamedTuple):
    """One variable's line and so many terms of its curve, or all products of two variables'."""

    variables: tuple[int, ...]
    length: int = 0


@dataclass(frozen=True, eq=False)
class Input:
    """A parent. Its line has a term a level, or else is one number on some `scale`.

    Ordered levels are a number, unless they are taken `by_level`.
    """

    column: Column
    scale: Literal["own", "log", "tamed"] = "own"
    by_level: bool = False

    @cached_property
    def coding(self) -> Coding:
        """A number is centred at a round one, which the name of a product can show."""
        own = replace(self.column, values=self._scaled(self.column.values))
        coding = Coding.of(own, ordered=not self.by_level)
        digits = 1 - math.floor(math.log10(coding.spread))
        return replace(coding, centre=round(float(coding.centre), digits) + 0.0)

    @property
    def is_logged(self) -> bool:
        return self.scale == "log"

    @cached_property
    def logged(self) -> "Input | None":
        """Where the values span less than a factor of 2, their logarithm is nearly a line."""
        least, most = self._range
        is_wide = not (self.column.levels or self.is_logged) and 0 < 2 * least < most
        return Input(self.column, "log") if is_wide else None

    @property
    def drawn_in(self) -> "Input":
        """On a scale on which no few rows decide the line's slope."""
        if not self._tail:
            return self
        if self.logged and _kurtosis(np.log(self._sample)) <= _HEAVY_TAIL:
            return self.logged
        return Input(self.column, "tamed")

    @cached_property
    def width(self) -> int:
        return len(self.coding.terms)

    @cached_property
    def lengths(self) -> list[int]:
        if not self.coding.is_number:
            return []
        most = self._spline.width + self._has_two_scales
        return sorted({min(length, most) for length in _LENGTHS} - {0})

    def size(self, length: int) -> int:
        return self.width + (min(length, self.lengths[-1]) if length and self.lengths else 0)

    def degrees(self, length: int) -> list[int]:
        """For each term, 0 if it is of the line, and otherwise its place in the curve."""
        return [
            max(place, 0) for place in range(1 - self.width, 1 + self.size(length) - self.width)
        ]

    def terms(self, values: NDArray[Any], length: int = 0) -> Array:
        if not (length and self.lengths):
            return self.coding.features(self._scaled(values))
        least, most = self._range
        if 4 * (most - least) < len(values) and least <= values.min() and values.max() <= most:
            places = (values - least).astype(np.intp)
            if (places + least == values).all():  # Few whole steps are quicker to look up.
                table = self._curve(least + np.arange(int(most - least) + 1), length)
                return np.asarray(table.take(places, axis=1))
        return self._curve(values, length)

    @property
    def labels(self) -> list[str]:
        return [f"log({self.column.name})"] if self.is_logged else self.coding.terms

    def factors(self, length: int) -> list[tuple[str, float]]:
        """Each term's name in a product, and the size of its unit there."""
        centre, name = self.coding.centre, self.column.name
        shift = f"{'+' if centre < 0 else '-'} {abs(centre):.12g}"
        lines = [(f"({own} {shift})" if centre else own, self.coding.spread) for own in self.labels]
        return lines + [(f"curve{k}({name})", 1.0) for k in self.degrees(length) if k]

    def curve_contrasts(self, length: int) -> tuple[Array, dict[str, Array]]:
        """The terms at the median; and those that give the mean slope, and heights above it."""
        sample, levels = self._sample, self.column.levels
        middle = np.quantile(sample, [0.5], method="inverted_cdf")
        points = np.quantile(sample, _SHOWN_QUANTILES, method="inverted_cdf")
        points = np.setdiff1d(np.arange(len(levels)) if levels else points, middle)
        base, terms = self.terms(middle, length), self.terms(sample, length)
        line = terms[0] - terms[0].mean()
        contrasts = {self.labels[0]: terms @ line / (line @ line) / self.coding.spread}
        texts = [levels[x] if levels else f"{x:.6g}" for x in (*middle, *points)]
        for text, height in zip(texts[1:], (self.terms(points, length) - base).T, strict=True):
            contrasts[f"{self.column.name}: {text} against {texts[0]}"] = height
        return base[:, 0], contrasts

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self.column.values.min(), self.column.values.max()

    @cached_property
    def _sample(self) -> NDArray[Any]:
        """In order, with both ends of the range."""
        values = self.column.values
        if len(values) > _ROWS_TO_SEE_A_SHAPE:
            rows = np.random.default_rng(0).integers(len(values), size=_ROWS_TO_SEE_A_SHAPE - 3)
            values = np.append(values[rows], self._range)
        return np.sort(values)

    @cached_property
    def _plain(self) -> Coding:
        return Coding.of(replace(self.column, values=self._sample), ordered=True)

    @cached_property
    def _tail(self) -> tuple[float, float] | None:
        """If the tails are heavy, the point from which they are drawn in, and the unit there."""
        values = self._sample
        if self.column.levels or _kurtosis(values) <= _HEAVY_TAIL:
            return None
        origin = 0 if 0 <= 2 * values[0] < values[len(values) // 2] else values[len(values) // 2]
        distances = abs(values - origin)
        return origin, float(np.quantile(distances[distances > 0], 0.5 if origin else 0.1))

    @property
    def _has_two_scales(self) -> bool:
        """If so, the curve starts with the line on the other of them."""
        return self.scale != "own" or self._tail is not None

    @cached_property
    def _spline(self) -> Spline:
        return Spline.of(self._tamed(self._sample), _LENGTHS[-1], _TAIL)

    def _curve(self, values: NDArray[Any], length: int) -> Array:
        if not self.column.levels:
            reach = _REACH * (self._range[1] - self._range[0])
            values = values.clip(self._range[0] - reach, self._range[1] + reach)
        tamed, spline = self._tamed(values), self._spline
        spline = replace(spline, weights=spline.weights[:, :length])
        parts = [spline(own).T for own in np.array_split(tamed, 1 + len(tamed) // _ROWS_IN_CACHE)]
        other = tamed if self.scale == "own" else self._plain.features(values)
        whole = np.vstack([self.terms(values), *[other] * self._has_two_scales, np.hstack(parts)])
        return whole[: 1 + length]

    def _tamed(self, values: NDArray[Any]) -> Array:
        if self.is_logged:
            return np.log(np.where(values > 0, values, self._range[0]))
        if self._tail:
            return np.asarray(np.arcsinh((values - self._tail[0]) / self._tail[1]))
        return np.asarray(self._plain.features(values)[0])

    def _scaled(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.scale == "own" else self._tamed(values)


def _kurtosis(values: Array) -> float:
    squares = ((values - values.mean()) / (values.std() or 1)) ** 2
    return float(squares @ squares / len(values))


@dataclass(frozen=True)
class Terms:
    """A design. Its first row is the constant."""

    inputs: Mapping[int, Input]
    terms: tuple[Term, ...] = ()

    @classmethod
    def lines(cls, inputs: Mapping[int, Input]) -> "Terms":
        return cls(inputs, tuple(Term((v,)) for v in inputs))

    @cached_property
    def width(self) -> int:
        return 1 + sum(map(self.width_of, self.terms))

    @property
    def is_curved(self) -> bool:
        return any(term.length for term in self.terms)

    @property
    def is_straight(self) -> bool:
        """Whether it is linear in the measurements, within each group of the categories."""
        measures = {v for v, own in self.inputs.items() if not own.column.levels}
        bent = (t for t in self.terms if len(measures.intersection(t.variables)) > (not t.length))
        return not any(bent) and not any(own.is_logged for own in self.inputs.values())

    def width_of(self, term: Term) -> int:
        return math.prod(self.inputs[v].size(term.length) for v in term.variables)

    def with_term(self, term: Term) -> "Terms":
        """A curve takes the place of a shorter one."""
        terms = {own.variables: own for own in (*self.terms, term)}
        return Terms(self.inputs, tuple(terms.values()))

    def where(self, is_kept: Callable[[Term], bool]) -> "Terms":
        return Terms(self.inputs, tuple(filter(is_kept, self.terms)))

    def on(self, values: Values, rows: int) -> Array:
        longest = {
            v: t.length for t in sorted(self.terms, key=lambda t: t.length) for v in t.variables
        }
        made = {v: self.inputs[v].terms(values[v], length) for v, length in longest.items()}
        design = np.empty((self.width, rows))
        design[0] = 1
        for term, run in self.runs():
            first, *others = (made[v] for v in term.variables)
            if not others:
                design[run] = first[: run.stop - run.start]
                continue
            for row, (i, j) in zip(design[run], self._pairs(term), strict=True):
                np.multiply(first[i], others[0][j], out=row)
        return design

    def times(self, slopes: Array, values: Values, rows: int) -> Array:
        """`slopes @ on(...)`, in which a category's slopes are looked up."""
        total, kept, others = np.zeros(rows), np.ones(self.width, bool), []
        for term, run in self.runs():
            if term.variables[1:] or self.inputs[term.variables[0]].coding.is_number:
                others.append(term)
            else:
                total += np.append(0, slopes[run])[values[term.variables[0]]]
                kept[run] = False
        for part, lines in Terms(self.inputs, tuple(others)).in_parts(values, rows):
            total[part] += slopes[kept] @ lines
        return total

    def in_parts(
        self, values: Values, rows: int, step: int = _ROWS_A_PART
    ) -> Iterator[tuple[slice, Array]]:
        """The whole design of a long table takes longer to allocate than to work out."""
        for start in range(0, rows, step):
            part = slice(start, end := min(start + step, rows))
            yield part, self.on({v: values[v][part] for v in self.inputs}, end - start)

    def contrasts(self) -> Contrasts:
        unit = np.eye(self.width)
        found = [("(intercept)", intercept := unit[0].copy())]
        for term, run in self.runs():
            inputs = [self.inputs[v] for v in term.variables]
            if len(inputs) > 1:
                first, second = (own.factors(term.length) for own in inputs)
                for (i, j), row in zip(self._pairs(term), unit[run], strict=True):
                    found.append(
                        (f"{first[i][0]} * {second[j][0]}", row / first[i][1] / second[j][1])
                    )
            elif term.length:
                intercept[run], heights = inputs[0].curve_contrasts(term.length)
                found += [(label, own @ unit[run]) for label, own in heights.items()]
            else:
                rows = unit[run] / inputs[0].coding.spread
                intercept -= inputs[0].coding.centre * rows.sum(axis=0)
                found += zip(inputs[0].labels, rows, strict=True)
        return Contrasts([label for label, _ in found], np.array([row for _, row in found]))

    def shapes(self) -> dict[str, Any]:
        names = {v: own.column.name for v, own in self.inputs.items()}
        return {
            "curved": [
                names[t.variables[0]] for t in self.terms if t.length and not t.variables[1:]
            ],
            "logged": [names[v] for v, own in self.inputs.items() if own.is_logged],
            "joint": [[names[v] for v in t.variables] for t in self.terms if t.variables[1:]],
        }

    def _pairs(self, term: Term) -> list[tuple[int, int]]:
        """In such an order that a shorter product is the start of a longer one."""
        first, second = (self.inputs[v].degrees(term.length) for v in term.variables)
        pairs = product(range(len(first)), range(len(second)))
        return sorted(pairs, key=lambda pair: max(first[pair[0]], second[pair[1]]))

    def runs(self) -> Iterator[tuple[Term, slice]]:
        """Each term, with its rows of the design."""
        end = 1
        for term in self.terms:
            yield term, slice(end, end := end + self.width_of(term))
