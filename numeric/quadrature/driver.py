"""From a kernel and a point to an `Integral` with the digits asked for."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from numbers import Integral as Whole

import mpmath
from flint import arb

from eqcheck.numeric.evaluation import Undefined, to_mpmath
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.cancellation import digits_of_zero
from eqcheck.numeric.quadrature.pieces import Pieces
from eqcheck.numeric.quadrature.regions.domains import region_of
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.quadrature.rules.space import SAMPLED
from eqcheck.numeric.quadrature.task import Engine, Estimate, Progress, Subtask
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import InputError, NotConverged, OutOfTime
from eqcheck.symbolic.problem import Kernel

MOST_DIGITS = 1000
_DIGITS_BESIDE_SAMPLING = 8
"""With `digits=None`, for the parts in one or two variables, which are not sampled."""
_SPARE_DIGITS_OF_ONE_SIGN, _SPARE_DIGITS = 0.05, 1
"""For the first attempt. Rules measure errors against the mass, which is more than the value if the sign changes."""
_MOST_RETRIES = 14
"""Enough doublings of the digits to reach either of the limits below."""
_MOST_WORKING_DIGITS, _MOST_DIGITS_OF_A_SUM = 2 * MOST_DIGITS + 100, 20_000
"""How far cancellation is followed. Digits are much cheaper in a sum than in an integral."""
_ROUGH_DIGITS = 4
"""Of the estimate that goes with `NotConverged`."""
_CANCELS = "the kernel cancels further than its numbers allow short of 0, so 0 stands for a value below the error"


def integrate(
    kernel: Kernel,
    point: Point,
    digits: int | None,
    deadline: Deadline,
    engine: Engine = "eqcheck",
    progress: Progress | None = None,
) -> Integral:
    """The integral of the kernel with its parameters at the point, to `digits` digits; or sampled, if that is None.

    Raises `Divergent`, `NotConverged` (also when time runs out), `Unsupported` or `Undefined`.
    """
    if digits is not None and (not isinstance(digits, Whole) or not 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, or None")
    if engine not in ("eqcheck", "mpmath") or (engine == "mpmath" and digits is None):
        raise InputError("the engine must be eqcheck, or mpmath with a number of digits")
    task = Subtask(
        int(digits or _DIGITS_BESIDE_SAMPLING), deadline, engine, digits is None, progress and _rising(progress)
    )
    try:
        region = region_of(kernel, point, deadline)
    except OutOfTime as error:
        raise NotConverged(str(error)) from None
    spare = _SPARE_DIGITS_OF_ONE_SIGN if region.body.sign else _SPARE_DIGITS
    # Some time is kept back for a rough estimate, in case the digits are not reached.
    estimate = _attempt(region, task.digits + spare, replace(task, deadline=deadline.share(0.9)))
    if not estimate.value.is_finite():
        raise NotConverged(estimate.trouble or "the integral cannot be evaluated", _rough_estimate(region, task))
    if SAMPLED in estimate.methods and not estimate.trouble:
        return _integral(estimate, task, "three standard errors, so statistical")
    return _with_all_digits(estimate, region, task)


def _attempt(region: Region, digits: float, task: Subtask) -> Estimate:
    try:
        return Pieces().integrate(region, replace(task, digits=digits))
    except OutOfTime as error:
        return Estimate.unknown(str(error))


def _rough_estimate(region: Region, task: Subtask) -> Integral | None:
    """A few digits in the time that is left, after the full attempt has given nothing."""
    if task.digits <= _ROUGH_DIGITS or task.sampling:
        return None
    try:
        estimate = _attempt(region, _ROUGH_DIGITS, replace(task, deadline=task.deadline.share(0.9, at_most=3)))
    except (NotConverged, Undefined):
        return None
    return _integral(estimate, task, "a rough estimate") if estimate.value.is_finite() else None


def _rising(progress: Progress) -> Progress:
    """The callback with a fraction that never falls, as it would when a part is done again."""
    highest = 0.0

    def report(fraction: float, stage: str) -> None:
        nonlocal highest
        highest = max(highest, fraction)
        progress(highest, stage)

    return report


def _digits_of(estimate: Estimate, size: arb) -> float:
    """How many digits of `size` the error leaves."""
    with ball_precision(64):
        if estimate.value.is_exact():
            return math.inf
        return float((abs(size.mid()) / estimate.value.rad()).log()) / math.log(10) if size.mid() != 0 else -math.inf


def _with_all_digits(estimate: Estimate, region: Region, task: Subtask) -> Integral:
    """The result with the digits asked for, or 0 if the kernel cancels wholly. Otherwise raises `NotConverged`."""
    zero_digits = math.inf
    if estimate.value.contains(0):
        with suppress(OutOfTime):
            zero_digits = digits_of_zero(region, task.digits, estimate.mass, task.deadline)
    estimate, trouble = _past_cancellation(estimate, region, task, zero_digits)
    kind = "a bound" if estimate.is_bound else "an estimate"
    if not estimate.trouble and _digits_of(estimate, estimate.value) >= task.digits:
        return _integral(estimate, task, kind)
    if estimate.trouble or not estimate.value.contains(0):
        best = _integral(estimate, task, "a rough estimate")
        raise NotConverged(f"{task.digits} digits were not reached: {trouble or 'the kernel cancels too much'}", best)
    with ball_precision(task.bits):
        zero = replace(estimate, value=arb(0, estimate.value.abs_upper()))
    kind += ", relative to the integral of the absolute value"
    if _digits_of(zero, zero.mass) >= zero_digits:
        return _integral(replace(zero, methods=(*zero.methods, _CANCELS)), task, kind)
    best = _integral(zero, task, kind)
    raise NotConverged(f"the kernel cancels: the value is 0, or smaller than {mpmath.nstr(best.error, 2)}", best)


def _past_cancellation(estimate: Estimate, region: Region, task: Subtask, zero_digits: float) -> tuple[Estimate, str]:
    """The best estimate after retries that make up for cancelled digits, and the trouble that stopped them, if any.

    Once a digit of the value is known, a retry adds as many as are missing. Until then the working digits double, up to
    the `zero_digits` at which the value counts as 0.
    """
    wanted, working, trouble = task.digits, task.digits + 1, estimate.trouble
    most = _MOST_DIGITS_OF_A_SUM if all(axis.is_discrete for axis in region.axes) else _MOST_WORKING_DIGITS
    for _ in range(_MOST_RETRIES):
        reached = _digits_of(estimate, estimate.value)
        if trouble or reached >= wanted or (reached <= 0 and working >= min(zero_digits + 1, most)):
            break
        if reached <= 0:
            working, deadline = min(2 * working + 10, zero_digits + 1, most), task.deadline.share(0.3)
        else:
            working, deadline = max(working, _digits_of(estimate, estimate.mass)) + wanted - reached + 1, task.deadline
        try:
            retry = _attempt(region, working, replace(task, deadline=deadline))
        except NotConverged as error:
            retry = Estimate.unknown(str(error))
        trouble = retry.trouble
        if not trouble:
            estimate = retry
    return estimate, trouble


def _integral(estimate: Estimate, task: Subtask, kind: str) -> Integral:
    method = "; ".join(estimate.methods) or "no variable is left to integrate"
    with ball_precision(task.bits):
        return Integral(to_mpmath(estimate.value), to_mpmath(estimate.value.rad()), f"{method}; the error is {kind}")
