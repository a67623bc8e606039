"""Provers, which follow a search and write what `check/certificates` can verify."""
