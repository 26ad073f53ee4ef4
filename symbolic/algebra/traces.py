"""The trace of a word in which nothing cancels: a known value, a sum or a mean of traces, or an atom."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms.matrix import (
    Matrix,
    Word,
    of_word,
    word_key,
)
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Scalar, product
from eqcheck.symbolic.algebra.matrices import kronecker, matrix_functions, products, structure
from eqcheck.symbolic.algebra.scalars import function_atoms, powers, signs, special
from eqcheck.symbolic.algebra.sums import matrix_sums, means, summation
from eqcheck.symbolic.tree.nodes import Kind, call


def of_cycle(ring: Ring, word: Word) -> Scalar:
    """The trace of a word in which nothing cancels, even around its ends."""
    word = min(products.variants(word), key=word_key)
    if (known := _known_trace(ring, word)) is not None:
        return known
    for place, letter in enumerate(word):
        if letter.kind == "mean" or (letter.kind == "sum" and not summation.is_anchored(word)):
            through = means.trace_through if letter.kind == "mean" else matrix_sums.trace_through
            return through(ring, word, place)
    if ring.reducer is not None and (reduced := ring.reducer.trace(word)) is not None:
        return reduced
    return structure.trace_atom(ring, word)


def _known_trace(ring: Ring, word: Word) -> Scalar | None:
    """The trace or the 1 x 1 product, if the kinds of its letters give it, and otherwise None.

    A correlation matrix has ones on its diagonal, the entries of a simplex add up to 1 and those of a pattern to its
    count, and a triangular matrix has zeros on one side. A Kronecker product, a function of a matrix, diag(x) and an
    entry of a product of diagonal matrices have rules of their own.
    """
    if len(word) == 1:
        (letter,) = word
        if letter.kind == "kron":
            return kronecker.trace(ring, letter)
        if letter.kind == "function":
            return matrix_functions.trace(ring, letter)
        if letter.kind == "diag":
            return products.multiply(ring, products.ones(ring, letter.rows).transposed, letter.inner).scalar
        if structure.kind_of(letter) is Kind.CORRELATION:
            return ring.scalar(letter.rows)
    kinds = [structure.kind_of(letter) or letter.kind for letter in word]
    if kinds in (["ones", Kind.SIMPLEX], [Kind.SIMPLEX, "ones"]):
        return UNIT
    is_square_of_pattern = kinds == [Kind.PATTERN, Kind.PATTERN] and word[0].transposed is word[1]
    if is_square_of_pattern or kinds in (["ones", Kind.PATTERN], [Kind.PATTERN, "ones"]):
        return special.function(ring, call("count", word[kinds.index(Kind.PATTERN)].upright.tree))
    if kinds == ["basis", Kind.CORRELATION, "basis"] and word[0].transposed is word[2]:
        return UNIT
    if len(word) == 3 and kinds[0] == "basis" == kinds[2]:  # The entry e_i' A e_j, which lies i - j below the diagonal.
        below_diagonal, traits = word[0].inner - word[2].inner, structure.traits_of(word[1])
        below_diagonal = -below_diagonal if word[1].flipped else below_diagonal
        if traits.zero_above != traits.zero_below and signs.is_positive(
            ring, below_diagonal if traits.zero_below else -below_diagonal
        ):
            return NOTHING
    if ring.expanding and kinds[0] == "basis" == kinds[-1] and all(letter.diagonal for letter in word[1:-1]):
        return _entry_of_diagonal(ring, word)
    return None


def _entry_of_diagonal(ring: Ring, word: Word) -> Scalar | None:
    """e_i' D e_j for a product D of diagonal letters, in terms of their entries. None if it is as simple as can be."""
    row, *letters, column = word

    def entry(value: Matrix) -> Scalar:
        return products.multiply(ring, of_word((row,)), value, of_word((row.transposed,))).scalar

    if column is not row.transposed:
        return function_atoms.delta(ring, row.inner - column.inner) * entry(of_word(word[1:-1]))
    if len(letters) > 1:
        return product(entry(of_word((letter,))) for letter in letters)
    if letters[0].kind == "inverse":
        return powers.reciprocal(ring, entry(letters[0].inner))
    return powers.power(ring, entry(letters[0].inner[0]), letters[0].inner[1]) if letters[0].kind == "power" else None
