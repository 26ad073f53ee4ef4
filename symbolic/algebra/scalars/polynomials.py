"""Polynomials of a given degree, and products such as Pochhammer's symbol, written out."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import is_whole, rising_product
from eqcheck.symbolic.algebra.scalars import function_atoms, powers, signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.functions import Function
from eqcheck.symbolic.tree.nodes import ONE, Fold, Range

_HIGHEST_DEGREE = 24


def of_fixed_degree(ring: Ring, row: Function, degree: Scalar, *args: Scalar) -> Scalar | None:
    """An orthogonal polynomial from its three-term recurrence, if that never divides by what may be zero."""
    count = degree.rational
    if (
        row.recurrence is None
        or row.degree_one is None
        or not isinstance(count, int)
        or not 0 <= count <= _HIGHEST_DEGREE
    ):
        return None
    others = [trees.of_scalar(arg) for arg in args]
    current, following = UNIT, ring.scalar(row.degree_one(*others))
    for step in range(1, count):
        above, middle, below = (ring.scalar(ONE * factor) for factor in row.recurrence(step, *others))
        if not signs.is_nonzero(ring, above):
            return None
        current, following = following, -(middle * following + below * current) * powers.reciprocal(ring, above)
    return following if count else current


def bernoulli(ring: Ring, degree: Scalar, x: Scalar) -> Scalar | None:
    """The Bernoulli polynomial written out, or None unless its degree is a small number."""
    import flint

    count = degree.rational
    if not isinstance(count, int) or not 0 <= count <= _HIGHEST_DEGREE:
        return None
    coefficients = flint.fmpq_poly.bernoulli_poly(count).coeffs()
    return total(x**power * Fraction(int(c.p), int(c.q)) for power, c in enumerate(coefficients))


def rising(ring: Ring, x: Scalar, count: Scalar) -> Scalar | None:
    """Pochhammer's symbol x (x + 1) ... (x + count - 1): multiplied out, as Γ(x + count) / Γ(x), or as a product.

    The first needs a small number as the count, the second positive arguments, and the third a natural count.
    """
    if isinstance(count.rational, int) and 0 <= count.rational <= _HIGHEST_DEGREE:
        return rising_product(x, count.rational)
    if not ring.expanding:
        return None
    if signs.is_positive(ring, x) and signs.is_positive(ring, x + count):
        above, below = (function_atoms.value_of(ring, "gamma", arg) for arg in (x + count, x))
        return above * powers.reciprocal(ring, below)
    if not is_whole(count) or not signs.is_nonnegative(ring, count):
        return None
    start, length = trees.of_scalar(x), trees.of_scalar(count)
    index = entries.index_beside(start, length)
    return ring.scalar(Fold("product", start + index - 1, index, Range(ONE, length)))
