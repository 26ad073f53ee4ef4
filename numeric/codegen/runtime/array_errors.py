"""The helpers that estimate rounding errors on arrays. A size is an error in epsilons, and NaN means no digits."""

from typing import Any

import numpy
from scipy import special

from eqcheck.numeric.codegen.runtime.numpy_only import (
    _everywhere,
    _inverse_factor,
    _largest,
    _log_gamma_slope,
    _solve_triangular,
    _where,
)
from eqcheck.numeric.codegen.runtime.recomputing import _EPSILON


def _relative(size: Any, x: Any) -> Any:
    """The size of the relative error of x."""
    ratio = size / abs(x)
    return _where(ratio < 0.01 / _EPSILON, ratio, numpy.nan)


def _tie(difference: Any, size: Any) -> Any:
    """0 where the sign of the difference is known."""
    return numpy.where((abs(difference) > 4 * _EPSILON * size) | (size == 0), 0, numpy.nan)[()]


def _variation(function: Any, value: Any, x: Any, size: Any) -> Any:
    """The size of the change in a function's value as x moves by its error."""
    step = 2 * _EPSILON * size
    above, below = function(x + step), function(x - step)
    # An infinite value that stays so has not changed.
    return _where((above != value) | (below != value), abs(above - value) + abs(below - value), 0) / _EPSILON


def _jittered(a: Any, size: Any, phase: Any = 0) -> Any:
    """The matrix with its entries moved by several times their errors, in an arbitrary but symmetric direction."""
    i, j = numpy.arange(1.0, a.shape[-2] + 1)[:, None], numpy.arange(1.0, a.shape[-1] + 1)
    return a + 8 * _EPSILON * size * numpy.cos(i**1.5 * j**1.5 + (i + phase) + j)


def _deviation(twin: Any, value: Any) -> Any:
    return abs(twin - value) / _EPSILON + abs(value)


def _matrix_variation(function: Any, value: Any, a: Any, size: Any) -> Any:
    """The size of the change in a function's value as the entries of a matrix move by their errors."""
    return sum(abs(function(_jittered(a, size, phase)) - value) for phase in (0, 1.6)) / _EPSILON


def _largest_entry(a: Any) -> Any:
    return numpy.max(abs(a), axis=(-2, -1), keepdims=True)


def _exp_error(x: Any, size: Any) -> Any:
    # An x of -inf has an infinite size, and an exact exponential. An overflow leaves no digits.
    size = numpy.minimum(size, 1e300)
    largest = numpy.exp(numpy.real(x) + _EPSILON * size)
    return largest * (1 + size) + (0 * largest + 1e-307)


def _share(log: Any, size: Any, log_total: Any) -> Any:
    """What one term of a sum adds to the error of the sum's logarithm."""
    size = numpy.minimum(size, 1e300)
    return numpy.exp(_where(log != -numpy.inf, log - log_total, log) + _EPSILON * size) * size


def _log_sum_error(log_total: Any, shares: Any) -> Any:
    return abs(log_total) + _relative(shares, 1) + 1e-307


def _gammaln_error(value: Any, x: Any = None, size: Any = None) -> Any:
    # Near its zeros SciPy's error is absolute, but at them there is none.
    rounding = abs(value) + (value != 0)
    return rounding if x is None else rounding + size * _log_gamma_slope(value, x)


def _gammas_error(a: Any, b: Any) -> Any:
    """The size of the log-gammas that cancel in a beta function, a ratio or a binomial coefficient."""
    largest = _largest(a) + _largest(b)
    size = 1 + 4 * special.gammaln(2 + _where(largest < 4000, largest, 4000))
    return _where((a != 1) | (b != 1), size, 0)


def _log_beta_slope(a: Any, b: Any) -> Any:
    """At least |digamma(a) - digamma(a + b)|, from log x - 1/x < digamma(x) < log x where x > 0."""
    if _everywhere((a > 0) & (b > 0)):
        return numpy.log1p(b / a) + 1 / a
    return abs(special.digamma(a)) + abs(special.digamma(a + b))


def _log_ndtr_error(value: Any, x: Any, size: Any) -> Any:
    slope = numpy.minimum(-4 * value, 1) * (abs(x) + 2)
    return _where(size < 0.01 / _EPSILON, size * slope, size**2) - value + 1e-290


def _factor_error(factor: Any, a: Any, size: Any = None) -> Any:
    """A column g such that the computed Cholesky factor is L (I + F), with |F_ij| about epsilon g_i g_j.

    With D^2 the diagonal of A, the factorisation's backward error is about epsilon D_i D_j (Higham, *Accuracy and
    Stability of Numerical Algorithms*, section 10.1). So g_i is the norm of row i of L^-1 D, and scales do not matter.
    """
    diagonal = a.diagonal(0, -2, -1)[..., None]
    if a.shape[-1] <= 32:
        squares = _inverse_factor(factor) ** 2 @ diagonal
    else:
        # The inverse would cost as much as the factor. Its products with a few erratic vectors show the rows' norms.
        probes = numpy.cos(numpy.arange(1.0, a.shape[-1] + 1)[:, None] ** 1.5 * numpy.sqrt(numpy.arange(2.0, 10)))
        squares = (_solve_triangular(factor, numpy.sqrt(diagonal) * probes, lower=True) ** 2).sum(-1)[..., None] / 2
    if size is not None:
        scales = numpy.sqrt(diagonal)
        squares = squares * numpy.max(size / scales / scales.mT, axis=(-2, -1), keepdims=True)
    return numpy.sqrt(squares)


def _condition(g: Any) -> Any:
    """The size of the relative error of x' A^-1 x."""
    largest = numpy.max(g, axis=(-2, -1)) ** 2
    return 2 * largest
