"""The range of a scalar variable, and its infinite ends."""

from __future__ import annotations

from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import INFINITY, ONE, ZERO, Expr, Kind, Mul, Number, Range

_LEAST: dict[Kind, Expr] = {Kind.DIMENSION: ONE}
_LEAST |= dict.fromkeys((Kind.POSITIVE, Kind.NONNEGATIVE, Kind.NATURAL, Kind.SPD, Kind.PSD), ZERO)


def infinity(sign: int) -> Expr:
    return INFINITY if sign > 0 else -INFINITY


def sign_of_infinity(end: Expr) -> int:
    """1 for ∞, -1 for -∞, and 0 for a finite end."""
    if isinstance(end, Mul) and len(end.factors) == 2 and isinstance(end.factors[0], Number):
        return sign_of_infinity(end.factors[1]) * (1 if end.factors[0].value > 0 else -1)
    return int(end == INFINITY)


def infinite_ends(within: Range) -> int:
    """How many of the two ends are infinite."""
    return bool(sign_of_infinity(within.lower)) + bool(sign_of_infinity(within.upper))


def range_of(variable: Variable) -> Range:
    """A scalar's range, which its kind gives where nothing else does."""
    if isinstance(variable.within, Range):
        return variable.within
    return Range(_LEAST.get(variable.symbol.kind, infinity(-1)), INFINITY)
