"""The helpers that generated mpmath code may need. Their text is copied into it, so they import nothing of eqcheck.

A vector is a matrix with one column.
"""

from typing import Any

import mpmath


def _matrix(entries: Any) -> Any:
    rows = entries.tolist() if hasattr(entries, "tolist") else list(entries)
    return mpmath.matrix([list(row) if isinstance(row, (list, tuple)) else [row] for row in rows])


def _times(a: Any, b: Any) -> Any:
    return a * b


def _solve(a: Any, b: Any) -> Any:
    return _blocks([[mpmath.lu_solve(a, b.column(j)) for j in range(b.cols)]])


def _solve_triangular(a: Any, b: Any, lower: bool) -> Any:
    x = mpmath.zeros(b.rows, b.cols)
    for i in range(b.rows)[:: 1 if lower else -1]:
        for k in range(b.cols):
            x[i, k] = (b[i, k] - mpmath.fdot((a[i, j], x[j, k]) for j in range(b.rows))) / a[i, i]
    return x


def _cholesky(a: Any) -> Any:
    # The default tolerance is absolute, and would refuse a matrix on a small scale.
    return mpmath.cholesky(a, tol=0)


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


def _rank(a: Any) -> Any:
    values = mpmath.svd(a, compute_uv=False)
    return mpmath.mpf(sum(value > max(values) * max(a.rows, a.cols) * mpmath.eps for value in values))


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
