"""Hidden causes of many columns. docs/methods/hidden-factors.md describes the method."""
