"""Products and traces of matrices. Neighbouring letters cancel or merge, and a 1 x 1 stretch becomes a scalar."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from eqcheck.symbolic.algebra.forms.matrix import (
    Matrix,
    Word,
    flip,
    of_scalar,
    of_word,
    sort_diagonals,
)
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import LARGEST_PRODUCT, Scalar, total
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import ONE, Expr, Filled


def ones(ring: Ring, size: Expr) -> Matrix:
    """The column of ones."""
    return of_word(() if size == ONE else (ring.letter("ones", Filled(1, (size, ONE))),))


def multiply(ring: Ring, *factors: Matrix) -> Matrix:
    return reduce(lambda left, right: _times(ring, left, right), factors)


def of_letters(ring: Ring, word: Word, size: Expr) -> Matrix:
    """The product of letters that may not be in canonical order."""
    return multiply(ring, *(of_word((letter,)) for letter in word)) if word else of_word((), size)


def _times(ring: Ring, left: Matrix, right: Matrix) -> Matrix:
    """The product of two matrices: each term of one times each term of the other, with like words collected."""
    if left.is_scalar:
        return right * left.scalar
    if right.is_scalar:
        return left * right.scalar
    if len(left.terms) * len(right.terms) > LARGEST_PRODUCT:
        raise Unsupported("the expansion has too many terms")
    gathered: dict[Word, list[Scalar]] = {}
    for first, a in left.terms.items():
        ring.deadline.check()
        for second, b in right.terms.items():
            joined = _join(ring, first, second) if first and second else None
            if joined is None:
                gathered.setdefault(first + second, []).append(a * b)
            else:
                for word, value in joined.terms.items():
                    gathered.setdefault(word, []).append(a * b * value)
    sums = ((word, parts[0] if len(parts) == 1 else total(parts)) for word, parts in gathered.items())
    return Matrix(left.rows, right.columns, {word: value for word, value in sums if value})


def _join(ring: Ring, first: Word, second: Word) -> Matrix | None:
    """The product of two canonical words, or None if it is simply one after the other.

    At the seam, two letters may merge, diagonal letters may have to swap, a product may meet its inverse, or a row and
    a column may close up to a scalar, as y' A z does in (x y') (A z).
    """
    word, middle = first + second, len(first)
    merged = ring.recursion.merge(ring, first[-1], second[0])
    if merged is not None:
        return _replaced(ring, word, middle - 1, middle + 1, merged)
    if first[-1].diagonal and second[0].diagonal and first[-1].rank > second[0].rank:
        return of_letters(ring, (*first[:-1], second[0], first[-1], *second[1:]), ONE)
    for start, end in _cancelling(word):
        return _replaced(ring, word, start, end, of_word((), word[start].rows))
    if first[-1].columns != ONE:
        opening = next((place for place in reversed(range(middle)) if word[place].rows == ONE), None)
        closing = next((place for place in range(middle, len(word)) if word[place].columns == ONE), None)
        if opening is not None and closing is not None:
            scalar = ring.recursion.trace_of_cycle(ring, word[opening : closing + 1])
            return _replaced(ring, word, opening, closing + 1, of_scalar(scalar))
    return None


def _replaced(ring: Ring, word: Word, start: int, end: int, value: Matrix) -> Matrix:
    """The product of the word with `value` in the place of its letters from `start` up to, but without, `end`."""
    return multiply(ring, of_word(word[:start], value.rows), value, of_word(word[end:], value.columns))


def _cancelling(word: Word) -> Iterator[tuple[int, int]]:
    """The stretches in which a product stands beside its own inverse."""
    for place, letter in enumerate(word):
        if letter.kind == "inverse" and len(letter.inner.terms) == 1:
            (inner,) = letter.inner.terms
            inner = flip(inner) if letter.flipped else inner
            if word[place + 1 : place + 1 + len(inner)] == inner:
                yield place, place + 1 + len(inner)
            if place >= len(inner) and word[place - len(inner) : place] == inner:
                yield place - len(inner), place + 1


def trace(ring: Ring, value: Matrix) -> Scalar:
    return total(coefficient * trace_of_word(ring, word, value.rows) for word, coefficient in value.terms.items())


def trace_of_word(ring: Ring, word: Word, size: Expr = ONE) -> Scalar:
    """The trace of a word. `size` is that of the identity, should the word be empty.

    The word is rotated to see whether letters cancel around its ends, and tr(x y') becomes y' x.
    """
    if not word:
        return ring.scalar(size)
    if word[0].rows == ONE:
        return ring.recursion.trace_of_cycle(ring, word)
    ring.note("the cyclic property of the trace")
    narrow = next((place for place, letter in enumerate(word) if letter.rows == ONE), None)
    if narrow is not None:
        return multiply(ring, of_word(word[narrow:]), of_word(word[:narrow])).scalar
    start = next((place for place, letter in enumerate(word) if not letter.diagonal), 0)
    for turn in (start, *range(1, len(word))):
        if turn and not word[turn].diagonal:
            turned = multiply(ring, of_word(word[turn:]), of_word(word[:turn]))
            if list(turned.terms) != [word[turn:] + word[:turn]]:
                return trace(ring, turned)
    return ring.recursion.trace_of_cycle(ring, word)


def variants(word: Word) -> list[Word]:
    """The words with the same trace: the rotations of it and of its transpose. A 1 x 1 word stays 1 x 1."""
    turns = range(1 if word[0].rows == ONE else len(word))
    return list({sort_diagonals(side[t:] + side[:t]): None for side in (word, flip(word)) for t in turns})
