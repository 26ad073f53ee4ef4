"""Determinants and inverses of block matrices, by Schur complements, and of written-out ones, by cofactors.

With an invertible pivot A, [[A, B], [C, D]] has the determinant |A| |S| for S = D - C A^-1 B, and S^-1 is the last
block of its inverse (Horn and Johnson, Matrix Analysis, 0.7.3 and 0.8.5).
"""

from __future__ import annotations

from functools import cache

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, of_scalar
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, total
from eqcheck.symbolic.algebra.matrices import blocks, products, structure
from eqcheck.symbolic.algebra.scalars import powers, rational

_LARGEST_BY_COFACTORS = 9


def _has_entries(grid: blocks.Grid) -> bool:
    return len(grid) <= _LARGEST_BY_COFACTORS and all(block.is_scalar for row in grid for block in row)


def _by_cofactors(ring: Ring, cells: list[list[Scalar]]) -> Scalar:
    """The determinant by Laplace's expansion along the rows. Each minor is computed once, so it takes 2^n of them."""

    @cache
    def minor(columns: tuple[int, ...]) -> Scalar:
        """The determinant of these columns in as many of the last rows."""
        ring.deadline.check()
        if not columns:
            return UNIT
        row = cells[len(cells) - len(columns)]
        terms = (
            row[column] * minor(columns[:place] + columns[place + 1 :]) * (-1) ** place
            for place, column in enumerate(columns)
            if row[column]
        )
        return rational.normal(ring, total(terms))

    return minor(tuple(range(len(cells))))


def _pivot(ring: Ring, grid: blocks.Grid) -> int | None:
    """The place of a diagonal block that has only zeros in its row or its column, or else is invertible. Or None."""
    places = range(len(grid))
    for k in places:
        if _stands_alone(grid, k):
            return k
    return next((k for k in places if structure.is_invertible(ring, grid[k][k])), None)


def _stands_alone(grid: blocks.Grid, k: int) -> bool:
    others = [place for place in range(len(grid)) if place != k]
    return not any(grid[k][place] for place in others) or not any(grid[place][k] for place in others)


def _complement(ring: Ring, grid: blocks.Grid, k: int) -> blocks.Grid:
    """The Schur complement of the diagonal block k."""
    others = [place for place in range(len(grid)) if place != k]
    if _stands_alone(grid, k):
        return [[grid[i][j] for j in others] for i in others]
    ring.note("the Schur complement")
    pivot = _inverse_of_block(ring, grid[k][k])
    return [[grid[i][j] - products.multiply(ring, grid[i][k], pivot, grid[k][j]) for j in others] for i in others]


def determinant_factors(ring: Ring, grid: blocks.Grid) -> list[Matrix] | None:
    """Smaller matrices whose determinants multiply to the grid's, or None if no pivot is found."""
    if len(grid) == 1:
        return [grid[0][0]]
    if _has_entries(grid):
        return [of_scalar(_by_cofactors(ring, [[block.scalar for block in row] for row in grid]))]
    if len(grid) == 2 and grid[0] == grid[1][::-1]:
        # |[[A, B], [B, A]]| = |A + B| |A - B| needs no inverse.
        return [grid[0][0] + grid[0][1], grid[0][0] - grid[0][1]]
    k = _pivot(ring, grid)
    rest = None if k is None else determinant_factors(ring, _complement(ring, grid, k))
    return None if k is None or rest is None else [grid[k][k], *rest]


def inverse_by_blocks(ring: Ring, grid: blocks.Grid) -> blocks.Grid | None:
    """The blocks of the inverse of an invertible matrix, or None if no pivot is found.

    With the pivot A and its complement S, which is inverted in the same way, the inverse of [[A, B], [C, D]] is

        [[A^-1 + A^-1 B S^-1 C A^-1, -A^-1 B S^-1], [-S^-1 C A^-1, S^-1]]
    """
    if len(grid) == 1:
        return [[_inverse_of_block(ring, grid[0][0])]]
    if _has_entries(grid):  # A small matrix of scalars needs no pivot.
        return _by_adjugate(ring, [[block.scalar for block in row] for row in grid])
    k = _pivot(ring, grid)
    inverted_complement = None if k is None else inverse_by_blocks(ring, _complement(ring, grid, k))
    if k is None or inverted_complement is None:
        return None
    ring.note("inversion by blocks")
    pivot = _inverse_of_block(ring, grid[k][k])
    # These are -A^-1 B and -C A^-1. `column` and `top` are the result's blocks below and beside the pivot's.
    beside = [products.multiply(ring, pivot, block) * -1 for place, block in enumerate(grid[k]) if place != k]
    below = [products.multiply(ring, row[k], pivot) * -1 for place, row in enumerate(grid) if place != k]
    column = [_dot(ring, row, below) for row in inverted_complement]
    top = [_dot(ring, beside, [row[j] for row in inverted_complement]) for j in range(len(inverted_complement))]
    result = [[*row[:k], block, *row[k:]] for row, block in zip(inverted_complement, column, strict=True)]
    result.insert(k, [*top[:k], pivot + _dot(ring, beside, column), *top[k:]])
    return result


def _dot(ring: Ring, row: list[Matrix], column: list[Matrix]) -> Matrix:
    first, *others = (products.multiply(ring, a, b) for a, b in zip(row, column, strict=True))
    return first.plus(others)


def _by_adjugate(ring: Ring, cells: list[list[Scalar]]) -> blocks.Grid:
    """The inverse of a matrix of scalars, by Cramer's rule."""
    ring.note("cofactors")
    scale, places = powers.reciprocal(ring, _by_cofactors(ring, cells)), range(len(cells))

    def cofactor(i: int, j: int) -> Scalar:
        minor = [[cells[r][c] for c in places if c != j] for r in places if r != i]
        return rational.normal(ring, _by_cofactors(ring, minor) * scale * (-1) ** (i + j))

    return [[of_scalar(cofactor(j, i)) for j in places] for i in places]


def _inverse_of_block(ring: Ring, block: Matrix) -> Matrix:
    return ring.matrix(trees.of_matrix(block) ** -1)
