"""When an integral that cannot be told from 0 is taken for 0.

No precision shows that a number is 0. But how far a kernel can cancel, short of cancelling wholly, is limited by its
parts: a sum of n fractions by their common denominator, an integral by parts by its boundary terms, and the Fourier
transform of a bell curve by exp(-frequency^2). A value counts as 0 only once it has been followed beyond all of that.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, constants
from eqcheck.numeric.quadrature.program.terms import ZERO, ScalarTerm, factors, magnitude, mask_of, summands, variable
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, rationals_in, substitute, variables_in
from eqcheck.numeric.quadrature.regions.cells import cells_of
from eqcheck.numeric.quadrature.regions.cutting import at_sample
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.regions.roots import Unsolved
from eqcheck.numeric.quadrature.regions.whole_numbers import range_of
from eqcheck.numeric.quadrature.rules.tails import WAVES, has_waves
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.functions import FUNCTIONS

_SPARE_DIGITS = 10
"""A margin beyond all that the kernel's parts account for."""
_STEP_INSIDE, _ROOM_FOR_THE_STEP = Fraction(1, 64), 1.1
"""A boundary term is read off at this share of the way from the limit to a sample point. The second factor makes up for
what the kernel gains over that step."""
_DIGITS_OF_A_TRANSFORM = 250
"""The least that is asked of a Fourier transform in one variable, however modest its numbers are."""
_STEP_DEPTHS: dict[str, Callable[[float], float]] = {
    "tanh": lambda x: 2 * x,
    "erf": lambda x: x * x,
    "erfc": lambda x: x * x,
    "choose": lambda x: x * math.log1p(x),
}
"""By the size of its argument, the e-folds to which a step has levelled out. A switch may cut off a term as small as
1 / x!."""
_POWER_OF_THE_MASS = 3
"""An infinite sum that cancels as exp(-x) does is 1 / mass^2 of its mass. This power leaves room."""


def digits_of_zero(region: Region, wanted: float, mass: Ball, deadline: Deadline) -> float:
    """How many digits of the mass must cancel before the integral is taken for 0.

    An odd kernel needs only the digits `wanted`. Otherwise each way in which a value can be small but not 0 adds the
    digits that it could account for.
    """
    if _is_odd(region):
        return wanted
    body, is_univariate = region.masked_body(), len(region.axes) == 1
    longest, largest = _constant_sizes(body, *(end for axis in region.axes for end in axis.limits))
    mass_digits = max(0.0, _log10(mass)) if mass > 0 else 0.0
    ranges = [range_of(region, axis.variable) for axis in region.axes if axis.is_discrete]
    term_count = max((indices.high - indices.low + 1 for indices in ranges), default=1)
    digits = wanted * (2 if is_univariate else 1) + _SPARE_DIGITS + longest + _digits_of_exponentials(body)
    digits += _digits_of_steps(body, region)
    digits += mass_digits * _POWER_OF_THE_MASS if ranges else mass_digits + _digits_of_boundary_terms(region, deadline)
    if 1 < term_count < math.inf:
        # The length of the terms' common denominator.
        return digits + term_count * (longest + math.log10(term_count))
    if _may_be_a_transform(region.body):
        return max(digits + largest**2, _DIGITS_OF_A_TRANSFORM if is_univariate else 0)
    return digits


def _log10(ball: Ball) -> float:
    with ball_precision(64):
        return float(ball.abs_upper().log()) / math.log(10)


def _digits_of_exponentials(body: ScalarTerm) -> float:
    """The digits by which a constant in an exponent, as in f(x) + exp(-400 - x^2), sets one term below the others."""
    terms = [part for total in in_order(body, within=ANY_VARIABLE) if total.op == "sum" for part in total.args]
    exponents = [base.args[0] for term in terms for base, _ in factors(term)[1] if base.op == "exp"]
    depths = [float(min(magnitude(summands(exponent)[0]), 10**100)) for exponent in exponents]
    return max(depths, default=0.0) / math.log(10)


def _digits_of_steps(body: ScalarTerm, region: Region) -> float:
    """The digits to which a factor is constant, as tanh(x + 200) is, or a condition on an index such as k != 150."""
    steps = [term for term in in_order(body, within=ANY_VARIABLE) if term.op in _STEP_DEPTHS]
    arguments = at_sample(region.axes, *(step.args[0] for step in steps))
    sizes = [min(abs(float(ball)), 1e100) if ball.is_finite() else 0.0 for ball in arguments]
    depths = (_STEP_DEPTHS[step.op](size) for step, size in zip(steps, sizes, strict=True))
    return max(depths, default=0.0) / math.log(10)


def _digits_of_boundary_terms(region: Region, deadline: Deadline) -> float:
    """By how many digits the kernel is below 1 near a finite limit or a jump. (1 - x) exp(-x) cancels down to that."""
    try:
        cells = cells_of(region, deadline).cells
    except Unsolved:
        cells = [region]
    values = []
    for cell in cells:
        for x, end in [(axis.variable, end) for axis in cell.axes for end in axis.limits]:
            # At the limit itself, a factor may vanish.
            near_end = end + (x - end) * _STEP_INSIDE
            values += at_sample(cell.axes, substitute(cell.body, {x: near_end}, deadline))
    depths = [-_log10(value) for value in values if value.is_finite() and not value.contains(0)]
    return _ROOM_FOR_THE_STEP * max([0.0, *depths])


def _is_odd(region: Region) -> bool:
    """Whether its form shows the kernel to be odd about the middle of one variable, or in all real ones together."""
    if any(axis.is_discrete for axis in region.axes):
        return False
    in_limits = set(variables_in(*(end for axis in region.axes for end in axis.limits)))
    mirrorable = [axis for axis in region.axes if len(axis.limits) != 1 and axis.variable not in in_limits]
    for axes in [*([axis] for axis in mirrorable), [axis for axis in mirrorable if not axis.limits]]:
        centred = {axis.variable: variable(axis.index) + sum(axis.limits, ZERO) / 2 for axis in axes}
        body = substitute(region.masked_body(), centred)
        if _parity(body, mask_of(centred)) == -1:
            return True
    return False


def _parity(body: ScalarTerm, reflected: int) -> int:
    """1 if the body is even in the variables of the mask `reflected`, -1 if it is odd, and 0 if neither shows."""
    parities: dict[ScalarTerm, int] = {}
    for term in in_order(body, within=reflected):
        # A term without these variables is not visited, and is even.
        of_args = [parities.get(arg, 1) for arg in term.args]
        if term.op == "variable":
            parities[term] = -1
        elif term.op == "sum":
            # A constant that is not 0 is one more even term.
            parities[term] = _common([*of_args, 1] if summands(term)[0] else of_args)
        elif term.op == "product":
            # A root is even if its base is, and otherwise has no parity.
            parities[term] = math.prod(
                parity ** abs(int(power)) if power.denominator == 1 else max(parity, 0)
                for parity, power in zip(of_args, term.data, strict=True)
            )
        elif term.op == "choose":
            # The first argument is the switch, which must be even. A branch that is 0 has either parity.
            branches = [parity for parity, arg in zip(of_args[1:], term.args[1:], strict=True) if arg is not ZERO]
            parities[term] = _common(branches) if of_args[0] == 1 else 0
        elif of_args == [-1] and term.op in FUNCTIONS:
            parities[term] = {"odd": -1, "even": 1, None: 0}[FUNCTIONS[term.op].parity]
        else:
            parities[term] = 1 if _common(of_args) == 1 else 0
    return parities.get(body, 1)


def _common(parities: list[int]) -> int:
    """The parity that they all have, or 0."""
    return parities[0] if len(set(parities)) == 1 else 0


def _constant_sizes(*roots: ScalarTerm) -> tuple[float, float]:
    """The digits that the longest constant takes to write, and the greatest |c| or 1 / |c| of a constant c."""
    rationals = rationals_in(*roots)
    others = [arg for term in in_order(*roots, within=ANY_VARIABLE) for arg in term.args if not arg.variable_mask]
    logs = [math.log10(abs(value.numerator)) - math.log10(value.denominator) for value in rationals]
    with ball_precision(64):
        logs += [float(abs(ball).log()) / math.log(10) for ball in constants(others, 32) if abs(ball) > 0]
    lengths = [math.log10(abs(value.numerator) * value.denominator) for value in rationals]
    extent = max(map(abs, logs), default=0)
    return max([extent, *lengths]), 10 ** min(extent, 100)


def _may_be_a_transform(body: ScalarTerm) -> bool:
    """Whether waves meet an amplitude that is more than a polynomial."""

    def is_polynomial(term: ScalarTerm) -> bool:
        if term.op == "product":
            return all(power > 0 and power.denominator == 1 for base, power in factors(term)[1] if base.variable_mask)
        return term.op in ("variable", "sum") or term.op in WAVES

    return has_waves(body) and not all(map(is_polynomial, in_order(body, within=ANY_VARIABLE)))
