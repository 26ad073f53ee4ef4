"""Dual numbers over any other system: a value together with its exact derivative in one direction.

This is forward-mode automatic differentiation. A dual number is a + a' e with e^2 = 0, and f(a + a' e) is f(a) + f'(a)
a' e. Higher derivatives come from nesting: the base system may itself be `Duals`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from eqcheck.numeric.evaluation.characteristic import adjugate
from eqcheck.numeric.evaluation.formulas import as_function, bindings_for, kink_of, partials_of, power_function
from eqcheck.numeric.evaluation.integral_slopes import slope_of
from eqcheck.numeric.evaluation.matrix_slopes import SLOPES
from eqcheck.numeric.evaluation.system import COMPLEX_PARTS, Grid, System, Undefined, Value
from eqcheck.numeric.point import StandIn
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import Expr, Operator, Symbol
from eqcheck.symbolic.tree.walk import free_names

if TYPE_CHECKING:
    from eqcheck.numeric.evaluation.evaluator import Evaluator

MOST_NESTED_DERIVATIVES = 12
_HIGHEST_ROOT = 6
"""A matrix root up to this degree is differentiated by a linear system, and a higher one as a matrix function."""


@dataclass(slots=True, eq=False)
class Dual:
    value: Value
    slope: Value
    system: Duals
    """Which derivative it belongs to, so that nested ones are never confused."""


class Duals(System):
    """Every value of the base system is a constant of this one. Matrices stay whole, so products stay fast."""

    def __init__(self, outer: Evaluator) -> None:
        self.outer = outer
        self.base = outer.system
        self.depth: int = self.base.depth + 1 if isinstance(self.base, Duals) else 1
        if self.depth > MOST_NESTED_DERIVATIVES:
            raise Unsupported(f"more than {MOST_NESTED_DERIVATIVES} derivatives stand inside each other")

    def varying(self, value: Value, slope: Value | None) -> Value:
        """The dual number with these parts. Without a slope it is a constant: just a value of the base system."""
        return value if slope is None else Dual(value, slope, self)

    def parts(self, value: Value) -> tuple[Value, Value | None]:
        """The base system's value and its slope, which is None for a constant."""
        return (value.value, value.slope) if type(value) is Dual and value.system is self else (value, None)

    def slope(self, value: Value) -> Value:
        plain, slope = self.parts(value)
        return self.base.filled(0, *self.base.size(plain)) if slope is None else slope

    def _linear(self, operation: Callable[[Value], Value], value: Value) -> Value:
        """Applies a linear operation, which acts on the value and on the slope alike."""
        plain, slope = self.parts(value)
        return self.varying(operation(plain), None if slope is None else operation(slope))

    def _sum(self, *slopes: Value | None) -> Value | None:
        """The sum of slopes, where None stands for zero."""
        present = [slope for slope in slopes if slope is not None]
        return self.base.total(present) if present else None

    def number(self, value: Fraction | int) -> Value:
        return self.base.number(value)

    def constant(self, name: str) -> Value:
        return self.base.constant(name)

    def rational(self, scalar: Value) -> Fraction | None:
        plain, slope = self.parts(scalar)
        return self.base.rational(plain) if slope is None else None

    def matrix(self, rows: Grid) -> Value:
        plain = self.base.matrix([[self.parts(entry)[0] for entry in row] for row in rows])
        if all(self.parts(entry)[1] is None for row in rows for entry in row):
            return plain
        return Dual(plain, self.base.matrix([[self.slope(entry) for entry in row] for row in rows]), self)

    def entries(self, value: Value) -> Grid:
        plain, slope = self.parts(value)
        if slope is None:
            return self.base.entries(plain)
        rows = zip(self.base.entries(plain), self.base.entries(slope), strict=True)
        return [list(map(self.varying, *pair)) for pair in rows]

    def entry(self, value: Value, row: int, column: int) -> Value:
        return self._linear(lambda part: self.base.entry(part, row, column), value)

    def size(self, value: Value) -> tuple[int, int]:
        return self.base.size(self.parts(value)[0])

    def transpose(self, value: Value) -> Value:
        return self._linear(self.base.transpose, value)

    def trace(self, square: Value) -> Value:
        return self._linear(self.base.trace, square)

    def add(self, left: Value, right: Value) -> Value:
        (a, da), (b, db) = self.parts(left), self.parts(right)
        return self.varying(self.base.add(a, b), self._sum(da, db))

    def multiply(self, left: Value, right: Value) -> Value:
        if self.depth > 2:
            self.outer.deadline.check()
        (a, da), (b, db), times = self.parts(left), self.parts(right), self.base.multiply
        slope = self._sum(None if da is None else times(da, b), None if db is None else times(a, db))
        return self.varying(times(a, b), slope)

    def power(self, base: Value, exponent: Value) -> Value:
        """For scalars, d(a^b) = b a^(b - 1) da + a^b log(a) db."""
        (a, da), (b, db), system = self.parts(base), self.parts(exponent), self.base
        if da is None and db is None:
            return system.power(a, b)
        if system.size(a) != (1, 1):
            return self._matrix_power(base, exponent)
        value, slopes = system.power(a, b), []
        if da is not None and system.rational(b) != 0:
            slopes.append(system.product([b, system.power(a, system.subtract(b, system.number(1))), da]))
        if db is not None:
            slopes.append(system.product([value, system.call("log", [a]), db]))
        return self.varying(value, self._sum(*slopes))

    def _matrix_power(self, base: Value, exponent: Value) -> Value:
        """A^(p/q) is the p-th power of a q-th root, with d(A^-1) = -A^-1 dA A^-1. Any other A^t is exp(t log A)."""
        ratio = self.rational(exponent)
        if ratio is None:
            return self.matrix_function(
                as_function("exp"), self.multiply(exponent, self.matrix_function(as_function("log"), base))
            )
        if ratio.denominator > _HIGHEST_ROOT:
            return self.matrix_function(power_function(ratio), base)
        if ratio.denominator > 1:
            base = self._root(base, ratio.denominator)
        if ratio < 0:
            plain, slope = self.parts(base)
            inverse = self.base.inverse(plain)
            base = Dual(inverse, self.base.negate(self.base.product([inverse, slope, inverse])), self)
        return self.repeated(base, abs(ratio.numerator))

    def _root(self, square: Value, degree: int) -> Value:
        """The root X = A^(1/q) with its slope.

        From X^q = A follows sum_k X^k dX X^(q-1-k) = dA. That is a linear system for the entries of dX, by rows, whose
        matrix is the sum of the Kronecker products of X^k and the transpose of X^(q-1-k).
        """
        (plain, slope), system, kron = self.parts(square), self.base, FUNCTIONS["kron"].matrix
        assert kron is not None
        root, size = system.power(plain, system.number(Fraction(1, degree))), system.size(plain)[0]
        powers = [system.repeated(root, k) for k in range(degree)]
        by_rows = system.total([kron(system, powers[k], system.transpose(powers[-1 - k])) for k in range(degree)])
        change = system.flat(system.multiply(system.inverse(by_rows), system.matrix([[x] for x in system.flat(slope)])))
        return Dual(root, system.matrix([change[i * size : (i + 1) * size] for i in range(size)]), self)

    def determinant(self, square: Value) -> Value:
        """By Jacobi's formula, d det A = det A tr(A^-1 dA)."""
        (plain, slope), system = self.parts(square), self.base
        if system.size(plain) == (1, 1):
            return square
        value = system.determinant(plain)
        if slope is None:
            return value
        return Dual(value, system.multiply(value, system.trace(system.multiply(system.inverse(plain), slope))), self)

    def matrix_function(self, function: StandIn, square: Value, copies: int = 1) -> Value:
        """f of the block matrix [[A, E], [0, A]] has f(A) on its diagonal, and the derivative along E above it."""
        (plain, slope), system = self.parts(square), self.base
        if slope is None:
            return system.matrix_function(function, plain, copies)
        size = system.size(plain)[0]
        upper = [[*a, *e] for a, e in zip(system.entries(plain), system.entries(slope), strict=True)]
        lower = [[*[system.number(0)] * size, *a] for a in system.entries(plain)]
        rows = system.entries(system.matrix_function(function, system.matrix(upper + lower), 2 * copies))[:size]
        return Dual(system.matrix([row[:size] for row in rows]), system.matrix([row[size:] for row in rows]), self)

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """By the chain rule, with the partial derivatives from the table of functions or from `SLOPES`.

        Raises `Undefined` at a kink, and `Unsupported` if an argument moves whose partial derivative is not known.
        """
        if name in COMPLEX_PARTS:
            # The direction is real, so the derivative of a part is the part of the derivative.
            return self._linear(lambda part: self.base.call(name, [part]), args[0])
        if name == "adjugate":
            return adjugate(self, args[0])
        plain, slopes = zip(*map(self.parts, args), strict=True)
        value = self.base.call(name, plain)
        if all(slope is None for slope in slopes):
            return value
        if name in SLOPES:
            return Dual(value, SLOPES[name](self.base, plain[0], slopes[0], value), self)
        if name == "abs" and self.is_complex(args[0]):
            square = self.call("re", [self.multiply(args[0], self.conjugate(args[0]))])
            return self.power(square, self.number(Fraction(1, 2)))
        scope, terms = self.outer.bind(bindings_for(plain)), []
        if (kink := kink_of(name)) is not None:
            if any(map(self.is_complex, args)):
                raise Unsupported(f"the derivative of {name} of a complex number")
            self.base.avoid_zero(scope.value(kink))
        for partial, slope in zip(partials_of(name), slopes, strict=True):
            if slope is not None:
                if partial is None:
                    raise Unsupported(f"the derivative of {name} by this argument")
                terms.append(self.base.multiply(scope.value(partial), slope))
        return self.varying(value, self._sum(*terms))

    def sign(self, scalar: Value) -> int:
        plain, slope = self.parts(scalar)
        if slope is not None:
            self.base.avoid_zero(plain)
        return self.base.sign(plain)

    def is_complex(self, scalar: Value) -> bool:
        return any(part is not None and self.base.is_complex(part) for part in self.parts(scalar))

    def avoid_zero(self, scalar: Value) -> None:
        self.base.avoid_zero(self.parts(scalar)[0])

    def select(
        self, operator: Operator, difference: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """The chosen branch. There is no derivative where a moving condition is just about to switch."""
        plain, slope = self.parts(difference)
        if slope is not None:
            self.base.avoid_zero(plain)
        # A base that keeps both branches must choose between values of its own: once for each part.
        value = self.base.select(operator, plain, lambda: self.parts(then())[0], lambda: self.parts(otherwise())[0])
        change = self.base.select(operator, plain, lambda: self.slope(then()), lambda: self.slope(otherwise()))
        return Dual(value, change, self)

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        """An integral or an infinite sum with its slope, which Leibniz's rule gives as another such node.

        The base system evaluates both. For that, each name that holds a dual number is split into two names: one for
        its value, and one for its rate of change.
        """
        step, rate_names, bindings = Symbol(f"step {self.depth}"), {}, {}
        for name in sorted(free_names(node)):
            given = scope.lookup(name)
            is_family = isinstance(given, dict)
            members = given if is_family else {(): given}
            plain = {key: self.parts(member)[0] for key, member in members.items()}
            bindings[name] = plain if is_family else plain[()]
            if any(plain[key] is not member for key, member in members.items()):
                rates = {key: self.slope(member) for key, member in members.items()}
                rate_names[name] = f"{name} per {step.name}"
                bindings[rate_names[name]] = rates if is_family else rates[()]
        base_scope = self.outer.bind(bindings)
        value = base_scope.value(node)
        slope = base_scope.value(slope_of(node, rate_names, step, scope.deadline)) if rate_names else None
        if slope is not None and self.base.rational(value) == 0 == self.base.rational(slope):
            # The integral of a^3 exp(-a^2 x) is a, but at a = 0 its mass has escaped to infinity.
            raise Undefined("where an integrand vanishes, its derivative may not be that of the integral")
        return self.varying(value, slope)
