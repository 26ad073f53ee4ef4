"""The rules for a smooth piece in several variables: lattices, a mesh, sampling, and mpmath's second opinion."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable, nodes_at
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.regions.cells import SWITCHES
from eqcheck.numeric.quadrature.rules import second_opinion
from eqcheck.numeric.quadrature.rules.audit import has_normal_tails, missed_peaks
from eqcheck.numeric.quadrature.rules.diagnosis import without_value_at
from eqcheck.numeric.quadrature.rules.divergence import check_convergence
from eqcheck.numeric.quadrature.rules.lattice import MOST_POINTS_IN_THE_PLANE, integrate_peaks, precise_sums
from eqcheck.numeric.quadrature.rules.mesh import build_mesh
from eqcheck.numeric.quadrature.rules.panels import integrate_mesh
from eqcheck.numeric.quadrature.rules.peaks import fitted_to_bulk
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.task import Estimate, Unresolved
from eqcheck.symbolic.errors import NotConverged

MOST_DIGITS = {2: 120, 3: 40, 4: 20, 5: 12}
"""By the number of variables that do not separate. More, apart from guard digits, is refused at once."""
SAMPLED = "quasi-Monte Carlo (importance sampling with scrambled Sobol points)"
MOST_VARIABLES_ON_A_MESH = 3
_SAMPLING_ERROR, _MOST_SAMPLING_SECONDS = 1e-4, 10
"""Sampling stops at this standard error, relative to the mass, or after so many seconds."""
_LIGHTEST_SAMPLED_PEAK, _NEGLIGIBLE_SAMPLE = 20, 200
"""In e-folds below the heaviest peak: another that gets no samples, and a sample that needs no accuracy."""
_MOST_VARIABLES_FOR_CONTOURS = 20
"""`fitted_to_bulk` samples n^2 directions, which costs too much beyond this."""
_GUARD_DIGITS = 1.9
"""So many digits beyond `MOST_DIGITS` pass, as the driver and the factors of a product add some of their own."""
_POINTS_FOR_A_CELL = 40_000
"""A lattice of so many points costs about as much as one of the cells that a cut at the necks of funnels leaves."""


def refuse_the_impossible(piece: SmoothPiece) -> None:
    """Raises `Divergent` where that can be shown, and `NotConverged` for more digits than any rule can give."""
    size, task = piece.dimension, piece.task
    if not has_normal_tails(piece.integrand):
        check_convergence(piece.region, piece.chart, piece.integrand, task.deadline)
    if not task.sampling and (size not in MOST_DIGITS or task.digits > MOST_DIGITS[size] + _GUARD_DIGITS):
        raise NotConverged(
            f"that many digits are out of reach in {size} variables that do not separate; "
            + (f"ask for at most {MOST_DIGITS[size]}, or " if size in MOST_DIGITS else "")
            + "pass digits=None for quasi-Monte Carlo with a standard error"
        )


def by_lattices(piece: SmoothPiece) -> Estimate:
    """The trapezoid rule around each peak. It fails early where a later rule would be quicker."""
    (centred, peaks), task = piece.centred, piece.task
    # In the plane a mesh is a good second choice, so half of the time is kept for it.
    task = replace(task, deadline=task.deadline.share(0.5 if piece.dimension == 2 else 1))
    integrand = centred.integrand
    audit = partial(missed_peaks, integrand, task=task)
    most_points = MOST_POINTS_IN_THE_PLANE
    if piece.necks is not None:
        most_points = _POINTS_FOR_A_CELL * (len(piece.necks.places) + 1)
    return integrate_peaks(integrand.logs, precise_sums(integrand), peaks, task, audit, most_points)


def by_mesh(piece: SmoothPiece) -> Estimate:
    return _on_mesh(piece.centred[0])


def by_mesh_across_kinks(piece: SmoothPiece) -> Estimate | None:
    """A mesh, where there are kinks that could not be located. Across one, two global rules can agree by chance."""
    region = piece.region
    has_kinks = region.has_kinks and any(term.op in SWITCHES for term in in_order(region.body, within=ANY_VARIABLE))
    return _on_mesh(piece) if has_kinks else None


def by_mpmath(piece: SmoothPiece) -> Estimate | None:
    if piece.task.engine != "mpmath":
        return None
    centred, peaks = piece.centred
    if len(peaks) == 1:
        return second_opinion.around_peak(centred.integrand, peaks[0], piece.task)
    return _on_mesh(centred)


def _on_mesh(piece: SmoothPiece) -> Estimate:
    """Gauss rules on a mesh. In several variables no probes look beyond it, so only its faces make it grow."""
    if piece.dimension > MOST_VARIABLES_ON_A_MESH:
        raise Unresolved("the kernel has kinks or several peaks; digits=None would sample it")
    chart, task = piece.stretched_chart, piece.task
    integrand = Integrand(chart.body, chart.variables, task.deadline)
    try:
        return integrate_mesh(build_mesh(integrand, task, lambda side, distance: -math.inf), task)
    except Unevaluable as error:
        return without_value_at(chart, error.point)


def by_sampling(piece: SmoothPiece) -> Estimate | None:
    """Importance sampling around the peaks, for `digits=None`. The radius is three standard errors."""
    if not piece.task.sampling:
        return None
    from eqcheck.numeric.quadrature.sampling import sample_integral

    (centred, peaks), task = piece.centred, piece.task
    if not peaks:
        raise Unresolved("no peak of the kernel was found")
    integrand = centred.integrand
    heavy = [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - _LIGHTEST_SAMPLED_PEAK]
    if piece.dimension <= _MOST_VARIABLES_FOR_CONTOURS:
        heavy = [fitted_to_bulk(integrand.logs, peak) for peak in heavy]

    def log_density(points: Array) -> Array:
        """In float64, and in balls at the points where that overflows."""
        task.report(0.5, "sampling")
        logs = integrand.logs(points.T)[0]
        if (lost := np.flatnonzero(~(logs < np.inf))).size:
            floor = peaks[0].height - _NEGLIGIBLE_SAMPLE
            logs[lost] = integrand.sharpen(nodes_at(points[lost].T), np.arange(len(lost)), floor)[0]
        return logs

    sign = None if integrand.body.sign > 0 else lambda points: np.nan_to_num(integrand.logs(points.T)[1])
    deadline = task.deadline.share(0.8, at_most=_MOST_SAMPLING_SECONDS)
    try:
        mean = sample_integral(log_density, heavy, deadline, _SAMPLING_ERROR, sign)
    except Unevaluable as error:
        return without_value_at(centred.chart, error.point)
    with ball_precision(task.bits):
        unit = arb(mean.log_scale).exp()
        return Estimate(arb(mean.value, 3 * mean.standard_error) * unit, abs(mean.value) * unit, (SAMPLED,))
