"""Choosing the curves and products that the score offers to each child (docs/methods/curves.md).

With curves a score prefers one direction of an edge. Where its Gaussian noise is wrong it prefers
the wrong one, and buys that with false edges. So a table gets curves only if its straight network
is refuted, and then only such as lead to no worse fit when the noise may have any shape.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Table
from exactpgm.errors import LimitReached
from exactpgm.graphs.structure import reachable
from exactpgm.prepare.best_fit import BestFit
from exactpgm.prepare.curved_forms import better_ranked
from exactpgm.prepare.densities import MOST_ROWS, some_rows
from exactpgm.prepare.donors import borne_out, drawn_donors
from exactpgm.prepare.family_terms import CURVE_DEGREES, PRODUCT_DEGREES, FamilyTerms, pairs_to_try
from exactpgm.prepare.forms import Codes, Columns, straight_encoding
from exactpgm.prepare.term_screens import Screen
from exactpgm.scores.orders import Parents, edge_count, joined
from exactpgm.scores.posterior.curves import Curves, Term
from exactpgm.scores.posterior.encoding import Encoding

_FEWEST_ROWS = 40
# Of a time limit. A straight graph that says so is better than none.
_SHARE_OF_TIME = 0.6
# Besides what chance gives, a term that counts gains what a correlation of 0.1 would.
_MARGIN_A_ROW = 0.005
# As shares of a line's gain. Skewed noise can bend a line that is fitted backwards by the first.
_CLEAR_BEND, _SURE_BEND = 0.25, 1.0
# Of a curve's gain.
_FLAT = 0.1
_MOST_WITHDRAWALS, _PATIENCE = 6, 2
# One new edge brings curves to a whole table, so it must beat the margin by these log odds.
_BEYOND_DOUBT = 3
# The edges of a pilot with curves, for each of the straight one, that show them to be bought.
_BOUGHT = 1.1
# Of a column. A second filling gained nothing on tables that lack 3%, and a quarter at 25%.
_MUCH_MISSING = 0.1


def with_curves(columns: Columns, straight: Encoding, budget: Budget) -> Encoding:
    """The encoding with curves, if the table needs any. Its missing values are then drawn anew."""
    if straight.is_wide:
        return replace(straight, lacks_curves=True)
    return unless_cut_short(partial(_with_curves, columns), straight, _SHARE_OF_TIME, budget)


def unless_cut_short(
    step: Callable[[Encoding, Budget], Encoding], straight: Encoding, share: float, budget: Budget
) -> Encoding:
    """What the step makes in this share of the time; or the straight encoding, which says so."""
    try:
        return step(straight, budget.share(share))
    except LimitReached:
        budget.check()
        return replace(straight, lacks_curves=True)


def _with_curves(columns: Columns, straight: Encoding, budget: Budget) -> Encoding:
    table = columns.table
    if straight.rows < _FEWEST_ROWS or len(columns.categories()) == len(table.columns):
        return straight
    budget.report("looking for curves")
    worth, rows = straight.rows / table.rows, some_rows(table.rows)
    columns.require_copies(12, budget, min(table.rows, MOST_ROWS))
    trial = _Trial(FamilyTerms(columns, rows, worth, budget), columns.last_pilot, budget)
    if (most_added := trial.case_for_curves(straight)) is None:
        return straight
    columns.require_copies(2, budget)
    trial.search()
    # Curves that only buy directions buy them with many edges.
    is_suspect = edge_count(trial.network) > _BOUGHT * edge_count(trial.straight) + 2
    if is_suspect and most_added <= 0:
        return straight  # A mere bend is not worth that risk.
    given, network, kept = columns, trial.network, trial.kept(trial.network)
    # A suspect network has lines fitted backwards, which look better by ranks.
    forms = {} if is_suspect else better_ranked(columns, trial.sample, rows, network, kept, budget)
    if forms:
        columns = columns.with_forms(forms)
        trial = _Trial(FamilyTerms(columns, rows, worth, budget), trial.straight, budget, trial)
    if columns.lacks_values():
        columns, trial = _completed(columns, trial, worth, budget)
    elif not is_suspect:
        trial.search()
    if (best := trial.best_fit(most_added)) is None:
        return straight
    terms, sample = trial.fitted if is_suspect else trial.listed, trial.sample
    del trial
    codes = {v: own for v, own in enumerate(straight.codes) if own is not None}
    encoding = straight if columns is given else _straight(columns, codes, budget)
    whole = sample
    if sample.count < table.rows or sample.encoding.rows != encoding.rows:
        whole = FamilyTerms(columns, slice(None), encoding.rows / table.rows, budget)
    curves = whole.curves(terms, table.sampling.weights)
    curves = _upholding(best, whole, curves, budget)
    given.forms = columns.forms
    return _combined(encoding, curves, best, table)


def with_terms(
    columns: Columns, codes: Codes, listed: list[set[Term]], start: Parents, budget: Budget
) -> Encoding:
    """The encoding with terms that were chosen before. `codes` are those of the tabled columns."""
    table = columns.table
    if columns.lacks_values():
        trial = _Trial(FamilyTerms(columns, some_rows(table.rows), 1, budget), start, budget)
        trial.adopt(listed, start)
        columns = _filled(columns, trial, 1, budget)
    encoding = _straight(columns, codes, budget)
    whole = FamilyTerms(columns, slice(None), encoding.rows / table.rows, budget)
    curves = whole.curves(whole.possible(listed), table.sampling.weights)
    return _combined(encoding, curves, start, table)


def _combined(encoding: Encoding, curves: Curves, network: Parents, table: Table) -> Encoding:
    """Lines and terms share one covariance where they can, as the bounds of a proof need."""
    if table.is_simple and encoding.widths == tuple(map(len, curves.places)):
        curves = curves.on_lines(encoding.matrix)
    is_curved = [bool(curves.kept(v, own)) for v, own in enumerate(network) if own]
    return replace(encoding, curves=curves, curvedness=sum(is_curved) / max(len(is_curved), 1))


def _completed(
    columns: Columns, trial: "_Trial", worth: float, budget: Budget
) -> tuple[Columns, "_Trial"]:
    """Filled, with a trial on them. If much is missing, a second network may fill them anew."""
    most = max(column.missing.mean() for column in columns.table.columns)
    for _ in range(2 if most > _MUCH_MISSING else 1):
        pairs, filled = joined(trial.network), _filled(columns, trial, worth, budget)
        sample = FamilyTerms(filled, some_rows(filled.table.rows), worth, budget)
        trial = _Trial(sample, trial.straight, budget, trial)
        trial.search()
        if (joined(trial.network) == pairs).all():
            break
    return filled, trial


def _filled(columns: Columns, trial: "_Trial", worth: float, budget: Budget) -> Columns:
    columns.require_copies(6, budget)
    missing = [column.missing for column in columns.table.columns]
    whole = FamilyTerms(columns, slice(None), worth, budget)
    rows = some_rows(columns.table.rows)
    lacking = [own[rows] for own in missing]
    families = enumerate(zip(trial.network, trial.kept(trial.network), strict=True))
    network, terms = zip(
        *(borne_out(trial.sample, lacking, v, *own) for v, own in families), strict=True
    )
    return columns.filled(drawn_donors(whole, missing, network, terms, budget))


def _straight(columns: Columns, codes: Codes, budget: Budget) -> Encoding:
    """A tabled column that has features has been filled with the others."""
    every, features = columns.table.columns, columns.features
    codes = {v: every[v].values if features[v].size else own for v, own in codes.items()}
    return straight_encoding(columns, codes, budget)


def _upholding(best: Parents, table: FamilyTerms, curves: Curves, budget: Budget) -> Curves:
    """The curves, less those through which a Gaussian score would leave the best fit."""
    found = best
    for _ in range(_MOST_WITHDRAWALS):
        encoding = replace(table.encoding, curves=curves)
        # A network that has strayed mostly does so again, and then one search is enough.
        starts, most = [best] if found is best else [found, best], -math.inf
        for start in starts:
            other = encoding.pilot(budget, start, table.allowed, _PATIENCE * table.size)
            if (value := encoding.value(other)) > most:
                found, most = other, value
            misleading = [_strays(curves.kept(v, own), best[v]) for v, own in enumerate(found)]
            if any(misleading):
                break
        else:
            return curves
        curves = curves.without(misleading)
    # What is left for an edge turned round stays, since knowledge may call for it.
    offered = (curves.offers[v].terms if v in curves.offers else () for v in range(table.size))
    neighbours = (np.flatnonzero(own).tolist() for own in joined(best))
    return curves.without(list(map(_strays, offered, neighbours)))


def _strays(terms: Iterable[Term], parents: Collection[int]) -> set[Term]:
    """Every degree of the terms that need other parents."""
    return _every_degree(term for term in terms if not term.parents.issubset(parents))


def _every_degree(terms: Iterable[Term]) -> set[Term]:
    return {term._replace(degree=degree) for term in terms for degree in CURVE_DEGREES}


class _Trial:
    """`listed` has the terms on trial for each child, and `network` is the best with them.

    `fitted` has those that the last best fit kept.
    """

    def __init__(
        self,
        sample: FamilyTerms,
        start: Parents | None,
        budget: Budget,
        earlier: "_Trial | None" = None,
    ) -> None:
        self.sample, self._budget, self._screen = sample, budget, Screen(sample, budget)
        self._children = np.flatnonzero(sample.allowed.any(axis=1)).tolist()
        start = start and [[u for u in own if sample.allowed[v, u]] for v, own in enumerate(start)]
        self.straight = sample.encoding.pilot(budget, start, sample.allowed)
        self.network: Parents = earlier.network if earlier else self.straight
        self.listed: list[set[Term]] = earlier.listed if earlier else [set() for _ in self.straight]
        self.fitted: list[set[Term]] = []
        self._curved = sample.curved(self.listed) if earlier else sample.encoding

    def adopt(self, listed: list[set[Term]], start: Parents) -> None:
        """Take these terms without a trial, and a network for them."""
        sample = self.sample
        self._curved = sample.curved(sample.possible(listed))
        start = [[u for u in own if sample.allowed[v, u]] for v, own in enumerate(start)]
        self.network = self._curved.pilot(self._budget, start, sample.allowed)

    def kept(self, network: Parents) -> list[list[Term]]:
        return [self._curved.kept(v, own) for v, own in enumerate(network)]

    def case_for_curves(self, encoding: Encoding) -> float | None:
        """How many edges a network with curves may have beyond the straight one, if it may be.

        Any number if a curve shows a new edge, or is most of an old one. None more if it clearly
        bends one. Fewer if it only explains one away, which the table's own `encoding` has too.
        """
        sample, lines = self.sample, self.sample.encoding
        by_chance, found = math.log(sample.size), self._screened()
        if not any(gain > by_chance for *_, gain in found):
            return None
        # One descent can leave false edges, which curves must not get the credit for removing.
        straight = lines.pilot(self._budget, self.straight, sample.allowed, 4 * sample.size)
        if (joined(straight) != joined(self.straight)).any():
            self.straight = self.network = straight
            found = self._screened()
        self._extend()
        straight, is_bent, margin = self.straight, False, by_chance + _MARGIN_A_ROW * lines.rows
        for child, term, gain in (each for each in found if each[2] > margin):
            parents = set(straight[child])
            # A pilot's arrow may point either way.
            is_turned = not term.is_product and child in straight[term.first]
            if is_turned or not (new := term.parents - parents):
                of_lines = lines.gain(child, parents - term.parents, term.parents)
                # Fitted backwards, a line can cancel given the other parents where its bend stays.
                if gain - margin > _SURE_BEND * max(of_lines, lines.gain(child, (), term.parents)):
                    return math.inf
                is_bent |= gain - margin > _CLEAR_BEND * of_lines
                continue
            if child not in reachable(new, straight.__getitem__):
                shown = self._curved.gain(child, parents, new)
            else:
                # A descendant is dependent anyway, so only a curve with next to no line counts.
                is_flat = not term.is_product and lines.gain(child, parents, new) < gain * _FLAT
                shown = gain * is_flat
            if shown > margin + _BEYOND_DOUBT:
                return math.inf
        if is_bent:
            return 0
        pairs = joined(straight)
        within = self._curved.pilot(self._budget, straight, pairs & sample.allowed, sample.size)
        dropped = [
            (child, u)
            for child, u in np.argwhere(pairs & ~joined(within)).tolist()
            if u in straight[child] and lines.gain(child, set(straight[child]) - {u}, {u}) > 1
        ]
        if dropped:
            pairs = joined(encoding.pilot(self._budget, straight))
        return -1 if any(pairs[pair] for pair in dropped) else None

    def search(self) -> None:
        # A curve of a true parent can hide behind a sibling, and then shows with no parents.
        self._screened(is_marginal=self.network is self.straight)
        self._extend()
        sample = self.sample
        self.network = self._curved.pilot(self._budget, self.network, sample.allowed, sample.size)

    def best_fit(self, most_added: float) -> Parents | None:
        """The best network when noise has any shape, unless that makes no case for curves."""
        self._screened()
        self._extend()
        fits = BestFit(self.sample, self._curved, [self.straight, self.network], self._budget)
        best = fits.network()
        self.fitted = [
            listed & _every_degree(fits.family(v, tuple(own))[1])
            for v, (own, listed) in enumerate(zip(best, self.listed, strict=True))
        ]
        added = edge_count(best) - edge_count(self.straight)
        return best if any(self.fitted) and added <= most_added else None

    def _screened(self, is_marginal: bool = False) -> list[tuple[int, Term, float]]:
        """The terms that would add to the network, with their gains. They go on trial."""
        screen, network, kept = self._screen, self.network, self.kept(self.network)
        if is_marginal:
            network, kept = [[] for _ in network], [[] for _ in network]
        left = {v: screen.left(v, network[v], kept[v]) for v in self._children}
        found = list(screen.curves(left))
        for v, own in left.items():
            found += [(v, *each) for each in screen.products(v, network[v], own)]
        for child, term, _ in found:
            self._add(child, term.first, term.second)
        return found

    def _extend(self) -> None:
        """Put the network's own edges on trial, in both directions, and its pairs of parents."""
        for child, parents in enumerate(self.network):
            for u in parents:
                self._add(child, u, u)
                self._add(u, child, child)
            for pair in pairs_to_try(parents):
                self._add(child, *pair)
        self._curved = self.sample.curved(self.listed)

    def _add(self, child: int, first: int, second: int) -> None:
        sample, degrees = self.sample, CURVE_DEGREES if first == second else PRODUCT_DEGREES
        if sample.allowed[child, first] and sample.may_have(child, Term(first, second, 0)):
            self.listed[child].update(Term(first, second, degree) for degree in degrees)
