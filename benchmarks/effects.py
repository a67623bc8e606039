"""How often 95% intervals cover simulated interventions, given the true graph.

python benchmarks/effects.py [--trials N] [--rows R] [--settings NAME ...]
"""

import argparse
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from harness import print_header, print_row
from scipy.special import expit, softmax

import exactpgm
from exactpgm import Graph
from exactpgm.graphs.structure import anterior, components
from exactpgm.inference.simulate import random_chain_graph

NODES, DEGREE, DRAWS, GAPS = 6, 2.5, 200_000, 0.4
# A table, and the true effect of x on y.
Case = tuple[pd.DataFrame, float]
Rng = np.random.Generator


def weights(graph: Graph, low: float, high: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Of the arrows, by child and parent; and of the lines, both ways."""
    arrows, lines = np.zeros((2, NODES, NODES))
    for a, symbol, b in graph.edges():
        own = arrows if symbol == "->" else lines
        own[graph.index[b], graph.index[a]] = rng.uniform(low, high) * rng.choice([-1, 1])
    return arrows, lines + lines.T


def gaussian(graph: Graph, x: int, y: int, rows: int, rng: Rng) -> Case:
    """Setting x replaces its equation, and the others settle."""
    arrows, lines = weights(graph, 0.4, 1.0, rng)
    precision = np.eye(NODES) - lines / (0.5 + np.linalg.eigvalsh(abs(lines))[-1])
    mixing = np.linalg.inv(precision - arrows)
    table = rng.multivariate_normal(np.zeros(NODES), precision, rows) @ mixing.T
    return pd.DataFrame(table, columns=graph.nodes), mixing[y, x] / mixing[x, x]


def with_gaps(graph: Graph, x: int, y: int, rows: int, rng: Rng) -> Case:
    """Where the outcome is above its mean, the other columns lose values at random."""
    table, truth = gaussian(graph, x, y, rows, rng)
    lost = (rng.random(table.shape) < GAPS) & (table.values[:, [y]] > 0) & (np.arange(NODES) != y)
    return table.mask(lost), truth


def binary(graph: Graph, x: int, y: int, rows: int, rng: Rng) -> Case:
    """Each component is an Ising model given its parents. All the states are listed."""
    arrows, lines = weights(graph, 0.3, 0.7, rng)
    biases, states = rng.uniform(-0.3, 0.3, NODES), np.array(list(product([-1, 1], repeat=NODES)))

    def chances(allowed: np.ndarray) -> np.ndarray:
        total = np.ones(len(states))
        for component in components(graph):
            own = [graph.index[node] for node in component]
            logs = ((biases + states @ (arrows + lines / 2).T) * states)[:, own].sum(axis=1)
            logs = np.where(allowed | (x not in own), logs, -np.inf).reshape((2,) * NODES)
            total *= softmax(logs, axis=tuple(own)).ravel()
        return total

    low, high = (chances(states[:, x] == value) @ (states[:, y] > 0) for value in (-1, 1))
    drawn = rng.choice(len(states), rows, p=chances(np.ones(len(states), bool)))
    return pd.DataFrame(states[drawn] > 0, columns=graph.nodes), high - low


def mixed(graph: Graph, x: int, y: int, rows: int, rng: Rng) -> Case:
    """Linear and logistic families. For a measurement, the effect is its mean slope."""
    arrows, is_binary = weights(graph, 0.4, 1.0, rng)[0], rng.random(NODES) < 0.5

    def draw(count: int, seed: int, setting: Callable = lambda own: own) -> np.ndarray:
        table, noise = np.zeros((count, NODES)), np.random.default_rng(seed)
        for v in (graph.index[node] for (node,) in components(graph)):
            pull = table @ arrows[v]
            own = noise.random(count) < expit(pull) if is_binary[v] else noise.normal(pull)
            table[:, v] = setting(own) if v == x else own
        return table

    seed = int(rng.integers(2**32))
    ends = (np.zeros_like, np.ones_like) if is_binary[x] else (lambda v: v - 0.1, lambda v: v + 0.1)
    low, high = (draw(DRAWS, seed, setting)[:, y].mean() for setting in ends)
    table = pd.DataFrame(draw(rows, seed + 1), columns=graph.nodes)
    return table, (high - low) / (1 if is_binary[x] else 0.2)


# The model, and whether the cause has a line.
SETTINGS = {
    "linear": (gaussian, False),
    "logistic": (binary, False),
    "mixed": (mixed, False),
    "gaussian-chain": (gaussian, True),
    "binary-chain": (binary, True),
    "linear-gaps": (with_gaps, False),
}


def question(has_lines: bool, rng: Rng) -> tuple[Graph, str, str]:
    """A graph, and a pair with a causal path."""
    while True:
        graph = random_chain_graph(NODES, DEGREE, rng)
        if not has_lines:
            order = list(rng.permutation(graph.nodes))
            pairs = (sorted((a, b), key=order.index) for a, _, b in graph.edges())
            graph = Graph(graph.nodes, pairs)
        x, y = map(str, rng.choice(graph.nodes, 2, replace=False))
        has_both = graph.directed and graph.neighbours[x]
        if x in anterior(graph, [y]) and (has_both or not has_lines):
            return graph, x, y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    arguments = parser.parse_args()
    print_header("Setting", "Covered", "Mean error, in standard errors", "Its spread")
    for name in arguments.settings:
        (model, has_lines), rng, covered, misses = SETTINGS[name], np.random.default_rng(0), [], []
        for _ in range(arguments.trials):
            graph, x, y = question(has_lines, rng)
            table, truth = model(graph, graph.index[x], graph.index[y], arguments.rows, rng)
            (found,) = exactpgm.effect(table, graph, x, y, model="lwf").effects
            covered.append(found.low <= truth <= found.high)
            misses.append((found.estimate - truth) / found.error * np.sign(truth))
        print_row(
            name, f"{np.mean(covered):.1%}", f"{np.mean(misses):.2f}", f"{np.std(misses):.2f}"
        )


if __name__ == "__main__":
    main()
