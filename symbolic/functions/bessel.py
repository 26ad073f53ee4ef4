"""Bessel and Airy functions. The formulas are those of the DLMF, chapters 9 and 10."""

from __future__ import annotations

from typing import Any

from eqcheck.symbolic.functions.row import LARGEST_ARGUMENT, CodeTemplates, Function, above_zero, always, is_integer
from eqcheck.symbolic.tree.nodes import HALF, IMAGINARY, PI, call


def _bessel(letter: str, /, lower: int, upper: int, **columns: Any) -> Function:
    """The row of I, J, K or Y. Its derivative is (lower f_{n-1} + upper f_{n+1}) / 2, by DLMF 10.6.1 and 10.29.1."""
    name = f"bessel{letter.lower()}"
    return Function(
        name,
        arity=2,
        subscripts=1,
        smooth=lambda order, x: above_zero(x),
        singular=lambda order, x: (x,),
        partials=lambda order, x: (None, (lower * call(name, order - 1, x) + upper * call(name, order + 1, x)) / 2),
        recurrence=lambda order, x: (-upper * x, -2 * order, lower * x),
        sympy=name,
        ball=lambda order, x: getattr(x, f"bessel_{letter.lower()}")(order),
        largest=LARGEST_ARGUMENT,
        array=f"scipy.special.{letter.lower()}v",
        **{"spellings": (letter,), **columns},
    )


def _airy(word: str, place: int) -> tuple[Function, Function]:
    """The function and its derivative, which y'' = x y ties together. `place` is where SciPy returns the function."""
    name, method = f"airy{word.lower()}", f"airy_{word.lower()}"
    entire: dict[str, Any] = {"total": "complex", "continuous": True, "smooth": always, "largest": LARGEST_ARGUMENT}
    function = Function(
        name,
        (word,),
        partials=lambda x: (call(f"{name}prime", x),),
        sympy=name,
        ball=lambda x: getattr(x, method)(),
        code=CodeTemplates(f"special.airy({{0}})[{place}]"),
        **entire,
    )
    slope = Function(
        f"{name}prime",
        (f"{word}Prime",),
        partials=lambda x: (x * call(name, x),),
        sympy=f"{name}prime",
        ball=lambda x: getattr(x, method)(derivative=1),
        code=CodeTemplates(f"special.airy({{0}})[{place + 1}]", f"mpmath.{name}({{0}}, 1)"),
        **entire,
    )
    return function, slope


def _hankel(kind: int, sign: int) -> Function:
    """The row of Hankel's function of the first or the second kind, J + sign i Y."""
    return Function(
        f"hankel{kind}",
        ("Hankel" + "I" * kind,),
        letter=f"H^{{({kind})}}",
        arity=2,
        subscripts=1,
        definition=lambda order, x: call("besselj", order, x) + sign * IMAGINARY * call("bessely", order, x),
    )


ROWS = (
    _bessel(
        "I",
        1,
        1,
        positive_if=lambda order, x: (order + 1, x),
        exists_if=lambda order, x: is_integer(order),
        at_infinity=lambda order, x: (2 * PI * x) ** -HALF * call("exp", x),
    ),
    _bessel(
        "K",
        -1,
        -1,
        positive_if=lambda order, x: (x,),
        at_infinity=lambda order, x: (PI / (2 * x)) ** HALF * call("exp", -x),
    ),
    _bessel("J", 1, -1, exists_if=lambda order, x: is_integer(order)),
    _bessel("Y", 1, -1, spellings=("bessely",), letter="Y"),
    _hankel(1, 1),
    _hankel(2, -1),
    *_airy("Ai", 0),
    *_airy("Bi", 2),
)
