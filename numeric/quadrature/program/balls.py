"""Terms in python-flint's ball arithmetic, which knows its own error and has no limit of range or precision."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from flint import arb, ctx

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.terms import Rational, ScalarTerm, magnitude
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS

Ball: TypeAlias = Any
CONSTANT_BITS = 128
"""Enough for the finest floating-point format."""
_PRECISIONS_TRIED, _GUARD_BITS = 6, 24
"""A constant is first computed with so many bits to spare, and then at twice the precision each time."""
_SHORT_SUM = 4
"""The most terms in a sum that is taken over one denominator."""
_STEP_COST = 10
"""In microseconds: the Python around one term, however many points it has."""
_BITS_THAT_DOUBLE_THE_COST = 200
_SPECIAL_COSTS = {
    **dict.fromkeys(("besseli", "besselj", "besselk", "hyp1f1", "uppergamma"), 15),
    **dict.fromkeys(("hurwitz", "hyp2f1", "hyperu", "polygamma"), 50),
}
"""In microseconds, at low precision."""
_FAR_BELOW = -(2**400)
"""Stands for the logarithm of 0, as balls have no use for infinities."""


def _choose(switch: Ball, below: Ball, at: Ball, above: Ball) -> Ball:
    """The branch for the switch's sign, or a ball around all three if that sign is not known."""
    if switch.is_zero():
        return at
    return above if switch > 0 else below if switch < 0 else below.union(at).union(above)


def _log_add(left: Ball, right: Ball) -> Ball:
    if left.mid() < right.mid():
        left, right = right, left
    return left + (right - left).exp().log1p()


def _log_subtract(left: Ball, right: Ball) -> Ball:
    if left.mid() < right.mid():
        left, right = right, left
    return left + (-(right - left).expm1()).log()


def _log_abs(value: Ball) -> Ball:
    return arb(_FAR_BELOW) if value.is_zero() else abs(value).log()


def _log_sinh(value: Ball) -> Ball:
    return abs(value) + _log_abs((-2 * abs(value)).expm1() / 2)


def _log_gamma(value: Ball) -> Ball:
    return value.lgamma() if value > 0 else -_log_abs(value.rgamma())


_INTERNAL: Mapping[str, Callable[..., Ball]] = {
    "choose": _choose,
    "cospi": arb.cos_pi,
    "rgamma": arb.rgamma,
    "log_add": _log_add,
    "log_subtract": _log_subtract,
    "log_compare": lambda left, right: (left - right).sgn(),
    "log_abs": _log_abs,
    "log_step": lambda value: _choose(value, arb(_FAR_BELOW), arb(_FAR_BELOW), arb(0)),
    "gamma_sign": lambda value: arb(1) if value > 0 else value.rgamma().sgn(),
    "log_sinh": _log_sinh,
    "log_gamma": _log_gamma,
}
"""The operations that are not in the table of functions. `log_add` is log(e^a + e^b), `log_subtract` is log |e^a -
e^b|, and `log_compare` the sign of that difference. `log_step` is 0 for a positive argument and log 0 otherwise. The
other logarithms are those of absolute values."""
LOG_OF = "log of "
"""Before the name of a function of the table: the logarithm of its absolute value."""


def function(op: str) -> Callable[..., Ball]:
    """The operation as a function of balls. Raises `Unsupported` if python-flint lacks it."""
    if op in _INTERNAL:
        return _INTERNAL[op]
    if op.startswith(LOG_OF):
        inner = function(op.removeprefix(LOG_OF))
        return lambda *args: _log_abs(inner(*args))
    row = FUNCTIONS[op]
    ball, largest = row.ball, row.largest
    if ball is None:
        raise Unsupported(f"{op} cannot be evaluated")
    if largest is None:
        return ball
    # Large parameters, unlike a large last argument, can take python-flint hours.
    parameters = slice(max(1, row.arity - 1))
    return lambda *args: ball(*args) if all(abs(arg) <= largest for arg in args[parameters]) else arb.nan()


def _power(values: Sequence[Ball], exponent: Rational) -> Sequence[Ball]:
    """Each value to the exponent."""
    if exponent == 1:
        return values
    if exponent == 2:
        return list(map(operator.mul, values, values))
    if exponent.denominator == 1 and exponent > 0:
        # python-flint has no power of a ball around 0.
        return [arb(0, x.abs_upper() ** int(exponent)) if x.contains(0) else x ** int(exponent) for x in values]
    power = to_fmpq(exponent)
    return [x**power for x in values]


def _combination(args: Sequence[Sequence[Ball]], constant: Rational, weights: Sequence[Rational]) -> Sequence[Ball]:
    """The weighted sum at each point.

    A short one is taken over one denominator, so that (k - 1) / 3 is exact where it is whole, as a floor needs.
    """
    is_exact = len(args) <= _SHORT_SUM and all(values[0].is_exact() for values in args)
    denominator = math.lcm(constant.denominator, *(weight.denominator for weight in weights)) if is_exact else 1
    result = [arb(to_fmpq(constant * denominator))] * len(args[0])
    for values, weight in zip(args, weights, strict=True):
        if (size := magnitude(weight * denominator)) != 1:
            values = list(map(arb(to_fmpq(size)).__mul__, values))
        result = list(map(operator.add if weight > 0 else operator.sub, result, values))
    return result if denominator == 1 else [value / denominator for value in result]


def _step(term: ScalarTerm, args: Sequence[Sequence[Ball]]) -> Sequence[Ball]:
    """The term's value at each point, from those of its arguments. A constant has just one."""
    match term.op:
        case "number":
            return [arb(to_fmpq(term.data))]
        case "pi":
            return [arb.pi()]
        case "undefined":
            return [arb.nan()]
        case "computed":
            return [term.data()]
        case "sum":
            return _combination(args, *term.data)
        case "product":
            powers = map(_power, args, term.data)
            result = list(next(powers))
            for values in powers:
                result = list(map(operator.mul, result, values))
            return result
        case _:
            return list(map(function(term.op), *args))


def cost_of(op: str, arity: int) -> float:
    """The microseconds that one operation on balls takes, at the present precision."""
    growth: float = 1 + (ctx.prec / _BITS_THAT_DOUBLE_THE_COST) ** 1.6
    if op in ("sum", "product"):
        return 0.16 * arity * growth
    return _SPECIAL_COSTS.get(op.removeprefix(LOG_OF), 0.7) * growth


class BallProgram:
    """Terms made ready to be evaluated in balls, at many points at a time. Run it inside `ball_precision`."""

    def __init__(self, *outputs: ScalarTerm) -> None:
        self.outputs = outputs
        self.order = in_order(*outputs)

    def run(self, inputs: Mapping[ScalarTerm, Sequence[Ball]], deadline: Deadline = NEVER) -> list[Sequence[Ball]]:
        """The values of each output, from those of each variable."""
        count = max(map(len, inputs.values()), default=1)
        values = dict(inputs)

        def column(term: ScalarTerm) -> Sequence[Ball]:
            return values[term] if term.variable_mask else [values[term][0]] * count

        for term in self.order:
            if term not in values:
                deadline.check(_STEP_COST + (count if term.variable_mask else 1) * cost_of(term.op, len(term.args)))
                values[term] = _step(term, [column(arg) if term.variable_mask else values[arg] for arg in term.args])
        return [column(output) for output in self.outputs]


def constants(terms: Sequence[ScalarTerm], bits: int, deadline: Deadline = NEVER) -> list[Ball]:
    """Terms without variables, each to `bits` if up to 32 times the precision achieves that."""
    balls: dict[ScalarTerm, Ball] = {}
    pending = list(terms)
    for doubling in range(_PRECISIONS_TRIED):
        with ball_precision((bits + _GUARD_BITS) << doubling):
            balls.update(zip(pending, [values[0] for values in BallProgram(*pending).run({}, deadline)], strict=True))
        pending = [term for term in pending if balls[term].rel_accuracy_bits() < bits]
        if not pending:
            break
    return [balls[term] for term in terms]


def sign_of(constant: ScalarTerm) -> int:
    """The sign of a term without variables. It is 0 also where some 600 digits cannot tell the term from 0."""
    if constant.op == "number":
        return constant.sign
    (ball,) = constants([constant], 40)
    return ball_sign(ball)


def ball_sign(ball: Ball) -> int:
    """1 or -1 if all of the ball has that sign, and else 0."""
    return 1 if ball > 0 else -1 if ball < 0 else 0
