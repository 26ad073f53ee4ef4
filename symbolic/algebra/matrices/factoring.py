"""The ways to write a matrix as a product, on which inverses, determinants and definiteness rest."""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, of_word, word_key
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import content
from eqcheck.symbolic.algebra.scalars import powers, rational, signs
from eqcheck.symbolic.tree.nodes import Add, Expr, Mul
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import subtrees


class Stripped(NamedTuple):
    """The matrix `left` `core` `right`, where `left` and `right` have square letters only."""

    left: Word
    core: Matrix
    right: Word


def stripped(value: Matrix) -> Stripped:
    """The matrix with the square letters taken out that all its terms begin with, or end with: A (X + Y) B."""
    words = list(value.terms) or [()]

    def shared(place: int, room: int) -> bool:
        return all(len(word) > room and word[place] is words[0][place] and word[place].square for word in words)

    start = end = 0
    while shared(start, start):
        start += 1
    while shared(-1 - end, start + end):
        end += 1
    core = value.with_terms({word[start : len(word) - end]: c for word, c in value.terms.items()})
    return Stripped(words[0][:start], core, words[0][len(words[0]) - end :])


def scaled(ring: Ring, value: Matrix) -> tuple[Scalar, Matrix]:
    """A scalar and a matrix whose product is the value. Multiples of one matrix give the same matrix.

    The scalar is 1 or, up to its sign, a coefficient. One that may be zero is taken only if it divides all the others.
    """
    value = rational.normal_matrix(ring, value)
    ordered = [value.terms[word] for word in sorted(value.terms, key=word_key)]
    if not ordered:
        return UNIT, value
    units = {coefficient * (1 / content(coefficient)) for coefficient in ordered}
    scale = ordered[0] if len(units) == 1 else next((c for c in ordered if signs.is_nonzero(ring, c)), UNIT)
    if len(ordered) > 1 and signs.of_scalar(ring, scale) == masks.NEGATIVE and not ring.expanding:
        scale = -scale
    return scale, rational.normal_matrix(ring, value * powers.reciprocal(ring, scale))


def halves(value: Matrix) -> tuple[Matrix, Matrix] | None:
    """A matrix of one term as a product of two square matrices, or None if its word cannot be cut so."""
    if len(value.terms) == 1:
        ((word, coefficient),) = value.terms.items()
        for place in range(1, len(word)):
            if word[place].rows == value.rows:
                return of_word(word[:place]) * coefficient, of_word(word[place:])
    return None


def square_factors(tree: Expr) -> tuple[Expr, ...]:
    """The factors of a product of square matrices with a sum among them, which multiplying out would hide."""
    if not isinstance(tree, Mul) or is_scalar(tree) or any(shape(f)[0] != shape(f)[1] for f in tree.factors):
        return ()
    sums = [
        factor for factor in tree.factors if not is_scalar(factor) and any(isinstance(n, Add) for n in subtrees(factor))
    ]
    return tree.factors if sums and sum(not is_scalar(factor) for factor in tree.factors) > 1 else ()


def lacks_rank(ring: Ring, value: Matrix) -> bool:
    """Whether the square matrix is known to be singular because its terms are too thin.

    A word's rank is at most the width of any of its letters, and a sum's at most the sum of its terms' ranks.
    """
    size, ranks = ring.scalar(value.rows), []
    for word in value.terms:
        widths = (ring.scalar(letter.columns) for letter in word)
        ranks.append(next((width for width in widths if signs.is_positive(ring, size - width)), size))
    return signs.is_positive(ring, size - total(ranks))
