"""The exact place where the sides of an inequality come closest, such as pi/4 in sin x + cos x < sqrt 2."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction

from eqcheck.numeric.evaluation import Evaluator, Undefined
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.trials import is_admissible
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import DISCRETE, HALF, PI, Derivative, Expr, Symbol, as_expr, call
from eqcheck.symbolic.tree.shapes import is_scalar

_MOST_VARIABLES = 3
_NEWTON_STEPS = 40
_SETTLED = Fraction(1, 10**20)
_FAR = 10**6
_LARGEST_DENOMINATOR = 10**7
"""A fraction this short is seldom within `_SETTLED` of a number by chance."""


def closest_points(comparison: Comparison, start: Point) -> Iterator[Point]:
    """Admissible points near `start` where the difference of the sides is stationary in one scalar."""
    claim = comparison.features.claim
    symbols = [variable.symbol for variable in claim.givens.variables if not variable.family]
    for symbol in [symbol for symbol in symbols if is_scalar(symbol) and symbol.kind not in DISCRETE][:_MOST_VARIABLES]:
        point = None
        with suppress(Undefined, Unsupported, ZeroDivisionError), ball_precision(comparison.features.bits):
            if (place := _stationary(comparison, start, symbol)) is not None:
                scope = Evaluator(comparison.system, start, comparison.deadline)
                point = start.updated({symbol.name: _recognised(place, scope)})
        if point is not None and is_admissible(comparison, point, frozenset([symbol.name])):
            yield point


def _stationary(comparison: Comparison, start: Point, symbol: Symbol) -> Fraction | None:
    """Where the derivative of left minus right by `symbol` vanishes, by Newton's method from `start`.

    None as soon as a step is no shorter than the last.
    """
    claim, place, last_step = comparison.features.claim, start.values[symbol.name], Fraction(_FAR)
    slope = Derivative(claim.left - claim.right, symbol)
    for _ in range(_NEWTON_STEPS):
        if not isinstance(place, Fraction) or abs(place) > _FAR:
            break
        scope = Evaluator(comparison.system, start.updated({symbol.name: place}), comparison.deadline)
        step = nearby_fraction(scope.value(slope / Derivative(slope, symbol)))
        place = (place - step).limit_denominator(_SETTLED.denominator**2)
        if abs(step) < _SETTLED:
            return place
        if abs(step) >= last_step:
            break
        last_step = abs(step)
    return None


def _recognised(place: Fraction, scope: Evaluator) -> Fraction | Expr:
    """The exact number that `place` approximates, or else `place` itself.

    For a short fraction q, the guesses are q, q pi, a root, an exponential, a logarithm and an arctangent of q.
    """

    def short(expr: Expr) -> Fraction:
        return nearby_fraction(scope.value(expr)).limit_denominator(_LARGEST_DENOMINATOR)

    x = as_expr(place)
    if abs(short(x) - place) < _SETTLED:
        return short(x)
    sign, turns = (1 if place > 0 else -1), round(place / math.pi)
    forms: tuple[Callable[[], Expr], ...] = (
        lambda: build.mul(short(x / PI), PI),
        lambda: build.mul(sign, as_expr(short(x * x)) ** HALF),
        lambda: build.mul(sign, call("exp", as_expr(short(call("log", sign * x))))),
        lambda: call("log", as_expr(short(call("exp", x)))),
        lambda: build.add(call("atan", as_expr(short(call("tan", x)))), build.mul(turns, PI)),
    )
    for form in forms:
        with suppress(Undefined):
            if abs(nearby_fraction(scope.value(form() - x))) < _SETTLED:
                return form()
    return place
