"""The typed table and its validation."""
