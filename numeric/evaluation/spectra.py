"""Eigenvalues, singular values, ranks and what follows from them, for `Numbers`. They are exact, or rigorous balls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cmp_to_key
from typing import Any

from flint import acb, acb_mat, arb, fmpq, fmpq_mat, fmpq_poly

from eqcheck.numeric.evaluation.characteristic import adjugate, faddeev_leverrier
from eqcheck.numeric.evaluation.gaussian import GaussianMatrix, exact_parts
from eqcheck.numeric.evaluation.system import System, Uncertain, Undefined, Value
from eqcheck.symbolic.errors import Unsupported

LARGEST_EIGENPROBLEM = 40
_LARGEST_EXACT_EIGENPROBLEM = 12
_HALF = fmpq(1, 2)


def _nearly_diagonal(square: Value) -> tuple[Value, Value, list[Value], Value]:
    """Q, its inverse, the entries of a diagonal D, and a rigorous bound on the norm of Q^-1 A Q - D.

    Q holds approximate eigenvectors. Only the bound has to be right, so eigenvalues may be repeated.
    """
    square = acb_mat(square)
    size = square.nrows()
    if size > LARGEST_EIGENPROBLEM:
        raise Unsupported(f"the eigenvalues of a matrix of more than {LARGEST_EIGENPROBLEM} rows")
    vectors = square.mid().eig(right=True, algorithm="approx")[1].mid()
    try:
        inverse = vectors.inv()
    except ZeroDivisionError:
        raise Uncertain("a matrix may lack a basis of eigenvectors") from None
    residual = inverse * square * vectors
    diagonal = [residual[i, i].mid() for i in range(size)]
    for i in range(size):
        residual[i, i] -= diagonal[i]
    return vectors, inverse, diagonal, sum((entry.abs_upper() for entry in residual.entries()), arb(0)).upper()


def is_diagonal(system: System, square: Value) -> bool:
    return all(entry == 0 for i, row in enumerate(system.entries(square)) for j, entry in enumerate(row) if i != j)


def principal_power(system: System, square: Value, exponent: Value) -> Value:
    """A^t for a matrix with positive eigenvalues, as Q D^t Q^-1 with a rigorous radius.

    By Cauchy's formula on a contour at distance r around the eigenvalues, a change of norm e < r to the diagonal matrix
    changes its power by at most length / (2 pi) * max |z^t| * e / (r (r - e)).
    """
    rows = system.entries(square)
    if is_diagonal(system, square):
        return system.diagonal_matrix([system.power(row[i], exponent) for i, row in enumerate(rows)])
    if isinstance(exponent, acb):
        raise Unsupported("a complex power of a matrix")
    vectors, inverse, centres, change = _nearly_diagonal(square)
    diagonal, change = [x.real for x in centres], (change + sum(abs(x.imag) for x in centres)).upper()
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
    power = vectors * middle * inverse
    return power if isinstance(square, acb_mat) else power.real


def roots(polynomial: Any) -> list[tuple[Value, int]]:
    """The distinct roots of an `fmpq_poly`, each with its multiplicity. Rational ones are exact, real ones real."""
    distinct: list[tuple[Value, int]] = []
    for factor, multiplicity in polynomial.factor()[1]:
        if factor.degree() == 1:
            distinct.append((-factor[0] / factor[1], multiplicity))
        else:
            distinct += [
                (root.real if root.imag.is_zero() else root, multiplicity) for root, _ in factor.complex_roots()
            ]
    return distinct


def exact_characteristic(system: System, square: Value) -> Any | None:
    """The characteristic polynomial, if its coefficients are known to be rational."""
    if exact_parts(square) is None or system.size(square)[0] > _LARGEST_EXACT_EIGENPROBLEM:
        return None
    if type(square) is fmpq_mat:
        return square.charpoly()
    coefficients = [fmpq(1), *(coefficient for _, coefficient in faddeev_leverrier(system, square))]
    return fmpq_poly(coefficients[::-1]) if all(type(number) is fmpq for number in coefficients) else None


def _enclosed_eigenvalues(system: System, square: Value) -> list[Value]:
    """A ball around each eigenvalue, which is real where the eigenvalue surely is.

    By Bauer and Fike's theorem, discs of radius e around the entries of D cover the eigenvalues, and each cluster of
    discs holds as many as it has discs. A cluster is at most 2 n e wide, so that is the radius of each ball.
    """
    _, _, centres, change = _nearly_diagonal(square)
    error = arb(0, (2 * len(centres) * change).upper())
    balls = [centre + acb(error, error) for centre in centres]
    is_hermitian = not any(entry != 0 for entry in system.flat(square - system.adjoint(square)))

    def is_real(ball: Value) -> bool:
        # An eigenvalue of a real matrix that is not real has its mirror image beside it, so a lone one is real.
        is_alone = sum(ball.overlaps(other.conjugate()) for other in balls) == 1
        return is_alone and ball.imag.contains(0) and not isinstance(square, acb_mat)

    return [ball.real if is_hermitian or is_real(ball) else ball for ball in balls]


def _descending(first: Value, second: Value) -> int:
    """A comparison for sorting: larger real parts first, and where those may be equal, larger imaginary parts."""
    gap = acb(first - second)
    part = gap.imag if gap.real.contains(0) and gap.imag != 0 else gap.real.mid()
    return int(part < 0) - int(part > 0)


def eigenvalues(system: System, square: Value) -> list[Value]:
    """The eigenvalues, each as often as its multiplicity, descending by real and then by imaginary part."""
    if is_diagonal(system, square):
        values = [row[i] for i, row in enumerate(system.entries(square))]
    elif (polynomial := exact_characteristic(system, square)) is not None:
        values = [root for root, multiplicity in roots(polynomial) for _ in range(multiplicity)]
    else:
        values = _enclosed_eigenvalues(system, square)
    return sorted(values, key=cmp_to_key(_descending))


def gram(system: System, matrix: Value) -> Value:
    """The smaller of A^H A and A A^H."""
    rows, columns = system.size(matrix)
    adjoint = system.adjoint(matrix)
    return system.multiply(adjoint, matrix) if columns <= rows else system.multiply(matrix, adjoint)


def _root_of_square(system: System, square: Value) -> Value:
    """The square root of a number that is known to be nonnegative, although its ball may reach below 0."""
    square = system.call("re", [square])
    return square.nonnegative_part().sqrt() if type(square) is arb else system.power(square, _HALF)


def singular_values(system: System, matrix: Value) -> list[Value]:
    """The singular values, descending. There are as many as the shorter side of the matrix is long."""
    return [_root_of_square(system, square) for square in eigenvalues(system, gram(system, matrix))]


def rank(system: System, matrix: Value) -> int:
    """Exact for exact entries. Balls can show only a full rank, or a matrix of zeros."""
    if type(matrix) in (fmpq_mat, GaussianMatrix):
        return int(matrix.rank())
    if system.determinant(gram(system, matrix)) != 0:
        return min(system.size(matrix))
    if all(entry == 0 for entry in system.flat(matrix)):
        return 0
    raise Uncertain("the rank of a matrix that is not rational")


def pseudo_inverse(system: System, matrix: Value) -> Value:
    """Moore and Penrose's. At rank k it is -A^H M_k / c_k, by Faddeev and LeVerrier's recursion for A A^H.

    H. P. Decell, "An application of the Cayley-Hamilton theorem to generalized matrix inversion", SIAM Review 7, 1965.
    """
    (rows, columns), k, adjoint = system.size(matrix), rank(system, matrix), system.adjoint(matrix)
    if k == 0:
        return adjoint
    if k == min(rows, columns):
        inverse = system.inverse(gram(system, matrix))
    else:
        partial, coefficient = faddeev_leverrier(system, gram(system, matrix))[k - 1]
        inverse = system.multiply(system.negate(system.inverse(coefficient)), partial)
    return system.multiply(inverse, adjoint) if columns <= rows else system.multiply(adjoint, inverse)


def cholesky(system: System, square: Value) -> Value:
    """The lower triangular L with a positive diagonal and L L^H = A."""
    if any(entry != 0 for entry in system.flat(square - system.adjoint(square))):
        raise Undefined("a matrix that is not symmetric has no Cholesky factor")
    columns, remainder = [], square
    for k in range(system.size(square)[0]):
        pivot = system.call("re", [system.entry(remainder, k, k)])
        if system.sign(pivot) <= 0:
            raise Undefined("a matrix that is not positive definite has no Cholesky factor")
        column = system.matrix([[row[k] if i >= k else fmpq(0)] for i, row in enumerate(system.entries(remainder))])
        remainder = remainder - system.product([system.inverse(pivot), column, system.adjoint(column)])
        columns.append(system.flat(system.multiply(system.power(pivot, system.number(Fraction(-1, 2))), column)))
    return system.transpose(system.matrix(columns))


def _padded_singular_values(system: System, matrix: Value) -> Value:
    """The singular values as a vector, padded with zeros to one for each column."""
    values = singular_values(system, matrix)
    return system.column(values + [fmpq(0)] * (system.size(matrix)[1] - len(values)))


def _spectral_radius(system: System, square: Value) -> Value:
    moduli = [system.call("abs", [eigenvalue]) for eigenvalue in eigenvalues(system, square)]
    return system.extreme("max", moduli)


FUNCTIONS_OF_SPECTRA: Mapping[str, Callable[[System, Value], Value]] = {
    "rank": lambda system, a: fmpq(rank(system, a)),
    "pinv": pseudo_inverse,
    "adjugate": adjugate,
    "cholesky": cholesky,
    "eigenvalues": lambda system, a: system.column(eigenvalues(system, a)),
    "singular_values": _padded_singular_values,
    "spectral_norm": lambda system, a: singular_values(system, a)[0],
    "nuclear_norm": lambda system, a: system.total(singular_values(system, a)),
    "spectral_radius": _spectral_radius,
}
"""By their names in the table of functions."""
