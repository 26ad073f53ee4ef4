"""The floating-point formats, from the cheapest to the finest, and the way between each and balls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, Ball
from eqcheck.numeric.quadrature.program.schedule import Array

_PIECES = 3
"""A value passes between a ball and a format as a sum of float64 numbers. So many hold quadruple precision."""
_MOST_HARDWARE_BITS, _QUADRUPLE_BITS = 64, 113
"""The significands of the x87 extended format and of IEEE quadruple precision."""
_MOST_SHIFT = 30_000
"""A binary exponent beyond the range of every format."""


@dataclass(frozen=True)
class Format:
    """An arithmetic for arrays: a NumPy dtype, or balls in an array of objects."""

    dtype: Any
    bits: int
    """Of the significand. Balls take any number."""

    @property
    def is_ball(self) -> bool:
        return self.dtype is object

    @property
    def is_slow(self) -> bool:
        """Whether its arithmetic is done in software, so that one operation costs more than any copying."""
        return self.bits > _MOST_HARDWARE_BITS

    def of_floats(self, values: Array) -> Array:
        """Float64 values in this format, without rounding."""
        values = np.asarray(values, dtype=float)
        return np.frompyfunc(arb, 1, 1)(values) if self.is_ball else values.astype(self.dtype)

    def of_balls(self, balls: Sequence[Ball]) -> Array:
        """Rounded midpoints; NaN for a ball that is too wide for that to mean anything."""
        if self.is_ball:
            return np.array(balls, dtype=object)
        pieces, shifts = np.zeros((_PIECES, len(balls))), np.zeros(len(balls))
        with ball_precision(CONSTANT_BITS + 64):
            for place, ball in enumerate(balls):
                rest = ball.mid()
                if ball.rel_accuracy_bits() < self.bits and not ball.rad() < 1e-300:
                    rest = arb.nan()
                elif not 1e-200 < abs(float(rest)) < 1e200 and not rest.is_zero():
                    # The pieces would leave the range of float64, so a power of 2 is taken out and put back below.
                    mantissa, exponent = rest.man_exp()
                    shifts[place] = max(-_MOST_SHIFT, min(_MOST_SHIFT, int(exponent) + mantissa.bit_length()))
                    rest = arb((mantissa, -mantissa.bit_length()))
                for piece in pieces[: math.ceil(self.bits / 53)]:
                    piece[place] = leading = float(rest)
                    rest -= leading
        high, middle, low = pieces.astype(self.dtype)
        return (low + middle + high) * np.exp2(shifts.astype(self.dtype)) if shifts.any() else low + middle + high

    def to_balls(self, values: Array) -> list[Ball]:
        """The values as balls at the working precision. They must lie within the range of float64."""
        pieces = []
        for _ in range(math.ceil(self.bits / 53)):
            leading = values.astype(float)
            pieces.append(leading.tolist())
            values = values - leading.astype(self.dtype)
        return [sum(rest, arb(first)) for first, *rest in zip(*pieces, strict=True)]


DOUBLE = Format(np.dtype(float), 53)


def balls(bits: int) -> Format:
    return Format(object, bits)


@cache
def finer_formats() -> tuple[Format, ...]:
    """The processor's long double where it is longer, and quadruple precision. Balls do what they cannot."""
    bits = np.finfo(np.longdouble).nmant + 1
    native = (Format(np.dtype(np.longdouble), bits),) if bits in (_MOST_HARDWARE_BITS, _QUADRUPLE_BITS) else ()
    # numpy-quaddtype has no wheel for ARM Linux, whose long double is quadruple anyway.
    if bits == _QUADRUPLE_BITS or find_spec("numpy_quaddtype") is None:
        return native
    from numpy_quaddtype import QuadPrecDType

    return (*native, Format(QuadPrecDType(), _QUADRUPLE_BITS))
