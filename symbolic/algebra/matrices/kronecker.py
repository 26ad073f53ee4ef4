"""Kronecker products, `vec` and `diag`: each is linear, so it is applied to one word at a time."""

from __future__ import annotations

from functools import reduce
from itertools import product as combinations

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Letter, Matrix, Word, matrix_sum, of_scalar, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, product
from eqcheck.symbolic.algebra.matrices import products
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Expr, call
from eqcheck.symbolic.tree.sizes import canonical_size


def _times(sizes: list[Expr]) -> Expr:
    return canonical_size(build.mul(*sizes))


def factors_of(letter: Letter) -> tuple[Matrix, ...]:
    return tuple(factor.transposed if letter.flipped else factor for factor in letter.inner)


def kron(ring: Ring, *factors: Matrix) -> Matrix:
    """The Kronecker product, multiplied out over the terms of its factors."""
    ring.note("the rules of the Kronecker product")
    if ring.reducer is not None:
        factors = tuple(factor if factor.is_scalar else ring.reducer.matrix(factor) for factor in factors)
    terms = (
        _of_words(ring, [f.with_terms({word: UNIT}) for f, (word, _) in zip(factors, choice, strict=True)])
        * product(value for _, value in choice)
        for choice in combinations(*(factor.terms.items() for factor in factors))
    )
    return matrix_sum(_times([f.rows for f in factors]), _times([f.columns for f in factors]), terms)


def _word(value: Matrix) -> Word:
    return next(iter(value.terms))


def _of_words(ring: Ring, given: list[Matrix]) -> Matrix:
    """The Kronecker product of single words.

    Nested products are flattened, and scalars and identities need no letter.
    """
    ring.deadline.check()
    factors: list[Matrix] = []
    for factor in given:
        word = _word(factor)
        if not factor.is_scalar:
            factors.extend(factors_of(word[0]) if len(word) == 1 and word[0].kind == "kron" else (factor,))
    if not any(map(_word, factors)):  # All are identities.
        return of_word((), _times([factor.rows for factor in factors]))
    if len(factors) == 1:
        return factors[0]
    if len(factors) == 2 and all(ONE in (factor.rows, factor.columns) for factor in factors):
        return _of_vectors(ring, *factors)
    tree, mirrored = (_tree(side) for side in (factors, [factor.transposed for factor in factors]))
    if mirrored in ring.letters:  # A product and its transpose share one letter.
        return of_word((ring.letters[mirrored].transposed,))
    return of_word((ring.letter("kron", tree, tuple(factors), symmetric=tree == mirrored),))


def _tree(factors: list[Matrix]) -> Expr:
    return reduce(lambda left, right: call("kron", left, right), map(trees.of_matrix, factors))


def _of_vectors(ring: Ring, first: Matrix, second: Matrix) -> Matrix:
    """For columns, a ⊗ b = vec(b a'), and likewise for rows. A column and a row give their outer product."""
    if first.columns == ONE == second.columns:
        return vec(ring, products.multiply(ring, second, first.transposed))
    if first.rows == ONE == second.rows:
        return _of_vectors(ring, first.transposed, second.transposed).transposed
    return products.multiply(ring, first, second) if first.columns == ONE else products.multiply(ring, second, first)


def vec(ring: Ring, value: Matrix) -> Matrix:
    """The columns of the matrix, stacked: one letter for each of its words."""
    if ONE in (value.rows, value.columns):
        return value if value.columns == ONE else value.transposed
    if ring.reducer is not None:
        value = ring.reducer.matrix(value)
    terms = []
    for word, coefficient in value.terms.items():
        inner = value.with_terms({word: UNIT})
        terms.append(of_word((ring.letter("vec", call("vec", trees.of_matrix(inner)), inner),)) * coefficient)
    return matrix_sum(_times([value.rows, value.columns]), ONE, terms)


def diag(ring: Ring, vector: Matrix) -> Matrix:
    """The diagonal matrix of a vector, word by word: diag(1) = I, diag(e_i) = e_i e_i' and diag(D x) = D diag(x)."""
    vector = vector if vector.columns == ONE else vector.transposed
    terms = []
    for word, coefficient in vector.terms.items():
        inner = vector.with_terms({word: UNIT})
        if not word or (len(word) == 1 and word[0].kind == "ones"):
            value = of_word((), vector.rows)
        elif len(word) == 1 and word[0].kind == "basis":
            value = products.multiply(ring, inner, inner.transposed)
        elif word[0].diagonal:
            value = products.multiply(ring, of_word(word[:1]), diag(ring, of_word(word[1:])))
        else:
            value = of_word((ring.letter("diag", call("diag", trees.of_matrix(inner)), inner, diagonal=True),))
        terms.append(value * coefficient)
    return matrix_sum(vector.rows, vector.rows, terms)


def merge(ring: Ring, left: Letter, right: Letter) -> Matrix | None:
    """The product of two letters by a rule of the Kronecker product, or None if their kinds or shapes fit none.

    (A ⊗ B)(C ⊗ D) = A C ⊗ B D     (B' ⊗ A) vec X = vec(A X B)     vec(X)' vec(Y) = tr(X' Y)

    The second also applies transposed. Any other pair is left to `_absorbed`.
    """
    if left.kind == "kron" == right.kind:
        first, second = factors_of(left), factors_of(right)
        if [factor.columns for factor in first] == [factor.rows for factor in second]:
            return kron(ring, *(products.multiply(ring, a, b) for a, b in zip(first, second, strict=True)))
    elif left.kind == "kron" and right.kind == "vec" and not right.flipped and len(left.inner) == 2:
        outer, inner = factors_of(left)
        if (inner.columns, outer.columns) == (right.inner.rows, right.inner.columns):
            return vec(ring, products.multiply(ring, inner, right.inner, outer.transposed))
    elif left.kind == "vec" == right.kind and left.flipped and not right.flipped:
        if left.inner.rows == right.inner.rows:
            return of_scalar(products.trace(ring, products.multiply(ring, left.inner.transposed, right.inner)))
    elif left.kind == "vec" and left.flipped and right.kind == "kron":
        mirrored = merge(ring, right.transposed, left.transposed)
        return None if mirrored is None else mirrored.transposed
    return _absorbed(ring, left, right)


def _absorbed(ring: Ring, left: Letter, right: Letter) -> Matrix | None:
    """Beside a factor that is a vector, a plain matrix joins the other factor: (A ⊗ b) C = A C ⊗ b."""
    if left.kind == "kron" and right.kind != "kron":
        factors = list(factors_of(left))
        wide = [place for place, factor in enumerate(factors) if factor.columns != ONE]
        if len(wide) == 1:
            factors[wide[0]] = products.multiply(ring, factors[wide[0]], of_word((right,)))
            return kron(ring, *factors)
    elif right.kind == "kron" and left.kind != "kron":
        mirrored = _absorbed(ring, right.transposed, left.transposed)
        return None if mirrored is None else mirrored.transposed
    return None


def square_factors(letter: Letter) -> tuple[Matrix, ...] | None:
    factors = factors_of(letter)
    return factors if all(factor.rows == factor.columns for factor in factors) else None


def common_factors(value: Matrix) -> tuple[Matrix, ...] | None:
    """A ⊗ B + A ⊗ C as the square factors A and B + C."""
    terms = [
        (factors, coefficient)
        for word, coefficient in value.terms.items()
        if len(word) == 1 and word[0].kind == "kron" and (factors := square_factors(word[0]))
    ]
    if len(terms) < max(len(value.terms), 2):
        return None
    first = terms[0][0]
    for place in range(len(first)):
        before, after = first[:place], first[place + 1 :]
        if all((f[:place], f[place + 1 :]) == (before, after) and len(f) == len(first) for f, _ in terms):
            size = first[place].rows
            return (*before, matrix_sum(size, size, (f[place] * c for f, c in terms)), *after)
    return None


def trace(ring: Ring, letter: Letter) -> Scalar | None:
    """tr(A ⊗ B) = tr A tr B, or None unless the factors are square."""
    factors = square_factors(letter)
    return None if factors is None else product(products.trace(ring, factor) for factor in factors)
