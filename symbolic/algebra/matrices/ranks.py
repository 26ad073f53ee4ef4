"""Ranks: what leaves them unchanged, and the matrices whose rank is known."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, flip, of_word, word_key
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar, product
from eqcheck.symbolic.algebra.matrices import factoring, kronecker, products, structure
from eqcheck.symbolic.algebra.scalars import rational, signs
from eqcheck.symbolic.tree.nodes import call


def rank(ring: Ring, value: Matrix) -> Scalar:
    """The rank: a size or a trace where that is known, and otherwise an atom between 0 and both sizes.

    Factors that cannot change it are dropped first, and rank(A ⊗ B) = rank A rank B.
    """
    if value.rows == value.columns and (known := _of_square(ring, value)) is not None:
        return known
    scale, core = factoring.scaled(ring, value)
    value = core if signs.is_nonzero(ring, scale) else value
    # One word, without a coefficient that may be 0.
    if len(value.terms) == 1 and value == core and (word := next(iter(value.terms))):
        if len(word) == 1 and word[0].kind == "kron":
            return product(rank(ring, factor) for factor in kronecker.factors_of(word[0]))
        if (simpler := _of_same_rank(ring, word)) != word:
            return rank(ring, of_word(simpler))
        for side in (word, flip(word)):  # A product of injective letters has full column rank.
            if all(structure.is_injective(ring, letter) for letter in side):
                return ring.scalar(side[-1].columns)
    unknown = ring.atomic("opaque", call("rank", rational.canonical(ring, trees.of_matrix(value))))
    for nonnegative in (unknown, *(ring.scalar(size) - unknown for size in (value.rows, value.columns))):
        signs.learn(ring, nonnegative, masks.NONNEGATIVE)
    return unknown


def _of_square(ring: Ring, value: Matrix) -> Scalar | None:
    """The size if the matrix is invertible, its trace if it is idempotent, and otherwise None."""
    if structure.is_invertible(ring, value):
        return ring.scalar(value.rows)
    excess = products.multiply(ring, value, value) - value
    excess = excess if ring.reducer is None else ring.reducer.matrix(excess)
    return None if rational.normal_matrix(ring, excess) else products.trace(ring, value)


def _of_same_rank(ring: Ring, word: Word) -> Word:
    """A word of the same rank that is simpler, if there is one.

    It drops an injective first factor of the word or its transpose, halves a real U' U, or else takes the lesser of the
    word and its transpose.
    """
    for side in (word, flip(word)) if len(word) > 1 else ():
        if structure.is_injective(ring, side[0]):
            return side[1:]
    if ring.real and word == flip(word) and len(word) % 2 == 0:
        return word[: len(word) // 2]
    return min(word, flip(word), key=word_key)
