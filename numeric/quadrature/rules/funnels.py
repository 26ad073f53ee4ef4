"""Funnels: ridges that narrow without end as a scale goes to 0, such as (x - c)^2 / s or 1 / (s^2 + (x - c)^2) makes.

A location-scale posterior with heavy tails has one at each observation. A lattice in x needs steps as short as the
narrowest part that matters. But in log |x - c| and log s the funnel is a straight ridge of constant width, and the
chart of a piece that ends at the *neck* x = c has just those coordinates. So the piece is cut at the necks.
"""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.numeric.quadrature.program.rational import coefficients
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, factors, summands
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.regions.region import Axis, Region

_MOST_NECKS = 24
"""With more observations than this, the funnels are too faint to matter."""


class Necks(NamedTuple):
    axis: Axis
    places: list[ScalarTerm]
    """Numbers inside the axis's limits, in rising order."""


def necks_of(region: Region) -> Necks | None:
    """None unless the smooth region has a few funnels, all across the same axis, with their necks at numbers."""
    squared = _scaled_squares(region.body)
    axes = [axis for axis in region.axes if any(base.variable_mask == axis.variable.variable_mask for base in squared)]
    if len(axes) != 1 or len(squared) > _MOST_NECKS:
        return None
    (axis,) = axes
    places = set()
    for base in squared:
        line = coefficients(base, axis.variable, 1) or []
        if len(line) < 2 or (zero := -line[0] / line[1]).op != "number":
            return None
        # In a smooth region a lower limit is 0 and an upper one is 1. Only a neck between them needs a cut.
        if (axis.lower is None or zero.data > 0) and (axis.upper is None or zero.data < 1):
            places.add(zero)
    return Necks(axis, sorted(places, key=lambda place: place.data)) if places else None


def _scaled_squares(body: ScalarTerm) -> set[ScalarTerm]:
    """Each q in one variable that occurs as q^2 / s, q^2 exp(s) or 1 / (q^2 + s), where s has another variable."""
    bases = set()
    for term in in_order(body, within=ANY_VARIABLE):
        powers = factors(term)[1]
        scales = [base for base, power in powers if power < 0 or base.op == "exp"]
        bases.update(_squared_beside(term, scales))
        for denominator in (base for base, power in powers if power < 0):
            constant, weighted = summands(denominator)
            if not constant:
                parts = [part for part, _ in weighted]
                bases.update(base for part in parts for base in _squared_beside(part, parts))
    return bases


def _squared_beside(term: ScalarTerm, scales: list[ScalarTerm]) -> list[ScalarTerm]:
    """The term's squared factors that are in one variable and may change sign, if a scale has another variable."""
    return [
        base
        for base, power in factors(term)[1]
        if power == 2
        and not base.sign
        and base.variable_mask.bit_count() == 1
        and any(scale.variable_mask & ~base.variable_mask for scale in scales)
    ]
