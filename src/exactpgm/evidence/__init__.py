"""What the data say: weighted (in)dependence statements, and local scores."""
