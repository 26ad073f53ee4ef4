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
from eqcheck.numeric.quadrature.program.integrand import Cloud
from eqcheck.numeric.quadrature.program.intervals import ROUNDING, SIDES
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.rules.peaks import Logs, Peak, fitted_to_bulk
from eqcheck.numeric.quadrature.rules.samples import dilated
from eqcheck.numeric.quadrature.task import Unresolved
from eqcheck.symbolic.deadline import Deadline

MOST_POINTS = 28_000_000
"""In a lattice's bounding box. With the survey before it, each costs up to 30 bytes."""
POINTS_AT_A_TIME = 100_000
_RADII = np.concatenate([np.geomspace(2, 32, 21), np.geomspace(40, 500, 12), np.geomspace(1e3, 1e60, 60)])
_NEAR = 21
_CLEAR_DECAY = 28.0
"""The e-folds of a spectrum that float64 shows without noise."""


@dataclass(frozen=True)
class Stretch:
    """z = a sinh t, or with `twice` z = a sinh(sinh t)."""

    a: float
    twice: bool = False

    def forward(self, t: Array, form: Format = DOUBLE) -> tuple[Array, Array]:
        """z and its derivative."""
        z, scale = form.of_floats(t), form.of_floats([self.a])
        slope = scale
        for _ in range(1 + self.twice):
            z, slope = np.sinh(z), np.cosh(z) * slope
        return z * scale, slope

    def backward(self, z: Array) -> Array:
        t = np.arcsinh(z / self.a)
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

    def _tables(self, form: Format) -> list[tuple[Array, Array]]:
        """For each axis, what each tick adds to each coordinate, and its weight."""
        tables = []
        for axis, (stretch, ticks) in enumerate(zip(self.stretches, self.ticks, strict=True)):
            z, slope = stretch.forward(ticks, form)
            moves = form.of_floats(self.peak.frame[axis:, axis, None]) * z
            if not axis:
                moves = moves + form.of_floats(self.peak.centre[:, None])
            tables.append(
                (moves, slope * form.of_floats([self.spacing[axis]]) * form.of_floats([self.peak.frame[axis, axis]]))
            )
        return tables

    @cached_property
    def _float_tables(self) -> list[tuple[Array, Array]]:
        return self._tables(DOUBLE)

    def points(self, indices: Sequence[Array], form: Format = DOUBLE) -> tuple[Array, Array]:
        """The coordinates and weights at these ticks."""
        tables = self._float_tables if form is DOUBLE else self._tables(form)
        points, weights = tables[0][0][:, indices[0]], tables[0][1][indices[0]]
        for axis in range(1, len(tables)):
            points[axis:] += tables[axis][0][:, indices[axis]]
            weights = weights * tables[axis][1][indices[axis]]
        return points, weights

    def cloud(self, flat: Array) -> Cloud:
        indices: Array = np.unravel_index(flat, self.shape)
        points, weights = self.points(indices)
        slack = np.abs(points) + np.abs(self.peak.centre[:, None])
        for axis, (stretch, ticks) in enumerate(zip(self.stretches, self.ticks, strict=True)):
            roundings = 3 + stretch.twice * 2 * np.cosh(ticks)
            moves = np.abs(self.peak.frame[axis:, axis, None] * stretch.forward(ticks)[0]) * roundings
            slack[axis:] += moves[:, indices[axis]]
        boxes = points[:, None] + slack[:, None] * (ROUNDING * SIDES)
        return Cloud(boxes, weights, lambda form, chosen: self.points([row[chosen] for row in indices], form))

    def nearest(self, axis: int, t: Array) -> Array:
        """The nearest tick, or an outermost one."""
        places = np.rint((t - self.ticks[axis][0]) / self.spacing[axis])
        return np.nan_to_num(places).clip(0, len(self.ticks[axis]) - 1).astype(np.intp)

    def locate(self, points: Array) -> tuple[Array, ...]:
        whitened = self.peak.whiten(points)
        return tuple(self.nearest(axis, self.stretches[axis].backward(z)) for axis, z in enumerate(whitened))


def _frequency_for(depth: float, spectrum: Array, clear: float) -> float:
    """The place in a spectrum, or past its end, at which it has fallen by `depth` e-folds."""
    falls = -np.log(np.maximum.accumulate(spectrum[::-1])[::-1] / spectrum.max() + 1e-300)
    level = min(depth, clear, float(falls[int(0.85 * (len(falls) - 1))]))
    if not level > 1:
        return 6.0 * len(falls)
    early, late = np.interp([0.5 * level, level], falls + 1e-9 * np.arange(len(falls)), np.arange(len(falls)))
    power = min(2.0, math.log(2) / math.log(late / early))
    return float(late * (depth / level) ** (1 / max(0.8, 1 + 0.7 * (power - 1))))


def _points_for(depth: float, lines: Array, clear: float) -> float:
    """How many points over the length of these lines leave an error of `depth` e-folds."""
    return _frequency_for(depth, np.abs(np.fft.rfft(lines, 2 * lines.shape[-1])).sum(axis=0), clear) / 2


def _hidden_cost(depth: float, clear: float, lines: Array, slopes: Array) -> float:
    """A factor for singularities in the tails, which a stretch brings closer and float64 cannot see."""
    sizes = np.abs(lines).max(axis=0)
    falls = -np.log(sizes / sizes.max())
    deep, seen = (float((slopes * (1 - falls / level)).max()) for level in (depth, min(depth, clear)))
    return min(1.6, (deep / seen) ** 0.6)


def _clear_decay(height: float) -> float:
    return min(_CLEAR_DECAY, 31 - math.log1p(abs(height)))


def first_grid(logs: Logs, peak: Peak, others: Sequence[Peak], depth: float) -> Grid:
    """Rays from the peak show how far the mass reaches, and trials along each axis which stretch is cheapest."""
    size, peak = len(peak.centre), fitted_to_bulk(logs, peak)
    directions = np.concatenate([np.eye(size), np.random.default_rng(0).standard_normal((8 * size, size))]).T
    directions = np.concatenate([directions, -directions], axis=1) / np.tile(np.linalg.norm(directions, axis=0), 2)
    rays = directions[:, :, None] * _RADII
    alive, going = np.zeros(rays.shape[1:], dtype=bool), np.arange(rays.shape[1])
    for part in (slice(_NEAR), slice(_NEAR, None)):
        points = rays[:, going, part]
        heights = logs(peak.centre[:, None] + peak.frame @ points.reshape(size, -1))[0].reshape(points.shape[1:])
        heights += size * np.log(np.maximum(_RADII[part] / 8, 1))
        alive[going, part] = np.logical_and.accumulate(heights > peak.height - depth - 5, axis=1)
        going = going[alive[going, _NEAR - 1]]
    if alive[:, -1].any():
        raise Unresolved("the kernel falls off too slowly")
    reached = np.take_along_axis(rays, alive.sum(axis=1)[None, :, None], axis=2)[..., 0]
    neighbours = [z for other in others if np.abs(z := peak.whiten(other.centre[:, None])[:, 0]).max() < 40]
    apart = np.abs([np.zeros(size), *neighbours]).max(axis=0)
    trials = [
        _best_stretch(logs, peak, axis, np.array([reached[axis].min(), reached[axis].max()]), apart[axis], depth)
        for axis in range(size)
    ]
    stretches, ends, steps = zip(*trials, strict=True)
    return Grid(peak, stretches, np.array(ends), np.array(steps), float(np.median(np.linalg.norm(reached, axis=0))))


def _best_stretch(
    logs: Logs, peak: Peak, axis: int, reach: Array, apart: float, depth: float
) -> tuple[Stretch, Array, float]:
    size = len(peak.centre)
    # How much further the mass reaches than a bell curve's says how strong a stretch is worth trying.
    excess = float(np.abs(reach).max()) / math.sqrt(2 * depth + 10)
    least = max(apart / 2, 7 if excess < 1.2 else 2.5 if excess < 3 else 0)
    stretches = [stretch for stretch in _STRETCHES if least <= stretch.a <= max(64 * (apart > 10), 200 / excess, 3)]
    count = 48 if excess < 1.2 and apart < 3 else 128 if excess < 3 else 256
    ends = np.array([stretch.backward(reach) for stretch in stretches])
    z, slopes = np.stack(
        [s.forward(np.linspace(e[0], e[1], count)) for s, e in zip(stretches, ends, strict=True)], axis=1
    )
    others = np.delete(np.eye(size), axis, axis=0)
    lines = np.concatenate([np.zeros((1, size)), 3 * others, -3 * others][: 1 if count < 100 and size == 2 else 3]).T
    whitened = lines[:, :, None] + np.eye(size)[axis][:, None, None] * z.ravel()
    heights, signs = logs(peak.centre[:, None] + peak.frame @ whitened.reshape(size, -1))
    values = np.nan_to_num(signs * np.exp(heights - peak.height), posinf=0, neginf=0).reshape(-1, *z.shape) * slopes
    clear, trials = _clear_decay(peak.height) - 3, values.swapaxes(0, 1)
    counts = np.array([_points_for(depth, lines, clear) for lines in trials])
    best = int(np.argmin(counts * [_hidden_cost(depth, clear, *trial) for trial in zip(trials, slopes, strict=True)]))
    return stretches[best], ends[best], float(np.ptp(ends[best])) / min(max(counts[best], 8), 400)


@dataclass(frozen=True)
class Survey:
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


def survey(logs: Logs, grid: Grid, guide: Survey | None, depth: float, deadline: Deadline) -> Survey:
    """Start where the guide found mass, or at the peak, and spread until all around is negligible."""
    while True:
        found = _flooded(logs, grid, guide, depth, deadline)
        touched = np.array(
            [[found.matters.take(end, axis).any() for end in (0, -1)] for axis in range(len(grid.steps))]
        )
        if not touched.any():
            return found
        growth = np.maximum(0.2 * np.ptp(grid.ends, axis=1), 2 * grid.spacing)[:, None]
        # The guide's values are not needed, and would double the memory.
        grid, guide = replace(grid, ends=grid.ends + touched * growth * [-1, 1]), replace(found, values=None)
        del found


def _flooded(logs: Logs, grid: Grid, guide: Survey | None, depth: float, deadline: Deadline) -> Survey:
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
            deadline.check()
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
    return Survey(grid, values, shift, mass, matters, least)
