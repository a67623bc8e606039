"""Tests of independence, and the weighted statements that they give."""
