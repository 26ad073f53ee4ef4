"""Where a kernel can have a narrow peak, by its form.

A *well* is a part of the formula at whose zero that can happen: x - m in (x - m)^2 or in tanh(x - m).

The rules see a kernel in float64, which cannot place a peak of width 1 at 10^40. Balls can find the well there by its
change of sign. After a cut at its zero, the peak lies at an end, where the rules look on a logarithmic scale.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram, ball_sign
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, factors, summands
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, most_octaves, variables_in
from eqcheck.numeric.quadrature.rules.tails import has_waves
from eqcheck.symbolic.deadline import Deadline

REMOTE = 2**48
"""Beyond this distance from the origin, or within its reciprocal of a finite end, a well counts as remote."""
_OCTAVES = (48, 96, 192, 768, 6144, 2**21)
"""The powers of 2 at which signs are compared."""
_BITS = 1024
_STEPS_AND_VALLEYS = frozenset({"tanh", "erf", "erfc", "atan", "cosh", "abs"})
_ORDINARY_OCTAVES = 20
"""A linear well whose coefficients lie between 2^-20 and 2^20 has no remote zero."""
_ELSEWHERE = {"natural": 1, "integer": 1, "real": 0.4375, "positive": 0.4375, "unit": 0.4375}
"""By its domain, the value of a variable other than the one that is probed."""


def has_remote_numbers(body: ScalarTerm) -> bool:
    """Whether a rational number in it is so large or so small that it could put a peak at a remote place."""
    return bool(2 ** most_octaves(body) >= REMOTE)


def wells_of(body: ScalarTerm) -> list[ScalarTerm]:
    """The bases of even powers, and the arguments of steps, that may change sign. Waves have too many zeros."""
    wells: list[ScalarTerm] = []
    for term in in_order(body, within=ANY_VARIABLE):
        if term.op == "product":
            wells += [base for base, power in factors(term)[1] if power % 2 == 0]
        elif term.op == "sum":
            wells += [part.args[0] for part in term.args if part.op == "exp"]
        elif term.op in _STEPS_AND_VALLEYS:
            wells += term.args
    return [well for well in dict.fromkeys(wells) if well.variable_mask and not well.sign and not has_waves(well)]


def changing_sign(
    wells: Sequence[ScalarTerm], x: ScalarTerm, places: Sequence[Ball], deadline: Deadline
) -> ScalarTerm | None:
    """The first of the wells that surely has both signs as x runs through the places."""
    wells = [well for well in wells if well.variable_mask & x.variable_mask]
    signs = _signs(wells, x, places, deadline)
    return next((well for well, row in zip(wells, signs, strict=True) if {-1, 1} <= set(row)), None)


def _signs(wells: Sequence[ScalarTerm], x: ScalarTerm, places: Sequence[Ball], deadline: Deadline) -> list[list[int]]:
    """For each well, its sign at each of the places of x; 0 where balls cannot tell."""
    inputs = {other: [arb(_ELSEWHERE[other.domain])] * len(places) for other in variables_in(*wells)}
    with ball_precision(_BITS):
        return [list(map(ball_sign, row)) for row in BallProgram(*wells).run({**inputs, x: places}, deadline)]


def _may_be_remote(body: ScalarTerm) -> list[ScalarTerm]:
    """The wells, without those that are linear with ordinary coefficients. Data make thousands of these."""

    def is_ordinary(well: ScalarTerm) -> bool:
        return all(part.op == "variable" for part, _ in summands(well)[1]) and most_octaves(well) < _ORDINARY_OCTAVES

    return [well for well in wells_of(body) if not is_ordinary(well)]


def remote_well(body: ScalarTerm, variables: Sequence[ScalarTerm], deadline: Deadline) -> ScalarTerm | None:
    """A well with a zero far into an end of the line, the half-line or the unit interval of one of the variables."""
    if not (wells := _may_be_remote(body)):
        return None
    with ball_precision(_BITS):
        large, small = ([arb((1, side * octaves)) for octaves in _OCTAVES] for side in (1, -1))
        ends = {
            "real": ([-x for x in large], large),
            "positive": (small, large),
            "unit": (small, [1 - x for x in small]),
        }
    candidates = (changing_sign(wells, x, end, deadline) for x in variables for end in ends[x.domain])
    return next(filter(None, candidates), None)


def remote_index(body: ScalarTerm, k: ScalarTerm, count: float, deadline: Deadline) -> int | None:
    """An index from `REMOTE` on, and below `count`, at which a well changes its sign. It is found by bisection."""
    if count <= REMOTE + 1:
        return None
    wells = [well for well in _may_be_remote(body) if well.variable_mask & k.variable_mask]
    places = sorted({int(min(2**octaves, count - 1)) for octaves in _OCTAVES if octaves < _BITS})
    for well, signs in zip(wells, _signs(wells, k, list(map(arb, places)), deadline), strict=True):
        known = [(place, sign) for place, sign in zip(places, signs, strict=True) if sign]
        for (low, first), (high, last) in itertools.pairwise(known):
            if first == last:
                continue
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if _signs([well], k, [arb(middle)], deadline) == [[first]] else (low, middle)
            return high
    return None
