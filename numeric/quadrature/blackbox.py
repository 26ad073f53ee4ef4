"""The lattice rule for a log-density that is a NumPy function instead of a formula.

Nothing is known of it but float64 samples, so its peaks are those that the starts climb to.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.evaluation import to_mpmath
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.program.intervals import ROUNDING
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.quadrature.rules import peaks
from eqcheck.numeric.quadrature.rules.grids import LatticeSurvey
from eqcheck.numeric.quadrature.rules.lattice import integrate_peaks
from eqcheck.numeric.quadrature.rules.peaks import Logs, Peak
from eqcheck.numeric.quadrature.task import Subtask, Unresolved
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged, OutOfTime

LogDensity: TypeAlias = Callable[[Array], Array]
"""From points, one a row, to one number for each. NaN counts as a negligible value."""
_NEGLIGIBLE = 60
"""A peak whose mass is so many e-folds below the heaviest one's is dropped."""
_ROUNDINGS = 16
"""The caller's log-density is taken to be right to so many roundings of its size."""


def _as_logs(log_density: LogDensity) -> Logs:
    def logs(points: Array) -> Array:
        values = log_density(np.ascontiguousarray(points.T))
        return np.stack([np.where(np.isnan(values), -np.inf, values), np.ones(len(values))])

    return logs


def find_peaks(log_density: LogDensity, starts: Array, deadline: Deadline, frame: Array | None = None) -> list[Peak]:
    """Those that the starts, one a row, climb to, the heaviest first. `frame` is a guess of their shape."""
    climbed = peaks.find_peaks(_as_logs(log_density), np.atleast_2d(np.asarray(starts, dtype=float)), deadline, frame)
    return [peak for peak in climbed if peak.log_mass > climbed[0].log_mass - _NEGLIGIBLE]


def _sum_in_float64(survey: LatticeSurvey, task: Subtask) -> tuple[Ball, float]:
    """A `Summation` that adds up the survey's own values."""
    total = float(survey.values.sum())
    return arb(total, total * _ROUNDINGS * ROUNDING * (4 + abs(survey.shift))), float(survey.values[survey.rim].sum())


def log_integral(log_density: LogDensity, around: Sequence[Peak], digits: int, deadline: Deadline) -> Integral:
    """The logarithm of the integral over R^n, for n from 1 to 5, with an absolute error of at most `10 ** -digits`."""
    task = Subtask(digits, deadline)
    try:
        estimate = integrate_peaks(_as_logs(log_density), _sum_in_float64, around, task, lambda surveys, floor: [])
    except (Unresolved, OutOfTime) as error:
        raise NotConverged(str(error)) from None
    with ball_precision(task.bits):
        ball = estimate.value.log()
    if not ball.is_finite():
        raise NotConverged(estimate.trouble or "the integral cannot be told from 0")
    result = Integral(
        to_mpmath(ball), to_mpmath(ball.rad()), f"{'; '.join(estimate.methods)}; the error is an estimate"
    )
    if estimate.trouble or not ball.rad() <= math.exp(-task.depth):
        raise NotConverged(f"{digits} digits were not reached: {estimate.trouble or 'float64 has too few'}", result)
    return result
