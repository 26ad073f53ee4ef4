"""Lattices around a peak: their coordinates, which of their points matter, and how fine they must be.

A lattice is regular in t. Each t is stretched by a sinh to a z, as much as the tails need. The peak's frame then takes
z to the integrand's variables, so z counts standard deviations from the peak.

A *survey* is a lattice evaluated in plain float64. It shows which points matter and what step is needed, before the
precise sum is paid for.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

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
"""Rays from the peak are sampled at those radii in z. Only a ray that outlasts the first so many gets the rest."""
_NEIGHBOURHOOD = 40
"""Another peak within this distance in z is likely to share the lattice."""
_BAND, _FAINTEST_BAND = 8.0, 10.0
"""Lines are judged in bands of so many e-folds, down to so many above what is negligible."""
_BELL_EXCESS, _NEAR_BELL_EXCESS = 1.2, 3.0
"""An axis is like a bell curve, or nearly so, if its mass reaches at most so many times as far as one's."""
_LOPSIDED = 1.5
"""If the mass reaches so many times as far on one side, stretches that are off centre are tried too."""
_SIDE_LINES, _MIDDLES = (0.2, 0.4, 0.63), (0.3, 0.65)
"""Where the lines beside an axis lie, and the middles of those stretches, as shares of how far the mass reaches."""
_FEWEST_TICKS, _MOST_FIRST_TICKS = 8, 400
"""Along each axis of the first lattice."""
_WEAK_CORRELATION = 0.65
"""See `_upright`."""
_DEPTH_WORTH_A_SEARCH = 45
"""A shallower lattice in the plane costs less than a thorough search for its best stretch."""
_CLEAR_DECAY = 28.0
"""The e-folds of a spectrum that float64 shows without noise."""
_MOST_TEMPERING, _TEMPERED_MARGIN, _MOST_TEMPERED_EXCESS = 0.5, 1.03, 1.35
"""The largest p for which |f|^p is used, a factor of safety on the points that it asks for, and how many times the
plain count they may be. That is limited because |f|^p is singular at the zeros of f, which do no harm to f itself."""


@dataclass(frozen=True)
class Stretch:
    """z = middle + a sinh t, or with `twice` z = middle + a sinh(sinh t). The points are closest at the middle."""

    a: float
    twice: bool = False
    middle: float = 0.0

    def forward(self, t: Array, form: Format = DOUBLE) -> tuple[Array, Array]:
        """z and dz/dt."""
        z, scale = form.of_floats(t), form.of_floats([self.a])
        slope = scale
        for _ in range(2 if self.twice else 1):
            z, slope = np.sinh(z), np.cosh(z) * slope
        return z * scale + form.of_floats([self.middle]), slope

    def backward(self, z: Array) -> Array:
        t = np.arcsinh((z - self.middle) / self.a)
        return np.arcsinh(t) if self.twice else t


_STRETCHES = (*(Stretch(a) for a in (0.25, 0.5, 1, 2, 3, 4.5, 7, 12, 64)), *(Stretch(a, True) for a in (1, 3, 8)))
"""The candidates. A small `a` is a strong stretch, for heavy tails; 64 is hardly any."""


@dataclass(frozen=True)
class Grid:
    """A lattice around a peak."""

    peak: Peak
    stretches: tuple[Stretch, ...]
    ends: Array
    """Shape (variables, 2): the least and the greatest t along each axis."""
    steps: Array
    """In t, as they were asked for. `spacing` has those that are used."""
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
        """For each axis, the values that t takes. Raises `Unresolved` if they make too many points."""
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
        """z at each tick and the tick's weight, both of the shape (variables, ticks). Short axes repeat theirs."""
        if form not in self._known_tables:
            z, weights = [], []
            for axis, (stretch, ticks) in enumerate(zip(self.stretches, self.ticks, strict=True)):
                values, slope = stretch.forward(np.resize(ticks, max(self.shape)), form)
                z.append(values)
                step, scale = form.of_floats([self.spacing[axis]]), form.of_floats([self.peak.frame[axis, axis]])
                weights.append(slope * step * scale)
            self._known_tables[form] = np.stack(z), np.stack(weights)
        return self._known_tables[form]

    @cached_property
    def _known_tables(self) -> dict[Format, tuple[Array, Array]]:
        return {}

    def points(self, places: Sequence[Array]) -> tuple[Array, Array]:
        """The integrand's variables, of the shape (variables, points), and the weights at these indices of ticks."""
        z, weights = (at_places(table, places) for table in self._tables(DOUBLE))
        return self.peak.unwhiten(z), weights.prod(axis=0)

    def nodes(self, flat: Array) -> Nodes:
        """The nodes, in z, at these indices into the flattened grid."""
        places, (z, weights) = np.array(np.unravel_index(flat, self.shape)), self._tables(DOUBLE)
        slack = np.abs(z)
        for row, stretch, ticks in zip(slack, self.stretches, self.ticks, strict=True):
            # The outer of two sinh magnifies the inner one's rounding by up to cosh t.
            roundings = 3 + 2 * np.cosh(np.resize(ticks, len(row))) if stretch.twice else 3
            row += (row + abs(stretch.middle)) * roundings

        def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
            z, weights = self._tables(form)
            return z, reduce(np.multiply, at_places(weights, places[:, chosen]))

        boxes = z[:, None] + slack[:, None] * (ROUNDING * OUTWARDS)
        return Nodes(boxes, at_places(weights, places).prod(axis=0), exact, places)

    def nearest(self, axis: int, t: Array) -> Array:
        """The index of the tick nearest to each t, which is an outermost one beyond the ends."""
        places = np.rint((t - self.ticks[axis][0]) / self.spacing[axis])
        return np.nan_to_num(places).clip(0, len(self.ticks[axis]) - 1).astype(np.intp)

    def locate(self, points: Array) -> tuple[Array, ...]:
        """For each axis, the indices of the lattice points nearest to points in the integrand's variables."""
        whitened = self.peak.whiten(points)
        return tuple(self.nearest(axis, self.stretches[axis].backward(z)) for axis, z in enumerate(whitened))


def _frequency_for(depth: float, spectrum: Array, clear: float) -> float:
    """The place in a spectrum, or past its end, at which it has fallen by `depth` e-folds.

    Only the first `clear` e-folds are free of noise. The fall is fitted there as frequency^p, from the places of half
    and of all of that fall, and extrapolated with p drawn towards 1: p is 2 for a bell curve, and 1 for a pole.
    """
    envelope = np.maximum.accumulate(spectrum[::-1])[::-1]
    falls = -np.log(envelope / spectrum.max() + 1e-300)
    # The last frequencies are left out, as aliasing bends them.
    fitted_fall = min(depth, clear, float(falls[int(0.85 * (len(falls) - 1))]))
    if not fitted_fall > 1:
        # No fall shows at all, so the samples are far too few.
        return 6.0 * len(falls)
    early, late = np.interp(
        [0.5 * fitted_fall, fitted_fall], falls + 1e-9 * np.arange(len(falls)), np.arange(len(falls))
    )
    power = min(2.0, math.log(2) / math.log(late / early))
    return float(late * (depth / fitted_fall) ** (1 / max(0.8, 1 + 0.7 * (power - 1))))


def _points_for(depth: float, lines: Array, clear: float) -> float:
    """How many points over the length of these lines, of the shape (lines, samples), leave an error of exp(-depth).

    Faint lines are judged apart from the rest, as a singularity in a tail would else be lost in float64's noise. For
    the tails along a line there is |f|^p, whose spectrum falls p times as far at p times the frequency. The lines are
    padded to twice their length, so a frequency is twice a count of points.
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
    """The e-folds of a spectrum that are free of noise, where log |f| is about `height`.

    A logarithm of size h is wrong by about h exp(-36), which is the relative noise in the samples.
    """
    return min(_CLEAR_DECAY, 31 - math.log1p(abs(height)))


def _upright(peak: Peak) -> Peak:
    """The peak with a diagonal frame, if it lies in the plane and has a weak correlation.

    That costs few points, and more of the kernel then depends on one axis alone.
    """
    scales = np.linalg.norm(peak.frame, axis=1)
    is_weak = len(scales) == 2 and abs(peak.frame[1, 0]) < _WEAK_CORRELATION * scales[1]
    return replace(peak, frame=np.diag(scales)) if is_weak else peak


def first_grid(logs: Logs, peak: Peak, others: Sequence[Peak], depth: float) -> Grid:
    """A guess of the lattice around a peak.

    Rays from the peak show how far the mass reaches, and trials along each axis which stretch is cheapest.
    """
    dimension, peak = len(peak.centre), _upright(fitted_to_bulk(logs, peak))
    outline = _outline(logs, peak, depth)
    reaches = np.array([outline.min(axis=1), outline.max(axis=1)]).T
    neighbours = [z for other in others if np.abs(z := peak.whiten(other.centre[:, None])[:, 0]).max() < _NEIGHBOURHOOD]
    apart = np.abs([np.zeros(dimension), *neighbours]).max(axis=0)
    plans = [_best_stretch(logs, peak, axis, reaches, apart[axis], depth) for axis in range(dimension)]
    stretches, ends, steps = zip(*plans, strict=True)
    return Grid(peak, stretches, np.array(ends), np.array(steps), float(np.median(np.linalg.norm(outline, axis=0))))


def _outline(logs: Logs, peak: Peak, depth: float) -> Array:
    """In z, with the shape (variables, rays): where each of some rays from the peak first becomes negligible."""
    size = len(peak.centre)
    directions = np.concatenate([np.eye(size), np.random.default_rng(0).standard_normal((8 * size, size))]).T
    directions = np.concatenate([directions, -directions], axis=1) / np.tile(np.linalg.norm(directions, axis=0), 2)
    rays = directions[:, :, None] * _RADII  # (variables, rays, radii)
    matters, going = np.zeros(rays.shape[1:], dtype=bool), np.arange(rays.shape[1])
    for part in (slice(_NEAR), slice(_NEAR, None)):
        points = rays[:, going, part]
        heights = logs(peak.unwhiten(points.reshape(size, -1)))[0].reshape(points.shape[1:])
        # A far point stands for a large volume.
        heights += size * np.log(np.maximum(_RADII[part] / 8, 1))
        matters[going, part] = np.logical_and.accumulate(heights > peak.height - depth - 5, axis=1)
        going = going[matters[going, _NEAR - 1]]
    if matters[:, -1].any():
        raise Unresolved("the kernel falls off too slowly")
    return np.take_along_axis(rays, matters.sum(axis=1)[None, :, None], axis=2)[..., 0]


class _AxisPlan(NamedTuple):
    stretch: Stretch
    ends: Array
    step: float
    """This and the ends are in t."""


def _best_stretch(logs: Logs, peak: Peak, axis: int, reaches: Array, apart: float, depth: float) -> _AxisPlan:
    """The cheapest stretch for one axis. `reaches` has a row for each axis: the least and the greatest z that matters.

    Each candidate is sampled along the axis and a few parallel lines, and the one whose spectrum asks for the fewest
    points wins. `apart` is the distance of the farthest neighbouring peak, which a strong stretch would thin out.
    """
    size, reach = len(peak.centre), reaches[axis]
    # How much further the mass reaches than a bell curve's says how strong a stretch is worth trying, and how many
    # samples a trial needs. The numbers here only narrow the search: the lattice is calibrated and checked afterwards.
    excesses = np.abs(reaches).max(axis=1) / math.sqrt(2 * depth + 10)
    if excesses[axis] < _BELL_EXCESS and apart < 3:  # The smaller a stretch's `a`, the stronger it is.
        least_a, samples_per_depth = 7.0, 0.04
    elif excesses[axis] < _NEAR_BELL_EXCESS:
        least_a, samples_per_depth = 2.5, 0.1
    else:
        least_a, samples_per_depth = 0.0, 0.16
    least_a, most_a = max(apart / 2, least_a), max(200 / excesses[axis], 64 if apart > 10 else 3)
    samples = 16 * math.ceil(max(depth, 40) * samples_per_depth)
    is_thorough = size > 2 or depth > _DEPTH_WORTH_A_SEARCH
    shares = _SIDE_LINES if is_thorough and excesses.max() > _BELL_EXCESS else _SIDE_LINES[1:2]
    other_axes = np.delete(np.eye(size), axis, axis=0)
    # The parallel lines lie at these shares of the way to each end of each other axis.
    beside = [other_axes * end * share for end in reaches.T for share in shares]
    line_offsets = np.concatenate([np.zeros((1, size)), *beside]).T  # (variables, lines)
    points_needed: dict[Stretch, float] = {}

    def try_out(stretches: Sequence[Stretch]) -> None:
        """Record the points that each stretch needs, from one evaluation of the kernel for them all."""
        sampled = [s.forward(np.linspace(s.backward(reach[0]), s.backward(reach[1]), samples)) for s in stretches]
        z, slopes = np.stack(sampled, axis=1)  # Each is (stretches, samples).
        whitened = line_offsets[:, :, None] + np.eye(size)[axis][:, None, None] * z.ravel()
        heights, signs = logs(peak.unwhiten(whitened.reshape(size, -1)))
        values = np.nan_to_num(signs * np.exp(heights - peak.height), posinf=0, neginf=0).reshape(-1, *z.shape) * slopes
        for stretch, lines in zip(stretches, values.swapaxes(0, 1), strict=True):
            points_needed[stretch] = _points_for(depth, lines, _clear_decay(peak.height) - 3)

    candidates = [stretch for stretch in _STRETCHES if least_a <= stretch.a <= most_a]
    try_out(candidates if is_thorough else candidates[::2])
    if is_thorough and np.abs(reach).max() > _LOPSIDED * abs(short_end := float(min(reach, key=abs))):
        # The side that falls more steeply needs the closer points.
        best_two = sorted(points_needed, key=points_needed.__getitem__)[:2]
        try_out([replace(stretch, middle=short_end * share) for stretch in best_two for share in _MIDDLES])
    best = min(points_needed, key=points_needed.__getitem__)
    ends, ticks = best.backward(reach), min(max(points_needed[best], _FEWEST_TICKS), _MOST_FIRST_TICKS)
    return _AxisPlan(best, ends, float(np.ptp(ends)) / ticks)


@dataclass(frozen=True)
class LatticeSurvey:
    """A grid in float64. It has the connected mass around the peak, and one layer of negligible points around that."""

    grid: Grid
    values: Array
    """In the grid's shape: the weighted integrand in units of `exp(shift)`, and 0 where it was not evaluated."""
    shift: float
    mass: float
    """The sum of the absolute values."""
    matters: Array
    """In the grid's shape: whether each value is above `least` in size."""
    least: float
    """The smallest value that matters."""

    @property
    def rim(self) -> Array:
        """The negligible points next to those that matter."""
        return dilated(self.matters) & ~self.matters

    def extent(self) -> Array:
        """Shape (variables, 2): the range of t that matters along each axis, and two steps more on each side."""
        ends = []
        for axis, ticks in enumerate(self.grid.ticks):
            used = np.flatnonzero(self.matters.any(axis=tuple(k for k in range(self.matters.ndim) if k != axis)))
            ends.append(ticks[used[[0, -1]]] + np.array([-2, 2]) * self.grid.spacing[axis])
        return np.array(ends)

    def refined(self, steps: Array) -> Grid:
        """The next generation's grid, over what matters in this one."""
        return replace(self.grid, ends=self.extent(), steps=steps, generation=self.grid.generation + 1)

    def steps_for(self, depth: float) -> Array:
        """The steps at which the spectrum along each axis promises an error of `depth` e-folds."""
        # Of a large lattice only every few lines are taken, which leaves some 300,000 values.
        stride = max(1, round((self.values.size / 300_000) ** (1 / max(1, self.values.ndim - 1))))
        steps = []
        for axis, count in enumerate(self.values.shape):
            some = tuple(slice(None, None, 1 if k == axis else stride) for k in range(self.values.ndim))
            lines = np.moveaxis(self.values[some], axis, -1).reshape(-1, count)
            steps.append(count / _points_for(depth, lines[lines.any(axis=1)], _clear_decay(self.shift)))
        return np.array(steps) * self.grid.spacing


def survey(logs: Logs, grid: Grid, guide: LatticeSurvey | None, depth: float, deadline: Deadline) -> LatticeSurvey:
    """The grid's survey, with its ends moved outwards until nothing that matters touches them.

    It starts where the `guide`, an earlier survey, found mass; or else at the peak.
    """
    while True:
        flooded = _flooded(logs, grid, guide, depth, deadline)
        axes = range(len(grid.steps))
        touched = np.array([[flooded.matters.take(end, axis).any() for end in (0, -1)] for axis in axes])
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
        # A ball around the peak, which holds at least the nearest point.
        squared_radius = max(min(grid.core, 20) ** 2, sum(square.min() for square in squares) + 1)
        fresh, shift = reduce(np.add, squares) < squared_radius, grid.peak.log_mass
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
        if least == math.inf:
            # The first round fixes it: as many negligible points as that has would add up to about the tolerance.
            least = 4 * mass * math.exp(-depth) / len(flat)
        for start in range(0, len(flat), POINTS_AT_A_TIME):
            chosen = flat[start : start + POINTS_AT_A_TIME]
            matters.flat[chosen] = np.abs(values.flat[chosen]) > least
        # Layer by layer is cheapest in points, and several layers at once in rounds.
        fresh = dilated(matters) & ~seen
        if values.size < POINTS_AT_A_TIME and fresh.any():
            fresh = dilated(dilated(dilated(fresh))) & ~seen
    return LatticeSurvey(grid, values, shift, mass, matters, least)
