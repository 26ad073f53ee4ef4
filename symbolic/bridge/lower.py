"""Trees to SymPy. Every object is built by a constructor, so no name is ever parsed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape

ASSUMPTIONS: dict[n.Kind, dict[str, bool]] = {
    n.Kind.DIMENSION: {"integer": True, "positive": True},
    n.Kind.NATURAL: {"integer": True, "nonnegative": True},
    n.Kind.INTEGER: {"integer": True},
    n.Kind.POSITIVE: {"positive": True},
    n.Kind.NONNEGATIVE: {"nonnegative": True},
    n.Kind.REAL: {"real": True},
    n.Kind.COMPLEX: {"complex": True},
}
"""What SymPy is told of a scalar of each kind, from the narrowest kind to the widest."""

CONSTANTS = {"pi": sympy.pi, "i": sympy.I, "infinity": sympy.oo}
RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}
HYPERGEOMETRIC = {"hyp1f1": (1, 1), "hyp2f1": (2, 1)}
"""SymPy has one function for them all, which takes so many upper and lower parameters as two lists."""


def to_sympy(expr: n.Expr, names: Mapping[str, str] | None = None, own: Mapping[str, Any] | None = None) -> Any:
    """The expression as a SymPy object, with `MatrixSymbol`s for matrices and `Indexed` for scalar families.

    A name in `own` becomes that object of the caller's. Any other is called by its entry in `names`, or else by its
    LaTeX. Raises `Unsupported` where SymPy has no such form.
    """
    return Lowering(names or {}, own).lower(expr)


class Lowering:
    """Translates trees to SymPy, each distinct subtree once. `to_sympy` explains the arguments."""

    def __init__(self, names: Mapping[str, str], own: Mapping[str, Any] | None = None) -> None:
        self._names, self._originals = names, own or {}
        self._done: dict[n.Expr, Any] = {}

    def lower(self, expr: n.Expr) -> Any:
        if expr not in self._done:
            self._done[expr] = self.translate(expr)
        return self._done[expr]

    def translate(self, expr: n.Expr) -> Any:
        """One node, whose children go through `lower`."""
        match expr:
            case n.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case n.Constant(name):
                return CONSTANTS[name]
            case n.Symbol():
                return self.symbol(expr)
            case n.Add(terms):
                first, *others = map(self.lower, terms)
                return sympy.Add(first, *others) if is_scalar(expr) else sum(others, first)
            case n.Mul(factors):
                return self._product(factors)
            case n.Pow(base, exponent):
                return self.lower(base) ** self.lower(exponent)
            case n.Call(name, args):
                return self._call(name, args)
            case n.Apply(name, args, n.SCALAR, order):
                return self._apply(name, [self.lower(arg) for arg in args], order)
            case n.Cases(branches):
                return sympy.Piecewise(
                    *((self.lower(b.value), sympy.And(*map(self.relation, b.conditions))) for b in branches)
                )
            case n.Identity() | n.Filled() | n.Transpose() | n.Blocks() | n.Entry():
                return self._matrix(expr)
            case _:
                return self._calculus(expr)

    def relation(self, relation: n.Relation) -> Any:
        return RELATIONS[relation.operator](self.lower(relation.left), self.lower(relation.right))

    def symbol(self, symbol: n.Symbol) -> Any:
        """The caller's object for the name, or else a new symbol with the assumptions of its kind."""
        name = self._names.get(symbol.name, symbol.name)
        indices = [self.lower(index) for index in symbol.indices]
        if (original := self._originals.get(symbol.name)) is not None:
            if isinstance(original, sympy.MatrixSymbol) and is_scalar(symbol):
                return original[0, 0]
            return original[tuple(indices)] if indices else original
        if not is_scalar(symbol):
            size = self._size(symbol)
            if not indices:
                return sympy.MatrixSymbol(name, *size)
            # A MatrixSymbol takes no index, so a family of matrices is one array, read by entries.
            row, column = sympy.Dummy("r", integer=True), sympy.Dummy("c", integer=True)
            place = (row,) if size[1] == 1 else (row, column)
            return sympy.FunctionMatrix(*size, sympy.Lambda((row, column), sympy.IndexedBase(name)[*indices, *place]))
        assumptions = ASSUMPTIONS.get(symbol.kind, ASSUMPTIONS[n.Kind.REAL])
        return sympy.IndexedBase(name, **assumptions)[tuple(indices)] if indices else sympy.Symbol(name, **assumptions)

    def _size(self, expr: n.Expr) -> tuple[Any, ...]:
        return tuple(map(self.lower, shape(expr)))

    def _as_matrix(self, expr: n.Expr) -> Any:
        return sympy.ImmutableMatrix([[self.lower(expr)]]) if is_scalar(expr) else self.lower(expr)

    def _product(self, factors: tuple[n.Expr, ...]) -> Any:
        """SymPy has no 1 x 1 matrix that acts as a scalar, so such a product becomes its trace."""
        scalar = sympy.Mul(*(self.lower(factor) for factor in factors if is_scalar(factor)))
        matrices = [self.lower(factor) for factor in factors if not is_scalar(factor)]
        if not matrices:
            return scalar
        product = sympy.MatMul(*matrices) if len(matrices) > 1 else matrices[0]
        return scalar * (sympy.Trace(product) if is_scalar(n.Mul(factors)) else product)

    def _call(self, name: str, args: tuple[n.Expr, ...]) -> Any:
        """A function of the table: by its definition if it has one, and otherwise by SymPy's name for it."""
        row = FUNCTIONS[name]
        if row.definition is not None:
            return self.lower(row.definition(*args))
        if row.takes != "scalars":
            if row.sympy is None:
                raise Unsupported(f"SymPy has no form for {name} of a matrix of any size")
            result = getattr(sympy, row.sympy)(*map(self._as_matrix, args))
            return result.doit() if all(map(is_scalar, args)) else result
        return self.function(name, [self.lower(arg) for arg in args])

    def function(self, name: str, values: Sequence[Any]) -> Any:
        """A function of scalars at SymPy's values. One that SymPy lacks becomes an undefined function."""
        row = FUNCTIONS[name]
        if name in HYPERGEOMETRIC:
            upper = HYPERGEOMETRIC[name][0]
            return sympy.hyper(values[:upper], values[upper:-1], values[-1])
        function: Callable[..., Any] = getattr(sympy, row.sympy) if row.sympy else sympy.Function(name)
        return function(*values)

    def _apply(self, name: str, args: list[Any], order: int) -> Any:
        """An undefined function, or its derivative of this order, at the arguments."""
        function = self._originals.get(name) or sympy.Function(self._names.get(name, name))
        if not order:
            return function(*args)
        variable = sympy.Dummy("t", real=True)
        return function(variable).diff(variable, order).subs(variable, args[0])

    def _matrix(self, expr: n.Identity | n.Filled | n.Transpose | n.Blocks | n.Entry) -> Any:
        """A special matrix, a transpose, blocks or an entry. What is 1 x 1 becomes a scalar."""
        match expr:
            case n.Identity():
                return sympy.S.One if is_scalar(expr) else sympy.Identity(self._size(expr)[0])
            case n.Filled(value):
                filled = sympy.OneMatrix if value else sympy.ZeroMatrix
                return sympy.Integer(value) if is_scalar(expr) else filled(*self._size(expr))
            case n.Transpose(arg):
                return self.lower(arg) if is_scalar(arg) else self.lower(arg).T
            case n.Entry(arg, row, column):
                return self._as_matrix(arg)[self.lower(row) - 1, self.lower(column) - 1]
            case n.Blocks(rows):
                if is_scalar(expr):
                    return self.lower(rows[0][0])
                if all(is_scalar(block) for blocks in rows for block in blocks):
                    return sympy.ImmutableMatrix([[self.lower(block) for block in blocks] for blocks in rows])
                return sympy.BlockMatrix([[self._as_matrix(block) for block in blocks] for blocks in rows])

    def _calculus(self, expr: n.Expr) -> Any:
        """A node that binds a variable, as SymPy's unevaluated form of it. Most must be scalar."""
        match expr:
            case n.Fold(operator, body, variable, n.Range(lower, upper)):
                fold = sympy.Sum if operator == "sum" else sympy.Product
                limits = (self.lower(variable), self.lower(lower), self.lower(upper))
                if is_scalar(body):
                    return fold(self.lower(body), limits)
                if operator == "sum":
                    # SymPy takes a Sum of matrices for a scalar, so the entries are summed.
                    row, column = sympy.Dummy("r", integer=True), sympy.Dummy("c", integer=True)
                    entry = sympy.Lambda((row, column), fold(self.lower(body)[row, column], limits))
                    return sympy.FunctionMatrix(*self._size(body), entry)
            case n.Integral(body, variable, n.Range(lower, upper)) if is_scalar(body) and is_scalar(variable):
                return sympy.Integral(self.lower(body), (self.lower(variable), self.lower(lower), self.lower(upper)))
            case n.Derivative(body, n.Symbol() as variable) if is_scalar(body) and is_scalar(variable):
                return sympy.Derivative(self.lower(body), self.lower(variable))
            case n.At(body, variable, value) if is_scalar(body) and is_scalar(variable):
                return sympy.Subs(self.lower(body), self.lower(variable), self.lower(value))
            case n.Limit(body, variable, point, side) if is_scalar(body):
                direction = {1: "+", -1: "-", 0: "+-"}[side]
                return sympy.Limit(self.lower(body), self.lower(variable), self.lower(point), direction)
        raise Unsupported(f"SymPy has no form for this {type(expr).__name__.lower()}")
