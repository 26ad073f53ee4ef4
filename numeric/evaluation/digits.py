"""A value to a stated number of digits, at whatever precision that takes."""

from __future__ import annotations

from typing import Any

from flint import acb, arb

from eqcheck.numeric.evaluation.absorption import AbsorptionDetector
from eqcheck.numeric.evaluation.evaluator import Evaluator
from eqcheck.numeric.evaluation.numbers import NUMBERS
from eqcheck.numeric.evaluation.system import Uncertain, Value
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision, bits_for
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import InputError, NotConverged
from eqcheck.symbolic.tree.nodes import Expr

MOST_DIGITS = 10_000
_GUARD_BITS = 32
_DOUBLINGS = 7


def value_at(expr: Expr, point: Point, digits: int = 30, deadline: Deadline = NEVER) -> Any:
    """A scalar's value as an `mpf` (an `mpc` if complex), all of whose `digits` are right.

    It is 0 where it cannot be told from 0 with 64 times the digits, unless a part of it is too small to show even
    then. Raises `Undefined` where there is no value.
    """
    if not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits must be between 1 and {MOST_DIGITS:,}")
    wanted_bits = bits_for(digits) + 8
    detector = AbsorptionDetector(NUMBERS)
    for doubling in range(_DOUBLINGS):
        bits, last = (wanted_bits + _GUARD_BITS) << doubling, doubling == _DOUBLINGS - 1
        system = detector if last else NUMBERS
        with ball_precision(bits):
            try:
                ball = acb(Evaluator(system, point, deadline).value(expr))
            except Uncertain:
                if last:
                    raise
                continue
            if ball.rel_accuracy_bits() >= wanted_bits:
                return to_mpmath(ball)
            if last and not detector.absorbed and ball.contains(0) and ball.abs_upper() < arb(2) ** -(bits // 2):
                return to_mpmath(acb(0))
    raise NotConverged(f"{digits} digits of the value are out of reach")


def to_mpmath(ball: Value) -> Any:
    """The midpoint of a real or complex ball, with all its bits."""
    import mpmath

    def raw(part: Value) -> Any:
        return mpmath.libmp.from_man_exp(*map(int, part.mid().man_exp()))

    if ball.imag.is_zero():
        return mpmath.mp.make_mpf(raw(ball.real))
    return mpmath.mp.make_mpc((raw(ball.real), raw(ball.imag)))
