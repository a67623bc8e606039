"""The searches that run on the C++ core."""
