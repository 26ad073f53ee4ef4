"""How an integrand behaves far along a line, where balls can follow it to distances such as exp(2^200)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.logarithm import log_form
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, computed
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, substitute
from eqcheck.numeric.quadrature.task import Unresolved
from eqcheck.symbolic.deadline import Deadline

WAVES = frozenset({"sin", "cos", "tan", "cospi", "besselj"})
DISTANCES = tuple(2.0**power + 0.375 for power in (4, 6, 8, 10, 14, 20, 40, 100, 200))
"""Where a trend is judged. They are no round numbers, at which a formula might be special."""
_PROBES = tuple(2.0**power + 0.375 for power in (6.75, 7, 7.5, 8, 8.5, 9, 10, 11, 12, 14, 20, 40))
"""From just inside a mesh's first extent."""
_PRECISIONS = (400, 1600, 6400)
"""In bits, tried in turn where cancellation leaves a height unknown."""
_DRIFT = 3
"""A slope may go on sinking by so many times its last change; a probe may lie so many e-folds above the one before."""
_LEVEL_SLOPE, _STEEP_SLOPE = 1e-12, 0.1
"""In e-folds for each unit of distance: a slope, or a change of slope, that counts as 0; and a clear rise."""
_STRAIGHT = 1e-3
"""Two slopes that differ by less than this share belong to one straight line."""
_ROUGH_RADIUS, _FINE_RADIUS = 10, 1e-40
"""A logarithm is known at all below the first radius, and needs no more precision below the second."""
_CLEAR_FALL, _LEVEL = 0.3, 1e-25
"""Between two distances, a fall of more e-folds than the first is clear, and one of fewer than the second is none."""
_STEEP_FALL = 1e4
"""A tail that falls by so many e-folds over the probes needs no closer look."""
_VAST = 1e30
"""A logarithm of this size settles the trend by itself."""


@dataclass(frozen=True)
class Ray:
    """The points `start + s * direction` for large s."""

    start: tuple[float, ...]
    direction: tuple[float, ...]

    def at(self, variables: Sequence[ScalarTerm], distances: Sequence[float]) -> dict[ScalarTerm, list[Ball]]:
        """Use it inside `ball_precision`."""
        lines = zip(variables, self.start, self.direction, strict=True)
        return {x: [arb(start) + arb(step) * s for s in distances] for x, start, step in lines}


RIGHTWARDS = Ray((0.0,), (1.0,))
"""In one variable, from 0 to +infinity."""


def has_waves(term: ScalarTerm) -> bool:
    return any(part.op in WAVES and part.args[-1].variable_mask for part in in_order(term, within=ANY_VARIABLE))


def endless_waves(body: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline) -> list[ScalarTerm]:
    """The oscillating functions whose phases grow without bound along the ray."""
    waves = [term for term in in_order(body, within=ANY_VARIABLE) if term.op in WAVES]
    return [wave for wave in waves if grows_without_bound(wave.args[-1], variables, ray, deadline)]


def grows_without_bound(phase: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline) -> bool:
    """Whether the phase still grows far along the ray: by over 5% from the distance 2^8 to 2^10, or beyond telling."""
    with ball_precision(_PRECISIONS[-1]):
        ((near, far),) = BallProgram(phase).run(ray.at(variables, DISTANCES[2:4]), deadline)
        return not abs(far) <= abs(near) * 1.05


class _Height(NamedTuple):
    """The kernel at one distance along a ray."""

    distance: float
    size: Ball
    """log |f|."""
    sign: Ball


def _heights(
    body: ScalarTerm,
    variables: Sequence[ScalarTerm],
    ray: Ray,
    deadline: Deadline,
    distances: Sequence[float] = DISTANCES,
) -> list[_Height]:
    """The kernel at each of the distances. An endless wave counts as anything between -1 and 1."""
    waves = endless_waves(body, variables, ray, deadline)
    anything = {wave: computed([0, k], lambda: arb(0, 1)) for k, wave in enumerate(waves)}
    program = BallProgram(*log_form(substitute(body, anything) if waves else body, deadline))
    heights: dict[float, _Height] = {}
    pending = distances
    for bits in _PRECISIONS:
        with ball_precision(bits):
            sizes, signs = program.run(ray.at(variables, pending), deadline)
        heights.update({height.distance: height for height in map(_Height, pending, sizes, signs)})
        # Cancellation at distance s takes a few times s bits to undo.
        pending = [s for s in pending if s < 4 * bits and not _is_precise(heights[s].size)]
        if not pending:
            break
    return [heights[s] for s in distances]


def _is_precise(size: Ball) -> bool:
    return bool(size.rad() < _FINE_RADIUS or (abs(size) > _VAST and size.rel_accuracy_bits() > 300))


def trend(body: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline, power: int) -> int:
    """As far out as can be seen: 1 if `s ** power * f` keeps its sign and does not fall, -1 if it clearly falls.

    Here f is the body at the distance s along the ray. It compares the two furthest distances at which log |f| is
    known. If cancellation hides the far end, a 1 also needs slopes that show that the trend will hold. Where neither
    can be said, it is 0.
    """
    with ball_precision(_PRECISIONS[0]):
        of_kernel = _heights(body, variables, ray, deadline)
        heights = [_Height(s, size + power * arb(s).log(), sign) for s, size, sign in of_kernel]
        known = [height for height in heights if _is_known(height.size) or height.size.rel_accuracy_bits() > 20]
        if len(known) < 2:
            return 0
        earlier, later = known[-2:]
        rise = later.size - earlier.size
        # A ball that is too wide to count as known may still lie wholly below the last known one.
        is_lower_beyond = any(s > later.distance and size < later.size - 1 for s, size, _ in heights)
        if rise < -_CLEAR_FALL or later.size < -_VAST or is_lower_beyond:
            return -1
        is_vast = later.size > _VAST
        last_of_kernel = [(s, size - power * arb(s).log()) for s, size, _ in known[-3:]]
        if later.distance < DISTANCES[-2] and not is_vast and not _is_settled(last_of_kernel):
            return 0
        is_far = later.distance >= DISTANCES[3] or is_vast
        return 1 if is_far and rise > -_LEVEL and earlier.sign * later.sign > 0 else 0


def _is_settled(heights: Sequence[tuple[float, Ball]]) -> bool:
    """Whether the slopes of these (distance, log |f|) show that f will not fall where cancellation hides the far end.

    They must be constant and not negative, or stay steep even if they go on sinking as they have.
    """
    slopes = [(later - earlier) / (far - near) for (near, earlier), (far, later) in itertools.pairwise(heights)]
    if len(slopes) < 2:
        return False
    if abs(slopes[0] - slopes[1]) < _LEVEL_SLOPE:
        return bool(slopes[1] > -_LEVEL_SLOPE)
    return bool(slopes[1] - _DRIFT * (slopes[0] - slopes[1]).max(0) > _STEEP_SLOPE)


def _is_known(size: Ball) -> bool:
    return bool(size.rad() < _ROUGH_RADIUS)


def fails_to_fall(body: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline) -> bool:
    """Whether f is shown not to be integrable along the ray."""
    return trend(body, variables, ray, deadline, power=1) > 0


def dies_down(amplitude: ScalarTerm, u: ScalarTerm, deadline: Deadline) -> bool:
    """Whether it goes to 0 as u grows. A window would give a value to waves that do not, so doubt is not enough."""
    direction = trend(amplitude, [u], RIGHTWARDS, deadline, power=0)
    if not direction:
        raise Unresolved("it is not clear whether the waves die down")
    return direction < 0


@dataclass(frozen=True)
class Tails:
    """For each side of the line, upper bounds of log |u f(u)| at a few distances; +inf where nothing is known."""

    heights: dict[int, list[float]]

    @staticmethod
    def of(integrand: Integrand) -> Tails:
        """From float64 intervals; or from balls on a side where those do not show a steep fall."""
        distances = np.array(_PROBES)
        points = np.concatenate([-distances, distances])
        with np.errstate(all="ignore"):
            highs = integrand.enclose(np.broadcast_to(points, (1, 2, len(points)))).high + np.log(np.abs(points))
        heights = {-1: highs[: len(distances)].tolist(), 1: highs[len(distances) :].tolist()}
        for side, logs in heights.items():
            if not _falls(logs):
                balls = _heights(integrand.body, integrand.variables, Ray((0,), (side,)), integrand.deadline, _PROBES)
                for place, (_, size, _) in enumerate(balls):
                    is_known = size.is_finite() and (_is_known(size) or size < -1e3)
                    logs[place] = float(size.upper()) + math.log(distances[place]) if is_known else math.inf
        return Tails(heights)

    def is_suspect(self, side: int) -> bool:
        """Whether that side is not seen to fall steeply, so that the integral might diverge there."""
        return not _falls(self.heights[side])

    def beyond(self, side: int, distance: float) -> float:
        """The log of the most that may lie further out, as far as the probes tell. It is +inf where they rise."""
        probes = [pair for pair in zip(_PROBES, self.heights[side], strict=True) if pair[1] < math.inf]
        for (_, nearer), (s, further) in itertools.pairwise(probes):
            if s > distance and further > max(nearer + _DRIFT, -_VAST):
                return math.inf
        highest = max((height for s, height in probes if s > distance), default=-math.inf)
        return max(highest, _asymptote(probes[-3:], distance))


def _asymptote(probes: Sequence[tuple[float, float]], distance: float) -> float:
    """If three probes fall along a straight line, its height at the distance.

    A peak at an end of the region, however narrow and however far out in u, has a power of the distance from that end
    as its outer slope. Followed back, that line shows how far the mesh must reach to find the peak.
    """
    if len(probes) < 3 or distance > probes[0][0]:
        return -math.inf
    logs = [(s, height - math.log(s)) for s, height in probes]
    first_distance, first_log = logs[0]
    near_slope, far_slope = ((b - a) / (t - s) for (s, a), (t, b) in itertools.pairwise(logs))
    is_straight = -_STEEP_FALL < far_slope < 0 and abs(near_slope - far_slope) < _STRAIGHT * abs(far_slope)
    return first_log + near_slope * (distance - first_distance) if is_straight else -math.inf


def _falls(heights: Sequence[float]) -> bool:
    """Whether all the heights are known, and they fall steeply or are all as good as log 0."""
    return max(heights) < math.inf and (heights[-1] < min(heights[0], 0) - _STEEP_FALL or max(heights) < -1e100)
