"""The only place that changes the precision of python-flint or mpmath, which each keep one for the whole process."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

_LOCK = threading.RLock()
_SAVED: list[int] = []
"""The precision before each open `ball_precision` of the lock's holder, outermost first."""
_DIGITS_PER_BIT = math.log10(2)


def bits_for(digits: int) -> int:
    return math.ceil(digits / _DIGITS_PER_BIT)


def digits_in(bits: int) -> int:
    return math.floor(bits * _DIGITS_PER_BIT)


@contextmanager
def ball_precision(bits: int) -> Iterator[None]:
    """python-flint works to `bits` inside. It may be nested; other threads wait their turn, so keep it short."""
    with _LOCK:
        _SAVED.append(flint.ctx.prec)
        try:
            flint.ctx.prec = bits
            yield
        finally:
            flint.ctx.prec = _SAVED.pop()


@contextmanager
def precision_released() -> Iterator[None]:
    """Suspends the `ball_precision` blocks around it, so that other threads have their turns.

    It is for long work that sets its own precision, such as quadrature.
    """
    current, saved = flint.ctx.prec, _SAVED.copy()
    _SAVED.clear()
    flint.ctx.prec = saved[0]
    for _ in saved:
        _LOCK.release()
    try:
        yield
    finally:
        for _ in saved:
            _LOCK.acquire()
        _SAVED[:] = flint.ctx.prec, *saved[1:]
        flint.ctx.prec = current


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """Both mpmath and python-flint work to `bits` inside."""
    import mpmath

    with ball_precision(bits), mpmath.workprec(bits):
        yield
