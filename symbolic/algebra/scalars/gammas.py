"""Gamma, Bessel, zeta and hypergeometric functions: special values, and recurrences that bring arguments together.

A rule that returns None does not apply, and the function then becomes an atom.
"""

from __future__ import annotations

import math
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, NeverDefined, Scalar, as_scalar, total
from eqcheck.symbolic.algebra.forms.terms import content, is_whole, rising_product
from eqcheck.symbolic.algebra.scalars import function_atoms, powers, signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, ZERO, Apply, Fold, Range, call

_FARTHEST_SHIFT = 64
"""The most steps of a recurrence that are written out. Each adds a factor or a term."""
_FARTHEST_BESSEL_SHIFT = 8
_LARGEST_FACTORIAL = 1000
_LEVEL_OF_ENTIRE_GAMMA = 3
_ENTIRE_GAMMA = r"\Gamma^{-1}" + entries.OWN_NAME_END
"""The name of 1/Γ as an entire function, for arguments at which Γ may have a pole."""


def _base_of_shifts(ring: Ring, x: Scalar) -> Scalar:
    """The lowest argument a whole number below `x` at which the gamma function is known to have no pole."""
    lowest = x
    if not ring.expanding or not x.is_shifted_by_at_most(_FARTHEST_SHIFT):
        return lowest
    while lowest.constant >= 1 and signs.is_positive(ring, lowest - 1):
        lowest -= 1
    for known in ring.regular:
        if _steps(lowest - known, 1):
            lowest = known
    return lowest


def gamma(ring: Ring, x: Scalar) -> Scalar:
    """Γ(x), brought down by Γ(x + 1) = x Γ(x) to the lowest argument without a pole: into (0, 1] for a number.

    Γ(1) = 1 and Γ(1/2) = √π. Symbolic arguments are moved only in an expanding ring.
    """
    number = x.rational
    if isinstance(number, int) and number <= 0:
        raise NeverDefined("the gamma function has a pole there")
    if number is not None and x.is_shifted_by_at_most(_LARGEST_FACTORIAL):
        base = as_scalar(number - math.ceil(number) + 1)
        known = {1: UNIT, Fraction(1, 2): ring.scalar(PI**HALF)}
        value = known.get(base.constant) or function_atoms.atom(ring, "gamma", base)
        steps = int(number - base.constant)
        return value * powers.power(ring, rising_product(base if steps > 0 else x, abs(steps)), 1 if steps > 0 else -1)
    base = _base_of_shifts(ring, x)
    if base != x:
        ring.note("the recurrence of the gamma function")
    return (_reflected(ring, base) or _duplicated(ring, base)) * rising_product(base, int((x - base).constant))


def _duplicated(ring: Ring, x: Scalar) -> Scalar:
    """Γ(x) as an atom or, if the problem also has Γ near x/2, by Legendre's duplication formula.

    Γ(x) = 2^(x - 1) Γ(x/2) Γ((x + 1)/2) / √π
    """
    half = x * Fraction(1, 2)
    if ring.expanding and signs.is_positive(ring, x):
        gaps = ((x - known * 2).rational for known in ring.regular)
        if any(isinstance(gap, int) for gap in gaps):
            ring.note("the duplication formula")
            scale = ring.scalar((ONE + ONE) ** trees.of_scalar(x - 1) / PI**HALF)
            return scale * gamma(ring, half) * gamma(ring, half + Fraction(1, 2))
    return function_atoms.atom(ring, "gamma", x)


def _signed_factorial(m: int) -> int:
    return -math.factorial(m) if m % 2 else math.factorial(m)


def polygamma(ring: Ring, order: Scalar, x: Scalar) -> Scalar | None:
    """The polygamma function ψ_m(x), by its special values or its recurrence.

    ψ_m(x) = (-1)^(m + 1) m! ζ(m + 1, x)   for a number x, and m > 0
    ψ_0(1/2) = ψ_0(1) - log 4
    ψ_m(x + n) = ψ_m(x) + (-1)^m m! Σ (x + k)^(-m - 1)   over k from 0 to n - 1
    """
    m, base = order.rational, _base_of_shifts(ring, x)
    is_number = x == UNIT or (ring.expanding and x.rational is not None and x.constant > 0)
    if isinstance(m, int) and 0 < m <= _FARTHEST_SHIFT and is_number:
        return function_atoms.value_of(ring, "hurwitz", order + 1, x) * -_signed_factorial(m)
    if m == 0 and x * 2 == UNIT:
        return function_atoms.atom(ring, "polygamma", order, UNIT) - powers.logarithm(ring, as_scalar(4))
    # A symbolic number of steps from an argument without a pole gives a Σ. A known number is written out below.
    start = next((known for known in ring.regular if _is_count(ring, x - known) and not is_whole(known)), None)
    if ring.expanding and start is not None and is_whole(order) and signs.is_nonnegative(ring, order):
        scale = powers.power(ring, -UNIT, order) * gamma(ring, order + 1)
        steps = _sum_of_powers(ring, start, x - start, -order - 1)
        return function_atoms.value_of(ring, "polygamma", order, start) + scale * steps
    if not isinstance(m, int) or not 0 <= m <= _FARTHEST_SHIFT or base == x:
        return None
    steps = total(powers.power(ring, base + k, -m - 1) for k in range(int((x - base).constant)))
    return function_atoms.value_of(ring, "polygamma", order, base) + steps * _signed_factorial(m)


def binomial(ring: Ring, n: Scalar, k: Scalar) -> Scalar | None:
    """The binomial coefficient as a polynomial in n if k is a small number, and otherwise by gamma functions.

    A negative n is first made positive by C(n, k) = (-1)^k C(k - n - 1, k).
    """
    if isinstance(count := k.rational, int) and 0 <= count <= _FARTHEST_SHIFT:
        return rising_product(n - (count - 1), count) * Fraction(1, math.factorial(count))
    if not ring.expanding:
        return None
    if function_atoms.is_gamma_ratio(ring, n, k):
        below = (powers.reciprocal(ring, gamma(ring, value + 1)) for value in (k, n - k))
        return math.prod(below, start=gamma(ring, n + 1))
    if signs.is_positive(ring, -n) and is_whole(k) and signs.is_nonnegative(ring, k):
        return function_atoms.value_of(ring, "binomial", k - n - 1, k) * powers.power(ring, -UNIT, k)
    if not signs.is_positive(ring, n + 1):
        return None
    # 1/gamma has no poles, so its recurrence holds everywhere and k may lie outside 0..n.
    return gamma(ring, n + 1) * _reciprocal_gamma(ring, k + 1) * _reciprocal_gamma(ring, n - k + 1)


def _reciprocal_gamma(ring: Ring, x: Scalar) -> Scalar:
    """1/Γ(x), as x (x + 1) ... times its value further up. This holds at the poles of Γ too.

    If no small shift makes the argument positive, its constant term is raised to a fixed level, so that neighbouring
    arguments share one atom.
    """
    if is_regular(ring, x):
        return powers.reciprocal(ring, gamma(ring, x))
    steps = next((k for k in range(1, _LEVEL_OF_ENTIRE_GAMMA + 1) if signs.is_positive(ring, x + k)), None)
    if steps is not None:
        return rising_product(x, steps) * _reciprocal_gamma(ring, x + steps)
    steps = max(0, _LEVEL_OF_ENTIRE_GAMMA - math.floor(x.constant)) if x.is_shifted_by_at_most(_FARTHEST_SHIFT) else 0
    return rising_product(x, steps) * ring.atomic("opaque", Apply(_ENTIRE_GAMMA, (trees.of_scalar(x + steps),)))


def is_regular(ring: Ring, x: Scalar) -> bool:
    """Whether it is known to be none of 0, -1, -2, ..."""
    if signs.is_positive(ring, x) or any(_steps(x - known, 0) is not None for known in ring.regular):
        return True
    return not ring.real and signs.is_positive(ring, function_atoms.value_of(ring, "re", x))


def _sum_of_powers(ring: Ring, start: Scalar, count: Scalar, exponent: Scalar) -> Scalar:
    """The sum of (start + k)^exponent for k from 0 to count - 1."""
    base, last, power = map(trees.of_scalar, (start, count - 1, exponent))
    index = entries.index_beside(base, last, power)
    return ring.scalar(Fold("sum", (base + index) ** power, index, Range(ZERO, last)))


def _is_count(ring: Ring, value: Scalar) -> bool:
    """Whether it is a whole number that is not negative, and whose value is not known."""
    return value.rational is None and is_whole(value) and signs.is_nonnegative(ring, value)


def _steps(gap: Scalar, least: int) -> int | None:
    """The gap as a number of steps of a recurrence, or None unless it is an integer from `least` up to the limit."""
    count = gap.rational
    return count if isinstance(count, int) and least <= count <= _FARTHEST_SHIFT else None


def _reflected(ring: Ring, x: Scalar) -> Scalar | None:
    """Γ(x) = π / (Γ(1 - x) sin πx), Euler's reflection formula, if the problem also has Γ at a whole number less x.

    Of the two arguments, only the one with a negative leading term is reflected. Otherwise it returns None.
    """
    mirrored = any(isinstance((x + known).rational, int) for known in ring.regular)
    if not ring.expanding or not mirrored or content(x - x.constant) > 0 or not is_regular(ring, 1 - x):
        return None
    ring.note("the reflection formula")
    return powers.reciprocal(ring, gamma(ring, 1 - x) * ring.scalar(call("sin", PI * trees.of_scalar(x)) / PI))


def upper_gamma(ring: Ring, s: Scalar, x: Scalar) -> Scalar | None:
    """The upper incomplete gamma function Γ(s, x) at x = 0, s = 1 or s = 1/2, or one step down its recurrence.

    Γ(s, x) = (s - 1) Γ(s - 1, x) + x^(s - 1) e^-x
    """
    if not x and signs.is_positive(ring, s):
        return gamma(ring, s)
    if s == UNIT:
        return powers.exponential(ring, -x)
    if s * 2 == UNIT:
        return ring.scalar(PI**HALF * call("erfc", trees.of_scalar(x) ** HALF))
    if not ring.expanding or not 1 <= s.constant <= _FARTHEST_SHIFT or not signs.is_positive(ring, s - 1):
        return None
    lower = function_atoms.value_of(ring, "uppergamma", s - 1, x)
    return (s - 1) * lower + powers.power(ring, x, s - 1) * powers.exponential(ring, -x)


def bessel(ring: Ring, name: str, order: Scalar, x: Scalar) -> Scalar | None:
    """A Bessel function in terms of those of the lowest orders, by the three-term recurrence.

    The constant term of the order is moved into [0, 2). Half an odd number is moved to ±1/2, where the functions are
    elementary. K is even in its order.
    """
    # The sign is that of the order's symbolic part, if it has one.
    if name == "besselk" and order and content(order - order.constant or order) < 0:
        return function_atoms.value_of(ring, name, -order, x)
    is_half_odd = order.rational is not None and order.constant.denominator == 2
    if (
        not (ring.expanding or is_half_odd)
        or not order.is_shifted_by_at_most(_FARTHEST_BESSEL_SHIFT)
        or not signs.is_nonzero(ring, x)
    ):
        return None
    if is_half_odd and name == "bessely" and signs.is_positive(ring, x):  # Y at n - 1/2 is (-1)^n times J at 1/2 - n.
        return function_atoms.value_of(ring, "besselj", -order, x) * (-1 if math.ceil(order.constant) % 2 else 1)
    if is_half_odd and -1 < order.constant < 1 and signs.is_positive(ring, x):
        z, odd = trees.of_scalar(x), order.constant > 0
        wave = {"besselj": "sin" if odd else "cos", "besseli": "sinh" if odd else "cosh"}.get(name)
        return ring.scalar((2 / (PI * z)) ** HALF * (call(wave, z) if wave else PI / 2 * call("exp", -z)))
    lowest = -1 if is_half_odd else 0
    if lowest <= order.constant < lowest + 2:
        return None
    # The function at order + 1 is `far` times that at order - 1, plus `near` 2 order / x times that at the order.
    far, near = {"besselj": (-1, 1), "bessely": (-1, 1), "besseli": (1, -1), "besselk": (1, 1)}[name]
    step = -1 if order.constant > lowest else 1
    middle = (
        (order + step) * powers.reciprocal(ring, x) * function_atoms.value_of(ring, name, order + step, x) * (2 * near)
    )
    beyond = function_atoms.value_of(ring, name, order + 2 * step, x)
    # Going down it is the recurrence itself. Going up it is solved for the lowest of its three orders.
    return beyond * far + middle if step < 0 else (beyond - middle) * far


def hurwitz(ring: Ring, s: Scalar, a: Scalar) -> Scalar | None:
    """Hurwitz's ζ(s, a) by its recurrence, by duplication at a = 1/2 and 3/4, or by Euler's ζ(s, 1) for an even s.

    ζ(s, a + n) = ζ(s, a) - Σ (a + k)^-s   over k from 0 to n - 1
    """
    import flint

    if ring.expanding and (base := _base_of_shifts(ring, a)) != a and signs.is_positive(ring, base):
        steps = total(powers.power(ring, base + k, -s) for k in range(int((a - base).constant)))
        return function_atoms.value_of(ring, "hurwitz", s, base) - steps
    # A symbolic number of steps: a = x + n starts from x, and a = n from 1.
    start = a - total(part for part in a.summands() if part.rational is None and is_whole(part))
    start = start if start else UNIT
    is_shifted = ring.expanding and _is_count(ring, a - start)
    if is_shifted and signs.is_positive(ring, function_atoms.value_of(ring, "re", start)):
        return function_atoms.value_of(ring, "hurwitz", s, start) - _sum_of_powers(ring, start, a - start, -s)
    if ring.expanding and a.rational in (Fraction(1, 2), Fraction(3, 4)):
        # The duplication formula: ζ(s, a) + ζ(s, a + 1/2) = 2^s ζ(s, 2 a).
        other = a + Fraction(1, 2) if a * 2 == UNIT else a - Fraction(1, 2)
        double = function_atoms.value_of(ring, "hurwitz", s, min(a, other, key=lambda argument: argument.constant) * 2)
        return powers.power(ring, as_scalar(2), s) * double - function_atoms.value_of(ring, "hurwitz", s, other)
    count = s.rational
    if a != UNIT or not isinstance(count, int) or count % 2 or not 0 < count <= _FARTHEST_SHIFT:
        return None
    bernoulli = flint.fmpq.bernoulli(count)
    scale = Fraction(abs(int(bernoulli.p)) * 2 ** (count - 1), int(bernoulli.q) * math.factorial(count))
    return ring.scalar(PI**count) * scale


def gauss_series(ring: Ring, a: Scalar, b: Scalar, c: Scalar, x: Scalar) -> Scalar | None:
    """Gauss's 2F1(a, b; c; x) with its upper parameters in a fixed order, or (1 - x)^-a if b = c."""
    if c in (a, b) and signs.is_positive(ring, 1 - x) and signs.is_positive(ring, c):
        return powers.power(ring, 1 - x, c - a - b)
    return function_atoms.atom(ring, "hyp2f1", b, a, c, x) if a.key > b.key else None
