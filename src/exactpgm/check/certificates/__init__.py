"""Verifiers of certificates. Each stands alone, so they repeat a little of each other."""
