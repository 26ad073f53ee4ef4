"""How an integrand behaves far along a line, where balls can follow it to distances such as exp(2^200)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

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
_PROBES = tuple(2.0**power + 0.375 for power in (6.75, 7, 7.5, 8, 8.5, 9, 10, 11, 12, 14, 20, 40))
"""From just inside a mesh's first extent."""
_PRECISIONS = (400, 1600, 6400)
_DRIFT, _LEVEL_SLOPE, _STEEP_SLOPE = 3, 1e-12, 0.1
_STRAIGHT = 1e-3
_ROUGH_RADIUS, _FINE_RADIUS = 10, 1e-40
_CLEAR_FALL, _LEVEL, _STEEP_FALL, _VAST = 0.3, 1e-25, 1e4, 1e30
"""These and the radii are in e-folds."""


@dataclass(frozen=True)
class Ray:
    """The points `start + s * direction` for large s."""

    start: tuple[float, ...]
    direction: tuple[float, ...]

    def at(self, variables: Sequence[ScalarTerm], distances: Sequence[float]) -> dict[ScalarTerm, list[Ball]]:
        """Use it inside `ball_precision`."""
        lines = zip(variables, self.start, self.direction, strict=True)
        return {x: [arb(start) + arb(step) * s for s in distances] for x, start, step in lines}


def has_waves(term: ScalarTerm) -> bool:
    return any(part.op in WAVES and part.args[-1].variable_mask for part in in_order(term, within=ANY_VARIABLE))


def endless_waves(body: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline) -> list[ScalarTerm]:
    """The oscillating functions whose phases grow without bound along the ray."""
    waves = [term for term in in_order(body, within=ANY_VARIABLE) if term.op in WAVES]
    return [wave for wave in waves if grows_without_bound(wave.args[-1], variables, ray, deadline)]


def grows_without_bound(phase: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline) -> bool:
    with ball_precision(_PRECISIONS[-1]):
        ((near, far),) = BallProgram(phase).run(ray.at(variables, DISTANCES[2:4]), deadline)
        return not abs(far) <= abs(near) * 1.05


def _heights(
    body: ScalarTerm,
    variables: Sequence[ScalarTerm],
    ray: Ray,
    deadline: Deadline,
    distances: Sequence[float] = DISTANCES,
) -> list[tuple[Ball, Ball]]:
    """log |f| and the sign at each of the distances. An endless wave counts as anything between -1 and 1."""
    waves = endless_waves(body, variables, ray, deadline)
    anything = {wave: computed([0, k], lambda: arb(0, 1)) for k, wave in enumerate(waves)}
    program = BallProgram(*log_form(substitute(body, anything) if waves else body, deadline))
    heights: dict[float, tuple[Ball, Ball]] = {}
    pending = distances
    for bits in _PRECISIONS:
        with ball_precision(bits):
            heights.update(
                zip(pending, zip(*program.run(ray.at(variables, pending), deadline), strict=True), strict=True)
            )
        # Cancellation at distance s takes a few times s bits to undo.
        pending = [
            s
            for s in pending
            if s < 4 * bits
            and not (
                heights[s][0].rad() < _FINE_RADIUS
                or (abs(heights[s][0]) > _VAST and heights[s][0].rel_accuracy_bits() > 300)
            )
        ]
        if not pending:
            break
    return [heights[s] for s in distances]


def trend(body: ScalarTerm, variables: Sequence[ScalarTerm], ray: Ray, deadline: Deadline, power: int) -> int:
    """As far out as can be seen: 1 if `s ** power * f` keeps its sign and does not fall, -1 if it clearly falls.

    It compares the two furthest distances at which log |f| is known. Unless those are the very last, the slopes before
    them must show that the trend will hold. Where neither can be said, it is 0.
    """
    with ball_precision(_PRECISIONS[0]):
        probes = zip(DISTANCES, _heights(body, variables, ray, deadline), strict=True)
        heights = [(s, size + power * arb(s).log(), sign) for s, (size, sign) in probes]
        known = [(s, size, sign) for s, size, sign in heights if _is_known(size) or size.rel_accuracy_bits() > 20]
        if len(known) < 2:
            return 0
        (_, earlier, first_sign), (distance, later, last_sign) = known[-2:]
        rise = later - earlier
        if rise < -_CLEAR_FALL or later < -_VAST or any(s > distance and size < later - 1 for s, size, _ in heights):
            return -1
        last = [(s, size - power * arb(s).log()) for s, size, _ in known[-3:]]
        if distance < DISTANCES[-2] and not later > _VAST and not _is_settled(last):
            return 0
        is_far = distance >= DISTANCES[3] or later > _VAST
        return int(is_far and rise > -_LEVEL and first_sign * last_sign > 0)


def _is_settled(heights: Sequence[tuple[float, Ball]]) -> bool:
    """Where cancellation hides the far end: whether the slope is constant, or stays steep if it sinks as it has."""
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
    direction = trend(amplitude, [u], Ray((0.0,), (1.0,)), deadline, power=0)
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
                for place, (size, _) in enumerate(balls):
                    is_known = size.is_finite() and (_is_known(size) or size < -1e3)
                    logs[place] = float(size.upper()) + math.log(distances[place]) if is_known else math.inf
        return Tails(heights)

    def is_suspect(self, side: int) -> bool:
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
    (first, start), *_ = logs = [(s, height - math.log(s)) for s, height in probes]
    near, far = ((b - a) / (t - s) for (s, a), (t, b) in itertools.pairwise(logs))
    is_straight = -_STEEP_FALL < far < 0 and abs(near - far) < _STRAIGHT * abs(far)
    return start + near * (distance - first) if is_straight else -math.inf


def _falls(heights: Sequence[float]) -> bool:
    return max(heights) < math.inf and (heights[-1] < min(heights[0], 0) - _STEEP_FALL or max(heights) < -1e100)
