"""The only place that changes the precision of python-flint or mpmath, which each keep one for the whole process."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

_LOCK = threading.RLock()
_DIGITS_PER_BIT = math.log10(2)


def bits_for(digits: int) -> int:
    return math.ceil(digits / _DIGITS_PER_BIT)


def digits_in(bits: int) -> int:
    return math.floor(bits * _DIGITS_PER_BIT)


@contextmanager
def ball_precision(bits: int) -> Iterator[None]:
    """python-flint works to `bits` inside. It may be nested; other threads wait their turn, so keep it short."""
    with _LOCK:
        found = flint.ctx.prec
        flint.ctx.prec = bits
        try:
            yield
        finally:
            flint.ctx.prec = found


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """Both mpmath and python-flint work to `bits` inside."""
    import mpmath

    with ball_precision(bits), mpmath.workprec(bits):
        yield
