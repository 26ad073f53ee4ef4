"""The real and the imaginary part of a kernel as two real formulas, since quadrature takes no other."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import TypeAlias

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree import build, nodes
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Expr, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import has_complex_parts

Parts: TypeAlias = tuple[Expr, Expr]
_POWERS = range(-8, 9)


def complex_parts(expr: Expr) -> Parts:
    """The real and the imaginary part: (cos t x, sin t x) for exp(i t x).

    Raises `Unsupported` where a branch would have to be chosen, and for a complex name.
    """
    if not has_complex_parts(expr):
        return expr, ZERO
    if expr == nodes.IMAGINARY:
        return ZERO, ONE
    match expr:
        case nodes.Add(terms):
            real, imaginary = zip(*map(complex_parts, terms), strict=True)
            return build.add(*real), build.add(*imaginary)
        case nodes.Mul(factors) if is_scalar(expr):
            # Scalars commute, so the real factors, which may be matrices, are kept together.
            real_factors = build.mul(*(part for part in factors if not has_complex_parts(part)))
            complex_factors = [part for part in factors if has_complex_parts(part)]
            if all(map(is_scalar, complex_factors)):
                return reduce(_product, [complex_parts(real_factors), *map(complex_parts, complex_factors)])
        case nodes.Call("exp", (arg,)):
            log_modulus, angle = complex_parts(arg)
            return _product((call("exp", log_modulus), ZERO), (call("cos", angle), call("sin", angle)))
        case nodes.Pow(base, nodes.Number(power)) if is_scalar(base) and power in _POWERS:
            x, y = complex_parts(base)
            factor: Parts = (x, y) if power > 0 else (x / (x**2 + y**2), -y / (x**2 + y**2))
            return reduce(_product, [complex_parts(ONE), *[factor] * abs(int(power))])
        case nodes.Integral() | nodes.Fold("sum") if expr.within is None or not has_complex_parts(expr.within):
            first, second = complex_parts(expr.body)
            return replace(expr, body=first), replace(expr, body=second)
    raise Unsupported("a complex kernel is integrated only if it is built from i by arithmetic and exp")


def _product(left: Parts, right: Parts) -> Parts:
    (a, b), (c, d) = left, right
    return build.sub(build.mul(a, c), build.mul(b, d)), build.add(build.mul(a, d), build.mul(b, c))
