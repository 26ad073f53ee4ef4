"""Lower bounds of a scalar: by its factors, completed squares, tangents of exp and log, and inner products."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeAlias

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.masks import ANY, NONNEGATIVE, POSITIVE
from eqcheck.symbolic.algebra.forms.matrix import flip, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, Atom, Scalar, as_scalar, of_atom, total
from eqcheck.symbolic.algebra.forms.terms import by_degree, content, indices_in_scope, with_repeats
from eqcheck.symbolic.algebra.matrices import structure
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, term_signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import HALF, ONE, Expectation, Expr, Fold, Symbol

_DEEPEST = 5
_MOST_BOUNDED = 60
_MOST_TERMS = 80
_MOST_VECTORS = 4


@dataclass(frozen=True)
class _Effort:
    """How deep one search for a bound has gone, and how many expressions it may still look at."""

    depth: int = 0
    tickets: Iterator[int] = field(default_factory=lambda: iter(range(1, _MOST_BOUNDED + 1)))

    def allows(self) -> bool:
        return self.depth < _DEEPEST and bool(next(self.tickets, 0))

    def deeper(self) -> _Effort:
        return _Effort(self.depth + 1, self.tickets)


def lower_bound(ring: Ring, value: Scalar) -> int:
    """Positive or nonnegative if that can be shown, and otherwise any sign. The ring must be real."""
    return _lower_bound(ring, value, _Effort())


def _lower_bound(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """POSITIVE, NONNEGATIVE or ZERO by the first method that shows it, and otherwise ANY. The methods call it back."""
    ring.deadline.check()
    best = signs.of_scalar(ring, value)
    if best in (POSITIVE, masks.ZERO):
        return best
    if effort.allows() and len(value.terms) <= _MOST_TERMS and best & POSITIVE:
        for bound in (_by_factors, _by_tangents, _by_squaring, _by_inner_products, _by_square):
            sign = bound(ring, value, effort.deeper())
            if masks.within(sign, NONNEGATIVE):
                return best & sign or sign
    return best if masks.within(best, NONNEGATIVE) else ANY


def _by_factors(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """The signs of the value as the product of those of its factors, each of which is bounded by itself."""
    coefficient, factors = rational.factor(ring, value)
    if len(factors) == 1 and next(iter(factors.values())) == 1:
        return ANY
    sign = masks.of_number(coefficient)
    for atom, exponent in factors.items():
        of_base = term_signs.of_atom(ring, atom)
        if atom.kind == "group" and of_base & masks.NONZERO == masks.NONZERO:
            above = _lower_bound(ring, atom.inner, effort)
            of_base &= above if above != ANY else masks.negated(_lower_bound(ring, -atom.inner, effort))
        sign = masks.times(sign, term_signs.of_power(ring, of_base or ANY, exponent))
    return sign


def _by_square(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """The sign by completing the square: a t² + b t + c is at least c - b²/4a if a > 0, for a power t of an atom."""
    for atom in value.atoms():
        parts = by_degree(value, atom)
        top = max((degree for degree in parts if not isinstance(degree, Scalar)), default=0)
        half = Fraction(top) / 2
        is_quadratic = top > 0 and set(parts) <= {0, half, top}
        if is_quadratic and (half.denominator == 1 or signs.is_nonnegative(ring, of_atom(atom))):
            lead = _lower_bound(ring, parts[top], effort)
            if lead == POSITIVE:
                negated_discriminant = parts.get(0, NOTHING) * parts[top] * 4 - parts.get(half, NOTHING) ** 2
                if masks.within(
                    sign := _lower_bound(ring, rational.normal(ring, negated_discriminant), effort), NONNEGATIVE
                ):
                    return sign | POSITIVE
    return ANY


def _by_squaring(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """The sign by squaring away roots and moduli: a + b is not negative if neither a nor a² - b² is.

    b has the terms with roots that may be negative or, if there are none, all the terms without roots.
    """
    rooted = Scalar(
        {m: c for m, c in value.terms.items() if any(isinstance(e, Fraction) or a.kind == "abs" for a, e in m)}
    )
    below = total(part for part in rooted.summands() if not signs.is_nonnegative(ring, part)) or value - rooted
    above = value - below
    if not rooted or not below or not masks.within(_lower_bound(ring, above, effort), NONNEGATIVE):
        return ANY
    sign = _lower_bound(ring, above**2 - below**2, effort)
    return sign | POSITIVE if masks.within(sign, NONNEGATIVE) else ANY


def _by_tangents(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """The sign of what is left when an exponential or a logarithm is replaced by its tangent, which bounds it."""
    for gap, strict in _tangent_gaps(ring, value):
        sign = _lower_bound(ring, rational.normal(ring, value - gap), effort)
        if masks.within(sign, NONNEGATIVE):
            return POSITIVE if strict else sign | POSITIVE
    return ANY


def _tangent_gaps(ring: Ring, value: Scalar) -> Iterator[tuple[Scalar, bool]]:
    """Nonnegative multiples of e^u - 1 - u and of t - 1 - log t that cancel terms of the value.

    Each comes with whether it is known to be positive. Logarithms with proportional coefficients are joined first, so
    that a log x - a log y can be cancelled with t = y / x.
    """
    logs: dict[Scalar, Scalar] = {}  # From each coefficient, without its number, to the sum of its logarithms.
    for atom in value.atoms():
        for exponent, weight in by_degree(value, atom).items():
            if atom.kind == "e" and exponent and signs.is_nonnegative(ring, weight):
                u = as_scalar(exponent)
                yield weight * (of_atom(atom, u) - u - 1), signs.is_positive(ring, weight) and signs.is_nonzero(ring, u)
            elif atom.kind == "log" and exponent == 1:
                scale = content(weight)
                logs[weight * (1 / scale)] = logs.get(weight * (1 / scale), NOTHING) + of_atom(atom) * scale
    for unit, logarithm in logs.items():
        for scale in (content(logarithm), -content(logarithm)):
            weight, t = unit * scale, powers.exponential(ring, logarithm * (-1 / scale))
            if signs.is_nonnegative(ring, weight) and signs.is_positive(ring, t):
                yield (
                    weight * (t - 1) + unit * logarithm,
                    signs.is_positive(ring, weight) and signs.is_nonzero(ring, t - 1),
                )


_Pairing: TypeAlias = tuple[object, object, object]
"""What identifies an inner product, and the two vectors in it. None stands for the constant function 1."""


def _pairing(ring: Ring, atom: Atom) -> _Pairing | None:
    """The atom as an inner product of two vectors, or None.

    It may be tr(U' M V) or u' M v with a semi-definite M or none, a sum Σ u_i v_i, or an expectation E[u v].
    """
    if atom.kind == "trace" and len(word := atom.inner) > 1:
        middle = word[len(word) // 2 : (len(word) + 1) // 2]
        if not middle or structure.is_psd(ring, of_word(middle)):
            column = word[len(word) - len(word) // 2 :]
            return (middle, column[0].rows, column[-1].columns), flip(word[: len(word) // 2]), column
    space: object
    if atom.kind == "sum" and isinstance(atom.tree, Fold):
        space, body = atom.tree.within, binders.opened(ring, atom.tree)[1]
    elif isinstance(atom.tree, Expectation) and atom.names.isdisjoint(ring.laws):  # a partial mean is still random
        space, body = Expectation, atom.tree.body
    else:
        return None
    monomials = list(ring.scalar(body).terms)
    if len(monomials) != 1 or isinstance(body, Fold) or any(e not in (1, 2) for _, e in monomials[0]):
        return None
    match with_repeats(monomials[0]):
        case [single]:
            return space, single, None
        case [first, second]:
            return space, first, second
        case _:
            return None


def _by_inner_products(ring: Ring, value: Scalar, effort: _Effort) -> int:
    """The sign with the inner products of a few vectors written in coordinates, which gives Cauchy-Schwarz and its kin.

    By Gram-Schmidt there is an orthonormal basis in which the k-th vector has only k coordinates. These become free
    real names: u'u = a², u'v = a b and v'v = b² + c², so that (u'u)(v'v) - (u'v)² = a² c².
    """
    tree = trees.of_scalar(value)
    unbound = (atom for atom in ring.atoms_in(tree) if not indices_in_scope(ring, atom.names))
    pairings = {atom.tree: pairing for atom in unbound if (pairing := _pairing(ring, atom))}
    if not pairings:
        return ANY
    space = next(iter(pairings.values()))[0]
    vectors = list({v: None for its_space, *pair in pairings.values() if its_space == space for v in pair})
    if len(vectors) > _MOST_VECTORS:
        return ANY
    vectors.sort(key=lambda vector: vector is not None)

    def coordinate(vector: object, axis: int) -> Expr:
        if vector is None:  # the constant 1, whose squared length is known
            count = next(node for node in pairings if pairings[node][0] == space)
            return (replace(count, body=ONE) if isinstance(count, Fold | Expectation) else ONE) ** HALF
        return Symbol(f"g_{{{effort.depth},{vectors.index(vector)},{axis}}}{entries.OWN_NAME_END}")

    values = {
        node: build.add(*(coordinate(u, k) * coordinate(v, k) for k in range(min(map(vectors.index, (u, v))) + 1)))
        for node, (its_space, u, v) in pairings.items()
        if its_space == space
    }
    replaced = trees.with_values(tree, values)
    return ANY if replaced == tree else _lower_bound(ring, ring.scalar(replaced), effort)
