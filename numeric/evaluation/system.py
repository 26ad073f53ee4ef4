"""What the evaluator asks of a number system."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from eqcheck.numeric.point import StandIn
from eqcheck.symbolic.errors import Error, Unsupported
from eqcheck.symbolic.tree.nodes import Expr, Operator

if TYPE_CHECKING:
    from eqcheck.numeric.evaluation.evaluator import Evaluator

Value: TypeAlias = Any
"""A scalar or a matrix of some system. A 1 x 1 matrix is always a scalar."""
Grid: TypeAlias = Sequence[Sequence[Value]]

ALLOWED_SIGNS: dict[Operator, tuple[int, ...]] = {
    "=": (0,),
    "!=": (-1, 1),
    "<": (-1,),
    "<=": (-1, 0),
    ">": (1,),
    ">=": (0, 1),
}
COMPLEX_PARTS = ("re", "im", "conjugate")
"""The functions that act on each entry and are linear over the reals, but not over the complex numbers."""
_ANALYTIC = {
    "Integral": "an integral",
    "Limit": "a limit",
    "Expectation": "an expectation",
    "Optimum": "a maximum or minimum",
    "BigO": "an O(...) term",
    "Fold": "an infinite sum or product",
}


class Undefined(Error):
    """The expression has no value at this point: a pole, a singular matrix, the logarithm of a negative number."""


class Uncertain(Undefined):
    """The balls are too wide to tell. More precision may help."""


class Unbounded(Undefined):
    """A limit is infinite."""

    def __init__(self) -> None:
        super().__init__("a limit is infinite")


class System(ABC):
    """Arithmetic on whole values. Derive from `Entrywise` to get the matrices from the scalars."""

    @abstractmethod
    def number(self, value: Fraction | int) -> Value: ...

    @abstractmethod
    def constant(self, name: str) -> Value:
        """`pi`, `i` or `infinity`."""

    @abstractmethod
    def rational(self, scalar: Value) -> Fraction | None:
        """The scalar, if it is known to be a rational constant. Sizes, indices and the limits of sums must be."""

    @abstractmethod
    def matrix(self, rows: Grid) -> Value:
        """The matrix with these rows of scalars. A single scalar is returned as it is."""

    @abstractmethod
    def entries(self, value: Value) -> Grid:
        """The scalars of a value, by rows. A scalar is one row of one."""

    @abstractmethod
    def size(self, value: Value) -> tuple[int, int]: ...

    @abstractmethod
    def add(self, left: Value, right: Value) -> Value: ...

    @abstractmethod
    def multiply(self, left: Value, right: Value) -> Value:
        """The matrix product, where either may be a scalar."""

    @abstractmethod
    def power(self, base: Value, exponent: Value) -> Value:
        """Of a scalar or a square matrix."""

    @abstractmethod
    def determinant(self, square: Value) -> Value: ...

    @abstractmethod
    def call(self, name: str, args: Sequence[Value]) -> Value:
        """A function of the table that has no `matrix` column."""

    def sign(self, scalar: Value) -> int:
        """1, 0 or -1. By default only a rational constant has a sign."""
        known = self.rational(scalar)
        if known is None:
            raise Unsupported("a condition depends on a variable")
        return (known > 0) - (known < 0)

    def select(
        self, operator: Operator, difference: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """One of two values, by whether `difference operator 0` holds. `otherwise` may raise `Undefined`."""
        return then() if self.sign(difference) in ALLOWED_SIGNS[operator] else otherwise()

    def on_cuts(self) -> System:
        """The system in which a complex number that happens to be negative has its principal logarithm and powers."""
        return self

    def is_complex(self, scalar: Value) -> bool:
        return False

    def avoid_zero(self, scalar: Value) -> None:
        """Raises `Undefined` if the scalar is 0. It is called with what vanishes at a kink, where there is no slope."""
        if self.rational(scalar) == 0:
            raise Undefined("there is no derivative at a kink")

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        """An integral, a limit, an expectation, an optimum, an O(...) term, or a sum or product without end."""
        raise Unsupported(f"{_ANALYTIC[type(node).__name__]} cannot be evaluated where it stands")

    def matrix_function(self, function: StandIn, square: Value, copies: int = 1) -> Value:
        """A function of one scalar, applied to a block triangular matrix with `copies` equal blocks on its diagonal."""
        raise Unsupported("a function of a matrix whose entries vary")

    def total(self, terms: Sequence[Value]) -> Value:
        return reduce(self.add, terms)

    def product(self, factors: Sequence[Value]) -> Value:
        return reduce(self.multiply, factors)

    def negate(self, value: Value) -> Value:
        return self.multiply(self.number(-1), value)

    def subtract(self, left: Value, right: Value) -> Value:
        return self.add(left, self.negate(right))

    def inverse(self, value: Value) -> Value:
        return self.power(value, self.number(-1))

    def entry(self, value: Value, row: int, column: int) -> Value:
        """Counted from 0."""
        return self.entries(value)[row][column]

    def transpose(self, value: Value) -> Value:
        return self.matrix(list(zip(*self.entries(value), strict=True)))

    def conjugate(self, value: Value) -> Value:
        return self.call("conjugate", [value])

    def adjoint(self, value: Value) -> Value:
        return self.transpose(self.conjugate(value))

    def column(self, scalars: Sequence[Value]) -> Value:
        return self.matrix([[scalar] for scalar in scalars])

    def extreme(self, name: Literal["max", "min"], scalars: Sequence[Value]) -> Value:
        return reduce(lambda x, y: self.call(name, [x, y]), scalars)

    def trace(self, square: Value) -> Value:
        return self.total([self.entry(square, i, i) for i in range(self.size(square)[0])])

    def filled(self, value: int, rows: int, columns: int) -> Value:
        return self.matrix([[self.number(value)] * columns] * rows)

    def diagonal_matrix(self, scalars: Sequence[Value]) -> Value:
        zero, last = self.number(0), len(scalars) - 1
        return self.matrix([[zero] * i + [scalar] + [zero] * (last - i) for i, scalar in enumerate(scalars)])

    def identity(self, size: int) -> Value:
        return self.diagonal_matrix([self.number(1)] * size)

    def flat(self, value: Value) -> list[Value]:
        return [entry for row in self.entries(value) for entry in row]

    def repeated(self, base: Value, count: int) -> Value:
        """A natural power, by squaring."""
        result = None
        for bit in f"{count:b}":
            result = result if result is None else self.multiply(result, result)
            if bit == "1":
                result = base if result is None else self.multiply(result, base)
        return self.identity(self.size(base)[0]) if result is None else result
