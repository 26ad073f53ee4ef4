"""Inverses of square matrices, and the ways to write a matrix as a product that they and determinants rest on."""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.symbolic.algebra import (
    blocks,
    kronecker,
    masks,
    powers,
    products,
    rational,
    reading,
    signs,
    structure,
    trees,
)
from eqcheck.symbolic.algebra.matrices import Letter, Matrix, Word, of_scalar, of_word, word_key
from eqcheck.symbolic.algebra.ring import Ring
from eqcheck.symbolic.algebra.scalars import UNIT, Scalar, Undefined, total
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Add, Expr, Mul, Pow
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import subtrees

_MOST_OUTER_PRODUCTS = 4


class Stripped(NamedTuple):
    """The matrix `left` `core` `right`, where `left` and `right` have square letters only."""

    left: Word
    core: Matrix
    right: Word


class LowRank(NamedTuple):
    """The matrix `base` + `columns` `rows`, where `base` is invertible and the others are thin."""

    base: Matrix
    columns: Matrix
    rows: Matrix


def stripped(value: Matrix) -> Stripped:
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
    """A scalar and a matrix whose product is the value. Multiples of one matrix give the same matrix."""
    value = rational.normal_matrix(ring, value)
    ordered = [value.terms[word] for word in sorted(value.terms, key=word_key)]
    if not ordered:
        return UNIT, value
    units = {coefficient * (1 / rational.content(coefficient)) for coefficient in ordered}
    scale = ordered[0] if len(units) == 1 else next((c for c in ordered if signs.is_nonzero(ring, c)), UNIT)
    if len(ordered) > 1 and signs.of_scalar(ring, scale) == masks.NEGATIVE and not ring.expanding:
        scale = -scale
    return scale, rational.normal_matrix(ring, value * powers.reciprocal(ring, scale))


def low_rank(ring: Ring, value: Matrix) -> LowRank | None:
    """The matrix as an invertible one plus a few outer products of vectors."""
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
    inner = products.multiply(ring, update.rows, inverse(ring, update.base), update.columns)
    return inner + of_word((), inner.rows)


def halves(value: Matrix) -> tuple[Matrix, Matrix] | None:
    """A single product as that of two square ones."""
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
    """Whether its terms pass through too few dimensions to be invertible."""
    size, ranks = reading.scalar(ring, value.rows), []
    for word in value.terms:
        widths = (reading.scalar(ring, letter.columns) for letter in word)
        ranks.append(next((width for width in widths if signs.is_positive(ring, size - width)), size))
    return signs.is_positive(ring, size - total(ranks))


def inverse(ring: Ring, value: Matrix) -> Matrix:
    """The inverse, where it exists. Square factors of an invertible product are invertible too."""
    if set(value.terms) <= {()}:
        return of_scalar(powers.reciprocal(ring, value.scalar), value.rows)
    scale, value = scaled(ring, value)
    if lacks_rank(ring, value):
        raise Undefined("an inverse never exists")
    left, core, right = stripped(value)
    factors = [
        *(inverse_of_letter(ring, letter) for letter in reversed(right)),
        _inverse_of_core(ring, core),
        *(inverse_of_letter(ring, letter) for letter in reversed(left)),
    ]
    return products.multiply(ring, *factors) * powers.reciprocal(ring, scale)


def _inverse_of_core(ring: Ring, core: Matrix) -> Matrix:
    if set(core.terms) == {()}:
        return inverse(ring, core)
    if pair := halves(core):
        return products.multiply(ring, inverse(ring, pair[1]), inverse(ring, pair[0]))
    if factors := kronecker.common_factors(core):
        return kronecker.kron(ring, *(inverse(ring, factor) for factor in factors))
    if (grid := blocks.square_grid(ring, core)) and (inverted := blocks.inverse(ring, grid)):
        return Matrix(core.rows, core.columns, blocks.assembled(ring, inverted).terms)
    if ring.expanding and (update := low_rank(ring, core)):
        ring.note("the Sherman-Morrison formula")
        base, middle = inverse(ring, update.base), inverse(ring, capacitance(ring, update))
        return base - products.multiply(ring, base, update.columns, middle, update.rows, base)
    return _new_inverse(ring, core)


def _new_inverse(ring: Ring, core: Matrix) -> Matrix:
    scale, mirrored = scaled(ring, core.transposed)
    known = ring.letters.get(Pow(trees.of_matrix(mirrored), MINUS_ONE))
    if known is not None and mirrored != core:
        return of_word((known.transposed,)) * powers.reciprocal(ring, scale)
    symmetric, diagonal = core.transposed == core, all(letter.diagonal for letter in core.letters())
    tree = Pow(trees.of_matrix(core), MINUS_ONE)
    return of_word((ring.letter("inverse", tree, core, symmetric=symmetric, diagonal=diagonal),))


def inverse_of_letter(ring: Ring, letter: Letter) -> Matrix:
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
