"""Terms as polynomials and rational functions of their *atoms*: the parts that are no sum, product or number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq_mpoly_ctx

from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    ZERO,
    Rational,
    ScalarTerm,
    apply,
    combine,
    exp,
    factors,
    magnitude,
    multiply,
    number,
    summands,
    total,
    with_args,
)
from eqcheck.numeric.quadrature.program.walk import in_order, rewrite
from eqcheck.numeric.rationals import to_fmpq, to_fraction
from eqcheck.symbolic.deadline import NEVER, Deadline

_MOST_ATOMS, _MOST_MONOMIALS = 80, 600
"""A term with more is left as it is: multiplying out and factoring would cost too much."""
_HIGHEST_POWER = 24
"""A higher power or root counts as an atom."""
_LONGEST_RISING_PRODUCT = 30
"""Gamma(x + n) is written as x (x + 1) ... (x + n - 1) Gamma(x) up to this n."""
_MOST_GROWTH = 8
"""A factored form that shows its zeros must have fewer than so many arguments more than the sum."""


class _TooLarge(Exception):
    pass


def coefficients(term: ScalarTerm, atom: ScalarTerm, degree: int) -> list[ScalarTerm] | None:
    """The coefficients of the term as a polynomial in `atom`, the constant first: [a, 0, 3] for a + 3 x^2.

    None if its degree is above `degree`, or if a variable of `atom` also occurs in another way, as in x sin x.
    """
    known: dict[ScalarTerm, list[ScalarTerm] | None] = {atom: [ZERO, ONE]}

    def visit(part: ScalarTerm) -> list[ScalarTerm] | None:
        if not part.variable_mask & atom.variable_mask:
            return [part]
        if part not in known:
            known[part] = of_sum(part) if part.op == "sum" else of_product(part) if part.op == "product" else None
        return known[part]

    def of_sum(part: ScalarTerm) -> list[ScalarTerm] | None:
        """The parts' polynomials added up, degree by degree."""
        constant, weighted = summands(part)
        columns: list[list[tuple[ScalarTerm, Rational]]] = [[(ONE, constant)]]
        for inner, weight in weighted:
            if (polynomial := visit(inner)) is None:
                return None
            columns.extend([] for _ in range(len(polynomial) - len(columns)))
            for column, coefficient in zip(columns, polynomial, strict=False):
                column.append((coefficient, weight))
        return [combine(column) for column in columns]

    def of_product(part: ScalarTerm) -> list[ScalarTerm] | None:
        """The factors' polynomials multiplied out."""
        powers = factors(part)[1]
        result = [multiply((base, power) for base, power in powers if not base.variable_mask & atom.variable_mask)]
        for base, power in powers:
            if base.variable_mask & atom.variable_mask:
                if power.denominator != 1 or not 0 < power <= degree or (polynomial := visit(base)) is None:
                    return None
                if len(result) - 1 + power * (len(polynomial) - 1) > degree:
                    return None
                for _ in range(int(power)):
                    result = _convolve(result, polynomial)
        return result

    polynomial = visit(term)
    while polynomial and len(polynomial) > 1 and polynomial[-1] is ZERO:
        polynomial = polynomial[:-1]
    return polynomial


def _convolve(left: Sequence[ScalarTerm], right: Sequence[ScalarTerm]) -> list[ScalarTerm]:
    """The coefficients of the product of two polynomials."""
    return [
        total(a * right[k - i] for i, a in enumerate(left) if 0 <= k - i < len(right))
        for k in range(len(left) + len(right) - 1)
    ]


class _Field:
    """A term and all its subterms as rational functions of its atoms.

    `values` has each one's numerator and denominator, as python-flint polynomials without a common factor.
    """

    def __init__(self, root: ScalarTerm) -> None:
        self.order: list[ScalarTerm] = []
        self.atoms: dict[ScalarTerm, int] = {}
        self._collect(root, set())
        self.ring = fmpq_mpoly_ctx.get(("x", max(1, len(self.atoms))), "lex")
        self.one = self.ring.constant(1)
        self.values = {atom: (self.ring.gen(index), self.one) for atom, index in self.atoms.items()}
        for term in self.order:
            self.values[term] = self._sum(term) if term.op in ("sum", "number") else self._product(term)

    def _collect(self, term: ScalarTerm, seen: set[ScalarTerm]) -> None:
        """Number the term's atoms, and list its sums and products in `order`, each after its arguments."""
        if term in seen:
            return
        seen.add(term)
        if term.op not in ("sum", "product", "number"):
            self._add_atom(term)
            return
        for base, power in factors(term)[1] if term.op == "product" else ((arg, 1) for arg in term.args):
            for part, _ in _whole_powers(base, power):
                if part is base:
                    self._collect(part, seen)
                else:
                    self._add_atom(part)
        self.order.append(term)

    def _add_atom(self, atom: ScalarTerm) -> None:
        self.atoms.setdefault(atom, len(self.atoms))
        if len(self.atoms) > _MOST_ATOMS:
            raise _TooLarge

    def _sum(self, term: ScalarTerm) -> tuple[Any, Any]:
        """A sum over the least common denominator of its parts."""
        constant, weighted = summands(term)
        numerator, denominator = self.one * to_fmpq(constant), self.one
        for part, weight in weighted:
            part_numerator, part_denominator = self.values[part]
            if part_denominator == denominator:
                numerator += part_numerator * to_fmpq(weight)
            else:
                shared = denominator.gcd(part_denominator)
                numerator = numerator * (part_denominator / shared) + part_numerator * (denominator / shared) * to_fmpq(
                    weight
                )
                denominator = denominator * (part_denominator / shared)
            _check_size(numerator, denominator)
        return _reduced(numerator, denominator)

    def _product(self, term: ScalarTerm) -> tuple[Any, Any]:
        if term in self.atoms:
            return self.values[term]
        numerator = denominator = self.one
        for base, power in factors(term)[1]:
            for part, count in _whole_powers(base, power):
                part_numerator, part_denominator = self.values[part]
                if count < 0:
                    part_numerator, part_denominator = part_denominator, part_numerator
                for _ in range(abs(count)):
                    numerator, denominator = numerator * part_numerator, denominator * part_denominator
                    _check_size(numerator, denominator)
        return _reduced(numerator, denominator)

    def term(self, polynomial: Any) -> ScalarTerm:
        """A polynomial in the atoms as a term again."""
        atoms = list(self.atoms)
        return combine(
            (multiply((atom, int(k)) for atom, k in zip(atoms, powers, strict=False) if k), to_fraction(weight))
            for powers, weight in polynomial.terms()
        )

    def has_whole_root(self, *polynomials: Any) -> bool:
        """Whether an atom x^(1/n) occurs to the power n or more, so that going through terms would simplify it."""
        return any(
            atom.op == "product" and 1 < atom.data[0].denominator <= polynomial.degrees()[index]
            for polynomial in polynomials
            for atom, index in self.atoms.items()
        )


def _whole_powers(base: ScalarTerm, power: Rational) -> list[tuple[ScalarTerm, int]]:
    """A power as whole powers of the base and of one root: x^(7/3) is x^2 (x^(1/3))^1."""
    if magnitude(power) > _HIGHEST_POWER or power.denominator > _HIGHEST_POWER:
        return [(base**power, 1)]
    whole, rest = divmod(power.numerator, power.denominator)
    parts = [(base, whole), (base ** Fraction(1, power.denominator), rest)] if rest else [(base, whole)]
    return [(part, count) for part, count in parts if count]


def _check_size(top: Any, bottom: Any) -> None:
    if len(top) + len(bottom) > _MOST_MONOMIALS:
        raise _TooLarge


def _reduced(top: Any, bottom: Any) -> tuple[Any, Any]:
    """The fraction in lowest terms."""
    if bottom.is_zero():
        raise _TooLarge
    if bottom.is_one():
        return top, bottom
    shared = top.gcd(bottom) * bottom.leading_coefficient()
    return top / shared, bottom / shared


def factored(term: ScalarTerm) -> ScalarTerm:
    """The term over one denominator, as a product of irreducible polynomials; or as it is, if that is too large."""
    if term.op not in ("sum", "product"):
        return term
    try:
        field = _Field(term)
        top, bottom = field.values[term]
        if field.has_whole_root(top, bottom):
            field = _Field(plain := field.term(top) / field.term(bottom))
            top, bottom = field.values[plain]
    except (_TooLarge, ZeroDivisionError):
        return term
    powers: list[tuple[ScalarTerm, Rational]] = []
    for polynomial, side in ((top, 1), (bottom, -1)):
        scale, parts = polynomial.factor()
        powers.append((number(to_fraction(scale)), side))
        for part, count in parts:
            base = field.term(part)
            powers += [(-base, count * side), (-ONE, count)] if base.sign < 0 else [(base, count * side)]
    return multiply(powers)


def expanded(term: ScalarTerm) -> ScalarTerm:
    """A sum of monomials if the denominator is a monomial, and otherwise as `factored`."""
    if term.op not in ("sum", "product"):
        return term
    try:
        field = _Field(term)
    except _TooLarge:
        return term
    top, bottom = field.values[term]
    if len(bottom) > 1:
        return factored(term)
    scale = field.term(bottom) ** -1
    constant, weighted = summands(field.term(top))
    return combine([(scale, constant), *((part * scale, weight) for part, weight in weighted)])


def with_plain_zeros(root: ScalarTerm, deadline: Deadline = NEVER) -> ScalarTerm:
    """Factor the sums under a root, a logarithm, bars or a fraction bar, where that shows their zeros or sign.

    1 / (x^2 - x y) becomes 1 / (x (x - y)). Differences such as 1 - erf x are replaced on the way.
    """

    def factored_if_better(base: ScalarTerm) -> ScalarTerm:
        """Its factored form if that has a known sign, is shorter, or splits without growing much."""
        # A linear sum has no factors to find.
        if base.op != "sum" or not base.variable_mask or all(arg.op == "variable" for arg in base.args):
            return base
        # Its terms all have one sign, so they cannot cancel.
        if base.sign and all(arg.sign * weight * base.sign > 0 for arg, weight in summands(base)[1]):
            return base
        candidate = factored(base)
        parts = factors(candidate)[1]
        splits = len(parts) != 1 or parts[0][1] != 1
        growth = _size(candidate) - _size(base)
        return candidate if candidate.sign or growth < 0 or (splits and growth < _MOST_GROWTH) else base

    def rule(_: ScalarTerm, term: ScalarTerm) -> ScalarTerm:
        """The term with such sums among its own arguments factored."""
        if term.op == "sum":
            term = _with_complements(term)
        if term.op in ("log", "abs"):
            return with_args(term, [factored_if_better(term.args[0])])
        coefficient, powers = factors(term)
        # No root and no division.
        if all(power > 0 and power.denominator == 1 for _, power in powers):
            return term
        bases = [base if power > 0 and power.denominator == 1 else factored_if_better(base) for base, power in powers]
        if all(new is old for new, (old, _) in zip(bases, powers, strict=True)) or ZERO in bases:
            return term
        return multiply(zip(bases, (power for _, power in powers), strict=True)) * coefficient

    return rewrite(root, rule, deadline=deadline)


def _with_complements(term: ScalarTerm) -> ScalarTerm:
    """The sum with a difference that cancels in a tail replaced by a form that keeps its digits there.

    1 - erf x = erfc x, 1 - tanh x = 2 / (1 + e^(2 x)), and 2 - erfc x = erfc(-x).
    """
    constant, weighted = summands(term)
    for part, weight in weighted:
        if part.op in ("erf", "tanh") and abs(weight) == abs(constant):
            x = part.args[0] * (1 if weight * constant < 0 else -1)
            complement = apply("erfc", x) if part.op == "erf" else 2 * (1 + exp(2 * x)) ** -1
            return term - part * weight - constant + complement * constant
        if part.op == "erfc" and 2 * weight == -constant:
            return term - part * weight - constant - apply("erfc", -part.args[0]) * weight
    return term


def with_fewer_gammas(body: ScalarTerm) -> ScalarTerm:
    """Gamma factors whose arguments differ by a small whole number, as the lowest of them times a polynomial.

    So Gamma(x + 2) / Gamma(x) becomes x (x + 1).
    """
    coefficient, powers = factors(body)
    groups: dict[ScalarTerm, list[tuple[int, ScalarTerm, Rational]]] = {}
    for base, power in powers:
        if base.op == "gamma" and base.variable_mask and base.sign > 0:
            shift = math.floor(summands(base.args[0])[0])
            groups.setdefault(base.args[0] - shift, []).append((shift, base, power))
    corrections: list[tuple[ScalarTerm, Rational]] = []
    for start, members in groups.items():
        least_shift, lowest_gamma, _ = min(members, key=lambda member: member[0])
        for shift, base, power in members:
            if 0 < shift - least_shift <= _LONGEST_RISING_PRODUCT:
                corrections += [
                    (base, -power),
                    (lowest_gamma, power),
                    *((start + k, power) for k in range(least_shift, shift)),
                ]
    return multiply([*powers, *corrections]) * coefficient if corrections else body


def _size(term: ScalarTerm) -> int:
    return sum(len(part.args) for part in in_order(term))
