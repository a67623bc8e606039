"""Reading, writing and converting graphs."""
