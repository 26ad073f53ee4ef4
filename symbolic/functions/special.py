"""The gamma and error functions, and their kin. The formulas are those of the DLMF, chapters 5 to 8."""

from __future__ import annotations

import math
from fractions import Fraction

from eqcheck.symbolic.functions.elementary import ODD_AND_RISING
from eqcheck.symbolic.functions.row import (
    LARGEST_ARGUMENT,
    LARGEST_EXACT,
    CodeTemplates,
    Function,
    above_zero,
    always,
    is_natural,
    only_at,
)
from eqcheck.symbolic.functions.zeta import hurwitz_ball
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, TWO, ZERO, Expr, Fold, Kind, Range, Relation, Symbol, call
from eqcheck.symbolic.tree.walk import free_names, fresh

_LONGEST_EXACT_BITS = 200
"""Of a fraction whose rising or falling factorial is multiplied out."""


def _is_short(x: Fraction) -> bool:
    return x.numerator.bit_length() + x.denominator.bit_length() <= _LONGEST_EXACT_BITS


def _exact_gamma(x: Fraction) -> int | None:
    return math.factorial(int(x) - 1) if x.denominator == 1 and 0 < x <= LARGEST_EXACT else None


def _exact_binomial(n: Fraction, k: Fraction) -> Fraction | int | None:
    """The falling factorial over k!. Authors disagree where both are negative integers, so that has no value."""
    if k.denominator != 1:
        return None
    if n.denominator == 1 and n >= 0:
        if not 0 <= k <= n:
            return 0
        k = min(k, n - k)
    if not 0 <= k <= LARGEST_EXACT or not _is_short(n):
        return None
    falling = math.prod(n.numerator - j * n.denominator for j in range(int(k)))
    return Fraction(falling, n.denominator ** int(k) * math.factorial(int(k)))


def _exact_rising(x: Fraction, count: Fraction) -> Fraction | None:
    if count.denominator != 1 or not 0 <= count <= LARGEST_EXACT or not _is_short(x):
        return None
    return math.prod((x + j for j in range(int(count))), start=Fraction(1))


def _double_factorial(n: Expr) -> Expr:
    """For whole n: 2^(n/2) Γ(n/2 + 1), times (2/π)^(1/2) if n is odd."""
    odd = n - 2 * call("floor", n / 2)
    return TWO ** (n / 2) * (2 / PI) ** (odd / 2) * _gamma(n / 2 + 1)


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


def _slope_of_erf(x: Expr) -> Expr:
    return 2 * PI**-HALF.value * call("exp", -(x**2))


ROWS = (
    Function(
        "gamma",
        (r"\Gamma",),
        smooth=above_zero,
        positive_if=lambda x: (x,),
        partials=lambda x: (_gamma(x) * call("polygamma", 0, x),),
        poles=lambda x: (x,),
        singular=always,
        never_zero=True,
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
        code=CodeTemplates("special.beta({0}, {1})", "mpmath.beta({0}, {1})"),
    ),
    # Not a ratio of gamma functions: outside 0..n it is 0, where they have poles.
    Function(
        "binomial",
        arity=2,
        smooth=lambda n, k: above_zero(n + 1),
        partials=lambda n, k: (
            call("binomial", n, k) * (call("polygamma", 0, n + 1) - call("polygamma", 0, n - k + 1)),
            call("binomial", n, k) * (call("polygamma", 0, n - k + 1) - call("polygamma", 0, k + 1)),
        ),
        poles=lambda n, k: (n + 1,),
        sympy="binomial",
        exact=_exact_binomial,
        ball=lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
        array="scipy.special.binom",
        code=CodeTemplates("_binomial({0}, {1})"),
    ),
    Function("digamma", (r"\psi", r"\Psi", "digamma"), definition=lambda x: call("polygamma", 0, x)),
    Function("multidigamma", (r"\psi", r"\Psi"), arity=2, subscripts=1, definition=_multidigamma),
    Function(
        "polygamma",
        ("polygamma",),
        arity=2,
        smooth=lambda order, x: (Relation("=", call("floor", order), order), *above_zero(order + 1, x)),
        partials=lambda order, x: (None, call("polygamma", order + 1, x)),
        poles=lambda order, x: (x,),
        sympy="polygamma",
        ball=lambda order, x: (
            x.digamma() if order == 0 else (-1) ** (order + 1) * (order + 1).gamma() * hurwitz_ball(order + 1, x)
        ),
        array="scipy.special.polygamma",
    ),
    Function(
        "uppergamma",
        (r"\Gamma",),
        arity=2,
        partials=lambda s, x: (None, -(x ** (s - 1)) * call("exp", -x)),
        domain=lambda s, x: (Relation(">=", x, ZERO),),
        smooth=lambda s, x: above_zero(x),
        singular=lambda s, x: (x,),
        positive_if=lambda s, x: (x,),
        at_infinity=lambda s, x: x ** (s - 1) * call("exp", -x),
        sympy="uppergamma",
        ball=lambda s, x: x.gamma_upper(s),
        largest=LARGEST_ARGUMENT,
        code=CodeTemplates(mpmath="mpmath.gammainc({0}, {1})"),
    ),
    Function(
        "lowergamma",
        (r"\gamma",),
        arity=2,
        definition=lambda s, x: _gamma(s) - call("uppergamma", s, x),
        sympy="lowergamma",
        code=CodeTemplates(mpmath="mpmath.gammainc({0}, 0, {1})"),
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
        partials=lambda x: (_slope_of_erf(x),),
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
        partials=lambda x: (-_slope_of_erf(x),),
        sympy="erfc",
        ball=lambda x: x.erfc(),
        array="scipy.special.erfc",
    ),
    Function(
        "erfinv",
        ("erfinv",),
        inverse="erf",
        partials=lambda x: (_slope_of_erf(call("erfinv", x)) ** -1,),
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
        code=CodeTemplates("special.ndtr({0})", "mpmath.ncdf({0})"),
    ),
    Function(
        "probit",
        ("probit",),
        inverse="normal_cdf",
        definition=lambda p: TWO**HALF * call("erfinv", 2 * p - 1),
        code=CodeTemplates("special.ndtri({0})"),
    ),
    Function(
        "erfi",
        ("erfi",),
        total="complex",
        continuous=True,
        smooth=always,
        parity="odd",
        sign="the argument's",
        exact=only_at(0, 0),
        partials=lambda x: (2 * PI**-HALF.value * call("exp", x**2),),
        sympy="erfi",
        ball=lambda x: x.erfi(),
        array="scipy.special.erfi",
    ),
    Function("erfcx", ("erfcx",), definition=lambda x: call("exp", x**2) * call("erfc", x)),
    # Off the positive axis it differs from the logarithm of the gamma function by a multiple of 2 π i.
    Function(
        "loggamma",
        ("loggamma", "lgamma", "gammaln"),
        domain=above_zero,
        smooth=above_zero,
        partials=lambda x: (call("polygamma", 0, x),),
        expansion=lambda x: call("log", _gamma(x)),
        real_expansion=True,
        sympy="loggamma",
        ball=lambda x: x.lgamma(),
        array="scipy.special.gammaln",
    ),
    # Pochhammer's symbol (x)_n = x (x + 1) ... (x + n - 1).
    Function(
        "rising",
        ("rising", "Pochhammer", "poch"),
        arity=2,
        smooth=lambda x, n: above_zero(x, x + n),
        partials=lambda x, n: (
            call("rising", x, n) * (call("polygamma", 0, x + n) - call("polygamma", 0, x)),
            call("rising", x, n) * call("polygamma", 0, x + n),
        ),
        exists_if=lambda x, n: is_natural(n),
        sympy="RisingFactorial",
        exact=_exact_rising,
        ball=lambda x, n: x.rising(n),
        largest=LARGEST_ARGUMENT,
        array="scipy.special.poch",
        code=CodeTemplates(mpmath="mpmath.rf({0}, {1})"),
    ),
    Function("falling", ("falling",), arity=2, definition=lambda x, n: call("rising", x - n + 1, n)),
    Function("double_factorial", ("doublefactorial",), definition=_double_factorial),
    Function("euler_gamma", ("EulerGamma",), letter=r"\gamma", arity=0, definition=lambda: -call("polygamma", 0, 1)),
    Function(
        "harmonic",
        ("harmonic",),
        letter="H",
        subscripts=1,
        definition=lambda n: call("polygamma", 0, n + 1) - call("polygamma", 0, 1),
    ),
    Function(
        "regularized_lowergamma",
        ("gammainc",),
        letter="P",
        arity=2,
        definition=lambda s, x: 1 - call("uppergamma", s, x) / _gamma(s),
    ),
    Function(
        "regularized_uppergamma",
        ("gammaincc",),
        letter="Q",
        arity=2,
        definition=lambda s, x: call("uppergamma", s, x) / _gamma(s),
    ),
    # B_x(a, b) is the integral of t^(a - 1) (1 - t)^(b - 1) from 0 to x.
    Function(
        "incomplete_beta",
        ("incompletebeta",),
        letter="B",
        arity=3,
        subscripts=1,
        domain=lambda x, a, b: (Relation(">=", x, ZERO), Relation("<=", x, ONE)),
        smooth=lambda x, a, b: above_zero(x, 1 - x, a),
        positive_if=lambda x, a, b: (x, a),
        partials=lambda x, a, b: (x ** (a - 1) * (1 - x) ** (b - 1), None, None),
        ball=lambda x, a, b: x.beta_lower(a, b),
        largest=LARGEST_ARGUMENT,
        code=CodeTemplates(
            mpmath="mpmath.betainc({1}, {2}, 0, {0})",
            sympy="(sympy.Pow({0}, {1}) / ({1}) * sympy.hyper([{1}, 1 - {2}], [{1} + 1], {0}))",
        ),
    ),
    Function(
        "regularized_beta",
        ("betainc",),
        letter="I",
        arity=3,
        subscripts=1,
        definition=lambda x, a, b: call("incomplete_beta", x, a, b) / call("beta", a, b),
        code=CodeTemplates("special.betainc({1}, {2}, {0})"),
    ),
    Function(
        "ei",
        ("Ei",),
        smooth=lambda x: (Relation("!=", x, ZERO),),
        partials=lambda x: (call("exp", x) / x,),
        sympy="Ei",
        ball=lambda x: x.ei(),
        array="scipy.special.expi",
    ),
    Function(
        "expint",
        ("expint",),
        letter="E",
        arity=2,
        subscripts=1,
        definition=lambda s, x: x ** (s - 1) * call("uppergamma", 1 - s, x),
    ),
    Function("li", ("li",), definition=lambda x: call("ei", call("log", x))),
    Function(
        "si",
        ("Si",),
        total="complex",
        continuous=True,
        smooth=always,
        parity="odd",
        sign="the argument's",
        exact=only_at(0, 0),
        partials=lambda x: (call("sinc", x),),
        sympy="Si",
        ball=lambda x: x.si(),
        code=CodeTemplates("special.sici({0})[0]"),
    ),
    Function(
        "ci",
        ("Ci",),
        domain=above_zero,
        smooth=above_zero,
        partials=lambda x: (call("cos", x) / x,),
        sympy="Ci",
        ball=lambda x: x.ci(),
        code=CodeTemplates("special.sici({0})[1]"),
    ),
    # sin(x) / x. Engineers mean sin(π x) / (π x) by the same name.
    Function(
        "sinc",
        ("sincu",),
        letter="sinc",
        total="complex",
        continuous=True,
        smooth=always,
        parity="even",
        within_one="<=",
        exact=only_at(0, 1),
        partials=lambda x: (-x / 3 * call("hyp0f1", Fraction(5, 2), -(x**2) / 4),),
        sympy="sinc",
        ball=lambda x: x.sinc(),
        code=CodeTemplates("numpy.sinc({0}/numpy.pi)"),
    ),
    # The principal branch of the inverse of x e^x.
    Function(
        "lambertw",
        ("LambertW",),
        letter="W",
        domain=lambda x: (Relation(">=", x, -call("exp", -1)),),
        smooth=lambda x: above_zero(x + call("exp", -1)),
        sign="the argument's",
        exact=only_at(0, 0),
        partials=lambda x: (1 / (x + call("exp", call("lambertw", x))),),
        sympy="LambertW",
        ball=lambda x: x.lambertw(),
        code=CodeTemplates("special.lambertw({0}).real"),
    ),
)
