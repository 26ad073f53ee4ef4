"""Proves that a tree is zero: by its canonical form, or by reducing it to trees that are."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra import powers, rational, signs, trees
from eqcheck.symbolic.algebra.scalars import Monomial, Scalar, total
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover import cases, continuity, entrywise, induction, termwise
from eqcheck.symbolic.prover.search import Prover, Search
from eqcheck.symbolic.tree.nodes import Expr


def vanishes(search: Search, tree: Expr) -> bool:
    if search.settles(lambda: search.is_zero(tree)):
        return True
    return not search.exhausted and any(attempt(strategy, search, tree) for strategy in _STRATEGIES)


def attempt(strategy: Prover, search: Search, tree: Expr) -> bool:
    """A strategy may make up expressions that have no value, which says nothing about the claim."""
    try:
        return strategy(search, tree)
    except Unsupported:
        return False


def _two_sides(value: Scalar) -> tuple[Scalar, Scalar] | None:
    """The terms of one kind against the others, where a kind is the part that is not a rational function."""
    kinds: dict[Monomial, list[Scalar]] = {}
    for summand in value.summands():
        (monomial,) = summand.terms
        kind = tuple(item for item in monomial if not isinstance(item[1], int) or item[0].kind in ("product", "abs"))
        kinds.setdefault(kind, []).append(summand)
    if len(kinds) < 2:
        return None
    ordered = sorted(kinds.items(), key=lambda item: -max((a.serial for a, _ in item[0]), default=-1))
    first = total(ordered[0][1])
    return first, first - value


def _by_logarithms(search: Search, tree: Expr) -> bool:
    """Two products are equal if their ratio is positive and its logarithm is zero."""
    ring, value = search.ring, search.scalar_form(tree)
    sides = None if value is None else _two_sides(value)
    if sides is None:
        return False
    ratio = rational.normal(ring, sides[0] * powers.reciprocal(ring, sides[1]))
    if not signs.is_positive(ring, ratio):
        return False
    logarithm = powers.log_of_size(ring, ratio)
    if sum(atom.kind == "log" and atom.inner.kind == "group" for atom in logarithm.atoms()) > 1:
        return False
    branch = search.branch()
    if not vanishes(branch, trees.of_scalar(logarithm)):
        return False
    search.adopt("logarithms", "The ratio of the sides is positive, and its logarithm is 0.", branch)
    return True


def _by_squares(search: Search, tree: Expr) -> bool:
    ring, value = search.ring, search.scalar_form(tree)
    sides = None if value is None else _two_sides(value)
    if sides is None or not any(isinstance(e, Fraction) for monomial in sides[0].terms for _, e in monomial):
        return False
    both = signs.plus(*(signs.of_scalar(ring, side) for side in sides))
    branch = search.branch()
    if both == signs.ANY or not branch.is_zero(trees.of_scalar(sides[0] ** 2 - sides[1] ** 2)):
        return False
    search.adopt("squaring", "The sides have the same sign and the same square.", branch)
    return True


def _by_exponentials(search: Search, tree: Expr) -> bool:
    """A combination of logarithms is zero if the product of their arguments is 1."""
    value = search.scalar_form(tree)
    if (
        not value
        or not search.ring.real
        or not all(len(m) == 1 and m[0][0].kind == "log" and m[0][1] == 1 for m in value.terms)
    ):
        return False
    branch = search.branch()
    squared = powers.exponential(search.ring, value * (2 / rational.content(value)))
    if not branch.is_zero(trees.of_scalar(squared - 1)):
        return False
    search.adopt("exponentials", "The exponential of the difference is 1.", branch)
    return True


_STRATEGIES: tuple[Prover, ...] = (
    lambda search, tree: entrywise.vanishes(search, tree, vanishes),
    lambda search, tree: cases.each(search, tree, vanishes),
    _by_logarithms,
    _by_squares,
    _by_exponentials,
    lambda search, tree: termwise.each(search, tree, vanishes),
    lambda search, tree: continuity.is_constantly_zero(search, tree, vanishes),
    lambda search, tree: induction.vanishes(search, tree, vanishes),
)
