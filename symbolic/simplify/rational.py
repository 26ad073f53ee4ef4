"""A scalar in lowest terms, as a rational function of whatever else stands in it."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.simplify.terms import E, base_and_exponent
from eqcheck.symbolic.tree.build import mul, power, whole_number
from eqcheck.symbolic.tree.nodes import ONE, Add, Call, Expr, Mul, Number, Pow, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import map_children, substitute


class RationalFunctions:
    """Factors scalars by the algebra, with a plain name for each part that is no sum, product or whole power.

    So the algebra leaves those parts as they are spelled.
    """

    def __init__(self, deadline: Deadline) -> None:
        self._algebra = Algebra(Givens(), deadline)
        self._names: dict[Expr, Symbol] = {}
        self._parts: dict[str, Expr] = {}

    def factors(self, expr: Expr) -> list[tuple[Expr, Expr]]:
        """Its irreducible factors with their exponents. Raises `Unsupported`."""
        return [(substitute(base, self._parts), times) for base, times in self._algebra.factors(self._hidden(expr))]

    def _hidden(self, expr: Expr) -> Expr:
        """The expression as a rational function of plain names."""
        match expr:
            case Number():
                return expr
            case Add(parts) | Mul(parts) if all(map(is_scalar, parts)):
                return map_children(expr, self._hidden)
            case Pow(base, exponent) if whole_number(exponent) is not None:
                return Pow(self._hidden(base), exponent)
        base, exponent = (E, expr.args[0]) if isinstance(expr, Call) and expr.name == "exp" else base_and_exponent(expr)
        times, unit = _multiple(exponent)
        return power(self._name(call("exp", unit) if base == E else power(base, unit)), times)

    def _name(self, part: Expr) -> Symbol:
        if part not in self._names:
            self._names[part] = Symbol(f"part {len(self._names)}")
            self._parts[self._names[part].name] = part
        return self._names[part]


def _multiple(exponent: Expr) -> tuple[int, Expr]:
    """A whole number and the rest, so that e^{-2z} is known for a power of e^z."""
    first, *rest = exponent.factors if isinstance(exponent, Mul) else (exponent,)
    if not isinstance(first, Number):
        return 1, exponent
    return first.value.numerator, mul(Fraction(1, first.value.denominator), *rest or (ONE,))
