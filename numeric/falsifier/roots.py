"""The roots of a rational polynomial that have short formulas."""

from __future__ import annotations

from fractions import Fraction
from math import gcd
from typing import Any

from eqcheck.numeric.falsifier.surds import FORMULAS
from eqcheck.numeric.point import Scalar
from eqcheck.numeric.rationals import to_fraction
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import HALF, IMAGINARY, PI, Expr, as_expr, call


def written_roots(polynomial: Any, is_complex: bool) -> list[Scalar]:
    """The roots, as formulas, of an `fmpq_poly`'s factors that are linear, quadratic, x^k - c or cyclotomic.

    Only real roots are given, unless `is_complex`. A factor of a binomial such as x^5 - 32 is none of these, so the
    polynomial is also tried whole.
    """
    factors = [factor for factor, _ in polynomial.factor()[1]] if polynomial else []
    roots = [root for factor in factors for root in _of_factor(factor, is_complex)]
    if is_complex and len(roots) < polynomial.degree():
        roots += _of_binomial(polynomial, is_complex)
    return [scalar for root in dict.fromkeys(roots) for scalar in FORMULAS.scalars(root)]


def _of_factor(factor: Any, is_complex: bool) -> list[Expr]:
    """The roots of an irreducible factor, or none if they have no short formula."""
    coefficients = [to_fraction(coefficient / factor.leading_coefficient()) for coefficient in factor.coeffs()]
    if factor.degree() == 1:
        return [as_expr(-coefficients[0])]
    if factor.degree() == 2:
        centre = -coefficients[1] / 2
        square = centre**2 - coefficients[0]
        if square < 0 and not is_complex:
            return []
        offset = build.mul(FORMULAS.scalar_power(as_expr(abs(square)), HALF), IMAGINARY if square < 0 else 1)
        return [build.add(centre, offset), build.sub(centre, offset)]
    if is_complex and (order := factor.numer().is_cyclotomic()):
        return [_unit_at_angle(Fraction(2 * k, order)) for k in range(order) if gcd(k, order) == 1]
    return _of_binomial(factor, is_complex)


def _of_binomial(polynomial: Any, is_complex: bool) -> list[Expr]:
    """The roots of a x^k + b, or none for a polynomial with more terms."""
    constant, *middle, leading = map(to_fraction, polynomial.coeffs())
    if any(middle):
        return []
    power, degree = -constant / leading, polynomial.degree()
    modulus = FORMULAS.scalar_power(as_expr(abs(power)), as_expr(Fraction(1, degree)))
    half_turns = 1 if power < 0 else 0
    angles = [Fraction(2 * k + half_turns, degree) for k in range(degree)]
    return [build.mul(modulus, _unit_at_angle(angle)) for angle in angles if is_complex or angle.denominator == 1]


def _unit_at_angle(half_turns: Fraction) -> Expr:
    """exp(i pi half_turns)."""
    if half_turns.denominator == 1:
        return as_expr(-1 if half_turns % 2 else 1)
    return call("exp", build.mul(half_turns, PI, IMAGINARY))
