"""Finite sums of matrices, and of traces that have such sums in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, flip, matrix_sum, of_scalar, of_word, word_names
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    Atom,
    Scalar,
)
from eqcheck.symbolic.algebra.forms.terms import names_of, separated
from eqcheck.symbolic.algebra.matrices import products, structure
from eqcheck.symbolic.algebra.scalars import binders, rational
from eqcheck.symbolic.algebra.sums import folds, summation
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Expectation,
    Expr,
    Fold,
    Integral,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import fresh, substitute


def sum_matrix(ring: Ring, indices: Sequence[Symbol], body: Matrix) -> Matrix:
    """The sum of a matrix over the indices. In each word, the letters before and after those that vary move out.

    What is left, M, is summed as the scalar u' M v with two new "probe" vectors, so that the rules for scalars serve
    for matrices too. `_between` then takes the probes off again.
    """
    if body.is_scalar:
        return of_scalar(folds.sum_scalar(ring, indices, body.scalar))
    if ring.reducer is not None:
        body = ring.reducer.matrix(body)
    names, terms = names_of(indices), []
    for word, coefficient in body.terms.items():
        places = [place for place, letter in enumerate(word) if not names.isdisjoint(letter.names)]
        if not places:
            terms.append(body.with_terms({word: folds.sum_scalar(ring, indices, coefficient)}))
            continue
        middle = of_word(word[places[0] : places[-1] + 1]) * coefficient
        left = _probe(ring, middle.rows, middle.names)
        right = _probe(ring, middle.columns, middle.names | left.names)
        value = folds.sum_scalar(ring, indices, products.multiply(ring, left.transposed, middle, right).scalar)
        before, after = of_word(word[: places[0]], middle.rows), of_word(word[places[-1] + 1 :], middle.columns)
        terms.append(products.multiply(ring, before, _between(ring, value, left, right), after))
    return matrix_sum(body.rows, body.columns, terms)


def _probe(ring: Ring, size: Expr, taken: frozenset[str]) -> Matrix:
    """A new column of this size, or 1 if the size is 1."""
    return ring.matrix(ONE if size == ONE else fresh(Symbol(summation.PROBE, shape=(size, ONE)), taken))


def _between(ring: Ring, value: Scalar, left: Matrix, right: Matrix) -> Matrix:
    """The matrix M for which the value is left' M right."""
    names = frozenset(name for name in left.names | right.names if name.startswith(summation.PROBE))
    terms = []
    for monomial, coefficient in value.terms.items():
        outside, inside = separated(monomial, names)
        pieces = [_piece(ring, atom, left, right) for atom, _ in inside]
        pieces.sort(key=lambda piece: piece.rows == ONE)
        terms.append(products.multiply(ring, *pieces) * Scalar({outside: coefficient}))
    return matrix_sum(left.rows, right.rows, terms)


def _piece(ring: Ring, atom: Atom, left: Matrix, right: Matrix) -> Matrix:
    """The matrix, column or row that one atom holds between the probes. A sum in it becomes a letter."""
    # The atom may hold just one of the probes. The other is then replaced by 1.
    left, right = (
        probe if probe.letters() and probe.letters()[0].names <= atom.names else of_word(()) for probe in (left, right)
    )
    if atom.kind == "trace":
        word = atom.inner
        if [word[-1]] == left.letters() or [word[0].transposed] == right.letters():  # It is stored the other way round.
            word = flip(word)
        return of_word(word[len(left.letters()) : len(word) - len(right.letters())], left.rows)
    if atom.kind == "mean" and isinstance(mean := atom.tree, Expectation | Integral | Fold):
        return ring.matrix(replace(mean, body=trees.of_matrix(_between(ring, ring.scalar(mean.body), left, right))))
    if not isinstance(atom.tree, Fold) or atom.kind != "sum":
        raise Unsupported("this sum of matrices has no canonical form")
    indices, body = folds.opened_fully(ring, atom.tree, frozenset())
    inner = _between(ring, ring.scalar(body), left, right)
    # The sum and its transpose, in each order of the indices. Any of them may have a letter already.
    same, mirrored = (
        [
            binders.wrapped(ring, "sum", renamed, rational.canonical(ring, substitute(trees.of_matrix(side), way)))
            for renamed, way in folds.nestings(ring, indices, inner.names)
        ]
        for side in (inner, inner.transposed)
    )
    for tree in (*same, *mirrored):
        if tree in ring.letters:
            return of_word((ring.letters[tree] if tree in same else ring.letters[tree].transposed,))
    return of_word((ring.letter("sum", same[0], symmetric=same[0] in mirrored),))


def trace_through(ring: Ring, word: Word, place: int) -> Scalar:
    """The trace of a word with a sum in it, as a sum of traces."""
    letter = word[place]
    assert isinstance(letter.upright.tree, Fold)
    indices, body = folds.opened_fully(ring, letter.upright.tree, word_names(word))
    return folds.sum_scalar(ring, indices, trace_with(ring, word, place, body))


def trace_with(ring: Ring, word: Word, place: int, body: Expr) -> Scalar:
    """The trace of the word with the body of its sum or mean in that letter's place."""
    inner = ring.matrix(build.transpose(body) if word[place].flipped else body)
    before, after = of_word(word[:place], inner.rows), of_word(word[place + 1 :], inner.columns)
    return products.trace(ring, products.multiply(ring, before, inner, after))


def read_fold(ring: Ring, fold: Fold) -> Matrix | None:
    """The value of a finite fold, or None if it must stay as it is."""
    rows, columns = shape(fold)
    if (terms := folds.written_terms(ring, fold)) is not None:
        values = [ring.matrix(term) for term in terms]
        if fold.operator == "sum":
            return matrix_sum(rows, columns, values)
        return products.multiply(ring, of_word((), rows), *values)
    if not folds.can_open(ring, fold):
        return None
    ring.note(f"the rules of finite {fold.operator}s")
    if fold.operator == "product":
        index, body = binders.opened(ring, fold)
        if not is_scalar(fold):
            return None
        structure.sign_of_tree(ring, body)
        return of_scalar(folds.product_scalar(ring, index, ring.scalar(body)))
    indices, body = folds.opened_fully(ring, fold, frozenset())
    return sum_matrix(ring, indices, ring.matrix(body))
