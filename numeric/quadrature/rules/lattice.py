"""The trapezoid rule on a lattice, which converges geometrically for a smooth integrand on R^n.

By Poisson's summation formula, the error at step h is the integrand's Fourier transform at the multiples of 2 pi / h
(Trefethen and Weideman, "The exponentially convergent trapezoidal rule", 2014). So the spectrum of a float64 survey
predicts the step. The answer stands when two lattices with different steps and shifts agree, and the points around
their edge are negligible.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import combine
from eqcheck.numeric.quadrature.program.walk import substitute
from eqcheck.numeric.quadrature.rules.agreement import disagreement
from eqcheck.numeric.quadrature.rules.grids import POINTS_AT_A_TIME, LatticeSurvey, first_grid, survey
from eqcheck.numeric.quadrature.rules.peaks import Logs, Peak
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved, sum_of
from eqcheck.symbolic.errors import OutOfTime

METHOD = "the trapezoid rule on two unrelated lattices around each peak, with their edges checked"
Summation: TypeAlias = Callable[[LatticeSurvey, Subtask], tuple[Ball, float]]
"""A survey's sum with its rounding error, and the absolute sum over its rim; both in the survey's units."""
Audit: TypeAlias = Callable[[Sequence[LatticeSurvey], float], list[Peak]]
"""The peaks outside the surveys whose log mass is above the given floor."""
_MOST_PEAKS = 24
"""Islands of mass, each with lattices of its own."""
_SAFETY = 10
"""The stated error is at least so many times the difference of two lattices."""
_GAIN = 4.5
"""The second lattice is finer by enough to gain this many e-folds."""
_LEAST_REFINEMENT, _STEP_CHANGES = 1.06, (0.4, 2)
"""The least ratio of two compared lattices' steps, and the limits of the factor by which a calibration changes a step.
"""
_FINE_ENOUGH, _WASTEFUL = 0.93, 1.5
"""A survey stands if its spectrum asks for steps no shorter than the first, and cells no larger than the second, as
multiples of its own."""
_LIGHT_PEAK, _PEAK_MARGIN, AUDIT_MARGIN = 8, 6, 3
"""In e-folds below the tolerance: a peak that is left out, the error of a lesser peak, and mass that is looked for."""
LARGEST_HEIGHT = 1e13
"""Of a peak's logarithm. Beyond it, float64 cannot see the peak's shape."""
_MARGINAL = 1e3
"""Two islands may share points that are within this factor of being negligible."""
_MOST_CALIBRATIONS, _MOST_LATTICES = 4, 7
"""For one peak: the surveys that seek the step, and the lattices that are summed precisely."""
_MOST_DEPTH = 640
"""Nearly all of float64's range, which a survey's values must span."""
MOST_POINTS_IN_THE_PLANE = 1_500_000
"""In a lattice's bounding box. Beyond this, a mesh is quicker."""


def precise_sums(integrand: Integrand) -> Summation:
    """The `Summation` for a formula, with bounded rounding errors.

    The integrand is first rewritten exactly in the peak's own coordinates z, which are those that the ticks give.
    """
    known: dict[Peak, Integrand] = {}

    def summation(lattice: LatticeSurvey, task: Subtask) -> tuple[Ball, float]:
        peak, variables = lattice.grid.peak, integrand.variables
        if peak not in known:
            rows = zip(variables, peak.centre.tolist(), peak.frame.tolist(), strict=True)
            values = {x: combine(zip(variables, map(Fraction, row), strict=True), Fraction(at)) for x, at, row in rows}
            body = substitute(integrand.body, values, integrand.deadline)
            known[peak] = Integrand(body, variables, integrand.deadline)
        try:
            return _sum_precisely(known[peak], lattice, task)
        except Unevaluable as error:
            raise Unevaluable(peak.unwhiten(np.array(error.point)[:, None])[:, 0].tolist()) from None

    return summation


def _sum_precisely(integrand: Integrand, lattice: LatticeSurvey, task: Subtask) -> tuple[Ball, float]:
    """As a `Summation`. Each chunk's rounding allowance is mostly in proportion to its mass."""
    total, rim_mass, mass = arb(0), 0.0, lattice.mass
    flat = np.concatenate([np.flatnonzero(part).astype(np.int32) for part in (lattice.matters, lattice.rim)])
    inner_count = np.count_nonzero(lattice.matters)
    for start in range(0, len(flat), POINTS_AT_A_TIME):
        task.report(start / len(flat), "summing a lattice")
        chosen = flat[start : start + POINTS_AT_A_TIME]
        share = 0.9 * np.abs(lattice.values.flat[chosen]).sum() + 0.1 * mass * len(chosen) / len(flat)
        # Two groups: the points that matter, and the rim.
        starts = np.array([0, min(max(inner_count - start, 0), len(chosen))])
        allowed = math.log(0.4 * share) - task.depth
        part = integrand.totals(lattice.grid.nodes(chosen), starts, lattice.shift, allowed, task.bits)
        with ball_precision(task.bits):
            total, rim_mass = total + part.sums[0] + part.sums[1], rim_mass + float(part.masses[1])
    return total, rim_mass


def _calibrated(
    logs: Logs, peak: Peak, others: Sequence[Peak], task: Subtask, depth: float, most_points: int
) -> LatticeSurvey:
    """A survey whose own spectrum says that it is about fine enough for an error of `depth` e-folds."""
    lattice = survey(logs, first_grid(logs, peak, others, depth), None, depth, task.deadline)
    for attempt in range(_MOST_CALIBRATIONS):
        task.report(0, "surveying a lattice")
        ratios = lattice.steps_for(depth) / lattice.grid.spacing
        # The first survey can be too coarse to say how much finer the last must be.
        needed = lattice.values.size / ratios.clip(0 if attempt else _STEP_CHANGES[0]).prod()
        if lattice.values.ndim == 2 and needed > most_points:
            raise Unresolved("the kernel has features of too many scales for a lattice")
        if ratios.min() > _FINE_ENOUGH and (attempt or ratios.prod() < _WASTEFUL):
            break
        steps = lattice.grid.spacing * ratios.clip(*_STEP_CHANGES)
        lattice = survey(logs, lattice.refined(steps), lattice, depth, task.deadline)
    return lattice


def _integrate_peak(
    logs: Logs, summation: Summation, peak: Peak, others: Sequence[Peak], task: Subtask, most_points: int
) -> tuple[Estimate, LatticeSurvey]:
    """The mass that is connected to the peak, and the last survey of it.

    Lattices are refined until two in a row agree. `fineness` is how much shorter the step is than the first lattice's,
    and `history` has the e-folds of agreement that each fineness reached.
    """
    depth = task.depth + math.log(_SAFETY * 4)
    if depth > _MOST_DEPTH:
        raise Unresolved("a lattice cannot give that many digits")
    with np.errstate(all="ignore"):
        lattice = _calibrated(logs, peak, others, task, depth + 1, most_points)
        previous, best = summation(lattice, task.part(0, 3))[0], None
        fineness, history = 1.0, list[tuple[float, float]]()
        for count in range(1, _MOST_LATTICES):
            wanted_ratio = _fineness_for(depth, history) / fineness
            if history and lattice.values.ndim == 2 and lattice.values.size * wanted_ratio**2 > most_points:
                break
            ratio = max(_LEAST_REFINEMENT, 1 + _GAIN / depth, min(2.0, wanted_ratio))
            try:
                lattice = survey(logs, lattice.refined(lattice.grid.spacing / ratio), lattice, depth + 1, task.deadline)
                current, rim_mass = summation(lattice, replace(task, span=_later_span(task, count)))
            except (OutOfTime, Unresolved) as error:
                if best is None:
                    raise
                return replace(best, trouble=str(error)), lattice
            with ball_precision(task.bits):
                mass, unit = arb(lattice.mass), arb(lattice.shift).exp()
                gap = disagreement(current, previous).abs_upper() / mass
                # What lies beyond the rim is taken for at most four times the rim.
                stated_error = (_SAFETY * gap).max(arb(-task.depth).exp() / 10) * mass + 4 * rim_mass
                best = Estimate((current + arb(0, stated_error.abs_upper())) * unit, mass * unit, (METHOD,))
                if not 4 * rim_mass < 0.3 * mass * arb(-task.depth).exp():
                    return replace(best, trouble="the kernel does not fall off at the lattice's edge"), lattice
                if gap < arb(-depth).exp():
                    return best, lattice
                history.append((fineness, max(1.0, -float(gap.log()))))
                previous, fineness = current, fineness * ratio
    return replace(best or Estimate.unknown(""), trouble="lattices of different steps do not agree"), lattice


def _fineness_for(depth: float, history: Sequence[tuple[float, float]]) -> float:
    """The fineness at which lattices should agree to `depth`, extrapolated from the `history` of `_integrate_peak`.

    The e-folds are taken to grow as a power of the fineness: 1 for a kernel that is analytic in a strip, less near a
    singularity. The power is fitted to the first and the last lattice, with a tenth off for safety.
    """
    if not history:
        return 1.0
    (first, early), (last, late) = history[0], history[-1]
    power = math.log(late / early) / math.log(last / first) if last > 1.15 * first else 0.7
    return float(last * ((depth + 1) / late) ** (1 / min(1.5, max(0.4, 0.9 * power))))


def _later_span(task: Subtask, count: int) -> tuple[float, float]:
    """Each further lattice takes most of what is left of the progress bar."""
    start, end = task.span
    return end - (end - start) * 2 * 0.33**count, end - (end - start) * 2 * 0.33 ** (count + 1)


def covered(surveys: Sequence[LatticeSurvey], points: Array) -> Array:
    """For points of the shape (variables, points): whether the nearest lattice point matters in some survey."""
    inside = np.zeros(points.shape[1], dtype=bool)
    for lattice in surveys:
        inside |= lattice.matters[lattice.grid.locate(points)]
    return inside


def integrate_peaks(
    logs: Logs,
    summation: Summation,
    peaks: Sequence[Peak],
    task: Subtask,
    audit: Audit,
    most_points: int = MOST_POINTS_IN_THE_PLANE,
) -> Estimate:
    """The integral, by a pair of lattices for each island of mass: the points that matter and are connected to a peak.

    `peaks` has the heaviest first, and the `audit` adds those that were missed. Islands must not overlap, and a light
    one needs fewer digits. In two variables it gives up as soon as a lattice would need more than `most_points`.
    """
    if not peaks or abs(peaks[0].height) > LARGEST_HEIGHT:
        raise Unresolved("float64 shows no peak of the kernel")
    parts: list[Estimate] = []
    surveys: list[LatticeSurvey] = []
    log_mass, pending = peaks[0].log_mass, list(peaks)
    while pending:
        pending = [peak for peak in pending if peak.log_mass > log_mass - task.depth - _LIGHT_PEAK]
        for peak in pending:
            with np.errstate(all="ignore"):
                if covered(surveys, peak.centre[:, None])[0]:
                    continue
            spare_digits = max(0.0, log_mass - peak.log_mass - _PEAK_MARGIN) / math.log(10)
            peak_task = replace(task, digits=max(3.0, task.digits - spare_digits))
            others = [other for other in pending if other.log_mass > peak.log_mass - peak_task.depth]
            part, lattice = _integrate_peak(logs, summation, peak, others, peak_task, most_points)
            if part.trouble:
                return part if len(pending) == 1 else Estimate.unknown(part.trouble)
            if len(surveys) == _MOST_PEAKS or any(_overlap(lattice, other) for other in surveys):
                raise Unresolved("the kernel has too many peaks, or ones of very different widths")
            parts.append(part)
            surveys.append(lattice)
            with ball_precision(task.bits):
                log_mass = float(sum_of(parts, task.bits).mass.log())
        pending = audit(surveys, log_mass - task.depth - AUDIT_MARGIN)
    return sum_of(parts, task.bits)


def _overlap(one: LatticeSurvey, other: LatticeSurvey) -> bool:
    """Whether points that are more than marginal in one survey matter in the other."""
    flat = np.flatnonzero((one.values > _MARGINAL * one.least) | (one.values < -_MARGINAL * one.least))
    sample = flat[:: 1 + len(flat) // 50_000]
    with np.errstate(all="ignore"):
        points, _ = one.grid.points(np.unravel_index(sample, one.grid.shape))
        return bool(covered([other], points).any())
