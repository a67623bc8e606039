"""Provably optimal chain graphs and Bayesian networks.

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactpgm.errors import CheckError, ExactpgmError, InputError, KnowledgeError, LimitReached

if TYPE_CHECKING:
    from exactpgm.api.edge_probabilities import probabilities
    from exactpgm.api.effects import effect
    from exactpgm.api.evaluation import score
    from exactpgm.api.fitting import fit
    from exactpgm.api.learning import learn
    from exactpgm.api.outputs import write_graph
    from exactpgm.api.queries import query
    from exactpgm.api.result import Result
    from exactpgm.api.simulation import simulate
    from exactpgm.graphs.graph import Graph
    from exactpgm.inference.bootstrap import bootstrap
    from exactpgm.io.graphs.conversions import from_networkx, from_pgmpy, to_networkx, to_pgmpy
    from exactpgm.io.graphs.graph_files import read_graph, read_result
    from exactpgm.models.compare import compare
    from exactpgm.models.equivalence import equivalent, representative
    from exactpgm.models.separation import open_route, separated

__version__ = "0.1.0"
__all__ = [
    "CheckError",
    "ExactpgmError",
    "Graph",
    "InputError",
    "KnowledgeError",
    "LimitReached",
    "Result",
    "bootstrap",
    "compare",
    "effect",
    "equivalent",
    "fit",
    "from_networkx",
    "from_pgmpy",
    "learn",
    "open_route",
    "probabilities",
    "query",
    "read_graph",
    "read_result",
    "representative",
    "score",
    "separated",
    "simulate",
    "to_networkx",
    "to_pgmpy",
    "write_graph",
]  # fmt: skip

_NAMES_IN = {
    "api.edge_probabilities": ("probabilities",),
    "api.effects": ("effect",),
    "api.queries": ("query",),
    "inference.bootstrap": ("bootstrap",),
    "api.fitting": ("fit",),
    "io.graphs.conversions": ("from_networkx", "from_pgmpy", "to_networkx", "to_pgmpy"),
    "api.evaluation": ("score",),
    "io.graphs.graph_files": ("read_graph", "read_result"),
    "models.compare": ("compare",),
    "models.equivalence": ("equivalent", "representative"),
    "graphs.graph": ("Graph",),
    "models.separation": ("open_route", "separated"),
    "api.learning": ("learn",),
    "api.outputs": ("write_graph",),
    "api.result": ("Result",),
    "api.simulation": ("simulate",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"exactpgm.{module}"), name)
    raise AttributeError(f"module 'exactpgm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
