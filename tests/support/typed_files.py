"""For each extension of a typed file, a function that saves a pandas frame in it."""

from functools import partial

import arff
import pandas as pd
import pyreadstat
import rdata


def _write_arff(frame, path):
    kinds = [
        (name, "REAL" if c.dtype.kind in "fi" else sorted(set(c))) for name, c in frame.items()
    ]
    content = {"relation": "r", "attributes": kinds, "data": frame.to_numpy().tolist()}
    path.write_text(arff.dumps(content), encoding="utf-8")


def _for_r(frame):
    return frame.astype({name: object for name, c in frame.items() if c.dtype.kind not in "fi"})


WRITERS = {
    "parquet": pd.DataFrame.to_parquet,
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "sav": pyreadstat.write_sav,
    "zsav": partial(pyreadstat.write_sav, compress=True),
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
    "rds": lambda frame, path: rdata.write_rds(path, _for_r(frame)),
    "rda": lambda frame, path: rdata.write_rda(path, {"table": _for_r(frame)}),
    "arff": _write_arff,
}
