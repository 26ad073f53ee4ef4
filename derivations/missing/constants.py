"""The logarithm of the kernel's integral: the regressions in closed form, and what remains numerically."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from flint import acb, arb

from eqcheck.derivations.missing.bivariate import bivariate, correlation_integral
from eqcheck.derivations.missing.model import Floats, PatternKernel
from eqcheck.derivations.missing.propriety import is_bounded_by_nested
from eqcheck.derivations.missing.regressions import Regression
from eqcheck.numeric.evaluation.digits import to_mpmath
from eqcheck.numeric.precision import ball_precision, bits_for
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged

DEFAULT_DIGITS = 30
MOST_DIGITS_FOR_THREE = 10
SAMPLING_ERROR = 0.01
"""Sampling goes on until three standard errors are less."""
_GUARD_BITS = 64
_ROUNDING_MARGIN = 8


@dataclass(frozen=True)
class LogTerm:
    """A term of the log constant: a ball at whatever precision is in force, and the error that no precision removes."""

    ball: Callable[[], Any]
    error: Any = 0.0
    method: str = ""
    is_statistical: bool = False


def parts(regressions: list[Regression], core: PatternKernel, digits: int | None, deadline: Deadline) -> list[LogTerm]:
    """The terms whose sum is the log constant: one for each regression, and one for the core that is not nested.

    The core's method depends on its size: one integral for two variables, cubature for three, and otherwise sampling,
    which only `digits=None` allows.
    """
    terms = [LogTerm(regression.log_constant, method="closed form") for regression in regressions]
    size = len(core.variables)
    if size == 2:
        terms.append(_by_correlation(core, digits or DEFAULT_DIGITS, deadline))
    elif size and digits is None:
        terms.append(_by_sampling(core, deadline))
    elif size == 3 and digits is not None and digits <= MOST_DIGITS_FOR_THREE:
        terms.append(_by_cubature(core, digits, deadline))
    elif size:
        advice = f"ask for at most {MOST_DIGITS_FOR_THREE}, or " if size == 3 else ""
        raise NotConverged(
            f"{digits} digits are out of reach, as the patterns of {size} variables are not nested;"
            f" {advice}pass digits=None for an estimate by sampling"
        )
    return terms


def total(added: list[LogTerm], subtracted: list[LogTerm], digits: int | None) -> Integral:
    """The sum of the added terms less the subtracted ones, with its error and its methods.

    The working precision grows with the terms' size, since they may cancel. Raises `NotConverged`, with the result
    attached, if the error is more than `digits` allow.
    """
    every, wanted = added + subtracted, bits_for(digits or DEFAULT_DIGITS)
    with ball_precision(_GUARD_BITS):
        magnitude = sum((abs(part.ball()).upper() for part in every), arb(1))
        bits = wanted + 2 * _GUARD_BITS + int(float(magnitude.log_base(2)))
    with ball_precision(bits):
        ball = sum((part.ball() for part in added), arb(0)) - sum(part.ball() for part in subtracted)
        error = sum((arb(part.error) for part in every), ball.rad()).upper()
        is_enough = digits is None or error <= arb(10) ** -digits
        methods = dict.fromkeys(part.method for part in every if part.method)
        kind = "an estimate" if any(part.error for part in every) else "a bound"
        kind = "statistical: three standard errors" if any(part.is_statistical for part in every) else kind
        result = Integral(to_mpmath(acb(ball)), to_mpmath(acb(error)), f"{', and '.join(methods)}; the error is {kind}")
    if not is_enough:
        raise NotConverged(f"{digits} digits were not reached: the error is {float(result.error):.1e}", result)
    return result


def _by_correlation(core: PatternKernel, digits: int, deadline: Deadline) -> LogTerm:
    """The log constant of two variables. A relative error e of the integral is at most -log(1 - e) in its logarithm."""
    form = bivariate(core)
    integral, has_beta = correlation_integral(form, digits + 1, deadline)
    with ball_precision(_GUARD_BITS):
        error = -(-arb(integral.error) / arb(integral.value)).log1p()
    return LogTerm(
        lambda: form.log_front() + (form.log_beta() if has_beta else 0) + arb(integral.value).log(),
        error,
        "quadrature over the correlation" + ("" if has_beta else " and the ratio of the variances"),
    )


def _by_cubature(core: PatternKernel, digits: int, deadline: Deadline) -> LogTerm:
    """The log constant of three variables, by an integral in float64 over the five coordinates of `ShapeDensity`.

    The error includes the worst rounding that was seen at any node, weighted by the density there.
    """
    from eqcheck.derivations.missing import product_rule
    from eqcheck.derivations.missing.peaks import fitted
    from eqcheck.numeric.quadrature.blackbox import log_integral

    kernel, peaks = fitted(core, deadline)
    worst_log_rounding = [-math.inf]

    def log_density(points: Floats) -> Floats:
        values, rounding = kernel.log_density_and_rounding(points)
        with numpy.errstate(invalid="ignore"):
            worst_log_rounding[0] = numpy.fmax.reduce(values + numpy.log(rounding), initial=worst_log_rounding[0])
        return values

    try:
        integral = log_integral(log_density, peaks, digits, deadline)
        value, error = integral.value, float(integral.error)
    except NotConverged:
        # The product rule looks at no edge, so it needs one mode and the certainty of a finite integral.
        if len(peaks) > 1 or not is_bounded_by_nested(core):
            raise
        value, error = product_rule.log_integral(log_density, peaks[0], digits, deadline)
    # Far from the mode a value may have lost all its digits, and counts for as much as its height.
    rounding = _ROUNDING_MARGIN * (math.exp(worst_log_rounding[0] - peaks[0].height) + math.ulp(kernel.log_front))
    return LogTerm(lambda: arb(value) + kernel.log_front, error + rounding, "quadrature in five dimensions")


def _by_sampling(core: PatternKernel, deadline: Deadline) -> LogTerm:
    """The log constant by importance sampling around the modes. The error is three standard errors."""
    from eqcheck.derivations.missing.peaks import fitted
    from eqcheck.numeric.quadrature.sampling import sample_integral

    kernel, peaks = fitted(core, deadline)
    estimate = sample_integral(kernel.log_density, peaks, deadline, SAMPLING_ERROR / 3)
    value = kernel.log_front + estimate.log_scale + math.log(estimate.value)
    method = f"importance sampling with {estimate.points:,} points in {kernel.dimension} dimensions"
    return LogTerm(lambda: arb(value), 3 * estimate.standard_error / estimate.value, method, is_statistical=True)
