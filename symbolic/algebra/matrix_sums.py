"""Finite sums of matrices, and of traces that have such sums in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.algebra import (
    folds,
    means,
    products,
    reading,
    trees,
)
from eqcheck.symbolic.algebra.matrices import Matrix, Word, flip, matrix_sum, of_scalar, of_word, word_names
from eqcheck.symbolic.algebra.ring import Ring
from eqcheck.symbolic.algebra.scalars import (
    Atom,
    Monomial,
    Scalar,
)
from eqcheck.symbolic.calculus import entries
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
from eqcheck.symbolic.tree.walk import fresh, substitute

_PROBE = r"\mathbf{u}" + entries.OWN_NAME_END


def sum_matrix(ring: Ring, indices: Sequence[Symbol], body: Matrix) -> Matrix:
    """A matrix M is summed as the scalar u' M v, so that one set of rules serves both."""
    if body.is_scalar:
        return of_scalar(folds.sum_scalar(ring, indices, body.scalar))
    if ring.reducer is not None:
        body = ring.reducer.matrix(body)
    names, terms = folds.names_of(indices), []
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
    return reading.matrix(ring, ONE if size == ONE else fresh(Symbol(_PROBE, shape=(size, ONE)), taken))


def _between(ring: Ring, value: Scalar, left: Matrix, right: Matrix) -> Matrix:
    """The matrix M for which the value is left' M right."""
    names = frozenset(name for name in left.names | right.names if name.startswith(_PROBE))
    terms = []
    for monomial, coefficient in value.terms.items():
        outside, inside = folds.separated(monomial, names)
        pieces = [_piece(ring, atom, left, right) for atom, _ in inside]
        pieces.sort(key=lambda piece: piece.rows == ONE)
        terms.append(products.multiply(ring, *pieces) * Scalar({outside: coefficient}))
    return matrix_sum(left.rows, right.rows, terms)


def _piece(ring: Ring, atom: Atom, left: Matrix, right: Matrix) -> Matrix:
    """The matrix, column or row that one atom holds between the probes."""
    left, right = (
        probe if probe.letters() and probe.letters()[0].names <= atom.names else of_word(()) for probe in (left, right)
    )
    if atom.kind == "trace":
        word = atom.inner
        if [word[-1]] == left.letters() or [word[0].transposed] == right.letters():
            word = flip(word)
        return of_word(word[len(left.letters()) : len(word) - len(right.letters())], left.rows)
    if atom.kind == "mean" and isinstance(mean := atom.tree, Expectation | Integral | Fold):
        return means.read(
            ring, replace(mean, body=trees.of_matrix(_between(ring, reading.scalar(ring, mean.body), left, right)))
        )
    if not isinstance(atom.tree, Fold) or atom.kind != "sum":
        raise Unsupported("this sum of matrices has no canonical form")
    indices, body = folds.opened_fully(ring, atom.tree, frozenset())
    inner = _between(ring, reading.scalar(ring, body), left, right)
    same, mirrored = (
        [
            folds.wrapped(ring, "sum", renamed, reading.canonical(ring, substitute(trees.of_matrix(side), way)))
            for renamed, way in folds.nestings(ring, indices, inner.names)
        ]
        for side in (inner, inner.transposed)
    )
    for tree in (*same, *mirrored):
        if tree in ring.letters:
            return of_word((ring.letters[tree] if tree in same else ring.letters[tree].transposed,))
    return of_word((ring.letter("sum", same[0], symmetric=same[0] in mirrored),))


def is_anchored(word: Word) -> bool:
    """Whether the word inverts a sum over a family. Its sums then stay inside, where they can cancel."""
    return any(
        letter.kind == "inverse"
        and any(inner.kind == "sum" or is_anchored((inner,)) for inner in letter.inner.letters())
        for letter in word
    )


def trace_through(ring: Ring, word: Word, place: int) -> Scalar:
    """The trace of a word with a sum in it, as a sum of traces."""
    letter = word[place]
    assert isinstance(letter.upright.tree, Fold)
    indices, body = folds.opened_fully(ring, letter.upright.tree, word_names(word))
    return folds.sum_scalar(ring, indices, trace_with(ring, word, place, body))


def trace_with(ring: Ring, word: Word, place: int, body: Expr) -> Scalar:
    """The trace of the word with the body of its sum or mean in that letter's place."""
    inner = reading.matrix(ring, build.transpose(body) if word[place].flipped else body)
    before, after = of_word(word[:place], inner.rows), of_word(word[place + 1 :], inner.columns)
    return products.trace(ring, products.multiply(ring, before, inner, after))


def under_inverse(ring: Ring, index: Symbol, monomial: Monomial) -> Scalar | None:
    """A sum of traces as one trace with the sum inside, if an inverse of a sum stands in it."""
    words = [atom.inner for atom, e in monomial if atom.kind == "trace" and isinstance(e, int) for _ in range(e)]
    weight = tuple((a, e) for a, e in monomial if a.kind != "trace" or not isinstance(e, int) or e < 0)
    if not any(map(is_anchored, words)) or any(name.startswith(_PROBE) for name in Scalar({monomial: 1}).names):
        return None
    cycles = words if len(words) == 1 else []
    if len(words) == 2 and words[0][0].rows == ONE == words[1][0].rows:
        cycles = [words[0] + words[1], words[0] + flip(words[1])]
    for cycle in cycles:
        for turn in range(len(cycle)):
            turned = cycle[turn:] + cycle[:turn]
            length = sum(index.name in letter.names for letter in turned)
            arc, rest = turned[:length], turned[length:]
            if index.name not in word_names(rest) and is_anchored(rest):
                inside = sum_matrix(ring, [index], products.of_letters(ring, arc, ONE) * Scalar({weight: 1}))
                return products.trace(ring, products.multiply(ring, inside, products.of_letters(ring, rest, ONE)))
    return None
