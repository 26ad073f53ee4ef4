"""Closed forms, values and masses of kernels, and code checked against a density."""
