"""Looks at the terms of a scalar. Nothing here needs to know a sign."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    NOTHING,
    Atom,
    Exponent,
    Monomial,
    Rational,
    Scalar,
    as_scalar,
    monomial_key,
    power_names,
    product,
)
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    Call,
    Symbol,
)
from eqcheck.symbolic.tree.walk import free_names


def content(value: Scalar) -> Fraction:
    """The number that leaves whole coefficients without a common factor, the leading one positive."""
    values = value.terms.values()
    size = Fraction(math.gcd(*(v.numerator for v in values)), math.lcm(*(v.denominator for v in values)))
    return size if value.terms[max(value.terms, key=monomial_key)] > 0 else -size


def by_degree(value: Scalar, atom: Atom) -> dict[Exponent, Scalar]:
    """The coefficient of each power of the atom."""
    coefficients: dict[Exponent, dict[Monomial, Rational]] = {}
    for monomial, coefficient in value.terms.items():
        cofactor = tuple(item for item in monomial if item[0] is not atom)
        coefficients.setdefault(dict(monomial).get(atom, 0), {})[cofactor] = coefficient
    return {degree: Scalar(terms) for degree, terms in coefficients.items()}


def rising_product(start: Scalar, count: int) -> Scalar:
    """start (start + 1) ... (start + count - 1)."""
    return product(start + as_scalar(step) for step in range(count))


def is_logarithm(monomial: Monomial) -> bool:
    """Whether it is one logarithm, to the power 1."""
    return len(monomial) == 1 and monomial[0][0].kind == "log" and monomial[0][1] == 1


def with_repeats(monomial: Monomial) -> list[Atom]:
    """The atoms that have the exponent 1, and twice those that have the exponent 2: x, y, y for x y²."""
    return [atom for atom, exponent in monomial if exponent in (1, 2) for _ in range(1 if exponent == 1 else 2)]


def is_whole(value: Exponent) -> bool:
    """Whether each term is a whole multiple of a product of whole numbers."""
    return all(
        coefficient.denominator == 1 and all(_whole_atom(a) and isinstance(e, int) and e > 0 for a, e in monomial)
        for monomial, coefficient in as_scalar(value).terms.items()
    )


def _whole_atom(atom: Atom) -> bool:
    tree = atom.tree
    if isinstance(tree, Symbol):
        return tree.kind in DISCRETE
    return atom.kind == "delta" or (isinstance(tree, Call) and FUNCTIONS[tree.name].whole)


def indices_in_scope(ring: Ring, names: frozenset[str]) -> set[str]:
    """The bound variables among the names, and those that their ranges use."""
    indices = {name for name in names if name in ring.bound}
    for name in list(indices):
        if (limits := ring.bound[name]) is not None:
            indices |= indices_in_scope(ring, free_names(limits))
    return indices


def real_and_imaginary(z: Scalar) -> tuple[Scalar, Scalar] | None:
    """The terms without i, and the coefficient of i."""
    unit = next((atom for atom in z.atoms() if atom.kind == "i"), None)
    parts = {0: z} if unit is None else by_degree(z, unit)
    return (parts.get(0, NOTHING), parts.get(1, NOTHING)) if set(parts) <= {0, 1} else None


def linear_in(value: Scalar, name: str) -> tuple[Scalar, Scalar] | None:
    """The slope and the intercept, if the value is linear in the variable."""
    atom = next((a for a in value.atoms() if isinstance(a.tree, Symbol) and a.tree.name == name), None)
    parts = {0: value} if atom is None else by_degree(value, atom)
    if set(parts) <= {0, 1} and all(name not in part.names for part in parts.values()):
        return parts.get(1, NOTHING), parts.get(0, NOTHING)
    return None


def separated(monomial: Monomial, names: frozenset[str]) -> tuple[Monomial, Monomial]:
    """The factors that are free of the names, and the others."""
    inside = tuple(item for item in monomial if not names.isdisjoint(power_names(*item)))
    return tuple(item for item in monomial if item not in inside), inside


def names_of(indices: Sequence[Symbol]) -> frozenset[str]:
    return frozenset(index.name for index in indices)
