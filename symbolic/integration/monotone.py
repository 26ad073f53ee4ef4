"""Functions in which the variable occurs once, so that they can be undone one operation at a time."""

from __future__ import annotations

import math
from collections.abc import Callable

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.integration.limits import limit
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.tree.build import add, div, mul, power, sub
from eqcheck.symbolic.tree.nodes import (
    HALF,
    PI,
    ZERO,
    Add,
    Call,
    Cases,
    Expr,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on

SignOf = Callable[[Expr], int | None]


def inverse(expr: Expr, x: Symbol, value: Expr, sign_of: SignOf) -> Expr | None:
    """The x at which `expr` has the value, or None unless `expr` is plainly monotone. `sign_of` gives bases' signs."""
    match expr:
        case Symbol() if expr == x:
            return value
        case Add(parts) | Mul(parts) if all(map(is_scalar, parts)):
            varying = [part for part in parts if depends_on(part, x)]
            fixed = [part for part in parts if not depends_on(part, x)]
            inner_value = sub(value, add(*fixed)) if isinstance(expr, Add) else div(value, mul(*fixed))
            return inverse(varying[0], x, inner_value, sign_of) if len(varying) == 1 else None
        case Pow(base, exponent) if not depends_on(exponent, x) and (sign := sign_of(base)):
            if sign > 0:
                return inverse(base, x, power(value, div(1, exponent)), sign_of)
            if isinstance(exponent, Number) and exponent.value.denominator == 1:
                size = power(mul(power(-1, exponent), value), div(1, exponent))
                return inverse(base, x, mul(-1, size), sign_of)
        case Call(name, (arg,)) if FUNCTIONS[name].monotone and (undone := FUNCTIONS[name].inverse):
            return inverse(arg, x, call(undone, value), sign_of)
    return None


def may_jump(node: Node) -> bool:
    """Whether the node itself, and not only a part of it, can jump between values that it has."""
    return isinstance(node, Cases) or (isinstance(node, Call) and FUNCTIONS[node.name].may_jump)


def wave_between(name: str, angles: tuple[Expr, Expr], setting: Setting) -> int | Expr | None:
    """Between two angles: the sign of a sine or a cosine, or else an angle at which it changes sign.

    The angles are counted in half turns from a zero of the wave, so that it is positive from each even number to the
    next. One of them must be a rational multiple of π, or the answer is None. Raises Ambiguous if the other may lie on
    either side of a zero.
    """
    offset = HALF if name == "cos" else ZERO
    turns = [setting.simplify(add(div(angle, PI), offset)) for angle in angles if not sign_of_infinity(angle)]
    values = sorted(turn.value for turn in turns if isinstance(turn, Number))
    if len(turns) < 2 or not values:
        return None
    # The other angle has parameters. Ask whether it stops short of the first zero in its direction.
    if len(values) == 1:
        other = next(turn for turn in turns if not isinstance(turn, Number))
        rises = setting.side(sub(other, values[0])) > 0
        start = math.floor(values[0]) if rises else math.ceil(values[0]) - 1
        zero = mul(sub(start + 1 if rises else start, offset), PI)
        is_short = setting.decide(Relation("<=" if rises else ">=", mul(sub(other, offset), PI), zero))
        return (-1 if start % 2 else 1) if is_short else zero
    start = math.floor(values[0])
    if values[1] > start + 1:
        return mul(sub(start + 1, offset), PI)
    return -1 if start % 2 else 1


def ends(expr: Expr, x: Symbol, within: Range, setting: Setting) -> tuple[Expr, Expr] | None:
    """The limits at the lower and the upper end. Raises Ambiguous where they turn on the sign of a parameter."""
    if expr == x:
        return within.lower, within.upper
    first = limit(expr, x, within.lower, 1, setting)
    last = None if first is None else limit(expr, x, within.upper, -1, setting)
    return None if first is None or last is None else (first, last)
