"""What a graph means under each model."""
