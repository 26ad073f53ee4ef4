"""Running a schedule on float64 intervals.

Around a point, the width of the result bounds its rounding error. Over a cell, it bounds the kernel between samples. An
array of intervals has the shape (..., 2, points), with the lower ends first. NaN means that nothing is known. NumPy
cannot round in a chosen direction, so each operation moves its ends outwards by a bound on its error, which is counted
in *roundings*: units of 2^-53 of the value.

Special functions without a rule of their own are taken to be monotone within a cell, which suits the cells between
neighbouring samples. Cells of any width need `is_coarse`.

The intervals of the inner terms also show where samples at a cell's corners could miss something. A cell is *abrupt* if
a part of the formula jumps or changes by many orders of size in it. A part *turns* in a cell if it passes the bottom of
a square or the middle of a step there.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple, TypeAlias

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
"""The most relative error of one rounding in float64."""
OUTWARDS = np.array([[-1.0], [1.0]])
"""The direction in which each end moves as an interval widens. Times infinity, it is the whole line."""
_OWN_ROUNDING = 1
"""Moving an end outwards rounds too. Without this, 1 + 1e-20 would have the upper end 1."""
_HUGE, _TINY = 1e300, 1e-300
"""Near overflow and underflow. Every end moves by at least `_TINY`, which covers what underflow loses."""
_ORDINARY = 1e200
"""An end beyond this, or below its reciprocal, is taken to stand for infinity or 0."""
_INFINITE = 1e100
"""So is a logarithm or a width beyond this."""
_MODEST_SLACK, _MOST_SLACK = 1e280, 1e290
"""A slack below the first shows that no end has overflowed. Otherwise it is capped, lest inf - inf give NaN."""
_FLOOR, _CEILING = np.array([[-np.inf], [-_HUGE]]), np.array([[_HUGE], [np.inf]])
"""The least and the greatest value of each end: a lower end is never +inf, nor an upper one -inf."""
_VANISHING_GAP = 800
"""exp(-gap) is 0 in float64 from here on."""
_SHORT_CELL = 1e-3
"""Only over so short a cell are Bessel's J, and log |Gamma| left of 0, taken to be monotone."""
_ERF_ERROR, _SPECIAL_ERROR, _BESSEL_GROWTH = 16, 500, 40
"""Roundings allowed to SciPy's error functions, to its other special functions, and to its Bessel functions for each
unit of their order and argument. `benchmarks/scipy_accuracy.py` measures how much of each is used."""
_LEAST_OF_GAMMA = (1.4616321449683623, -0.12148629053585)
"""Where log Gamma has its minimum on the positive axis, and a lower bound of that minimum."""
_NARROW = 1 / 64
"""Within this relative width, a special function is taken to turn at most once."""
_ABRUPT = 24.0
"""A cell is abrupt if, within it, one term of a sum changes by a factor of e to this power against another."""


def _widened(ends: Array, slack: Array) -> Array:
    """The ends moved outwards by `slack`, which is overwritten.

    An end that has overflowed towards the other one comes back into range.
    """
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
    """The intervals from the least to the greatest of the values, each of which has the shape (..., points)."""
    lower = upper = values[0]
    for other in values[1:]:
        lower, upper = np.minimum(lower, other), np.maximum(upper, other)
    return _pair(lower, upper)


def _absolute(x: Array) -> Array:
    return _pair(np.maximum(np.maximum(_low(x), -_high(x)), 0), np.maximum(-_low(x), _high(x)))


def _not_negative(x: Array) -> Array:
    """The intervals with their lower ends raised to 0, for the argument of a root or a logarithm.

    If all of one is negative, its upper end stays so, and gives NaN.
    """
    return np.maximum(x, np.array([[0], [-np.inf]]))


def _times(x: Array, y: Array) -> Array:
    straight, crossed = x * y, x * y[..., ::-1, :]
    return _hull(_low(straight), _high(straight), _low(crossed), _high(crossed))


def _positive_product(factors: Array) -> Array:
    ends = pairwise(np.multiply, np.maximum(factors, 0, out=factors))
    return _rounded(ends, factors.shape[1] - 1)


def _power(exponent: Rational) -> Operation:
    """The rule for x^exponent, which is monotone on each side of 0. An odd negative power has a pole there."""
    raised, is_whole = arrays.power(exponent, DOUBLE), exponent.denominator == 1
    is_odd = is_whole and exponent.numerator % 2 == 1
    is_multiplied = exponent.denominator <= 2 and abs(exponent.numerator) <= arrays.MOST_MULTIPLIED

    def operation(x: Array) -> Array:
        if not is_odd:
            x = _absolute(x) if is_whole else _not_negative(x)
        ends = raised(x)
        if exponent < 0:
            ends = ends[..., ::-1, :]
            if is_odd:
                has_pole = (_low(x) < 0) & (_high(x) >= 0)
                ends = np.where(has_pole[..., None, :], np.inf * OUTWARDS, ends)
        # `np.power` gets a rounded exponent, which costs |log result| roundings.
        roundings = 2 * abs(exponent.numerator) - 1 if is_multiplied else 2 + np.abs(np.log(np.abs(ends) + _TINY))
        return _rounded(ends, roundings) if is_odd else np.maximum(_rounded(ends, roundings), 0)

    return operation


def _wave(call: Operation, period: float, crest: float, x: Array) -> Array:
    """The rule for a sine or a cosine: its values at the ends, widened to 1 or -1 where a crest or trough lies between.

    `crest` is the place of a maximum, in periods.
    """
    ends = call(x)
    periods = _rounded(x / period - crest, 4, 1)
    has_crest = np.floor(_high(periods)) >= _low(periods)
    has_trough = np.floor(_high(periods) - 0.5) >= _low(periods) - 0.5
    hull = _hull(_low(ends), _high(ends))
    ends = _pair(np.where(has_trough, -1, _low(hull)), np.where(has_crest, 1, _high(hull)))
    # `cospi`, whose period is 2, rounds pi x first, and so has an absolute error even at its zeros.
    return np.where(np.isnan(ends), OUTWARDS, _rounded(ends, 2, None if period > 2 else 4))


def _tangent(x: Array) -> Array:
    """The tangent rises between its poles. So a cell shorter than pi holds one just if its ends come out reversed."""
    ends = np.tan(x)
    has_pole = (_high(x) - _low(x) > 3) | (_high(ends) < _low(ends))
    return np.where(has_pole[..., None, :], np.inf * OUTWARDS, _rounded(ends))


def _choose(switch: Array, below: Array, at: Array, above: Array) -> Array:
    """The hull of the branches that the switch's interval allows. Each other branch counts as the empty interval."""
    are_possible = (_low(switch) < 0, (_low(switch) <= 0) & (_high(switch) >= 0), _high(switch) > 0)
    branches = [
        np.where(is_possible[..., None, :], branch, -np.inf * OUTWARDS)
        for is_possible, branch in zip(are_possible, (below, at, above), strict=True)
    ]
    ends = _pair(np.minimum.reduce([_low(x) for x in branches]), np.maximum.reduce([_high(x) for x in branches]))
    return np.where(np.isnan(switch), np.nan, ends)


def _difference(left: Array, right: Array) -> Array:
    return left - right[..., ::-1, :]


def _log_add(left: Array, right: Array) -> Array:
    """log(e^a + e^b) = max(a, b) + log(1 + e^-|a - b|), which rises with both a and b."""
    larger, gap = np.maximum(left, right), np.abs(left - right)
    extra = np.fmax(np.log1p(np.exp(-gap)), 0)
    # The gap's own rounding changes `extra` by up to `gap` roundings.
    error = (1 + _OWN_ROUNDING) * np.abs(larger) + extra * (5 + np.fmin(gap, _VANISHING_GAP))
    return _widened(larger + extra, error * ROUNDING)


def _log_subtract(left: Array, right: Array) -> Array:
    """log |e^a - e^b|. Its extremes pair each end of a with the other end of b; it is -inf where they can be equal."""
    opposite, gap = right[..., ::-1, :], _difference(left, right)
    ends, larger = arrays.log_subtract(left, opposite), np.maximum(left, opposite)
    ends = np.where(np.isnan(ends), larger, ends)
    hull = _hull(_low(ends), _high(ends))
    _low(hull)[(_low(gap) <= 0) & (_high(gap) >= 0)] = -np.inf
    least_gap = np.fmin(np.abs(gap).min(axis=-2, keepdims=True), _VANISHING_GAP)
    return _widened(hull, 3 * ROUNDING * (np.abs(hull) + np.exp(-least_gap) * (2 + least_gap)))


def _may_hold_pole(x: Array) -> Array:
    """Whether the interval reaches below 0 and holds a whole number, as one with a pole of Gamma inside does."""
    return (_low(x) < 0) & (np.floor(_high(x)) >= _low(x))


def _log_gamma(call: Operation, x: Array) -> Array:
    """log |Gamma| has one minimum right of 0. Left of 0 it gets bounds only over short cells without a pole."""
    ends = call(x)
    hull = _hull(_low(ends), _high(ends))
    place, least = _LEAST_OF_GAMMA
    _low(hull)[(_low(x) < place) & (_high(x) > place)] = least
    is_unbounded = _may_hold_pole(x) | ((_low(x) < 0) & (_high(x) - _low(x) > _SHORT_CELL))
    return np.where(is_unbounded[..., None, :], np.inf * OUTWARDS, _rounded(hull, 8, 1))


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
    """The hull of the values at the corners, for a function that is monotone in each argument apart from poles."""
    # A constant has two ends too, unless float64 holds it exactly.
    choices = [(_low(x),) if np.array_equal(_low(x), _high(x)) else (_low(x), _high(x)) for x in args]
    hull = _hull(*(call(*corner) for corner in itertools.product(*choices)))
    hull = _rounded(hull, *_allowance(batch.op, call, args))
    row = FUNCTIONS.get(batch.op.removeprefix(LOG_OF))
    for x in row.poles(*args) if row and row.poles else ():
        hull = np.where((_may_hold_pole(x) & (_low(x) < _high(x)))[..., None, :], np.inf * OUTWARDS, hull)
    if batch.op == "besselj":
        wide = np.maximum.reduce([_high(x) - _low(x) for x in args]) > _SHORT_CELL
        with_waves = _hull(_low(hull), _high(hull), -1.0, 1.0)
        return np.where(wide[..., None, :], with_waves, hull)
    return hull


def _around_turn(batch: Batch, call: Operation, *args: Array) -> Array:
    """As `_at_corners`, for a function that may have an extremum inside the cell.

    The second difference through the middle gives room for that. A cell that is too wide for one extremum gets NaN.
    """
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
"""Each takes the operation's float64 function, and the intervals of its arguments."""


def _sum(batch: Batch) -> Operation:
    """The rule for weighted sums. Pairwise summation of n terms is wrong by at most log2(n) roundings of each."""
    weights = arrays.weights_of(batch, DOUBLE)
    # (sums, summands, 2), with row r's ends numbered 2 r and 2 r + 1. A negative weight takes them in the other order.
    end_rows = 2 * batch.args[..., None] + (np.arange(2) ^ (weights < 0))
    additions = max(1, math.ceil(math.log2(batch.args.shape[1])))
    roundings = np.where(np.abs(weights) == 1, 0, 2) + additions + _OWN_ROUNDING
    scales, relative_errors, is_scaled = weights[..., None], roundings[..., 0] * ROUNDING, (weights != 1).any()

    def operation(rows: Array) -> Array:
        parts = rows.reshape(-1, rows.shape[-1])[end_rows]  # (sums, summands, 2, points)
        if is_scaled:
            parts *= scales
        ends = pairwise(np.add, parts)
        return _widened(ends, np.einsum("ijkl,ij->ikl", np.abs(parts), relative_errors))

    return operation


def _operation(batch: Batch, deadline: Deadline, is_coarse: bool) -> Operation:
    """The function that computes the batch's intervals from those of all the rows."""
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
"""The functions that pass from one kind of behaviour to another as their argument passes 0."""
_JOINS = frozenset({"log_add", "log_subtract"})
"""The sums of two exponentials. They pass from one term to the other as their arguments' difference passes 0."""


def _finite_changes(plan: Schedule) -> Callable[[Batch, Array], Array]:
    """A function that tells how much the arguments of each term in a batch change over each cell.

    It adds up the widths of the arguments' summands, and leaves out those that are infinite.
    """

    @cache
    def summands(start: int) -> tuple[Array, Array, Array]:
        """For the batch whose rows begin at `start`: its summands' rows, their |weights|, and each term's first one."""
        sums = {
            row: list(zip(args, weights, strict=True))
            for batch in plan.batches
            if batch.op == "sum"
            for row, (args, weights) in enumerate(zip(batch.args, batch.weights, strict=True), batch.rows.start)
        }
        lines = next(batch.args for batch in plan.batches if batch.rows.start == start).tolist()
        parts = [[part for arg in line for part in sums.get(arg, [(arg, 1)])] for line in lines]
        summand_rows, weights = zip(*itertools.chain(*parts), strict=True)
        sizes = np.array([[min(abs(weight), _HUGE)] for weight in weights], dtype=float)
        return np.array(summand_rows), sizes, np.cumsum([0, *map(len, parts[:-1])])

    def changes(batch: Batch, rows: Array) -> Array:
        summand_rows, sizes, starts = summands(batch.rows.start)
        widths = _high(rows)[summand_rows] - _low(rows)[summand_rows]
        return np.add.reduceat(np.where(widths < _INFINITE, widths * sizes, 0), starts)

    return changes


def _is_abrupt(batch: Batch, rows: Array, depth: float, changes: Callable[[Batch, Array], Array]) -> Array:
    """For each cell, whether something that matters to `depth` e-folds could hide between its corners.

    That is a switch or a floor that jumps; a logarithm or a negative power whose argument spans many orders of size; or
    a step, an exponential or a sum of two exponentials whose argument sweeps more than `_ABRUPT` within `depth` of 0.
    """
    x = rows[batch.args[:, 0]]  # (terms, 2, cells)
    if batch.op == "choose":
        return ((_low(x) <= 0) & (_high(x) >= 0)).any(axis=0)
    if batch.op == "floor":
        return (np.floor(_low(x)) != np.floor(_high(x))).any(axis=0)
    if batch.op in _JOINS:
        x = _gap_of_join(batch, rows, x, depth, changes)
    elif batch.op not in _TRANSITIONS:
        ratio = math.exp(_ABRUPT / max(3, -batch.exponent))
        return ((_low(x) > 1 / _ORDINARY) & (_low(x) < _ORDINARY) & (_high(x) > _low(x) * ratio)).any(axis=0)
    return ((_high(x) - _low(x) > _ABRUPT) & (_low(x) < depth) & (_high(x) > -depth)).any(axis=0)


def _gap_of_join(
    batch: Batch, rows: Array, first: Array, depth: float, changes: Callable[[Batch, Array], Array]
) -> Array:
    """The intervals of a - b in log(e^a + e^b), where a is `first`, with harmless infinite ends made small.

    An infinite end is the zero of a polynomial. It hides nothing unless the other end is large, or another factor of
    the same term is steep.
    """
    gap, joined = _difference(first, rows[batch.args[:, 1]]), rows[batch.rows]
    is_kept = (np.abs(gap) < _INFINITE) & (joined > -_INFINITE)
    is_open = ~is_kept.all(axis=-2) & (_low(gap) < depth) & (_high(gap) > -depth) & (_high(joined) > -_INFINITE)
    if (cells := np.flatnonzero(is_open.any(axis=0))).size:
        is_steep = changes(batch, rows[..., cells]) > _ABRUPT
        is_kept[..., cells] |= (is_open[:, cells] & is_steep)[:, None]
    return np.where(is_kept, gap, OUTWARDS * _ABRUPT / 2)


def _can_turn(batch: Batch) -> bool:
    is_even_power = batch.op == "power" and batch.exponent % 2 == 0
    return is_even_power or batch.op == "abs" or batch.op in _JOINS | (_TRANSITIONS - {"exp"})


def _turning_argument(batch: Batch, rows: Array) -> Array:
    """What is 0 at the bottom of a square or in the middle of a step."""
    x = rows[batch.args[:, 0]]
    return _difference(x, rows[batch.args[:, 1]]) if batch.op in _JOINS else x


def _may_turn(batch: Batch, rows: Array) -> Array:
    """For each cell, whether the interval of one of the batch's turning arguments has 0 inside."""
    x = _turning_argument(batch, rows)
    return ((_low(x) < 0) & (_high(x) > 0) & (_high(x) - _low(x) < _INFINITE)).any(axis=0)


def _repeats_a_variable(plan: Schedule, batches: Sequence[Batch]) -> bool:
    """Whether an argument of these has a variable twice. Only then can its interval be wider than its range."""
    uses = np.zeros((plan.height, plan.dimension))
    uses[: plan.dimension] = np.eye(plan.dimension)
    for batch in plan.batches if batches else ():
        uses[batch.rows] = uses[batch.args].sum(axis=1)
    return any(uses[batch.rows].max() > 1 for batch in batches)


class OutputIntervals(NamedTuple):
    ends: Array
    """Shape (outputs, 2, boxes)."""
    marks: Array
    """Shape (2, boxes): whether each box is abrupt, and whether a part of the formula turns in it."""


class IntervalProgram:
    """A schedule made ready to run on intervals."""

    def __init__(self, plan: Schedule, deadline: Deadline, is_coarse: bool = False) -> None:
        self.plan, self.deadline = plan, deadline
        with np.errstate(all="ignore"):
            middles = DOUBLE.of_balls(plan.constants)[:, None, None] * np.ones((2, 1))
            inexact = np.array([not ball == float(ball) for ball in plan.constants]).reshape(-1, 1, 1)  # noqa: SIM201
            self.constants = np.where(inexact, _rounded(middles, 1), middles)
            self.operations = [_operation(batch, deadline, is_coarse) for batch in plan.batches]
        watched = _TRANSITIONS | _JOINS | {"log_abs", "log", "choose", "floor"}
        self.may_be_abrupt = [batch for batch in plan.batches if batch.op in watched or batch.exponent < 0]
        self.turning = list(filter(_can_turn, plan.batches))
        self.changes = _finite_changes(plan)

    @cached_property
    def _overestimates_turns(self) -> bool:
        return _repeats_a_variable(self.plan, self.turning)

    def run(self, boxes: Array, depth: float | None = None, places: Array = None) -> OutputIntervals:
        """The intervals of the outputs over boxes of the shape (variables, 2, boxes), or with `places` over ticks.

        The marks are only set with a `depth`, which does not go with `places`.
        """
        plan, count = self.plan, boxes.shape[-1] if places is None else len(places[0])
        ends, marks = np.empty((len(plan.outputs), 2, count)), np.zeros((2, count), dtype=bool)
        with np.errstate(all="ignore"):
            for chunk, rows in plan.chunks(self.operations, self.constants, boxes, places, self.deadline):
                ends[..., chunk] = rows[list(plan.outputs)]
                if depth is None:
                    continue
                for batch in self.may_be_abrupt:
                    marks[0, chunk] |= _is_abrupt(batch, rows, depth, self.changes)
                for batch in self.turning:
                    marks[1, chunk] |= _may_turn(batch, rows)
            turns = marks[1]
            if turns.any() and self._overestimates_turns:
                marks[1, turns] = self._turns_between_corners(boxes[..., turns])
        return OutputIntervals(ends, marks)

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
        # (sign, turning argument, box)
        is_seen = np.concatenate(signs, axis=-1).reshape(2, -1, count, 2**dimension).any(axis=-1)
        return is_seen.all(axis=0).any(axis=0)
