"""Hypergeometric functions. The formulas are those of the DLMF, chapters 13, 15, 16 and 19."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import acb, arb, ctx

from eqcheck.symbolic.functions.row import LARGEST_ARGUMENT, CodeTemplates, Function, above_zero, always
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, Expr, Mul, Relation, call

_LARGE_PARAMETER, _BITS_FOR_QUADRATURE = 100, 320


def _by_series(ball: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, kept from Arb's quadrature wherever that would take minutes and cannot be interrupted.

    Arb integrates numerically if its series cancel and all arguments are real. So x gets an imaginary part within
    rounding of 0. A result that is too wide then makes the caller raise the precision.
    """

    def guarded(*args: Any) -> Any:
        *parameters, x = args
        is_slow = ctx.prec > _BITS_FOR_QUADRATURE and any(abs(parameter) > _LARGE_PARAMETER for parameter in parameters)
        if not is_slow or not isinstance(x, arb) or x == 1:
            return ball(*args)
        return ball(*map(acb, parameters), acb(x, arb(0, abs(x) * arb(2) ** -ctx.prec))).real

    return guarded


def _slope(name: str, args: tuple[Expr, ...], upper: int, lower: int) -> tuple[Expr | None, ...]:
    """The partial derivatives, of which only that by x is known (DLMF 16.3.1).

    It is the function with each parameter raised by 1, times the first `upper` parameters, over the next `lower`.
    """
    *parameters, x = args
    factors = (*parameters[:upper], *(b**-1 for b in parameters[upper : upper + lower]))
    return (*(None for _ in parameters), Mul((*factors, call(name, *(p + 1 for p in parameters), x))))


def _series(upper: int, lower: int, *, regularized: bool = False, **columns: Any) -> Function:
    """The row of pFq. The regularized one is divided by the gamma of each lower parameter, and so has no poles.

    p is `upper` and q is `lower`. The arguments are the p upper parameters, the q lower ones, and last x. `columns` has
    further columns of the row.
    """
    name = f"hyp{upper}f{lower}" + ("_regularized" if regularized else "")
    # In the code, `{k}` stands for argument k and `$` for the library.
    above, below = (", ".join(f"{{{k}}}" for k in places) for places in (range(upper), range(upper, upper + lower)))
    lists = f"[{above}], [{below}], {{{upper + lower}}}"
    gammas = "".join(f" / $.gamma({{{k}}})" for k in range(upper, upper + lower)) if regularized else ""
    code = f"($.hyper({lists}){gammas})"

    def smooth(*args: Expr) -> tuple[Relation, ...]:
        inside = (1 - args[-1],) if upper > lower else ()
        return above_zero(*(() if regularized else args[upper:-1]), *inside)

    def ball(*args: Any) -> Any:
        *parameters, x = args
        # FLINT has routines of its own for 0F1, 1F1 and 2F1.
        if lower == 1 and upper <= 2:
            return getattr(x, f"hypgeom_{upper}f1")(*parameters, regularized=regularized)
        return x.hypgeom(parameters[:upper], parameters[upper:], regularized=regularized)

    return Function(
        name,
        (rf"{{}}_{upper}\mathbf{{F}}_{lower}" if regularized else f"{{}}_{upper}F_{lower}",),
        arity=upper + lower + 1,
        domain=(lambda *args: (Relation("<=", args[-1], ONE),)) if upper > lower else None,
        smooth=smooth,
        singular=lambda *args: (1 - args[-1],) if upper > lower else (),
        exists_if=always if regularized and upper <= lower else None,
        positive_if=lambda *args: args,
        poles=None if regularized else lambda *args: args[upper:-1],
        partials=lambda *args: _slope(name, args, upper, 0 if regularized else lower),
        ball=_by_series(ball),
        largest=LARGEST_ARGUMENT,
        code=CodeTemplates(mpmath=code.replace("$", "mpmath"), sympy=code.replace("$", "sympy")),
        **columns,
    )


ROWS = (
    _series(0, 1, array="scipy.special.hyp0f1"),
    _series(1, 1, array="scipy.special.hyp1f1"),
    _series(2, 1, array="scipy.special.hyp2f1"),
    _series(1, 2),
    _series(2, 2),
    _series(3, 2),
    *(_series(upper, 1, regularized=True) for upper in (0, 1, 2)),
    Function(
        "hyperu",
        ("U",),
        arity=3,
        partials=lambda a, b, x: (None, None, -a * call("hyperu", a + 1, b + 1, x)),
        domain=lambda a, b, x: above_zero(x),
        smooth=lambda a, b, x: above_zero(x),
        singular=lambda a, b, x: (x,),
        positive_if=lambda a, b, x: (a, x),
        ball=_by_series(lambda a, b, x: x.hypgeom_u(a, b)),
        largest=LARGEST_ARGUMENT,
        array="scipy.special.hyperu",
        code=CodeTemplates(sympy="(sympy.exp({2})*sympy.meijerg([[], [{0} - {1} + 1]], [[0, 1 - {1}], []], {2}))"),
    ),
    # Scaled to tend to 1 as x grows.
    Function(
        "hyperu_scaled", ("Ustar",), letter="U^*", arity=3, definition=lambda a, b, x: x**a * call("hyperu", a, b, x)
    ),
    # The complete elliptic integrals, of the parameter m = k².
    Function("ellipk", ("ellipk",), definition=lambda m: PI / 2 * call("hyp2f1", HALF, HALF, 1, m)),
    Function("ellipe", ("ellipe",), definition=lambda m: PI / 2 * call("hyp2f1", -HALF.value, HALF, 1, m)),
)
