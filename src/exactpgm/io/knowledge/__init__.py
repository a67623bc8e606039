"""Reading what the user knows."""
