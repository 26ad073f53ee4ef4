"""Basis vectors and Kronecker's delta as trees, with which a matrix is built from its entries."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ONE,
    ZERO,
    Blocks,
    Branch,
    Cases,
    Expr,
    Fold,
    Kind,
    Mul,
    Number,
    Range,
    Relation,
    Shape,
    Symbol,
)
from eqcheck.symbolic.tree.walk import free_names, fresh

OWN_NAME_END = "{}"
"""An empty group marks the names that the algebra invents. No name of an author's has one."""
BASIS = r"\mathbf{e}_{#}" + OWN_NAME_END
"""The name of a basis vector that is not written out. Its index is the position of its 1."""
LONGEST_WRITTEN_OUT = 16
"""Vectors and matrices of a fixed size up to this are handled by their entries."""


def basis_vector(size: Expr, position: Expr) -> Expr:
    """The column of the identity at `position`. Only a short one can be written out; the others get a name."""
    if size == ONE:
        return ONE
    if (
        isinstance(size, Number)
        and isinstance(position, Number)
        and 1 <= position.value <= size.value <= LONGEST_WRITTEN_OUT
    ):
        return Blocks(tuple((Number(Fraction(row == position.value)),) for row in range(1, int(size.value) + 1)))
    return Symbol(BASIS, shape=(size, ONE), indices=(position,))


def delta(first: Expr, second: Expr) -> Expr:
    return Cases((Branch(ONE, (Relation("=", first, second),)), Branch(ZERO, ())))


def unit_matrix(of_shape: Shape, row: Expr, column: Expr) -> Expr:
    """The matrix with a single 1."""
    return Mul((basis_vector(of_shape[0], row), build.transpose(basis_vector(of_shape[1], column))))


def index_beside(*trees: Expr) -> Symbol:
    """An index whose name is free in none of the trees."""
    return fresh(Symbol("k" + OWN_NAME_END, Kind.INTEGER), frozenset[str]().union(*map(free_names, trees)))


def over_positions(size: Expr, term: Callable[[Expr], Expr], *beside: Expr) -> Expr:
    """The sum of a term for each position from 1 to the size."""
    if size == ONE:
        return term(ONE)
    index = index_beside(size, *beside)
    return Fold("sum", term(index), index, Range(ONE, size))


def from_entries(of_shape: Shape, entry: Callable[[Expr, Expr], Expr], *beside: Expr) -> Expr:
    """The matrix with these entries. `beside` has the trees that they are made of."""
    rows, columns = of_shape

    def row(i: Expr) -> Expr:
        return over_positions(columns, lambda j: Mul((entry(i, j), unit_matrix(of_shape, i, j))), i, *beside)

    return over_positions(rows, row, columns, *beside)
