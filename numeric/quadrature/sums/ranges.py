"""A region with a discrete variable, as sums over k = 0, 1, 2, ... of what remains."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.quadrature.program.integrand import Unevaluable
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, number, variable
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.regions.cells import SWITCHES
from eqcheck.numeric.quadrature.regions.expansions import mixture_components
from eqcheck.numeric.quadrature.regions.region import Axis, Region
from eqcheck.numeric.quadrature.regions.wells import has_remote_numbers, remote_index
from eqcheck.numeric.quadrature.regions.whole_numbers import (
    range_of,
    with_reciprocal_gammas,
    without_equations,
    without_erratic_switches,
)
from eqcheck.numeric.quadrature.rules import windows
from eqcheck.numeric.quadrature.rules.agreement import agreed
from eqcheck.numeric.quadrature.rules.piece import Integrate
from eqcheck.numeric.quadrature.rules.tails import WAVES
from eqcheck.numeric.quadrature.sums.series import WINDOWED, sum_series
from eqcheck.numeric.quadrature.sums.slices import FEW_SLICES, HeavyTail, later_peaks, sum_slices
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved, sum_of
from eqcheck.symbolic.errors import Divergent

_WINDOW_STARTS = (16, 23)
"""The indices at which the two windows start, whose results must agree."""
_UNEVEN = WAVES | SWITCHES | {"binomial"}
"""The operations that may not be smooth in an index that is taken for a real number."""


def sum_over(region: Region, task: Subtask, integrate: Integrate) -> Estimate:
    """The integral over a region with a discrete variable.

    The outer sum is over the discrete variable with the shortest range. It starts at a finite end; or at 0, in both
    directions.
    """
    region = replace(region, body=with_reciprocal_gammas(region.body, task.deadline))
    if (solved := without_equations(region, task.deadline)) is not region:
        return integrate(solved, task)
    ranges = {axis.variable: range_of(region, axis.variable) for axis in region.axes if axis.is_discrete}
    old = min(ranges, key=lambda index: ranges[index].high - ranges[index].low)
    low, high, region = ranges[old]
    k = variable(old.index, "natural")
    axes = [Axis.whole(k) if axis.variable is old else axis for axis in region.axes]
    if (low, high) == (-math.inf, math.inf):
        runs = [(k, math.inf), (-1 - k, math.inf)]
    else:
        runs = [(int(high) - k if low == -math.inf else k + int(low), max(0, high - low + 1))]
    parts = [_Run(region.changed({old: value}, axes, task.deadline), k, count, integrate) for value, count in runs]
    return _total(parts, task)


def _total(runs: list[_Run], task: Subtask) -> Estimate:
    return sum_of([run.total(task.part(place, len(runs))) for place, run in enumerate(runs)], task.bits)


@dataclass(frozen=True)
class _Run:
    """The sum over 0 <= k < count. A *slice* is the integral or sum over the other variables at one k."""

    region: Region
    k: ScalarTerm
    count: float
    integrate: Integrate

    @property
    def other_axes(self) -> list[Axis]:
        return [axis for axis in self.region.axes if axis.variable is not self.k]

    def total(self, task: Subtask) -> Estimate:
        """The sum. A peak beyond float64's whole numbers gets a run of its own, and so does each component of a
        mixture.
        """
        region = self.region
        if (index := remote_index(region.body, self.k, self.count, task.deadline)) is not None:
            return _total(self._split_at(index, task), task)
        components = mixture_components(region.body) if self.count > FEW_SLICES else []
        if components and (self.other_axes or has_remote_numbers(region.body)):
            return _total([self._with_body(body) for body in components], task)
        try:
            if not self.other_axes:
                terms = replace(region, body=region.masked_body(), conditions=())
                return sum_series(terms, self.count, task, self.integrate)
            return sum_slices(
                self._slice,
                self.count,
                task,
                self._envelope,
                lambda start: later_peaks(region, self.k, self.count, task.deadline, start),
            )
        except HeavyTail:
            return self._windowed(task)
        except (Unresolved, Unevaluable) as error:
            return Estimate.unknown(str(error) or "the terms cannot be followed far enough")

    def _with_body(self, body: ScalarTerm) -> _Run:
        return replace(self, region=replace(self.region, body=body))

    def _split_at(self, index: int, task: Subtask) -> list[_Run]:
        """The run up from 0, and those down and up from the index, so that a peak there lies at the start of one."""
        k, half = self.k, index // 2
        runs = [(k, half), (index - 1 - k, index - half), (index + k, self.count - index)]
        return [
            replace(self, region=self.region.changed({k: value}, self.region.axes, task.deadline), count=count)
            for value, count in runs
        ]

    def _slice(self, index: int, task: Subtask) -> Estimate:
        return self.integrate(self.region.changed({self.k: number(index)}, self.other_axes, task.deadline), task)

    def _envelope(self, start: int, index: int, task: Subtask) -> Estimate:
        """A slice that is no smaller, from `start` on, and does not come and go with the index."""
        wider = replace(self, region=without_erratic_switches(self.region, self.k, start, task.deadline))
        try:
            return wider._slice(index, task)
        except (Divergent, Undefined):
            if wider == self:
                raise
            return Estimate.unknown("the conditions are needed for the sum to exist")

    def _is_smooth_in_index(self) -> bool:
        """Whether the index is in no limit, condition, wave or switch, so that it can be taken for a real number."""
        bit = self.k.variable_mask
        limits = [end for axis in self.other_axes for end in axis.limits]
        if any(
            term.variable_mask & bit for term in [*limits, *(condition.term for condition in self.region.conditions)]
        ):
            return False
        uneven = (term for term in in_order(self.region.body, within=bit) if term.op in _UNEVEN)
        return all(term.op == "choose" and not term.args[0].variable_mask & bit for term in uneven)

    def _windowed(self, task: Subtask) -> Estimate:
        """Slices with a heavy tail, as `sum_series` does terms: a sum under a window, and an integral beyond it."""
        region, k = self.region, self.k
        if self.count < math.inf or not self._is_smooth_in_index():
            return Estimate.unknown("the terms of the outer sum fall off too slowly")
        if later_peaks(region, k, self.count, task.deadline, _WINDOW_STARTS[0]):
            return Estimate.unknown("the terms of the outer sum fall off slowly, and rise again")
        depth, x, results = task.depth + windows.MARGIN, variable(k.index, "positive"), []
        width = windows.width_for(math.tau, depth)
        for attempt, start in enumerate(_WINDOW_STARTS):
            part, window = task.part(attempt, 2, extra_digits=1), windows.window(k, start, width, depth)
            count = math.ceil(start + windows.span_of(width, depth))
            near = replace(self._with_body(region.body * window), count=count).total(part.part(0, 2))
            far = replace(region, body=region.body * windows.complement(window))
            try:
                far = far.changed({k: x}, [Axis(x, number(start)), *self.other_axes], task.deadline)
                results.append(sum_of([near, self.integrate(far, part.part(1, 2))], task.bits))
            except Divergent:
                return Estimate.unknown("the terms of the outer sum fall off too slowly, and may diverge")
        return agreed(results[0], results[1], task).noting(WINDOWED)
