"""Listing the families and blocks that an optimum can need."""
