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
from eqcheck.numeric.quadrature.rules.mesh import Unresolved
from eqcheck.numeric.quadrature.rules.peaks import Logs, Peak
from eqcheck.symbolic.deadline import Deadline

MOST_POINTS = 40_000_000
"""In a lattice's bounding box, at some 12 bytes each."""
POINTS_AT_A_TIME = 100_000
_RADII = np.concatenate([np.geomspace(1, 128, 36), np.geomspace(200, 1e60, 60)])
_TRIAL_POINTS = 256
_CLEAR_DECAY = 25.0
"""The e-folds of a spectrum that float64 shows without noise."""


@dataclass(frozen=True)
class Stretch:
    """z = a sinh(t / a), or with `twice` z = a sinh(sinh(t / a)). `a` is a power of 2."""

    a: float
    twice: bool = False

    def forward(self, t: Array, form: Format = DOUBLE) -> tuple[Array, Array]:
        """z and its derivative."""
        inner, slope = form.of_floats(t / self.a), None
        if self.twice:
            inner, slope = np.sinh(inner), np.cosh(inner)
        return np.sinh(inner) * form.of_floats([self.a]), np.cosh(inner) if slope is None else np.cosh(inner) * slope

    def backward(self, z: Array) -> Array:
        inner = np.arcsinh(z / self.a)
        return self.a * (np.arcsinh(inner) if self.twice else inner)


_STRETCHES = (*(Stretch(a) for a in (0.25, 0.5, 1, 2, 4, 8, 16, 64)), Stretch(2, twice=True), Stretch(8, twice=True))


@dataclass(frozen=True)
class Grid:
    peak: Peak
    stretches: tuple[Stretch, ...]
    ends: Array
    """The least and the greatest t along each axis."""
    steps: Array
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
        indices = np.unravel_index(flat, self.shape)
        points, weights = self.points(indices)
        slack = np.abs(points) + np.abs(self.peak.centre[:, None])
        for axis, (stretch, ticks) in enumerate(zip(self.stretches, self.ticks, strict=True)):
            roundings = 3 + stretch.twice * 2 * np.cosh(ticks / stretch.a)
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


def _clear_decay(height: float) -> float:
    return min(_CLEAR_DECAY, 31 - math.log1p(abs(height)))


def first_grid(logs: Logs, peak: Peak, others: Sequence[Peak], depth: float) -> Grid:
    """Rays from the peak show how far the mass reaches, and trials along each axis which stretch is cheapest."""
    size = len(peak.centre)
    directions = np.concatenate([np.eye(size), np.random.default_rng(0).standard_normal((8 * size, size))]).T
    directions = np.concatenate([directions, -directions], axis=1) / np.tile(np.linalg.norm(directions, axis=0), 2)
    rays = directions[:, :, None] * _RADII
    heights = logs(peak.centre[:, None] + peak.frame @ rays.reshape(size, -1))[0].reshape(-1, len(_RADII))
    alive = np.logical_and.accumulate(
        heights + size * np.log(np.maximum(_RADII / 8, 1)) > peak.height - depth - 5, axis=1
    )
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
    return Grid(peak, stretches, np.array(ends), np.array(steps))


def _best_stretch(
    logs: Logs, peak: Peak, axis: int, reach: Array, apart: float, depth: float
) -> tuple[Stretch, Array, float]:
    size = len(peak.centre)
    stretches = [stretch for stretch in _STRETCHES if stretch.a >= apart / 2]
    ends = np.array([stretch.backward(reach) for stretch in stretches])
    z, slopes = np.stack(
        [s.forward(np.linspace(*e, _TRIAL_POINTS)) for s, e in zip(stretches, ends, strict=True)], axis=1
    )
    others = np.delete(np.eye(size), axis, axis=0)
    lines = np.concatenate([np.zeros((1, size)), 3 * others, -3 * others]).T
    whitened = lines[:, :, None] + np.eye(size)[axis][:, None, None] * z.ravel()
    heights, signs = logs(peak.centre[:, None] + peak.frame @ whitened.reshape(size, -1))
    values = np.nan_to_num(signs * np.exp(heights - peak.height), posinf=0, neginf=0).reshape(-1, *z.shape) * slopes
    spectra = np.abs(np.fft.rfft(values)).sum(axis=0)
    counts = [_frequency_for(depth, spectrum, _clear_decay(peak.height) - 5) for spectrum in spectra]
    best = int(np.argmin(counts))
    return stretches[best], ends[best], float(np.ptp(ends[best])) / min(max(counts[best], 8), 400)


def _dilated(mask: Array) -> Array:
    grown = mask.copy()
    for axis in range(mask.ndim):
        before = (slice(None),) * axis
        grown[(*before, slice(1, None))] |= mask[(*before, slice(-1))]
        grown[(*before, slice(-1))] |= mask[(*before, slice(1, None))]
    return grown


@dataclass(frozen=True)
class Survey:
    """A grid in float64. It has the connected mass around the peak, and one layer of negligible points around that."""

    grid: Grid
    values: Array
    """The weighted integrand, in units of `exp(shift)`."""
    shift: float
    matters: Array
    least: float
    """The smallest value that matters."""

    @property
    def rim(self) -> Array:
        return _dilated(self.matters) & ~self.matters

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
            spectrum = np.abs(np.fft.rfft(lines[lines.any(axis=1)], 2 * count)).sum(axis=0)
            steps.append(2 * count / _frequency_for(depth, spectrum, _clear_decay(self.shift)))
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
        grid, guide = replace(grid, ends=grid.ends + touched * growth * [-1, 1]), found


def _flooded(logs: Logs, grid: Grid, guide: Survey | None, depth: float, deadline: Deadline) -> Survey:
    values, seen = np.zeros(grid.shape), np.zeros(grid.shape, dtype=bool)
    if guide is None:
        squares = np.ix_(*(stretch.forward(t)[0] ** 2 for stretch, t in zip(grid.stretches, grid.ticks, strict=True)))
        fresh, shift = (
            reduce(np.add, squares) < max(2 * depth, sum(square.min() for square in squares) + 1),
            grid.peak.log_mass,
        )
    else:
        places = np.ix_(*(guide.grid.nearest(axis, ticks) for axis, ticks in enumerate(grid.ticks)))
        fresh, shift = guide.matters[places], guide.shift
    least, matters = math.inf, seen.copy()
    while (flat := np.flatnonzero(fresh)).size:
        seen |= fresh
        for start in range(0, len(flat), POINTS_AT_A_TIME):
            deadline.check()
            chosen = flat[start : start + POINTS_AT_A_TIME]
            points, weights = grid.points(np.unravel_index(chosen, grid.shape))
            heights, signs = logs(points)
            values.flat[chosen] = np.nan_to_num(signs * np.exp(heights - shift) * weights, posinf=1e300, neginf=1e300)
        sizes = np.abs(values.flat[flat])
        if not sizes.max() < 1e100 or not (least < math.inf or sizes.any()):
            raise Unresolved("the kernel is far from its shape at the peak")
        least = sizes.sum() * math.exp(-depth) / len(flat) if least == math.inf else least
        matters.flat[flat] = sizes > least
        # Layer by layer is cheapest in points, and several layers at once in rounds.
        fresh = _dilated(matters) & ~seen
        if values.size < POINTS_AT_A_TIME and fresh.any():
            fresh = _dilated(_dilated(_dilated(fresh))) & ~seen
    return Survey(grid, values, shift, matters, least)
