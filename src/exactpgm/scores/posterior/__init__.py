"""The default score. docs/methods/posterior.md describes it."""
