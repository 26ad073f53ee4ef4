"""Whether a relation holds between two values of `Numbers`. What balls cannot settle raises `Uncertain`."""

from __future__ import annotations

from flint import fmpq

from eqcheck.numeric.evaluation.numbers import NUMBERS, is_exact
from eqcheck.numeric.evaluation.system import ALLOWED_SIGNS, Uncertain, Value
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import ONE, Relation
from eqcheck.symbolic.tree.shapes import shape


def surely_nonzero(value: Value) -> bool:
    # Between balls, `!=` is true only when they are disjoint.
    return any(entry != 0 for entry in NUMBERS.flat(value))


def is_zero(value: Value) -> bool:
    """Whether every entry is 0. Raises `Uncertain` where balls leave it open."""
    if surely_nonzero(value):
        return False
    if is_exact(value) or all(entry == 0 for entry in NUMBERS.flat(value)):
        return True
    raise Uncertain("two numbers may or may not be equal")


def is_symmetric(square: Value) -> bool:
    """Whether the matrix is symmetric, or Hermitian if it is complex. For balls, as far as they can tell."""
    return not surely_nonzero(square - NUMBERS.adjoint(square))


def is_definite(square: Value, strictly: bool) -> bool:
    """Whether x' A x is positive, or nonnegative, for every x but 0.

    By symmetric Gaussian elimination: the Hermitian part of A is definite just when its first pivot is positive and the
    Schur complement of that pivot is definite. A semidefinite matrix may have a zero pivot, in a row of zeros.
    """
    rows = [list(row) for row in NUMBERS.entries(NUMBERS.multiply(fmpq(1, 2), square + NUMBERS.adjoint(square)))]
    while rows:
        (pivot, *edge), *below = rows
        sign = NUMBERS.sign(NUMBERS.call("re", [pivot]))
        if sign < 0 or (sign == 0 and (strictly or not all(map(is_zero, edge)))):
            return False
        rows = [
            [x - row[0] * y / pivot for x, y in zip(row[1:], edge, strict=True)] if sign else row[1:] for row in below
        ]
    return True


def means_definiteness(relation: Relation | Claim) -> bool:
    """Whether it is an order between matrices that are square at every size. Other orders are those of each entry."""
    rows, columns = shape(relation.left)
    return relation.operator[0] in "<>" and rows == columns != ONE


def holds(relation: Relation | Claim, difference: Value) -> bool:
    """Whether the relation holds, where `difference` is the value of its left side minus its right."""
    operator = relation.operator
    if operator in ("=", "!="):
        return is_zero(difference) == (operator == "=")
    if means_definiteness(relation):
        return is_definite(difference if operator[0] == ">" else -difference, strictly=len(operator) == 1)
    return all(NUMBERS.sign(entry) in ALLOWED_SIGNS[operator] for entry in NUMBERS.flat(difference))
