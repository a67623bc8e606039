"""The search by score for graphs with bidirected edges (docs/methods/hidden-causes.md)."""
