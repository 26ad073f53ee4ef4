"""The nodes. Each is frozen and never simplifies itself; equal terms are equal wherever they stand.

There is no node for a difference, a quotient, a root or an inverse: `a - b` is `a + (-1) b`, and the others are powers.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any, Literal, TypeAlias, cast

from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.tree.kinds import DISCRETE as DISCRETE
from eqcheck.symbolic.tree.kinds import SQUARE as SQUARE
from eqcheck.symbolic.tree.kinds import SYMMETRIC as SYMMETRIC
from eqcheck.symbolic.tree.kinds import Kind as Kind


def compared_fields(node: Node) -> tuple[str, ...]:
    """The names of the fields that make a node what it is. Its span, for one, is not among them."""
    if (names := _COMPARED.get(type(node))) is None:
        names = _COMPARED[type(node)] = tuple(item.name for item in fields(node) if item.compare)
    return names


_COMPARED: dict[type, tuple[str, ...]] = {}


@dataclass(frozen=True, eq=False)
class Node:
    """The base of all nodes. The arithmetic operators only build nodes; `build` also tidies them."""

    span: Span | None = field(default=None, compare=False, kw_only=True, repr=False)

    # Definitions make trees share subtrees, so the hash is kept instead of recomputed down every path.
    def __hash__(self) -> int:
        known = self.__dict__
        kept: int | None = known.get("_hash")
        if kept is None:
            known["_values"] = values = tuple([known[name] for name in compared_fields(self)])
            known["_hash"] = kept = hash((type(self).__name__, values))
        return kept

    def __eq__(self, other: object) -> bool:
        if self is other or type(other) is not type(self):
            return self is other
        return hash(self) == hash(other) and self.__dict__["_values"] == other.__dict__["_values"]

    def __getstate__(self) -> dict[str, Any]:
        # A string's hash differs from one process to the next, so nothing cached may travel.
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __add__(self, other: Operand) -> Expr:
        return Add((cast("Expr", self), as_expr(other)))

    def __radd__(self, other: Operand) -> Expr:
        return Add((as_expr(other), cast("Expr", self)))

    def __neg__(self) -> Expr:
        return Mul((MINUS_ONE, cast("Expr", self)))

    def __sub__(self, other: Operand) -> Expr:
        return self + -as_expr(other)

    def __rsub__(self, other: Operand) -> Expr:
        return as_expr(other) + -self

    def __mul__(self, other: Operand) -> Expr:
        return Mul((cast("Expr", self), as_expr(other)))

    def __rmul__(self, other: Operand) -> Expr:
        return Mul((as_expr(other), cast("Expr", self)))

    def __truediv__(self, other: Operand) -> Expr:
        return self * as_expr(other) ** -1

    def __rtruediv__(self, other: Operand) -> Expr:
        return as_expr(other) * self**-1

    def __pow__(self, exponent: Operand) -> Expr:
        return Pow(cast("Expr", self), as_expr(exponent))


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: Fraction
    places: int | None = field(default=None, compare=False, repr=False)
    """How many decimals the author wrote, for numbers that may be rounded."""


@dataclass(frozen=True, eq=False)
class Constant(Node):
    name: Literal["pi", "i", "infinity"]


ZERO, ONE, TWO, MINUS_ONE, HALF = (Number(Fraction(text)) for text in ("0", "1", "2", "-1", "1/2"))
PI, IMAGINARY, INFINITY = Constant("pi"), Constant("i"), Constant("infinity")

Shape: TypeAlias = "tuple[Expr, Expr]"
"""Rows and columns. A vector is a column, and a 1 x 1 matrix is a scalar."""
SCALAR: Shape = (ONE, ONE)


@dataclass(frozen=True, eq=False)
class Symbol(Node):
    """A name, or one member of a family. `name` is canonical LaTeX with `#` for each index: `y_{#,#}`."""

    name: str
    kind: Kind = Kind.REAL
    shape: Shape = SCALAR
    indices: tuple[Expr, ...] = ()


@dataclass(frozen=True, eq=False)
class Identity(Node):
    size: Expr


@dataclass(frozen=True, eq=False)
class Filled(Node):
    """A vector or matrix of zeros, or of ones."""

    value: Literal[0, 1]
    shape: Shape


@dataclass(frozen=True, eq=False)
class Selection(Node):
    """The |d| x p matrix of the identity's rows at the ones of the pattern d. It reduces, and its transpose expands."""

    pattern: Symbol


@dataclass(frozen=True, eq=False)
class Add(Node):
    terms: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Mul(Node):
    """Scalar factors commute; the others, in order, can be multiplied. A 1 x 1 product may be a factor of its own."""

    factors: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Pow(Node):
    """A power of a scalar or a square matrix. A matrix's fractional power is the positive definite one."""

    base: Expr
    exponent: Expr


@dataclass(frozen=True, eq=False)
class Transpose(Node):
    arg: Expr


@dataclass(frozen=True, eq=False)
class Call(Node):
    """A function from the table in `eqcheck.symbolic.functions`."""

    name: str
    args: tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Apply(Node):
    """An author's function, or its `order`-th derivative. One that is never defined is any smooth function."""

    name: str
    args: tuple[Expr, ...]
    shape: Shape = SCALAR
    order: int = 0
    traits: frozenset[str] = field(default=frozenset(), compare=False)
    """Those of convex, concave, increasing, decreasing and analytic that are declared of the function itself."""


@dataclass(frozen=True, eq=False)
class Blocks(Node):
    """A matrix written out, by entries or by blocks."""

    rows: tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True, eq=False)
class Entry(Node):
    """Counted from 1. A vector's entries have column 1."""

    arg: Expr
    row: Expr
    column: Expr = ONE


@dataclass(frozen=True, eq=False)
class Range(Node):
    """For whole numbers both ends belong to it, and for reals neither does. Either may be infinite."""

    lower: Expr
    upper: Expr


@dataclass(frozen=True, eq=False)
class Fold(Node):
    """A sum or a product, over a range or a set of patterns. An empty one is 0, or 1."""

    operator: Literal["sum", "product"]
    body: Expr
    variable: Symbol
    within: Range | Symbol


Operator: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">=", "approx", "propto"]
MIRRORED: dict[Operator, Operator] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""The operator after the two sides are swapped."""
OPPOSITE: dict[Operator, Operator] = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
"""The operator that holds between scalars where this one fails."""


@dataclass(frozen=True, eq=False)
class Relation(Node):
    operator: Operator
    left: Expr
    right: Expr


@dataclass(frozen=True, eq=False)
class Branch(Node):
    """It applies where all its conditions hold, so one without conditions is "otherwise"."""

    value: Expr
    conditions: tuple[Relation, ...]


@dataclass(frozen=True, eq=False)
class Cases(Node):
    """The value of the first branch that applies; undefined where none does."""

    branches: tuple[Branch, ...]


@dataclass(frozen=True, eq=False)
class Derivative(Node):
    """By a symbol, a member of a family or an entry, whose entries all vary freely even if it is symmetric.

    A scalar's gradient has the shape of the variable, and a vector's derivative by a vector has a row for each output.
    """

    body: Expr
    variable: Expr


@dataclass(frozen=True, eq=False)
class At(Node):
    """The body with `value` put for `variable`, after the derivatives in it have been taken."""

    body: Expr
    variable: Symbol
    value: Expr


@dataclass(frozen=True, eq=False)
class Integral(Node):
    """From one end of `within` to the other, or without it over all values of the variable's kind."""

    body: Expr
    variable: Symbol
    within: Range | None = None


@dataclass(frozen=True, eq=False)
class Limit(Node):
    """`side` is 1 from above, -1 from below, and 0 from wherever the body is defined."""

    body: Expr
    variable: Symbol
    point: Expr
    side: Literal[-1, 0, 1] = 0


@dataclass(frozen=True, eq=False)
class Expectation(Node):
    """The mean over the named random variables and families, whose laws stand in the problem's `Givens`."""

    body: Expr
    variables: tuple[Symbol, ...]


@dataclass(frozen=True, eq=False)
class Run(Node):
    """The members `x_{a:b}` of a family: `body` at each value of `variable`."""

    body: Symbol
    variable: Symbol
    within: Range


@dataclass(frozen=True, eq=False)
class Event(Node):
    """An intersection, a union or a complement. A name among its parts is an event too."""

    operator: Literal["and", "or", "not"]
    parts: tuple[Symbol | Run | Relation | Event, ...]


Argument: TypeAlias = Symbol | Run | Relation | Event
"""What a density is of, or is given. A name stands both for a random variable and for its value, as in `p(x)`."""


@dataclass(frozen=True, eq=False)
class Density(Node):
    """A density, a mass or a probability under the joint law `law`, which may vary with `parameters`."""

    law: str
    of: tuple[Argument, ...]
    given: tuple[Argument, ...] = ()
    parameters: tuple[Expr, ...] = ()
    is_open: bool = False
    """It was written without a bracket, as in `E_q`: the rest of the claim tells its variables and conditions."""


@dataclass(frozen=True, eq=False)
class Mean(Node):
    """The mean under a measure. One that is of nothing is of whatever is random in the body."""

    body: Expr
    measure: Density


@dataclass(frozen=True, eq=False)
class Total(Node):
    """The sum or the integral over all values of a random variable, whatever they are."""

    body: Expr
    variable: Symbol | Run
    is_sum: bool


@dataclass(frozen=True, eq=False)
class Optimum(Node):
    """The best value over all values of the variables' kinds or, for `argument`, the variables there, stacked.

    A body that is a single case is optimised under its conditions.
    """

    goal: Literal["max", "min"]
    body: Expr
    variables: tuple[Symbol, ...]
    argument: bool
    attained: bool = True
    """False for a supremum or an infimum."""


@dataclass(frozen=True, eq=False)
class BigO(Node):
    """Terms of order `variable ** power` or higher, as the variable goes to 0."""

    variable: Symbol
    power: int
    shape: Shape = SCALAR


Expr: TypeAlias = (
    Number
    | Constant
    | Symbol
    | Identity
    | Filled
    | Selection
    | Add
    | Mul
    | Pow
    | Transpose
    | Call
    | Apply
    | Blocks
    | Entry
    | Fold
    | Cases
    | Derivative
    | At
    | Integral
    | Limit
    | Expectation
    | Density
    | Mean
    | Total
    | Optimum
    | BigO
)
Operand: TypeAlias = Expr | int | Fraction


def as_expr(value: Operand) -> Expr:
    return Number(Fraction(value)) if isinstance(value, int | Fraction) else value


def call(name: str, *args: Operand) -> Call:
    return Call(name, tuple(map(as_expr, args)))
