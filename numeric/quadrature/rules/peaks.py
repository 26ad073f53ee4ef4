"""The peaks of a log-density, by Newton's method from many starts at once.

Each climb carries a *frame*: a matrix whose columns are its guess of the peak's axes, one standard deviation long.
Derivatives are differences taken in that frame, so the scales of the variables do not matter. The arrays have a row for
each climb: `centres` is (climbs, variables), and `frames` (climbs, variables, variables).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.symbolic.deadline import Deadline

Logs: TypeAlias = Callable[[Array], Array]
"""From a row for each variable to two rows: the logarithm of the absolute value, and the sign."""
_STEP = 0.2
"""Of the differences, in the frame. It is longer where a huge logarithm would drown them in rounding noise."""
_STRIDES = 2.0 ** np.array([-20, -16, -12, -9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9])
"""The multiples of Newton's step that are tried, all at once."""
_MOST_ITERATIONS = 150
_PATIENCE = 8
"""A climb ends after so many steps without a gain."""
_CONTOUR, _CONTOUR_RADII = 2.0, np.geomspace(0.02, 200, 24)
"""The e-folds below the top at which `fitted_to_bulk` measures a peak, and the radii at which it looks for them."""
_FARTHEST = 1e150
"""A climb whose place or frame exceeds this has run away."""
_FAR_BELOW = 100
"""Once a peak is found, a climb that is still so many e-folds lower is soon given up."""


@dataclass(frozen=True, eq=False)
class Peak:
    centre: Array
    frame: Array
    """Lower triangular; `frame @ frame.T` is the inverse of the curvature."""
    height: float

    @property
    def log_mass(self) -> float:
        """By Laplace's approximation, with 2.5 for sqrt(2 pi)."""
        return self.height + float(np.log(2.5 * np.diag(self.frame)).sum())

    def whiten(self, points: Array) -> Array:
        """Points of the shape (variables, points), in standard deviations from the centre along the frame's axes."""
        return np.linalg.solve(self.frame, points - self.centre[:, None])

    def unwhiten(self, points: Array) -> Array:
        return self.centre[:, None] + np.einsum("ij,jk->ik", self.frame, points)


def scattered_starts(dimension: int, count: int) -> Array:
    """The origin, and points at distances from 1 to 100; one a row."""
    scales = np.concatenate([[0], np.geomspace(1, 100, count - 1)])
    return np.random.default_rng(0).standard_normal((count, dimension)) * scales[:, None]


def _at(logs: Logs, points: Array) -> Array:
    """log |f| at points whose last axis runs over the variables. NaN and +inf become -inf, which climbs avoid."""
    values = logs(points.reshape(-1, points.shape[-1]).T)[0].reshape(points.shape[:-1])
    return np.where(values < np.inf, values, -np.inf)


def _derivatives(logs: Logs, centres: Array, frames: Array, heights: Array) -> tuple[Array, Array]:
    """The gradient and minus the Hessian, in each frame, by central differences.

    With b(v) = -(f(v) + f(-v) - 2 f(0)) / h^2 for a step v of length h, H_ij is (b(e_i + e_j) - b(e_i) - b(e_j)) / 2.
    """
    size = centres.shape[1]
    rows, columns = np.tril_indices(size, -1)
    stencil = np.concatenate([np.eye(size), np.eye(size)[rows] + np.eye(size)[columns]])
    steps = np.maximum(_STEP, np.sqrt(1e-11 * np.abs(heights)))[:, None]
    moves = stencil @ frames.swapaxes(1, 2) * steps[..., None]
    ahead, behind = _at(logs, np.stack([centres[:, None] + moves, centres[:, None] - moves])) - heights[:, None]
    bends = -(ahead + behind) / steps**2
    curvature = bends[:, :size, None] * np.eye(size)
    mixed = (bends[:, size:] - bends[:, rows] - bends[:, columns]) / 2
    curvature[:, rows, columns] = curvature[:, columns, rows] = mixed
    return (ahead - behind)[:, :size] / (2 * steps), curvature


class _NewtonStep(NamedTuple):
    centres: Array
    frames: Array
    heights: Array
    was_white: Array
    """Whether the curvature in the old frame was near the identity, so that the frame fits a peak."""


def _newton_step(logs: Logs, centres: Array, frames: Array, heights: Array) -> _NewtonStep:
    """One step of every climb, with each frame rescaled to the curvature that was found.

    The curvature's eigenvalues are taken by their absolute values, so that the step climbs away from a saddle too, and
    the best of many strides along it is kept.
    """
    slope, curvature = _derivatives(logs, centres, frames, heights)
    # Where the differences have left the kernel's support, the climb stays put and its frame shrinks.
    is_lost = ~(np.abs(curvature).max(axis=(1, 2)) < 1e300)
    slope[is_lost], curvature[is_lost] = 0, 100 * np.eye(centres.shape[1])
    eigenvalues, eigenvectors = np.linalg.eigh(curvature)
    bends = np.maximum(np.abs(eigenvalues), 1 / 16)
    frames = frames @ eigenvectors
    step_in_frame = (slope[:, None] @ eigenvectors)[:, 0] / bends
    direction = (frames @ step_in_frame[..., None])[..., 0]
    trials = centres[:, None] + _STRIDES[:, None] * direction[:, None]  # (climbs, strides, variables)
    reached = _at(logs, trials)
    best = np.arange(len(centres)), reached.argmax(axis=1)
    has_gained = reached[best] > heights
    was_white = (eigenvalues.min(axis=1) > 0.4) & (eigenvalues.max(axis=1) < 2.5)
    # Differences across a wall or a bend overstate the curvature, so a frame shrinks only so much at a time.
    frames = frames / np.sqrt(np.minimum(bends, np.where(has_gained, 1e4, 16)[:, None]))[:, None]
    centres = np.where(has_gained[:, None], trials[best], centres)
    return _NewtonStep(centres, frames, np.maximum(reached[best], heights), was_white)


def find_peaks(
    logs: Logs, starts: Array, deadline: Deadline, frame: Array | None = None, known: Sequence[Peak] = ()
) -> list[Peak]:
    """The distinct peaks that the starts, one a row, climb to, besides those `known`; the heaviest first.

    `frame` is the first guess of their shape. A climb has arrived when it stops gaining in a frame that fits, or has
    gained nothing for `_PATIENCE` steps.
    """
    with np.errstate(all="ignore"):
        heights = _at(logs, starts)
        centres, heights = starts[heights > -1e200], heights[heights > -1e200]
        frames = np.tile(np.eye(starts.shape[1]) if frame is None else frame, (len(centres), 1, 1))
        idle_steps, peaks, last_for_low_climbs = (
            np.zeros(len(centres)),
            list(known),
            4 * _PATIENCE if known else _MOST_ITERATIONS,
        )
        for iteration in range(_MOST_ITERATIONS):
            if not len(centres):
                break
            deadline.check()
            before = heights
            centres, frames, heights, was_white = _newton_step(logs, centres, frames, heights)
            idle_steps = np.where(heights - before < 1e-3 + 1e-14 * np.abs(heights), idle_steps + 1, 0)
            going = np.maximum(np.abs(centres).max(axis=1), np.abs(frames).max(axis=(1, 2))) < _FARTHEST
            arrived = going & (
                ((idle_steps > 0) & was_white) | (idle_steps > _PATIENCE) | (iteration == _MOST_ITERATIONS - 1)
            )
            for place in sorted(np.flatnonzero(arrived), key=lambda place: -heights[place]):
                if not _near(peaks, centres[place, None])[0] and (triangle := _triangular(frames[place])) is not None:
                    peaks.append(Peak(centres[place], triangle, float(heights[place])))
                    last_for_low_climbs = min(last_for_low_climbs, iteration + 2 * _PATIENCE)
            going &= ~arrived & ~_near(peaks, centres)
            if iteration > last_for_low_climbs:
                going &= heights > max(peak.height for peak in peaks) - _FAR_BELOW
            centres, frames, heights, idle_steps = centres[going], frames[going], heights[going], idle_steps[going]
    return sorted(peaks[len(known) :], key=lambda peak: -peak.log_mass)


def fitted_to_bulk(logs: Logs, peak: Peak) -> Peak:
    """The peak with the frame of a contour two e-folds down, which suits a flat or pointed top better than its
    curvature.

    The contour's radius r is found along the axes and their diagonals d, and Q fitted to d' Q d r^2 / 2 = 2 by least
    squares. The peak stays as it is unless Q is clearly positive definite.
    """
    size = len(peak.centre)
    rows, columns = np.tril_indices(size)
    pairs = np.eye(size)[rows][rows > columns], np.eye(size)[columns][rows > columns]
    directions = np.concatenate([np.eye(size), (pairs[0] + pairs[1]) / 2**0.5, (pairs[0] - pairs[1]) / 2**0.5])
    moves = (directions @ peak.frame.T)[:, None] * _CONTOUR_RADII[:, None]
    with np.errstate(all="ignore"):
        falls = np.maximum.accumulate(peak.height - _at(logs, peak.centre + np.stack([moves, -moves])), axis=-1)
        levels = np.log(falls.clip(1e-9, 1e9)).reshape(-1, len(_CONTOUR_RADII))
        radii = np.exp([np.interp(math.log(_CONTOUR), level, np.log(_CONTOUR_RADII)) for level in levels])
        design = directions[:, rows] * directions[:, columns] * np.where(rows == columns, 1, 2)
        quadratic = np.zeros((size, size))
        mean_radii = radii.reshape(2, -1).mean(axis=0)
        quadratic[rows, columns] = quadratic[columns, rows] = np.linalg.lstsq(design, 2 * _CONTOUR / mean_radii**2)[0]
        eigenvalues, eigenvectors = np.linalg.eigh(quadratic)
        is_definite = eigenvalues[0] > 1e-3 * eigenvalues[-1]
        lower = _triangular(peak.frame @ eigenvectors / np.sqrt(eigenvalues)) if is_definite else None
    return peak if lower is None else Peak(peak.centre, lower, peak.height)


def _triangular(frame: Array) -> Array | None:
    """The lower triangular L with a positive diagonal and L L' = frame frame'. None if the frame is singular."""
    lower = np.linalg.qr(frame.T).R.T
    return lower * np.sign(np.diag(lower)) if np.abs(np.diag(lower)).min() > 0 else None


def _near(peaks: Sequence[Peak], points: Array) -> Array:
    """For each point, one a row: whether it lies within about 0.7 standard deviations of one of the peaks."""
    near = np.zeros(len(points), dtype=bool)
    for peak in peaks:
        near |= np.square(peak.whiten(points.T)).sum(axis=0) < 0.5
    return near
