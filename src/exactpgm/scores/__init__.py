"""Scores of families and blocks."""
