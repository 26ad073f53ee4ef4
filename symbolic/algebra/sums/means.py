"""Expectations, integrals and series, of which the algebra knows only that they are linear.

So an identity that it proves holds for any law. The parts need not converge by themselves: a linear map extends to
all functions, and the result is the same for every extension.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, matrix_sum, of_word, word_names
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Monomial, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, separated
from eqcheck.symbolic.algebra.matrices import products, structure
from eqcheck.symbolic.algebra.scalars import binders, rational
from eqcheck.symbolic.algebra.sums import folds, matrix_sums
from eqcheck.symbolic.tree.nodes import SCALAR, Expectation, Expr, Fold, Integral, Kind, Range
from eqcheck.symbolic.tree.walk import bound_by, free_names, substitute

Mean: TypeAlias = Expectation | Integral | Fold


def _renamed(ring: Ring, mean: Mean, taken: frozenset[str]) -> Mean:
    """The mean with canonical variables. Random variables keep their names, by which their laws are found."""
    if isinstance(mean, Expectation):
        present, needed = {}, set(ring.names_in(mean.body))
        for random in reversed(mean.variables):  # each stands after those that its law depends on
            if random.name in needed:
                present[random.name] = random
                needed |= ring.laws.get(random.name, frozenset())
        declared = (v.symbol for v in ring.givens.variables if v.symbol.name in present)
        return Expectation(mean.body, (*declared, *(present[n] for n in sorted(present.keys() - ring.givens.by_name))))
    kind = Kind.INTEGER if isinstance(mean, Fold) else mean.variable.kind if mean.within is None else Kind.REAL
    of_shape = SCALAR if isinstance(mean, Fold) else mean.variable.shape
    scope = frozenset(indices_in_scope(ring, taken | free_names(mean)))
    variable = binders.bound_variable(ring, mean.within, kind, of_shape, scope)
    body = substitute(mean.body, {mean.variable.name: variable})
    if isinstance(mean, Fold):
        return Fold("sum", body, variable, binders.range_of(ring, variable))
    within = ring.bound[variable.name]
    return Integral(body, variable, within if isinstance(within, Range) else None)


def _names(mean: Mean) -> frozenset[str]:
    return frozenset(variable.name for variable in bound_by(mean))


def read(ring: Ring, mean: Mean) -> Matrix:
    """The canonical form of a mean: it is split into terms, and what is free of its variables moves out of each."""
    ring.note("linearity of " + ("expectation" if isinstance(mean, Expectation) else "integrals and series"))
    mean = _renamed(ring, mean, frozenset())
    body, names, terms = ring.matrix(mean.body), _names(mean), []
    for word, coefficient in body.terms.items():
        places = [place for place, letter in enumerate(word) if not names.isdisjoint(letter.names)]
        if not places:
            terms.append(body.with_terms({word: _of_scalar(ring, mean, coefficient)}))
            continue
        middle = of_word(word[places[0] : places[-1] + 1])
        before, after = of_word(word[: places[0]], middle.rows), of_word(word[places[-1] + 1 :], middle.columns)
        for monomial, number in coefficient.terms.items():
            outside, inside = separated(monomial, names)
            letter = _letter(ring, mean, middle * Scalar({inside: 1}))
            terms.append(products.multiply(ring, before, letter, after) * Scalar({outside: number}))
    return matrix_sum(body.rows, body.columns, terms)


def _closed(ring: Ring, mean: Mean, body: Expr) -> Mean:
    """The mean of another body, with canonical variables. An expectation keeps only those that the body needs."""
    mean = _renamed(ring, replace(mean, body=body), frozenset())
    return mean if mean.body == body else replace(mean, body=rational.canonical(ring, mean.body))


def _letter(ring: Ring, mean: Mean, body: Matrix) -> Matrix:
    """The letter for the mean of a matrix, or the transpose of that for the transposed matrix if it was made first."""
    tree, mirrored = (_closed(ring, mean, trees.of_matrix(side)) for side in (body, body.transposed))
    if mirrored in ring.letters:
        return of_word((ring.letters[mirrored].transposed,))
    return of_word((ring.letter("mean", tree, symmetric=tree == mirrored),))


def _of_scalar(ring: Ring, mean: Mean, body: Scalar) -> Scalar:
    parts = (folds.pulled_apart(ring, summand, _names(mean)) for summand in body.summands())
    return total(factor * _of_monomial(ring, mean, inside) for factor, inside in parts)


def _of_monomial(ring: Ring, mean: Mean, monomial: Monomial) -> Scalar:
    """The mean of one monomial, mostly an atom. That of 1 is 1 or an interval's length, and a finite sum moves out."""
    if not monomial and isinstance(mean, Expectation):
        return UNIT
    if not monomial and isinstance(mean, Integral) and mean.within and not binders.is_infinite(mean.within):
        lower, upper = binders.limits(ring, mean.within)
        return upper - lower
    if nested := folds.inner_sum(ring, monomial, _names(mean)):
        indices, body = nested
        if all(_names(mean).isdisjoint(free_names(binders.range_of(ring, index))) for index in indices):
            return folds.sum_scalar(ring, indices, _of_scalar(ring, mean, body))
    return ring.atomic("mean", _closed(ring, mean, trees.of_scalar(Scalar({monomial: 1}))))


def trace_through(ring: Ring, word: Word, place: int) -> Scalar:
    """The trace of a word with a mean in it, as the mean of a trace."""
    tree = word[place].upright.tree
    assert isinstance(tree, Expectation | Integral | Fold)
    # A random factor must stay outside, and of two means it would be arbitrary which ends up outside.
    if sum(letter.kind == "mean" for letter in word) > 1 or not _names(tree).isdisjoint(word_names(word)):
        return structure.trace_atom(ring, word)
    mean = _renamed(ring, tree, word_names(word))
    return _of_scalar(ring, mean, matrix_sums.trace_with(ring, word, place, mean.body))
