"""The ranges of discrete variables, from the linear conditions on them."""

from __future__ import annotations

import math
from dataclasses import replace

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

Bounds = dict[ScalarTerm, list[float]]


def without_equations(region: Region, deadline: Deadline) -> Region:
    """With each equation such as `a + b + c = 10` solved for its last variable."""
    for condition in region.conditions:
        constant, weighted = summands(condition.term)
        discrete = [axis.variable for axis in region.axes if axis.is_discrete]
        if condition.signs != (0,) or any(x not in discrete for x, _ in weighted):
            continue
        if all(value.denominator == 1 for value in (constant, *(weight for _, weight in weighted))):
            for x in (x for x in reversed(discrete) if abs(dict(weighted).get(x, 0)) == 1):
                value = x - condition.term * dict(weighted)[x]
                others = [other for other in region.conditions if other is not condition]
                if x.sign:
                    others.append(SignCondition(x, (0, 1)))
                kept = replace(region, conditions=tuple(others))
                axes = [axis for axis in region.axes if axis.variable is not x]
                return without_equations(kept.changed({x: value}, axes, deadline), deadline)
    return region


def with_reciprocal_gammas(body: ScalarTerm, deadline: Deadline) -> ScalarTerm:
    """So that 1 / (n - k)! is 0 past k = n, instead of undefined."""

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
            return total(absolute(branch) for branch in dict.fromkeys(branches) if branch is not UNDEFINED)
        if term.op == "product":
            return multiply((widened(base) if power > 0 else base, power) for base, power in factors(term)[1])
        return with_args(term, list(map(widened, term.args))) if term.op == "sum" else term

    conditions = tuple(condition for condition in region.conditions if not is_erratic(condition.term))
    return replace(region, body=widened(region.body), conditions=conditions)


def _floor(constant: ScalarTerm, strictly: bool) -> int:
    """The greatest whole number up to the constant, or below it."""
    if constant.op == "number":
        return int(math.ceil(constant.data) - 1 if strictly else math.floor(constant.data))
    with ball_precision(256):
        nearest = (constants([constant], 200)[0].mid() + 0.5).floor().unique_fmpz()
        gap = constants([constant - int(nearest)], 40)[0]
    return int(nearest) - int(bool(gap < 0) or (strictly and not gap > 0))


def _tighten(bounds: Bounds, term: ScalarTerm, strictly: bool) -> bool:
    """By `term >= 0`, if it is linear in discrete variables. Whether the bounds now say all that it does."""
    linear = [(x, weight) for x, weight in summands(term)[1] if x.variable_mask]
    if any(x not in bounds for x, _ in linear):
        return False
    for x, weight in linear:
        most = [(other, slope, bounds[other][slope > 0]) for other, slope in linear if other is not x]
        if all(math.isfinite(end) for *_, end in most):
            rest = term - x * weight
            for other, slope, end in most:
                rest += (number(int(end)) - other) * slope
            limit = _floor(rest / magnitude(weight), strictly)
            bounds[x][weight < 0] = min(bounds[x][1], limit) if weight < 0 else max(bounds[x][0], -limit)
    return len(linear) == 1


def range_of(region: Region, x: ScalarTerm) -> tuple[float, float, Region]:
    """The least and greatest value of a discrete variable, and the region without the conditions that only say so."""
    bounds: Bounds = {a.variable: [0 if a.variable.sign else -math.inf, math.inf] for a in region.axes if a.is_discrete}
    spent = set()
    for _ in bounds:
        for condition in region.conditions:
            sides = [side for side in (1, -1) if -side not in condition.signs]
            used = [_tighten(bounds, condition.term * side, 0 not in condition.signs) for side in sides]
            if used and all(used) and condition.term.variable_mask == x.variable_mask:
                spent.add(condition)
    low, high = bounds[x]
    return low, high, replace(region, conditions=tuple(other for other in region.conditions if other not in spent))
