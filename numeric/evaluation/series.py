"""Truncated Laurent series in a small positive t, over `Numbers`. They give Taylor coefficients and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, cast

from flint import acb, arb, ctx, fmpq

from eqcheck.numeric.evaluation.characteristic import adjugate
from eqcheck.numeric.evaluation.entrywise import EntryMatrix, Entrywise
from eqcheck.numeric.evaluation.evaluator import Evaluator
from eqcheck.numeric.evaluation.formulas import bindings_for, domain_of, kink_of, partials_of, power_function
from eqcheck.numeric.evaluation.matrix_functions import interpolant, polynomial_at
from eqcheck.numeric.evaluation.system import COMPLEX_PARTS, Uncertain, Undefined, Value
from eqcheck.numeric.point import Patterns, Point, StandIn
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import BigO, Expr, Symbol
from eqcheck.symbolic.tree.walk import free_names

if TYPE_CHECKING:
    from eqcheck.numeric.evaluation.numbers import Numbers

_ZERO = fmpq(0)
_LARGEST_BY_MINORS = 3
"""The determinant of a larger matrix is found by elimination."""


class NoSeries(Unsupported):
    """There may well be values near the point, but they have no Laurent series."""


@dataclass(frozen=True, slots=True, eq=False)
class Laurent:
    """The coefficients from t^lowest on, of which the first is not exactly zero. Nothing is known of the later ones.

    Cancellation leaves balls around zero, which may also hide a tiny value. They are kept for as long as they can be.
    """

    lowest: int
    coefficients: Sequence[Value]

    @property
    def order(self) -> int:
        """The first power whose coefficient is unknown: the remainder is O(t^order)."""
        return self.lowest + len(self.coefficients)

    def at(self, power: int) -> Value:
        """The coefficient of t^power."""
        if power >= self.order:
            raise Unsupported("a series cancels beyond the terms that are kept")
        return self.coefficients[power - self.lowest] if power >= self.lowest else _ZERO

    @property
    def first_sure(self) -> int:
        """The lowest power whose coefficient is surely not zero, or else the order."""
        return next(
            (self.lowest + k for k, coefficient in enumerate(self.coefficients) if coefficient != 0), self.order
        )

    def leading(self) -> Laurent:
        """The series from its first surely nonzero coefficient on, beside which the earlier must be negligible."""
        first = self.first_sure
        return self._starting_at(first, self.at(first) if first < self.order else _ZERO)

    def regular(self) -> Laurent:
        """The series without the negative powers that have cancelled."""
        return self._starting_at(max(self.lowest, min(self.first_sure, 0)), fmpq(1))

    def _starting_at(self, power: int, scale: Value) -> Laurent:
        """Drops the terms below t^power. Raises `Uncertain` unless they are negligible beside `scale`."""
        negligible, dropped = acb(scale).abs_lower() * arb(2) ** -(ctx.prec // 2), power - self.lowest
        if not all(acb(coefficient).abs_upper() < negligible for coefficient in self.coefficients[:dropped]):
            raise Uncertain("a series' first coefficient may or may not be zero")
        return Laurent(power, self.coefficients[dropped:])


def _trimmed(lowest: int, coefficients: Sequence[Value]) -> Laurent:
    """The series with these coefficients from t^lowest on, without its leading exact zeros."""
    # Between balls, `==` is true only of equal exact ones, so it is not the opposite of `!=`.
    skipped = len(list(takewhile(lambda coefficient: coefficient == 0, coefficients)))
    return Laurent(lowest + skipped, coefficients[skipped:])


class Series(Entrywise):
    """The system of `Laurent` series with about `terms` coefficients. A scalar of `Numbers` is a constant in it."""

    def __init__(self, outer: Evaluator, terms: int) -> None:
        self.outer, self.base, self.terms = outer, cast("Numbers", outer.system), terms

    def scope(self, exprs: Sequence[Expr], variable: Symbol, centre: Value | None, side: int) -> Evaluator:
        """A scope for `exprs` in which the variable is `centre + side t`, or without a centre `side / t`."""
        moving = Laurent(-1 if centre is None else 1, [fmpq(side)] + [_ZERO] * self.terms)
        names = frozenset[str]().union(*map(free_names, exprs)) - {variable.name}
        bindings = {name: self._as_constant(self.outer.lookup(name)) for name in sorted(names)}
        bindings[variable.name] = moving if centre is None else self.scalar_sum(moving, centre)
        return Evaluator(self, self.outer.point, self.outer.deadline).bind(bindings)

    def _as_constant(self, given: Value) -> Value:
        """A value or a family of the base system, with its matrices as this system holds them."""
        if isinstance(given, dict):
            return {key: self._as_constant(member) for key, member in given.items()}
        return given if isinstance(given, Patterns | StandIn) else self.matrix(self.base.entries(given))

    def expansion(self, scalar: Value, order: int) -> Laurent:
        """The scalar as a `Laurent`. A constant becomes a series that is known below t^order."""
        if type(scalar) is Laurent:
            return scalar
        return _trimmed(0, [scalar] + [_ZERO] * (order - 1)) if order > 0 else Laurent(order, [])

    def number(self, value: Fraction | int) -> Value:
        return self.base.number(value)

    def constant(self, name: str) -> Value:
        return self.base.constant(name)

    def rational(self, scalar: Value) -> Fraction | None:
        return None if type(scalar) is Laurent else self.base.rational(scalar)

    def is_complex(self, scalar: Value) -> bool:
        return any(map(self.base.is_complex, scalar.coefficients if type(scalar) is Laurent else [scalar]))

    def sign(self, scalar: Value) -> int:
        """The sign for all t that are small enough, which is that of the leading coefficient."""
        if self.is_complex(scalar):
            raise Unsupported("the sign or modulus of a complex series")
        return self.base.sign(scalar.at(scalar.leading().lowest) if type(scalar) is Laurent else scalar)

    def avoid_zero(self, scalar: Value) -> None:
        if self.sign(scalar) == 0:
            raise Undefined("there is no derivative at a kink")

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        """O(t^k) is the series of order k without any coefficient."""
        if not isinstance(node, BigO):
            raise Unsupported("the series of an integral, a limit or an infinite sum")
        rows, columns = scope.size(node.shape)
        return self.matrix([[Laurent(node.power, [])] * columns] * rows)

    def scalar_sum(self, left: Value, right: Value) -> Value:
        """A sum is known as far as the less accurate of its terms."""
        orders = [side.order for side in (left, right) if type(side) is Laurent]
        if not orders:
            return self.base.add(left, right)
        a, b = self.expansion(left, min(orders)), self.expansion(right, min(orders))
        lowest = min(a.lowest, b.lowest)
        return _trimmed(lowest, [a.at(k) + b.at(k) for k in range(lowest, min(orders))])

    def scalar_product(self, left: Value, right: Value) -> Value:
        """The Cauchy product, with as many coefficients as the shorter factor has."""
        left, right = (left, right) if type(left) is Laurent else (right, left)
        if type(left) is not Laurent:
            return self.base.multiply(left, right)
        if type(right) is not Laurent:
            return _ZERO if right == 0 else Laurent(left.lowest, [right * c for c in left.coefficients])
        a, b = left.coefficients, right.coefficients
        products = [sum(a[j] * b[k - j] for j in range(k + 1)) for k in range(min(len(a), len(b)))]
        return Laurent(left.lowest + right.lowest, products)

    def scalar_power(self, base: Value, exponent: Value) -> Value:
        """s^a for the base s and the exponent a, by J. C. P. Miller's recurrence if a is fixed but no natural number.

        Raises `NoSeries` if the result would start with a power of t that is not whole, as the root of t does.
        """
        if type(exponent) is Laurent:
            return self.call("exp", [self.scalar_product(exponent, self.call("log", [base]))])
        if type(base) is not Laurent:
            return self.base.power(base, exponent)
        count = self.base.rational(exponent)
        if count is not None and count.denominator == 1 and count >= 0:
            return self.repeated(base, int(count))
        base = base.leading()
        if count is None or count.denominator != 1:
            self._avoid_cut([base], [base.at(base.lowest)])
        # An irrational exponent leaves whole powers of t only if the base starts with a constant.
        shift = Fraction(0) if count is None else base.lowest * count
        if (count is None and base.lowest) or shift.denominator != 1:
            raise NoSeries("a series with fractional powers")
        # From s f' = a s' f, for f = s^a.
        s, f = base.coefficients, [self.base.power(base.at(base.lowest), exponent)]
        for k in range(1, len(s)):
            f.append(sum((exponent * j - (k - j)) * s[j] * f[k - j] for j in range(1, k + 1)) / (k * s[0]))
        return Laurent(int(shift), f)

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """A function of the table. `abs`, `sign`, `max` and `min` take the branch that holds for small t."""
        self.outer.deadline.check()
        if name in COMPLEX_PARTS and type(args[0]) is Laurent:
            return _trimmed(
                args[0].lowest, [self.base.call(name, [coefficient]) for coefficient in args[0].coefficients]
            )
        args = [arg.regular() if type(arg) is Laurent else arg for arg in args]
        varying = [arg for arg in args if type(arg) is Laurent]
        if any(isinstance(arg, EntryMatrix) for arg in args):
            return self._call_on_matrix(name, *args)
        if not varying:
            return self.base.call(name, args)
        if name in ("sign", "abs"):
            return self.scalar_product(fmpq(self.sign(args[0])), args[0] if name == "abs" else fmpq(1))
        if name in ("max", "min"):
            is_first_larger = self.sign(self.scalar_sum(args[0], self.negate(args[1]))) > 0
            return args[0] if is_first_larger == (name == "max") else args[1]
        if any(arg.lowest < 0 for arg in varying):
            # exp(-1 / t) vanishes faster than any power, so all that is left is the remainder.
            if name == "exp" and self.sign(args[0]) < 0:
                return Laurent(self.terms, [])
            raise NoSeries(f"the series of {name} at infinity")
        return self._composed(name, args, min(self.terms, *(arg.order for arg in varying)))

    def _composed(self, name: str, args: Sequence[Value], order: int) -> Laurent:
        """f(s) below t^order, for a function that is smooth at s(0) and series s without a pole.

        f(s) is f(s(0)) plus the integral of f'(s) s'. That needs f'(s) to one order less, so the recursion through the
        table's derivatives ends.
        """
        centre = [arg.at(0) if type(arg) is Laurent else arg for arg in args]
        # Refuse a centre at a corner or a jump, where the derivatives of the table do not apply.
        if (kink := kink_of(name)) is not None:
            self.base.avoid_zero(self.outer.bind(bindings_for(centre)).value(kink))
        if domain_of(name):
            self._avoid_cut(args, centre)
        if name == "log" and centre[0] == 0:
            raise NoSeries("the logarithm has no power series at 0")
        value = self.base.call(name, centre)
        if order == 1:
            return _trimmed(0, [value])
        shorter = [_trimmed(0, [x.at(k) for k in range(order - 1)]) if type(x) is Laurent else x for x in args]
        scope, slope = Evaluator(self, Point({}), self.outer.deadline).bind(bindings_for(shorter)), _ZERO
        for formula, arg in zip(partials_of(name), args, strict=True):
            if type(arg) is Laurent:
                if formula is None:
                    raise Unsupported(f"the derivative of {name} by this argument")
                arg_slope = _trimmed(0, [k * arg.at(k) for k in range(1, order)])
                slope = self.scalar_sum(slope, self.scalar_product(scope.value(formula), arg_slope))
        derivative = self.expansion(slope, order - 1).regular()
        if derivative.lowest < 0:
            raise NoSeries(f"{name} has no series there")
        return _trimmed(0, [value, *(derivative.at(k) / (k + 1) for k in range(min(derivative.order, order - 1)))])

    def _call_on_matrix(self, name: str, matrix: EntryMatrix) -> Value:
        """A function of a whole matrix. Only the complex parts and the adjugate take one whose entries vary."""
        if not any(type(entry) is Laurent for entry in self.flat(matrix)):
            return self._as_constant(self.base.call(name, [self.base.matrix(matrix.rows)]))
        if name in COMPLEX_PARTS:
            return EntryMatrix([[self.call(name, [entry]) for entry in row] for row in matrix.rows])
        if name == "adjugate":
            return adjugate(self, matrix)
        raise Unsupported(f"the series of {name}")

    def power(self, base: Value, exponent: Value) -> Value:
        if isinstance(base, EntryMatrix) and (count := self.rational(exponent)) is not None and count.denominator > 1:
            return self.matrix_function(power_function(count), base)
        return super().power(base, exponent)

    def matrix_function(self, function: StandIn, square: Value, copies: int = 1) -> Value:
        """f(A(t)) is p(A(t)) + O(t^terms), for a polynomial p that matches f to that order at the spectrum of A(0)."""
        rows = self.entries(square)
        if not any(type(entry) is Laurent for row in rows for entry in row):
            return self._as_constant(self.base.matrix_function(function, self.base.matrix(rows), copies))
        expansions = [[self.expansion(entry, self.terms).regular() for entry in row] for row in rows]
        if any(entry.lowest < 0 for row in expansions for entry in row):
            raise Unsupported("the series of a function of a matrix that grows")
        centre = self.base.matrix([[entry.at(0) for entry in row] for row in expansions])
        coefficients = interpolant(self.base, centre, partial(taylor_coefficients, self.base, function), self.terms)
        remainder = self.matrix([[Laurent(self.terms, [])] * len(rows)] * len(rows))
        return self.add(polynomial_at(self, coefficients, square), remainder)

    def _avoid_cut(self, args: Sequence[Value], centre: Sequence[Value]) -> None:
        """Refuses complex series that start on the real axis: on a cut, the principal value holds on one side only."""
        if self.base.principal and any(map(self.is_complex, args)) and not any(map(self.is_complex, centre)):
            raise Unsupported("a complex series may cross a branch cut")

    def _gauss_jordan(self, square: Value) -> tuple[Value, list[list[Value]]]:
        """The determinant and the inverse, by Gauss and Jordan, with the largest pivot as t goes to 0."""
        size, determinant = self.size(square)[0], fmpq(1)
        rows = [
            [*row, *unit] for row, unit in zip(self.entries(square), self.entries(self.identity(size)), strict=True)
        ]
        for k in range(size):
            self.outer.deadline.check()
            best = min((self.expansion(rows[i][k], self.terms).first_sure, i) for i in range(k, size))[1]
            rows[k], rows[best] = rows[best], rows[k]
            determinant = self.product([determinant, rows[k][k], fmpq(1 if best == k else -1)])
            rows[k] = list(map(partial(self.scalar_product, self.inverse(rows[k][k])), rows[k]))
            for i in [i for i in range(size) if i != k]:
                factor = self.negate(rows[i][k])
                rows[i] = [self.add(x, self.multiply(factor, y)) for x, y in zip(rows[i], rows[k], strict=True)]
        return determinant, [row[size:] for row in rows]

    def determinant(self, square: Value) -> Value:
        is_small = self.size(square)[0] <= _LARGEST_BY_MINORS
        return super().determinant(square) if is_small else self._gauss_jordan(square)[0]

    def matrix_inverse(self, square: EntryMatrix) -> Value:
        return EntryMatrix(self._gauss_jordan(square)[1])


def taylor_coefficients(system: Numbers, function: StandIn, centre: Value, count: int) -> list[Value]:
    """The first `count` Taylor coefficients of a function of one scalar, at `centre`."""
    outer, (parameter,) = Evaluator(system, Point({})), function.parameters
    if count == 1:
        return [outer.bind({parameter.name: centre}).value(function.body)]
    series = Series(outer, count)
    value = series.expansion(series.scope([function.body], parameter, centre, 1).value(function.body), count).regular()
    if value.lowest < 0:
        raise Undefined("a function has a pole at an eigenvalue")
    return [value.at(k) for k in range(count)]
