"""The helpers of mpmath code.

A vector is a matrix with one column.
"""

from typing import Any

import mpmath


def _refined(formula: Any, arguments: Any, is_real: bool, negligible: Any = 0) -> Any:
    """The formula's value to the present precision, from as many more bits as its cancellation takes."""
    wanted = mpmath.mp.prec
    error = None
    # From about 1,500 to 5,000 bits, mpmath's gamma function takes seconds to prepare.
    for extra in (100, 360, 1250, 5200, 10_500):
        last_error = error
        with mpmath.workprec(wanted + extra):
            try:
                result = formula(*arguments)
            except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
                # A pole, or a matrix that is not definite, may be the work of rounding.
                result = (mpmath.nan, mpmath.nan) if extra < 2000 else None
            if result is None:
                return mpmath.nan
            value, error = result[0], result[1] * mpmath.eps
        is_settled = _entrywise(lambda x, its_error: _is_settled(x, its_error, wanted, negligible), value, error)
        if all(_entries(is_settled)):
            return _entrywise(lambda x, _: _rounded(x, is_real), value, error)
    is_steady = error == last_error
    return _entrywise(lambda x, its_error: _rounded(_at_the_limit(x, its_error, is_steady), is_real), value, error)


def _is_settled(value: Any, error: Any, bits: int, negligible: Any) -> Any:
    return error <= mpmath.ldexp(abs(value), -bits - 10) + negligible and (value != mpmath.inf or error < mpmath.inf)


def _at_the_limit(value: Any, error: Any, is_steady: bool) -> Any:
    """What no precision settles: an argument that lies on a jump, or a sum that is 0."""
    if mpmath.isinf(value) and not mpmath.isfinite(error):
        return mpmath.nan  # An argument has been rounded onto a pole.
    if is_steady or error <= abs(value) * mpmath.eps:
        return value
    return 0 if error < mpmath.ldexp(1, -5000) else mpmath.nan


def _rounded(x: Any, is_real: bool) -> Any:
    x = +mpmath.mpmathify(x)
    if not is_real:
        return x
    return mpmath.nan if abs(x.imag) > abs(x.real) * mpmath.eps else x.real


def _in_floats(formula: Any, arguments: Any, is_real: bool) -> Any:
    with mpmath.workprec(53):
        value = _refined(formula, arguments, is_real, negligible=mpmath.ldexp(1, -1100))
    convert = float if is_real else complex
    return [list(map(convert, row)) for row in value.tolist()] if _is_matrix(value) else convert(value)


def _is_matrix(a: Any) -> Any:
    return isinstance(a, mpmath.matrix)


def _entries(a: Any) -> Any:
    return list(a) if _is_matrix(a) else [a]


def _entrywise(function: Any, a: Any, b: Any) -> Any:
    if not _is_matrix(a):
        return function(a, b)
    b = b if _is_matrix(b) else mpmath.ones(a.rows, a.cols) * b
    return mpmath.matrix([[function(a[i, j], b[i, j]) for j in range(a.cols)] for i in range(a.rows)])


def _abs(a: Any) -> Any:
    return a.apply(abs) if _is_matrix(a) else abs(a)


def _relative(size: Any, x: Any) -> Any:
    """The size of the relative error of x, or NaN if x has no digits."""
    if not size:
        return size
    return size / abs(x) if 100 * mpmath.eps * size < abs(x) else mpmath.nan


def _if_real(x: Any, size: Any) -> Any:
    """The size of the error of x, or NaN if x has more of an imaginary part than that error explains."""
    return size if abs(mpmath.im(x)) <= 100 * mpmath.eps * size else mpmath.nan


def _variation(function: Any, value: Any, x: Any, size: Any) -> Any:
    """The size of the change in a function's value as x moves by its error."""
    if not size or not mpmath.isfinite(size):
        return size
    step = 2 * mpmath.eps * size
    return (_abs(function(x + step) - value) + _abs(function(x - step) - value)) / mpmath.eps


def _matrix_variation(function: Any, value: Any, a: Any, size: Any) -> Any:
    """The same, as the entries of a matrix move in one arbitrary but symmetric direction."""
    pattern = [[mpmath.fp.cos(((i + 1) * (j + 1)) ** 1.5 + i + j) for j in range(a.cols)] for i in range(a.rows)]
    step = _hadamard(mpmath.matrix(pattern), size) * (1024 * mpmath.eps)
    return _abs(function(a + step) - value) / mpmath.eps


def _matrix(entries: Any) -> Any:
    rows = entries.tolist() if hasattr(entries, "tolist") else list(entries)
    return mpmath.matrix([list(row) if isinstance(row, (list, tuple)) else [row] for row in rows])


def _times(a: Any, b: Any) -> Any:
    return a * b


def _eliminated(rows: Any) -> Any:
    """The rows of an upper triangle, by Gaussian elimination with partial pivoting, and the sign of the exchanges."""
    sign = 1
    for k in range(len(rows)):
        best = k + max(enumerate(abs(row[k]) for row in rows[k:]), key=lambda pair: pair[1])[0]
        if best != k:
            rows[k], rows[best], sign = rows[best], rows[k], -sign
        for row in rows[k + 1 :]:
            if row[k]:
                ratio = row[k] / rows[k][k]
                row[k:] = [0, *(x - ratio * y for x, y in zip(row[k + 1 :], rows[k][k + 1 :], strict=True))]
    return rows, sign


def _det(a: Any) -> Any:
    rows, sign = _eliminated(a.tolist())
    return sign * mpmath.fprod(row[k] for k, row in enumerate(rows))


def _solve(a: Any, b: Any) -> Any:
    both = mpmath.matrix(_eliminated(_blocks([[a, b]]).tolist())[0])
    return _solve_triangular(both[:, : a.cols], both[:, a.cols :], lower=False)


def _solve_triangular(a: Any, b: Any, lower: bool) -> Any:
    rows, columns = a.tolist(), b.T.tolist()
    for x in columns:
        for i in range(a.rows)[:: 1 if lower else -1]:
            known = slice(i) if lower else slice(i + 1, None)
            x[i] = (x[i] - mpmath.fdot(rows[i][known], x[known])) / rows[i][i]
    return mpmath.matrix(columns).T


def _cholesky(a: Any) -> Any:
    """The lower factor, row by row."""
    rows = a.tolist()
    for i, row in enumerate(rows):
        for j in range(i):
            row[j] = (row[j] - mpmath.fdot(row[:j], rows[j][:j])) / rows[j][j]
        pivot = row[i] - mpmath.fdot(row[:i], row[:i])
        if not pivot > 0:
            raise ValueError("the matrix is not positive definite")
        row[i:] = [mpmath.sqrt(pivot), *[0] * (a.rows - i - 1)]
    return mpmath.matrix(rows)


def _inner(a: Any, b: Any) -> Any:
    """The trace of a' b."""
    return mpmath.fdot(a, b)


def _squared_norm(a: Any) -> Any:
    return _inner(a, a)


def _diagonal(a: Any) -> Any:
    return mpmath.matrix([a[i, i] for i in range(a.rows)])


def _matrix_power(a: Any, exponent: Any) -> Any:
    """Any power of a symmetric matrix."""
    values, vectors = mpmath.eigsy(a)
    return vectors * mpmath.diag([value**exponent for value in values]) * vectors.T


def _eigenvalues(a: Any) -> Any:
    """Of a symmetric matrix, the largest first."""
    return mpmath.matrix(sorted(mpmath.eigsy(a, eigvals_only=True), reverse=True))


def _singular_values(a: Any) -> Any:
    """One for each column, the largest first."""
    values = sorted(mpmath.svd(a, compute_uv=False), reverse=True)
    return mpmath.matrix((values + [0] * a.cols)[: a.cols])


def _matrix_exp(a: Any) -> Any:
    return mpmath.expm(a)


def _matrix_log(a: Any) -> Any:
    """Of a symmetric matrix."""
    values, vectors = mpmath.eigsy(a)
    return vectors * mpmath.diag([mpmath.log(value) for value in values]) * vectors.T


def _largest_entry(a: Any) -> Any:
    return mpmath.ones(a.rows, a.cols) * max(map(abs, a))


def _rank(a: Any) -> Any:
    values = mpmath.svd(a, compute_uv=False)
    return mpmath.mpf(sum(value > max(values) * max(a.rows, a.cols) * mpmath.eps for value in values))


def _pinv(a: Any) -> Any:
    left, values, right = mpmath.svd(a)
    rank = _rank(a)
    return right.H * mpmath.diag([1 / value if k < rank else 0 for k, value in enumerate(values)]) * left.H


def _hadamard(a: Any, b: Any) -> Any:
    return mpmath.matrix([[a[i, j] * b[i, j] for j in range(a.cols)] for i in range(a.rows)])


def _kron(a: Any, b: Any) -> Any:
    return _blocks([[entry * b for entry in row] for row in a.tolist()])


def _vec(a: Any) -> Any:
    return mpmath.matrix(list(a.T))


def _selection(pattern: Any) -> Any:
    return mpmath.matrix([row for row, kept in zip(mpmath.eye(len(pattern)).tolist(), pattern, strict=True) if kept])


def _blocks(rows: Any) -> Any:
    lines = [[block[i, j] for block in row for j in range(block.cols)] for row in rows for i in range(row[0].rows)]
    return mpmath.matrix(lines)


def _normal_mass(a: Any, b: Any) -> Any:
    """Phi(b) - Phi(a), from the tail in which nothing cancels."""
    return mpmath.ncdf(-a) - mpmath.ncdf(-b) if a + b > 0 else mpmath.ncdf(b) - mpmath.ncdf(a)


def _is_whole(x: Any) -> Any:
    return all(map(mpmath.isint, _entries(x)))


def _is_near(a: Any, b: Any, scale: Any) -> Any:
    """Whether an equation holds as nearly as data in single precision can meet it."""
    return abs(a - b) <= 1e-6 * scale


def _are_near(a: Any, b: Any) -> Any:
    scale = max(map(abs, a))
    return all(_is_near(x, y, scale) for x, y in zip(a, b, strict=True))


def _is_symmetric(a: Any) -> Any:
    return _are_near(a, a.T)


def _is_lower(a: Any) -> Any:
    return not any(a[i, j] for j in range(a.cols) for i in range(j))


def _is_definite(a: Any) -> Any:
    try:
        _cholesky(a)
    except ValueError:
        return False
    return True


def _is_semidefinite(a: Any) -> Any:
    values = mpmath.eigsy(a, eigvals_only=True)
    return min(values) >= -1e-12 * max(values)
