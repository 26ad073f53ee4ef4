"""Scalars as rational functions of their atoms: common denominators, cancellation and factors, by python-flint."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix
from eqcheck.symbolic.algebra.forms.ring import Factored, Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    UNIT,
    Atom,
    Exponent,
    Monomial,
    Rational,
    Scalar,
    as_exponent,
    term,
    total,
    whole_part,
)
from eqcheck.symbolic.algebra.forms.terms import content
from eqcheck.symbolic.algebra.scalars import term_signs
from eqcheck.symbolic.tree.nodes import (
    Expr,
)

# python-flint cannot be interrupted, so it is only given what it finishes in moments.
_HIGHEST_DEGREE = 200
_MOST_FACTORED_TERMS = 1500
_MOST_FACTORED_ATOMS = 60
_MOST_CLUSTERS_AT_ONCE = 4


class _Polynomials:
    """Scalars as python-flint polynomials in common variables.

    A variable is a generator (atom, u), which stands for atom^(u / step). Here u is 1 or a symbolic exponent, and the
    step is the least that makes all degrees whole: x^(1/2) + x^(n + 1) is s + s² t, with s = x^(1/2) and t = x^n.

    Each polynomial is divided by the monomial that is common to its terms, which also clears negative degrees. `shifts`
    has the degrees of those monomials, and `degree` is the highest total degree that is left.
    """

    def __init__(self, ring: Ring, scalars: Sequence[Scalar]) -> None:
        """Finds the generators of all the scalars and their steps, and then writes each scalar in them."""
        import flint

        self._ring = ring
        # For each atom and symbolic exponent, the least constant that is added to that exponent anywhere.
        self._least: dict[tuple[Atom, Scalar], Rational] = {}
        for atom, exponent in (item for scalar in scalars for monomial in scalar.terms for item in monomial):
            if isinstance(exponent, Scalar):
                key = atom, exponent - exponent.constant
                self._least[key] = min(self._least.get(key, exponent.constant), exponent.constant)
        split = [[(self._pieces(monomial), value) for monomial, value in s.terms.items()] for s in scalars]
        steps: dict[tuple[Atom, Scalar], int] = {}
        for pieces, _ in (item for terms in split for item in terms):
            for generator, degree in pieces.items():
                steps[generator] = math.lcm(steps.get(generator, 1), degree.denominator)
        self._steps = dict(sorted(steps.items(), key=lambda item: (-item[0][0].serial, item[0][1].key)))
        # Constants alone have no generator, and get one variable of degree 0.
        context = flint.fmpq_mpoly_ctx.get(("x", max(len(steps), 1)), "lex")
        self.polynomials: list[Any] = []
        self.shifts: list[list[int]] = []
        self.degree = 0
        for terms in split:
            rows = [[int(pieces.get(g, 0) * step) for g, step in self._steps.items()] or [0] for pieces, _ in terms]
            shift = [min(column) for column in zip(*rows, strict=True)]
            degrees = [tuple(d - low for d, low in zip(row, shift, strict=True)) for row in rows]
            values = [flint.fmpq(value.numerator, value.denominator) for _, value in terms]
            self.degree = max(self.degree, *map(sum, degrees))
            self.polynomials.append(context.from_dict(dict(zip(degrees, values, strict=True))))
            self.shifts.append(shift)

    def _pieces(self, monomial: Monomial) -> dict[tuple[Atom, Scalar], Rational]:
        """The rational degree of each generator in the monomial.

        Only a positive atom has its exponent split into terms, since only then is x^(a + b) sure to be x^a x^b.
        """
        pieces: dict[tuple[Atom, Scalar], Rational] = {}
        for atom, exponent in monomial:
            if not isinstance(exponent, Scalar):
                pieces[atom, UNIT] = exponent
            elif term_signs.of_atom(self._ring, atom) == masks.POSITIVE:
                pieces.update({(atom, Scalar({part: 1})): value for part, value in exponent.terms.items()})
            else:
                generator = self._generator(atom, exponent - exponent.constant)
                pieces.update({(atom, generator): 1, (atom, UNIT): exponent.constant - generator.constant})
        return pieces

    def _generator(self, atom: Atom, symbolic: Scalar) -> Scalar:
        """The exponent of the generator for an atom that may not be positive: `symbolic`, plus a constant if need be.

        The generator must have a value wherever the scalars do. At x = 0 and n = 0, x^(n + 1) exists and x^(n - 1) does
        not.
        """
        least = self._least[atom, symbolic]
        nonzero = not term_signs.of_atom(self._ring, atom) & masks.ZERO
        plain = nonzero or (least > 0 and masks.within(term_signs.termwise(self._ring, symbolic), masks.NONNEGATIVE))
        return symbolic if plain else symbolic + least

    def powers(self, degrees: Sequence[int]) -> dict[Atom, Exponent]:
        """The atoms and exponents of the monomial with these degrees."""
        powers: dict[Atom, Exponent] = {}
        for ((atom, unit), step), degree in zip(self._steps.items(), degrees, strict=False):
            if degree:
                share = Fraction(int(degree), step)
                powers[atom] = as_exponent(powers.get(atom, 0) + (share if unit == UNIT else unit * share))
        return {atom: exponent for atom, exponent in powers.items() if exponent}

    def scalar(self, polynomial: Any, shift: Sequence[int] = ()) -> Scalar:
        """The polynomial as a scalar again, times the monomial whose degrees are `shift`."""
        return total(
            term(_fraction(value), self.powers([*map(sum, zip(degrees, shift, strict=True))] if shift else degrees))
            for degrees, value in polynomial.terms()
        )


def _fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _quotient(ring: Ring, numerator: Scalar, divisor: Scalar) -> Scalar | None:
    """The quotient, if the division leaves no remainder and no new denominator."""
    if len(numerator.terms) < 2 or len(divisor.terms) < 2 or not set(divisor.atoms()) <= set(numerator.atoms()):
        return None
    both = _Polynomials(ring, (numerator, divisor))
    if both.degree > _HIGHEST_DEGREE or any(both.shifts[1]):
        return None
    quotient, remainder = divmod(both.polynomials[0], both.polynomials[1])
    return None if remainder else both.scalar(quotient, both.shifts[0])


def _has_groups(value: Exponent) -> bool:
    return isinstance(value, Scalar) and any(
        atom.kind == "group" or _has_groups(exponent) for monomial in value.terms for atom, exponent in monomial
    )


def normal(ring: Ring, value: Scalar) -> Scalar:
    """The value over a common denominator, in lowest terms. Its exponents are brought to that form too."""
    if not _has_groups(value):
        return value
    value = total(
        term(coefficient, {a: normal(ring, e) if isinstance(e, Scalar) else e for a, e in monomial})
        for monomial, coefficient in value.terms.items()
    )
    if len(clusters := _clusters(value)) > _MOST_CLUSTERS_AT_ONCE:
        value = total(normal(ring, cluster) for cluster in clusters)
    alike: dict[Monomial, dict[Monomial, Rational]] = {}
    for monomial, coefficient in value.terms.items():
        roots = tuple((a, e - whole_part(e)) for a, e in monomial if a.kind == "group" and not isinstance(e, int))
        alike.setdefault(roots, {})[monomial] = coefficient
    return total(_over_one_denominator(ring, dict(roots), Scalar(terms)) for roots, terms in alike.items())


def _clusters(value: Scalar) -> list[Scalar]:
    """The value as a sum of parts that share no denominator.

    Each further denominator doubles the length of the common one, so the parts first get the chance to cancel alone.
    """
    clusters: list[tuple[set[Atom], list[Scalar]]] = []
    for summand in value.summands():
        groups, parts = {atom for atom in summand.atoms() if atom.kind == "group"}, [summand]
        linked = [(shared, terms) for shared, terms in clusters if shared & groups or shared == groups]
        for shared, terms in linked:
            clusters.remove((shared, terms))
            groups |= shared
            terms.extend(parts)
            parts = terms
        clusters.append((groups, parts))
    return [total(parts) for _, parts in clusters]


def _over_one_denominator(ring: Ring, roots: dict[Atom, Exponent], value: Scalar) -> Scalar:
    """The value as one numerator times powers of its groups, with each group cancelled as often as it divides.

    `roots` has the exponents of the groups less their whole parts. They are the same in all the value's terms.
    """
    groups = [atom for atom in value.atoms() if atom.kind == "group"]
    numerators: dict[tuple[int, ...], dict[Monomial, Rational]] = {}
    for monomial, coefficient in value.terms.items():
        powers = dict(monomial)
        without_groups = tuple(item for item in monomial if item[0].kind != "group")
        numerators.setdefault(tuple(whole_part(powers.get(g, 0)) for g in groups), {})[without_groups] = coefficient
    lowest = [min(column) for column in zip(*numerators, strict=True)]
    parts = []
    for wholes, terms in numerators.items():
        part = Scalar(terms)
        for group, whole, low in zip(groups, wholes, lowest, strict=True):
            ring.deadline.check()
            part *= group.inner ** (whole - low)
        parts.append(part)
    numerator = total(parts)
    for place, group in enumerate(groups):
        while (group in roots or lowest[place] < 0) and (quotient := _quotient(ring, numerator, group.inner)):
            numerator, lowest[place] = quotient, lowest[place] + 1
    return numerator * term(1, {g: roots.get(g, 0) + low for g, low in zip(groups, lowest, strict=True)})


def normal_matrix(ring: Ring, value: Matrix) -> Matrix:
    return value.with_terms({word: normal(ring, coefficient) for word, coefficient in value.terms.items()})


def is_zero(ring: Ring, value: Scalar) -> bool:
    """Whether it is zero as a rational function, given the equations between its atoms.

    Its numerator is divided by the equations until nothing changes. They are no Gröbner basis, so a remainder of 0 is a
    proof, and any other remainder shows nothing.
    """
    value = normal(ring, value)
    if _has_groups(value):
        value = normal(ring, numerator(ring, value))
    atoms = set(value.atoms())
    known = [*filter(None, ring.equations), *(zero for zero in ring.identities if not atoms.isdisjoint(zero.atoms()))]
    if not value or not known:
        return not value
    system = _Polynomials(ring, (value, *known))
    if system.degree > _HIGHEST_DEGREE:
        return False
    remainder, *equations = system.polynomials
    # An equation keeps its common factor, which may be the part that is zero.
    divisors = [
        equation * equation.context().term(exp_vec=tuple(max(low, 0) for low in shift))
        for equation, shift in zip(equations, system.shifts[1:], strict=True)
    ]
    remainder *= remainder.context().term(exp_vec=tuple(max(low, 0) for low in system.shifts[0]))
    while remainder:
        before = remainder
        for divisor in divisors:
            ring.deadline.check()
            remainder %= divisor
        if remainder == before:
            return False
    return True


def factor(ring: Ring, value: Scalar) -> Factored:
    """The value as one product. Its sums are irreducible, and positive where their sign is known."""
    if value not in ring.factored:
        ring.factored[value] = _factor(ring, normal(ring, value))
    coefficient, powers = ring.factored[value]
    return Factored(coefficient, dict(powers))


def _factor(ring: Ring, value: Scalar) -> Factored:
    """Factors a value that is in lowest terms. A polynomial that is too large for python-flint stays one factor."""
    if len(value.terms) <= 1:
        monomial, coefficient = next(iter(value.terms.items()), ((), 0))
        return Factored(coefficient, dict(monomial))
    system = _Polynomials(ring, (value,))
    (polynomial,) = system.polynomials
    small = len(value.terms) <= _MOST_FACTORED_TERMS and len(system.shifts[0]) <= _MOST_FACTORED_ATOMS
    content, factors = polynomial.factor() if small and 1 < system.degree <= _HIGHEST_DEGREE else (1, [(polynomial, 1)])
    coefficient = Fraction(1) if content == 1 else _fraction(content)
    powers = system.powers(system.shifts[0])
    for part, multiplicity in factors:
        scale, inner = _as_group(ring, system.scalar(part))
        coefficient *= Fraction(scale) ** int(multiplicity)
        for atom, exponent in inner.items():
            powers[atom] = as_exponent(powers.get(atom, 0) + exponent * int(multiplicity))
    return Factored(coefficient, {atom: exponent for atom, exponent in powers.items() if exponent})


def _as_group(ring: Ring, value: Scalar) -> Factored:
    """An irreducible factor as a number times one group atom. The number takes the sign, if the factor is negative."""
    if len(value.terms) <= 1:
        return _factor(ring, value)
    scale = content(value)
    if term_signs.without_factoring(ring, value * (1 / scale)) in (masks.NEGATIVE, masks.NONPOSITIVE):
        scale = -scale
    return Factored(scale, {group(ring, value * (1 / scale)): 1})


def group(ring: Ring, value: Scalar) -> Atom:
    """An atom that stands for the whole value, so that it can carry an exponent."""
    return ring.atom("group", trees.of_scalar(value), value)


def numerator(ring: Ring, value: Scalar) -> Scalar:
    """The value times its denominators."""
    value = normal(ring, value)
    lowest: dict[Atom, Rational] = {}
    for atom, exponent in (item for monomial in value.terms for item in monomial):
        if not isinstance(exponent, Scalar) and whole_part(exponent) < lowest.get(atom, 0):
            lowest[atom] = whole_part(exponent)
    return total(
        term(coefficient, {**{a: -low for a, low in lowest.items()}, **{a: e - lowest.get(a, 0) for a, e in monomial}})
        for monomial, coefficient in value.terms.items()
    )


def canonical(ring: Ring, tree: Expr) -> Expr:
    """The tree of the tree's canonical form, reduced by the known equations and with its scalars in lowest terms."""
    value = ring.matrix(tree)
    if ring.reducer is not None and not value.is_scalar:
        value = ring.reducer.matrix(value)
    return trees.of_matrix(normal_matrix(ring, value))


def over_positive_denominators(ring: Ring, value: Scalar) -> Scalar:
    """The numerator, if it has the sign of the value because each denominator is positive. Otherwise the value."""
    lowest_terms = normal(ring, value)
    below = (atom for monomial in lowest_terms.terms for atom, exponent in monomial if whole_part(exponent) < 0)
    if all(term_signs.of_atom(ring, atom) == masks.POSITIVE for atom in below):
        return numerator(ring, lowest_terms)
    return value
