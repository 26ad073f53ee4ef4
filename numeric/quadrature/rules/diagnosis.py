"""Saying why a kernel has no value at a point."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import BallProgram
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.regions.charts import describe_point
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.task import Estimate

_NEAR_THE_MIDDLE = 8
"""In a chart's coordinates. So near, a point without a value is the kernel's fault and not the arithmetic's."""
_BITS = 1000


def without_value_at(chart: Region, point: Sequence[float]) -> Estimate:
    """The failed estimate for a point that could not be evaluated. Raises `Undefined` if the kernel is to blame."""
    where = describe_point(chart, point)
    if max(map(abs, point)) < _NEAR_THE_MIDDLE and not _is_lost_to_cancellation(chart, point):
        raise Undefined(f"the kernel has no real value, or none that can be computed, at {where}") from None
    return Estimate.unknown(f"the kernel cannot be evaluated at {where}")


def _is_lost_to_cancellation(chart: Region, point: Sequence[float]) -> bool:
    """Whether the first part of the kernel that has no value there lacks it only by its arguments' errors."""
    order = in_order(chart.body)
    with ball_precision(_BITS):
        rows = BallProgram(*order).run({x: [arb(u)] for x, u in zip(chart.variables, point, strict=True)})
        balls = {term: ball for term, (ball,) in zip(order, rows, strict=True)}
        first = next((term for term in order if not balls[term].is_finite()), None)
        if first is None or any(balls[arg].contains(0) and not balls[arg].is_zero() for arg in first.args):
            return True
        middles = {term: [ball.mid()] for term, ball in balls.items() if term is not first}
        return bool(BallProgram(first).run(middles)[0][0].is_finite())
