"""The elementary functions of scalars."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import methodcaller

from eqcheck.symbolic.functions.row import Function
from eqcheck.symbolic.tree.nodes import HALF, MINUS_ONE, ONE, ZERO, Expr, Operand, Relation, call


def _smooth(
    name: str,
    spellings: str,
    slope: Callable[[Expr], Operand],
    inverse: str | None = None,
    domain: Callable[[Expr], tuple[Relation, ...]] | None = None,
) -> Function:
    """A function of one argument that SymPy, python-flint and NumPy all know by the same name."""
    return Function(
        name,
        tuple(spellings.split()),
        inverse=inverse,
        partials=lambda x: (slope(x),),
        domain=domain,
        sympy=name,
        ball=methodcaller(name),
        array=f"numpy.{name}",
    )


def _up_to_one(x: Expr) -> tuple[Relation, ...]:
    return Relation(">=", x, MINUS_ONE), Relation("<=", x, ONE)


def _below_one(x: Expr) -> tuple[Relation, ...]:
    return Relation(">", x, MINUS_ONE), Relation("<", x, ONE)


def _step(x: Expr) -> Expr:
    return (1 + call("sign", x)) / 2


ROWS = (
    _smooth("exp", "exp", lambda x: call("exp", x), "log"),
    _smooth("log", "log ln", lambda x: x**-1, "exp", lambda x: (Relation(">", x, ZERO),)),
    _smooth("sin", "sin", lambda x: call("cos", x), "asin"),
    _smooth("cos", "cos", lambda x: -call("sin", x), "acos"),
    _smooth("tan", "tan", lambda x: 1 + call("tan", x) ** 2, "atan"),
    _smooth("asin", "arcsin asin", lambda x: (1 - x**2) ** -HALF.value, "sin", _up_to_one),
    _smooth("acos", "arccos acos", lambda x: -((1 - x**2) ** -HALF.value), "cos", _up_to_one),
    _smooth("atan", "arctan atan", lambda x: 1 / (1 + x**2), "tan"),
    _smooth("sinh", "sinh", lambda x: call("cosh", x), "asinh"),
    _smooth("cosh", "cosh", lambda x: call("sinh", x), "acosh"),
    _smooth("tanh", "tanh", lambda x: call("cosh", x) ** -2, "atanh"),
    _smooth("asinh", "arsinh arcsinh asinh", lambda x: (x**2 + 1) ** -HALF.value, "sinh"),
    _smooth(
        "acosh",
        "arcosh arccosh acosh",
        lambda x: (x**2 - 1) ** -HALF.value,
        "cosh",
        lambda x: (Relation(">=", x, ONE),),
    ),
    _smooth("atanh", "artanh arctanh atanh", lambda x: 1 / (1 - x**2), "tanh", _below_one),
    Function("logb", ("log",), arity=2, subscripts=1, definition=lambda base, x: call("log", x) / call("log", base)),
    Function("log1p", ("log1p",), definition=lambda x: call("log", 1 + x)),
    Function("expm1", ("expm1",), definition=lambda x: call("exp", x) - 1),
    Function("logit", ("logit",), inverse="logistic", definition=lambda x: call("log", x / (1 - x))),
    Function(
        "logistic", ("logistic", "sigmoid", "expit"), inverse="logit", definition=lambda x: 1 / (1 + call("exp", -x))
    ),
    Function("softplus", ("softplus",), definition=lambda x: call("log", 1 + call("exp", x))),
    Function("cot", ("cot",), definition=lambda x: call("cos", x) / call("sin", x)),
    Function("sec", ("sec",), definition=lambda x: call("cos", x) ** -1),
    Function("csc", ("csc", "cosec"), definition=lambda x: call("sin", x) ** -1),
    Function("coth", ("coth",), definition=lambda x: call("tanh", x) ** -1),
    Function("sech", ("sech",), definition=lambda x: call("cosh", x) ** -1),
    Function("csch", ("csch",), definition=lambda x: call("sinh", x) ** -1),
    Function(
        "abs",
        ("abs",),
        partials=lambda x: (call("sign", x),),
        kink=lambda x: x,
        sympy="Abs",
        exact=abs,
        ball=abs,
        array="numpy.abs",
    ),
    Function(
        "sign",
        ("sign", "sgn"),
        partials=lambda x: (0,),
        kink=lambda x: x,
        sympy="sign",
        exact=lambda x: (x > 0) - (x < 0),
        ball=methodcaller("sgn"),
        array="numpy.sign",
    ),
    Function(
        "floor",
        ("floor",),
        partials=lambda x: (0,),
        kink=lambda x: x - call("floor", x),
        sympy="floor",
        exact=math.floor,
        ball=methodcaller("floor"),
        complex=False,
        array="numpy.floor",
    ),
    Function("ceil", ("ceil",), definition=lambda x: -call("floor", -x)),
    Function(
        "max",
        ("max",),
        arity=2,
        partials=lambda x, y: (_step(x - y), _step(y - x)),
        kink=lambda x, y: x - y,
        sympy="Max",
        exact=max,
        ball=lambda x, y: x.max(y),
        complex=False,
        array="numpy.maximum",
    ),
    Function(
        "min",
        ("min",),
        arity=2,
        partials=lambda x, y: (_step(y - x), _step(x - y)),
        kink=lambda x, y: x - y,
        sympy="Min",
        exact=min,
        ball=lambda x, y: x.min(y),
        complex=False,
        array="numpy.minimum",
    ),
    Function("re", ("Re",), sympy="re", exact=lambda x: x, ball=lambda z: z.real, array="numpy.real"),
    Function("im", ("Im",), sympy="im", exact=lambda x: 0, ball=lambda z: z.imag, array="numpy.imag"),
    Function("conjugate", ("conj",), definition=lambda z: 2 * call("re", z) - z),
)
