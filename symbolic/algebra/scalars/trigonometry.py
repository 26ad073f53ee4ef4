"""Sines and cosines: their values at fractions of pi, and the addition theorems."""

from __future__ import annotations

import math
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar, as_scalar, total
from eqcheck.symbolic.algebra.forms.terms import content, is_whole, real_and_imaginary
from eqcheck.symbolic.algebra.scalars import function_atoms, powers
from eqcheck.symbolic.tree.nodes import HALF, IMAGINARY, PI, Call, call

_HIGHEST_MULTIPLE = 12
_MOST_ADDED_ANGLES = 5
_SQUARED_SINES = {0: Fraction(0), 2: Fraction(1, 4), 3: Fraction(1, 2), 4: Fraction(3, 4), 6: Fraction(1)}
"""By twelfths of pi."""


def notice_angle(ring: Ring, angle: Scalar) -> None:
    """Keep for each term the largest angle of which all its appearances are whole multiples."""
    for monomial, multiple in angle.terms.items():
        known = ring.angles.get(monomial, Fraction(1))
        unit = Fraction(
            math.gcd(known.numerator, multiple.numerator), math.lcm(known.denominator, multiple.denominator)
        )
        if unit != known:
            ring.angles[monomial] = unit
            ring.forget()


def sine_and_cosine(ring: Ring, x: Scalar) -> tuple[Scalar, Scalar]:
    """sin x and cos x: exact at the usual fractions of π, and with whole multiples of π taken out as a sign.

    An expanding ring also applies the addition theorems, down to the single angles that `notice_angle` has kept.
    """
    ring.deadline.check()
    twelfths = (x * powers.reciprocal(ring, ring.scalar(PI)) * 12).rational
    if isinstance(twelfths, int) and min(twelfths % 12, -twelfths % 12) in _SQUARED_SINES:
        return _sine_of_twelfths(ring, twelfths), _sine_of_twelfths(ring, twelfths + 6)
    pi = ring.scalar(PI)
    whole = total(part for part in (x * powers.reciprocal(ring, pi)).summands() if is_whole(part))
    if whole:
        sign, (sine, cosine) = powers.power(ring, as_scalar(-1), whole), sine_and_cosine(ring, x - whole * pi)
        return sine * sign, cosine * sign
    if not ring.expanding or len(x.terms) > _MOST_ADDED_ANGLES:
        return function_atoms.by_symmetry(ring, "sin", x), function_atoms.by_symmetry(ring, "cos", x)
    first = next(x.summands())
    ((monomial, multiple),) = first.terms.items()
    count = abs(multiple / ring.angles.get(monomial, Fraction(1)))
    if first == x and twelfths is None and count.denominator == 1 and count <= _HIGHEST_MULTIPLE:
        first = x * (1 / count)
    if first == x:
        return _of_single_angle(ring, x)
    (s, c), (t, d) = sine_and_cosine(ring, first), sine_and_cosine(ring, x - first)
    return s * d + c * t, c * d - s * t


def _sine_of_twelfths(ring: Ring, count: int) -> Scalar:
    size = powers.power(ring, as_scalar(_SQUARED_SINES[min(count % 12, -count % 12)]), HALF.value)
    return size if count % 24 < 12 else -size


def _of_single_angle(ring: Ring, x: Scalar) -> tuple[Scalar, Scalar]:
    """sin x and cos x for an angle that is not split further: mostly two atoms, with sin² + cos² = 1 recorded.

    An imaginary angle gives hyperbolic functions instead, and an arcsine or an arctangent gives algebraic values.
    """
    if (parts := real_and_imaginary(x)) and parts[1] and not parts[0]:
        y = trees.of_scalar(parts[1])
        return ring.scalar(IMAGINARY * call("sinh", y)), ring.scalar(call("cosh", y))
    direction = 1 if content(x) > 0 else -1
    angle = trees.of_scalar(x * direction)
    if ring.real and isinstance(angle, Call) and angle.name in ("asin", "atan"):
        (u,) = angle.args
        cosine = (1 - u**2) ** HALF if angle.name == "asin" else (1 + u**2) ** -HALF.value
        return ring.scalar(u if angle.name == "asin" else u * cosine) * direction, ring.scalar(cosine)
    sine, cosine_of_x = function_atoms.by_symmetry(ring, "sin", x), function_atoms.by_symmetry(ring, "cos", x)
    if (pythagoras := sine * sine + cosine_of_x * cosine_of_x - 1) not in ring.identities:
        ring.identities.append(pythagoras)
    return sine, cosine_of_x


def exponential(ring: Ring, x: Scalar) -> Scalar:
    """exp x, with Euler's formula for the terms that have i as a factor."""
    parts = real_and_imaginary(x) if ring.expanding else None
    if parts is None or not parts[1]:
        return powers.exponential(ring, x)
    sine, cosine = sine_and_cosine(ring, parts[1])
    return powers.exponential(ring, parts[0]) * (cosine + sine * ring.scalar(IMAGINARY))
