"""Work around a graph: simulation, fitting and resampling."""
