"""The rules that integrate nothing themselves: they change or cut a piece into regions that are easier."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, number
from eqcheck.numeric.quadrature.regions.cutting import Cutter
from eqcheck.numeric.quadrature.regions.expansions import mixture_components, monomial_terms
from eqcheck.numeric.quadrature.regions.region import Axis, Region
from eqcheck.numeric.quadrature.regions.roots import Unsolved
from eqcheck.numeric.quadrature.regions.squares import straightened
from eqcheck.numeric.quadrature.regions.wells import changing_sign, has_remote_numbers, remote_well, wells_of
from eqcheck.numeric.quadrature.rules.mesh import NARROWEST_STRETCH
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.task import Estimate, Unresolved
from eqcheck.symbolic.errors import Divergent, NotConverged

_MOST_CHANGES = 7
"""Each cut at a place that is too narrow for the mesh adds a change of variable, and some 9 digits of resolution."""
_MOST_CHANGES_AT_WELLS = 24
"""The same limit for cuts at the exact zeros of wells."""
_FARTHEST_CUT = 1e4
"""In a chart's coordinate. Further out, the place of a cut would take tens of thousands of bits."""


def by_mixture_components(piece: SmoothPiece) -> Estimate | None:
    """Each component of a mixture by itself.

    In one variable a mesh finds them all, so this applies only if the numbers allow one beyond what float64 sees.
    """
    components = mixture_components(piece.region.body)
    if components and (piece.dimension > 1 or has_remote_numbers(piece.region.body)):
        return piece.total_of(components)
    return None


def by_change_of_variable(piece: SmoothPiece) -> Estimate | None:
    changed = straightened(piece.region, piece.task.deadline)
    return None if changed is None else piece.integrate(changed, piece.task)


def by_monomials(piece: SmoothPiece) -> Estimate | None:
    """Each monomial of a polynomial factor by itself, where the variables then separate."""
    terms = monomial_terms(piece.region.body)
    try:
        return piece.total_of(terms) if terms else None
    except (Divergent, NotConverged):
        # Terms of both signs may be worse than their sum.
        return None


def by_cut_at_remote_well(piece: SmoothPiece) -> Estimate | None:
    """A cut at the zero of a well that lies too far out for float64; see `wells`."""
    well = remote_well(piece.region.body, piece.region.variables, piece.task.deadline)
    if well is None:
        return None
    if not (parts := _cut_at_zeros(piece, well)):
        raise Unresolved("the kernel may have a peak that is too far out to be located")
    return piece.total_over(parts)


def _cut_at_zeros(piece: SmoothPiece, well: ScalarTerm) -> list[Region]:
    """The piece cut at the well's zeros; or no regions, if none can be found or it has been cut too often."""
    region = piece.region
    try:
        cells = Cutter(piece.task.deadline).cut([region.axes], well)
    except Unsolved:
        return []
    if len(cells) < 2 or len(region.changes) > _MOST_CHANGES_AT_WELLS:
        return []
    return [replace(region, axes=cell, is_smooth=False) for cell in cells]


def cut_at_narrow_place(piece: SmoothPiece, u: float) -> list[Region]:
    """The two sides of a place in one variable that the mesh cannot resolve, or no regions if cuts will not help.

    Each side is then seen on a logarithmic scale from the cut. `u` is the place in the stretched chart.
    """
    region, margin = piece.region, 8 * NARROWEST_STRETCH * max(abs(u), 1)
    if abs(u) > _FARTHEST_CUT:
        return []
    (axis,) = region.axes
    before, middle, after = _in_region(piece, [u - margin, 0 if abs(u) < margin else u, u + margin])
    well = changing_sign(wells_of(region.body), axis.variable, [before, after], piece.task.deadline)
    if well is not None and (parts := _cut_at_zeros(piece, well)):
        return parts
    mantissa, exponent = middle.man_exp()
    place = number(int(mantissa) * Fraction(2) ** int(exponent))
    return cut_along(region, axis, [place]) if len(region.changes) < _MOST_CHANGES else []


def _in_region(piece: SmoothPiece, places: list[float]) -> list[Ball]:
    """Exact values of the region's one variable, with enough bits to tell them from an end that they lie close to."""
    chart, (x,) = piece.stretched_chart, piece.region.variables
    with ball_precision(100 + int(2 * max(map(abs, places)))):
        (balls,) = BallProgram(chart.changes[-1][x]).run({chart.variables[0]: list(map(arb, places))})
        return [ball.mid() for ball in balls]


def by_cut_at_necks(piece: SmoothPiece) -> Estimate | None:
    """For funnels that a lattice could not resolve; see `funnels`."""
    necks = piece.necks
    return None if necks is None else piece.total_over(cut_along(piece.region, necks.axis, necks.places))


def cut_along(region: Region, axis: Axis, places: Sequence[ScalarTerm]) -> list[Region]:
    """The parts between these places on one axis, which must lie inside its limits and be in rising order."""
    ends = [axis.lower, *places, axis.upper]
    parts = (Axis(axis.variable, lower, upper) for lower, upper in itertools.pairwise(ends))
    return [
        replace(region, axes=tuple(part if other is axis else other for other in region.axes), is_smooth=False)
        for part in parts
    ]
