"""Decimals that may have been rounded, as the intervals that they could stand for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import Expr, Number, Symbol
from eqcheck.symbolic.tree.walk import free_names, rewrite, subtrees

_FEWEST_DIGITS_TO_CUT = 3
"""With this many significant digits, a decimal may be cut off instead of rounded, as in 3.1415."""


@dataclass(frozen=True)
class Loosened:
    """A claim with names in place of its decimals, and the ends of the interval that each name stands for."""

    claim: Claim
    ends: dict[str, tuple[Fraction, Fraction]]


def is_decimal(side: Expr) -> bool:
    """Whether it is a decimal, perhaps with a sign or a power of ten, or a matrix of them."""
    match side:
        case Number(places=places):
            return bool(places)
        case nodes.Blocks(rows):
            entries = [entry for row in rows for entry in row]
            return any(map(is_decimal, entries)) and not free_names(side)
        case nodes.Mul(factors):
            unscaled = [factor for factor in factors if not _is_scale(factor)]
            return len(unscaled) == 1 and is_decimal(unscaled[0])
        case _:
            return False


def _is_scale(factor: Expr) -> bool:
    """Whether the factor is a minus sign or a constant power of ten."""
    if isinstance(factor, nodes.Pow):
        return factor.base == Number(Fraction(10)) and not any(isinstance(x, Symbol) for x in subtrees(factor.exponent))
    return isinstance(factor, Number) and factor.value == -1 and not factor.places


def loosened(claim: Claim, generously: bool) -> Loosened | None:
    """The claim with an interval for each decimal that may have been rounded, or None if it has none.

    Those are a side that is just a decimal, and any on the right of an approximation. 3.14 stands for 3.135 up to
    nearly 3.15, as it may have been cut off. With `generously`, the left of an approximation counts too, and even a
    short decimal may be cut off. Each such decimal becomes a new name, and `ends` has the interval of each.
    """
    ends: dict[str, tuple[Fraction, Fraction]] = {}

    def rule(expr: Expr) -> Expr:
        """A new name for a decimal. Cutting off only lowers its magnitude, so its interval is wider outwards."""
        if not isinstance(expr, Number) or not expr.places:
            return expr
        unit = Fraction(1, 10**expr.places)
        cut = generously or abs(expr.value) >= unit * 10 ** (_FEWEST_DIGITS_TO_CUT - 1)
        outward = unit * (Fraction(9999, 10000) if cut else Fraction(1, 2))
        below, above = (outward, unit / 2) if expr.value < 0 else (unit / 2, outward)
        name = f"decimal {len(ends)}"
        ends[name] = (expr.value - below, expr.value + above)
        return Symbol(name)

    approximate = claim.operator == "approx"
    may_be_rounded = [is_decimal(claim.left) or (approximate and generously), is_decimal(claim.right) or approximate]
    if is_decimal(claim.left) and is_decimal(claim.right):
        # Only the shorter of two decimals can be the other one rounded.
        first, second = (
            max(getattr(x, "places", 0) or 0 for x in subtrees(side)) for side in (claim.left, claim.right)
        )
        may_be_rounded = [first < second, first >= second]
    left, right = (
        rewrite(side, rule) if is_loose else side
        for side, is_loose in zip((claim.left, claim.right), may_be_rounded, strict=True)
    )
    return Loosened(replace(claim, left=left, right=right), ends) if ends else None
