"""A smooth piece on all of R^n, evaluated at each point in the cheapest arithmetic that is good enough there.

Float64 intervals give every point's value and rounding error. The points whose errors the sum cannot afford are
evaluated again, in extended or quadruple precision or in balls.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program import formats, taylor
from eqcheck.numeric.quadrature.program.arrays import ArrayProgram, is_elementary, needs_balls
from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, Ball, BallProgram
from eqcheck.numeric.quadrature.program.formats import DOUBLE, Format
from eqcheck.numeric.quadrature.program.intervals import ROUNDING, IntervalProgram
from eqcheck.numeric.quadrature.program.logarithm import SignedLog, log_form, plain_form, split_exponential
from eqcheck.numeric.quadrature.program.schedule import Array, Schedule, at_places, schedule
from eqcheck.numeric.quadrature.program.terms import ScalarTerm
from eqcheck.symbolic.deadline import Deadline

_LINEAR_WIDTH = 1e-3
"""Below this relative width, an interval shrinks in proportion to the rounding unit."""
_SUMMATION_ROUNDINGS = 24
"""What weighting a value and adding it to a sum is allowed to cost, in roundings."""
_LEAST_LOG = -600
"""Below the exponential of this, float64 cannot hold the last bits of a finer format."""
_EXTRA_BITS = (0, 128, 512, 2048, 8192)
"""Added in turn to the precision of balls, where cancellation leaves a point too few digits."""
_BALLS_AT_A_TIME = 100_000
"""Of 128 bits each, over all terms and points. Longer ones are taken in smaller numbers."""
_RUN = 64
"""So many terms of a long sum are added at a time."""
_BITS_TO_A_GROUP = 256
"""The precisions of light points differ in steps of this, so that many points share one."""
_SPARE_BITS_OF_POINTS = 64
"""Nodes get so many bits more than the values, and are then taken as exact."""
_NEGLIGIBLE = 20
"""A point so many e-folds below the rounding allowance needs no better bounds."""
_WORTH_A_PROGRAM = 500
"""Fewer points than this are left to the next format, if that is needed anyway."""
_WORTH_TAYLOR_SERIES = 2000
"""For fewer points than this, balls are cheaper than the coefficients of `taylor`."""


class Unevaluable(Exception):
    """No precision gives the integrand a value at this point."""

    def __init__(self, point: Sequence[float]) -> None:
        super().__init__()
        self.point = point


@dataclass(frozen=True)
class Nodes:
    """The points and weights of a rule."""

    boxes: Array
    """Shape (variables, 2, points): float64 intervals around the points. With `places`, around the ticks."""
    weights: Array
    exact: Callable[[Format, Array], tuple[Array, Array]]
    """From a format and the indices of some points to their coordinates and weights in that format. With `places`, the
    coordinates are those of all the ticks."""
    places: Array = None
    """For a lattice or a product rule, with the shape (variables, points): which tick each point has."""

    def boxes_at(self, chosen: Array) -> Array:
        return self.boxes[..., chosen] if self.places is None else at_places(self.boxes, self.places[:, chosen])

    def in_balls(self, chosen: Array, bits: int) -> tuple[list[list[Ball]], Array]:
        """The chosen points as exact numbers, with more than `bits`, and their weights."""
        with ball_precision(bits + _SPARE_BITS_OF_POINTS):
            points, weights = self.exact(formats.balls(bits + _SPARE_BITS_OF_POINTS), chosen)
            points = points if self.places is None else at_places(points, self.places[:, chosen])
            return [[x.mid() for x in row] for row in points], weights


def nodes_at(points: Array) -> Nodes:
    """Nodes of weight 1 at float64 points of the shape (variables, points)."""
    weights = np.ones(points.shape[1])
    return Nodes(
        np.stack([points, points], axis=1),
        weights,
        lambda form, chosen: (form.of_floats(points[:, chosen]), form.of_floats(weights[chosen])),
    )


@dataclass(frozen=True)
class Enclosure:
    """Bounds of log |f| at points or over cells. `sign` is 0 where it is not known."""

    low: Array
    high: Array
    sign: Array
    abrupt: Array
    """Whether a part of the formula jumps or changes by many orders of size in the cell."""
    turns: Array
    """Whether a part of the formula turns in the cell. A large factor can make a narrow peak of that."""

    def __getitem__(self, part: slice) -> Enclosure:
        return Enclosure(self.low[part], self.high[part], self.sign[part], self.abrupt[part], self.turns[part])

    @staticmethod
    def between(low: Array, high: Array, sign: Array, marks: Array) -> Enclosure:
        """From bounds that may be NaN, intervals that have the sign of f, and the marks of `OutputIntervals`."""
        known = np.where(sign[0] > 0, 1.0, np.where(sign[1] < 0, -1.0, 0.0))
        unknown = np.isnan(high)
        return Enclosure(
            np.where(np.isnan(low) | unknown, -np.inf, low), np.where(unknown, np.inf, high), known, *marks
        )

    @property
    def width(self) -> Array:
        """The relative error, up to 2."""
        return np.where(self.sign == 0, 2.0, np.fmin(self.high - self.low, 2.0))


@dataclass(frozen=True)
class Totals:
    """In units of `exp(shift)`: each group's weighted sum, its rounding error as its radius, and its absolute sum."""

    sums: list[Ball]
    masses: Array


class Integrand:
    """A kernel with the programs that evaluate it. Each is compiled when it is first needed."""

    def __init__(self, body: ScalarTerm, variables: Sequence[ScalarTerm], deadline: Deadline) -> None:
        self.body, self.variables, self.deadline = body, tuple(variables), deadline
        self._finer: dict[int, ArrayProgram] = {}

    @cached_property
    def log_terms(self) -> SignedLog:
        return log_form(self.body, self.deadline)

    @cached_property
    def log_plan(self) -> Schedule:
        return schedule(self.log_terms, self.variables, self.deadline)

    @cached_property
    def _plain_plan(self) -> Schedule:
        return schedule(plain_form(self.body), self.variables, self.deadline, for_lattice=len(self.variables) > 1)

    @cached_property
    def _log_floats(self) -> ArrayProgram:
        return ArrayProgram(self.log_plan, DOUBLE, self.deadline)

    @cached_property
    def _log_intervals(self) -> IntervalProgram:
        return IntervalProgram(self.log_plan, self.deadline)

    @cached_property
    def _plain_intervals(self) -> IntervalProgram:
        return IntervalProgram(self._plain_plan, self.deadline)

    @cached_property
    def _log_balls(self) -> BallProgram:
        return BallProgram(*self.log_terms)

    @cached_property
    def _plain_balls(self) -> BallProgram:
        return BallProgram(*split_exponential(self.body))

    def logs(self, points: Array) -> Array:
        """Two rows, log |f| and the sign of f, at points of the shape (variables, points), without error bounds."""
        return self._log_floats.run(points)

    def least_logs(self, points: Array) -> Array:
        """As `logs`, but never too high, whatever cancels."""
        bounds = self.enclose(np.stack([points, points], axis=1))
        return np.stack([bounds.low, bounds.sign])

    def enclose(self, boxes: Array, depth: float | None = None) -> Enclosure:
        """Bounds over boxes of the shape (variables, 2, boxes). `abrupt` and `turns` are only set with a `depth`."""
        (size, sign), marks = self._log_intervals.run(boxes, depth)
        return Enclosure.between(size[0], size[1], sign, marks)

    def sharpen(self, nodes: Nodes, chosen: Array, floor: float) -> tuple[Array, Array]:
        """log |f| and the sign of f at the chosen points, to float64's accuracy unless log |f| is below `floor`."""

        def finish(exponent: Ball, amplitude: Ball) -> tuple[Ball, Ball]:
            size = amplitude.abs_upper() if amplitude.contains(0) else abs(amplitude)
            return arb(-1e300) if size.is_zero() else exponent + size.log(), amplitude.sgn()

        def is_good(_: int, size: Ball, sign: Ball) -> bool:
            is_sharp = size.rad() < 1e-13 * (1e-3 * abs(size.mid())).max(1) and sign != 0
            return bool(is_sharp or size + 10 * size.rad() < max(floor, -1e299))

        # The log form comes first: in the plain one, a very small exponential is a ball around 0, without a shape.
        settled = self._settle(
            nodes.in_balls(chosen, CONSTANT_BITS)[0], CONSTANT_BITS, finish, is_good, ("log", "plain")
        )
        sizes = np.array([float(size) if size.rad() < 1 else float(size.upper()) for size, _ in settled])
        return np.clip(sizes, -1e300, 1e300), np.array([float(sign) for _, sign in settled])

    def _settle(
        self,
        points: Sequence[Sequence[Ball]],
        bits: int,
        finish: Callable[[Ball, Ball], tuple[Ball, Ball]],
        is_good: Callable[[int, Ball, Ball], bool],
        forms: Sequence[str] = ("plain", "log"),
    ) -> list[tuple[Ball, Ball]]:
        """`finish(E, A)` at each point, at ever higher precision until `is_good(the point's index, *that result)`.

        `points` has a row for each variable. Both forms give E and A such that the integrand is A exp(E). In the log
        form A is the sign. Raises `Unevaluable` if neither will do at some point.
        """
        results: dict[int, tuple[Ball, Ball]] = {}
        pending = list(range(len(points[0])))
        for extra, form in itertools.product(_EXTRA_BITS, forms):
            if not pending:
                break
            program = self._plain_balls if form == "plain" else self._log_balls
            # How many points are run at a time: fewer for a long program or a high precision.
            step = max(8, _BALLS_AT_A_TIME * 128 // (len(program.order) + 40) // (bits + extra))
            for start in range(0, len(pending), step):
                indices = pending[start : start + step]
                inputs = {x: [row[index] for index in indices] for x, row in zip(self.variables, points, strict=True)}
                with ball_precision(bits + extra):
                    for index, *values in zip(indices, *program.run(inputs, self.deadline), strict=True):
                        if (result := finish(*values))[0].is_finite():
                            results[index] = result
            pending = [index for index in pending if index not in results or not is_good(index, *results[index])]
        if pending:
            raise Unevaluable([float(row[pending[0]]) for row in points])
        return [results[index] for index in range(len(points[0]))]

    def totals(self, nodes: Nodes, starts: Array, shift: float, allowed: float, bits: int) -> Totals:
        """The weighted sums of f / exp(shift) over consecutive groups of nodes, which begin at the indices `starts`.

        In those units, rounding may cost `exp(allowed)` in all. `bits` is the precision of the balls.
        """
        with np.errstate(all="ignore"):
            return self._totals(nodes, starts, shift, allowed, bits)

    def _totals(self, nodes: Nodes, starts: Array, shift: float, allowed: float, bits: int) -> Totals:
        """Each format in turn takes the points whose errors fit its share of the allowance, and balls the rest.

        A point's error in a format of b bits is that of its float64 interval times 2^(53 - b). That holds while the
        interval is narrow and the same program runs in both, which `scalable` marks.
        """
        is_in_floats = self._suits_floats(len(nodes.weights))
        bounds, scalable = self._float64_bounds(nodes, shift + allowed, is_in_floats)
        log_sizes = bounds.high - shift + np.log(nodes.weights)
        # exp(t) is wrong by |t| roundings if t is rounded.
        roundings = _SUMMATION_ROUNDINGS + np.fmin(np.abs(bounds.high - shift), 1000)
        # What underflows on its way into the sum is lost altogether, in every format.
        underflows = np.minimum(log_sizes, bounds.high - shift) < _LEAST_LOG
        log_errors = log_sizes + np.log(bounds.width + roundings * ROUNDING + underflows)
        scalable = scalable & ~underflows
        values = bounds.sign * np.exp(bounds.high - shift) * nodes.weights
        groups = np.searchsorted(starts, np.arange(len(values)), side="right") - 1
        sums, spent = [arb(0)] * len(starts), np.zeros(len(starts))
        pending = np.ones(len(values), dtype=bool)
        for form, share in _formats_with_shares(pending, is_in_floats):
            errors_in_form = log_errors + (53 - form.bits) * math.log(2)
            eligible = np.flatnonzero(pending if form is DOUBLE else pending & scalable)
            chosen = eligible[_cheapest(errors_in_form[eligible], allowed + math.log(share))]
            if form is DOUBLE:
                terms = values[chosen]
            elif not form.is_slow and chosen.size < min(_WORTH_A_PROGRAM, eligible.size):
                continue
            elif chosen.size:
                terms = self._finer_values(form, nodes, chosen, shift)
                # A value that leaves its float64 interval has overflowed on the way.
                agrees = np.abs(terms.astype(float) - values[chosen]) <= 2 * np.exp(log_errors[chosen])
                chosen, terms = chosen[agrees], terms[agrees]
            if chosen.size:
                pending[chosen] = False
                spent += np.bincount(groups[chosen], np.exp(errors_in_form[chosen] - allowed), len(starts))
                with ball_precision(bits):
                    for group, part in _sums_by_group(form, terms, groups[chosen]):
                        sums[group] += part
        chosen = np.flatnonzero(pending)
        # The floating-point formats leave a twentieth of the allowance.
        allowed_for_each = allowed - math.log(20 * max(1, chosen.size))
        balls = self._ball_values(nodes, chosen, log_sizes, shift, allowed_for_each, bits)
        values[chosen] = [float(ball) for ball in balls]
        with ball_precision(bits):
            for group, ball in zip(groups[chosen].tolist(), balls, strict=True):
                sums[group] += ball
            unit = arb(allowed).exp()
            sums = [part + arb(0, unit * error) for part, error in zip(sums, spent.tolist(), strict=True)]
        return Totals(sums, np.bincount(groups, np.abs(values), len(starts)))

    def _suits_floats(self, count: int) -> bool:
        """Whether so many points can be had in finer floats, and more cheaply than in balls."""
        special = {batch.op for batch in self._plain_plan.batches if not is_elementary(batch.op)}
        return not special or (count >= _WORTH_TAYLOR_SERIES and special <= taylor.FUNCTIONS.keys())

    def _float64_bounds(self, nodes: Nodes, allowed: float, is_in_floats: bool) -> tuple[Enclosure, Array]:
        """Bounds of log |f| at every node, and which nodes are `scalable`.

        The plain form is tried first, as that is what the finer formats run. Where its interval is wide and the node
        matters beside `exp(allowed)`, the log form gives the bounds.
        """
        nowhere = np.zeros(len(nodes.weights), dtype=bool)
        if any(needs_balls(batch.op) for batch in self._plain_plan.batches):
            # The two ends of an interval would cost more than the one ball that settles the point.
            unbounded = np.full(len(nowhere), np.inf)
            return Enclosure(-unbounded, unbounded, np.zeros(len(nowhere)), nowhere, nowhere), nowhere
        if not is_in_floats:
            return self.enclose(nodes.boxes_at(slice(None))), nowhere
        (exponent, amplitude), marks = self._plain_intervals.run(nodes.boxes, places=nodes.places)
        logs = np.log(np.abs(amplitude))
        low, high = exponent[0] + np.minimum(*logs), exponent[1] + np.maximum(*logs)
        margin = 2 * ROUNDING * np.fmin(np.abs(logs[0]), 1000) * (amplitude[0] != amplitude[1])
        bounds = Enclosure.between(low - margin, high + margin, amplitude, marks)
        scalable = bounds.width < _LINEAR_WIDTH
        again = np.flatnonzero(~scalable & (bounds.high + np.log(nodes.weights) > allowed - _NEGLIGIBLE))
        if again.size:
            other = self.enclose(nodes.boxes_at(again))
            bounds.low[again], bounds.high[again], bounds.sign[again] = other.low, other.high, other.sign
        return bounds, scalable

    def _finer_values(self, form: Format, nodes: Nodes, chosen: Array, shift: float) -> Array:
        """weight * f / exp(shift) at the chosen nodes, in a format finer than float64."""
        if form.bits not in self._finer:
            self._finer[form.bits] = ArrayProgram(self._plain_plan, form, self.deadline)
        points, weights = nodes.exact(form, chosen)
        exponent, amplitude = self._finer[form.bits].run(
            points, None if nodes.places is None else nodes.places[:, chosen]
        )
        return np.exp(exponent - form.of_floats([shift])) * amplitude * weights

    def _ball_values(
        self, nodes: Nodes, chosen: Array, log_sizes: Array, shift: float, allowed: float, bits: int
    ) -> list[Ball]:
        """As `_weighted_balls`, where a node that is 2^-b of the whole starts with about b bits fewer."""
        spare_bits = np.fmin(np.fmax(-log_sizes[chosen] / math.log(2), 0), bits - _BITS_TO_A_GROUP).clip(0)
        levels = spare_bits // _BITS_TO_A_GROUP
        balls = np.empty(len(chosen), dtype=object)
        for level in np.unique(levels):
            first_bits, is_at_level = bits - int(level) * _BITS_TO_A_GROUP, levels == level
            balls[is_at_level] = self._weighted_balls(nodes, chosen[is_at_level], shift, allowed, bits, first_bits)
        return list(balls)

    def _weighted_balls(
        self, nodes: Nodes, chosen: Array, shift: float, allowed: float, bits: int, first_bits: int
    ) -> list[Ball]:
        """weight * f / exp(shift) at the chosen nodes, each wrong by less than `exp(allowed)`."""
        points, weights = nodes.in_balls(chosen, bits)
        with ball_precision(bits):
            limit, offset = arb(allowed).exp(), arb(shift)
        floats = nodes.weights[chosen].tolist()

        def finish(exponent: Ball, amplitude: Ball) -> tuple[Ball, Ball]:
            return (exponent - offset).exp() * amplitude, amplitude

        def is_good(place: int, value: Ball, _: Ball) -> bool:
            return bool(value.rad() * floats[place] < limit)

        settled = self._settle(points, first_bits, finish, is_good)
        with ball_precision(bits):
            return [value * weight for (value, _), weight in zip(settled, weights, strict=True)]


def _formats_with_shares(pending: Array, is_in_floats: bool) -> Iterator[tuple[Format, float]]:
    """The formats to try, cheapest first, each with its share of the rounding allowance.

    The shares add up to at most 0.95. `pending` is read after float64 has had its turn.
    """
    yield DOUBLE, 0.15 if is_in_floats else 0.9
    if is_in_floats and pending.any():
        for form in formats.finer_formats():
            yield form, 0.7 if form.is_slow else 0.1


def _cheapest(errors: Array, allowed: float) -> Array:
    """Which of these log errors to accept, the smallest first, so that their sum stays below `exp(allowed)`.

    In place of a sort, they are put in bins of half an e-fold, from 50 e-folds below `allowed` upwards.
    """
    relative = np.fmin(errors - allowed, 1.0)
    bins = np.maximum(2 * relative + 100, 0).astype(np.intp)
    affordable = np.searchsorted(np.cumsum(np.bincount(bins, np.exp(relative))), 1.0)
    return bins < affordable


def _sums_by_group(form: Format, terms: Array, groups: Array) -> Iterator[tuple[int, Ball]]:
    """Each group with the sum of its terms. `groups` is sorted.

    Long groups are added in short runs, and those again, which keeps the rounding error small.
    """
    while True:
        starts_a_run = np.ones(len(groups), dtype=bool)
        starts_a_run[1:] = groups[1:] != groups[:-1]
        if starts_a_run.all():
            return zip(groups.tolist(), form.to_balls(terms), strict=True)
        starts_a_run[::_RUN] |= len(groups) > _RUN * np.count_nonzero(starts_a_run)
        starts = np.flatnonzero(starts_a_run)
        terms, groups = np.add.reduceat(terms, starts), groups[starts]
