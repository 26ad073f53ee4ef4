"""The modes of the kernel. As for Murray's data, it may have one for each way to give the correlations signs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy

from eqcheck.derivations.missing.marginal import ShapeDensity, marginal
from eqcheck.derivations.missing.model import Floats, PatternKernel
from eqcheck.numeric.quadrature.blackbox import find_peaks
from eqcheck.numeric.quadrature.rules.peaks import Peak
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged

MOST_VARIABLES = 20
"""Among those whose patterns are not nested."""
_MOST_SIGN_PATTERNS = 4


def fitted(core: PatternKernel, deadline: Deadline) -> tuple[ShapeDensity, list[Peak]]:
    """The kernel in coordinates that are centred on a mode, and its modes there.

    One mode is found from the identity and becomes R_0. The search then starts again from there and from its sign
    changes.
    """
    if len(core.variables) > MOST_VARIABLES:
        raise NotConverged(
            f"the patterns of {len(core.variables)} variables are not nested; the limit is {MOST_VARIABLES}"
        )
    kernel = marginal(core)
    first = _peaks(kernel, [numpy.eye(kernel.size)], deadline)[0]
    given = kernel.conditional(first.centre[None])
    kernel = replace(kernel, base=given.root[..., 0] * math.sqrt(2 * kernel.shape / given.spread[0]))
    return kernel, _peaks(kernel, [kernel.base, *map(_root, _other_covariances(kernel))], deadline)


def _peaks(kernel: ShapeDensity, roots: list[Floats], deadline: Deadline) -> list[Peak]:
    frame = numpy.eye(kernel.dimension) * math.sqrt(kernel.size / (2 * kernel.shape))
    peaks = find_peaks(kernel.log_density, numpy.array([kernel.coordinates(root) for root in roots]), deadline, frame)
    if not peaks:
        raise NotConverged("no mode of the kernel was found")
    return peaks


def _root(covariance: Floats) -> Floats:
    return numpy.asarray(numpy.linalg.inv(numpy.linalg.cholesky(covariance)), dtype=float)


def _other_covariances(kernel: ShapeDensity) -> Iterator[Floats]:
    """The mode with the signs of some variables turned; and, for few variables, with strong correlations."""
    spread = numpy.linalg.inv(kernel.base)
    mode = spread @ spread.T
    scales = numpy.sqrt(mode.diagonal())
    if 2 ** (kernel.size - 1) > _MOST_SIGN_PATTERNS:
        # A variable's sign is least certain where it has the fewest observations.
        for variable in numpy.argsort(kernel.counts, kind="stable")[:_MOST_SIGN_PATTERNS]:
            signs = numpy.where(numpy.arange(kernel.size) == variable, -1.0, 1.0)
            yield mode * numpy.outer(signs, signs)
        return
    for others in itertools.product((1.0, -1.0), repeat=kernel.size - 1):
        signs = numpy.array([1.0, *others])
        yield mode * numpy.outer(signs, signs)
        yield 0.95 * numpy.outer(signs * scales, signs * scales) + 0.05 * numpy.diag(scales**2)
