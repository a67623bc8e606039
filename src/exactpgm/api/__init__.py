"""The public functions, their results, and the line from input to result."""
