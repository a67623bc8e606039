"""Provably optimal chain graphs and Bayesian networks.

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactpgm.errors import CheckError, ExactpgmError, InputError, KnowledgeError, LimitReached

if TYPE_CHECKING:
    from exactpgm.analysis.bootstrap import bootstrap
    from exactpgm.analysis.fitting import fit
    from exactpgm.conversions import from_networkx, from_pgmpy, to_networkx, to_pgmpy
    from exactpgm.evaluation import score
    from exactpgm.formats.graph_files import read_graph, read_result
    from exactpgm.graphs.compare import compare
    from exactpgm.graphs.equivalence import equivalent, representative
    from exactpgm.graphs.graph import Graph
    from exactpgm.graphs.separation import open_route, separated
    from exactpgm.learning import learn
    from exactpgm.outputs import write_graph
    from exactpgm.result import Result

__version__ = "0.1.0"
__all__ = [
    "CheckError", "ExactpgmError", "Graph", "InputError", "KnowledgeError", "LimitReached",
    "Result", "bootstrap", "compare", "equivalent", "fit", "from_networkx", "from_pgmpy", "learn",
    "open_route", "read_graph", "read_result", "representative", "score", "separated",
    "to_networkx", "to_pgmpy", "write_graph",
]  # fmt: skip

_NAMES_IN = {
    "analysis.bootstrap": ("bootstrap",),
    "analysis.fitting": ("fit",),
    "conversions": ("from_networkx", "from_pgmpy", "to_networkx", "to_pgmpy"),
    "evaluation": ("score",),
    "formats.graph_files": ("read_graph", "read_result"),
    "graphs.compare": ("compare",),
    "graphs.equivalence": ("equivalent", "representative"),
    "graphs.graph": ("Graph",),
    "graphs.separation": ("open_route", "separated"),
    "learning": ("learn",),
    "outputs": ("write_graph",),
    "result": ("Result",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"exactpgm.{module}"), name)
    raise AttributeError(f"module 'exactpgm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
