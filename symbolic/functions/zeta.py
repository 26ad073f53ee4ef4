"""Zeta functions, polylogarithms and Bernoulli polynomials. The formulas are those of the DLMF, chapters 24 and 25."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from eqcheck.symbolic.functions.row import CodeTemplates, Function, above_zero, is_natural, whole_order
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Relation, call

_LARGEST_ZETA_ARGUMENT = 2_000
_HIGHEST_EXACT_DEGREE = 200
_HIGHEST_STIELTJES_ORDER = 100


def hurwitz_ball(s: Any, a: Any) -> Any:
    """Hurwitz's ζ(s, a) of balls. It is NaN past a limit, since the time grows with `s` and with `-a`.

    FLINT's real routine refuses a negative `a`, where the value is real for a whole `s`, so that takes the complex one.
    """
    from flint import acb

    if abs(s) > _LARGEST_ZETA_ARGUMENT or a.real < -_LARGEST_ZETA_ARGUMENT:
        return a * math.nan
    if isinstance(s, acb) or not s.is_integer():
        return s.zeta(a)
    return acb(s).zeta(acb(a)).real


def _exact_bernoulli(degree: Fraction, x: Fraction) -> Fraction | None:
    from flint import fmpq, fmpq_poly

    if degree.denominator != 1 or not 0 <= degree <= _HIGHEST_EXACT_DEGREE:
        return None
    value = fmpq_poly.bernoulli_poly(int(degree))(fmpq(x.numerator, x.denominator))
    return Fraction(int(value.p), int(value.q))


def _exact_hurwitz(s: Fraction, a: Fraction) -> Fraction | None:
    """ζ(-n, a) = -B_{n+1}(a) / (n + 1), by DLMF 25.11.14."""
    value = _exact_bernoulli(1 - s, a) if s <= 0 else None
    return None if value is None else value / (s - 1)


def _bernoulli_ball(degree: Any, x: Any) -> Any:
    count = whole_order(degree)
    return x * math.nan if count is None or count < 0 else x.bernoulli_poly(count)


def _stieltjes_ball(order: Any, a: Any) -> Any:
    """The generalised Stieltjes constant γ_n(a), or NaN unless n is a small natural number."""
    from flint import acb

    count = whole_order(order)
    if count is None or not 0 <= count <= _HIGHEST_STIELTJES_ORDER:
        return a * math.nan
    value = acb.stieltjes(count, acb(a))
    return value if isinstance(a, acb) else value.real


ROWS = (
    Function("zeta", (r"\zeta",), definition=lambda s: call("hurwitz", s, 1)),
    Function(
        "hurwitz",
        (r"\zeta",),
        arity=2,
        smooth=lambda s, a: (Relation("!=", s - 1, ZERO), *above_zero(a)),
        partials=lambda s, a: (None, -s * call("hurwitz", s + 1, a)),
        poles=lambda s, a: (s - 1, a),
        sympy="zeta",
        exact=_exact_hurwitz,
        ball=hurwitz_ball,
        largest=_LARGEST_ZETA_ARGUMENT,
        array="scipy.special.zeta",
    ),
    Function(
        "catalan",
        ("Catalan",),
        letter="G",
        arity=0,
        definition=lambda: (call("hurwitz", 2, Fraction(1, 4)) - call("hurwitz", 2, Fraction(3, 4))) / 16,
    ),
    Function(
        "bernpoly",
        ("bernoulli",),
        letter="B",
        arity=2,
        subscripts=1,
        smooth=lambda n, x: is_natural(n),
        exists_if=lambda n, x: is_natural(n),
        partials=lambda n, x: (None, n * call("bernpoly", call("abs", n - 1), x)),
        has_degree=True,
        exact=_exact_bernoulli,
        ball=_bernoulli_ball,
        largest=_LARGEST_ZETA_ARGUMENT,
        code=CodeTemplates(mpmath="mpmath.bernpoly(int({0}), {1})", sympy="sympy.bernoulli({0}, {1})"),
    ),
    # With B_1 = -1/2.
    Function("bernoulli", ("bernoulli",), letter="B", subscripts=1, definition=lambda n: call("bernpoly", n, 0)),
    Function(
        "stieltjes",
        ("stieltjes",),
        letter=r"\gamma",
        arity=2,
        subscripts=1,
        domain=lambda n, a: above_zero(a),
        sympy="stieltjes",
        ball=_stieltjes_ball,
        largest=_LARGEST_ZETA_ARGUMENT,
    ),
    Function(
        "stieltjes_constant",
        ("stieltjes",),
        letter=r"\gamma",
        subscripts=1,
        definition=lambda n: call("stieltjes", n, 1),
    ),
    Function(
        "polylog",
        ("Li", "polylog"),
        arity=2,
        subscripts=1,
        domain=lambda s, x: (Relation("<=", x, ONE),),
        smooth=lambda s, x: above_zero(1 - x),
        sympy="polylog",
        ball=lambda s, x: x.polylog(s),
        largest=_LARGEST_ZETA_ARGUMENT,
    ),
)
