"""From a kernel and a point to an `Integral` with the digits asked for."""

from __future__ import annotations

import math
from dataclasses import replace

from flint import arb

from eqcheck.numeric.evaluation import to_mpmath
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.pieces import Pieces
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.regions.domains import region_of
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.quadrature.rules.space import SAMPLED
from eqcheck.numeric.quadrature.rules.tails import WAVES
from eqcheck.numeric.quadrature.task import Engine, Estimate, Progress, Task
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import InputError, NotConverged, OutOfTime
from eqcheck.symbolic.problem import Kernel

MOST_DIGITS = 1000
_DIGITS_BESIDE_SAMPLING = 8
_MOST_RETRIES = 8
_DIGITS_OF_ZERO = 250
"""How far a one-variable kernel that oscillates is followed before its integral counts as 0."""


def integrate(
    kernel: Kernel,
    point: Point,
    digits: int | None,
    deadline: Deadline,
    engine: Engine = "eqcheck",
    progress: Progress | None = None,
) -> Integral:
    """Raises `Divergent`, `NotConverged` (also when time runs out), `Unsupported` or `Undefined`."""
    if digits is not None and (not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS:,}, or None")
    if engine not in ("eqcheck", "mpmath") or (engine == "mpmath" and digits is None):
        raise InputError("the engine must be eqcheck, or mpmath with a number of digits")
    task = Task(digits or _DIGITS_BESIDE_SAMPLING, deadline, engine, digits is None, progress and _rising(progress))
    try:
        region = region_of(kernel, point, deadline)
        found = Pieces().integrate(region, task.part(0, 1, extra_digits=0.05 if region.body.sign else 1))
    except OutOfTime as error:
        raise NotConverged(str(error)) from None
    if SAMPLED in found.methods and not found.trouble:
        return _integral(found, task, "three standard errors, so statistical")
    return _with_all_digits(found, region, task)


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


def _with_all_digits(found: Estimate, region: Region, task: Task) -> Integral:
    """Cancellation costs digits, so the work is done again with that many more."""
    wanted, working = task.digits, task.digits + 1
    waves = any(term.op in WAVES for term in in_order(region.body, within=-1))
    zero_digits = min(2 * wanted, max(wanted, 28)) if len(region.axes) > 1 else 2 * wanted + 10
    zero_digits = (
        max(zero_digits, _DIGITS_OF_ZERO)
        if waves and len(region.axes) == 1 and len(region.axes[0].limits) < 2
        else zero_digits
    )
    trouble = found.trouble
    for _ in range(_MOST_RETRIES):
        if not found.value.is_finite() or (reached := _digits_of(found, found.value)) >= wanted or found.trouble:
            break
        if reached < 0 and working >= zero_digits:
            break
        working = (
            min(2 * working + 10, zero_digits)
            if reached < 0
            else max(working, _digits_of(found, found.mass)) + wanted - reached + 1
        )
        deadline = task.deadline.share(0.5) if reached < 0 else task.deadline
        try:
            again = Pieces().integrate(region, replace(task, digits=working, deadline=deadline))
        except (OutOfTime, NotConverged) as error:
            again = Estimate.unknown(str(error))
        if trouble := again.trouble:
            break
        found = again
    if not found.value.is_finite():
        raise NotConverged(found.trouble or "the integral cannot be evaluated")
    if _digits_of(found, found.value) >= wanted and not found.trouble:
        return _integral(found, task, "an estimate")
    if found.value.contains(0) and _digits_of(found, found.mass) >= wanted and not found.trouble:
        return _integral(
            found, task, "an estimate, relative to the integral of the absolute value as the kernel cancels"
        )
    best = _integral(found, task, "a rough estimate")
    raise NotConverged(f"{wanted} digits were not reached: {trouble or 'the kernel cancels too much'}", best)


def _integral(found: Estimate, task: Task, kind: str) -> Integral:
    method = "; ".join(found.methods) or "no variable is left to integrate"
    with ball_precision(task.bits):
        value = arb(0) if found.value.contains(0) and "cancels" in kind else found.value.mid()
        error = (found.value - value).abs_upper()
    with ball_precision(30):
        return Integral(to_mpmath(value), to_mpmath((+error).abs_upper()), f"{method}; the error is {kind}")
