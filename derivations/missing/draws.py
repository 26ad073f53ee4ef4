"""Draws of mu and Sigma: exact for the regressions that separate, and by importance resampling for what remains."""

from __future__ import annotations

from typing import NamedTuple

import numpy

from eqcheck.derivations.missing.model import Floats, PatternKernel
from eqcheck.derivations.missing.regressions import Regression
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged

_EFFECTIVE_POINTS_A_DRAW = 10
_FEWEST_EFFECTIVE_POINTS = 10_000


class Draws(NamedTuple):
    """The first axis of both runs over the draws."""

    mu: Floats
    Sigma: Floats


def draw(
    size: int, regressions: list[Regression], core: PatternKernel, count: int, seed: int | None, deadline: Deadline
) -> Draws:
    """`count` draws: first of the core, and then of each regression given the variables that are already drawn."""
    generator = numpy.random.default_rng(seed)
    mu, sigma = numpy.zeros((count, size)), numpy.zeros((count, size, size))
    if core.variables:
        places = numpy.array(core.variables)
        mu[:, places], sigma[:, places[:, None], places] = _resampled(core, count, generator, deadline)
    for regression in reversed(regressions):
        deadline.check()
        regression.draw(mu, sigma, generator)
    return Draws(mu, sigma)


def _resampled(
    core: PatternKernel, count: int, generator: numpy.random.Generator, deadline: Deadline
) -> tuple[Floats, Floats]:
    """Draws of the core's mu and Sigma, by sampling importance resampling.

    Each draw is a weighted choice among all the points. It is made batch by batch, so that no points need be kept: a
    batch replaces a draw with the probability of its share of the weight so far. Batches come until the effective
    sample size, (sum w)^2 / sum w^2, is large enough.
    """
    from eqcheck.derivations.missing.peaks import fitted
    from eqcheck.numeric.quadrature.sampling import MOST_POINTS, check_weights, weighted_batches

    kernel, peaks = fitted(core, deadline)
    wanted = max(_EFFECTIVE_POINTS_A_DRAW * count, _FEWEST_EFFECTIVE_POINTS)
    chosen, seen = numpy.empty((count, kernel.dimension)), []
    log_total = log_squares = -numpy.inf
    for batch in weighted_batches(kernel.log_density, peaks, deadline, int(generator.integers(2**63))):
        seen.append(logs := batch.log_weights.ravel())
        log_batch = numpy.logaddexp.reduce(logs)
        log_total = numpy.logaddexp(log_total, log_batch)
        log_squares = numpy.logaddexp(log_squares, numpy.logaddexp.reduce(2 * logs))
        replaced = generator.random(count) < numpy.exp(log_batch - log_total)
        weights = numpy.exp(logs - log_batch)
        picks = generator.choice(len(logs), replaced.sum(), p=weights / weights.sum())
        chosen[replaced] = batch.points.reshape(len(logs), -1)[picks]
        if numpy.exp(2 * log_total - log_squares) >= wanted:
            break
        if sum(map(len, seen)) > max(MOST_POINTS, 10 * wanted):
            raise NotConverged("the posterior is too far from normal to draw from by importance resampling")
    check_weights(numpy.concatenate(seen))
    return kernel.draw(chosen, generator)
