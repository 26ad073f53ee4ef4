"""Undoing the outermost operation of one side of an equation."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.build import add, determinant, div, mul, neg, power, sub, transpose, whole_number, zeros
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    HALF,
    INFINITY,
    ONE,
    PI,
    ZERO,
    Add,
    Call,
    Expr,
    Kind,
    Mul,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_QUARTER_TURNS = Range(mul(-HALF, PI), mul(HALF, PI))
_PRINCIPAL = {"sin": _QUARTER_TURNS, "tan": _QUARTER_TURNS, "cos": Range(ZERO, PI), "cosh": Range(ZERO, INFINITY)}
"""Where the inverse of each takes its values."""


class Preimage(NamedTuple):
    value: Expr
    needs: tuple[Relation, ...] = ()
    """It is a solution where these hold. A `!=` may also leave out a case that every value solves, as in 0 x = 0."""
    sign: int = 0
    """Where there is one on each side of 0, which this is."""


class Inversion(NamedTuple):
    """f(inner) = goal, as inner = one of the preimages."""

    inner: Expr
    preimages: tuple[Preimage, ...]
    within: Range | None = None
    """Outside this range of `inner` there may be more of them."""


def inverted(side: Expr, goal: Expr, varies: Callable[[Expr], bool]) -> Inversion | None:
    """One step towards the parts of `side` that vary. None if they stand in several operands, or it has no inverse."""
    match side:
        case Add(terms) if len(terms) == 1 or not all(map(varies, terms)):
            fixed = (neg(term) for term in terms if not varies(term))
            return Inversion(add(*filter(varies, terms)), (Preimage(add(goal, *fixed)),))
        case Mul(factors):
            return _divided(factors, goal, varies)
        case Transpose(arg):
            return Inversion(arg, (Preimage(transpose(goal)),))
        case Pow(base, exponent) if not varies(exponent):
            return _root(base, exponent, goal) if is_scalar(base) else _matrix_root(base, exponent, goal)
        case Pow(base, exponent) if not varies(base) and is_scalar(base):
            needs = Relation(">", goal, ZERO), Relation(">", base, ZERO), Relation("!=", base, ONE)
            return Inversion(exponent, (Preimage(div(call("log", goal), call("log", base)), needs),))
        case Call(name, (arg,)):
            return _of_function(name, arg, goal)
    return None


def _divided(factors: tuple[Expr, ...], goal: Expr, varies: Callable[[Expr], bool]) -> Inversion | None:
    """Undo a product: divide by its fixed scalars, or else by the fixed square matrices at its two ends.

    The result is None if several factors vary, or if the matrices cannot be divided by, as in x A = B for a scalar x.
    """
    if scales := [factor for factor in factors if is_scalar(factor) and not varies(factor)]:
        scale, remaining = mul(*scales), mul(*(factor for factor in factors if factor not in scales))
        return Inversion(remaining, (Preimage(div(goal, scale), (Relation("!=", scale, ZERO),)),))
    places = [place for place, factor in enumerate(factors) if varies(factor)]
    if len(places) != 1:
        return None
    before, inner, after = factors[: places[0]], factors[places[0]], factors[places[0] + 1 :]
    if (before or after) and (is_scalar(inner) or any(len(set(shape(matrix))) > 1 for matrix in (*before, *after))):
        return None
    value = Mul((*(matrix**-1 for matrix in reversed(before)), goal, *(matrix**-1 for matrix in reversed(after))))
    needs = tuple(Relation("!=", determinant(matrix), ZERO) for matrix in (*before, *after))
    return Inversion(inner, (Preimage(value, needs),))


def _root(base: Expr, exponent: Expr, goal: Expr) -> Inversion:
    """Undo a scalar power. An even one has two roots, and an odd one a formula for each sign of the goal."""
    times = whole_number(exponent)
    if times in (1, -1):
        return Inversion(base, (Preimage(power(goal, exponent), () if times == 1 else (Relation("!=", goal, ZERO),)),))
    may_vanish = is_positive(exponent)
    needs = Relation(">=" if may_vanish else ">", goal, ZERO), Relation("!=", exponent, ZERO)
    principal = Preimage(power(goal, div(1, exponent)), needs, 1)
    if times is None and isinstance(exponent, Number):
        return Inversion(base, (principal,))
    if times is None:
        at_zero = Preimage(ZERO, (Relation("=", goal, ZERO), Relation(">", exponent, ZERO)))
        # A negative base has a value only if the exponent turns out to be whole.
        return Inversion(base, (principal,) if may_vanish else (principal, at_zero), Range(ZERO, INFINITY))
    if times % 2 == 0:
        return Inversion(base, (principal, Preimage(neg(principal.value), needs, -1)))
    negative = Preimage(neg(power(neg(goal), div(1, exponent))), (Relation("<", goal, ZERO),), -1)
    return Inversion(base, (principal, negative))


def _matrix_root(base: Expr, exponent: Expr, goal: Expr) -> Inversion | None:
    """Undo a power of a matrix, where the answer is unique: for the exponents ±1 and ±1/k, or a semi-definite base."""
    if not isinstance(exponent, Number):
        return None
    if exponent.value.denominator == 1 and abs(exponent.value) == 1:
        needs = Relation("!=", determinant(goal), ZERO)
    elif abs(exponent.value.numerator) == 1 or (isinstance(base, Symbol) and base.kind in (Kind.SPD, Kind.PSD)):
        needs = Relation(">=" if exponent.value > 0 else ">", goal, zeros(shape(goal)))
    else:
        return None
    return Inversion(base, (Preimage(power(goal, div(1, exponent)), (needs,)),))


def _of_function(name: str, arg: Expr, goal: Expr) -> Inversion | None:
    """Undo a function by the inverse in its row of the table. The goal must lie among the function's values."""
    row = FUNCTIONS[name]
    if name == "erfc":
        return _of_function("erf", arg, sub(1, goal))
    if name == "abs":
        value, needs = goal, [Relation(">=", goal, ZERO)]
    elif row.inverse is None:
        return None
    else:
        undo = FUNCTIONS[row.inverse]
        value, needs = call(undo.name, goal), list(undo.domain(goal) if undo.domain else ())
        if image := _PRINCIPAL.get(undo.name):
            ends = Relation(">=", goal, image.lower), Relation("<=", goal, image.upper)
            needs += [end for end in ends if end.right != INFINITY]
    if name in ("abs", "cosh"):
        return Inversion(arg, (Preimage(value, tuple(needs), 1), Preimage(neg(value), tuple(needs), -1)))
    return Inversion(arg, (Preimage(value, tuple(needs)),), _PRINCIPAL.get(name))
