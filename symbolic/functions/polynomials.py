"""The classical orthogonal polynomials. The formulas are those of the DLMF, sections 18.7 and 18.9."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from eqcheck.symbolic.functions.row import CodeTemplates, Function, is_integer, whole_order
from eqcheck.symbolic.tree.nodes import HALF, TWO, Expr, call

_HIGHEST_DEGREE = 2_000
_HIGHEST_EXACT_DEGREE = 200


def _family(
    name: str,
    letter: str,
    method: str,
    recurrence: Callable[..., tuple[Any, Any, Any]],
    first: Callable[..., Any],
    slope: Callable[..., Expr],
    *,
    parameters: int = 0,
    mirror: Callable[[int], tuple[int, int]] | None = None,
    **columns: Any,
) -> Function:
    """The row of a polynomial of a whole degree n, which comes first; then come the parameters, and last x.

    That of degree 0 is 1, and `first` gives that of degree 1. Below 0 it is 0, unless `mirror` gives a sign and a
    degree that stand for it. `method` is python-flint's name.
    """

    def natural(degree: int) -> tuple[int, int]:
        if degree >= 0:
            return 1, degree
        return mirror(degree) if mirror else (0, 0)

    def exact(degree: Fraction, *args: Fraction) -> Fraction | None:
        """By the three-term recurrence. None where its leading coefficient vanishes."""
        if degree.denominator != 1 or abs(degree) > _HIGHEST_EXACT_DEGREE:
            return None
        sign, count = natural(int(degree))
        current, following = Fraction(1), first(*args)
        for k in range(1, count):
            above, middle, below = recurrence(k, *args)
            if not above:
                return None
            current, following = following, -(middle * following + below * current) / above
        return Fraction(sign * (following if count else current))

    def ball(degree: Any, *args: Any) -> Any:
        *others, x = args
        if (whole := whole_order(degree)) is None:
            return x * math.nan
        sign, count = natural(whole)
        return sign * getattr(x, method)(count, *others)

    return Function(
        name,
        (name,),
        letter=letter,
        arity=parameters + 2,
        subscripts=1,
        smooth=lambda n, *args: is_integer(n),
        exists_if=lambda n, *args: is_integer(n),
        partials=lambda *args: (*(None for _ in args[1:]), slope(*args)),
        recurrence=recurrence,
        degree_one=first,
        has_degree=True,
        exact=exact,
        ball=ball,
        largest=_HIGHEST_DEGREE,
        **columns,
    )


def _jacobi_recurrence(n: Any, a: Any, b: Any, x: Any) -> tuple[Any, Any, Any]:
    s = 2 * n + a + b
    return (
        2 * (n + 1) * (n + a + b + 1) * s,
        -(s + 1) * (s * (s + 2) * x + a * a - b * b),
        2 * (n + a) * (n + b) * (s + 2),
    )


def _zero_below(text: str, library: str) -> str:
    """Code for a polynomial that is 0 at negative degrees, where the libraries continue it otherwise."""
    return f"({library}.{text} if {{0}} >= 0 else 0)"


ROWS = (
    _family(
        "legendre",
        "P",
        "legendre_p",
        lambda n, x: (n + 1, -(2 * n + 1) * x, n),
        lambda x: x,
        lambda n, x: call("gegenbauer", call("abs", n + HALF) - 3 * HALF, 3 * HALF, x),
        mirror=lambda n: (1, -n - 1),
        sympy="legendre",
        array="scipy.special.eval_legendre",
    ),
    _family(
        "chebyt",
        "T",
        "chebyshev_t",
        lambda n, x: (1, -2 * x, 1),
        lambda x: x,
        lambda n, x: n * call("chebyu", n - 1, x),
        mirror=lambda n: (1, -n),
        sympy="chebyshevt",
        array="scipy.special.eval_chebyt",
    ),
    _family(
        "chebyu",
        "U",
        "chebyshev_u",
        lambda n, x: (1, -2 * x, 1),
        lambda x: 2 * x,
        lambda n, x: 2 * call("sign", n + 1) * call("gegenbauer", call("abs", n + 1) - 2, 2, x),
        mirror=lambda n: (0, 0) if n == -1 else (-1, -n - 2),
        sympy="chebyshevu",
        array="scipy.special.eval_chebyu",
    ),
    # The physicists'. The factor n + 1 lets the recurrence hold at n = -1 too.
    _family(
        "hermite",
        "H",
        "hermite_h",
        lambda n, x: (n + 1, -2 * (n + 1) * x, 2 * n * (n + 1)),
        lambda x: 2 * x,
        lambda n, x: 2 * n * call("hermite", n - 1, x),
        code=CodeTemplates(
            "special.eval_hermite(numpy.asarray({0}).astype(int), {1})",
            _zero_below("hermite({0}, {1})", "mpmath"),
            _zero_below("hermite({0}, {1})", "sympy"),
        ),
    ),
    Function(
        "hermite_e",
        ("He",),
        arity=2,
        subscripts=1,
        definition=lambda n, x: TWO ** (-n / 2) * call("hermite", n, x / TWO**HALF),
    ),
    _family(
        "genlaguerre",
        "L",
        "laguerre_l",
        lambda n, a, x: (n + 1, x - 2 * n - a - 1, n + a),
        lambda a, x: 1 + a - x,
        lambda n, a, x: -call("genlaguerre", n - 1, a + 1, x),
        parameters=1,
        code=CodeTemplates(
            "special.eval_genlaguerre(numpy.asarray({0}).astype(int), {1}, {2})",
            _zero_below("laguerre({0}, {1}, {2})", "mpmath"),
            _zero_below("assoc_laguerre({0}, {1}, {2})", "sympy"),
        ),
    ),
    Function(
        "laguerre",
        ("laguerre",),
        letter="L",
        arity=2,
        subscripts=1,
        definition=lambda n, x: call("genlaguerre", n, 0, x),
    ),
    _family(
        "gegenbauer",
        "C",
        "gegenbauer_c",
        lambda n, a, x: (n + 1, -2 * (n + a) * x, n + 2 * a - 1),
        lambda a, x: 2 * a * x,
        lambda n, a, x: 2 * a * call("gegenbauer", n - 1, a + 1, x),
        parameters=1,
        code=CodeTemplates(
            "special.eval_gegenbauer(numpy.asarray({0}).astype(int), {1}, {2})",
            _zero_below("gegenbauer({0}, {1}, {2})", "mpmath"),
            _zero_below("gegenbauer({0}, {1}, {2})", "sympy"),
        ),
    ),
    _family(
        "jacobi",
        "P",
        "jacobi_p",
        _jacobi_recurrence,
        lambda a, b, x: (a - b + (a + b + 2) * x) / 2,
        lambda n, a, b, x: (n + a + b + 1) / 2 * call("jacobi", n - 1, a + 1, b + 1, x),
        parameters=2,
        code=CodeTemplates(
            "special.eval_jacobi(numpy.asarray({0}).astype(int), {1}, {2}, {3})",
            _zero_below("jacobi({0}, {1}, {2}, {3})", "mpmath"),
            _zero_below("jacobi({0}, {1}, {2}, {3})", "sympy"),
        ),
    ),
)
