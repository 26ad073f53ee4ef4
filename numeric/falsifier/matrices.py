"""Random rational matrices that have a structure by construction."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any

from flint import fmpq, fmpq_mat

from eqcheck.numeric.evaluation import NUMBERS
from eqcheck.numeric.evaluation.gaussian import from_parts
from eqcheck.numeric.falsifier.styles import Style, magnitude, real
from eqcheck.numeric.rationals import to_fmpq


def general(rng: Random, style: Style, rows: int, columns: int) -> Any:
    entries = (real(rng, style) for _ in range(rows * columns))
    return fmpq_mat(rows, columns, list(map(to_fmpq, entries)))


def diagonal(entries: list[Any]) -> Any:
    return fmpq_mat([[entry if i == j else 0 for j in range(len(entries))] for i, entry in enumerate(entries)])


def low_rank(rng: Random, style: Style, rows: int, columns: int) -> Any:
    """A product of two thin factors, whose rank is below the full one unless that is 1."""
    rank = rng.randint(1, max(1, min(rows, columns) - 1))
    return general(rng, style, rows, rank) * general(rng, Style.PLAIN, rank, columns)


def _unit_lower(rng: Random, style: Style, size: int) -> Any:
    lower = general(rng, style, size, size)
    for i in range(size):
        for j in range(i, size):
            lower[i, j] = int(i == j)
    return lower


def _basis(rng: Random, style: Style, size: int) -> Any:
    """An invertible matrix of determinant 1, so that whole entries give a whole inverse."""
    simple = style in (Style.PLAIN, Style.EDGE, Style.LEVEL)
    first, second = (_unit_lower(rng, Style.EDGE if simple else Style.SIGNED, size) for _ in range(2))
    return first * second.transpose()


def definite(rng: Random, style: Style, size: int) -> Any:
    """L D L', with a unit triangular L. Every positive definite matrix has this form."""
    lower = _unit_lower(rng, Style.SIGNED if style in (Style.TINY, Style.LARGE) else style, size)
    if style not in (Style.PLAIN, Style.EDGE, Style.LEVEL):
        lower = (lower + diagonal([2] * size)) / 3
    pivots = [to_fmpq(magnitude(rng, style)) for _ in range(size)]
    return lower * diagonal(pivots) * lower.transpose()


def semidefinite(rng: Random, style: Style, size: int) -> Any:
    """F F', which is singular about half of the time."""
    factor = general(rng, style, size, size if rng.random() < 0.5 else rng.randint(1, max(1, size - 1)))
    return factor * factor.transpose()


def orthogonal(rng: Random, style: Style, size: int) -> Any:
    """Cayley's transform of a skew matrix, with columns negated at random, so that both determinants occur."""
    one, half = diagonal([1] * size), general(rng, Style.EDGE if style is Style.PLAIN else Style.PLAIN, size, size)
    skew = (half - half.transpose()) / (1 if style is Style.PLAIN else rng.choice((2, 3)))
    return (one + skew).solve(one - skew) * diagonal([rng.choice((1, -1)) for _ in range(size)])


def correlation(rng: Random, style: Style, size: int) -> Any:
    """The inner products of unit vectors, drawn a little towards the identity so that it is never singular."""
    units = []
    for _ in range(size):
        # The inverse of the stereographic projection takes rationals to rational points of the sphere.
        plane = general(rng, Style.PLAIN if style is Style.PLAIN else Style.SIGNED, 1, size).entries()
        norm = sum(x * x for x in plane)
        units.append([2 * x / (norm + 1) for x in plane] + [rng.choice((1, -1)) * (norm - 1) / (norm + 1)])
    weight = fmpq(1, 2) if style is Style.PLAIN else fmpq(rng.choice((50, 90, 99)), 100)
    return fmpq_mat(units) * fmpq_mat(units).transpose() * weight + diagonal([1 - weight] * size)


def permutation(rng: Random, _: Style, size: int) -> Any:
    return fmpq_mat([[int(i == j) for j in range(size)] for i in rng.sample(range(size), size)])


def antisymmetric(rng: Random, style: Style, size: int) -> Any:
    lower = _unit_lower(rng, style, size)
    return lower - lower.transpose()


def hermitian(rng: Random, style: Style, size: int) -> Any:
    lower = _unit_lower(rng, style, size) - diagonal([1] * size)
    symmetric = lower + lower.transpose() + diagonal([to_fmpq(real(rng, style)) for _ in range(size)])
    return from_parts(symmetric, antisymmetric(rng, style, size))


def unitary(rng: Random, style: Style, size: int) -> Any:
    """Cayley's transform of a Hermitian matrix."""
    one = diagonal([1] * size)
    skew = hermitian(rng, Style.EDGE if style is Style.PLAIN else Style.PLAIN, size) * NUMBERS.constant("i")
    return (one + skew).inv() * (one - skew) * rng.choice((1, -1))


def complex_low_rank(rng: Random, style: Style, rows: int, columns: int) -> Any:
    return unitary(rng, style, rows) * low_rank(rng, style, rows, columns) * unitary(rng, style, columns)


def orthonormal(rng: Random, style: Style, rows: int, columns: int) -> Any:
    """A corner of an orthogonal matrix: its columns are orthonormal if it is tall, and its rows if it is wide."""
    return fmpq_mat([row[:columns] for row in orthogonal(rng, style, max(rows, columns)).tolist()[:rows]])


def _with_eigenvalues(first: int, second: int, oblique: bool) -> Callable[[Random, Style, int, int], Any]:
    """A maker of diagonalisable matrices with these two eigenvalues. They are symmetric unless `oblique`."""

    def form(rng: Random, style: Style, size: int, _: int) -> Any:
        count = rng.randint(1, size - 1) if size > 1 and style is not Style.EDGE else rng.randint(0, size)
        basis = (_basis if oblique else orthogonal)(rng, style, size)
        return basis * diagonal([first] * count + [second] * (size - count)) * basis.inv()

    return form


def _nilpotent(rng: Random, style: Style, size: int, _: int) -> Any:
    """A strictly upper triangular matrix in another basis. Half of the time it is one block, whose square is 0."""
    upper, cut, squares_to_zero = general(rng, style, size, size), rng.randint(1, size), rng.random() < 0.5
    for i in range(size):
        for j in range(size):
            if not (i < cut <= j if squares_to_zero else i < j):
                upper[i, j] = 0
    basis = _basis(rng, style, size)
    return basis * upper * basis.inv()


def _cyclic(rng: Random, style: Style, size: int, _: int) -> Any:
    """An orthogonal matrix of order 3 or 4, as far as the size allows: it moves a few axes round."""
    length = min(size, rng.choice((3, 4)))
    shift = fmpq_mat([[int(j == ((i + 1) % length if i < length else i)) for j in range(size)] for i in range(size)])
    basis = orthogonal(rng, style, size)
    return basis * shift * basis.transpose()


def _normal(rng: Random, style: Style, size: int, _: int) -> Any:
    """A matrix that commutes with its transpose: a Q + b I, for an orthogonal Q."""
    return orthogonal(rng, style, size) * rng.randint(1, 3) + diagonal([rng.randint(-2, 2)] * size)


def _unitary_with_eigenvalues(first: Any, second: Any) -> Callable[[Random, Style, int, int], Any]:
    def form(rng: Random, style: Style, size: int, _: int) -> Any:
        basis, count = unitary(rng, style, size), rng.randint(0, size)
        return basis * NUMBERS.diagonal_matrix([first] * count + [second] * (size - count)) * NUMBERS.adjoint(basis)

    return form


ANY_SHAPE: tuple[Callable[[Random, Style, int, int], Any], ...] = (orthonormal, low_rank)
SQUARE = (
    _with_eigenvalues(1, 0, oblique=False),
    _with_eigenvalues(1, 0, oblique=True),
    _with_eigenvalues(1, -1, oblique=False),
    _with_eigenvalues(1, -1, oblique=True),
    _nilpotent,
    _cyclic,
    _normal,
)
"""With `ANY_SHAPE`, the solutions of the usual equations that are not linear: projections, reflections and so on."""
_I = NUMBERS.constant("i")
COMPLEX_SQUARE = (_unitary_with_eigenvalues(_I, -_I), _unitary_with_eigenvalues(fmpq(1), fmpq(-1)))
