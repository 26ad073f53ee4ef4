"""The derivatives of the functions of a matrix's spectrum, in any number system.

Each takes the system, the matrix A, the direction dA and the function's value at A. The formulas are those of
J. R. Magnus and H. Neudecker, Matrix Differential Calculus, chapter 8.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction

from eqcheck.numeric.evaluation.characteristic import adjugate
from eqcheck.numeric.evaluation.system import System, Undefined, Value


def _eigenvalue(system: System, square: Value, change: Value, eigenvalue: Value) -> Value:
    """The slope of a simple eigenvalue x is tr(P dA) / tr(P), for the adjugate P of x I - A.

    That is because P is a multiple of the projection on the eigenvector.
    """
    shifted = system.subtract(system.diagonal_matrix([eigenvalue] * system.size(square)[0]), square)
    projection = adjugate(system, shifted)
    return system.multiply(system.trace(system.multiply(projection, change)), system.inverse(system.trace(projection)))


def _eigenvalues(system: System, square: Value, change: Value, values: Value) -> Value:
    return system.column([_eigenvalue(system, square, change, eigenvalue) for eigenvalue in system.flat(values)])


def _singular_values(system: System, matrix: Value, change: Value, values: Value) -> Value:
    """The square of a singular value s is an eigenvalue of A^H A, so ds = d(s^2) / 2s.

    The zeros that pad the singular values of a wide matrix have the slope 0.
    """
    half = system.multiply(system.adjoint(matrix), change)
    gram, moved = system.multiply(system.adjoint(matrix), matrix), system.add(half, system.adjoint(half))
    slopes, count = [], min(system.size(matrix))
    for value in system.flat(values)[:count]:
        of_square = system.call("re", [_eigenvalue(system, gram, moved, system.multiply(value, value))])
        slopes.append(system.multiply(of_square, system.inverse(system.add(value, value))))
    return system.column(slopes + [system.number(0)] * len(system.flat(values)[count:]))


def _nuclear_norm(system: System, matrix: Value, change: Value, _: Value) -> Value:
    return system.total(system.flat(_singular_values(system, matrix, change, system.call("singular_values", [matrix]))))


def _pseudo_inverse(system: System, matrix: Value, change: Value, inverse: Value) -> Value:
    """-A+ dA A+  +  A+ A+^H dA^H (I - A A+)  +  (I - A+ A) dA^H A+^H A+, as long as the rank stays."""
    rows, columns = system.size(matrix)
    left = system.subtract(system.identity(rows), system.multiply(matrix, inverse))
    right = system.subtract(system.identity(columns), system.multiply(inverse, matrix))
    is_deficient = system.rational(system.call("rank", [matrix])) != min(rows, columns)
    if is_deficient and any(system.rational(x) != 0 for x in system.flat(system.product([left, change, right]))):
        raise Undefined("the pseudo-inverse jumps where the rank changes")
    turned, moved = system.adjoint(inverse), system.adjoint(change)
    return system.total(
        [
            system.negate(system.product([inverse, change, inverse])),
            system.product([inverse, turned, moved, left]),
            system.product([right, moved, turned, inverse]),
        ]
    )


def _cholesky(system: System, _: Value, change: Value, factor: Value) -> Value:
    """L times the lower triangle of L^-1 dA L^-H, with its diagonal halved."""
    if any(system.rational(entry) != 0 for entry in system.flat(system.subtract(change, system.adjoint(change)))):
        raise Undefined("a matrix that is not symmetric has no Cholesky factor")
    inverse = system.inverse(factor)
    rows = system.entries(system.product([inverse, change, system.adjoint(inverse)]))
    half, zero = system.number(Fraction(1, 2)), system.number(0)
    lower = [[*row[:i], system.multiply(half, row[i]), *[zero] * (len(row) - i - 1)] for i, row in enumerate(rows)]
    return system.multiply(factor, system.matrix(lower))


SLOPES: Mapping[str, Callable[[System, Value, Value, Value], Value]] = {
    "eigenvalues": _eigenvalues,
    "singular_values": _singular_values,
    "spectral_norm": _singular_values,
    "nuclear_norm": _nuclear_norm,
    "pinv": _pseudo_inverse,
    "cholesky": _cholesky,
}
