"""The helpers that look at values or call LAPACK, which a library that traces its code cannot do."""

from typing import Any

import numpy
from scipy import linalg, special

from eqcheck.numeric.codegen.runtime.recomputing import (
    _EPSILON,
    _TOLERANCE,
    _is_ordinary,
    _largest_entries,
    _magnitude,
    _recomputed,
)


def _checked(formula: Any, in_mpmath: Any, arguments: Any, layout: Any, rank: int, log: bool) -> Any:
    """The formula in float64, and in mpmath for the entries of the batch where fewer than 7 digits may be right.

    `layout` has, for each argument, its levels of lists and its number of axes after the batch's.
    """
    faults: Any = {}
    with numpy.errstate(all="call", call=faults.__setitem__):
        value, error, admissible, doubt = formula(*arguments)
        value = numpy.asarray(value)[()]
        magnitude = _magnitude(value, rank)
        is_right = (error <= magnitude * (_TOLERANCE / _EPSILON)) & (magnitude < numpy.inf) & (magnitude > 0)
        if not faults and _everywhere(is_right) and _everywhere(admissible) and _everywhere(doubt == 0):
            return value[..., 0] if rank == 1 else value
    with numpy.errstate(all="ignore"):
        is_right = error <= (magnitude + 1e-307) * (_TOLERANCE / _EPSILON)
        # A logarithm may well be -inf, but any other infinity may come from an overflow on the way.
        is_right = is_right & ((numpy.real(value) if log else magnitude) < numpy.inf)
        is_right = is_right.all(axis=(-2, -1)) if rank else is_right
        is_finite, may_be_out_of_range = True, faults or not _everywhere(magnitude > 0)
        for largest in _largest_entries(arguments, layout):
            if may_be_out_of_range:
                is_right = is_right & _is_ordinary(largest)
            is_finite = is_finite & numpy.isfinite(largest)
        again = ((admissible & ~is_right) | (doubt != 0)) & is_finite
        value = numpy.where(numpy.expand_dims(admissible, (-2, -1) if rank else ()), value, numpy.nan)
        value = _recomputed(in_mpmath, value, again, arguments, layout, rank)
    return value[..., 0] if rank == 1 else value


def _everywhere(test: Any) -> Any:
    return test.all() if isinstance(test, numpy.ndarray) else test


def _total(terms: Any) -> Any:
    """The sum along the last axis. NumPy's own is slow along a short one."""
    count = terms.shape[-1]
    return terms @ numpy.ones(count) if count < 16 else terms.sum(axis=-1)


def _where(test: Any, chosen: Any, otherwise: Any) -> Any:
    """As `numpy.where`, but quick where the test holds everywhere."""
    return chosen if _everywhere(test) else numpy.where(test, chosen, otherwise)[()]


def _largest(x: Any) -> Any:
    return abs(x).max(initial=0) if isinstance(x, numpy.ndarray) else abs(x)


def _all_entries(test: Any) -> Any:
    # Reducing over short axes is slow, and seldom needed.
    return test.all() or test.all(axis=(-2, -1))


def _is_symmetric(a: Any) -> Any:
    is_exactly = linalg.issymmetric(a) if a.ndim == 2 else (a == a.mT).all()
    return is_exactly or _all_entries(abs(a - a.mT) <= 1e-6 * abs(a).max(axis=(-2, -1), keepdims=True))


def _log_factorial(k: Any) -> Any:
    """A large batch of small whole numbers is looked up in a table."""
    if numpy.size(k) > 4000 and k.min() >= 0 and k.max() < 2000 and ((places := k.astype(int)) == k).all():
        return special.gammaln(numpy.arange(1, 2001))[places]
    return special.gammaln(k + 1)


def _log_gamma_slope(value: Any, x: Any) -> Any:
    """At least about |digamma(x)|, given log |Gamma(x)|."""
    return (abs(value) + 2) / x if _everywhere(x > 0) else abs(special.digamma(x))


def _side_by_side(operation: Any, a: Any, b: Any) -> Any:
    """Apply the single matrix `a` to a whole batch `b` in one call to BLAS."""
    if a.ndim == b.ndim == 2:
        return operation(a, b)
    batch = (1,) * (a.ndim - b.ndim) + b.shape[:-2]
    rows = b.mT.reshape(-1, b.shape[-2])
    result = operation(a.reshape(a.shape[-2:]), rows.T)
    return result.T.reshape(*batch, b.shape[-1], a.shape[-2]).mT


def _is_single(a: Any) -> Any:
    return a.size == a.shape[-2] * a.shape[-1]


def _times(a: Any, b: Any) -> Any:
    return _side_by_side(numpy.matmul, a, b) if _is_single(a) else a @ b


def _cholesky(a: Any) -> Any:
    """The lower factor, which is NaN where the matrix is not definite."""
    if a.ndim == 2:
        # SciPy solves with a single factor, and its threads would wait for NumPy's if NumPy had made it.
        upper, failed = linalg.lapack.dpotrf(a.T)
        return upper.T * numpy.nan if failed else upper.T
    try:
        return numpy.linalg.cholesky(a)
    except numpy.linalg.LinAlgError:
        return numpy.array([_cholesky(each) for each in a])


def _solve(a: Any, b: Any) -> Any:
    """The x with a x = b, which is NaN where the matrix is singular."""
    try:
        return _side_by_side(numpy.linalg.solve, a, b) if _is_single(a) else numpy.linalg.solve(a, b)
    except numpy.linalg.LinAlgError:
        is_regular = (abs(numpy.linalg.slogdet(a).sign) > 0)[..., None, None]
        solved = numpy.linalg.solve(numpy.where(is_regular, a, numpy.eye(a.shape[-1])), b)
        return numpy.where(is_regular, solved, numpy.nan)


def _solve_triangular(a: Any, b: Any, lower: bool) -> Any:
    """The x with a x = b, by forward or back substitution."""
    if _is_single(a):
        solve = linalg.blas.ztrsm if b.dtype == complex else linalg.blas.dtrsm
        # BLAS sees NumPy's arrays transposed, so x' a' = b' spares it copying them.
        return _side_by_side(lambda a, b: solve(1, a.T, b.T, side=1, lower=not lower).T, a, b)
    # SciPy would loop over the batch in Python. This loops over the rows instead.
    x = numpy.zeros(numpy.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:], dtype=b.dtype)
    for i in range(a.shape[-1])[:: 1 if lower else -1]:
        x[..., i, :] = (b[..., i, :] - numpy.einsum("...j,...jk->...k", a[..., i, :], x)) / a[..., i, i, None]
    return x


def _inverse_factor(factor: Any) -> Any:
    if factor.ndim == 2:
        return linalg.lapack.dtrtri(factor.T)[0].T
    return _solve_triangular(factor, numpy.eye(factor.shape[-1]), lower=True)


def _matrix_exp(a: Any) -> Any:
    return linalg.expm(a)


def _log_total(logs: Any, signs: Any) -> Any:
    """The logarithm of the absolute value of a sum along the last axis, which may be empty, and its sign."""
    log, sign = special.logsumexp(logs, b=signs, axis=-1, return_sign=True)
    return log, numpy.where(log == -numpy.inf, 0, sign)


def _kummer_series(a: Any, b: Any, x: Any) -> Any:
    """SciPy's 1F1 where its series, or that of Kummer's transformation, has positive terms. Elsewhere it may fail."""
    return numpy.where((a > 0) & (b > 0) & ((x >= 0) | (b >= a)), special.hyp1f1(a, b, x), numpy.nan)


def _gauss_series(a: Any, b: Any, c: Any, x: Any) -> Any:
    """SciPy's 2F1 where it adds up positive terms, and NaN where its transformations may lose most digits."""
    return numpy.where((a > 0) & (b > 0) & (c > 0) & (x >= 0) & (x <= 0.9), special.hyp2f1(a, b, c, x), numpy.nan)


def _left_to_mpmath(*args: Any) -> Any:
    """For a function that SciPy lacks. The NaN is complex if an argument is, so that it has room for the value."""
    return sum(numpy.nan * x for x in args)
