"""Block matrices and matrices that are written out.

The block A at row k and column l is the word E_k' A F_l, where E_k picks the rows of part k. For parts of one row,
E_k' is a basis vector. Products of block matrices then follow from E_k E_l' being the identity or zero.
"""

from __future__ import annotations

from typing import TypeAlias

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, matrix_sum, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, as_scalar
from eqcheck.symbolic.algebra.matrices import products
from eqcheck.symbolic.algebra.scalars import function_atoms
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Blocks, Expr, Number, as_expr
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.sizes import canonical_size

Grid: TypeAlias = list[list[Matrix]]
Partition: TypeAlias = tuple[Expr, ...]


def short_length(size: Expr) -> int | None:
    """The size, if it is a number small enough to write the entries out."""
    return int(size.value) if isinstance(size, Number) and size.value <= entries.LONGEST_WRITTEN_OUT else None


def basis(ring: Ring, size: Expr, position: Scalar) -> Matrix:
    """The basis vector of this size with its 1 at `position`, counted from 1."""
    tree = entries.basis_vector(size, trees.of_scalar(position))
    return of_word(() if size == ONE else (ring.letter("basis", tree, position),))


def _part(ring: Ring, sizes: Partition, number: int) -> Matrix:
    """The matrix E_k that picks the rows of part `number`, counted from 0. A small one is written in basis vectors."""
    whole = canonical_size(build.add(*sizes))
    if len(sizes) == 1:
        return of_word((), whole)
    if short_length(whole):
        *before, height = (short_length(size) or 0 for size in sizes[: number + 1])
        rows = (
            products.multiply(
                ring,
                basis(ring, sizes[number], as_scalar(row)),
                basis(ring, whole, as_scalar(sum(before) + row)).transposed,
            )
            for row in range(1, height + 1)
        )
        return matrix_sum(sizes[number], whole, rows)
    row = (build.identity(s) if k == number else build.zeros((sizes[number], s)) for k, s in enumerate(sizes))
    return of_word((ring.letter("part", Blocks((tuple(row),)), (sizes, number)),))


def merge(ring: Ring, left: Letter, right: Letter) -> Matrix | None:
    """The product of two letters that are parts, basis vectors or ones, or None if it stays a word.

        E_k E_l' = I or 0     E_k 1 = 1     e_i' e_j = δ_ij     e_i' 1 = 1     1' 1 = n

    The last E_k' E_k, or e_n e_n', becomes the identity less the others.
    """
    # Two parts of the same partition. A flipped part is E_k'.
    if left.kind == "part" == right.kind and left.inner[0] == right.inner[0] and left.flipped != right.flipped:
        if right.flipped:
            return of_word((), left.rows) if left.transposed is right else Matrix(left.rows, right.columns, {})
        return _rest_of_identity(ring, left.inner[0]) if _is_last(right) and left.transposed is right else None
    if left.kind == "part" and right.kind == "ones" and not left.flipped and not right.flipped:
        return products.ones(ring, left.rows)
    if left.kind == "ones" and right.kind == "part" and left.flipped and right.flipped:
        return products.ones(ring, right.columns).transposed
    if "part" in (left.kind, right.kind):
        return None
    if left.columns == ONE:  # A column times a row. What is left after this is a row times a column.
        length = short_length(left.rows)
        if length and left.kind == "basis" and left.transposed is right and left.inner.rational == length:
            return _rest_of_identity(ring, (ONE,) * length)
        return None
    if left.kind == "basis" == right.kind:
        return of_scalar(function_atoms.delta(ring, left.inner - right.inner))
    return of_scalar(ring.scalar(left.columns) if left.kind == right.kind else UNIT)


def _is_last(part: Letter) -> bool:
    return bool(part.inner[1] == len(part.inner[0]) - 1)


def _rest_of_identity(ring: Ring, sizes: Partition) -> Matrix:
    """The last diagonal block is written as the identity less the others, so that all of them add up to it."""
    others = [_part(ring, sizes, number) for number in range(len(sizes) - 1)]
    return of_word((), others[0].columns).plus(products.multiply(ring, e.transposed, e) * -1 for e in others)


def assembled(ring: Ring, grid: Grid) -> Matrix:
    """The matrix with these blocks: the sum of E_k' A_kl F_l."""
    heights, widths = tuple(row[0].rows for row in grid), tuple(block.columns for block in grid[0])
    rows = [_part(ring, heights, k).transposed for k in range(len(heights))]
    columns = [_part(ring, widths, k) for k in range(len(widths))]
    placed = (
        products.multiply(ring, row, block, column)
        for row, line in zip(rows, grid, strict=True)
        for column, block in zip(columns, line, strict=True)
        if block
    )
    return matrix_sum(rows[0].rows, columns[0].columns, placed)


def written(ring: Ring, tree: Blocks) -> Matrix:
    value = assembled(ring, [[ring.matrix(block) for block in row] for row in tree.rows])
    return Matrix(*shape(tree), value.terms)


def row_partition(value: Matrix) -> Partition | None:
    """How the rows are split, if the matrix was put together from blocks."""
    for first in (word[0] for word in value.terms if word):
        if first.kind == "part" and first.flipped:
            sizes: Partition = first.inner[0]
            return sizes
        if first.kind == "basis" and not first.flipped and isinstance(first.tree, Blocks):
            return (ONE,) * len(first.tree.rows)
    return None


def split(ring: Ring, value: Matrix, heights: Partition, widths: Partition) -> Grid:
    """The blocks E_k A F_l' of the matrix, for these heights and widths."""
    columns = [_part(ring, widths, k).transposed for k in range(len(widths))]
    rows = (products.multiply(ring, _part(ring, heights, k), value) for k in range(len(heights)))
    return [[products.multiply(ring, row, column) for column in columns] for row in rows]


def as_grid(ring: Ring, value: Matrix) -> Grid | None:
    heights, widths = row_partition(value), row_partition(value.transposed)
    if heights is None and widths is None:
        return None
    return split(ring, value, heights or (value.rows,), widths or (value.columns,))


def square_grid(ring: Ring, value: Matrix) -> Grid | None:
    """The blocks, with square ones on the diagonal."""
    sizes = row_partition(value) or row_partition(value.transposed)
    return None if sizes is None else split(ring, value, sizes, sizes)


def side_by_side(ring: Ring, columns: list[Matrix]) -> Matrix:
    """The matrix with these columns."""
    width = as_expr(len(columns))
    placed = (products.multiply(ring, c, basis(ring, width, as_scalar(k)).transposed) for k, c in enumerate(columns, 1))
    return matrix_sum(columns[0].rows, width, placed)
