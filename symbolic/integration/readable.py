"""A closed form as a person would write it: short, and with the functions that the engines had unfolded."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.integration.phrasing import is_written_negative, shortest
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import argument_of
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree.build import add, div, mul, neg, power, sub
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TWO,
    ZERO,
    Add,
    Call,
    Expr,
    Fold,
    Mul,
    Number,
    Operand,
    Pow,
    Range,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, map_children, rewrite, substitute


def readable(value: Expr, givens: Givens, deadline: Deadline) -> Expr:
    setting = Setting(givens, deadline)
    try:
        return rewrite(shortest(value, setting), lambda node: _refolded(node, setting))
    except (OutOfTime, Unsupported):
        return value


def typeset(value: Expr) -> str:
    """LaTeX with fractions for negative powers, and with the added terms before the subtracted ones."""
    return latex(_laid_out(value))


def _laid_out(node: Expr) -> Expr:
    flat = mul(node)
    factors = flat.factors if isinstance(flat, Mul) else (flat,)
    if isinstance(flat, Add):
        return Add(tuple(map(_laid_out, sorted(flat.terms, key=is_written_negative))))
    if isinstance(flat, Number) or not all(map(is_scalar, factors)):
        return map_children(flat, _laid_out)
    above: list[Operand] = []
    below: list[Operand] = []
    for factor in factors:
        base, exponent = _base(factor)
        if isinstance(factor, Number):
            above.append(abs(factor.value.numerator))
            below.append(factor.value.denominator)
        elif isinstance(exponent, Number) and exponent.value < 0:
            below.append(_laid_out(power(base, -exponent.value)))
        else:
            above.append(_laid_out(factor) if isinstance(factor, Add) else map_children(factor, _laid_out))
    if mul(*below) == ONE:
        return mul(-1 if is_written_negative(flat) else 1, *above)
    fraction = Mul((mul(*above), Pow(mul(*below), MINUS_ONE)))
    return Mul((MINUS_ONE, fraction)) if is_written_negative(flat) else fraction


def _refolded(node: Expr, setting: Setting) -> Expr:
    match node:
        case Call("polygamma", (order, arg)) if order == ZERO:
            return call("digamma", arg)
        case Call("hurwitz", (s, first)) if first == ONE:
            return call("zeta", s)
        case Fold("product", Call("gamma", (arg,)), index, Range(first, size)) if first == ONE:
            top = setting.simplify(add(arg, div(sub(index, 1), 2)))
            if not depends_on(top, index):
                return mul(power(PI, div(mul(size, sub(1, size)), 4)), call("multigamma", size, shortest(top, setting)))
        case Call("exp", (Fold("sum", Call("log", (arg,)), index, within),)):
            return _refolded(Fold("product", arg, index, within), setting)
        case Call("exp", (Mul((Number() as times, Fold("sum", Call("log")) as logs)),)):
            return power(_refolded(call("exp", logs), setting), times)
        case Fold("sum", Call("digamma", (arg,)), index, Range(first, size)) if first == ONE:
            if setting.is_zero(sub(substitute(arg, {index.name: ONE}), add(arg, div(sub(index, 1), 2)))):
                return call("multidigamma", size, shortest(substitute(arg, {index.name: ONE}), setting))
        case Pow(Mul(factors), exponent) if any(_base(factor)[0] == PI for factor in factors) and exponent == MINUS_ONE:
            return mul(*(power(base, neg(own)) for base, own in map(_base, factors)))
        case Mul(factors) if all(map(is_scalar, factors)):
            flat = mul(*factors)
            return (
                _with_betas(_with_one_power(_with_one_power(flat.factors, TWO, setting), PI, setting), setting)
                if isinstance(flat, Mul)
                else flat
            )
        case Add(terms):
            return _with_lower_gammas(terms)
    return node


def _base(factor: Expr) -> tuple[Expr, Expr]:
    return (factor.base, factor.exponent) if isinstance(factor, Pow) else (factor, ONE)


def _with_one_power(factors: Sequence[Expr], base: Expr, setting: Setting) -> list[Expr]:
    pairs = [(TWO, MINUS_ONE) if factor == HALF else _base(factor) for factor in factors]
    exponents = [exponent for own, exponent in pairs if own == base]
    if len(exponents) < 2 or (base == TWO and all(isinstance(exponent, Number) for exponent in exponents)):
        return list(factors)
    others = (factor for factor, (own, _) in zip(factors, pairs, strict=True) if own != base)
    return [power(base, shortest(add(*exponents), setting)), *others]


def _with_betas(factors: list[Expr], setting: Setting) -> Expr:
    gammas = [
        (f, arg, exponent) for f in factors for base, exponent in [_base(f)] if (arg := argument_of("gamma", base))
    ]
    for first, second, both in itertools.permutations(gammas, 3):
        alike = first[2] == second[2] == neg(both[2]) and first[2] in (ONE, MINUS_ONE)
        if alike and setting.is_zero(sub(add(first[1], second[1]), both[1])):
            rest = [factor for factor in factors if factor not in (first[0], second[0], both[0])]
            if len(rest) == len(factors) - 3:
                return _with_betas([*rest, power(call("beta", first[1], second[1]), first[2])], setting)
    return mul(*factors)


def _with_lower_gammas(terms: tuple[Expr, ...]) -> Expr:
    for whole, tail in itertools.permutations(terms, 2) if len(terms) == 2 else ():
        match tail:
            case Mul((sign, Call("uppergamma", (a, x)))) if sign == MINUS_ONE and whole == call("gamma", a):
                return call("lowergamma", a, x)
    return Add(terms)
