"""Signs that follow because logarithms, powers and roots are increasing."""

from __future__ import annotations

from itertools import permutations

from eqcheck.symbolic.algebra.forms.masks import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    within,
)
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.forms.terms import content, is_logarithm
from eqcheck.symbolic.algebra.scalars import powers, signs, term_signs

_HIGHEST_EXPONENT = 4
"""A sum of logarithms with larger multiples would become too long a product."""


def sign(ring: Ring, value: Scalar) -> int:
    """The signs of a real scalar that follow from applying an increasing function to its terms.

    A sum of logarithms has the sign of its exponential less 1. For positive a and b, a - b has the sign of
    log a - log b, which helps with symbolic exponents, and that of a² - b², which helps with square roots.
    """
    if len(value.terms) > 1 and all(map(is_logarithm, value.terms)):
        ratio = powers.exponential(ring, value * abs(1 / content(value)))
        is_small = all(isinstance(e, int) and abs(e) <= _HIGHEST_EXPONENT for m in ratio.terms for _, e in m)
        return signs.of_scalar(ring, ratio - 1) if is_small else ANY
    return _of_two_terms(ring, value) if len(value.terms) == 2 else ANY


def _of_two_terms(ring: Ring, value: Scalar) -> int:
    """The signs of a positive term plus another, by their logarithms or their squares.

    It is ANY if all exponents are whole numbers, since there is then no root or exponential to remove.
    """
    for first, second in permutations(value.summands()):
        exponents = [exponent for part in (first, second) for monomial in part.terms for _, exponent in monomial]
        if term_signs.termwise(ring, first) != POSITIVE or all(isinstance(e, int) for e in exponents):
            continue
        # With exponentials or symbolic exponents, as in 3^n - 2^n, the logarithms are compared.
        if any(isinstance(e, Scalar) or a.kind == "e" for m in value.terms for a, e in m):
            if term_signs.termwise(ring, second) != NEGATIVE:
                return ANY
            return signs.of_scalar(ring, powers.log_of_size(ring, first) - powers.log_of_size(ring, second))
        if all(not isinstance(e, Scalar) and e.denominator <= 2 for e in exponents):  # Squaring removes all the roots.
            of_squares = signs.of_scalar(ring, first * first - second * second)
            if term_signs.termwise(ring, second) == NEGATIVE:
                return of_squares
            # The terms may have the same sign, and then equal squares do not make them cancel.
            return of_squares | POSITIVE if within(of_squares, NONNEGATIVE) else ANY
    return ANY
