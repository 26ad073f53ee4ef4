"""Dividing R^n into boxes, on each of which the integrand is either close to a polynomial or negligible.

Each box is sampled in float64 at Chebyshev points, and the decay of the coefficients says what order of Gauss rule
it needs. Between the samples, interval arithmetic bounds the integrand, so a narrow peak cannot slip through.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.quadrature.program.formats import Format
from eqcheck.numeric.quadrature.program.integrand import Enclosure, Integrand, Nodes
from eqcheck.numeric.quadrature.program.intervals import OUTWARDS, ROUNDING
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import exp, number
from eqcheck.numeric.quadrature.regions.wells import changing_sign, wells_of
from eqcheck.numeric.quadrature.rules.samples import bounds_between, largest_at_corners, log_sum, tensor_grid
from eqcheck.numeric.quadrature.task import Subtask, Unresolved

Beyond: TypeAlias = Callable[[int, float], float]
"""For a side and a distance, the log of the most that probes have found further out."""
MOST_BOXES = 40_000
MARGIN = 9.0
"""Each box is held to this many e-folds less error than the whole."""
NARROWEST_STRETCH = 1e-9
"""In one variable, the least half-width, relative to its place, of a box with a peak in it. In a narrower one, rounding
could hide the peak from the intervals, and a cut serves better."""
_DEGREES = {1: 32, 2: 16, 3: 10}
"""By the number of variables: the degree of the Chebyshev samples along each axis of a box."""
_FIRST_EDGES = {1: (1, 2, 4, 8, 16, 32, 64, 128), 2: (2, 4, 8, 16, 64), 3: (2, 6, 32)}
"""By the number of variables: the first mesh's edges on the positive side of each axis."""
_OFF_CENTRE = 5 / 128
"""Keeps samples off the round numbers at which formulas have removable singularities."""
_USUAL_ORDER = 48
"""A box that would need a Gauss rule of a higher order is halved, within the limits on the decay below."""
_FARTHEST = 2.0**400
"""The mesh grows no further in the chart."""
_LARGEST_LOG, _LEVEL_SHARE = 1e5, 1e-4
"""A logarithm is off the scale if it is above the first, and varies over a box by less than this share of itself."""
_INFINITE, _OVERFLOWN, _LOG_OF_NOTHING = 1e100, 1e250, 1e290
"""Sizes of logarithms that only a pole, an interval that has overflowed and a 0 reach."""
_SAMPLE_DEPTH = 20
"""Samples are good to so many e-folds below the largest in their box."""
_LEAST_DECAY, _POOR_DECAY, _MOST_DECAY = 4, 6, 16
"""In e-folds of the Chebyshev coefficients. The first and last limit what is asked; a poor box is cut in four."""
_FEW_BOXES = 40
"""In one variable, poor boxes are only cut in four while a round has fewer new ones than this."""
_LOOSE_BOUND = 4
"""A box is halved if its bound is so many e-folds above its samples."""
_ABYSS, _ROOM_FOR_THE_TOTAL = 500, 30
"""In e-folds: how far below the floor an overflow is ignored, and how much too high a coarse mesh's mass may be."""
_MOST_RESCALINGS = 12
"""Each takes the digits that float64 can see out of a huge logarithm."""
_SAMPLES_AT_A_TIME = 200_000


class _OffScale(Exception):
    """The integrand's logarithm is so large that float64 cannot see it vary. Divide by `exp(height)`."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height


@dataclass(frozen=True)
class Boxes:
    """Boxes and what their samples show, one row each. All sizes are logarithms, and include the volume."""

    centres: Array
    halves: Array
    """The half-widths. Both have the shape (boxes, variables)."""
    top: Array
    """The largest sample."""
    mass: Array
    """The integral of the absolute value, as the samples estimate it."""
    bound: Array
    """An upper bound of the same."""
    decay: Array
    """Shape (boxes, variables): by how many e-folds the Chebyshev coefficients fall along each axis."""
    faces: Array
    """Shape (boxes, variables, 2): the largest sample on the lower and the upper face, without the volume."""
    abrupt: Array
    """The bound over the abrupt cells alone, in which something could hide between the samples."""
    abrupt_axes: Array
    """Shape (boxes, variables): the axes along which the worst of those cells is abrupt."""

    def __getitem__(self, chosen: Array) -> Boxes:
        return Boxes(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @staticmethod
    def joined(parts: Sequence[Boxes]) -> Boxes:
        return Boxes(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Boxes)))


@dataclass(frozen=True)
class Mesh:
    integrand: Integrand
    removed: Fraction
    """The integrand is the one asked for, divided by the exponential of this."""
    boxes: Boxes
    """Those that matter."""
    orders: Array
    """Shape (boxes, variables): the order of Gauss rule that each needs along each axis."""
    total: float
    """The logarithm of the integral of the absolute value."""
    skipped: float
    """The same for a bound on all the rest."""


class _ChebyshevRule(NamedTuple):
    points: Array
    """In rising order, from -1 to 1."""
    to_last_coefficients: Array
    """Shape (points, 3): takes the values to the last three Chebyshev coefficients."""
    weights: Array
    """Of a crude rule for the mean over the interval."""


@cache
def _chebyshev(degree: int) -> _ChebyshevRule:
    angles = np.pi * np.arange(degree, -1, -1) / degree
    ends = np.where(np.arange(degree + 1) % degree == 0, 0.5, 1.0)
    last = np.cos(np.arange(degree - 2, degree + 1)[:, None] * angles) * ends * 2 / degree
    weights = np.sin(angles) + 1 / degree
    return _ChebyshevRule(np.cos(angles), last.T, weights / weights.sum())


def _sampled(integrand: Integrand, centres: Array, halves: Array, depth: float, known_total: float) -> Boxes:
    """As `_sample`, for a few boxes at a time."""
    dimension = centres.shape[1]
    step = max(1, _SAMPLES_AT_A_TIME // (_DEGREES[dimension] + 1) ** dimension)
    parts = (slice(start, start + step) for start in range(0, len(centres), step))
    return Boxes.joined([_sample(integrand, centres[part], halves[part], depth, known_total) for part in parts])


def _sample(integrand: Integrand, centres: Array, halves: Array, depth: float, known_total: float) -> Boxes:
    """The boxes, sampled at Chebyshev points and bounded in the *cells* between those, by one run in intervals.

    `known_total` is at most the log of the whole mass, and tells which samples are too small to need many digits.
    """
    count, dimension = centres.shape
    rule = _chebyshev(_DEGREES[dimension])
    shape, axes = (count,) + (len(rule.points),) * dimension, tuple(range(1, dimension + 1))
    unit_points = tensor_grid(rule.points, dimension)

    def placed(grid: Array) -> Array:
        """Points of the unit box in every box, with the shape (variables, 1, boxes * points)."""
        return (centres.T[:, :, None] + halves.T[:, :, None] * grid[:, None, :]).reshape(dimension, 1, -1)

    def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
        box, point = np.divmod(chosen, unit_points.shape[1])
        return form.of_floats(centres[box].T) + form.of_floats(halves[box].T * unit_points[:, point]), None

    lower, upper = placed(tensor_grid(rule.points[:-1], dimension)), placed(tensor_grid(rule.points[1:], dimension))
    cell_ends = np.concatenate([lower, upper], axis=1)
    intervals = np.concatenate([placed(unit_points).repeat(2, axis=1), cell_ends], axis=2)
    intervals += np.abs(intervals) * (2 * ROUNDING * OUTWARDS)
    enclosure, point_count = integrand.enclose(intervals, depth), count * unit_points.shape[1]
    points, cells = enclosure[:point_count], enclosure[point_count:]

    volumes = np.log(2 * halves).sum(axis=1)
    logs, signs = _sharpened(integrand, Nodes(intervals, None, exact), points, volumes, depth, known_total)
    logs = logs.reshape(shape)
    highest = logs.max(axis=axes)
    values = np.nan_to_num(np.exp(logs - highest.reshape(-1, *[1] * dimension))) * signs.reshape(shape)
    last_coefficients = [
        np.abs(np.moveaxis(values, axis, -1) @ rule.to_last_coefficients).reshape(count, -1).max(axis=1)
        for axis in axes
    ]
    faces = [[logs.take(end, axis).reshape(count, -1).max(axis=1) for end in (0, -1)] for axis in axes]
    log_means = np.log(np.abs(values).reshape(count, -1) @ tensor_grid(rule.weights, dimension).prod(axis=0))
    top = highest + volumes

    _forgive_hopeless(cells, points, shape, is_deep=top < max(known_total, top.max()) - depth - _ABYSS)
    bounds = bounds_between(logs, [rule.points] * dimension, cells).reshape(count, -1)
    abrupt_bounds = np.where(cells.abrupt.reshape(count, -1), bounds, -np.inf)
    worst_cells = cell_ends[..., np.arange(count) * abrupt_bounds.shape[1] + abrupt_bounds.argmax(axis=1)]
    return Boxes(
        centres=centres,
        halves=halves,
        top=top,
        mass=top + log_means,
        bound=bounds.max(axis=1) + volumes,
        decay=-np.log(np.transpose(last_coefficients) + 1e-15),
        faces=np.moveaxis(np.array(faces), -1, 0),
        abrupt=abrupt_bounds.max(axis=1) + volumes,
        abrupt_axes=_abrupt_axes(integrand, worst_cells, depth),
    )


def _forgive_hopeless(cells: Enclosure, points: Enclosure, shape: tuple[int, ...], is_deep: Array) -> None:
    """Leave to the samples those cells where no halving would make the intervals any better.

    What is abrupt even at a point, or turns there and leaves the value no digit, is rounding noise. And far down in a
    tail, intervals that overflow say nothing.
    """
    lower_corners = (slice(None), *[slice(-1)] * (len(shape) - 1))
    is_noise = points.abrupt.reshape(shape)[lower_corners].ravel()
    is_noise = is_noise | largest_at_corners((points.turns & (points.width > 1)).reshape(shape))
    has_overflown = np.repeat(is_deep, len(cells.abrupt) // len(is_deep)) & (cells.high > _OVERFLOWN)
    cells.abrupt[is_noise | has_overflown] = cells.turns[is_noise | has_overflown] = False


def _abrupt_axes(integrand: Integrand, cells: Array, depth: float) -> Array:
    """Shape (cells, variables): the axes along which an edge of the cell is abrupt by itself; or all, if none is."""
    dimension = len(cells)
    if dimension == 1:
        return np.ones((cells.shape[-1], 1), dtype=bool)
    edges = [
        np.where(is_along[:, None, None], cells, cells[:, end : end + 1])
        for end in (0, 1)
        for is_along in np.eye(dimension)
    ]
    abrupt = integrand.enclose(np.concatenate(edges, axis=2), depth).abrupt.reshape(2, dimension, -1).any(axis=0).T
    return abrupt | ~abrupt.any(axis=1, keepdims=True)


def _sharpened(
    integrand: Integrand, nodes: Nodes, points: Enclosure, volumes: Array, depth: float, known_total: float
) -> tuple[Array, Array]:
    """The samples' logarithms and signs, with balls brought in where float64 is too coarse and it matters."""
    low, high = points.low.reshape(len(volumes), -1), points.high.reshape(len(volumes), -1)
    sure_top = np.where(points.sign.reshape(low.shape) == 0, -np.inf, low).max(axis=1, keepdims=True)
    floor = max(known_total, float((sure_top[:, 0] + volumes).max()) - 10) - depth - 5
    errors = high + np.log(points.width).reshape(low.shape)
    # Noise below the floor still bends the samples, and so loosens the bounds between them.
    noise = np.where(low > -np.inf, 8 * (high - low), 0)
    coarse = np.flatnonzero((errors + noise > sure_top - _SAMPLE_DEPTH) & (errors + noise + volumes[:, None] > floor))
    logs, signs = points.high.copy(), points.sign.copy()
    if coarse.size:
        logs[coarse], signs[coarse] = integrand.sharpen(nodes, coarse, floor - volumes.max())
        # Where balls give only a bound, the box is level at that bound, lest its noise pass for a shape.
        ceilings = np.full(logs.shape, -np.inf)
        ceilings[coarse] = np.where(signs[coarse] == 0, logs[coarse], -np.inf)
        logs = np.maximum(logs.reshape(low.shape), ceilings.reshape(low.shape).max(axis=1, keepdims=True)).ravel()
    return logs, signs


def halved(centres: Array, halves: Array, along: Array) -> tuple[Array, Array, Array]:
    """The centres and half-widths of the boxes cut in two along the axes that `along` marks, and each one's origin.

    The arguments have the shape (boxes, variables). An origin is the row of the box that a part came from.
    """
    origins = np.arange(len(centres))
    for axis in range(centres.shape[1]):
        copies = np.where(along[origins, axis], 2, 1)
        origins, centres, halves = (np.repeat(x, copies, axis=0) for x in (origins, centres, halves))
        cut = np.flatnonzero(along[origins, axis])
        halves[cut, axis] /= 2
        centres[cut, axis] += halves[cut, axis] * np.resize([-1, 1], len(cut))
    return centres, halves, origins


def _boxes_between(edges: Sequence[Sequence[float]]) -> tuple[Array, Array]:
    """The centres and half-widths of the boxes between these edges, which are given for each axis."""
    ends = np.array(list(itertools.product(*map(itertools.pairwise, edges))))
    return ends.mean(axis=2), (ends[..., 1] - ends[..., 0]) / 2


def _needs(boxes: Boxes, floor: float) -> tuple[Array, Array]:
    """The e-folds that a rule must gain in each box, and the decay at which one of the usual order would do so."""
    need, degree = np.clip(boxes.top - floor, 1, None)[:, None], _DEGREES[boxes.centres.shape[1]]
    return need, np.clip(need * degree / (2 * _USUAL_ORDER), np.minimum(need / 2, _LEAST_DECAY), _MOST_DECAY)


def _gauss_orders(boxes: Boxes, floor: float) -> Array:
    """For each box and axis, the order of Gauss rule that leaves an error below `exp(floor)`.

    Coefficients that fall by d e-folds in N terms fall as rho^-k with log rho = d / N, and an n-point Gauss rule is
    then wrong by about rho^(-2n) (Trefethen, *Approximation Theory and Approximation Practice*, chapters 8 and 19).
    """
    need, wanted = _needs(boxes, floor)
    decay = (np.maximum(boxes.decay, wanted) - 1).clip(0.5)
    return need * _DEGREES[boxes.centres.shape[1]] / (2 * decay) + 2


def _axes_to_halve(boxes: Boxes, floor: float) -> Array:
    """Those along which the coefficients fall too slowly or something could hide; or all, where a bound is loose."""
    along = (boxes.decay < _needs(boxes, floor)[1]) | ((boxes.abrupt > floor)[:, None] & boxes.abrupt_axes)
    is_loose = boxes.bound > np.maximum(boxes.top, floor) + _LOOSE_BOUND
    return along | (is_loose & ~along.any(axis=1))[:, None]


class _MeshBuilder:
    """The adaptive loop for one integrand. `edges` has the outer and first inner edges along each axis."""

    def __init__(
        self, integrand: Integrand, task: Subtask, beyond: Beyond | None, edges: Sequence[float], removed: Fraction
    ) -> None:
        self.integrand, self.task, self.beyond, self.removed = integrand, task, beyond, removed
        self.depth, self.dimension = task.depth + MARGIN, len(integrand.variables)
        self.edges = [edges] * self.dimension

    def build(self) -> Mesh:
        """Halve and add boxes until each is resolved by its samples, or bounded below the floor."""
        boxes = _sampled(self.integrand, *_boxes_between(self.edges), self.depth, -math.inf)
        while True:
            self.task.report(0.3 * len(boxes.top) / (len(boxes.top) + 500), "dividing the region")
            total = log_sum(boxes.mass)
            self.check_scale(boxes)
            if total > _INFINITE:
                raise Unresolved("the kernel is infinite or too large", boxes.centres[np.argmax(boxes.mass)])
            floor = total - self.depth - math.log(1 + len(boxes.top) / 100)
            live = boxes.bound > max(floor, -_LOG_OF_NOTHING)
            along = _axes_to_halve(boxes, floor) & live[:, None]
            split = along.any(axis=1)
            outside, added = self.grow(boxes, floor)
            if not split.any() and not added:
                skipped = log_sum(np.append(boxes.bound[~live], outside))
                orders = _gauss_orders(boxes, floor)
                return Mesh(self.integrand, self.removed, boxes[live], orders[live], total, skipped)
            if split.any():
                added.append(self.divide(boxes[split], along[split], len(boxes.top)))
            centres, halves = map(np.concatenate, zip(*added, strict=True))
            fresh = _sampled(self.integrand, centres, halves, self.depth, total - _ROOM_FOR_THE_TOTAL)
            boxes = Boxes.joined([boxes[~split], fresh])

    def check_scale(self, boxes: Boxes) -> None:
        """Raises `_OffScale` if the best box's logarithm is huge and looks level."""
        best = int(np.argmax(boxes.top))
        height = float(boxes.top[best])
        is_level = height - boxes.faces[best].min() < _LEVEL_SHARE * abs(height)
        if is_level and _LARGEST_LOG < abs(height) < _LOG_OF_NOTHING:
            raise _OffScale(height)

    def divide(self, boxes: Boxes, along: Array, count: int) -> tuple[Array, Array]:
        """The centres and half-widths of the boxes' parts. Raises `Unresolved` at the limits of the mesh."""
        narrow = along & (boxes.halves < 16 * ROUNDING * np.abs(boxes.centres))
        if self.dimension == 1:
            narrow[:, 0] |= self.holds_needle(boxes)
        if narrow.any():
            where = boxes.centres[narrow.any(axis=1)][0]
            raise Unresolved("the kernel has a singularity, a jump or too narrow a peak", where)
        if count > MOST_BOXES:
            raise Unresolved(f"the kernel varies too much for {MOST_BOXES:,} boxes")
        centres, halves, origins = halved(boxes.centres, boxes.halves, along)
        if self.dimension == 1 and len(centres) < _FEW_BOXES:
            # A round costs more than a few boxes do.
            centres, halves, _ = halved(centres, halves, boxes.decay[origins] < _POOR_DECAY)
        return centres, halves

    def holds_needle(self, boxes: Boxes) -> Array:
        """For each box in one variable: whether it is too narrow to be halved, and yet may have a peak inside."""
        centres, halves = boxes.centres[:, 0], boxes.halves[:, 0]
        is_narrow = halves < NARROWEST_STRETCH * np.maximum(np.abs(centres), 1)
        has_needle = is_narrow & (boxes.bound > boxes.top + _LOOSE_BOUND)
        if not is_narrow.any() or not (wells := wells_of(self.integrand.body)):
            return has_needle
        for place in np.flatnonzero(is_narrow & ~has_needle):
            ends = [arb(centres[place] + side * halves[place]) for side in (-1, 1)]
            has_needle[place] = bool(changing_sign(wells, self.integrand.variables[0], ends, self.task.deadline))
        return has_needle

    def grow(self, boxes: Boxes, floor: float) -> tuple[float, list[tuple[Array, Array]]]:
        """The log of a bound on what lies outside the mesh, and new boxes on each side where that is above the floor.

        Beyond a side, the kernel is taken to keep its size on that face for 4 times the side's distance from 0.
        """
        if self.beyond is None:
            return -math.inf, []
        outside: list[float] = []
        added = []
        for axis, end in itertools.product(range(self.dimension), (0, -1)):
            edge, side = self.edges[axis][end], 1 if end else -1
            touching = np.abs(boxes.centres[:, axis] + side * boxes.halves[:, axis] - edge) <= 1e-13 * abs(edge)
            areas = np.log(2 * np.delete(boxes.halves[touching], axis, axis=1)).sum(axis=1)
            from_face = log_sum(boxes.faces[touching, axis, end] + areas) + math.log(4 * abs(edge))
            outside.append(max(from_face, self.beyond(side, abs(edge)) - self.removed))
            if outside[-1] > floor:
                further = float(round(edge)) * (2 if abs(edge) < 2**20 else 16)
                if abs(further) > _FARTHEST:
                    raise Unresolved("the kernel falls off too slowly", edge * np.eye(self.dimension)[axis])
                slab = [sorted((edge, further)) if k == axis else edges for k, edges in enumerate(self.edges)]
                added.append(_boxes_between(slab))
                self.edges[axis] = sorted([*self.edges[axis], further])
        return log_sum(np.array(outside)), added


def first_edges(dimension: int, start: float = -math.inf) -> list[float]:
    """The edges of a first mesh along any one axis, from `start` on."""
    first = _FIRST_EDGES[dimension]
    edges = [_OFF_CENTRE + x for x in (*(-x for x in first[::-1]), 0, *first)]
    return edges if start < edges[0] else [start, *(x for x in edges if x > start), max(start, edges[-1]) + 8]


def build_mesh(integrand: Integrand, task: Subtask, beyond: Beyond | None, edges: Sequence[float] = ()) -> Mesh:
    """The mesh for the task, with a huge constant taken out of the logarithm if need be.

    Without `beyond` it keeps the extent of its first `edges`.
    """
    edges = edges or first_edges(len(integrand.variables))
    removed, scaled = Fraction(0), integrand
    for _ in range(_MOST_RESCALINGS):
        try:
            with np.errstate(all="ignore"):
                return _MeshBuilder(scaled, task, beyond, edges, removed).build()
        except _OffScale as far:
            removed += Fraction(far.height)
            scaled = Integrand(integrand.body * exp(number(-removed)), integrand.variables, task.deadline)
    raise Unresolved("the kernel's logarithm is too large")
