"""Functions of a square matrix, and the power series that give them (Higham, Functions of Matrices, chapters 1, 10-12).

f(A) is a letter that commutes with A. Transposition and a change of basis move out of it, and the exponential of a sum
of commuting terms is a product.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, of_scalar, of_word, word_key
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, as_scalar
from eqcheck.symbolic.algebra.forms.terms import content, is_whole
from eqcheck.symbolic.algebra.matrices import factoring, matrix_powers, products, structure
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, solving, special
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import INFINITY, MINUS_ONE, ONE, ZERO, Expr, Fold, Mul, Pow, Range, Relation, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on

_MOST_COMMUTING_TERMS = 6
_HIGHEST_MULTIPLE = 8


def commute(ring: Ring, first: Matrix, second: Matrix) -> bool:
    """Whether the two matrices are known to commute."""
    difference = products.multiply(ring, first, second) - products.multiply(ring, second, first)
    if difference and ring.reducer is not None:
        difference = ring.reducer.matrix(difference)
    return not rational.normal_matrix(ring, difference)


def applied(ring: Ring, name: str, value: Matrix) -> Matrix:
    """f(value) for a square matrix, where `name` is that of f as a function of scalars, such as "exp"."""
    if ring.reducer is not None and not value.is_scalar:
        value = ring.reducer.matrix(value)
    if set(value.terms) <= {()}:  # f(c I) = f(c) I
        return of_scalar(special.applied(ring, name, value.scalar), value.rows)
    ring.note("the rules for functions of a matrix")
    if (similar := _in_another_basis(ring, name, value)) is not None:
        return similar
    if name == "exp":
        return _exponential(ring, value)
    if name in ("sinh", "cosh") and ring.expanding:
        rising, falling = _exponential(ring, value), _exponential(ring, value * -1)
        return (rising - falling if name == "sinh" else rising + falling) * Fraction(1, 2)
    if name == "log" and (known := _logarithm(ring, value)) is not None:
        return known
    # f(A) and f(-A) share one letter if f is odd or even.
    if (parity := FUNCTIONS[name].parity) and _is_negated(value):
        return applied(ring, name, value * -1) * (-1 if parity == "odd" else 1)
    return _letter(ring, name, value)


def _is_negated(value: Matrix) -> bool:
    return content(value.terms[max(value.terms, key=word_key)]) < 0


def _in_another_basis(ring: Ring, name: str, value: Matrix) -> Matrix | None:
    """f(T A T^-1) = T f(A) T^-1, or None if the matrix has no such form."""
    first = next(word for word in value.terms if word)[0]
    if first.inverse is None or not all(
        len(w) > 2 and w[0] is first and w[-1] is first.inverse for w in value.terms if w
    ):
        return None
    inner = value.with_terms({word[1:-1]: coefficient for word, coefficient in value.terms.items()})
    return products.multiply(ring, of_word((first,)), applied(ring, name, inner), of_word((first.inverse,)))


def _exponential(ring: Ring, value: Matrix) -> Matrix:
    """exp of a matrix. A multiple of the identity comes out, and exp(A + B) = exp A exp B if all the terms commute."""
    scale = special.applied(ring, "exp", value.scalar)
    rest = value.with_terms({word: coefficient for word, coefficient in value.terms.items() if word})
    terms = [rest.with_terms({word: part}) for word, whole in rest.terms.items() for part in whole.summands()]
    if (
        not ring.expanding
        or len(terms) > _MOST_COMMUTING_TERMS
        or not all(commute(ring, *pair) for pair in combinations(terms, 2))
    ):
        terms = [rest]
    return products.multiply(ring, *(_exponential_of_multiple(ring, term) for term in terms)) * scale


def _exponential_of_multiple(ring: Ring, value: Matrix) -> Matrix:
    """exp(k A) is the k-th power of exp(A), and exp(c log A) the c-th of a positive definite A."""
    word = max(value.terms, key=word_key)
    if len(value.terms) == 1 == len(word) and (inner := argument_of(word[0], "log")) is not None:
        coefficient = value.terms[word]
        if is_whole(coefficient) or structure.definiteness(ring, inner) == masks.POSITIVE:
            return matrix_powers.power(ring, inner, coefficient)
    count = content(value.terms[word]).numerator
    if abs(count) > _HIGHEST_MULTIPLE or not ring.expanding:
        return _letter(ring, "exp", value)
    return matrix_powers.power(ring, _letter(ring, "exp", value * Fraction(1, count)), as_scalar(count))


def _logarithm(ring: Ring, value: Matrix) -> Matrix | None:
    """log of a matrix by one of these rules, or None. In all but the first, A or exp S must be positive definite.

    log(c A) = log A + log(c) I, for c > 0     log(A^p) = p log A     log(exp S) = S
    """
    scale, core = factoring.scaled(ring, value)
    if scale != UNIT and signs.is_positive(ring, scale):
        return applied(ring, "log", core) + of_scalar(powers.logarithm(ring, scale), value.rows)
    word = next(iter(value.terms))
    if (
        list(value.terms.values()) != [UNIT]
        or len(set(word)) > 1
        or structure.definiteness(ring, of_word(word[:1])) != masks.POSITIVE
    ):
        return None
    letter = word[0]
    if len(word) > 1:
        return applied(ring, "log", of_word(word[:1])) * len(word)
    if letter.kind == "inverse":
        return applied(ring, "log", letter.inner) * -1
    if letter.kind == "power" and structure.definiteness(ring, letter.inner[0]) == masks.POSITIVE:
        base, exponent = letter.inner
        return applied(ring, "log", base) * as_scalar(exponent)
    return argument_of(letter, "exp")


def argument_of(letter: Letter, name: str) -> Matrix | None:
    """A, if the letter is this function of A."""
    if letter.kind != "function" or letter.inner[0] != name:
        return None
    inner: Matrix = letter.inner[1]
    return inner.transposed if letter.flipped else inner


def _letter(ring: Ring, name: str, value: Matrix) -> Matrix:
    """The letter for f(value), or the transpose of that for f(value') if that was made first."""
    value = rational.normal_matrix(ring, value)
    tree, mirrored = (call(f"matrix_{name}", trees.of_matrix(side)) for side in (value, value.transposed))
    if mirrored in ring.letters and mirrored != tree:
        return _letter(ring, name, value.transposed).transposed
    letter = ring.letter("function", tree, (name, value), symmetric=tree == mirrored)
    if ring.expanding and tree not in ring.introduced:
        ring.introduced.add(tree)
        _record_equations(ring, tree, name, value)
    return of_word((letter,))


def _record_equations(ring: Ring, tree: Expr, name: str, value: Matrix) -> None:
    """Record what f(A) commutes with, and sin² A + cos² A = I.

    It commutes with A, with each name that commutes with A, and with g(B) if B does.
    """
    core = factoring.scaled(ring, value)[1]
    partners = [trees.of_matrix(core)]
    for other in list(ring.letters.values()):
        inner = argument_of(other, other.inner[0]) if other.kind == "function" else of_word((other,))
        fits = other.kind in ("function", "symbol") and other.square and other.rows == value.rows
        if fits and other.tree != tree and inner is not None and commute(ring, inner, value):
            partners.append(other.tree)
    solving.record(ring, *(Relation("=", tree * other, other * tree) for other in partners))
    if name in ("sin", "cos"):
        sine, cosine = (call(f"matrix_{wave}", trees.of_matrix(value)) for wave in ("sin", "cos"))
        solving.record(ring, Relation("=", sine**2 + cosine**2, build.identity(value.rows)))


def determinant(ring: Ring, letter: Letter) -> Scalar | None:
    """det exp A = exp tr A."""
    inner = argument_of(letter, "exp")
    return None if inner is None else special.applied(ring, "exp", products.trace(ring, inner))


def trace(ring: Ring, letter: Letter) -> Scalar | None:
    """tr log A = log det A, where all is real."""
    inner = argument_of(letter, "log")
    if inner is None or not ring.real:
        return None
    return ring.scalar(call("log", call("det", trees.of_matrix(inner))))


class _Series(NamedTuple):
    """The sum of `coefficient(n)` Z^`exponent(n)` from n = `first` is `value(Z, I)`, wherever it converges."""

    name: str
    first: Expr
    coefficient: Callable[[Expr], Expr]
    exponent: Callable[[Expr], Expr]
    value: Callable[[Expr, Expr], Expr]


def _over_factorial(n: Expr) -> Expr:
    return call("factorial", n) ** -1


_SERIES = (
    _Series("Neumann", ZERO, lambda n: ONE, lambda n: n, lambda z, one: (one - z) ** -1),
    _Series("Neumann", ONE, lambda n: ONE, lambda n: n, lambda z, one: (one - z) ** -1 - one),
    _Series("exponential", ZERO, _over_factorial, lambda n: n, lambda z, _: call("matrix_exp", z)),
    _Series("exponential", ONE, _over_factorial, lambda n: n, lambda z, one: call("matrix_exp", z) - one),
    _Series("Mercator", ONE, lambda n: n**-1, lambda n: n, lambda z, one: -call("matrix_log", one - z)),
    _Series(
        "cosine",
        ZERO,
        lambda n: MINUS_ONE**n * _over_factorial(2 * n),
        lambda n: 2 * n,
        lambda z, _: call("matrix_cos", z),
    ),
    _Series(
        "sine",
        ZERO,
        lambda n: MINUS_ONE**n * _over_factorial(2 * n + 1),
        lambda n: 2 * n + 1,
        lambda z, _: call("matrix_sin", z),
    ),
)


def power_series(ring: Ring, fold: Fold) -> Expr | None:
    """The closed form of a series in the powers of one matrix, or None if it is no known series.

    Its n-th coefficient may be that of a row of `_SERIES` times c r^n, for constants c and r, as in
    Σ t^n A^n / n! = exp(t A).
    """
    if not isinstance(fold.within, Range) or fold.within.upper != INFINITY or is_scalar(fold):
        return None
    index, body = binders.opened(ring, fold)
    scalars, chain = build.scalars_and_chain(body)
    if len(chain) != 1 or not isinstance(power := chain[0], Pow) or depends_on(power.base, index):
        return None
    for series in _SERIES:
        if ring.scalar(series.first - fold.within.lower):
            continue
        if ring.scalar(series.exponent(index) - power.exponent):
            continue
        # What the known coefficient leaves over must be a constant times a power, which joins the matrix.
        rest = rational.normal(ring, ring.scalar(Mul((*scalars, series.coefficient(index) ** -1))))
        if any(index.name in atom.names for atom in rest.atoms()):
            continue
        start, second = (ring.substituted(rest, {index.name: place}) for place in (ZERO, ONE))
        if not signs.is_nonzero(ring, start):
            continue
        ratio = trees.of_scalar(second * powers.reciprocal(ring, start))
        is_geometric = rational.is_zero(ring, rest - start * ring.scalar(ratio**index))
        # r^n joins A^n as (r A)^n, but does not join a power such as A^(2 n).
        if is_geometric and (ratio == ONE or series.exponent(index) == index):
            ring.note("a power series")
            return trees.of_scalar(start) * series.value(ratio * power.base, build.identity(shape(fold)[0]))
    return None
