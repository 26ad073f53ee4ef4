"""Jacobian determinants of maps between matrices, with respect to their free entries.

Those are all the entries of a general matrix, and one triangle of a symmetric or a triangular one. The chain rule takes
a map apart into the steps below. Muirhead, Aspects of Multivariate Statistical Theory, section 2.1, has most of them.

    X ↦ A X B,  n by p                 |A|^p |B|^n
    X ↦ A X A', symmetric              |A|^(p+1)
    X ↦ A X B,  all lower triangular   ∏ a_ii^i b_ii^(p+1-i)
    X ↦ X⁻¹                            |X|^(-2p), or |X|^(-(p+1)) on a triangle, up to the sign
    L ↦ L L',   lower triangular       2^p ∏ l_ii^(p+1-i), and 2^p ∏ l_ii^i for L' L
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.arrays import index_for
from eqcheck.symbolic.tree.build import add, determinant, div, identity, mul, power, scalars_and_chain, sub, transpose
from eqcheck.symbolic.tree.evident import is_positive, is_symmetric
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    Add,
    Entry,
    Expr,
    Fold,
    Identity,
    Kind,
    Mul,
    Pow,
    Range,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on

_Space: TypeAlias = Literal["general", "symmetric", "lower", "upper"]
_SPACES: dict[Kind, _Space] = {
    Kind.REAL: "general",
    Kind.POSITIVE: "general",
    Kind.SYMMETRIC: "symmetric",
    Kind.SPD: "symmetric",
    Kind.LOWER: "lower",
    Kind.UPPER: "upper",
}
_MIRRORED: dict[_Space, _Space] = {"lower": "upper", "upper": "lower"}
JACOBIAN = r"\mathrm{Jacobian}"
"""The function that stands for the derivative of one matrix by another, of which only the determinant is known."""
_UNKNOWN = "the Jacobian of this map between matrices is not known"


class _Image(NamedTuple):
    """A map's Jacobian determinant, and the space that its values fill."""

    determinant: Expr
    space: _Space
    is_shifted: bool = False
    """Whether a fixed matrix from outside the space was added. Only the differentials then lie in it."""


def jacobian_determinant(body: Expr, x: Symbol) -> Expr:
    """The Jacobian determinant of the map from x to `body`, which must be unfolded. Raises `Unsupported`."""
    if x.kind not in _SPACES:
        raise Unsupported(f"the entries of a {x.kind.value} matrix are tied to each other, so it has no Jacobian")
    return _image(body, x).determinant


def modulus(product: Expr) -> Expr:
    """The absolute value of such a determinant, factor by factor, so that its signs drop out."""
    match product:
        case Mul(factors) if all(map(is_scalar, factors)):
            return mul(*map(modulus, factors))
        case Pow(base, exponent):
            return power(modulus(base), exponent)
        case Fold("product"):
            return replace(product, body=modulus(product.body))
    return ONE if product == MINUS_ONE else product if is_positive(product) else call("abs", product)


def _image(expr: Expr, x: Symbol) -> _Image:
    """The Jacobian determinant of x ↦ `expr` and the space of its values, by the chain rule from the outside in."""
    match expr:
        case Symbol() if expr == x:
            return _Image(ONE, _SPACES[x.kind])
        case Add(terms):
            inner = _of_sum([term for term in terms if depends_on(term, x)], x)
            stays = all(depends_on(term, x) or _lies_in(term, inner.space) for term in terms)
            return inner if stays else inner._replace(is_shifted=True)
        case Transpose(arg):
            inner = _image(arg, x)
            n, p = shape(arg)
            # Transposing permutes the n p entries of a general matrix, with this sign.
            sign = power(-1, div(mul(n, sub(n, 1), p, sub(p, 1)), 4)) if inner.space == "general" else ONE
            return _Image(mul(sign, inner.determinant), _MIRRORED.get(inner.space, inner.space), inner.is_shifted)
        case Pow(base, exponent) if exponent == MINUS_ONE:
            inner, p = _unshifted(base, x), shape(base)[0]
            stretch = power(determinant(base), mul(-2, p) if inner.space == "general" else mul(-1, add(p, 1)))
            return inner._replace(determinant=mul(_scaling(MINUS_ONE, inner.space, base), stretch, inner.determinant))
        case Mul():
            return _of_product(expr, x)
    raise Unsupported(_UNKNOWN)


def _unshifted(expr: Expr, x: Symbol) -> _Image:
    """The image of a map whose values must lie in its space, as they must under a step that is not linear."""
    image = _image(expr, x)
    if image.is_shifted:
        raise Unsupported(f"this map does not keep a matrix {image.space}, so it has no Jacobian determinant")
    return image


def _lies_in(matrix: Expr, space: _Space) -> bool:
    """Whether a fixed matrix evidently lies in the space. A diagonal one lies in all."""
    if space == "general" or isinstance(matrix, Identity) or getattr(matrix, "kind", None) is Kind.DIAGONAL:
        return True
    match matrix:
        case Add(terms):
            return all(_lies_in(term, space) for term in terms)
        case Transpose(arg):
            return _lies_in(arg, _MIRRORED.get(space, space))
        case Pow(base, exponent) if exponent == MINUS_ONE:
            return _lies_in(base, space)
        case Mul() if space != "symmetric":
            return all(_lies_in(factor, space) for factor in scalars_and_chain(matrix)[1])
        case Mul():
            chain = scalars_and_chain(matrix)[1]
            return all(
                _are_mirrored(a, b) or (a == b and _lies_in(a, space)) for a, b in zip(chain, chain[::-1], strict=True)
            )
    return is_symmetric(matrix) if space == "symmetric" else _triangle_of(matrix) == space


def _scaling(factor: Expr, space: _Space, matrix: Expr) -> Expr:
    """The factor to the power of the number of free entries."""
    n, p = shape(matrix)
    return power(factor, mul(n, p) if space == "general" else div(mul(p, add(p, 1)), 2))


def _of_sum(terms: Sequence[Expr], x: Symbol) -> _Image:
    """The map to a sum of terms that all hold x: L + L' for a triangle, or Σ A X B, whose matrix is Σ B' ⊗ A."""
    if len(terms) == 1:
        return _image(terms[0], x)
    if x.kind in (Kind.LOWER, Kind.UPPER) and len(terms) == 2 and set(terms) == {x, Transpose(x)}:
        return _Image(power(2, x.shape[0]), "symmetric")
    products = []
    for term in terms:
        scalars, before, middle, after = _around(term, x)
        if middle != [x] or _SPACES[x.kind] != "general" or shape(term) != x.shape:
            raise Unsupported(_UNKNOWN)
        left, right = mul(identity(x.shape[0]), *before), mul(identity(x.shape[1]), *after)
        products.append(mul(*scalars, call("kron", transpose(right), left)))
    return _Image(determinant(add(*products)), "general")


def _around(product: Expr, x: Symbol) -> tuple[list[Expr], list[Expr], list[Expr], list[Expr]]:
    """A product's scalar factors, and its matrices in three runs: before x, from the first x to the last, after."""
    scalars, chain = scalars_and_chain(product)
    places = [place for place, factor in enumerate(chain) if depends_on(factor, x)]
    if not places or any(depends_on(scalar, x) for scalar in scalars):
        raise Unsupported(_UNKNOWN)
    return scalars, chain[: places[0]], chain[places[0] : places[-1] + 1], chain[places[-1] + 1 :]


def _of_product(product: Expr, x: Symbol) -> _Image:
    """The map to c A f(x) B, where only f(x) holds x."""
    scalars, before, middle, after = _around(product, x)
    inner = _image(middle[0], x) if len(middle) == 1 else _of_gram(middle, x)
    if any(len(set(shape(factor))) > 1 for factor in (*before, *after)):
        raise Unsupported("a map between spaces of different sizes has no Jacobian determinant")
    scaling = _scaling(mul(*scalars), inner.space, product)
    stretch = _stretch(before, after, inner.space, product)
    return inner._replace(determinant=mul(scaling, stretch, inner.determinant))


def _of_gram(factors: Sequence[Expr], x: Symbol) -> _Image:
    """The map to T T', where T is a triangular function of x."""
    if len(factors) == 2 and factors[0] == transpose(factors[1]):
        root = _unshifted(factors[0], x)
        if root.space in _MIRRORED:
            diagonal = _diagonal_powers(factors[0], rising=root.space == "upper")
            return _Image(mul(power(2, x.shape[0]), diagonal, root.determinant), "symmetric")
    raise Unsupported(_UNKNOWN)


def _stretch(before: Sequence[Expr], after: Sequence[Expr], space: _Space, product: Expr) -> Expr:
    """The determinant of X ↦ A X B, for the products A and B of these factors."""
    n, p = shape(product)
    if space == "general":
        return mul(*(power(determinant(a), p) for a in before), *(power(determinant(b), n) for b in after))
    if space == "symmetric":
        if len(before) == len(after) and all(map(_are_mirrored, before, reversed(after))):
            return mul(*(power(determinant(a), add(p, 1)) for a in before))
    elif all(_triangle_of(factor) == space for factor in (*before, *after)):
        lefts = (_diagonal_powers(a, rising=space == "lower") for a in before)
        return mul(*lefts, *(_diagonal_powers(b, rising=space == "upper") for b in after))
    raise Unsupported(f"this map does not keep a matrix {space}, so it has no Jacobian determinant")


def _are_mirrored(left: Expr, right: Expr) -> bool:
    """Whether one matrix is evidently the transpose of the other."""
    if isinstance(left, Pow) and isinstance(right, Pow) and left.exponent == right.exponent:
        return _are_mirrored(left.base, right.base)
    return left == transpose(right) or (left == right and is_symmetric(left))


def _triangle_of(matrix: Expr) -> _Space | None:
    """The space that the kind of a name puts it in, also through transposes and inverses. Otherwise None."""
    match matrix:
        case Transpose(arg) if (inner := _triangle_of(arg)) is not None:
            return _MIRRORED.get(inner)
        case Pow(base, exponent) if exponent == MINUS_ONE:
            return _triangle_of(base)
    return _SPACES.get(matrix.kind) if isinstance(matrix, Symbol) else None


def _diagonal_powers(matrix: Expr, rising: bool) -> Expr:
    """∏ m_ii^i, or ∏ m_ii^(p+1-i)."""
    index, p = index_for(matrix), shape(matrix)[0]
    entry = Entry(matrix.arg if isinstance(matrix, Transpose) else matrix, index, index)
    return Fold("product", power(entry, index if rising else sub(add(p, 1), index)), index, Range(ONE, p))
