"""The lattice rule alone, for a caller who knows its kernel: positive, analytic on all of R^n, and integrable.

Nothing is done to find singularities, divergence or hidden peaks. The peaks are those that the starts climb to.
"""

from __future__ import annotations

from eqcheck.numeric.evaluation import to_mpmath
from eqcheck.numeric.point import Point
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.regions.charts import unconstrained
from eqcheck.numeric.quadrature.regions.domains import region_of
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.quadrature.rules.lattice import METHOD, integrate_peaks, precise_sums
from eqcheck.numeric.quadrature.rules.peaks import find_peaks
from eqcheck.numeric.quadrature.task import Subtask, Unresolved
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged, OutOfTime
from eqcheck.symbolic.problem import Kernel


def integrate_from(kernel: Kernel, point: Point, starts: Array, digits: int, deadline: Deadline) -> Integral:
    """The integral, from lattices around the peaks that `starts` climb to, one a row. Raises `NotConverged`."""
    task = Subtask(digits, deadline)
    try:
        chart = unconstrained(region_of(kernel, point, deadline), deadline, stretch_lines=False)
        integrand = Integrand(chart.body, chart.variables, deadline)
        peaks = find_peaks(integrand.logs, starts, deadline)
        estimate = integrate_peaks(integrand.logs, precise_sums(integrand), peaks, task, lambda *_: [])
    except (Unresolved, Unevaluable, OutOfTime) as error:
        raise NotConverged(str(error) or "the kernel cannot be evaluated everywhere") from None
    if estimate.trouble:
        raise NotConverged(f"{digits} digits were not reached: {estimate.trouble}")
    return Integral(to_mpmath(estimate.value), to_mpmath(estimate.value.rad()), f"{METHOD}; the error is an estimate")
