"""A smooth piece in several variables: on lattices if it allows, else on a mesh; or by sampling."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable, cloud_at
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.regions.cells import SWITCHES
from eqcheck.numeric.quadrature.regions.charts import unconstrained
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.rules import second_opinion
from eqcheck.numeric.quadrature.rules.audit import has_normal_tails, is_log_concave, missed_peaks, true_peaks
from eqcheck.numeric.quadrature.rules.divergence import check_convergence
from eqcheck.numeric.quadrature.rules.lattice import integrate_peaks, precise_sums
from eqcheck.numeric.quadrature.rules.mesh import build_mesh
from eqcheck.numeric.quadrature.rules.panels import integrate_mesh
from eqcheck.numeric.quadrature.rules.peaks import Peak, fitted_to_bulk, scattered_starts
from eqcheck.numeric.quadrature.rules.tensor import integrate_box
from eqcheck.numeric.quadrature.task import Estimate, Task, Unresolved
from eqcheck.symbolic.errors import NotConverged, OutOfTime

MOST_DIGITS = {2: 120, 3: 40, 4: 20, 5: 12}
"""By the number of variables that do not separate. More, apart from guard digits, is refused at once."""
SAMPLED = "quasi-Monte Carlo (importance sampling with scrambled Sobol points)"
_MOST_VARIABLES_ON_A_MESH = 3
_FAR_OFF_CENTRE = 64
_STARTS, _FEWEST_STARTS, _MOST_VARIABLES_FOR_ALL_STARTS = 12, 3, 10
_SAMPLING_ERROR, _MOST_SAMPLING_SECONDS = 1e-4, 10
_LIGHTEST_SAMPLED_PEAK = 20
"""In e-folds below the heaviest."""
_MOST_VARIABLES_FOR_CONTOURS = 20
_GUARD_DIGITS = 1.9


def integrate_space(region: Region, task: Task, use_mesh: bool) -> Estimate:
    size = len(region.axes)
    chart = unconstrained(region, task.deadline, stretch_lines=False)
    integrand = Integrand(chart.body, chart.variables, task.deadline)
    if not has_normal_tails(integrand):
        check_convergence(region, chart, integrand, task.deadline)
    if task.digits > MOST_DIGITS.get(size, -2) + _GUARD_DIGITS and not task.sampling:
        raise NotConverged(
            f"that many digits are out of reach in {size} variables that do not separate; "
            + (f"ask for at most {MOST_DIGITS[size]}, or " if size in MOST_DIGITS else "")
            + "pass digits=None for quasi-Monte Carlo with a standard error"
        )
    is_sampled = task.sampling and size > 2
    if region.has_kinks and not is_sampled and any(term.op in SWITCHES for term in in_order(region.body, within=-1)):
        # Across a kink, two global rules can agree by chance.
        return _on_mesh(region, task)
    if task.engine == "eqcheck" and not is_sampled:
        with contextlib.suppress(Unevaluable):
            if (found := integrate_box(region, task)) is not None:
                return found
    region, integrand, peaks = _centred(region, integrand, task)
    if is_sampled:
        return _sampled(integrand, peaks, task)
    if task.engine == "mpmath":
        return second_opinion.around_peak(integrand, peaks[0], task) if len(peaks) == 1 else _on_mesh(region, task)
    has_fallback = use_mesh and size <= _MOST_VARIABLES_ON_A_MESH
    try:
        found = _on_lattices(integrand, peaks, replace(task, deadline=task.deadline.share(0.5 if size == 2 else 1)))
    except (Unresolved, Unevaluable, OutOfTime) as error:
        found = Estimate.unknown(str(error) or "the kernel cannot be evaluated everywhere")
    if not found.trouble or not has_fallback:
        return found
    try:
        return _on_mesh(region, task)
    except (Unresolved, Unevaluable, OutOfTime) as error:
        return replace(found, trouble=str(error) or found.trouble)


def _centred(region: Region, integrand: Integrand, task: Task) -> tuple[Region, Integrand, list[Peak]]:
    """A narrow peak far from 0 is moved there exactly, so that float64 can tell its points apart."""
    size = len(region.axes)
    task.report(0, "looking for peaks")
    starts = scattered_starts(size, _STARTS if size <= _MOST_VARIABLES_FOR_ALL_STARTS else _FEWEST_STARTS)
    peaks = true_peaks(integrand, starts[:1], task.deadline) if is_log_concave(integrand) else []
    peaks = peaks or true_peaks(integrand, starts, task.deadline)
    if not peaks:
        return region, integrand, peaks
    far = np.abs(peaks[0].centre) > _FAR_OFF_CENTRE * np.diag(peaks[0].frame)
    shifts = np.where(far & [x.data[1] == "real" for x in region.variables], peaks[0].centre, 0)
    if not shifts.any():
        return region, integrand, peaks
    values = {x: x + Fraction(shift) for x, shift in zip(region.variables, shifts.tolist(), strict=True)}
    region = region.changed(values, region.axes, task.deadline)
    chart = unconstrained(region, task.deadline, stretch_lines=False)
    integrand = Integrand(chart.body, chart.variables, task.deadline)
    starts = np.array([peak.centre - shifts for peak in peaks])
    return region, integrand, true_peaks(integrand, starts, task.deadline, peaks[0].frame)


def _on_lattices(integrand: Integrand, peaks: Sequence[Peak], task: Task) -> Estimate:
    audit = partial(missed_peaks, integrand, task=task)
    return integrate_peaks(integrand.logs, precise_sums(integrand), peaks, task, audit)


def _on_mesh(region: Region, task: Task) -> Estimate:
    if len(region.axes) > _MOST_VARIABLES_ON_A_MESH:
        raise Unresolved("the kernel has kinks or several peaks; digits=None would sample it")
    chart = unconstrained(region, task.deadline, stretch_lines=True)
    integrand = Integrand(chart.body, chart.variables, task.deadline)
    mesh = build_mesh(integrand, task, lambda side, distance: -math.inf)
    return integrate_mesh(mesh, task)


def _sampled(integrand: Integrand, peaks: Sequence[Peak], task: Task) -> Estimate:
    from eqcheck.numeric.quadrature.sampling import sample_integral

    if not peaks:
        raise Unresolved("no peak of the kernel was found")
    heavy = [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - _LIGHTEST_SAMPLED_PEAK]
    heavy = [
        fitted_to_bulk(integrand.logs, peak) if len(peak.centre) <= _MOST_VARIABLES_FOR_CONTOURS else peak
        for peak in heavy
    ]

    def log_density(points: Array) -> Array:
        task.report(0.5, "sampling")
        logs = integrand.logs(points.T)[0]
        if (lost := np.flatnonzero(~(logs < np.inf))).size:
            logs[lost] = integrand.sharpen(cloud_at(points[lost].T), np.arange(len(lost)), peaks[0].height - 200)[0]
        return logs

    sign = None if integrand.body.sign > 0 else lambda points: np.nan_to_num(integrand.logs(points.T)[1])
    found = sample_integral(
        log_density, heavy, task.deadline.share(0.8, at_most=_MOST_SAMPLING_SECONDS), _SAMPLING_ERROR, sign
    )
    with ball_precision(task.bits):
        unit = arb(found.log_scale).exp()
        return Estimate(arb(found.value, 3 * found.standard_error) * unit, abs(found.value) * unit, (SAMPLED,))
