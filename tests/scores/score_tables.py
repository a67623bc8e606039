"""Small tables for the tests of scores."""

import numpy as np
import pandas as pd

from tests.statements.samples import table_of
from tests.support.random_problems import letters


def random_table(arities, rows, seed):
    """Dependent columns v0, v1, ... with skewed levels. An arity of 0 means continuous."""
    rng = np.random.default_rng(seed)
    size = len(arities)
    weights = rng.normal(size=(size, size)) * (rng.random((size, size)) < 0.4)
    hidden = rng.normal(size=(rows, size)) @ (np.eye(size) + np.triu(weights, 1))
    columns = {}
    for place, arity in enumerate(arities):
        values = hidden[:, place]
        if arity:
            cuts = rng.choice(np.sort(values)[:-1], min(arity, rows) - 1, replace=False)
            values = np.searchsorted(np.sort(cuts), values)
        columns[f"v{place}"] = values
    return table_of(columns)


def lettered(arities, rows, seed):
    columns = random_table(arities, rows, seed).columns
    return table_of(
        {name: c.values for name, c in zip(letters(len(columns)), columns, strict=True)}
    )


def shared_table(path, continuous=False):
    frame = pd.read_csv(path, keep_default_na=False)
    return table_of(dict((frame.astype(float) if continuous else frame).items()))
