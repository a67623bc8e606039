"""The simulated problems of the accuracy benchmark, and the levels at which each method runs."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.table import Column, Table
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.simulate import random_chain_graph, sample_gaussian

DEGREE = 2
ALPHAS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.2)
PRIORS = (0.05, 0.1, 0.3, 0.5, 0.7, 0.9)
EXACT = ("weight", "indep", "edge", "bic")
RIVALS = ("lcd", "ckes", "pc")


class Setting(NamedTuple):
    nodes: int
    rows: int
    binary: bool = False
    methods: tuple[str, ...] = EXACT + RIVALS

    def __str__(self) -> str:
        return f"{self.nodes} variables, {self.rows} {'binary' if self.binary else 'Gaussian'} rows"


SETTINGS = {
    "figure": Setting(7, 500),
    "few-rows": Setting(7, 100),
    "many-rows": Setting(7, 5000),
    "discrete": Setting(7, 500, binary=True),
    "20-nodes": Setting(20, 500, methods=("bic", *RIVALS)),
    "40-nodes": Setting(40, 500, methods=("bic", *RIVALS)),
}


def levels_of(method: str) -> tuple[float | None, ...]:
    return {"weight": PRIORS, "bic": (None,)}.get(method, ALPHAS)


def options_for(method: str, level: float | None) -> dict[str, Any]:
    """Keywords for `exactpgm.learn`."""
    chosen = {"engine" if method in RIVALS else "objective": method}
    return {**chosen, "prior" if method == "weight" else "alpha": level, "model": "lwf"}


def simulate(setting: Setting, seed: int, number: int) -> tuple[Graph, Table]:
    """A true graph and its table. Settings of one size share their graphs."""
    rng = np.random.default_rng([seed, setting.nodes, number])
    graph = random_chain_graph(setting.nodes, DEGREE, rng)
    if setting.binary:
        samples = zip(graph.nodes, sample_binary(graph, setting.rows, rng).T.copy(), strict=True)
        columns = [Column(name, "discrete", codes, ("no", "yes")) for name, codes in samples]
    else:
        samples = zip(graph.nodes, sample_gaussian(graph, setting.rows, rng).T.copy(), strict=True)
        columns = [Column(name, "continuous", values) for name, values in samples]
    return graph, Table(tuple(columns), setting.rows)


def sample_binary(graph: Graph, rows: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """Each component is an Ising model given its parents, with couplings of 0.2 to 0.8 in size."""
    size = len(graph.nodes)
    coupling = np.zeros((size, size))
    for a, _, b in graph.edges():
        coupling[graph.index[a], graph.index[b]] = rng.uniform(0.2, 0.8) * rng.choice([-1, 1])
    spins = np.zeros((rows, size))
    for component in components(graph):
        own = [graph.index[node] for node in component]
        states = np.array(list(product([-1, 1], repeat=len(own))))
        within = (states @ coupling[np.ix_(own, own)] * states).sum(axis=1)
        field = spins @ coupling[:, own] + rng.uniform(-0.5, 0.5, len(own))
        energy = within + field @ states.T
        spins[:, own] = states[(energy + rng.gumbel(size=energy.shape)).argmax(axis=1)]
    return (spins > 0).astype(np.int32)
