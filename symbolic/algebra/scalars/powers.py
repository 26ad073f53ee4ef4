"""Powers, exponentials, logarithms and absolute values of scalars. Each rule asks for the sign that it needs."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    LARGEST_POWER,
    NOTHING,
    UNIT,
    Atom,
    Exponent,
    NeverDefined,
    Rational,
    Scalar,
    as_exponent,
    as_scalar,
    of_atom,
    product,
    raised,
    term,
    total,
)
from eqcheck.symbolic.algebra.forms.terms import is_whole, real_and_imaginary
from eqcheck.symbolic.algebra.scalars import rational, signs, term_signs
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import MINUS_ONE, Fold, Number, Pow, call
from eqcheck.symbolic.tree.walk import has_complex_parts

_LARGEST_TRIAL_DIVISOR = 1000
_EULER = call("exp", 1)


def primes(ring: Ring, value: Rational) -> dict[Atom, int]:
    """The prime factors of the number's absolute value, as atoms with their exponents, by trial division.

    What the small primes leave over counts as one factor.
    """
    exponents: dict[int, int] = {}
    for whole, direction in ((abs(value.numerator), 1), (value.denominator, -1)):
        divisor = 2
        while whole > 1:
            if divisor > _LARGEST_TRIAL_DIVISOR or divisor * divisor > whole:
                divisor = whole
            while whole % divisor == 0:
                exponents[divisor], whole = exponents.get(divisor, 0) + direction, whole // divisor
            divisor += 1
    return {ring.atom("number", Number(Fraction(prime)), prime): count for prime, count in exponents.items()}


def reciprocal(ring: Ring, value: Scalar) -> Scalar:
    return power(ring, value, -1)


def power(ring: Ring, base: Scalar, given: Exponent) -> Scalar:
    """base^exponent in canonical form.

    A whole exponent goes onto each factor of the base. For any other, (x y)^a = x^a y^a can fail, so it goes onto the
    factors' absolute values if the base cannot be negative, and otherwise only onto the factors that cannot.
    """
    exponent = as_exponent(given)
    if isinstance(exponent, int) and 0 <= exponent <= LARGEST_POWER:
        return base**exponent
    if isinstance(exponent, int) and exponent < 0 and ring.expanding and (parts := _complex_parts(ring, base)):
        # With a real denominator, equal quotients have one form.
        real, imaginary = parts
        return power(ring, real * 2 - base, -exponent) * power(ring, real**2 + imaginary**2, exponent)
    coefficient, factors = rational.factor(ring, base)
    if not coefficient:
        return _power_of_zero(ring, as_scalar(exponent))
    if isinstance(exponent, int) and abs(exponent) <= LARGEST_POWER:
        return term(raised(coefficient, exponent), {atom: e * exponent for atom, e in factors.items()})
    if is_whole(exponent):
        # In (-1)^n, an n that is assumed to be even or odd counts as 0 or 1.
        parity = ring.substituted(as_scalar(exponent), ring.parities)
        minus = of_atom(ring.atom("number", MINUS_ONE, -1), parity) if coefficient < 0 else UNIT
        return minus * _each_raised({**primes(ring, coefficient)}, exponent) * _each_raised(factors, exponent)
    nonnegative = signs.is_nonnegative(ring, base)
    if not ring.real and not (nonnegative and _are_real(ring, factors)):
        return _principal_power(ring, base, exponent)
    # A real even root has a value only where its base is not negative.
    if nonnegative or (isinstance(exponent, Fraction) and exponent.denominator % 2 == 0):
        if signs.of_scalar(ring, base) == masks.NEGATIVE:
            raise NeverDefined("a root of a negative number is not real")
        return _power_of_size(ring, coefficient, factors, exponent)
    return _power_of_signed(ring, coefficient, factors, exponent)


def _are_real(ring: Ring, factors: dict[Atom, Exponent]) -> bool:
    return term_signs.is_real(ring, term(1, factors)) and all(
        term_signs.is_real(ring, of_atom(atom)) for atom in factors
    )


def _principal_power(ring: Ring, base: Scalar, exponent: Exponent) -> Scalar:
    """The principal value of a power among complex numbers.

    Positive factors come out, and the others stay together as one base, since splitting them would move the branch cut.
    Powers of that one base then multiply by adding their exponents.
    """
    if not ring.expanding or not has_complex_parts(trees.of_scalar(base)) or term_signs.is_real(ring, base):
        return ring.atomic("opaque", Pow(trees.of_scalar(base), trees.of_scalar(as_scalar(exponent))))
    coefficient, factors = rational.factor(ring, base)
    positive = {
        a: e for a, e in factors.items() if term_signs.of_atom(ring, a) == masks.POSITIVE and _are_real(ring, {a: e})
    }
    rest = term(1 if coefficient > 0 else -1, {atom: e for atom, e in factors.items() if atom not in positive})
    is_name = len(rest.atoms()) == 1 and rest == of_atom(rest.atoms()[0]) and rest.atoms()[0].kind == "symbol"
    inside = rest.atoms()[0] if is_name else rational.group(ring, rest)
    return _power_of_size(ring, coefficient, positive, exponent) * of_atom(inside, exponent)


def _complex_parts(ring: Ring, value: Scalar) -> tuple[Scalar, Scalar] | None:
    """The real and the imaginary part, if the value is written as a + i b with real a and b, neither of them 0."""
    parts = None if ring.real else real_and_imaginary(value)
    return parts if parts and all(part and term_signs.is_real(ring, part) for part in parts) else None


def _power_of_zero(ring: Ring, exponent: Scalar) -> Scalar:
    """0 for a positive exponent. For any other it raises, since the power may be 1 or have no value."""
    sign = signs.of_scalar(ring, exponent)
    if sign == masks.NEGATIVE:
        raise NeverDefined("a denominator is zero")
    if sign != masks.POSITIVE:
        raise Unsupported("a power of zero has an exponent that may not be positive")
    return NOTHING


def _each_raised(factors: dict[Atom, Exponent], exponent: Exponent) -> Scalar:
    return term(1, {atom: e * exponent for atom, e in factors.items()})


def _power_of_size(ring: Ring, coefficient: Rational, factors: dict[Atom, Exponent], exponent: Exponent) -> Scalar:
    """The power of the product's absolute value."""
    parts = [_each_raised({**primes(ring, coefficient)}, exponent)]
    for atom, inner_exponent in factors.items():
        if atom.kind == "e":
            parts.append(exponential(ring, as_scalar(inner_exponent * exponent)))
        elif (size := _size(ring, atom)) is not None:
            parts.append(of_atom(size, inner_exponent * exponent))
    return product(parts)


def _power_of_signed(ring: Ring, coefficient: Rational, factors: dict[Atom, Exponent], exponent: Exponent) -> Scalar:
    """A real power of a product that may be negative.

    Only the factors that cannot be negative come out, because (x y)^a may exist where x^a does not.
    """
    nonnegative = {
        atom: e
        for atom, e in factors.items()
        if masks.within(term_signs.of_power(ring, term_signs.of_atom(ring, atom), e), masks.NONNEGATIVE)
    }
    signed = {atom: e for atom, e in factors.items() if atom not in nonnegative}
    outside = _power_of_size(ring, coefficient, nonnegative, exponent)
    if coefficient > 0 and len(signed) == 1:
        ((atom, e),) = signed.items()
        if e in (1, -1) and atom.kind not in ("number", "delta"):
            return outside * of_atom(atom, e * exponent)
    inside = term(1 if coefficient > 0 else -1, signed)
    if inside.rational is not None:
        return outside * ring.atomic("opaque", Pow(MINUS_ONE, trees.of_scalar(as_scalar(exponent))))
    return outside * of_atom(rational.group(ring, inside), exponent)


def _size(ring: Ring, atom: Atom) -> Atom | None:
    """The atom's absolute value as an atom, or None if that is 1."""
    sign = term_signs.of_atom(ring, atom)
    if atom.kind == "number" and atom.inner == -1:
        return None
    if masks.within(sign, masks.NONNEGATIVE):
        return atom
    if masks.within(sign, masks.NONPOSITIVE):
        return rational.group(ring, -of_atom(atom))
    return ring.atom("abs", call("abs", atom.tree), atom)


def absolute(ring: Ring, value: Scalar) -> Scalar:
    """|value|: the value or its negative if its sign is known, and otherwise the product of its factors' moduli."""
    sign = signs.of_scalar(ring, value)
    if masks.within(sign, masks.NONNEGATIVE) or masks.within(sign, masks.NONPOSITIVE):
        return value if sign & masks.POSITIVE else -value
    if not ring.real:
        parts = real_and_imaginary(value)
        if parts and parts[1] and all(term_signs.is_real(ring, part) for part in parts):
            square = parts[0] ** 2 + parts[1] ** 2
            return UNIT if rational.is_zero(ring, square - 1) else power(ring, square, Fraction(1, 2))
        return _modulus(ring, value)
    return _power_of_size(ring, *rational.factor(ring, value), 1)


def _modulus(ring: Ring, value: Scalar) -> Scalar:
    """The modulus of a complex number, factor by factor, with |a^z| = a^Re(z) for a positive a."""
    if not ring.expanding:
        return _modulus_atom(ring, value)
    coefficient, factors = rational.factor(ring, value)
    parts = [as_scalar(abs(Fraction(coefficient)))]
    for atom, exponent in factors.items():
        if term_signs.of_atom(ring, atom) == masks.POSITIVE:
            parts.append(of_atom(atom, ring.scalar(call("re", trees.of_scalar(as_scalar(exponent))))))
        elif isinstance(exponent, Scalar) and not term_signs.is_real(ring, exponent):
            parts.append(_modulus_atom(ring, of_atom(atom, exponent)))
        elif atom.kind not in ("i", "number"):
            is_only_factor = of_atom(atom) in (value, -value)
            size = _modulus_atom(ring, of_atom(atom)) if is_only_factor else absolute(ring, of_atom(atom))
            parts.append(power(ring, size, exponent))
    return product(parts)


def _modulus_atom(ring: Ring, value: Scalar) -> Scalar:
    tree = call("abs", trees.of_scalar(value))
    atom = ring.atom("opaque", tree)
    sign = masks.POSITIVE if signs.is_nonzero(ring, value) else masks.NONNEGATIVE
    ring.signs[atom] = ring.signs.get(atom, masks.ANY) & sign or sign
    return ring.atomic("opaque", tree)


def exponential(ring: Ring, value: Scalar) -> Scalar:
    """exp(value) as a power of the atom e. Multiples of logarithms come out as powers: exp(a log x + b) = x^a e^b."""
    if any(atom.kind == "log" for atom in value.atoms()):
        value = min(value, rational.normal(ring, value), key=lambda form: len(form.terms))
    parts, rest = [], []
    for summand in value.summands():
        ((monomial, coefficient),) = summand.terms.items()
        logs = [(atom, exponent) for atom, exponent in monomial if atom.kind == "log"]
        if len(logs) == 1 and logs[0][1] == 1 and (size := _size(ring, logs[0][0].inner)) is not None:
            parts.append(of_atom(size, term(coefficient, {a: e for a, e in monomial if a.kind != "log"})))
        else:
            rest.append(summand)
    return product(parts) * of_atom(ring.atom("e", _EULER), total(rest))


def logarithm(ring: Ring, value: Scalar) -> Scalar:
    """log(value), split over its factors. A logarithm that may be complex stays one atom.

    Where the real logarithm exists it is that of the absolute value, so the factors need not be positive.
    """
    sign = signs.of_scalar(ring, value)
    if not ring.real and (sign != masks.POSITIVE or not _are_real(ring, rational.factor(ring, value).powers)):
        return ring.atomic("opaque", call("log", trees.of_scalar(value)))
    if not sign & masks.POSITIVE:
        raise NeverDefined("a logarithm's argument is never positive")
    return log_of_size(ring, value)


def log_of_size(ring: Ring, value: Scalar) -> Scalar:
    """The logarithm of the absolute value."""
    coefficient, factors = rational.factor(ring, value)
    if not coefficient:
        raise NeverDefined("a logarithm's argument is zero")
    items = [*primes(ring, coefficient).items(), *factors.items()]
    return total(_log_of_atom(ring, atom) * exponent for atom, exponent in items)


def _log_of_atom(ring: Ring, atom: Atom) -> Scalar:
    """log |atom|. A new logarithm of a nonnegative x gets the sign of x - 1."""
    if atom.kind == "e":
        return UNIT
    if atom.kind == "abs":
        return _log_of_atom(ring, atom.inner)
    if atom.kind == "product":
        return _log_of_product(ring, atom)
    if atom.kind == "group" and len(atom.inner.terms) == 1:
        return log_of_size(ring, atom.inner)
    size = _size(ring, atom)
    if size is None:
        return NOTHING
    value = ring.atomic("log", call("log", size.tree), atom)
    if size.kind != "abs":
        for log_atom in value.atoms():
            if log_atom.kind == "log" and log_atom not in ring.signs:
                ring.signs[log_atom] = term_signs.without_factoring(ring, of_atom(size) - 1)
    return value


def _log_of_product(ring: Ring, atom: Atom) -> Scalar:
    assert isinstance(atom.tree, Fold)
    return ring.scalar(replace(atom.tree, operator="sum", body=call("log", call("abs", atom.tree.body))))
