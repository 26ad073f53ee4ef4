"""Reduces the sign of a matrix, or of a quadratic form, to the signs of simpler ones."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.masks import NONNEGATIVE, POSITIVE
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, Word, flip, matrix_sum, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.forms.terms import by_degree
from eqcheck.symbolic.algebra.matrices import inverses, products, structure
from eqcheck.symbolic.algebra.scalars import powers, rational, signs
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Add, Call, Expr, Mul
from eqcheck.symbolic.tree.shapes import shape


class Subgoals(NamedTuple):
    """The tree has the wanted sign if each goal has its own."""

    method: str
    step: str
    goals: tuple[tuple[Expr, int], ...]


def reductions(ring: Ring, tree: Expr, wanted: int) -> Iterator[Subgoals]:
    """Each way to reduce the tree's sign to those of simpler trees. `wanted` is positive or nonnegative.

    The ring must be real.
    """
    value = rational.normal_matrix(ring, ring.matrix(tree))
    if value.is_scalar:
        yield from _of_traces(tree, wanted)
        yield from _of_quadratic_form(ring, ring.scalar(tree), wanted)
    elif value and value == value.transposed:
        if wanted == NONNEGATIVE:
            yield from _by_congruence(value)
        yield from _by_completed_square(ring, value, wanted)
        yield from _by_schur_complement(ring, value, wanted)


def _of_traces(tree: Expr, wanted: int) -> Iterator[Subgoals]:
    """tr A - tr B has the sign of A - B, if that is semi-definite."""
    match tree:
        case Add((Call("trace", (a,)), Mul((sign, Call("trace", (b,)))))) if sign == MINUS_ONE and shape(a) == shape(b):
            yield Subgoals("definiteness", "Traces are in the order of their matrices.", ((a - b, wanted),))


def _by_congruence(value: Matrix) -> Iterator[Subgoals]:
    """U' M U is semi-definite if M is."""
    first = next(iter(value.terms))
    if all(len(word) > 1 and word[0] is first[0] and word[-1] is first[0].transposed for word in value.terms):
        size = first[0].columns
        inner = Matrix(size, size, {word[1:-1]: coefficient for word, coefficient in value.terms.items()})
        if size != ONE:
            step = "The difference has the form $U^\\top M U$."
            yield Subgoals("definiteness", step, ((trees.of_matrix(inner), NONNEGATIVE),))


def _square(ring: Ring, column: Matrix, weight: Matrix, linear: Matrix) -> Matrix:
    """The square with the terms K' M K + K' B + B' K, for the column K, the invertible weight M and the linear B."""
    shifted = column + products.multiply(ring, inverses.inverse(ring, weight), linear)
    return products.multiply(ring, shifted.transposed, weight, shifted)


def _by_completed_square(ring: Ring, value: Matrix, wanted: int) -> Iterator[Subgoals]:
    """Takes a square (K + M^-1 B)' M (K + M^-1 B) away, for a name K and a positive definite M.

    The rest is the goal.
    """
    for letter in dict.fromkeys(word[-1] for word in value.terms if len(word) > 1 and word[-1].kind == "symbol"):
        led = {word[1:]: c for word, c in value.terms.items() if word[:1] == (letter.transposed,)}
        weight = Matrix(letter.rows, letter.rows, {w[:-1]: c for w, c in led.items() if w[-1:] == (letter,)})
        linear = Matrix(letter.rows, letter.columns, {w: c for w, c in led.items() if w[-1:] != (letter,)})
        if linear and letter.rows != ONE and structure.definiteness(ring, weight) == POSITIVE:
            rest = value - _square(ring, of_word((letter,)), weight, linear)
            yield Subgoals("completing the square", "A square is taken away.", ((trees.of_matrix(rest), wanted),))


def _by_schur_complement(ring: Ring, value: Matrix, wanted: int) -> Iterator[Subgoals]:
    """For positive definite A and M, A - B' M^-1 B is as definite as M - B A^-1 B'."""
    for letter in value.letters():
        if letter.kind != "inverse" or structure.definiteness(ring, of_word((letter,))) != POSITIVE:
            continue
        base = value.with_terms({word: c for word, c in value.terms.items() if letter not in word})
        guess = _sandwich(value - base, letter)
        if guess is None or structure.definiteness(ring, base) != POSITIVE:
            continue
        scale, side = guess
        if signs.of_scalar(ring, scale) != masks.NEGATIVE:
            continue
        rebuilt = products.multiply(ring, side.transposed, of_word((letter,)), side) * powers.reciprocal(ring, scale)
        if not rational.normal_matrix(ring, value - base - rebuilt):
            other = letter.inner * -scale - products.multiply(ring, side, inverses.inverse(ring, base), side.transposed)
            step = "The difference is a Schur complement, and is as definite as the other one."
            yield Subgoals("Schur complements", step, ((trees.of_matrix(other), wanted),))


def _sandwich(value: Matrix, letter: Letter) -> tuple[Scalar, Matrix] | None:
    """A guess at the scalar c and the matrix B for which the value is B' letter B / c, or None.

    The caller checks it.
    """
    word = next(iter(value.terms))
    start = word[: word.index(letter) + 1]
    side = {other[len(start) :]: c for other, c in value.terms.items() if other[: len(start)] == start}
    scale = side.get(flip(start[:-1]))
    return None if scale is None else (scale, Matrix(letter.rows, value.columns, side))


def _of_quadratic_form(ring: Ring, value: Scalar, wanted: int) -> Iterator[Subgoals]:
    """For each vector v with a term v' M v in the scalar, takes away that form or its completed square.

    Taking away any square is sound, so the terms that are neither linear nor quadratic in v simply stay in the goal.
    """
    words: list[Word] = [atom.inner for atom in value.atoms() if atom.kind == "trace"]
    squared = (word[-1] for word in words if word[0].rows == ONE and word[-1] is word[0].transposed)
    for letter in dict.fromkeys(squared):
        weight, linear = _coefficients(ring, value, letter)
        column = of_word((letter,))
        if not linear:
            rest = value - products.multiply(ring, column.transposed, weight, column).scalar
            goals = ((trees.of_matrix(weight), NONNEGATIVE), (trees.of_scalar(rest), wanted))
            yield Subgoals("definiteness", "A semi-definite quadratic form is taken away.", goals)
        elif structure.definiteness(ring, weight) == POSITIVE:
            rest = value - _square(ring, column, weight, linear).scalar
            yield Subgoals("completing the square", "A square is taken away.", ((trees.of_scalar(rest), wanted),))


def _coefficients(ring: Ring, value: Scalar, vector: Letter) -> tuple[Matrix, Matrix]:
    """The symmetric M and the b of the terms v' M v + 2 v' b. A basis vector has length 1, so constants count to M."""
    size, weights, linears = vector.rows, [], []
    for atom in value.atoms():
        coefficient = by_degree(value, atom).get(1) if atom.kind == "trace" else None
        if coefficient is None:
            continue
        word: Word = atom.inner if atom.inner[0] is vector.transposed else flip(atom.inner)
        if word[0] is not vector.transposed:
            continue
        half = coefficient * Fraction(1, 2)
        if word[-1] is vector:
            weights += [of_word(word[1:-1], size) * half, of_word(flip(word[1:-1]), size) * half]
        else:
            linears.append(of_word(word[1:]) * half)
    if vector.kind == "basis":
        constant = Scalar({m: c for m, c in value.terms.items() if all(a.kind != "trace" for a, _ in m)})
        weights.append(of_scalar(constant, size))
    return matrix_sum(size, size, weights), matrix_sum(size, ONE, linears)
