"""Provably optimal chain graphs and Bayesian networks."""
