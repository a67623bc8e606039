"""Workers, the journal of finished work, and splitting one search."""
