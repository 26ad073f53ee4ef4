"""Looking for mass that the lattices have missed, by branch and bound over the rest of R^n.

A log-concave kernel has one peak, and needs no search. A mixture can hide a narrow one anywhere, and gets a longer one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eqcheck.numeric.quadrature.program.balls import LOG_OF
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, factors, multiply, summands
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, most_octaves
from eqcheck.numeric.quadrature.rules.grids import LatticeSurvey
from eqcheck.numeric.quadrature.rules.lattice import AUDIT_MARGIN, LARGEST_HEIGHT, covered
from eqcheck.numeric.quadrature.rules.peaks import Peak, find_peaks
from eqcheck.numeric.quadrature.rules.samples import bounds_between, largest_at_corners, tensor_grid
from eqcheck.numeric.quadrature.rules.tails import has_waves
from eqcheck.numeric.quadrature.task import Subtask, Unresolved
from eqcheck.symbolic.deadline import Deadline

_REACH, _FARTHEST_REACH = 40.0, 300.0
"""Boxes are regular in asinh of the distance from the first peak, in its standard deviations, up to the first. For
a mixture with very large or small numbers they reach further."""
_FIRST_BOXES = {2: 16, 3: 8, 4: 4, 5: 2}
"""By the number of variables: how many boxes lie along each axis at first."""
_LEVELS_BESIDE_LATTICES = {2: 3, 3: 2, 4: 1, 5: 0}
"""How often a box that reaches into a lattice is halved all the same, as the rest of it may hold another peak."""
_MOST_ROUNDS = 30
"""Each round halves the boxes."""
_STARTS = 16
"""About so many of the suspect points are climbed from."""
_BOXES, _BOXES_FOR_MIXTURES = 20_000, 200_000
"""The budget of a search. It is scaled by n / 3^n in n variables, as each box has 3^n samples."""
_CURVATURES = {"exp": 1, "log_add": 1, LOG_OF + "erfc": -1}
"""1 for the convex operations, -1 for the concave ones."""
_STEPS = frozenset({"tanh", "erf", "erfc", "atan"})
"""Two of these can make a bump."""
_USUAL_HEIGHT = 500
"""A longer program gets a smaller budget of boxes."""
_ROUNDING_FAR_BELOW = 1e-6
"""A climb may stall so deep in a tail that its height, though right to this share, is uncertain by many e-folds."""


def has_mixture(integrand: Integrand) -> bool:
    """Whether one term of a sum can rise above another and sink again, in the kernel or in its exponent."""
    return any(map(_is_bump, in_order(integrand.log_terms.size, within=ANY_VARIABLE)))


def _is_bump(term: ScalarTerm) -> bool:
    """Whether this part of the log form can rise and sink again, as e^(-x^2) does in a sum, or 1 / (1 + x^2)."""
    if term.op in ("log_add", "log_subtract"):
        # With an affine exponent, a term rises only once.
        _, weighted = summands(term.args[0] - term.args[1])
        return any(part.variable_mask and part.op not in ("variable", "log_add") for part, _ in weighted)
    if term.op == "product":
        return any(power < 0 and base.op == "sum" and _has_valley(base) for base, power in factors(term)[1])
    return term.op in _STEPS or (term.op == "exp" and _has_valley(term.args[0]))


def _has_valley(term: ScalarTerm) -> bool:
    """Whether it has a power above 1 of something that may change sign, as (x - m)^2 is."""
    products = (part for part in in_order(term, within=ANY_VARIABLE) if part.op == "product")
    powers = (item for part in products for item in factors(part)[1])
    return any(power > 1 and base.variable_mask and not base.sign for base, power in powers)


def _without_scale(term: ScalarTerm) -> tuple[int, ScalarTerm]:
    """The sign of a term's constant factors, or 0, and its other factors."""
    coefficient, powers = factors(term)
    scale = multiply(item for item in powers if not item[0].variable_mask) * coefficient
    return scale.sign, multiply(item for item in powers if item[0].variable_mask)


def _is_affine(term: ScalarTerm) -> bool:
    if term.op == "product":
        term = _without_scale(term)[1]
    return term.op == "variable" or not term.variable_mask or (term.op == "sum" and all(map(_is_affine, term.args)))


def _curvature(term: ScalarTerm) -> int:
    """1 if its form shows it to be convex, -1 if concave, and otherwise 0."""
    side, term = _without_scale(term)
    if term.op == "product":
        is_even_power = len(term.args) == 1 and term.data[0] > 0 and term.data[0] % 2 == 0
        return side if is_even_power and _is_affine(term.args[0]) else 0
    return side * _CURVATURES.get(term.op, 0) if all(map(_is_affine, term.args)) else 0


def is_log_concave(integrand: Integrand) -> bool:
    """Whether its form shows log |f| to be concave, as in a generalised linear model. It then has no second peak."""
    return all(_is_affine(part) or _curvature(part) * w < 0 for part, w in summands(integrand.log_terms.size)[1])


def has_normal_tails(integrand: Integrand) -> bool:
    """Whether it is log-concave and has a bell curve in each variable as a factor. It is then integrable."""
    parts = (_without_scale(part)[1] for part, _ in summands(integrand.log_terms.size)[1])
    masks_of_squares = {part.variable_mask for part in parts if part.op == "product"}
    return all(x.variable_mask in masks_of_squares for x in integrand.variables) and is_log_concave(integrand)


def missed_peaks(integrand: Integrand, surveys: Sequence[LatticeSurvey], floor: float, task: Subtask) -> list[Peak]:
    """Peaks outside the surveys, climbed to from wherever a mass above `exp(floor)` could not be ruled out."""
    if is_log_concave(integrand):
        return []
    if len(surveys) > 1 and has_waves(integrand.log_terms.size):
        raise Unresolved("the kernel's peaks may repeat without end")
    with np.errstate(all="ignore"):
        starts, is_sure = _suspects(integrand, surveys, floor, task)
        known = [lattice.grid.peak for lattice in surveys]
        peaks = true_peaks(integrand, starts, task.deadline, known[0].frame, known) if len(starts) else []
        peaks = [peak for peak in peaks if peak.log_mass > floor and not covered(surveys, peak.centre[:, None])[0]]
    if is_sure and not peaks:
        raise Unresolved("the kernel has mass beyond its lattices, but no peak there")
    return peaks


class _Suspects(NamedTuple):
    starts: Array
    """Points to climb from, one a row."""
    is_sure: bool
    """Whether mass was seen at one of them. Otherwise they may only lie in undecided boxes."""


def _suspects(integrand: Integrand, surveys: Sequence[LatticeSurvey], floor: float, task: Subtask) -> _Suspects:
    """Where a mass above `exp(floor)` may lie outside the surveys.

    Each round samples every box on a 3 x ... x 3 grid, bounds the kernel in the cells of that grid, and keeps as the
    next boxes those cells that may hold such a mass. `middles` has the shape (variables, boxes), and all boxes have the
    half-width `half`.
    """
    grid, dimension, is_mixture = surveys[0].grid, len(integrand.variables), has_mixture(integrand)
    centre, scales = grid.peak.centre[:, None, None], np.linalg.norm(grid.peak.frame, axis=1)[:, None, None]
    reach = min(max(_REACH, most_octaves(integrand.body)), _FARTHEST_REACH) if is_mixture else _REACH
    budget = (_BOXES_FOR_MIXTURES if is_mixture else _BOXES) * dimension // 3**dimension
    budget = min(budget, budget * _USUAL_HEIGHT // integrand.log_plan.height)
    half = reach / _FIRST_BOXES[dimension]
    middles = tensor_grid(np.linspace(half - reach, reach - half, _FIRST_BOXES[dimension]), dimension)
    sample_offsets = tensor_grid(np.array([-1.0, 0, 1]), dimension)
    cell_offsets = tensor_grid(np.array([-0.5, 0.5]), dimension)
    by_box = (-1,) + (3,) * dimension

    def placed(offsets: Array) -> Array:
        """The points at these offsets, in half-widths, from the middle of each box."""
        return (centre + scales * np.sinh(middles[:, :, None] + half * offsets[:, None])).reshape(dimension, -1)

    for level in range(_MOST_ROUNDS):
        task.deadline.check()
        points = placed(sample_offsets)
        cell_ends = np.stack([placed(cell_offsets - 0.5), placed(cell_offsets + 0.5)], axis=1)
        logs, cells = integrand.logs(points)[0], integrand.enclose(cell_ends, task.depth)
        log_volumes = np.log(cell_ends[:, 1] - cell_ends[:, 0]).sum(axis=0)
        is_covered, log_weights = covered(surveys, points), np.log(grid.points(grid.locate(points))[1])
        touches_lattice = largest_at_corners(is_covered.reshape(by_box))

        # A point stands for a cell of the lattice, or for all of its box if the kernel is no lower elsewhere in that.
        box_count = middles.shape[1]
        box_masses = logs.reshape(box_count, -1).min(axis=1) + log_volumes.reshape(box_count, -1).min(axis=1)
        box_masses[touches_lattice.reshape(box_count, -1).any(axis=1)] = -np.inf
        masses = np.fmax(logs + log_weights, np.repeat(box_masses, sample_offsets.shape[1]))
        strays = np.flatnonzero(~is_covered & (masses > floor))
        sure_masses = masses[strays] + integrand.least_logs(points[:, strays])[0] - logs[strays]
        if (strays := strays[sure_masses > floor]).size:
            starts = strays[np.argsort(-logs[strays])[:: max(1, len(strays) // _STARTS)]]
            return _Suspects(points[:, starts].T, is_sure=bool(np.nanmax(sure_masses) > floor + AUDIT_MARGIN))

        bounds = bounds_between(logs.reshape(by_box), [np.arange(3.0)] * dimension, cells).ravel()
        may_hide_term = cells.abrupt & is_mixture
        is_searched = may_hide_term | ~touches_lattice | (level < _LEVELS_BESIDE_LATTICES[dimension])
        kept = (bounds + log_volumes > floor) & is_searched
        finest_lattice_cell = -largest_at_corners(-log_weights.reshape(by_box))
        is_finer_than_lattice = log_volumes < finest_lattice_cell - dimension * math.log(4)
        if (kept & may_hide_term & touches_lattice & is_finer_than_lattice).any():
            raise Unresolved("a term of a mixture is narrower than the lattice")
        middles, half = (middles[:, :, None] + half * cell_offsets[:, None]).reshape(dimension, -1)[:, kept], half / 2
        budget -= middles.shape[1]
        if budget < 0 or not kept.any():
            break
    return _Suspects(placed(np.zeros((dimension, 1))).T[:: max(1, middles.shape[1] // _STARTS)], is_sure=False)


def true_peaks(
    integrand: Integrand, starts: Array, deadline: Deadline, frame: Array | None = None, known: Sequence[Peak] = ()
) -> list[Peak]:
    """As `find_peaks`, with each height confirmed by intervals.

    Where large terms cancel, a climb in plain float64 can end on rounding noise. It is then done again on lower bounds.
    """
    peaks = find_peaks(integrand.logs, starts, deadline, frame, known)
    with np.errstate(all="ignore"):
        least = integrand.least_logs(np.array([peak.centre for peak in peaks]).T)[0] if peaks else []
    slacks = (-_ROUNDING_FAR_BELOW * peak.height if peak.height < -LARGEST_HEIGHT else 1 for peak in peaks)
    if all(low > peak.height - slack for low, peak, slack in zip(least, peaks, slacks, strict=True)):
        return peaks
    return find_peaks(integrand.least_logs, starts, deadline, frame, known)
