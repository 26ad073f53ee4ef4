"""Inverses of square matrices: of products, Kronecker products, blocks and updates of low rank."""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, Word, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NeverDefined, Scalar
from eqcheck.symbolic.algebra.matrices import blocks, factoring, kronecker, products, schur, structure
from eqcheck.symbolic.algebra.scalars import powers
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Pow

_MOST_OUTER_PRODUCTS = 4


class LowRank(NamedTuple):
    """The matrix `base` + `columns` `rows`, where `base` is invertible and the others are thin."""

    base: Matrix
    columns: Matrix
    rows: Matrix


def low_rank(ring: Ring, value: Matrix) -> LowRank | None:
    """The matrix as an invertible one plus a few outer products of vectors, or None if it has no such form."""
    rows: dict[Word, Matrix] = {}
    base: dict[Word, Scalar] = {}
    for word, coefficient in value.terms.items():
        narrow = next((place for place, letter in enumerate(word) if letter.rows == ONE), None)
        if narrow is None:
            base[word] = coefficient
        else:
            row = of_word(word[narrow:]) * coefficient
            rows[word[:narrow]] = rows[word[:narrow]] + row if word[:narrow] in rows else row
    if not 0 < len(rows) <= _MOST_OUTER_PRODUCTS or not structure.is_invertible(ring, value.with_terms(base)):
        return None
    columns = blocks.side_by_side(ring, [of_word(word) for word in rows])
    stacked = blocks.side_by_side(ring, [row.transposed for row in rows.values()]).transposed
    return LowRank(value.with_terms(base), columns, stacked)


def capacitance(ring: Ring, update: LowRank) -> Matrix:
    """I + V A^-1 U, for the update A + U V. Woodbury's identity and the determinant lemma reduce to it."""
    inner = products.multiply(ring, update.rows, inverse(ring, update.base), update.columns)
    return inner + of_word((), inner.rows)


def inverse(ring: Ring, value: Matrix) -> Matrix:
    """The inverse, where it exists. Square factors of an invertible product are invertible too."""
    if set(value.terms) <= {()}:
        return of_scalar(powers.reciprocal(ring, value.scalar), value.rows)
    scale, value = factoring.scaled(ring, value)
    if factoring.lacks_rank(ring, value):
        raise NeverDefined("an inverse never exists")
    left, core, right = factoring.stripped(value)
    factors = [
        *(inverse_of_letter(ring, letter) for letter in reversed(right)),
        _inverse_of_core(ring, core),
        *(inverse_of_letter(ring, letter) for letter in reversed(left)),
    ]
    return products.multiply(ring, *factors) * powers.reciprocal(ring, scale)


def _inverse_of_core(ring: Ring, core: Matrix) -> Matrix:
    """The inverse of a matrix that has no scalar or square letter left to take out.

    It goes by square halves, Kronecker factors, blocks, or the Sherman-Morrison-Woodbury formula, and is else a letter.

        (A + U V)^-1 = A^-1 - A^-1 U (I + V A^-1 U)^-1 V A^-1
    """
    if set(core.terms) == {()}:
        return inverse(ring, core)
    if pair := factoring.halves(core):
        return products.multiply(ring, inverse(ring, pair[1]), inverse(ring, pair[0]))
    if factors := kronecker.common_factors(core):
        return kronecker.kron(ring, *(inverse(ring, factor) for factor in factors))
    if (grid := blocks.square_grid(ring, core)) and (inverted := schur.inverse_by_blocks(ring, grid)):
        return Matrix(core.rows, core.columns, blocks.assembled(ring, inverted).terms)
    if ring.expanding and (update := low_rank(ring, core)):
        ring.note("the Sherman-Morrison formula")
        base, middle = inverse(ring, update.base), inverse(ring, capacitance(ring, update))
        return base - products.multiply(ring, base, update.columns, middle, update.rows, base)
    return _new_inverse(ring, core)


def _new_inverse(ring: Ring, core: Matrix) -> Matrix:
    """The letter for the inverse. If the inverse of the transpose has a letter already, it is that one's transpose."""
    scale, mirrored = factoring.scaled(ring, core.transposed)
    known = ring.letters.get(Pow(trees.of_matrix(mirrored), MINUS_ONE))
    if known is not None and mirrored != core:
        return of_word((known.transposed,)) * powers.reciprocal(ring, scale)
    symmetric, diagonal = core.transposed == core, all(letter.diagonal for letter in core.letters())
    tree = Pow(trees.of_matrix(core), MINUS_ONE)
    return of_word((ring.letter("inverse", tree, core, symmetric=symmetric, diagonal=diagonal),))


def inverse_of_letter(ring: Ring, letter: Letter) -> Matrix:
    """The inverse of one letter. A new inverse letter is linked to it, so that the two cancel in products."""
    if letter.inverse is not None:
        return of_word((letter.inverse,))
    if letter.flipped:
        return inverse_of_letter(ring, letter.transposed).transposed
    if letter.kind == "inverse":
        inner: Matrix = letter.inner
        return inner
    if letter.kind == "kron" and (factors := kronecker.square_factors(letter)):
        return kronecker.kron(ring, *(inverse(ring, factor) for factor in factors))
    value = _new_inverse(ring, of_word((letter,)))
    (other,) = value.letters()
    for first, second in ((letter, other), (letter.transposed, other.transposed)):
        first.inverse, second.inverse = second, first
    return value
