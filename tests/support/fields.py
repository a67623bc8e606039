"""Tables from a Gaussian Markov network."""

import numpy as np
import pandas as pd

from exactpgm.graphs.graph import Graph


def field(rng, size, rows, degree=3.0, names=None):
    """A Gaussian table, and the graph that it is drawn from."""
    joined = np.triu(rng.random((size, size)) < degree / (size - 1), 1)
    precision = joined * rng.uniform(0.15, 0.4, joined.shape) * rng.choice([-1, 1], joined.shape)
    precision += precision.T
    precision += np.eye(size) * max(1, 0.1 - np.linalg.eigvalsh(precision)[0])
    values = np.linalg.solve(np.linalg.cholesky(precision).T, rng.normal(size=(size, rows))).T
    names = names or [f"x{v:03}" for v in range(size)]
    lines = [(names[u], names[v]) for u, v in np.argwhere(joined)]
    return pd.DataFrame(values, columns=names), Graph(names, undirected=lines)
