"""Taking a region apart into smooth pieces whose variables do not separate, and putting the results together."""

from __future__ import annotations

import math
from dataclasses import replace

from flint import arb

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.quadrature.program.balls import constants, sign_of
from eqcheck.numeric.quadrature.program.rational import with_fewer_gammas, with_plain_zeros
from eqcheck.numeric.quadrature.program.terms import UNDEFINED, ZERO, ScalarTerm, variable
from eqcheck.numeric.quadrature.program.walk import substitute
from eqcheck.numeric.quadrature.regions.cells import cells_of
from eqcheck.numeric.quadrature.regions.cutting import Endless
from eqcheck.numeric.quadrature.regions.expansions import mixture_components
from eqcheck.numeric.quadrature.regions.region import Axis, Region, separated, standardised
from eqcheck.numeric.quadrature.regions.roots import Unsolved
from eqcheck.numeric.quadrature.regions.squares import with_fewer_squares
from eqcheck.numeric.quadrature.rules.order import integrate_piece
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece, total_over
from eqcheck.numeric.quadrature.sums.ranges import sum_over
from eqcheck.numeric.quadrature.sums.slices import HeavyTail, sum_slices
from eqcheck.numeric.quadrature.task import Estimate, Subtask, product_of
from eqcheck.symbolic.errors import Unsupported

_BLOCK = 8
"""The length of the stretches in which a half-line with endless kinks is taken."""


class Pieces:
    """One integral's work. A piece in one variable that comes up again, such as a bell curve, is integrated once."""

    def __init__(self) -> None:
        self._known: dict[ScalarTerm, tuple[float, Estimate]] = {}
        """By its body: the digits that were asked of a piece, and its integral."""

    def integrate(self, region: Region, task: Subtask) -> Estimate:
        """The product of the integrals of the factors that share no variable."""
        task.deadline.check()
        constant_conditions = [condition for condition in region.conditions if not condition.term.variable_mask]
        if region.body is ZERO or any(
            sign_of(condition.term) not in condition.signs for condition in constant_conditions
        ):
            return Estimate.exactly(arb(0))
        constant, groups = separated(region)
        (scale,) = constants([constant], task.bits, task.deadline)
        if constant is UNDEFINED:
            raise Undefined("the kernel has no real value on part of the region")
        if not scale.is_finite():
            raise Undefined("a constant factor of the kernel has no real value, or its value is out of reach")
        # The factors' relative errors add up, and an equal share for each is simplest.
        extra_digits = math.log10(max(1, len(groups)))
        parts = [self._connected(group, task.part(k, len(groups), extra_digits)) for k, group in enumerate(groups)]
        return product_of([Estimate.exactly(scale), *parts], task.bits)

    def _connected(self, region: Region, task: Subtask) -> Estimate:
        """The integral over a region whose variables do not separate: as a sum, after cuts, or by a rule."""
        if any(axis.is_discrete for axis in region.axes):
            return sum_over(region, task, self.integrate)
        if not region.is_smooth:
            return self._in_cells(region, task)
        if len(region.axes) > 1 or not region.body.variable_mask:
            return integrate_piece(SmoothPiece(region, task, self.integrate))
        (x,) = region.variables
        key = substitute(region.body, {x: variable(0, x.domain)}, task.deadline)
        if key not in self._known or self._known[key][0] < task.digits:
            self._known[key] = task.digits, integrate_piece(SmoothPiece(region, task, self.integrate))
        return self._known[key][1]

    def _in_cells(self, region: Region, task: Subtask) -> Estimate:
        """Cut along the conditions, kinks and singularities, with each cell mapped to a standard box."""
        if any(condition.signs == (0,) for condition in region.conditions):
            raise Unsupported("an equation between continuous variables leaves a region of no volume")
        body = with_fewer_squares(with_plain_zeros(with_fewer_gammas(region.body), task.deadline), task.deadline)
        try:
            cells, is_complete = cells_of(replace(region, body=body), task.deadline)
        except Endless:
            return self._in_blocks(region, task)
        except Unsolved as error:
            return Estimate.unknown(str(error) or "it is not clear where the limits of the region cross")
        smooth = []
        for cell in cells:
            standard = standardised(cell, task.deadline)
            tidy = standard.body if standard.body is body else with_plain_zeros(standard.body, task.deadline)
            smooth.append(replace(standard, body=tidy, is_smooth=True, has_kinks=not is_complete))
        return total_over(smooth, task, self.integrate)

    def _in_blocks(self, region: Region, task: Subtask) -> Estimate:
        """One variable with infinitely many kinks, as a series of integrals over stretches of equal length."""
        (axis,) = region.axes
        if components := mixture_components(region.body):
            return total_over((replace(region, body=body) for body in components), task, self.integrate)
        if len(axis.limits) == 2:
            return Estimate.unknown("the kernel has infinitely many kinks")
        if not axis.limits:
            halves = replace(axis, lower=ZERO), replace(axis, upper=ZERO)
            return total_over((replace(region, axes=(half,)) for half in halves), task, self.integrate)

        def block(index: int, block_task: Subtask) -> Estimate:
            lower = axis.limits[0] + _BLOCK * (index if axis.upper is None else -index - 1)
            return self.integrate(replace(region, axes=(Axis(axis.variable, lower, lower + _BLOCK),)), block_task)

        try:
            return sum_slices(block, math.inf, task)
        except HeavyTail:
            return Estimate.unknown("the kernel has infinitely many kinks, and falls off slowly")
