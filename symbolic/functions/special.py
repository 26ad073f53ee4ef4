"""The special functions of probability and statistics. The formulas are those of the DLMF."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from eqcheck.symbolic.functions.elementary import ODD_AND_RISING
from eqcheck.symbolic.functions.row import Code, Function, always, only_at
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, TWO, ZERO, Expr, Fold, Kind, Range, Relation, Symbol, call
from eqcheck.symbolic.tree.walk import free_names, fresh

_LARGEST_EXACT = 2_000
_LARGEST_ARGUMENT = 100_000
_LARGEST_ZETA_ARGUMENT = 2_000


def _exact_gamma(x: Fraction) -> int | None:
    return math.factorial(int(x) - 1) if x.denominator == 1 and 0 < x <= _LARGEST_EXACT else None


def _exact_binomial(n: Fraction, k: Fraction) -> Fraction | int | None:
    """The falling factorial over k!. Authors disagree where both are negative integers, so that has no value."""
    if k.denominator != 1:
        return None
    if n.denominator == 1 and n >= 0:
        if not 0 <= k <= n:
            return 0
        k = min(k, n - k)
    if not 0 <= k <= _LARGEST_EXACT or n.numerator.bit_length() + n.denominator.bit_length() > 200:
        return None
    falling = math.prod(n.numerator - j * n.denominator for j in range(int(k)))
    return Fraction(falling, n.denominator ** int(k) * math.factorial(int(k)))


def _hurwitz_ball(s: Any, a: Any) -> Any:
    """FLINT's real routine refuses a negative `a`, where the value is real for a whole `s`.

    Its time grows with `s` and with `-a`, so past a limit there is no value.
    """
    from flint import acb

    if abs(s) > _LARGEST_ZETA_ARGUMENT or a.real < -_LARGEST_ZETA_ARGUMENT:
        return a * math.nan
    if isinstance(s, acb) or not s.is_integer():
        return s.zeta(a)
    return acb(s).zeta(acb(a)).real


def _gamma(x: Expr) -> Expr:
    return call("gamma", x)


def _index_for(*args: Expr) -> Symbol:
    return fresh(Symbol("j", Kind.DIMENSION), frozenset[str]().union(*map(free_names, args)))


def _multigamma(p: Expr, a: Expr) -> Expr:
    j = _index_for(p, a)
    return PI ** (p * (p - 1) / 4) * Fold("product", _gamma(a + (1 - j) / 2), j, Range(ONE, p))


def _multidigamma(p: Expr, a: Expr) -> Expr:
    j = _index_for(p, a)
    return Fold("sum", call("polygamma", 0, a + (1 - j) / 2), j, Range(ONE, p))


def _bell_curve(x: Expr) -> Expr:
    return 2 * PI**-HALF.value * call("exp", -(x**2))


def _above_zero(*exprs: Expr) -> tuple[Relation, ...]:
    return tuple(Relation(">", expr, ZERO) for expr in exprs)


def _bessel(letter: str, lower: int, upper: int, **columns: Any) -> Function:
    """Its derivative is the mean of the neighbouring orders, with the signs `lower` and `upper`."""
    name = f"bessel{letter.lower()}"
    return Function(
        name,
        (letter,),
        arity=2,
        subscripts=1,
        smooth=lambda order, x: _above_zero(x),
        partials=lambda order, x: (None, (lower * call(name, order - 1, x) + upper * call(name, order + 1, x)) / 2),
        sympy=name,
        ball=lambda order, x: getattr(x, f"bessel_{letter.lower()}")(order),
        largest=_LARGEST_ARGUMENT,
        array=f"scipy.special.{letter.lower()}v",
        **columns,
    )


ROWS = (
    Function(
        "gamma",
        (r"\Gamma",),
        smooth=_above_zero,
        positive_if=lambda x: (x,),
        partials=lambda x: (_gamma(x) * call("polygamma", 0, x),),
        poles=lambda x: (x,),
        sympy="gamma",
        exact=_exact_gamma,
        ball=lambda x: x.gamma(),
        array="scipy.special.gamma",
    ),
    Function("factorial", sympy="factorial", definition=lambda n: _gamma(n + 1)),
    Function("multigamma", (r"\Gamma",), arity=2, subscripts=1, definition=_multigamma),
    Function(
        "beta",
        ("B", "Beta"),
        arity=2,
        definition=lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
        positive_if=lambda a, b: (a, b),
        sympy="beta",
        code=Code("special.beta({0}, {1})", "mpmath.beta({0}, {1})"),
    ),
    # Not a ratio of gamma functions: outside 0..n it is 0, where they have poles.
    Function(
        "binomial",
        arity=2,
        smooth=lambda n, k: _above_zero(n + 1),
        partials=lambda n, k: (
            call("binomial", n, k) * (call("polygamma", 0, n + 1) - call("polygamma", 0, n - k + 1)),
            call("binomial", n, k) * (call("polygamma", 0, n - k + 1) - call("polygamma", 0, k + 1)),
        ),
        poles=lambda n, k: (n + 1,),
        sympy="binomial",
        exact=_exact_binomial,
        ball=lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
        array="scipy.special.binom",
        code=Code("_binomial({0}, {1})"),
    ),
    Function("digamma", (r"\psi", r"\Psi", "digamma"), definition=lambda x: call("polygamma", 0, x)),
    Function("multidigamma", (r"\psi", r"\Psi"), arity=2, subscripts=1, definition=_multidigamma),
    Function(
        "polygamma",
        ("polygamma",),
        arity=2,
        smooth=lambda order, x: (Relation("=", call("floor", order), order), *_above_zero(order + 1, x)),
        partials=lambda order, x: (None, call("polygamma", order + 1, x)),
        poles=lambda order, x: (x,),
        sympy="polygamma",
        ball=lambda order, x: (
            x.digamma() if order == 0 else (-1) ** (order + 1) * (order + 1).gamma() * _hurwitz_ball(order + 1, x)
        ),
        array="scipy.special.polygamma",
    ),
    Function("zeta", (r"\zeta",), definition=lambda s: call("hurwitz", s, 1)),
    Function(
        "hurwitz",
        (r"\zeta",),
        arity=2,
        smooth=lambda s, a: (Relation("!=", s - 1, ZERO), *_above_zero(a)),
        partials=lambda s, a: (None, -s * call("hurwitz", s + 1, a)),
        poles=lambda s, a: (s - 1, a),
        sympy="zeta",
        ball=_hurwitz_ball,
        largest=_LARGEST_ZETA_ARGUMENT,
        array="scipy.special.zeta",
    ),
    Function(
        "uppergamma",
        (r"\Gamma",),
        arity=2,
        partials=lambda s, x: (None, -(x ** (s - 1)) * call("exp", -x)),
        domain=lambda s, x: (Relation(">=", x, ZERO),),
        smooth=lambda s, x: _above_zero(x),
        positive_if=lambda s, x: (x,),
        at_infinity=lambda s, x: x ** (s - 1) * call("exp", -x),
        sympy="uppergamma",
        ball=lambda s, x: x.gamma_upper(s),
        largest=_LARGEST_ARGUMENT,
        code=Code(mpmath="mpmath.gammainc({0}, {1})"),
    ),
    Function(
        "lowergamma",
        (r"\gamma",),
        arity=2,
        definition=lambda s, x: _gamma(s) - call("uppergamma", s, x),
        sympy="lowergamma",
        code=Code(mpmath="mpmath.gammainc({0}, 0, {1})"),
    ),
    Function(
        "erf",
        ("erf",),
        inverse="erfinv",
        total="complex",
        continuous=True,
        smooth=always,
        within_one="<",
        at_infinity=lambda x: ONE,
        partials=lambda x: (_bell_curve(x),),
        sympy="erf",
        ball=lambda x: x.erf(),
        array="scipy.special.erf",
        **ODD_AND_RISING,
    ),
    Function(
        "erfc",
        ("erfc",),
        total="complex",
        continuous=True,
        smooth=always,
        sign="positive",
        expansion=lambda x: 1 - call("erf", x),
        at_infinity=lambda x: call("exp", -(x**2)) / (x * PI**HALF),
        at_minus_infinity=lambda x: TWO,
        exact=only_at(0, 1),
        partials=lambda x: (-_bell_curve(x),),
        sympy="erfc",
        ball=lambda x: x.erfc(),
        array="scipy.special.erfc",
    ),
    Function(
        "erfinv",
        ("erfinv",),
        inverse="erf",
        partials=lambda x: (_bell_curve(call("erfinv", x)) ** -1,),
        domain=lambda x: (Relation("<", x**2, ONE),),
        total="real",
        continuous=True,
        smooth=lambda x: (Relation("<", x**2, ONE),),
        sympy="erfinv",
        ball=lambda x: x.erfinv(),
        complex=False,
        array="scipy.special.erfinv",
        **ODD_AND_RISING,
    ),
    Function("normal_pdf", (r"\phi",), definition=lambda x: (2 * PI) ** -HALF.value * call("exp", -(x**2) / 2)),
    Function(
        "normal_cdf",
        (r"\Phi",),
        inverse="probit",
        definition=lambda x: call("erfc", -x / TWO**HALF) / 2,
        sign="positive",
        code=Code("special.ndtr({0})", "mpmath.ncdf({0})"),
    ),
    Function(
        "probit",
        ("probit",),
        inverse="normal_cdf",
        definition=lambda p: TWO**HALF * call("erfinv", 2 * p - 1),
        code=Code("special.ndtri({0})"),
    ),
    _bessel(
        "I",
        1,
        1,
        positive_if=lambda order, x: (order + 1, x),
        at_infinity=lambda order, x: (2 * PI * x) ** -HALF * call("exp", x),
    ),
    _bessel(
        "K",
        -1,
        -1,
        positive_if=lambda order, x: (x,),
        at_infinity=lambda order, x: (PI / (2 * x)) ** HALF * call("exp", -x),
    ),
    _bessel("J", 1, -1),
    Function(
        "hyp1f1",
        ("{}_1F_1",),
        arity=3,
        partials=lambda a, b, x: (None, None, a / b * call("hyp1f1", a + 1, b + 1, x)),
        smooth=lambda a, b, x: _above_zero(b),
        positive_if=lambda a, b, x: (a, b, x),
        poles=lambda a, b, x: (b,),
        ball=lambda a, b, x: x.hypgeom_1f1(a, b),
        largest=_LARGEST_ARGUMENT,
        array="scipy.special.hyp1f1",
        code=Code(sympy="sympy.hyper([{0}], [{1}], {2})"),
    ),
    Function(
        "hyp2f1",
        ("{}_2F_1",),
        arity=4,
        poles=lambda a, b, c, x: (c,),
        partials=lambda a, b, c, x: (None, None, None, a * b / c * call("hyp2f1", a + 1, b + 1, c + 1, x)),
        domain=lambda a, b, c, x: (Relation("<=", x, ONE),),
        smooth=lambda a, b, c, x: _above_zero(c, 1 - x),
        positive_if=lambda a, b, c, x: (a, b, c, x),
        ball=lambda a, b, c, x: x.hypgeom_2f1(a, b, c),
        largest=_LARGEST_ARGUMENT,
        array="scipy.special.hyp2f1",
        code=Code(sympy="sympy.hyper([{0}, {1}], [{2}], {3})"),
    ),
    Function(
        "hyperu",
        ("U",),
        arity=3,
        partials=lambda a, b, x: (None, None, -a * call("hyperu", a + 1, b + 1, x)),
        domain=lambda a, b, x: _above_zero(x),
        smooth=lambda a, b, x: _above_zero(x),
        positive_if=lambda a, b, x: (a, x),
        ball=lambda a, b, x: x.hypgeom_u(a, b),
        largest=_LARGEST_ARGUMENT,
        array="scipy.special.hyperu",
        code=Code(sympy="(sympy.exp({2})*sympy.meijerg([[], [{0} - {1} + 1]], [[0, 1 - {1}], []], {2}))"),
    ),
)
