"""Every graph of a model on up to five nodes, with all its separations, as arrays.

Nothing here calls the library's graph code. Classes come from comparing separation tables.
"""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from exactpgm.graphs.graph import Graph

NONE, FORWARD, BACKWARD, SYMMETRIC = range(4)
BIDIRECTED = ("mvr", "mag")
STATES = {"dag": (NONE, FORWARD, BACKWARD), "undirected": (NONE, SYMMETRIC)}


class GraphSpace:
    """Arrays are indexed by graph last: `arrow[a, b, g]`, `separated[x, y, given][g]`."""

    def __init__(self, model, size):
        self.model, self.size = model, size
        pairs = list(combinations(range(size), 2))
        states = np.array(STATES.get(model, range(4)), dtype=np.uint8)
        count = len(states) ** len(pairs)
        arrow = np.zeros((size, size, count), dtype=bool)
        symmetric = np.zeros_like(arrow)
        for place, (a, b) in enumerate(pairs):
            state = np.resize(np.repeat(states, len(states) ** place), count)
            arrow[a, b], arrow[b, a] = state == FORWARD, state == BACKWARD
            symmetric[a, b] = symmetric[b, a] = state == SYMMETRIC
        acyclic = ~(arrow & closure(arrow | symmetric).transpose(1, 0, 2)).any(axis=(0, 1))
        if model == "mag":
            acyclic = ~((arrow | symmetric) & closure(arrow).transpose(1, 0, 2)).any(axis=(0, 1))
        self._keep(arrow, symmetric, acyclic)
        if model == "mag":
            separable = self.adjacent.copy()
            for (x, y, _), separated in self.separated.items():
                separable[x, y] |= separated
            self._keep(self.arrow, self.symmetric, separable[np.triu_indices(size, 1)].all(axis=0))
        table = np.packbits([np.ones(self.count, dtype=bool), *self.separated.values()], axis=0)
        rows = np.ascontiguousarray(table.T).view(f"V{len(table)}").ravel()
        self.class_of = np.unique(rows, return_inverse=True)[1]

    def _keep(self, arrow, symmetric, kept):
        self.arrow = np.ascontiguousarray(arrow[..., kept])
        self.symmetric = np.ascontiguousarray(symmetric[..., kept])
        self.adjacent = self.arrow | self.arrow.transpose(1, 0, 2) | self.symmetric
        self.ancestor = closure(
            self.arrow if self.model in BIDIRECTED else self.arrow | self.symmetric
        )
        self.count = int(kept.sum())
        self.separated = dict(self._separations())

    def graph(self, number, names):
        def named(matrix):
            return [(names[a], names[b]) for a, b in np.argwhere(matrix[..., number])]

        kind = "bidirected" if self.model in BIDIRECTED else "undirected"
        return Graph(names, named(self.arrow), **{kind: named(self.symmetric)})

    def _separations(self):
        arrow, symmetric = (np.packbits(edges, axis=2) for edges in (self.arrow, self.symmetric))
        for x, given in product(range(self.size - 1), range(1 << self.size)):
            if given >> x & 1:
                continue
            # reached[v, state]: the graphs in which an open route from x ends so.
            reached = np.zeros((self.size, 3, arrow.shape[2]), dtype=np.uint8)
            reached[x, 0] = 255
            moves = list(self._moves(arrow, symmetric, given))
            before = None
            while not np.array_equal(before, reached):
                before = reached.copy()
                for start, end, edge in moves:
                    reached[end] |= reached[start] & edge
            ends = 3 if self.model in ("amp", *BIDIRECTED) else 2
            for y in range(x + 1, self.size):
                if not given >> y & 1:
                    connected = np.bitwise_or.reduce(reached[y, :ends])
                    yield (x, y, given), np.unpackbits(connected, count=self.count) == 0

    def _moves(self, arrow, symmetric, given):
        tail, head, third = range(3)
        for a, b in permutations(range(self.size), 2):
            out, back, level = arrow[a, b], arrow[b, a], symmetric[a, b]
            if self.model in ("amp", *BIDIRECTED):
                mark = head if self.model in BIDIRECTED else third
                leaving = [(out, tail, head), (back, head, tail), (level, mark, mark)]
                for arrival, (edge, here, there) in product(range(3), leaving):
                    collider = {arrival, here} in ({head}, {head, third})
                    if collider == bool(given >> a & 1):
                        yield (a, arrival), (b, there), edge
                continue
            # Studený's sets U, V and Z.
            yield (a, third), (b, third), level
            observed = given >> b & 1
            for state, edge in ((tail, out), (head, out), (head, level)):
                yield (a, state), (b, third if observed else head), edge
            if not observed:
                for state, edge in ((tail, level), (tail, back), (third, back)):
                    yield (a, state), (b, tail), edge


def closure(steps):
    reaches = steps | np.eye(len(steps), dtype=bool)[..., None]
    for via in range(len(steps)):
        reaches |= reaches[:, via, None] & reaches[None, via]
    return reaches


@cache
def graph_space(model, size):
    return GraphSpace(model, size)


def all_graphs(model, names):
    space = graph_space(model, len(names))
    return (space.graph(number, names) for number in range(space.count))
