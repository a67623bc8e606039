"""The fitters that scores, fits and effects share. Rows run along the last axis of every array."""
