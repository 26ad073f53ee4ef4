"""Determinants.

A determinant of a sum has many forms: |A + U V| = |A| |I + A^-1 U V| = |A| |I + V A^-1 U|. All that these steps reach
are searched, and the simplest stands for the rest. Sylvester's identity and the determinant lemma follow.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Scalar, product
from eqcheck.symbolic.algebra.matrices import (
    blocks,
    factoring,
    inverses,
    kronecker,
    matrix_functions,
    products,
    schur,
    structure,
)
from eqcheck.symbolic.algebra.scalars import binders, powers, signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree.kinds import ORTHOGONAL
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, Add, Entry, Expr, Fold, Kind, Mul, Number, Pow, Range, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_MOST_FORMS = 60


class _Form(NamedTuple):
    """The determinant of `core`, times those of `factors` raised to their powers."""

    core: Matrix | None
    factors: tuple[tuple[Matrix, Scalar], ...] = ()

    def times(self, *factors: Matrix, power: Scalar = UNIT) -> _Form:
        return _Form(self.core, (*self.factors, *((factor, power) for factor in factors)))


def determinant(ring: Ring, value: Matrix) -> Scalar:
    """The determinant in canonical form. The ring caches it, and learns its sign."""
    if value.is_scalar:
        return value.scalar
    if value not in ring.determinants:
        ring.note("the product rule for determinants")
        # While the search runs, a form that needs this determinant gets it as it stands.
        ring.determinants[value] = _atom(ring, value)
        result = _determinant(ring, value)
        signs.learn(ring, result, _sign(ring, value))
        ring.determinants[value] = result
        return result
    return ring.determinants[value]


def by_factors(tree: Expr) -> Expr | None:
    """The determinant of a tree as the product of those of its factors, or None if it is not written as a product.

    Multiplying out would hide the factors of (A + B) C or (A + B)².
    """
    size = shape(tree)[0]
    if isinstance(tree, Fold) and tree.operator == "product" and size != ONE and not binders.is_infinite(tree.within):
        return replace(tree, body=call("det", tree.body))
    if isinstance(tree, Pow) and isinstance(tree.base, Add) and isinstance(tree.exponent, Number) and size != ONE:
        return Pow(call("det", tree.base), tree.exponent) if tree.exponent.value.denominator == 1 else None
    factors = factoring.square_factors(tree)
    return Mul(tuple(Pow(f, size) if is_scalar(f) else call("det", f) for f in factors)) if factors else None


def _sign(ring: Ring, value: Matrix) -> int:
    """The signs of the determinant that follow if the matrix is semi-definite or invertible."""
    sign = structure.definiteness(ring, value)
    sign = sign if masks.within(sign, masks.NONNEGATIVE) else masks.ANY
    return sign & masks.NONZERO if structure.is_invertible(ring, value) else sign


def _atom(ring: Ring, value: Matrix) -> Scalar:
    tree = call("det", trees.of_matrix(value))
    atom = ring.atom("det", tree, value)
    ring.signs[atom] = ring.signs.get(atom, masks.ANY) & _sign(ring, value) or masks.ANY
    return ring.atomic("det", tree)


def _determinant(ring: Ring, value: Matrix) -> Scalar:
    """The determinant of the simplest form that the search reaches, times those of the factors that came out."""
    if list(value.terms.values()) == [UNIT] and len(word := next(iter(value.terms))) == 1:
        return _of_letter(ring, word[0].upright)
    best = _simplest(ring, value)
    totals: dict[Matrix, Scalar] = {}
    for factor, power in best.factors:
        totals[factor] = totals.get(factor, NOTHING) + power
    outside = product(powers.power(ring, determinant(ring, m), power) for m, power in totals.items() if power)
    return outside if best.core is None else outside * _atom(ring, best.core)


def _of_letter(ring: Ring, letter: Letter) -> Scalar:
    """The determinant of one letter: by the rule for its kind, or else as an atom."""
    kind, traits = structure.kind_of(letter), structure.traits_of(letter)
    if letter.kind == "inverse":
        return powers.reciprocal(ring, determinant(ring, letter.inner))
    if letter.kind == "power":
        return powers.power(ring, determinant(ring, letter.inner[0]), letter.inner[1])
    if (known := matrix_functions.determinant(ring, letter)) is not None:
        return known
    if letter.kind == "kron" and (factors := kronecker.square_factors(letter)):
        return _of_kronecker_product(ring, factors)
    if ring.expanding and kind in ORTHOGONAL and isinstance(letter.tree, Symbol):
        # An orthogonal matrix is a product of some number k of reflections, so its determinant is (-1)^k.
        name = rf"\operatorname{{reflections}}({letter.tree.name}){entries.OWN_NAME_END}"
        return ring.scalar((-ONE) ** replace(letter.tree, name=name, kind=Kind.NATURAL, shape=SCALAR))
    if letter.kind == "diag" or (ring.expanding and (traits.zero_above or traits.zero_below)):
        return _diagonal_product(ring, letter.tree)
    return _atom(ring, of_word((letter,)))


def _of_kronecker_product(ring: Ring, factors: tuple[Matrix, ...]) -> Scalar:
    """|A ⊗ B| = |A|^m |B|^n for an n x n A and an m x m B, and likewise for more factors."""
    sizes = [ring.scalar(factor.rows) for factor in factors]
    return product(
        powers.power(ring, determinant(ring, factor), product(sizes[:place] + sizes[place + 1 :]))
        for place, factor in enumerate(factors)
    )


def _diagonal_product(ring: Ring, tree: Expr) -> Scalar:
    index = entries.index_beside(tree)
    return ring.scalar(Fold("product", Entry(tree, index, index), index, Range(ONE, shape(tree)[0])))


def _cost(value: Matrix) -> tuple[Any, ...]:
    """The order of simplicity: few inverses of sums or products, few terms, symmetry, few letters, few inverses."""
    letters = [letter for word in value.terms for letter in word]
    nested = sum(letter.kind == "inverse" and letter.inverse is None for letter in letters)
    inverted = sum(letter.kind == "inverse" for letter in letters)
    return nested, len(value.terms), value != value.transposed, len(letters), inverted, value.key


def _simplest(ring: Ring, value: Matrix) -> _Form:
    """The simplest form of the determinant, by a best-first search over `_steps` from at most `_MOST_FORMS` cores."""
    forms: dict[Matrix, _Form] = {}
    waiting: list[tuple[tuple[Any, ...], int, Matrix]] = []
    reached = [_Form(value)]
    for _ in range(_MOST_FORMS):
        for form in (_peeled(ring, form) for form in reached):
            if form.core is None:
                return form
            if form.core not in forms:
                forms[form.core] = form
                heapq.heappush(waiting, (_cost(form.core), len(forms), form.core))
        if not waiting:
            break
        ring.deadline.check()
        core = heapq.heappop(waiting)[2]
        reached = [_Form(step.core, forms[core].factors + step.factors) for step in _steps(ring, core)]
    return forms[min(forms, key=_cost)]


def _peeled(ring: Ring, form: _Form) -> _Form:
    """The form with its scalar and square factors taken out, and no core if nothing else is left."""
    assert form.core is not None
    done = _Form(None, form.factors)
    if form.core.is_scalar:
        return done.times(form.core)
    scale, value = factoring.scaled(ring, form.core)
    if factoring.lacks_rank(ring, value):
        return done.times(of_scalar(NOTHING))
    left, core, right = factoring.stripped(value)
    done = done.times(of_scalar(scale), power=ring.scalar(value.rows))
    done = done.times(*(of_word((letter,)) for letter in left + right))
    if set(core.terms) == {()}:  # Only the identity is left.
        return done
    if ring.expanding and all(letter.diagonal for letter in core.letters()):
        return done.times(of_scalar(_diagonal_product(ring, trees.of_matrix(core))))
    if parts := kronecker.common_factors(core):
        return done.times(of_scalar(_of_kronecker_product(ring, parts)))
    if pair := factoring.halves(core):
        return done.times(*pair)
    if (grid := blocks.square_grid(ring, core)) and (factors := schur.determinant_factors(ring, grid)):
        return done.times(*factors)
    if ring.expanding and (update := inverses.low_rank(ring, core)):
        ring.note("the matrix determinant lemma")
        return done.times(update.base, inverses.capacitance(ring, update))
    return _Form(core, done.factors)


def _steps(ring: Ring, core: Matrix) -> Iterator[_Form]:
    """The forms that are one step from |core|.

    These are its transpose and its reduction by the known equations. An expanding ring, as proofs use, adds

        |L X + Y| = |L| |X + L^-1 Y|            for an invertible letter L
        |c I + U V| = c^(n - k) |c I + V U|     for an n x k letter U (Sylvester's identity)
        |P + Y| = |P| |I + P^-1 Y|              for an invertible sum P of some of its terms
    """
    yield _Form(core.transposed)
    if ring.reducer is not None:
        yield _Form(ring.reducer.matrix(core))
    if not ring.expanding:
        return
    firsts = list({word[0]: None for word in core.terms if word})
    for letter in firsts:
        if letter.square and structure.is_invertible(ring, of_word((letter,))):
            after, others = _after(core, letter)
            inverse = inverses.inverse_of_letter(ring, letter)
            yield _Form(after + products.multiply(ring, inverse, others)).times(of_word((letter,)))
    # `core.scalar` is the c of c I. Unless U is square, c^(n - k) may divide by it.
    if len(firsts) == 1 and core.scalar and (firsts[0].square or signs.is_nonzero(ring, core.scalar)):
        ring.note("Sylvester's determinant identity")
        (letter,) = firsts
        turned = products.multiply(ring, _after(core, letter)[0], of_word((letter,)))
        lost = ring.scalar(letter.rows) - ring.scalar(letter.columns)
        yield _Form(turned + of_scalar(core.scalar, turned.rows)).times(of_scalar(core.scalar), power=lost)
    for part in ring.invertible.copy():
        if part.rows == core.rows and 1 < len(part.terms) < len(core.terms) and set(part.terms) < set(core.terms):
            pivot = core.with_terms({word: core.terms[word] for word in part.terms})
            if structure.is_invertible(ring, pivot):
                rest = products.multiply(ring, inverses.inverse(ring, pivot), core - pivot)
                yield _Form(rest + of_word((), core.rows)).times(pivot)


def _after(value: Matrix, letter: Letter) -> tuple[Matrix, Matrix]:
    """What follows the letter in the terms that it begins, and the other terms."""
    led = {word[1:]: coefficient for word, coefficient in value.terms.items() if word[:1] == (letter,)}
    others = {word: coefficient for word, coefficient in value.terms.items() if word[:1] != (letter,)}
    return Matrix(letter.columns, value.columns, led), value.with_terms(others)
