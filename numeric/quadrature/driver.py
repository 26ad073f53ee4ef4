"""From a kernel and a point to an `Integral` with the digits asked for."""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Integral as Whole

from flint import arb

from eqcheck.numeric.evaluation import Undefined, to_mpmath
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.pieces import Pieces
from eqcheck.numeric.quadrature.program.walk import substitute
from eqcheck.numeric.quadrature.regions.cutting import at_sample
from eqcheck.numeric.quadrature.regions.domains import region_of
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.quadrature.rules.space import SAMPLED
from eqcheck.numeric.quadrature.rules.tails import has_waves
from eqcheck.numeric.quadrature.task import Engine, Estimate, Progress, Task
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import InputError, NotConverged, OutOfTime
from eqcheck.symbolic.problem import Kernel

MOST_DIGITS = 1000
_DIGITS_BESIDE_SAMPLING = 8
_MOST_RETRIES = 8
_ROUGH_DIGITS = 4
_DIGITS_OF_ZERO = 250
"""How far a one-variable kernel that oscillates is followed before its integral counts as 0."""
_CANCELS = "the kernel cancels: 0 stands for a value that is smaller than the error, and need not be exactly 0"
_DIGITS_OF_ZERO_IN_SPACE = 28
"""In several variables, twice the digits are tried only as far as this."""
_SPARE_DIGITS_OF_ZERO = 0.31
"""Moving the midpoint to 0 can double the radius."""


def integrate(
    kernel: Kernel,
    point: Point,
    digits: int | None,
    deadline: Deadline,
    engine: Engine = "eqcheck",
    progress: Progress | None = None,
) -> Integral:
    """Raises `Divergent`, `NotConverged` (also when time runs out), `Unsupported` or `Undefined`."""
    if digits is not None and (not isinstance(digits, Whole) or not 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, or None")
    if engine not in ("eqcheck", "mpmath") or (engine == "mpmath" and digits is None):
        raise InputError("the engine must be eqcheck, or mpmath with a number of digits")
    task = Task(
        int(digits or _DIGITS_BESIDE_SAMPLING), deadline, engine, digits is None, progress and _rising(progress)
    )
    try:
        region = region_of(kernel, point, deadline)
    except OutOfTime as error:
        raise NotConverged(str(error)) from None
    # Some time is kept back for a rough estimate, in case the digits are not reached.
    found = _attempt(
        region, task.digits + (0.05 if region.body.sign else 1), replace(task, deadline=deadline.share(0.9))
    )
    if not found.value.is_finite():
        raise NotConverged(found.trouble or "the integral cannot be evaluated", _rough_estimate(region, task))
    if SAMPLED in found.methods and not found.trouble:
        return _integral(found, task, "three standard errors, so statistical")
    return _with_all_digits(found, region, task)


def _attempt(region: Region, digits: float, task: Task) -> Estimate:
    try:
        return Pieces().integrate(region, replace(task, digits=digits))
    except OutOfTime as error:
        return Estimate.unknown(str(error))


def _rough_estimate(region: Region, task: Task) -> Integral | None:
    if task.digits <= _ROUGH_DIGITS or task.sampling:
        return None
    try:
        found = _attempt(region, _ROUGH_DIGITS, replace(task, deadline=task.deadline.share(0.9, at_most=3)))
    except (NotConverged, Undefined):
        return None
    return _integral(found, task, "a rough estimate") if found.value.is_finite() else None


def _rising(progress: Progress) -> Progress:
    highest = 0.0

    def report(fraction: float, stage: str) -> None:
        nonlocal highest
        highest = max(highest, fraction)
        progress(highest, stage)

    return report


def _digits_of(found: Estimate, size: arb) -> float:
    """How many digits of `size` the error leaves."""
    with ball_precision(64):
        if found.value.is_exact():
            return math.inf
        return float((abs(size.mid()) / found.value.rad()).log()) / math.log(10) if size.mid() != 0 else -math.inf


def _digits_of_zero(region: Region, wanted: float) -> float:
    """How far a kernel must cancel for its integral to count as 0. A Fourier transform can be truly tiny."""
    if len(region.axes) != 1:
        return min(2 * wanted, max(wanted, _DIGITS_OF_ZERO_IN_SPACE))
    (axis,), body = region.axes, region.body
    if not axis.limits and not axis.is_discrete:
        (even_part,) = at_sample(region.axes, body + substitute(body, {axis.variable: -axis.variable}))
        if even_part.is_finite() and even_part.contains(0):
            return wanted
    return max(2 * wanted + 10, _DIGITS_OF_ZERO if has_waves(body) and len(axis.limits) < 2 else 0)


def _with_all_digits(found: Estimate, region: Region, task: Task) -> Integral:
    """Cancellation costs digits, so the work is done again with that many more."""
    wanted, working, trouble = task.digits, task.digits + 1, found.trouble
    zero_digits = _digits_of_zero(region, wanted)
    for _ in range(_MOST_RETRIES):
        reached = _digits_of(found, found.value)
        if trouble or reached >= wanted or (reached < 0 and working >= zero_digits):
            break
        if reached < 0:
            working, deadline = min(2 * working + 10, zero_digits), task.deadline.share(0.3)
        else:
            working, deadline = max(working, _digits_of(found, found.mass)) + wanted - reached + 1, task.deadline
        try:
            again = _attempt(region, working, replace(task, deadline=deadline))
        except NotConverged as error:
            again = Estimate.unknown(str(error))
        trouble = again.trouble
        found = found if trouble else again
    if not found.trouble and _digits_of(found, found.value) >= wanted:
        return _integral(found, task, "an estimate")
    if (
        not found.trouble
        and found.value.contains(0)
        and _digits_of(found, found.mass) >= wanted + _SPARE_DIGITS_OF_ZERO
    ):
        with ball_precision(task.bits):
            zero = replace(found, value=arb(0, found.value.abs_upper()), methods=(*found.methods, _CANCELS))
        return _integral(zero, task, "an estimate, relative to the integral of the absolute value")
    best = _integral(found, task, "a rough estimate")
    raise NotConverged(f"{wanted} digits were not reached: {trouble or 'the kernel cancels too much'}", best)


def _integral(found: Estimate, task: Task, kind: str) -> Integral:
    method = "; ".join(found.methods) or "no variable is left to integrate"
    with ball_precision(task.bits):
        return Integral(to_mpmath(found.value), to_mpmath(found.value.rad()), f"{method}; the error is {kind}")
