"""Integrals and infinite sums, to a stated number of digits."""
