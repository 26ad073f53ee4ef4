"""Importance sampling, for integrals with too many dimensions for a grid.

The proposal is a mixture of Student distributions fitted at the peaks, and its points are scrambled Sobol points in
mirrored pairs, so that the integrand's skewness cancels. A pilot run moves each centre to the mean and chooses the
tails; a share of the points always has very heavy tails, which keeps the weights bounded. The standard error comes
from independent scramblings.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeAlias

import numpy
from numpy.typing import NDArray
from scipy import linalg, special
from scipy.stats import qmc

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged, OutOfTime

Floats: TypeAlias = NDArray[numpy.float64]
Integrand: TypeAlias = Callable[[Floats], Floats]
"""From points, one a row, to one number for each."""

MOST_POINTS = 2**23
_FEWEST_POINTS = 2**15
"""Before so many, the standard error is not looked at."""
_REPLICATES = 16
"""The independent scramblings, whose spread gives the standard error."""
_FIRST_PAIRS, _MOST_PAIRS = 128, 1024
"""In one batch of one replicate. Batches double, so that the total passes through each power of 2."""
_SOBOL_BITS = 40
_PILOT_POINTS, _PILOT_RUNS, _PILOT_DEGREES = 4096, 2, 12.0
"""The first pilot run draws from Student distributions with these degrees of freedom."""
_HEAVY_TAIL, _HEAVY_SHARE = 2.0, 1 / 16
"""The degrees of freedom of the very heavy tails, and their share of the points."""
_TAILS = (3.0, 6.0, 12.0, 25.0, 50.0, 100.0, 400.0)
_STRETCHES = (0.95, 1.0, 1.03, 1.06, 1.1, 1.2, 1.4, 1.8)
"""The degrees of freedom, and the factors on the width, among which a pilot run chooses."""
_WORST_PARETO_SHAPE = 0.7
"""Weights whose tail is heavier have a mean that converges too slowly for its standard error to mean anything."""


class PeakFit(Protocol):
    """A peak: `frame @ frame.T` is the inverse of its curvature, and `height` the log integrand there."""

    @property
    def centre(self) -> Floats: ...
    @property
    def frame(self) -> Floats: ...
    @property
    def height(self) -> float: ...


class WeightedPoints(NamedTuple):
    """The shapes are (replicates, points, variables) and (replicates, points)."""

    points: Floats
    log_weights: Floats


class SampleMean(NamedTuple):
    """The integral is `value * exp(log_scale)`, on which scale `standard_error` is too."""

    value: float
    standard_error: float
    log_scale: float
    points: int


@dataclass(frozen=True)
class _Student:
    """One member of the proposal: a multivariate Student distribution with the scale matrix `frame @ frame.T`."""

    centre: Floats
    frame: Floats
    degrees: float
    share: float

    def squared_radii(self, points: Floats) -> Floats:
        whitened = (points - self.centre) @ linalg.inv(self.frame).T
        return numpy.asarray(numpy.einsum("ij,ij->i", whitened, whitened))

    def log_density(self, squared_radii: Floats) -> Floats:
        """The log of its density times its share of the mixture."""
        size, degrees = len(self.centre), self.degrees
        constant = special.gammaln((degrees + size) / 2) - special.gammaln(degrees / 2) + math.log(self.share)
        constant -= size / 2 * math.log(degrees * math.pi) + numpy.linalg.slogdet(self.frame).logabsdet
        return numpy.asarray(constant - (degrees + size) / 2 * numpy.log1p(squared_radii / degrees))


def sample_integral(
    log_density: Integrand,
    peaks: Sequence[PeakFit],
    deadline: Deadline,
    relative_error: float,
    sign: Integrand | None = None,
    seed: int = 0,
) -> SampleMean:
    """Sample until the standard error is `relative_error` of the integral of the absolute value, or time runs short.

    Raises `NotConverged` where the weights are so uneven that no standard error can be trusted.
    """
    logs: list[Floats] = []
    signs: list[Floats] = []
    try:
        for batch, took in _timed(weighted_batches(log_density, peaks, deadline, seed), deadline):
            flat = batch.points.reshape(-1, batch.points.shape[-1])
            signs.append(sign(flat).reshape(batch.log_weights.shape) if sign else numpy.ones_like(batch.log_weights))
            logs.append(batch.log_weights)
            count = sum(part.size for part in logs)
            if deadline.remaining < 3 * took:
                break
            # Sobol points are balanced in powers of 2, and looking seldom keeps the stop from biasing the error.
            if count >= _FEWEST_POINTS and count.bit_count() == 1:
                mean, mass = _estimate(logs, signs)
                if count >= MOST_POINTS or mean.standard_error <= relative_error * mass:
                    break
    except OutOfTime:
        # On a busy machine one batch can take far longer than the last. Those that are finished still count.
        if len(logs) < 2:
            raise
    check_weights(numpy.concatenate(logs, axis=1))
    return _estimate(logs, signs)[0]


def _estimate(logs: Sequence[Floats], signs: Sequence[Floats]) -> tuple[SampleMean, float]:
    """The integral from the batches so far, and the integral of the absolute value on the same scale."""
    log_weights = numpy.concatenate(logs, axis=1)
    top = float(log_weights.max())
    weights = numpy.exp(log_weights - top)
    means = numpy.where(weights > 0, weights * numpy.concatenate(signs, axis=1), 0).mean(axis=1)
    error = float(means.std(ddof=1)) / math.sqrt(_REPLICATES)
    return SampleMean(float(means.mean()), error, top, weights.size), float(weights.mean())


def _timed(batches: Iterator[WeightedPoints], deadline: Deadline) -> Iterator[tuple[WeightedPoints, float]]:
    """Each batch with the seconds of work that it took. That is 0 for the first, and without a time limit."""
    before = None
    for batch in batches:
        yield batch, before - deadline.remaining if before is not None and math.isfinite(before) else 0.0
        before = deadline.remaining


def check_weights(log_weights: Floats) -> None:
    """Raises `NotConverged` if a few points carry the sum."""
    count = log_weights.size
    tail = numpy.sort(log_weights, axis=None)[-int(3 * math.sqrt(count)) :]
    # Hill's estimate of the shape of the weights' tail.
    if not numpy.isfinite(tail).all() or (tail[1:] - tail[0]).mean() > _WORST_PARETO_SHAPE:
        raise NotConverged(f"a few of {count:,} sampled points carry the whole integral, which may be infinite")


def weighted_batches(
    log_density: Integrand, peaks: Sequence[PeakFit], deadline: Deadline, seed: int = 0
) -> Iterator[WeightedPoints]:
    """Endless weighted points. The mean of the weights estimates the integral."""
    generator = numpy.random.default_rng(seed)
    proposal = _tuned(log_density, peaks, generator, deadline)
    size = len(proposal[0].centre)
    # Two more coordinates choose the member of the mixture, and the radius.
    engines = [qmc.Sobol(size + 2, bits=_SOBOL_BITS, rng=child) for child in generator.spawn(_REPLICATES)]
    while True:
        pairs = min(max(engines[0].num_generated, _FIRST_PAIRS), _MOST_PAIRS)
        points, log_weights = [], []
        for engine in engines:
            deadline.check(300 + pairs)
            points.append(_draw(proposal, engine.random(pairs)))
            log_weights.append(_evaluated(log_density, points[-1]) - _log_mixture(proposal, points[-1]))
        yield WeightedPoints(numpy.stack(points), numpy.stack(log_weights))


def _evaluated(log_density: Integrand, points: Floats) -> Floats:
    with numpy.errstate(all="ignore"):
        values = log_density(points)
    if not (values < numpy.inf).all():
        raise NotConverged("the integrand is infinite or undefined at a sampled point")
    return values


def _draw(proposal: Sequence[_Student], uniforms: Floats) -> Floats:
    """Two mirrored points of the proposal for each row of `uniforms`, whose shape is (pairs, variables + 2).

    The first column chooses the member, the second a chi-square value c, and the others a normal step. That step times
    sqrt(degrees / c) is a Student one.
    """
    # Half a step, so that none is 0.
    uniforms = uniforms + 2.0 ** -(_SOBOL_BITS + 1)
    members = numpy.searchsorted(numpy.cumsum([member.share for member in proposal])[:-1], uniforms[:, 0])
    points = numpy.empty((2, len(uniforms), uniforms.shape[1] - 2))
    for place, member in enumerate(proposal):
        assigned = uniforms[members == place]
        radii = numpy.sqrt(member.degrees / special.chdtri(member.degrees, assigned[:, 1:2]))
        steps = (radii * special.ndtri(assigned[:, 2:])) @ member.frame.T
        points[:, members == place] = member.centre + steps, member.centre - steps
    return points.reshape(-1, points.shape[-1])


def _log_mixture(proposal: Sequence[_Student], points: Floats) -> Floats:
    logs = [member.log_density(member.squared_radii(points)) for member in proposal]
    return numpy.asarray(numpy.logaddexp.reduce(logs, axis=0))


def _with_heavy_tails(members: Sequence[_Student]) -> list[_Student]:
    light = [replace(member, share=member.share * (1 - _HEAVY_SHARE)) for member in members]
    return light + [replace(member, degrees=_HEAVY_TAIL, share=member.share * _HEAVY_SHARE) for member in members]


def _tuned(
    log_density: Integrand, peaks: Sequence[PeakFit], generator: numpy.random.Generator, deadline: Deadline
) -> list[_Student]:
    """The proposal: a Student distribution at each peak, refitted twice to the pilot points that are nearest to it."""
    masses = special.softmax([peak.height + numpy.linalg.slogdet(peak.frame).logabsdet for peak in peaks])
    # A light peak gets some points too, as its mass is only a guess.
    shares = (masses + 0.1 / len(peaks)) / 1.1
    members = [
        _Student(peak.centre, peak.frame, _PILOT_DEGREES, share) for peak, share in zip(peaks, shares, strict=True)
    ]
    for _ in range(_PILOT_RUNS):
        deadline.check()
        proposal = _with_heavy_tails(members)
        points = _draw(proposal, generator.random((_PILOT_POINTS // 2, len(peaks[0].centre) + 2)))
        values = _evaluated(log_density, points)
        log_weights = values - _log_mixture(proposal, points)
        owners = numpy.argmax([member.log_density(member.squared_radii(points)) for member in members], axis=0)
        assignments = [(owners == place) & (values > -numpy.inf) for place in range(len(members))]
        members = [
            _refitted(member, points[assigned], values[assigned], log_weights[assigned])
            for member, assigned in zip(members, assignments, strict=True)
        ]
    return _with_heavy_tails(members)


def _refitted(member: _Student, points: Floats, values: Floats, log_weights: Floats) -> _Student:
    """The member moved to the weighted mean, with the tails and width that give the weights the least variance."""
    size = len(member.centre)
    if not len(points):
        return member
    weights = special.softmax(log_weights)
    # The effective sample size must be large beside what is fitted: `size` numbers for a mean, size^2 for a shape.
    effective = 1 / numpy.square(weights).sum()
    if effective < 2 * size + 20:
        return member
    member = replace(member, centre=weights @ points)
    if effective > 20 * size**2:
        spread = numpy.cov(points, rowvar=False, aweights=weights).reshape(size, size)
        # Heavy tails inflate the covariance; its shape is still better than the curvature's.
        frame = numpy.linalg.cholesky(spread)
        ratio = numpy.linalg.slogdet(member.frame).logabsdet - numpy.linalg.slogdet(frame).logabsdet
        member = replace(member, frame=frame * math.exp(ratio / size))
    radii = member.squared_radii(points)

    def second_moment(choice: tuple[float, float]) -> float:
        """The log of the integral of f^2 / proposal, up to a constant, as the pilot points estimate it."""
        degrees, stretch = choice
        parts = _with_heavy_tails([replace(member, degrees=degrees)])
        proposal = numpy.logaddexp(*(part.log_density(radii / stretch**2) for part in parts)) - size * math.log(stretch)
        return float(special.logsumexp(log_weights + values - proposal))

    degrees, stretch = min(((degrees, stretch) for degrees in _TAILS for stretch in _STRETCHES), key=second_moment)
    return replace(member, degrees=degrees, frame=member.frame * stretch)
