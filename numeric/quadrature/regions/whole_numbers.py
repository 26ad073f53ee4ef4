"""The ranges of discrete variables, from the linear conditions on them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import constants
from eqcheck.numeric.quadrature.program.terms import (
    UNDEFINED,
    ScalarTerm,
    absolute,
    apply,
    choose,
    factors,
    magnitude,
    mask_of,
    multiply,
    number,
    summands,
    total,
    with_args,
)
from eqcheck.numeric.quadrature.program.walk import rewrite
from eqcheck.numeric.quadrature.regions.cutting import ranges_on
from eqcheck.numeric.quadrature.regions.region import Region, SignCondition
from eqcheck.symbolic.deadline import Deadline

Bounds = dict[ScalarTerm, tuple[float, float]]
"""For each discrete variable, its least and its greatest value as far as they are known."""


class IndexRange(NamedTuple):
    low: float
    high: float
    """Both are whole numbers, or infinite."""
    region: Region
    """Without the conditions that only state this range."""


def without_equations(region: Region, deadline: Deadline) -> Region:
    """With each equation such as `a + b + c = 10` solved for its last variable of weight 1 or -1, whose axis goes."""
    for condition in region.conditions:
        constant, weighted = summands(condition.term)
        discrete = [axis.variable for axis in region.axes if axis.is_discrete]
        if condition.signs != (0,) or any(x not in discrete for x, _ in weighted):
            continue
        if all(value.denominator == 1 for value in (constant, *(weight for _, weight in weighted))):
            # With a weight of 1 or -1, the solution is whole whatever the other variables are.
            for x in (x for x in reversed(discrete) if abs(dict(weighted).get(x, 0)) == 1):
                value = x - condition.term * dict(weighted)[x]
                others = [other for other in region.conditions if other is not condition]
                if x.sign:  # x is natural, so the value that replaces it must not be negative.
                    others.append(SignCondition(x, (0, 1)))
                kept = replace(region, conditions=tuple(others))
                axes = [axis for axis in region.axes if axis.variable is not x]
                return without_equations(kept.changed({x: value}, axes, deadline), deadline)
    return region


def with_reciprocal_gammas(body: ScalarTerm, deadline: Deadline) -> ScalarTerm:
    """With each 1 / gamma as `rgamma`, so that 1 / (n - k)! is 0 past k = n instead of undefined."""

    def rule(_: ScalarTerm, term: ScalarTerm) -> ScalarTerm:
        coefficient, powers = factors(term)
        poles = [base for base, power in powers if base.op == "gamma" and power < 0 and power.denominator == 1]
        if not poles:
            return term
        return multiply((apply("rgamma", *b.args), -p) if b in poles else (b, p) for b, p in powers) * coefficient

    return rewrite(body, rule, deadline=deadline)


def without_erratic_switches(region: Region, k: ScalarTerm, start: int, deadline: Deadline) -> Region:
    """A kernel that is no smaller from `start` on, without conditions such as j k = 101 that hold here and there."""
    cell = tuple(replace(axis, lower=number(start)) if axis.variable is k else axis for axis in region.axes)
    continuous = mask_of(axis.variable for axis in region.axes if not axis.is_discrete)

    def is_erratic(switch: ScalarTerm) -> bool:
        """Whether a switch in k and other discrete variables may still change sign, and is no linear bound on those."""
        if not switch.variable_mask & k.variable_mask or switch.variable_mask & continuous:
            return False
        is_linear = all(x.op == "variable" or not x.variable_mask for x, _ in summands(switch)[1])
        if switch.variable_mask != k.variable_mask and is_linear:
            return False
        ((low, high),) = ranges_on(cell, switch)
        return low <= 0 <= high

    def widened(term: ScalarTerm) -> ScalarTerm:
        """Only a switch that is a factor or a term: inside a function, a larger branch may make a smaller kernel."""
        deadline.check()
        if term.op == "choose":
            branches = [widened(branch) for branch in term.args[1:]]
            if not is_erratic(term.args[0]):
                return choose(term.args[0], *branches)
            # Whichever branch is taken, it is no larger than this.
            return total(absolute(branch) for branch in dict.fromkeys(branches) if branch is not UNDEFINED)
        if term.op == "product":
            return multiply((widened(base) if power > 0 else base, power) for base, power in factors(term)[1])
        return with_args(term, list(map(widened, term.args))) if term.op == "sum" else term

    conditions = tuple(condition for condition in region.conditions if not is_erratic(condition.term))
    return replace(region, body=widened(region.body), conditions=conditions)


def _floor(constant: ScalarTerm, strictly: bool) -> int:
    """The greatest whole number up to the constant, or `strictly` below it."""
    if constant.op == "number":
        return int(math.ceil(constant.data) - 1 if strictly else math.floor(constant.data))
    with ball_precision(256):
        nearest = int((constants([constant], 200)[0].mid() + 0.5).floor().unique_fmpz())
        gap = constants([constant - nearest], 40)[0]
    # A gap that balls cannot tell from 0 counts as 0.
    is_too_high = gap < 0 or (strictly and not gap > 0)
    return nearest - 1 if is_too_high else nearest


def _tighten(bounds: Bounds, term: ScalarTerm, strictly: bool) -> bool:
    """Narrow the bounds by `term >= 0`, or `strictly` by `term > 0`, if that is linear in discrete variables.

    Each variable is bounded with the others at the ends that make the term greatest. Returns whether the bounds now say
    all that the condition does.
    """
    linear = [(x, weight) for x, weight in summands(term)[1] if x.variable_mask]
    if any(x not in bounds for x, _ in linear):
        return False
    for x, weight in linear:
        others = [(other, slope, bounds[other][1 if slope > 0 else 0]) for other, slope in linear if other is not x]
        if all(math.isfinite(end) for *_, end in others):
            greatest_rest = term - x * weight
            for other, slope, end in others:
                greatest_rest += (number(int(end)) - other) * slope
            limit = _floor(greatest_rest / magnitude(weight), strictly)
            low, high = bounds[x]
            bounds[x] = (low, min(high, limit)) if weight < 0 else (max(low, -limit), high)
    return len(linear) == 1


def range_of(region: Region, x: ScalarTerm) -> IndexRange:
    """The range of a discrete variable, as far as the linear conditions show it."""
    discrete = [axis.variable for axis in region.axes if axis.is_discrete]
    bounds: Bounds = {k: (0 if k.sign else -math.inf, math.inf) for k in discrete}
    spent = set()
    # One round for each variable carries a bound along any chain such as i <= j <= k <= 10.
    for _ in discrete:
        for condition in region.conditions:
            sides = [side for side in (1, -1) if -side not in condition.signs]
            are_absorbed = [_tighten(bounds, condition.term * side, 0 not in condition.signs) for side in sides]
            if are_absorbed and all(are_absorbed) and condition.term.variable_mask == x.variable_mask:
                spent.add(condition)
    kept = tuple(condition for condition in region.conditions if condition not in spent)
    return IndexRange(*bounds[x], replace(region, conditions=kept))
