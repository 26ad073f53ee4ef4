"""Comparing two trees by the independent evaluator, at a few points for the names of `support.trees`."""

from itertools import islice

import mpmath

from eqcheck.numeric.falsifier import draw_points
from support import oracle
from support.trees import GIVENS

POINTS = list(islice(draw_points(GIVENS, seed=5, largest=3), 6))


def agree(first, second, seed):
    """Whether they have the same value at one of the points; None where either has none there."""
    with mpmath.workdps(oracle.DIGITS):
        names = oracle.names_at(POINTS[seed % len(POINTS)])
        try:
            ours, theirs = (list(oracle.evaluate(tree, names).flat) for tree in (first, second))
        except (ZeroDivisionError, TypeError):  # mpmath raises either for a singular matrix.
            return None
        scale = max(1, *map(abs, ours))
        return all(abs(a - b) < 1e-20 * scale for a, b in zip(ours, theirs, strict=True)) if scale < 1e20 else None
