"""Bayesian networks as a weighted constraint problem (de Givry, Katsirelos and Ural 2018)."""

from exactpgm.engines.toulbar2.export import emit
from exactpgm.engines.toulbar2.search import solve

__all__ = ["emit", "solve"]
