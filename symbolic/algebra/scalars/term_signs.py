"""The signs that a scalar can have, from those of its terms and from the known bounds. Nothing is factored here."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction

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
    of_sum,
    plus,
    times,
    within,
)
from eqcheck.symbolic.algebra.forms.ring import KnownBound, Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Exponent, Monomial, Scalar, as_scalar, term
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope
from eqcheck.symbolic.tree.nodes import Call

_MOST_WORK = 300
"""How many terms one search for a lower bound may look at."""
_MOST_SEARCHED_TERMS = 40
_COST_OF_A_STEP = 180


def of_power(ring: Ring, base: int, exponent: Exponent, *, real_base: bool = False) -> int:
    """The signs of a power where it is defined, from the mask of its base. A complex power is at best "nonzero".

    `real_base` says that the base is real although the ring has complex numbers.
    """
    real = ring.real or (real_base and isinstance(exponent, int))
    if not real and not (is_real(ring, as_scalar(exponent)) and within(base, NONNEGATIVE)):
        return ANY if base & ZERO else NONZERO
    if isinstance(exponent, Scalar):  # It may be 0, and 0^0 is 1.
        return base | POSITIVE if within(base, NONNEGATIVE) else ANY if base & ZERO else NONZERO
    sign = base
    if exponent.numerator % 2 == 0 or exponent.denominator % 2 == 0:
        sign = base & ZERO | POSITIVE
    elif exponent.denominator > 1 and base & NEGATIVE:  # An odd root of a negative number is left with either sign.
        sign = base | POSITIVE
    # A power with a negative exponent is not 0 where it has a value, and x^0 is 1.
    return (sign & NONZERO or POSITIVE) if exponent <= 0 else sign


def is_real(ring: Ring, value: Scalar) -> bool:
    """Whether the value is known to be real. In a complex ring, it must be built from real names by real operations."""
    return ring.real or all(
        _is_real_atom(ring, atom)
        and (isinstance(power, int) or (within(of_atom(ring, atom), NONNEGATIVE) and is_real(ring, as_scalar(power))))
        for monomial in value.terms
        for atom, power in monomial
    )


def _is_real_atom(ring: Ring, atom: Atom) -> bool:
    """Whether the atom is known to be real, by its kind or by what stands inside it."""
    if ring.real or atom.kind in ("number", "e"):
        return True
    if atom.kind == "group":
        return is_real(ring, atom.inner)
    if isinstance(tree := atom.tree, Call) and tree.name in ("re", "im", "abs"):
        return True
    if atom.kind == "log":
        return _is_real_atom(ring, atom.inner)
    if isinstance(tree, Call) and tree.name in ("sin", "cos"):
        return is_real(ring, ring.scalar(tree.args[0]))
    return atom.kind == "symbol" and atom.names.isdisjoint(ring.complex_names)


def of_atom(ring: Ring, atom: Atom) -> int:
    """The signs of an atom: what has been learnt of it, narrowed by what its kind shows."""
    sign = ring.signs.get(atom, ANY)
    if sign in (POSITIVE, NEGATIVE):
        return sign
    match atom.kind:
        case "number":
            return of_number(atom.inner)
        case "e":
            return POSITIVE
        case "abs":
            return sign & (of_atom(ring, atom.inner) & ZERO | POSITIVE) or ANY
        case "group":
            return sign & without_factoring(ring, atom.inner) or ANY
        case _:
            return sign


def of_monomial(ring: Ring, factors: Iterable[tuple[Atom, Exponent]]) -> int:
    return of_product(
        of_power(ring, of_atom(ring, atom), exponent, real_base=_is_real_atom(ring, atom)) for atom, exponent in factors
    )


def termwise(ring: Ring, value: Scalar) -> int:
    """The signs of the value from those of its terms alone."""
    return of_sum(times(of_number(c), of_monomial(ring, monomial)) for monomial, c in value.terms.items())


def without_factoring(ring: Ring, value: Scalar) -> int:
    """The sign by terms, and by subtracting multiples of what is known to be positive."""
    if value not in ring.known_signs:
        sign = ring.known_signs[value] = termwise(ring, value)
        if sign & NONZERO and sign not in (POSITIVE, NEGATIVE) and len(value.terms) <= _MOST_SEARCHED_TERMS:
            if sign & POSITIVE:
                sign &= _lower_bound(ring, value)
            if sign & NEGATIVE:
                sign &= negated(_lower_bound(ring, -value))
            if sign not in (POSITIVE, NEGATIVE) and ring.real:
                sign &= ring.recursion.sign_by_monotony(ring, value)
        ring.known_signs[value] = sign or ANY
    return ring.known_signs.get(value, ANY)


def _lower_bound(ring: Ring, value: Scalar) -> int:
    """POSITIVE or NONNEGATIVE if the known bounds show that of the value, and otherwise ANY.

    It takes away nonnegative multiples of the bounds until no term that is left can be negative: with a - b > 0 and b -
    c > 0, a - c is their sum. The search is best first, by the number of terms, with a doubtful term counted twice.
    """
    scope = indices_in_scope(ring, value.names)
    best, seen, waiting = ANY, {value}, [(0, 0, value, ZERO)]
    work = 0
    while waiting and work < _MOST_WORK:
        ring.deadline.check(_COST_OF_A_STEP)
        _, _, current, taken = heapq.heappop(waiting)
        for remainder, part in _subtractions(ring, current, scope):
            work += len(remainder.terms) + 1
            if work > _MOST_WORK:
                break
            if remainder in seen:
                continue
            seen.add(remainder)
            of_terms = [times(of_number(c), of_monomial(ring, monomial)) for monomial, c in remainder.terms.items()]
            sign = of_sum((taken, part, *of_terms))
            if sign == POSITIVE:
                return sign
            if within(sign, NONNEGATIVE):
                best = NONNEGATIVE
            distance = sum(2 if term & NEGATIVE else 1 for term in of_terms)
            heapq.heappush(waiting, (distance, len(seen), remainder, plus(taken, part)))
    return best


def _subtractions(ring: Ring, value: Scalar, scope: set[str]) -> Iterator[tuple[Scalar, int]]:
    """The value less each nonnegative multiple of a known bound that cancels a term, with that multiple's signs."""
    facts = dict.fromkeys(fact for atom in value.atoms() for fact in ring.facts.get(atom, ()))
    for fact in facts:
        # What holds for every member of a range says nothing outside it: the range may be empty.
        if all(name in scope for name in fact.value.names if name in ring.bound):
            for multiple in _multiples(value, fact):
                sign = termwise(ring, multiple)
                if within(sign, NONNEGATIVE):
                    yield value - multiple * fact.value, times(sign, POSITIVE if fact.strict else NONNEGATIVE)


def _multiples(value: Scalar, fact: KnownBound) -> Iterator[Scalar]:
    """The factors by which the fact can be multiplied so that it cancels a term of the value."""
    for monomial, coefficient in value.terms.items():
        for divisor, scale in fact.value.terms.items():
            if divisor and (quotient := _divided(monomial, divisor)) is not None:
                yield term(Fraction(coefficient) / scale, quotient)


def _divided(monomial: Monomial, divisor: Monomial) -> dict[Atom, Exponent] | None:
    """The quotient of two monomials, or None unless each power of the divisor cancels or lowers a whole power."""
    left = dict(monomial)
    for atom, exponent in divisor:
        have = left.get(atom, 0)
        if have != exponent and not (isinstance(have, int) and isinstance(exponent, int) and have > exponent > 0):
            return None
        left[atom] = have - exponent
    return left
