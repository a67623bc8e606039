"""Provably optimal chain graphs and Bayesian networks.

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from exactpgm.errors import CheckError, ExactpgmError, InputError, KnowledgeError, LimitReached

if TYPE_CHECKING:
    from exactpgm.evaluation import score
    from exactpgm.formats.graph_files import read_graph, read_result
    from exactpgm.graphs.equivalence import equivalent, representative
    from exactpgm.graphs.graph import Graph
    from exactpgm.graphs.separation import open_route, separated
    from exactpgm.learning import learn
    from exactpgm.result import Result

__version__ = "0.1.0"
__all__ = [
    "CheckError", "ExactpgmError", "Graph", "InputError", "KnowledgeError", "LimitReached",
    "Result", "equivalent", "learn", "open_route", "read_graph", "read_result", "representative",
    "score", "separated",
]  # fmt: skip

_HOMES = {
    "Graph": "graphs.graph",
    "Result": "result",
    "equivalent": "graphs.equivalence",
    "learn": "learning",
    "open_route": "graphs.separation",
    "read_graph": "formats.graph_files",
    "read_result": "formats.graph_files",
    "representative": "graphs.equivalence",
    "score": "evaluation",
    "separated": "graphs.separation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'exactpgm' has no attribute {name!r}")
    return getattr(import_module(f"exactpgm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
