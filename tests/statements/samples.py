"""Tables for the tests of independence, built without the file readers."""

import numpy as np
import pandas as pd

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Table
from exactpgm.names import in_order
from exactpgm.options import Options
from exactpgm.statements.tester import Tester


def table_of(columns):
    """Floats are continuous, and anything else is discrete. NaN and -1 are missing."""
    built = []
    for name in in_order(columns):
        values = np.asarray(columns[name])
        if values.dtype.kind == "f":
            built.append(Column(name, "continuous", values))
            continue
        present = values != -1
        levels, codes = np.unique(values[present], return_inverse=True)
        full = np.full(len(values), -1, dtype=np.int32)
        full[present] = codes
        built.append(Column(name, "discrete", full, tuple(map(str, levels))))
    return Table(tuple(built), len(built[0].values))


def make_tester(columns, **options):
    return Tester(table_of(columns), Options(**options), Budget())


def reference_columns(shared, name, wanted):
    """Some columns of a reference data set."""
    (path,) = (shared / "reference/data").glob(f"{name}.csv*")
    frame = pd.read_csv(path, usecols=wanted, keep_default_na=False)
    if name in ("marks", "sachs"):
        frame = frame.astype(float)
    return {column: frame[column].to_numpy() for column in wanted}


def mixed_columns(kinds, rows, rng):
    """A chain of dependent columns v0, v1...; `kinds` has a c or a d for each."""
    latent = rng.normal(size=(len(kinds), rows)).cumsum(axis=0)
    return {
        f"v{place}": values if kind == "c" else np.digitize(values, [-0.7, 0.7])
        for place, (kind, values) in enumerate(zip(kinds, latent, strict=True))
    }
