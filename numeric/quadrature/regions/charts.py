"""Coordinates in which a smooth region is all of R^n, and the way back to the user's variables for messages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    ScalarTerm,
    apply,
    combine,
    exp,
    mask_of,
    product,
    summands,
    variable,
)
from eqcheck.numeric.quadrature.program.walk import rewrite, substitute, variables_in
from eqcheck.numeric.quadrature.regions.region import Axis, Region, standardised
from eqcheck.symbolic.deadline import NEVER, Deadline

_MOST_NAMED = 4
"""A message names at most so many variables."""
_SPREADS = np.geomspace(0.3, 20, 1000)
"""One for each of the points at which a sign is sampled: its standard deviation in the chart."""
_ELSEWHERE = 0.4375
"""For a variable of another factor. It lies in every continuous domain."""


def unconstrained(region: Region, deadline: Deadline, stretch_lines: bool) -> Region:
    """The chart of a smooth region: a positive x becomes e^u, and one in (0, 1) becomes 1 / (1 + e^-u).

    With `stretch_lines` a real x becomes sinh u, so that power tails fall fast. The body gains the Jacobian.
    """
    values: dict[ScalarTerm, ScalarTerm] = {}
    complements: dict[ScalarTerm, ScalarTerm] = {}
    jacobian, axes = [], []
    for axis in region.axes:
        old, new = axis.variable, variable(axis.index)
        axes.append(Axis(new))
        if old.domain == "positive":
            values[old] = exp(new)
            jacobian.append(values[old])
        elif old.domain == "unit":
            values[old] = (1 + exp(-new)) ** -1
            complements[values[old]] = (1 + exp(new)) ** -1
            jacobian.append(values[old] * complements[values[old]])
        elif stretch_lines:
            values[old] = apply("sinh", new)
            jacobian.append(apply("cosh", new))

    def rule(old: ScalarTerm, new: ScalarTerm) -> ScalarTerm:
        return values.get(old) or (_without_cancellation(new, complements) if new.op == "sum" else new)

    body = rewrite(region.body, rule, deadline=deadline) if values else region.body
    return replace(region, body=product([body, *jacobian]), axes=tuple(axes), changes=(*region.changes, values))


def sampled_signs(term: ScalarTerm, axes: tuple[Axis, ...]) -> set[int]:
    """The signs that a term surely has at some of many points, scattered near and far over a cell."""
    # The Jacobians are positive.
    chart = unconstrained(standardised(Region(term, axes), NEVER), NEVER, stretch_lines=True)
    points = np.random.default_rng(0).standard_normal((len(axes), 1, len(_SPREADS))) * _SPREADS
    signs = Integrand(chart.body, chart.variables, NEVER).enclose(points.repeat(2, axis=1)).sign
    return {side for side in (-1, 1) if side in signs}


def _without_cancellation(term: ScalarTerm, complements: dict[ScalarTerm, ScalarTerm]) -> ScalarTerm:
    """a - b p as a (1 - p) + (a - b) p, where 1 - p has a formula of its own."""
    constant, weighted = summands(term)
    for part, weight in weighted:
        if part in complements and constant * weight < 0:
            return term + combine([(complements[part], constant), (part, constant), (ONE, -constant)])
    return term


def _named_values(region: Region, points: Sequence[Sequence[float]]) -> dict[str, Sequence[Ball]]:
    """By name, the values of the user's variables at points in the region's coordinates."""
    names = dict(region.names)
    for values in region.changes:
        names = {name: substitute(term, values) for name, term in names.items()}
    in_region = mask_of(region.variables)
    names = {name: term for name, term in names.items() if term.variable_mask & in_region}
    inputs = {x: [arb(_ELSEWHERE)] * len(points) for x in variables_in(*names.values())}
    inputs.update({x: [arb(point[k]) for point in points] for k, x in enumerate(region.variables)})
    return dict(zip(names, BallProgram(*names.values()).run(inputs), strict=True))


def describe_point(region: Region, point: Sequence[float]) -> str:
    """Such as `x = 1.5, y = 0`."""
    with ball_precision(512):
        values = list(_named_values(region, [point]).items())
    return ", ".join(f"{name} = {float(value):.6g}" for name, (value,) in values[:_MOST_NAMED])


def describe_limit(region: Region, start: Sequence[float], direction: Sequence[float]) -> str:
    """Where the user's variables go along a ray, such as `x -> 0`."""
    points = [[a + b * s for a, b in zip(start, direction, strict=True)] for s in (0, 2**8, 2**10)]
    limits, finite = [], []
    with ball_precision(4096):
        # Between the last two points, a variable that goes to infinity or 0 changes by more than a factor of 2.
        for name, (first, near, far) in _named_values(region, points).items():
            if abs(far) > 2 * abs(near):
                limits.append(f"{name} -> -infinity" if far < 0 else f"{name} -> infinity")
            elif abs(far) < abs(near) / 2:
                limits.append(f"{name} -> 0")
            elif not first.overlaps(far):
                finite.append(f"{name} -> {float(far):.6g}")
    return ", ".join((limits + finite)[:_MOST_NAMED])
