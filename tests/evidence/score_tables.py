"""Small tables for the tests of scores."""

import numpy as np
import pandas as pd

from exactpgm.data.table import Column, Table
from exactpgm.names import in_order


def table_of(columns):
    """Floats become continuous columns, and anything else discrete."""

    def column(name):
        values = np.asarray(columns[name])
        if values.dtype.kind == "f":
            return Column(name, "continuous", values)
        levels, codes = np.unique(values, return_inverse=True)
        return Column(name, "discrete", codes.astype(np.int32), tuple(map(str, levels)))

    built = tuple(map(column, in_order(columns)))
    return Table(built, len(built[0].values))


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


def shared_table(path, continuous=False):
    frame = pd.read_csv(path, keep_default_na=False)
    return table_of(dict((frame.astype(float) if continuous else frame).items()))
