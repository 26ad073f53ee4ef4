r"""Arrays that are given entry by entry, in the notation of whole arrays.

The engines write the vector with the entries x_k e^{y_k} as a sum over unit vectors. A reader wants `x \odot \exp(y)`.
The trees made here are for printing only: a function of an array stands in them as an `Apply` with its name.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.simplify.terms import factors_of
from eqcheck.symbolic.tree.build import add, mul, transpose
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Add,
    Apply,
    Call,
    Entry,
    Expr,
    Filled,
    Fold,
    Identity,
    Mul,
    Pow,
    Range,
    Shape,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, map_children

ENTRYWISE_POWER = r"^{\odot}"
"""The name of an `Apply` to a base and an exponent."""
_HOLE = Symbol("@")
_OF_SQUARE_MATRICES = ("abs", "sign")
"""Any other function of a square matrix would be read as its power series."""


def with_whole_arrays(expr: Expr) -> Expr:
    """Each sum over unit vectors that has such a notation is replaced."""
    if isinstance(expr, Fold) and not is_scalar(expr):
        try:
            return _as_whole(expr)
        except Unsupported:
            pass
    return map_children(expr, with_whole_arrays)


def _as_whole(fold: Fold) -> Expr:
    """Match Σ_i c_i e_i, its transpose, Σ_i c_i e_i e_i' or Σ_i Σ_j c_ij e_i e_j'. Else raise Unsupported."""
    i, (rows, columns) = fold.variable, shape(fold)
    scalars, matrices = _parted(fold)
    match matrices:
        case [unit] if unit == _unit(fold):
            return _Entries((rows, ONE), i).whole(mul(*scalars))
        case [Transpose(unit)] if unit == _unit(fold):
            return transpose(_Entries((columns, ONE), i).whole(mul(*scalars)))
        case [unit, Transpose(other)] if unit == other == _unit(fold):
            return call("diag", _Entries((rows, ONE), i).whole(mul(*scalars)))
    inner = next((part for factor in matrices for part in (factor, transpose(factor)) if isinstance(part, Fold)), None)
    if inner is not None:
        inner_scalars, middle = _parted(inner)
        opened: dict[Expr, list[Expr]] = {inner: middle, Transpose(inner): [*map(transpose, reversed(middle))]}
        units = [part for factor in matrices for part in opened.get(factor, [factor])]
        for first, second in ((fold, inner), (inner, fold)):
            if len(units) == 2 and (units[0], transpose(units[1])) == (_unit(first), _unit(second)):
                return _Entries((rows, columns), first.variable, second.variable).whole(mul(*scalars, *inner_scalars))
    raise Unsupported("it is no array of entries")


def _parted(fold: Fold) -> tuple[list[Expr], list[Expr]]:
    """The scalar factors of a summand, and the others."""
    factors = factors_of(mul(fold.body))
    return [factor for factor in factors if is_scalar(factor)], [factor for factor in factors if not is_scalar(factor)]


def _unit(fold: Fold) -> Expr | None:
    """The unit vector at the index, if the sum runs over all its places."""
    if fold.operator != "sum" or not isinstance(fold.within, Range) or fold.within.lower != ONE:
        return None
    return call("column", Identity(fold.within.upper), fold.variable)


@dataclass(frozen=True)
class _Entries:
    """The places of an array of this shape, by the indices of its rows and, for a matrix, of its columns."""

    shape: Shape
    row: Symbol
    column: Symbol | None = None

    def _varies(self, expr: Expr) -> bool:
        return depends_on(expr, *filter(None, (self.row, self.column)))

    def whole(self, entry: Expr) -> Expr:
        """The array with this entry at each place. Raises `Unsupported`."""
        if not self._varies(entry):
            return mul(entry, Filled(1, self.shape))
        match entry:
            case Entry(array, row, column) if row == column == self.row and self.column is None:
                if not self._varies(array) and shape(array) == (self.shape[0], self.shape[0]):
                    return call("diagonal", array)
            case Entry(array, row, column) if not self._varies(array):
                return self._placed(array, row, column)
            case Add(terms):
                return add(*map(self.whole, terms))
            case Fold("sum", body, _, within) if not depends_on(within, self.row, self.column or self.row):
                return replace(entry, body=self.whole(body))
            case Mul(factors) if all(map(is_scalar, factors)):
                arrays = (self.whole(factor) for factor in factors if self._varies(factor))
                product = reduce(lambda left, right: call("hadamard", left, right), arrays)
                return mul(*(factor for factor in factors if not self._varies(factor)), product)
            case Mul(factors):
                return self._of_form(list(factors))
            case Pow(base, exponent) if not self._varies(exponent):
                return Apply(ENTRYWISE_POWER, (self.whole(base), exponent), self.shape)
            case Call(name, (*orders, arg)) if is_scalar(arg) and not any(map(self._varies, orders)):
                head = latex(Call(name, (*orders, _HOLE))).removesuffix("(@)")
                if "@" not in head and (len(set(self.shape)) > 1 or name in _OF_SQUARE_MATRICES):
                    return Apply(head, (self.whole(arg),), self.shape)
        raise Unsupported("this function of the entries has no notation")

    def _placed(self, array: Expr, row: Expr, column: Expr) -> Expr:
        """The whole array for the entry array[row, column]. A vector is repeated along the index that it lacks."""
        indices = self.row, self.column or ONE
        for value, place in ((array, (row, column)), (transpose(array), (column, row))):
            if place == indices and shape(value) == self.shape:
                return value
            if place == (indices[0], ONE) and shape(value) == (self.shape[0], ONE):
                return mul(value, Filled(1, (ONE, self.shape[1])))
            if place == (ONE, indices[1]) and shape(value) == (ONE, self.shape[1]):
                return mul(Filled(1, (self.shape[0], ONE)), value)
        raise Unsupported("the entry is not at the place of the sum")

    def _of_form(self, word: list[Expr]) -> Expr:
        """The whole array for an entry such as (A e_i)' M (B e_j), which is the entry ij of A' M B."""
        row: Expr = ONE
        column: Expr = ONE
        match word[0]:
            case Transpose(Call("column", (matrix, row))):
                word[0] = transpose(matrix)
        match word[-1]:
            case Call("column", (matrix, column)):
                word[-1] = matrix
        if any(map(self._varies, word)):
            raise Unsupported("the index stands inside a product")
        return self._placed(mul(*word), row, column)
