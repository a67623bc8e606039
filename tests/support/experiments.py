"""Tables from experiments on a linear Gaussian network."""

import pandas as pd

from exactpgm.graphs.structure import components


def experiment(dag, targets, rows, rng, shift=1.0):
    """So many rows for each target. The column `set` names the variables that were set."""
    slopes = {arrow: rng.choice([-1, 1]) * rng.uniform(0.5, 1) for arrow in dag.directed}
    parts = []
    for target in targets:
        values = {}
        for (v,) in components(dag):
            causes = sum(slopes[u, v] * values[u] for u in sorted(dag.parents[v]))
            values[v] = rng.normal(size=rows) + (shift if v in target else causes)
        parts.append(pd.DataFrame(values).assign(set=";".join(target)))
    return pd.concat(parts, ignore_index=True)
