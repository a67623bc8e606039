"""Small simulated tables whose graphs are known."""

import numpy as np
import pandas as pd


def collider_table(rows=400):
    """Gaussian a -> c <- b and c -> d, with e apart. The arrow from b is the weakest.

    As an LWF chain graph, c -- d is equivalent.
    """
    a, b, c, d, e = np.random.default_rng(3).standard_normal((5, rows))
    c = c + 1.5 * a + 0.6 * b
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d + c, "e": e})


def discrete_collider_table(rows=2000):
    """Categories with a -> c <- b, and e apart."""
    a, b, noise, e = np.random.default_rng(3).integers(0, 2, (4, rows))
    levels = np.array(["very low", "<5", "high", "top"])
    return pd.DataFrame(
        {"a": levels[a], "b": levels[b], "c": levels[a + b + noise], "e": levels[e]}
    )
