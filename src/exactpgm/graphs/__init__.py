"""Mixed graphs, and what they mean under each model."""
