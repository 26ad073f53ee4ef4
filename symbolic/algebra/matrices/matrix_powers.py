"""Whole and real powers of square matrices. A fractional power of a symmetric matrix is the semi-definite one."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, as_scalar, whole_part
from eqcheck.symbolic.algebra.forms.terms import content, is_whole
from eqcheck.symbolic.algebra.matrices import blocks, factoring, inverses, kronecker, products, structure
from eqcheck.symbolic.algebra.scalars import powers, signs
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import HALF, Pow

HIGHEST_MATRIX_POWER = 64


def power(ring: Ring, base: Matrix, exponent: Scalar) -> Matrix:
    """base^exponent for a square matrix.

    A small integer is multiplied out, and half an odd one goes through the root of a real symmetric matrix. Any other
    exponent must be whole, or the matrix positive definite, or else the power stays opaque.
    """
    number = exponent.rational
    if isinstance(number, int):
        if abs(number) > HIGHEST_MATRIX_POWER:
            raise Unsupported(f"powers of a matrix above {HIGHEST_MATRIX_POWER} are not multiplied out")
        factor = base if number >= 0 else inverses.inverse(ring, base)
        return products.multiply(ring, of_word((), base.rows), *[factor] * abs(number))
    if set(base.terms) <= {()} and (is_whole(exponent) or signs.is_positive(ring, base.scalar)):
        return of_scalar(powers.power(ring, base.scalar, exponent), base.rows)
    if number is not None and number.denominator == 2 and base.transposed == base and ring.real:
        return power(ring, _root(ring, base), as_scalar(2 * number))
    if is_whole(exponent):
        return _whole_power(ring, base, exponent)
    if structure.definiteness(ring, base) == masks.POSITIVE:
        return _real_power(ring, base, exponent)
    return of_word((ring.letter("opaque", Pow(trees.of_matrix(base), trees.of_scalar(exponent))),))


def _by_factors(ring: Ring, base: Matrix, exponent: Scalar) -> Matrix | None:
    """The power of a semi-definite matrix from those of its parts, or None if it has none of these forms.

    c A for c > 0     A A     Q A Q' for an orthogonal Q     A^-1     A^p     A ⊗ B
    """
    scale, core = factoring.scaled(ring, base)
    if scale != UNIT and signs.is_positive(ring, scale):
        return power(ring, core, exponent) * powers.power(ring, scale, exponent)
    if list(base.terms.values()) != [UNIT]:  # The other forms are single words without a coefficient.
        return None
    (word,) = base.terms
    first, half = word[0], word[: len(word) // 2]
    if half * 2 == word and structure.is_psd(ring, of_word(half)):
        return power(ring, of_word(half), exponent * 2)
    if len(word) > 2 and first.inverse is word[-1] is first.transposed:
        return _conjugated(ring, word, exponent)
    if len(word) == 1 and first.kind == "inverse":
        return power(ring, first.inner, -exponent)
    if len(word) == 1 and first.kind == "power" and structure.definiteness(ring, first.inner[0]) == masks.POSITIVE:
        return power(ring, first.inner[0], first.inner[1] * exponent)
    if len(word) == 1 and first.kind == "kron" and all(structure.is_psd(ring, factor) for factor in first.inner):
        return kronecker.kron(ring, *(power(ring, factor, exponent) for factor in first.inner))
    return None


def _conjugated(ring: Ring, word: Word, exponent: Scalar) -> Matrix:
    """(T A T^-1)^p is T A^p T^-1."""
    return products.multiply(ring, of_word(word[:1]), power(ring, of_word(word[1:-1]), exponent), of_word(word[-1:]))


def _real_power(ring: Ring, base: Matrix, exponent: Scalar) -> Matrix:
    """Any real power of a positive definite matrix."""
    if (value := _by_factors(ring, base, exponent)) is not None:
        return value
    whole = whole_part(exponent)
    tree = Pow(trees.of_matrix(base), trees.of_scalar(exponent - whole))
    letter = ring.letter("power", tree, (base, exponent - whole), symmetric=True, diagonal=_is_diagonal(base))
    return products.multiply(ring, of_word((letter,)), power(ring, base, as_scalar(whole)))


def _is_diagonal(value: Matrix) -> bool:
    return all(letter.diagonal for letter in value.letters())


def _root(ring: Ring, base: Matrix) -> Matrix:
    """The positive semi-definite square root of a symmetric matrix."""
    if set(base.terms) <= {()}:
        return of_scalar(powers.power(ring, base.scalar, HALF.value), base.rows)
    if (value := _by_factors(ring, base, as_scalar(HALF.value))) is not None:
        return value
    grid = blocks.square_grid(ring, base)
    if grid and not any(block for i, row in enumerate(grid) for j, block in enumerate(row) if i != j):
        roots = [[_root(ring, block) if block else block for block in row] for row in grid]
        return Matrix(base.rows, base.columns, blocks.assembled(ring, roots).terms)
    tree, inner = Pow(trees.of_matrix(base), HALF), (base, as_scalar(HALF.value))
    return of_word((ring.letter("power", tree, inner, symmetric=True, diagonal=_is_diagonal(base)),))


def _whole_power(ring: Ring, base: Matrix, exponent: Scalar) -> Matrix:
    """A power whose exponent is a whole number, but not a known one.

    Scalars, changes of basis, Kronecker products and inverses move out. Then A^(m + n + 1) is split into A^m A^n A, as
    far as no part of the exponent can be negative, and what is left becomes a letter.
    """
    left, core, right = factoring.stripped(base)
    if list(core.terms) == [()]:  # The base is a scalar times a word of square letters.
        word = left + right
        if core.scalar != UNIT:
            return power(ring, of_word(word), exponent) * powers.power(ring, core.scalar, exponent)
        if len(word) > 2 and word[0].inverse is word[-1]:
            return _conjugated(ring, word, exponent)
        if len(word) == 1 and word[0].kind == "kron" and kronecker.square_factors(word[0]):
            return kronecker.kron(ring, *(power(ring, factor, exponent) for factor in kronecker.factors_of(word[0])))
        if len(word) == 1 and word[0].kind == "inverse":
            return inverses.inverse(ring, power(ring, inverses.inverse_of_letter(ring, word[0]), exponent))
    if signs.is_nonnegative(ring, -exponent) and structure.is_invertible(ring, base):
        return inverses.inverse(ring, power(ring, base, -exponent))
    # To split off: a symbolic term without its number, as the n of 2 n; that less 1; or else 1.
    pieces = [*(part for part in exponent.summands() if part.rational is None), UNIT]
    for piece in (part * (1 / content(part)) for part in pieces):
        for first in (piece, piece - 1) if piece != UNIT else (piece,):
            rest = exponent - first
            if rest and signs.is_nonnegative(ring, first) and signs.is_nonnegative(ring, rest):
                return products.multiply(ring, power(ring, base, rest), power(ring, base, first))
    tree, mirrored = (Pow(trees.of_matrix(side), trees.of_scalar(exponent)) for side in (base, base.transposed))
    if mirrored in ring.letters:  # A power and its transpose share one letter.
        return of_word((ring.letters[mirrored].transposed,))
    return of_word((ring.letter("power", tree, (base, exponent), symmetric=tree == mirrored),))
