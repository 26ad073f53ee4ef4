"""The special functions that likelihoods use most, in formats finer than float64.

Each value comes from a Taylor series about the nearest of some nodes, whose coefficients python-flint gives once. It is
NaN where the series would not do, and the point is then left to balls.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb, arb_series, ctx

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import LOG_OF
from eqcheck.numeric.quadrature.program.formats import Format
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.symbolic.deadline import Deadline

_TERMS, _FINE_TERMS = 28, 14
"""The later ones are small enough for float64."""
_NODES_TO_AN_OCTAVE = 16
_BITS = 320
_FARTHEST = 2.0**60
_FINE_ERROR = 2.0**-116
_PIECES = 3


def _log_erfc_series(series: Any) -> Any:
    return series.erfc().log()


@lru_cache(maxsize=4096)
def _coefficients(function: Callable[[Any], Any], node: float, spacing: float) -> Array:
    """In powers of the distance over the spacing, each as floats that add up to it."""
    pieces = np.full((_PIECES, _TERMS), np.nan)
    with ball_precision(_BITS):
        cap, ctx.cap = ctx.cap, _TERMS
        try:
            rest = [*function(arb_series([node, spacing])).coeffs(), *[arb(0)] * _TERMS][:_TERMS]
        finally:
            ctx.cap = cap
        allowed = _FINE_ERROR * max(1.0, abs(float(rest[0])))
        sizes = [float(ball.abs_upper()) / 2**order for order, ball in enumerate(rest)]
        radius = float(sum((ball.rad() for ball in rest), arb(0)))
        if radius + sum(sizes[-2:]) + sum(sizes[_FINE_TERMS:]) * 2.0**-52 < allowed:
            for piece in pieces:
                piece[: len(rest)] = leading = list(map(float, rest))
                rest = [ball - value for ball, value in zip(rest[:_FINE_TERMS], leading, strict=False)]
    return pieces


def _by_series(
    function: Callable[[Any], Any], least_radius: float, form: Format, deadline: Deadline, x: Array
) -> Array:
    """For a function whose radius of convergence is about |x|, or `least_radius` if that is more."""
    rough = np.nan_to_num(x.astype(float).ravel(), nan=_FARTHEST).clip(-_FARTHEST, _FARTHEST)

    def spacing_at(values: Array) -> Array:
        return np.ldexp(0.5 / _NODES_TO_AN_OCTAVE, np.frexp(np.maximum(np.abs(values), least_radius))[1])

    nodes, owners = np.unique(np.rint(rough / spacing_at(rough)) * spacing_at(rough), return_inverse=True)
    spacings, tables = spacing_at(nodes), []
    for node, spacing in zip(nodes.tolist(), spacings.tolist(), strict=True):
        deadline.check()
        tables.append(_coefficients(function, node, spacing))
    pieces = np.stack(tables, axis=-1)
    high, middle, low = pieces[:, :_FINE_TERMS].astype(form.dtype)
    step = (x.ravel() - form.of_floats(nodes)[owners]) * form.of_floats(1 / spacings)[owners]
    rough = step.astype(float)
    rest = _horner(np.where(np.abs(rough) < 0.51, 0.0, np.nan), rough, pieces[0, _FINE_TERMS:], owners)
    return _horner(form.of_floats(rest), step, low + middle + high, owners).reshape(x.shape)


def _horner(result: Array, step: Array, coefficients: Array, owners: Array) -> Array:
    for row in coefficients[::-1]:
        result = result * step + row[owners]
    return result


def _log_erfc(form: Format, deadline: Deadline, x: Array) -> Array:
    return _by_series(_log_erfc_series, 2, form, deadline, x)


def _log_gamma(form: Format, deadline: Deadline, x: Array) -> Array:
    rough, shifted = x.astype(float), x.copy()
    small = (rough > 0) & (rough < 1)
    shifted[small] += form.of_floats([1])
    shifted[~(rough > 0)] = form.of_floats([math.nan])
    result = _by_series(arb_series.lgamma, 1, form, deadline, shifted)
    result[small] -= np.log(x[small])
    return result


FUNCTIONS: Mapping[str, Callable[[Format, Deadline, Array], Array]] = {
    "log_gamma": _log_gamma,
    LOG_OF + "erfc": _log_erfc,
    "erfc": lambda form, deadline, x: np.exp(_log_erfc(form, deadline, x)),
}
