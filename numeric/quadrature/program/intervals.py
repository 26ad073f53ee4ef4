"""Running a schedule on float64 intervals.

Around a point, the width of the result bounds its rounding error. Over a cell, it bounds the kernel between samples.
An array of intervals has its lower and upper ends along the last axis but one. NaN means that nothing is known.
Special functions without a rule of their own are taken to be monotone within a cell, which suits the cells between
neighbouring samples. Cells of any width need `is_coarse`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program import arrays
from eqcheck.numeric.quadrature.program.balls import LOG_OF
from eqcheck.numeric.quadrature.program.formats import DOUBLE
from eqcheck.numeric.quadrature.program.schedule import Array, Batch, Schedule, pairwise
from eqcheck.numeric.quadrature.program.terms import Rational
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.functions import FUNCTIONS

Operation: TypeAlias = Callable[..., Array]
ROUNDING = 2.0**-53
OUTWARDS = np.array([[-1.0], [1.0]])
_OWN_ROUNDING = 1
"""Moving an end outwards rounds too. Without this, 1 + 1e-20 would have the upper end 1."""
_HUGE, _TINY = 1e300, 1e-300
_ORDINARY, _INFINITE = 1e200, 1e100
_MODEST_SLACK, _MOST_SLACK = 1e280, 1e290
_FLOOR, _CEILING = np.array([[-np.inf], [-_HUGE]]), np.array([[_HUGE], [np.inf]])
_ERF_ERROR, _SPECIAL_ERROR, _BESSEL_GROWTH = 16, 500, 40
"""Roundings allowed to SciPy's error functions, to its other special functions, and to its Bessel functions for each
unit of their order and argument. `benchmarks/scipy_accuracy.py` measures how much of each is used."""
_LEAST_OF_GAMMA = (1.4616321449683623, -0.12148629053585)
_NARROW = 1 / 64
"""Within this relative width, a special function is taken to turn at most once."""
_ABRUPT = 24.0
"""A cell is abrupt if, within it, one term of a sum changes by a factor of e to this power against another."""


def _widened(ends: Array, slack: Array) -> Array:
    """`slack` is overwritten. An end that has overflowed towards the other one comes back into range."""
    is_modest = slack.max(initial=0) < _MODEST_SLACK
    if not is_modest:
        np.minimum(slack, _MOST_SLACK, out=slack)
    slack += _TINY
    slack *= OUTWARDS
    slack += ends
    return slack if is_modest else np.maximum(np.minimum(slack, _CEILING, out=slack), _FLOOR, out=slack)


def _rounded(ends: Array, roundings: float | Array = 2, least: float | Array = None) -> Array:
    """The ends moved outwards by so many roundings of their size, or of their size plus `least`."""
    slack = np.abs(ends)
    if least is not None:
        slack += least
    slack *= (roundings + _OWN_ROUNDING) * ROUNDING
    return _widened(ends, slack)


def _pair(lower: Array, upper: Array) -> Array:
    ends = np.empty((*lower.shape[:-1], 2, lower.shape[-1]))
    ends[..., 0, :], ends[..., 1, :] = lower, upper
    return ends


def _low(ends: Array) -> Array:
    return ends[..., 0, :]


def _high(ends: Array) -> Array:
    return ends[..., 1, :]


def _hull(*values: Array) -> Array:
    lower = upper = values[0]
    for other in values[1:]:
        lower, upper = np.minimum(lower, other), np.maximum(upper, other)
    return _pair(lower, upper)


def _absolute(x: Array) -> Array:
    return _pair(np.maximum(np.maximum(_low(x), -_high(x)), 0), np.maximum(-_low(x), _high(x)))


def _not_negative(x: Array) -> Array:
    """For an argument that must not be negative. If all of it is, the upper end stays so, and gives NaN."""
    return np.maximum(x, np.array([[0], [-np.inf]]))


def _times(x: Array, y: Array) -> Array:
    straight, crossed = x * y, x * y[..., ::-1, :]
    return _hull(_low(straight), _high(straight), _low(crossed), _high(crossed))


def _positive_product(factors: Array) -> Array:
    ends = pairwise(np.multiply, np.maximum(factors, 0, out=factors))
    return _rounded(ends, factors.shape[1] - 1)


def _power(exponent: Rational) -> Operation:
    """A power is monotone on each side of 0. An odd negative one has no bounds across its pole."""
    raised, whole = arrays.power(exponent, DOUBLE), exponent.denominator == 1
    exactly = exponent.denominator <= 2 and abs(exponent.numerator) <= arrays.MOST_MULTIPLIED

    def operation(x: Array) -> Array:
        odd = whole and exponent.numerator % 2
        x = x if odd else _absolute(x) if whole else _not_negative(x)
        ends = raised(x)
        if exponent < 0:
            ends = ends[..., ::-1, :]
            if odd:
                ends = np.where(((_low(x) < 0) & (_high(x) >= 0))[..., None, :], np.inf * OUTWARDS, ends)
        roundings = 2 * abs(exponent.numerator) - 1 if exactly else 2 + np.abs(np.log(np.abs(ends) + _TINY))
        return _rounded(ends, roundings) if odd else np.maximum(_rounded(ends, roundings), 0)

    return operation


def _wave(call: Operation, period: float, crest: float, x: Array) -> Array:
    """The values at the ends, widened to 1 or -1 where a crest or a trough lies between. `crest` is in periods."""
    ends = call(x)
    turns = _rounded(x / period - crest, 4, 1)
    has_crest = np.floor(_high(turns)) >= _low(turns)
    has_trough = np.floor(_high(turns) - 0.5) >= _low(turns) - 0.5
    hull = _hull(_low(ends), _high(ends))
    ends = _pair(np.where(has_trough, -1, _low(hull)), np.where(has_crest, 1, _high(hull)))
    return np.where(np.isnan(ends), OUTWARDS, _rounded(ends, 2, None if period > 2 else 4))


def _tangent(x: Array) -> Array:
    ends = np.tan(x)
    has_pole = (_high(x) - _low(x) > 3) | (_high(ends) < _low(ends))
    return np.where(has_pole[..., None, :], np.inf * OUTWARDS, _rounded(ends))


def _choose(switch: Array, below: Array, at: Array, above: Array) -> Array:
    may = (_low(switch) < 0, (_low(switch) <= 0) & (_high(switch) >= 0), _high(switch) > 0)
    branches = [
        np.where(can[..., None, :], x, -np.inf * OUTWARDS) for can, x in zip(may, (below, at, above), strict=True)
    ]
    ends = _pair(np.minimum.reduce([_low(x) for x in branches]), np.maximum.reduce([_high(x) for x in branches]))
    return np.where(np.isnan(switch), np.nan, ends)


def _difference(left: Array, right: Array) -> Array:
    return left - right[..., ::-1, :]


def _log_add(left: Array, right: Array) -> Array:
    larger, gap = np.maximum(left, right), np.abs(left - right)
    extra = np.fmax(np.log1p(np.exp(-gap)), 0)
    return _widened(larger + extra, ((1 + _OWN_ROUNDING) * np.abs(larger) + extra * (5 + np.fmin(gap, 800))) * ROUNDING)


def _log_subtract(left: Array, right: Array) -> Array:
    other, gap = right[..., ::-1, :], _difference(left, right)
    ends, larger = arrays.log_subtract(left, other), np.maximum(left, other)
    ends = np.where(np.isnan(ends), larger, ends)
    hull = _hull(_low(ends), _high(ends))
    _low(hull)[(_low(gap) <= 0) & (_high(gap) >= 0)] = -np.inf
    nearest = np.fmin(np.abs(gap).min(axis=-2, keepdims=True), 800)
    return _widened(hull, 3 * ROUNDING * (np.abs(hull) + np.exp(-nearest) * (2 + nearest)))


def _may_hold_pole(x: Array) -> Array:
    return (_low(x) < 0) & (np.floor(_high(x)) >= _low(x))


def _log_gamma(call: Operation, x: Array) -> Array:
    ends = call(x)
    hull = _hull(_low(ends), _high(ends))
    place, least = _LEAST_OF_GAMMA
    _low(hull)[(_low(x) < place) & (_high(x) > place)] = least
    wild = _may_hold_pole(x) | ((_low(x) < 0) & (_high(x) - _low(x) > 1e-3))
    return np.where(wild[..., None, :], np.inf * OUTWARDS, _rounded(hull, 8, 1))


def _allowance(op: str, call: Operation, args: Sequence[Array]) -> tuple[Array, Array]:
    """(r, m) such that the library's error is at most r roundings of |value| + m."""
    name, is_log = op.removeprefix(LOG_OF), op.startswith(LOG_OF)
    least: Array = 1.0 if is_log else None
    if arrays.is_elementary(op):
        return 2, least
    if op == "erfc":
        # It is computed from exp(-x^2), and x^2 is rounded.
        return _ERF_ERROR + 2 * np.clip(_high(args[0]), 0, 30)[..., None, :] ** 2, least
    if name not in ("besseli", "besselj", "besselk"):
        return _ERF_ERROR if "erf" in op else _SPECIAL_ERROR, least
    order, x = (_high(_absolute(arg)) for arg in args)
    roundings = (4 * _SPECIAL_ERROR + _BESSEL_GROWTH * np.fmin(order + x, 1e15))[..., None, :]
    has_zeros = name == "besselj" or (name == "besseli" and (args[0] < 0).any())
    # Near a zero the error keeps the size of the waves, or of the terms that cancel.
    if not is_log:
        return roundings, (np.abs(call(order, x)) + np.abs(call(order + 1, x)))[..., None, :] if has_zeros else None
    if has_zeros:
        roundings = roundings * np.fmax(np.exp(call(order, x) - call(*map(_low, args))), 1)[..., None, :]
    return _SPECIAL_ERROR, roundings / _SPECIAL_ERROR


def _at_corners(batch: Batch, call: Operation, *args: Array) -> Array:
    """For a function that is monotone in each argument over the cell, apart from poles."""
    # A constant has two ends too, unless float64 holds it exactly.
    choices = [(_low(x),) if np.array_equal(_low(x), _high(x)) else (_low(x), _high(x)) for x in args]
    hull = _hull(*(call(*corner) for corner in itertools.product(*choices)))
    hull = _rounded(hull, *_allowance(batch.op, call, args))
    row = FUNCTIONS.get(batch.op.removeprefix(LOG_OF))
    for x in row.poles(*args) if row and row.poles else ():
        hull = np.where((_may_hold_pole(x) & (_low(x) < _high(x)))[..., None, :], np.inf * OUTWARDS, hull)
    if batch.op == "besselj":
        wide = np.maximum.reduce([_high(x) - _low(x) for x in args]) > 1e-3
        return np.where(wide[..., None, :], _hull(_low(hull), _high(hull), -1.0 + 0 * wide, 1.0 + 0 * wide), hull)
    return hull


def _around_turn(batch: Batch, call: Operation, *args: Array) -> Array:
    """As `_at_corners`, with room for the bend that the middle shows; and nothing where a cell is too wide for that."""
    hull = _at_corners(batch, call, *args)
    bend = np.abs(2 * call(*(x.mean(axis=-2) for x in args)) - call(*map(_low, args)) - call(*map(_high, args)))
    narrow = np.all([_high(x) - _low(x) <= _NARROW * np.maximum(_low(_absolute(x)), 1) for x in args], axis=0)
    return np.where(narrow[..., None, :], hull + bend[..., None, :] * OUTWARDS, np.nan)


_RULES: Mapping[str, Callable[..., Array]] = {
    "exp": lambda call, x: np.maximum(_rounded(call(x)), 0),
    "log": lambda call, x: _rounded(call(_not_negative(x))),
    "log_abs": lambda call, x: _rounded(np.log(_absolute(x))),
    "log_sinh": lambda call, x: _rounded(call(_absolute(x)), 3, 1),
    "log_step": lambda call, x: np.maximum(call(x), _FLOOR),
    "log_add": lambda call, left, right: _log_add(left, right),
    "log_subtract": lambda call, left, right: _log_subtract(left, right),
    "log_compare": lambda call, left, right: np.sign(_difference(left, right)),
    "log_gamma": _log_gamma,
    "gamma_sign": lambda call, x: np.where(_may_hold_pole(x)[..., None, :], OUTWARDS, call(x)),
    "abs": lambda call, x: _absolute(x),
    "sign": lambda call, x: call(x),
    "floor": lambda call, x: call(x),
    "cosh": lambda call, x: _rounded(call(_absolute(x))),
    "sinh": lambda call, x: _rounded(call(x)),
    "sin": lambda call, x: _wave(call, math.tau, 0.25, x),
    "cos": lambda call, x: _wave(call, math.tau, 0, x),
    "cospi": lambda call, x: _wave(call, 2, 0, x),
    "tan": lambda call, x: _tangent(x),
    "choose": lambda call, *args: _choose(*args),
}


def _sum(batch: Batch) -> Operation:
    """Pairwise summation of n terms is wrong by at most log2(n) roundings of the sum of their sizes."""
    weights = arrays.weights_of(batch, DOUBLE)
    # A negative weight takes the ends in the other order.
    places = 2 * batch.args[..., None] + (np.arange(2) ^ (weights < 0))
    roundings = np.where(np.abs(weights) == 1, 0, 2) + max(1, math.ceil(math.log2(batch.args.shape[1]))) + _OWN_ROUNDING
    scales, errors, is_scaled = weights[..., None], roundings[..., 0] * ROUNDING, (weights != 1).any()

    def operation(rows: Array) -> Array:
        parts = rows.reshape(-1, rows.shape[-1])[places]
        if is_scaled:
            parts *= scales
        ends = pairwise(np.add, parts)
        return _widened(ends, np.einsum("ijkl,ij->ikl", np.abs(parts), errors))

    return operation


def _operation(batch: Batch, deadline: Deadline, is_coarse: bool) -> Operation:
    if batch.op == "sum":
        return _sum(batch)
    if batch.op == "product" and batch.is_positive:
        return lambda rows: _positive_product(rows[batch.args])
    if batch.op == "product":
        return lambda rows: _rounded(pairwise(_times, rows[batch.args]), batch.args.shape[1] - 1)
    if batch.op == "power":
        rule = _power(batch.exponent)
    else:
        row = FUNCTIONS.get(batch.op.removeprefix(LOG_OF))
        is_monotone = row is not None and (row.name == "erfc" or (row.monotone and row.name == batch.op))
        general = partial(_around_turn if is_coarse and not is_monotone else _at_corners, batch)
        rule = partial(_RULES.get(batch.op, general), arrays.function(batch.op, deadline))
    columns = list(batch.args.T)
    return lambda rows: rule(*[rows[column] for column in columns])


_TRANSITIONS = frozenset({"exp", "tanh", "erf", "erfc", LOG_OF + "erfc", "atan"})
_JOINS = frozenset({"log_add", "log_subtract"})


def _finite_changes(plan: Schedule) -> Callable[[Batch, Array], Array]:
    """For each row of a batch, the widths of its arguments' summands added up, without those that are infinite."""

    @cache
    def summands(start: int) -> tuple[Array, Array, Array]:
        sums = {
            row: list(zip(args, weights, strict=True))
            for batch in plan.batches
            if batch.op == "sum"
            for row, (args, weights) in enumerate(zip(batch.args, batch.weights, strict=True), batch.rows.start)
        }
        lines = next(batch.args for batch in plan.batches if batch.rows.start == start).tolist()
        parts = [[part for arg in line for part in sums.get(arg, [(arg, 1)])] for line in lines]
        places, weights = zip(*itertools.chain(*parts), strict=True)
        sizes = np.array([[min(abs(weight), _HUGE)] for weight in weights], dtype=float)
        return np.array(places), sizes, np.cumsum([0, *map(len, parts[:-1])])

    def changes(batch: Batch, rows: Array) -> Array:
        places, sizes, starts = summands(batch.rows.start)
        widths = _high(rows)[places] - _low(rows)[places]
        return np.add.reduceat(np.where(widths < _INFINITE, widths * sizes, 0), starts)

    return changes


def _is_abrupt(batch: Batch, rows: Array, depth: float, changes: Callable[[Batch, Array], Array]) -> Array:
    """For each cell, whether something that matters to `depth` e-folds could hide between its corners.

    That is a switch or a floor that jumps; a logarithm or a negative power whose argument spans many orders of size; or
    a step, an exponential or a sum of two exponentials whose argument sweeps more than `_ABRUPT` within `depth` of 0.
    """
    x = rows[batch.args[:, 0]]
    if batch.op == "choose":
        return ((_low(x) <= 0) & (_high(x) >= 0)).any(axis=0)
    if batch.op == "floor":
        return (np.floor(_low(x)) != np.floor(_high(x))).any(axis=0)
    if batch.op in _JOINS:
        x, joined = _difference(x, rows[batch.args[:, 1]]), rows[batch.rows]
        is_finite = (np.abs(x) < _INFINITE) & (joined > -_INFINITE)
        # An infinite end is the zero of a polynomial. It hides nothing unless the other end is large, or another
        # factor of the same term is steep.
        is_open = ~is_finite.all(axis=-2) & (_low(x) < depth) & (_high(x) > -depth) & (_high(joined) > -_INFINITE)
        if (cells := np.flatnonzero(is_open.any(axis=0))).size:
            is_finite[..., cells] |= (is_open[:, cells] & (changes(batch, rows[..., cells]) > _ABRUPT))[:, None]
        x = np.where(is_finite, x, OUTWARDS * _ABRUPT / 2)
    elif batch.op not in _TRANSITIONS:
        ratio = math.exp(_ABRUPT / max(3, -batch.exponent))
        return ((_low(x) > 1 / _ORDINARY) & (_low(x) < _ORDINARY) & (_high(x) > _low(x) * ratio)).any(axis=0)
    return ((_high(x) - _low(x) > _ABRUPT) & (_low(x) < depth) & (_high(x) > -depth)).any(axis=0)


def _can_turn(batch: Batch) -> bool:
    is_even_power = batch.op == "power" and batch.exponent % 2 == 0
    return is_even_power or batch.op == "abs" or batch.op in _JOINS | _TRANSITIONS - {"exp"}


def _turning_argument(batch: Batch, rows: Array) -> Array:
    """What is 0 at the bottom of a square or in the middle of a step."""
    x = rows[batch.args[:, 0]]
    return _difference(x, rows[batch.args[:, 1]]) if batch.op in _JOINS else x


def _may_turn(batch: Batch, rows: Array) -> Array:
    x = _turning_argument(batch, rows)
    return ((_low(x) < 0) & (_high(x) > 0) & (_high(x) - _low(x) < _INFINITE)).any(axis=0)


def _repeats_a_variable(plan: Schedule, batches: Sequence[Batch]) -> bool:
    """Whether an argument of these has a variable twice. Only then can its interval be wider than its range."""
    uses = np.zeros((plan.height, plan.dimension))
    uses[: plan.dimension] = np.eye(plan.dimension)
    for batch in plan.batches if batches else ():
        uses[batch.rows] = uses[batch.args].sum(axis=1)
    return any(uses[batch.rows].max() > 1 for batch in batches)


class IntervalProgram:
    def __init__(self, plan: Schedule, deadline: Deadline, is_coarse: bool = False) -> None:
        self.plan, self.deadline = plan, deadline
        with np.errstate(all="ignore"):
            middles = DOUBLE.of_balls(plan.constants)[:, None, None] * np.ones((2, 1))
            inexact = np.array([not ball == float(ball) for ball in plan.constants]).reshape(-1, 1, 1)  # noqa: SIM201
            self.constants = np.where(inexact, _rounded(middles, 1), middles)
            self.operations = [_operation(batch, deadline, is_coarse) for batch in plan.batches]
        watched = _TRANSITIONS | _JOINS | {"log_abs", "log", "choose", "floor"}
        self.watched = [batch for batch in plan.batches if batch.op in watched or batch.exponent < 0]
        self.turning = list(filter(_can_turn, plan.batches))
        self.changes = _finite_changes(plan)

    @cached_property
    def _overestimates_turns(self) -> bool:
        return _repeats_a_variable(self.plan, self.turning)

    def run(self, boxes: Array, depth: float | None = None, places: Array = None) -> tuple[Array, Array]:
        """The intervals of the outputs from those of the variables, or of their ticks.

        With a `depth` and without `places`, also a row that marks the abrupt boxes, and one for those where a
        part of the formula turns.
        """
        plan, count = self.plan, boxes.shape[-1] if places is None else len(places[0])
        result, marks = np.empty((len(plan.outputs), 2, count)), np.zeros((2, count), dtype=bool)
        with np.errstate(all="ignore"):
            for chunk, rows in plan.chunks(self.operations, self.constants, boxes, places, self.deadline):
                result[..., chunk] = rows[list(plan.outputs)]
                for batch in self.watched if depth is not None else ():
                    marks[0, chunk] |= _is_abrupt(batch, rows, depth or 0.0, self.changes)
                for batch in self.turning if depth is not None else ():
                    marks[1, chunk] |= _may_turn(batch, rows)
            if marks[1].any() and self._overestimates_turns:
                marks[1, marks[1]] = self._turns_between_corners(boxes[..., marks[1]])
        return result, marks

    def _turns_between_corners(self, boxes: Array) -> Array:
        """For each box, whether a turning argument is surely positive at one corner and surely negative at another."""
        dimension, _, count = boxes.shape
        ends = np.indices((2,) * dimension).reshape(dimension, -1)
        # The corners of one box are neighbours.
        corners = np.stack([row[end].T.ravel() for row, end in zip(boxes, ends, strict=True)])
        points, signs = np.stack([corners, corners], axis=1), []
        for _, rows in self.plan.chunks(self.operations, self.constants, points, None, self.deadline):
            x = np.concatenate([_turning_argument(batch, rows) for batch in self.turning])
            signs.append(np.stack([_low(x) > 0, _high(x) < 0]))
        is_seen = np.concatenate(signs, axis=-1).reshape(2, -1, count, 2**dimension).any(axis=-1)
        return is_seen.all(axis=0).any(axis=0)
