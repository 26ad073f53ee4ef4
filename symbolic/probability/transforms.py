"""Solving `quantity = t` for one random variable, which is what a change of variable needs.

The density of the quantity is then the sum over the solutions x(t) of p(x(t)) |x'(t)|, each where it exists.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.integration.monotone import ends
from eqcheck.symbolic.integration.ranges import infinite_ends, infinity, range_of, sign_of_infinity
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.integration.terms import Collector, all_factors
from eqcheck.symbolic.jacobians import jacobian_determinant, modulus
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, div, mul, power, scalars_and_chain, sub, transpose, whole_number
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    MINUS_ONE,
    PI,
    ZERO,
    Add,
    Call,
    Expr,
    Kind,
    Mul,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, replaced, rewrite, substitute, subtrees

_VALUE = Symbol("the value")
"""It stands for the value of the part of the quantity that has been undone so far."""


class InverseBranch(NamedTuple):
    """One solution x(t), with |x'(t)| and the conditions on t under which it exists."""

    value: Expr
    stretch: Expr
    conditions: tuple[Relation, ...] = ()


def preimages(quantity: Expr, variable: Variable, t: Symbol, setting: Setting) -> list[InverseBranch]:
    """The solutions of `quantity = t` for the variable, or none if it cannot be solved.

    `setting` knows all the other variables, which stay fixed.
    """
    x = variable.symbol
    try:
        if x.kind in DISCRETE:
            return _of_count(quantity, x, t, setting)
        if not is_scalar(x) or not is_scalar(quantity):
            return _of_array(quantity, x, t)
        once = rewrite(quantity, lambda node: _with_one_occurrence(node, variable, setting))
        return [_preimage(piece, t, setting) for piece in _pieces(once, variable, setting)]
    except (Ambiguous, Unsupported):
        return []


def _of_count(quantity: Expr, x: Symbol, t: Symbol, setting: Setting) -> list[InverseBranch]:
    """Solve ±x + c = t for a count. No other map is tried, as only these take whole numbers onto whole numbers."""
    line = Collector(Variable(x), setting).polynomial(quantity, 1) if is_scalar(x) and is_scalar(quantity) else None
    if line is None or whole_number(setting.simplify(line[1])) not in (1, -1) or not setting.is_integer(line[0]):
        return []
    return [InverseBranch(mul(setting.simplify(line[1]), sub(t, line[0])), mul())]


def _of_array(quantity: Expr, x: Symbol, t: Symbol) -> list[InverseBranch]:
    """Solve for a map of all vectors or matrices onto themselves, or of the positive definite ones."""
    has_offset = any(isinstance(node, Add) and depends_on(node, x) for node in subtrees(quantity))
    if shape(quantity) != x.shape or x.kind not in (Kind.REAL, Kind.SPD) or (x.kind is Kind.SPD and has_offset):
        return []
    point = replace(t, kind=x.kind)
    solution = _undone(quantity, x, point)
    stretch = modulus(jacobian_determinant(solution, point))
    return [InverseBranch(substitute(solution, {t.name: t}), substitute(stretch, {t.name: t}))]


def _undone(expr: Expr, x: Symbol, value: Expr) -> Expr:
    """The x at which the array has this value."""
    match expr:
        case Symbol() if expr == x:
            return value
        case Transpose(arg):
            return _undone(arg, x, transpose(value))
        case Pow(base, exponent) if exponent == MINUS_ONE:
            return _undone(base, x, power(value, -1))
        case Add(terms):
            varying = _only_varying(terms, x)
            return _undone(varying, x, sub(value, add(*(term for term in terms if term is not varying))))
        case Mul():
            scalars, chain = scalars_and_chain(expr)
            place = chain.index(varying := _only_varying(chain, x))
            if not any(depends_on(factor, x) for factor in scalars) and all(
                len(set(shape(m))) == 1 for m in chain if m is not varying
            ):
                before, after = ([power(m, -1) for m in reversed(part)] for part in (chain[:place], chain[place + 1 :]))
                return _undone(varying, x, mul(power(mul(*scalars), -1), *before, value, *after))
    raise Unsupported("it cannot be undone")


def _only_varying(parts: tuple[Expr, ...] | list[Expr], x: Symbol) -> Expr:
    varying = [part for part in parts if depends_on(part, x)]
    if len(varying) != 1:
        raise Unsupported("the variable does not stand in it once")
    return varying[0]


@dataclass(frozen=True)
class _Piece:
    """A part of x's range on which an expression is monotone."""

    image: Range
    solution: Expr
    """x, in terms of `_VALUE`."""

    def through(self, image: Range, inverse: Expr) -> _Piece:
        """The piece after one more operation, which has this image and this inverse."""
        return _Piece(image, substitute(self.solution, {_VALUE.name: inverse}))


def _preimage(piece: _Piece, t: Symbol, setting: Setting) -> InverseBranch:
    """The piece as a solution at t, with the modulus of its slope, and the condition that t lies in its image."""
    solution = substitute(piece.solution, {_VALUE.name: t})
    inner = setting.with_variables(Variable(t, piece.image))
    slope = inner.simplify(inner.derivative(solution, t))
    stretch = mul(sign, slope) if (sign := inner.weak_sign(slope)) else call("abs", slope)
    return InverseBranch(solution, stretch, tuple(bounds_on(t, piece.image, (False, False))))


def _pieces(expr: Expr, variable: Variable, setting: Setting) -> list[_Piece]:
    """The monotone pieces of an expression in which x stands once, built from x outwards, one operation at a time."""
    x = variable.symbol
    match expr:
        case Symbol() if expr == x:
            return [_Piece(range_of(variable), _VALUE)]
        case Pow(base, exponent) if not depends_on(base, x):
            return _pieces(call("exp", mul(exponent, call("log", base))), variable, setting)
        case Add(parts) | Mul(parts) | Call(_, parts) if all(map(is_scalar, parts)):
            inner = _only_varying(parts, x)
        case Pow(inner, exponent) if not depends_on(exponent, x):
            pass
        case _:
            raise Unsupported("it cannot be undone")
    step = replaced(expr, inner, _VALUE)
    return [mapped for piece in _pieces(inner, variable, setting) for mapped in _after(step, piece, setting)]


def _after(step: Expr, piece: _Piece, setting: Setting) -> Iterator[_Piece]:
    """The piece after `step`, which is one operation on `_VALUE`. A power or a modulus cuts it in two at 0."""
    match step:
        case Add(terms):
            offset = add(*(term for term in terms if term != _VALUE))
            yield piece.through(_image(step, piece.image, 1, setting), sub(_VALUE, offset))
        case Mul(factors):
            factor = mul(*(factor for factor in factors if factor != _VALUE))
            is_whole_line = infinite_ends(piece.image) == 2
            image = piece.image if is_whole_line else _image(step, piece.image, _sign(factor, setting), setting)
            yield piece.through(image, div(_VALUE, factor))
        case Pow(_, exponent):
            for sign, half in _halves(piece.image, setting):
                if sign < 0 and whole_number(exponent) is None:
                    raise Unsupported("a negative number has no such power")
                parity = sign ** abs(whole_number(exponent) or 0)
                image = _image(step, half, sign * parity * _sign(exponent, setting), setting)
                yield piece.through(image, mul(sign, power(mul(parity, _VALUE), div(1, exponent))))
        case Call("abs"):
            for sign, half in _halves(piece.image, setting):
                yield piece.through(_image(mul(sign, _VALUE), half, sign, setting), mul(sign, _VALUE))
        case Call(name, (_,)) if (direction := _direction(name, piece.image, setting)) and FUNCTIONS[name].inverse:
            yield piece.through(
                _image(step, piece.image, direction, setting), call(FUNCTIONS[name].inverse or "", _VALUE)
            )
        case _:
            raise Unsupported("it is not known to be monotone")


def _sign(expr: Expr, setting: Setting) -> int:
    if (sign := setting.weak_sign(expr)) is None:
        raise Unsupported("its sign is not known")
    return sign


def _direction(name: str, within: Range, setting: Setting) -> int | None:
    """1 if the function has a value all over the range and rises there, and -1 if it falls."""
    inner = setting.with_variables(Variable(_VALUE, within))
    row = FUNCTIONS[name]
    if name in _PRINCIPAL_BRANCHES:
        branch, direction = _PRINCIPAL_BRANCHES[name]
        return direction if all(map(inner.holds, bounds_on(_VALUE, branch, (True, True)))) else None
    if not row.monotone or (row.domain and not all(map(inner.holds, row.domain(_VALUE)))):
        return None
    return inner.weak_sign(inner.derivative(call(name, _VALUE), _VALUE))


_QUARTERS = Range(div(PI, -2), div(PI, 2))
_PRINCIPAL_BRANCHES = {"sin": (_QUARTERS, 1), "tan": (_QUARTERS, 1), "cos": (Range(ZERO, PI), -1)}
"""Where each is undone by its inverse, and its direction there."""


def _halves(within: Range, setting: Setting) -> list[tuple[int, Range]]:
    """The negative and the positive part of a range, each with its sign."""
    lower, upper = (sign_of_infinity(end) or setting.side(end) for end in (within.lower, within.upper))
    if lower > 0:
        return [(1, within)]
    if upper < 0 or setting.is_zero(within.upper if not sign_of_infinity(within.upper) else MINUS_ONE):
        return [(-1, within)]
    return [(-1, Range(within.lower, ZERO)), (1, Range(ZERO, within.upper))]


def _image(step: Expr, within: Range, direction: int, setting: Setting) -> Range:
    """The range onto which a monotone step maps `within`. `direction` is 1 if it rises, and -1 if it falls."""
    limits = ends(step, _VALUE, within, setting)
    if limits is None:
        raise Unsupported("its range is not known")
    tidy = [infinity(sign) if (sign := sign_of_infinity(end)) else setting.simplify(end) for end in limits]
    return Range(*tidy[::direction])


def _with_one_occurrence(node: Expr, variable: Variable, setting: Setting) -> Expr:
    """(a u + b) / (c u + d) as a/c + (b - a d/c) / (c u + d), and log u - log v as log(u / v).

    u and v are parts that hold the variable, and a, b, c and d are free of it. The first form has u only once, so that
    it can be undone step by step. Any other node is returned as it is.
    """
    x = variable.symbol
    if isinstance(node, Add) and is_scalar(node):
        match [term for term in node.terms if depends_on(term, x)]:
            case [Call("log", (above,)) as first, Mul((sign, Call("log", (below,)))) as second] if sign == MINUS_ONE:
                ratio = _with_one_occurrence(div(above, below), variable, setting)
                return add(call("log", ratio), *(term for term in node.terms if term not in (first, second)))
    if not isinstance(node, Mul) or not is_scalar(node):
        return node
    factors = all_factors(node)
    varying = sorted((factor for factor in factors if depends_on(factor, x)), key=_is_reciprocal)
    if len(varying) != 2 or not isinstance(below := varying[1], Pow) or not _is_reciprocal(below):
        return node
    collector = Collector(Variable(_VALUE), setting)
    for u in (part for part in subtrees(varying[0]) if isinstance(part, Expr) and depends_on(part, x)):
        sides = [replaced(side, u, _VALUE) for side in (varying[0], below.base)]
        # The coefficients (b, a) and (d, c), if the numerator and the denominator are linear in this u.
        top, bottom = (None if depends_on(side, x) else collector.polynomial(side, 1) for side in sides)
        if top is not None and bottom is not None:
            quotient = div(top[1], bottom[1])
            remainder = setting.simplify(sub(top[0], mul(quotient, bottom[0])))
            return mul(*(factor for factor in factors if factor not in varying), add(quotient, mul(remainder, below)))
    return node


def _is_reciprocal(factor: Expr) -> bool:
    return isinstance(factor, Pow) and factor.exponent == MINUS_ONE
