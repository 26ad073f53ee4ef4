"""The powers to which some variables stand in a polynomial, as it is written."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.build import is_zero, whole_number
from eqcheck.symbolic.tree.nodes import (
    Add,
    At,
    Blocks,
    Call,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Fold,
    Mul,
    Pow,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names


class Degrees(NamedTuple):
    """Bounds on the total degree of each term. Terms that cancel still count."""

    lowest: int
    highest: int


def degrees(expr: Expr, names: Collection[str]) -> Degrees | None:
    """The lowest and highest degree of an unfolded tree in the names: (1, 2) for `x + x^2`.

    None unless it is a polynomial in them, where a scalar monomial may have negative powers too.
    """
    if free_names(expr).isdisjoint(names):
        return Degrees(0, 0)
    match expr:
        case Symbol(name) if name in names:
            return Degrees(1, 1)
        case Add(terms):
            return _of_sum([degrees(term, names) for term in terms if not is_zero(term)])
        case Blocks(rows):
            return _of_sum([degrees(cell, names) for row in rows for cell in row])
        case Mul(factors):
            return _of_product([degrees(factor, names) for factor in factors])
        case Call(name, args) if FUNCTIONS[name].linear:
            return _of_product([degrees(arg, names) for arg in args])
        case Transpose(inner) | Entry(inner) | Fold("sum", inner) | Expectation(inner):
            return degrees(inner, names)
        case At(inner, variable, value) if variable.name not in names and free_names(value).isdisjoint(names):
            return degrees(inner, names)
        case Derivative(inner, variable) if free_names(variable).isdisjoint(names):
            return degrees(inner, names)
        case Pow(base, exponent) if (power := whole_number(exponent)) is not None and (of_base := degrees(base, names)):
            if power >= 0 or (of_base.lowest == of_base.highest and is_scalar(base)):
                return Degrees(of_base.lowest * power, of_base.highest * power)
    return None


def _of_sum(parts: list[Degrees | None]) -> Degrees | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return Degrees(min(part.lowest for part in known), max(part.highest for part in known))


def _of_product(parts: list[Degrees | None]) -> Degrees | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return Degrees(sum(part.lowest for part in known), sum(part.highest for part in known))
