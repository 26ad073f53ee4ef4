"""Sizes are polynomials in dimensions. One canonical form makes `n + m` the same size as `m + n`."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from typing import TypeAlias, cast

from eqcheck.symbolic.tree.nodes import ZERO, Add, Expr, Mul, Number, Pow

_Polynomial: TypeAlias = dict[tuple[Expr, ...], Fraction]
"""The coefficient of each monomial. A monomial is the sorted tuple of its factors, with repeats."""
_HIGHEST_POWER = 8


def canonical_size(size: Expr) -> Expr:
    if not isinstance(size, Add | Mul | Pow):
        return size
    if "_size" not in size.__dict__:
        size.__dict__["_size"] = _canonical(size)
    return cast("Expr", size.__dict__["_size"])


def _canonical(size: Expr) -> Expr:
    """The size multiplied out, with its terms in a fixed order and the constant last."""
    terms: list[Expr] = []
    for atoms, coefficient in sorted(_expand(size).items(), key=lambda term: (not term[0], repr(term[0]))):
        factors = atoms if coefficient == 1 and atoms else (Number(coefficient), *atoms)
        if coefficient:
            terms.append(factors[0] if len(factors) == 1 else Mul(factors))
    if not terms:
        return ZERO
    return terms[0] if len(terms) == 1 else Add(tuple(terms))


def _expand(size: Expr) -> _Polynomial:
    """The size as a polynomial. Whatever is no sum, product or small power is one of its variables."""
    total: _Polynomial = defaultdict(Fraction)
    match size:
        case Number(value):
            return {(): value}
        case Add(terms):
            for term in terms:
                for atoms, coefficient in _expand(term).items():
                    total[atoms] += coefficient
            return total
        case Mul((first, *rest)):
            others = _expand(Mul(tuple(rest))) if rest else {(): Fraction(1)}
            for atoms, coefficient in _expand(first).items():
                for other_atoms, other_coefficient in others.items():
                    total[tuple(sorted(atoms + other_atoms, key=repr))] += coefficient * other_coefficient
            return total
        case Pow(Number(base), Number(power)) if base and power == -1:
            return {(): 1 / base}
        case Pow(base, Number(power)) if power.denominator == 1 and 0 < power <= _HIGHEST_POWER:
            return _expand(Mul((base,) * int(power)))
        case _:
            return {(size,): Fraction(1)}
