"""The special functions that likelihoods use most, in formats finer than float64.

Each value comes from a Taylor series about the nearest of some fixed centres, whose coefficients python-flint gives
once. It is NaN where the series would not do, and the point is then left to balls.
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
"""The length of a series, and how many of its terms need the finer format. The rest are small enough for float64."""
_CENTRES_TO_AN_OCTAVE = 16
"""So a point is within 1/32 of the radius of convergence from its centre, and each term gains about 5 bits."""
_BITS = 320
"""Of the balls in which the coefficients are computed."""
_FARTHEST = 2.0**60
"""The last centre. A point beyond it gets NaN."""
_FINE_ERROR = 2.0**-116
"""What a series may be wrong by, relative to max(1, |value|): an eighth of a rounding in quadruple precision."""
_PIECES = 3
"""So many float64 numbers add up to a coefficient."""
_LONGEST_STEP = 0.51
"""From a centre, in spacings: a half, and room for rounding."""


def _log_erfc_series(series: Any) -> Any:
    return series.erfc().log()


@lru_cache(maxsize=4096)
def _coefficients(function: Callable[[Any], Any], centre: float, spacing: float) -> Array:
    """The Taylor coefficients in powers of (x - centre) / spacing, with the shape (`_PIECES`, `_TERMS`).

    They are NaN unless the errors half a spacing away are small enough: the balls' radii, the truncation as the last
    two terms show it, and the rounding of the terms that are added in float64.
    """
    pieces = np.full((_PIECES, _TERMS), np.nan)
    with ball_precision(_BITS):
        cap, ctx.cap = ctx.cap, _TERMS
        try:
            remainders = [*function(arb_series([centre, spacing])).coeffs(), *[arb(0)] * _TERMS][:_TERMS]
        finally:
            ctx.cap = cap
        allowed = _FINE_ERROR * max(1.0, abs(float(remainders[0])))
        sizes = [float(ball.abs_upper()) / 2**order for order, ball in enumerate(remainders)]
        radius = float(sum((ball.rad() for ball in remainders), arb(0)))
        if radius + sum(sizes[-2:]) + sum(sizes[_FINE_TERMS:]) * 2.0**-52 < allowed:
            for piece in pieces:
                piece[: len(remainders)] = leading = list(map(float, remainders))
                remainders = [ball - value for ball, value in zip(remainders[:_FINE_TERMS], leading, strict=False)]
    return pieces


def _by_series(
    function: Callable[[Any], Any], least_radius: float, form: Format, deadline: Deadline, x: Array
) -> Array:
    """The function at x. Its radius of convergence must be about |x|, or `least_radius` if that is more."""
    floats = np.nan_to_num(x.astype(float).ravel(), nan=_FARTHEST).clip(-_FARTHEST, _FARTHEST)

    def spacing_at(values: Array) -> Array:
        """A power of 2, so that the centres and the steps are exact."""
        return np.ldexp(0.5 / _CENTRES_TO_AN_OCTAVE, np.frexp(np.maximum(np.abs(values), least_radius))[1])

    centres, centre_of = np.unique(np.rint(floats / spacing_at(floats)) * spacing_at(floats), return_inverse=True)
    spacings, tables = spacing_at(centres), []
    for centre, spacing in zip(centres.tolist(), spacings.tolist(), strict=True):
        deadline.check()
        tables.append(_coefficients(function, centre, spacing))
    pieces = np.stack(tables, axis=-1)  # (pieces, terms, centres)
    high, middle, low = pieces[:, :_FINE_TERMS].astype(form.dtype)
    step = (x.ravel() - form.of_floats(centres)[centre_of]) * form.of_floats(1 / spacings)[centre_of]
    float_step = step.astype(float)
    nan_if_far = np.where(np.abs(float_step) < _LONGEST_STEP, 0.0, np.nan)
    late_terms = _horner(nan_if_far, float_step, pieces[0, _FINE_TERMS:], centre_of)
    return _horner(form.of_floats(late_terms), step, low + middle + high, centre_of).reshape(x.shape)


def _horner(result: Array, step: Array, coefficients: Array, centre_of: Array) -> Array:
    """Horner's scheme, carried on from `result`. `coefficients` has the shape (terms, centres)."""
    for row in coefficients[::-1]:
        result = result * step + row[centre_of]
    return result


def _log_erfc(form: Format, deadline: Deadline, x: Array) -> Array:
    return _by_series(_log_erfc_series, 2, form, deadline, x)


def _log_gamma(form: Format, deadline: Deadline, x: Array) -> Array:
    """For x > 0. Below 1 it is log Gamma(x + 1) - log x, which keeps the series away from the pole at 0."""
    floats, shifted = x.astype(float), x.copy()
    small = (floats > 0) & (floats < 1)
    shifted[small] += form.of_floats([1])
    shifted[~(floats > 0)] = form.of_floats([math.nan])
    result = _by_series(arb_series.lgamma, 1, form, deadline, shifted)
    result[small] -= np.log(x[small])
    return result


FUNCTIONS: Mapping[str, Callable[[Format, Deadline, Array], Array]] = {
    "log_gamma": _log_gamma,
    LOG_OF + "erfc": _log_erfc,
    "erfc": lambda form, deadline, x: np.exp(_log_erfc(form, deadline, x)),
}
