"""Commutative scalars in canonical form: sums of rational multiples of products of powers of atoms.

The arithmetic here holds wherever its operands are defined. Whatever needs a sign is in `powers`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import Expr

LARGEST_PRODUCT = 300_000
"""How many pairs of terms one multiplication may have."""
LARGEST_POWER = 4096
"""The highest whole power of a number or a sum that is multiplied out."""
_MOST_POWER_WORK = 40_000
"""A power's coefficients grow long, so it gets fewer pairs of terms."""
_LONGEST_NUMBER = 50_000
"""In bits. Arithmetic on one number cannot be interrupted."""

_COST_OF_A_ROW, _COST_OF_A_PAIR = 40, 10
"""In microseconds: to multiply a scalar by one term costs the first, and the second for each of its own terms."""

AtomKind: TypeAlias = Literal[
    "symbol", "number", "e", "i", "group", "abs", "log", "delta", "trace", "det", "sum", "product", "mean", "opaque"
]
Rational: TypeAlias = int | Fraction
Exponent: TypeAlias = "Rational | Scalar"
Monomial: TypeAlias = "tuple[tuple[Atom, Exponent], ...]"


class NeverDefined(Unsupported):
    """The expression has no value anywhere, like 1/0."""


@dataclass(frozen=True, eq=False, slots=True)
class Atom:
    """What arithmetic cannot take apart. A ring makes one for each tree, so atoms compare by identity.

    `inner` is a number's prime (or -1), a group's sum, the atom under `abs` or `log`, a delta's difference, a trace's
    word or a determinant's matrix. A "mean" is an expectation, an integral or a series. `deadline` is the ring's: it
    is how a long multiplication, which is written with a plain operator, knows when to stop.
    """

    serial: int
    kind: AtomKind
    tree: Expr
    names: frozenset[str]
    deadline: Deadline
    inner: Any = None


@dataclass(frozen=True, eq=False)
class Scalar:
    """A sum of monomials with rational coefficients, none of them 0. A monomial lists atoms with their exponents."""

    terms: Mapping[Monomial, Rational]

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal scalars, and ordered."""
        return tuple(sorted((monomial_key(monomial), value) for monomial, value in self.terms.items()))

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset[str]().union(*map(monomial_names, self.terms))

    @property
    def constant(self) -> Rational:
        return self.terms.get((), 0)

    @property
    def rational(self) -> Rational | None:
        """The value, if it is a rational number."""
        count = len(self.terms)
        return self.constant if not count or (count == 1 and () in self.terms) else None

    def is_shifted_by_at_most(self, distance: int) -> bool:
        """Whether its constant term is at most this large. Rules that take one step for each unit ask first."""
        return -distance <= self.constant <= distance

    def atoms(self) -> list[Atom]:
        """The bases of its powers."""
        return list({atom: None for monomial in self.terms for atom, _ in monomial})

    def summands(self) -> Iterator[Scalar]:
        return (Scalar({monomial: value}) for monomial, value in self.terms.items())

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Exponent) -> Scalar:
        return total((self, as_scalar(other)))

    __radd__ = __add__

    def __neg__(self) -> Scalar:
        return self * -1

    def __sub__(self, other: Exponent) -> Scalar:
        return self + -other

    def __rsub__(self, other: Exponent) -> Scalar:
        return -self + other

    def __mul__(self, other: Exponent) -> Scalar:
        """The product, multiplied out. Raises `Unsupported` if that has too many terms."""
        if not isinstance(other, Scalar):
            if other == 1:
                return self
            return Scalar({m: _tidy(value * other) for m, value in self.terms.items()} if other else {})
        if (factor := other.rational) is not None:
            return self * factor
        if (factor := self.rational) is not None:
            return other * factor
        if len(self.terms) * len(other.terms) > LARGEST_PRODUCT:
            raise Unsupported("the expansion has too many terms")
        terms: dict[Monomial, Rational] = {}
        for left, first in self.terms.items():
            if left:
                left[0][0].deadline.check(_COST_OF_A_ROW + _COST_OF_A_PAIR * len(other.terms))
            for right, second in other.terms.items():
                for monomial, value in _times(left, right):
                    terms[monomial] = terms.get(monomial, 0) + first * second * value
        return _without_zeros(terms)

    __rmul__ = __mul__

    def __pow__(self, count: int) -> Scalar:
        """A power that is whole and not negative."""
        if count > LARGEST_POWER:
            raise Unsupported(f"powers above {LARGEST_POWER} are not multiplied out")
        if len(self.terms) == 1:
            ((monomial, value),) = self.terms.items()
            return term(raised(value, count), {atom: exponent * count for atom, exponent in monomial})
        for value in self.terms.values():
            _check_length(value, count)
        result, work = UNIT, 0
        for _ in range(count):
            work += len(result.terms) * len(self.terms)
            if work > _MOST_POWER_WORK:
                raise Unsupported("the expansion has too many terms")
            result *= self
        return result


NOTHING, UNIT = Scalar({}), Scalar({(): 1})


def _tidy(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


def _check_length(value: Rational, count: int) -> None:
    if (max(abs(value.numerator), value.denominator).bit_length() - 1) * abs(count) > _LONGEST_NUMBER:
        raise Unsupported(f"numbers of more than {_LONGEST_NUMBER:,} bits are not multiplied out")


def raised(value: Rational, count: int) -> Rational:
    """A whole power of a number."""
    _check_length(value, count)
    return _tidy(Fraction(value) ** count)


def _without_zeros(terms: dict[Monomial, Rational]) -> Scalar:
    return Scalar({monomial: _tidy(value) for monomial, value in terms.items() if value})


def as_scalar(value: Exponent) -> Scalar:
    return value if isinstance(value, Scalar) else Scalar({(): _tidy(value)} if value else {})


def as_exponent(value: Exponent) -> Exponent:
    """Exponents that are numbers are stored as numbers."""
    if not isinstance(value, Scalar):
        return _tidy(value)
    rational = value.rational
    return value if rational is None else rational


def whole_part(exponent: Exponent) -> int:
    """The floor of the exponent's constant term: 2 for n + 5/2."""
    return math.floor(exponent.constant if isinstance(exponent, Scalar) else exponent)


def monomial_key(monomial: Monomial) -> tuple[Any, ...]:
    return tuple((atom.serial, 1, e.key) if isinstance(e, Scalar) else (atom.serial, 0, e) for atom, e in monomial)


def power_names(atom: Atom, exponent: Exponent) -> frozenset[str]:
    return atom.names | exponent.names if isinstance(exponent, Scalar) else atom.names


def monomial_names(monomial: Monomial) -> frozenset[str]:
    return frozenset[str]().union(*(power_names(atom, exponent) for atom, exponent in monomial))


def total(parts: Iterable[Scalar]) -> Scalar:
    terms: dict[Monomial, Rational] = {}
    for part in parts:
        for monomial, value in part.terms.items():
            terms[monomial] = terms[monomial] + value if monomial in terms else value
    return _without_zeros(terms)


def product(parts: Iterable[Scalar]) -> Scalar:
    return math.prod(parts, start=UNIT)


def of_atom(atom: Atom, exponent: Exponent = 1) -> Scalar:
    return term(1, {atom: exponent})


def _times(left: Monomial, right: Monomial) -> Iterable[tuple[Monomial, Rational]]:
    """The terms of the product of two monomials. There may be several, as √(x + 1) √(x + 1) is x + 1."""
    if not left or not right:
        return ((left or right, 1),)
    powers = dict(left)
    for atom, exponent in right:
        powers[atom] = powers[atom] + exponent if atom in powers else exponent
    if len(powers) == len(left) + len(right):
        return ((_ordered(powers), 1),)
    return term(1, powers).terms.items()


def _ordered(powers: Mapping[Atom, Exponent]) -> Monomial:
    return tuple(sorted(powers.items(), key=lambda item: item[0].serial))


def term(coefficient: Rational, powers: Mapping[Atom, Exponent]) -> Scalar:
    """A product of powers, with whatever is not canonical multiplied out."""
    kept: dict[Atom, Exponent] = {}
    released: list[Scalar] = []
    for atom, given in powers.items():
        exponent = as_exponent(given)
        if atom.kind in ("number", "i", "group", "abs", "delta"):
            exponent, extra = _settle(atom, exponent)
            if extra is not UNIT:
                released.append(extra)
        if exponent:
            kept[atom] = exponent
    return math.prod(released, start=Scalar({_ordered(kept): _tidy(coefficient)} if coefficient else {}))


def _settle(atom: Atom, exponent: Exponent) -> tuple[Exponent, Scalar]:
    """Splits a power of an atom into the exponent that stays on the atom, and a scalar for the remainder.

    2^(5/2) = 2^(1/2) · 4     |x|^3 = |x| · x²     i^3 = i · (-1)     (x + 1)² = x² + 2x + 1     δ² = δ
    """
    whole = whole_part(exponent)
    if atom.kind == "number":
        if abs(whole) > LARGEST_POWER:  # The number would be too long to write out.
            return exponent, UNIT
        kept = as_scalar(exponent - whole)
        if atom.inner == -1:  # its exponents are whole multiples of whole numbers
            kept = _without_zeros({monomial: value % 2 for monomial, value in kept.terms.items()})
        return as_exponent(kept), as_scalar(raised(atom.inner, whole)) if whole else UNIT
    if isinstance(exponent, Scalar):
        return exponent, UNIT
    if atom.kind == "abs" and not 0 <= whole < 2:
        return exponent - whole // 2 * 2, of_atom(atom.inner, whole // 2 * 2)
    if isinstance(exponent, int):
        if atom.kind == "i":
            return exponent % 2, as_scalar(-1) if exponent % 4 >= 2 else UNIT
        if atom.kind == "group" and exponent > 0:
            return 0, atom.inner**exponent
        # A group of one term takes a whole exponent onto its factors, even a negative one.
        if atom.kind == "group" and len(atom.inner.terms) == 1 and exponent:
            ((monomial, value),) = atom.inner.terms.items()
            return 0, term(raised(value, exponent), {factor: power * exponent for factor, power in monomial})
        if atom.kind == "delta" and exponent > 0:
            return 1, UNIT
    return exponent, UNIT
