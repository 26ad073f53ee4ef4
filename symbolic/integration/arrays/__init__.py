"""Integrals and sums over one vector, matrix or family."""
