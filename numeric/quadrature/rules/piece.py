"""What a rule is given: a smooth region whose variables do not separate."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.terms import ScalarTerm
from eqcheck.numeric.quadrature.regions.charts import unconstrained
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.rules.audit import is_log_concave, true_peaks
from eqcheck.numeric.quadrature.rules.funnels import Necks, necks_of
from eqcheck.numeric.quadrature.rules.peaks import Peak, scattered_starts
from eqcheck.numeric.quadrature.task import Estimate, Subtask, sum_of

Integrate: TypeAlias = Callable[[Region, Subtask], Estimate]
_FAR_OFF_CENTRE = 64
"""A peak so many of its standard deviations from 0 is moved there."""
_STARTS, _FEWEST_STARTS, _MOST_VARIABLES_FOR_ALL_STARTS = 12, 3, 10
"""Peaks are climbed to from the first number of starts; from the second in more variables than the third."""


def total_over(regions: Iterable[Region], task: Subtask, integrate: Integrate) -> Estimate:
    parts = list(regions)
    return sum_of([integrate(part, task.part(place, len(parts))) for place, part in enumerate(parts)], task.bits)


@dataclass(frozen=True)
class SmoothPiece:
    """A region with its task. It keeps what several rules need, so that no rule's work is lost if it declines."""

    region: Region
    task: Subtask
    integrate: Integrate
    """For any region. A rule that changes or cuts the piece hands the result back to it."""

    @property
    def dimension(self) -> int:
        return len(self.region.axes)

    @cached_property
    def chart(self) -> Region:
        """Over all of R^n, by logarithms and logits."""
        return unconstrained(self.region, self.task.deadline, stretch_lines=False)

    @cached_property
    def stretched_chart(self) -> Region:
        """The same, with each real variable as sinh u."""
        return unconstrained(self.region, self.task.deadline, stretch_lines=True)

    @cached_property
    def integrand(self) -> Integrand:
        """In `chart`."""
        return Integrand(self.chart.body, self.chart.variables, self.task.deadline)

    @cached_property
    def centred(self) -> tuple[SmoothPiece, list[Peak]]:
        """The piece and its peaks. A narrow peak far from 0 is moved there exactly, so that float64 can resolve it."""
        deadline = self.task.deadline
        self.task.report(0, "looking for peaks")
        count = _STARTS if self.dimension <= _MOST_VARIABLES_FOR_ALL_STARTS else _FEWEST_STARTS
        starts = scattered_starts(self.dimension, count)
        peaks = true_peaks(self.integrand, starts[:1], deadline) if is_log_concave(self.integrand) else []
        peaks = peaks or true_peaks(self.integrand, starts, deadline)
        if not peaks:
            return self, peaks
        variables, heaviest = self.region.variables, peaks[0]
        is_far = np.abs(heaviest.centre) > _FAR_OFF_CENTRE * np.diag(heaviest.frame)
        shifts = np.where(is_far & [x.domain == "real" for x in variables], heaviest.centre, 0)
        if not shifts.any():
            return self, peaks
        values = {x: x + Fraction(shift) for x, shift in zip(variables, shifts.tolist(), strict=True)}
        moved = replace(self, region=self.region.changed(values, self.region.axes, deadline))
        starts = np.array([peak.centre - shifts for peak in peaks])
        return moved, true_peaks(moved.integrand, starts, deadline, heaviest.frame)

    @cached_property
    def necks(self) -> Necks | None:
        return necks_of(self.region)

    def total_over(self, regions: Iterable[Region]) -> Estimate:
        return total_over(regions, self.task, self.integrate)

    def total_of(self, bodies: Iterable[ScalarTerm]) -> Estimate:
        """The sum of the integrals of other bodies over the same region."""
        return self.total_over(replace(self.region, body=body) for body in bodies)
