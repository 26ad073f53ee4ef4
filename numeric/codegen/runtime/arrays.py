"""The helpers that compute values on arrays.

A matrix has its rows and columns on the last two axes, and a vector is a column. The axes before them are batches.
"""

from typing import Any

import numpy
from scipy import special

from eqcheck.numeric.codegen.runtime.numpy_only import _all_entries, _everywhere, _log_factorial, _where


def _column(vector: Any) -> Any:
    return numpy.asarray(vector, dtype=float)[..., None]


def _inner(a: Any, b: Any) -> Any:
    """The trace of a' b."""
    return numpy.einsum("...ij,...ij->...", a, b)


def _squared_norm(a: Any) -> Any:
    return _inner(a, a)


def _sum_of_products(a: Any, b: Any) -> Any:
    """The sum of a b over the last axis of the batch, without forming each product."""
    wide = numpy.moveaxis(a, -3, -2).reshape(*a.shape[:-3], a.shape[-2], a.shape[-3] * a.shape[-1])
    return wide @ b.reshape(*b.shape[:-3], b.shape[-3] * b.shape[-2], b.shape[-1])


def _log_diagonal(triangle: Any) -> Any:
    """The logarithm of the absolute determinant."""
    return numpy.log(numpy.abs(numpy.linalg.diagonal(triangle))).sum(axis=-1)


def _matrix_power(a: Any, exponent: Any) -> Any:
    """Any power of a symmetric matrix."""
    values, vectors = numpy.linalg.eigh(a)
    return (vectors * values[..., None, :] ** numpy.asarray(exponent)[..., None, None]) @ vectors.mT


def _eigenvalues(a: Any) -> Any:
    """Of a symmetric matrix, the largest first."""
    return -numpy.linalg.eigvalsh(-a)[..., None]


def _singular_values(a: Any) -> Any:
    """One for each column, the largest first."""
    count = min(a.shape[-2:])
    return numpy.eye(a.shape[-1])[:, :count] @ numpy.linalg.svdvals(a)[..., None]


def _matrix_log(a: Any) -> Any:
    """Of a symmetric matrix."""
    values, vectors = numpy.linalg.eigh(a)
    return (vectors * numpy.log(values)[..., None, :]) @ vectors.mT


def _kron(a: Any, b: Any) -> Any:
    product = numpy.einsum("...ij,...kl->...ikjl", a, b)
    return product.reshape(*product.shape[:-4], a.shape[-2] * b.shape[-2], a.shape[-1] * b.shape[-1])


def _vec(a: Any) -> Any:
    return a.mT.reshape(*a.shape[:-2], -1, 1)


def _selection(pattern: Any) -> Any:
    return numpy.eye(len(pattern))[[place for place, kept in enumerate(pattern) if kept], :]


def _blocks(rows: Any) -> Any:
    batch = numpy.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    return numpy.block([[numpy.broadcast_to(block, batch + block.shape[-2:]) for block in row] for row in rows])


def _positions(numbers: Any) -> Any:
    return numpy.asarray(numpy.floor(numbers + 0.5), dtype=int)


def _above_the_cut(z: Any) -> Any:
    """The same number, with an imaginary part of -0 made 0. A negative number then has its principal logarithm."""
    return z + 0.0


def _log_sign(sign: Any) -> Any:
    """0, or NaN for a negative number, which has no logarithm."""
    return numpy.log(sign)


def _log_sum(log_a: Any, sign_a: Any, log_b: Any, sign_b: Any) -> Any:
    """The logarithm of |a + b|, and its sign."""
    is_first = log_a >= log_b
    top, other = numpy.where(is_first, log_a, log_b), numpy.where(is_first, log_b, log_a)
    gap, side = numpy.where(top == -numpy.inf, top, other - top), sign_a * sign_b
    cancels = (side < 0) & (gap > -1)
    # Each branch gets a harmless argument where it does not apply, lest its derivative be NaN.
    near, far = numpy.where(cancels, gap, -1), numpy.where(cancels, -1, gap)
    correction = numpy.where(cancels, numpy.log(-numpy.expm1(near)), numpy.log1p(side * numpy.exp(far)))
    return top + correction, numpy.where(is_first, sign_a, sign_b)


def _log_normal_mass(a: Any, b: Any) -> Any:
    """log |Phi(b) - Phi(a)|, from the tail or from the centre, so that least cancels."""
    side, is_central = numpy.where(a + b > 0, -1.0, 1.0), abs(a) + abs(b) < 1
    by_tails = _log_sum(special.log_ndtr(side * b), 1, special.log_ndtr(side * a), -1)[0]
    by_centre = numpy.where(is_central, abs(special.erf(b / 2**0.5) - special.erf(a / 2**0.5)) / 2, 1)
    return numpy.where(is_central, numpy.log(by_centre), by_tails)[()]


def _log_gamma_ratio(a: Any, b: Any, gap: Any) -> Any:
    """log |Gamma(a) / Gamma(b)|, where gap = a - b. Large logarithms cancel in Stirling's series, not in floats."""
    plain, is_small = special.gammaln(a) - special.gammaln(b), (a <= 2000) | (b <= 2000)
    if _everywhere(is_small):
        return plain
    a, b, gap = (numpy.where(is_small, 1.0, each) for each in (a, b, gap))
    series = (b - 0.5) * numpy.log1p(gap / b) + gap * (numpy.log(a) - 1) - gap / a / b / 12 - (a**-3 - b**-3) / 360
    return numpy.where(is_small, plain, series)[()]


def _log_beta(a: Any, b: Any) -> Any:
    small, large = _where(a <= b, a, b), _where(a <= b, b, a)
    return special.gammaln(small) - _log_gamma_ratio(a + b, large, small)


def _is_negated(n: Any, k: Any) -> Any:
    """SciPy has no binomial coefficient of a negative whole n. It is (-1)^k times that of k - n - 1."""
    return (n < 0) & (n % 1 == 0) & (k >= 0) & (k % 1 == 0)


def _log_binomial(n: Any, k: Any) -> Any:
    """The logarithm of the absolute value. For a large n it is -log |n + 1| - log B(k + 1, n - k + 1)."""
    if _everywhere((n > -1) & (n < 2000)):
        return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)
    n = numpy.where(_is_negated(n, k), k - n - 1, n)
    return -numpy.log(abs(n + 1)) - _log_beta(k + 1, n - k + 1)


def _binomial_sign(n: Any, k: Any) -> Any:
    is_negated = _is_negated(n, k)
    n = numpy.where(is_negated, k - n - 1, n)
    # At a pole of a denominator the sign is NaN, and the coefficient 0.
    signs = numpy.nan_to_num(special.gammasgn(k + 1) * special.gammasgn(n - k + 1)) * special.gammasgn(n + 1)
    return signs * numpy.where(is_negated, 1 - 2 * (k % 2), 1)


def _binomial(n: Any, k: Any) -> Any:
    return _binomial_sign(n, k) * numpy.exp(_log_binomial(n, k))


def _log_det(a: Any) -> Any:
    """The logarithm of |det a|, and the sign."""
    return tuple(numpy.linalg.slogdet(a))[::-1]


def _is_whole(x: Any) -> Any:
    return numpy.floor(x) == x


def _is_near(a: Any, b: Any, scale: Any) -> Any:
    """Whether an equation holds as nearly as data in single precision can meet it."""
    return abs(a - b) <= 1e-6 * scale


def _are_near(a: Any, b: Any) -> Any:
    return _all_entries(_is_near(a, b, numpy.max(abs(a), axis=(-2, -1))[..., None, None]))


def _is_lower(a: Any) -> Any:
    return _all_entries(numpy.triu(a, 1) == 0)


def _is_definite(factor: Any) -> Any:
    return factor[..., -1, -1] > 0


def _is_semidefinite(a: Any) -> Any:
    values = numpy.linalg.eigvalsh(numpy.nan_to_num(a))
    return values[..., 0] >= -1e-12 * values[..., -1]
