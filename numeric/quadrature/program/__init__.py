"""A kernel at fixed sizes as a graph of scalar operations, and the ways to run that graph."""
