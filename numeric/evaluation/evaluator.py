"""The one walk from a tree to its value, in any number system."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpq

from eqcheck.numeric.evaluation.duals import Duals
from eqcheck.numeric.evaluation.formulas import as_function
from eqcheck.numeric.evaluation.system import System, Undefined, Value
from eqcheck.numeric.point import Datum, Family, Key, Pattern, Patterns, Point, StandIn, index_datum
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import INFINITY, Expr, Kind, Range, Shape, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, free_names, has_complex_parts

MOST_TERMS = 200_000
"""Of one sum or product, and members of one family."""
MOST_NESTED_TERMS = 5_000_000
MOST_ENTRIES = 250_000
"""Of one matrix."""
_COST_OF_A_MULTIPLICATION = 0.05
"""In microseconds: of two entries, within a product of matrices."""
_COST_OF_A_SPECTRUM = 4
"""For each of the n^3 steps of an eigenvalue problem."""


class Evaluator:
    """The values of expressions where the names have the given values. Each distinct subtree is evaluated once.

    `bindings` holds the system's own values; a family is a dict of them by `Key`. Names that it lacks are looked
    up in the scope that this one was made from, and at last in the point.
    """

    __slots__ = ("_known", "_outer", "bindings", "deadline", "point", "repeats", "system")

    def __init__(self, system: System, point: Point, deadline: Deadline = NEVER) -> None:
        self.system = system
        self.point = point
        self.deadline = deadline
        self.bindings: dict[str, Any] = {}
        self.repeats = 1
        """The product of the lengths of the sums around this scope."""
        self._outer: Evaluator | None = None
        self._known: dict[Expr, Value] = {}

    def bind(self, bindings: dict[str, Any], system: System | None = None) -> Evaluator:
        """An inner scope. Another `system` must take this one's values as its constants."""
        inner = Evaluator.__new__(Evaluator)
        inner.system, inner.point, inner.deadline = system or self.system, self.point, self.deadline
        inner.bindings, inner._outer, inner._known, inner.repeats = bindings, self, {}, self.repeats
        return inner

    def value(self, node: Expr) -> Value:
        """The node's value. Raises `Undefined` where there is none, and `Unsupported` past a limit.

        A subtree that uses none of this scope's own names is left to the outer scope, so that what is constant in a sum
        is computed once.
        """
        value = self._known.get(node)
        if value is None:
            if self._outer is not None and free_names(node).isdisjoint(self.bindings):
                return self._outer.value(node)
            value = self._known[node] = _RULES[type(node)](self, node)
        return value

    def lookup(self, name: str) -> Any:
        """The name's innermost binding: a value, a family's dict of them, a set of patterns or a stand-in."""
        scope = self
        while name not in scope.bindings:
            if scope._outer is None:
                if name not in self.point.values:
                    raise Unsupported(f"{name.replace('#', '.')} has no value")
                scope.bindings[name] = scope.lift(self.point.values[name])
            else:
                scope = scope._outer
        return scope.bindings[name]

    def lift(self, datum: Datum) -> Any:
        """An exact datum of a point, in this scope's number system."""
        if type(datum) is Fraction:
            return self.system.number(datum)
        if isinstance(datum, tuple):
            return self.system.matrix([[self.lift(entry) for entry in row] for row in datum])
        if isinstance(datum, Family):
            return {key: self.lift(member) for key, member in datum.members.items()}
        return datum if isinstance(datum, Patterns | StandIn | Fraction) else self.value(datum)

    def whole(self, node: Expr) -> int:
        """The value of a size, an index or a limit of a sum, which must be a known integer."""
        value = node.value if type(node) is nodes.Number else self.system.rational(self.value(node))
        if value is None:
            raise Unsupported("a size, an index or the limit of a sum is not a known whole number")
        if value.denominator != 1:
            raise Undefined("a size, an index or the limit of a sum is not whole")
        return value.numerator

    def size(self, of_shape: Shape) -> tuple[int, int]:
        rows, columns = self.whole(of_shape[0]), self.whole(of_shape[1])
        if rows < 1 or columns < 1:
            raise Undefined("a matrix has no entries")
        if rows * columns > MOST_ENTRIES:
            raise Unsupported(f"a matrix has more than {MOST_ENTRIES:,} entries")
        return rows, columns

    def pattern(self, node: Expr) -> Pattern:
        return tuple(int(self.system.rational(bit) == 1) for bit in self.system.flat(self.value(node)))

    def key(self, indices: Iterable[Expr]) -> Key:
        """The values of a family member's indices."""
        return tuple(
            self.pattern(index) if isinstance(index, Symbol) and index.kind is Kind.PATTERN else self.whole(index)
            for index in indices
        )

    def members(self, within: Range | Symbol) -> Sequence[int | Pattern]:
        """The whole numbers of a finite range, or the patterns of a set."""
        if isinstance(within, Symbol):
            patterns: Patterns = self.lookup(within.name)
            return patterns.members
        lower, upper = self.whole(within.lower), self.whole(within.upper)
        if upper - lower >= MOST_TERMS:
            raise Unsupported(f"a sum, product or family has more than {MOST_TERMS:,} terms")
        if (upper - lower) * self.repeats >= MOST_NESTED_TERMS:
            raise Unsupported(f"nested sums or products have more than {MOST_NESTED_TERMS:,} terms")
        return range(lower, upper + 1)

    def over(self, index: Symbol, within: Range | Symbol) -> Iterator[tuple[int | Pattern, Evaluator]]:
        """Each value of an index, with the scope in which it has it."""
        members = self.members(within)
        for member in members:
            self.deadline.check(15)
            inner = self.bind(
                {index.name: self.system.number(member) if isinstance(member, int) else self.lift(index_datum(member))}
            )
            inner.repeats *= len(members)
            yield member, inner

    def each(self, family: Sequence[Variable]) -> Iterator[tuple[Key, Evaluator]]:
        """Every value of a family's indices, with the scope in which they have it."""
        if not family:
            yield (), self
            return
        first = family[0]
        if first.within is None or is_endless(first.within):
            raise Unsupported(f"the index {first.symbol.name} has no finite range")
        for member, inner in self.over(first.symbol, first.within):
            for later, scope in inner.each(family[1:]):
                yield (member, *later), scope

    def assign(self, symbol: Symbol, value: Value, system: System | None = None) -> Evaluator:
        """An inner scope in which a symbol, or one member of a family, has another value."""
        if symbol.indices:
            value = {**self.lookup(symbol.name), self.key(symbol.indices): value}
        return self.bind({symbol.name: value}, system)


def infinite_sign(end: Expr) -> int:
    """1 or -1 for an end written as plus or minus infinity, and otherwise 0."""
    match end:
        case nodes.Mul((nodes.Number(factor), rest)):
            return infinite_sign(rest) * (1 if factor > 0 else -1)
        case _:
            return int(end == INFINITY)


def is_endless(within: Range | Symbol) -> bool:
    return isinstance(within, Range) and bool(infinite_sign(within.lower) or infinite_sign(within.upper))


def _symbol(scope: Evaluator, node: Symbol) -> Value:
    given = scope.lookup(node.name)
    if not node.indices:
        return given
    member = given.get(scope.key(node.indices))
    if member is None:
        raise Undefined("an index is outside its family's range")
    return member


def _selection(scope: Evaluator, node: nodes.Selection) -> Value:
    """The rows of the identity that the pattern marks as observed."""
    pattern, system = scope.pattern(node.pattern), scope.system
    rows = system.entries(system.identity(len(pattern)))
    return system.matrix([row for row, bit in zip(rows, pattern, strict=True) if bit])


def _product(scope: Evaluator, node: nodes.Mul) -> Value:
    scope.deadline.check(30)
    if not is_scalar(node):
        scope.size(shape(node))  # Two long vectors can make a matrix past the limit.
    return scope.system.product([scope.value(factor) for factor in node.factors])


def _call(scope: Evaluator, node: nodes.Call) -> Value:
    """A function of the table, by the first column that it has: `definition`, `lifts` or `matrix`.

    The number system computes those that have none of the three.
    """
    scope.deadline.check(20)
    row = FUNCTIONS[node.name]
    if row.definition is not None:
        return scope.value(row.definition(*node.args))
    args = [scope.value(arg) for arg in node.args]
    if row.matrix is None and row.takes != "scalars":
        rows, columns = scope.system.size(args[0])
        scope.deadline.check(_COST_OF_A_SPECTRUM * rows * columns * min(rows, columns))
    if row.lifts is not None:
        return scope.system.matrix_function(as_function(row.lifts), *args)
    if row.matrix is None:
        system = scope.system.on_cuts() if node.name == "log" and is_complex_valued(node) else scope.system
        return system.call(node.name, args)
    if not is_scalar(node):
        scope.size(shape(node))
    return row.matrix(scope.system, *args)


def _power(scope: Evaluator, node: nodes.Pow) -> Value:
    """A base that is written as a complex number has its principal power, even where it happens to be negative."""
    base, exponent = scope.value(node.base), scope.value(node.exponent)
    if not is_scalar(node) and isinstance(exponent, fmpq):
        squarings = exponent.height_bits() - 1
        scope.deadline.check(_COST_OF_A_MULTIPLICATION * squarings * scope.system.size(base)[0] ** 3)
    try:
        return scope.system.power(base, exponent)
    except Undefined:
        if not is_complex_valued(node.base):
            raise
    return scope.system.on_cuts().power(base, exponent)


def is_complex_valued(node: nodes.Node) -> bool:
    """Whether it is written as a complex number, and not as a real part or a modulus of one."""
    if not has_complex_parts(node):
        return False
    if isinstance(node, nodes.Call) and (node.name in ("re", "im") or FUNCTIONS[node.name].sign == "nonnegative"):
        return False
    return isinstance(node, Symbol | nodes.Constant) or any(map(is_complex_valued, children(node)))


def _apply(scope: Evaluator, node: nodes.Apply) -> Value:
    """An unknown function, or a derivative of it, by the stand-in that the point has for it."""
    stand_in = scope.lookup(node.name)
    if not isinstance(stand_in, StandIn):
        raise Unsupported(f"{node.name} is used as a function, but has a value")
    args = [entry for arg in node.args for entry in scope.system.flat(scope.value(arg))]
    body = stand_in.body
    for _ in range(node.order):
        body = nodes.Derivative(body, stand_in.parameters[0])
    if is_lifted(node) and len(stand_in.parameters) == 1 and is_scalar(body):
        return scope.system.matrix_function(StandIn(stand_in.parameters, body), scope.value(node.args[0]))
    fits = len(args) == len(stand_in.parameters) and scope.size(node.shape) == scope.size(shape(body))
    if not fits or (node.order and len(args) > 1):
        raise Unsupported(f"the unknown function {node.name} is used with arguments or values of different sizes")
    return scope.bind({name.name: arg for name, arg in zip(stand_in.parameters, args, strict=True)}).value(body)


def is_lifted(use: nodes.Apply) -> bool:
    """Whether it takes a square matrix to another, as a function of scalars does through its power series."""
    return len(use.args) == 1 and shape(use.args[0]) == use.shape and use.shape[0] == use.shape[1] != nodes.ONE


def _blocks(scope: Evaluator, node: nodes.Blocks) -> Value:
    rows: list[list[Value]] = []
    for blocks in node.rows:
        grids = [scope.system.entries(scope.value(block)) for block in blocks]
        rows.extend([entry for part in parts for entry in part] for parts in zip(*grids, strict=True))
    return scope.system.matrix(rows)


def _place(scope: Evaluator, node: nodes.Entry, of: Value) -> tuple[int, int]:
    """The row and the column of an entry, counted from 0."""
    (rows, columns), row, column = scope.system.size(of), scope.whole(node.row), scope.whole(node.column)
    if not (1 <= row <= rows and 1 <= column <= columns):
        raise Undefined("an index is outside its matrix")
    return row - 1, column - 1


def _entry(scope: Evaluator, node: nodes.Entry) -> Value:
    whole = scope.value(node.arg)
    return scope.system.entry(whole, *_place(scope, node, whole))


def _fold(scope: Evaluator, node: nodes.Fold) -> Value:
    """A sum or a product, term by term. An empty sum is zero, and an empty product the identity."""
    system = scope.system
    if is_endless(node.within):
        return system.analytic(node, scope)
    terms = [inner.value(node.body) for _, inner in scope.over(node.variable, node.within)]
    if terms:
        return system.total(terms) if node.operator == "sum" else system.product(terms)
    rows, columns = scope.size(shape(node))
    return system.filled(0, rows, columns) if node.operator == "sum" else system.identity(rows)


def _cases(scope: Evaluator, node: nodes.Cases) -> Value:
    """The value of the first branch whose conditions all hold.

    Each test goes through `System.select`, so that a system which cannot decide it may keep both outcomes.
    """

    def decide(branch: int, condition: int) -> Value:
        """The value, given that the earlier branches fail, and the earlier conditions of this one hold."""
        if branch == len(node.branches):
            raise Undefined("none of the cases applies")
        chosen = node.branches[branch]
        if condition == len(chosen.conditions):
            return scope.value(chosen.value)
        test = chosen.conditions[condition]
        difference = scope.system.subtract(scope.value(test.left), scope.value(test.right))
        then, otherwise = partial(decide, branch, condition + 1), partial(decide, branch + 1, 0)
        return scope.system.select(test.operator, difference, then, otherwise)

    return decide(0, 0)


def _derivative(scope: Evaluator, node: nodes.Derivative) -> Value:
    """By dual numbers, with one evaluation of the body for each entry of the variable.

    The derivative of a scalar has the variable's shape. That of a vector by a vector is the Jacobian, with a column for
    each entry of the variable.
    """
    system, by = scope.system, node.variable
    symbol = by.arg if isinstance(by, nodes.Entry) else by
    if not isinstance(symbol, Symbol):
        raise Unsupported("a derivative by something other than a name or an entry")
    at = scope.value(symbol)
    rows, columns = system.size(at)

    def slope(place: tuple[int, int]) -> Value:
        scope.deadline.check(15)
        duals = Duals(scope)
        unit = [[system.number(int((i, j) == place)) for j in range(columns)] for i in range(rows)]
        return duals.slope(scope.assign(symbol, duals.varying(at, system.matrix(unit)), duals).value(node.body))

    if isinstance(by, nodes.Entry):
        return slope(_place(scope, by, at))
    if is_scalar(by):
        return slope((0, 0))
    slopes = [[slope((i, j)) for j in range(columns)] for i in range(rows)]
    if is_scalar(node.body):
        return system.matrix(slopes)
    return system.transpose(system.matrix([system.flat(row[0]) for row in slopes]))


def _analytic(scope: Evaluator, node: Expr) -> Value:
    return scope.system.analytic(node, scope)


def _of_an_unknown_law(scope: Evaluator, node: Expr) -> Value:
    raise Unsupported("a density or a mean of an unknown law has no value at a point")


_RULES: Mapping[type, Callable[[Evaluator, Any], Value]] = {
    nodes.Number: lambda scope, node: scope.system.number(node.value),
    nodes.Constant: lambda scope, node: scope.system.constant(node.name),
    nodes.Symbol: _symbol,
    nodes.Identity: lambda scope, node: scope.system.identity(scope.size((node.size, node.size))[0]),
    nodes.Filled: lambda scope, node: scope.system.filled(node.value, *scope.size(node.shape)),
    nodes.Selection: _selection,
    nodes.Add: lambda scope, node: scope.system.total([scope.value(term) for term in node.terms]),
    nodes.Mul: _product,
    nodes.Pow: _power,
    nodes.Transpose: lambda scope, node: scope.system.transpose(scope.value(node.arg)),
    nodes.Call: _call,
    nodes.Apply: _apply,
    nodes.Blocks: _blocks,
    nodes.Entry: _entry,
    nodes.Fold: _fold,
    nodes.Cases: _cases,
    nodes.Derivative: _derivative,
    nodes.At: lambda scope, node: scope.assign(node.variable, scope.value(node.value)).value(node.body),
    nodes.Integral: _analytic,
    nodes.Limit: _analytic,
    nodes.Expectation: _analytic,
    nodes.Optimum: _analytic,
    nodes.BigO: _analytic,
    nodes.Density: _of_an_unknown_law,
    nodes.Mean: _of_an_unknown_law,
    nodes.Total: _of_an_unknown_law,
}
