"""Which signs a scalar can have, from its terms, its factors and the inequalities that are known."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms.masks import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    negated,
    of_number,
    of_product,
    times,
    within,
)
from eqcheck.symbolic.algebra.forms.ring import KnownBound, Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Exponent, Scalar, term
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, is_whole, real_and_imaginary
from eqcheck.symbolic.algebra.scalars import rational, term_signs


def of_scalar(ring: Ring, value: Scalar) -> int:
    """The signs that the value can have, as a mask: by its terms and the known bounds, and then by its factors."""
    sign = term_signs.without_factoring(ring, value)
    if sign in (POSITIVE, NEGATIVE, ZERO) or len(value.terms) == 1:
        return sign
    parts = None if ring.real else real_and_imaginary(value)
    if parts and all(part and term_signs.is_real(ring, part) for part in parts):
        return NONZERO if any(is_nonzero(ring, part) for part in parts) else sign
    coefficient, factors = rational.factor(ring, value)
    return sign & times(of_number(coefficient), term_signs.of_monomial(ring, factors.items())) or ANY


def is_positive(ring: Ring, value: Scalar) -> bool:
    return of_scalar(ring, value) == POSITIVE


def is_nonnegative(ring: Ring, value: Scalar) -> bool:
    return within(of_scalar(ring, value), NONNEGATIVE)


def is_nonzero(ring: Ring, value: Scalar) -> bool:
    return within(of_scalar(ring, value), NONZERO)


def learn(ring: Ring, value: Scalar, sign: int) -> None:
    """Record that the value has one of these signs, and what follows for its factors.

    A product that is not zero has no factor that is. If only one factor has no known sign, it gets the sign that is
    left. A factor learns this only if it uses all the value's bound indices, since their ranges may be empty.
    """
    if sign == ANY or value.rational is not None or within(term_signs.termwise(ring, value), sign):
        return
    if sign & NEGATIVE and not sign & POSITIVE:  # Facts are kept as value > 0 or value >= 0.
        value, sign = -value, negated(sign)
    coefficient, factors = rational.factor(ring, value)
    scope = indices_in_scope(ring, value.names)
    unsure = _without_strict_sign(ring, factors)
    for atom, exponent in unsure.items():
        if not sign & ZERO and not isinstance(exponent, Scalar) and scope <= indices_in_scope(ring, atom.names):
            _narrow(ring, atom, NONZERO)
    if sign != NONZERO:
        _add_fact(ring, value, sign)
        unsure = _without_strict_sign(ring, unsure)  # What was just learnt may have settled some.
        others = term_signs.of_monomial(ring, ((atom, e) for atom, e in factors.items() if atom not in unsure))
        if len(unsure) == 1:
            ((atom, exponent),) = unsure.items()
            keeps_sign = exponent in (1, -1) or (ring.real and isinstance(exponent, int) and exponent % 2)
            if keeps_sign and scope <= indices_in_scope(ring, atom.names):
                _narrow(ring, atom, of_product((sign, of_number(coefficient), others)))
        _learn_both_ways(ring, value, sign)
    ring.known_signs.clear()
    ring.factored.clear()


def _without_strict_sign(ring: Ring, factors: dict[Atom, Exponent]) -> dict[Atom, Exponent]:
    """Those of the factors that are known neither to be positive nor to be negative."""
    return {
        atom: exponent
        for atom, exponent in factors.items()
        if term_signs.of_power(ring, term_signs.of_atom(ring, atom), exponent) not in (POSITIVE, NEGATIVE)
    }


def _learn_both_ways(ring: Ring, value: Scalar, sign: int) -> None:
    """From a - |b| > 0 follow a - b > 0 and a + b > 0."""
    for monomial, coefficient in value.terms.items():
        if coefficient < 0 and len(monomial) == 1 and monomial[0][0].kind == "abs" and monomial[0][1] == 1:
            rest, inner = value - Scalar({monomial: coefficient}), term(coefficient, {monomial[0][0].inner: 1})
            learn(ring, rest + inner, sign)
            learn(ring, rest - inner, sign)


def _narrow(ring: Ring, atom: Atom, sign: int) -> None:
    """Record that the atom has one of these signs, and pass that on to what stands inside a modulus or a group."""
    ring.signs[atom] = ring.signs.get(atom, ANY) & sign or sign
    if atom.kind == "abs":
        _narrow(ring, atom.inner, NONZERO if not sign & ZERO else ANY)
    elif atom.kind == "group" and len(atom.inner.terms) > 1:
        ring.signs[rational.group(ring, -atom.inner)] = negated(ring.signs[atom])
        if sign & NONZERO != NONZERO:
            _add_fact(ring, atom.inner if sign & POSITIVE else -atom.inner, sign & ZERO | POSITIVE)
    elif sign in (POSITIVE, NEGATIVE):
        _add_fact(ring, term(1 if sign == POSITIVE else -1, {atom: 1}), POSITIVE)


def _add_fact(ring: Ring, value: Scalar, sign: int) -> None:
    """Record the bound value > 0 or value >= 0 under each of its atoms. A whole number above 0 is at least 1."""
    fact = KnownBound(value - 1, False) if sign == POSITIVE and is_whole(value) else KnownBound(value, sign == POSITIVE)
    if len(fact.value.terms) == 1 and len(value.atoms()) == 1:
        return  # the atom's own sign says it
    for atom in value.atoms():
        if fact not in ring.facts.setdefault(atom, []):
            ring.facts[atom].append(fact)
