"""Three variables with few observations, whose tails are too heavy for a lattice: a product of Gauss-Jacobi rules.

For complete data, the squares of T's diagonal are Dirichlet and its other entries are Student, so five independent
beta variables give a point. The rule is built for those, and what the other patterns add is smooth.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy
from scipy import special

from eqcheck.derivations.missing.model import Floats
from eqcheck.numeric.quadrature.rules.peaks import Peak
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged, OutOfTime

_ORDERS = (8, 10, 12, 15, 18, 21, 24, 27, 31, 35)
_TAIL_MARGIN = 0.7
"""The rule assumes this share of the degrees of freedom that the peak shows, so that its tails are the heavier."""


def log_integral(
    log_density: Callable[[Floats], Floats], peak: Peak, digits: int, deadline: Deadline
) -> tuple[float, float]:
    """The logarithm of the integral, and an estimate of its error from rules of rising order."""
    values: list[float] = []
    error = math.inf
    for order in _ORDERS:
        try:
            values.append(_log_sum(log_density, peak, order, deadline))
        except OutOfTime:
            if error == math.inf:
                raise
            raise NotConverged(f"{_shortfall(digits, error)}, when the time limit was reached") from None
        if len(values) > 2:
            # One small difference may be luck, so the one before it must be small too.
            error = max(2 * abs(values[-1] - values[-2]), abs(values[-2] - values[-3]) / 5)
            if error < 0.9 * 10.0**-digits:
                return values[-1], error
    raise NotConverged(_shortfall(digits, error))


def _shortfall(digits: int, error: float) -> str:
    return f"{digits} digits were not reached, only {math.floor(-math.log10(error))}"


def _beta_rule(order: int, a: float, b: float) -> tuple[Floats, Floats]:
    """Nodes in (0, 1) for the weight x^(a-1) (1-x)^(b-1), and the logarithms of their weights for dx."""
    roots, weights = special.roots_jacobi(order, b - 1, a - 1)
    x = (1 + roots) / 2
    log_density = (a - 1) * numpy.log(x) + (b - 1) * numpy.log1p(-x) - special.betaln(a, b)
    return x, numpy.log(weights / weights.sum()) - log_density


def _log_sum(log_density: Callable[[Floats], Floats], peak: Peak, order: int, deadline: Deadline) -> float:
    """The log integral by the product rule with `order` nodes on each of the five axes, fitted to the peak."""
    covariance = peak.frame @ peak.frame.T
    degrees = _TAIL_MARGIN * 2 / (covariance[0, 0] + covariance[1, 1])
    ratios, ratio_weights = _diagonal(order, degrees)
    entries, entry_weights = _below_diagonal(order, 3 * degrees)
    frame = peak.frame[2:, 2:] * math.sqrt(3 * degrees + 3)
    points = numpy.empty((len(entries), 5))
    points[:, 2:] = peak.centre[2:] + entries @ frame.T
    sums = []
    for ratio, weight in zip(peak.centre[:2] + ratios, ratio_weights, strict=True):
        deadline.check(100 + 0.3 * len(points))
        points[:, :2] = ratio
        sums.append(weight + numpy.logaddexp.reduce(log_density(points) + entry_weights))
    return float(special.logsumexp(sums) + numpy.log(frame.diagonal()).sum())


def _diagonal(order: int, degrees: float) -> tuple[Floats, Floats]:
    """Nodes and log weights for T's diagonal: half the log ratios of a Dirichlet point, made by breaking a stick."""
    (x, x_weights), (y, y_weights) = (
        _beta_rule(order, degrees / 2, degrees),
        _beta_rule(order, degrees / 2, degrees / 2),
    )
    x, y = x[:, None], y[None, :]
    first, second = numpy.broadcast_arrays(special.logit(x) - numpy.log1p(-y), special.logit(y))
    weights = x_weights[:, None] + y_weights - numpy.log(4 * x * (1 - x) * y * (1 - y))
    return numpy.column_stack([first.ravel(), second.ravel()]) / 2, weights.ravel()


def _below_diagonal(order: int, degrees: float) -> tuple[Floats, Floats]:
    """Points for the weight (1 + |u|^2)^(-(degrees + 3)/2), in which each coordinate is scaled by those before it."""
    points, weights = numpy.zeros((1, 0)), numpy.zeros(1)
    for known in range(3):
        x, x_weights = _beta_rule(order, (degrees + known) / 2, (degrees + known) / 2)
        scales, cosines = numpy.sqrt(1 + (points**2).sum(axis=1))[:, None], 2 * numpy.sqrt(x * (1 - x))
        points = numpy.column_stack([points.repeat(order, axis=0), (scales * (2 * x - 1) / cosines).ravel()])
        weights = (weights[:, None] + x_weights + numpy.log(2 * scales / cosines**3)).ravel()
    return points, weights
