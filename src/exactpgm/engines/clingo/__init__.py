"""Chain graphs by answer set programming (Sonntag, Järvisalo, Peña and Hyttinen 2015)."""

from exactpgm.engines.clingo.program import emit
from exactpgm.engines.clingo.search import solve

__all__ = ["emit", "solve"]
