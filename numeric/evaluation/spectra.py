"""What needs a matrix's eigenvalues or rank, with rigorous bounds."""

from __future__ import annotations

from flint import acb, acb_mat, arb, arb_mat, fmpq, fmpq_mat

from eqcheck.numeric.evaluation.system import System, Uncertain, Undefined, Value
from eqcheck.symbolic.errors import Unsupported

LARGEST_EIGENPROBLEM = 40


def _nearly_diagonal(square: Value) -> tuple[Value, Value, list[Value], Value]:
    """Q, its inverse, a real diagonal D, and a bound on the norm of Q^-1 A Q - D. Eigenvalues may be repeated."""
    square = acb_mat(square)
    size = square.nrows()
    if size > LARGEST_EIGENPROBLEM:
        raise Unsupported(f"the eigenvalues of a matrix of more than {LARGEST_EIGENPROBLEM} rows")
    vectors = square.mid().eig(right=True, algorithm="approx")[1].mid()
    try:
        inverse = vectors.inv()
    except ZeroDivisionError:
        raise Uncertain("a matrix may lack a basis of eigenvectors") from None
    rest = inverse * square * vectors
    diagonal = [rest[i, i].real.mid() for i in range(size)]
    for i in range(size):
        rest[i, i] -= diagonal[i]
    return vectors, inverse, diagonal, sum((entry.abs_upper() for entry in rest.entries()), arb(0)).upper()


def principal_power(system: System, square: Value, exponent: Value) -> Value:
    """Of a matrix with positive eigenvalues; for a positive definite one, the power that is so too.

    By Cauchy's formula on a contour at distance r around the eigenvalues, a change of norm e < r to the diagonal
    matrix changes its power by at most length / (2 pi) * max |z^t| * e / (r (r - e)).
    """
    rows = system.entries(square)
    if all(entry == 0 for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j):
        return system.diagonal_matrix([system.power(row[i], exponent) for i, row in enumerate(rows)])
    if type(square) is acb_mat or type(exponent) is acb:
        raise Unsupported("a fractional power of a complex matrix")
    vectors, inverse, diagonal, change = _nearly_diagonal(square)
    lowest, highest = min(diagonal), max(diagonal)
    if lowest < -change:
        raise Undefined("a fractional power of a matrix with a negative eigenvalue")
    if not change < lowest * 2**-20:
        raise Uncertain("a matrix under a fractional power may have an eigenvalue that is not positive")
    radius = lowest / 2
    largest = (radius**exponent).upper().max(((highest + radius) ** exponent).upper())
    bound = ((highest - lowest) / arb.pi() + radius) * largest * change / (radius * (radius - change))
    error = acb(arb(0, bound.upper()), arb(0, bound.upper()))
    middle = acb_mat(
        [[error + (x**exponent if i == j else 0) for j in range(len(rows))] for i, x in enumerate(diagonal)]
    )
    return (vectors * middle * inverse).real


def spectral_norm(system: System, matrix: Value) -> Value:
    if type(matrix) in (acb, acb_mat):
        raise Unsupported("the spectral norm of a complex matrix")
    gram = system.multiply(system.transpose(matrix), matrix)
    if type(gram) in (fmpq_mat, arb_mat):
        _, _, diagonal, change = _nearly_diagonal(gram)
        # Bauer and Fike: the discs of this radius cover the eigenvalues, and each cluster of them holds its share.
        gram = max(diagonal) + arb(0, (2 * len(diagonal) * change).upper())
    return system.power(gram, fmpq(1, 2))


def rank(system: System, matrix: Value) -> Value:
    rows, columns = system.size(matrix)
    if type(matrix) in (fmpq, fmpq_mat):
        return fmpq(fmpq_mat(system.entries(matrix)).rank())
    other = system.transpose(matrix)
    gram = system.multiply(other, matrix) if columns <= rows else system.multiply(matrix, other)
    if system.determinant(gram) != 0:
        return fmpq(min(rows, columns))
    raise Uncertain("the rank of a matrix that is not rational")
