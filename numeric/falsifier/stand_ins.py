"""Smooth functions to stand for those that an author never defines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from eqcheck.numeric.evaluation import Evaluator, Undefined
from eqcheck.numeric.evaluation.evaluator import is_lifted
from eqcheck.numeric.falsifier.styles import Style, magnitude, real
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.numeric.point import StandIn
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import HALF, ONE, SCALAR, Apply, Blocks, Expr, Symbol, call
from eqcheck.symbolic.tree.shapes import shape

_MOST_COEFFICIENTS = 5000
"""The entries of the value times those of the arguments."""


def stand_in(use: Apply, scope: Evaluator, sampler: Sampler, exponential: bool) -> StandIn:
    """A random function for arguments and a value of the sizes that this use has, with the declared traits.

    With `exponential`, some styles give an exponential, as a claim about a limit needs.
    """
    # An analytic function of a square matrix is drawn as one of a scalar, which the evaluator lifts.
    if is_lifted(use) and "analytic" in use.traits:
        use = replace(use, args=(ONE,), shape=SCALAR)
    count = sum(rows * columns for rows, columns in (scope.size(shape(arg)) for arg in use.args))
    if not count:
        raise Unsupported(f"the function {use.name} has no argument")
    # One for each entry of each argument.
    parameters = [Symbol("u")] if count == 1 else [Symbol(f"u_{{{k + 1}}}") for k in range(count)]
    rows, columns = scope.size(use.shape)
    if rows * columns * count > _MOST_COEFFICIENTS:
        raise Undefined(f"the function {use.name} is too large to draw")
    entry: Callable[[Sequence[Symbol], Sampler], Expr] = _generic
    if exponential and sampler.style in (Style.WHOLE, Style.NEGATIVE, Style.EDGE):
        entry = _exponential
    if traits := use.traits - {"analytic"}:
        entry = partial(_shaped, traits)
    grid = tuple(tuple(entry(parameters, sampler) for _ in range(columns)) for _ in range(rows))
    return StandIn(tuple(parameters), grid[0][0] if rows == 1 == columns else Blocks(grid))


def _shaped(traits: frozenset[str], parameters: Sequence[Symbol], sampler: Sampler) -> Expr:
    """A function that is convex or concave, and increasing or decreasing in each argument, as far as `traits` ask.

    Each is strictly so, since authors who write "increasing" often mean that.
    """
    bend = ("convex" in traits) - ("concave" in traits)
    slope = ("increasing" in traits) - ("decreasing" in traits)
    if len(traits) > abs(bend) + abs(slope):
        raise Unsupported(f"no function is drawn that is {' and '.join(sorted(traits))}")
    rng, style = sampler.rng, Style.PLAIN if sampler.style in (Style.PLAIN, Style.LEVEL) else Style.SIGNED
    rising = build.add(*(build.mul(magnitude(rng, style), parameter) for parameter in parameters), real(rng, style))
    if not bend:
        forms = (rising, rising**3, call("atan", rising), call("exp", rising), -call("exp", -rising))
        return build.mul(slope, rng.choice(forms))
    if slope:
        line = build.mul(bend * slope, rising)
        return build.mul(bend, rng.choice((call("exp", line), line + (1 + line**2) ** HALF)))
    square = build.add(*(build.add(parameter, real(rng, style)) ** 2 for parameter in parameters), rising**2)
    bowl = rng.choice((square, square**2, (1 + square) ** HALF))
    return build.add(build.mul(bend, bowl), build.mul(real(rng, style), rising), real(rng, style))


def _exponential(parameters: Sequence[Symbol], sampler: Sampler) -> Expr:
    """exp(u), exp(-u) or exp(u^2), by the style. No rational function grows or decays like them."""
    total = build.add(*parameters)
    return call("exp", {Style.WHOLE: total, Style.NEGATIVE: build.neg(total)}.get(sampler.style, total**2))


def _generic(parameters: Sequence[Symbol], sampler: Sampler) -> Expr:
    """A rational function without a pole, of which no derivative vanishes. In the positive styles it is positive.

    The plain styles give a power of a line, which is easy to check on paper.
    """
    rng = sampler.rng

    def line(style: Style, constant: Fraction | int) -> Expr:
        return build.add(*(build.mul(real(rng, style), parameter) for parameter in parameters), constant)

    if sampler.style in (Style.PLAIN, Style.LEVEL):
        return build.power(
            line(Style.LEVEL if len(parameters) == 1 else Style.PLAIN, rng.randint(0, 1)), rng.randint(1, 3)
        )
    first, second, third = (line(Style.SIGNED, real(rng, Style.SIGNED)) for _ in range(3))
    bump = build.div(magnitude(rng, Style.SIGNED), 1 + first**2)
    if sampler.style in (Style.POSITIVE, Style.UNIT, Style.LARGE):
        return build.add(bump, second**2)
    return build.add(bump, build.mul(second, third), line(Style.SIGNED, 0) ** 3)
