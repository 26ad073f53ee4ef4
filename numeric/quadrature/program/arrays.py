"""Running a schedule on NumPy arrays of any floating-point format."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program import balls, taylor
from eqcheck.numeric.quadrature.program.formats import DOUBLE, Format
from eqcheck.numeric.quadrature.program.schedule import Array, Batch, Operation, Schedule, pairwise
from eqcheck.numeric.quadrature.program.terms import Rational
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.functions import FUNCTIONS

_TRUSTED_IN_SCIPY = frozenset({"gamma", "erf", "erfc", "erfinv", "besseli", "besselk", "besselj"})
"""SciPy's other functions lose every digit for some arguments, so balls stand in for them."""
_BALL_BITS = (64, 128, 512, 2048)
_FLOAT_BITS = 50
"""Where balls stand in for float64, those precisions are tried in turn until so many bits are right."""
_MOST_REMEMBERED = 100_000
"""Values of one function. Beyond that, its cache is emptied."""
_LARGEST_SAFE_LOG = 650
"""Nearer to overflow or underflow, SciPy's functions lose digits."""
MOST_MULTIPLIED = 16
"""Whole and half powers up to this are taken by multiplication."""


def _log_abs(values: Array) -> Array:
    return np.log(np.abs(values))


def log_subtract(left: Array, right: Array) -> Array:
    """log |e^left - e^right|, by whichever of expm1 and log1p is accurate at that gap."""
    gap = np.abs(left - right)
    return np.maximum(left, right) + np.where(gap < 1, np.log(-np.expm1(-gap)), np.log1p(-np.exp(-gap)))


def _log_add(left: Array, right: Array) -> Array:
    """log(e^left + e^right). Twice as quick as `np.logaddexp`, which takes one value at a time."""
    return np.maximum(left, right) + np.fmax(np.log1p(np.exp(-np.abs(left - right))), 0)


def _log_erfc(values: Array) -> Array:
    from scipy.special import log_ndtr

    return log_ndtr(-math.sqrt(2) * values) + math.log(2)


def _log_gamma(values: Array) -> Array:
    from scipy.special import gammaln

    return gammaln(values)


_ANY_FORMAT: Mapping[str, Callable[..., Array]] = {
    "choose": lambda switch, below, at, above: np.where(switch > 0, above, np.where(switch < 0, below, at)),
    "log_abs": _log_abs,
}
_FLOAT64: Mapping[str, Callable[..., Array]] = {
    "cospi": lambda values: np.cos(np.pi * np.fmod(values, 2)),
    "log_add": _log_add,
    "log_subtract": log_subtract,
    "log_compare": lambda left, right: np.sign(left - right),
    "log_step": lambda values: np.where(values > 0, 0.0, -np.inf),
    "log_sinh": lambda values: np.abs(values) + np.log(-np.expm1(-2 * np.abs(values)) / 2),
    "log_gamma": _log_gamma,
    "gamma_sign": lambda values: np.where((values < 0) & (np.floor(values) % 2 == 1), -1.0, 1.0),
    balls.LOG_OF + "erfc": _log_erfc,
}


def is_elementary(op: str) -> bool:
    """Whether NumPy has it in every format."""
    if op in FUNCTIONS:
        return (FUNCTIONS[op].array or "").startswith("numpy.")
    return op in _ANY_FORMAT or op in ("sum", "product", "power")


def needs_balls(op: str) -> bool:
    """Whether even its float64 values come from python-flint."""
    return not (is_elementary(op) or op in _FLOAT64 or op.removeprefix(balls.LOG_OF) in _TRUSTED_IN_SCIPY)


def _through_balls(op: str, known: dict[tuple[float, ...], float], deadline: Deadline, *args: Array) -> Array:
    """The operation on float64 arrays, one point at a time in balls; NaN where no precision gives enough bits.

    Tails repeat their arguments, and so do the ends of neighbouring cells, so values are remembered in `known`.
    """
    ball = balls.function(op)

    def value(point: tuple[float, ...]) -> float:
        """The value at the first precision that gives it enough bits."""
        for bits in _BALL_BITS if all(map(math.isfinite, point)) else ():
            with ball_precision(bits):
                deadline.check(10 + balls.cost_of(op, len(point)))
                result = ball(*map(arb, point))
            if result.rel_accuracy_bits() >= _FLOAT_BITS:
                return float(result)
            # A logarithm needs only a small absolute error.
            if op.startswith(balls.LOG_OF) and result.rad() < 2.0**-_FLOAT_BITS:
                return float(result)
        return math.nan

    if len(known) > _MOST_REMEMBERED:
        known.clear()
    points = zip(*(arg.ravel().tolist() for arg in args), strict=True)
    values = [known[point] if point in known else known.setdefault(point, value(point)) for point in points]
    return np.array(values, dtype=float).reshape(args[0].shape)


@cache
def _from_library(name: str) -> Callable[..., Array]:
    module, _, attribute = (FUNCTIONS[name].array or "").rpartition(".")
    ufunc: Callable[..., Array] = getattr(importlib.import_module(module), attribute)
    return ufunc


def function(op: str, deadline: Deadline) -> Callable[..., Array]:
    """The operation as a function of float64 arrays, and of finer ones too if it `is_elementary`."""
    if direct := _ANY_FORMAT.get(op) or _FLOAT64.get(op):
        return direct
    name = op.removeprefix(balls.LOG_OF)
    through_balls = partial(_through_balls, op, {}, deadline)
    if needs_balls(op):
        return through_balls
    if name == op:
        return _from_library(name)

    def logarithm(*args: Array) -> Array:
        values = _log_abs(_from_library(name)(*args))
        is_near_overflow = ~(np.abs(values) < _LARGEST_SAFE_LOG)
        values[is_near_overflow] = through_balls(*(arg[is_near_overflow] for arg in args))
        return values

    return logarithm


def whole_power(base: Array, count: int) -> Array:
    """base^count for count >= 1, by repeated squaring."""
    if count == 1:
        return base
    half = whole_power(base, count // 2)
    return half * half * base if count % 2 else half * half


def rationals(values: list[Rational], form: Format) -> Array:
    with ball_precision(balls.CONSTANT_BITS):
        return form.of_balls([arb(to_fmpq(value)) for value in values])


def weights_of(batch: Batch, form: Format) -> Array:
    """A batch of sums' weights in the format, with the shape (sums, summands, 1)."""
    flat = [weight for row in batch.weights for weight in row]
    fit_floats = form is DOUBLE and all(abs(w.numerator.bit_length() - w.denominator.bit_length()) < 999 for w in flat)
    return (np.array(flat, dtype=float) if fit_floats else rationals(flat, form)).reshape(*batch.args.shape, 1)


def power(exponent: Rational, form: Format) -> Callable[[Array], Array]:
    """The function x -> x^exponent on arrays of the format."""
    count = abs(exponent.numerator)
    if exponent.denominator > 2 or count > MOST_MULTIPLIED:
        rounded = rationals([exponent], form)
        return lambda base: np.power(base, rounded)

    def raised(base: Array) -> Array:
        result = whole_power(np.sqrt(base) if exponent.denominator == 2 else base, count)
        return result if exponent > 0 else np.reciprocal(result)

    return raised


def _operation(batch: Batch, form: Format, deadline: Deadline) -> Operation:
    """The function that computes the batch's rows from all the rows."""
    if batch.op == "sum":
        return _sum(batch, form)
    if batch.op == "product":
        return lambda rows: pairwise(np.multiply, rows[batch.args])
    if batch.op == "power":
        call = power(batch.exponent, form)
    elif form is not DOUBLE and batch.op in taylor.FUNCTIONS:
        call = partial(taylor.FUNCTIONS[batch.op], form, deadline)
    else:
        call = function(batch.op, deadline)
    columns = list(batch.args.T)
    return lambda rows: call(*[rows[column] for column in columns])


def _sum(batch: Batch, form: Format) -> Operation:
    """Weighted sums. In a slow format it pays to skip the weights that are 1."""
    is_scaled = np.array([[weight != 1 for weight in row] for row in batch.weights])
    if not is_scaled.any():
        return lambda rows: pairwise(np.add, rows[batch.args])
    weights = weights_of(batch, form)

    def add(rows: Array) -> Array:
        summands = rows[batch.args]  # (sums, summands, points)
        if form.is_slow:
            summands[is_scaled] *= weights[is_scaled]
        else:
            summands *= weights
        return pairwise(np.add, summands)

    return add


class ArrayProgram:
    """A schedule made ready to run in one floating-point format. It gives values without their errors."""

    def __init__(self, plan: Schedule, form: Format, deadline: Deadline) -> None:
        self.plan, self.form, self.deadline = plan, form, deadline
        with np.errstate(all="ignore"):
            self.constants = form.of_balls(plan.constants)[:, None]
            self.operations = [_operation(batch, form, deadline) for batch in plan.batches]

    def run(self, points: Array, places: Array = None) -> Array:
        """The outputs, with the shape (outputs, points).

        `points` has the shape (variables, points), or with `places` (variables, ticks).
        """
        plan, points = self.plan, points.astype(self.form.dtype, copy=False)
        result = np.empty((len(plan.outputs), len(points[0] if places is None else places[0])), dtype=points.dtype)
        with np.errstate(all="ignore"):
            for chunk, rows in plan.chunks(self.operations, self.constants, points, places, self.deadline):
                result[:, chunk] = rows[list(plan.outputs)]
        return result
