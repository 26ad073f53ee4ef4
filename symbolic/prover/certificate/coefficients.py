"""The scalars of a certificate: fractions, or rational functions in whatever else is a scalar."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import HALF, Add, Expr, Mul, Number, Pow
from eqcheck.symbolic.tree.shapes import is_scalar

MOST_UNKNOWNS = 48
_HIGHEST_POWER = 64
_MOST_TERMS = 2000

Coefficient: TypeAlias = "Fraction | Ratio"


def _context() -> Any:
    import flint

    return flint.fmpq_mpoly_ctx.get(("c", MOST_UNKNOWNS), "lex")


@dataclass(frozen=True, eq=False)
class Ratio:
    """Two python-flint polynomials in lowest terms, the second monic. It is never a constant."""

    top: Any
    bottom: Any

    def __hash__(self) -> int:
        return hash((str(self.top), str(self.bottom)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and bool(self.top == other.top and self.bottom == other.bottom)

    def __add__(self, other: Coefficient) -> Coefficient:
        top, bottom = _parts(other)
        return _lowest(self.top * bottom + top * self.bottom, self.bottom * bottom)

    def __mul__(self, other: Coefficient) -> Coefficient:
        top, bottom = _parts(other)
        return _lowest(self.top * top, self.bottom * bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __pow__(self, count: int) -> Coefficient:
        top, bottom = (self.top, self.bottom) if count >= 0 else (self.bottom, self.top)
        if len(top) * len(bottom) > 1 and (len(top) + len(bottom)) ** min(abs(count), 8) > _MOST_TERMS**2:
            raise Unsupported("a coefficient has too many terms")
        return _lowest(top ** abs(count), bottom ** abs(count))


def _parts(value: Coefficient) -> tuple[Any, Any]:
    if isinstance(value, Ratio):
        return value.top, value.bottom
    return _context().constant(value.numerator), _context().constant(value.denominator)


def _fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _lowest(top: Any, bottom: Any) -> Coefficient:
    """top / bottom in lowest terms with a monic denominator, or as a `Fraction` if it is a constant."""
    if not top:
        return Fraction(0)
    if len(top) + len(bottom) > _MOST_TERMS:
        raise Unsupported("a coefficient has too many terms")
    common = top.gcd(bottom) * bottom.leading_coefficient()
    top, bottom = top / common, bottom / common
    return _fraction(top.leading_coefficient()) if top.is_constant() and bottom.is_one() else Ratio(top, bottom)


class Coefficients:
    """Reads scalar trees. Where `roots` has a scalar, it is read as the square of its root."""

    def __init__(self, roots: frozenset[Expr]) -> None:
        self._roots = roots
        self._unknowns: dict[Expr, int] = {}

    def read(self, tree: Expr) -> Coefficient:
        """The scalar as a rational function. Each part that is no arithmetic becomes one of its unknowns."""
        if tree in self._roots:
            return self._unknown(Pow(tree, HALF)) ** 2
        value: Coefficient
        match tree:
            case Number(number):
                return number
            case Add(terms):
                value = Fraction(0)
                for term in terms:
                    value += self.read(term)
                return value
            case Mul(factors) if all(map(is_scalar, factors)):
                value = Fraction(1)
                for factor in factors:
                    value *= self.read(factor)
                return value
            case Pow(base, exponent) if (power := small_number(exponent)) is not None:
                if power.denominator == 2 and base in self._roots:
                    return self._unknown(Pow(base, HALF)) ** power.numerator
                if power.denominator == 1:
                    if not (value := self.read(base)) and power < 0:
                        raise Unsupported("a denominator is zero")
                    return value**power.numerator
        return self._unknown(tree)

    def _unknown(self, tree: Expr) -> Ratio:
        number = self._unknowns.setdefault(tree, len(self._unknowns))
        if number >= MOST_UNKNOWNS:
            raise Unsupported("a certificate has too many scalars")
        return Ratio(_context().gen(number), _context().constant(1))

    def tree(self, value: Coefficient) -> Expr:
        """The coefficient as a tree again."""
        if not isinstance(value, Ratio):
            return Number(value)
        return build.div(self._polynomial_tree(value.top), self._polynomial_tree(value.bottom))

    def _polynomial_tree(self, polynomial: Any) -> Expr:
        terms = []
        for degrees, coefficient in polynomial.terms():
            pairs = zip(self._unknowns, degrees, strict=False)
            powers = (build.power(unknown, int(degree)) for unknown, degree in pairs)
            terms.append(build.mul(_fraction(coefficient), *powers))
        return build.add(*terms)


def small_number(tree: Expr) -> Fraction | None:
    """The value of an exponent that is written with numbers alone."""
    match tree:
        case Number(value):
            return value if abs(value) <= _HIGHEST_POWER else None
        case Mul((first, *rest)):
            head, tail = small_number(first), small_number(Mul(tuple(rest))) if rest else Fraction(1)
            return None if head is None or tail is None else small_number(Number(head * tail))
        case Pow(Number(base), Number(power)) if base and power == -1:
            return small_number(Number(1 / base))
        case _:
            return None
