"""Lattices around a peak: their coordinates, which of their points matter, and how fine they must be.

A lattice is regular in t. Each t is stretched by a sinh, as much as the tails need, and the peak's frame then takes
the result to the integrand's variables.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from eqcheck.numeric.quadrature.program.formats import DOUBLE, Format
from eqcheck.numeric.quadrature.program.integrand import Nodes
from eqcheck.numeric.quadrature.program.intervals import OUTWARDS, ROUNDING
from eqcheck.numeric.quadrature.program.schedule import Array, at_places
from eqcheck.numeric.quadrature.rules.peaks import Logs, Peak, fitted_to_bulk
from eqcheck.numeric.quadrature.rules.samples import dilated
from eqcheck.numeric.quadrature.task import Unresolved
from eqcheck.symbolic.deadline import Deadline

MOST_POINTS = 28_000_000
"""In a lattice's bounding box. With the survey before it, each costs up to 30 bytes."""
POINTS_AT_A_TIME = 100_000
_RADII = np.concatenate([np.geomspace(2, 32, 21), np.geomspace(40, 500, 12), np.geomspace(1e3, 1e60, 60)])
_NEAR = 21
_BAND, _FAINTEST_BAND = 8.0, 10.0
"""Lines are judged in bands of so many e-folds, down to so many above what is negligible."""
_BELL_EXCESS, _NEAR_BELL_EXCESS, _LOPSIDED = 1.2, 3.0, 1.5
_SIDE_LINES, _MIDDLES = (0.2, 0.4, 0.63), (0.3, 0.65)
"""Both are shares of how far the mass reaches."""
_FEWEST_TICKS, _MOST_FIRST_TICKS = 8, 400
_WEAK_CORRELATION = 0.65
_DEPTH_WORTH_A_SEARCH = 45
"""A shallower lattice in the plane costs less than a thorough search for its best stretch."""
_CLEAR_DECAY = 28.0
"""The e-folds of a spectrum that float64 shows without noise."""
_MOST_TEMPERING, _TEMPERED_MARGIN, _MOST_TEMPERED_EXCESS = 0.5, 1.03, 1.35
"""The last is a limit because |f|^p is singular at the zeros of f, which do no harm to f itself."""


@dataclass(frozen=True)
class Stretch:
    """z = middle + a sinh t, or with `twice` z = middle + a sinh(sinh t). The points are closest at the middle."""

    a: float
    twice: bool = False
    middle: float = 0.0

    def forward(self, t: Array, form: Format = DOUBLE) -> tuple[Array, Array]:
        """z and its derivative."""
        z, scale = form.of_floats(t), form.of_floats([self.a])
        slope = scale
        for _ in range(1 + self.twice):
            z, slope = np.sinh(z), np.cosh(z) * slope
        return z * scale + form.of_floats([self.middle]), slope

    def backward(self, z: Array) -> Array:
        t = np.arcsinh((z - self.middle) / self.a)
        return np.arcsinh(t) if self.twice else t


_STRETCHES = (*(Stretch(a) for a in (0.25, 0.5, 1, 2, 3, 4.5, 7, 12, 64)), *(Stretch(a, True) for a in (1, 3, 8)))


@dataclass(frozen=True)
class Grid:
    peak: Peak
    stretches: tuple[Stretch, ...]
    ends: Array
    """The least and the greatest t along each axis."""
    steps: Array
    core: float
    """The radius in z within which the mass is first looked for."""
    generation: int = 0
    """Each generation is shifted differently, so that the errors of two grids have nothing in common."""

    @cached_property
    def spacing(self) -> Array:
        """The steps with few bits, so that every t is exact."""
        mantissas, exponents = np.frexp(self.steps)
        return np.ldexp(np.floor(mantissas * 4096) / 4096, exponents)

    @cached_property
    def ticks(self) -> list[Array]:
        shifts = np.random.default_rng(self.generation).integers(1024, size=len(self.steps)) / 1024
        counts = (self.ends[:, 1] - self.ends[:, 0]) / self.spacing + 3
        if not counts.prod() < MOST_POINTS:
            raise Unresolved(f"a grid would need more than {MOST_POINTS:,} points")
        return [
            (np.arange(math.floor(low / step - shift), math.ceil(high / step - shift) + 1) + shift) * step
            for (low, high), step, shift in zip(self.ends, self.spacing, shifts, strict=True)
        ]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ticks))

    def _tables(self, form: Format) -> tuple[Array, Array]:
        """For each axis, z at each tick and the tick's weight. The shorter axes repeat their ticks."""
        if form not in self._known_tables:
            z, weights = [], []
            for axis, (stretch, ticks) in enumerate(zip(self.stretches, self.ticks, strict=True)):
                values, slope = stretch.forward(np.resize(ticks, max(self.shape)), form)
                z.append(values)
                weights.append(
                    slope * form.of_floats([self.spacing[axis]]) * form.of_floats([self.peak.frame[axis, axis]])
                )
            self._known_tables[form] = np.stack(z), np.stack(weights)
        return self._known_tables[form]

    @cached_property
    def _known_tables(self) -> dict[Format, tuple[Array, Array]]:
        return {}

    def points(self, places: Sequence[Array]) -> tuple[Array, Array]:
        """The integrand's variables and the weights at these ticks."""
        z, weights = (at_places(table, places) for table in self._tables(DOUBLE))
        return self.peak.unwhiten(z), weights.prod(axis=0)

    def nodes(self, flat: Array) -> Nodes:
        """In z."""
        places, (z, weights) = np.array(np.unravel_index(flat, self.shape)), self._tables(DOUBLE)
        slack = np.abs(z)
        for row, stretch, ticks in zip(slack, self.stretches, self.ticks, strict=True):
            row += (row + abs(stretch.middle)) * (3 + stretch.twice * 2 * np.cosh(np.resize(ticks, len(row))))

        def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
            z, weights = self._tables(form)
            return z, reduce(np.multiply, at_places(weights, places[:, chosen]))

        boxes = z[:, None] + slack[:, None] * (ROUNDING * OUTWARDS)
        return Nodes(boxes, at_places(weights, places).prod(axis=0), exact, places)

    def nearest(self, axis: int, t: Array) -> Array:
        """The nearest tick, or an outermost one."""
        places = np.rint((t - self.ticks[axis][0]) / self.spacing[axis])
        return np.nan_to_num(places).clip(0, len(self.ticks[axis]) - 1).astype(np.intp)

    def locate(self, points: Array) -> tuple[Array, ...]:
        whitened = self.peak.whiten(points)
        return tuple(self.nearest(axis, self.stretches[axis].backward(z)) for axis, z in enumerate(whitened))


def _frequency_for(depth: float, spectrum: Array, clear: float) -> float:
    """The place in a spectrum, or past its end, at which it has fallen by `depth` e-folds.

    Only the first `clear` e-folds are free of noise. The fall is fitted there as frequency^p, from the places of half
    and of all of that fall, and extrapolated with p drawn towards 1: p is 2 for a bell curve, and 1 for a pole.
    """
    falls = -np.log(np.maximum.accumulate(spectrum[::-1])[::-1] / spectrum.max() + 1e-300)
    level = min(depth, clear, float(falls[int(0.85 * (len(falls) - 1))]))
    if not level > 1:
        return 6.0 * len(falls)
    early, late = np.interp([0.5 * level, level], falls + 1e-9 * np.arange(len(falls)), np.arange(len(falls)))
    power = min(2.0, math.log(2) / math.log(late / early))
    return float(late * (depth / level) ** (1 / max(0.8, 1 + 0.7 * (power - 1))))


def _points_for(depth: float, lines: Array, clear: float) -> float:
    """How many points over the length of these lines leave an error of `depth` e-folds.

    Faint lines are judged apart from the rest, as a singularity in a tail would else be lost in float64's noise.
    For the tails along a line there is |f|^p, whose spectrum falls p times as far at p times the frequency.
    """
    spectra = np.abs(np.fft.rfft(lines, 2 * lines.shape[-1]))
    sizes = spectra.max(axis=1)
    bands = np.log(sizes.max() / sizes) // _BAND
    counts, top = [1.0], sizes[bands == 0].sum()
    for band in np.unique(bands[bands * _BAND < max(1, depth - _FAINTEST_BAND)]):
        spectrum = spectra[bands == band].sum(axis=0)
        counts.append(_frequency_for(depth - math.log(top / spectrum.max()), spectrum, clear) / 2)
    if (power := (clear - 3) / depth) < _MOST_TEMPERING and not lines.min() < 0 < lines.max():
        spectrum = np.abs(np.fft.rfft(np.abs(lines) ** power, 2 * lines.shape[-1])).sum(axis=0)
        tempered = _TEMPERED_MARGIN * _frequency_for(depth * power, spectrum, clear) / (2 * power)
        counts.append(min(tempered, _MOST_TEMPERED_EXCESS * max(counts)))
    return max(counts)


def _clear_decay(height: float) -> float:
    """A logarithm of size h is wrong by about h exp(-36), which is the relative noise in the samples."""
    return min(_CLEAR_DECAY, 31 - math.log1p(abs(height)))


def _upright(peak: Peak) -> Peak:
    """In the plane, a weak correlation is ignored. That costs few points, and more of the kernel follows one axis."""
    scales = np.linalg.norm(peak.frame, axis=1)
    is_weak = len(scales) == 2 and abs(peak.frame[1, 0]) < _WEAK_CORRELATION * scales[1]
    return replace(peak, frame=np.diag(scales)) if is_weak else peak


def first_grid(logs: Logs, peak: Peak, others: Sequence[Peak], depth: float) -> Grid:
    """Rays from the peak show how far the mass reaches, and trials along each axis which stretch is cheapest."""
    size, peak = len(peak.centre), _upright(fitted_to_bulk(logs, peak))
    directions = np.concatenate([np.eye(size), np.random.default_rng(0).standard_normal((8 * size, size))]).T
    directions = np.concatenate([directions, -directions], axis=1) / np.tile(np.linalg.norm(directions, axis=0), 2)
    rays = directions[:, :, None] * _RADII
    alive, going = np.zeros(rays.shape[1:], dtype=bool), np.arange(rays.shape[1])
    for part in (slice(_NEAR), slice(_NEAR, None)):
        points = rays[:, going, part]
        heights = logs(peak.unwhiten(points.reshape(size, -1)))[0].reshape(points.shape[1:])
        heights += size * np.log(np.maximum(_RADII[part] / 8, 1))
        alive[going, part] = np.logical_and.accumulate(heights > peak.height - depth - 5, axis=1)
        going = going[alive[going, _NEAR - 1]]
    if alive[:, -1].any():
        raise Unresolved("the kernel falls off too slowly")
    reached = np.take_along_axis(rays, alive.sum(axis=1)[None, :, None], axis=2)[..., 0]
    neighbours = [z for other in others if np.abs(z := peak.whiten(other.centre[:, None])[:, 0]).max() < 40]
    apart = np.abs([np.zeros(size), *neighbours]).max(axis=0)
    trials = [
        _best_stretch(logs, peak, axis, np.array([reached.min(axis=1), reached.max(axis=1)]).T, apart[axis], depth)
        for axis in range(size)
    ]
    stretches, ends, steps = zip(*trials, strict=True)
    return Grid(peak, stretches, np.array(ends), np.array(steps), float(np.median(np.linalg.norm(reached, axis=0))))


def _best_stretch(
    logs: Logs, peak: Peak, axis: int, reaches: Array, apart: float, depth: float
) -> tuple[Stretch, Array, float]:
    """With its ends and its step. `reaches` has the least and the greatest z that matters along each axis.

    Each candidate is sampled along the axis and a few parallel lines, and the one whose spectrum asks for the fewest
    points wins. `apart` is the distance of the farthest neighbouring peak, which a strong stretch would thin out.
    """
    size, reach = len(peak.centre), reaches[axis]
    # How much further the mass reaches than a bell curve's says how strong a stretch is worth trying.
    excesses = np.abs(reaches).max(axis=1) / math.sqrt(2 * depth + 10)
    is_bell, is_near_bell = excesses[axis] < _BELL_EXCESS and apart < 3, excesses[axis] < _NEAR_BELL_EXCESS
    least = max(apart / 2, 7 if is_bell else 2.5 if is_near_bell else 0)
    most = max(64 * (apart > 10), 200 / excesses[axis], 3)
    count = 16 * math.ceil(max(depth, 40) * (0.04 if is_bell else 0.1 if is_near_bell else 0.16))
    others = np.delete(np.eye(size), axis, axis=0)
    is_thorough = size > 2 or depth > _DEPTH_WORTH_A_SEARCH
    shares = _SIDE_LINES if is_thorough and excesses.max() > _BELL_EXCESS else _SIDE_LINES[1:2]
    lines = np.concatenate([np.zeros((1, size)), *(others * end * share for end in reaches.T for share in shares)]).T
    counts: dict[Stretch, float] = {}

    def try_out(stretches: Sequence[Stretch]) -> None:
        z, slopes = np.stack(
            [s.forward(np.linspace(s.backward(reach[0]), s.backward(reach[1]), count)) for s in stretches], axis=1
        )
        whitened = lines[:, :, None] + np.eye(size)[axis][:, None, None] * z.ravel()
        heights, signs = logs(peak.unwhiten(whitened.reshape(size, -1)))
        values = np.nan_to_num(signs * np.exp(heights - peak.height), posinf=0, neginf=0).reshape(-1, *z.shape) * slopes
        for stretch, trial in zip(stretches, values.swapaxes(0, 1), strict=True):
            counts[stretch] = _points_for(depth, trial, _clear_decay(peak.height) - 3)

    try_out([stretch for stretch in _STRETCHES if least <= stretch.a <= most][:: 1 if is_thorough else 2])
    if is_thorough and np.abs(reach).max() > _LOPSIDED * abs(short := float(min(reach, key=abs))):
        # The side that falls more steeply needs the closer points.
        try_out(
            [replace(s, middle=short * share) for s in sorted(counts, key=counts.__getitem__)[:2] for share in _MIDDLES]
        )
    best = min(counts, key=counts.__getitem__)
    ends = best.backward(reach)
    return best, ends, float(np.ptp(ends)) / min(max(counts[best], _FEWEST_TICKS), _MOST_FIRST_TICKS)


@dataclass(frozen=True)
class LatticeSurvey:
    """A grid in float64. It has the connected mass around the peak, and one layer of negligible points around that."""

    grid: Grid
    values: Array
    """The weighted integrand, in units of `exp(shift)`."""
    shift: float
    mass: float
    """The sum of the absolute values."""
    matters: Array
    least: float
    """The smallest value that matters."""

    @property
    def rim(self) -> Array:
        return dilated(self.matters) & ~self.matters

    def extent(self) -> Array:
        ends = []
        for axis, ticks in enumerate(self.grid.ticks):
            used = np.flatnonzero(self.matters.any(axis=tuple(k for k in range(self.matters.ndim) if k != axis)))
            ends.append(ticks[used[[0, -1]]] + np.array([-2, 2]) * self.grid.spacing[axis])
        return np.array(ends)

    def refined(self, steps: Array) -> Grid:
        return replace(self.grid, ends=self.extent(), steps=steps, generation=self.grid.generation + 1)

    def steps_for(self, depth: float) -> Array:
        """The steps at which the spectrum along each axis promises an error of `depth` e-folds."""
        stride = max(1, round((self.values.size / 300_000) ** (1 / max(1, self.values.ndim - 1))))
        steps = []
        for axis, count in enumerate(self.values.shape):
            some = tuple(slice(None, None, 1 if k == axis else stride) for k in range(self.values.ndim))
            lines = np.moveaxis(self.values[some], axis, -1).reshape(-1, count)
            steps.append(count / _points_for(depth, lines[lines.any(axis=1)], _clear_decay(self.shift)))
        return np.array(steps) * self.grid.spacing


def survey(logs: Logs, grid: Grid, guide: LatticeSurvey | None, depth: float, deadline: Deadline) -> LatticeSurvey:
    """Start where the guide found mass, or at the peak, and spread until all around is negligible."""
    while True:
        flooded = _flooded(logs, grid, guide, depth, deadline)
        touched = np.array(
            [[flooded.matters.take(end, axis).any() for end in (0, -1)] for axis in range(len(grid.steps))]
        )
        if not touched.any():
            return flooded
        growth = np.maximum(0.2 * np.ptp(grid.ends, axis=1), 2 * grid.spacing)[:, None]
        # The guide's values are not needed, and would double the memory.
        grid, guide = replace(grid, ends=grid.ends + touched * growth * [-1, 1]), replace(flooded, values=None)
        del flooded


def _flooded(logs: Logs, grid: Grid, guide: LatticeSurvey | None, depth: float, deadline: Deadline) -> LatticeSurvey:
    """A flood fill within the grid's ends: the neighbours of each point that matters are evaluated in their turn."""
    values, seen = np.zeros(grid.shape), np.zeros(grid.shape, dtype=bool)
    if guide is None:
        squares = np.ix_(*(stretch.forward(t)[0] ** 2 for stretch, t in zip(grid.stretches, grid.ticks, strict=True)))
        fresh, shift = (
            reduce(np.add, squares) < max(min(grid.core, 20) ** 2, sum(square.min() for square in squares) + 1),
            grid.peak.log_mass,
        )
    else:
        places = np.ix_(*(guide.grid.nearest(axis, ticks) for axis, ticks in enumerate(grid.ticks)))
        fresh, shift = guide.matters[places], guide.shift
    least, mass, matters = math.inf, 0.0, seen.copy()
    while (flat := np.flatnonzero(fresh)).size:
        seen |= fresh
        for start in range(0, len(flat), POINTS_AT_A_TIME):
            deadline.check(1000)
            chosen = flat[start : start + POINTS_AT_A_TIME]
            points, weights = grid.points(np.unravel_index(chosen, grid.shape))
            heights, signs = logs(points)
            values.flat[chosen] = np.nan_to_num(signs * np.exp(heights - shift) * weights, posinf=1e300, neginf=1e300)
            mass += float(np.abs(values.flat[chosen]).sum())
        if not 0 < mass < 1e100:
            raise Unresolved("the kernel is far from its shape at the peak")
        least = 4 * mass * math.exp(-depth) / len(flat) if least == math.inf else least
        for start in range(0, len(flat), POINTS_AT_A_TIME):
            chosen = flat[start : start + POINTS_AT_A_TIME]
            matters.flat[chosen] = np.abs(values.flat[chosen]) > least
        # Layer by layer is cheapest in points, and several layers at once in rounds.
        fresh = dilated(matters) & ~seen
        if values.size < POINTS_AT_A_TIME and fresh.any():
            fresh = dilated(dilated(dilated(fresh))) & ~seen
    return LatticeSurvey(grid, values, shift, mass, matters, least)
