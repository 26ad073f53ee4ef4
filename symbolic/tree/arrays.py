"""Vectors and matrices given by their entries, and the parts of complex ones, in terms of the table's functions."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    IMAGINARY,
    ONE,
    Call,
    Entry,
    Expr,
    Filled,
    Fold,
    Identity,
    Kind,
    Mul,
    Range,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, fresh


def index_for(*trees: Expr) -> Symbol:
    """An index whose name is free in none of the trees."""
    return fresh(Symbol("j", Kind.INTEGER), frozenset[str]().union(*map(free_names, trees)))


def unit_vector(size: Expr, position: Expr) -> Expr:
    return ONE if size == ONE else call("column", Identity(size), position)


def row(matrix: Expr, position: Expr) -> Expr:
    return build.transpose(call("column", build.transpose(matrix), position))


def side_by_side(column: Expr, index: Symbol, count: Expr) -> Expr:
    """The matrix with this column, or the row with this entry, for each value of the index from 1 to `count`."""
    return Fold("sum", Mul((column, build.transpose(unit_vector(count, index)))), index, Range(ONE, count))


def stacked(line: Expr, index: Symbol, count: Expr) -> Expr:
    """The matrix with this row, or the vector with this entry, for each value of the index from 1 to `count`."""
    return Fold("sum", Mul((unit_vector(count, index), line)), index, Range(ONE, count))


def as_stack(vector: Expr) -> tuple[Expr, Symbol, Expr] | None:
    """The entry, the index and the size of a vector that `stacked` made."""
    match vector:
        case Fold("sum", Mul((Call("column", (Identity(), place)), entry)), index, Range(_, size)):
            return (entry, index, size) if place == index and is_scalar(entry) else None
    return None


def entrywise(function: Callable[..., Expr], *arrays: Expr) -> Expr:
    """The array of the function's values at corresponding entries of the arrays.

    The arrays have one shape, but a scalar stands for an array that is filled with it.
    """
    rows, columns = next((shape(array) for array in arrays if not is_scalar(array)), (ONE, ONE))
    sample = function(*(ONE for _ in arrays))  # It shows the function's own names, which the indices must avoid.
    i = index_for(sample, *arrays)
    j = index_for(sample, i, *arrays)
    place = (ONE if rows == ONE else i, ONE if columns == ONE else j)
    value = function(*(array if is_scalar(array) else Entry(array, *place) for array in arrays))
    value = value if columns == ONE else side_by_side(value, j, columns)
    return value if rows == ONE else stacked(value, i, rows)


def total(array: Expr) -> Expr:
    """The sum of all entries."""
    rows, columns = shape(array)
    left = () if rows == ONE else (Filled(1, (ONE, rows)),)
    right = () if columns == ONE else (Filled(1, (columns, ONE)),)
    return Mul((*left, array, *right))


def largest_column_sum(matrix: Expr) -> Expr:
    """The operator norm that the 1-norm induces. That of the ∞-norm is the same of the transpose."""
    moduli = entrywise(lambda entry: call("abs", entry), matrix)
    return call("max_entry", Mul((Filled(1, (ONE, shape(matrix)[0])), moduli)))


def conjugate(value: Expr) -> Expr:
    return call("conjugate" if is_scalar(value) else "conjugate_entries", value)


def adjoint(value: Expr) -> Expr:
    """The conjugate transpose."""
    return build.transpose(conjugate(value))


def real_part(value: Expr) -> Expr:
    return call("re", value) if is_scalar(value) else Fraction(1, 2) * (value + conjugate(value))


def imaginary_part(value: Expr) -> Expr:
    return call("im", value) if is_scalar(value) else Fraction(1, 2) * IMAGINARY * (conjugate(value) - value)


def with_roots(vector: Expr, variable: Symbol) -> Expr:
    """The product of `variable` less each entry. Two vectors give the same polynomial if only their orders differ."""
    index = index_for(vector, variable)
    return Fold("product", variable - Entry(vector, index), index, Range(ONE, shape(vector)[0]))
